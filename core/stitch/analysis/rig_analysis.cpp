#include "core/stitch/analysis/rig_analysis.h"

namespace seamline {
namespace {

/// Gains and disparities each help to find the other, so the first rounds take whole steps.
constexpr int settling_rounds = 6;

}  // namespace

RigAnalysis::RigAnalysis(const Rig& rig, const StitchPlan& plan, const StitchSettings& settings,
                         Stream stream)
    : plan_(plan),
      metering_(settings.exposure == Exposure::automatic && plan.layout.height > 0),
      meter_(rig, plan, settings, stream) {
  const Backend backend = stream.backend();
  const SeamParameters& parameters = plan.parameters;
  const int width = plan.layout.width;
  const int height = plan.layout.seam_height;
  if (parameters.disparities > 0 && height > 0) {
    matcher_.emplace(width, height,
                     StereoSettings{.min_disparity = parameters.least_disparity,
                                    .num_disparities = parameters.disparities,
                                    .block_size = 9,
                                    .texture_threshold = 0},
                     backend);
    for (OwnedPlane& luma : luma_) luma = {width, height, 1, backend};
    guesses_ = {width, height, 2, backend};
    matches_ = {width / 2, height / 2, sizeof(kernels::Match), backend};
    sums_ = {width, height, 2, parameters.parallax_planes, sizeof(kernels::Float4), backend};
    for (OwnedPyramid& set : disparities_) {
      set = {width, height, 2, parameters.parallax_planes, sizeof(kernels::Float2), backend};
    }
  }
  const auto lines = static_cast<std::size_t>(plan.line_count);
  costs_ = {lines * kernels::path_offsets, backend};
  dilated_costs_ = {lines * kernels::path_offsets, backend};
  backpointers_ = {2 * lines * kernels::path_offsets, backend};
  for (auto& path : routes_) path = {lines, backend};

  if (metering_ || matcher_ || lines > 0) {
    side_queue_ = dispatch(stream, [](auto target) { return make_side_queue(target); });
  }
}

bool RigAnalysis::apply_results(Stream stream) {
  bool changed = false;
  dispatch(stream, [&](auto /*target*/) {
    if (!studying_ || (live_ && !must_reset_ && !side_queue_->finished())) return;
    studying_ = false;
    side_queue_->join(stream.handle());
    adopt();
    changed = matcher_ || plan_.line_count > 0;
  });
  if (!must_reset_) return changed;
  rounds_ = 0;
  if (started_) meter_.forget();
  started_ = true;
  meter_.reset(in_force_, stream);
  if (!metering_) meter_.reset(1 - in_force_, stream);
  must_reset_ = false;
  return true;
}

void RigAnalysis::adopt() {
  in_force_ = 1 - in_force_;
  rounds_ = std::min(rounds_ + 1, settling_rounds);
}

kernels::Pyramid RigAnalysis::disparities() const {
  return rounds_ > 0 ? disparities_[in_force_].view() : kernels::Pyramid{};
}

const kernels::PathPoint* RigAnalysis::path() const {
  return rounds_ > 0 ? routes_[in_force_].data() : nullptr;
}

void RigAnalysis::converge(const kernels::StripPictures& pictures, Stream stream) {
  while (rounds_ < settling_rounds) {
    analyse(pictures, rounds_ + 1 == settling_rounds, stream);
    adopt();
  }
}

void RigAnalysis::start(const kernels::StripPictures& pictures, Stream stream) {
  dispatch(stream, [&](auto /*target*/) {
    side_queue_->start(stream.handle(), [this, pictures, stream](CUstream_st* own) {
      analyse(pictures, true, stream.backend() == Backend::cpu ? stream : Stream::cuda(own));
    });
  });
  studying_ = true;
}

void RigAnalysis::analyse(kernels::StripPictures pictures, bool with_route, Stream stream) {
  const int next = 1 - in_force_;
  pictures.corrections = corrections();
  pictures.disparities = disparities();
  if (matcher_) {
    match(pictures, stream);
    pictures.disparities = disparities_[next].view();
  }
  if (metering_) meter_.measure(pictures, next, rounds_ < settling_rounds, stream);
  if (plan_.line_count > 0 && with_route) find_route(pictures, stream);
}

void RigAnalysis::match(const kernels::StripPictures& pictures, Stream stream) {
  const kernels::PlaneView matches = view_of(matches_.view());
  const std::array luma{view_of(luma_[0].view()), view_of(luma_[1].view())};
  launch(kernels::SeamStepJob{matches.width, matches.height, 2,
                              kernels::StripLumaStep{pictures, luma}},
         stream);
  if (matcher_) matcher_->match({luma_[0].view(), luma_[1].view()}, guesses_.view(), {}, stream);

  const int least = plan_.parameters.least_disparity;
  launch_over(matches,
              kernels::RefineMatch{pictures,
                                   {luma[0], luma[1]},
                                   view_of(guesses_.view()),
                                   least,
                                   least + plan_.parameters.disparities - 1,
                                   matches,
                                   rounds_ == 0},
              stream);
  const kernels::Pyramid& sums = sums_.view();
  launch_over(matches, kernels::SupportStep{pictures.atlas, matches, sums.planes[0]}, stream);
  sums_.reduce(pictures.atlas, stream);
  for (int plane = sums.count - 1; plane >= 0; --plane) {
    launch_over(
        sums.planes[plane],
        kernels::PushPull{pictures.atlas, sums, disparities_[in_force_].view(),
                          disparities_[1 - in_force_].view(), plane, rounds_ < settling_rounds},
        stream);
  }
}

void RigAnalysis::find_route(const kernels::StripPictures& pictures, Stream stream) const {
  const kernels::Strip* strips = plan_.strips.data();
  const kernels::PathLine* lines = plan_.lines.data();
  const kernels::PathPoint* before = rounds_ < settling_rounds ? nullptr : path();
  const kernels::PlaneView box{nullptr, 0, kernels::path_offsets, plan_.line_count};
  launch_over(box, kernels::DisagreementStep{pictures, lines, costs_.data()}, stream);
  launch_over(box, kernels::DilateCost{strips, lines, costs_.data(), before, dilated_costs_.data()},
              stream);
  launch(kernels::SeamTeamJob{static_cast<int>(plan_.layout.strips.size()),
                              kernels::FindSeamPath{strips, lines, dilated_costs_.data(),
                                                    backpointers_.data(),
                                                    routes_[1 - in_force_].data()}},
         stream);
}

}  // namespace seamline
