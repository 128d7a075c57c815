#include "core/stitch/analysis/gain_solver.h"

#include <algorithm>

#include "core/image/colour_space.h"
#include "core/rig/ground.h"

namespace seamline {
namespace {

/// Time constants, in seconds.
constexpr double small_step_seconds = 0.15;
constexpr double large_step_seconds = 0.036;
constexpr double vignette_seconds = 0.32;
constexpr double rim_seconds = 3;  // It goes by the scene, whose changes must not show.
constexpr double lift_seconds = 2;

/// The slope with which a brightened camera's highlights reach white.
constexpr float shoulder = 0.2F;

/// True where gains come from the overlaps, and not from the rig alone.
bool has_found(Exposure mode) { return mode == Exposure::automatic || mode == Exposure::hold; }

/// The near ground reaches to ten times the cameras' height, wherever the rig's centre is.
float dip_of_near_ground(const Rig& rig) {
  if (!rig.ground) return 0;
  double height = 0;
  for (const Camera& camera : rig.cameras)
    height = std::max(height, *rig.ground - camera_position(camera).y);
  return static_cast<float>(direction_to({0, 10 * height}, *rig.ground).y);
}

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

GainSolver::GainSolver(const StitchPlan& plan, const StitchSettings& settings, Stream stream)
    : plan_(plan),
      mode_(settings.exposure),
      reference_(settings.exposure_reference),
      measuring_(mode_ == Exposure::automatic && plan.atlas.strip_count() > 0) {
  const Rig& rig = *plan.rig;
  const Backend backend = stream.backend();
  const bool found = has_found(mode_);
  const auto any_camera = [&](auto test) {
    return std::ranges::any_of(rig.cameras, test, &Camera::colour);
  };
  in_use_ = measuring_ || (mode_ != Exposure::off && any_camera(std::not_fn(is_neutral)));
  vignetting_ = found && !any_camera([](const Colour& colour) {
                  return colour.vignette != Colour().vignette;
                });
  for (std::size_t i = 0; i < rig.cameras.size(); ++i) {
    Correction correction = correction_of(rig.cameras[i]);
    if (mode_ == Exposure::off) correction.encoded_gain = {1, 1, 1};
    if (found) correction.shoulder = shoulder;
    if (vignetting_) correction.vignette = blank_vignette(rig.cameras[i], plan.cameras[i]);
    given_.push_back(correction);
  }
  uploaded_given_ = {given_, stream};
  for (Result& result : results_.both())
    result = {{given_.size(), backend}, {given_.size(), backend}};
  put_in_force(given_, 0, stream);
  if (!measuring_) return;
  const int cell = plan.parameters.gain_cell;
  const StripLayout& layout = plan.atlas.layout;
  samples_ = {layout.width / cell, layout.height / cell, sizeof(kernels::GainSample), backend};
  overlaps_ = {layout.strips.size(), backend};
  if (vignetting_ && RimMeter::suits(plan)) rim_meter_.emplace(plan, given_);
}

void GainSolver::put_in_force(const std::vector<Correction>& corrections, double seconds,
                              Stream stream) {
  // A measurement may still be on its way to the host.
  stream.wait();
  const Result& result = results_.next(seconds);
  std::ranges::copy(corrections, result.on_host.data());
  copy_bytes(result.on_host.data(), result.corrections.data(), std::span(corrections).size_bytes(),
             stream);
  stream.wait();
  results_.apply();
}

const GainSolver::Correction* GainSolver::corrections() const {
  return in_use_ ? results_.in_force()->corrections.data() : nullptr;
}

std::span<const GainSolver::Correction> GainSolver::on_host() const {
  return {results_.in_force()->on_host.data(), given_.size()};
}

std::vector<Gain> GainSolver::gains() const {
  const auto decoded = [](float gain) { return std::pow(gain, 1.0 / kernels::transfer_exponent); };
  std::vector<Gain> gains;
  for (const Correction& correction : on_host()) {
    const auto [red, green, blue] = correction.encoded_gain;
    gains.push_back({decoded(red), decoded(green), decoded(blue)});
  }
  return gains;
}

void GainSolver::continue_from(const GainSolver& previous, Stream stream) {
  if (!has_found(mode_) || !has_found(previous.mode_)) return;
  stream.wait();
  std::vector<Correction> start = given_;
  for (std::size_t i = 0; i < start.size(); ++i) {
    const Correction& theirs = previous.on_host()[i];
    start[i].encoded_gain = theirs.encoded_gain;
    if (vignetting_ && previous.vignetting_) start[i].vignette.terms = theirs.vignette.terms;
  }
  in_use_ = in_use_ || previous.in_use_;
  continued_ = previous.mode_ == Exposure::automatic || previous.continued_;
  put_in_force(start, previous.results_.seconds().value_or(0), stream);
}

void GainSolver::forget(Stream stream) {
  if (mode_ == Exposure::hold) return;
  continued_ = false;
  put_in_force(given_, 0, stream);
}

void GainSolver::analyse(const kernels::StripPictures& pictures, const AnalysedFrame& analysed,
                         Stream stream) {
  const AnalysedFrame frame{analysed.seconds, analysed.converging && !continued_};
  const kernels::PlaneView samples = view_of(samples_.view());
  const int cell = plan_.parameters.gain_cell;
  const bool spread_out = is_spread_out(*plan_.rig);
  const kernels::Rim rim = rim_meter_ ? rim_meter_->measure(stream) : kernels::Rim{};
  const kernels::Strip* strips = plan_.atlas.strips.data();
  launch_over(samples,
              kernels::SampleOverlapGains{pictures, cell, samples, spread_out,
                                          dip_of_near_ground(*plan_.rig)},
              stream);
  launch(kernels::SeamTeamJob{plan_.atlas.strip_count(),
                              kernels::ReduceOverlapGains{strips, samples, cell, frame.converging,
                                                          overlaps_.data(), spread_out,
                                                          rim.falls != nullptr}},
         stream);
  const Result& result = results_.next(frame.seconds);
  const kernels::SolveGains solve{
      .strips = strips,
      .overlaps = overlaps_.data(),
      .strip_count = plan_.atlas.strip_count(),
      .cameras = static_cast<int>(given_.size()),
      .reference = reference_,
      .vignetting = vignetting_,
      .rates = {results_.rate_at(frame, small_step_seconds),
                results_.rate_at(frame, large_step_seconds),
                results_.rate_at(frame, rim_meter_ ? rim_seconds : vignette_seconds),
                results_.rate_at(frame, lift_seconds)},
      .given = uploaded_given_.data(),
      .before = pictures.corrections,
      .after = result.corrections.data(),
      .report = result.on_host.data(),
      .spares_clipped = spread_out,
      .rim = rim};
  launch(kernels::SeamTeamJob{1, solve}, stream);
}

}  // namespace seamline
