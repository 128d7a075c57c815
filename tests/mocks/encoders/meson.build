# In a folder of its own, which a test puts on GStreamer's path.
mock_encoders = shared_module('gstmockencoders', 'mock_encoder.cpp', 'models.cpp',
  dependencies: gst_video,
  include_directories: root_include,
  override_options: ['optimization=0'],
)
