#pragma once

#include <gst/gst.h>

namespace seamline::gst {

/// Gets round what a new qtdemux reads wrongly:
///
/// - It compares the film's duration with times that are before the edit list, so it ends a cut
///   early (1.22.0 to 1.22.2), and it takes a video that is much shorter than its sound for a
///   preview. So it is kept from knowing the duration, and queries are answered for it.
/// - Reading a pipe or HTTP, it does the same with each edit's duration.
/// - Without an edit list, it ends the segment before the last reordered frames.
/// - It calls little-endian float and 32-bit sound big-endian, and does not know DNxHR (1.22) or
///   some raw video. It calls all raw video progressive (1.22).
void correct_quicktime(GstElement* demuxer);

/// Has a new qtdemux, which reads a file, give all the sound that is stored, from time 0.
void ignore_edits_of_sound(GstElement* demuxer);

}  // namespace seamline::gst
