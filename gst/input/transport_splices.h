// Where one MPEG-TS recording has been put after another.
#pragma once

#include <gst/gst.h>

#include <filesystem>

namespace seamline::gst {

/// A longer jump in every stream at once is a splice, as it is to FFmpeg.
inline constexpr std::int64_t longest_pause = 10 * GST_SECOND;

/// Whether the clock of an MPEG-TS file ever goes back, or jumps by about that much or more. It
/// reads a sample every few seconds. Anything but a local file may.
bool may_have_splices(const std::filesystem::path& file);

/// Has the continuity counters of the MPEG-TS at this pad run on wherever they jump between two
/// frames. tsdemux 1.28 would drop both, and the second is a splice's key frame.
void count_packets_on_through_splices(GstPad* bytes);

}  // namespace seamline::gst
