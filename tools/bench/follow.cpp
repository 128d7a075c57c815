#include "tools/bench/follow.h"

#include <stdexcept>

#include "core/stitch/play/director.h"
#include "core/stitch/settings.h"
#include "core/stitch/view/panorama_model.h"
#include "core/stitch/view/view_renderer.h"
#include "tools/bench/timing.h"
#include "tools/follow/match_camera.h"

namespace seamline::bench {
namespace {

/// The clip is played forwards and backwards in turn. It begins once the players are running.
constexpr int clip_frames = 30;
constexpr int clip_start = 3 * match::frame_rate;

Result measure_following(Stream stream) {
  const auto rig = std::make_shared<const Rig>(match::rig_on({}, 3840));
  const match::Match game = with_distractions(match::simulated_match(5, 3));
  std::vector<OwnedFrame> frames;
  for (const Camera& camera : rig->cameras) {
    match::MatchCamera filming(camera, {});
    for (int n = 0; n < clip_frames; ++n) {
      const ConstFrame frame = filming.render(game, clip_start + n);
      copy(frame, frames.emplace_back(frame.format, stream.backend()).view(), stream);
      stream.wait();
    }
  }
  const auto inputs_of = [&](int n) {
    const int i = std::abs((n + clip_frames - 1) % (2 * clip_frames - 2) - (clip_frames - 1));
    return std::array<std::optional<ConstFrame>, 2>{frames[i].view(),
                                                    frames[clip_frames + i].view()};
  };

  const StitchSettings settings = resolve({}, 2, stream.backend());
  const auto plan = std::make_shared<const StitchPlan>(rig, settings, stream);
  const ViewSettings flat{{1920, 1080}, {"rectilinear"}};
  const Output output = framed_output(*rig, flat.framing);

  // With none of the seams' stages, all of this analysis is for the director.
  const StitchSettings plain = resolve({.blend = Blend::none,
                                        .exposure = Exposure::off,
                                        .seam = Seam::fixed,
                                        .parallax = Parallax::off},
                                       2, stream.backend());
  RigAnalysis watching(std::make_shared<const StitchPlan>(rig, plain, stream), plain, stream);
  watching.follow_play(true, stream);
  play::ViewBounds bounds(plan->coverage, output, flat.size, watching.play()->play().middle);
  play::Director director;
  int count = 0;
  Look look;
  const auto follow = [&](int /*n*/) {
    const double seconds = 1.0 * count / match::frame_rate;
    look = director.direct(watching.play()->play(), seconds, {}, bounds);
    watching.begin_frame(inputs_of(count++), seconds, stream);
    watching.end_frame(stream);
    stream.wait();
  };
  // To the end of the clip, back, and to its end again.
  while (count < 3 * clip_frames - 2) follow(0);
  const play::Play found = watching.play()->play();
  const Bearing ball =
      bearing_of(match::Mast().ray_to(game[clip_start + clip_frames - 1].balls[0]));
  const double error =
      play::degrees_between(play::mix(found.players, found.ball, found.certainty), ball);
  if (found.activity < 0.5 || error > 15) throw std::runtime_error("the play was not found");
  Result result = time_frames(stream, follow);
  result.figures.push_back({"from the play that was found to the ball", error, "degrees"});

  RigAnalysis analysis(plan, settings, stream);
  ViewRenderer view(plan, flat, output, stream);
  const OwnedFrame picture(frame_format(PixelFormat::nv12, 1920, 1080), stream.backend());
  const auto draw = [&](int n) {
    view.steer({ball.yaw + 0.1 * n, ball.pitch, 0, 50}, true);
    draw_views(analysis, inputs_of(n), 1.0 * n / match::frame_rate,
               std::array{ViewTarget{&view, picture.view()}}, stream);
    stream.wait();
  };
  result.peers.push_back({"drawing its 1920x1080 view", median_milliseconds(stream, draw), true});
  return result;
}

}  // namespace

std::vector<Workload> follow_workloads() {
  const char* const description =
      "the director on 2 x 3840x2160: pyramid, sway, motion, tracks and look";
  return {{"follow", description, Backend::cuda, measure_following},
          {"follow-cpu", description, Backend::cpu, measure_following}};
}

}  // namespace seamline::bench
