# shellcheck shell=bash
# Installs and builds, for the other scripts, which source it. All messages go to stderr.
#
# SEAMLINE_GSTREAMER=conda  use current GStreamer from conda-forge (needs micromamba)
# SEAMLINE_BUILD            the build folder (default: build, or build-conda)
# SEAMLINE_MESON_ARGS       options for a new build folder, such as -Dgpu_architectures=86

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
conda_prefix=$source_dir/build-conda-env
if [[ ${SEAMLINE_GSTREAMER:-} == conda ]]; then
  build_dir=${SEAMLINE_BUILD:-$source_dir/build-conda}
else
  build_dir=${SEAMLINE_BUILD:-$source_dir/build}
fi
build_dir=$(realpath -m "$build_dir")

say() { printf 'seamline: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

is_present() {
  case $1 in
    command:*) command -v "${1#*:}" ;;
    module:*) pkg-config --exists "${1#*:}" ;;
    element:*) gst-inspect-1.0 --exists "${1#*:}" ;;
    debian:*) dpkg-query -W -f '${Status}' "${1#*:}" | grep -q "ok installed" ;;
  esac >/dev/null 2>&1
}

# Installs what these groups of packages.txt lack.
install_packages() {
  local group probe package packages=() probes=() as_root=()
  while read -r group probe package; do
    if [[ " $* " == *" $group "* ]] && ! is_present "$probe"; then
      packages+=("$package")
      probes+=("${probe/:/ } (Debian's $package)")
    fi
  done <"$source_dir/tools/packages.txt"
  ((${#packages[@]} > 0)) || return 0

  if ! command -v apt-get >/dev/null; then
    say "Please install these with your package manager, and try again:"
    printf '  %s\n' "${probes[@]}" >&2
    exit 1
  fi
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "Please run as root: apt-get install ${packages[*]}"
    as_root=(sudo)
  fi
  say "Installing ${packages[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  "${apt[@]}" update >&2 </dev/null || say "The package lists could not all be updated."
  "${apt[@]}" install -y --no-install-recommends "${packages[@]}" >&2 </dev/null ||
    die "These packages could not be installed: ${packages[*]}"
  if [[ -f $build_dir/build.ninja ]]; then touch "$build_dir/.new-packages"; fi
}

# OpenCV and Ceres are large, and all but `seamline calibrate` works without them.
install_calibration() {
  if [[ ${SEAMLINE_MESON_ARGS:-} == *calibration=disabled* || ${SEAMLINE_GSTREAMER:-} == conda ]]; then return; fi
  (install_packages calib) ||
    say "Going on without calibrate; SEAMLINE_MESON_ARGS=-Dcalibration=disabled skips this step."
}

# Puts conda-forge's GStreamer ahead of the system's.
use_conda_gstreamer() {
  if ! cmp -s "$source_dir/environment.yml" "$conda_prefix/environment.yml"; then
    command -v micromamba >/dev/null || die "SEAMLINE_GSTREAMER=conda needs micromamba on the PATH."
    say "Installing GStreamer from conda-forge"
    micromamba create -q -y -p "$conda_prefix" -f "$source_dir/environment.yml" >&2 </dev/null
    cp "$source_dir/environment.yml" "$conda_prefix/"
  fi
  lend_plugins_to_conda
  prefer_own_headers
  export PKG_CONFIG_PATH=$conda_prefix/lent-pkgconfig:$conda_prefix/lib/pkgconfig:$conda_prefix/share/pkgconfig
  # Its libraries need its own C++ runtime, which is newer than the one that the linker sees. The
  # older kind of rpath also holds for the libraries of the plugins that are lent to it.
  export LDFLAGS="-Wl,-rpath,$conda_prefix/lib,--disable-new-dtags,--allow-shlib-undefined ${LDFLAGS:-}"
  # Its GdkPixbuf would look for its loaders beside the running program.
  export GDK_PIXBUF_MODULE_FILE=$conda_prefix/pixbuf-loaders.cache
  local loaders
  loaders=$(<"$conda_prefix/lib/gdk-pixbuf-2.0/2.10.0/loaders.cache")
  printf '%s\n\n' "${loaders//$'\n"lib/'/$'\n"'"$conda_prefix/lib/"}" >"$GDK_PIXBUF_MODULE_FILE"
  # Only GStreamer's programs: the folder also holds a Python and other tools.
  mkdir -p "$conda_prefix/gst-bin"
  ln -sf "$conda_prefix"/bin/gst-*-1.0 "$conda_prefix/gst-bin/"
  export PATH=$conda_prefix/gst-bin:$PATH
}

# libseamline is compiled with the distribution's headers either way, so ccache has its objects.
prefer_own_headers() {
  local name
  mkdir -p "$conda_prefix/lent-pkgconfig"
  for name in expat libhwy libpng libtiff-4 zlib; do
    ln -sf "$(PKG_CONFIG_PATH='' pkg-config --variable=pcfiledir "$name")/$name.pc" "$conda_prefix/lent-pkgconfig/"
  done
}

# conda-forge's GStreamer lacks these plugins, and the distribution's work with it.
lend_plugins_to_conda() {
  local name folder
  folder=$(PKG_CONFIG_PATH='' pkg-config --variable=pluginsdir gstreamer-1.0)
  for name in aom gdkpixbuf rtspclientsink srt webp x265; do
    if [[ -e $folder/libgst$name.so && ! -e $conda_prefix/lib/gstreamer-1.0/libgst$name.so ]]; then
      ln -sf "$folder/libgst$name.so" "$conda_prefix/lib/gstreamer-1.0/"
    fi
  done
}

# usage: use_conda_program NAME VERSION CONSEQUENCE
# Puts a program that Debian lacks on the PATH, if conda-forge is at hand.
use_conda_program() {
  local prefix=$source_dir/build-$1
  if command -v "$1" >/dev/null; then return; fi
  if [[ ! -x $prefix/bin/$1 ]] && command -v micromamba >/dev/null; then
    say "Installing $1 from conda-forge"
    micromamba create -q -y -p "$prefix" -c conda-forge "$1=$2" >&2 </dev/null || true
  fi
  [[ -x $prefix/bin/$1 ]] || say "There is no $1, and no micromamba that can install it, so $3."
  export PATH=$PATH:$prefix/bin
}

use_mediamtx() { use_conda_program mediamtx 1.17 "the tests that need a server are skipped"; }

# Installing Debian's package would start a Prometheus server, so it is only unpacked.
use_promtool() {
  local folder=$source_dir/build-promtool
  if command -v promtool >/dev/null; then return; fi
  if [[ ! -x $folder/usr/bin/promtool ]]; then
    mkdir -p "$folder"
    (cd "$folder" && apt-get -qq download prometheus && dpkg-deb -x prometheus_*.deb . && rm prometheus_*.deb) >&2 ||
      say "There is no promtool, so the test of /metrics is skipped."
  fi
  export PATH=$PATH:$folder/usr/bin
}

# Builds these Meson targets. Several scripts may be asked to at once.
build_targets() {
  local log=$build_dir/last-build.log arguments
  if [[ ${SEAMLINE_GSTREAMER:-} == conda ]]; then use_conda_gstreamer; fi
  mkdir -p "$build_dir"
  (
    flock 9
    if [[ ! -f $build_dir/build.ninja ]]; then
      read -ra arguments <<<"${SEAMLINE_MESON_ARGS:-}"
      # The system's OpenCV does not link with conda-forge's libraries.
      if [[ ${SEAMLINE_GSTREAMER:-} == conda ]]; then arguments+=(-Dcalibration=disabled); fi
      meson setup "${arguments[@]}" "$build_dir" "$source_dir" >"$log" 2>&1 ||
        die "Meson failed: $(tail -n 20 "$log")"
      if grep -q 'SEAMLINE_HAVE_CUDA 0' "$build_dir/seamline_config.h"; then
        say "Building the CPU back end only: CUDA is turned off, or there is no CUDA Toolkit 12+."
        say "To add CUDA later, install the toolkit and remove $build_dir."
      fi
    elif [[ -f $build_dir/.new-packages || ($* == all && ! -f $build_dir/tests/run-suites) ]]; then
      # The folder was set up before these packages were installed.
      rm -f "$build_dir/.new-packages"
      meson setup --reconfigure "$build_dir" "$source_dir" >"$log" 2>&1 ||
        die "Meson failed: $(tail -n 20 "$log")"
    fi
    if ! ninja -C "$build_dir" -n "$@" | grep -q 'no work to do'; then
      say "Building in $build_dir"
      ninja -C "$build_dir" -j "$(nproc)" "$@" >&2 || die "The build failed."
    fi
  ) 9>"$build_dir/.lock" </dev/null
}

# Builds the plugin and the command, and makes them available.
use_product() {
  install_packages build
  build_targets gst/libgstseamline.so tools/seamline
  export PATH=$build_dir/tools:$PATH
  export GST_PLUGIN_PATH=$build_dir/gst${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}
  # A registry of its own keeps this build out of the user's other pipelines.
  export GST_REGISTRY=${GST_REGISTRY:-$build_dir/registry.bin}
}
