#include "gst/stitchmask/view_stream.h"

#include <array>
#include <utility>

#include "gst/base/aggregator.h"
#include "gst/memory/pools.h"
#include "gst/plugin.h"
#include "gst/stitchmask/caps.h"

namespace seamline::gst {
namespace {

constexpr const char* view_meta_name = "SeamlineViewMeta";

}  // namespace

void register_view_meta() {
  // With no tags, the meta goes on through converters and encoders.
  std::array<const gchar*, 1> tags{};
  gst_meta_register_custom(view_meta_name, tags.data(), nullptr, nullptr, nullptr);
}

ViewStream::ViewStream(Accelerator& accelerator, ViewPad::Reference pad, int number)
    : accelerator_(accelerator), pad_(std::move(pad)), number_(number) {
  pad_->qos().reset();
  follow_settings();
}

ViewStream::~ViewStream() {
  pad_->guard_settings(nullptr);
  pad_->set_picture(std::nullopt);
  if (format_.pool) gst_buffer_pool_set_active(format_.pool.get(), FALSE);
}

bool ViewStream::is_wanted() const { return pad_->is_linked() && pad_->flow() != GST_FLOW_EOS; }

bool ViewStream::follow_settings() {
  const std::uint64_t version = pad_->settings().version();
  if (std::exchange(settings_version_, version) == version) return false;
  const ViewConfig before{{}, std::exchange(settings_, pad_->settings().accepted())};
  if (has_failed_ &&
      (!before.is_built_like({{}, settings_}) || before.properties.fov != settings_.fov ||
       before.properties.span != settings_.span)) {
    must_negotiate_ = true;
  }
  return true;
}

std::optional<ViewConfig> ViewStream::config() const {
  if (!size_) return std::nullopt;
  return ViewConfig{*size_, settings_};
}

void ViewStream::guess_size(const Rig& rig) {
  if (pad_->is_linked()) size_ = expected_size(accelerator_, pad_->pad(), rig, settings_.framing());
}

bool ViewStream::needs_rgba() const {
  return settings_.view == View::mask ||
         (is_negotiated() && built_ != nullptr && built_->renderer.view() == View::mask);
}

ViewStream::Format ViewStream::choose_format(const Accelerator& accelerator, ViewPad& pad,
                                             const Rig& rig, const Framing& framing, bool rgba) {
  Format format{choose_panorama(accelerator, pad.pad(), rig, framing, rgba)};
  if (!format.caps) return format;
  format.info = info_of(format.caps.get(), "The panorama");
  pad.push_caps(format.caps.get());
  const auto query = adopt(gst_query_new_allocation(format.caps.get(), TRUE));
  gst_pad_peer_query(pad.pad(), query.get());
  format.pool = choose_pool(accelerator, query.get());
  return format;
}

void ViewStream::negotiate(const std::shared_ptr<const Rig>& rig) {
  if (negotiation_.valid() || !pad_->is_linked()) return;
  const bool rgba = needs_rgba();
  const bool lacks_rgba = rgba && !has_failed_ && is_negotiated() &&
                          GST_VIDEO_INFO_FORMAT(&info()) != GST_VIDEO_FORMAT_RGBA;
  if (!pad_->take_reconfigure() && !must_negotiate_ && !lacks_rgba) return;
  must_negotiate_ = has_failed_ = false;
  const auto task = std::make_shared<std::packaged_task<Format()>>(
      [&accelerator = accelerator_, &pad = *pad_, rig, framing = settings_.framing(), rgba] {
        return choose_format(accelerator, pad, *rig, framing, rgba);
      });
  negotiation_ = task->get_future();
  pad_->queue().post([task] { (*task)(); });
}

void ViewStream::finish_negotiation(const OutputTimeline& timeline) {
  if (!negotiation_.valid() ||
      negotiation_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return;
  Format format;
  try {
    format = negotiation_.get();
  } catch (const std::future_error&) {
    GST_DEBUG_OBJECT(pad_->pad(), "a flush came before its negotiation");
  } catch (const std::exception&) {
    // A peer that is on its way out answers anything.
    if (!pad_->queue().is_open()) return;
    has_failed_ = true;
    throw;
  }
  if (!format.caps) {
    must_negotiate_ = true;
    return;
  }
  timeline.set_rate(grid_, format.info.fps_n, format.info.fps_d, is_negotiated());
  if (format_.pool && format_.pool != format.pool)
    gst_buffer_pool_set_active(format_.pool.get(), FALSE);
  format_ = std::move(format);
  size_ = {info().width, info().height};
}

void ViewStream::set_built(BuiltView* built) {
  if (std::exchange(built_, built) == built || built == nullptr) return;
  fov_ = built->config.properties.fov;
  if (follower_) follower_->forget_renderer();
  pad_->set_picture({{built->renderer.output(), built->renderer.size()}});
}

bool ViewStream::can_draw() const {
  if (!is_negotiated() || has_failed_ || built_ == nullptr) return false;
  const ViewRenderer& renderer = built_->renderer;
  return renderer.size().width == info().width && renderer.size().height == info().height &&
         (renderer.view() != View::mask || GST_VIDEO_INFO_FORMAT(&info()) == GST_VIDEO_FORMAT_RGBA);
}

void ViewStream::steer(const OutputFrameTime& time, const RigAnalysis& analysis, bool on_air) {
  pad_->sync_controllers(time.stream_time);
  const SteeredAngles steered = pad_->take_steered();
  const ViewProperties latest = pad_->settings().accepted();
  Look look = latest;
  // A field of view that is meant for the next projection or rig may not suit this one.
  if (built_->config.properties.projection != latest.projection) look.fov = fov_;
  try {
    built_->renderer.steer(look, latest.keep_inside);
  } catch (const Error&) {
    if (!on_air) throw;
    look.fov = fov_;
    built_->renderer.steer(look, latest.keep_inside);
  }
  fov_ = look.fov;
  built_->renderer.set_span(latest.span);
  if (latest.follow == Follow::off || analysis.play() == nullptr ||
      is_top_down(built_->renderer.output())) {
    follower_.reset();
    return;
  }
  if (!follower_) follower_.emplace(sent_look_);
  ViewProperties settings = latest;
  settings.fov = fov_;
  built_->renderer.steer(
      follower_->look_for(1e-9 * time.running_time, settings, steered, built_->renderer, analysis),
      true);
}

Owned<GstBuffer> ViewStream::new_frame(const OutputFrameTime& time, bool wait) const {
  auto frame = acquire_frame(format_.pool.get(), info(), wait);
  if (frame) {
    frame->pts = time.pts;
    frame->duration = time.duration;
  }
  return frame;
}

void ViewStream::label(GstBuffer* frame, const RigMotion& motion) const {
  const Rotation pose = rotation_of(motion.pose().value_or(unturned));
  const Look look = built_->renderer.drawn_look();
  gst_structure_set(
      gst_custom_meta_get_structure(gst_buffer_add_custom_meta(frame, view_meta_name)),
      "projection", G_TYPE_STRING, built_->renderer.output().projection.c_str(), "yaw",
      G_TYPE_DOUBLE, look.yaw, "pitch", G_TYPE_DOUBLE, look.pitch, "roll", G_TYPE_DOUBLE, look.roll,
      "fov", G_TYPE_DOUBLE, look.fov, "span", G_TYPE_DOUBLE, built_->renderer.span(), "pose-yaw",
      G_TYPE_DOUBLE, pose.yaw, "pose-pitch", G_TYPE_DOUBLE, pose.pitch, "pose-roll", G_TYPE_DOUBLE,
      pose.roll, "pose-measured", G_TYPE_BOOLEAN, motion.is_pose_measured() ? TRUE : FALSE,
      nullptr);
  if (follower_) follower_->label(frame);
}

void ViewStream::send(Owned<GstBuffer> frame, const OutputFrameTime& time,
                      const StickyEvents& events) {
  sent_look_ = built_->renderer.drawn_look();
  pad_->set_followed_look(follower_ ? sent_look_ : std::nullopt);
  pad_->send_frame(std::move(frame), format_.caps.get(), time.period, events);
}

}  // namespace seamline::gst
