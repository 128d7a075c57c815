#include "gst/input/picture_orientation.h"

#include <array>
#include <sstream>

#include "core/runtime/picture_parts.h"
#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// By EXIF's number, from 1.
constexpr std::array orientation_names{"rotate-0",        "flip-rotate-0",   "rotate-180",
                                       "flip-rotate-180", "flip-rotate-270", "rotate-90",
                                       "flip-rotate-90",  "rotate-270"};

}  // namespace

void tag_orientation_of_pictures(GstPad* pictures) {
  add_probe(pictures, GST_PAD_PROBE_TYPE_BUFFER, [](GstPad* pad, GstPadProbeInfo* info) {
    constexpr std::uint16_t orientation_tag = 0x0112;
    std::string bytes(gst_buffer_get_size(GST_PAD_PROBE_INFO_BUFFER(info)), '\0');
    gst_buffer_extract(GST_PAD_PROBE_INFO_BUFFER(info), 0, bytes.data(), bytes.size());
    std::istringstream file(std::move(bytes));
    const TiffField field = read_exif(file).value_or(TiffTags{}).image[orientation_tag];
    const std::size_t orientation = field.dword(0);
    if (orientation < 1 || orientation > orientation_names.size()) return GST_PAD_PROBE_OK;

    // GdkPixbuf's TIFF loader does the flips of an orientation, but not its quarter turns.
    if (is_tiff(file)) gst_buffer_memset(writable_buffer(info), field.lowest_byte, 1, 1);
    GstTagList* tags =
        gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, orientation_names[orientation - 1], nullptr);
    gst_tag_list_set_scope(tags, GST_TAG_SCOPE_GLOBAL);
    gst_pad_push_event(pad, gst_event_new_tag(tags));
    return GST_PAD_PROBE_OK;
  });
}

}  // namespace seamline::gst
