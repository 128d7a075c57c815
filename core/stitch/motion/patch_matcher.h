#pragma once

#include <optional>
#include <vector>

#include "core/stitch/motion/rotation_fit.h"
#include "core/stitch/render/camera_pyramid.h"
#include "kernels/motion/patch_match.h"

namespace seamline {

/// Directions that are spread evenly over the sphere, about this many radians apart.
std::vector<Double3> fibonacci_directions(double spacing);

/// Axes whose z is this direction.
kernels::Axes facing(const Double3& direction);

/// Matches a batch of small patches of the sphere, at one scale, on the back end. A patch is given
/// by its axes: z is its middle, and its pixels run along x and y.
class PatchMatcher {
 public:
  /// `pixel` is the patches' radians for each pixel. It stores `slots`, and takes as many requests.
  PatchMatcher(double pixel, int slots, Backend backend);

  [[nodiscard]] double pixel() const { return pixel_; }
  /// How far a patch's middle must be from the edge of a camera's picture.
  static double margin_for(double pixel) { return (kernels::patch_side / 2.0 + 2) * pixel; }
  [[nodiscard]] double margin() const { return margin_for(pixel_); }
  /// Nothing unless the camera shows all of the patch.
  [[nodiscard]] std::optional<kernels::PatchWindow> window_of(const StitchPlan& plan, int camera,
                                                              const kernels::Axes& patch) const;

  /// Starts a batch. The last one must have finished.
  void clear() { count_ = 0; }
  /// Returns the request's number.
  int add(const kernels::PatchRequest& request);
  /// Queues the batch. `sources` are the pyramid's for pixel().
  void launch(const WarpSources& sources, int radius, Stream stream);

  // Once the stream has done that.
  /// True if the patch has enough detail to be found.
  [[nodiscard]] bool has_detail(int request) const;
  /// True if the window has, whatever it shows.
  [[nodiscard]] bool sees_detail(int request) const;
  /// From where the camera shows the patch, by its rig, to the middle of `wanted`. `sought` are the
  /// axes that the window was made for. Nothing if the patch was not found.
  [[nodiscard]] std::optional<Sighting> sighting(const StitchPlan& plan, int request,
                                                 const kernels::Axes& sought,
                                                 const kernels::Axes& wanted) const;

 private:
  double pixel_;
  int count_ = 0;
  Array<kernels::PatchPixels> stored_;
  HostArray<kernels::PatchRequest> requests_;
  HostArray<kernels::PatchMatch> matches_;
};

}  // namespace seamline
