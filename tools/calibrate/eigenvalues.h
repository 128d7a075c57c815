#pragma once

#include <opencv2/core.hpp>

namespace seamline::calibration {

/// V f(L) V' of a symmetric matrix, where f takes an eigenvalue and the larger one.
template <class Function>
cv::Matx22d with_eigenvalues(const cv::Matx22d& matrix, const Function& function) {
  cv::Vec2d values;
  cv::Matx22d vectors;
  cv::eigen(matrix, values, vectors);
  return vectors.t() *
         cv::Matx22d::diag({function(values[0], values[0]), function(values[1], values[0])}) *
         vectors;
}

}  // namespace seamline::calibration
