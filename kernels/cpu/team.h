// A team of one thread. seam/steps.h says what a team does.
#pragma once

#include <array>
#include <cstring>

namespace seamline::kernels {

struct SerialTeam {
  template <class Visit>
  void each(int count, Visit visit) const {
    for (int i = 0; i < count; ++i) visit(i);
  }

  template <int count, class Visit>
  void in_turn(int steps, Visit visit) const {
    for (int step = 0; step < steps; ++step) each(count, [&](int i) { visit(step, i); });
  }

  template <class From>
  void fetch(int count, void* to, From from) const {
    for (int i = 0; i < count; ++i) std::memcpy(static_cast<char*>(to) + 16 * i, from(i), 16);
  }

  template <int n, class Add>
  [[nodiscard]] std::array<float, n> sum(int count, Add add) const {
    std::array<float, n> sums{};
    for (int i = 0; i < count; ++i) add(i, sums);
    return sums;
  }
};

}  // namespace seamline::kernels
