#include "core/rig/formats/hugin_export.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/rig/fitting_output.h"
#include "core/rig/formats/hugin_lens.h"
#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"

namespace seamline::formats {
namespace {

/// With no exponent, whose `e` other readers may take for the next field.
std::string decimal(double number) {
  std::array<char, 400> text{};
  if (std::abs(number) < 1e-14) number = 0;
  return {text.data(),
          std::to_chars(text.begin(), text.end(), number, std::chars_format::fixed).ptr};
}

std::string fields(std::initializer_list<std::pair<const char*, double>> fields) {
  std::string text;
  for (const auto& [key, number] : fields) text.append(" ").append(key).append(decimal(number));
  return text;
}

std::string crop_field(const Box& box) {
  std::string text = " S";
  for (const double side : {box.left, box.right, box.top, box.bottom})
    text += decimal(std::round(side)) + ",";
  text.pop_back();
  return text;
}

std::string panorama_line(const Rig& rig, std::vector<std::string>& warnings) {
  Output output = rig.output;
  const auto type_of = [&] {
    return std::ranges::find_if(panorama_types, [&](const PanoramaType& type) {
      return type.projection == output.projection;
    });
  };
  if (type_of() == panorama_types.end()) {
    warnings.push_back("Hugin has no " + output.projection + " panorama, so it is equirectangular");
    output = natural_output(rig.cameras);
  }
  return "p" +
         fields({{"f", type_of()->number},
                 {"w", output.width},
                 {"h", output.height},
                 {"v", output.fov}}) +
         " E0 R0" + (output.crop ? crop_field(*output.crop) : "") + " n\"TIFF_m c:LZW r:CROP\"\n";
}

/// A file name for each input. Hugin's images are one input just where their names are the same.
std::vector<std::string> input_names(const Rig& rig) {
  std::vector<std::string> names;
  for (int input = 0; input < rig.input_count(); ++input) {
    std::string name = std::ranges::find(rig.cameras, input, &Camera::input)->name;
    std::ranges::replace_if(name, [](unsigned char c) { return c == '"' || c < ' '; }, '_');
    if (name.empty()) name = "cam" + std::to_string(input) + ".jpg";
    while (std::ranges::count(names, name) > 0) name.insert(0, std::to_string(input) + "-");
    names.push_back(name);
  }
  return names;
}

std::string image_line(const Camera& camera, const HuginLens& hugin, const std::string& name) {
  const Lens& lens = hugin.lens;
  // Hugin shears after it shifts.
  const double x = lens.centre.x - (camera.width - 1) / 2.0;
  const double y = lens.centre.y - (camera.height - 1) / 2.0;
  const double determinant = 1 - lens.shear.x * lens.shear.y;
  const Mosaic mosaic = camera.mosaic.value_or(Mosaic());
  const Colour& colour = camera.colour;
  return "i" +
         fields({{"w", camera.width},
                 {"h", camera.height},
                 {"f", hugin.type->number},
                 {"v", hugin.fov}}) +
         fields({{"y", camera.rotation.yaw},
                 {"p", camera.rotation.pitch},
                 {"r", camera.rotation.roll}}) +
         fields({{"a", lens.ptlens[0]}, {"b", lens.ptlens[1]}, {"c", lens.ptlens[2]}}) +
         fields({{"d", (x - lens.shear.x * y) / determinant},
                 {"e", (y - lens.shear.y * x) / determinant}}) +
         fields({{"g", lens.shear.x * camera.height}, {"t", lens.shear.y * camera.width}}) +
         fields(
             {{"TrX", mosaic.offset[0]}, {"TrY", mosaic.offset[1]}, {"TrZ", -mosaic.offset[2]}}) +
         fields({{"Tpy", mosaic.plane_yaw}, {"Tpp", mosaic.plane_pitch}}) +
         fields({{"Eev", colour.exposure}, {"Er", colour.red}, {"Eb", colour.blue}}) +
         fields(
             {{"Va", colour.vignette[0]}, {"Vb", colour.vignette[1]}, {"Vc", colour.vignette[2]}}) +
         fields({{"Vd", colour.vignette[3]},
                 {"Vx", colour.vignette_shift.x},
                 {"Vy", colour.vignette_shift.y}}) +
         (camera.crop ? crop_field(camera.crop->box) : "") + " Vm5 n\"" + name + "\"\n";
}

std::string mask_line(std::size_t image, const Mask& mask) {
  std::string line = "k i" + std::to_string(image) + (mask.include ? " t1 p\"" : " t0 p\"");
  for (const Point& point : mask.polygon) line += decimal(point.x) + " " + decimal(point.y) + " ";
  line.back() = '"';
  return line + '\n';
}

void warn_of_losses(const Rig& rig, std::vector<std::string>& warnings) {
  if (!rig.field.empty()) warnings.emplace_back("a .pto cannot hold the field");
  if (rig.ground) warnings.emplace_back("a .pto cannot hold the ground, so it looks at infinity");
  const auto any = [&](auto has) { return std::ranges::any_of(rig.cameras, has); };
  if (any([](const Camera& camera) { return camera.position.has_value(); })) {
    warnings.emplace_back("a .pto cannot hold the cameras' positions");
  }
  if (any([](const Camera& camera) {
        return camera.time_offset != 0 || camera.time_offset_frames != 0;
      })) {
    warnings.emplace_back("a .pto cannot hold time offsets");
  }
  int unused = 0;
  if (any([&](const Camera& camera) {
        return camera.input > std::exchange(unused, std::max(unused, camera.input + 1));
      })) {
    warnings.emplace_back(
        "a .pto numbers its inputs in order of first use, which this rig does not");
  }
}

}  // namespace

bool is_pto(const std::filesystem::path& file) {
  const auto extension = file.extension();
  if (extension == ".pto" || extension == ".PTO") return true;
  if (extension == ".json" || extension == ".JSON") return false;
  refuse("A rig is saved as .json or .pto, and " + file.string() + " is neither");
}

std::string to_pto(const Rig& rig, std::vector<std::string>& warnings) {
  check_rig(rig);
  warn_of_losses(rig, warnings);
  const std::vector<std::string> names = input_names(rig);
  std::string text =
      "# hugin project file\n#hugin_ptoversion 2\n" + panorama_line(rig, warnings) + "m i0\n\n";
  std::string variables;
  std::string masks;
  for (std::size_t i = 0; i < rig.cameras.size(); ++i) {
    const Camera& camera = rig.cameras[i];
    const std::string number = std::to_string(i);
    const HuginLens lens = nearest_hugin_lens(camera);
    if (lens.error > 0.01) {
      warnings.push_back(
          "Hugin has no lens just like camera " + number + "'s; the nearest " +
          (std::isfinite(lens.error)
               ? "is up to " + number_text(std::ceil(lens.error * 100) / 100) + " pixels off"
               : "does not reach the edge of the picture"));
    }
    // Hugin would otherwise move the crop to the lens's centre.
    if (camera.crop) text += "#-hugin  cropFactor=1 autoCenterCrop=0\n";
    text += image_line(camera, lens, names[camera.input]);
    for (const char* angle : {"v y", "v p", "v r"}) {
      if (i > 0) variables.append(angle).append(number).append("\n");
    }
    for (const Mask& mask : camera.masks) masks += mask_line(i, mask);
  }
  return text + "\n" + variables + "v\n\n" + masks;
}

}  // namespace seamline::formats
