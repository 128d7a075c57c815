#include "tools/serve/branch.h"

#include <gst/app/gstappsink.h>

#include <ranges>
#include <utility>

#include "gst/input/wiring.h"

namespace seamline::serve {
namespace {

constexpr const char* handlers_key = "seamline-branch";

GstFlowReturn pass_sample(GstAppSink* sink, gpointer handlers) {
  if (const auto sample = gst::adopt(gst_app_sink_pull_sample(sink)))
    static_cast<Branch::Handlers*>(handlers)->sample(sample.get());
  return GST_FLOW_OK;
}

GstFlowReturn chain_and_forgive(GstPad* pad, GstObject* parent, GstBuffer* buffer) {
  gst_proxy_pad_chain_default(pad, parent, buffer);
  return GST_FLOW_OK;
}

}  // namespace

Branch::Branch(GstPad* pad, const std::vector<gst::Owned<GstElement>>& elements, const char* caps,
               Handlers handlers)
    : pad_(pad), bin_(gst::make_element("bin")) {
  auto* own = new Handlers(std::move(handlers));
  g_object_set_data_full(G_OBJECT(bin_.get()), handlers_key, own,
                         [](gpointer held) { delete static_cast<Handlers*>(held); });
  GstElement* next = gst::add_element(GST_BIN(bin_.get()), "appsink");
  g_object_set(next, "sync", FALSE, "async", FALSE, "enable-last-sample", FALSE, "caps",
               gst::adopt(gst_caps_from_string(caps)).get(), nullptr);
  GstAppSinkCallbacks callbacks{.new_sample = pass_sample};
  gst_app_sink_set_callbacks(GST_APP_SINK(next), &callbacks, own, nullptr);
  for (const gst::Owned<GstElement>& element : std::views::reverse(elements)) {
    gst_bin_add(GST_BIN(bin_.get()), element.get());
    gst_element_link_pads_full(element.get(), "src", next, "sink", GST_PAD_LINK_CHECK_NOTHING);
    next = element.get();
  }
  GstPad* input = gst_ghost_pad_new("sink", gst::static_pad(next, "sink"));
  gst_pad_set_chain_function(input, chain_and_forgive);
  gst_element_add_pad(bin_.get(), input);
  gst_bin_add(GST_BIN(GST_ELEMENT_PARENT(GST_PAD_PARENT(pad_))), bin_.get());
  gst_element_sync_state_with_parent(bin_.get());
  gst_pad_link_full(pad_, input, GST_PAD_LINK_CHECK_NOTHING);
}

Branch::~Branch() {
  static_cast<Handlers*>(g_object_get_data(G_OBJECT(bin_.get()), handlers_key))->failed = nullptr;
  gst_pad_unlink(pad_, gst::static_pad(bin_.get(), "sink"));
  gst::discard(bin_.get());
}

bool Branch::take_error(GstMessage* message) {
  if (message->type != GST_MESSAGE_ERROR) return false;
  auto object = gst::adopt(GST_OBJECT(gst_object_ref(message->src)));
  while (true) {
    if (auto* own =
            static_cast<Handlers*>(g_object_get_data(G_OBJECT(object.get()), handlers_key))) {
      if (own->failed) std::exchange(own->failed, nullptr)(text_in(message));
      return true;
    }
    auto parent = gst::adopt(gst_object_get_parent(object.get()));
    // What is no longer in the pipeline was part of a branch that has gone.
    if (!parent) return !GST_IS_PIPELINE(object.get());
    object = std::move(parent);
  }
}

std::string text_in(GstMessage* message) {
  GError* error = nullptr;
  (message->type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning)(
      message, &error, nullptr);
  return gst::adopt(error)->message;
}

}  // namespace seamline::serve
