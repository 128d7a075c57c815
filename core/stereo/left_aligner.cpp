#include "core/stereo/left_aligner.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/rig/camera_model.h"
#include "core/rig/outline.h"
#include "core/runtime/arguments.h"
#include "kernels/cpu/threads.h"

namespace seamline {
namespace {

/// A pinhole's picture may have this many times the left camera's pixels.
constexpr double largest_pinhole_area = 2;
/// Rows are spread, to search no more pixels than the left camera has, but by no more than this.
constexpr double widest_row_spacing = 1.5;

/// From directions in the rectified frame to pixels about its axis, and back.
struct EpipolarProjection {
  double focal;
  bool equal_angles;

  [[nodiscard]] Double2 point_of(const Double3& direction) const {
    const auto [x, y, z] = normalised(direction);
    if (equal_angles) return Double2{std::asin(x), std::atan2(y, z)} * focal;
    return Double2{x, y} * (focal / std::max(z, 1e-3));
  }

  [[nodiscard]] Double3 direction_at(const Double2& point) const {
    const auto [x, y] = point * (1 / focal);
    if (!equal_angles) return normalised(Double3{x, y, 1});
    return {std::sin(x), std::cos(x) * std::sin(y), std::cos(x) * std::cos(y)};
  }

  /// Along the baseline nothing has parallax, and there all rows meet.
  [[nodiscard]] static bool has_depth(const Double3& direction) {
    return std::abs(direction.x) < std::sin(kernels::radians(85)) &&
           std::abs(std::atan2(direction.y, direction.z)) < kernels::radians(170);
  }
};

/// Directions all over what a camera shows, and just past its masks.
std::vector<Double3> directions_shown(const Camera& camera) {
  constexpr int apart = 8;
  const CameraModel model(camera);
  const Outline outline(camera);
  const Bounds& edges = outline.bounds();
  const Bounds centres{{std::ceil(edges.least.x), std::ceil(edges.least.y)},
                       {std::floor(edges.most.x), std::floor(edges.most.y)}};
  std::vector<Double3> directions;
  for (int y = 0; y < camera.height + apart; y += apart) {
    for (int x = 0; x < camera.width + apart; x += apart) {
      const Double2 pixel = centres.nearest_to({1.0 * x, 1.0 * y});
      const bool is_near = std::ranges::any_of(
          std::array<Double2, 5>{{{0, 0}, {apart, 0}, {-apart, 0}, {0, apart}, {0, -apart}}},
          [&](const Double2& step) { return outline.shows(pixel + step); });
      const auto direction = is_near ? model.direction_of(pixel) : std::nullopt;
      if (direction && EpipolarProjection::has_depth(*direction)) directions.push_back(*direction);
    }
  }
  return directions;
}

Bounds bounds_of(const std::vector<Double3>& directions, const EpipolarProjection& projection) {
  Bounds bounds{{1e9, 1e9}, {-1e9, -1e9}};
  for (const Double3& direction : directions) bounds.include(projection.point_of(direction));
  return bounds;
}

/// The rectified pictures' pixels.
struct EpipolarCanvas {
  EpipolarProjection projection;
  Double2 origin;  ///< The point of the first pixel.
  double row_spacing;
  double width;
  double height;
  double searched_area;  ///< Before the rows are spread.

  [[nodiscard]] Double3 direction_at(const Double2& pixel) const {
    return projection.direction_at(origin + Double2{pixel.x, pixel.y * row_spacing});
  }
  [[nodiscard]] Double2 pixel_of(const Double3& direction) const {
    const Double2 point = projection.point_of(direction) - origin;
    return {point.x, point.y / row_spacing};
  }
};

EpipolarCanvas canvas_for(const std::array<std::vector<Double3>, 2>& shown,
                          const EpipolarProjection& projection, const StereoSettings& settings,
                          double wanted_area) {
  const Bounds left = bounds_of(shown[0], projection);
  const Bounds right = bounds_of(shown[1], projection);
  const int least = settings.min_disparity;
  const int past_last = least + settings.num_disparities;
  // Whole pixels from the left picture's own, which so stays sharp if it is rectified already.
  const auto before = [](double from, double to) { return from + std::floor(to - from + 1e-6); };
  const auto count = [](double from, double to) { return std::ceil(to - from - 1e-6) + 1; };
  const double top = before(left.least.y, std::max(left.least.y, right.least.y));
  const double rows = count(top, std::min(left.most.y, right.most.y));
  double first = std::max(left.least.x, right.least.x + least);
  double last = std::min(left.most.x, right.most.x + past_last);
  if (rows < 2 || last <= first) refuse("The two cameras see nothing in common");

  const bool is_ssd = settings.method == StereoMethod::ssd;
  if (!is_ssd) {
    // It searches every column, so it gets only those that can hold a match.
    first = std::min(first, std::max(first - past_last, right.least.x));
    last = std::max(last, std::min(last - least, right.most.x));
  }
  first = before(left.least.x, first);
  const double columns = count(first, last);
  const double spacing = std::clamp(columns * rows / wanted_area, 1.0, widest_row_spacing);
  const int radius = is_ssd ? settings.block_size / 2 : 0;
  const int left_margin = is_ssd ? std::max(past_last, 0) + radius : 0;
  const int right_margin = is_ssd ? radius - std::min(least, 0) : 0;
  const int least_width = std::max(past_last, 0) - std::min(least, 0) + 1;
  return {projection,
          {first - left_margin, top - radius * spacing},
          spacing,
          std::max<double>(left_margin + columns + right_margin, least_width),
          count(0, (rows - 1) / spacing) + 2 * radius,
          columns * rows};
}

EpipolarCanvas choose_canvas(const StereoLayout& layout, const StereoSettings& settings) {
  const std::array shown{directions_shown(layout.eyes[0].camera),
                         directions_shown(layout.eyes[1].camera)};
  const double area = 1.0 * layout.size().width * layout.size().height;
  constexpr double least_cosine = 0.2;
  if (std::ranges::all_of(shown[0], [](const Double3& ray) { return ray.z > least_cosine; })) {
    const EpipolarCanvas flat = canvas_for(shown, {layout.focal, false}, settings, area);
    if (flat.searched_area <= largest_pinhole_area * area) return flat;
  }
  return canvas_for(shown, {layout.focal, true}, settings, area);
}

template <class Test>
OwnedPlane mask_where(int width, int height, Stream stream, Test test) {
  std::vector<std::uint8_t> bytes(static_cast<std::size_t>(width) * height);
  kernels::parallel_for(height, 32, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < width; ++x) bytes[std::size_t{1} * y * width + x] = test(x, y) ? 255 : 0;
    }
  });
  OwnedPlane mask(width, height, 1, stream.backend());
  copy(ConstPlane{bytes.data(), width, width, height}, mask.view(), stream);
  stream.wait();
  return mask;
}

/// The values of AlignStep::rays.
HostGrid<4>::Values ray_at(const Double2& pixel, const CameraModel& left,
                           const EpipolarCanvas& canvas) {
  const auto direction = left.direction_of(pixel);
  if (!direction || !EpipolarProjection::has_depth(*direction)) return std::nullopt;
  const Double2 position = canvas.pixel_of(*direction) * kernels::position_steps;
  const double along_axis = dot(*direction, left.axes().z) * kernels::AlignStep::unit;
  const double sine = direction->x;
  if (!canvas.projection.equal_angles) {
    return std::array{position.x, position.y, along_axis / direction->z, 0.0};
  }
  return std::array{position.x, position.y, along_axis * std::sqrt(1 - sine * sine),
                    along_axis * sine};
}

}  // namespace

LeftAligner::LeftAligner(const StereoLayout& layout, const StereoSettings& settings,
                         Stream stream) {
  const EpipolarCanvas canvas = choose_canvas(layout, settings);
  const int width = static_cast<int>(std::min(canvas.width, 1e9));
  const int height = static_cast<int>(std::min(canvas.height, 1e9));
  check_size(width, height, "What both cameras see");
  for (const int side : {0, 1}) {
    const CameraModel model(layout.eyes[side].camera);
    const Outline outline(layout.eyes[side].camera);
    const HostGrid<2> grid(width, height, [&](const Double2& pixel) {
      return grid_position(model.pixel_of(canvas.direction_at(pixel)));
    });
    positions_[side] = {grid, stream};
    pictures_[side] = OwnedPlane(width, height, 1, stream.backend());
    masks_[side] = mask_where(width, height, stream, [&](int x, int y) {
      const auto [u, v] = grid.view().at(x, y);
      return grid.is_known(x, y) &&
             outline.shows(Double2{1.0 * u, 1.0 * v} * (1.0 / kernels::position_steps));
    });
  }

  const Camera& camera = layout.eyes[0].camera;
  const CameraModel left(camera);
  const Outline outline(camera);
  const HostGrid<4> rays(camera.width, camera.height,
                         [&](const Double2& pixel) { return ray_at(pixel, left, canvas); });
  rays_ = {rays, stream};
  has_ray_ = mask_where(camera.width, camera.height, stream, [&](int x, int y) {
    const auto ray = rays.view().at(x, y);
    return rays.is_known(x, y) && outline.shows({1.0 * x, 1.0 * y}) &&
           kernels::Region{0, 0, width, height}.holds(kernels::nearest_pixel(ray[0]),
                                                      kernels::nearest_pixel(ray[1]));
  });
  if (canvas.projection.equal_angles) {
    radians_per_step_ = static_cast<float>(1 / (layout.focal * kernels::subpixel_steps));
  }
  focal_ratio_ = static_cast<float>(left.pixels_per_radian() / layout.focal);
}

StereoPair LeftAligner::rectify(const ConstPlane& left, const ConstPlane& right,
                                Stream stream) const {
  using kernels::RemapStep;
  const auto remap = [&](int side, const ConstPlane& luma) {
    const RemapStep step{view_of(luma), positions_[side].view(), view_of(pictures_[side].view())};
    launch(kernels::StereoStepJob{kernels::divide_up(size().width, RemapStep::run), size().height,
                                  step},
           stream);
    return pictures_[side].view();
  };
  return {remap(0, left), remap(1, right), masks_[0].view(), masks_[1].view()};
}

kernels::AlignStep LeftAligner::step_for(const kernels::PresentStep& present) const {
  return {present,           rays_.view(), view_of(has_ray_.view()), view_of(masks_[1].view()),
          radians_per_step_, focal_ratio_};
}

}  // namespace seamline
