#include "gst/input/look_ahead.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "gst/input/first_slice.h"
#include "gst/input/wiring.h"

namespace seamline::gst {

bool is_interlaced(const GstCaps* caps) {
  const char* mode = gst_structure_get_string(gst_caps_get_structure(caps, 0), "interlace-mode");
  return mode != nullptr && std::string_view(mode) != "progressive";
}

std::int64_t signed_running_time(const GstSegment& segment, GstClockTime position) {
  guint64 size = 0;
  const int sign = gst_segment_to_running_time_full(&segment, GST_FORMAT_TIME, position, &size);
  return sign * static_cast<std::int64_t>(size);
}

void LookAhead::note_event(GstEvent* event) {
  if (GstCaps* caps = caps_in(event)) {
    gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &stated_rate_.frames,
                               &stated_rate_.seconds);
    caps_ = adopt(gst_caps_ref(caps));
  }
  if (const GstSegment* segment = time_segment_in(event)) {
    // matroskademux starts its segment again when it finds that another track starts earlier.
    in_later_segment_ = !packets_.empty() && segment->base > 0;
    if (!in_later_segment_) segment_ = *segment;
  }
}

void LookAhead::note_packet(GstBuffer* packet) {
  has_b_frames_ = has_b_frames_ || (caps_ && first_slice_of(caps_.get(), packet).is_b_frame);
  if (!in_later_segment_)
    packets_.push_back({packet->pts, packet->dts, packet->duration, can_start_at(packet)});
}

bool LookAhead::can_start_at(const GstBuffer* packet) const {
  // The parsers of older codecs miss some key frames.
  return !caps_ || !is_h264_or_h265(caps_.get()) ||
         !GST_BUFFER_FLAG_IS_SET(packet, GST_BUFFER_FLAG_DELTA_UNIT);
}

bool LookAhead::has_key_frame() const { return std::ranges::any_of(packets_, &Packet::is_key); }

std::optional<GstClockTime> LookAhead::delay_of_decoding_times() const {
  const std::size_t count = packets_.size();
  if (10 * times_of(&Packet::pts, 0).size() >= 9 * count ||
      times_of(&Packet::dts, 0).size() < count) {
    return std::nullopt;
  }
  const Packet& first = packets_.front();
  return GST_CLOCK_TIME_IS_VALID(first.pts) && first.pts > first.dts ? first.pts - first.dts : 0;
}

bool LookAhead::is_stamped_in_decoding_order() const {
  const std::vector<std::int64_t> times = times_of(&Packet::pts, 0);
  return has_b_frames_ && times.size() == packets_.size() && std::ranges::is_sorted(times);
}

std::vector<std::int64_t> LookAhead::times_of(GstClockTime Packet::* time,
                                              std::size_t first) const {
  std::vector<std::int64_t> times;
  for (const Packet& packet : std::span(packets_).subspan(first)) {
    if (GST_CLOCK_TIME_IS_VALID(packet.*time))
      times.push_back(static_cast<std::int64_t>(packet.*time));
  }
  return times;
}

FrameRate LookAhead::measured_rate() const {
  // A lone frame may last for many of the stated rate's, as a GIF's does.
  if (packets_.size() == 1 && stated_rate_.frames > 0) {
    const auto duration = static_cast<std::int64_t>(packets_[0].duration);
    if (duration > 2 * stated_rate_.step()) return usual_rate({0, duration}, stated_rate_);
  }
  const std::vector<std::int64_t> shown = times_of(&Packet::pts, 0);
  const std::vector<std::int64_t> decoded = times_of(&Packet::dts, 0);
  const FrameRate measured =
      usual_rate(decoded.size() > shown.size() ? decoded : shown, stated_rate_);
  // H.264 may hold each field in a packet of its own.
  const bool counts_fields = caps_ && is_interlaced(caps_.get()) &&
                             std::abs(measured.per_second() - 2 * stated_rate_.per_second()) < 1;
  return counts_fields ? stated_rate_ : measured;
}

std::optional<std::int64_t> LookAhead::start() const {
  if (segment_.format != GST_FORMAT_TIME) return std::nullopt;
  const auto key = std::ranges::find_if(packets_, &Packet::is_key);
  const std::optional<GstClockTime> delay = delay_of_decoding_times();
  std::vector<std::int64_t> times = times_of(delay ? &Packet::dts : &Packet::pts,
                                             key != packets_.end() ? key - packets_.begin() : 0);
  for (std::int64_t& time : times) time += static_cast<std::int64_t>(delay.value_or(0));
  if (times.empty()) return std::nullopt;
  // A segment with an end is an edit, which hides what comes before it. Another only starts where
  // its demuxer guessed.
  if (GST_CLOCK_TIME_IS_VALID(segment_.stop)) {
    const auto earliest = static_cast<std::int64_t>(segment_.start - GST_MSECOND);
    std::erase_if(times, [&](std::int64_t time) { return time < earliest; });
    const GstClockTime first = times.empty() ? 0 : std::ranges::min(times);
    return signed_running_time(segment_, std::max(first, segment_.start));
  }
  return signed_running_time(segment_, std::ranges::min(times));
}

}  // namespace seamline::gst
