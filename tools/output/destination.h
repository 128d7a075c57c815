// A file that is to be written, and what it is to say about its frames.
#pragma once

#include <optional>
#include <string>

#include "tools/output/containers.h"
#include "tools/output/numbered_name.h"
#include "tools/tags/capture.h"

namespace seamline::output {

struct Destination {
  const Container* container = nullptr;
  std::string file;
  /// The streams keep the clock's time. The file then plays at every moment, and replaces none.
  bool live = false;
  std::optional<SphereArea> area;  ///< Of an equirectangular panorama.
  tags::Capture capture;

  /// Set if each frame is to be a picture of its own.
  [[nodiscard]] std::optional<NumberedName> numbered_name() const {
    return container->is_video() ? std::nullopt : NumberedName::of(file);
  }
  [[nodiscard]] bool is_one_picture() const { return !container->is_video() && !numbered_name(); }
  /// Players would wrap any other video round the viewer too, so its area goes into XMP alone.
  [[nodiscard]] bool is_spherical_video() const {
    return container->is_video() && area && area->goes_round();
  }
};

}  // namespace seamline::output
