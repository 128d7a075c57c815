// What examples/demo runs: `seamline stitch` or `seamline serve`, with test cameras.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <stdexcept>

#include "core/runtime/atomic_file.h"
#include "seamline/rig.h"
#include "tools/bench/match_footage.h"
#include "tools/follow/match_camera.h"
#include "tools/quick_exit.h"
#include "tools/stitch/stitch.h"

namespace {

constexpr double default_seconds = 6;
constexpr double match_seconds = 30;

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

/// Returns the stitchmask that they feed.
GstElement* add_match_cameras(GstBin* pipeline, const seamline::Rig& rig, double seconds) {
  GstElement* stitch = gst_element_factory_make("stitchmask", nullptr);
  gst_bin_add(pipeline, stitch);
  int input = 0;
  for (GstElement* source : seamline::bench::add_match_sources(pipeline, rig, seconds))
    gst_element_link_pads(source, "src", stitch, ("sink_" + std::to_string(input++)).c_str());
  return stitch;
}

/// Films the match with the live director.
void set_up_match(seamline::stitch::Options& options) {
  if (options.seconds == 0) options.seconds = match_seconds;
  if (options.seconds > 600)
    throw std::runtime_error("The simulated match lasts up to 600 seconds");
  const seamline::Rig rig = seamline::read_rig(options.rig);
  options.outputs[0].size = "1280x720";
  options.added_cameras_are_live = false;
  options.add_cameras = [rig, seconds = options.seconds](GstBin* pipeline) {
    return add_match_cameras(pipeline, rig, seconds);
  };
  std::cout << "Following the play in a simulated match.\n" << std::flush;
}

constexpr const char* demo_show =
    R"(# Written by examples/demo --serve. docs/serve.md says what else a show may have.
name: Demo match
rig: rig.json
cameras: [camera-0.mp4, camera-1.mp4]   # a file plays in a loop
views:
  match:
    size: 960x540
    projection: rectilinear
    fov: 60
    follow: play
    keep-inside: true
    scoreboard: true
    record: recordings
    autostart: false
    # stream: "rtmp://a.rtmp.youtube.com/live2/${KEY}"
    presets:
      Left goal: {yaw: -52, pitch: -7, fov: 40}
      Centre: {yaw: 0, pitch: -10, fov: 60}
      Right goal: {yaw: 52, pitch: -7, fov: 40}
  wide: {size: 1280x360, crop: auto, record: recordings, autostart: false}
)";

/// Becomes `seamline serve`, on a show that is made once and may then be edited.
[[noreturn]] void serve_match(const std::filesystem::path& folder, double seconds,
                              const std::string& backend, const std::string& listen) {
  const std::filesystem::path show = folder / "show.yaml";
  if (!exists(show)) {
    std::cout << "Filming a simulated match for the cameras of " << show.string() << ".\n"
              << std::flush;
    create_directories(folder);
    const seamline::Rig rig = seamline::match::rig_on({}, 960);
    seamline::bench::film_match(rig, seconds, folder);
    seamline::write_rig(rig, folder / "rig.json");
    seamline::write_atomically(show, demo_show + ("backend: " + backend + '\n'));
  }
  execlp("seamline", "seamline", "serve", show.c_str(), "--listen", listen.c_str(), nullptr);
  throw std::runtime_error("seamline is not on the PATH");
}

}  // namespace

int main(int argc, char** argv) try {
  seamline::stitch::Options options{.outputs = {{.file = "panorama.mp4"}}};
  std::string test_rig;
  std::string match_rig;
  std::string backend = "auto";
  bool serves = false;
  std::string listen = "127.0.0.1:8360";
  CLI::App app("Stitches cameras into a video. With none, it films a test scene.", "examples/demo");
  app.add_option("cameras", options.cameras,
                 "A file or URI for each of the rig's inputs, in order");
  app.add_option("--rig", options.rig, "The rig file (default: six test cameras)");
  app.add_option("--test-rig", test_rig)->group("");
  app.add_option("--match-rig", match_rig)->group("");
  app.add_option("-o,--output", options.outputs[0].file, "The file to write")
      ->capture_default_str();
  app.add_option("--seconds", options.seconds,
                 "Stop after this long (default: 6 for the test scene, 30 for the match)")
      ->check(CLI::Range(0.1, 1e6));
  app.add_flag("--follow", options.outputs[0].follow,
               "Follow the play; with no cameras, in a simulated match");
  app.add_option("--backend", backend)->check(CLI::IsMember({"auto", "cuda", "cpu"}));
  CLI::Option* serve =
      app.add_flag("--serve", serves, "Run seamline serve on a simulated match, in demo-show/")
          ->excludes(app.get_option("cameras"), app.get_option("--rig"), app.get_option("--output"),
                     app.get_option("--follow"));
  app.add_option("--listen", listen, "Where it listens")->capture_default_str()->needs(serve);
  CLI11_PARSE(app, argc, argv);
  if (serves)
    serve_match("demo-show", options.seconds > 0 ? options.seconds : match_seconds, backend,
                listen);

  options.outputs[0].properties = {"backend=" + backend};
  if (options.cameras.empty() && options.outputs[0].follow) {
    if (options.rig.empty()) options.rig = match_rig;
    set_up_match(options);
  } else if (options.cameras.empty()) {
    if (options.rig.empty()) options.rig = test_rig;
    if (options.seconds == 0) options.seconds = default_seconds;
    options.add_cameras = [&](GstBin* pipeline) {
      return add_test_cameras(pipeline, options.rig, backend, options.seconds);
    };
    std::cout << "Stitching live test cameras; Ctrl-C ends the recording.\n" << std::flush;
  } else if (options.rig.empty()) {
    throw std::runtime_error("Cameras need their rig: --rig FILE");
  }
  seamline::commands::exit_quickly(seamline::stitch::run(options));
} catch (const std::exception& error) {
  std::cerr << "examples/demo: " << error.what() << '\n';
  seamline::commands::exit_quickly(1);
}
