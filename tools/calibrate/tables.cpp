#include "tools/calibrate/tables.h"

#include <iomanip>
#include <iostream>

#include "core/rig/ground.h"

namespace seamline::calibration {

void print(const Calibration& result, bool with_offsets) {
  std::cout << std::fixed
            << "\nCamera  Input  Lens           Degrees across       Yaw     Pitch      Roll"
            << (with_offsets ? "  Offset (s)\n" : "\n");
  for (int i = 0; i < std::ssize(result.rig.cameras); ++i) {
    const Camera& camera = result.rig.cameras[i];
    std::cout << std::left << std::setw(8) << i << std::setw(7) << camera.input << std::setw(15)
              << (camera.lens.model == "equidistant" ? "fisheye" : camera.lens.model) << std::right
              << std::setprecision(1) << std::setw(14) << degrees_across(camera)
              << std::setprecision(2);
    for (const double angle : {camera.rotation.yaw, camera.rotation.pitch, camera.rotation.roll}) {
      std::cout << std::setw(10) << angle;
    }
    if (with_offsets) std::cout << std::setprecision(4) << std::setw(12) << camera.time_offset;
    std::cout << '\n';
  }
  std::cout << "\nPair       Points  Mean error (degrees)\n" << std::setprecision(3);
  for (const auto& [cameras, points, degrees] : result.errors) {
    std::cout << std::left << std::setw(10)
              << std::to_string(cameras.first) + " and " + std::to_string(cameras.second)
              << std::right << std::setw(7) << points << "  " << degrees << '\n';
  }
}

void print(const GroundCalibration& result) {
  const Rig& rig = result.rig;
  std::cout
      << std::fixed
      << "\nCamera  Right (m)  Forward (m)  Height (m)       Yaw     Pitch      Roll  Points  "
         "Mean error (cm)\n";
  for (int i = 0; i < std::ssize(rig.cameras); ++i) {
    const auto [x, y, z] = camera_position(rig.cameras[i]);
    const auto [yaw, pitch, roll] = rig.cameras[i].rotation;
    std::cout << std::left << std::setw(6) << i << std::right << std::setprecision(3)
              << std::setw(11) << x + result.centre.x << std::setw(13) << z + result.centre.y
              << std::setw(12) << rig.ground.value_or(0) - y << std::setprecision(2)
              << std::setw(10) << yaw << std::setw(10) << pitch << std::setw(10) << roll
              << std::setw(8) << result.cameras[i].points << std::setprecision(1) << "  "
              << 100 * result.cameras[i].metres << '\n';
  }
  if (!result.overlaps.empty()) std::cout << "\nPair      Patches  Mean error (cm)\n";
  for (const auto& [cameras, error] : result.overlaps) {
    if (error.points == 0) continue;
    std::cout << std::left << std::setw(10)
              << std::to_string(cameras.first) + " and " + std::to_string(cameras.second)
              << std::right << std::setw(7) << error.points << "  " << 100 * error.metres << '\n';
  }
  if (result.centre.x != 0 || result.centre.y != 0) {
    std::cout << std::setprecision(3) << "\nThe rig's centre is over the point (" << result.centre.x
              << ", " << result.centre.y
              << "). Its maps, and `seamline project`, count from there.\n";
  }
}

}  // namespace seamline::calibration
