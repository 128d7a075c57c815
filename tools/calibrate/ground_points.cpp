#include "tools/calibrate/ground_points.h"

#include <algorithm>

#include "core/rig/rig_rules.h"
#include "core/rig/syntax/complaints.h"
#include "core/rig/syntax/number_table.h"
#include "core/rig/syntax/plain_text.h"
#include "core/runtime/arguments.h"

namespace seamline::calibration {
namespace {

constexpr int least_ground_points = 4;
constexpr std::size_t most_ground_points = 10000;

std::vector<GroundPoint> ground_points_in(std::string_view text) {
  constexpr std::array<std::string_view, 5> columns{"camera", "pixel_x", "pixel_y", "right",
                                                    "forward"};
  constexpr std::array<std::string_view, 5> units{"metres", "meters", "m", "pixels", "px"};
  std::vector<GroundPoint> points;
  for (const auto& [line, values] : formats::read_number_table(text, columns, units)) {
    std::array<double, 5> numbers{};
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!values[i]) refuse("the column " + std::string(columns[i]) + " is missing or empty");
      numbers[i] = values[i].value_or(0);
    }
    const auto [camera, x, y, right, forward] = numbers;
    if (camera != std::floor(camera) || camera < 0 || camera >= max_cameras)
      throw formats::LineError(line, number_text(camera) + " is no camera's number");
    if (std::max(std::abs(right), std::abs(forward)) > 1e7)
      throw formats::LineError(line, "the point is too far away to be in metres");
    const GroundPoint point{line, static_cast<int>(camera), {x, y}, {right, forward}};
    const auto repeats = [&](const GroundPoint& other) {
      return other.camera == point.camera && other.pixel.x == point.pixel.x &&
             other.pixel.y == point.pixel.y && other.place.x == point.place.x &&
             other.place.y == point.place.y;
    };
    if (std::ranges::none_of(points, repeats)) points.push_back(point);
    if (points.size() > most_ground_points) refuse("it is past the limit of 10000 points");
  }
  return points;
}

/// By the eigenvalues of their scatter.
bool lie_on_a_line(const std::vector<GroundPoint>& points) {
  Double2 mean{};
  for (const GroundPoint& point : points)
    mean = mean + Double2{point.place.x, point.place.y} * (1.0 / points.size());
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (const GroundPoint& point : points) {
    const auto [x, y] = Double2{point.place.x, point.place.y} - mean;
    xx += x * x;
    xy += x * y;
    yy += y * y;
  }
  return xx * yy - xy * xy <= 1e-4 * (xx + yy) * (xx + yy);
}

}  // namespace

std::vector<GroundPoint> read_ground_points(const std::filesystem::path& file) {
  const std::string text = formats::read_text(file, "file of points");
  return formats::in_file(file, Error::Kind::invalid_argument,
                          [&] { return ground_points_in(formats::plain_utf8(text)); });
}

void check_ground_points(const std::vector<GroundPoint>& points, const std::vector<Camera>& cameras,
                         const std::string& file) {
  for (const GroundPoint& point : points) {
    const std::string where = file + ":" + std::to_string(point.line) + ": ";
    if (point.camera >= std::ssize(cameras)) {
      refuse(where + "there is no camera " + std::to_string(point.camera) +
             ": the cameras count from 0 to " + std::to_string(cameras.size() - 1));
    }
    const Camera& camera = cameras[point.camera];
    if (!is_inside_crop({.width = camera.width, .height = camera.height}, point.pixel)) {
      refuse(where + "the pixel (" + number_text(point.pixel.x) + ", " +
             number_text(point.pixel.y) + ") is outside camera " + std::to_string(point.camera) +
             "'s image of " + size_text(camera.width, camera.height));
    }
  }
  for (int camera = 0; camera < std::ssize(cameras); ++camera) {
    const std::vector<GroundPoint> own = points_of(points, camera);
    const std::string name = file + ": camera " + std::to_string(camera);
    if (own.size() < least_ground_points)
      refuse(name + " needs 4 points or more, and has " + std::to_string(own.size()));
    if (lie_on_a_line(own)) refuse(name + "'s points lie on one line; add some that are off it");
  }
}

std::vector<GroundPoint> points_of(const std::vector<GroundPoint>& points, int camera) {
  std::vector<GroundPoint> own = points;
  std::erase_if(own, [&](const GroundPoint& point) { return point.camera != camera; });
  return own;
}

kernels::Bounds area_of(const std::vector<GroundPoint>& points) {
  kernels::Bounds area{{HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL}};
  for (const GroundPoint& point : points) area.include({point.place.x, point.place.y});
  return area;
}

}  // namespace seamline::calibration
