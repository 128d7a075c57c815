// PTGui's .pts projects from version 11.
#include "core/rig/fitting_output.h"
#include "core/rig/formats/formats.h"
#include "core/rig/formats/painted_mask.h"
#include "core/rig/rig_rules.h"
#include "seamline/plane.h"

namespace seamline::formats {
namespace {

bool any_is_set(const Value& value, std::initializer_list<const char*> keys) {
  return std::ranges::any_of(keys, [&](const char* key) { return value.get(key, 0.0) != 0; });
}

Value params_of(const Value& value) { return value.find("params").value_or(value); }

/// A picture, with the settings that it has of its own or from its lens.
class Image {
 public:
  Image(const Value& project, const Value& group) : project_(project), group_(group) {
    const auto [width, height] = group["size"].as<std::array<int, 2>>();
    camera_.width = width;
    camera_.height = height;
  }

  Camera to_camera(Rig& rig) && {
    read_lens(setting("individuallens", "lens"), rig);
    const Value position = params_of(group_["position"]);
    camera_.rotation = {position["yaw"].as<double>(), position["pitch"].as<double>(),
                        position["roll"].as<double>()};
    if (any_is_set(position, {"vpx", "vpy", "vpd"})) warn(rig, "viewpoint correction is ignored");
    if (any_is_set(setting("individualshear", "shear"), {"hshear", "vshear"}))
      warn(rig, "PTGui's shear is ignored");
    if (const auto photometric = global_lens().find("photometric")) {
      const auto vignette = photometric->find("vignettingcoefficients");
      if (vignette && !vignette->items().empty()) warn(rig, "PTGui's vignetting is ignored");
    }
    read_file(rig);
    return std::move(camera_);
  }

 private:
  [[nodiscard]] Value global_lens() const {
    const std::vector<Value> lenses = project_["globallenses"].items();
    const int index = group_["globallens"].as<int>();
    if (index < 0 || index >= std::ssize(lenses)) group_["globallens"].complain("names no lens");
    return lenses[index];
  }

  [[nodiscard]] Value setting(const char* individual, const char* global) const {
    const auto own = group_.find(individual);
    return params_of(own ? *own : global_lens()[global]);
  }

  [[nodiscard]] double diagonal() const { return std::hypot(camera_.width, camera_.height); }

  /// In pixels. PTGui's are fractions of the diagonal, along the sides of the sensor held level.
  [[nodiscard]] Point offset(const Value& value) const {
    const double along = value["longside"].as<double>() * diagonal();
    const double across = value["shortside"].as<double>() * diagonal();
    if (camera_.width >= camera_.height) return {along, across};
    const bool clockwise = project_.get("portraitcameraorientation", std::string()) == "clockwise";
    return clockwise ? Point{-across, along} : Point{across, -along};
  }

  void read_lens(const Value& json, Rig& rig) {
    json.expect_fields(
        {"projection", "fisheyefactor", "focallength", "theoreticalfocallength", "cropcircleradius",
         "cropcenteroffset", "a", "b", "c", "sensordiagonal", "mirrored"},
        rig);
    if (json.get("mirrored", false))
      json.complain("is mirrored, which Seamline's lenses cannot be");
    Lens& lens = camera_.lens;
    lens.model = json["projection"].as<std::string>();
    const bool circular = lens.model == "circularfisheye";
    if (lens.model.ends_with("fisheye")) {
      lens.shape = {json.get("fisheyefactor", 0.0), 0};
      lens.model = lens.shape[0] == 0 ? "equidistant" : "general";
    }
    const double pixels_per_mm = diagonal() / json["sensordiagonal"].as<double>();
    const double focal = json["focallength"].as<double>() * pixels_per_mm;
    lens.focal = {focal, focal};
    lens.ptlens = {json.get("a", 0.0), json.get("b", 0.0), json.get("c", 0.0)};

    Point middle{camera_.width / 2.0, camera_.height / 2.0};
    if (circular && json.find("cropcircleradius")) {
      const auto own = group_.find("individualcropcenter");
      const Point moved = offset(own ? params_of(*own) : json["cropcenteroffset"]);
      middle = {middle.x + moved.x, middle.y + moved.y};
      const double radius = json["cropcircleradius"].as<double>() * pixels_per_mm;
      camera_.crop = {{std::round(middle.x - radius), std::round(middle.y - radius),
                       std::round(middle.x + radius), std::round(middle.y + radius)},
                      true};
      lens.ptlens_radius = radius;
    }
    const Point shift = offset(setting("individualshift", "shift"));
    lens.centre = {middle.x - 0.5 + shift.x, middle.y - 0.5 + shift.y};
  }

  void read_file(Rig& rig) {
    const std::vector<Value> files = group_["images"].items();
    if (files.empty()) group_["images"].complain("is empty");
    if (files.size() > 1) warn(rig, "of each bracketed set, only the first image is a camera");
    camera_.name = files[0].get("filename", std::string());
    camera_.input = input_named(rig, camera_.name);
    if (!files[0].get("include", true))
      warn(rig, "images that are left out in PTGui are stitched all the same");
    if (const auto photometric = files[0].find("photometric")) {
      camera_.colour.exposure = photometric->get("exposureoffset", 0.0);
      if (photometric->find("whitepoint") || any_is_set(*photometric, {"flare"})) {
        warn(rig, "PTGui's white balance and flare are ignored");
      }
    }
  }

  const Value& project_;
  const Value& group_;
  Camera camera_;
};

std::vector<Mask> read_masks(const Value& root, const Value& id, const Camera& camera) {
  for (const Value& asset : root["assets"].items()) {
    if (asset["id"].as<std::string>() != id.as<std::string>()) continue;
    return asset.blame([&] {
      return read_painted_mask(asset["data"].as<std::string>(), camera.width, camera.height);
    });
  }
  id.complain("names no asset");
}

/// Half the width and height that fields of view span on a projection's plane.
Point half_spans(const std::string& projection, double hfov, double vfov) {
  const kernels::LensModel model = lens_of(projection_named(projection));
  const double up = kernels::radians(vfov) / 2;
  const double across = radius_at(model, kernels::radians(hfov) / 2);
  if (projection == "cylindrical") return {across, std::tan(up)};
  return {across, projection == "mercator" ? std::asinh(std::tan(up)) : radius_at(model, up)};
}

/// PTGui stores a share of the natural size, or a count of pixels, and not the size.
Output read_panorama_params(const Value& project, Rig& rig) {
  const Value json = project["panoramaparams"];
  Output output{.projection = json["projection"].as<std::string>(),
                .fov = json["hfov"].as<double>()};
  if (output.projection.starts_with("circular") || output.projection.starts_with("fullframe")) {
    output.projection = "fisheye";
  } else if (std::ranges::count(
                 std::array<std::string_view, 5>{"equirectangular", "cylindrical", "rectilinear",
                                                 "stereographic", "mercator"},
                 output.projection) == 0) {
    warn(rig, "the projection " + excerpt(output.projection) +
                  " is ignored: the panorama is equirectangular");
    return fitting_output(rig.cameras);
  }
  const Point half = half_spans(output.projection, output.fov, json["vfov"].as<double>());
  if (!(half.x > 0 && half.y > 0)) json.complain("has an impossible field of view");
  const Value size = project.find("outputsize").value_or(json);
  double scale =
      natural_output(rig.cameras).height / kernels::pi * size.get("fractionofoptimumsize", 1.0);
  if (size.find("pixels")) scale = std::sqrt(size["pixels"].as<double>() / (4 * half.x * half.y));
  if (!(scale > 0)) size.complain("must be above 0");
  scale = std::min(scale, max_frame_side / 2.0 / std::max(half.x, half.y));
  if (!(half.x * scale <= max_frame_side && half.y * scale <= max_frame_side))
    json.complain("has an impossible field of view");
  output.width = 4 * static_cast<int>(std::round(half.x * scale / 2));
  output.height = 2 * static_cast<int>(std::round(output.width * half.y / half.x / 2));
  output.crop = crop_to_fractions(output, json.get("outputcrop", Box{0, 0, 1, 1}));
  json.blame([&] { check_output(output); });
  return output;
}

Rig parse_ptgui_json(Sources sources, const ImportHints& /*hints*/) {
  const Value root = sources[0].root();
  const Value project = root["project"];
  const std::vector<Value> groups = project["imagegroups"].items();
  project["imagegroups"].blame([&] { check_camera_count(groups.size()); });
  Rig rig;
  for (const Value& group : groups) {
    Camera camera = Image(project, group).to_camera(rig);
    if (const auto mask = group.find("maskbitmap")) camera.masks = read_masks(root, *mask, camera);
    group.blame([&] { check_camera(camera); });
    rig.cameras.push_back(std::move(camera));
  }
  rig.output = read_panorama_params(project, rig);
  return rig;
}

bool is_ptgui_json(const Source& source) {
  const auto project = source.root().find("project");
  return project && project->is_map();
}

}  // namespace

const Format ptgui_json{"PTGui .pts from version 11", Syntax::tree, is_ptgui_json,
                        parse_ptgui_json};

}  // namespace seamline::formats
