#include "core/stitch/play/play_area.h"

#include <algorithm>

namespace seamline::play {
namespace {

/// Degrees outside the field that count too: about what a foot's place may be out by.
constexpr double field_margin = 0.12;
/// Degrees beyond the field from which a ball is still thrown in.
constexpr int out_margin = 3;

/// Cells are 5 degrees wide, and each row is 12% nearer than the last.
constexpr int area_columns = 72;
constexpr int area_rows = 36;
constexpr double row_ratio = 1.12;
/// Seconds of running. A place starts as inside, and remembers no more than the second number.
constexpr double prior_seconds = 1;
constexpr float remembered_seconds = 60;
/// The shares of the main play between which a place goes from outside to inside.
constexpr double outside_share = 0.04;
constexpr double inside_share = 0.25;

int area_cell_of(const Bearing& foot) {
  const int column = static_cast<int>((std::remainder(foot.yaw, 360) + 180) / 360 * area_columns);
  const int row =
      static_cast<int>(std::log(std::max(-foot.pitch / 1.5, 1.0)) / std::log(row_ratio));
  return std::min(row, area_rows - 1) * area_columns + column % area_columns;
}

}  // namespace

PlayArea::PlayArea(const std::vector<Bearing>& field) {
  if (field.empty()) {
    cells_.resize(area_columns * area_rows);
  } else {
    field_.emplace(field);
  }
}

double PlayArea::weight_at(const Bearing& foot) const {
  if (field_) {
    const kernels::Double3 direction = direction_of(foot);
    return field_->contains(direction) ||
                   field_->distance_to_edge(direction) < kernels::radians(field_margin)
               ? 1
               : 0;
  }
  if (foot.pitch > 0) return 0;
  const Cell& cell = cells_[area_cell_of(foot)];
  const double share =
      (cell.playing + prior_seconds * inside_share) / (cell.running + prior_seconds);
  // Never 0, so that a place can be won back.
  return std::clamp((share - outside_share) / (inside_share - outside_share), 0.05, 1.0);
}

bool PlayArea::is_out_of_play(const Bearing& ball) const {
  if (!field_) return false;
  for (int below = -out_margin; below <= headroom; ++below) {
    if (field_->contains(direction_of({ball.yaw, ball.pitch - below}))) return false;
  }
  return field_->distance_to_edge(direction_of(ball)) > kernels::radians(out_margin);
}

void PlayArea::learn(const Bearing& foot, double seconds, double share) {
  if (field_) return;
  Cell& cell = cells_[area_cell_of(foot)];
  const float kept = remembered_seconds / std::max(cell.running, remembered_seconds);
  cell = {static_cast<float>(cell.running * kept + seconds),
          static_cast<float>(cell.playing * kept + seconds * share)};
}

}  // namespace seamline::play
