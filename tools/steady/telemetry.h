// The gyros and accelerometers that cameras record beside their pictures.
#pragma once

#include <functional>
#include <istream>
#include <optional>

#include "kernels/geometry/vector.h"

namespace seamline::steady {

using kernels::Double3;

inline constexpr double standard_gravity = 9.80665;

enum class Sensor { gyro, accelerometer };

/// In the axes that the format documents for the camera: x right, y down, z forward. A gyro gives
/// radians a second, as a right hand turns. An accelerometer gives m/s², and at rest points up.
struct Reading {
  Sensor sensor = Sensor::gyro;
  double time = 0;  ///< Seconds from the file's first frame.
  Double3 value{};
};

using OnReading = std::function<void(const Reading&)>;

enum class TelemetryFormat { gpmf, camm, insta360 };

const char* name_of(TelemetryFormat format);

/// Gives each sensor's readings in the file's order, and keeps none. Returns nothing for a file
/// with no telemetry, and throws if it is damaged.
std::optional<TelemetryFormat> read_telemetry(std::istream& file, const OnReading& on_reading);

}  // namespace seamline::steady
