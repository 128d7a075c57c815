#pragma once

#include <optional>
#include <vector>

#include "core/stitch/analysis/rig_analysis.h"

namespace seamline {

/// How a view joins the cameras, at its own resolution. Angles are radians.
struct ViewBlend {
  /// What decides a view's band maps. Views that have the same share them.
  struct Bands {
    kernels::BandStep::Show show = kernels::BandStep::Show::blend;
    int first_plane = 0;  ///< Of the strips' differences.
    int planes = 0;
    double first_width = 0;

    [[nodiscard]] double widest() const { return first_width * (1 << planes) / 2; }
    bool operator==(const Bands&) const = default;
  };

  ViewBlend() = default;
  /// `parameters` are BandMaps::parameters(), and `settings` the analysis's.
  ViewBlend(const StitchPlan& plan, const SeamParameters& parameters,
            const StitchSettings& settings, View view, double radians_per_pixel);

  kernels::Blending blending{};
  std::optional<Bands> bands;
  double corrected_within = 0;  ///< From a seam, within which the warp reads a shift or bands.
  int levels = 0;               ///< As the user counts bands.
  double width = 0;             ///< Of the feather, or of the widest band.
};

/// The R'G'B' that a view adds to each camera: its bands, and the marks of a debug view.
class BandMaps {
 public:
  /// `plan` must outlive it.
  BandMaps(const StitchPlan& plan, View view, Stream stream);

  /// The plan's, unless this is a debug view and those are too coarse to look at.
  [[nodiscard]] const SeamParameters& parameters() const { return parameters_; }

  /// Makes them for the analysis's frame, where they are shown.
  void update(RigAnalysis& analysis, const ViewBlend::Bands& bands,
              const kernels::ShownDirections& shown, Stream stream);
  [[nodiscard]] const kernels::SampledPlane& of_camera(std::size_t camera) const {
    return maps_[camera];
  }

 private:
  kernels::Pyramid absolute_differences(RigAnalysis& analysis, Stream stream);
  [[nodiscard]] const StripAtlas& atlas() const { return own_strips_ ? own_atlas_ : plan_.atlas; }

  const StitchPlan& plan_;
  SeamParameters parameters_;
  std::vector<OwnedPlane> planes_;  ///< Large enough for the finest bands.
  std::vector<OwnedPlane> coarse_planes_;
  std::vector<kernels::SampledPlane> maps_;

  // For View::difference.
  StripAtlas own_atlas_;
  std::optional<StripRenderer> own_strips_;
  OwnedPyramid absolute_differences_;
};

}  // namespace seamline
