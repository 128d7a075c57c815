// A show file: the cameras, the views, and where each view goes. docs/serve.md describes it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "gst/input/location.h"
#include "seamline/stitcher.h"
#include "tools/output/encoder_settings.h"
#include "tools/serve/values.h"

namespace seamline::serve {

inline constexpr std::size_t max_presets = 32;

struct ShowView {
  std::string name;
  std::string place;               ///< Such as "show.yaml:7", for errors.
  Json settings = Json::object();  ///< Those that the file gives.
  Json presets = Json::array();    ///< As the API gives them.
  output::EncoderSettings encoding;
  std::filesystem::path folder;  ///< For its recordings, clips and snapshots.
  bool records = false;
  std::vector<gst::Location> streams;
  bool scoreboard = false;
  bool autostart = true;
};

struct Show {
  std::string name;
  Rig rig;
  std::vector<std::string> cameras;       ///< A URI or a path for each of the rig's inputs.
  Json source_settings = Json::object();  ///< Properties of stitchsrc,
  Json stitch_settings = Json::object();  ///< and of its stitchmask.
  double segment_seconds = 600;
  bool sound = true;
  std::vector<ShowView> views;
};

/// Errors start with the file and the line, and quote no address. It needs the plugin.
Show read_show(const std::filesystem::path& file);

}  // namespace seamline::serve
