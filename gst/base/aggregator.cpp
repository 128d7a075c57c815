#include "gst/base/aggregator.h"

#include <vector>

#include "core/runtime/arguments.h"
#include "gst/base/seeking.h"
#include "gst/caps/caps.h"
#include "gst/memory/pools.h"

namespace seamline::gst {
namespace {

GstAggregatorClass* parent_class = nullptr;

GstStateChangeReturn change_state(GstElement* element, GstStateChange change) {
  if (change == GST_STATE_CHANGE_READY_TO_PAUSED) failure_of(element) = false;
  return GST_ELEMENT_CLASS(parent_class)->change_state(element, change);
}

gboolean start(GstAggregator* element) {
  clock_of(element).reset();
  qos_of(element).reset();
  return attempt(element, [&] { accelerator_of(element).open(); }) && parent_class->start(element);
}

gboolean stop(GstAggregator* element) {
  accelerator_of(element).close();
  return parent_class->stop(element);
}

// The base class would offer only what the output takes, as if inputs were converted to it.
gboolean sink_query(GstAggregator* element, GstAggregatorPad* pad, GstQuery* query) {
  const Accelerator& accelerator = accelerator_of(element);
  if (accelerator.answer_context_query(query)) return TRUE;
  if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS && GST_QUERY_TYPE(query) != GST_QUERY_ACCEPT_CAPS) {
    return parent_class->sink_query(element, pad, query);
  }
  auto caps = adopt(gst_pad_get_pad_template_caps(GST_PAD(pad)));
  if (!accelerator.may_use_cuda()) {
    // Mapping CUDA memory downloads it, so the CPU takes that too, as a second choice.
    caps = adopt(gst_caps_merge(in_memory(caps.get(), false).release(),
                                in_memory(caps.get(), true).release()));
  }
  return answer_caps_query(query, caps.get());
}

gboolean src_query(GstAggregator* element, GstQuery* query) {
  return accelerator_of(element).answer_context_query(query) ||
         parent_class->src_query(element, query);
}

gboolean sink_event(GstAggregator* element, GstAggregatorPad* pad, GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
    const GstSegment* segment = nullptr;
    gst_event_parse_segment(event, &segment);
    unless_failed(element, [&] {
      if (segment->format == GST_FORMAT_TIME) return;
      refuse(std::string("The stream on ") + GST_PAD_NAME(pad) +
             " is not measured in time: set format=time on its source, or parse it");
    });
  }
  return plain_class()->sink_event(element, pad, event);
}

gboolean src_event(GstAggregator* element, GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEEK) return seek_inputs(element, adopt(event).get());
  qos_of(element).observe(event);
  return plain_class()->src_event(element, event);
}

GstFlowReturn flush(GstAggregator* element) {
  clock_of(element).reset();
  qos_of(element).flush();
  return parent_class->flush(element);
}

GstFlowReturn finish_buffer(GstAggregator* element, GstBuffer* buffer) {
  const GstFlowReturn flow = parent_class->finish_buffer(element, buffer);
  qos_of(element).note_pushed();
  return flow;
}

/// The sink pads, and then any source pads that were requested.
std::vector<Owned<GstPad>> children_of(GstChildProxy* proxy) {
  std::vector<Owned<GstPad>> pads;
  GST_OBJECT_LOCK(proxy);
  for (const GList* list : {GST_ELEMENT(proxy)->sinkpads, GST_ELEMENT(proxy)->srcpads}) {
    for (const GList* item = list; item != nullptr; item = item->next) {
      if (g_strcmp0(GST_PAD_NAME(item->data), "src") != 0)
        pads.emplace_back(GST_PAD(gst_object_ref(item->data)));
    }
  }
  GST_OBJECT_UNLOCK(proxy);
  return pads;
}

/// GstChildProxy, for `sink_1::property=value`.
void expose_pads(gpointer interface, gpointer /*data*/) {
  auto* proxy = static_cast<GstChildProxyInterface*>(interface);
  proxy->get_child_by_index = [](GstChildProxy* element, guint index) {
    auto pads = children_of(element);
    return index < pads.size() ? G_OBJECT(pads[index].release()) : nullptr;
  };
  proxy->get_children_count = [](GstChildProxy* element) {
    return static_cast<guint>(children_of(element).size());
  };
}

GstPad* request_new_pad(GstElement* element, GstPadTemplate* pad_template, const gchar* name,
                        const GstCaps* caps) {
  GstPad* pad = GST_ELEMENT_CLASS(parent_class)->request_new_pad(element, pad_template, name, caps);
  if (pad != nullptr) {
    gst_child_proxy_child_added(GST_CHILD_PROXY(element), G_OBJECT(pad), GST_OBJECT_NAME(pad));
  }
  return pad;
}

void release_pad(GstElement* element, GstPad* pad) {
  gst_child_proxy_child_removed(GST_CHILD_PROXY(element), G_OBJECT(pad), GST_OBJECT_NAME(pad));
  GST_ELEMENT_CLASS(parent_class)->release_pad(element, pad);
}

void class_init(gpointer klass, gpointer /*data*/) {
  parent_class = GST_AGGREGATOR_CLASS(g_type_class_peek_parent(klass));
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    delete &qos_of(object);
    delete &clock_of(object);
    delete &accelerator_of(object);
    G_OBJECT_CLASS(parent_class)->finalize(object);
  };
  Accelerator::install(GST_ELEMENT_CLASS(klass),
                       [](GObject* object) -> Accelerator& { return accelerator_of(object); });
  GST_ELEMENT_CLASS(klass)->change_state = change_state;
  GST_ELEMENT_CLASS(klass)->request_new_pad = request_new_pad;
  GST_ELEMENT_CLASS(klass)->release_pad = release_pad;

  auto* aggregator = GST_AGGREGATOR_CLASS(klass);
  aggregator->start = start;
  aggregator->stop = stop;
  aggregator->sink_query = sink_query;
  aggregator->sink_event_pre_queue = plain_class()->sink_event_pre_queue;
  aggregator->sink_event = sink_event;
  aggregator->src_query = src_query;
  aggregator->src_event = src_event;
  aggregator->flush = flush;
  aggregator->finish_buffer = finish_buffer;
  aggregator->propose_allocation = [](GstAggregator* element, GstAggregatorPad* /*pad*/,
                                      GstQuery* /*decided*/, GstQuery* query) -> gboolean {
    return propose_pool(accelerator_of(element), query);
  };
  aggregator->decide_allocation = [](GstAggregator* element, GstQuery* query) -> gboolean {
    const std::atomic_ref failed = failure_of(element);
    if (!failed && !decide_pool(accelerator_of(element), query)) failed = true;
    return TRUE;
  };
}

void instance_init(GTypeInstance* instance, gpointer /*klass*/) {
  auto* self = reinterpret_cast<AcceleratedAggregator*>(instance);
  self->accelerator = new Accelerator(GST_ELEMENT(instance));
  self->clock = new LiveClock(GST_ELEMENT(instance));
  self->qos = new Qos(GST_AGGREGATOR(instance), GST_AGGREGATOR_SRC_PAD(instance), *self->clock);
}

}  // namespace

GType accelerated_aggregator_get_type() {
  static const GType type = [] {
    const GType registered = g_type_register_static_simple(
        GST_TYPE_VIDEO_AGGREGATOR, "GstSeamlineAggregator", sizeof(AcceleratedAggregatorClass),
        class_init, sizeof(AcceleratedAggregator), instance_init, G_TYPE_FLAG_ABSTRACT);
    const GInterfaceInfo child_proxy{expose_pads, nullptr, nullptr};
    g_type_add_interface_static(registered, GST_TYPE_CHILD_PROXY, &child_proxy);
    gst_type_mark_as_plugin_api(registered, GstPluginAPIFlags(0));
    return registered;
  }();
  return type;
}

void lead_to_own_source(GstPad* sink) {
  const GstPadIterIntLinkFunction to_own_source = [](GstPad*, GstObject* element) {
    GValue pad = G_VALUE_INIT;
    g_value_init(&pad, GST_TYPE_PAD);
    g_value_set_object(&pad, element != nullptr ? GST_AGGREGATOR_SRC_PAD(element) : nullptr);
    GstIterator* links = gst_iterator_new_single(GST_TYPE_PAD, element != nullptr ? &pad : nullptr);
    g_value_unset(&pad);
    return links;
  };
  gst_pad_set_iterate_internal_links_function(sink, to_own_source);
}

std::int64_t time_to_deadline(GstAggregator* aggregator, GstClockTime due) {
  const GstClockTime latency = gst_aggregator_get_latency(aggregator);
  const GstClockTime now = gst_element_get_current_running_time(GST_ELEMENT(aggregator));
  const bool is_known = GST_CLOCK_TIME_IS_VALID(due) && GST_CLOCK_TIME_IS_VALID(latency) &&
                        GST_CLOCK_TIME_IS_VALID(now);
  return is_known ? GST_CLOCK_DIFF(now, due + latency) : 0;
}

bool is_past_deadline(GstAggregator* aggregator, GstClockTime due) {
  if (clock_of(aggregator).now()) return time_to_deadline(aggregator, due) <= 0;
  g_usleep(1000);  // The base class asks again at once.
  return false;
}

GstVideoInfo info_of(const GstCaps* caps, const std::string& name) {
  // Large frames overflow GstVideoInfo, so the size is read from the caps.
  int width = 0;
  int height = 0;
  gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &width, "height",
                    G_TYPE_INT, &height, nullptr);
  check_size(width, height, name);
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, caps)) {
    refuse(name + " is " + size_text(width, height) +
           ", and in this format that is past GStreamer's limit of 4 GiB a frame");
  }
  return info;
}

}  // namespace seamline::gst
