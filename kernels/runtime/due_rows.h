// Which rows of a picture a job has to work on. Only the back end knows, so the host never waits.
#pragma once

#include "kernels/geometry/vector.h"

namespace seamline::kernels {

/// Rows are due in sections of 16. Rounds count up from 1, so nothing has to be cleared.
struct DueRows {
  static constexpr int section_level = 4;

  int* rounds = nullptr;  ///< The last in which each section was due. Null if all are.
  int sections = 0;
  int round = 0;

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool has_section(int section) const {
    return rounds == nullptr || rounds[section] == round;
  }

  /// Both ends count, and may lie outside the picture.
  [[nodiscard]] SEAMLINE_HOST_DEVICE bool has_any(int first_row, int last_row) const {
    bool found = rounds == nullptr;
    const int last = lesser(last_row >> section_level, sections - 1);
    for (int i = greater(first_row, 0) >> section_level; i <= last; ++i) found |= has_section(i);
    return found;
  }

  /// Many threads may add the same one.
  SEAMLINE_HOST_DEVICE void add_section(int section) const {
    if (rounds == nullptr) return;
#ifdef __CUDA_ARCH__
    rounds[section] = round;
#else
    __atomic_store_n(rounds + section, round, __ATOMIC_RELAXED);
#endif
  }
};

}  // namespace seamline::kernels
