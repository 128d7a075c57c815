// What the source of each hardware encoder says that it does.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace seamline::mock {

struct Property {
  std::string name;
  GType type;  ///< G_TYPE_ENUM, G_TYPE_BOOLEAN, G_TYPE_INT or G_TYPE_UINT.
  std::string initial;
  std::vector<const char*> nicks = {};  ///< Of an enum.
  int most = G_MAXINT;
};

/// What an element knows when it gets its caps.
struct Situation {
  std::map<std::string, std::string> properties;
  std::vector<std::string> profiles;  ///< That downstream allows, in its order.
  bool ten_bits = false;
};

/// What it then tells the hardware.
struct Session {
  bool opens = true;
  std::string error;  ///< Posted if it does not open. Some elements post none.
  std::string profile;
  int quantiser = -1;  ///< Below 0, the bit rate counts.
  int kilobits = 0;
  int gop = 0;
  bool labels_colours = true;
  bool writes_mastering_metadata = false;
};

struct Model {
  std::string element;
  std::string codec;  ///< "h264" or "h265"; empty for a converter.
  std::string sink_caps;
  std::string source_caps;
  std::vector<Property> properties;
  std::function<Session(const Situation&)> open;
  bool has_force_idr = false;  ///< A signal, in place of GStreamer's event.
};

/// `hardware` is nvenc-1.22, nvenc-1.24, nvenc-1.26, va or jetson. `driver` is old or current, or
/// busy for one with no session left.
std::vector<Model> models_for(const std::string& hardware, const std::string& driver);

}  // namespace seamline::mock
