#include "gst/base/rig_loading.h"

#include "gst/gobject/errors.h"
#include "seamline/error.h"

namespace seamline::gst {

Rig load_rig(GstElement* element, const std::string& path, const std::string& data) {
  if (path.empty() && data.empty()) {
    throw Error(Error::Kind::rig, "There is no rig: set the property 'rig' to a rig file");
  }
  Rig rig = data.empty() ? read_rig(path) : parse_rig(data, "rig-data");
  for (const std::string& warning : rig.warnings) post_warning(element, warning);
  return rig;
}

}  // namespace seamline::gst
