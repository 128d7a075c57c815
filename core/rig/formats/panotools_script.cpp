#include "core/rig/formats/panotools_script.h"

#include <algorithm>
#include <cmath>

#include "core/rig/formats/formats.h"
#include "core/rig/rig_rules.h"

namespace seamline::formats {
namespace {

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

}  // namespace

bool is_line_of(char letter, std::string_view line) {
  return line.size() > 1 && line[0] == letter && blanks.find(line[1]) != std::string_view::npos;
}

ScriptLine::ScriptLine(int line_number, std::string_view line) : number(line_number) {
  constexpr std::size_t most_fields = 200;
  take(line, 1);
  while (!(line = skip_blanks(line)).empty() && line[0] != '#') {
    const std::string_view key =
        take(line, std::ranges::find_if_not(line, is_letter) - line.begin());
    std::string_view value;
    if (line.starts_with('"')) {
      take(line, 1);
      value = take(line, line.find('"'));
      if (take(line, 1).empty()) {
        throw LineError(number, "the quotes of " + excerpt(key) + " are not closed");
      }
    } else {
      value = take(line, line.find_first_of(blanks));
    }
    if (key.empty()) throw LineError(number, excerpt(value) + " has no name before it");
    last_key = key;
    const auto [held, is_new] = fields.emplace(key, value);
    if (!is_new && held->second != value) {
      throw LineError(number, excerpt(key) + " is given twice, with different values");
    }
    if (fields.size() > most_fields) throw LineError(number, "the line has too many fields");
  }
}

std::optional<std::string_view> ScriptLine::find(std::string_view key) const {
  const auto found = fields.find(key);
  return found == fields.end() ? std::nullopt : std::optional(found->second);
}

Box to_box(std::string_view key, std::string_view value) {
  const std::vector<double> sides = to_numbers(key, value, ',');
  if (sides.size() != 4) {
    refuse_rig("the crop " + std::string(key) + " needs four numbers: left,right,top,bottom");
  }
  return {sides[0], sides[2], sides[1], sides[3]};
}

std::string_view required(std::optional<std::string_view> value, const char* what) {
  if (!value) refuse_rig(std::string("the line has no ") + what);
  return *value;
}

void warn_of_unknown(Rig& rig, const ScriptLine& line, std::string_view known) {
  for (const auto& [key, value] : line.fields) {
    if (known.find(std::string(" ").append(key).append(" ")) != std::string_view::npos) continue;
    // Read as a name, "ynan" or "yO.5" would leave the yaw at 0 without a word.
    if (value.empty() || value[0] == '.') {
      throw LineError(line.number, excerpt(std::string(key).append(value)) + " is not a field");
    }
    warn(rig, "the field " + excerpt(key) + " is ignored");
  }
}

Output read_panorama_line(const ScriptLine& line) {
  const int type = to_integer("f", required(line.find("f"), "projection (f)"));
  const auto* found = std::ranges::find(panorama_types, type, &PanoramaType::number);
  if (found == panorama_types.end()) {
    refuse_rig(
        "the panorama's projection f" + std::to_string(type) +
        " is not supported; choose one of f0 to f5, f16 and f19, such as equirectangular (f2)");
  }
  Output output{.projection = found->projection,
                .width = to_integer("w", required(line.find("w"), "width (w)")),
                .height = to_integer("h", required(line.find("h"), "height (h)")),
                .fov = to_number("v", required(line.find("v"), "field of view (v)"))};
  if (const auto crop = line.find("S")) output.crop = to_box("S", *crop);
  check_output(output);
  return output;
}

int ImageLines::owner(int image, std::string_view key) const {
  for (std::size_t hops = 0; hops <= size(); ++hops) {
    const auto value = at(image).find(key);
    if (!value || !value->starts_with('=')) return image;
    image = to_integer(std::string(key) + "=", value->substr(1));
    if (image < 0 || image >= std::ssize(*this)) {
      refuse_rig(excerpt(key) + " is linked to image " + std::to_string(image) +
                 ", which does not exist");
    }
  }
  refuse_rig("the links of " + excerpt(key) + " go round in a circle");
}

std::optional<std::string_view> ImageLines::field(int image, std::string_view key) const {
  return at(owner(image, key)).find(key);
}

double ImageLines::number(int image, std::string_view key, double otherwise) const {
  const ScriptLine& line = at(owner(image, key));
  const auto value = line.find(key);
  return value ? at_line(line.number, [&] { return to_number(key, *value); }) : otherwise;
}

const LensType& ImageLines::lens_type(int image) const {
  const int type = to_integer("f", required(field(image, "f"), "lens type (f)"));
  const auto* found = std::ranges::find(lens_types, type, &LensType::number);
  if (found == lens_types.end()) {
    refuse_rig("the lens type f" + std::to_string(type) +
               " is unknown; Hugin's are f0 to f4, f8, f10, f20 and f21");
  }
  return *found;
}

Lens ImageLines::lens(int image, int width, int height) const {
  const double fov = to_number("v", required(field(image, "v"), "field of view (v)"));
  const std::string model = lens_type(image).model;
  // An orthographic picture may be wider than its circle: Hugin unfolds the sine past 180 degrees.
  const bool unfolded = model == "orthographic" && fov > 180 && fov < 1e4;
  Lens lens = lens_with_fov(model, unfolded ? 180 : fov, width, height);
  if (unfolded) {
    const double turns = std::ceil((fov - 180) / 360);
    const double radii = 2 * turns + std::sin(kernels::radians(fov / 2 - 180 * turns));
    lens.focal = {lens.focal.x / radii, lens.focal.y / radii};
  }
  lens.ptlens = {number(image, "a"), number(image, "b"), number(image, "c")};
  lens.shear = {number(image, "g") / height, number(image, "t") / width};
  // PanoTools shears after it shifts.
  lens.centre.x += number(image, "d") + lens.shear.x * number(image, "e");
  lens.centre.y += number(image, "e") + lens.shear.y * number(image, "d");
  return lens;
}

}  // namespace seamline::formats
