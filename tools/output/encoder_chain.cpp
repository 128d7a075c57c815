#include "tools/output/encoder_chain.h"

#include "core/arguments.h"
#include "tools/properties.h"

namespace seamline::output {
namespace {

std::string raw_caps(const Encoder& encoder, const EncoderSettings& settings) {
  std::string text = std::string("video/x-raw(ANY),format=") + encoder.formats +
                     ",width=" + std::to_string(settings.width) +
                     ",height=" + std::to_string(settings.height);
  if (encoder.codec == "jpeg") {
    text += ",colorimetry=1:4:7:1,chroma-site=jpeg";  // JFIF's: full range, and BT.601's matrix.
  } else if (encoder.codec != "png") {
    text += ",colorimetry={bt709,bt2020,bt2020-10,bt2100-hlg,bt2100-pq}";
  }
  if (const auto [frames, seconds] = settings.fps; frames > 0) {
    text += ",framerate=" + std::to_string(frames) + '/' + std::to_string(seconds);
  }
  return text;
}

}  // namespace

gst::Owned<GstElement> make_chain(const Encoder& encoder, const EncoderSettings& settings) {
  std::string text = "capsfilter caps=\"" + raw_caps(encoder, settings) +
                     "\" ! queue max-size-buffers=3 max-size-bytes=0 max-size-time=0 ! ";
  if (encoder.converted != nullptr) {
    text +=
        std::string("videoconvert n-threads=0 ! video/x-raw,format=") + encoder.converted + " ! ";
  }
  text += encoder.element +
          (" name=encoder " + encoder_properties(encoder, settings.quality, settings.kilobits));
  if (settings.live && std::string_view(encoder.element).starts_with("x26")) {
    text += " tune=zerolatency";
  }
  if (settings.live && encoder.codec == "vp9") text += " lag-in-frames=0";
  if (encoder.codec == "h264") text += " ! h264parse";
  // Apple's players take no other form.
  if (encoder.codec == "h265")
    text += " ! h265parse ! capsfilter caps=video/x-h265,stream-format=hvc1";

  GError* error = nullptr;
  GstElement* bin = gst_parse_bin_from_description_full(text.c_str(), TRUE, nullptr,
                                                        GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (bin == nullptr) refuse(std::string("GStreamer says: ") + gst::adopt(error)->message);
  auto chain = gst::adopt(GST_ELEMENT(gst_object_ref_sink(bin)));
  const auto element = gst::adopt(gst_bin_get_by_name(GST_BIN(bin), "encoder"));
  for (const std::string& assignment : settings.properties) {
    commands::assign_property(element.get(), assignment);
  }
  return chain;
}

}  // namespace seamline::output
