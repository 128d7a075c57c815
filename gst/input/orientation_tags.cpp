#include "gst/input/orientation_tags.h"

#include <gst/video/video.h>

namespace seamline::gst {
namespace {

GstTagList* tags_of(GstEvent* event) {
  GstTagList* tags = nullptr;
  if (GST_EVENT_TYPE(event) == GST_EVENT_TAG) gst_event_parse_tag(event, &tags);
  return tags;
}

std::optional<Flip> orientation_in(GstTagList* tags) {
  GstVideoOrientationMethod method = GST_VIDEO_ORIENTATION_IDENTITY;
  if (tags == nullptr || !gst_video_orientation_from_tag(tags, &method)) return std::nullopt;
  return static_cast<Flip>(method);
}

}  // namespace

void OrientationTags::observe(GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START) {
    const gchar* id = nullptr;
    gst_event_parse_stream_start(event, &id);
    if (stream_id_ == id) return;
    *this = {};
    stream_id_ = id;
  } else if (GstTagList* tags = tags_of(event)) {
    if (gst_tag_list_get_scope(tags) == GST_TAG_SCOPE_STREAM) {
      of_stream_ = orientation_in(tags);
    } else {
      of_container_ = orientation_in(tags).value_or(Flip::none);
    }
  }
}

GstEvent* mark_upright(GstEvent* event) {
  if (!orientation_in(tags_of(event))) return event;
  GstTagList* tags = gst_tag_list_copy(tags_of(event));
  gst_tag_list_add(tags, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", nullptr);
  GstEvent* upright = gst_event_new_tag(tags);
  gst_event_set_seqnum(upright, gst_event_get_seqnum(event));
  gst_event_unref(event);
  return upright;
}

}  // namespace seamline::gst
