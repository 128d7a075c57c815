#pragma once

#include "gst/gobject/owned.h"
#include "tests/support/surroundings.h"

namespace seamline::test {

inline constexpr const char* debian_python = "/usr/bin/python3";

inline Obstacle needs_python_bindings() {
  if (!fs::exists(debian_python)) return "there is no /usr/bin/python3";
  const Finished version = run_program(
      {debian_python, "-c",
       "import cv2, gi; gi.require_version('Gst', '1.0'); from gi.repository import Gst;"
       "Gst.init(None); Gst.ValueArray([]).array; print(Gst.version_string(), end='')"});
  if (version.status != 0) return "/usr/bin/python3 lacks python3-opencv or python3-gst-1.0";
  return version.out == gst::take_string(gst_version_string())
             ? ""
             : "/usr/bin/python3 is bound to another GStreamer than this build";
}

}  // namespace seamline::test
