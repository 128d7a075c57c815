command_sources += files(
  '../bench/stereo_depth.cpp',
)
