#include "gst/stitchmask/view_pad.h"

#include <algorithm>

#include "core/stitch/view/panorama_model.h"
#include "gst/base/aggregator.h"
#include "gst/caps/caps.h"
#include "gst/plugin.h"
#include "gst/stitchmask/caps.h"

namespace seamline::gst {
namespace {

bool has_sticky_event(GstPad* pad, GstEvent* event) {
  for (guint i = 0; const auto held = adopt(gst_pad_get_sticky_event(pad, event->type, i)); ++i) {
    if (gst_event_get_seqnum(held.get()) == gst_event_get_seqnum(event)) return true;
  }
  return false;
}

/// For a peer that has been flushed or restarted on its own, and has lost them.
void repeat_sticky_events(GstPad* pad) {
  for (const GstEventType type : {GST_EVENT_STREAM_START, GST_EVENT_CAPS, GST_EVENT_SEGMENT}) {
    if (const auto event = adopt(gst_pad_get_sticky_event(pad, type, 0))) {
      gst_pad_push_event(pad, gst_event_copy(event.get()));
    }
  }
}

bool has_other_caps_than_rgba(GstPad* pad) {
  const auto caps = adopt(gst_pad_get_current_caps(pad));
  return caps &&
         g_strcmp0(gst_structure_get_string(gst_caps_get_structure(caps.get(), 0), "format"),
                   "RGBA") != 0;
}

}  // namespace

GType ViewPad::type() { return Type::get(GST_TYPE_PAD, "GstStitchMaskViewPad"); }

ViewPad::Reference ViewPad::make(GstElement* element, const char* pad_template, const char* name) {
  Reference made{adopt(GST_PAD(gst_object_ref_sink(
      g_object_new(type(), "name", name, "direction", GST_PAD_SRC, "template",
                   gst_element_get_pad_template(element, pad_template), nullptr))))};
  made->element_ = element;
  made->qos_ = std::make_unique<Qos>(GST_AGGREGATOR(element), made.pad.get(), clock_of(element));
  return made;
}

std::vector<ViewPad::Reference> ViewPad::all_of(GstElement* element) {
  std::vector<Reference> pads;
  GST_OBJECT_LOCK(element);
  for (GList* item = element->srcpads; item != nullptr; item = item->next) {
    pads.push_back({adopt(GST_PAD(gst_object_ref(item->data)))});
  }
  GST_OBJECT_UNLOCK(element);
  return pads;
}

void ViewPad::class_init(Class* klass) {
  auto* object = G_OBJECT_CLASS(klass);
  add_properties(PropertyTable<ViewProperties>(object, [](GObject* pad) -> Locked<ViewProperties>& {
    return Type::of(pad).settings_.wanted();
  }));
  object->notify = [](GObject* pad, GParamSpec* property) { Type::of(pad).review(property); };
}

ViewPad::ViewPad(Instance* pad) : pad_(pad) {
  g_weak_ref_init(&owner_, nullptr);
  const GstPadEventFunction on_event = [](GstPad* self, GstObject*, GstEvent* event) -> gboolean {
    return Type::of(self).take_event(adopt(event));
  };
  const GstPadQueryFunction on_query = [](GstPad* self, GstObject* element,
                                          GstQuery* query) -> gboolean {
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) return gst_pad_query_default(self, element, query);
    return GST_AGGREGATOR_GET_CLASS(element)->src_query(GST_AGGREGATOR(element), query);
  };
  const GstPadActivateModeFunction on_activation = [](GstPad* self, GstObject*, GstPadMode mode,
                                                      gboolean active) -> gboolean {
    ViewPad& view = Type::of(self);
    view.flow_ = GST_FLOW_OK;
    active ? view.queue_.open() : view.queue_.close();
    return mode == GST_PAD_MODE_PUSH;
  };
  gst_pad_set_event_function(pad_, on_event);
  gst_pad_set_query_function(pad_, on_query);
  gst_pad_set_activatemode_function(pad_, on_activation);
}

ViewPad::~ViewPad() { g_weak_ref_clear(&owner_); }

std::string ViewPad::prefix() const {
  const std::string name = GST_PAD_NAME(pad_);
  return name == "src" ? "" : name + ": ";
}

Owned<GstObject> ViewPad::owner() {
  auto owner = adopt(static_cast<GstObject*>(g_weak_ref_get(&owner_)));
  return owner ? std::move(owner) : adopt(GST_OBJECT(gst_object_ref(pad_)));
}

void ViewPad::review(GParamSpec* property) {
  if (!ReviewedSettings<ViewProperties>::has(property)) return;
  const auto element = adopt(gst_pad_get_parent_element(pad_));
  const auto objection = settings_.review(property, [&](const ViewProperties& view) {
    if (!element) return;
    if (const auto rig = guarding_rig_.get()) framed_output(*rig, view.framing());
    if (view.view == View::mask && settings_.accepted().view != View::mask &&
        has_other_caps_than_rgba(pad_)) {
      allowed_panoramas(accelerator_of(element.get()), pad_, true);
    }
  });
  const std::string_view name = property->name;
  if (!objection) {
    const auto* angle = std::ranges::find(look_properties, name, &LookProperty::first);
    if (angle != look_properties.end()) steered_ |= 1U << (angle - look_properties.begin());
    return;
  }
  post_warning(element.get(), prefix() + *objection +
                                  (name == "fov"    ? ". The old one stays"
                                   : name == "view" ? ". The old view stays"
                                                    : ". The old settings stay"));
}

void ViewPad::sync_controllers(GstClockTime stream_time) {
  if (!GST_CLOCK_TIME_IS_VALID(stream_time)) return;
  const auto other = owner();
  if (other.get() != GST_OBJECT(pad_)) gst_object_sync_values(other.get(), stream_time);
  gst_object_sync_values(GST_OBJECT(pad_), stream_time);
}

bool ViewPad::take_event(Owned<GstEvent> event) {
  qos_->observe(event.get());
  switch (event->type) {
    // The cameras depend on no view.
    case GST_EVENT_QOS:
    case GST_EVENT_RECONFIGURE: return true;
    case GST_EVENT_NAVIGATION: return navigate(event.get());
    default:
      return GST_AGGREGATOR_GET_CLASS(element_)->src_event(GST_AGGREGATOR(element_),
                                                           event.release());
  }
}

/// The event ends here, as its place in the view means nothing to a camera.
bool ViewPad::navigate(GstEvent* event) {
  const ViewProperties settings = settings_.accepted();
  const auto picture = picture_.get();
  if (!settings.navigation || !picture) return false;
  const Look from = followed_look_.get().value_or(settings);
  if (const auto span = MouseSteering::zoomed_span(event, *picture, settings.span)) {
    g_object_set(owner().get(), "span", *span, nullptr);
    return true;
  }
  std::optional<Look> look;
  mouse_.update([&](MouseSteering& mouse) { look = mouse.follow(event, *picture, from); });
  // Several events may come between two frames.
  if (look && settings.follow == Follow::play) followed_look_.set(look);
  // As properties, so that the application is told.
  if (look && look->fov != from.fov) {
    g_object_set(owner().get(), "fov", look->fov, nullptr);
  } else if (look) {
    g_object_set(owner().get(), "yaw", look->yaw, "pitch", look->pitch, nullptr);
  }
  return true;
}

bool ViewPad::is_linked() const {
  auto peer = adopt(gst_pad_get_peer(pad_));
  while (peer && GST_IS_PROXY_PAD(peer.get()) && !GST_IS_GHOST_PAD(peer.get())) {
    const auto ghost = adopt(gst_proxy_pad_get_internal(GST_PROXY_PAD(peer.get())));
    peer = ghost ? adopt(gst_pad_get_peer(GST_PAD(ghost.get()))) : nullptr;
  }
  return peer != nullptr;
}

bool ViewPad::take_reconfigure() {
  if (!gst_pad_check_reconfigure(pad_)) return false;
  // It may be a new peer.
  if (flow_ == GST_FLOW_EOS || flow_ == GST_FLOW_NOT_LINKED) flow_ = GST_FLOW_OK;
  return true;
}

void ViewPad::start_stream() {
  if (adopt(gst_pad_get_sticky_event(pad_, GST_EVENT_STREAM_START, 0))) return;
  const std::string id =
      take_string(g_strdup_printf("%08x/%s", g_random_int(), GST_PAD_NAME(pad_)));
  gst_pad_push_event(pad_, gst_event_new_stream_start(id.c_str()));
}

void ViewPad::push_caps(GstCaps* caps) {
  start_stream();
  const auto current = adopt(gst_pad_get_current_caps(pad_));
  if (current && gst_caps_is_equal(current.get(), caps)) return;
  GST_INFO_OBJECT(pad_, "giving %" GST_PTR_FORMAT, caps);
  gst_pad_push_event(pad_, gst_event_new_caps(caps));
}

void ViewPad::push_missing(const StickyEvents& events) {
  for (const auto& event : events) {
    if (!has_sticky_event(pad_, event.get())) gst_pad_push_event(pad_, gst_event_ref(event.get()));
  }
}

void ViewPad::push_frame(GstBuffer* frame, GstCaps* caps, const StickyEvents& events) {
  auto owned = adopt(frame);
  const auto current = adopt(gst_pad_get_current_caps(pad_));
  const auto is_outdated = [&] {
    return gst_pad_needs_reconfigure(pad_) && !gst_pad_peer_query_accept_caps(pad_, caps);
  };
  if (!current || !gst_caps_is_equal(current.get(), caps) || is_outdated()) {
    GST_DEBUG_OBJECT(pad_, "dropping a frame, as downstream has changed its caps meanwhile");
    return;
  }
  if (flow_ == GST_FLOW_FLUSHING) repeat_sticky_events(pad_);
  push_missing(events);
  const GstFlowReturn flow = gst_pad_push(pad_, owned.release());
  flow_ = flow == GST_FLOW_NOT_NEGOTIATED && is_outdated() ? GST_FLOW_OK : flow;
}

void ViewPad::send_frame(Owned<GstBuffer> frame, GstCaps* caps, std::int64_t period,
                         const StickyEvents& events) {
  // The job has the only reference, so that downstream may write to the frame.
  const auto owned = std::make_shared<Owned<GstBuffer>>(std::move(frame));
  const std::shared_ptr<GstCaps> format = adopt(gst_caps_ref(caps));
  queue_.post([=, this] { push_frame(owned->release(), format.get(), events); }, period);
}

void ViewPad::send_event(GstEvent* event, const StickyEvents& events) {
  const std::shared_ptr<GstEvent> shared = adopt(gst_event_ref(event));
  queue_.post([=, this] {
    if (shared->type != GST_EVENT_EOS && !gst_pad_has_current_caps(pad_)) return;
    start_stream();
    push_missing(events);
    gst_pad_push_event(pad_, gst_event_ref(shared.get()));
  });
}

void ViewPad::flush(GstEvent* start_or_stop) {
  const bool stops = start_or_stop->type == GST_EVENT_FLUSH_STOP;
  queue_.close();
  while (stops && !queue_.wait_until_idle(std::chrono::seconds(1))) continue;
  gst_pad_push_event(pad_, gst_event_ref(start_or_stop));
  if (!stops) return;
  flow_ = GST_FLOW_OK;
  qos_->flush();
  if (gst_pad_is_active(pad_)) queue_.open();
}

}  // namespace seamline::gst
