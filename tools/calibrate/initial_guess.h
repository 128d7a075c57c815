// The first guess at a rig, from matches of which many are wrong.
#pragma once

#include "tools/calibrate/bundle_adjustment.h"

namespace seamline::calibration {

/// The lenses that a camera may have, each model's from the widest to the narrowest.
using LensChoices = std::vector<Lens>;

/// `model` and `fov` narrow the choice, unless they are empty and 0.
LensChoices lens_choices(const Camera& camera, const std::string& model, double fov);

/// The matches of a pair that one rotation explains.
struct Link {
  std::vector<Match> matches;
  std::array<int, 2> choices{};  ///< The lenses that explain the most.
};

using Links = std::map<Pair, Link>;

/// Links the pairs that seem to overlap.
Links link_pairs(const std::vector<Camera>& cameras, const std::vector<LensChoices>& choices,
                 const Matches& matches);

/// The cameras in groups that no pair joins.
std::vector<std::vector<int>> groups_of(int camera_count, const std::vector<Pair>& pairs);

/// The strongest links that join all that can be joined. Each is from a camera that is already
/// reached, starting at camera 0, so the lower number need not be first.
std::vector<Pair> strongest_tree(int camera_count, const Links& links);

/// A guess for each model of lens, from links that join all the cameras.
std::vector<Estimate> lay_out(const std::vector<Camera>& cameras,
                              const std::vector<LensChoices>& choices, const Links& links);

}  // namespace seamline::calibration
