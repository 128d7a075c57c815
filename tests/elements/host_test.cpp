// The plugin in other processes, and on other libraries and GPUs, than it was built with.
#include <dlfcn.h>

#include <algorithm>
#include <exception>
#include <fstream>
#include <regex>
#include <set>

#include "seamline_config.h"
#include "tests/elements/components.h"
#include "tests/elements/harness.h"

namespace seamline::test {
namespace {

constexpr const char* system_python = "/usr/bin/python3";

/// The file that this process has a function from.
std::string library_with(const char* function) {
  Dl_info info{};
  fail_unless(dladdr(dlsym(RTLD_DEFAULT, function), &info) != 0);
  return info.dli_fname;
}

Obstacle needs_cv2() {
  return fs::exists(system_python) && run_program({system_python, "-c", "import cv2"}).status == 0
             ? ""
             : "/usr/bin/python3 lacks OpenCV";
}

PLAIN_TEST(host, errors_reach_the_bus_whatever_was_loaded_first, needs_source(), needs_cv2()) {
  const std::string runtime = library_with("__gxx_personality_v0");
  const std::string gstreamer = "global:" + library_with("gst_init");
  const std::string seamline = build_path("core/libseamline.so.0");
  const std::string libunwind = "global:libunwind.so.8";
  std::vector<std::vector<std::string>> orders{
      {"local:" + runtime, gstreamer, libunwind},
      {gstreamer, libunwind, "local:" + runtime},
      {"lazy:" + runtime, gstreamer, libunwind},
      {"local:" + runtime, "lazy:" + seamline, gstreamer, libunwind},
      {"local:" + runtime, gstreamer, libunwind, "local:" + seamline}};
  // cv2 brings the system's libraries, which a build in another prefix cannot run on.
  if (fs::canonical(runtime).string().starts_with("/usr/lib")) {
    orders.push_back({"import:cv2", gstreamer});
    orders.push_back({gstreamer, "import:cv2"});
  }
  // Each is thrown from another library: the plugin, libseamline and yaml-cpp.
  const std::string stitcher = "videotestsrc ! stitchmask backend=cpu ";
  const std::vector<std::string> pipelines{
      "videotestsrc num-buffers=1 ! gpuflip video-direction=180 ! fakesink",
      stitcher + "! fakesink", stitcher + "rig=missing.json ! fakesink",
      stitcher + "rig-data=\"cam0:\n  intrinsics: [1, {2\n\" ! fakesink"};
  for (const auto& order : orders) {
    std::vector<std::string> command{system_python, source_path("tests/elements/host.py")};
    command.insert(command.end(), order.begin(), order.end());
    command.emplace_back("--");
    command.insert(command.end(), pipelines.begin(), pipelines.end());
    const Finished host = run_program(command);
    fail_unless(host.status == 0 && host.out == "end error error error\n", "%s, %s: %d %s%s",
                order[0].c_str(), order[1].c_str(), host.status, host.out.c_str(),
                host.err.c_str());
  }
}

}  // namespace
}  // namespace seamline::test
