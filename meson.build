project('seamline', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2', 'werror=false',
                    # Reading the headers once for many files halves the time to build and to lint.
                    'unity=on', 'unity_size=16'],
)

cpp = meson.get_compiler('cpp')
# Nothing reads errno or floating-point traps after arithmetic, and keeping them stops vectorising.
add_project_arguments('-fno-math-errno', '-fno-trapping-math', '-Wno-missing-field-initializers',
                      language: 'cpp')
if cpp.get_id() == 'gcc' and cpp.version().version_compare('< 13')
  # It sees an overlap in "a" + std::string() that is not there.
  add_project_arguments('-Wno-restrict', language: 'cpp')
endif

gst_version = '>= 1.22'
gst_audio = dependency('gstreamer-audio-1.0', version: gst_version, include_type: 'system')
gst_video = dependency('gstreamer-video-1.0', version: gst_version, include_type: 'system')
gst_app = dependency('gstreamer-app-1.0', version: gst_version, include_type: 'system')
gst_codecparsers = dependency('gstreamer-codecparsers-1.0', version: gst_version,
                              include_type: 'system')
gst_controller = dependency('gstreamer-controller-1.0', version: gst_version, include_type: 'system')
gst_cuda = dependency('gstreamer-cuda-1.0', version: gst_version, include_type: 'system',
                      required: get_option('cuda'))
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
have_cuda = nvcc.found() and gst_cuda.found()
if have_cuda
  # Fails with a toolkit before 12, and with a host compiler that the toolkit does not know.
  probe = run_command(nvcc, '-std=c++20', '-ccbin', cpp.cmd_array()[-1], '-x', 'cu', '-E',
                      '/dev/null', '-o', '/dev/null', check: false)
  have_cuda = probe.returncode() == 0
  if not have_cuda
    complaint = 'nvcc cannot compile C++20, which needs CUDA Toolkit 12 or later: ' + probe.stderr()
    assert(not get_option('cuda').enabled(), complaint)
    warning(complaint)
  endif
endif

config = configuration_data()
config.set10('SEAMLINE_HAVE_CUDA', have_cuda)
config.set_quoted('SEAMLINE_VERSION', meson.project_version())
configure_file(output: 'seamline_config.h', configuration: config)
root_include = include_directories('.')

# A parent project's options reach its subprojects. Seamline needs C++20 whatever they are, and is
# far too slow for video without the optimiser. Its files are grouped as in its own build.
product_options = []
if meson.is_subproject()
  product_options = ['cpp_std=c++20', 'optimization=3', 'unity=on', 'unity_size=16']
endif

# Outside /usr the loader has to be told where libseamline is. Relative paths let an install move.
plugin_rpath = ''
command_rpath = ''
if get_option('prefix') != '/usr'
  plugin_rpath = '$ORIGIN/..'
  command_rpath = '$ORIGIN'
  foreach folder : get_option('bindir').split('/')
    command_rpath = command_rpath / '..'
  endforeach
  if get_option('bindir').startswith('/')
    command_rpath = get_option('prefix')
  endif
  command_rpath = command_rpath / get_option('libdir')
endif

subdir('kernels')
subdir('core')
subdir('gst')
subdir('tools')
if not meson.is_subproject()
  subdir('examples')
  if get_option('tests').allowed()
    subdir('tests')
  endif
endif

import('pkgconfig').generate(libseamline,
  description: 'Stitches cameras into one panorama, on the GPU or the CPU (C++20)',
  libraries: command_rpath == '' ? [] : '-Wl,-rpath,${libdir}',
  variables: {'pluginsdir': '${libdir}/gstreamer-1.0'},
)
built_plugins = meson.current_build_dir() / 'gst'
meson.override_dependency('seamline',
  declare_dependency(dependencies: seamline, variables: {'pluginsdir': built_plugins}))
meson.add_devenv({'GST_PLUGIN_PATH': built_plugins}, method: 'prepend')

summary({'CUDA back end': have_cuda, 'seamline calibrate': have_calibration,
         'GStreamer': gst_video.version()}, bool_yn: true)
