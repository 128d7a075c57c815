// What the stages of the analysis have in common.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "kernels/runtime/due_rows.h"

namespace seamline {

/// The frame that a stage is run on.
struct AnalysedFrame {
  double seconds;
  bool converging;  ///< Whole steps are taken, with no smoothing.
  /// Of the strips. Elsewhere the searches keep what they found last.
  kernels::DueRows searched{};
  /// Those, and what the searches add: where else their results moved.
  kernels::DueRows changed{};
};

/// A stage's two results: the one in force, which frames are drawn with, and the one being found.
/// Another thread or stream may fill the second until apply().
template <class Value>
class Results {
 public:
  /// For allocating them.
  std::array<Value, 2>& both() { return values_; }

  /// Null until one has been applied.
  [[nodiscard]] const Value* in_force() const { return seconds_ ? &values_[in_force_] : nullptr; }
  /// The time of the frame that it was found in.
  [[nodiscard]] std::optional<double> seconds() const { return seconds_; }

  /// The one to fill, from a frame of this time.
  Value& next(double seconds) {
    next_seconds_ = seconds;
    return values_[1 - in_force_];
  }
  /// Puts that in force. False if there is none.
  bool apply() {
    if (!next_seconds_) return false;
    seconds_ = std::exchange(next_seconds_, std::nullopt);
    in_force_ = 1 - in_force_;
    return true;
  }
  void clear() { seconds_ = next_seconds_ = std::nullopt; }

  /// The share of a change that an exponential filter of this time constant takes at the frame.
  [[nodiscard]] float rate_at(const AnalysedFrame& frame, double time_constant) const {
    if (frame.converging || !seconds_) return 1;
    return static_cast<float>(-std::expm1(-std::abs(frame.seconds - *seconds_) / time_constant));
  }

 private:
  std::array<Value, 2> values_;
  int in_force_ = 0;
  std::optional<double> seconds_;
  std::optional<double> next_seconds_;
};

}  // namespace seamline
