// Two cameras of a rig as a stereo pair, and where their pictures lie in the frames.
#pragma once

#include <array>
#include <span>

#include "kernels/geometry/vector.h"
#include "seamline/plane.h"
#include "seamline/rig.h"
#include "seamline/stitcher.h"

namespace seamline {

/// Whose pixels the depth has.
enum class StereoAlignment { rectified, left };

/// Two pinhole cameras that look the same way, one straight to the right of the other.
struct RectifiedRig {
  std::array<Camera, 2> cameras;  ///< The real ones, left and right, turned relative to `axes`.
  kernels::Axes axes;             ///< x is along the baseline, and z midway between the cameras'.
  double baseline = 0;            ///< Metres.
  bool shares_input = false;
};

/// `pair` has the numbers of the left and the right camera, or is empty for a rig of two. Throws
/// unless they have positions, and can see the same things.
RectifiedRig rectify_rig(const Rig& rig, std::span<const int> pair = {},
                         StereoAlignment alignment = StereoAlignment::rectified);

/// True if such a frame holds both pictures: the rig says so, or it has the shape of the two side
/// by side, or of one above the other.
bool holds_both(const RectifiedRig& rig, Size frame);

/// A camera's picture in its frames.
struct StereoEye {
  Camera camera;  ///< In the picture's own pixels, and of its size.
  int left = 0;
  int top = 0;

  [[nodiscard]] ConstPlane picture_in(const ConstPlane& frame) const {
    return frame.part(left, top, camera.width, camera.height);
  }
};

/// A rig, fitted to its frames.
struct StereoLayout {
  std::array<StereoEye, 2> eyes;
  double baseline = 0;  ///< Metres; 0 if it is not known.
  double focal = 0;     ///< The mean of the lenses', in pixels.

  /// The output's, which is the left picture's.
  [[nodiscard]] Size size() const { return {eyes[0].camera.width, eyes[0].camera.height}; }
  /// Depth in millimetres is this over the disparity in pixels.
  [[nodiscard]] double depth_scale() const { return focal * baseline * 1000; }
};

/// For two inputs. Throws if their frames do not have the shapes of the rig's.
StereoLayout lay_out(const RectifiedRig& rig, Size left, Size right);
/// For one input that holds_both().
StereoLayout lay_out(const RectifiedRig& rig, Size both);
/// For pictures that are rectified already, of cameras that are not known.
StereoLayout lay_out(Size rectified);

}  // namespace seamline
