#include "core/stitch/analysis/parallax_matcher.h"

#include "kernels/stereo/stereo_steps.h"

namespace seamline {
namespace {

/// Time constants, in seconds, of a match that stays and of a change under a pixel.
constexpr double match_seconds = 0.093;
constexpr double disparity_seconds = 0.32;

constexpr int match_cell = 2;
constexpr int block_radius = 4;

void copy_plane(const kernels::PlaneView& from, const kernels::PlaneView& to,
                std::size_t element_size, Stream stream) {
  launch(kernels::CopyJob{from.data, from.stride, to.data, to.stride, from.width * element_size,
                          from.height},
         stream);
}

}  // namespace

ParallaxMatcher::ParallaxMatcher(const StitchPlan& plan) : plan_(plan) {
  const int width = plan.atlas.layout.width;
  const int height = plan.atlas.layout.seam_height;
  const int planes = plan.parameters.parallax_planes;
  for (OwnedPlane& luma : luma_) luma = {width, height, 1, plan.backend};
  guesses_ = {width, height, 2, plan.backend};
  sums_ = {width, height, match_cell, planes, sizeof(kernels::Float4), plan.backend};
  matches_ = {width / match_cell, height / match_cell, sizeof(kernels::Match), plan.backend};
  for (OwnedPyramid& result : results_.both())
    result = {width, height, match_cell, planes, sizeof(kernels::Float2), plan.backend};
}

kernels::Pyramid ParallaxMatcher::disparities() const {
  return results_.in_force() != nullptr ? results_.in_force()->view() : kernels::Pyramid{};
}

void ParallaxMatcher::guess(const kernels::StripPictures& pictures, const kernels::DueRows& rows,
                            Stream stream) {
  const std::array luma{view_of(luma_[0].view()), view_of(luma_[1].view())};
  const kernels::PlaneView guesses = view_of(guesses_.view());
  launch(kernels::SeamStepJob{guesses.width / match_cell,
                              guesses.height / match_cell,
                              2,
                              kernels::StripLumaStep{pictures, luma},
                              {rows, match_cell, block_radius}},
         stream);
  const int least = plan_.parameters.least_disparity;
  const int count = plan_.parameters.disparities;
  const kernels::Region region =
      kernels::region_of_blocks(guesses.width, guesses.height, least, count, block_radius);
  launch(
      kernels::SsdJob{
          {luma[0], luma[1], least, count, false, 0, guesses}, block_radius, region, rows},
      stream);
  if (!has_matches_) {
    launch(kernels::StereoStepJob{guesses.width, guesses.height,
                                  kernels::ScreenStep{.disparity = guesses, .region = region}},
           stream);
  }
}

kernels::Pyramid ParallaxMatcher::analyse(const kernels::StripPictures& pictures,
                                          const AnalysedFrame& frame, Stream stream) {
  guess(pictures, frame.searched, stream);
  const kernels::Pyramid& result = results_.next(frame.seconds).view();
  const kernels::PlaneView matches = view_of(matches_.view());
  const int least = plan_.parameters.least_disparity;
  // While it converges, a match is averaged over the last few rounds.
  constexpr float converging_rate = 0.3F;
  launch_over(matches,
              kernels::RefineMatch{
                  pictures,
                  {view_of(luma_[0].view()), view_of(luma_[1].view())},
                  view_of(guesses_.view()),
                  least,
                  least + plan_.parameters.disparities - 1,
                  std::exchange(has_matches_, true) ? matches : kernels::PlaneView{},
                  matches,
                  frame.converging ? converging_rate : results_.rate_at(frame, match_seconds)},
              stream, {frame.searched, match_cell});
  const kernels::Pyramid& sums = sums_.view();
  const kernels::DueCells supported{frame.searched, match_cell,
                                    kernels::SupportStep::reach * match_cell};
  launch_over(matches, kernels::SupportStep{pictures.atlas, matches, sums.planes[0]}, stream,
              supported);
  sums_.reduce(pictures.atlas, 1, sums.count, stream, supported);
  for (int plane = sums.count - 1; plane >= 0; --plane) {
    launch_over(sums.planes[plane],
                kernels::PushPull{pictures.atlas, sums, disparities(), result, plane,
                                  results_.rate_at(frame, disparity_seconds), frame.changed},
                stream);
  }
  return result;
}

void ParallaxMatcher::continue_from(const ParallaxMatcher& previous, Stream stream) {
  const kernels::Pyramid from = previous.disparities();
  if (from.count == 0) return;
  const kernels::Pyramid& to = results_.next(previous.results_.seconds().value_or(0)).view();
  const bool same_strips = &previous.plan_ == &plan_;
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
  results_.apply();
}

}  // namespace seamline
