#include "gst/input/picture_stream.h"

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "gst/input/picture_orientation.h"
#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// Cameras store previews and depth maps after a photograph, and phones a whole video.
void keep_pictures_of_first_size(GstPad* pictures) {
  struct Seen {
    std::optional<std::pair<int, int>> size;
    bool is_trailer = false;
  };
  add_probe(pictures, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
            [seen = std::make_shared<Seen>()](GstPad*, GstPadProbeInfo* info) {
              if (GST_IS_EVENT(info->data)) {
                const GstCaps* caps = caps_in(GST_PAD_PROBE_INFO_EVENT(info));
                if (caps == nullptr) return GST_PAD_PROBE_OK;
                std::pair<int, int> size;
                gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &size.first,
                                  "height", G_TYPE_INT, &size.second, nullptr);
                seen->size = seen->size.value_or(size);
                seen->is_trailer = size != seen->size;
              }
              return seen->is_trailer ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
            });
}

/// Holds all the bytes back, and sends them as one packet before the end.
void gather_whole_file(GstPad* stream) {
  const auto file = std::make_shared<std::string>();
  add_probe(stream, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, [file](GstPad* pad, GstPadProbeInfo* info) {
    if (GST_IS_BUFFER(info->data)) {
      GstBuffer* piece = GST_PAD_PROBE_INFO_BUFFER(info);
      const std::size_t held = file->size();
      file->resize(held + gst_buffer_get_size(piece));
      gst_buffer_extract(piece, 0, file->data() + held, file->size() - held);
      return GST_PAD_PROBE_DROP;
    }
    if (GST_EVENT_TYPE(info->data) != GST_EVENT_EOS || file->empty()) return GST_PAD_PROBE_OK;
    const auto next = adopt(gst_pad_get_peer(pad));
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_pad_send_event(next.get(), gst_event_new_segment(&segment));
    const std::string whole = std::exchange(*file, {});
    GstBuffer* packet = gst_buffer_new_memdup(whole.data(), whole.size());
    packet->pts = 0;
    gst_pad_chain(next.get(), packet);
    return GST_PAD_PROBE_OK;
  });
}

}  // namespace

GstPad* frame_pictures(GstBin* bin, GstPad* stream, const GstCaps* caps) {
  const bool is_jpeg = media_type(caps) == "image/jpeg";
  const bool is_parsed = gst_structure_has_field(gst_caps_get_structure(caps, 0), "parsed");
  if (!is_parsed) {
    // jpegparse has no rank before 1.24.
    GstElement* framer = add_element(bin, is_jpeg ? "jpegparse" : "identity");
    gst_element_sync_state_with_parent(framer);
    gst_pad_link_full(stream, static_pad(framer, "sink"), GST_PAD_LINK_CHECK_NOTHING);
    if (!is_jpeg) gather_whole_file(stream);
    stream = static_pad(framer, "src");
  }
  if (is_jpeg) {
    keep_pictures_of_first_size(stream);
  } else {
    tag_orientation_of_pictures(stream);
  }
  return stream;
}

}  // namespace seamline::gst
