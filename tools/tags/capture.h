// What a camera's file says of when, where and with what it was taken. GStreamer's demuxers pass on
// little of it, and its muxers write less.
#pragma once

#include <gst/video/video.h>

#include <filesystem>
#include <optional>
#include <string>

#include "core/runtime/tiff_directory.h"

namespace seamline::tags {

struct Date {
  std::int64_t seconds;     ///< Unix time. With no zone, what the camera's clock read.
  std::optional<int> zone;  ///< Seconds ahead of UTC.

  /// From ISO 8601. Cameras call their own clocks UTC, so that counts as no zone.
  static std::optional<Date> from_text(const std::string& text);
  /// As g_date_time_format() writes it, in its own zone.
  [[nodiscard]] std::string text(const char* format) const;
};

struct Place {
  double latitude;
  double longitude;
  std::optional<double> altitude;  ///< Metres.
};

struct Timecode {
  int hours = 0;
  int minutes = 0;
  int seconds = 0;
  int frames = 0;
  int rate = 0;  ///< Whole frames a second; 0 if it is not known.
  bool drops_frames = false;
};

struct Capture {
  std::string make;
  std::string model;
  std::optional<Date> date;
  std::optional<Place> place;
  std::optional<Timecode> timecode;
  TiffTags exif;       ///< A still's own, but for what identifies or is untrue of a panorama.
  double elapsed = 0;  ///< Seconds from the camera's first frame to the frame that is meant.

  /// These two are of that frame. Not every rate can have a timecode.
  [[nodiscard]] std::optional<Date> frame_date() const;
  [[nodiscard]] std::optional<GstVideoTimeCode> frame_timecode(int fps_n, int fps_d) const;
};

/// Of a file, or of the first of its chapters. What is missing or damaged is left out.
Capture read_capture(std::filesystem::path path, bool with_place);

}  // namespace seamline::tags
