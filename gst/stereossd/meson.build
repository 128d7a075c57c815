plugin_sources += files(
  'caps.cpp',
  'element.cpp',
  'settings.cpp',
)
