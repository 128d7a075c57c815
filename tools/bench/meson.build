command_sources += files(
  'bench.cpp',
  'cpu_flip.cpp',
  'decoding.cpp',
  'ffmpeg.cpp',
  'follow.cpp',
  'footage.cpp',
  'hugin.cpp',
  'match_footage.cpp',
  'pipeline.cpp',
  'program.cpp',
  'report.cpp',
  'running_pipeline.cpp',
  'serve.cpp',
  'service_client.cpp',
  'stereo.cpp',
  'stitch.cpp',
  'stitch_case.cpp',
  'timing.cpp',
)
command_dependencies += [dependency('gio-2.0', include_type: 'system'), highway]

if have_cuda
  command_sources += files('gpu_operations.cpp', 'npp.cpp', 'remap_peer.cpp')
  command_sources += compile_cuda.process('cub_sum.cu')
  command_dependencies += [cuda_headers, cuda_runtime]
endif
