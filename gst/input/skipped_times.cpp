#include "gst/input/skipped_times.h"

#include "gst/input/wiring.h"

namespace seamline::gst {

void SkippedTimes::note_packet(GstPad* pad, const GstBuffer* packet) {
  constexpr std::size_t most_held_frames = 64;
  if (GST_BUFFER_PTS_IS_VALID(packet)) {
    const std::scoped_lock lock(mutex_);
    unused_.clear();
  } else if (GST_BUFFER_DTS_IS_VALID(packet) && media_type(caps_at(pad).get()) == "video/x-h265") {
    const std::scoped_lock lock(mutex_);
    unused_.push_back(packet->dts);
    if (unused_.size() > most_held_frames) unused_.pop_front();
  }
}

void SkippedTimes::restore(GstPadProbeInfo* frame) {
  const std::scoped_lock lock(mutex_);
  GstClockTime time = GST_BUFFER_PTS(frame->data);
  if (!GST_CLOCK_TIME_IS_VALID(time)) {
    may_restore_ = false;
    return;
  }
  const bool restores = may_restore_ && unused_.size() > 1 && unused_[1] == time;
  if (restores) time = writable_buffer(frame)->pts = unused_[0];
  may_restore_ = !restores;
  while (!unused_.empty() && unused_.front() <= time) unused_.pop_front();
}

void SkippedTimes::clear() {
  const std::scoped_lock lock(mutex_);
  unused_.clear();
  may_restore_ = false;
}

}  // namespace seamline::gst
