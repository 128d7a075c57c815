// Where the strips are worth a new search.
//
// While two cameras agree as well as they did, the last findings still hold, however the rig or the
// scene moves. A near thing that moves makes them disagree at its edges.
#pragma once

#include "kernels/seam/strips.h"

namespace seamline::kernels {

/// Samples how far the cameras disagree in each cell, beyond what noise explains.
struct SampleDisagreement {
  static constexpr int cell = 4;

  StripPictures pictures;
  PlaneView cells;

  SEAMLINE_HOST_DEVICE void operator()(int column, int row, int /*layer*/) const {
    // A quarter of it, staggered so that no straight edge runs between the samples.
    const int x = column * cell + row % 2 * 2;
    const int y = row * cell + column % 2 * 2;
    const auto [red, green, blue, seen] = pictures.difference(pictures.atlas.strip_at(y), x, y);
    cells.row<float>(row)[column] = beyond_noise({std::abs(red), std::abs(green), std::abs(blue)});
  }
};

/// Picks the sections around each square of cells whose disagreement has changed, and those whose
/// turn it is anyway. A square is as high as a section.
struct PickSections {
  static constexpr int cells_across = (1 << DueRows::section_level) / SampleDisagreement::cell;

  Atlas atlas;
  ConstPlaneView cells;
  PlaneView squares;  ///< Each one's mean when it last counted as changed.
  int first_in_turn;
  int in_turn;  ///< So many sections, going round. With all of them, `squares` is not read.
  std::array<DueRows, 2> picked;

  SEAMLINE_HOST_DEVICE void operator()(int column, int section, int /*layer*/) const {
    float mean = 0;
    SEAMLINE_UNROLL
    for (int i = 0; i < cells_across * cells_across; ++i) {
      mean += cells.row<const float>(section * cells_across +
                                     i / cells_across)[column * cells_across + i % cells_across];
    }
    mean *= 1.0F / (cells_across * cells_across);
    float& last = squares.row<float>(section)[column];
    // An edge of a third of full contrast, a pixel out of line, gives twice this.
    constexpr float least_change = 0.007F;
    const bool changed = in_turn == squares.height || std::abs(mean - last) > least_change;
    const bool has_turn = (section - first_in_turn + squares.height) % squares.height < in_turn;
    if (changed) last = mean;
    if (!changed && !has_turn) return;
    const int y = section << DueRows::section_level;
    const int reach = changed ? 1 << DueRows::section_level : 0;
    for (const DueRows& rows : picked) atlas.strip_at(y).make_due(rows, y - reach, y + reach);
  }
};

}  // namespace seamline::kernels
