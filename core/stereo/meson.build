core_sources += files(
  'rectifier.cpp',
  'stereo_camera.cpp',
  'stereo_matcher.cpp',
)
