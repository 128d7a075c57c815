#pragma once

#include "core/stitch/motion/patch_matcher.h"

namespace seamline {

/// Patches in the overlaps, at one scale, which one camera shows and its neighbour should too.
class OverlapProbes {
 public:
  /// For each camera, the turn that takes its directions by the rig to the true ones.
  using Turns = std::vector<kernels::Axes>;

  /// `pixel` is in radians.
  OverlapProbes(const StitchPlan& plan, double pixel);

  [[nodiscard]] double pixel() const { return matcher_.pixel(); }
  [[nodiscard]] bool is_empty() const { return probes_.empty(); }

  /// Queues the search, for cameras that are turned so.
  void seek(const StitchPlan& plan, const CameraSet& live, const Turns& turns,
            const WarpSources& sources, int radius, Stream stream);
  /// Once the stream has done that, before the rest.
  void collect(const StitchPlan& plan);

  /// From the camera's directions to its neighbours', less what each probe usually shows.
  [[nodiscard]] std::vector<Sighting> sightings_of(int camera) const;
  /// The other camera of such a sighting.
  [[nodiscard]] int neighbour_in(const Sighting& sighting, int camera) const;
  /// How many of the camera's probes had detail to go by.
  [[nodiscard]] int detailed_count(int camera) const;
  /// Probes that have shown the same twice take it for their usual parallax and lens error.
  void learn_usual_misses();

 private:
  struct Probe {
    kernels::Axes place;
    std::array<int, 2> cameras;
    std::optional<Double3> usual_miss;
    std::optional<Double3> last_miss;

    // Of the last search.
    int request = -1;
    kernels::Axes sought;
    bool has_detail = false;
    std::optional<Sighting> sighting;  ///< From the second camera to the first.
  };

  static std::vector<Probe> lay_probes(const StitchPlan& plan, double pixel);

  std::vector<Probe> probes_;
  PatchMatcher matcher_;
  Turns turns_;
};

}  // namespace seamline
