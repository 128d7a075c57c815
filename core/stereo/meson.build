core_sources += files(
  'camera_info.cpp',
  'left_aligner.cpp',
  'range_finder.cpp',
  'rectifier.cpp',
  'stereo_camera.cpp',
  'stereo_matcher.cpp',
  'stereo_rig.cpp',
)
