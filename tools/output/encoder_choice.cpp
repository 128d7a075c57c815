#include "tools/output/encoder_choice.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "core/runtime/arguments.h"
#include "tools/output/encoder_chain.h"

namespace seamline::output {
namespace {

/// Being listed proves little: a driver may be too old or too new, or have no session left.
void try_encoding(const Encoding& encoding, const EncoderSettings& settings) {
  const auto chain = make_chain(encoding, settings);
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
  // An encoder that refuses its settings may say nothing, and leave the error to the source.
  if (end->src == GST_OBJECT(source) || g_str_has_prefix(GST_OBJECT_NAME(end->src), "queue")) {
    refuse("it does not open with this driver, size and format");
  }
  GError* error = nullptr;
  gst_message_parse_error(end.get(), &error, nullptr);
  refuse(gst::adopt(error)->message);
}

/// Empty if nothing is.
std::string what_is_wrong(const Encoding& encoding, const EncoderSettings& settings) {
  const Encoder& encoder = *encoding.encoder;
  const double scale = 1.0 * longest_side_of(encoder) / std::max(settings.width, settings.height);
  if (scale < 1) {
    const auto scaled = [&](int side) { return even_side(side * scale + 1e-6); };
    return with_limit(encoder) + ", would need --size " +
           size_text(scaled(settings.width), scaled(settings.height));
  }
  try {
    try_encoding(encoding, settings);
    return "";
  } catch (const std::exception& error) {
    return with_limit(encoder) + ", fails at " + size_text(settings.width, settings.height) +
           (encoding.deep ? " with " + encoding.bits() + " bits: " : ": ") + error.what();
  }
}

/// Those that the container holds, the user allows and GStreamer has. Throws if there is none.
std::vector<const Encoder*> listed_encoders(const EncoderSettings& settings) {
  const std::string& wanted = settings.wanted;
  std::vector<const Encoder*> listed;
  std::string possible;
  std::string missing;
  for (const Encoder& encoder : known_encoders()) {
    if (settings.codecs.find(' ' + std::string(encoder.codec) + ' ') == std::string::npos) continue;
    possible.append(" ").append(encoder.element);
    // ProRes is for editors, and players do not take it.
    if (wanted.empty() ? encoder.codec == "prores"
                       : wanted != encoder.element && wanted != encoder.codec)
      continue;
    if (gst::adopt(gst_element_factory_find(encoder.element))) {
      listed.push_back(&encoder);
    } else {
      missing.append(" ").append(encoder.element);
    }
  }
  if (!listed.empty()) return listed;
  if (!missing.empty()) {
    refuse("GStreamer has none of these encoders for " + settings.container + ':' + missing);
  }
  if (wanted == "prores") refuse("--encoder prores needs an output whose name ends in .mov");
  refuse("--encoder " + wanted + " is no encoder or codec for " + settings.container +
         ", which takes:" + possible);
}

struct Candidate {
  Encoding encoding;
  bool loses_labels;
  bool loses_depth;
  bool few_players = false;  ///< H.264 in 10 bits.
};

/// In the order to try them. Wrong colours are worse than banding.
std::vector<Candidate> candidates_for(const VideoTraits& video, const EncoderSettings& settings) {
  std::vector<Candidate> candidates;
  for (const Encoder* encoder : listed_encoders(settings)) {
    const bool unlabelled = video.needs_labels && encoder->labels == ColourLabels::none;
    // Whoever asks for H.264 wants it to play everywhere.
    const bool h264 = encoder->codec == "h264";
    const bool deep = (video.deep || video.hdr) && !encoder->makes_pictures() && settings.bits == 0;
    const bool takes_deep =
        encoder->format == nullptr || (deep && (!h264 || settings.wanted.empty()));
    const auto add = [&](const Candidate& candidate, bool by_default) {
      if (settings.bits == 0 ? by_default
                             : std::to_string(settings.bits) == candidate.encoding.bits())
        candidates.push_back(candidate);
    };
    if (encoder->deep_format != nullptr)
      add({{encoder, true}, unlabelled, false, h264}, takes_deep && !encoder->makes_pictures());
    if (encoder->format != nullptr) add({{encoder}, unlabelled, deep}, true);
  }
  if (candidates.empty()) {
    refuse((settings.wanted.empty() ? "A " + settings.container + " file" : settings.wanted) +
           " cannot have " + (settings.bits == 0 ? "8" : std::to_string(settings.bits)) +
           " bits: a video has 8 or 10, ProRes 10, a .png or .tif 8 or 16, and a .jpg 8");
  }
  // Equals stay in the order of the table, which is that of their addresses.
  std::ranges::sort(candidates, {}, [](const Candidate& candidate) {
    return std::tuple(candidate.loses_labels, candidate.loses_depth, candidate.few_players,
                      candidate.encoding.encoder);
  });
  return candidates;
}

std::string shortfall_of(const Candidate& candidate, const VideoTraits& video) {
  std::string text;
  if (candidate.loses_depth) {
    text = video.hdr ? " gives this HDR video only 8 bits" : " keeps only 8 of this video's bits";
  }
  if (candidate.loses_labels) {
    text += text.empty() ? "" : ", and";
    text += " leaves the colour tags to the container, where not all players look";
  }
  return text.empty() ? "" : candidate.encoding.encoder->element + text + ". x265enc would not";
}

}  // namespace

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

std::string with_limit(const Encoder& encoder) {
  return std::string(encoder.element) + ", which takes up to " +
         std::to_string(longest_side_of(encoder)) + " pixels a side";
}

EncoderChoice EncoderChooser::choose(const VideoTraits& video) {
  std::string faults;
  for (const Candidate& candidate : candidates_for(video, settings_)) {
    const Encoding& encoding = candidate.encoding;
    const auto [known, is_new] = faults_.try_emplace({encoding.encoder, encoding.deep});
    std::string& fault = known->second;
    if (is_new) fault = what_is_wrong(encoding, settings_);
    if (fault.empty()) {
      return {encoding.encoder, encoding.deep, faults, shortfall_of(candidate, video)};
    }
    if (faults.find(fault) == std::string::npos) faults += "\n  " + fault;
  }
  refuse("No encoder can write a panorama of " + size_text(settings_.width, settings_.height) +
         ':' + faults);
}

}  // namespace seamline::output
