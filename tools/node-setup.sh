# shellcheck shell=bash
# For the scripts that lint and test the console, which source it after setup.sh.

# Installs what package.json lists into build-node, and lets Node.js and the shell find it.
# shellcheck disable=SC2154 # setup.sh sets source_dir.
use_node_packages() {
  local prefix=$source_dir/build-node
  mkdir -p "$prefix"
  (
    flock 9
    if cmp -s "$source_dir/package.json" "$prefix/installed.json"; then exit; fi
    say "Installing the packages of package.json from npm"
    cp "$source_dir/package.json" "$prefix/"
    npm install --prefix "$prefix" --no-package-lock --ignore-scripts --no-audit --no-fund \
      --loglevel=error >&2 </dev/null || die "npm failed. The packages need Node.js 20.19 or later."
    cp "$prefix/package.json" "$prefix/installed.json"
  ) 9>"$prefix/.lock"
  export NODE_PATH=$prefix/node_modules PATH=$prefix/node_modules/.bin:$PATH
}
