// A pipeline of its own for one file or connection, so that its failure reaches nothing else.
#pragma once

#include <atomic>
#include <mutex>

#include "gst/gobject/owned.h"
#include "tools/output/packet_ring.h"

namespace seamline::output {

/// Its sources give packets whose times start at 0, with a key frame.
class PacketPipeline {
 public:
  PacketPipeline(const Packet& key_frame, bool with_sound);
  PacketPipeline(const PacketPipeline&) = delete;
  PacketPipeline& operator=(const PacketPipeline&) = delete;
  ~PacketPipeline() { stop(); }

  [[nodiscard]] GstBin* bin() const { return GST_BIN(pipeline_.get()); }
  [[nodiscard]] GstElement* video() const { return video_; }
  /// Null if there is none.
  [[nodiscard]] GstElement* sound() const { return sound_; }

  void start();
  /// It never waits.
  void push(const Packet& packet);
  void end();
  void stop();

  /// Nanoseconds of video that have been pushed, and that the next element has been given.
  [[nodiscard]] std::int64_t pushed() const { return pushed_; }
  [[nodiscard]] std::int64_t taken() const { return taken_; }

  /// The first, if there has been one.
  [[nodiscard]] gst::Owned<GstMessage> error() const;

 private:
  gst::Owned<GstElement> pipeline_;
  GstElement* video_;
  GstElement* sound_ = nullptr;
  std::int64_t origin_;
  std::int64_t pushed_ = 0;
  std::atomic<std::int64_t> taken_ = 0;
  mutable std::mutex mutex_;
  gst::Owned<GstMessage> error_;
};

}  // namespace seamline::output
