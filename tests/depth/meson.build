element_test_sources += files(
  'aligned_depth_test.cpp',
)
