#pragma once

#include <bitset>
#include <memory>
#include <vector>

#include "core/stitch/plan/coverage.h"
#include "core/stitch/plan/strip_atlas.h"
#include "core/stitch/render/tiling.h"

namespace seamline {

/// All that a stitch needs which depends neither on the pictures nor on any view. It never changes,
/// so any thread may read it.
struct StitchPlan {
  StitchPlan(std::shared_ptr<const Rig> shared_rig, const StitchSettings& resolved, Stream stream);

  /// True if it would be the same with these settings.
  [[nodiscard]] bool suits(const StitchSettings& other) const;

  /// Parameters with this detail, or as near to it as leaves the strips a bounded size.
  [[nodiscard]] SeamParameters parameters_with(SeamParameters::Detail detail) const;

  std::shared_ptr<const Rig> rig;
  StitchSettings settings;
  Backend backend;
  std::vector<Footprint> cameras;
  Coverage coverage;
  SeamParameters parameters;
  Seams seams;
  std::vector<Overlap> overlaps;
  StripAtlas atlas;
  TiledCameras tiled_cameras;
};

}  // namespace seamline
