#pragma once

#include <gst/gst.h>

namespace seamline::gst {

/// Whether FFmpeg's H.264 or H.265 decoder must not decode several frames at once, if it starts
/// here.
///
/// Anywhere but at an IDR picture it makes up the references that it lacks. Newer versions of its
/// plugin then take the frames that other threads have yet to start on for lost ones, and discard
/// them. All that follows is corrupt. 1.22 does not, and 1.28 does.
/// A null `packet` stands for any picture.
bool needs_one_frame_at_a_time(GstElementFactory* decoder, const GstCaps* caps, GstBuffer* packet);

/// Whether a GstVideoDecoder has taken a frame that it has neither given nor discarded.
bool holds_a_frame(GstElement* decoder);

}  // namespace seamline::gst
