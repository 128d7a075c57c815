#include "core/rig/formats/camera_matrix.h"

#include "core/rig/fitting_output.h"
#include "core/rig/rig_rules.h"

namespace seamline::formats {

using kernels::Axes;
using kernels::Double3;

std::vector<double> read_matrix(const Value& value) {
  std::vector<double> numbers;
  const Value data = value.is_map() ? value["data"] : value;
  if (!data.is_list()) return {data.as<double>()};
  for (const Value& item : data.items()) {
    for (const Value& number : item.is_list() ? item.items() : std::vector{item}) {
      numbers.push_back(number.as<double>());
    }
  }
  const double stated = value.get("rows", 1.0) * value.get("cols", 1.0);
  // A comma for a decimal point makes two numbers of one.
  if (value.find("rows") && value.find("cols") && stated != static_cast<double>(numbers.size())) {
    data.complain("holds " + std::to_string(numbers.size()) + " numbers, but rows and cols make " +
                  number_text(stated));
  }
  return numbers;
}

std::vector<double> read_matrix(const Value& value, int rows, int columns) {
  std::vector<double> numbers = read_matrix(value);
  if (std::ssize(numbers) != rows * columns) {
    value.complain("must hold " + std::to_string(rows) + "x" + std::to_string(columns) +
                   " numbers, not " + std::to_string(numbers.size()));
  }
  return numbers;
}

Lens read_camera_matrix(const Value& value) {
  const std::vector<double> k = read_matrix(value, 3, 3);
  if (!(k[0] > 0 && k[4] > 0)) value.complain("has no focal length: the camera is not calibrated");
  if (k[3] != 0 || k[6] != 0 || k[7] != 0 || std::abs(k[8] - 1) > 1e-6) {
    value.complain("must be fx s cx, 0 fy cy, 0 0 1, row by row");
  }
  return {.focal = {k[0], k[4]}, .centre = {k[2], k[5]}, .shear = {k[1] / k[4], 0}};
}

void read_pinhole_distortion(const Value& value, Lens& lens) {
  std::vector<double> d = read_matrix(value);
  if (std::ranges::count(std::array{0, 4, 5, 8, 12, 14}, std::ssize(d)) == 0) {
    value.complain("must hold 4, 5, 8, 12 or 14 coefficients, not " + std::to_string(d.size()));
  }
  d.resize(14);
  lens.radial = {d[0], d[1], d[4], 0};
  lens.tangential = {d[2], d[3]};
  lens.rational = {d[5], d[6], d[7]};
  lens.prism = {d[8], d[9], d[10], d[11]};
  lens.tilt = {d[12], d[13]};
}

void read_fisheye_distortion(const Value& value, Lens& lens) {
  std::vector<double> d = read_matrix(value);
  // Some drivers pad them to plumb_bob's five.
  while (d.size() > 4 && d.back() == 0) d.pop_back();
  if (d.size() != 4) {
    value.complain("must hold 4 coefficients for a fisheye, not " + std::to_string(d.size()));
  }
  lens.model = "equidistant";
  std::ranges::copy(d, lens.radial.begin());
}

Axes axes_from_rows(std::span<const double> matrix, int columns, const Value& value) {
  const auto row = [&](int i) {
    return Double3{matrix[i * columns], matrix[i * columns + 1], matrix[i * columns + 2]};
  };
  const Axes axes = axes_of(rotation_of({row(0), row(1), row(2)}));
  // Room for numbers that were rounded to three places.
  for (const Double3& miss : {axes.x - row(0), axes.y - row(1), axes.z - row(2)}) {
    if (!(dot(miss, miss) < 1e-4)) value.complain("does not hold a rotation");
  }
  return axes;
}

Pose Pose::next(const Axes& rotation, const Double3& translation) const {
  const Axes turned = to_world(axes, rotation);
  return {turned, position - turned.to_world(translation)};
}

void place_cameras(Rig& rig, const std::vector<Pose>& poses) {
  Double3 centre{0, 0, 0};
  for (const Pose& pose : poses) centre = centre + pose.position * (1.0 / poses.size());
  const Axes& ahead = poses.front().axes;
  const bool apart = std::ranges::any_of(poses, [&](const Pose& pose) {
    const Double3 offset = pose.position - poses.front().position;
    return dot(offset, offset) > 0;
  });
  for (std::size_t i = 0; i < poses.size(); ++i) {
    Camera& camera = rig.cameras[i];
    camera.input = static_cast<int>(i);
    if (i > 0) camera.rotation = rotation_of(to_local(ahead, poses[i].axes));
    const auto [x, y, z] = ahead.to_local(poses[i].position - centre);
    if (apart) camera.position = {x, y, z};
  }
  rig.output = fitting_output(rig.cameras);
}

}  // namespace seamline::formats
