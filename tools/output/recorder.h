// Records raw video and sound into a file.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <string>
#include <vector>

#include "tools/output/muxer.h"

namespace seamline::output {

struct Recipe {
  Destination destination;
  GstElement* encoder = nullptr;        ///< From make_video_encoder().
  const SoundEncoder* sound = nullptr;  ///< Null for no sound.
  double seconds = 0;                   ///< To stop after; 0 is at the end.
  /// If set, it is asked at the first frame of a video that is not live. True says that the frames
  /// cannot be had again: none is dropped, and the file is written as a live one.
  std::function<bool()> is_unrepeatable;
  /// If set, it is told of each frame that goes into the file, and of its time there.
  std::function<void(GstBuffer*, GstClockTime)> on_frame;
};

/// The back of a pipeline. Its owner passes on the bus's messages until it is over, and then closes
/// it. It must outlive the pipeline's streaming.
///
/// Live, it never makes the video wait: frames that the encoder has no time for are dropped.
class Recorder {
 public:
  /// Throws if the file cannot be written.
  explicit Recorder(const Recipe& recipe);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// Joins the bin of the element that has the video. `sound` is needed only if the recipe has any.
  void attach(GstPad* video, GstPad* sound);

  /// An error, from any element, ends the recording.
  void see(GstMessage* message);
  /// Ends the streams where they are, which lets the muxer finish.
  void end();
  /// The same, as an error does. The first reason counts.
  void fail(const std::string& reason);
  /// To be asked several times a second. An error that came before the end is on the bus by then.
  bool is_over();
  /// Keeps the file, and returns its name. After an error it keeps what plays, and throws the
  /// error's text with the name of that file.
  std::string close();

  /// Safe in a signal handler. No file exists while it is 0.
  [[nodiscard]] std::uint64_t frames() const { return frames_; }
  /// Those that are missing between the first and the last.
  [[nodiscard]] std::uint64_t dropped_frames() const { return dropped_; }
  [[nodiscard]] double seconds() const { return static_cast<double>(reached_) / GST_SECOND; }
  /// False if there was none to take.
  [[nodiscard]] bool has_sound() const { return has_sound_; }

 private:
  using Clock = std::chrono::steady_clock;

  /// Where a coded stream waits for the muxer.
  struct Track {
    GstElement* queue = nullptr;
    std::atomic<Clock::time_point> moved_at;
    std::atomic<bool> ended = false;
    bool cut = false;

    [[nodiscard]] bool is_empty() const { return moved_at.load() == Clock::time_point(); }
    GstPadProbeReturn see_arrival(GstPadProbeInfo* info);
  };

  void add_video();
  void add_sound(const SoundEncoder& encoder);
  void hide_encoder_delay();
  void add_queue(Track& track, GstElement* encoder, GstClockTime live_limit);
  void add_input(const char* name, GstElement* first);
  [[nodiscard]] bool has_limit() const { return GST_CLOCK_TIME_IS_VALID(limit_); }

  GstPadProbeReturn see_video(GstPadProbeInfo* info);
  void start_at(GstClockTime time);
  void split(GstBuffer* frame, GstClockTime length);
  void hold_still();
  GstPadProbeReturn clip_sound(GstPadProbeInfo* info);
  GstPadProbeReturn see_sound(GstPadProbeInfo* info);
  void send_end(GstPad* pad);
  void cut(Track& track);

  gst::Owned<GstBin> bin_;
  Destination destination_;
  std::function<bool()> is_unrepeatable_;
  std::function<void(GstBuffer*, GstClockTime)> on_frame_;
  Muxer muxer_;
  /// The bin owns these.
  GstElement* encoder_;
  GstElement* sound_filter_ = nullptr;
  GstElement* sound_encoder_ = nullptr;
  GstPad* raw_video_ = nullptr;
  Track video_;
  Track sound_;
  Gate until_playing_;
  Gate until_first_frame_;
  Gate until_sound_is_known_;
  int encoder_delay_ = 0;  ///< In samples.
  int priming_ = 0;        ///< The part of it that the file tells players to skip.

  gst::Owned<GstBuffer> only_frame_;
  bool splitting_ = false;
  std::atomic<bool> video_ended_ = false;
  std::atomic<bool> has_sound_ = false;
  std::atomic<std::uint64_t> frames_ = 0;
  std::atomic<std::uint64_t> dropped_ = 0;
  std::atomic<GstClockTime> origin_ = 0;  ///< The running time of the first frame.
  /// These two count from there.
  std::atomic<GstClockTime> reached_ = 0;
  std::atomic<GstClockTime> limit_ = GST_CLOCK_TIME_NONE;

  /// The rest belongs to the owner's thread.
  std::string failure_;
  bool abandoned_ = false;
  std::optional<Clock::time_point> ending_since_;
  std::vector<std::future<void>> ends_on_their_way_;
};

}  // namespace seamline::output
