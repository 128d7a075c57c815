#include "tools/steady/recorded_imu.h"

#include <fstream>

#include "core/rig/recordings/lens_files.h"
#include "core/runtime/arguments.h"
#include "gst/input/chapter.h"
#include "gst/input/chapter_list.h"

namespace seamline::steady {
namespace {

/// An Insta360 camera writes its trailer into either file of a pair.
std::optional<TelemetryFormat> read_either_lens(const std::filesystem::path& path,
                                                const OnReading& on_reading) {
  for (const auto& name : {std::optional(path), other_lens_of(path)}) {
    if (!name) continue;
    std::ifstream file(*name, std::ios::binary);
    try {
      if (const auto format = read_telemetry(file, on_reading)) return format;
    } catch (const Error& error) {
      refuse("The telemetry of " + name->string() + " is damaged: " + error.what());
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<RecordedImu> read_imu(const std::filesystem::path& recording, double start,
                                    double end) {
  const std::vector<std::filesystem::path> files = gst::files_of(recording);
  Imu imu(start, end);
  std::optional<TelemetryFormat> format;
  double chapter_start = 0;
  for (const std::filesystem::path& file : files) {
    double chapter_end = end;
    if (&file != &files.back()) {
      const gst::Chapter::Extent extent = gst::Chapter({file, 1}).measure();
      chapter_end =
          chapter_start + 1e-9 * static_cast<double>(extent.tracks[0].end - extent.tracks[0].start);
    }
    const auto take = [&](const Reading& reading) {
      (reading.sensor == Sensor::gyro ? imu.gyro : imu.accelerometer)
          .add(chapter_start + reading.time, reading.value);
    };
    if (chapter_end > start) {
      if (const auto found = read_either_lens(file, take)) format = found;
    }
    chapter_start = chapter_end;
    if (chapter_start >= end) break;
  }
  if (!format || (imu.gyro.empty() && imu.accelerometer.empty())) return std::nullopt;
  return RecordedImu{*format, std::move(imu)};
}

}  // namespace seamline::steady
