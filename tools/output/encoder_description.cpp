#include "tools/output/encoder_description.h"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <vector>

#include "core/runtime/arguments.h"
#include "gst/caps/colorimetry.h"
#include "gst/gobject/owned.h"
#include "tools/properties.h"

namespace seamline::output {
namespace {

/// The only deep YUV format that stitchmask gives.
constexpr std::string_view stitched_deep_format = "P010_10LE";
/// JFIF's: full range, and BT.601's matrix.
constexpr const char* jpeg_colours = "colorimetry=1:4:7:1,chroma-site=jpeg";

/// The type keeps "2:3:5:1" from being read as a number.
std::string colorimetry_field(const GstVideoColorimetry& colorimetry) {
  return "colorimetry=(string)" + gst::take_string(gst_video_colorimetry_to_string(&colorimetry));
}

bool needs_repacking(const Encoding& encoding) {
  return encoding.deep && !encoding.is_picture() &&
         encoding.encoder->deep_format != stitched_deep_format;
}

std::string with_values(std::string text, const Encoding& encoding,
                        const EncoderSettings& settings) {
  // With no frame between its key frames, H.265 is of a profile that few players have.
  const int least_gop = encoding.encoder->codec == "h265" ? 2 : 1;
  const std::initializer_list<std::pair<std::string_view, std::string>> values{
      {"$QUALITY", std::to_string(settings.quality)},
      {"$QP", std::to_string(std::min(std::lround(54 - 0.4 * settings.quality), 50L))},
      {"$KBITS", std::to_string(settings.kilobits)},
      {"$BITS", std::to_string(1000L * settings.kilobits)},
      {"$MODE", settings.live ? "cbr" : "vbr"},
      {"$GOP", std::to_string(std::max(least_gop, static_cast<int>(encoding.fps)))},
  };
  for (const auto& [name, value] : values) {
    for (std::size_t at = 0; (at = text.find(name)) != std::string::npos;) {
      text.replace(at, name.size(), value);
    }
  }
  return text;
}

/// The first of "a=1|b=1" that the element takes. Throws the first refusal if it takes none.
std::string first_taken(GstElement* element, const std::string& choices) {
  std::string refusal;
  std::istringstream list(choices);
  for (std::string choice; std::getline(list, choice, '|');) {
    try {
      commands::assign_property(element, choice);
      return choice;
    } catch (const Error& error) {
      if (refusal.empty()) refusal = error.what();
    }
  }
  if (!choices.ends_with('|')) refuse(refusal);
  return "";
}

std::string element_with_properties(const Encoding& encoding, const EncoderSettings& settings) {
  const EncoderProperties& table = encoding.encoder->properties;
  std::string all = table.always;
  all.append(" ").append(settings.kilobits > 0 ? table.by_rate : table.by_quality);
  if (settings.live) all.append(" ").append(table.live);
  if (encoding.deep) all.append(" ").append(table.ten_bits);

  GstElement* made = gst_element_factory_make(encoding.encoder->element, nullptr);
  if (made == nullptr) refuse("its plugin does not load");
  const auto element = gst::adopt(GST_ELEMENT(gst_object_ref_sink(made)));
  std::vector<std::string> assignments;
  std::istringstream words(with_values(all, encoding, settings));
  for (std::string choices; words >> choices;) {
    const std::string taken = first_taken(element.get(), choices);
    if (taken.empty()) continue;
    const std::string name = taken.substr(0, taken.find('=') + 1);
    std::erase_if(assignments, [&](const std::string& old) { return old.starts_with(name); });
    assignments.push_back(taken);
  }
  std::string text = encoding.encoder->element;
  for (const std::string& assignment : assignments) text.append(" ").append(assignment);
  return text;
}

}  // namespace

bool Encoding::needs_srgb() const {
  return is_picture() && colorimetry && gst::is_hdr_or_wide_gamut(*colorimetry);
}

std::string raw_caps(const Encoding& encoding) {
  const Encoder& encoder = *encoding.encoder;
  std::string rgb = encoding.deep ? "video/x-raw,format=RGBA64_LE" : "video/x-raw,format=RGBA";
  if (encoding.needs_srgb()) return rgb + ",colorimetry=sRGB";
  if (encoding.is_picture() && encoder.codec != "jpeg") return rgb;
  // Only NVENC takes CUDA memory. An element before any other might hide that it does not.
  const bool is_nvenc = g_str_has_prefix(encoder.element, "nv") && encoder.uploader == nullptr;
  std::string text = is_nvenc ? "video/x-raw(ANY),format=" : "video/x-raw,format=";
  text += encoding.deep ? stitched_deep_format : encoder.format;
  if (encoder.codec == "jpeg") return text + ',' + jpeg_colours;
  if (encoding.colorimetry) return text + ',' + colorimetry_field(*encoding.colorimetry);
  // It is what players assume of a stream with no labels.
  return encoder.labels == ColourLabels::none ? text + ",colorimetry=bt709" : text;
}

std::string encoder_description(const Encoding& encoding, const EncoderSettings& settings) {
  const Encoder& encoder = *encoding.encoder;
  const auto& colorimetry = encoding.colorimetry;
  std::string text;
  if (encoding.needs_srgb() && encoder.codec == "jpeg") {
    text += std::string("videoconvert ! video/x-raw,format=I420,") + jpeg_colours + " ! ";
  }
  if (needs_repacking(encoding)) {
    text += std::string("videoconvert n-threads=0 dither=none ! video/x-raw,format=") +
            encoder.deep_format + (colorimetry ? ',' + colorimetry_field(*colorimetry) : "") +
            " ! ";
  }
  if (encoder.uploader != nullptr) {
    text += std::string(encoder.uploader) +
            ",format=" + (encoding.deep ? encoder.deep_format : encoder.format) + " ! ";
  }
  if (colorimetry && encoder.labels == ColourLabels::matrix_and_range) {
    // vp9enc names the matrix only for these whole sets, of which HLG and PQ are not.
    GstVideoColorimetry known{};
    gst_video_colorimetry_from_string(
        &known, colorimetry->matrix == GST_VIDEO_COLOR_MATRIX_BT2020  ? "bt2020"
                : colorimetry->matrix == GST_VIDEO_COLOR_MATRIX_BT601 ? "bt601"
                                                                      : "bt709");
    known.range = colorimetry->range;
    text += "capssetter caps=video/x-raw," + colorimetry_field(known) + " ! ";
  }

  text += element_with_properties(encoding, settings);
  if (encoder.coded_caps != nullptr) text += std::string(" ! ") + encoder.coded_caps;
  if (colorimetry && encoder.needs_mastering_sei())
    text += " ! video/x-h265,stream-format=byte-stream";
  const std::string codec(encoder.codec);
  if (colorimetry && encoder.labels != ColourLabels::all) {
    // For the container.
    text += " ! capssetter caps=video/x-" + codec + ',' + colorimetry_field(*colorimetry);
  }
  return codec.starts_with("h26") ? text + " ! " + codec + "parse" : text;
}

}  // namespace seamline::output
