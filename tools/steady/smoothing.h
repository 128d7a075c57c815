#pragma once

#include <span>
#include <vector>

namespace seamline::steady {

/// Smooths series that share their times and weights, with no lag, even at their ends.
///
/// It is local linear regression: each value is that of the line which best fits its neighbours.
/// The kernel is nearly Gaussian, and the time taken does not depend on its width.
class Smoother {
 public:
  /// `sigma` is the kernel's standard deviation in seconds. `ridge`, in seconds squared, is added
  /// to the variance of the times, and holds the lines' slopes back.
  Smoother(std::vector<double> times, std::vector<double> weights, double sigma, double ridge = 0);

  [[nodiscard]] std::vector<double> smoothed(std::span<const double> values) const;

 private:
  /// The kernel's weighted sum about each time.
  [[nodiscard]] std::vector<double> blurred(std::vector<double> values) const;

  std::vector<double> times_;
  std::vector<double> weights_;
  std::vector<double> decays_;  ///< From the time before.
  std::vector<double> totals_;
  std::vector<double> mean_times_;
  std::vector<double> variances_;
};

}  // namespace seamline::steady
