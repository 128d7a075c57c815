# shellcheck shell=bash
# For the recipes that write an MP4 file. The shell opens every file and GStreamer gets a
# descriptor, because gst-launch-1.0 would parse quotes and "!" in a name.

# shellcheck source=examples/encoders.sh
source "$(dirname "${BASH_SOURCE[0]}")/encoders.sh"

# usage: open_output OUT IN...
# Sets to_mp4 to the end of a pipeline that writes OUT.
open_output() {
  local output=$1 input
  for input in "${@:2}"; do
    if [[ $input -ef $output ]]; then
      echo "The output would overwrite an input: $output" >&2
      exit 2
    fi
  done
  choose_encoder --convert --quiet
  exec 5>"$output"
  # shellcheck disable=SC2034 # The recipe uses it.
  to_mp4=("${h264[@]}" ! mp4mux ! filesink location=/dev/fd/5)
}
