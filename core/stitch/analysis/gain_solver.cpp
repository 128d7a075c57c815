#include "core/stitch/analysis/gain_solver.h"

#include <algorithm>

#include "core/image/colour_space.h"

namespace seamline {
namespace {

using kernels::PhotometricCorrection;

/// The slope with which a brightened camera's highlights reach white.
constexpr float shoulder = 0.2F;

/// True where gains come from the overlaps, and not from the rig alone.
bool has_found(Exposure mode) { return mode == Exposure::automatic || mode == Exposure::hold; }

/// No falloff, about the lens's axis, with r = 1 at the furthest that the camera shows.
kernels::Vignette blank_vignette(const Camera& camera, const Footprint& footprint) {
  const Double2 centre = footprint.model().lens().centre;
  double radius = 1;
  for (int node = 0; node < footprint.grid().size(); ++node) {
    const Double2 out = footprint.grid().pixel_of(node) - centre;
    if (footprint.edge_distance_of(node) > 0) radius = std::max(radius, std::hypot(out.x, out.y));
  }
  radius += footprint.grid().step / 2;
  return {to_float(footprint.model().geometry().position_of(centre)),
          to_float(Double2{camera.width / radius, camera.height / radius}),
          {1}};
}

}  // namespace

GainSolver::GainSolver(const Rig& rig, const StitchPlan& plan, const StitchSettings& settings,
                       Stream stream)
    : plan_(plan),
      mode_(settings.exposure),
      reference_(settings.exposure_reference),
      reports_(nullptr, {stream.backend()}) {
  const Backend backend = stream.backend();
  const bool found = has_found(mode_);
  const auto any_camera = [&](auto test) {
    return std::ranges::any_of(rig.cameras, test, &Camera::colour);
  };
  in_use_ = (mode_ == Exposure::automatic && plan.layout.height > 0) ||
            (mode_ != Exposure::off && any_camera(std::not_fn(is_neutral)));
  vignetting_ = found && !any_camera([](const Colour& colour) {
                  return colour.vignette != Colour().vignette;
                });
  for (std::size_t i = 0; i < rig.cameras.size(); ++i) {
    PhotometricCorrection light = correction_of(rig.cameras[i]);
    if (mode_ == Exposure::off) light.encoded_gain = {1, 1, 1};
    if (found) light.shoulder = shoulder;
    if (vignetting_) light.vignette = blank_vignette(rig.cameras[i], plan.cameras[i]);
    given_.push_back(light);
  }
  start_ = given_;
  uploaded_given_ = {given_, stream};
  for (auto& set : sets_) set = {given_.size(), backend};
  reports_.reset(static_cast<PhotometricCorrection*>(dispatch(stream, [&](auto target) {
    return allocate_on_host(2 * given_.size() * sizeof(PhotometricCorrection), target);
  })));
  for (const int set : {0, 1}) std::ranges::copy(given_, report(set));
  if (mode_ != Exposure::automatic) return;
  const int cell = plan.parameters.gain_cell;
  samples_ = {plan.layout.width / cell, plan.layout.height / cell, sizeof(kernels::GainSample),
              backend};
  overlaps_ = {plan.layout.strips.size(), backend};
}

// NOLINTNEXTLINE(bugprone-exception-escape): the allocation proved that the back end exists.
void GainSolver::Release::operator()(PhotometricCorrection* memory) const noexcept {
  dispatch(backend, [&](auto target) { release_on_host(memory, target); });
}

std::vector<Gain> GainSolver::gains(int set) const {
  const auto gain = [](float encoded_gain) {
    return std::pow(encoded_gain, 1.0 / kernels::transfer_exponent);
  };
  std::vector<Gain> gains;
  for (const PhotometricCorrection& light : std::span(report(set), given_.size())) {
    gains.push_back(
        {gain(light.encoded_gain.x), gain(light.encoded_gain.y), gain(light.encoded_gain.z)});
  }
  return gains;
}

void GainSolver::continue_from(const GainSolver& previous, int set) {
  if (!has_found(mode_) || !has_found(previous.mode_) || previous.given_.size() != given_.size())
    return;
  for (std::size_t i = 0; i < given_.size(); ++i) {
    const PhotometricCorrection& theirs = previous.report(set)[i];
    start_[i].encoded_gain = theirs.encoded_gain;
    if (vignetting_ && previous.vignetting_) start_[i].vignette.terms = theirs.vignette.terms;
  }
  in_use_ = in_use_ || previous.in_use_;
  continued_ = previous.mode_ == Exposure::automatic || previous.continued_;
  for (const int own : {0, 1}) std::ranges::copy(start_, report(own));
}

void GainSolver::forget() {
  if (mode_ == Exposure::hold) return;
  start_ = given_;
  continued_ = false;
}

void GainSolver::reset(int set, Stream stream) {
  // A measurement may still be on its way to the report.
  stream.wait();
  std::ranges::copy(start_, report(set));
  launch(kernels::CopyJob{report(set), 0, sets_[set].data(), 0,
                          start_.size() * sizeof(PhotometricCorrection), 1},
         stream);
}

void GainSolver::measure(const kernels::StripPictures& pictures, int set, bool settling,
                         Stream stream) const {
  const kernels::PlaneView samples = view_of(samples_.view());
  const int cell = plan_.parameters.gain_cell;
  const auto strips = static_cast<int>(plan_.layout.strips.size());
  const bool whole_steps = settling && !continued_;
  launch_over(samples, kernels::SampleOverlapGains{pictures, cell, samples}, stream);
  launch(
      kernels::SeamTeamJob{strips, kernels::ReduceOverlapGains{plan_.strips.data(), samples, cell,
                                                               whole_steps, overlaps_.data()}},
      stream);
  const kernels::SolveGains solve{.strips = plan_.strips.data(),
                                  .overlaps = overlaps_.data(),
                                  .strip_count = strips,
                                  .cameras = static_cast<int>(given_.size()),
                                  .reference = reference_,
                                  .vignetting = vignetting_,
                                  .settling = whole_steps,
                                  .given = uploaded_given_.data(),
                                  .before = pictures.corrections,
                                  .after = sets_[set].data(),
                                  .report = report(set)};
  launch(kernels::SeamTeamJob{1, solve}, stream);
}

}  // namespace seamline
