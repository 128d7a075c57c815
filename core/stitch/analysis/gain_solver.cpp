#include "core/stitch/analysis/gain_solver.h"

#include <algorithm>

#include "core/image/colour_space.h"

namespace seamline {
namespace {

using kernels::Light;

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
    if (footprint.depth_of(node) > 0) radius = std::max(radius, std::hypot(out.x, out.y));
  }
  radius += footprint.grid().step / 2;
  return {to_float(footprint.model().geometry().position_of(centre)),
          to_float(Double2{camera.width / radius, camera.height / radius}),
          {1}};
}

}  // namespace

LightMeter::LightMeter(const Rig& rig, const Plan& plan, const StitchSettings& settings,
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
    Light light = light_of(rig.cameras[i]);
    if (mode_ == Exposure::off) light.lift = {1, 1, 1};
    if (found) light.shoulder = shoulder;
    if (vignetting_) light.vignette = blank_vignette(rig.cameras[i], plan.cameras[i]);
    given_.push_back(light);
  }
  start_ = given_;
  uploaded_given_ = {given_, stream};
  for (auto& set : sets_) set = {given_.size(), backend};
  reports_.reset(static_cast<Light*>(dispatch(stream, [&](auto target) {
    return allocate_on_host(2 * given_.size() * sizeof(Light), target);
  })));
  for (const int set : {0, 1}) std::ranges::copy(given_, report(set));
  if (mode_ != Exposure::automatic) return;
  const int cell = plan.scales.light_cell;
  samples_ = {plan.layout.width / cell, plan.layout.height / cell, sizeof(kernels::LightSample),
              backend};
  verdicts_ = {plan.layout.strips.size(), backend};
}

// NOLINTNEXTLINE(bugprone-exception-escape): the allocation proved that the back end exists.
void LightMeter::Release::operator()(Light* memory) const noexcept {
  dispatch(backend, [&](auto target) { release_on_host(memory, target); });
}

std::vector<Gain> LightMeter::gains(int set) const {
  const auto gain = [](float lift) { return std::pow(lift, 1.0 / kernels::transfer_exponent); };
  std::vector<Gain> gains;
  for (const Light& light : std::span(report(set), given_.size())) {
    gains.push_back({gain(light.lift.x), gain(light.lift.y), gain(light.lift.z)});
  }
  return gains;
}

void LightMeter::continue_from(const LightMeter& previous, int set) {
  if (!has_found(mode_) || !has_found(previous.mode_) || previous.given_.size() != given_.size())
    return;
  for (std::size_t i = 0; i < given_.size(); ++i) {
    const Light& theirs = previous.report(set)[i];
    start_[i].lift = theirs.lift;
    if (vignetting_ && previous.vignetting_) start_[i].vignette.terms = theirs.vignette.terms;
  }
  in_use_ = in_use_ || previous.in_use_;
  continued_ = previous.mode_ == Exposure::automatic || previous.continued_;
  for (const int own : {0, 1}) std::ranges::copy(start_, report(own));
}

void LightMeter::forget() {
  if (mode_ == Exposure::hold) return;
  start_ = given_;
  continued_ = false;
}

void LightMeter::reset(int set, Stream stream) {
  // A measurement may still be on its way to the report.
  stream.wait();
  std::ranges::copy(start_, report(set));
  launch(kernels::CopyJob{report(set), 0, sets_[set].data(), 0, start_.size() * sizeof(Light), 1},
         stream);
}

void LightMeter::measure(const kernels::StripPictures& pictures, int set, bool settling,
                         Stream stream) const {
  const kernels::View samples = view_of(samples_.view());
  const int cell = plan_.scales.light_cell;
  const auto strips = static_cast<int>(plan_.layout.strips.size());
  const bool whole_steps = settling && !continued_;
  launch_over(samples, kernels::SampleLightStep{pictures, cell, samples}, stream);
  launch(
      kernels::SeamTeamJob{strips, kernels::JudgeLightTeamwork{plan_.strips.data(), samples, cell,
                                                               whole_steps, verdicts_.data()}},
      stream);
  const kernels::SolveLightTeamwork solve{.strips = plan_.strips.data(),
                                          .verdicts = verdicts_.data(),
                                          .strip_count = strips,
                                          .cameras = static_cast<int>(given_.size()),
                                          .reference = reference_,
                                          .vignetting = vignetting_,
                                          .settling = whole_steps,
                                          .given = uploaded_given_.data(),
                                          .before = pictures.lights,
                                          .after = sets_[set].data(),
                                          .report = report(set)};
  launch(kernels::SeamTeamJob{1, solve}, stream);
}

}  // namespace seamline
