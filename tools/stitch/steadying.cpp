#include "tools/stitch/steadying.h"

#include <gst/base/gstaggregator.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>

#include "core/runtime/arguments.h"
#include "gst/input/location.h"
#include "gst/input/wiring.h"
#include "tools/properties.h"
#include "tools/steady/fusion.h"
#include "tools/steady/recorded_imu.h"
#include "tools/steady/steady_path.h"

namespace seamline::stitch {
namespace {

using steady::FramePose;
using steady::GyroFit;

/// For each input, the stream time of its own frame that is shown; -1 before its first.
using CameraTimes = std::vector<std::int64_t>;

/// Names a set of frames whatever the output's rate is, since it grows when any camera steps.
std::int64_t key_of(const CameraTimes& times) {
  return std::accumulate(times.begin(), times.end(), std::int64_t{0});
}

/// Calls the handler with each frame's timestamp before it is drawn, on the stream's thread.
void watch_selection(GstElement* stitch,
                     std::function<void(GstClockTime, const CameraTimes&)> handler) {
  using Handler = decltype(handler);
  const auto selected = +[](GstAggregator* element, GstSegment*, guint64 pts, guint64, guint64,
                            GstStructure*, gpointer data) {
    CameraTimes times(GST_ELEMENT(element)->numsinkpads, -1);
    for (std::size_t i = 0; i < times.size(); ++i) {
      GstPad* pad = gst::static_pad(GST_ELEMENT(element), ("sink_" + std::to_string(i)).c_str());
      const auto shown =
          gst::adopt(gst_aggregator_peek_next_sample(element, GST_AGGREGATOR_PAD(pad)));
      if (!shown) continue;
      const GstSegment* segment = gst_sample_get_segment(shown.get());
      const GstClockTime stamp = GST_BUFFER_PTS(gst_sample_get_buffer(shown.get()));
      times[i] = static_cast<std::int64_t>(
          gst_segment_to_stream_time(segment, GST_FORMAT_TIME, std::max(stamp, segment->start)));
    }
    (*static_cast<Handler*>(data))(pts, times);
  };
  g_object_set(stitch, "emit-signals", TRUE, nullptr);
  g_signal_connect_data(
      stitch, "samples-selected", G_CALLBACK(selected), new Handler(std::move(handler)),
      [](gpointer data, GClosure*) { delete static_cast<Handler*>(data); }, GConnectFlags{});
}

/// What the first pass has seen, once for each set of the cameras' frames.
struct Motion {
  std::vector<FramePose> frames;
  std::vector<CameraTimes> camera_times;
};

FramePose pose_in(GstBuffer* buffer, GstClockTime time) {
  Rotation pose;
  gboolean measured = FALSE;
  if (GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, "SeamlineViewMeta")) {
    gst_structure_get(gst_custom_meta_get_structure(meta), "pose-yaw", G_TYPE_DOUBLE, &pose.yaw,
                      "pose-pitch", G_TYPE_DOUBLE, &pose.pitch, "pose-roll", G_TYPE_DOUBLE,
                      &pose.roll, "pose-measured", G_TYPE_BOOLEAN, &measured, nullptr);
  }
  return {.time = static_cast<double>(time) / GST_SECOND,
          .axes = axes_of(pose),
          .measured = measured != FALSE};
}

Motion measure_motion(const FirstPass& first_pass) {
  Motion motion;
  // The view has a thread of its own, a few frames behind the element's.
  std::mutex mutex;
  std::map<GstClockTime, CameraTimes> selections;
  const auto prepare = [&](GstElement* stitch) {
    gst_util_set_object_arg(G_OBJECT(stitch), "stabilize", "lock");
    gst_util_set_object_arg(G_OBJECT(stitch), "recalibrate", "off");
    watch_selection(stitch, [&](GstClockTime stamp, const CameraTimes& times) {
      const std::scoped_lock lock(mutex);
      selections[stamp] = times;
    });
  };
  const auto on_frame = [&](GstBuffer* buffer, GstClockTime time) {
    const std::scoped_lock lock(mutex);
    const auto selection = selections.extract(GST_BUFFER_PTS(buffer));
    if (!selection || (!motion.frames.empty() &&
                       key_of(selection.mapped()) <= key_of(motion.camera_times.back()))) {
      return;
    }
    motion.frames.push_back(pose_in(buffer, time));
    motion.camera_times.push_back(selection.mapped());
  };
  first_pass.run({"Measuring the rig's motion", prepare, on_frame});
  return motion;
}

/// Puts the frames on an input's own timeline, and reads its sensors over them.
std::optional<steady::RecordedImu> read_sensors(Motion& motion, const std::string& camera,
                                                int input) {
  constexpr double margin = steady::largest_offset + 0.1;
  std::int64_t first = -1;
  std::int64_t last = -1;
  for (std::size_t i = 0; i < motion.frames.size(); ++i) {
    const std::int64_t own = motion.camera_times[i][input];
    motion.frames[i].sensor_time = own > last ? std::optional(1e-9 * own) : std::nullopt;
    last = std::max(last, own);
    if (first < 0) first = own;
  }
  if (first < 0) return std::nullopt;
  return steady::read_imu(gst::Location(camera).local_path(), 1e-9 * first - margin,
                          1e-9 * last + margin);
}

/// A format speaks of its camera's lens, but of the whole camera if one picture has several.
/// Insta360's speaks of the first lens.
steady::Axes documented_axes(const Rig& rig, int input, steady::TelemetryFormat format) {
  if (format == steady::TelemetryFormat::insta360 && rig.cameras.size() == 2)
    return axes_of(rig.cameras[0].rotation);
  if (std::ranges::count(rig.cameras, input, &Camera::input) != 1) return unturned;
  return axes_of(std::ranges::find(rig.cameras, input, &Camera::input)->rotation);
}

std::string account_of(const GyroFit& fit, const steady::Axes& documented) {
  if (fit.verdict == GyroFit::Verdict::unchecked)
    return "The video shows too little motion to check it, so its format's axes are trusted";
  const bool is_as_documented = turn_between(fit.axes, documented) < 1e-3;
  return gst::take_string(g_strdup_printf(
      "Against the video, its offset is %.1f ms, its bias is %.2f degrees a second, and its "
      "axes are %s",
      1e3 * fit.offset, kernels::degrees(length(fit.bias)),
      is_as_documented ? "its format's" : "not its format's"));
}

/// What the sensors have done for the poses.
struct SensorUse {
  bool gyro = false;
  bool gravity = false;
};

/// Uses those of the first input whose telemetry fits its pictures.
SensorUse use_sensors(Motion& motion, const Rig& rig, const Options& options, Console& console) {
  for (int input = 0; input < std::ssize(options.cameras); ++input) {
    std::optional<steady::RecordedImu> recorded;
    try {
      recorded = read_sensors(motion, options.cameras[input], input);
    } catch (const Error& error) {
      console.warn(std::string(error.what()) + ". It is not used");
    }
    if (!recorded) continue;
    const std::string has_gyro = gst::Location(options.cameras[input]).camera_name(input) +
                                 " has a gyro (" + name_of(recorded->format) + ")";
    const steady::Axes documented = documented_axes(rig, input, recorded->format);
    const GyroFit fit = fit_gyro(motion.frames, recorded->imu.gyro, documented);
    if (fit.verdict == GyroFit::Verdict::stabilised) {
      console.note(has_gyro + ", but has already stabilised its video. The gyro is not used.");
      continue;
    }
    if (fit.verdict == GyroFit::Verdict::disagrees) {
      console.warn(has_gyro + " that does not match its video. It is not used");
      continue;
    }
    SensorUse use{.gyro = !recorded->imu.gyro.empty()};
    if (use.gyro) {
      console.note(has_gyro + ". " + account_of(fit, documented) + ".");
      fuse_gyro(motion.frames, recorded->imu.gyro, fit);
    }
    use.gravity =
        options.horizon_lock && level_by_gravity(motion.frames, recorded->imu.accelerometer, fit);
    if (use.gravity && fit.verdict == GyroFit::Verdict::unchecked &&
        recorded->format == steady::TelemetryFormat::insta360) {
      console.warn("Insta360 does not publish its sensors' axes: look at the horizon");
    }
    return use;
  }
  return {};
}

void report(const Motion& motion, SensorUse use, const Options& options, Console& console) {
  // The first frame has none to be compared with.
  const auto blind = std::count_if(motion.frames.begin() + 1, motion.frames.end(),
                                   [](const FramePose& frame) { return !frame.measured; });
  const std::string horizon = !options.horizon_lock ? ""
                              : use.gravity         ? ", and levelling by gravity"
                                                    : ", and keeping the first frame's horizon";
  console.note((use.gyro ? "Stabilising by the gyro and the video" : "Stabilising by the video") +
               horizon + ".");
  if (blind > 0 && !use.gyro) {
    console.warn(std::to_string(blind) + " of " + std::to_string(motion.frames.size()) +
                 " frames show too little to be stabilised");
  }
}

/// Gives each frame the pose of the cameras' frames that it shows.
void drive_poses(GstElement* stitch, const std::vector<std::int64_t>& keys,
                 const std::vector<Rotation>& poses) {
  watch_selection(stitch, [stitch, keys, poses](GstClockTime /*stamp*/, const CameraTimes& times) {
    const std::int64_t key = key_of(times);
    auto nearest = std::lower_bound(keys.begin(), keys.end() - 1, key);
    if (nearest != keys.begin() && key - nearest[-1] < *nearest - key) --nearest;
    const Rotation& pose = poses[nearest - keys.begin()];
    g_object_set(stitch, "pose-yaw", pose.yaw, "pose-pitch", pose.pitch, "pose-roll", pose.roll,
                 nullptr);
  });
}

Steadier as_set_on(GstElement* model) {
  return [model](GstElement* stitch) {
    for (const char* name : {"stabilize", "horizon-lock", "pose-yaw", "pose-pitch", "pose-roll"}) {
      if (stitch != model) copy_property(model, stitch, name);
    }
  };
}

}  // namespace

Steadier plan_steadying(GstElement* model, const Rig& rig, const Options& options,
                        const FirstPass& first_pass, Console& console) {
  if (options.stabilize.empty() && !options.horizon_lock) return as_set_on(model);
  const bool is_set_on_element =
      commands::property_text(GST_OBJECT(model), "stabilize") != "off" ||
      commands::property_text(GST_OBJECT(model), "horizon-lock") == "true";
  if (is_set_on_element || !can_read_twice(options)) {
    if (!options.stabilize.empty())
      commands::assign_property(model, "stabilize=" + options.stabilize);
    if (options.horizon_lock) g_object_set(model, "horizon-lock", TRUE, nullptr);
    console.note("Stabilising by the video as it arrives, with no look-ahead.");
    return as_set_on(model);
  }
  Motion motion = measure_motion(first_pass);
  // The real pass says why there is no frame.
  if (motion.frames.empty()) return as_set_on(model);
  report(motion, use_sensors(motion, rig, options, console), options, console);
  Stabilize stabilize = options.stabilize.empty() ? Stabilize::off : Stabilize::smooth;
  if (options.stabilize == "lock") stabilize = Stabilize::lock;
  std::vector<std::int64_t> keys(motion.frames.size());
  std::ranges::transform(motion.camera_times, keys.begin(), key_of);
  return [keys = std::move(keys),
          poses = steady::steady_poses(motion.frames, stabilize, options.horizon_lock)](
             GstElement* stitch) { drive_poses(stitch, keys, poses); };
}

}  // namespace seamline::stitch
