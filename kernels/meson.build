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
  'cpu/sharpen.cpp',
  'cpu/stereo_steps.cpp',
  'cpu/threads.cpp',
  'cpu/tiler.cpp',
)
kernel_dependencies = [highway, tbb]

# These include themselves once for each of Highway's targets, so each is compiled on its own.
vector_options = {
  'include_directories': root_include,
  'dependencies': highway,
  'override_options': product_options + ['unity=off'],
  'pic': true,
}
# Each target is a copy of every vector loop; these add build time and no speed.
targets = '-DHWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)'
# Otherwise GCC makes a comparison and a blend of each minimum. The sampler, which turns positions
# into addresses, keeps the rules for NaN.
warp_kernel = static_library('seamline-warp-kernel', 'cpu/warp.cpp', kwargs: vector_options,
                             cpp_args: [targets, '-ffinite-math-only', '-fno-signed-zeros'])
vector_kernels = static_library('seamline-vector-kernels',
  'cpu/add.cpp',
  'cpu/flip.cpp',
  'cpu/reduce.cpp',
  'cpu/sampler.cpp',
  'cpu/seam_steps.cpp',
  'cpu/sgm.cpp',
  'cpu/shrink.cpp',
  'cpu/ssd.cpp',
  kwargs: vector_options,
  cpp_args: targets,
  link_whole: warp_kernel,
)

if have_cuda
  subdir('cuda')
endif

kernels = static_library('seamline-kernels', kernel_sources,
  include_directories: root_include,
  dependencies: [highway, tbb],
  override_options: product_options,
  pic: true,
)
