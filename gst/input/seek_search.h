#pragma once

#include <gst/gst.h>

#include <functional>

namespace seamline::gst {

/// Makes a flushing seek exact in a new demuxer of a parsebin, whose container has no index. Such a
/// demuxer guesses the place from the bit rate, and may land anywhere. So it is sent further and
/// further back, until a key frame comes before the wanted time.
///
/// `needs_beginning` says whether times are only known to one who reads from the beginning.
void search_on_seeks(GstElement* demuxer, std::function<bool()> needs_beginning);

}  // namespace seamline::gst
