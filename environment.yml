# Current GStreamer, the one to measure with on a GPU: see docs/building.md.
channels:
  - conda-forge
dependencies:
  - gstreamer=1.28
  - gst-plugins-base=1.28
  - gst-plugins-good=1.28
  - gst-plugins-bad=1.28
  - gst-plugins-ugly=1.28
  - gst-libav=1.28
  # Their pkg-config files, which GStreamer's require.
  - expat
  - glib
  - zlib
