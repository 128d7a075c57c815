#include "gst/rigtestsrc/picture_file.h"

#include <gst/video/video.h>

#include "gst/input/reader.h"

namespace seamline::gst {

OwnedPlane read_picture(const std::string& path) {
  const Location location(path);
  const auto rgba =
      adopt(gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, "RGBA", nullptr));
  Reader reader(location, "The picture " + location.label(), rgba.get());
  const auto sample = reader.peek();
  GstVideoInfo info;
  gst_video_info_from_caps(&info, gst_sample_get_caps(sample.get()));
  OwnedPlane picture(info.width, info.height, 4, Backend::cpu);
  GstVideoFrame frame;
  if (!gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample.get()), GST_MAP_READ)) {
    reader.fail("Its frame cannot be mapped");
  }
  copy({static_cast<const std::uint8_t*>(frame.data[0]), GST_VIDEO_FRAME_PLANE_STRIDE(&frame, 0),
        info.width, info.height, 4},
       picture.view(), Stream::cpu());
  gst_video_frame_unmap(&frame);
  return picture;
}

}  // namespace seamline::gst
