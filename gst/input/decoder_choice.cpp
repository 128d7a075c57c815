#include "gst/input/decoder_choice.h"

#include <algorithm>

#include "gst/input/look_ahead.h"
#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// Those that take the caps, by rank.
std::vector<Owned<GstElementFactory>> factories_for(GstElementFactoryListType type,
                                                    const GstCaps* caps) {
  GList* all = g_list_sort(gst_element_factory_list_get_elements(type, GST_RANK_MARGINAL),
                           gst_plugin_feature_rank_compare_func);
  std::vector<Owned<GstElementFactory>> fitting;
  for (const GList* item = all; item != nullptr; item = item->next) {
    auto* factory = GST_ELEMENT_FACTORY(item->data);
    if (gst_element_factory_can_sink_any_caps(factory, caps)) {
      fitting.emplace_back(GST_ELEMENT_FACTORY(gst_object_ref(factory)));
    }
  }
  gst_plugin_feature_list_free(all);
  return fitting;
}

bool is_16_bit_png(const GstCaps* caps, GstBuffer* packet) {
  constexpr gsize depth_offset = 24;
  guint8 depth = 0;
  if (packet != nullptr) gst_buffer_extract(packet, depth_offset, &depth, 1);
  return media_type(caps) == "image/png" && depth == 16;
}

/// libde265dec offers to take any HEVC, and reads it all as 8-bit 4:2:0, or hangs. Older versions
/// of pngdec swap the channels of 16-bit pictures.
bool overstates_itself(GstElementFactory* decoder, const GstCaps* caps, GstBuffer* packet) {
  const std::string_view name = GST_OBJECT_NAME(decoder);
  if (name == "pngdec") {
    return is_16_bit_png(caps, packet) &&
           !gst_plugin_feature_check_version(GST_PLUGIN_FEATURE(decoder), 1, 28, 0);
  }
  const char* profile = gst_structure_get_string(gst_caps_get_structure(caps, 0), "profile");
  return name == "libde265dec" && g_strcmp0(profile, "main") != 0;
}

/// Lower is better. Ranks alone would not do: before 1.24, NVIDIA's decoders tie with FFmpeg's, and
/// lose by name.
int decoder_order(const DecoderChoice& choice) {
  GstElementFactory* factory = choice.decoder.get();
  if (is_of_class(factory, "Hardware")) {
    const char* plugin = gst_plugin_feature_get_plugin_name(GST_PLUGIN_FEATURE(factory));
    return g_strcmp0(plugin, "nvcodec") == 0 ? 0 : 1;
  }
  // jpegdec displaces the colours of 4:4:4 as FFmpeg writes it, and vp9dec does not tell the range.
  const std::string_view name = GST_OBJECT_NAME(factory);
  return name == "jpegdec" || name == "vp9dec" ? 3 : 2;
}

}  // namespace

std::vector<DecoderChoice> decoders_for(const GstCaps* caps, GstBuffer* packet, bool hardware) {
  // Hardware refuses many JPEG files, and the deinterlacer works in host memory.
  // After a seek, NVIDIA's MPEG-2 decoder may give each frame the time of the one before.
  hardware = hardware && !media_type(caps).starts_with("image/") && !is_interlaced(caps) &&
             media_type(caps) != "video/mpeg";
  const auto in_any_form = adopt(gst_caps_copy(caps));
  gst_structure_remove_fields(gst_caps_get_structure(in_any_form.get(), 0), "stream-format",
                              "alignment", nullptr);
  std::vector<DecoderChoice> choices;
  for (auto& decoder : factories_for(GST_ELEMENT_FACTORY_TYPE_DECODER, in_any_form.get())) {
    if (!hardware && is_of_class(decoder.get(), "Hardware")) continue;
    if (overstates_itself(decoder.get(), caps, packet)) continue;
    DecoderChoice choice{std::move(decoder)};
    if (!gst_element_factory_can_sink_any_caps(choice.decoder.get(), caps)) {
      auto parsers = factories_for(GST_ELEMENT_FACTORY_TYPE_PARSER, caps);
      if (parsers.empty()) continue;
      choice.parser = std::move(parsers.front());
    }
    choices.push_back(std::move(choice));
  }
  std::ranges::stable_sort(choices, {}, decoder_order);

  // It has no rank, but reads the pixel formats that FFmpeg's decoders have and their plugin lacks.
  auto pixbuf = adopt(gst_element_factory_find("gdkpixbufdec"));
  if (pixbuf && gst_element_factory_can_sink_any_caps(pixbuf.get(), caps)) {
    const bool first = media_type(caps) == "image/tiff" || is_16_bit_png(caps, packet);
    choices.insert(first ? choices.begin() : choices.end(), {std::move(pixbuf)});
  }
  return choices;
}

std::string colorimetry_by_software(GstCaps* caps, GstBuffer* key_frame) {
  const std::vector<DecoderChoice> choices = decoders_for(caps, key_frame, false);
  if (choices.empty() || choices.front().parser) return {};
  const auto decoder = make_element(GST_OBJECT_NAME(choices.front().decoder.get()));
  set_if_present(decoder.get(), "max-threads", "1");
  set_if_present(decoder.get(), "direct-rendering", "false");
  gst_element_set_state(decoder.get(), GST_STATE_PAUSED);
  GstPad* input = static_pad(decoder.get(), "sink");
  GstSegment everything;
  gst_segment_init(&everything, GST_FORMAT_TIME);
  gst_pad_send_event(input, gst_event_new_stream_start("colorimetry"));
  gst_pad_send_event(input, gst_event_new_caps(caps));
  gst_pad_send_event(input, gst_event_new_segment(&everything));
  gst_pad_chain(input, gst_buffer_ref(key_frame));
  gst_pad_send_event(input, gst_event_new_eos());
  const auto frames = adopt(gst_pad_get_current_caps(static_pad(decoder.get(), "src")));
  gst_element_set_state(decoder.get(), GST_STATE_NULL);
  if (!frames) return {};
  return take_string(
      g_strdup(gst_structure_get_string(gst_caps_get_structure(frames.get(), 0), "colorimetry")));
}

}  // namespace seamline::gst
