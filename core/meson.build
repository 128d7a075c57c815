json = dependency('nlohmann_json', include_type: 'system')
png = dependency('libpng', include_type: 'system')
yaml = dependency('yaml-cpp', include_type: 'system')
xml = dependency('expat', include_type: 'system')

core_sources = files(
  'add.cpp',
  'analysis/analysis.cpp',
  'analysis/light_meter.cpp',
  'arguments.cpp',
  'atomic_file.cpp',
  'auto_crop.cpp',
  'camera_model.cpp',
  'canvas.cpp',
  'colour_converter.cpp',
  'colour_space.cpp',
  'fitting_output.cpp',
  'flip.cpp',
  'formats/camera_matrix.cpp',
  'formats/document.cpp',
  'formats/formats.cpp',
  'formats/hugin.cpp',
  'formats/hugin_export.cpp',
  'formats/hugin_lens.cpp',
  'formats/json_syntax.cpp',
  'formats/kalibr.cpp',
  'formats/opencv.cpp',
  'formats/painted_mask.cpp',
  'formats/panotools_script.cpp',
  'formats/plain_text.cpp',
  'formats/ptgui_json.cpp',
  'formats/ptgui_script.cpp',
  'formats/ros.cpp',
  'formats/seamline_json.cpp',
  'formats/videostitch.cpp',
  'formats/xml_syntax.cpp',
  'formats/yaml_syntax.cpp',
  'frame.cpp',
  'frame_layout.cpp',
  'mask.cpp',
  'panorama_model.cpp',
  'pixel_format.cpp',
  'plan/footprint.cpp',
  'plan/outline.cpp',
  'plan/plan.cpp',
  'plan/scales.cpp',
  'plan/seams.cpp',
  'plan/strip_layout.cpp',
  'plan/tiling.cpp',
  'plane.cpp',
  'rectifier.cpp',
  'reduce.cpp',
  'rig_rules.cpp',
  'seam_fields.cpp',
  'stereo_camera.cpp',
  'stereo_matcher.cpp',
  'stitcher.cpp',
  'stream.cpp',
  'test_camera.cpp',
  'unwinder.cpp',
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
