demo = executable('seamline-demo', 'demo.cpp', '../tools/bench/match_footage.cpp',
  link_with: [stitch_command, match_renderer],
  dependencies: [seamline_internal, gst_app, gst_video, cli11],
  override_options: ['optimization=1'],
)

# These use only what an install offers.
example_apps = [executable('live', 'live.cpp',
  dependencies: gst_controller,
)]
if have_cuda
  example_apps += executable('own-buffers', 'own_buffers.cpp',
    dependencies: [seamline, cuda_headers, cuda_runtime],
  )
endif
