// A lens profile of Gyroflow's, as a rig of one camera.
#include <cmath>

#include "core/rig/formats/camera_matrix.h"
#include "core/rig/formats/formats.h"
#include "core/rig/rig_rules.h"
#include "core/rig/transform.h"

namespace seamline::formats {
namespace {

Lens read_profile_lens(const Value& profile) {
  if (const auto digital = profile.find("digital_lens")) {
    digital->complain("is " + excerpt(digital->as<std::string>()) +
                      ", a stretch that no lens model has; film in a mode without it");
  }
  const Value parameters = profile["fisheye_params"];
  Lens lens = read_camera_matrix(parameters["camera_matrix"]);
  const auto model = profile.get("distortion_model", std::string("opencv_fisheye"));
  if (model == "opencv_fisheye") {
    read_fisheye_distortion(parameters["distortion_coeffs"], lens);
  } else if (model == "opencv_standard") {
    read_pinhole_distortion(parameters["distortion_coeffs"], lens);
  } else {
    profile["distortion_model"].complain("is " + excerpt(model) +
                                         "; choose one of opencv_fisheye, opencv_standard");
  }
  return lens;
}

/// A profile describes an anamorphic picture as it is once stretched. 0 stands for 1.
double stretch_in(const Value& profile, const char* key) {
  const double stretch = profile.get(key, 1.0);
  if (stretch != 0 && !(stretch >= 0.1 && stretch <= 10))
    profile[key].complain("must be from 0.1 to 10");
  return stretch != 0 ? stretch : 1;
}

Rig parse_gyroflow(Sources sources, const ImportHints& /*hints*/) {
  const Value profile = sources[0].root();
  const Value size = profile["calib_dimension"];
  Camera camera{.name = profile.get("name", std::string()),
                .width = size["w"].as<int>(),
                .height = size["h"].as<int>(),
                .lens = read_profile_lens(profile)};
  profile.blame([&] { check_camera(camera); });
  const auto stored = [&](int side, const char* key) {
    return std::max(static_cast<int>(std::lround(side / stretch_in(profile, key))), 1);
  };
  Rig rig{{resized(camera, stored(camera.width, "input_horizontal_stretch"),
                   stored(camera.height, "input_vertical_stretch"))}};
  profile.blame([&] { check_camera(rig.cameras[0]); });
  if (const auto zooms = profile.find("interpolations"); zooms && !zooms->keys().empty()) {
    warn(rig, "the profile's other focal lengths are ignored");
  }
  place_cameras(rig, {Pose{}});
  return rig;
}

bool is_gyroflow(const Source& source) { return source.root().find("fisheye_params").has_value(); }

}  // namespace

const Format gyroflow{"Gyroflow lens profile", Syntax::tree, is_gyroflow, parse_gyroflow};

}  // namespace seamline::formats
