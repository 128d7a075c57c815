#include "tools/output/tagger.h"

#include "gst/gobject/owned.h"
#include "tools/output/movie_tags.h"
#include "tools/output/picture_tags.h"
#include "tools/output/spherical.h"
#include "tools/output/xmp.h"

namespace seamline::output {
namespace {

std::optional<GstVideoTimeCode> timecode_for(const tags::Capture& capture, GstPad* video) {
  int frames = 0;
  int seconds = 1;
  gst_structure_get_fraction(
      gst_caps_get_structure(gst::adopt(gst_pad_get_current_caps(video)).get(), 0), "framerate",
      &frames, &seconds);
  return capture.frame_timecode(frames, seconds);
}

}  // namespace

void prepare_tags(GstElement* muxer, const Destination& destination) {
  if (destination.container->layout == Layout::mp4) {
    gst_tag_setter_add_tags(GST_TAG_SETTER(muxer), GST_TAG_MERGE_REPLACE, GST_TAG_COMMENT,
                            std::string(mp4_tag_room, ' ').c_str(), nullptr);
  } else if (const auto date = destination.capture.frame_date()) {
    GDateTime* time = g_date_time_new_from_unix_utc(date->seconds);
    g_object_set(muxer, "creation-time", time, nullptr);
    g_date_time_unref(time);
  }
}

void prepare_track(GstPad* input, const Destination& destination) {
  const auto& area = destination.area;
  if (destination.container->layout != Layout::matroska || !area || !area->goes_round() ||
      area->is_whole())
    return;
  gst_pad_send_event(
      input, gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, matroska_sphere_room, nullptr)));
}

void add_timecode(GstBuffer* frame, GstPad* video, const Destination& destination) {
  if (const auto code = timecode_for(destination.capture, video))
    gst_buffer_add_video_time_code_meta(frame, &*code);
}

void tag_header(std::string& header, GstPad* video, double seconds,
                const Destination& destination) {
  std::string xmp;
  if (destination.area && !destination.is_spherical_video())
    xmp = photo_sphere_xmp(*destination.area);
  if (destination.container->layout == Layout::mp4) {
    tag_mp4(header, destination.capture, xmp_packet(xmp));
  } else if (destination.container->layout == Layout::picture) {
    tags::Capture capture = destination.capture;
    capture.elapsed += seconds;
    if (const auto code = timecode_for(capture, video)) xmp += timecode_xmp(*code);
    Size size{};
    gst_structure_get(gst_caps_get_structure(gst::adopt(gst_pad_get_current_caps(video)).get(), 0),
                      "width", G_TYPE_INT, &size.width, "height", G_TYPE_INT, &size.height,
                      nullptr);
    tag_picture(header, size, capture, xmp_packet(xmp));
  }
}

}  // namespace seamline::output
