#include "tests/elements/pipeline.h"

#include <gst/app/gstappsink.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "tests/elements/harness.h"

namespace seamline::test {
namespace {

constexpr GstClockTime patience = 120 * GST_SECOND;

std::string text_of(GstMessage* message) {
  GError* error = nullptr;
  const bool is_error = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
  (is_error ? gst_message_parse_error : gst_message_parse_warning)(message, &error, nullptr);
  return std::string(GST_MESSAGE_SRC_NAME(message)) + ": " + adopt(error)->message;
}

/// An appsink that does not preroll can get the stream's end on its way to PLAYING. If it then
/// waited for its frames to be pulled, it would hold a lock that the state change needs.
void never_wait_without_preroll(const GValue* item, gpointer /*data*/) {
  auto* element = G_OBJECT(g_value_get_object(item));
  if (GST_IS_APP_SINK(element) && !gst_base_sink_is_async_enabled(GST_BASE_SINK(element))) {
    gst_app_sink_set_wait_on_eos(GST_APP_SINK(element), FALSE);
  }
}

void choose_backend(const GValue* item, gpointer /*data*/) {
  auto* element = G_OBJECT(g_value_get_object(item));
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "active-backend") == nullptr)
    return;
  int chosen = 0;
  g_object_get(element, "backend", &chosen, nullptr);
  if (chosen == 0) gst_util_set_object_arg(element, "backend", backend().c_str());
}

}  // namespace

Sample::Sample(GstSample* sample) : sample_(sample) {
  gst_video_info_from_caps(&info_, gst_sample_get_caps(sample));
}

std::string Sample::caps() const {
  return gst::take_string(gst_caps_to_string(gst_sample_get_caps(sample_.get())));
}

std::vector<std::uint8_t> Sample::plane(unsigned index) const {
  GstVideoFrame frame;
  if (!gst_video_frame_map(&frame, &info_, buffer(), GST_MAP_READ)) {
    throw std::runtime_error("cannot map a frame");
  }
  std::array<gint, GST_VIDEO_MAX_COMPONENTS> components{};
  gst_video_format_info_component(info_.finfo, index, components.data());
  const int row_bytes = GST_VIDEO_INFO_COMP_WIDTH(&info_, components[0]) *
                        GST_VIDEO_INFO_COMP_PSTRIDE(&info_, components[0]);
  std::vector<std::uint8_t> bytes;
  for (std::ptrdiff_t y = 0; y < GST_VIDEO_INFO_COMP_HEIGHT(&info_, components[0]); ++y) {
    const auto* row = static_cast<const std::uint8_t*>(frame.data[index]) +
                      y * GST_VIDEO_FRAME_PLANE_STRIDE(&frame, index);
    bytes.insert(bytes.end(), row, row + row_bytes);
  }
  gst_video_frame_unmap(&frame);
  return bytes;
}

const GstStructure* Sample::meta(const char* name) const {
  GstCustomMeta* found = gst_buffer_get_custom_meta(buffer(), name);
  if (found == nullptr) throw std::runtime_error(std::string("the frame has no ") + name);
  return gst_custom_meta_get_structure(found);
}

double Sample::view_number(const char* field) const {
  double number = NAN;
  gst_structure_get_double(meta("SeamlineViewMeta"), field, &number);
  return number;
}

Pipeline::Pipeline(const std::string& description) {
  GError* error = nullptr;
  GstElement* parsed =
      gst_parse_launch_full(description.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (parsed == nullptr) throw std::runtime_error(adopt(error)->message);
  pipeline_ = adopt(GST_ELEMENT(gst_object_ref_sink(parsed)));
  GstIterator* elements = gst_bin_iterate_recurse(GST_BIN(parsed));
  gst_iterator_foreach(elements, choose_backend, nullptr);
  gst_iterator_resync(elements);
  gst_iterator_foreach(elements, never_wait_without_preroll, nullptr);
  gst_iterator_free(elements);
}

Pipeline::~Pipeline() { gst_element_set_state(get(), GST_STATE_NULL); }

GstElement* Pipeline::element(const std::string& name) const {
  const auto found = adopt(gst_bin_get_by_name(GST_BIN(get()), name.c_str()));
  if (!found) throw std::runtime_error("the pipeline has no " + name);
  return found.get();
}

void Pipeline::set(const std::string& element, const char* property,
                   const std::string& value) const {
  auto* object = G_OBJECT(this->element(element));
  const GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(object), property);
  if (spec == nullptr) throw std::runtime_error(element + " has no " + property);
  if (spec->value_type == G_TYPE_STRING) {
    g_object_set(object, property, value.c_str(), nullptr);
  } else {
    gst_util_set_object_arg(object, property, value.c_str());
  }
}

std::string Pipeline::property(const std::string& element, const char* property) const {
  GValue value = G_VALUE_INIT;
  g_object_get_property(G_OBJECT(this->element(element)), property, &value);
  std::string text = gst::take_string(gst_value_serialize(&value));
  g_value_unset(&value);
  return text;
}

std::string Pipeline::pad_caps(const std::string& element, const char* pad) const {
  const auto found = adopt(gst_element_get_static_pad(this->element(element), pad));
  if (!found) throw std::runtime_error(element + " has no pad " + pad);
  return gst::take_string(gst_caps_to_string(adopt(gst_pad_get_current_caps(found.get())).get()));
}

void Pipeline::play() {
  if (!std::exchange(playing_, true)) gst_element_set_state(get(), GST_STATE_PLAYING);
}

bool Pipeline::collect(GstClockTime timeout, int types) {
  const auto bus = adopt(gst_element_get_bus(get()));
  const auto wanted = [&](const auto& message) { return (message->type & types) != 0; };
  bool found = std::ranges::any_of(messages_, wanted);
  const GstClockTime deadline = gst_util_get_timestamp() + timeout;
  while (true) {
    const GstClockTime now = gst_util_get_timestamp();
    GstMessage* message =
        gst_bus_timed_pop(bus.get(), found || now > deadline ? 0 : deadline - now);
    if (message == nullptr) return found;
    messages_.emplace_back(message);
    found = found || wanted(message);
  }
}

std::vector<GstMessage*> Pipeline::messages(GstMessageType type) {
  collect(0, 0);
  std::vector<GstMessage*> found;
  for (const auto& message : messages_) {
    if (message->type == type) found.push_back(message.get());
  }
  return found;
}

std::string Pipeline::warnings() {
  std::string texts;
  for (GstMessage* message : messages(GST_MESSAGE_WARNING)) texts += text_of(message) + '\n';
  return texts;
}

void Pipeline::throw_any_error() {
  const auto errors = messages(GST_MESSAGE_ERROR);
  if (!errors.empty()) throw std::runtime_error(text_of(errors[0]));
}

GstSample* Pipeline::try_pull(const std::string& sink) {
  play();
  auto* appsink = GST_APP_SINK(element(sink));
  constexpr GstClockTime step = 50 * GST_MSECOND;
  for (GstClockTime waited = 0; waited < patience; waited += step) {
    // After a flush, 1.22's appsink writes to the sample that it last gave out.
    if (const auto sample = adopt(gst_app_sink_try_pull_sample(appsink, step))) {
      return gst_sample_copy(sample.get());
    }
    throw_any_error();
    if (gst_app_sink_is_eos(appsink)) return nullptr;
  }
  throw std::runtime_error("no frame came out of " + sink);
}

Sample Pipeline::pull(const std::string& sink) {
  GstSample* sample = try_pull(sink);
  if (sample == nullptr)
    throw std::runtime_error("the stream ended before a frame reached " + sink);
  return Sample(sample);
}

std::vector<Sample> Pipeline::pull_all(const std::string& sink) {
  std::vector<Sample> samples;
  while (GstSample* sample = try_pull(sink)) samples.emplace_back(sample);
  return samples;
}

void Pipeline::run() {
  play();
  if (!collect(patience, GST_MESSAGE_EOS | GST_MESSAGE_ERROR)) {
    throw std::runtime_error("the stream did not end");
  }
  throw_any_error();
}

std::string Pipeline::only_error() {
  play();
  collect(patience, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  collect(300 * GST_MSECOND, 0);  // Time for any echo of the error to arrive.
  const auto errors = messages(GST_MESSAGE_ERROR);
  if (errors.size() == 1) return text_of(errors[0]);
  std::string texts = "expected one error, and got " + std::to_string(errors.size());
  for (GstMessage* error : errors) texts += "\n  " + text_of(error);
  throw std::runtime_error(texts);
}

}  // namespace seamline::test
