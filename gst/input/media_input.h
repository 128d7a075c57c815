// The one way in: a URI, a file or a folder, opened and decoded.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "gst/input/chapter_source.h"
#include "gst/input/frame_converter.h"
#include "gst/input/location.h"
#include "gst/input/seekability.h"
#include "gst/input/stated_length.h"
#include "gst/input/stream_decoder.h"
#include "gst/input/timeline.h"

namespace seamline::gst {

/// A child bin, for as long as this lives, that gives raw video, raw sound, or both.
///
///     source - parsebin - Timeline - StreamDecoder - FrameConverter - queue - video
///                                  \ StreamDecoder - audioconvert   - queue - audio
class MediaInput {
 public:
  struct Failure {
    GQuark domain = 0;
    int code = 0;
    std::string reason;   ///< A sentence with no full stop.
    std::string details;  ///< Neither this nor the reason holds a password.
  };

  struct Options {
    std::string name;  ///< The bin's.
    Location location;
    bool video = true;
    bool sound = false;
    bool camera = false;  ///< It is on air, even if it is a file.
    /// The bin changes state by itself, and its messages stay inside it.
    bool independent = false;
    bool hardware = true;
    unsigned latency_ms = 200;
    std::function<void(GstElement*)> set_up_source;
    /// If set, it gets the video's rate before any frame or sound comes out.
    std::function<void(FrameRate)> found_rate;
    /// Gets what follows the input's name in a sentence, such as "has no audio".
    std::function<void(const std::string&)> warn;
    /// Called once at most, on any thread. What a recording holds before a fault comes out first.
    std::function<void(const Failure&)> failed;
  };

  /// Throws if the location cannot be opened at all.
  MediaInput(GstBin* parent, Options options);
  MediaInput(const MediaInput&) = delete;
  MediaInput& operator=(const MediaInput&) = delete;
  ~MediaInput();

  [[nodiscard]] GstElement* element() const { return bin_.get(); }
  /// Each is null unless it was asked for.
  [[nodiscard]] GstPad* video() const { return video_; }
  [[nodiscard]] GstPad* audio() const { return audio_; }

  /// Reports a failure that the caller has found.
  void give_up(const std::string& reason);
  /// Says that its source is being told to end, so that a short stream is no fault.
  void expect_early_end() { interrupted_ = true; }

 private:
  [[nodiscard]] GstBin* bin() const { return GST_BIN(bin_.get()); }
  void add_video_branch();
  void add_audio_branch();
  GstPad* add_output(const char* name, GstElement* last);
  void parse(GstPad* source);
  void take_stream(GstPad* stream, bool from_container);
  [[nodiscard]] std::string lack_of_video() const;
  void begin(FrameRate rate);
  void lose_sound(const std::string& reason);
  void end();
  bool take(GstMessage* message);
  void take_error(GstMessage* message);
  [[nodiscard]] Failure describe(GstMessage* message) const;
  void fail(const Failure& failure);

  Options options_;
  std::unique_ptr<ChapterSource> chapters_;  ///< Takes the place of the source and parsebin.
  Owned<GstElement> bin_;
  Owned<GstElement> source_;
  Timeline timeline_;
  StatedLength length_;
  std::optional<StreamDecoder> video_decoder_;
  std::optional<FrameConverter> converter_;
  std::optional<StreamDecoder> audio_decoder_;
  std::vector<GstElement*> branches_;  ///< All from the Timeline on.
  GstPad* video_ = nullptr;
  GstPad* audio_ = nullptr;

  std::atomic<bool> failed_ = false;
  std::atomic<bool> interrupted_ = false;
  std::atomic<int> video_tracks_ = 0;  ///< That have been found.
  std::atomic<bool> has_streams_ = false;
  std::atomic<bool> is_picture_file_ = false;
  SeekLimit seeks_ = std::make_shared<std::atomic<Seeks>>(Seeks::forwards);
  std::mutex mutex_;
  std::optional<Failure> deferred_;  ///< Until the packets before it have come out.
};

}  // namespace seamline::gst
