// VideoStitch's and stitchEm's .ptv projects.
#include "core/rig/fitting_output.h"
#include "core/rig/formats/formats.h"
#include "core/rig/formats/painted_mask.h"
#include "core/rig/pose.h"
#include "core/rig/rig_rules.h"

namespace seamline::formats {
namespace {

using kernels::Axes;
using kernels::Double3;

/// A setting that may be a curve in time: a list of kind, frame and value for each keyframe.
std::optional<Value> first_value(const Value& owner, const char* key, Rig& rig) {
  std::optional<Value> value = owner.find(key);
  if (!value || !value->is_list()) return value;
  const std::vector<Value> items = value->items();
  const bool is_quaternion = items.size() == 4 && !items[2].is_list();
  if (is_quaternion) return value;
  if (items.size() < 3) value->complain("must be a value, or a curve of kind, frame and value");
  if (items.size() > 3)
    warn(rig, "'" + std::string(key) + "' changes with time; only its first keyframe is used");
  return items[2];
}

double first_number(const Value& owner, const char* key, double otherwise, Rig& rig) {
  const auto value = first_value(owner, key, rig);
  return value ? value->as<double>() : otherwise;
}

/// The panorama's axes in the rig's frame.
Axes read_orientation(const Value& pano, Rig& rig) {
  if (const auto steady = first_value(pano, "stabilization", rig);
      steady && std::abs(steady->numbers(4)[0]) != 1) {
    warn(rig, "stabilisation is ignored");
  }
  const auto value = first_value(pano, "global_orientation", rig);
  const auto [w, x, y, z] =
      value ? value->as<std::array<double, 4>>() : std::array{1.0, 0.0, 0.0, 0.0};
  const double sine = std::hypot(x, y, z);
  return turned_about(Double3{x, y, z} * (sine > 0 ? 2 * std::atan2(sine, w) / sine : 0));
}

/// One of a project's inputs.
class Input {
 public:
  Input(const Value& json, Rig& rig)
      : json_(json),
        geometry_(first_value(json, "geometries", rig).value_or(json)),
        rig_(rig),
        camera_{.width = json["width"].as<int>(), .height = json["height"].as<int>()} {}

  Camera to_camera(const Value& pano, const Axes& panorama) && {
    // A capture card's is an object.
    if (const auto reader = json_.find_any({"reader_config", "filename"});
        reader && reader->is_string()) {
      camera_.name = reader->as<std::string>();
    }
    camera_.input = input_named(rig_, camera_.name);
    // The reader skips so many frames.
    camera_.time_offset_frames = 0 - json_.get("frame_offset", 0.0);
    read_lens();
    read_pose(panorama);
    read_colour(pano);
    read_mask();
    if (!json_.get("enabled", true))
      warn(rig_, "inputs that are disabled are stitched all the same");
    if (json_.find("preprocessors")) warn(rig_, "preprocessors are ignored");
    json_.blame([&] { check_camera(camera_); });
    return std::move(camera_);
  }

 private:
  /// Old projects have the geometry in the input itself, partly under other names.
  [[nodiscard]] double number(const char* key, const char* old_key) const {
    return geometry_.get(key, geometry_.get(old_key, 0.0));
  }

  /// The part of the picture that the lens and the vignette are told against.
  [[nodiscard]] Box frame() const {
    if (camera_.crop && json_.get("relative_to_cropped_area", true)) return camera_.crop->box;
    return {0, 0, 1.0 * camera_.width, 1.0 * camera_.height};
  }

  void read_model() {
    const Value name = json_["proj"];
    const auto proj = name.as<std::string>();
    Lens& lens = camera_.lens;
    if (proj == "rectilinear" || proj == "equirectangular") {
      lens.model = proj;
    } else if (proj == "ff_fisheye" || proj == "circular_fisheye") {
      lens.model = "equidistant";
    } else if (proj == "ff_fisheye_opt" || proj == "circular_fisheye_opt") {
      lens = {.model = "omni", .shape = {1, 0}};
    } else {
      name.complain("is " + excerpt(proj) +
                    "; choose one of rectilinear, equirectangular, ff_fisheye, "
                    "circular_fisheye, ff_fisheye_opt, circular_fisheye_opt");
    }
    const bool circle = proj.starts_with("circular");
    if (circle || json_.find_any({"crop_left", "crop_top", "crop_right", "crop_bottom"})) {
      camera_.crop = {{json_.get("crop_left", 0.0), json_.get("crop_top", 0.0),
                       json_.get("crop_right", 1.0 * camera_.width),
                       json_.get("crop_bottom", 1.0 * camera_.height)},
                      circle};
    }
  }

  [[nodiscard]] double focal_length(double width) const {
    const auto fov = geometry_.find_any({"horizontalFov", "hfov"});
    if (!fov || geometry_.find("horizontalFocal")) return geometry_["horizontalFocal"].as<double>();
    const Lens& lens = camera_.lens;
    return width / 2 /
           radius_at(lens_model_named(lens.model), kernels::radians(fov->as<double>()) / 2,
                     {lens.shape[0], 0});
  }

  void read_lens() {
    read_model();
    const auto [left, top, right, bottom] = frame();
    Lens& lens = camera_.lens;
    lens.focal.x = focal_length(right - left);
    lens.focal.y = geometry_.get("verticalFocal", lens.focal.x);
    lens.centre = {(left + right - 1) / 2 + number("center_x", "dist_center_x"),
                   (top + bottom - 1) / 2 + number("center_y", "dist_center_y")};
    lens.ptlens = {number("distort_a", "lens_dist_a"), number("distort_b", "lens_dist_b"),
                   number("distort_c", "lens_dist_c")};

    // The distortion is either of the model's plane or of pixels.
    const bool of_plane = json_.get("useMeterDistortion", false);
    lens.ptlens_radius = of_plane ? lens.focal.x : std::min(right - left, bottom - top) / 2;
    const double unit = of_plane ? 1 : lens.focal.x;
    const auto term = [&](const char* key, int power) {
      return geometry_.get(key, 0.0) * std::pow(unit, power);
    };
    lens.tangential = {term("distort_p1", 1), term("distort_p2", 1)};
    lens.prism = {term("distort_s1", 1), term("distort_s2", 3), term("distort_s3", 1),
                  term("distort_s4", 3)};
    lens.tilt = {term("distort_tau1", 1), term("distort_tau2", 1)};
    if (!of_plane && lens.focal.x != lens.focal.y && lens.ptlens != Lens().ptlens) {
      warn(rig_, "distortion in pixels with two focal lengths is approximated");
    }
  }

  void read_pose(const Axes& panorama) {
    const Rotation rotation{geometry_["yaw"].as<double>(), geometry_["pitch"].as<double>(),
                            geometry_["roll"].as<double>()};
    const Axes axes = to_local(panorama, axes_of(rotation));
    const bool turned = panorama.x.x != 1 || panorama.y.y != 1;
    camera_.rotation = turned ? rotation_of(axes) : rotation;

    // Of the rig's centre, in the camera's frame.
    const Double3 translation{geometry_.get("translation_x", 0.0),
                              geometry_.get("translation_y", 0.0),
                              geometry_.get("translation_z", 0.0)};
    if (dot(translation, translation) == 0) return;
    if (!json_.find("geometries")) return warn(rig_, "viewpoint correction is ignored");
    const auto [x, y, z] = axes.to_world(translation * -1);
    camera_.position = {x, y, z};
  }

  void read_colour(const Value& pano) {
    const auto cast = [&](const char* key) {
      return first_number(json_, key, 1, rig_) * first_number(pano, key, 1, rig_);
    };
    Colour& colour = camera_.colour;
    const double green = cast("green_corr");
    const bool balanced = green > 0 && cast("red_corr") > 0 && cast("blue_corr") > 0;
    if (!balanced)
      warn(rig_,
           "the white balance of " + excerpt(camera_.name) + " is not above 0, and is ignored");
    colour.exposure = first_number(json_, "ev", 0, rig_) + first_number(pano, "ev", 0, rig_);
    if (balanced) {
      colour.exposure -= std::log2(green);
      colour.red = cast("red_corr") / green;
      colour.blue = cast("blue_corr") / green;
    }

    const auto [left, top, right, bottom] = frame();
    const double square = std::pow(
        std::hypot(camera_.width, camera_.height) / std::hypot(right - left, bottom - top), 2);
    colour.vignette = {json_.get("vign_a", 1.0), json_.get("vign_b", 0.0) * square,
                       json_.get("vign_c", 0.0) * std::pow(square, 2),
                       json_.get("vign_d", 0.0) * std::pow(square, 3)};
    colour.vignette_shift = {json_.get("vign_x", 0.0), json_.get("vign_y", 0.0)};
    if (json_.get("emor_a", 0.0) != 0 || json_.get("gamma", 1.0) != 1 ||
        json_.find("response_curve")) {
      warn(rig_, "the response curve is ignored: exposure uses BT.709's");
    }
  }

  void read_mask() {
    const auto data = json_.get("mask_data", std::string());
    if (data.empty()) return;
    if (data.starts_with("file:"))
      return warn(rig_, "the mask in " + excerpt(data) + " is ignored");
    camera_.masks = json_["mask_data"].blame(
        [&] { return read_painted_mask(data, camera_.width, camera_.height); });
    if (json_.get("no_delete_masked_pixels", false)) {
      warn(rig_, "no_delete_masked_pixels is ignored: what is masked is never shown");
    }
  }

  const Value& json_;
  Value geometry_;
  Rig& rig_;
  Camera camera_;
};

Output read_pano(const Value& pano, Rig& rig) {
  auto projection = pano["proj"].as<std::string>();
  if (projection.ends_with("cubemap")) {
    warn(rig, "the cubemap is ignored: the panorama is equirectangular, until `projection` is set");
    return natural_output(rig.cameras);
  }
  if (projection.ends_with("_fisheye")) projection = "fisheye";
  const Output output{projection, pano["width"].as<int>(), pano["height"].as<int>(),
                      pano["hfov"].as<double>()};
  pano.blame([&] { check_output(output); });
  for (const char* key : {"pad_top", "pad_bottom", "spherescale"}) {
    if (pano.get(key, 0.0) != 0) warn(rig, "'" + std::string(key) + "' is ignored");
  }
  if (const auto seams = pano.find("merger_mask"); seams && seams->get("enable", false)) {
    warn(rig, "the seams in 'merger_mask' are ignored");
  }
  if (pano.find("overlays")) warn(rig, "overlays are ignored");
  return output;
}

Rig parse_videostitch(Sources sources, const ImportHints& /*hints*/) {
  const Value root = sources[0].root();
  const Value pano = root["pano"];
  Rig rig;
  if (root.find_any({"merger", "output", "audio_pipe"})) {
    warn(rig, "the blending, audio and encoder settings are ignored");
  }
  const Axes panorama = read_orientation(pano, rig);
  for (const Value& input : pano["inputs"].items()) {
    if (!input.get("video_enabled", true)) continue;
    input.blame([&] { check_camera_count(rig.cameras.size() + 1); });
    rig.cameras.push_back(Input(input, rig).to_camera(pano, panorama));
  }
  check_camera_count(rig.cameras.size());
  rig.output = read_pano(pano, rig);
  return rig;
}

bool is_videostitch(const Source& source) { return source.root().find("pano").has_value(); }

}  // namespace

const Format videostitch{"VideoStitch .ptv", Syntax::tree, is_videostitch, parse_videostitch};

}  // namespace seamline::formats
