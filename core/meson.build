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
  'operations/flip.cpp',
  'operations/mask.cpp',
  'operations/reduce.cpp',
  'rig/camera_model.cpp',
  'rig/fitting_output.cpp',
  'rig/formats/camera_matrix.cpp',
  'rig/formats/formats.cpp',
  'rig/formats/hugin.cpp',
  'rig/formats/hugin_export.cpp',
  'rig/formats/hugin_lens.cpp',
  'rig/formats/kalibr.cpp',
  'rig/formats/opencv.cpp',
  'rig/formats/painted_mask.cpp',
  'rig/formats/panotools_script.cpp',
  'rig/formats/ptgui_json.cpp',
  'rig/formats/ptgui_script.cpp',
  'rig/formats/ros.cpp',
  'rig/formats/seamline_json.cpp',
  'rig/formats/videostitch.cpp',
  'rig/outline.cpp',
  'rig/rig_rules.cpp',
  'rig/syntax/document.cpp',
  'rig/syntax/json.cpp',
  'rig/syntax/plain_text.cpp',
  'rig/syntax/xml.cpp',
  'rig/syntax/yaml.cpp',
  'runtime/arguments.cpp',
  'runtime/atomic_file.cpp',
  'runtime/stream.cpp',
  'runtime/unwinder.cpp',
  'stereo/rectifier.cpp',
  'stereo/stereo_camera.cpp',
  'stereo/stereo_matcher.cpp',
  'stitch/analysis/gain_solver.cpp',
  'stitch/analysis/rig_analysis.cpp',
  'stitch/analysis/seam_maps.cpp',
  'stitch/plan/footprint.cpp',
  'stitch/plan/plan.cpp',
  'stitch/plan/seam_parameters.cpp',
  'stitch/plan/seams.cpp',
  'stitch/plan/strip_layout.cpp',
  'stitch/render/tile_renderer.cpp',
  'stitch/render/tiling.cpp',
  'stitch/stitcher.cpp',
  'stitch/view/auto_crop.cpp',
  'stitch/view/panorama_model.cpp',
  'test_scene/test_camera.cpp',
)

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
