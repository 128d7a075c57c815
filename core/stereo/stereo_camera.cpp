#include "core/stereo/stereo_camera.h"

#include <tuple>
#include <utility>

#include "core/image/colour_space.h"
#include "core/image/frame_layout.h"
#include "core/runtime/arguments.h"
#include "core/runtime/backend.h"

namespace seamline {
namespace {

/// `narrow` takes full-range luma to the limited range.
ConstPlane luma_of(const LumaSource& source, const StereoEye& eye, bool narrow, const Plane& spare,
                   Stream stream) {
  if (source.plane.width < eye.left + spare.width || source.plane.height < eye.top + spare.height) {
    refuse("A frame is " + size_text(source.plane.width, source.plane.height) + ", not " +
           size_text(eye.left + spare.width, eye.top + spare.height));
  }
  const ConstPlane plane = eye.picture_in(source.plane);
  if (plane.element_size == 1 && !narrow) return plane;
  kernels::LumaStep step{view_of(plane), plane.element_size, source.weights, 0, view_of(spare)};
  if (narrow) {
    for (int& weight : step.weights) weight = (weight * 219 + 127) / 255;
    step.black = 16;
  }
  launch(kernels::StereoStepJob{spare.width, spare.height, step}, stream);
  return spare;
}

/// What the size of a LeftAligner's pictures depends on.
auto margins_of(const StereoSettings& settings) {
  return std::tuple(settings.method, settings.min_disparity, settings.num_disparities,
                    settings.block_size);
}

}  // namespace

StereoCamera::StereoCamera(StereoLayout layout, StereoAlignment alignment,
                           const StereoCameraSettings& settings, Stream stream)
    : layout_(std::move(layout)), alignment_(alignment) {
  for (const int side : {0, 1}) {
    const Camera& camera = layout_.eyes[side].camera;
    luma_[side] = OwnedPlane(camera.width, camera.height, 1, stream.backend());
  }
  configure(settings, stream);
  if (alignment == StereoAlignment::rectified && layout_.baseline > 0) {
    rectifier_.emplace(layout_, stream);
  }
}

void StereoCamera::configure(const StereoCameraSettings& settings, Stream stream) {
  settings_ = settings;
  if (!settings.auto_range) range_finder_.reset();
  if (!range_finder_) range_ = {settings.min_disparity, settings.num_disparities};
  prepare_search(stream);
}

bool StereoCamera::prepare_search(Stream stream) {
  StereoSettings search = static_cast<const StereoSettings&>(settings_);
  search.min_disparity = range_.least;
  search.num_disparities = range_.count;
  if (matcher_ && search == search_) return false;
  check_settings(search);
  const bool keeps_margins = matcher_ && margins_of(search) == margins_of(search_);
  matcher_.reset();  // Two may not fit.
  if (alignment_ == StereoAlignment::left && !keeps_margins) {
    aligner_.emplace(layout_, search, stream);
  }
  const auto [width, height] = aligner_ ? aligner_->size() : layout_.size();
  disparity_ = OwnedPlane(width, height, 2, stream.backend());
  matcher_.emplace(width, height, search, stream.backend());
  search_ = search;
  return true;
}

StereoPair StereoCamera::rectify(const ConstPlane& left, const ConstPlane& right, Stream stream) {
  if (aligner_) return aligner_->rectify(left, right, stream);
  return rectifier_ ? rectifier_->rectify(left, right, stream) : StereoPair{left, right};
}

void StereoCamera::render(const LumaSource& left, const LumaSource& right,
                          const StereoOutput& output, Stream stream) {
  check_output(output.picture.width, output.picture.height);
  const ConstPlane left_luma =
      luma_of(left, layout_.eyes[0], left.full_range && !right.full_range, luma_[0].view(), stream);
  const ConstPlane right_luma = luma_of(
      right, layout_.eyes[1], right.full_range && !left.full_range, luma_[1].view(), stream);
  StereoPair pair = rectify(left_luma, right_luma, stream);
  if (settings_.auto_range) {
    if (!range_finder_) range_finder_.emplace();
    range_ = range_finder_->range_for(pair, stream);
    if (prepare_search(stream)) pair = rectify(left_luma, right_luma, stream);
  }
  // The aligner tests each pixel itself, and so keeps those whose blocks cross an edge.
  if (aligner_) pair.left_mask = pair.right_mask = {};
  if (!matcher_) refuse("The matcher could not be configured");
  matcher_->match(pair, disparity_.view(), {}, stream);
  present(output, stream);
}

void StereoCamera::present(const StereoOutput& output, Stream stream) const {
  const kernels::PresentStep step{
      view_of(disparity_.view()),
      range_.least,
      range_.count,
      static_cast<float>(layout_.depth_scale() * kernels::subpixel_steps),
      output.samples,
      view_of(output.picture),
      view_of(output.chroma)};
  kernels::StereoStepJob job{output.picture.width, output.picture.height, step};
  if (aligner_) job.step = aligner_->step_for(step);
  launch(job, stream);
}

void StereoCamera::render_picture(const ColourSource& left, const Frame& picture,
                                  Stream stream) const {
  const FrameFormat& format = picture.format;
  check_output(format.width, format.height);
  const FrameFormat source{.pixels = left.is_rgb ? PixelFormat::rgbx : PixelFormat::i420,
                           .colorimetry = left.colorimetry};
  kernels::PictureStep step{.components = left.components,
                            .left = layout_.eyes[0].left,
                            .top = layout_.eyes[0].top,
                            .to_output = chain(to_rgb(source), from_rgb(format)),
                            .destination = destination_of(picture)};
  const Plane& first = picture.planes[0];
  step.in_words = step.destination.layout == kernels::Layout::rgb &&
                  (reinterpret_cast<std::uintptr_t>(first.data) | first.stride) % 4 == 0;
  if (rectifier_) {
    step.positions = rectifier_->left_positions();
    step.seen = view_of(rectifier_->left_mask());
  }
  launch(kernels::StereoStepJob{kernels::divide_up(format.width, 2),
                                kernels::divide_up(format.height, 2), step},
         stream);
}

void StereoCamera::check_output(int width, int height) const {
  const Size size = layout_.size();
  if (width == size.width && height == size.height) return;
  refuse("The output is not " + size_text(size.width, size.height) + ", as the left picture is");
}

}  // namespace seamline
