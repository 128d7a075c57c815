#pragma once

#include <vector>

#include "core/stitch/analysis/results.h"
#include "core/stitch/analysis/rim_meter.h"

namespace seamline {

/// Finds each camera's gains, and the lenses' vignetting, from the overlaps.
class GainSolver {
 public:
  using Correction = kernels::PhotometricCorrection;

  /// `plan` must outlive it.
  GainSolver(const StitchPlan& plan, const StitchSettings& settings, Stream stream);

  /// False if there is nothing to analyse.
  [[nodiscard]] bool is_measuring() const { return measuring_; }
  /// In the back end's memory. Null if the cameras' light stays as it is.
  [[nodiscard]] const Correction* corrections() const;
  /// Of those, once the stream has done the work that it had when they were applied.
  [[nodiscard]] std::vector<Gain> gains() const;

  /// Before analyse(), on the stream that has the frames: takes what it needs of them.
  void sample(Inputs frames, Stream stream) {
    if (rim_meter_) rim_meter_->sample(frames, stream);
  }
  /// The pictures have the corrections in force.
  void analyse(const kernels::StripPictures& pictures, const AnalysedFrame& analysed,
               Stream stream);
  void apply() { results_.apply(); }

  /// Each of these waits for the stream. No analysis may be under way.
  void continue_from(const GainSolver& previous, Stream stream);
  /// Back to the rig's values, unless the gains are held.
  void forget(Stream stream);

 private:
  struct Result {
    Array<Correction> corrections;
    HostArray<Correction> on_host;
  };

  void put_in_force(const std::vector<Correction>& corrections, double seconds, Stream stream);
  [[nodiscard]] std::span<const Correction> on_host() const;

  const StitchPlan& plan_;
  Exposure mode_;
  int reference_;
  bool measuring_;
  bool in_use_;
  bool vignetting_;         ///< The rig has none, so it is measured.
  bool continued_ = false;  ///< From gains that had converged.
  std::vector<Correction> given_;
  Array<Correction> uploaded_given_;
  Results<Result> results_;
  OwnedPlane samples_;
  Array<kernels::OverlapStats> overlaps_;
  std::optional<RimMeter> rim_meter_;
};

}  // namespace seamline
