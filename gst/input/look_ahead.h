// What a stream's first packets say about its time: where it starts, and at what rate it runs.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <optional>
#include <vector>

#include "gst/input/frame_rate.h"

namespace seamline::gst {

/// The first packets of one stream.
class LookAhead {
 public:
  void note_event(GstEvent* event);
  void note_packet(GstBuffer* packet);

  [[nodiscard]] std::size_t packets() const { return packets_.size(); }
  [[nodiscard]] bool can_start_at(const GstBuffer* packet) const;
  [[nodiscard]] bool has_key_frame() const;
  /// Set where many packets have only a decoding time, as in AVI: how much later than those times
  /// the frames are shown, in their own order.
  [[nodiscard]] std::optional<GstClockTime> delay_of_decoding_times() const;
  /// Whether the frames are reordered and their times are not, as when FFmpeg has copied a bare
  /// H.264 or H.265 stream into a container.
  [[nodiscard]] bool is_stamped_in_decoding_order() const;
  /// The segment that the packets are in. Its format is undefined unless it is in time.
  [[nodiscard]] const GstSegment& segment() const { return segment_; }
  [[nodiscard]] FrameRate stated_rate() const { return stated_rate_; }
  [[nodiscard]] FrameRate measured_rate() const;
  /// The running time of the first thing that can be shown or heard. It may be negative.
  [[nodiscard]] std::optional<std::int64_t> start() const;

 private:
  struct Packet {
    GstClockTime pts;
    GstClockTime dts;
    GstClockTime duration;
    bool is_key;
  };

  /// Those that are known, from the packet `first` on.
  [[nodiscard]] std::vector<std::int64_t> times_of(GstClockTime Packet::* time,
                                                   std::size_t first) const;

  std::vector<Packet> packets_;
  GstSegment segment_{};
  bool in_later_segment_ = false;
  FrameRate stated_rate_;
  std::shared_ptr<GstCaps> caps_;
  bool has_b_frames_ = false;
};

/// Whether caps say that the video has fields.
bool is_interlaced(const GstCaps* caps);

/// The running time of a position, which may be outside the segment.
std::int64_t signed_running_time(const GstSegment& segment, GstClockTime position);

}  // namespace seamline::gst
