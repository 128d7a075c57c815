#pragma once

#include <gst/gst.h>

#include <functional>

namespace seamline::gst {

/// Makes a flushing seek exact in a new demuxer of a parsebin that may land anywhere. MPEG's guess
/// the place from the bit rate, and an MXF's index may call every frame a key frame. So the demuxer
/// is sent further and further back, until a key frame comes before the wanted time.
///
/// `needs_beginning` says whether times are only known to one who reads from the beginning.
void search_on_seeks(GstElement* demuxer, std::function<bool()> needs_beginning);

}  // namespace seamline::gst
