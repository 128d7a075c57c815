#include "core/stereo/stereo_camera.h"

#include "core/runtime/arguments.h"
#include "core/runtime/backend.h"

namespace seamline {
namespace {

/// `narrow` takes full-range luma to the limited range.
ConstPlane luma_of(const LumaSource& source, bool narrow, const Plane& spare, Stream stream) {
  const ConstPlane& plane = source.plane;
  if (plane.width < spare.width || plane.height != spare.height) {
    refuse("A frame is " + size_text(plane.width, plane.height) + ", not " +
           size_text(spare.width, spare.height));
  }
  if (plane.element_size == 1 && !narrow) return plane;
  kernels::LumaStep step{view_of(plane), plane.element_size, source.weights, 0, view_of(spare)};
  if (narrow) {
    for (int& weight : step.weights) weight = (weight * 219 + 127) / 255;
    step.black = 16;
  }
  launch(kernels::StereoStepJob{spare.width, spare.height, step}, stream);
  return spare;
}

}  // namespace

StereoCamera::StereoCamera(int width, int height, const StereoSettings& settings,
                           const std::optional<RectifiedRig>& rig, Stream stream)
    : luma_{OwnedPlane(width, height, 1, stream.backend()),
            OwnedPlane(width, height, 1, stream.backend())},
      disparity_(width, height, 2, stream.backend()) {
  configure(settings, stream.backend());
  if (rig) rectifier_.emplace(*rig, width, height, stream);
}

void StereoCamera::configure(const StereoSettings& settings, Backend backend) {
  if (matcher_ && settings == settings_) return;
  // This frees the old one first: two may not fit.
  matcher_.emplace(disparity_.view().width, disparity_.view().height, settings, backend);
  settings_ = settings;
}

void StereoCamera::render(const LumaSource& left, const LumaSource& right,
                          const StereoOutput& output, Stream stream) {
  if (!matcher_) refuse("The matcher could not be configured");
  StereoPair pair{luma_of(left, left.full_range && !right.full_range, luma_[0].view(), stream),
                  luma_of(right, right.full_range && !left.full_range, luma_[1].view(), stream)};
  if (rectifier_) pair = rectifier_->rectify(pair.left, pair.right, stream);
  matcher_->match(pair, disparity_.view(), {}, stream);
  present(output, stream);
}

void StereoCamera::present(const StereoOutput& output, Stream stream) const {
  const Plane& disparity = disparity_.view();
  if (output.picture.width != disparity.width || output.picture.height != disparity.height) {
    refuse("The output is not " + size_text(disparity.width, disparity.height) +
           ", as the inputs are");
  }
  const double depth_scale = rectifier_ ? rectifier_->depth_scale() * kernels::subpixel_steps : 0;
  launch(
      kernels::StereoStepJob{
          disparity.width, disparity.height,
          kernels::PresentStep{view_of(disparity), settings_.min_disparity,
                               settings_.num_disparities, static_cast<float>(depth_scale),
                               output.samples, view_of(output.picture), view_of(output.chroma)}},
      stream);
}

}  // namespace seamline
