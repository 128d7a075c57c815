#include "tools/calibrate/cameras.h"

#include "core/rig/outline.h"

namespace seamline::calibration {
namespace {

/// Two lenses of one make have circles that differ by less than this share.
constexpr double like_radii = 0.08;
/// The edges of an ordinary picture seldom give a circle more.
constexpr double least_support = 0.33;

Camera whole_camera(const std::vector<Footage>& inputs, int input) {
  return {.input = input, .width = inputs[input].size.width, .height = inputs[input].size.height};
}

/// A mask keeps out the other half of the frame, where the circle reaches into it.
Camera fisheye_camera(const std::vector<Footage>& inputs, int input, const Circle& circle,
                      double radius) {
  Camera camera = whole_camera(inputs, input);
  const cv::Size frame = inputs[input].frames[0].size();
  const double scale = 1.0 * camera.width / frame.width;
  crop_to_circle(camera,
                 {(circle.centre.x + 0.5) * scale - 0.5, (circle.centre.y + 0.5) * scale - 0.5},
                 radius * scale);
  if (circle.area.size() == frame) return camera;
  const cv::Rect other(cv::Point(frame - circle.area.size()) - circle.area.tl(),
                       circle.area.size());
  const cv::Point2d reach(radius, radius);
  if ((cv::Rect2d(circle.centre - reach, circle.centre + reach) & cv::Rect2d(other)).empty())
    return camera;
  // Interpolation and compression mix the two halves where they meet.
  constexpr double margin = 2;
  const double left = std::round(other.x * scale) - margin;
  const double top = std::round(other.y * scale) - margin;
  const double right = std::round(other.br().x * scale) + margin - 1;
  const double bottom = std::round(other.br().y * scale) + margin - 1;
  camera.masks.push_back({false, {{left, top}, {right, top}, {right, bottom}, {left, bottom}}});
  return camera;
}

bool holds_two(const Circles& circles) {
  const std::vector<Circle>& halves = circles.halves;
  return !halves.empty() && halves[0].is_sure && halves[1].is_sure &&
         std::abs(halves[0].radius / halves[1].radius - 1) < like_radii;
}

/// As most makers have it: in the middle of its area, and a little cut by the sides.
Circle filling(const Circle& circle) {
  const cv::Rect& area = circle.area;
  const double radius = 0.53 * std::min(area.width, area.height);
  return {cv::Point2d(area.tl() + area.br() - cv::Point(1, 1)) / 2, radius, radius, area};
}

}  // namespace

void crop_to_circle(Camera& camera, const Double2& centre, double radius) {
  const double side = 2 * std::round(radius);
  const double left = std::round(centre.x + 0.5 - side / 2);
  const double top = std::round(centre.y + 0.5 - side / 2);
  camera.crop = {{left, top, left + side, top + side}, true};
}

std::vector<Camera> find_cameras(const std::vector<Footage>& inputs,
                                 const std::vector<Circles>& circles) {
  // The last of the rim is dark and fringed.
  constexpr double usable = 0.98;
  std::vector<Camera> cameras;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const auto& [whole, halves] = circles[i];
    if (holds_two(circles[i])) {
      const double radius = (halves[0].radius + halves[1].radius) / 2;
      for (const Circle& half : halves)
        cameras.push_back(fisheye_camera(inputs, i, half, usable * radius));
    } else {
      cameras.push_back(whole.is_sure ? fisheye_camera(inputs, i, whole, usable * whole.radius)
                                      : whole_camera(inputs, i));
    }
  }
  return cameras;
}

std::vector<std::vector<Camera>> possible_dual_fisheyes(const std::vector<Footage>& inputs,
                                                        const std::vector<Circles>& circles) {
  std::array<Circle, 2> pair;
  if (inputs.size() == 1 && !circles[0].halves.empty()) {
    pair = {circles[0].halves[0], circles[0].halves[1]};
  } else if (inputs.size() == 2 && std::ranges::none_of(circles, holds_two) &&
             std::ranges::any_of(circles, [](const Circles& each) {
               return each.whole.support >= least_support;
             })) {
    pair = {circles[0].whole, circles[1].whole};
  } else {
    return {};
  }
  const auto cameras_of = [&](const Circle& first, const Circle& second) {
    const bool alike = inputs.front().size == inputs.back().size;
    const double larger = std::max(first.outer_radius, second.outer_radius);
    return std::vector{fisheye_camera(inputs, 0, first, alike ? larger : first.outer_radius),
                       fisheye_camera(inputs, static_cast<int>(inputs.size()) - 1, second,
                                      alike ? larger : second.outer_radius)};
  };
  const auto likeliest = [](const Circle& circle) {
    return circle.support < least_support ? filling(circle) : circle;
  };
  std::vector<std::vector<Camera>> guesses;
  if (std::max(pair[0].support, pair[1].support) >= least_support) {
    guesses.push_back(cameras_of(likeliest(pair[0]), likeliest(pair[1])));
  }
  guesses.push_back(cameras_of(filling(pair[0]), filling(pair[1])));
  return guesses;
}

std::vector<Pictures> pictures_of(const std::vector<Camera>& cameras,
                                  const std::vector<Footage>& inputs) {
  std::vector<Pictures> all;
  for (const Camera& camera : cameras) {
    const Footage& input = inputs[camera.input];
    const cv::Size size = input.frames[0].size();
    Pictures& pictures = all.emplace_back(
        Pictures{input.frames,
                 cv::Mat(size, CV_8U),
                 {1.0 * size.width / camera.width, 1.0 * size.height / camera.height},
                 input.quarter_turns});
    const Outline outline(camera);
    in_parallel(size.height, [&](int y) {
      for (int x = 0; x < size.width; ++x) {
        pictures.shown.at<uchar>(y, x) =
            outline.shows(pictures.to_camera(cv::Point(x, y))) ? 255 : 0;
      }
    });
  }
  return all;
}

}  // namespace seamline::calibration
