#include "gst/stitchmask/session.h"

#include <algorithm>
#include <array>
#include <utility>

#include "gst/base/aggregator.h"
#include "gst/gobject/errors.h"
#include "gst/plugin.h"
#include "gst/stitchmask/caps.h"

namespace seamline::gst {
namespace {

/// Covers a GPU's frame, so that the latency need not change once it has been measured.
constexpr GstClockTime least_render_allowance = 5 * GST_MSECOND;

/// Planning, or loading the GPU's code, may make the first frame later than this. A live muxer
/// would take it at once, and announce a stream that has no audio.
constexpr std::int64_t latest_opening = GST_SECOND;

/// When the frame that waits at a pad begins, or its gap ends. Nothing if it does not say.
std::optional<std::int64_t> queued_time(GstAggregatorPad* pad) {
  const auto buffer = adopt(gst_aggregator_pad_peek_buffer(pad));
  GST_OBJECT_LOCK(pad);
  const GstSegment segment = pad->segment;
  GST_OBJECT_UNLOCK(pad);
  if (!buffer || !GST_BUFFER_PTS_IS_VALID(buffer.get()) || segment.format != GST_FORMAT_TIME) {
    return std::nullopt;
  }
  const bool from_end = is_gap(buffer.get()) == (segment.rate > 0);
  const bool has_end = GST_BUFFER_DURATION_IS_VALID(buffer.get());
  return running_time_in(segment, buffer->pts + (from_end && has_end ? buffer->duration : 0));
}

bool is_waiting(const SelectedFrame& pick) { return pick.state == CameraState::waiting; }
bool has_frame(const SelectedFrame& pick) { return pick.buffer != nullptr; }

}  // namespace

StitchSession::StitchSession(Accelerator& accelerator, StitchControls& controls)
    : accelerator_(accelerator),
      element_(accelerator.element()),
      controls_(controls),
      timeline_(aggregator()),
      setup_(accelerator, controls) {
  controls_.render_allowance = least_render_allowance;
}

void StitchSession::set_input(CameraPad& camera, const GstCaps* caps) {
  const GstVideoInfo info = info_of(caps, "Input " + std::to_string(camera.input()));
  // A rig that has just been set may be the one for these frames.
  if (!setup_.has_new_rig()) fits(camera, info);
  camera.set_format(info);
}

void StitchSession::begin(const Cameras& cameras, const GstVideoInfo& lead) {
  drawer_.emplace(accelerator_, lead.colorimetry);
  timeline_.make_origin();
  timeline_.set_rate(camera_grid_, lead.fps_n, lead.fps_d, false);
  for (int input = 0; input < setup_.rig().input_count(); ++input) {
    if (std::ranges::any_of(cameras, [&](const auto& pad) { return pad->input() == input; }))
      continue;
    post_warning(element_, "The rig's input " + std::to_string(input) + " has no pad sink_" +
                               std::to_string(input) + ", so it counts as dead");
  }
}

/// Then no view's rate changes another's pixels. Live, results depend on timing anyway, and only
/// the frames that are drawn are analysed.
bool StitchSession::analyses_every_frame() const {
  return !live_ && drawer_ && setup_.analysis()->learns();
}

void StitchSession::set_up_following() {
  const ContextGuard context = accelerator_.guard();
  RigAnalysis& analysis = *setup_.analysis();
  const auto follows = [](const ViewStream& view) {
    return view.is_wanted() && view.settings().follow == Follow::play;
  };
  analysis.follow_play(std::ranges::any_of(setup_.views(), follows), accelerator_.stream());
}

void StitchSession::pass_detections(const std::vector<SelectedFrame>& selection) {
  play::PlayFinder* const finder = setup_.analysis()->play();
  if (finder == nullptr) return;
  detected_frames_.resize(selection.size());
  for (int input = 0; input < std::ssize(selection); ++input) {
    const SelectedFrame& pick = selection[input];
    // A frame that is repeated has nothing new to say.
    if (pick.buffer && std::exchange(detected_frames_[input], pick.number) != pick.number)
      add_detections(*finder, input, pick.buffer.get(), pick.info);
  }
}

std::vector<const FrameGrid*> StitchSession::grids() {
  std::vector<const FrameGrid*> grids;
  for (const ViewStream& view : setup_.views()) {
    if (view.is_wanted() && view.is_negotiated()) grids.push_back(&view.grid());
  }
  if (grids.empty() || analyses_every_frame()) grids.push_back(&camera_grid_);
  return grids;
}

StitchSession::Moment StitchSession::moment() {
  const bool has_cameras_frame = analyses_every_frame() && timeline_.frame_of(camera_grid_);
  Moment moment{timeline_.moment(camera_grid_), live_ || has_cameras_frame};
  for (ViewStream& view : setup_.views()) {
    const auto time = timeline_.frame_of(view.grid());
    if (!time || !view.is_wanted() || !view.is_negotiated()) continue;
    if (!has_cameras_frame && (moment.frames.empty() || time->period < moment.time.period))
      moment.time = *time;
    moment.frames.push_back({&view, *time});
  }
  return moment;
}

/// To the next frame of any grid, or the first that is so much running time away.
void StitchSession::advance(std::int64_t at_least) {
  GstClockTime soonest = GST_CLOCK_TIME_NONE;
  for (const FrameGrid* grid : grids()) {
    soonest =
        std::min(soonest, timeline_.time_to(*grid, at_least / timeline_.moment(*grid).period + 1));
  }
  timeline_.advance(soonest);
}

FrameRequest StitchSession::request_for(const CameraPad& camera,
                                        const OutputFrameTime& time) const {
  return camera.request(time, setup_.rig(), camera_timeout_, live_);
}

GstFlowReturn StitchSession::make_frames(bool timed_out) {
  const bool has_moment = timeline_.update();
  live_ = is_live(aggregator());
  camera_timeout_ = controls_.settings.accepted().camera_timeout;
  const Cameras cameras = CameraPad::all_of(element_);
  if (const auto lead = drawer_ ? std::nullopt : lead_format(element_)) begin(cameras, *lead);
  if (drawer_) {
    setup_.update(timeline_, live_);
    setup_.follow_steadying();
    set_up_following();
    update_latency(cameras);
  }
  if (!has_moment) return GST_FLOW_EOS;

  Moment now = moment();
  for (const auto& camera : cameras) {
    if (!GST_CLOCK_TIME_IS_VALID(now.time.stream_time)) break;
    gst_object_sync_values(GST_OBJECT(camera.pad.get()), now.time.stream_time);
  }
  if (move_to_first_frame(cameras, now.time) || move_to_present(now))
    return GST_AGGREGATOR_FLOW_NEED_DATA;
  bool ready = true;
  for (const auto& camera : cameras)
    ready = camera->catch_up(request_for(*camera, now.time)) && ready;
  if (!ready && !timed_out) return GST_AGGREGATOR_FLOW_NEED_DATA;

  const std::vector<SelectedFrame> selection = select_frames(cameras, now.time);
  if (!cameras.empty() && !gst_aggregator_get_force_live(aggregator()) &&
      std::ranges::all_of(selection, &SelectedFrame::ended)) {
    return GST_FLOW_EOS;
  }
  controls_.stats.count_selection(selection, now.time.running_time, !now.frames.empty());
  // A live stream opens with its first picture, not with black for the time spent connecting.
  const bool opening = live_ && !on_air() && std::ranges::any_of(selection, is_waiting) &&
                       std::ranges::none_of(selection, has_frame);
  if (!drawer_ || opening) {
    advance();
    return GST_FLOW_OK;
  }
  choose_frames(now.frames);
  if (now.frames.empty() && (live_ || !now.is_analysed)) {
    advance();
  } else {
    render(*drawer_, selection, now);
  }
  return combined_flow();
}

std::optional<std::int64_t> StitchSession::first_time(const Cameras& cameras,
                                                      const OutputFrameTime& slot) const {
  std::optional<std::int64_t> of_films;
  std::optional<std::int64_t> of_stills;
  for (const auto& camera : cameras) {
    const auto time = queued_time(GST_AGGREGATOR_PAD(camera.pad.get()));
    if (!time) continue;
    const auto format = camera->format();
    auto& first = *time == 0 && format && format->fps_n == 0 ? of_stills : of_films;
    // The request's time is the slot's, less the camera's offset.
    const std::int64_t ahead = *time - request_for(*camera, slot).time;
    first = std::min(first.value_or(latest_time), slot.running_time + ahead);
  }
  // A still is stamped 0, whatever clock the other cameras have.
  if (!of_stills || (of_films && *of_films - *of_stills > between_clocks)) return of_films;
  return std::min(*of_stills, of_films.value_or(latest_time));
}

bool StitchSession::move_to_first_frame(const Cameras& cameras, const OutputFrameTime& slot) {
  if (on_air() || std::ranges::any_of(cameras, [](const auto& pad) { return !!pad->sample(); })) {
    return false;
  }
  auto selection = GST_AGGREGATOR_START_TIME_SELECTION_ZERO;
  g_object_get(element_, "start-time-selection", &selection, nullptr);
  if (selection == GST_AGGREGATOR_START_TIME_SELECTION_SET) return false;

  const auto first = first_time(cameras, slot);
  if (!live_) {
    // At other rates than 1, positions are rounded.
    if (!first || *first <= slot.running_time + GST_USECOND) return false;
    timeline_.restart_at(*first);
    return true;
  }
  // Live, deadlines move the timeline on, unless the cameras or the clock start far from 0.
  constexpr std::int64_t longest_walk = 10 * GST_SECOND;
  LiveClock& clock = clock_of(element_);
  if (first) clock.calibrate(*first);
  const auto now = clock.now();
  if (!now) return false;
  const auto latency = static_cast<std::int64_t>(gst_aggregator_get_latency(aggregator()));
  const std::int64_t start = first && *first <= *now ? *first : *now - latency;
  if (start - slot.running_time < longest_walk) return false;
  timeline_.restart_at(start);
  return true;
}

bool StitchSession::move_to_present(const Moment& moment) {
  std::int64_t backlog = 0;
  for (const DueFrame& frame : moment.frames) {
    backlog = std::max(backlog, frame.view->pad().qos().backlog(frame.time));
  }
  if (backlog == 0) return false;
  // All at once: the frames between would find the cameras silent, whose own are held up behind
  // the pads. One more gives those the time to come.
  for (const DueFrame& frame : moment.frames) {
    const guint64 frames = backlog / frame.time.period + 1;
    frame.view->pad().qos().report(frame.time, backlog, frames);
    controls_.stats.count_skips(frames);
  }
  advance(backlog);
  return true;
}

std::vector<SelectedFrame> StitchSession::select_frames(const Cameras& cameras,
                                                        const OutputFrameTime& slot) {
  std::vector<SelectedFrame> selection(setup_.rig().input_count());
  for (SelectedFrame& pick : selection) pick = {.state = CameraState::lost, .ended = true};
  for (const auto& camera : cameras) {
    SelectedFrame pick = camera->pick(request_for(*camera, slot));
    if (pick.buffer && !fits(*camera, pick.info)) {
      pick = {.state = CameraState::lost, .ended = pick.ended};
    }
    if (camera->input() < std::ssize(selection)) selection[camera->input()] = std::move(pick);
  }
  return selection;
}

bool StitchSession::fits(CameraPad& camera, const GstVideoInfo& frames) {
  try {
    camera.check_against(setup_.rig(), frames);
    complaints_.erase(camera.input());
    return true;
  } catch (const Error& error) {
    if (!on_air()) throw;
    if (std::exchange(complaints_[camera.input()], error.what()) != error.what()) {
      post_warning(element_, std::string(error.what()) + ". It counts as dead");
    }
    return false;
  }
}

void StitchSession::choose_frames(std::vector<DueFrame>& frames) {
  const bool waits = setup_.waits_for_views(live_);
  for (DueFrame& frame : frames) {
    ViewPad& pad = frame.view->pad();
    if (!frame.view->can_draw()) continue;
    if (!pad.qos().skips(frame.time, pad.queue().held_time())) {
      frame.buffer = frame.view->new_frame(frame.time, waits);
      if (!frame.buffer && !waits) pad.qos().report(frame.time, frame.time.period);
    }
    if (!frame.buffer) controls_.stats.count_skips(1);
  }
  std::erase_if(frames, [](const DueFrame& frame) { return !frame.buffer; });
}

/// 0 unless this frame would open a live stream. A machine that is always so slow opens with its
/// second frame.
std::int64_t StitchSession::lateness_of_opening(const OutputFrameTime& slot) const {
  const auto now =
      live_ && !on_air() && !has_started_anew_ ? clock_of(element_).now() : std::nullopt;
  if (!now) return 0;
  return *now - static_cast<std::int64_t>(gst_aggregator_get_latency(aggregator())) -
         slot.running_time;
}

void StitchSession::pass_moment(Moment& moment, const OutputFrameTime& slot) {
  const std::int64_t late = lateness_of_opening(slot);
  if (late <= latest_opening) return advance();
  GST_INFO_OBJECT(element_, "starting anew, %" GST_STIME_FORMAT " late", GST_STIME_ARGS(late));
  has_started_anew_ = true;
  controls_.stats.count_skips(moment.frames.size());
  moment.frames.clear();
  advance(late);
}

void StitchSession::render(FrameDrawer& drawer, const std::vector<SelectedFrame>& selection,
                           Moment& moment) {
  const OutputFrameTime time = moment.frames.empty() ? moment.time : moment.frames.front().time;
  if (!moment.frames.empty()) {
    gst_aggregator_selected_samples(aggregator(), time.pts, GST_CLOCK_TIME_NONE, time.duration,
                                    nullptr);
  }
  RigAnalysis& analysis = *setup_.analysis();
  if (controls_.flushed.exchange(false) && !live_) analysis.restart();
  for (const DueFrame& frame : moment.frames) frame.view->steer(frame.time, analysis, on_air());

  const GstClockTime start = gst_util_get_timestamp();
  if (moment.is_analysed) pass_detections(selection);
  analysis.set_live(live_);
  // Controllers have only now set the pose.
  setup_.follow_steadying();
  const auto seconds = moment.is_analysed ? std::optional(1e-9 * time.running_time) : std::nullopt;
  drawer.draw(analysis, selection, seconds, moment.frames, [&](bool copied) {
    pass_moment(moment, time);
    if (moment.frames.empty()) return;
    if (copied) controls_.stats.count_copy();
    controls_.stats.count_render(gst_util_get_timestamp() - start, gains());
    send(moment.frames);
  });
  setup_.follow_alignment(time.running_time);
  if (moment.frames.empty()) return;
  setup_.wait_for_views(live_);
  for (const DueFrame& frame : moment.frames) frame.view->pad().qos().note_pushed();
}

void StitchSession::send(std::vector<DueFrame>& frames) {
  controls_.on_air = live_;
  for (const DueFrame& frame : frames) {
    frame.view->pad().guard_settings(live_ ? controls_.accepted_rig().rig : nullptr);
  }
  const StickyEvents events = controls_.views.events_before_frame();
  for (DueFrame& frame : frames) frame.view->send(std::move(frame.buffer), frame.time, events);
}

/// As GstFlowCombiner, but a branch that is being stopped or started does not stop the others.
GstFlowReturn StitchSession::combined_flow() {
  const auto weight = [](GstFlowReturn flow) {
    constexpr std::array by_weight{GST_FLOW_NOT_LINKED, GST_FLOW_EOS, GST_FLOW_FLUSHING,
                                   GST_FLOW_OK};
    return std::ranges::find(by_weight, std::min(flow, GST_FLOW_OK)) - by_weight.begin();
  };
  GstFlowReturn combined = GST_FLOW_NOT_LINKED;
  for (const auto& view : ViewPad::all_of(element_)) {
    combined = std::ranges::max(combined, std::min(view->flow(), GST_FLOW_OK), {}, weight);
  }
  // A live show goes on between its last viewer and its next.
  const bool is_unwatched = combined == GST_FLOW_NOT_LINKED || combined == GST_FLOW_FLUSHING;
  return is_unwatched && live_ && controls_.views.may_come_and_go() ? GST_FLOW_OK : combined;
}

/// For each input, the green one of its first camera.
std::vector<double> StitchSession::gains() const {
  std::vector<double> gains(setup_.rig().input_count(), 1);
  const std::vector<Gain> by_camera = setup_.analysis()->gains();
  for (std::size_t i = setup_.rig().cameras.size(); i-- > 0;) {
    gains[setup_.rig().cameras[i].input] = by_camera[i][1];
  }
  return gains;
}

void StitchSession::update_latency(const Cameras& cameras) {
  // The nearest frame may be stamped half of its own period after the output, and later still by a
  // negative offset. One output period is the least, which leaves a camera of that rate some slack.
  GstClockTime shortest = GST_CLOCK_TIME_NONE;
  for (const FrameGrid* grid : grids()) shortest = std::min(shortest, grid->period());
  const auto period = static_cast<std::int64_t>(shortest);
  std::int64_t wait = period;
  for (const auto& camera : cameras) {
    const auto format = camera->format();
    const std::int64_t ahead = std::max(period, format ? period_of(*format) / 2 : 0);
    wait = std::max(wait, ahead - camera->time_offset(setup_.rig()));
  }
  if (std::exchange(latency_, wait) != static_cast<GstClockTime>(wait)) {
    GST_INFO_OBJECT(element_, "waiting up to %" GST_STIME_FORMAT " for a camera's frame",
                    GST_STIME_ARGS(wait));
    gst_aggregator_set_latency(aggregator(), wait, wait);
  }

  // It only rises, and in large steps, because each change makes the sinks stumble.
  if (!live_ || controls_.stats.frames() % 32 != 8) return;
  const GstClockTime usual = controls_.stats.render_time(0.9);
  if (usual <= controls_.render_allowance) return;
  controls_.render_allowance = usual * 3 / 2;
  GST_INFO_OBJECT(element_, "allowing %" GST_TIME_FORMAT " to draw", GST_TIME_ARGS(usual * 3 / 2));
  gst_element_post_message(element_, gst_message_new_latency(GST_OBJECT(element_)));
}

}  // namespace seamline::gst
