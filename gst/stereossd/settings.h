// stereossd's properties.
#pragma once

#include <string>
#include <vector>

#include "gst/gobject/properties.h"
#include "gst/stereossd/caps.h"
#include "seamline/stereo.h"

namespace seamline::gst {

struct StereoSsdSettings : StereoCameraSettings {
  std::string rig;
  std::string rig_data;
  std::vector<int> pair;
  StereoAlignment align = StereoAlignment::rectified;
  StereoView view = StereoView::disparity;
};

void add_stereo_properties(PropertyTable<StereoSsdSettings> table);

}  // namespace seamline::gst
