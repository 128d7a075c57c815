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

#if SEAMLINE_HAVE_CUDA
PLAIN_TEST(host, cuda_streams_and_formats_are_those_of_the_loaded_gstreamer) {
  const auto formats = formats_of("gpuflip", true);
  fail_unless_equals_int(std::ranges::count(formats, "Y444_10LE"), gstreamer_minor() >= 24);
  fail_unless_equals_int(std::ranges::count(formats, "VUYA"), gstreamer_minor() >= 26);

  const Finished loader = run_program({"env", "LD_DEBUG=bindings", "LD_BIND_NOW=1",
                                       "gst-inspect-1.0", build_path("gst/libgstseamline.so")});
  for (const std::string name : {"gst_cuda_memory_get_stream", "gst_cuda_memory_sync"}) {
    const std::regex binding("libgstseamline.so \\S+ to \\S+ \\S+ normal symbol `" + name + "'");
    fail_unless_equals_int(std::regex_search(loader.err, binding), gstreamer_minor() >= 24);
  }
}

/// Each CUDA source file leaves a fat binary in the library: a header, then an entry for each
/// architecture's PTX or machine code.
PLAIN_TEST(host, every_kernel_has_ptx_for_gpus_that_have_no_binary) {
  std::ifstream file(build_path("core/libseamline.so.0"), std::ios::binary);
  const std::string library(std::istreambuf_iterator<char>(file), {});
  const auto number = [&](std::size_t offset, std::size_t bytes) {
    std::uint64_t value = 0;
    library.copy(reinterpret_cast<char*>(&value), bytes, offset);
    return value;
  };
  const std::string header("\x50\xed\x55\xba\x01\x00\x10\x00", 8);
  constexpr unsigned ptx_kind = 1;
  int files = 0;
  for (std::size_t at = 0; (at = library.find(header, at)) != std::string::npos; ++files) {
    const std::size_t end = at + 16 + number(at + 8, 8);
    std::set<std::uint64_t> ptx;
    std::set<std::uint64_t> binaries;
    for (at += 16; at < end; at += number(at + 4, 4) + number(at + 8, 8)) {
      (number(at, 2) == ptx_kind ? ptx : binaries).insert(number(at + 28, 4));
    }
    fail_if(binaries.empty());
    fail_unless(ptx.contains(*binaries.begin()) && ptx.contains(*binaries.rbegin()));
  }
  fail_unless(files > 0);
}
#endif

}  // namespace
}  // namespace seamline::test
