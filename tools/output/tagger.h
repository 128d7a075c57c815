#pragma once

#include <gst/gst.h>

#include <string>

#include "tools/output/destination.h"

namespace seamline::output {

/// Makes a new muxer leave room in its header, and tells it what it can write by itself.
void prepare_tags(GstElement* muxer, const Destination& destination);

/// Names the track so that the same holds for it. For Matroska's video, before its first buffer.
void prepare_track(GstPad* input, const Destination& destination);

/// Gives a coded frame the capture's timecode, from which an MP4 muxer makes a track.
void add_timecode(GstBuffer* frame, GstPad* video, const Destination& destination);

/// Puts the capture and XMP into a picture or a `moov`. `seconds` is a picture's time in the film.
void tag_header(std::string& header, GstPad* video, double seconds, const Destination& destination);

}  // namespace seamline::output
