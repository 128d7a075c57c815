#include "core/stereo/rectifier.h"

#include "core/rig/camera_model.h"

namespace seamline {
namespace {

void fill(const Plane& plane, std::uint8_t value, Stream stream) {
  std::vector<std::uint8_t> bytes(plane.row_bytes() * plane.height, value);
  copy(ConstPlane{bytes.data(), static_cast<std::ptrdiff_t>(plane.row_bytes()), plane.width,
                  plane.height, plane.element_size},
       plane, stream);
  stream.wait();
}

/// In the full range luma passes unchanged, and unseen pixels are 0.
OwnedFrame full_range_frame(int width, int height, Backend backend) {
  FrameFormat format = frame_format(PixelFormat::nv12, width, height);
  format.colorimetry.full_range = true;
  return {format, backend};
}

}  // namespace

Rectifier::Rectifier(const StereoLayout& layout, Stream stream) {
  const int width = layout.size().width;
  const int height = layout.size().height;
  const Backend backend = stream.backend();
  const Output pinhole{"rectilinear", width, height,
                       kernels::degrees(2 * std::atan(width / (2 * layout.focal)))};
  for (const StereoEye& each : layout.eyes) {
    const Camera& camera = each.camera;
    Eye& eye = eyes_.emplace_back(Eye{Stitcher(Rig{{camera}, pinhole}, width, height,
                                               {.blend = Blend::none,
                                                .exposure = Exposure::off,
                                                .seam = Seam::fixed,
                                                .parallax = Parallax::off,
                                                .interpolation = Interpolation::bilinear},
                                               stream),
                                      full_range_frame(camera.width, camera.height, backend),
                                      full_range_frame(width, height, backend),
                                      full_range_frame(width, height, backend)});
    fill(eye.white.view().planes[0], 255, stream);
    fill(eye.white.view().planes[1], 128, stream);
    render(eye, eye.white.view().planes[0], eye.seen, stream);
  }
  const CameraModel left(layout.eyes[0].camera);
  const auto position_at = [&](const Double2& pixel) {
    return grid_position(left.pixel_of(normalised(
        Double3{pixel.x - (width - 1) / 2.0, pixel.y - (height - 1) / 2.0, layout.focal})));
  };
  left_positions_ = {HostGrid<2>(width, height, position_at), stream};
}

void Rectifier::render(Eye& eye, const ConstPlane& luma, const OwnedFrame& result, Stream stream) {
  const Frame& white = eye.white.view();
  const std::optional frame = ConstFrame{white.format, {luma, white.planes[1]}};
  eye.warp.render({&frame, 1}, result.view(), stream);
}

StereoPair Rectifier::rectify(const ConstPlane& left, const ConstPlane& right, Stream stream) {
  render(eyes_[0], left, eyes_[0].picture, stream);
  render(eyes_[1], right, eyes_[1].picture, stream);
  return {eyes_[0].picture.view().planes[0], eyes_[1].picture.view().planes[0],
          eyes_[0].seen.view().planes[0], eyes_[1].seen.view().planes[0]};
}

}  // namespace seamline
