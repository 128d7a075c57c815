#pragma once

#include <filesystem>
#include <optional>

#include "tools/steady/sensor_track.h"

namespace seamline::steady {

struct RecordedImu {
  TelemetryFormat format;
  Imu imu;
};

/// Reads a file's sensors, or those of a folder or playlist of chapters, between two times of the
/// whole recording. Nothing if there are none there. An error names the damaged file.
std::optional<RecordedImu> read_imu(const std::filesystem::path& recording, double start,
                                    double end);

}  // namespace seamline::steady
