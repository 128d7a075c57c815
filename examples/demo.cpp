// What examples/demo runs: `seamline stitch`, which can also be given live test cameras.
#include <CLI/CLI.hpp>
#include <iostream>
#include <stdexcept>

#include "seamline/rig.h"
#include "tools/stitch/stitch.h"

namespace {

constexpr double default_seconds = 6;

/// Returns the stitchmask that they feed.
GstElement* add_test_cameras(GstBin* pipeline, const std::string& rig, const std::string& backend,
                             double seconds) {
  GstElement* stitch = gst_element_factory_make("stitchmask", nullptr);
  gst_bin_add(pipeline, stitch);
  for (int input = seamline::read_rig(rig).input_count(); input-- > 0;) {
    GstElement* source = gst_element_factory_make("rigtestsrc", nullptr);
    g_object_set(source, "rig", rig.c_str(), "camera", input, "is-live", TRUE, "num-buffers",
                 static_cast<int>(30 * seconds), nullptr);
    gst_util_set_object_arg(G_OBJECT(source), "backend", backend.c_str());
    gst_bin_add(pipeline, source);
    gst_element_link_pads(source, "src", stitch, ("sink_" + std::to_string(input)).c_str());
  }
  return stitch;
}

}  // namespace

int main(int argc, char** argv) try {
  seamline::stitch::Options options{.outputs = {{.file = "panorama.mp4"}}};
  std::string test_rig;
  std::string backend = "auto";
  CLI::App app("Stitches cameras into a video. With none, it films a test scene.", "examples/demo");
  app.add_option("cameras", options.cameras,
                 "A file or URI for each of the rig's inputs, in order");
  app.add_option("--rig", options.rig, "The rig file (default: six test cameras)");
  app.add_option("--test-rig", test_rig)->group("");
  app.add_option("-o,--output", options.outputs[0].file, "The file to write")
      ->capture_default_str();
  app.add_option("--seconds", options.seconds,
                 "Stop after this long (default: 6 for the test scene)")
      ->check(CLI::Range(0.1, 1e6));
  app.add_option("--backend", backend)->check(CLI::IsMember({"auto", "cuda", "cpu"}));
  CLI11_PARSE(app, argc, argv);

  options.outputs[0].properties = {"backend=" + backend};
  if (options.cameras.empty()) {
    if (options.rig.empty()) options.rig = test_rig;
    if (options.seconds == 0) options.seconds = default_seconds;
    options.add_cameras = [&](GstBin* pipeline) {
      return add_test_cameras(pipeline, options.rig, backend, options.seconds);
    };
    std::cout << "Stitching live test cameras; Ctrl-C ends the recording.\n" << std::flush;
  } else if (options.rig.empty()) {
    throw std::runtime_error("Cameras need their rig: --rig FILE");
  }
  return seamline::stitch::run(options);
} catch (const std::exception& error) {
  std::cerr << "examples/demo: " << error.what() << '\n';
  return 1;
}
