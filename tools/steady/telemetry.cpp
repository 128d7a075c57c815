#include "tools/steady/telemetry.h"

#include "core/runtime/arguments.h"
#include "tools/steady/formats.h"

namespace seamline::steady {

const char* name_of(TelemetryFormat format) {
  return format == TelemetryFormat::gpmf   ? "GPMF"
         : format == TelemetryFormat::camm ? "CAMM"
                                           : "Insta360";
}

std::optional<TelemetryFormat> read_telemetry(std::istream& file, const OnReading& on_reading) {
  // Far past the range of any camera's sensors, and the length of any recording.
  constexpr double largest_value = 1e4;
  constexpr double latest_time = 1e7;
  const OnReading checked = [&](const Reading& reading) {
    if (!(length(reading.value) < largest_value)) refuse("a reading is out of all range");
    if (!(std::abs(reading.time) < latest_time)) refuse("a reading's time is out of all range");
    on_reading(reading);
  };
  if (read_insta360_imu(file, checked)) return TelemetryFormat::insta360;
  if (read_gpmf(file, checked)) return TelemetryFormat::gpmf;
  if (read_camm(file, checked)) return TelemetryFormat::camm;
  return std::nullopt;
}

}  // namespace seamline::steady
