#include "core/stitch/analysis/rig_analysis.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace seamline {
namespace {

/// Gains and disparities each help to find the other, so the first rounds take whole steps.
constexpr int converging_rounds = 6;
/// The least seconds between two measurements of the gains. No camera changes its exposure faster.
constexpr double gain_interval = 0.09;
/// A small part of a frame at 60 fps.
constexpr std::chrono::microseconds longest_catch_up(2000);

}  // namespace

CameraSet live_cameras_of(const Rig& rig, Inputs inputs) {
  CameraSet live;
  for (std::size_t i = 0; i < rig.cameras.size(); ++i) {
    live[i] = inputs[rig.cameras[i].input].has_value();
  }
  return live;
}

RigAnalysis::RigAnalysis(std::shared_ptr<const StitchPlan> plan, const StitchSettings& settings,
                         Stream stream, std::unique_ptr<kernels::SideQueue> side_queue)
    : plan_(std::move(plan)),
      settings_(settings),
      cameras_(*plan_),
      seam_maps_(*plan_, stream),
      motion_(plan_),
      gains_(*plan_, settings, stream),
      map_stream_(stream.backend()),
      gain_stream_(stream.backend()),
      side_queue_(std::move(side_queue)) {
  const SeamParameters& parameters = plan_->parameters;
  const StripAtlas& atlas = plan_->atlas;
  if (atlas.strip_count() == 0) return;
  if (parameters.disparities > 0 && atlas.layout.seam_height > 0) parallax_.emplace(*plan_);
  if (atlas.line_count() > 0) seam_finder_.emplace(*plan_);
  if (parallax_ || seam_finder_) change_finder_.emplace(atlas, stream);
  if (has_stages() || parameters.detail == SeamParameters::Detail::pixels) {
    strip_renderer_.emplace(*plan_, atlas, parameters, 2, stream);
  }
  differences_ = {atlas.layout.width,     atlas.layout.height,     SeamParameters::band_cell,
                  parameters.band_planes, sizeof(kernels::Float4), stream.backend()};
  if (has_stages() && !side_queue_) {
    side_queue_ = dispatch(stream, [](auto target) { return make_side_queue(target); });
  }
}

void RigAnalysis::follow_play(bool follows, Stream stream) {
  if (follows == (play_ != nullptr)) return;
  play_ = follows ? std::make_shared<play::PlayFinder>(plan_, stream) : nullptr;
  motion_.set_measuring(follows);
}

void RigAnalysis::apply_results(Stream stream) {
  if (!analysed_picture_) return;
  dispatch(stream, [&](auto /*target*/) {
    if (live_ && !must_forget_ && !side_queue_->finished()) return;
    analysed_picture_.reset();
    side_queue_->join(stream.handle());
    apply_stages();
  });
}

bool RigAnalysis::catch_up(Stream stream) {
  if (!live_ || !analysed_picture_ || stream.backend() != Backend::cuda) return false;
  const auto deadline = std::chrono::steady_clock::now() + longest_catch_up;
  while (!side_queue_->finished()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(longest_catch_up / 10);
  }
  apply_results(stream);
  update_maps(stream);
  return true;
}

void RigAnalysis::apply_stages() {
  gains_.apply();
  if (parallax_) parallax_->apply();
  if (seam_finder_) seam_finder_->apply();
  if (change_finder_ && change_finder_->apply()) outdate_maps(change_finder_->changed_rows());
  rounds_ = std::min(rounds_ + 1, converging_rounds);
}

void RigAnalysis::forget(Stream stream) {
  motion_.restart();
  gains_.forget(stream);
  if (parallax_) parallax_->forget();
  if (seam_finder_) seam_finder_->forget();
  if (change_finder_) change_finder_->forget();
  rounds_ = 0;
  outdate_maps();
}

void RigAnalysis::outdate_maps(const kernels::DueRows& rows) {
  unmapped_rows_ = unmapped_rows_ ? kernels::DueRows{} : rows;
  ++geometry_version_;
}

void RigAnalysis::continue_from(const RigAnalysis& previous, Stream stream) {
  geometry_version_ = previous.geometry_version_ + 1;
  motion_.continue_from(previous.motion_);
  if (previous.plan_ == plan_) {
    play_ = previous.play_;
  } else if (previous.play_) {
    follow_play(true, stream);
    play_->continue_from(*previous.play_);
  }
  if (previous.plan_->cameras.size() != plan_->cameras.size()) return;
  gains_.continue_from(previous.gains_, stream);
  if (previous.plan_->backend != plan_->backend) return;
  if (parallax_ && previous.parallax_) parallax_->continue_from(*previous.parallax_, stream);
  if (seam_finder_ && previous.seam_finder_)
    seam_finder_->continue_from(*previous.seam_finder_, stream);
  const bool has_new_stage = (gains_.is_measuring() && !previous.gains_.is_measuring()) ||
                             (parallax_ && !previous.parallax_) ||
                             (seam_finder_ && !previous.seam_finder_);
  if (!has_new_stage &&
      std::ranges::equal(plan_->cameras, previous.plan_->cameras, sees_the_same)) {
    rounds_ = previous.rounds_;
  }
  stream.wait();
}

void RigAnalysis::begin_frame(Inputs inputs, std::optional<double> seconds, Stream stream) {
  cameras_.set_frames(inputs);
  const CameraSet live = live_cameras_of(*plan_->rig, inputs);
  if (std::exchange(live_cameras_, live) != live) outdate_maps();
  if (analysed_picture_) picture_ = 1 - *analysed_picture_;
  strips_.reset();
  made_differences_ = 0;
  if (must_forget_) {
    apply_results(stream);
    must_forget_ = false;
    forget(stream);
  } else if (analysed_picture_) {
    // The strips need no results, so they are drawn while the last round ends.
    map_stream_.run(stream, [&](Stream own) {
      // An idle GPU gets the longest chain first. A search for the pose would shrink the cameras
      // anew.
      if (live_ && own.backend() == Backend::cuda && !motion_.measures()) strips(stream);
      apply_results(own);
      update_maps(own);
    });
    must_await_results_ = !analysed_picture_ && stream.backend() == Backend::cuda;
  }

  seconds_ = seconds;
  unanalysed_seconds_ = has_stages() && !analysed_picture_ ? seconds : std::nullopt;
  motion_.begin_frame(cameras_, live_cameras_, seconds, stream, [&] {
    if (unanalysed_seconds_ && !live_ && rounds_ == 0) converge(*unanalysed_seconds_, stream);
    update_maps(stream);
    // A live frame is drawn first, and analysed afterwards. Any other is analysed meanwhile.
    if (!live_) start_analysis(stream);
    if (play_ && seconds) play_->read_last_frame(*seconds);
  });
}

void RigAnalysis::await_results(Stream stream) {
  if (!std::exchange(must_await_results_, false)) return;
  dispatch(stream, [&](auto /*target*/) { side_queue_->join(stream.handle()); });
}

void RigAnalysis::end_frame(Stream stream) {
  map_stream_.join(stream);
  must_await_results_ = false;
  start_analysis(stream);
  if (play_ && seconds_)
    play_->analyse(cameras_, motion_.scene_pose(), pose().value_or(unturned), *seconds_, stream);
  motion_.end_frame(cameras_, live_cameras_, seconds_, stream);
}

/// They are patched after each round, drawn or not, so that no view's rate changes them.
void RigAnalysis::update_maps(Stream stream) {
  const auto rows = std::exchange(unmapped_rows_, std::nullopt);
  if (!rows) return;
  seam_maps_.update(live_cameras_, seam_finder_ ? seam_finder_->path() : nullptr, disparities(),
                    *rows, stream);
}

const SeamMaps& RigAnalysis::seam_maps(Stream stream) {
  map_stream_.join(stream);
  return seam_maps_;
}

kernels::Pyramid RigAnalysis::disparities() const {
  return parallax_ ? parallax_->disparities() : kernels::Pyramid{};
}

kernels::StripPictures RigAnalysis::strips(Stream stream) {
  if (!strips_ && strip_renderer_)
    strips_ = strip_renderer_->draw(cameras_, live_cameras_, picture_, stream);
  kernels::StripPictures pictures = strips_.value_or(kernels::StripPictures{});
  pictures.corrections = corrections();
  pictures.disparities = disparities();
  return pictures;
}

const kernels::Pyramid& RigAnalysis::differences(int planes, Stream stream) {
  if (made_differences_ == 0) {
    const kernels::StripPictures pictures = strips(stream);
    await_results(stream);
    const kernels::PlaneView& first = differences_.view().planes[0];
    launch_over(first, kernels::DifferenceStep{pictures, false, first}, stream);
    made_differences_ = 1;
  }
  differences_.reduce(plan_->atlas.view(), made_differences_, planes, stream);
  made_differences_ = std::max(made_differences_, planes);
  return differences_.view();
}

void RigAnalysis::converge(double seconds, Stream stream) {
  gains_.sample(cameras_.frames(), stream);
  while (rounds_ < converging_rounds) {
    analyse(strips(stream), seconds,
            {gains_.is_measuring(), true, rounds_ + 1 == converging_rounds}, stream);
    apply_stages();
  }
  measured_seconds_ = searched_seconds_ = seconds;
}

RigAnalysis::Stages RigAnalysis::stages_due(double seconds) const {
  const auto is_due = [&](double last, double interval) {
    return rounds_ < converging_rounds || std::abs(seconds - last) >= interval;
  };
  const bool searches =
      change_finder_ && is_due(searched_seconds_, plan_->parameters.search_interval);
  return {gains_.is_measuring() && is_due(measured_seconds_, gain_interval), searches, searches};
}

void RigAnalysis::start_analysis(Stream stream) {
  if (!unanalysed_seconds_) return;
  const double seconds = *unanalysed_seconds_;
  unanalysed_seconds_.reset();
  const Stages stages = stages_due(seconds);
  if (!stages.gains && !stages.path) return;
  const kernels::StripPictures pictures = strips(stream);
  await_results(stream);
  if (stages.gains) {
    gains_.sample(cameras_.frames(), stream);
    measured_seconds_ = seconds;
  }
  if (stages.path) searched_seconds_ = seconds;
  dispatch(stream, [&](auto /*target*/) {
    side_queue_->start(stream.handle(), [=, this](CUstream_st* own) {
      analyse(pictures, seconds, stages,
              stream.backend() == Backend::cpu ? stream : Stream::cuda(own));
    });
  });
  analysed_picture_ = picture_;
}

void RigAnalysis::analyse(kernels::StripPictures pictures, double seconds, Stages stages,
                          Stream stream) {
  AnalysedFrame frame{seconds, rounds_ < converging_rounds};
  const auto measure_gains = [&](Stream own) { gains_.analyse(pictures, frame, own); };
  if (stages.gains && !frame.converging) gain_stream_.run(stream, measure_gains);
  if (change_finder_ && stages.parallax) change_finder_->analyse(pictures, frame, stream);
  if (parallax_ && stages.parallax)
    pictures.disparities = parallax_->analyse(pictures, frame, stream);
  if (stages.gains && frame.converging) measure_gains(stream);
  if (seam_finder_ && stages.path) seam_finder_->analyse(pictures, frame, stream);
  gain_stream_.join(stream);
}

}  // namespace seamline
