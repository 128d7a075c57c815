# shellcheck shell=bash
# The recipes' video encoder, which `seamline encoder` chooses: in hardware if any works.

# usage: choose_encoder OPTION...
# Sets h264 to the part of a pipeline that encodes. The options are those of `seamline encoder`.
choose_encoder() {
  local elements
  if ! command -v seamline >/dev/null; then
    echo "There is no seamline command: install Seamline, or run this through tools/env." >&2
    exit 2
  fi
  elements=$(seamline encoder "$@") || exit
  read -ra h264 <<<"$elements"
}

# Sets h264 for an audience. The stitcher draws a panorama that is too large for H.264 at the
# largest size that fits.
choose_h264() {
  local bitrate=${BITRATE:-8000}
  if [[ ! $bitrate =~ ^[1-9][0-9]{1,5}$ ]]; then
    echo "BITRATE must be a number of kbit/s, such as 8000." >&2
    exit 2
  fi
  choose_encoder --live --bitrate "${bitrate}k"
  h264+=(! queue)
}
