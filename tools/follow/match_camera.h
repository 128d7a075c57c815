#pragma once

#include <vector>

#include "core/rig/camera_model.h"
#include "seamline/frame.h"
#include "tools/follow/match.h"

namespace seamline::match {

/// Where the rig stands. It faces along y.
struct Mast {
  Double2 place{0, -half_pitch.y - 8};
  double height = 7;

  /// From the rig to a point whose z is its height, in the rig's axes.
  [[nodiscard]] Double3 ray_to(const Double3& point) const {
    return {point.x - place.x, height - point.z, point.y - place.y};
  }
};

/// Two 16:9 cameras that see the pitch from the mast, with the pitch as their field.
Rig rig_on(const Mast& mast, int width);

struct Weather {
  double light = 1;  ///< Scales the encoded picture. The sensor's noise stays.
  double sway = 0;   ///< Degrees by which the mast rocks to each side.
};

/// Films a match on the CPU, under drifting clouds. The ground is ray-traced once; each frame
/// lights it, and paints people and balls over it from back to front.
class MatchCamera {
 public:
  /// The camera's sides must be multiples of 2.
  MatchCamera(const Camera& camera, const Mast& mast);

  /// I420 in host memory, until the next call.
  ConstFrame render(const Match& match, int frame, const Weather& weather = {});

 private:
  struct Node {
    float light;
    kernels::Float2 shift;  ///< Pixels from here to where the still camera has the same ray.
  };

  void trace_ground();
  void light_plane(int plane, int frame, bool sways);
  [[nodiscard]] std::optional<Double2> pixel_of(const Double3& point) const;
  /// A line with round ends, in metres. The colour is R'G'B'.
  void paint(const Double3& from, const Double3& to, double radius, const Double3& colour,
             double opacity = 1);
  void paint_person(const Person& person, const Double2& velocity, double phase);

  CameraModel model_;
  Mast mast_;
  OwnedFrame still_;
  OwnedFrame frame_;
  int node_columns_;
  std::vector<std::optional<Double3>> node_rays_;
  std::vector<Node> nodes_;
  std::vector<float> noise_;
  // Of this frame.
  kernels::Axes pose_{};
  double seconds_ = 0;
  double light_ = 1;
};

}  // namespace seamline::match
