#include "gst/base/transform.h"

#include "core/runtime/arguments.h"
#include "gst/gobject/errors.h"
#include "gst/memory/pools.h"

namespace seamline::gst {
namespace {

GstBaseTransformClass* base_transform = nullptr;

gboolean start(GstBaseTransform* element) {
  accelerated(element).refused_caps = false;
  return attempt(element, [&] { accelerated(element).accelerator->open(); });
}

gboolean stop(GstBaseTransform* element) {
  accelerated(element).accelerator->close();
  return TRUE;
}

gboolean query(GstBaseTransform* element, GstPadDirection direction, GstQuery* asked) {
  if (GST_QUERY_TYPE(asked) == GST_QUERY_ALLOCATION && accelerated(element).refused_caps)
    return FALSE;
  return accelerated(element).accelerator->answer_context_query(asked) ||
         base_transform->query(element, direction, asked);
}

// Failing the event would make the source post "not negotiated" on top of the cause.
gboolean sink_event(GstBaseTransform* element, GstEvent* event) {
  bool& refused = accelerated(element).refused_caps;
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    int width = 0;
    int height = 0;
    gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &width, "height",
                      G_TYPE_INT, &height, nullptr);
    refused = !attempt(element, [&] { check_size(width, height, "The input"); });
  }
  if (!refused || !GST_EVENT_IS_STICKY(event)) return base_transform->sink_event(element, event);
  gst_event_unref(event);
  return TRUE;
}

GstFlowReturn submit_input_buffer(GstBaseTransform* element, gboolean discont, GstBuffer* buffer) {
  if (!accelerated(element).refused_caps) {
    return base_transform->submit_input_buffer(element, discont, buffer);
  }
  gst_buffer_unref(buffer);
  return flow_after_error;
}

gboolean set_caps(GstBaseTransform* element, GstCaps* in, GstCaps* out) {
  AcceleratedTransform& self = accelerated(element);
  return gst_video_info_from_caps(&self.in_info, in) &&
         gst_video_info_from_caps(&self.out_info, out);
}

gboolean propose_allocation(GstBaseTransform* element, GstQuery* decided, GstQuery* asked) {
  if (decided != nullptr) return propose_pool(*accelerated(element).accelerator, asked);
  // The buffers pass through, and what they may be is downstream's to say. But we read them too,
  // or may start to at any frame, so upstream must not leave its cropping to downstream.
  if (!base_transform->propose_allocation(element, decided, asked)) return FALSE;
  for (guint index = 0;
       gst_query_find_allocation_meta(asked, GST_VIDEO_CROP_META_API_TYPE, &index);) {
    gst_query_remove_nth_allocation_meta(asked, index);
  }
  return TRUE;
}

gboolean decide_allocation(GstBaseTransform* element, GstQuery* asked) {
  return decide_pool(*accelerated(element).accelerator, asked);
}

/// Keeps the metas that say nothing about the pixels' places or their memory, such as captions.
gboolean transform_meta(GstBaseTransform* /*element*/, GstBuffer* /*output*/, GstMeta* meta,
                        GstBuffer* /*input*/) {
  const gchar* const* tags = gst_meta_api_type_get_tags(meta->info->api);
  for (; tags != nullptr && *tags != nullptr; ++tags) {
    if (!g_str_equal(*tags, GST_META_TAG_VIDEO_STR)) return FALSE;
  }
  return TRUE;
}

void transform_class_init(gpointer klass, gpointer /*data*/) {
  base_transform = GST_BASE_TRANSFORM_CLASS(g_type_class_peek_parent(klass));
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    delete accelerated(GST_BASE_TRANSFORM(object)).accelerator;
    G_OBJECT_CLASS(base_transform)->finalize(object);
  };
  Accelerator::install(GST_ELEMENT_CLASS(klass), [](GObject* object) -> Accelerator& {
    return *accelerated(GST_BASE_TRANSFORM(object)).accelerator;
  });

  auto* transform = GST_BASE_TRANSFORM_CLASS(klass);
  transform->start = start;
  transform->stop = stop;
  transform->query = query;
  transform->sink_event = sink_event;
  transform->submit_input_buffer = submit_input_buffer;
  transform->set_caps = set_caps;
  transform->propose_allocation = propose_allocation;
  transform->decide_allocation = decide_allocation;
  transform->transform_meta = transform_meta;
}

void transform_init(GTypeInstance* instance, gpointer /*klass*/) {
  reinterpret_cast<AcceleratedTransform*>(instance)->accelerator =
      new Accelerator(GST_ELEMENT(instance));
}

}  // namespace

GType accelerated_transform_get_type() {
  static const GType type = [] {
    const GType registered = g_type_register_static_simple(
        GST_TYPE_BASE_TRANSFORM, "GstSeamlineTransform", sizeof(AcceleratedTransformClass),
        transform_class_init, sizeof(AcceleratedTransform), transform_init, G_TYPE_FLAG_ABSTRACT);
    gst_type_mark_as_plugin_api(registered, GstPluginAPIFlags(0));
    return registered;
  }();
  return type;
}

void add_transform_pads(GstElementClass* klass, GstCaps* caps) {
  gst_element_class_add_pad_template(
      klass, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
  gst_element_class_add_pad_template(
      klass, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
}

}  // namespace seamline::gst
