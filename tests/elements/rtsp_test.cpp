// stitchsrc against a real RTSP server on the loopback interface, with cameras that fail.
#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>
#include <memory>
#include <thread>

#include "gst/input/uris.h"
#include "tests/elements/harness.h"
#include "tests/elements/media_server.h"
#include "tests/elements/studio.h"

namespace seamline::test {
namespace {

std::int64_t now() { return g_get_monotonic_time() * 1000; }

/// Measures for how long the machine keeps a thread from running, which is no fault of ours.
class LoadMeter {
 public:
  [[nodiscard]] std::int64_t worst_stall() const { return worst_; }

 private:
  std::atomic<std::int64_t> worst_ = 0;
  std::jthread thread_{[this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const std::int64_t start = now();
      g_usleep(2000);
      worst_ = std::max(worst_.load(), now() - start - 2 * millisecond);
    }
  }};
};

/// Four cameras around a ring. Each sends a flat grey, with a key frame every half second.
struct Venue {
  static std::string path(int camera) { return "cam" + std::to_string(camera); }

  void start_camera(int camera, int side, const std::string& grey) {
    const std::string size = std::to_string(side) + "x" + std::to_string(side);
    cameras[camera].reset();
    cameras[camera] =
        server.camera(path(camera), "color=0x" + grey + grey + grey + ":r=30:s=" + size, 30);
  }
  [[nodiscard]] std::string uri(int camera) const {
    return server.rtsp_uri(path(camera), "viewer:secret@");
  }
  [[nodiscard]] int publications(int camera) const { return server.publications(path(camera)); }

  MediaServer server;
  std::array<std::unique_ptr<Process>, 4> cameras;
};

/// Follows the output, and how late each frame leaves.
class Viewer {
 public:
  explicit Viewer(Pipeline& pipeline) : pipeline_(pipeline) {
    const auto pad = adopt(gst_element_get_static_pad(pipeline.element("out"), "sink"));
    gst_pad_add_probe(
        pad.get(), GST_PAD_PROBE_TYPE_BUFFER,
        [](GstPad*, GstPadProbeInfo* info, gpointer self) {
          static_cast<Viewer*>(self)->note(GST_PAD_PROBE_INFO_BUFFER(info));
          return GST_PAD_PROBE_OK;
        },
        this, nullptr);
  }

  template <class Done>
  void watch_until(const char* what, Done done) {
    const std::int64_t deadline = now() + 40 * second;
    while (!done()) {
      fail_unless(now() < deadline, "no %s\n%s", what, pipeline_.warnings().c_str());
      row_ = pipeline_.pull().plane();
    }
  }

  [[nodiscard]] bool shows(int camera, int grey) const {
    return !row_.empty() && std::abs(row_[4 * (2 * 72 + 9 + 18 * camera)] - grey) < 8;
  }

  /// The longest time between frames on a screen that shows each when it is due, or on arrival.
  [[nodiscard]] std::int64_t longest_gap() const { return longest_gap_; }

 private:
  void note(GstBuffer* frame) {
    const auto query = adopt(gst_query_new_latency());
    GstClockTime latency = 0;
    gst_element_query(pipeline_.element("stitch"), query.get());
    gst_query_parse_latency(query.get(), nullptr, &latency, nullptr);
    const auto shown = static_cast<std::int64_t>(
        std::max(frame->pts + latency, gst_element_get_current_running_time(pipeline_.get())));
    if (last_shown_ > 0) longest_gap_ = std::max(longest_gap_.load(), shown - last_shown_);
    last_shown_ = shown;
  }

  Pipeline& pipeline_;
  std::vector<std::uint8_t> row_;
  std::int64_t last_shown_ = 0;
  std::atomic<std::int64_t> longest_gap_ = 0;
};

PLAIN_TEST(rtsp, the_panorama_outlasts_cameras_and_the_server, needs_mediamtx(),
           needs_program("ffmpeg"), needs_element("rtspsrc"), needs_h264_decoder()) {
  Venue venue;
  venue.server.start_and_wait();
  for (int camera = 0; camera < 4; ++camera) venue.start_camera(camera, 96, "60");

  Pipeline pipeline(
      "stitchsrc name=s audio-camera=1 stitch::exposure=off stitch::blend=none ! "
      "video/x-raw,format=RGBA ! appsink name=out sync=false s.audio ! fakesink sync=false");
  pipeline.set("s", "rig-data",
               "p f2 w72 h4 v360\ni w96 h96 f0 v100 y-135\ni w96 h96 f0 v100 y-45\n"
               "i w96 h96 f0 v100 y45\ni w96 h96 f0 v100 y135\n");
  gst::set_uris(pipeline.element("s"), {venue.uri(0), venue.uri(1), venue.uri(2), venue.uri(3)});
  g_signal_connect(pipeline.element("s"), "source-setup",
                   G_CALLBACK(+[](GstElement*, GObject* source) {
                     gst_util_set_object_arg(source, "protocols", "tcp");
                   }),
                   nullptr);
  const LoadMeter load;
  Viewer viewer(pipeline);

  std::int64_t slowest_return = 0;
  // The cameras are available from when the server says so for the nth time.
  const auto expect_back = [&](const std::vector<std::pair<int, int>>& nth, int grey) {
    std::array<std::int64_t, 4> available{};
    std::array<bool, 4> back{};
    viewer.watch_until("return", [&] {
      for (const auto& [camera, n] : nth) {
        if (available[camera] == 0 && venue.publications(camera) >= n) available[camera] = now();
        if (back[camera] || available[camera] == 0 || !viewer.shows(camera, grey)) continue;
        back[camera] = true;
        slowest_return = std::max(slowest_return, now() - available[camera]);
      }
      return std::ranges::count(back, true) == std::ssize(nth);
    });
  };
  const auto watch_for = [&](std::int64_t time) {
    viewer.watch_until("time", [end = now() + time] { return now() > end; });
  };
  expect_back({{0, 1}, {1, 1}, {2, 1}, {3, 1}}, 0x60);

  // One camera dies and one freezes, for long enough to reach the longest pause between attempts.
  venue.cameras[0].reset();
  venue.cameras[1]->send(SIGSTOP);
  viewer.watch_until("dropout", [&] { return viewer.shows(0, 0) && viewer.shows(1, 0); });
  watch_for(2500 * millisecond);
  fail_unless(viewer.shows(2, 0x60) && viewer.shows(3, 0x60));
  venue.cameras[1]->send(SIGCONT);
  expect_back({{1, 1}}, 0x60);
  venue.start_camera(0, 160, "90");
  expect_back({{0, 2}}, 0x90);
  assert_contains(pipeline.pad_caps("stitch", "sink_0"), "width=(int)160");

  venue.server.start();
  viewer.watch_until("server", [&] { return venue.server.logged("listener opened") == 2; });
  for (int camera = 0; camera < 4; ++camera) venue.start_camera(camera, 96, "c0");
  expect_back({{0, 3}, {1, 2}, {2, 2}, {3, 2}}, 0xC0);
  watch_for(second / 2);
  gst_element_set_state(pipeline.get(), GST_STATE_READY);

  std::cout << "figure: longest gap " << viewer.longest_gap() / millisecond
            << " ms, slowest return " << slowest_return / millisecond
            << " ms, the machine's worst stall " << load.worst_stall() / millisecond << " ms\n"
            << std::flush;
  // A frame, or a connection, waits its turn on many threads and for their locks.
  fail_unless(viewer.longest_gap() <= 2 * second / 30 + 10 * load.worst_stall());
  fail_unless(slowest_return <= 3 * second + 10 * load.worst_stall());
  assert_contains(pipeline.warnings(), "Camera 1 (rtsp://127.0.0.1:");
  assert_contains(pipeline.warnings(), "Its frames have stopped. Connecting again");
  for (const GstMessageType type :
       {GST_MESSAGE_WARNING, GST_MESSAGE_ELEMENT, GST_MESSAGE_PROGRESS}) {
    for (GstMessage* message : pipeline.messages(type)) {
      const std::string all =
          gst::take_string(gst_structure_to_string(gst_message_get_structure(message)));
      fail_if(all.find("secret") != std::string::npos, "%s", all.c_str());
    }
  }
  fail_if(pipeline.warnings().find("secret") != std::string::npos);
}

}  // namespace
}  // namespace seamline::test
