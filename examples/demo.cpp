// What examples/demo runs: `seamline stitch`, which can also be given live test cameras.
#include <gst/app/gstappsrc.h>
#include <gst/video/video.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <stdexcept>

#include "seamline/rig.h"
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

/// One camera on the mast at a simulated match, as an appsrc's source of frames.
struct MatchFeed {
  std::shared_ptr<const seamline::match::Match> match;
  seamline::match::MatchCamera camera;
  GstVideoInfo info{};
  int frames = 0;

  void push(GstAppSrc* source) {
    if (frames == std::ssize(*match)) {
      gst_app_src_end_of_stream(source);
      return;
    }
    GstBuffer* buffer = gst_buffer_new_allocate(nullptr, info.size, nullptr);
    const seamline::ConstFrame frame = camera.render(*match, frames);
    for (int i = 0; i < 3; ++i) {
      const seamline::ConstPlane& plane = frame.planes[i];
      for (int y = 0; y < plane.height; ++y)
        gst_buffer_fill(buffer, info.offset[i] + y * info.stride[i], plane.row(y), plane.width);
    }
    buffer->duration = GST_SECOND / seamline::match::frame_rate;
    buffer->pts = frames++ * buffer->duration;
    gst_app_src_push_buffer(source, buffer);
  }
};

/// Returns the stitchmask that they feed. They go at the machine's own pace.
GstElement* add_match_cameras(GstBin* pipeline, const seamline::Rig& rig, double seconds) {
  namespace match = seamline::match;
  const auto game =
      std::make_shared<const match::Match>(with_distractions(match::simulated_match(seconds, 3)));
  GstElement* stitch = gst_element_factory_make("stitchmask", nullptr);
  gst_bin_add(pipeline, stitch);
  for (const seamline::Camera& camera : rig.cameras) {
    auto* feed = new MatchFeed{game, {camera, {}}};
    gst_video_info_set_format(&feed->info, GST_VIDEO_FORMAT_I420, camera.width, camera.height);
    feed->info.fps_n = match::frame_rate;
    GstElement* source = gst_element_factory_make("appsrc", nullptr);
    GstCaps* caps = gst_video_info_to_caps(&feed->info);
    g_object_set(source, "caps", caps, "format", GST_FORMAT_TIME, nullptr);
    gst_caps_unref(caps);
    GstAppSrcCallbacks callbacks{.need_data = [](GstAppSrc* self, guint, gpointer own) {
      static_cast<MatchFeed*>(own)->push(self);
    }};
    gst_app_src_set_callbacks(GST_APP_SRC(source), &callbacks, feed,
                              [](gpointer own) { delete static_cast<MatchFeed*>(own); });
    gst_bin_add(pipeline, source);
    gst_element_link_pads(source, "src", stitch, ("sink_" + std::to_string(camera.input)).c_str());
  }
  return stitch;
}

/// Films the match with the live director.
void set_up_match(seamline::stitch::Options& options) {
  if (options.seconds == 0) options.seconds = match_seconds;
  if (options.seconds > 600)
    throw std::runtime_error("The simulated match lasts up to 600 seconds");
  const seamline::Rig rig = seamline::read_rig(options.rig);
  for (const seamline::Camera& camera : rig.cameras) {
    if (rig.input_count() != std::ssize(rig.cameras) || camera.width % 2 + camera.height % 2 != 0)
      throw std::runtime_error("The simulated match needs an input for each camera, of even sides");
  }
  options.outputs[0].size = "1280x720";
  options.added_cameras_are_live = false;
  options.add_cameras = [rig, seconds = options.seconds](GstBin* pipeline) {
    return add_match_cameras(pipeline, rig, seconds);
  };
  std::cout << "Following the play in a simulated match.\n" << std::flush;
}

}  // namespace

int main(int argc, char** argv) try {
  seamline::stitch::Options options{.outputs = {{.file = "panorama.mp4"}}};
  std::string test_rig;
  std::string match_rig;
  std::string backend = "auto";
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
  CLI11_PARSE(app, argc, argv);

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
