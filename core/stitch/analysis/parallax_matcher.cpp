#include "core/stitch/analysis/parallax_matcher.h"

namespace seamline {
namespace {

/// Time constants, in seconds, of a match that stays and of a change under a pixel.
constexpr double match_seconds = 0.093;
constexpr double disparity_seconds = 0.32;

constexpr int match_cell = 2;

void copy_plane(const kernels::PlaneView& from, const kernels::PlaneView& to,
                std::size_t element_size, Stream stream) {
  launch(kernels::CopyJob{from.data, from.stride, to.data, to.stride, from.width * element_size,
                          from.height},
         stream);
}

}  // namespace

ParallaxMatcher::ParallaxMatcher(const StitchPlan& plan)
    : plan_(plan),
      matcher_(plan.atlas.layout.width, plan.atlas.layout.seam_height,
               {.min_disparity = plan.parameters.least_disparity,
                .num_disparities = plan.parameters.disparities,
                .block_size = 9,
                .texture_threshold = 0},
               plan.backend) {
  const int width = plan.atlas.layout.width;
  const int height = plan.atlas.layout.seam_height;
  const int planes = plan.parameters.parallax_planes;
  for (OwnedPlane& luma : luma_) luma = {width, height, 1, plan.backend};
  guesses_ = {width, height, 2, plan.backend};
  sums_ = {width, height, match_cell, planes, sizeof(kernels::Float4), plan.backend};
  for (Result& result : results_.both()) {
    result = {{width, height, match_cell, planes, sizeof(kernels::Float2), plan.backend},
              {width / match_cell, height / match_cell, sizeof(kernels::Match), plan.backend}};
  }
}

kernels::Pyramid ParallaxMatcher::disparities() const {
  return results_.in_force() != nullptr ? results_.in_force()->disparities.view()
                                        : kernels::Pyramid{};
}

kernels::Pyramid ParallaxMatcher::analyse(const kernels::StripPictures& pictures,
                                          const AnalysedFrame& frame, Stream stream) {
  const Result* before = results_.in_force();
  Result& result = results_.next(frame.seconds);
  result.has_matches = true;
  const kernels::PlaneView matches = view_of(result.matches.view());
  const std::array luma{view_of(luma_[0].view()), view_of(luma_[1].view())};
  launch(kernels::SeamStepJob{matches.width, matches.height, 2,
                              kernels::StripLumaStep{pictures, luma}},
         stream);
  matcher_.match({luma_[0].view(), luma_[1].view()}, guesses_.view(), {}, stream);

  const int least = plan_.parameters.least_disparity;
  // While it converges, a match is averaged over the last few rounds.
  constexpr float converging_rate = 0.3F;
  const bool has_before = before != nullptr && before->has_matches;
  launch_over(matches,
              kernels::RefineMatch{
                  pictures,
                  {luma[0], luma[1]},
                  view_of(guesses_.view()),
                  least,
                  least + plan_.parameters.disparities - 1,
                  has_before ? view_of(before->matches.view()) : kernels::PlaneView{},
                  matches,
                  frame.converging ? converging_rate : results_.rate_at(frame, match_seconds)},
              stream);
  const kernels::Pyramid& sums = sums_.view();
  launch_over(matches, kernels::SupportStep{pictures.atlas, matches, sums.planes[0]}, stream);
  sums_.reduce(pictures.atlas, 1, sums.count, stream);
  for (int plane = sums.count - 1; plane >= 0; --plane) {
    launch_over(sums.planes[plane],
                kernels::PushPull{pictures.atlas, sums, disparities(), result.disparities.view(),
                                  plane, results_.rate_at(frame, disparity_seconds)},
                stream);
  }
  return result.disparities.view();
}

void ParallaxMatcher::continue_from(const ParallaxMatcher& previous, Stream stream) {
  const Result* theirs = previous.results_.in_force();
  if (theirs == nullptr) return;
  Result& ours = results_.next(previous.results_.seconds().value_or(0));
  const bool same_strips = &previous.plan_ == &plan_;
  const kernels::Pyramid& from = theirs->disparities.view();
  const kernels::Pyramid& to = ours.disparities.view();
  const kernels::EarlierStrips earlier{previous.plan_.atlas.strips.data(),
                                       previous.plan_.atlas.strip_count()};
  for (int plane = 0; plane < to.count; ++plane) {
    if (same_strips) {
      copy_plane(from.planes[plane], to.planes[plane], sizeof(kernels::Float2), stream);
    } else {
      launch_over(to.planes[plane],
                  kernels::CarryDisparities{earlier, from, plan_.atlas.view(), to, plane}, stream);
    }
  }
  ours.has_matches = same_strips && theirs->has_matches;
  if (ours.has_matches) copy(theirs->matches.view(), ours.matches.view(), stream);
  results_.apply();
}

}  // namespace seamline
