// Makes the grids that kernels/stereo/resampling.h reads.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "core/runtime/backend.h"
#include "kernels/stereo/resampling.h"

namespace seamline {

/// A grid in host memory.
template <int channels>
class HostGrid {
 public:
  using Grid = kernels::CellGrid<channels>;
  using Values = std::optional<std::array<double, channels>>;

  /// values_at(pixel) gives the Values, in the grid's steps. It has none where a lens has none.
  template <class Function>
  HostGrid(int width, int height, Function values_at) : columns_(Grid::nodes_for(width)) {
    for (int row = 0; row < Grid::nodes_for(height); ++row) {
      for (int column = 0; column < columns_; ++column) {
        add(values_at(kernels::Double2{1.0 * Grid::cell * column, 1.0 * Grid::cell * row}));
      }
    }
  }

  /// False if a corner of the pixel's cell has no values.
  [[nodiscard]] bool is_known(int x, int y) const {
    const int i = y / Grid::cell * columns_ + x / Grid::cell;
    return known_[i] && known_[i + 1] && known_[i + columns_] && known_[i + columns_ + 1];
  }
  [[nodiscard]] Grid view() const { return {nodes_.data(), columns_}; }
  [[nodiscard]] std::span<const typename Grid::Node> nodes() const { return nodes_; }

 private:
  void add(const Values& values) {
    const auto fits = [](double value) { return std::abs(value) < Grid::largest; };
    known_.push_back(values && std::ranges::all_of(*values, fits));
    auto& node = nodes_.emplace_back();
    if (!values || !known_.back()) return;
    std::ranges::transform(*values, node.values.begin(),
                           [](double value) { return static_cast<int>(std::lround(value)); });
  }

  int columns_;
  std::vector<typename Grid::Node> nodes_;
  std::vector<bool> known_;
};

/// A copy in a back end's memory.
template <int channels>
class OwnedGrid {
 public:
  OwnedGrid() = default;
  OwnedGrid(const HostGrid<channels>& grid, Stream stream)
      : nodes_(grid.nodes(), stream), columns_(grid.view().columns) {}

  [[nodiscard]] kernels::CellGrid<channels> view() const { return {nodes_.data(), columns_}; }

 private:
  Array<typename kernels::CellGrid<channels>::Node> nodes_;
  int columns_ = 0;
};

/// A pixel as the values of a PositionGrid.
inline HostGrid<2>::Values grid_position(const std::optional<kernels::Double2>& pixel) {
  if (!pixel) return std::nullopt;
  return std::array{pixel->x * kernels::position_steps, pixel->y * kernels::position_steps};
}

}  // namespace seamline
