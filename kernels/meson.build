highway = dependency('libhwy', include_type: 'system')
tbb = dependency('tbb', include_type: 'system')

kernel_sources = files(
  'cpu/deinterlace.cpp',
  'cpu/background.cpp',
  'cpu/mask.cpp',
  'cpu/memory.cpp',
  'cpu/overlay.cpp',
  'cpu/patch_match.cpp',
  'cpu/recolour.cpp',
  'cpu/render_scene.cpp',
  'cpu/seam_steps.cpp',
  'cpu/sharpen.cpp',
  'cpu/shrink.cpp',
  'cpu/stereo_steps.cpp',
  'cpu/threads.cpp',
  'cpu/tiler.cpp',
)
kernel_dependencies = [highway, tbb]

# These include themselves once for each of Highway's targets, so each is compiled on its own.
vector_kernels = static_library('seamline-vector-kernels',
  'cpu/add.cpp',
  'cpu/flip.cpp',
  'cpu/reduce.cpp',
  'cpu/sampler.cpp',
  'cpu/sgm.cpp',
  'cpu/ssd.cpp',
  'cpu/warp.cpp',
  include_directories: root_include,
  # Each target is a copy of every vector loop; these add build time and no speed.
  cpp_args: '-DHWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)',
  dependencies: highway,
  override_options: product_options + ['unity=off'],
  pic: true,
)

if have_cuda
  subdir('cuda')
endif

kernels = static_library('seamline-kernels', kernel_sources,
  include_directories: root_include,
  dependencies: kernel_dependencies,
  override_options: product_options,
  pic: true,
)
