#include "gst/input/first_slice.h"

#define GST_USE_UNSTABLE_API
#include <gst/codecparsers/gsth264parser.h>
#include <gst/codecparsers/gsth265parser.h>

#include <memory>

#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// The bytes that state each NAL unit's length, from that place in the caps' configuration record.
/// 0 for a byte stream.
guint8 length_bytes_in(const GstCaps* caps, gsize place) {
  const GstStructure* format = gst_caps_get_structure(caps, 0);
  if (g_strcmp0(gst_structure_get_string(format, "stream-format"), "byte-stream") == 0) return 0;
  guint8 field = 3;
  if (const GValue* record = gst_structure_get_value(format, "codec_data"))
    gst_buffer_extract(gst_value_get_buffer(record), place, &field, 1);
  return (field & 3) + 1;
}

FirstSlice first_of_h264(const GstCaps* caps, const GstMapInfo& packet) {
  const std::shared_ptr<GstH264NalParser> parser(gst_h264_nal_parser_new(),
                                                 gst_h264_nal_parser_free);
  const guint8 length_bytes = length_bytes_in(caps, 4);
  GstH264NalUnit unit{};
  const auto find_next = [&] {
    const guint offset = unit.offset + unit.size;
    const GstH264ParserResult found =
        length_bytes > 0
            ? gst_h264_parser_identify_nalu_avc(parser.get(), packet.data, offset, packet.size,
                                                length_bytes, &unit)
            : gst_h264_parser_identify_nalu(parser.get(), packet.data, offset, packet.size, &unit);
    return found == GST_H264_PARSER_OK ||
           (length_bytes == 0 && found == GST_H264_PARSER_NO_NAL_END);
  };
  while (find_next()) {
    if (unit.type == GST_H264_NAL_SLICE_IDR) return {.is_idr = true};
    if (unit.type != GST_H264_NAL_SLICE || unit.size < 2) continue;
    // In Exp-Golomb codes: first_mb_in_slice is 0, and slice_type is 1 or 6.
    const guint8 start = unit.data[unit.offset + 1];
    return {.is_b_frame = start >> 4 == 0b1'010 || start >> 2 == 0b1'00111};
  }
  return {};
}

FirstSlice first_of_h265(const GstCaps* caps, const GstMapInfo& packet) {
  const std::shared_ptr<GstH265Parser> parser(gst_h265_parser_new(), gst_h265_parser_free);
  const guint8 length_bytes = length_bytes_in(caps, 21);
  GstH265NalUnit unit{};
  const auto find_next = [&] {
    const guint offset = unit.offset + unit.size;
    const GstH265ParserResult found =
        length_bytes > 0
            ? gst_h265_parser_identify_nalu_hevc(parser.get(), packet.data, offset, packet.size,
                                                 length_bytes, &unit)
            : gst_h265_parser_identify_nalu(parser.get(), packet.data, offset, packet.size, &unit);
    return found == GST_H265_PARSER_OK ||
           (length_bytes == 0 && found == GST_H265_PARSER_NO_NAL_END);
  };
  while (find_next()) {
    if (GST_H265_IS_NAL_TYPE_IDR(unit.type)) return {.is_idr = true};
    if (unit.type > GST_H265_NAL_SLICE_RASL_R || unit.size < 3) continue;
    // It is the picture's first slice, and in Exp-Golomb codes its parameter set and type are 0.
    return {.is_b_frame = unit.type % 2 == 0 && unit.data[unit.offset + 2] >> 5 == 0b1'1'1};
  }
  return {};
}

}  // namespace

bool is_h264_or_h265(const GstCaps* caps) {
  return media_type(caps) == "video/x-h264" || media_type(caps) == "video/x-h265";
}

FirstSlice first_slice_of(const GstCaps* caps, GstBuffer* packet) {
  GstMapInfo map;
  if (!is_h264_or_h265(caps) || !gst_buffer_map(packet, &map, GST_MAP_READ)) return {};
  const FirstSlice slice =
      media_type(caps) == "video/x-h264" ? first_of_h264(caps, map) : first_of_h265(caps, map);
  gst_buffer_unmap(packet, &map);
  return slice;
}

}  // namespace seamline::gst
