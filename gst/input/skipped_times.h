#pragma once

#include <gst/gst.h>

#include <deque>
#include <mutex>

namespace seamline::gst {

/// Frames of untimed packets get the decoding times, in order. In 1.28, avdec_h265 skips the one
/// before each key frame, and gives the next twice. This gives such a frame its own time back.
class SkippedTimes {
 public:
  /// `pad` is the decoder's input.
  void note_packet(GstPad* pad, const GstBuffer* packet);
  /// On any thread.
  void restore(GstPadProbeInfo* frame);
  /// For when the packets so far will give no more frames.
  void clear();

 private:
  std::mutex mutex_;
  std::deque<GstClockTime> unused_;  ///< Decoding times, since the last packet with a timestamp.
  /// Only after a frame that kept its time: two skips in a row are a frame that is lost.
  bool may_restore_ = false;
};

}  // namespace seamline::gst
