#include "tools/calibrate/source.h"

#include <gst/video/video.h>

#include <opencv2/imgproc.hpp>
#include <optional>

namespace seamline::calibration {
namespace {

/// In seconds from the start of the recording.
std::optional<double> time_of(GstSample* sample) {
  const guint64 time = gst_segment_to_stream_time(gst_sample_get_segment(sample), GST_FORMAT_TIME,
                                                  GST_BUFFER_PTS(gst_sample_get_buffer(sample)));
  if (time == GST_CLOCK_TIME_NONE) return std::nullopt;
  return static_cast<double>(time) / GST_SECOND;
}

GstClockTime clock_time(double seconds) {
  return static_cast<GstClockTime>(std::max(seconds, 0.0) * GST_SECOND);
}

gst::Owned<GstCaps> rgba_caps() {
  return gst::adopt(gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, "RGBA", nullptr));
}

}  // namespace

std::string shown_name(const std::string& location, int input) {
  const gst::Location place(location);
  return place.label() == location ? location
                                   : place.label() + " (input " + std::to_string(input) + ")";
}

CameraReader::CameraReader(const std::string& location, int input)
    : name_(shown_name(location, input)),
      reader_(gst::Location(location), name_, rgba_caps().get()) {}

double CameraReader::open() {
  const auto first = reader_.peek();
  int frames = 0;
  int seconds = 1;
  gst_structure_get_fraction(gst_caps_get_structure(gst_sample_get_caps(first.get()), 0),
                             "framerate", &frames, &seconds);
  frame_rate_ = 1.0 * frames / seconds;
  const double length = static_cast<double>(reader_.duration()) / GST_SECOND;
  return length > 0.25 ? length : 0;
}

int CameraReader::quarter_turns() const {
  switch (reader_.orientation()) {
    case Flip::none: return 0;
    case Flip::clockwise: return 1;
    case Flip::both: return 2;
    case Flip::anticlockwise: return 3;
    default:
      reader_.fail(
          "Its orientation tag says that it is stored as a mirror image, which no camera of a rig "
          "sees. Flip it first");
  }
}

cv::Mat CameraReader::picture_of(GstSample* sample) const {
  if (sample == nullptr) return {};
  GstVideoInfo info;
  GstVideoFrame frame;
  if (!gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) ||
      !gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ)) {
    reader_.fail("Its frame cannot be mapped");
  }
  cv::Mat picture = cv::Mat(info.height, info.width, CV_8UC4, frame.data[0],
                            GST_VIDEO_FRAME_PLANE_STRIDE(&frame, 0))
                        .clone();
  gst_video_frame_unmap(&frame);

  const int shown_width = cvRound(1.0 * info.width * info.par_n / info.par_d);
  const double wanted_width = wanted_aspect_ratio_ * info.height;
  const bool as_stored = wanted_width > 0 &&
                         std::abs(info.width - wanted_width) < std::abs(shown_width - wanted_width);
  if (shown_width != info.width && shown_width > 0 && !as_stored) {
    cv::resize(picture, picture, {shown_width, info.height}, 0, 0, cv::INTER_CUBIC);
  }
  return picture;
}

double CameraReader::key_frame_before(double seconds) {
  const auto sample = reader_.seek(
      clock_time(seconds), GstSeekFlags(GST_SEEK_FLAG_KEY_UNIT | GST_SEEK_FLAG_SNAP_BEFORE));
  return std::min(seconds, sample ? time_of(sample.get()).value_or(seconds) : seconds);
}

cv::Mat CameraReader::frame_at(double seconds) {
  return picture_of(reader_.seek(clock_time(seconds), GST_SEEK_FLAG_ACCURATE).get());
}

cv::Mat CameraReader::next_frame() {
  // A camera that refreshes its picture bit by bit starts with rubbish.
  constexpr int longest_gap = 600;
  for (int skipped = 0;; ++skipped) {
    const auto sample = reader_.next();
    if (!sample || skipped == longest_gap ||
        !GST_BUFFER_FLAG_IS_SET(gst_sample_get_buffer(sample.get()), GST_BUFFER_FLAG_CORRUPTED))
      return picture_of(sample.get());
  }
}

}  // namespace seamline::calibration
