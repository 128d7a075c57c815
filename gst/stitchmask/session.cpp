#include "gst/stitchmask/session.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/runtime/arguments.h"
#include "gst/base/aggregator.h"
#include "gst/caps/caps.h"
#include "gst/caps/colour_matching.h"
#include "gst/gobject/errors.h"
#include "gst/memory/mapped_frames.h"
#include "gst/memory/pools.h"
#include "gst/stitchmask/caps.h"

namespace seamline::gst {
namespace {

/// Covers a GPU's frame, so that the latency need not change once it has been measured.
constexpr GstClockTime least_render_allowance = 5 * GST_MSECOND;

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

StitchSession::StitchSession(Accelerator& accelerator, StitchControls& controls,
                             std::shared_ptr<const Rig> rig)
    : accelerator_(accelerator),
      element_(accelerator.element()),
      controls_(controls),
      settings_(controls.settings.get()),
      rig_(std::move(rig)),
      planner_(accelerator, rig_, settings_.rig_data.empty() ? settings_.rig : "") {
  controls_.stats.reset(rig_->input_count());
  controls_.render_allowance = least_render_allowance;
  // Once the clock runs, planning would make the first frames late.
  if (const auto expected = expected_panorama(accelerator_, *rig_, settings_.framing())) {
    order_plan(expected->width, expected->height);
    adopt_plan(true);
  }
  controls_.rig.set(rig_);
}

StitchSession::~StitchSession() {
  controls_.rig.set(nullptr);
  controls_.picture.set(std::nullopt);
  planner_.retire(std::move(plan_));
}

void StitchSession::set_input(CameraPad& camera, const GstCaps* caps) {
  const GstVideoInfo info = info_of(caps, "Input " + std::to_string(camera.input()));
  // A rig that has just been set may be the one for these frames.
  if (!controls_.rig_changed) fits(camera, info);
  camera.set_format(info);
  if (!negotiated()) gst_pad_mark_reconfigure(aggregator()->srcpad);
}

bool StitchSession::needs_rgba() const {
  return settings_.view == View::mask ||
         (negotiated() && plan_ && plan_->config.settings.view == View::mask);
}

Owned<GstCaps> StitchSession::choose_output() {
  if (!negotiated()) settings_ = controls_.settings.get();
  return choose_panorama(accelerator_, *rig_, settings_.framing(), needs_rgba());
}

void StitchSession::set_output(const GstCaps* caps) {
  const GstVideoInfo info = info_of(caps, "The panorama");
  const bool first = !negotiated();
  const bool resized = first || output_.width != info.width || output_.height != info.height;
  output_ = info;
  if (first) stitched_colours_ = lead_colorimetry(element_);
  controls_.timeline.set_rate(info.fps_n, info.fps_d);
  if (resized) {
    order_plan(info.width, info.height);
    adopt_plan(true);
  }
  const Cameras cameras = CameraPad::all_of(element_);
  update_latency(cameras);
  for (int input = 0; first && input < rig_->input_count(); ++input) {
    if (std::ranges::any_of(cameras, [&](const auto& pad) { return pad->input() == input; })) {
      continue;
    }
    post_warning(element_, "The rig's input " + std::to_string(input) + " has no pad sink_" +
                               std::to_string(input) + ", so it counts as dead");
  }
}

void StitchSession::follow_settings() {
  if (!controls_.settings_changed.exchange(false)) return;
  const View old_view = std::exchange(settings_, controls_.settings.get()).view;
  if (settings_.view == View::mask && GST_VIDEO_INFO_FORMAT(&output_) != GST_VIDEO_FORMAT_RGBA) {
    try {
      allowed_panoramas(accelerator_, true);
    } catch (const Error& error) {
      post_warning(element_, std::string(error.what()) + ". The old view stays");
      settings_.view = old_view;
      controls_.settings.update([&](StitchMaskSettings& settings) { settings.view = old_view; });
    }
  }
  order_plan(output_.width, output_.height);
}

void StitchSession::order_plan(int width, int height) {
  StitcherBuilder::Request order{{},    settings_, settings_.framing(),
                                 width, height,    stitch_properties_of(element_)};
  if (fov_refused_ && order.framing.projection == plan_->config.framing.projection) {
    order.framing.look.fov = fov_;
  }
  if (controls_.rig_changed.exchange(false)) {
    // A camera that is out of the picture cannot spoil it, and may be what the new rig drops.
    std::vector<std::pair<int, GstVideoInfo>> showing;
    for (const auto& camera : CameraPad::all_of(element_)) {
      const auto format = camera->format();
      if (format && controls_.stats.is_showing(camera->input())) {
        showing.emplace_back(camera->input(), *format);
      }
    }
    StitchMaskSettings latest = controls_.settings.get();
    order.rig = {std::move(latest.rig), std::move(latest.rig_data), [showing](const Rig& rig) {
                   for (const auto& [input, frames] : showing) {
                     check_input(rig, input, frame_format_of(frames));
                   }
                 }};
  }
  planner_.order(std::move(order));
}

void StitchSession::adopt_plan(bool wait) {
  StitcherBuilder::Result news = planner_.collect(wait);
  if (news.plan) {
    if (plan_ && controls_.stats.frames() > 0) news.plan->stitcher.continue_from(plan_->stitcher);
    planner_.retire(std::exchange(plan_, std::move(news.plan)));
    rig_ = plan_->config.rig;
    controls_.rig.set(rig_);
    controls_.picture.set(
        {{plan_->stitcher.output(), {plan_->config.width, plan_->config.height}}});
    fov_ = plan_->config.framing.look.fov;
  }
  if (news.properties) {
    refusal_.clear();
    if (plan_) note_choices(element_, plan_->stitcher, news.properties.get());
    controls_.stats.set_properties(std::move(news.properties));
  }
  // Before there is an output, the size was only a guess.
  if (!news.failure || !negotiated()) return;
  try {
    std::rethrow_exception(news.failure);
  } catch (const std::exception& error) {
    if (!on_air() || plan_->config.width != output_.width ||
        plan_->config.height != output_.height) {
      throw;
    }
    // A controller repeats the order with every frame.
    if (std::exchange(refusal_, error.what()) != error.what()) {
      post_warning(element_, refusal_ + ". The old settings stay");
    }
  }
}

void StitchSession::steer() {
  Look look = settings_;
  // A field of view that is meant for the next plan's projection may not suit this one's.
  if (plan_->config.framing.projection != settings_.framing().projection) look.fov = fov_;
  try {
    plan_->stitcher.steer(look);
    fov_ = look.fov;
    fov_refused_ = false;
  } catch (const Error& error) {
    if (!on_air()) throw;
    if (!std::exchange(fov_refused_, true)) {
      post_warning(element_, std::string(error.what()) + ". The old one stays");
    }
    look.fov = fov_;
    plan_->stitcher.steer(look);
  }
}

GstFlowReturn StitchSession::make_frame(bool timed_out, Owned<GstBuffer>& frame) {
  OutputTimeline& timeline = controls_.timeline;
  const auto slot = timeline.current();
  if (!slot) return GST_FLOW_EOS;
  live_ = is_live(aggregator());
  const Cameras cameras = CameraPad::all_of(element_);
  if (GST_CLOCK_TIME_IS_VALID(slot->stream_time)) {
    gst_object_sync_values(GST_OBJECT(element_), slot->stream_time);
    for (const auto& camera : cameras) {
      gst_object_sync_values(GST_OBJECT(camera.pad.get()), slot->stream_time);
    }
  }
  if (negotiated()) {
    follow_settings();
    // A recording waits, so that a change takes effect at the same frame every time.
    adopt_plan(!on_air());
    update_latency(cameras);
    if (needs_rgba() && GST_VIDEO_INFO_FORMAT(&output_) != GST_VIDEO_FORMAT_RGBA) {
      return gst_aggregator_negotiate(aggregator()) ? GST_AGGREGATOR_FLOW_NEED_DATA
                                                    : GST_FLOW_NOT_NEGOTIATED;
    }
  }

  if (move_to_first_frame(cameras, *slot) || move_to_present(*slot)) {
    return GST_AGGREGATOR_FLOW_NEED_DATA;
  }
  bool ready = true;
  for (const auto& camera : cameras) {
    if (!camera->catch_up(camera->request(*slot, *rig_, settings_.camera_timeout, live_))) {
      ready = false;
    }
  }
  if (!ready && !timed_out) return GST_AGGREGATOR_FLOW_NEED_DATA;

  const std::vector<SelectedFrame> selection = select_frames(cameras, *slot);
  if (!cameras.empty() && !gst_aggregator_get_force_live(aggregator()) &&
      std::ranges::all_of(selection, &SelectedFrame::ended)) {
    return GST_FLOW_EOS;
  }
  controls_.stats.count_selection(selection, slot->running_time);
  GstFlowReturn flow = GST_FLOW_OK;
  // A live stream opens with its first picture, not with black for the time spent connecting.
  const bool opening = live_ && !on_air() && std::ranges::any_of(selection, is_waiting) &&
                       std::ranges::none_of(selection, has_frame);
  if (negotiated() && !opening) {
    if (qos_of(element_).skips(*slot)) {
      controls_.stats.count_skips(1);
    } else {
      flow = render(selection, *slot, frame);
    }
  }
  timeline.advance();
  return flow;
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
    // The demand's time is the slot's, less the camera's offset.
    const std::int64_t ahead = *time - camera->request(slot, *rig_, 0, live_).time;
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
    controls_.timeline.restart_at(*first);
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
  controls_.timeline.restart_at(start);
  return true;
}

bool StitchSession::move_to_present(const OutputFrameTime& slot) {
  const std::int64_t backlog = qos_of(element_).backlog(slot);
  if (backlog == 0) return false;
  // All at once: the frames between would find the cameras silent, whose own are held up behind
  // the pads. One more gives those the time to come.
  const guint64 frames = backlog / slot.period + 1;
  qos_of(element_).report(slot, backlog, frames);
  controls_.stats.count_skips(frames);
  controls_.timeline.advance(frames);
  return true;
}

std::vector<SelectedFrame> StitchSession::select_frames(const Cameras& cameras,
                                                        const OutputFrameTime& slot) {
  std::vector<SelectedFrame> selection(rig_->input_count());
  for (SelectedFrame& pick : selection) pick = {.state = CameraState::lost, .ended = true};
  for (const auto& camera : cameras) {
    SelectedFrame pick =
        camera->pick(camera->request(slot, *rig_, settings_.camera_timeout, live_));
    if (pick.buffer && !fits(*camera, pick.info)) {
      pick = {.state = CameraState::lost, .ended = pick.ended};
    }
    if (camera->input() < std::ssize(selection)) selection[camera->input()] = std::move(pick);
  }
  return selection;
}

bool StitchSession::fits(CameraPad& camera, const GstVideoInfo& frames) {
  try {
    camera.check_against(*rig_, frames);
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

GstFlowReturn StitchSession::render(const std::vector<SelectedFrame>& selection,
                                    const OutputFrameTime& slot, Owned<GstBuffer>& frame) {
  gst_aggregator_selected_samples(aggregator(), slot.pts, GST_CLOCK_TIME_NONE, slot.duration,
                                  nullptr);
  const auto pool = adopt(gst_aggregator_get_buffer_pool(aggregator()));
  if (!pool) return GST_FLOW_NOT_NEGOTIATED;
  auto output = acquire_frame(pool.get(), output_);
  if (!output) return GST_FLOW_FLUSHING;
  GST_BUFFER_PTS(output.get()) = slot.pts;
  GST_BUFFER_DURATION(output.get()) = slot.duration;

  const GstClockTime start = gst_util_get_timestamp();
  {
    MappedFrames access(accelerator_, output.get());
    std::array<std::optional<ConstFrame>, max_cameras> inputs;
    for (int i = 0; i < std::ssize(selection); ++i) {
      if (selection[i].buffer) inputs[i] = read_input(i, selection[i], access);
    }
    if (controls_.flushed.exchange(false) && !live_) plan_->stitcher.restart();
    plan_->stitcher.set_live(live_);
    steer();
    draw(std::span(inputs).first(selection.size()), access.write_frame(output.get(), output_),
         access.stream());
    access.finish();
    if (access.copied()) controls_.stats.count_copy();
  }
  controls_.stats.count_render(gst_util_get_timestamp() - start, gains());
  frame = std::move(output);
  return GST_FLOW_OK;
}

ConstFrame StitchSession::read_input(int input, const SelectedFrame& pick, MappedFrames& access) {
  const ConstFrame frame = access.read_frame(pick.buffer.get(), pick.info);
  if (!needs_conversion(pick.info.colorimetry, stitched_colours_)) return frame;
  ColourConverter& converter = plan_->input_colours[input];
  FrameFormat deep = frame_format(PixelFormat::p010, frame.format.width, frame.format.height);
  deep.pixel_aspect = frame.format.pixel_aspect;
  const Frame& converted = converter.spare_frame(deep, access.stream().backend());
  converter.convert(frame, encoding_of(pick.info.colorimetry), converted,
                    encoding_of(stitched_colours_), access.stream());
  return converted;
}

void StitchSession::draw(std::span<const std::optional<ConstFrame>> inputs, const Frame& output,
                         Stream stream) {
  // A mask holds bits, not colours.
  if (plan_->config.settings.view == View::mask ||
      !needs_conversion(stitched_colours_, output_.colorimetry)) {
    plan_->stitcher.render(inputs, output, stream);
    return;
  }
  ColourConverter& converter = plan_->output_colours;
  const Frame& stitched = converter.spare_frame(output.format, stream.backend());
  plan_->stitcher.render(inputs, stitched, stream);
  converter.convert(stitched, encoding_of(stitched_colours_), output,
                    encoding_of(output_.colorimetry), stream);
}

/// For each input, the green one of its first camera.
std::vector<double> StitchSession::gains() const {
  std::vector<double> gains(rig_->input_count(), 1);
  const std::vector<Gain> by_camera = plan_->stitcher.gains();
  for (std::size_t i = rig_->cameras.size(); i-- > 0;) {
    gains[rig_->cameras[i].input] = by_camera[i][1];
  }
  return gains;
}

void StitchSession::update_latency(const Cameras& cameras) {
  // The nearest frame may be stamped half of its own period after the output, and later still by a
  // negative offset. One output period is the least, which leaves a camera of that rate some slack.
  std::int64_t wait = period_of(output_);
  for (const auto& camera : cameras) {
    const auto format = camera->format();
    const std::int64_t ahead = std::max(period_of(output_), format ? period_of(*format) / 2 : 0);
    wait = std::max(wait, ahead - camera->time_offset(*rig_));
  }
  if (std::exchange(latency_, wait) != static_cast<GstClockTime>(wait)) {
    gst_aggregator_set_latency(aggregator(), wait, wait);
  }

  // It only rises, and in large steps, because each change makes the sinks stumble.
  if (!live_ || controls_.stats.frames() % 32 != 8) return;
  const GstClockTime usual = controls_.stats.render_time(0.9);
  if (usual <= controls_.render_allowance) return;
  controls_.render_allowance = usual * 3 / 2;
  gst_element_post_message(element_, gst_message_new_latency(GST_OBJECT(element_)));
}

}  // namespace seamline::gst
