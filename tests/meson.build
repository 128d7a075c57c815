gtest = dependency('gtest', include_type: 'system', required: get_option('tests'))
gst_check = dependency('gstreamer-check-1.0', version: gst_version, include_type: 'system',
                       required: get_option('tests'))
if not (gtest.found() and gst_check.found())
  subdir_done()
endif

# The references are plain loops, which -O1 runs fast enough and compiles in half the time.
test_options = ['optimization=1']

support = static_library('test-support',
  'support/surroundings.cpp',
  dependencies: seamline_internal,
  override_options: test_options,
)

core_test_sources = files(
  'core/add_test.cpp',
  'core/blend_test.cpp',
  'core/camera_path_test.cpp',
  'core/cut_rigs_test.cpp',
  'core/flip_test.cpp',
  'core/hugin_judge_test.cpp',
  'core/importers_test.cpp',
  'core/main.cpp',
  'core/many_views_test.cpp',
  'core/noisy_plane.cpp',
  'core/plane_test.cpp',
  'core/quality_test.cpp',
  'core/recorded_rigs_test.cpp',
  'core/reduce_test.cpp',
  'core/reference_stitch.cpp',
  'core/retyped_rigs_test.cpp',
  'core/rig_file_test.cpp',
  'core/steady_test.cpp',
  'core/stereo_reference.cpp',
  'core/stereo_test.cpp',
  'core/view_test.cpp',
  'core/warp_test.cpp',
  'kernels/analysis_stages_test.cpp',
  'kernels/exposure_test.cpp',
  'kernels/parallax_test.cpp',
  'kernels/seam_maps_test.cpp',
  'kernels/seam_path_test.cpp',
  'kernels/strips_test.cpp',
  'tools/calibrate_dual_fisheye_test.cpp',
  'tools/calibrate_test.cpp',
  'tools/dual_fisheye.cpp',
  'tools/install_test.cpp',
  'tools/landscapes.cpp',
  'tools/rig_commands_test.cpp',
  'tools/stitch_steady_test.cpp',
  'tools/telemetry_test.cpp',
  'core/follow_test.cpp',
)

element_test_sources = files(
  'elements/arrival_forecast_test.cpp',
  'elements/cameras_test.cpp',
  'elements/changes_test.cpp',
  'elements/chapters_test.cpp',
  'elements/components.cpp',
  'elements/decoders_test.cpp',
  'elements/faults_test.cpp',
  'elements/gpu_add_test.cpp',
  'elements/gpu_flip_test.cpp',
  'elements/gpu_reduce_test.cpp',
  'elements/host_test.cpp',
  'elements/interface_test.cpp',
  'elements/live_test.cpp',
  'elements/main.cpp',
  'elements/media_colour_test.cpp',
  'elements/media_combinations_test.cpp',
  'elements/media_damage_test.cpp',
  'elements/media_seeks_test.cpp',
  'elements/media_server.cpp',
  'elements/media_shape_test.cpp',
  'elements/media_time_test.cpp',
  'elements/numbered_clip.cpp',
  'elements/operation_recipes_test.cpp',
  'elements/output_colours_test.cpp',
  'elements/overload_test.cpp',
  'elements/pipeline.cpp',
  'elements/playback.cpp',
  'elements/real_rigs_test.cpp',
  'elements/rigtestsrc_test.cpp',
  'elements/rtsp_test.cpp',
  'elements/scoreboard_test.cpp',
  'elements/steady_test.cpp',
  'elements/steering_test.cpp',
  'elements/stereo_scenes_test.cpp',
  'elements/stereo_ssd_test.cpp',
  'elements/stitching.cpp',
  'elements/stitchmask_test.cpp',
  'elements/stitchsrc_test.cpp',
  'elements/stress_test.cpp',
  'elements/studio.cpp',
  'elements/timestamps_test.cpp',
  'elements/views_test.cpp',
  'tools/demo_test.cpp',
  'tools/encoders_test.cpp',
  'tools/examples_test.cpp',
  'tools/live_recording_test.cpp',
  'tools/recorder_test.cpp',
  'tools/stitch_cards_test.cpp',
  'tools/stitch_command_test.cpp',
  'tools/stitch_masters_test.cpp',
  'tools/stitch_recorded_rigs_test.cpp',
  'tools/stitch_sync_test.cpp',
  'tools/stitch_tags_test.cpp',
  'tools/stitch_views_test.cpp',
  'tools/follow_test.cpp',
)
subdir('depth')
subdir('ground')
subdir('serve')

core_tests = executable('core-tests', core_test_sources,
  dependencies: [seamline_internal, steady, gtest],
  link_with: [support, match_renderer],
  override_options: test_options,
)
element_tests = executable('element-tests', element_test_sources,
  dependencies: [media_input, gst_check, dependency('gio-2.0', include_type: 'system'),
                 gst_controller],
  link_with: [support, stitch_command, match_renderer],
  override_options: test_options,
)

subdir('mocks')

glib_annotations = static_library('glib-annotations', 'elements/glib_annotations.cpp',
                                  dependencies: gst_check, build_by_default: false)
if get_option('sanitize_elements') != ''
  sanitized_sources = files(
    'elements/live_test.cpp',
    'elements/main.cpp',
    'elements/pipeline.cpp',
    'elements/stress_test.cpp',
    'elements/studio.cpp',
  )
  executable('sanitized-tests', sanitized_sources,
    dependencies: [seamline_internal, gst_check, gst_video, gst_app, sanitizer],
    link_with: support,
    link_whole: get_option('sanitize_elements') == 'thread' ? glib_annotations : [],
    export_dynamic: true,
    override_options: sanitizer_options,
  )
endif

# OpenCV judges from programs of its own, so that the tests run where it is missing.
judges = []
if opencv.found()
  judges += executable('opencv-operations', 'judges/opencv_operations.cpp',
    dependencies: [opencv.partial_dependency(compile_args: true), cpp.find_library('opencv_core')],
    override_options: test_options,
  )
endif
if opencv.found() and cpp.has_header('opencv2/ccalib/omnidir.hpp', dependencies: opencv)
  judges += executable('opencv-judge', 'judges/opencv_judge.cpp', dependencies: opencv,
                       override_options: ['optimization=0'])
endif

# tests/fuzz/run links this with libFuzzer. Here it only has to compile.
static_library('reader-fuzzer', 'fuzz/reader_fuzzer.cpp', dependencies: seamline_internal,
               override_options: ['optimization=0'])

static_library('declarations', 'interface/declarations.cpp', dependencies: seamline,
               override_options: ['optimization=0'])

run_suites = import('fs').copyfile('run-suites')
programs = [plugin, command, demo, example_apps, calibrator, service, judges, mock_encoders]
alias_target('element-suites', element_tests, run_suites, programs)
test('all', find_program('bash'), args: run_suites, timeout: 1800,
     depends: [core_tests, element_tests, programs])
