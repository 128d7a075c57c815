#include "tools/steady/smoothing.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace seamline::steady {
namespace {

/// Of the kernel exp(-|t| / tau), whose variance is 2 tau^2.
constexpr int passes = 3;

std::vector<double> product(std::span<const double> a, std::span<const double> b) {
  std::vector<double> result(a.size());
  std::ranges::transform(a, b, result.begin(), std::multiplies());
  return result;
}

}  // namespace

Smoother::Smoother(std::vector<double> times, std::vector<double> weights, double sigma,
                   double ridge)
    : times_(std::move(times)), weights_(std::move(weights)), decays_(times_.size()) {
  // Keeps a lone value's slope at 0, above the rounding of the squares of a day's seconds.
  constexpr double least_variance = 1e-5;
  const double tau = sigma / std::sqrt(2.0 * passes);
  for (std::size_t i = times_.size(); i-- > 0;) {
    if (i > 0) decays_[i] = std::exp((times_[i - 1] - times_[i]) / tau);
    times_[i] -= times_[0];
  }
  totals_ = blurred(std::vector<double>(times_.size(), 1));
  mean_times_ = blurred(times_);
  variances_ = blurred(product(times_, times_));
  for (std::size_t i = 0; i < times_.size(); ++i) {
    totals_[i] = std::max(totals_[i], 1e-300);
    mean_times_[i] /= totals_[i];
    variances_[i] = ridge + std::max(variances_[i] / totals_[i] - mean_times_[i] * mean_times_[i],
                                     least_variance);
  }
}

std::vector<double> Smoother::blurred(std::vector<double> values) const {
  values = product(values, weights_);
  std::vector<double> earlier(values.size());
  for (int pass = 0; pass < passes; ++pass) {
    for (std::size_t i = 1; i < values.size(); ++i)
      earlier[i] = decays_[i] * (earlier[i - 1] + values[i - 1]);
    double later = 0;
    for (std::size_t i = values.size(); i-- > 0;) {
      later += values[i];
      values[i] = earlier[i] + later;
      later *= decays_[i];
    }
  }
  return values;
}

std::vector<double> Smoother::smoothed(std::span<const double> values) const {
  std::vector<double> result = blurred({values.begin(), values.end()});
  const std::vector<double> moments = blurred(product(values, times_));
  for (std::size_t i = 0; i < result.size(); ++i) {
    const double mean = result[i] / totals_[i];
    const double slope = (moments[i] / totals_[i] - mean * mean_times_[i]) / variances_[i];
    result[i] = mean + slope * (times_[i] - mean_times_[i]);
  }
  return result;
}

}  // namespace seamline::steady
