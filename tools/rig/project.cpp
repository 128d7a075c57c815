#include <algorithm>
#include <iomanip>
#include <iostream>

#include "core/rig/camera_model.h"
#include "core/rig/ground.h"
#include "core/rig/syntax/plain_text.h"
#include "core/runtime/arguments.h"
#include "tools/rig/commands.h"

namespace seamline::commands {
namespace {

using kernels::degrees;
using kernels::radians;

std::optional<Double2> to_angles(const CameraModel& model, const Double2& pixel) {
  const auto ray = model.direction_of(pixel);
  if (!ray) return std::nullopt;
  return Double2{degrees(std::atan2(ray->x, ray->z)),
                 degrees(std::atan2(-ray->y, std::hypot(ray->x, ray->z)))};
}

std::optional<Double2> to_metres(const CameraModel& model, const Double2& pixel, double ground) {
  const auto ray = model.direction_of(pixel);
  const auto place = ray ? place_toward(*ray, ground) : std::nullopt;
  if (!place) return std::nullopt;
  return Double2{place->x, place->y};
}

Double2 read_pair(std::string line, int number) {
  std::ranges::replace_if(line, [](char c) { return c == '\t' || c == '\r'; }, ' ');
  try {
    const std::vector<double> numbers = formats::to_numbers("", line, ' ');
    if (numbers.size() != 2) refuse("it must hold two numbers, with a space between");
    return {numbers[0], numbers[1]};
  } catch (const Error& error) {
    refuse("line " + std::to_string(number) + " of the input: " + error.what());
  }
}

}  // namespace

void run(const Project& options) {
  const Rig rig = options.rig.read();
  for (const std::string& warning : rig.warnings) std::cerr << "warning: " << warning << '\n';
  if (options.camera < 0 || options.camera >= std::ssize(rig.cameras)) {
    refuse("There is no camera " + std::to_string(options.camera) + ": the rig's are 0 to " +
           std::to_string(rig.cameras.size() - 1));
  }
  const CameraModel model(rig.cameras[options.camera], rig.ground);
  const auto convert = [&](const Double2& given) {
    if (rig.ground && !options.angles) {
      return options.reverse ? model.pixel_of(direction_to({given.x, given.y}, *rig.ground))
                             : to_metres(model, given, *rig.ground);
    }
    return options.reverse
               ? model.pixel_of(kernels::direction_at(radians(given.x), radians(given.y)))
               : to_angles(model, given);
  };
  std::cout << std::fixed << std::setprecision(8);
  std::string line;
  for (int number = 1; std::getline(std::cin, line); ++number) {
    if (number == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    if (line.find_first_not_of(" \t\r") == std::string::npos || line[0] == '#') continue;
    if (const auto found = convert(read_pair(line, number))) {
      std::cout << found->x + 0.0 << ' ' << found->y + 0.0 << '\n';
    } else {
      std::cout << "nan nan\n";
    }
  }
  if (!std::cout.flush()) refuse("The points cannot be printed");
}

}  // namespace seamline::commands
