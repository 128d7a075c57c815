// A team of one thread. seam/steps.h says what a team does.
#pragma once

#include <array>

namespace seamline::kernels {

struct SerialTeam {
  template <class Visit>
  void each(int count, Visit visit) const {
    for (int i = 0; i < count; ++i) visit(i);
  }

  template <int n, class Add>
  [[nodiscard]] std::array<float, n> sum(int count, Add add) const {
    std::array<float, n> sums{};
    for (int i = 0; i < count; ++i) add(i, sums);
    return sums;
  }
};

}  // namespace seamline::kernels
