#pragma once

#include <cstdint>
#include <vector>

namespace seamline::gst {

struct FrameRate {
  int frames = 0;  ///< In so many seconds. 0 if it is unknown.
  int seconds = 1;

  [[nodiscard]] double per_second() const { return 1.0 * frames / seconds; }
  /// Nanoseconds from one frame to the next, or 0.
  [[nodiscard]] std::int64_t step() const {
    return frames > 0 ? std::int64_t{1'000'000'000} * seconds / frames : 0;
  }
};

/// The rate of the usual step between these timestamps, which are nanoseconds in any order. Holes
/// do not count. Of the rates that their rounding allows, it is a whole one or one of NTSC's if it
/// can be. `stated`, from the headers, breaks ties, and is the result if there is no step.
FrameRate usual_rate(std::vector<std::int64_t> times, FrameRate stated);

}  // namespace seamline::gst
