#include "gst/input/look_ahead.h"

#define GST_USE_UNSTABLE_API
#include <gst/codecparsers/gsth264parser.h>
#include <gst/codecparsers/gsth265parser.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>

#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// `has_lengths` is for units with four bytes of length before them, and no start code.
bool is_h264_b_frame(const GstMapInfo& packet, bool has_lengths) {
  const std::shared_ptr<GstH264NalParser> parser(gst_h264_nal_parser_new(),
                                                 gst_h264_nal_parser_free);
  GstH264NalUnit unit{};
  const auto find_next = [&] {
    const guint offset = unit.offset + unit.size;
    const GstH264ParserResult found =
        has_lengths
            ? gst_h264_parser_identify_nalu_avc(parser.get(), packet.data, offset, packet.size, 4,
                                                &unit)
            : gst_h264_parser_identify_nalu(parser.get(), packet.data, offset, packet.size, &unit);
    return found == GST_H264_PARSER_OK || (!has_lengths && found == GST_H264_PARSER_NO_NAL_END);
  };
  while (find_next()) {
    if (unit.type != GST_H264_NAL_SLICE || unit.size < 2) continue;
    // In Exp-Golomb codes: first_mb_in_slice is 0, and slice_type is 1 or 6.
    const guint8 start = unit.data[unit.offset + 1];
    return start >> 4 == 0b1'010 || start >> 2 == 0b1'00111;
  }
  return false;
}

/// One that nothing refers to. Encoders for low delay make B-frames that stay in order, but each of
/// those is a reference.
bool is_h265_b_frame(const GstMapInfo& packet, bool has_lengths) {
  const std::shared_ptr<GstH265Parser> parser(gst_h265_parser_new(), gst_h265_parser_free);
  GstH265NalUnit unit{};
  const auto find_next = [&] {
    const guint offset = unit.offset + unit.size;
    const GstH265ParserResult found =
        has_lengths
            ? gst_h265_parser_identify_nalu_hevc(parser.get(), packet.data, offset, packet.size, 4,
                                                 &unit)
            : gst_h265_parser_identify_nalu(parser.get(), packet.data, offset, packet.size, &unit);
    return found == GST_H265_PARSER_OK || (!has_lengths && found == GST_H265_PARSER_NO_NAL_END);
  };
  while (find_next()) {
    if (unit.type > GST_H265_NAL_SLICE_RASL_R || unit.size < 3) continue;
    // It is the picture's first slice, and in Exp-Golomb codes its parameter set and type are 0.
    return unit.type % 2 == 0 && unit.data[unit.offset + 2] >> 5 == 0b1'1'1;
  }
  return false;
}

}  // namespace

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
  if (const GstCaps* caps = caps_in(event)) {
    gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &stated_rate_.frames,
                               &stated_rate_.seconds);
    interlaced_ = is_interlaced(caps);
    const char* format = gst_structure_get_string(gst_caps_get_structure(caps, 0), "stream-format");
    stream_format_ = format != nullptr ? format : "";
    codec_ = media_type(caps);
  }
  if (const GstSegment* segment = time_segment_in(event)) {
    // matroskademux starts its segment again when it finds that another track starts earlier.
    in_later_segment_ = !packets_.empty() && segment->base > 0;
    if (!in_later_segment_) segment_ = *segment;
  }
}

void LookAhead::note_packet(GstBuffer* packet) {
  GstMapInfo map;
  if (is_h26x() && !stream_format_.empty() && !has_b_frames_ &&
      gst_buffer_map(packet, &map, GST_MAP_READ)) {
    const auto is_b_frame = codec_ == "video/x-h264" ? is_h264_b_frame : is_h265_b_frame;
    has_b_frames_ = is_b_frame(map, stream_format_ != "byte-stream");
    gst_buffer_unmap(packet, &map);
  }
  if (!in_later_segment_)
    packets_.push_back({packet->pts, packet->dts, packet->duration, can_start_at(packet)});
}

bool LookAhead::can_start_at(const GstBuffer* packet) const {
  // The parsers of older codecs miss some key frames.
  return !is_h26x() || !GST_BUFFER_FLAG_IS_SET(packet, GST_BUFFER_FLAG_DELTA_UNIT);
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
  const bool counts_fields =
      interlaced_ && std::abs(measured.per_second() - 2 * stated_rate_.per_second()) < 1;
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
