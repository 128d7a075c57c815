#include "core/stereo/stereo_rig.h"

#include <algorithm>
#include <cmath>

#include "core/rig/camera_model.h"
#include "core/rig/outline.h"
#include "core/rig/pose.h"
#include "core/rig/rig_rules.h"
#include "core/rig/transform.h"
#include "core/runtime/arguments.h"

namespace seamline {
namespace {

Double3 place_of(const Camera& camera) {
  const auto position = camera.position.value_or(std::array<double, 3>{});
  return {position[0], position[1], position[2]};
}

std::array<Camera, 2> cameras_of_pair(const Rig& rig, std::span<const int> pair) {
  const int count = static_cast<int>(rig.cameras.size());
  if (pair.empty()) {
    if (count != 2) {
      refuse_rig("A stereo rig has two cameras, and this one has " + std::to_string(count) +
                 (count > 2 ? ": choose two with 'pair', such as 0,1"
                            : ": if the other has a file of its own, join the two with `seamline "
                              "convert LEFT RIGHT -o rig.json`"));
    }
    const Camera& first = rig.cameras[0];
    const Camera& second = rig.cameras[1];
    const bool second_is_left =
        first.input != second.input
            ? first.input > second.input
            : dot(place_of(second) - place_of(first), axes_of(first.rotation).x) < 0 &&
                  axes_of(first.rotation).y.y > 0;
    return second_is_left ? std::array{second, first} : std::array{first, second};
  }
  if (pair.size() != 2 || pair[0] == pair[1] || std::ranges::min(pair) < 0 ||
      std::ranges::max(pair) >= count) {
    refuse_rig(
        "The pair must be two different cameras, the left one first, and the rig's are 0 to " +
        std::to_string(count - 1));
  }
  return {rig.cameras[pair[0]], rig.cameras[pair[1]]};
}

bool has_shape(Size frame, int width, int height) {
  const double stretch = 1.0 * frame.width * height / frame.height / width;
  return std::abs(stretch - 1) < 0.02;
}

StereoEye whole_frame(const Camera& camera, Size frame, const char* side) {
  try {
    check_input(Rig{{camera}}, 0, frame.width, frame.height);
  } catch (const Error& error) {
    std::string text = error.what();
    const std::string name = "Input 0";
    if (text.starts_with(name))
      text.replace(0, name.size(), std::string("The ") + side + " camera");
    throw Error(error.kind(), text);
  }
  return {resized(camera, frame.width, frame.height)};
}

/// The camera whose picture is this part of the given one's.
StereoEye cut_out(Camera camera, const Box& box) {
  const auto move = [&](double& x, double& y) { x -= box.left, y -= box.top; };
  Lens& lens = camera.lens;
  if (lens.ptlens_radius == 0) lens.ptlens_radius = std::min(camera.width, camera.height) / 2.0;
  move(lens.centre.x, lens.centre.y);
  if (camera.crop) {
    move(camera.crop->box.left, camera.crop->box.top);
    move(camera.crop->box.right, camera.crop->box.bottom);
  }
  for (Mask& mask : camera.masks) {
    for (Point& corner : mask.polygon) move(corner.x, corner.y);
  }
  camera.colour.vignette = Colour().vignette;  // It is stated for the whole frame.
  camera.width = static_cast<int>(box.right - box.left);
  camera.height = static_cast<int>(box.bottom - box.top);
  return {std::move(camera), static_cast<int>(box.left), static_cast<int>(box.top)};
}

/// A camera's crop or, without one, the half of the frame that has its lens's centre.
Box part_of_frame(const Camera& camera, const Camera& other) {
  if (camera.crop) {
    const Bounds bounds = Outline(camera).bounds();
    const auto edge = [](double pixel, double slack) { return std::round(pixel + 0.5 + slack); };
    constexpr double slack = kernels::Outline::slack;
    return {edge(bounds.least.x, slack), edge(bounds.least.y, slack), edge(bounds.most.x, -slack),
            edge(bounds.most.y, -slack)};
  }
  const double across = camera.lens.centre.x - other.lens.centre.x;
  const double down = camera.lens.centre.y - other.lens.centre.y;
  Box box{0, 0, 1.0 * camera.width, 1.0 * camera.height};
  if (std::abs(across) > camera.width / 4.0) {
    (across < 0 ? box.right : box.left) = std::floor(camera.width / 2.0);
  } else if (std::abs(down) > camera.height / 4.0) {
    (down < 0 ? box.bottom : box.top) = std::floor(camera.height / 2.0);
  } else {
    refuse_rig(
        "The two cameras share an input, and the rig does not say where each is in its "
        "frames: give each a crop");
  }
  return box;
}

StereoLayout layout_with(std::array<StereoEye, 2> eyes, double baseline) {
  const double focal = (CameraModel(eyes[0].camera).pixels_per_radian() +
                        CameraModel(eyes[1].camera).pixels_per_radian()) /
                       2;
  return {std::move(eyes), baseline, focal};
}

}  // namespace

RectifiedRig rectify_rig(const Rig& rig, std::span<const int> pair, StereoAlignment alignment) {
  using kernels::Axes;
  check_rig(rig);
  RectifiedRig result{cameras_of_pair(rig, pair)};
  auto& [left, right] = result.cameras;
  result.shares_input = left.input == right.input;

  const Double3 baseline = place_of(right) - place_of(left);
  result.baseline = length(baseline);
  if (!(result.baseline > 1e-6)) {
    refuse_rig("The rig has no baseline: give its two cameras different positions");
  }
  const Axes left_axes = CameraModel(left).axes();
  const Axes right_axes = CameraModel(right).axes();
  Axes& axes = result.axes;
  axes.x = normalised(baseline);
  axes.y = normalised(cross(left_axes.z + right_axes.z, axes.x));
  axes.z = cross(axes.x, axes.y);
  constexpr double least_cosine = 0.25;
  if (!(dot(axes.z, left_axes.z) > least_cosine && dot(axes.z, right_axes.z) > least_cosine)) {
    refuse_rig("The rig's cameras do not look the same way, across the line between them");
  }
  // Cameras that hang upside down are fine, as long as the rig says so. Depth in the first camera's
  // own pixels is upright whichever side that is on.
  if (alignment == StereoAlignment::rectified && axes.y.y < -0.5 &&
      dot(axes.x, left_axes.x + right_axes.x) < 0) {
    const std::string swapped =
        pair.empty() ? "1,0" : std::to_string(pair[1]) + "," + std::to_string(pair[0]);
    refuse_rig(std::string(pair.empty() ? "The rig's first input" : "The pair's first") +
               " is its right camera, and must be the left one: choose the pair " + swapped +
               ", and swap the inputs");
  }

  left.rotation = rotation_of(to_local(axes, left_axes));
  right.rotation = rotation_of(to_local(axes, right_axes));
  for (Camera& camera : result.cameras) {
    camera.input = 0;
    camera.position.reset();
    camera.mosaic.reset();
  }
  return result;
}

bool holds_both(const RectifiedRig& rig, Size frame) {
  const Camera& left = rig.cameras[0];
  return rig.shares_input || has_shape(frame, 2 * left.width, left.height) ||
         has_shape(frame, left.width, 2 * left.height);
}

StereoLayout lay_out(const RectifiedRig& rig, Size left, Size right) {
  return layout_with(
      {whole_frame(rig.cameras[0], left, "left"), whole_frame(rig.cameras[1], right, "right")},
      rig.baseline);
}

StereoLayout lay_out(const RectifiedRig& rig, Size both) {
  if (rig.shares_input) {
    const auto [left, right] = lay_out(rig, both, both).eyes;
    return layout_with({cut_out(left.camera, part_of_frame(left.camera, right.camera)),
                        cut_out(right.camera, part_of_frame(right.camera, left.camera))},
                       rig.baseline);
  }
  if (!holds_both(rig, both)) {
    refuse("A frame of " + size_text(both.width, both.height) + " does not hold two pictures of " +
           size_text(rig.cameras[0].width, rig.cameras[0].height) +
           ", and there is no other input");
  }
  const bool beside = has_shape(both, 2 * rig.cameras[0].width, rig.cameras[0].height);
  const Size half = beside ? Size{both.width / 2, both.height} : Size{both.width, both.height / 2};
  StereoLayout layout = lay_out(rig, half, half);
  layout.eyes[1].left = both.width - half.width;
  layout.eyes[1].top = both.height - half.height;
  return layout;
}

StereoLayout lay_out(Size rectified) {
  const auto [width, height] = rectified;
  const double focal = std::max(width, height);
  const Camera pinhole{
      .width = width,
      .height = height,
      .lens = {.focal = {focal, focal}, .centre = {(width - 1) / 2.0, (height - 1) / 2.0}}};
  return {{StereoEye{pinhole}, StereoEye{pinhole}}, 0, focal};
}

}  // namespace seamline
