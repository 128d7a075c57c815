#include "core/stereo/camera_info.h"

#include <algorithm>

#include "core/rig/camera_model.h"
#include "core/rig/pose.h"

namespace seamline {
namespace {

void describe_distortion(const Lens& lens, DepthCameraInfo& info) {
  const Lens plain;
  info.distortion_model = "other";
  if (lens.ptlens != plain.ptlens || lens.shear.x != 0 || lens.shear.y != 0) return;
  const auto [k1, k2, k3, k4] = lens.radial;
  std::vector<double> terms{k1, k2, lens.tangential[0], lens.tangential[1], k3};
  terms.insert(terms.end(), lens.rational.begin(), lens.rational.end());
  terms.insert(terms.end(), lens.prism.begin(), lens.prism.end());
  terms.insert(terms.end(), lens.tilt.begin(), lens.tilt.end());
  const auto ends_at = [&](int count) {
    return std::all_of(terms.begin() + count, terms.end(), [](double term) { return term == 0; });
  };
  if (lens.model == "equidistant" && lens.tangential == plain.tangential && ends_at(5)) {
    info.distortion_model = "equidistant";
    info.distortion = {k1, k2, k3, k4};
  } else if (lens.model == "rectilinear" && k4 == 0) {
    info.distortion_model = ends_at(5) ? "plumb_bob" : "rational_polynomial";
    terms.resize(ends_at(5) ? 5 : ends_at(8) ? 8 : 14);
    info.distortion = terms;
  }
}

}  // namespace

DepthCameraInfo depth_camera_of(const StereoLayout& layout, StereoAlignment alignment) {
  const Camera& left = layout.eyes[0].camera;
  DepthCameraInfo info{.camera = {.width = left.width, .height = left.height, .lens = left.lens},
                       .baseline = layout.baseline};
  Lens& lens = info.camera.lens;
  kernels::Axes axes = unturned;
  if (alignment == StereoAlignment::rectified) {
    lens = {.focal = {layout.focal, layout.focal},
            .centre = {(left.width - 1) / 2.0, (left.height - 1) / 2.0}};
    axes = axes_of(left.rotation);
  }
  describe_distortion(lens, info);
  const double scale = info.distortion_model == "other"
                           ? CameraModel(info.camera).pixels_per_radian() / lens.focal.x
                           : 1;
  info.focal = {lens.focal.x * scale, lens.focal.y * scale};
  const auto& [x, y, z] = axes;
  info.rotation = {x.x, y.x, z.x, x.y, y.y, z.y, x.z, y.z, z.z};
  return info;
}

}  // namespace seamline
