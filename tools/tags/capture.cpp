#include "tools/tags/capture.h"

#include <cmath>
#include <fstream>
#include <memory>

#include "core/rig/recordings/insta360.h"
#include "core/runtime/picture_parts.h"
#include "gst/gobject/owned.h"
#include "gst/input/chapter_list.h"
#include "tools/tags/exif.h"
#include "tools/tags/movie_reader.h"

namespace seamline::tags {
namespace {

using DateTime = std::unique_ptr<GDateTime, decltype(&g_date_time_unref)>;
using TimeZone = std::unique_ptr<GTimeZone, decltype(&g_time_zone_unref)>;

}  // namespace

std::optional<Date> Date::from_text(const std::string& text) {
  const TimeZone utc(g_time_zone_new_utc(), g_time_zone_unref);
  const DateTime time(g_date_time_new_from_iso8601(text.c_str(), utc.get()), g_date_time_unref);
  if (!time) return std::nullopt;
  Date date{g_date_time_to_unix(time.get())};
  if (const GTimeSpan ahead = g_date_time_get_utc_offset(time.get()); ahead != 0)
    date.zone = static_cast<int>(ahead / G_TIME_SPAN_SECOND);
  return date;
}

std::string Date::text(const char* format) const {
  const TimeZone own(g_time_zone_new_offset(zone.value_or(0)), g_time_zone_unref);
  const DateTime utc(g_date_time_new_from_unix_utc(seconds), g_date_time_unref);
  const DateTime local(g_date_time_to_timezone(utc.get(), own.get()), g_date_time_unref);
  return gst::take_string(g_date_time_format(local.get(), format));
}

std::optional<Date> Capture::frame_date() const {
  // A clock that was never set reads the start of 1904 or 1970.
  constexpr std::int64_t year_1971 = 31'536'000;
  constexpr std::int64_t year_9000 = 221'845'392'000;
  if (!date || date->seconds < year_1971 || date->seconds > year_9000) return std::nullopt;
  return Date{date->seconds + static_cast<std::int64_t>(std::floor(elapsed + 1e-3)), date->zone};
}

std::optional<GstVideoTimeCode> Capture::frame_timecode(int fps_n, int fps_d) const {
  if (!timecode || fps_n < fps_d) return std::nullopt;
  const int rate = (fps_n + fps_d / 2) / fps_d;
  const bool drops = timecode->drops_frames && fps_d == 1001 && (rate == 30 || rate == 60);
  const auto label = [&](int hours, int minutes, int seconds, int frames) {
    GstVideoTimeCode code;
    gst_video_time_code_init(
        &code, fps_n, fps_d, nullptr,
        drops ? GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME : GST_VIDEO_TIME_CODE_FLAGS_NONE, hours,
        minutes, seconds, frames, 0);
    return code;
  };
  const GstVideoTimeCode first =
      label(timecode->hours, timecode->minutes, timecode->seconds,
            timecode->rate > 0 ? timecode->frames * rate / timecode->rate : timecode->frames);
  const GstVideoTimeCode last = label(23, 59, 59, rate - 1);
  if (!gst_video_time_code_is_valid(&first)) return std::nullopt;
  const auto day = static_cast<gint64>(gst_video_time_code_frames_since_daily_jam(&last)) + 1;
  const gint64 frames = static_cast<gint64>(gst_video_time_code_frames_since_daily_jam(&first)) +
                        std::llround(elapsed * fps_n / fps_d);
  GstVideoTimeCode code = label(0, 0, 0, 0);
  gst_video_time_code_add_frames(&code, (frames % day + day) % day);
  return code;
}

Capture read_capture(std::filesystem::path path, bool with_place) {
  path = gst::files_of(path).front();
  std::error_code missing;
  // What is read from a pipe is gone.
  if (!std::filesystem::is_regular_file(path, missing)) return {};
  std::ifstream file(path, std::ios::binary);
  const std::uint64_t size = std::filesystem::file_size(path, missing);
  const std::optional<TiffTags> exif = read_exif(file);
  Capture capture = exif ? capture_in_exif(*exif) : capture_in_movie(file, size);
  if (capture.model.empty()) {
    capture.model = recordings::insta360_model(file);
    if (!capture.model.empty()) capture.make = "Insta360";
  }
  for (std::string* name : {&capture.make, &capture.model}) {
    constexpr std::size_t longest_name = 128;
    *name =
        gst::take_string(g_strstrip(g_utf8_make_valid(name->substr(0, longest_name).c_str(), -1)));
  }
  if (!with_place) capture.exif.gps.clear();
  if (const auto& place = capture.place;
      !with_place ||
      (place && !(std::abs(place->latitude) <= 90 && std::abs(place->longitude) <= 180 &&
                  std::abs(place->altitude.value_or(0)) < 1e6))) {
    capture.place.reset();
  }
  return capture;
}

}  // namespace seamline::tags
