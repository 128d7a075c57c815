#include "gst/base/input_pair.h"

#include <string>
#include <utility>

#include "core/runtime/arguments.h"
#include "gst/base/input_pad.h"
#include "gst/gobject/owned.h"

namespace seamline::gst {
namespace {

constexpr GstClockTime tick = 250 * GST_MSECOND;
/// Time for an application that links just after it has started the pipeline.
constexpr GstClockTime patience = GST_SECOND;
/// Time for a second decodebin to find its stream, once the first has.
constexpr GstClockTime patience_with_late_pads = 8 * GST_SECOND;

gint compare_to_late_pads(gconstpointer item, gconstpointer /*data*/) {
  auto* element = GST_ELEMENT(g_value_get_object(static_cast<const GValue*>(item)));
  for (GList* each = gst_element_get_pad_template_list(element); each != nullptr;
       each = each->next) {
    if (GST_PAD_TEMPLATE_PRESENCE(each->data) == GST_PAD_SOMETIMES) return 0;
  }
  return 1;
}

/// Whether the element's bin holds anything that adds pads as it runs.
bool links_may_come_late(GstElement* element) {
  const auto bin = adopt(gst_object_get_parent(GST_OBJECT(element)));
  if (!bin || !GST_IS_BIN(bin.get())) return true;
  GstIterator* siblings = gst_bin_iterate_elements(GST_BIN(bin.get()));
  GValue item = G_VALUE_INIT;
  const bool found = gst_iterator_find_custom(siblings, compare_to_late_pads, &item, nullptr);
  if (found) g_value_unset(&item);
  gst_iterator_free(siblings);
  return found;
}

/// Belongs to the clock's thread, which may still hold it after the element has gone.
struct Watch {
  GWeakRef element;
  std::array<GstVideoAggregatorPad*, 2> pads;
  bool second_is_optional;
  GstClockTime waited = 0;
};

gboolean check_links(GstClock* /*clock*/, GstClockTime /*time*/, GstClockID id, gpointer data) {
  Watch& watch = *static_cast<Watch*>(data);
  const auto element = adopt(static_cast<GstElement*>(g_weak_ref_get(&watch.element)));
  if (!element) return TRUE;
  const bool first = gst_pad_is_linked(GST_PAD(watch.pads[0]));
  const bool second = gst_pad_is_linked(GST_PAD(watch.pads[1]));
  if (first && !second && watch.second_is_optional &&
      !gst_pad_has_current_caps(GST_PAD(watch.pads[0]))) {
    return TRUE;
  }
  if (!first || !second) {
    const bool late = links_may_come_late(element.get());
    if (first || second || !late) watch.waited += tick;
    if (watch.waited < (late ? patience_with_late_pads : patience)) return TRUE;
    gst_element_message_full(
        element.get(), GST_MESSAGE_ERROR, GST_CORE_ERROR, GST_CORE_ERROR_PAD,
        g_strdup_printf("Nothing is linked to the pad %s, and both %s and %s are needed",
                        GST_PAD_NAME(watch.pads[first ? 1 : 0]), GST_PAD_NAME(watch.pads[0]),
                        GST_PAD_NAME(watch.pads[1])),
        nullptr, __FILE__, GST_FUNCTION, __LINE__);
  }
  gst_clock_id_unschedule(id);
  return TRUE;
}

GstVideoAggregatorPad* add_pad(GstElement* element, const char* name) {
  auto* pad = static_cast<GstVideoAggregatorPad*>(
      g_object_new(InputPad::type(), "name", name, "direction", GST_PAD_SINK, "template",
                   gst_element_get_pad_template(element, name), nullptr));
  gst_element_add_pad(element, GST_PAD(pad));
  return pad;
}

}  // namespace

void InputPair::add_templates(GstElementClass* klass, const char* first, const char* second,
                              GstCaps* caps) {
  for (const char* name : {first, second}) {
    gst_element_class_add_pad_template(
        klass, gst_pad_template_new_with_gtype(name, GST_PAD_SINK, GST_PAD_ALWAYS, caps,
                                               InputPad::type()));
  }
}

InputPair::InputPair(GstElement* element, const char* first, const char* second)
    : element_(element), pads_{add_pad(element, first), add_pad(element, second)} {}

void InputPair::start(bool second_is_optional) {
  stop();
  const std::scoped_lock lock(mutex_);
  if (gst_pad_is_linked(GST_PAD(first())) && gst_pad_is_linked(GST_PAD(second()))) return;
  const auto clock = adopt(gst_system_clock_obtain());
  watch_ = gst_clock_new_periodic_id(clock.get(), gst_clock_get_time(clock.get()) + tick, tick);
  auto* watch = new Watch{{}, pads_, second_is_optional};
  g_weak_ref_init(&watch->element, element_);
  gst_clock_id_wait_async(watch_, check_links, watch, [](gpointer data) {
    g_weak_ref_clear(&static_cast<Watch*>(data)->element);
    delete static_cast<Watch*>(data);
  });
}

void InputPair::do_without_second() {
  stop();
  // The aggregator would fail a seek or a query that an unlinked pad cannot answer.
  auto peer = adopt(GST_PAD(gst_object_ref_sink(gst_pad_new("unused", GST_PAD_SRC))));
  const GstPadEventFunction on_event = [](GstPad*, GstObject*, GstEvent* event) -> gboolean {
    gst_event_unref(event);
    return TRUE;
  };
  const GstPadQueryFunction on_query = [](GstPad* pad, GstObject*, GstQuery* query) {
    return gst_pad_peer_query(GST_PAD(gst_pad_get_element_private(pad)), query);
  };
  gst_pad_set_element_private(peer.get(), first());
  gst_pad_set_event_function(peer.get(), on_event);
  gst_pad_set_query_function(peer.get(), on_query);
  gst_pad_set_active(peer.get(), TRUE);
  gst_pad_link_full(peer.get(), GST_PAD(second()), GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_push_event(peer.get(), gst_event_new_stream_start("unused"));
  gst_pad_push_event(peer.get(), gst_event_new_eos());
  // A flush ends only once it has on every input.
  const GstPadProbeCallback flush_too = [](GstPad*, GstPadProbeInfo* info, gpointer stand_in) {
    GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
    gst_pad_push_event(GST_PAD(stand_in), gst_event_ref(event));
    if (event->type == GST_EVENT_FLUSH_STOP)
      gst_pad_push_event(GST_PAD(stand_in), gst_event_new_eos());
    return GST_PAD_PROBE_OK;
  };
  const std::scoped_lock lock(mutex_);
  flush_probe_ = gst_pad_add_probe(GST_PAD(first()), GST_PAD_PROBE_TYPE_EVENT_FLUSH, flush_too,
                                   gst_object_ref(peer.get()), gst_object_unref);
  stand_in_ = std::move(peer);
}

void InputPair::stop() {
  const std::scoped_lock lock(mutex_);
  if (const auto stand_in = std::exchange(stand_in_, nullptr)) {
    gst_pad_remove_probe(GST_PAD(first()), flush_probe_);
    gst_pad_unlink(stand_in.get(), GST_PAD(second()));
  }
  if (watch_ == nullptr) return;
  gst_clock_id_unschedule(watch_);
  gst_clock_id_unref(watch_);
  watch_ = nullptr;
}

void check_same_size(const GstVideoAggregatorPad* one, const GstVideoAggregatorPad* other) {
  if (!has_caps(one) || !has_caps(other)) return;
  if (one->info.width == other->info.width && one->info.height == other->info.height) return;
  refuse(std::string("The inputs must have one size, but ") + GST_PAD_NAME(one) + " is " +
         size_text(one->info.width, one->info.height) + " and " + GST_PAD_NAME(other) + " is " +
         size_text(other->info.width, other->info.height));
}

}  // namespace seamline::gst
