plugin_sources = files(
  'accelerator.cpp',
  'add_caps.cpp',
  'aggregator.cpp',
  'camera_pad.cpp',
  'caps.cpp',
  'colour_matching.cpp',
  'errors.cpp',
  'frame_access.cpp',
  'frame_choice.cpp',
  'frame_pairing.cpp',
  'frame_reducer.cpp',
  'gpu_add.cpp',
  'gpu_flip.cpp',
  'gpu_reduce.cpp',
  'input_pad.cpp',
  'input_pair.cpp',
  'live_feed.cpp',
  'mouse_steering.cpp',
  'output_caps.cpp',
  'output_timeline.cpp',
  'paired_output.cpp',
  'picture_file.cpp',
  'planner.cpp',
  'plugin.cpp',
  'pools.cpp',
  'properties.cpp',
  'qos.cpp',
  'relays.cpp',
  'rig_loading.cpp',
  'rig_test_src.cpp',
  'stereo_caps.cpp',
  'stereo_settings.cpp',
  'stereo_ssd.cpp',
  'stitch_caps.cpp',
  'stitch_mask.cpp',
  'stitch_session.cpp',
  'stitch_settings.cpp',
  'stitch_src.cpp',
  'stitch_stats.cpp',
  'transform.cpp',
  'video_formats.cpp',
)
plugin_dependencies = [seamline_internal, gst_video, gst_app]

if have_cuda
  plugin_sources += files('gpu_cuda.cpp')
  plugin_dependencies += [gst_cuda, cuda_headers]
else
  plugin_sources += files('gpu_none.cpp')
endif

# libseamline is left out, and nothing is optimised, so that the build is quick.
sanitizer_options = []
sanitizer = []
if get_option('sanitize_elements') != ''
  sanitize = '-fsanitize=' + get_option('sanitize_elements')
  sanitizer_options = ['optimization=0']
  sanitizer = declare_dependency(link_args: sanitize,
                                 compile_args: [sanitize, '-fno-sanitize-recover=all', '-g1'])
endif

subdir('input')

plugin = shared_module('gstseamline', plugin_sources,
  cpp_args: '-DGST_USE_UNSTABLE_API',
  dependencies: [plugin_dependencies, media_input],
  override_options: product_options + sanitizer_options,
  gnu_symbol_visibility: 'inlineshidden',
  link_args: '-Wl,--no-undefined',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: plugin_rpath,
)
