// Seamline's own format, which docs/rigs.md describes.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/rig/body.h"
#include "core/rig/field.h"
#include "core/rig/fitting_output.h"
#include "core/rig/formats/formats.h"
#include "core/rig/rig_rules.h"

namespace seamline {
namespace formats {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr int format_version = 1;

/// Calls visit(name, numbers) for each of a lens's kinds of distortion.
template <class AnyLens, class Visit>
void for_each_distortion(AnyLens& lens, Visit&& visit) {
  visit("ptlens", lens.ptlens);
  visit("radial", lens.radial);
  visit("rational", lens.rational);
  visit("tangential", lens.tangential);
  visit("prism", lens.prism);
  visit("tilt", lens.tilt);
}

Lens read_lens(const Value& json, const Camera& camera, Rig& rig) {
  json.expect_fields({"model", "fov", "focal", "centre", "shape", "ptlens", "ptlens_radius",
                      "radial", "rational", "tangential", "prism", "tilt", "shear"},
                     rig);
  const auto fov = json.find("fov");
  if (fov.has_value() == json.find("focal").has_value()) {
    json.complain("needs either 'fov' or 'focal'");
  }
  Lens lens{.model = json["model"].as<std::string>(),
            .centre = {(camera.width - 1) / 2.0, (camera.height - 1) / 2.0}};
  const std::size_t shape_size =
      json.blame([&] { return kind_of(lens_model_named(lens.model)).shape_size; });
  if (fov) {
    lens = json.blame(
        [&] { return lens_with_fov(lens.model, fov->as<double>(), camera.width, camera.height); });
  }
  if (shape_size > 0 || json.find("shape")) {
    std::ranges::copy(json["shape"].numbers(shape_size), lens.shape.begin());
  }
  json.read("focal", lens.focal);
  json.read("centre", lens.centre);
  for_each_distortion(lens, [&](const char* name, auto& numbers) { json.read(name, numbers); });
  json.read("ptlens_radius", lens.ptlens_radius);
  json.read("shear", lens.shear);
  return lens;
}

Mask read_mask(const Value& json, Rig& rig) {
  json.expect_fields({"type", "points"}, rig);
  Mask mask{.include = json["type"].chooses("exclude", "include")};
  for (const Value& point : json["points"].items()) mask.polygon.push_back(point.as<Point>());
  return mask;
}

Camera read_camera(const Value& json, Rig& rig) {
  json.expect_fields({"name", "input", "size", "lens", "rotation", "position", "mosaic", "crop",
                      "masks", "colour", "time_offset", "time_offset_frames"},
                     rig);
  const auto [width, height] = json["size"].as<std::array<int, 2>>();
  Camera camera{.input = rig.input_count(), .width = width, .height = height};
  json.read("name", camera.name);
  json.read("input", camera.input);
  camera.lens = read_lens(json["lens"], camera, rig);
  if (const auto rotation = json.find("rotation")) {
    rotation->expect_fields({"yaw", "pitch", "roll"}, rig);
    rotation->read("yaw", camera.rotation.yaw);
    rotation->read("pitch", camera.rotation.pitch);
    rotation->read("roll", camera.rotation.roll);
  }
  json.read("position", camera.position);
  if (const auto mosaic = json.find("mosaic")) {
    mosaic->expect_fields({"offset", "plane_yaw", "plane_pitch"}, rig);
    Mosaic plane{(*mosaic)["offset"].as<std::array<double, 3>>()};
    mosaic->read("plane_yaw", plane.plane_yaw);
    mosaic->read("plane_pitch", plane.plane_pitch);
    camera.mosaic = plane;
  }
  if (const auto crop = json.find("crop")) {
    crop->expect_fields({"shape", "box"}, rig);
    camera.crop = {(*crop)["box"].as<Box>(), (*crop)["shape"].chooses("rectangle", "circle")};
  }
  if (const auto masks = json.find("masks")) {
    for (const Value& mask : masks->items()) camera.masks.push_back(read_mask(mask, rig));
  }
  if (const auto colour = json.find("colour")) {
    colour->expect_fields({"exposure", "red", "blue", "vignette", "vignette_shift"}, rig);
    colour->read("exposure", camera.colour.exposure);
    colour->read("red", camera.colour.red);
    colour->read("blue", camera.colour.blue);
    colour->read("vignette", camera.colour.vignette);
    colour->read("vignette_shift", camera.colour.vignette_shift);
  }
  json.read("time_offset", camera.time_offset);
  json.read("time_offset_frames", camera.time_offset_frames);
  json.blame([&] { check_camera(camera); });
  return camera;
}

Output read_output(const Value& json, Rig& rig) {
  json.expect_fields({"projection", "size", "fov", "crop", "span"}, rig);
  const auto [width, height] = json["size"].as<std::array<int, 2>>();
  Output output{.width = width, .height = height};
  json.read("projection", output.projection);
  json.read("fov", output.fov);
  json.read("crop", output.crop);
  json.read("span", output.span);
  if (is_top_down(output) && json.find("fov"))
    warn(rig, "the output's 'fov' is ignored: a top-down view has a 'span', in metres");
  json.blame([&] { check_output(output); });
  return output;
}

Rig parse_seamline_json(Sources sources, const ImportHints& /*hints*/) {
  const Value json = sources[0].root();
  const int version = json["version"].as<int>();
  if (version < 1 || version > format_version) {
    refuse_rig("the rig is of version " + std::to_string(version) + ", and this Seamline reads " +
               "up to version " + std::to_string(format_version));
  }
  Rig rig;
  json.expect_fields({"version", "cameras", "output", "field", "ground", "body"}, rig);
  const std::vector<Value> cameras = json["cameras"].items();
  check_camera_count(cameras.size());
  for (const Value& camera : cameras) rig.cameras.push_back(read_camera(camera, rig));
  const auto output = json.find("output");
  rig.output = output ? read_output(*output, rig) : natural_output(rig.cameras);
  if (const auto field = json.find("field")) {
    for (const Value& corner : field->items()) {
      const auto [yaw, pitch] = corner.as<std::array<double, 2>>();
      rig.field.push_back({yaw, pitch});
    }
    field->blame([&] { return Field(rig.field); });
  }
  json.read("ground", rig.ground);
  if (const auto body = json.find("body")) {
    std::vector<Point>& corners = rig.body.emplace();
    for (const Value& corner : body->items()) corners.push_back(corner.as<Point>());
    if (!corners.empty()) body->blame([&] { return Body(corners); });
  }
  if (const auto ground = json.find("ground")) ground->blame([&] { check_ground(rig); });
  return rig;
}

bool is_seamline_json(const Source& source) {
  return source.root().find_any({"cameras", "version"}).has_value();
}

OrderedJson list(const Point& point) { return {point.x, point.y}; }
OrderedJson list(const Box& box) { return {box.left, box.top, box.right, box.bottom}; }

OrderedJson write_lens(const Lens& lens) {
  OrderedJson json = {
      {"model", lens.model}, {"focal", list(lens.focal)}, {"centre", list(lens.centre)}};
  for (int i = 0; i < kind_of(lens_model_named(lens.model)).shape_size; ++i) {
    json["shape"].push_back(lens.shape[i]);
  }
  for_each_distortion(lens, [&](const char* name, const auto& numbers) {
    if (std::ranges::count(numbers, 0.0) < std::ssize(numbers)) json[name] = numbers;
  });
  if (lens.ptlens_radius != 0) json["ptlens_radius"] = lens.ptlens_radius;
  if (lens.shear.x != 0 || lens.shear.y != 0) json["shear"] = list(lens.shear);
  return json;
}

OrderedJson write_camera(const Camera& camera) {
  const auto& [yaw, pitch, roll] = camera.rotation;
  OrderedJson json = {{"name", camera.name},
                      {"input", camera.input},
                      {"size", {camera.width, camera.height}},
                      {"lens", write_lens(camera.lens)},
                      {"rotation", {{"yaw", yaw}, {"pitch", pitch}, {"roll", roll}}}};
  if (camera.position) json["position"] = *camera.position;
  if (camera.mosaic) {
    json["mosaic"] = {{"offset", camera.mosaic->offset},
                      {"plane_yaw", camera.mosaic->plane_yaw},
                      {"plane_pitch", camera.mosaic->plane_pitch}};
  }
  if (camera.crop) {
    json["crop"] = {{"shape", camera.crop->circle ? "circle" : "rectangle"},
                    {"box", list(camera.crop->box)}};
  }
  for (const Mask& mask : camera.masks) {
    OrderedJson points = OrderedJson::array();
    for (const Point& point : mask.polygon) points.push_back(list(point));
    json["masks"].push_back({{"type", mask.include ? "include" : "exclude"}, {"points", points}});
  }
  const auto& [exposure, red, blue, vignette, shift] = camera.colour;
  if (exposure != 0) json["colour"]["exposure"] = exposure;
  if (red != 1) json["colour"]["red"] = red;
  if (blue != 1) json["colour"]["blue"] = blue;
  if (vignette != Colour().vignette) json["colour"]["vignette"] = vignette;
  if (shift.x != 0 || shift.y != 0) json["colour"]["vignette_shift"] = list(shift);
  if (camera.time_offset != 0) json["time_offset"] = camera.time_offset;
  if (camera.time_offset_frames != 0) json["time_offset_frames"] = camera.time_offset_frames;
  return json;
}

}  // namespace

const Format seamline_json{"Seamline .json", Syntax::tree, is_seamline_json, parse_seamline_json};

}  // namespace formats

std::string to_json(const Rig& rig) {
  using formats::OrderedJson;
  check_rig(rig);
  OrderedJson output = {{"projection", rig.output.projection},
                        {"size", {rig.output.width, rig.output.height}}};
  if (!is_top_down(rig.output)) output["fov"] = rig.output.fov;
  if (rig.output.span != 0) output["span"] = rig.output.span;
  if (rig.output.crop) output["crop"] = formats::list(*rig.output.crop);
  OrderedJson json = {{"version", formats::format_version}, {"output", output}};
  if (rig.ground) json["ground"] = *rig.ground;
  if (rig.body) {
    json["body"] = OrderedJson::array();
    for (const Point& corner : *rig.body) json["body"].push_back(formats::list(corner));
  }
  for (const Camera& camera : rig.cameras) json["cameras"].push_back(formats::write_camera(camera));
  for (const auto& [yaw, pitch] : rig.field) json["field"].push_back({yaw, pitch});
  // Names come from other programs' files, in any encoding.
  return json.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
}

}  // namespace seamline
