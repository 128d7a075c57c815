// Puts an input's packets on a timeline that starts at 0, at the rate of their timestamps.
#pragma once

#include <gst/gst.h>

#include <array>
#include <functional>
#include <mutex>

#include "gst/gobject/owned.h"
#include "gst/input/look_ahead.h"

namespace seamline::gst {

enum class Track { video, audio };

/// Holds the first packets back in queues until it has seen enough of them, since headers and
/// demuxers are often wrong about both the rate and the start.
class Timeline {
 public:
  struct Options {
    bool video = true;  ///< Which of the tracks have an output. Both are watched.
    bool audio = false;
    bool camera = false;  ///< It is on air: nothing waits longer than it must, and times are kept.
    GstElement* source = nullptr;
    /// Called once, before any packet comes out. The rate is unknown for a still picture.
    std::function<void(FrameRate)> decided;
  };

  Timeline(GstBin* bin, Options options);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;

  /// Takes a pad of parsed packets. False if another still feeds that track.
  bool add(Track track, GstPad* packets);
  /// The track's queue; null unless it has an output.
  [[nodiscard]] GstElement* output(Track track) const { return streams_[index(track)].queue; }
  [[nodiscard]] bool has(Track track) const;
  [[nodiscard]] std::size_t packets_seen(Track track) const;

 private:
  struct Stream {
    GstElement* queue = nullptr;
    gulong hold = 0;  ///< The probe that blocks the queue's output.
    Owned<GstPad> feed;
    bool ended = false;
    std::size_t packets = 0;
    LookAhead ahead;
    bool opened = false;  ///< The segment that the first packets are in has come out.
    bool sought = false;
    /// Running times, before the shift to 0.
    std::int64_t last_in = 0;
    std::int64_t last_out = 0;
  };

  static std::size_t index(Track track) { return static_cast<std::size_t>(track); }
  Stream& stream(Track track) { return streams_[index(track)]; }
  void add_queue(GstBin* bin, Track track);
  GstPadProbeReturn watch(Track track, GstPad* pad, GstPadProbeInfo* info);
  void decide();
  void find_origin();
  void bridge_silence();
  GstPadProbeReturn pass_packet(GstPad* pad, GstPadProbeInfo* info);
  GstPadProbeReturn pass_event(Track track, GstPadProbeInfo* info);
  GstPadProbeReturn answer_duration(Track track, GstQuery* query);
  [[nodiscard]] GstSegment shifted(Stream& stream, const GstSegment& segment) const;

  Options options_;
  mutable std::mutex mutex_;
  std::array<Stream, 2> streams_;
  std::size_t enough_packets_ = 0;
  bool decided_ = false;
  FrameRate rate_;
  std::optional<GstClockTime> delay_of_decoding_times_;
  bool is_stamped_in_decoding_order_ = false;
  bool is_anchored_ = false;          ///< A packet has told the decoder how its two times relate.
  std::int64_t origin_ = 0;           ///< The running time that becomes 0.
  std::int64_t origin_position_ = 0;  ///< The same moment, as seeks and durations count.
  guint32 seek_number_ = GST_SEQNUM_INVALID;
  guint64 seek_position_ = 0;  ///< Where that seek begins, or 0 if it may begin earlier.
  bool awaits_key_frame_ = true;
  std::optional<std::int64_t> first_packet_time_;
};

}  // namespace seamline::gst
