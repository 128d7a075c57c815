#pragma once

#include <optional>
#include <span>

namespace seamline::sync {

struct Lag {
  int samples;       ///< Where `part` starts within the other sound; negative if before it.
  double clearness;  ///< The peak over the highest that is no echo of it.
};

/// The peak of two sounds' correlation with every frequency counting alike (GCC-PHAT), so that hum
/// and wind do not decide. None if no peak stands out. `echoes` samples beside it are passed over.
std::optional<Lag> find_lag(std::span<const float> whole, std::span<const float> part, int echoes);

}  // namespace seamline::sync
