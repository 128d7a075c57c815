// What the user sets on stitchmask.
#pragma once

#include <string>

#include "gst/gobject/owned.h"
#include "gst/gobject/properties.h"
#include "seamline/stitcher.h"

namespace seamline::gst {

/// 0 is the rig's, and the rest are kernels::projection_kinds.
enum class ProjectionChoice { rig };

struct StitchMaskSettings : StitchSettings, Look {
  [[nodiscard]] Framing framing() const;

  std::string rig;
  std::string rig_data;
  ProjectionChoice projection = ProjectionChoice::rig;
  Cropping crop = Cropping::none;
  bool navigation = true;
  std::uint64_t camera_timeout = GST_SECOND / 2;
};

void add_stitch_properties(PropertyTable<StitchMaskSettings> table);

/// The values of those properties, but for the rig. Enums are given as their nicks.
Owned<GstStructure> stitch_properties_of(GstElement* element);

/// Puts what a stitcher chose in place of each `default` and 0 there.
void note_choices(GstElement* element, const Stitcher& stitcher, GstStructure* properties);

}  // namespace seamline::gst
