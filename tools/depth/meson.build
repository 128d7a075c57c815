command_sources += files(
  '../bench/stereo_depth.cpp',
  'arguments.cpp',
  'cameras.cpp',
  'cloud_encoder.cpp',
  'depth.cpp',
  'depth_rig.cpp',
  'outputs.cpp',
)
command_dependencies += media_input
