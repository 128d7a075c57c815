// A reader for each format of telemetry. Each returns false for a file that has none of its own.
#pragma once

#include "tools/steady/telemetry.h"

namespace seamline::steady {

bool read_gpmf(std::istream& file, const OnReading& on_reading);
bool read_camm(std::istream& file, const OnReading& on_reading);
bool read_insta360_imu(std::istream& file, const OnReading& on_reading);

}  // namespace seamline::steady
