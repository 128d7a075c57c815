cli11 = dependency('CLI11', include_type: 'system')

# Matches recordings by their sound, for `stitch` and `calibrate`.
sync_dependencies = [media_input,
                     dependency('gstreamer-fft-1.0', version: gst_version, include_type: 'system')]
sound_sync = declare_dependency(
  dependencies: sync_dependencies,
  link_with: static_library('sound-sync',
    'sync/clock_match.cpp',
    'sync/correlation.cpp',
    'sync/sound_track.cpp',
    dependencies: sync_dependencies,
    override_options: product_options + ['optimization=2'],
  ),
)

# Telemetry, and the path that steadies a recording. It needs no GStreamer.
steady = declare_dependency(
  link_with: static_library('steady',
    'steady/camm.cpp',
    'steady/fusion.cpp',
    'steady/gpmf.cpp',
    'steady/gyro_fit.cpp',
    'steady/insta360_imu.cpp',
    'steady/movie_samples.cpp',
    'steady/sensor_track.cpp',
    'steady/smoothing.cpp',
    'steady/steady_path.cpp',
    'steady/telemetry.cpp',
    dependencies: seamline_internal,
    override_options: product_options + ['optimization=2'],
  ),
)

# A rendered football match, for the benchmark, examples/demo and the tests.
match_renderer = static_library('match-renderer', 'follow/match.cpp', 'follow/match_camera.cpp',
  dependencies: seamline_internal,
  override_options: product_options,
)

# examples/demo and the tests use it too.
stitch_command = static_library('stitch-command',
  'follow/recorded_play.cpp',
  'output/containers.cpp',
  'output/edit_list.cpp',
  'output/elements.cpp',
  'output/encoder_chain.cpp',
  'output/encoder_choice.cpp',
  'output/encoder_command.cpp',
  'output/encoder_description.cpp',
  'output/encoder_settings.cpp',
  'output/encoders.cpp',
  'output/file_parts.cpp',
  'output/mastering_metadata.cpp',
  'output/movie_tags.cpp',
  'output/muxer.cpp',
  'output/numbered_files.cpp',
  'output/numbered_name.cpp',
  'output/picture_encoders.cpp',
  'output/picture_tags.cpp',
  'output/playable_length.cpp',
  'output/recorder.cpp',
  'output/recording_file.cpp',
  'output/spherical.cpp',
  'output/tagger.cpp',
  'output/video_encoder.cpp',
  'output/whole_fragments.cpp',
  'output/xmp.cpp',
  'plugin.cpp',
  'properties.cpp',
  'steady/recorded_imu.cpp',
  'stitch/console.cpp',
  'stitch/control.cpp',
  'stitch/fatal_errors.cpp',
  'stitch/first_pass.cpp',
  'stitch/found_rig.cpp',
  'stitch/inputs.cpp',
  'stitch/late_start.cpp',
  'stitch/moves.cpp',
  'stitch/output_file.cpp',
  'stitch/pipeline.cpp',
  'stitch/score_cues.cpp',
  'stitch/signals.cpp',
  'stitch/steadying.cpp',
  'stitch/stitch.cpp',
  'stitch/synchronise.cpp',
  'tags/capture.cpp',
  'tags/exif.cpp',
  'tags/movie_reader.cpp',
  dependencies: [sound_sync, steady, gst_codecparsers, gst_controller, png, dependency('zlib'),
                 dependency('dl')],
  override_options: product_options + ['optimization=1'],
)

command_sources = files(
  'main.cpp',
  'rig/check.cpp',
  'rig/convert.cpp',
  'rig/coverage.cpp',
  'rig/png_file.cpp',
  'rig/project.cpp',
  'stitch/arguments.cpp',
)
command_dependencies = [seamline_internal, cli11, json, png, gst_app, gst_video]

subdir('bench')
subdir('depth')

command = executable('seamline', command_sources,
  link_with: [stitch_command, match_renderer],
  dependencies: command_dependencies,
  override_options: product_options + ['optimization=1'],
  install: true,
  install_rpath: command_rpath,
)

wanted = get_option('calibration')
opencv = dependency('opencv4', include_type: 'system', required: wanted)

# A peer of `seamline bench`, which looks for it beside itself.
if opencv.found() and not meson.is_subproject()
  executable('seamline-opencv-stereo', 'bench/opencv_stereo.cpp',
    include_directories: root_include,
    dependencies: opencv,
  )
endif

eigen = dependency('eigen3', include_type: 'system', required: wanted)
glog = dependency('libglog', include_type: 'system', required: wanted)
have_calibration = opencv.found() and eigen.found() and glog.found()
if have_calibration
  # Ceres has no pkg-config file.
  ceres = [cpp.find_library('ceres', required: wanted), eigen, glog]
  have_calibration = ceres[0].found()
endif

calibrator = []
if have_calibration
  subdir('calibrate')
  calibrator += executable('seamline-calibrate', calibrator_sources,
    dependencies: [sound_sync, png, opencv, ceres],
    override_options: product_options + ['optimization=2'],
    install: true,
    install_rpath: command_rpath,
  )
endif

service = []
subdir('serve')
alias_target('commands', command, calibrator, service)
