#include "tools/bench/pipeline.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <set>
#include <span>

#include "tools/bench/decoding.h"
#include "tools/bench/footage.h"
#include "tools/bench/timing.h"

namespace seamline::bench {
namespace {

int number_of(const GstBuffer* frame) { return std::lround(frame->pts * 60.0 / GST_SECOND); }

Result live(Stream /*stream*/) {
  // After the steady frames a camera leaves and returns, and the rig is swapped for its like.
  constexpr int steady = 300;
  constexpr int changes = 120;
  const Footage footage(sphere(), 6, 4, raw_frames);
  struct Passage {
    std::array<double, 6> arrived{};
    double left = 0;
  };
  std::vector<Passage> passages(steady + changes + 60 * 60);
  std::set<GstMemory*> outputs;
  double output_bytes = 0;

  const double bytes_before = used_device_bytes();
  RunningPipeline pipeline(
      stitcher + for_cameras(6, "appsrc name=c# format=time is-live=true min-latency=0 ! s.sink_#"),
      sphere(), &footage.pipeline);
  const auto passage_of = [&](const GstBuffer* frame) -> Passage& {
    return passages[number_of(frame) % passages.size()];
  };
  for (int i = 0; i < 6; ++i) {
    pipeline.watch("s", numbered("sink_", i),
                   [&, i](GstBuffer* frame) { passage_of(frame).arrived[i] = milliseconds_now(); });
  }
  pipeline.watch("s", "src", [&](GstBuffer* frame) {
    passage_of(frame).left = milliseconds_now();
    if (number_of(frame) < steady && outputs.insert(gst_buffer_peek_memory(frame, 0)).second) {
      output_bytes += gst_buffer_get_size(frame);
    }
  });
  const double start = milliseconds_now();
  pipeline.play();
  const double zero = milliseconds_now();

  double bytes = 0;
  for (int n = 0; n <= steady + changes; ++n) {
    g_usleep(std::max(0.0, 1000 * (zero + n * 1000.0 / 60 - milliseconds_now())));
    if (n == steady) bytes = used_device_bytes() - bytes_before;
    if (n == steady + 10 || n == steady + 25) {
      g_object_set(pipeline.pad("s", "sink_3").get(), "enabled", n != steady + 10, nullptr);
    }
    if (n == steady + 40)
      g_object_set(pipeline.element("s"), "rig-data", sphere(360).c_str(), nullptr);
    footage.push(pipeline, n);
  }
  pipeline.finish();

  const auto sorted_delays = [&](int first, int end) {
    std::vector<double> delays;
    for (const Passage& each : std::span(passages).subspan(first, end - first)) {
      delays.push_back(each.left - std::ranges::max(each.arrived));
    }
    std::ranges::sort(delays);
    return delays;
  };
  const std::vector<double> delays = sorted_delays(30, steady);
  const auto first =
      std::ranges::find_if(passages, [](const Passage& each) { return each.left > 0; });
  return {
      delays[delays.size() / 2],
      {},
      {check(pipeline, steady + changes, sphere()),
       {"from the last camera's frame to the panorama, p99", delays[delays.size() * 99 / 100],
        "ms"},
       {"at worst, as a camera leaves and returns", sorted_delays(steady + 5, steady + 40).back(),
        "ms"},
       {"at worst, as the rig changes", sorted_delays(steady + 40, steady + changes).back(), "ms"},
       {"from the start to the first panorama", first->left - start, "ms"},
       {"of GPU memory beyond the frames", (bytes - output_bytes) / mebibyte, "MiB"}}};
}

/// Each camera sees a slice of the sphere from pole to pole, a fifth wider than its share.
Result camera_counts(Stream /*stream*/) {
  constexpr int frames = 201;
  Result result;
  for (const int count : {2, 6, 24}) {
    const std::string rig = ring(
        "w7680 h3840", count, numbered("f4 h3840 w", 9216 / count) + numbered(" v", 432 / count));
    const Footage footage(rig, count, 4, raw_frames);
    RunningPipeline pipeline(
        stitcher + for_cameras(count, "appsrc name=c# format=time max-bytes=0 ! s.sink_#"), rig,
        &footage.pipeline);
    pipeline.play();
    for (int n = 0; n < frames; ++n) footage.push(pipeline, n);
    pipeline.finish();
    check(pipeline, frames, rig);
    const double each = pipeline.stat("render-time-p50") / 1e6;
    if (count == 6) result.milliseconds = each;
    result.figures.push_back({"with " + std::to_string(count) + " cameras", each, "ms"});
  }
  return result;
}

double resident_bytes() {
  double size = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

/// The streams are live, but run far ahead of the clock.
Result endurance(Stream /*stream*/) {
  constexpr int frames = 100001;
  constexpr int round = 500;
  const auto rig = [](double turn) { return ring("w1024 h512", 4, "w480 h480 f2 v180", turn); };
  const Footage large(rig(0), 4, 4, raw_frames);
  const Footage small(rig(0), 4, 4, raw_frames + ",width=400", &large);
  RunningPipeline pipeline(
      stitcher + for_cameras(4,
                             "appsrc name=c# format=time is-live=true min-latency=0 max-bytes=0 "
                             "max-buffers=16 ! s.sink_#"),
      rig(0), &large.pipeline);
  g_object_set(pipeline.element("s"), "latency", GST_SECOND / 4, nullptr);
  pipeline.play();

  // In each round one camera is lost and returns at the other size, and the rig changes.
  std::vector<double> host;
  std::vector<double> device;
  std::array<const Footage*, 4> showing{&large, &large, &large, &large};
  for (int n = 0; n < frames; ++n) {
    const int victim = n / round % 4;
    const int phase = n % round;
    if (phase == 10) {
      const double turn = frames - n < 10 * round ? 0 : n / round % 7;
      g_object_set(pipeline.element("s"), "rig-data", rig(turn).c_str(), nullptr);
    }
    if (phase == 200) showing[victim] = showing[victim] == &large ? &small : &large;
    if (phase == round - 1) {
      host.push_back(resident_bytes());
      device.push_back(used_device_bytes());
    }
    for (int i = 0; i < 4; ++i) {
      const bool silent = i == victim && phase >= 200 && phase < 260;
      pipeline.push(numbered("c", i), silent ? nullptr : showing[i]->frame(i, n), n);
    }
  }
  pipeline.finish();

  // Two plans are alive at times, so this compares the least of the second tenth and of the last.
  const auto growth = [](std::span<const double> bytes) {
    const std::size_t tenth = bytes.size() / 10;
    return (std::ranges::min(bytes.last(tenth)) - std::ranges::min(bytes.subspan(tenth, tenth))) /
           mebibyte;
  };
  return {pipeline.stat("render-time-p50") / 1e6,
          {},
          {check(pipeline, frames, rig(0)),
           {"more host memory at the end", growth(host), "MiB"},
           {"more GPU memory at the end", growth(device), "MiB"}}};
}

}  // namespace

std::vector<Workload> pipeline_workloads() {
  return {
      {"pipeline-decode", "6 x 4K H.264, nvh264dec, stitchmask to 7680x3840", Backend::cuda,
       after_decoders},
      {"pipeline-rigs", "the same for seven rigs at once: a frame of each", Backend::cuda,
       many_rigs},
      {"pipeline-live", "6 x 4K at 60 fps to 7680x3840: from the last frame in to the frame out",
       Backend::cuda, live},
      {"pipeline-cameras", "7680x3840 from 2, 6 and 24 cameras with the same overlap",
       Backend::cuda, camera_counts},
      {"pipeline-endurance", "100,000 frames of 1024x512 with 200 dropouts and rig changes",
       Backend::cuda, endurance},
  };
}

}  // namespace seamline::bench
