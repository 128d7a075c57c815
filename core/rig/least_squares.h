#pragma once

#include <array>

namespace seamline {

/// Linear least squares with a few unknowns, by the normal equations.
template <int unknowns>
class LeastSquares {
 public:
  using Numbers = std::array<double, unknowns>;

  /// One observation: the sum of each term times its unknown should be `value`.
  void add(const Numbers& terms, double value, double weight = 1) {
    for (int i = 0; i < unknowns; ++i) {
      for (int j = 0; j < unknowns; ++j) rows_[i][j] += weight * terms[i] * terms[j];
      rows_[i][unknowns] += weight * terms[i] * value;
    }
  }

  /// The unknowns from `count` on are held at 0.
  [[nodiscard]] Numbers solve(int count = unknowns) const {
    auto rows = rows_;
    // Normal equations need no pivoting.
    for (int i = 0; i < count; ++i) {
      for (int other = 0; other < count; ++other) {
        const double factor = other == i ? 0 : rows[other][i] / rows[i][i];
        for (int j = 0; j <= unknowns; ++j) rows[other][j] -= factor * rows[i][j];
      }
    }
    Numbers solution{};
    for (int i = 0; i < count; ++i) solution[i] = rows[i][unknowns] / rows[i][i];
    return solution;
  }

 private:
  std::array<std::array<double, unknowns + 1>, unknowns> rows_{};
};

}  // namespace seamline
