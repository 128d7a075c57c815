# shellcheck shell=bash disable=SC2034 # The recipes use what is set here.
# For the recipes that stitch cameras. gst-launch-1.0 would parse quotes and spaces in a name, so it
# gets a descriptor for each file, and a URI only with such characters percent-encoded.

# shellcheck source=examples/encoders.sh
source "$(dirname "${BASH_SOURCE[0]}")/encoders.sh"

# A live muxer announces only the streams that come within its latency, and a server reads no later
# announcement.
mux=(name=mux latency=2000000000)

rig=
live=true
names=()   # Of the open files, by descriptor.
whole_uri= # The destination, as its sink has it.
address=   # Its scheme, host and port.
secrets=() # Its other words, any of which may be a password or a stream key.

refuse() {
  echo "$*" >&2
  exit 2
}

usage() { refuse "$(sed -n 's/^#     /usage: /p' "$0")"; }

is_uri() { [[ $1 =~ ^[a-zA-Z][a-zA-Z0-9+.-]*:// ]]; }

# A name that is no file may be a mistyped URI, with a password anywhere in it.
shown() {
  if [[ $1 == *[:@?=]* ]]; then echo "a name that looks like a mistyped URI"; else echo "$1"; fi
}

percent_encoded() {
  local LC_ALL=C i character
  for ((i = 0; i < ${#1}; i++)); do
    character=${1:i:1}
    case $character in
      [][a-zA-Z0-9%:/?@\&=+,\;._~!\$*-]) printf %s "$character" ;;
      *) printf %%%02X "'$character" ;;
    esac
  done
}

# usage: open_path VARIABLE FILE
# Sets the variable to a plain name for the file or folder.
open_path() {
  local descriptor
  [[ -r $2 ]] || refuse "Cannot read $(shown "$2")"
  exec {descriptor}<"$2"
  names[descriptor]=$2
  printf -v "$1" /dev/fd/%d "$descriptor"
}

# usage: open_rig FILE
# Sets rig.
open_rig() {
  if is_uri "$1"; then usage; fi
  gst-inspect-1.0 stitchmask &>/dev/null ||
    refuse "GStreamer does not find Seamline: install it, or run this through tools/env."
  open_path rig "$1"
}

# usage: open_cameras URI_OR_FILE...
# Sets uris to stitchsrc's property, and live to whether it takes them for cameras or recordings.
open_cameras() {
  local camera uri list=
  live=false
  for camera; do
    if is_uri "$camera"; then
      uri=$(percent_encoded "$camera")
    else
      open_path uri "$camera"
      uri=file://$uri
    fi
    [[ $uri =~ ^(file|https?|s?ftp|smb|fd): ]] || live=true
    [[ -n $list ]] || first_uri=$uri
    list+=${list:+,}\"$uri\"
  done
  uris="<$list>"
}

# usage: choose_audio FROM_PAD TO_PAD
# Sets audio to a branch that encodes the first camera's audio as AAC, or to nothing.
choose_audio() {
  local encoder
  audio=()
  # A camera gives silence if it has no audio. A recording gives nothing, which muxers refuse.
  $live || gst-launch-1.0 uridecodebin uri="$first_uri" caps=audio/x-raw expose-all-streams=false \
    ! fakesink num-buffers=1 &>/dev/null || return 0
  for encoder in avenc_aac fdkaacenc voaacenc; do
    gst-inspect-1.0 --exists "$encoder" || continue
    audio=("$1" ! queue ! "$encoder" ! aacparse ! queue ! "$2")
    return
  done
  echo "There will be no audio: install avenc_aac, from GStreamer's libav plugin." >&2
}

# usage: check_destination URI PATTERN FORM
# A sink that cannot parse its URI would publish to a default of its own.
check_destination() {
  local rest=${1#*://}
  address=${rest%%[/?]*}
  address=${address##*@}
  if [[ ! $1 =~ $2 ]] || { [[ $address =~ :([0-9]+)$ ]] && ((10#${BASH_REMATCH[1]} > 65535)); }; then
    refuse "The destination must be like $3"
  fi
  rest=${rest/"$address"/}
  IFS='/?&=:@,#' read -ra secrets <<<"$rest/$(percent_encoded "$rest")"
  whole_uri=$(percent_encoded "$1")
  address=${1%%://*}://$address
}

# usage: open_destination srt://...|rtmp://...|FILE.mp4
# Sets destination to a muxer named mux, and its sink.
open_destination() {
  local host='(\[[0-9a-fA-F:.]+\]|[a-zA-Z0-9._-]+)' port='(:[0-9]{1,5})' sync=true
  # Cameras set the pace themselves, and a sink that did would turn the muxer's latency into delay.
  if $live; then sync=false; fi
  case $1 in
    srt://*)
      check_destination "$1" "^srt://$host?$port(/?\?.*|/)?$" srt://HOST:PORT
      destination=(mpegtsmux "${mux[@]}" alignment=7
        ! srtsink sync="$sync" wait-for-connection=false uri="$(percent_encoded "$1")")
      ;;
    rtmp://* | rtmps://*)
      check_destination "$1" "^rtmps?://([^/?@]*:[^/?@]*@)?$host$port?/[^?]+/[^?]" rtmp://HOST/APP/KEY
      destination=(flvmux "${mux[@]}" streamable=true
        ! rtmp2sink sync="$sync" location="$(percent_encoded "$1")")
      ;;
    *://*) refuse "The destination must be srt://, rtmp://, rtmps:// or an MP4 file." ;;
    *.[mM][pP]4)
      [[ ! -s $1 ]] || refuse "$1 exists: remove it, or name another file."
      exec 5>"$1"
      names[5]=$1
      # Ctrl-C lets the muxer finish. In fragments, the file also survives a power cut.
      destination=(--eos-on-shutdown mp4mux name=mux fragment-duration=1000
        ! filesink buffer-mode=unbuffered location=/dev/fd/5)
      ;;
    *) usage ;;
  esac
}

# usage: without_secrets LINE
without_secrets() {
  local line=$1 mask=$'\1' word
  [[ -z $whole_uri ]] || line=${line//"$whole_uri"/$'\2'}
  for word in "${secrets[@]}"; do ((${#word} < 4)) || line=${line//"$word"/$mask}; done
  # Hiding a short word inside others would leave nothing to read.
  for word in "${secrets[@]}"; do
    while [[ -n $word && $word != "$mask" && $line =~ ^(.*[^[:alnum:]]|)"$word"([^[:alnum:]].*|)$ ]]; do
      line=${BASH_REMATCH[1]}$mask${BASH_REMATCH[2]}
    done
  done
  line=${line//$mask/***}
  printf %s "${line//$'\2'/"$address"}"
}

# Passes on gst-launch-1.0's warnings and errors, with the files' names and without secrets.
report() {
  local line descriptor
  trap '' INT
  while IFS= read -r line; do
    case $line in
      'Setting pipeline'* | 'Pipeline is'* | 'New clock'* | 'Got context'* | Redistribute*) continue ;;
      'Additional debug info:' | *' (): /GstPipeline'* | Freeing*) continue ;;
      'WARNING: from element'*GstStitchSrc*) ;; # It keeps the cameras' passwords to itself.
      *) line=$(without_secrets "$line") ;;
    esac
    for descriptor in "${!names[@]}"; do line=${line//"/dev/fd/$descriptor"/"${names[descriptor]}"}; done
    printf '%s\n' "$line" >&2
  done
}

# usage: launch PIPELINE...
# Becomes gst-launch-1.0, so that signals reach it.
launch() {
  echo "Ctrl-C ends the stream." >&2
  LC_ALL=C exec gst-launch-1.0 --no-position "$@" &> >(report)
}
