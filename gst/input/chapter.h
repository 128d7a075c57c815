#pragma once

#include <gst/gst.h>

#include <array>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <mutex>
#include <optional>

#include "gst/input/stated_length.h"
#include "gst/input/timeline.h"
#include "gst/input/video_tracks.h"

namespace seamline::gst {

/// One file of a recording, in a pipeline of its own: the packets and events of one video track and
/// its first sound, for whoever asks. Errors are thrown, and name it.
class Chapter {
 public:
  /// Holds a packet or an event.
  struct Item {
    Track track;
    Owned<GstBuffer> packet;
    Owned<GstEvent> event;
  };

  /// The part of the file's stream time that a track fills.
  struct Span {
    std::int64_t start = G_MAXINT64;
    std::int64_t end = 0;
    std::int64_t hidden = 0;  ///< How much an edit hides before its start.
    Owned<GstCaps> caps;      ///< Null if there is no such track.
  };

  struct Extent {
    std::array<Span, 2> tracks;
    std::optional<std::int64_t> date;  ///< Of its making, in Unix seconds.
  };

  /// `whole_sound` includes what its edit list hides.
  explicit Chapter(const VideoTrack& track, bool whole_sound = false);
  Chapter(const Chapter&) = delete;
  Chapter& operator=(const Chapter&) = delete;
  ~Chapter();

  /// The media type of each of its video tracks.
  std::vector<std::string> video_kinds();
  /// Nothing at the end.
  std::optional<Item> next();
  /// False if the file cannot.
  bool seek(std::int64_t position, GstSeekFlags flags);
  /// From its first and last packets, since a header's length is that of the longest track.
  Extent measure();
  /// Throws if it has ended before its stated length.
  void check_length() const;
  [[noreturn]] void fail(const std::string& reason) const;

 private:
  struct Sink {
    Chapter* chapter;
    Track track;
    Owned<GstPad> pad;
    bool flushing = false;
    bool ended = false;
    bool has_segment = false;
  };

  void link(GstPad* stream);
  GstFlowReturn take(Sink& sink, Item item);
  void take_event(Sink& sink, Owned<GstEvent> event);
  Owned<GstEvent> steadied(Sink& sink, GstSegment segment);
  std::unique_lock<std::mutex> await_item();

  VideoTrack track_;
  StatedLength length_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::array<Sink, 2> sinks_{{{this, Track::video}, {this, Track::audio}}};
  std::deque<Item> items_;
  std::vector<std::string> video_kinds_;
  std::string failure_;
  std::optional<std::int64_t> skew_;  ///< A timestamp less its stream time, where there is no edit.
  bool closing_ = false;
  Owned<GstElement> pipeline_;
};

}  // namespace seamline::gst
