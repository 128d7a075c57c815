json = dependency('nlohmann_json', include_type: 'system')
png = dependency('libpng', include_type: 'system')
yaml = dependency('yaml-cpp', include_type: 'system')
xml = dependency('expat', include_type: 'system')

core_sources = files(
  'image/colour_converter.cpp',
  'image/colour_space.cpp',
  'image/frame.cpp',
  'image/frame_layout.cpp',
  'image/pixel_format.cpp',
  'image/plane.cpp',
  'operations/add.cpp',
  'operations/deinterlace.cpp',
  'operations/flip.cpp',
  'operations/mask.cpp',
  'operations/overlay.cpp',
  'operations/reduce.cpp',
  'runtime/arguments.cpp',
  'runtime/atomic_file.cpp',
  'runtime/container_parts.cpp',
  'runtime/picture_parts.cpp',
  'runtime/stream.cpp',
  'runtime/tiff_directory.cpp',
  'runtime/unwinder.cpp',
  'stitch/analysis/gain_solver.cpp',
  'stitch/analysis/parallax_matcher.cpp',
  'stitch/analysis/rig_analysis.cpp',
  'stitch/analysis/seam_finder.cpp',
  'stitch/analysis/seam_maps.cpp',
  'stitch/motion/alignment_watch.cpp',
  'stitch/motion/landmarks.cpp',
  'stitch/motion/overlap_probes.cpp',
  'stitch/motion/patch_matcher.cpp',
  'stitch/motion/rig_motion.cpp',
  'stitch/motion/rotation_fit.cpp',
  'stitch/motion/rotation_tracker.cpp',
  'stitch/motion/stabiliser.cpp',
  'stitch/plan/coverage.cpp',
  'stitch/plan/footprint.cpp',
  'stitch/plan/plan.cpp',
  'stitch/plan/seam_parameters.cpp',
  'stitch/plan/seams.cpp',
  'stitch/plan/strip_atlas.cpp',
  'stitch/plan/strip_layout.cpp',
  'stitch/play/blobs.cpp',
  'stitch/play/director.cpp',
  'stitch/play/motion_detector.cpp',
  'stitch/play/path_solver.cpp',
  'stitch/play/play_area.cpp',
  'stitch/play/play_finder.cpp',
  'stitch/play/play_tracker.cpp',
  'stitch/play/shot.cpp',
  'stitch/play/sightings.cpp',
  'stitch/play/tracks.cpp',
  'stitch/play/view_bounds.cpp',
  'stitch/render/camera_pyramid.cpp',
  'stitch/render/strip_renderer.cpp',
  'stitch/render/tile_renderer.cpp',
  'stitch/render/tiling.cpp',
  'stitch/settings.cpp',
  'stitch/stitcher.cpp',
  'stitch/view/auto_crop.cpp',
  'stitch/view/band_maps.cpp',
  'stitch/view/camera_path.cpp',
  'stitch/view/keep_inside.cpp',
  'stitch/view/panorama_model.cpp',
  'stitch/view/view_renderer.cpp',
  'test_scene/test_camera.cpp',
)
subdir('rig')
subdir('stereo')

public_include = include_directories('include')
libseamline = shared_library('seamline', core_sources,
  include_directories: [root_include, public_include],
  link_whole: [kernels, vector_kernels],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  dependencies: [kernel_dependencies, json, png, xml, yaml, dependency('dl')],
  override_options: product_options,
  soversion: 0,
  install: true,
)
install_subdir('include/seamline', install_dir: get_option('includedir'))

seamline = declare_dependency(link_with: libseamline, include_directories: public_include)
# The plugin, the command and the tests also use headers that are not installed.
seamline_internal = declare_dependency(dependencies: seamline, include_directories: root_include)
