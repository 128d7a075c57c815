#include "gst/input/open_gop.h"

#define GST_USE_UNSTABLE_API
#include <gst/codecparsers/gsth265parser.h>

#include <string_view>

namespace seamline::gst {
namespace {

/// The bytes that state each NAL unit's length. 0 for a byte stream.
guint8 length_bytes_in(const GstCaps* caps) {
  const GValue* record = gst_structure_get_value(gst_caps_get_structure(caps, 0), "codec_data");
  if (record == nullptr) return 0;
  constexpr gsize length_size_offset = 21;
  guint8 field = 3;
  gst_buffer_extract(gst_value_get_buffer(record), length_size_offset, &field, 1);
  return (field & 3) + 1;
}

bool is_idr_picture(const GstCaps* caps, GstBuffer* packet) {
  GstMapInfo map;
  if (!gst_buffer_map(packet, &map, GST_MAP_READ)) return false;
  GstH265Parser* parser = gst_h265_parser_new();
  const guint8 length_bytes = length_bytes_in(caps);
  bool found = false;
  GstH265NalUnit unit{};
  for (guint offset = 0; !found && offset < map.size; offset = unit.offset + unit.size) {
    const GstH265ParserResult result =
        length_bytes == 0 ? gst_h265_parser_identify_nalu(parser, map.data, offset, map.size, &unit)
                          : gst_h265_parser_identify_nalu_hevc(parser, map.data, offset, map.size,
                                                               length_bytes, &unit);
    if (result != GST_H265_PARSER_OK && result != GST_H265_PARSER_NO_NAL_END) break;
    found = GST_H265_IS_NAL_TYPE_IDR(unit.type);
    if (result != GST_H265_PARSER_OK) break;
  }
  gst_h265_parser_free(parser);
  gst_buffer_unmap(packet, &map);
  return found;
}

}  // namespace

bool needs_one_frame_at_a_time(GstElementFactory* decoder, const GstCaps* caps, GstBuffer* packet) {
  return std::string_view(GST_OBJECT_NAME(decoder)) == "avdec_h265" &&
         gst_plugin_feature_check_version(GST_PLUGIN_FEATURE(decoder), 1, 24, 0) &&
         (packet == nullptr || !is_idr_picture(caps, packet));
}

}  // namespace seamline::gst
