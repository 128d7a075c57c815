// What kind of picture a packet of H.264 or H.265 holds, by its first slice.
#pragma once

#include <gst/gst.h>

namespace seamline::gst {

struct FirstSlice {
  bool is_idr = false;
  /// For H.265, only one that nothing refers to. Encoders for low delay make B-frames that stay in
  /// order, but each of those is a reference.
  bool is_b_frame = false;
};

bool is_h264_or_h265(const GstCaps* caps);

/// All false for another codec, or for a packet with no slice.
FirstSlice first_slice_of(const GstCaps* caps, GstBuffer* packet);

}  // namespace seamline::gst
