element_test_sources += files(
  'aligned_depth_test.cpp',
  'depth_command_test.cpp',
)
