core_sources += files(
  '../image/widen.cpp',
  'camera_info.cpp',
  'left_aligner.cpp',
  'range_finder.cpp',
  'rectifier.cpp',
  'stereo_camera.cpp',
  'stereo_matcher.cpp',
  'stereo_rig.cpp',
)
