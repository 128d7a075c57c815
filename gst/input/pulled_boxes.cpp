#include "gst/input/pulled_boxes.h"

namespace seamline::gst {

std::string pulled_box(GstPadProbeInfo* info, const char* type) {
  GstBuffer* piece = GST_PAD_PROBE_INFO_BUFFER(info);
  // The demuxer looks at a box's size and type before it pulls the box.
  if (piece == nullptr || gst_buffer_get_size(piece) <= 16 ||
      gst_buffer_memcmp(piece, 4, type, 4) != 0)
    return "";
  std::string box(gst_buffer_get_size(piece), 0);
  gst_buffer_extract(piece, 0, box.data(), box.size());
  return box;
}

std::vector<std::size_t> boxes_in(std::string_view bytes, std::string_view type) {
  std::vector<std::size_t> boxes;
  for (auto box = bytes.find(type); box != std::string_view::npos; box = bytes.find(type, box + 1))
    boxes.push_back(box);
  return boxes;
}

}  // namespace seamline::gst
