#include "tools/output/encoder_choice.h"

#include <algorithm>

#include "core/arguments.h"
#include "tools/output/encoder_chain.h"

namespace seamline::output {
namespace {

/// A hardware encoder's pad tells what this card can do.
int longest_side_of(const Encoder& encoder) {
  const auto factory = gst::adopt(gst_element_factory_find(encoder.element));
  int longest = 0;
  for (const GList* item = gst_element_factory_get_static_pad_templates(factory.get());
       item != nullptr; item = item->next) {
    auto* pad = static_cast<GstStaticPadTemplate*>(item->data);
    const auto caps = gst::adopt(gst_static_pad_template_get_caps(pad));
    for (guint i = 0; pad->direction == GST_PAD_SINK && i < gst_caps_get_size(caps.get()); ++i) {
      const GValue* width = gst_structure_get_value(gst_caps_get_structure(caps.get(), i), "width");
      if (width == nullptr || !GST_VALUE_HOLDS_INT_RANGE(width)) continue;
      longest = std::max(longest, gst_value_get_int_range_max(width));
    }
  }
  return longest > 0 ? std::min(longest, encoder.longest_side) : encoder.longest_side;
}

/// Being listed proves little: a driver may be too old or too new, or have no session left.
void try_encoding(const Encoder& encoder, const EncoderSettings& settings) {
  const auto chain = make_chain(encoder, settings);
  const auto pipeline = gst::adopt(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr))));
  GstElement* source = gst_element_factory_make_full("videotestsrc", "num-buffers", 2, nullptr);
  gst_util_set_object_arg(G_OBJECT(source), "pattern", "black");
  GstElement* sink = gst_element_factory_make("fakesink", nullptr);
  gst_bin_add_many(GST_BIN(pipeline.get()), source, chain.get(), sink, nullptr);
  gst_element_link_pads_full(source, "src", chain.get(), "sink", GST_PAD_LINK_CHECK_NOTHING);
  gst_element_link(chain.get(), sink);
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  const auto end =
      gst::adopt(gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline.get()), 120 * GST_SECOND,
                                            GstMessageType(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  if (!end) refuse("it gives no frame");
  if (end->type == GST_MESSAGE_EOS) return;
  GError* error = nullptr;
  gst_message_parse_error(end.get(), &error, nullptr);
  refuse(gst::adopt(error)->message);
}

/// Empty if nothing is.
std::string what_is_wrong(const Encoder& encoder, const EncoderSettings& settings) {
  const double scale = 1.0 * longest_side_of(encoder) / std::max(settings.width, settings.height);
  if (scale < 1) {
    const auto scaled = [&](int side) { return even_side(side * scale + 1e-6); };
    return with_limit(encoder) + ", would need --size " +
           size_text(scaled(settings.width), scaled(settings.height));
  }
  try {
    try_encoding(encoder, settings);
    return "";
  } catch (const std::exception& error) {
    return with_limit(encoder) + ", fails at " + size_text(settings.width, settings.height) + ": " +
           error.what();
  }
}

}  // namespace

std::string with_limit(const Encoder& encoder) {
  return std::string(encoder.element) + ", which takes up to " +
         std::to_string(longest_side_of(encoder)) + " pixels a side";
}

EncoderChoice choose_encoder(const EncoderSettings& settings) {
  const std::string& extension = settings.container;
  const std::string& wanted = settings.wanted;
  std::string possible;
  std::string missing;
  std::string faults;
  for (const Encoder& encoder : known_encoders()) {
    if (settings.codecs.find(' ' + std::string(encoder.codec) + ' ') == std::string::npos) continue;
    possible.append(" ").append(encoder.element);
    if (!wanted.empty() && wanted != encoder.element && wanted != encoder.codec) continue;
    if (!gst::adopt(gst_element_factory_find(encoder.element))) {
      missing.append(" ").append(encoder.element);
      continue;
    }
    const std::string fault = what_is_wrong(encoder, settings);
    if (fault.empty()) return {&encoder, faults};
    faults += "\n  " + fault;
  }
  if (!faults.empty()) {
    refuse("No encoder can write a panorama of " + size_text(settings.width, settings.height) +
           ':' + faults);
  }
  if (!missing.empty())
    refuse("GStreamer has none of these encoders for " + extension + ':' + missing);
  refuse("--encoder " + wanted + " is no encoder or codec for " + extension +
         ", which takes:" + possible);
}

}  // namespace seamline::output
