# Tests of rigs that look at the ground.
core_test_sources += files('calibrate_ground_test.cpp', 'ground_rig_test.cpp', 'top_down_test.cpp',
                           'real_vehicle_test.cpp', 'yard.cpp')
element_test_sources += files('top_down_element_test.cpp')
