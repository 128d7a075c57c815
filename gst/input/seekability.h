// Whether a stream can seek: asking, and making demuxers tell the truth.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>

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

/// The seeks that give the right frames.
enum class Seeks { none, forwards, both_ways };

/// Nothing unless it is a demuxer that differs from most, which seek forwards.
std::optional<Seeks> seeks_of(GstElement* element);

/// Shared, since an event may be on its way through a pad while the pad's bin is removed.
using SeekLimit = std::shared_ptr<std::atomic<Seeks>>;

/// Makes a bin's output refuse all other seeks.
void limit_seeks(GstPad* output, const SeekLimit& allowed);

/// While video plays backwards, a decoder starts afresh at each key frame, and sorts its frames by
/// time. Calls `fail` for a packet that would then be lost or damaged, and drops it.
void check_backward_packets(GstPad* video, std::function<void(const std::string&)> fail);

}  // namespace seamline::gst
