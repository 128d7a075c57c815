#pragma once

#include <gst/gst.h>

#include <atomic>
#include <mutex>
#include <string>

namespace seamline::gst {

/// Compares how long a container says that it is with how far its packets reach. Demuxers end
/// without a word where a file was cut off.
class StatedLength {
 public:
  /// Takes a new demuxer. It is passed over unless its container states a length.
  void watch(GstElement* demuxer);

  /// Once the streams have ended: a sentence if they fell short, or else nothing.
  [[nodiscard]] std::string shortfall() const;

 private:
  void watch_riff_size(GstPad* bytes);
  void note(GstPad* pad, GstPadProbeInfo* info);

  std::atomic<bool> lacks_bytes_ = false;
  mutable std::mutex mutex_;
  GstClockTime stated_ = 0;
  GstClockTime furthest_ = 0;
  GstClockTime last_step_ = 0;
  bool untimed_ = false;  ///< The last frame had no time.
};

}  // namespace seamline::gst
