#pragma once

#include <deque>
#include <optional>

#include "tools/steady/telemetry.h"

namespace seamline::steady {

/// A sensor's readings over a stretch of time, as their integrals over equal steps. Its size
/// depends on that stretch alone, however fast the sensor is.
class SensorTrack {
 public:
  /// In seconds. Readings outside are passed over.
  SensorTrack(double start, double end, double step) : start_(start), end_(end), step_(step) {}

  /// The value runs straight from the last reading to this one, unless they are far apart.
  void add(double time, const Double3& value);
  [[nodiscard]] bool empty() const { return steps_.empty(); }

  /// Each gives nothing unless readings cover half of the interval.
  [[nodiscard]] std::optional<Double3> mean(double from, double to) const;
  /// The rotation that these rates, less a bias, make in the sensor's own axes. `hand` is -1
  /// if those are left-handed, and otherwise 1.
  [[nodiscard]] std::optional<kernels::Axes> turn(double from, double to, const Double3& bias,
                                                  double hand) const;

 private:
  struct Step {
    kernels::Float3 integral{};
    float seconds = 0;
  };

  /// Calls `visit` with each step's mean and its seconds inside the interval. Returns their sum.
  template <class Visit>
  double for_steps(double from, double to, const Visit& visit) const;

  double start_;
  double end_;
  double step_;
  std::deque<Step> steps_;
  std::optional<double> last_time_;
  Double3 last_value_{};
};

/// A camera's two sensors, on its own timeline.
struct Imu {
  /// A shake of 10 Hz needs the gyro's steps. Only gravity is wanted of the accelerometer.
  Imu(double start, double end) : gyro(start, end, 0.004), accelerometer(start, end, 0.02) {}

  SensorTrack gyro;
  SensorTrack accelerometer;
};

}  // namespace seamline::steady
