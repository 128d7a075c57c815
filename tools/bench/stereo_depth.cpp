// Raw cameras to depth, and what the left camera's pixels and the picture add to that.
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/rig/camera_model.h"
#include "core/runtime/backend.h"
#include "core/stereo/stereo_camera.h"
#include "core/test_scene/test_camera.h"
#include "tools/bench/stereo.h"
#include "tools/bench/timing.h"

namespace seamline::bench {
namespace {

constexpr Size depth_size{1920, 1080};

/// Distorted, toed in, and tilted against each other.
Rig raw_pair() {
  const auto camera = [](int input, Point centre, double k1, Rotation rotation, double x) {
    return Camera{.input = input,
                  .width = depth_size.width,
                  .height = depth_size.height,
                  .lens = {.focal = {1400, 1400}, .centre = centre, .radial = {k1, 0.03}},
                  .rotation = rotation,
                  .position = std::array<double, 3>{x, 0, 0}};
  };
  return {{camera(0, {976, 524}, -0.12, {2, -11, 1}, -0.035),
           camera(1, {940, 550}, -0.1, {-2, -10, -0.5}, 0.035)},
          {.width = 64, .height = 32}};
}

struct DepthFrames {
  std::array<OwnedFrame, 2> cameras;
  OwnedPlane depth;
  OwnedFrame picture;
};

void render_depth(StereoCamera& camera, const DepthFrames& frames, Stream stream) {
  const auto luma = [&](int side) { return LumaSource{frames.cameras[side].view().planes[0]}; };
  camera.render(luma(0), luma(1), {StereoOutput::Samples::millimetres, frames.depth.view()},
                stream);
}

ColourSource colours_of(const ConstFrame& nv12) {
  ColourSource source{{{{view_of(nv12.planes[0])}}}, false, nv12.format.colorimetry};
  for (const int c : {1, 2}) {
    source.components[c] = {view_of(nv12.planes[1]), 2, 1, 1, 0, kernels::position_steps / 2};
    source.components[c].samples.data += c - 1;
  }
  return source;
}

/// At the median of the left camera's pixels that show anything near.
void check_aligned_depth(const Rig& rig, const Plane& depth, Stream stream) {
  std::vector<std::uint16_t> found(std::size_t{1} * depth.width * depth.height);
  copy(depth,
       Plane{reinterpret_cast<std::uint8_t*>(found.data()), 2 * depth.width, depth.width,
             depth.height, 2},
       stream);
  stream.wait();
  const CameraModel left(rig.cameras[0]);
  const auto [x0, y0, z0] = rig.cameras[0].position.value_or(std::array<double, 3>{});
  std::vector<double> errors;
  for (int y = 0; y < depth.height; y += 20) {
    for (int x = 0; x < depth.width; x += 20) {
      const Double3 ray = left.direction_of({1.0 * x, 1.0 * y}).value_or(Double3{0, -1, 0});
      const double metres = test_scene_distance({x0, y0, z0}, ray, 0) * dot(ray, left.axes().z);
      if (metres < 10) errors.push_back(std::abs(found[y * depth.width + x] / (1000 * metres) - 1));
    }
  }
  std::ranges::sort(errors);
  if (errors.empty() || errors[errors.size() / 2] > 0.02) {
    throw std::runtime_error("The depth is more than 2% off");
  }
}

Result measure_depth(StereoMethod method, Stream stream) {
  const Backend backend = stream.backend();
  const Rig rig = raw_pair();
  const auto [width, height] = depth_size;
  const FrameFormat nv12 = frame_format(PixelFormat::nv12, width, height);
  std::vector<DepthFrames> sets(sets_to_defeat_cache(std::size_t{9} * width * height));
  for (const int side : {0, 1}) {
    TestCamera source(rig, side, nv12, {}, stream);
    const ConstFrame frame = source.render(0, 1, stream);
    for (DepthFrames& frames : sets) {
      frames.cameras[side] = {nv12, backend};
      copy(frame, frames.cameras[side].view(), stream);
    }
    stream.wait();
  }
  for (DepthFrames& frames : sets) {
    frames.depth = OwnedPlane(width, height, 2, backend);
    frames.picture = {frame_format(PixelFormat::rgba, width, height), backend};
  }

  const StereoLayout layout = lay_out(rectify_rig(rig), depth_size, depth_size);
  const auto time_of = [&](StereoAlignment alignment, bool with_picture) {
    StereoCamera camera(
        layout, alignment,
        {{.method = method, .num_disparities = 128, .texture_threshold = 1, .subpixel = true}},
        stream);
    return time_frames(stream, [&](int n) {
      const DepthFrames& frames = sets[n % sets.size()];
      render_depth(camera, frames, stream);
      if (!with_picture) return;
      camera.render_picture(colours_of(frames.cameras[0].view()), frames.picture.view(), stream);
    });
  };
  const double plain = time_of(StereoAlignment::rectified, false).milliseconds;
  const double pictured = time_of(StereoAlignment::rectified, true).milliseconds;
  Result aligned = time_of(StereoAlignment::left, true);
  check_aligned_depth(rig, sets[0].depth.view(), stream);
  aligned.figures.insert(aligned.figures.end(), {{"rectified, with no picture", plain, "ms"},
                                                 {"added by the picture", pictured - plain, "ms"},
                                                 {"added by align=left and the picture",
                                                  aligned.milliseconds - plain, "ms"}});
  return aligned;
}

}  // namespace

Workload depth_workload(const std::string& name, StereoMethod method, Backend backend) {
  return {name, "1920x1080 NV12 from raw cameras, 128 disparities, align=left, RGBA picture",
          backend, [method](Stream stream) { return measure_depth(method, stream); }};
}

}  // namespace seamline::bench
