// On air, with a downstream that is too slow. Its slowness is a sleep, and the limits leave room
// for a loaded machine.
#include <algorithm>
#include <atomic>
#include <iostream>
#include <list>
#include <mutex>

#include "gst/input/uris.h"
#include "tests/elements/harness.h"
#include "tests/elements/studio.h"

namespace seamline::test {
namespace {

const std::string camera_caps = "video/x-raw,format=I420,width=64,height=32,framerate=30/1";

/// Two live cameras at 30 fps into an element, and a record of what reaches the sink.
class WatchedSink {
 public:
  struct Arrival {
    std::int64_t time;
    std::int64_t delay;
  };

  WatchedSink(const std::string& element, const std::string& downstream)
      : name_(element + " ! " + downstream), pipeline_(describe(element, downstream)) {
    if (element == "stitchsrc") {
      Pipeline clip("videotestsrc num-buffers=1200 ! " + camera_caps +
                    " ! matroskamux ! filesink name=file");
      clip.set("file", "location", scratch_ / "clip.mkv");
      clip.run();
      gst::set_uris(pipeline_.element("e"), {2, scratch_ / "clip.mkv"});
    }
    if (element.starts_with("stitch")) {
      pipeline_.set("e", "rig-data", "p f0 w64 h32 v90\ni w64 h32 f0 v90\ni w64 h32 f0 v90\n");
    }
    g_object_set(pipeline_.element("out"), "signal-handoffs", TRUE, nullptr);
    const auto note = [](GstElement* sink, GstBuffer* frame, GstPad* /*pad*/, WatchedSink* self) {
      const auto time = static_cast<std::int64_t>(frame->pts);
      const auto now = static_cast<std::int64_t>(gst_element_get_current_running_time(sink));
      if (self->stall_ > 0 && time > second) g_usleep(self->stall_.exchange(0) / GST_USECOND);
      const std::scoped_lock lock(self->mutex_);
      self->arrivals_.push_back({time, now - time});
    };
    g_signal_connect(pipeline_.element("out"), "handoff", G_CALLBACK(+note), this);
    pipeline_.play();
  }

  [[nodiscard]] const char* name() const { return name_.c_str(); }
  Pipeline& pipeline() { return pipeline_; }
  /// The sink stops for this long, once, after a second.
  void stall(std::int64_t duration) { stall_ = duration; }

  /// Waits for the frames of this stretch of time.
  std::vector<Arrival> between(std::int64_t start, std::int64_t end) {
    while (true) {
      g_usleep(10'000);
      const std::scoped_lock lock(mutex_);
      if (arrivals_.empty() || arrivals_.back().time < end) continue;
      std::vector<Arrival> found = arrivals_;
      std::erase_if(found, [&](const Arrival& one) { return one.time < start || one.time >= end; });
      return found;
    }
  }

  /// What the element's QoS messages count.
  std::int64_t dropped() {
    guint64 count = 0;
    for (GstMessage* message : pipeline_.messages(GST_MESSAGE_QOS)) {
      gst_message_parse_qos_stats(message, nullptr, nullptr, &count);
    }
    return static_cast<std::int64_t>(count);
  }

 private:
  static std::string describe(const std::string& element, const std::string& downstream) {
    if (element == "stitchsrc")
      return "stitchsrc is-live=true name=e ! " + downstream + " name=out";
    const std::string camera = " videotestsrc is-live=true ! " + camera_caps + " ! e.";
    const bool stereo = element == "stereossd";
    return element + (stereo ? " num-disparities=16" : "") + " name=e ! " + downstream +
           " name=out" + camera + (stereo ? "left" : "sink_0") + camera +
           (stereo ? "right" : "sink_1");
  }

  std::string name_;
  std::atomic<std::int64_t> stall_ = 0;
  std::mutex mutex_;
  std::vector<Arrival> arrivals_;
  Scratch scratch_;
  Pipeline pipeline_;
};

/// One for each element and each downstream, all running at once.
std::list<WatchedSink> watched_sinks(std::initializer_list<std::string> downstreams) {
  std::list<WatchedSink> all;
  for (const char* element : {"stitchmask", "stereossd", "gpuadd"}) {
    for (const std::string& downstream : downstreams) all.emplace_back(element, downstream);
  }
  return all;
}

PLAIN_TEST(overload, a_slow_downstream_costs_counted_frames_and_no_growing_delay) {
  const std::string slow = "identity name=slow sleep-time=110000 ! fakesink";
  auto all =
      watched_sinks({slow, "queue ! " + slow, "queue ! tee ! queue ! " + slow + " sync=true"});
  all.emplace_back("stitchsrc", "queue ! " + slow);
  for (WatchedSink& each : all) {
    // With no frame left out, these would be 7 to 11 s late. A full queue would make it 1 to 4 s.
    const auto frames = each.between(3 * second, 5 * second);
    fail_unless(frames.size() >= 6, "%s gave %zu frames", each.name(), frames.size());
    const std::int64_t worst = std::ranges::max(frames, {}, &WatchedSink::Arrival::delay).delay;
    std::cout << "figure: " << each.name() << ": " << frames.size() / 2 << " fps, at most "
              << worst / millisecond << " ms late\n";
    fail_unless(worst < second, "%s is %ld ms late", each.name(), worst / millisecond);
    const auto shown = each.between(0, 5 * second);
    const std::int64_t due = (shown.back().time - shown.front().time) * 30 / second;
    fail_unless(each.dropped() + std::ssize(shown) >= due, "%s", each.name());
  }
  GstStructure* stats = nullptr;
  g_object_get(all.front().pipeline().element("e"), "stats", &stats, nullptr);
  fail_unless(std::stoi(field(adopt(stats).get(), "skipped")) >= 90);

  for (WatchedSink& each : all) each.pipeline().set("slow", "sleep-time", "0");
  for (WatchedSink& each : all) {
    std::int64_t start = 5 * second;
    while (each.between(start, start + second).size() < 29) {
      start += second;
      fail_unless(start < 30 * second, "%s does not recover", each.name());
    }
  }
}

PLAIN_TEST(overload, a_stall_or_a_delay_that_a_queue_holds_costs_no_frame) {
  const std::string roomy = "queue max-size-time=0 ! fakesink";
  auto all = watched_sinks({roomy});
  for (WatchedSink& each : all) each.stall(600 * millisecond);
  all.splice(all.end(), watched_sinks({roomy + " sync=true ts-offset=700000000"}));
  for (WatchedSink& each : all) {
    fail_unless(each.between(second, 3 * second).size() >= 59, "%s", each.name());
    fail_unless_equals_int(each.dropped(), 0);
  }
}

PLAIN_TEST(overload, a_slow_start_does_not_open_the_stream_with_a_late_frame) {
  Pipeline pipeline("videotestsrc is-live=true ! " + camera_caps +
                    " ! stitchmask name=e emit-signals=true ! appsink name=out sync=false");
  pipeline.set("e", "rig-data", "p f0 w64 h32 v90\ni w64 h32 f0 v90\n");
  std::atomic<bool> has_slept = false;
  const auto dawdle = [](GstElement*, GstSegment*, guint64, guint64, guint64, GstStructure*,
                         std::atomic<bool>* slept) {
    if (!slept->exchange(true)) g_usleep(2'000'000);
  };
  g_signal_connect(pipeline.element("e"), "samples-selected", G_CALLBACK(+dawdle), &has_slept);
  const Sample first = pipeline.pull();
  fail_unless(has_slept && first.buffer()->pts > 3 * GST_SECOND / 2, "it opens at %g s",
              1e-9 * first.buffer()->pts);
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
}

}  // namespace
}  // namespace seamline::test
