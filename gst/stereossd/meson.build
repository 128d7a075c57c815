plugin_sources += files(
  'caps.cpp',
  'depth_meta.cpp',
  'element.cpp',
  'picture_pad.cpp',
  'settings.cpp',
)
