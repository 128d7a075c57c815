#include "gst/stitchmask/view_pads.h"

#include <algorithm>
#include <string>
#include <utility>

#include "gst/gobject/errors.h"
#include "gst/plugin.h"

namespace seamline::gst {

ViewPads::ViewPads(GstElement* element)
    : element_(element),
      hidden_(GST_PAD(gst_object_ref(GST_AGGREGATOR_SRC_PAD(element)))),
      receiver_(GST_PAD(gst_object_ref_sink(gst_pad_new("views", GST_PAD_SINK)))),
      first_(ViewPad::make(element, "src", "src")) {
  gst_element_remove_pad(element, hidden_.get());
  gst_object_set_parent(GST_OBJECT(hidden_.get()), GST_OBJECT(element));
  gst_element_add_pad(element, first_.pad.get());
  first_->set_owner(GST_OBJECT(element));

  static constexpr auto self_of = [](GstPad* pad) -> ViewPads& {
    return *static_cast<ViewPads*>(gst_pad_get_element_private(pad));
  };
  const GstPadChainFunction on_buffer = [](GstPad*, GstObject*, GstBuffer* empty) {
    gst_buffer_unref(empty);
    return GST_FLOW_OK;
  };
  const GstPadEventFunction on_event = [](GstPad* pad, GstObject*, GstEvent* event) -> gboolean {
    self_of(pad).pass_on(adopt(event).get());
    return TRUE;
  };
  const GstPadQueryFunction on_query = [](GstPad* pad, GstObject*, GstQuery* query) -> gboolean {
    // No view holds on to a camera's frame.
    if (GST_QUERY_IS_SERIALIZED(query)) return GST_QUERY_TYPE(query) == GST_QUERY_DRAIN;
    return std::ranges::any_of(ViewPad::all_of(self_of(pad).element_), [&](const auto& view) {
      return gst_pad_peer_query(view.pad.get(), query) != FALSE;
    });
  };
  gst_pad_set_element_private(receiver_.get(), this);
  gst_pad_set_chain_function(receiver_.get(), on_buffer);
  gst_pad_set_event_function(receiver_.get(), on_event);
  gst_pad_set_query_function(receiver_.get(), on_query);
  gst_pad_link_full(hidden_.get(), receiver_.get(), GST_PAD_LINK_CHECK_NOTHING);
}

ViewPads::~ViewPads() { gst_object_unparent(GST_OBJECT(hidden_.get())); }

GstPad* ViewPads::request(const char* name) {
  std::unique_lock lock(mutex_);
  join_idle();
  const auto is_taken = [&](const std::string& wanted) {
    return adopt(gst_element_get_static_pad(element_, wanted.c_str())) != nullptr;
  };
  const bool is_named = name != nullptr && std::string_view(name) != "src_%u";
  std::string chosen = is_named ? name : "src_1";
  for (int number = 2; !is_named && is_taken(chosen); ++number)
    chosen = "src_" + std::to_string(number);
  if (is_taken(chosen) || std::ssize(ViewPad::all_of(element_)) > max_views) {
    const std::string reason = is_taken(chosen) ? "There is a view " + chosen + " already"
                                                : "The view " + chosen + " is past the limit of " +
                                                      std::to_string(max_views) + " views";
    lock.unlock();
    GST_ERROR_OBJECT(element_, "%s", reason.c_str());
    post_warning(element_, reason);
    return nullptr;
  }
  const ViewPad::Reference view = ViewPad::make(element_, "src_%u", chosen.c_str());
  was_requested_ = true;
  if (gst_pad_is_active(first_.pad.get())) gst_pad_set_active(view.pad.get(), TRUE);
  gst_element_add_pad(element_, view.pad.get());
  lock.unlock();
  gst_child_proxy_child_added(GST_CHILD_PROXY(element_), G_OBJECT(view.pad.get()), chosen.c_str());
  return view.pad.get();
}

void ViewPads::release(GstPad* pad) {
  gst_child_proxy_child_removed(GST_CHILD_PROXY(element_), G_OBJECT(pad), GST_OBJECT_NAME(pad));
  const std::scoped_lock lock(mutex_);
  join_idle();
  released_.push_back({adopt(GST_PAD(gst_object_ref(pad)))});
  // In this order: a pad that has lost its element cannot be deactivated.
  gst_pad_set_active(pad, FALSE);
  gst_element_remove_pad(element_, pad);
}

void ViewPads::join_idle() {
  std::erase_if(released_, [](const ViewPad::Reference& view) {
    if (!view->queue().has_finished()) return false;
    view->queue().join();
    return true;
  });
}

void ViewPads::start() {
  gst_pad_set_active(receiver_.get(), TRUE);
  gst_pad_set_active(hidden_.get(), TRUE);
}

void ViewPads::stop() {
  for (const auto& view : ViewPad::all_of(element_)) view->queue().close();
  gst_pad_set_active(hidden_.get(), FALSE);
  gst_pad_set_active(receiver_.get(), FALSE);
}

void ViewPads::join() {
  std::unique_lock lock(mutex_);
  const std::vector<ViewPad::Reference> released = std::exchange(released_, {});
  lock.unlock();
  for (const auto& view : released) view->queue().join();
  for (const auto& view : ViewPad::all_of(element_)) view->queue().join();
}

StickyEvents ViewPads::sticky_events() const {
  StickyEvents events;
  const auto keep = [](GstPad*, GstEvent** event, gpointer kept) -> gboolean {
    if ((*event)->type != GST_EVENT_STREAM_START && (*event)->type != GST_EVENT_EOS) {
      static_cast<StickyEvents*>(kept)->emplace_back(adopt(gst_event_ref(*event)));
    }
    return TRUE;
  };
  gst_pad_sticky_events_foreach(receiver_.get(), keep, &events);
  return events;
}

StickyEvents ViewPads::events_before_frame() {
  gst_aggregator_finish_buffer(GST_AGGREGATOR(element_), gst_buffer_new());
  return sticky_events();
}

void ViewPads::pass_on(GstEvent* event) {
  // Each view has a stream of its own, and gets the other sticky events before its next frame.
  if (GST_EVENT_IS_STICKY(event) && event->type != GST_EVENT_EOS) return;
  const StickyEvents events = sticky_events();
  for (const auto& view : ViewPad::all_of(element_)) {
    if (event->type == GST_EVENT_FLUSH_START || event->type == GST_EVENT_FLUSH_STOP) {
      view->flush(event);
    } else if (GST_EVENT_IS_SERIALIZED(event)) {
      view->send_event(event, events);
    } else {
      gst_pad_push_event(view.pad.get(), gst_event_ref(event));
    }
  }
}

}  // namespace seamline::gst
