// Whether a stream can seek: asking, and making demuxers tell the truth.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <optional>

namespace seamline::gst {

/// Nothing if it gives no answer.
std::optional<bool> is_seekable(GstElement* element, GstFormat format);
std::optional<bool> is_seekable(GstPad* source, GstFormat format);
/// The same of what feeds a sink pad.
std::optional<bool> is_peer_seekable(GstPad* sink, GstFormat format);

/// Answers for a new demuxer while its bytes are pushed to it, as from a pipe or a server. It
/// cannot seek unless they can. If they can, `verdict` says whether a seek would give the right
/// frames, or gives nothing to leave the answer to the demuxer.
void judge_seeks_in_pushed_bytes(GstElement* demuxer, std::function<std::optional<bool>()> verdict);

}  // namespace seamline::gst
