#pragma once

#include <functional>

#include "core/stitch/motion/patch_matcher.h"

namespace seamline {

/// The steradians that the rig's cameras see.
double seen_solid_angle(const StitchPlan& plan);

/// Patches of the scene at one scale, each remembered as a camera first saw it.
///
/// A rotation that is found against them does not drift for as long as they last. Each has a home
/// on the rig, where another is taken when it has turned away or stopped agreeing. A home also
/// learns how far to trust what it sees, so that a hand or a patch of clouds counts for little.
class Landmarks {
 public:
  /// The rig's axes in the scene, as one camera has them.
  using PoseOf = std::function<kernels::Axes(int camera)>;

  /// With about `count` homes. `pixel` is in radians.
  Landmarks(const StitchPlan& plan, double pixel, int count);

  [[nodiscard]] double pixel() const { return matcher_.pixel(); }
  void forget();

  /// Queues the search for each, within `radius` pixels of where the pose puts it. With `renews`,
  /// those that are due are taken anew instead, and learn() must follow.
  void seek(const StitchPlan& plan, const CameraSet& live, const PoseOf& pose,
            const WarpSources& sources, int radius, bool renews, Stream stream);

  // Once the stream has done that.
  /// Queues the same search as widely as can be. False if none was sought.
  bool seek_further(const WarpSources& sources, Stream stream);
  /// From the rig to the scene.
  [[nodiscard]] std::span<const Sighting> sightings(const StitchPlan& plan);
  /// The same, but to where each was in the frame before, of those that were seen in both.
  [[nodiscard]] std::span<const Sighting> steps();
  /// True if that many are too few to go by, of those that the camera has; -1 is all cameras.
  [[nodiscard]] bool are_too_few(int agreeing, int camera = -1) const;
  [[nodiscard]] int camera_of(const Sighting& sighting) const {
    return landmarks_[sighting.id].camera;
  }
  /// Takes in each camera's fit, which has no agreeing ones where the pose is only held.
  void learn(const std::function<RotationFit(int camera)>& fit_of, double elapsed_seconds);

 private:
  struct Landmark {
    kernels::Axes home;  ///< On the rig.
    int camera;
    double leash;  ///< The cosine of how far it may get from home.
    double trust = 0;
    std::optional<kernels::Axes> place;  ///< In the scene.
    double age = 0;                      ///< Seconds, as is the time for which it has not agreed.
    double astray = 0;
    bool is_due = false;
    std::optional<Double3> last_seen;  ///< In the scene, in the frame before.

    // Of the last search.
    int request = -1;
    bool is_renewed = false;
    kernels::Axes sought;
    int sighting = -1;
  };

  PatchMatcher matcher_;
  std::vector<Landmark> landmarks_;
  std::vector<Sighting> sightings_;
  std::vector<Sighting> steps_;
  CameraSet live_;
};

}  // namespace seamline
