#pragma once

#include <optional>
#include <vector>

#include "core/rig/field.h"

namespace seamline::play {

/// Degrees above the field in which a ball may fly.
inline constexpr int headroom = 14;

/// Tells the ground that the game is played on from the rest: by the rig's field, or else by what
/// it learns. A place counts if those who run there are often part of the main play. On the next
/// pitch, or on a footpath, they seldom are.
class PlayArea {
 public:
  explicit PlayArea(const std::vector<Bearing>& field);

  [[nodiscard]] bool is_given() const { return field_.has_value(); }
  /// From 0 outside to 1 inside.
  [[nodiscard]] double weight_at(const Bearing& foot) const;
  /// Someone ran here for `seconds`, and was in the main play by this share.
  void learn(const Bearing& foot, double seconds, double share);
  /// True if it is well outside a field that is given, and not flying over it.
  [[nodiscard]] bool is_out_of_play(const Bearing& ball) const;

 private:
  struct Cell {
    float running = 0;  ///< Seconds.
    float playing = 0;
  };

  std::optional<Field> field_;
  std::vector<Cell> cells_;
};

}  // namespace seamline::play
