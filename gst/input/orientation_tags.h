#pragma once

#include <gst/gst.h>

#include <optional>
#include <string>

#include "seamline/flip.h"

namespace seamline::gst {

/// Follows a stream's image-orientation tags. The stream's own tag outranks its container's.
class OrientationTags {
 public:
  /// Takes note of tags, and forgets them when another stream starts.
  void observe(GstEvent* event);

  /// The flip that puts the picture upright.
  [[nodiscard]] Flip correction() const { return of_stream_.value_or(of_container_); }

 private:
  std::string stream_id_;
  std::optional<Flip> of_stream_;
  Flip of_container_ = Flip::none;
};

/// The event, saying that the picture is upright if it is a tag event that says anything about
/// that. Takes over the reference.
GstEvent* mark_upright(GstEvent* event);

}  // namespace seamline::gst
