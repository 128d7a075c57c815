#include "tools/stitch/synchronise.h"

#include <gst/controller/controller.h>

#include <algorithm>
#include <cmath>

#include "core/runtime/arguments.h"
#include "tools/stitch/inputs.h"
#include "tools/sync/clock_match.h"

namespace seamline::stitch {
namespace {

std::string account_of(const sync::ClockMatch& match) {
  const auto text = [](const char* format, auto... values) {
    return gst::take_string(g_strdup_printf(format, values...));
  };
  std::string account =
      text(" starts %.3f s ", std::abs(match.offset)) + (match.offset < 0 ? "earlier" : "later");
  if (match.has_drift) {
    account += text(", and its clock is %.1f ppm %s", 1e6 * std::abs(match.drift),
                    match.drift > 0 ? "slower" : "faster");
  }
  account += text(". The match is %.1f times as strong as any other", match.clearness);
  if (match.agreeing > 0) {
    account += text(", and %d of %d stretches agree to %.1f ms", match.agreeing, match.stretches,
                    1e3 * match.error);
  }
  return account + ".";
}

}  // namespace

Synchroniser::Synchroniser(const Options& options, Console& console)
    : offsets_(options.cameras.size()), drifts_(offsets_.size()) {
  const auto track_of = [&](std::size_t camera) {
    const gst::Location location(options.cameras[camera]);
    const std::string name = location.camera_name(camera);
    if (is_other(location.local_path()))
      refuse("--sync reads " + name + " twice, and it is a pipe");
    return sync::SoundTrack(options.cameras[camera], name);
  };
  for (std::size_t camera = 0; camera < offsets_.size(); ++camera) {
    const auto recording_of = [&](std::size_t i) {
      const gst::Location location(options.cameras[i]);
      return location.track() ? location.local_path().string() : location.uri();
    };
    if (recording_of(camera) == recording_of(options.audio_camera)) continue;
    sync::SoundTrack reference = track_of(options.audio_camera);
    sync::SoundTrack other = track_of(camera);
    const sync::ClockMatch match = match_clocks(reference, other);
    console.note(other.name() + account_of(match));
    // In less, 50 ppm are under half a frame.
    if (!match.has_drift && match.shared_seconds > 300) {
      console.warn(other.name() + " has too little audio in common with " + reference.name() +
                   " to measure its clock, so it may drift");
    }
    offsets_[camera] = match.offset;
    drifts_[camera] = match.drift;
  }
  const double earliest = std::ranges::min(offsets_);
  for (std::size_t i = 0; i < offsets_.size(); ++i) offsets_[i] += earliest * drifts_[i];
  const double least = std::ranges::min(offsets_);
  for (double& offset : offsets_) offset -= least;
}

void Synchroniser::set_offsets(Rig& rig) const {
  for (Camera& camera : rig.cameras) {
    camera.time_offset = offsets_[camera.input];
    camera.time_offset_frames = 0;
  }
}

void Synchroniser::follow_drift(GstElement* stitch, double start) const {
  for (std::size_t i = 0; i < drifts_.size(); ++i) {
    if (drifts_[i] == 0) continue;
    const auto pad =
        gst::adopt(gst_element_get_static_pad(stitch, ("sink_" + std::to_string(i)).c_str()));
    gint64 own = 0;
    g_object_get(pad.get(), "time-offset", &own, nullptr);
    const auto offset_at = [&](double seconds) { return own + drifts_[i] * seconds * GST_SECOND; };
    // The seek for --start comes before any frame.
    g_object_set(pad.get(), "time-offset", static_cast<gint64>(offset_at(start)), nullptr);
    const auto source = gst::adopt(gst_interpolation_control_source_new());
    g_object_set(source.get(), "mode", GST_INTERPOLATION_MODE_LINEAR, nullptr);
    for (const double seconds : {0.0, 1e7}) {
      gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source.get()),
                                         std::llround(seconds * GST_SECOND), offset_at(seconds));
    }
    auto* object = GST_OBJECT(pad.get());
    gst_object_add_control_binding(
        object, gst_direct_control_binding_new_absolute(object, "time-offset", source.get()));
  }
}

}  // namespace seamline::stitch
