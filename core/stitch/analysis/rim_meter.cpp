#include "core/stitch/analysis/rim_meter.h"

#include <algorithm>

#include "core/image/colour_space.h"
#include "core/image/frame_layout.h"

namespace seamline {
namespace {

/// The pixel of a ray at right angles to the lens's axis.
std::optional<Double2> seam_pixel_of(const Footprint& camera) {
  return project(camera.model().lens(), Double3{1, 0, 0});
}

}  // namespace

bool RimMeter::suits(const StitchPlan& plan) {
  const auto is_half = [](const Footprint& camera) {
    const kernels::LensModel model = camera.model().lens().model;
    return model != kernels::LensModel::equirectangular &&
           model != kernels::LensModel::cylindrical && seam_pixel_of(camera) &&
           std::ranges::count_if(camera.outline_crossings(), [&](const auto& edge) {
             return dot(edge.direction, camera.model().axes().z) < std::cos(kernels::radians(98.5));
           }) < std::ssize(camera.outline_crossings()) / 2;
  };
  return !plan.rig->ground && plan.cameras.size() == 2 &&
         std::ranges::all_of(plan.cameras, is_half) &&
         dot(plan.cameras[0].model().axes().z, plan.cameras[1].model().axes().z) < -0.99;
}

RimMeter::RimMeter(const StitchPlan& plan, std::span<const kernels::PhotometricCorrection> lights)
    : plan_(plan),
      samples_(2 * kernels::rim_spokes * kernels::rim_steps, plan.backend),
      falls_(kernels::rim_steps, plan.backend) {
  sampler_.samples = samples_.data();
  for (int i = 0; i < 2; ++i) {
    const kernels::Vignette& vignette = lights[i].vignette;
    const Double2 seam = plan.cameras[i].model().geometry().position_of(
        seam_pixel_of(plan.cameras[i]).value_or(Double2{}));
    const float square = vignette.square_radius_at(to_float(seam));
    square_radius_ += square / 2;
    sampler_.lenses[i].centre = vignette.centre;
    sampler_.lenses[i].seam =
        kernels::Float2{1 / vignette.scale.x, 1 / vignette.scale.y} * std::sqrt(square);
  }
}

void RimMeter::sample(Inputs frames, Stream stream) {
  has_samples_ = false;
  for (int i = 0; i < 2; ++i) {
    const auto& frame = frames[plan_.rig->cameras[i].input];
    if (!frame) return;
    sampler_.lenses[i].luma = luma_of(source_of(*frame));
    sampler_.lenses[i].black_and_white = black_and_white(frame->format);
  }
  launch(kernels::SeamStepJob{kernels::rim_spokes, kernels::rim_steps, 2, sampler_}, stream);
  has_samples_ = true;
}

kernels::Rim RimMeter::measure(Stream stream) {
  if (!has_samples_) return {};
  launch(
      kernels::SeamTeamJob{kernels::rim_steps, kernels::ReduceRims{samples_.data(), falls_.data()}},
      stream);
  return {falls_.data(), square_radius_};
}

}  // namespace seamline
