#include "gst/stitchmask/camera_pad.h"

#include <algorithm>

#include "core/runtime/arguments.h"
#include "gst/caps/caps.h"
#include "gst/input/wiring.h"
#include "seamline/stitcher.h"

namespace seamline::gst {
namespace {

/// A decoder whose source never connected fails the latency query. The aggregator would then not
/// know that the other cameras are live, and would wait for this one for ever.
GstPadProbeReturn excuse_unknown_latency(GstPad* pad, GstPadProbeInfo* info, gpointer /*data*/) {
  GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY) return GST_PAD_PROBE_OK;
  const auto peer = adopt(gst_pad_get_peer(pad));
  if (!peer || !gst_pad_query(peer.get(), query)) {
    gst_query_set_latency(query, FALSE, 0, GST_CLOCK_TIME_NONE);
  }
  return GST_PAD_PROBE_HANDLED;
}

std::int64_t bounded(double time) {
  return static_cast<std::int64_t>(std::clamp<double>(time, -longest_time, longest_time));
}

}  // namespace

GType CameraPad::type() { return Type::get(GST_TYPE_VIDEO_AGGREGATOR_PAD, "GstStitchMaskPad"); }

std::vector<CameraPad::Reference> CameraPad::all_of(GstElement* element) {
  std::vector<Reference> pads;
  GST_OBJECT_LOCK(element);
  for (GList* item = element->sinkpads; item != nullptr; item = item->next) {
    pads.push_back({adopt(GST_PAD(gst_object_ref(item->data)))});
  }
  GST_OBJECT_UNLOCK(element);
  std::ranges::sort(pads, {}, [](const Reference& pad) { return pad->input(); });
  return pads;
}

void CameraPad::class_init(Class* klass) {
  PropertyTable<Settings> table(G_OBJECT_CLASS(klass), [](GObject* object) -> Locked<Settings>& {
    return Type::of(object).settings_;
  });
  table.add({"time-offset", "Time offset",
             "Nanoseconds added to this camera's timestamps: negative for a camera that lags"
             " the others"},
            &Settings::time_offset, -longest_time, longest_time, Mutable::by_controller);
  table.add({"enabled", "Enabled",
             "False takes the camera out, as for a blocked lens: its neighbours fill what "
             "they can"},
            &Settings::enabled, Mutable::by_controller);
  GST_AGGREGATOR_PAD_CLASS(klass)->flush = [](GstAggregatorPad* pad, GstAggregator* /*element*/) {
    CameraPad& self = Type::of(pad);
    const std::scoped_lock lock(self.mutex_);
    self.selector_.flush();
    self.seek_lead_ = self.next_seek_lead_.exchange(0);
    return GST_FLOW_OK;
  };
  GST_AGGREGATOR_PAD_CLASS(klass)->skip_buffer = nullptr;
}

CameraPad::CameraPad(Instance* instance) : pad_(GST_AGGREGATOR_PAD(instance)), selector_(pad_) {
  gst_pad_add_probe(GST_PAD(pad_),
                    GstPadProbeType(GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PUSH),
                    excuse_unknown_latency, nullptr, nullptr);
}

bool CameraPad::with_moved_seeks(GstElement* element, const std::function<bool()>& seek) {
  // The base class sends events straight to the peers, past our own pads.
  const auto cameras = all_of(element);
  std::vector<std::pair<Owned<GstPad>, gulong>> probes;
  for (const auto& camera : cameras) {
    auto peer = adopt(gst_pad_get_peer(camera.pad.get()));
    if (!peer) continue;
    const gulong probe =
        add_probe(peer.get(), GST_PAD_PROBE_TYPE_EVENT_UPSTREAM,
                  [&pad = *camera](GstPad*, GstPadProbeInfo* info) {
                    if (GstEvent* moved = pad.moved_seek(GST_PAD_PROBE_INFO_EVENT(info)))
                      replace_event(info, moved);
                    return GST_PAD_PROBE_OK;
                  });
    probes.emplace_back(std::move(peer), probe);
  }
  const bool sought = seek();
  for (const auto& [peer, probe] : probes) gst_pad_remove_probe(peer.get(), probe);
  return sought;
}

/// A camera with an offset has its frame for the output's time at another time of its own. Null if
/// the event stays as it is.
GstEvent* CameraPad::moved_seek(GstEvent* event) {
  if (event->type != GST_EVENT_SEEK) return nullptr;
  const Seek seek(event);
  const bool is_plain = seek.is_plain() && std::max(seek.start, seek.stop) < latest_time;
  const std::int64_t lead =
      is_plain ? std::min<std::int64_t>(settings_.get().time_offset + rig_offset_, seek.start) : 0;
  next_seek_lead_ = lead;
  return lead != 0 ? seek.moved_by(-lead) : nullptr;
}

int CameraPad::input() const {
  const guint64 number = g_ascii_strtoull(GST_PAD_NAME(pad_) + sizeof "sink", nullptr, 10);
  return static_cast<int>(std::min<guint64>(number, G_MAXINT));
}

std::int64_t CameraPad::time_offset(const Rig& rig) const {
  const auto camera = std::ranges::find(rig.cameras, input(), &Camera::input);
  const double seconds = camera == rig.cameras.end()
                             ? 0
                             : camera->time_offset + camera->time_offset_frames * frame_seconds_;
  const std::int64_t of_rig = rig_offset_ = bounded(seconds * GST_SECOND);
  return settings_.get().time_offset + of_rig - seek_lead_;
}

void CameraPad::expect_rate(int frames, int seconds) {
  frame_seconds_ = frames > 0 ? 1.0 * seconds / frames : 0;
}

void CameraPad::set_format(const GstVideoInfo& info) {
  expect_rate(info.fps_n, info.fps_d);
  const std::scoped_lock lock(mutex_);
  selector_.set_format(info);
}

std::optional<GstVideoInfo> CameraPad::format() const {
  const std::scoped_lock lock(mutex_);
  return selector_.format();
}

void CameraPad::reset() {
  const std::scoped_lock lock(mutex_);
  selector_ = FrameSelector(pad_);
  seek_lead_ = next_seek_lead_ = 0;
}

void CameraPad::check_against(const Rig& rig) const {
  const int inputs = rig.input_count();
  if (input() < inputs) return;
  refuse(std::string("The rig has no input for the pad ") + GST_PAD_NAME(pad_) + ": " +
         (inputs == 1 ? "its only input is sink_0"
                      : "its inputs are sink_0 to sink_" + std::to_string(inputs - 1)));
}

void CameraPad::check_against(const Rig& rig, const GstVideoInfo& frames) const {
  check_against(rig);
  check_input(rig, input(), frame_format_of(frames));
}

FrameRequest CameraPad::request(const OutputFrameTime& slot, const Rig& rig, GstClockTime timeout,
                                bool live) const {
  GST_OBJECT_LOCK(pad_);
  const double rate = pad_->segment.rate;
  GST_OBJECT_UNLOCK(pad_);
  const std::int64_t offset = rate == 1 ? time_offset(rig) : bounded(time_offset(rig) / rate);
  return {std::min(slot.running_time, latest_time - 1) - offset, slot.period,
          static_cast<std::int64_t>(std::min<GstClockTime>(timeout, longest_time)), live};
}

bool CameraPad::catch_up(const FrameRequest& request) {
  const std::scoped_lock lock(mutex_);
  return selector_.catch_up(request);
}

SelectedFrame CameraPad::pick(FrameRequest request) {
  // The base class's properties keep their meaning.
  gboolean repeat_after_eos = FALSE;
  guint64 own_timeout = GST_CLOCK_TIME_NONE;
  g_object_get(pad_, "repeat-after-eos", &repeat_after_eos, "max-last-buffer-repeat", &own_timeout,
               nullptr);
  if (own_timeout < longest_time) request.timeout = static_cast<std::int64_t>(own_timeout);
  if (repeat_after_eos && gst_aggregator_pad_is_eos(pad_)) request.timeout = longest_time;

  const std::scoped_lock lock(mutex_);
  SelectedFrame pick = selector_.pick(request);
  if (settings_.get().enabled) return pick;
  return {.state = CameraState::disabled, .ended = pick.ended};
}

Owned<GstSample> CameraPad::sample() const {
  const std::scoped_lock lock(mutex_);
  return selector_.sample();
}

}  // namespace seamline::gst
