// Keeps one of stitchsrc's cameras connected.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "gst/input/media_input.h"

namespace seamline::gst {

/// Connects on a thread of its own for as long as it lives, again after each failure. Only buffers
/// pass from a connection to the appsrcs, so nothing that befalls it reaches the other cameras.
class ReconnectingSource {
 public:
  struct Options {
    int camera;
    MediaInput::Options input;  ///< All but `sound`, `camera`, `independent` and `failed`.
    GstElement* video;          ///< An appsrc.
    GstElement* audio;          ///< Another, or null.
    GstClockTime timeout;       ///< Of silence, before it connects again.
    std::function<std::int64_t()> time_offset;
  };

  ReconnectingSource(GstBin* parent, Options options);
  ReconnectingSource(const ReconnectingSource&) = delete;
  ReconnectingSource& operator=(const ReconnectingSource&) = delete;
  ~ReconnectingSource();

  /// Starts what the destructor waits for, so that several feeds can close at once.
  void hang_up();

 private:
  using Clock = std::chrono::steady_clock;

  struct Connection {
    MediaInput* input = nullptr;
    std::optional<MediaInput::Failure> failure;
    Clock::time_point deadline;
    bool has_frames = false;
    bool behind = false;
    /// What turns its times into the pipeline's, if its source is not live and knows no clock.
    std::optional<std::int64_t> origin;
  };

  /// A pad with no element, which takes one of a connection's streams.
  struct StreamSink {
    ReconnectingSource* feed;
    GstElement* appsrc;
    Owned<GstPad> pad;
    std::optional<bool> live;  ///< Known from the first buffer on.
    GstClockTime latency = 0;
    /// Until when damaged frames are left out. Set by the first frame, and ended by a whole one.
    std::optional<std::int64_t> wary_until;

    bool is_before_key_frame(const GstBuffer* frame, std::int64_t time);
  };

  void keep_connected();
  void connect_until_failure();
  void attach(StreamSink& sink, GstPad* stream);
  GstFlowReturn relay(StreamSink& sink, Owned<GstBuffer> buffer);
  std::optional<std::int64_t> schedule(const StreamSink& sink, GstClockTime running_time);
  void note_frame(std::int64_t time, GstClockTime duration);
  void post_state(const char* state, const char* reason) const;
  [[nodiscard]] std::int64_t now() const;

  GstElement* parent_;
  Options options_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool closing_ = false;
  Connection connection_;
  std::thread thread_;
};

}  // namespace seamline::gst
