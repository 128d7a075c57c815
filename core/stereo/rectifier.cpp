#include "core/stereo/rectifier.h"

#include "core/rig/camera_model.h"
#include "core/rig/pose.h"
#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"

namespace seamline {
namespace {

using kernels::Axes;
using kernels::degrees;

Double3 position_of(const Camera& camera) {
  const auto position = camera.position.value_or(std::array<double, 3>{});
  return {position[0], position[1], position[2]};
}

void fill(const Plane& plane, std::uint8_t value, Stream stream) {
  std::vector<std::uint8_t> bytes(plane.row_bytes() * plane.height, value);
  copy(ConstPlane{bytes.data(), static_cast<std::ptrdiff_t>(plane.row_bytes()), plane.width,
                  plane.height, plane.element_size},
       plane, stream);
  stream.wait();
}

}  // namespace

RectifiedRig rectify_rig(const Rig& rig) {
  check_rig(rig);
  if (rig.cameras.size() != 2) {
    refuse_rig("A stereo rig has two cameras, and this one has " +
               std::to_string(rig.cameras.size()));
  }
  RectifiedRig result{{rig.cameras[0], rig.cameras[1]}};
  auto& [left, right] = result.cameras;
  if (left.input > right.input) std::swap(left, right);

  const Double3 baseline = position_of(right) - position_of(left);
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
  // Cameras that hang upside down are fine, as long as the rig says so.
  if (axes.y.y < -0.5 && dot(axes.x, left_axes.x + right_axes.x) < 0) {
    refuse_rig("The rig's first input is its right camera, and must be the left one");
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

Rectifier::Rectifier(const RectifiedRig& rig, int width, int height, Stream stream)
    : format_(frame_format(PixelFormat::nv12, width, height)) {
  format_.colorimetry.full_range = true;  // Then luma passes unchanged, and unseen pixels are 0.
  white_ = OwnedFrame(format_, stream.backend());
  fill(white_.view().planes[0], 255, stream);
  fill(white_.view().planes[1], 128, stream);

  double focal = 0;
  for (const Camera& camera : rig.cameras) {
    focal += CameraModel(camera).pixels_per_radian() * width / camera.width / 2;
  }
  depth_scale_ = focal * rig.baseline * 1000;
  const Output pinhole{"rectilinear", width, height, degrees(2 * std::atan(width / (2 * focal)))};
  for (const Camera& camera : rig.cameras) {
    const Rig alone{{camera}, pinhole};
    check_input(alone, 0, width, height);
    Eye& eye = eyes_.emplace_back(Eye{Stitcher(alone, width, height,
                                               {.blend = Blend::none,
                                                .exposure = Exposure::off,
                                                .seam = Seam::fixed,
                                                .parallax = Parallax::off,
                                                .interpolation = Interpolation::bilinear},
                                               stream),
                                      OwnedFrame(format_, stream.backend()),
                                      OwnedFrame(format_, stream.backend())});
    render(eye.warp, white_.view().planes[0], eye.seen, stream);
  }
  stream.wait();
}

void Rectifier::render(Stitcher& warp, const ConstPlane& luma, const OwnedFrame& result,
                       Stream stream) const {
  const std::optional frame = ConstFrame{format_, {luma, white_.view().planes[1]}};
  warp.render({&frame, 1}, result.view(), stream);
}

StereoPair Rectifier::rectify(const ConstPlane& left, const ConstPlane& right, Stream stream) {
  render(eyes_[0].warp, left, eyes_[0].picture, stream);
  render(eyes_[1].warp, right, eyes_[1].picture, stream);
  return {eyes_[0].picture.view().planes[0], eyes_[1].picture.view().planes[0],
          eyes_[0].seen.view().planes[0], eyes_[1].seen.view().planes[0]};
}

}  // namespace seamline
