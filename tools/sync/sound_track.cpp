#include "tools/sync/sound_track.h"

#include <gst/audio/audio.h>

#include <cmath>
#include <optional>
#include <utility>

#include "core/runtime/arguments.h"

namespace seamline::sync {
namespace {

gst::Location recording_at(const std::string& text, const std::string& name) {
  gst::Location location(text);
  if (!location.is_recording()) refuse("--sync is for recordings, and " + name + " is live.");
  return location;
}

gst::Owned<GstCaps> mono_caps() {
  return gst::adopt(gst_caps_new_simple("audio/x-raw", "format", G_TYPE_STRING, GST_AUDIO_NE(F32),
                                        "channels", G_TYPE_INT, 1, "rate", G_TYPE_INT,
                                        SoundTrack::sample_rate, nullptr));
}

}  // namespace

SoundTrack::SoundTrack(const std::string& location, std::string name)
    : name_(std::move(name)), reader_(recording_at(location, name_), name_, mono_caps().get()) {
  reader_.peek();
  length_ = static_cast<double>(reader_.duration()) / GST_SECOND;
}

std::vector<float> SoundTrack::read(double start, double seconds) {
  if (!std::exchange(is_fresh_, false) || start > 0) {
    reader_.seek(std::llround(std::max(start, 0.0) * GST_SECOND), GST_SEEK_FLAG_ACCURATE);
  }
  const std::int64_t count = std::llround(seconds * sample_rate);
  std::vector<float> samples;
  std::optional<std::int64_t> next;
  while (next.value_or(0) < count) {
    const auto sample = reader_.next();
    if (!sample) break;
    GstBuffer* buffer = gst_sample_get_buffer(sample.get());
    const GstSegment* segment = gst_sample_get_segment(sample.get());
    const double time = (1.0 * buffer->pts - segment->start + segment->time) / GST_SECOND;
    const std::int64_t stamped = std::llround((time - start) * sample_rate);
    // The sound may start later than the pictures, and may have holes.
    constexpr int jitter = sample_rate / 25;
    const bool is_stamped = GST_BUFFER_PTS_IS_VALID(buffer) && (!next || stamped > *next + jitter);
    const std::int64_t place = is_stamped ? stamped : next.value_or(0);
    next = place + static_cast<std::int64_t>(gst_buffer_get_size(buffer) / sizeof(float));
    const std::int64_t first = std::max<std::int64_t>(place, 0);
    const std::int64_t end = std::min(*next, count);
    if (first >= end) continue;
    samples.resize(end);
    gst_buffer_extract(buffer, (first - place) * sizeof(float), &samples[first],
                       (end - first) * sizeof(float));
  }
  return samples;
}

}  // namespace seamline::sync
