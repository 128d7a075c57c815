plugin_sources = files(
  'base/aggregator.cpp',
  'base/frame_pairing.cpp',
  'base/frame_selector.cpp',
  'base/input_pad.cpp',
  'base/input_pair.cpp',
  'base/output_timeline.cpp',
  'base/pad_queue.cpp',
  'base/paired_output.cpp',
  'base/qos.cpp',
  'base/rig_loading.cpp',
  'base/seeking.cpp',
  'base/transform.cpp',
  'caps/caps.cpp',
  'caps/colour_matching.cpp',
  'caps/output_caps.cpp',
  'caps/video_formats.cpp',
  'filters/add_caps.cpp',
  'filters/frame_reducer.cpp',
  'filters/gpu_add.cpp',
  'filters/gpu_flip.cpp',
  'filters/gpu_reduce.cpp',
  'gobject/errors.cpp',
  'gobject/properties.cpp',
  'memory/accelerator.cpp',
  'memory/mapped_frames.cpp',
  'memory/pools.cpp',
  'plugin.cpp',
  'rigtestsrc/element.cpp',
  'rigtestsrc/picture_file.cpp',
  'scoreboard/board.cpp',
  'scoreboard/element.cpp',
  'stitchmask/camera_pad.cpp',
  'stitchmask/caps.cpp',
  'stitchmask/controls.cpp',
  'stitchmask/element.cpp',
  'stitchmask/frame_drawer.cpp',
  'stitchmask/mouse_steering.cpp',
  'stitchmask/session.cpp',
  'stitchmask/settings.cpp',
  'stitchmask/stats.cpp',
  'stitchmask/stitch_setup.cpp',
  'stitchmask/stitcher_builder.cpp',
  'stitchmask/view_follower.cpp',
  'stitchmask/view_pad.cpp',
  'stitchmask/view_pads.cpp',
  'stitchmask/view_stream.cpp',
  'stitchsrc/camera_inputs.cpp',
  'stitchsrc/element.cpp',
  'stitchsrc/persistent_sources.cpp',
  'stitchsrc/reconnecting_source.cpp',
  'stitchsrc/view_ghost_pad.cpp',
)
subdir('stereossd')
plugin_dependencies = [seamline_internal, gst_video, gst_app,
                       dependency('pangocairo', include_type: 'system')]

if have_cuda
  plugin_sources += files('memory/device_context_cuda.cpp')
  plugin_dependencies += [gst_cuda, cuda_headers]
else
  plugin_sources += files('memory/device_context_none.cpp')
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
  override_options: product_options + ['optimization=1'] + sanitizer_options,
  gnu_symbol_visibility: 'inlineshidden',
  link_args: '-Wl,--no-undefined',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: plugin_rpath,
)
