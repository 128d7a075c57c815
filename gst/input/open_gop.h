#pragma once

#include <gst/gst.h>

namespace seamline::gst {

/// Gets FFmpeg's H.264 and H.265 decoders through a start that is not at an IDR picture.
///
/// There a decoder makes up the references that it lacks. Newer versions of its plugin then take
/// the frames that other threads have yet to start on for lost ones, and discard them. All that
/// follows is corrupt. 1.22 does not, and 1.28 does. So such a decoder works on one frame at a
/// time.
class OpenGopStart {
 public:
  OpenGopStart() = default;
  /// Sets up a decoder that has yet to start, and must outlive this. A null `first_packet` stands
  /// for any picture. `has_parser` says that packets pass a parser on their way.
  OpenGopStart(GstElement* decoder, bool has_parser, const GstCaps* caps, GstBuffer* first_packet);

  /// False if the decoder would fail on its next frame.
  [[nodiscard]] bool survives_flush();
  /// For each key frame. False if it needs a new decoder, whose threads are not yet fixed.
  [[nodiscard]] bool can_take(const GstCaps* caps, GstBuffer* key_frame);
  /// After each packet that was taken. The first may be lost as the references are made up, and is
  /// taken at a second try.
  [[nodiscard]] bool has_lost_packet(bool has_given_frames);

 private:
  [[nodiscard]] bool must_be_serial(const GstCaps* caps, GstBuffer* packet) const;

  GstElement* decoder_ = nullptr;  ///< Null unless it has the fault.
  bool is_serial_ = false;
  bool may_lose_packet_ = false;
  bool is_flushed_ = false;  ///< It has had no key frame since.
};

}  // namespace seamline::gst
