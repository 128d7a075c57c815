#include "tools/bench/follow.h"

#include <deque>
#include <stdexcept>

#include "core/operations/overlay.h"
#include "core/stitch/play/director.h"
#include "core/stitch/settings.h"
#include "core/stitch/view/panorama_model.h"
#include "core/stitch/view/view_renderer.h"
#include "tools/bench/timing.h"
#include "tools/follow/match_camera.h"

namespace seamline::bench {
namespace {

/// A second of a match, from two 4K cameras on a mast that sways. It begins once the players are
/// running, and is played forwards and backwards in turn.
class MatchClip {
 public:
  /// To the end of the clip, back, and to its end again.
  static constexpr int frames_to_find_play = 3 * 30 - 2;

  explicit MatchClip(Stream stream) {
    for (const Camera& camera : rig->cameras) {
      match::MatchCamera filming(camera, {});
      for (int n = 0; n < length; ++n) {
        const ConstFrame frame = filming.render(game_, start + n, {.sway = 0.2});
        copy(frame, frames_.emplace_back(frame.format, stream.backend()).view(), stream);
        stream.wait();
      }
    }
  }

  [[nodiscard]] std::array<std::optional<ConstFrame>, 2> inputs(int n) const {
    const int i = std::abs((n + length - 1) % (2 * length - 2) - (length - 1));
    return {frames_[i].view(), frames_[length + i].view()};
  }
  [[nodiscard]] Bearing last_ball() const {
    return bearing_of(match::Mast().ray_to(game_[start + length - 1].balls[0]));
  }
  /// Throws if the play is not about at the last frame's ball.
  [[nodiscard]] Figure check(const play::Play& found) const {
    const double error =
        play::degrees_between(play::mix(found.players, found.ball, found.certainty), last_ball());
    if (found.activity < 0.5 || error > 15) throw std::runtime_error("the play was not found");
    return {"from the play that was found to the ball", error, "degrees"};
  }

  const std::shared_ptr<const Rig> rig = std::make_shared<const Rig>(match::rig_on({}, 3840));

 private:
  static constexpr int length = 30;
  static constexpr int start = 3 * match::frame_rate;

  match::Match game_ = with_distractions(match::simulated_match(5, 3));
  std::vector<OwnedFrame> frames_;
};

Result measure_following(Stream stream) {
  const MatchClip clip(stream);
  const auto& rig = clip.rig;
  const StitchSettings settings = resolve({}, *rig, stream.backend());
  const auto plan = std::make_shared<const StitchPlan>(rig, settings, stream);
  const ViewSettings flat{{1920, 1080}, {"rectilinear"}};
  const Output output = framed_output(*rig, flat.framing);

  // With none of the seams' stages, all of this analysis is for the director.
  const StitchSettings plain = resolve({.blend = Blend::none,
                                        .exposure = Exposure::off,
                                        .seam = Seam::fixed,
                                        .parallax = Parallax::off},
                                       *rig, stream.backend());
  RigAnalysis watching(std::make_shared<const StitchPlan>(rig, plain, stream), plain, stream);
  watching.follow_play(true, stream);
  play::ViewBounds bounds(plan->coverage, output, flat.size, watching.play()->play().middle);
  play::Director director;
  int count = 0;
  Look look;
  const auto follow = [&](int /*n*/) {
    const double seconds = 1.0 * count / match::frame_rate;
    look = director.direct(watching.play()->play(), seconds, {}, bounds);
    watching.begin_frame(clip.inputs(count++), seconds, stream);
    watching.end_frame(stream);
    stream.wait();
  };
  while (count < MatchClip::frames_to_find_play) follow(0);
  const Figure found = clip.check(watching.play()->play());
  Result result = time_frames(stream, follow);
  result.figures.push_back(found);

  RigAnalysis analysis(plan, settings, stream);
  ViewRenderer view(plan, flat, output, stream);
  const OwnedFrame picture(frame_format(PixelFormat::nv12, 1920, 1080), stream.backend());
  const Bearing ball = clip.last_ball();
  const auto draw = [&](int n) {
    view.steer({ball.yaw + 0.1 * n, ball.pitch, 0, 50}, true);
    draw_views(analysis, clip.inputs(n), 1.0 * n / match::frame_rate,
               std::array{ViewTarget{&view, picture.view()}}, stream);
    stream.wait();
  };
  result.peers.push_back({"drawing its 1920x1080 view", median_milliseconds(stream, draw), true});
  return result;
}

Result measure_broadcast(Stream stream) {
  const MatchClip clip(stream);
  const std::array<ViewSettings, 4> shots{{{{5760, 2160}},
                                           {{1920, 1080}, {"rectilinear"}},
                                           {{1920, 1080}, {"rectilinear"}},
                                           {{1920, 1080}, {"rectilinear"}}}};
  std::vector<OwnedFrame> pictures;
  pictures.reserve(shots.size());
  for (const ViewSettings& shot : shots)
    pictures.emplace_back(frame_format(PixelFormat::nv12, shot.size.width, shot.size.height),
                          stream.backend());
  const double frame_bytes = used_device_bytes();

  const StitchSettings settings = resolve({}, *clip.rig, stream.backend());
  const auto plan = std::make_shared<const StitchPlan>(clip.rig, settings, stream);
  RigAnalysis analysis(plan, settings, stream);
  analysis.motion().set({.stabilize = Stabilize::smooth, .watch_alignment = true});
  analysis.follow_play(true, stream);
  std::deque<ViewRenderer> views;
  std::vector<ViewTarget> targets;
  for (std::size_t i = 0; i < shots.size(); ++i) {
    views.emplace_back(plan, shots[i], framed_output(*clip.rig, shots[i].framing), stream);
    targets.push_back({&views.back(), pictures[i].view()});
  }
  play::ViewBounds bounds(plan->coverage, views[1].output(), shots[1].size,
                          analysis.play()->play().middle);
  play::Director director;
  const OwnedFrame board(frame_format(PixelFormat::rgba, 720, 56), Backend::cpu);
  const Plane& pixels = board.view().planes[0];
  std::fill_n(pixels.data, pixels.stride * pixels.height, 235);
  Overlay overlay;

  int count = 0;
  const auto draw = [&](int /*n*/) {
    const double seconds = 1.0 * count / match::frame_rate;
    views[1].steer(director.direct(analysis.play()->play(), seconds, {}, bounds), true);
    for (const int i : {2, 3})
      views[i].steer({50 * std::sin(0.05 * count + 2 * i), -10, 0, 30 + 8 * std::sin(0.07 * count)},
                     true);
    draw_views(analysis, clip.inputs(count), seconds, targets, stream);
    if (count++ % match::frame_rate == 0) overlay.set(board.view(), {}, stream);
    overlay.draw(targets[1].output, 54, 54, stream);
    stream.wait();
  };
  while (count < MatchClip::frames_to_find_play) draw(0);
  const Figure found = clip.check(analysis.play()->play());
  if (!analysis.motion().is_pose_measured()) throw std::runtime_error("the sway was not found");
  const double warm_bytes = used_device_bytes();
  Result result = time_frames(stream, draw);
  constexpr double mebibyte = 1 << 20;
  result.figures.insert(
      result.figures.end(),
      {found,
       {"GPU memory beyond the frames", (warm_bytes - frame_bytes) / mebibyte, "MiB"},
       {"more of it after panning and zooming", (used_device_bytes() - warm_bytes) / mebibyte,
        "MiB"}});
  return result;
}

}  // namespace

std::vector<Workload> follow_workloads() {
  const char* const description =
      "the director on 2 x 3840x2160: pyramid, sway, motion, tracks and look";
  return {{"follow", description, Backend::cuda, measure_following},
          {"follow-cpu", description, Backend::cpu, measure_following},
          {"broadcast",
           "2 x 3840x2160 to 5760x2160, a followed 1920x1080 view with an overlay, and two "
           "close-ups; stabilised, with the alignment watched",
           Backend::cuda, measure_broadcast}};
}

}  // namespace seamline::bench
