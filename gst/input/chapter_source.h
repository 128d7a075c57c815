#pragma once

#include <gst/gst.h>

#include <atomic>
#include <thread>
#include <vector>

#include "gst/input/chapter.h"

namespace seamline::gst {

/// An element that gives a folder's or a playlist's chapters as a demuxer gives one file: parsed
/// packets, with a segment for each chapter as for an edit. One file is open at a time.
///
/// splitmuxsrc moves all tracks by the shortest one's length, which loses frames wherever a
/// chapter's sound ends before its picture.
class ChapterSource {
 public:
  /// Reads the ends of every chapter, and throws if one is unfit. The element must have stopped
  /// before this goes.
  ChapterSource(const std::filesystem::path& path, int video_track, bool needs_sound);
  ChapterSource(const ChapterSource&) = delete;
  ChapterSource& operator=(const ChapterSource&) = delete;
  ~ChapterSource();

  static constexpr const char* element_name = "chapters";
  /// Its pads are there from the start.
  [[nodiscard]] GstElement* element() const { return element_.get(); }

 private:
  struct Part {
    std::filesystem::path file;
    Chapter::Extent extent;
    std::array<std::int64_t, 2> shifts{};  ///< From each track's own stream time to the whole's.
    bool has_whole_sound =
        false;  ///< Its edit list hides the sound that follows the last chapter's.

    [[nodiscard]] std::int64_t start_of(int track) const {
      return extent.tracks[track].start + shifts[track];
    }
    [[nodiscard]] std::int64_t end_of(int track) const {
      return extent.tracks[track].end + shifts[track];
    }
  };

  /// From one seek to the next.
  struct Run {
    double rate = 1;
    GstSeekFlags flags = GST_SEEK_FLAG_NONE;
    std::optional<std::int64_t> start;
    std::int64_t stop = G_MAXINT64;
    guint32 number = gst_util_seqnum_next();
    std::optional<std::int64_t> origin;  ///< The position at running time 0.
  };

  void append(const std::filesystem::path& file);
  void check_dates() const;
  void add_pad(int track);
  void activate(bool active);
  bool answer(GstPad* pad, GstQuery* query);
  bool seek(GstEvent* event);
  void stop();
  void play(Run run);
  GstFlowReturn play_part(const Part& part, Run& run);
  static GstEvent* placed(GstSegment segment, const Part& part, int track, bool is_whole, Run& run);

  int video_track_;
  std::vector<Part> parts_;
  Owned<GstElement> element_;
  std::vector<GstPad*> pads_;  ///< By track.
  std::mutex control_;         ///< For starting and stopping the thread.
  guint32 last_seek_ = GST_SEQNUM_INVALID;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace seamline::gst
