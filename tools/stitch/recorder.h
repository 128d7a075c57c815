// The back of the pipeline: encoders, a muxer and a file.
#pragma once

#include <atomic>
#include <functional>
#include <stdexcept>
#include <string>

#include "gst/owned.h"
#include "tools/stitch/formats.h"

namespace seamline::stitch {

struct Recipe {
  const Container* container = nullptr;
  GstElement* encoder = nullptr;  ///< From make_video_encoder().
  double seconds = 0;             ///< To stop after; 0 is at the end.
};

/// What Recorder throws if the file is at fault. It holds only the reason.
struct WriteError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Owns a pipeline, to which the caller adds a source.
class Recorder {
 public:
  Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  [[nodiscard]] GstBin* pipeline() const { return GST_BIN(pipeline_.get()); }
  /// Adds what a description makes, as one element.
  GstElement* add(const std::string& description) const;

  /// Takes video from the source's pad `src`. With an encoder, it takes any sound that comes from
  /// its pad `audio`.
  void start(GstElement* source, const Recipe& recipe, const SoundEncoder* sound,
             const std::string& file);

  /// Waits a moment, and passes on all messages. False once the file is finished. Throws errors.
  bool wait(const std::function<void(GstMessage*)>& see = {});

  /// Ends the streams where they are, which lets the muxer finish. There must have been a frame.
  void end();

  [[nodiscard]] std::uint64_t frames() const { return frames_; }
  [[nodiscard]] double seconds() const { return static_cast<double>(reached_) / GST_SECOND; }
  /// False if there was none to take.
  [[nodiscard]] bool has_sound() const { return has_sound_; }
  /// True if it may end before the source does.
  [[nodiscard]] bool has_limit() const { return GST_CLOCK_TIME_IS_VALID(limit_); }
  [[nodiscard]] bool is_live() const { return live_; }

 private:
  void add_sound(GstElement* source, const SoundEncoder& encoder);
  GstPadProbeReturn see_video(GstPadProbeInfo* info);
  void hold_still();
  GstPadProbeReturn see_sound(GstPadProbeInfo* info);
  void end_stalled_sound();
  [[noreturn]] void throw_error(GstMessage* message) const;

  gst::Owned<GstElement> pipeline_;
  /// The pipeline owns these.
  GstElement* muxer_ = nullptr;
  GstElement* file_ = nullptr;
  GstPad* raw_video_ = nullptr;
  GstPad* coded_video_ = nullptr;
  GstElement* mixer_ = nullptr;
  GstElement* sound_queue_ = nullptr;
  GstPad* coded_sound_ = nullptr;

  gint64 sound_position_ = 0;
  gint64 sound_moved_at_ = 0;  ///< Microseconds on the monotonic clock.
  gulong video_block_ = 0;
  gst::Owned<GstBuffer> only_frame_;
  std::atomic<bool> video_ended_ = false;
  std::atomic<bool> live_ = false;
  std::atomic<bool> has_sound_ = false;
  std::atomic<std::uint64_t> frames_ = 0;
  std::atomic<GstClockTime> origin_ = 0;  ///< The running time of the first frame.
  /// These two count from there.
  std::atomic<GstClockTime> reached_ = 0;
  std::atomic<GstClockTime> limit_ = GST_CLOCK_TIME_NONE;
};

}  // namespace seamline::stitch
