// From coded streams to the bytes of a file.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>

#include "tools/output/destination.h"
#include "tools/output/elements.h"
#include "tools/output/numbered_files.h"
#include "tools/output/recording_file.h"
#include "tools/output/whole_fragments.h"

namespace seamline::output {

/// GStreamer's muxer for the container, and a sink that writes what it gives, or writes pictures. A
/// failure to write is an error on the bus. Must outlive the bin's streaming.
class Muxer {
 public:
  /// Throws if the file cannot be written.
  Muxer(GstBin* bin, Destination destination);

  /// Writes the file as a live one. Only before the first buffer, and before link_sound().
  void make_live();

  /// Both streams start at running time 0. Sound must be linked before the video's first buffer.
  void link_video(GstPad* coded);
  /// `priming` is in samples, and is 0 unless skips_priming().
  void link_sound(GstPad* coded, int priming);
  /// Whether the file can tell players to skip an encoder's priming.
  [[nodiscard]] bool skips_priming() const { return has_index_at_end(); }

  /// True if nothing more will be written after this object's error.
  [[nodiscard]] bool stops_with(GstObject* source) const { return source == GST_OBJECT(muxer_); }
  /// True once nothing more will be written.
  [[nodiscard]] bool is_done() const { return done_; }

  /// Keeps the file, and returns its name. After a `failure`, or one of its own, it keeps what
  /// plays, and throws an error that says where.
  std::string close(std::string failure);
  /// Removes the file, if there is one.
  void discard();

 private:
  [[nodiscard]] bool has_index_at_end() const;
  void link(GstPad* coded, const char* request);
  GstPadProbeReturn see_first_frame(GstPadProbeInfo* info);
  bool admit(GstPad* input, GstBuffer* frame);
  GstPadProbeReturn see_output(GstPadProbeInfo* info);
  void write(std::string_view bytes, GstClockTime time);
  [[nodiscard]] bool is_header(std::string_view bytes) const;
  std::string complete_header(std::string header, double seconds);
  std::string keep_what_plays();
  void fail(const std::string& reason);

  Destination destination_;
  GstElement* muxer_ = nullptr;  ///< Null for a picture. The bin owns both.
  GstElement* sink_;
  GstPad* video_ = nullptr;
  std::atomic<int> priming_ = 0;
  std::atomic<bool> done_ = false;

  std::mutex mutex_;  ///< Guards the rest.
  RecordingFile file_;
  std::optional<NumberedFiles> numbered_;  ///< In its place.
  WholeFragments fragments_;
  GstClockTime first_time_ = 0;
  std::uint64_t place_ = 0;  ///< Of the next write.
  std::uint64_t writes_ = 0;
  std::uint64_t promised_;  ///< The size at which all that was admitted can be finished.
  bool has_video_ = false;
  bool full_ = false;
  bool finished_ = false;
  std::string failure_;
};

}  // namespace seamline::output
