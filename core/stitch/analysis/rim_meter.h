#pragma once

#include "core/stitch/render/camera_pyramid.h"

namespace seamline {

/// Measures how the light falls towards the seam of a dual fisheye: see kernels/seam/rim.h.
class RimMeter {
 public:
  /// True for two lenses that are back to back, and overlap by under 17 degrees.
  static bool suits(const StitchPlan& plan);

  /// `lights` have the vignettes whose terms are sought. `plan` must outlive it.
  RimMeter(const StitchPlan& plan, std::span<const kernels::PhotometricCorrection> lights);

  /// Reads the frames, which need not last until measure().
  void sample(Inputs frames, Stream stream);
  /// It has no falls unless both cameras had a frame.
  kernels::Rim measure(Stream stream);

 private:
  const StitchPlan& plan_;
  kernels::SampleRims sampler_{};
  float square_radius_ = 0;
  bool has_samples_ = false;
  Array<kernels::RimSample> samples_;
  Array<float> falls_;
};

}  // namespace seamline
