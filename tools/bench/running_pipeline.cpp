#include "tools/bench/running_pipeline.h"

#include <gst/app/app.h>

#include <stdexcept>

#include "tools/plugin.h"

namespace seamline::bench {

using gst::adopt;

namespace {

constexpr GstClockTime patience = 300 * GST_SECOND;

void throw_if_error(GstMessage* message) {
  if (message == nullptr || message->type != GST_MESSAGE_ERROR) return;
  GError* error = nullptr;
  gst_message_parse_error(message, &error, nullptr);
  throw std::runtime_error(std::string(GST_MESSAGE_SRC_NAME(message)) + ": " +
                           adopt(error)->message);
}

}  // namespace

RunningPipeline::RunningPipeline(const std::string& description, const std::string& rig,
                                 const RunningPipeline* beside) {
  commands::load_plugin();
  GError* error = nullptr;
  GstElement* parsed =
      gst_parse_launch_full(description.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (parsed == nullptr) throw std::runtime_error(adopt(error)->message);
  pipeline_ = adopt(GST_ELEMENT(gst_object_ref_sink(parsed)));
  for (const GList* child = GST_BIN_CHILDREN(parsed); child != nullptr; child = child->next) {
    if (!g_object_class_find_property(G_OBJECT_GET_CLASS(child->data), "rig-data")) continue;
    g_object_set(child->data, "rig-data", rig.c_str(), nullptr);
    gst_util_set_object_arg(G_OBJECT(child->data), "backend", "cuda");
  }
  if (beside == nullptr) return;
  if (GstContext* context = gst_element_get_context(beside->pipeline_.get(), "gst.cuda.context")) {
    gst_element_set_context(parsed, context);
    gst_context_unref(context);
  }
}

RunningPipeline::~RunningPipeline() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

GstElement* RunningPipeline::element(const std::string& name) const {
  return adopt(gst_bin_get_by_name(GST_BIN(pipeline_.get()), name.c_str())).get();
}

gst::Owned<GstPad> RunningPipeline::pad(const std::string& element, const std::string& name) const {
  return adopt(gst_element_get_static_pad(this->element(element), name.c_str()));
}

void RunningPipeline::watch(const std::string& element, const std::string& pad,
                            std::function<void(GstBuffer*)> see) {
  gst_pad_add_probe(
      this->pad(element, pad).get(), GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad*, GstPadProbeInfo* info, gpointer watcher) {
        (*static_cast<std::function<void(GstBuffer*)>*>(watcher))(GST_PAD_PROBE_INFO_BUFFER(info));
        return GST_PAD_PROBE_OK;
      },
      &watchers_.emplace_back(std::move(see)), nullptr);
}

void RunningPipeline::play() {
  gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  throw_any_error();
}

void RunningPipeline::throw_any_error() const {
  const auto bus = adopt(gst_element_get_bus(pipeline_.get()));
  throw_if_error(adopt(gst_bus_pop_filtered(bus.get(), GST_MESSAGE_ERROR)).get());
}

void RunningPipeline::push(const std::string& appsrc, GstSample* frame, int n) const {
  auto* source = GST_APP_SRC(element(appsrc));
  // Blocking inside appsrc would outlast an error.
  const guint64 room = gst_app_src_get_max_buffers(source);
  throw_any_error();
  while (room > 0 && gst_app_src_get_current_level_buffers(source) >= room) {
    throw_any_error();
    g_usleep(200);
  }
  GstBuffer* buffer = frame ? gst_buffer_copy(gst_sample_get_buffer(frame)) : gst_buffer_new();
  buffer->pts = buffer->dts = gst_util_uint64_scale(n, GST_SECOND, 60);
  buffer->duration = GST_SECOND / 60;
  if (frame != nullptr) {
    gst_app_src_set_caps(source, gst_sample_get_caps(frame));
    GST_BUFFER_FLAG_UNSET(buffer, GST_BUFFER_FLAG_DISCONT);
  } else {
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_GAP);
  }
  gst_app_src_push_buffer(source, buffer);
}

void RunningPipeline::finish() const {
  for (const GList* child = GST_BIN_CHILDREN(pipeline_.get()); child; child = child->next) {
    if (GST_IS_APP_SRC(child->data)) gst_app_src_end_of_stream(GST_APP_SRC(child->data));
  }
  const auto last =
      adopt(gst_bus_timed_pop_filtered(adopt(gst_element_get_bus(pipeline_.get())).get(), patience,
                                       GstMessageType(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
  if (!last) throw std::runtime_error("the pipeline did not finish");
  throw_if_error(last.get());
}

Clip RunningPipeline::pull_all(const std::string& appsink) const {
  auto* sink = GST_APP_SINK(element(appsink));
  Clip clip;
  while (!gst_app_sink_is_eos(sink)) {
    if (GstSample* sample = gst_app_sink_try_pull_sample(sink, 50 * GST_MSECOND)) {
      clip.emplace_back(sample);
    }
    throw_any_error();
  }
  throw_any_error();
  if (clip.empty()) throw std::runtime_error("the pipeline gave no frame");
  return clip;
}

double RunningPipeline::stat(const char* name) const {
  GstStructure* stats = nullptr;
  g_object_get(element("s"), "stats", &stats, nullptr);
  guint64 number = 0;
  gst_structure_get_uint64(adopt(stats).get(), name, &number);
  return static_cast<double>(number);
}

}  // namespace seamline::bench
