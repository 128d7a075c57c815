#pragma once

#include <optional>
#include <vector>

#include "core/stitch/plan/footprint.h"
#include "kernels/test_scene/render_scene.h"
#include "seamline/stitcher.h"

namespace seamline {

/// The test scene's spheres at a time, in seconds. The first circles the rig at 1 m.
std::vector<kernels::Sphere> test_spheres(double seconds);

/// Metres from a point to what the test scene shows in a unit direction.
double test_scene_distance(const Double3& origin, const Double3& direction, double seconds);

/// Films the test scene through a rig's lenses, from their positions, with their colour faults.
class TestCamera {
 public:
  static constexpr int ideal_panorama = -1;

  /// `picture`, if it has data, is an equirectangular RGBA picture in host memory, to film instead.
  /// `look` is the ideal panorama's.
  TestCamera(const Rig& rig, int input, const FrameFormat& format, const ConstPlane& picture,
             Stream stream, const Look& look = {});

  /// Draws the scene at a time, with `gain` times the light. The frame is this object's own, in the
  /// back end's memory: only what has changed is drawn again. Wait for the stream between calls.
  ConstFrame render(double seconds, double gain, Stream stream);
  /// Leaves the ground bare. Call it before the first frame.
  void remove_spheres() { has_spheres_ = false; }

 private:
  struct Square {
    kernels::Shot shot;  ///< With the spheres that it showed last.
    Cone cone;
    Double3 origin;
  };

  [[nodiscard]] static Square square_at(const kernels::RenderSceneJob& on_host, int left, int top);

  OwnedFrame canvas_;
  OwnedPlane picture_;
  int eye_count_ = 0;
  bool has_spheres_ = true;
  Buffer eyes_;
  Buffer spheres_;
  Buffer shots_;
  std::vector<Square> squares_;
  std::optional<double> drawn_gain_;
  std::vector<kernels::Sphere> drawn_spheres_;
  std::vector<kernels::Shot> due_;
};

}  // namespace seamline
