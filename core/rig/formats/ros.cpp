// ROS's camera_info: as the calibrator saves it, or as the message prints. One file a camera.
#include "core/rig/formats/camera_matrix.h"
#include "core/rig/formats/formats.h"
#include "core/rig/rig_rules.h"

namespace seamline::formats {
namespace {

Value field(const Value& yaml, const char* saved, const char* ros1, const char* ros2) {
  const auto found = yaml.find_any({saved, ros1, ros2});
  return found ? *found : yaml[saved];
}

Lens read_lens(const Value& yaml, Rig& rig) {
  Lens lens = read_camera_matrix(field(yaml, "camera_matrix", "K", "k"));
  const Value coefficients = field(yaml, "distortion_coefficients", "D", "d");
  if (!yaml.find("distortion_model") && read_matrix(coefficients).size() != 4) {
    warn(rig, "there is no distortion_model, so the lens is a pinhole's, as in ROS");
    read_pinhole_distortion(coefficients, lens);
    return lens;
  }
  const Value name = yaml["distortion_model"];
  const auto model = name.as<std::string>();
  if (model == "plumb_bob" || model == "rational_polynomial") {
    read_pinhole_distortion(coefficients, lens);
  } else if (model == "equidistant" || model == "fisheye") {
    read_fisheye_distortion(coefficients, lens);
  } else {
    name.complain("is " + excerpt(model) +
                  "; choose one of plumb_bob, rational_polynomial, equidistant");
  }
  return lens;
}

/// In the frame of the rectified pair.
Pose read_pose(const Value& yaml) {
  Pose pose;
  if (const auto value = yaml.find_any({"rectification_matrix", "R", "r"})) {
    const std::vector<double> r = read_matrix(*value, 3, 3);
    // A single camera may leave it unset.
    if (std::ranges::count(r, 0.0) < 9)
      pose.axes = to_local(axes_from_rows(r, 3, *value), pose.axes);
  }
  if (const auto value = yaml.find_any({"projection_matrix", "P", "p"})) {
    const std::vector<double> p = read_matrix(*value, 3, 4);
    if (p[0] != 0 && p[5] != 0) pose.position = {-p[3] / p[0], -p[7] / p[5], 0};
  }
  return pose;
}

Camera read_camera(const Value& yaml, const ImportHints& hints, Rig& rig) {
  yaml.expect_fields({"image_width",
                      "image_height",
                      "camera_name",
                      "camera_matrix",
                      "distortion_model",
                      "distortion_coefficients",
                      "rectification_matrix",
                      "projection_matrix",
                      "header",
                      "width",
                      "height",
                      "K",
                      "D",
                      "R",
                      "P",
                      "k",
                      "d",
                      "r",
                      "p",
                      "binning_x",
                      "binning_y",
                      "roi"},
                     rig);
  Camera camera{.name = yaml.get("camera_name", std::string()),
                .width = yaml.get("image_width", yaml.get("width", hints.width)),
                .height = yaml.get("image_height", yaml.get("height", hints.height)),
                .lens = read_lens(yaml, rig)};
  if (camera.width == 0 || camera.height == 0) {
    yaml.complain(
        "has no image_width and image_height; give them with `seamline convert --size WxH`");
  }
  if (const auto region = yaml.find("roi"); region && region->get("width", 0) != 0) {
    warn(rig, "the region of interest is ignored: the rig is for the whole sensor");
  }
  yaml.blame([&] { check_camera(camera); });
  return camera;
}

Rig parse_ros(Sources sources, const ImportHints& hints) {
  check_camera_count(sources.size());
  Rig rig;
  std::vector<Pose> poses;
  int at_origin = 0;
  for (const Source& source : sources) {
    rig.cameras.push_back(read_camera(source.root(), hints, rig));
    const Pose& pose = poses.emplace_back(read_pose(source.root()));
    at_origin += dot(pose.position, pose.position) == 0 ? 1 : 0;
  }
  if (at_origin > 1) {
    warn(rig,
         "the files do not say how the cameras stand to each other, so they all look ahead; "
         "`seamline calibrate --rig` finds their rotations");
  } else if (at_origin == 0 && sources.size() == 1) {
    warn(rig, "this is one camera of a stereo pair; `seamline convert LEFT RIGHT` joins the two");
  }
  place_cameras(rig, poses);
  return rig;
}

/// OpenCV's files use some of the same names, but give each matrix a type, `dt`.
bool is_ros(const Source& source) {
  const Value root = source.root();
  const auto matrix = root.find_any({"camera_matrix", "K", "k"});
  if (!matrix) return root.find("distortion_model").has_value();
  if (matrix->find("dt")) return root.find("distortion_model") && root.find("projection_matrix");
  return root.find_any({"distortion_model", "projection_matrix", "camera_name"}).has_value();
}

}  // namespace

const Format ros{"ROS camera_info", Syntax::tree, is_ros, parse_ros, true};

}  // namespace seamline::formats
