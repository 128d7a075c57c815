#include "gst/input/colour_labels.h"

#define GST_USE_UNSTABLE_API
#include <gst/codecparsers/gstav1parser.h>

#include <initializer_list>

namespace seamline::gst {
namespace {

constexpr const char* container_field = "container-colorimetry";
constexpr const char* parser_field = "parser-colorimetry";

void set_colorimetry_aside(GstStructure* format, const char* field) {
  const GValue* value = gst_structure_get_value(format, "colorimetry");
  if (value == nullptr) return;
  gst_structure_set_value(format, field, value);
  gst_structure_remove_field(format, "colorimetry");
}

GstVideoColorimetry colorimetry_in(const GstCaps* caps, const char* field) {
  GstVideoColorimetry colorimetry{};
  const char* text = gst_structure_get_string(gst_caps_get_structure(caps, 0), field);
  if (text != nullptr) gst_video_colorimetry_from_string(&colorimetry, text);
  return colorimetry;
}

/// Each of these enumerations has 0 for unknown.
template <class Part>
Part first_known(std::initializer_list<Part> parts) {
  for (const Part part : parts) {
    if (part != Part{}) return part;
  }
  return {};
}

}  // namespace

void set_container_colorimetry_aside(GstStructure* format) {
  set_colorimetry_aside(format, container_field);
}

void set_parser_colorimetry_aside(GstStructure* format) {
  set_colorimetry_aside(format, parser_field);
}

bool has_parser_colorimetry(const GstCaps* packets) {
  return gst_structure_has_field(gst_caps_get_structure(packets, 0), parser_field) != FALSE;
}

bool is_coded_as_rgb(const GstCaps* packets) {
  return first_known({colorimetry_in(packets, parser_field).matrix,
                      colorimetry_in(packets, container_field).matrix}) ==
         GST_VIDEO_COLOR_MATRIX_RGB;
}

void remove_colorimetry_set_aside(GstStructure* format) {
  gst_structure_remove_fields(format, container_field, parser_field, nullptr);
}

std::string range_of_av1(GstBuffer* packet) {
  GstMapInfo map;
  if (!gst_buffer_map(packet, &map, GST_MAP_READ)) return {};
  GstAV1Parser* parser = gst_av1_parser_new();
  std::string colorimetry;
  GstAV1OBU unit;
  for (guint32 offset = 0, size = 0;
       offset < map.size &&
       gst_av1_parser_identify_one_obu(parser, map.data + offset, map.size - offset, &unit,
                                       &size) == GST_AV1_PARSER_OK;
       offset += size) {
    GstAV1SequenceHeaderOBU header;
    if (unit.obu_type != GST_AV1_OBU_SEQUENCE_HEADER) continue;
    if (gst_av1_parser_parse_sequence_header_obu(parser, &unit, &header) == GST_AV1_PARSER_OK) {
      colorimetry = header.color_config.color_range ? full_range : limited_range;
    }
    break;
  }
  gst_av1_parser_free(parser);
  gst_buffer_unmap(packet, &map);
  return colorimetry;
}

GstVideoColorimetry complete_colorimetry(const GstCaps* packets, const GstCaps* frames) {
  const GstVideoColorimetry container = colorimetry_in(packets, container_field);
  const GstVideoColorimetry parser = colorimetry_in(packets, parser_field);
  // Not from GstVideoInfo, which in 1.22 drops the range of a colorimetry that has no matrix.
  const GstVideoColorimetry decoder = colorimetry_in(frames, "colorimetry");
  GstVideoInfo info;
  gst_video_info_init(&info);
  gst_video_info_from_caps(&info, frames);
  const bool is_rgb = GST_VIDEO_INFO_IS_RGB(&info);

  GstVideoColorimetry found{};
  // QuickTime's older tag has no range, and qtdemux then says that it is limited.
  const bool any_full = container.range == GST_VIDEO_COLOR_RANGE_0_255 ||
                        decoder.range == GST_VIDEO_COLOR_RANGE_0_255;
  found.range = is_rgb     ? GST_VIDEO_COLOR_RANGE_0_255
                : any_full ? first_known({parser.range, GST_VIDEO_COLOR_RANGE_0_255})
                           : first_known({parser.range, decoder.range, container.range,
                                          info.colorimetry.range, GST_VIDEO_COLOR_RANGE_16_235});

  const auto of_yuv = [](GstVideoColorMatrix matrix) {
    return matrix == GST_VIDEO_COLOR_MATRIX_RGB ? GST_VIDEO_COLOR_MATRIX_UNKNOWN : matrix;
  };
  found.matrix =
      is_rgb ? GST_VIDEO_COLOR_MATRIX_RGB
             : first_known({of_yuv(parser.matrix), of_yuv(container.matrix), of_yuv(decoder.matrix),
                            of_yuv(info.colorimetry.matrix), GST_VIDEO_COLOR_MATRIX_BT601});

  // VP9 has a matrix alone, from which its parser guesses these two.
  const bool is_wide = found.matrix == GST_VIDEO_COLOR_MATRIX_BT2020;
  found.transfer = first_known({container.transfer, parser.transfer, decoder.transfer,
                                is_rgb ? GST_VIDEO_TRANSFER_SRGB : GST_VIDEO_TRANSFER_BT709});
  found.primaries =
      first_known({container.primaries, parser.primaries, decoder.primaries,
                   is_wide ? GST_VIDEO_COLOR_PRIMARIES_BT2020 : GST_VIDEO_COLOR_PRIMARIES_BT709});
  return found;
}

}  // namespace seamline::gst
