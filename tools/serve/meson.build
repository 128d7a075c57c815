# The service is a program of its own, so that the plugin and the command need no libsoup.
soup = dependency('libsoup-3.0', version: '>= 3.2', include_type: 'system',
                  required: get_option('service'))
compile_resources = find_program('glib-compile-resources', required: get_option('service'))
if not (soup.found() and compile_resources.found())
  subdir_done()
endif

# What the compiler writes is C, which is not one of the project's languages.
resources = []
foreach name, list : {'api': 'serve.gresource.xml', 'console': 'console/console.gresource.xml'}
  resources += custom_target(name + '-resources',
    input: list,
    output: name + '_resources.cpp',
    depfile: name + '_resources.d',
    command: [compile_resources, '--generate-source', '--internal', '--c-name', name,
              '--sourcedir', meson.current_source_dir() / import('fs').parent(list),
              '--dependency-file', '@DEPFILE@', '--target', '@OUTPUT@', '@INPUT@'],
  )
endforeach

outputs = meson.project_source_root() / 'tools/output'
program = executable('seamline-serve',
  outputs / 'live_output.cpp',
  outputs / 'packet_file.cpp',
  outputs / 'packet_pipeline.cpp',
  outputs / 'packet_ring.cpp',
  outputs / 'segments.cpp',
  outputs / 'stream.cpp',
  'branch.cpp',
  'calibration.cpp',
  'cameras.cpp',
  'connections.cpp',
  'download.cpp',
  'encoded_view.cpp',
  'feed.cpp',
  'files.cpp',
  'guard.cpp',
  'http_server.cpp',
  'live_view.cpp',
  'main.cpp',
  'main_loop.cpp',
  'metrics.cpp',
  'moments.cpp',
  'outline.cpp',
  'preview.cpp',
  'request.cpp',
  'routes.cpp',
  'saved_state.cpp',
  'scoreboard.cpp',
  'service.cpp',
  'settings.cpp',
  'show.cpp',
  'show_value.cpp',
  'still.cpp',
  'studio.cpp',
  'values.cpp',
  'view_output.cpp',
  link_with: stitch_command,
  link_whole: static_library('serve-resources', resources, dependencies: soup,
                             override_options: product_options + ['unity=off']),
  dependencies: [media_input, json, soup],
  override_options: product_options + ['optimization=1'],
  install: true,
  install_rpath: command_rpath,
)

# `seamline serve` looks for the program beside itself, in a build folder too.
service += [program, custom_target('serve-link',
  output: 'serve-link',
  command: ['sh', '-c', 'ln -sf serve/seamline-serve "$0/.." && touch "$1"', '@OUTDIR@', '@OUTPUT@'],
  depends: program,
  build_by_default: true,
)]
