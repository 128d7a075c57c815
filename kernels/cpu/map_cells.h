// A camera's maps have fine detail only beside a seam: a band or a disparity is blurred in
// proportion to its distance from there. So the CPU works out the coarse nodes first. In the cells
// between them it works out the other nodes near a seam, and interpolates them elsewhere.
#pragma once

#include <algorithm>

#include "kernels/seam/bands.h"

namespace seamline::kernels {

/// The nodes from a coarse one up to the next, to the right and below.
class MapCell {
 public:
  MapCell(const CameraNodes& nodes, int column, int row)
      : nodes_(nodes),
        columns_{column, std::min(column + 1, nodes.rays.width - 1)},
        rows_{row, std::min(row + 1, nodes.rays.height - 1)} {}

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float3 direction() const {
    return nodes_.rays.row<const Float4>(rows_[0])[columns_[0]].xyz();
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool is_stale() const {
    return std::ranges::any_of(corners<std::uint8_t>(nodes_.stale, 1), std::identity{});
  }

  /// Whether it lies twice its own size past `inside`, or is past `outside` even if the seam bends
  /// between its corners. Those are radians from the seam, on the camera's side and on the other.
  [[nodiscard]] SEAMLINE_HOST_DEVICE bool is_clear_of_seams(float seam_range, float inside,
                                                            float outside) const {
    const auto [low, high] =
        std::ranges::minmax(corners<std::uint16_t>(nodes_.seam, nodes_.seam_subdivision));
    const float least = (low / 65535.0F - field_zero) * 2 * seam_range;
    const float most = (high / 65535.0F - field_zero) * 2 * seam_range;
    const float size = greater(most - least, nodes_.step / 2);
    return least > inside + 2 * size || most < -outside - size / 2;
  }

  /// Calls visit(x, y) for its nodes but the coarse one.
  template <class Visit>
  SEAMLINE_HOST_DEVICE void for_each_node(int subdivision, Visit visit) const {
    const int left = columns_[0] * subdivision;
    const int top = rows_[0] * subdivision;
    for (int y = top; y < greater(rows_[1] * subdivision, top + 1); ++y) {
      for (int x = y == top ? left + 1 : left; x < greater(columns_[1] * subdivision, left + 1);
           ++x)
        visit(x, y);
    }
  }

  /// Fills those nodes from its corners.
  template <int channels>
  SEAMLINE_HOST_DEVICE void interpolate(const PlaneView& plane, int subdivision) const {
    using Codes = std::array<std::uint16_t, channels>;
    using Values = std::array<float, channels>;
    const auto known = corners<Codes>(plane, subdivision);
    if (known[0] == known[1] && known[0] == known[2] && known[0] == known[3]) {
      for_each_node(subdivision, [&](int x, int y) { plane.row<Codes>(y)[x] = known[0]; });
      return;
    }
    const float share = 1.0F / subdivision;
    Values first, across, down, twist;
    for (int c = 0; c < channels; ++c) {
      first[c] = known[0][c] + 0.5F;
      across[c] = (known[1][c] - known[0][c]) * share;
      down[c] = (known[2][c] - known[0][c]) * share;
      twist[c] = (known[3][c] - known[2][c] - known[1][c] + known[0][c]) * share * share;
    }
    for_each_node(subdivision, [&](int x, int y) {
      const auto i = static_cast<float>(x - columns_[0] * subdivision);
      const auto j = static_cast<float>(y - rows_[0] * subdivision);
      Codes codes;
      for (int c = 0; c < channels; ++c) {
        codes[c] = static_cast<std::uint16_t>(
            static_cast<int>(first[c] + down[c] * j + (across[c] + twist[c] * j) * i));
      }
      plane.row<Codes>(y)[x] = codes;
    });
  }

 private:
  template <class Element>
  [[nodiscard]] SEAMLINE_HOST_DEVICE std::array<Element, 4> corners(const PlaneView& plane,
                                                                    int subdivision) const {
    const auto at = [&](int i, int j) {
      return plane.row<const Element>(rows_[j] * subdivision)[columns_[i] * subdivision];
    };
    return {at(0, 0), at(1, 0), at(0, 1), at(1, 1)};
  }

  const CameraNodes& nodes_;
  std::array<int, 2> columns_;
  std::array<int, 2> rows_;
};

// For each of the two steps: how finely it subdivides a camera's coarse nodes, whether it needs a
// cell at all, and the filling of one that is smooth. That is false for any other.

inline int subdivision_of(const GeometryStep& step, int camera) {
  return step.map.cameras[camera].seam_subdivision;
}

SEAMLINE_HOST_DEVICE bool needs(const GeometryStep& step, const MapCell& cell) {
  return !step.shown_within || cell.is_stale();
}

SEAMLINE_HOST_DEVICE bool fill_if_smooth(const GeometryStep& step, int camera,
                                         const MapCell& cell) {
  if (!cell.is_clear_of_seams(step.map.seam_range, step.exact_within, step.exact_within))
    return false;
  const CameraNodes& nodes = step.map.cameras[camera];
  cell.interpolate<1>(nodes.seam, nodes.seam_subdivision);
  if (step.disparities.count > 0) cell.interpolate<2>(nodes.shift, nodes.seam_subdivision);
  return true;
}

inline int subdivision_of(const BandStep& step, int camera) {
  return step.bands[camera].subdivision;
}

SEAMLINE_HOST_DEVICE bool needs(const BandStep& step, const MapCell& cell) {
  return step.shown.count == 0 || step.shown.holds(cell.direction());
}

SEAMLINE_HOST_DEVICE bool fill_if_smooth(const BandStep& step, int camera, const MapCell& cell) {
  if (step.show != BandStep::Show::blend ||
      !cell.is_clear_of_seams(step.map.seam_range, 0, step.first_width))
    return false;
  cell.interpolate<4>(step.bands[camera].plane, step.bands[camera].subdivision);
  return true;
}

}  // namespace seamline::kernels
