// Adaptive seams: the cheapest path along each strip, by dynamic programming.
//
// A path crosses lines of cells that lie across the fixed seam, and has an offset on each. The
// middle offset is the fixed seam's.
#pragma once

#include "kernels/seam/strips.h"

namespace seamline::kernels {

inline constexpr int path_cell = 4;
inline constexpr int path_offsets = 64;
inline constexpr int home_offset = path_offsets / 2;

struct PathLine {
  int strip;
  int column, row;  ///< The home offset's cell.
  int first, last;  ///< The offsets that the seam may take; the home offset is one.
  float slope;      ///< What the first camera's margin gains with each offset.
};

struct PathPoint {
  int offset;
  float margin;  ///< The first camera's fixed margin there.
};

/// How far the cameras disagree in each offset of each line, beyond what noise explains.
struct DisagreementStep {
  /// Radians of disparity, over that of its surroundings, at which a thing counts as near.
  static constexpr float standing_out = 0.025F;

  StripPictures pictures;
  const PathLine* lines;
  float* costs;

  SEAMLINE_HOST_DEVICE void operator()(int offset, int index, int /*layer*/) const {
    const PathLine& line = lines[index];
    const Strip& strip = pictures.atlas.strips[line.strip];
    const int x = (line.column + (strip.sideways ? 0 : offset - home_offset)) * path_cell;
    const int y = (line.row + (strip.sideways ? offset - home_offset : 0)) * path_cell;
    float cost = 0;
    if (x >= 0 && x < pictures.atlas.width && y >= strip.top && y < strip.top + strip.rows) {
      const auto size_of = [](const StripPictures::Comparison& comparison) {
        const Float3& d = comparison.mean_size;
        return greater(greater(greater(d.x, d.y), d.z) - 0.04F, 0.0F);
      };
      const auto plain = pictures.compare(strip, x, y, path_cell, false);
      cost = size_of(plain);
      if (pictures.disparities.count > 0) {
        // What had to be moved to agree is near, and better left to one camera all the same.
        const auto aligned = pictures.compare(strip, x, y, path_cell, true);
        const Float2 middle{x + path_cell / 2.0F, y + path_cell / 2.0F};
        const Pyramid& found = pictures.disparities;
        const float relief = (found.read<Float2>(strip, 0, middle).x -
                              found.read<Float2>(strip, found.count - 1, middle).x) *
                             strip.step.x;
        cost = cost / 2 + size_of(aligned) + 0.2F * (plain.share - aligned.share > 0.5F) +
               0.4F * smoothstep(relief / standing_out - 0.3F);
      }
    }
    costs[index * path_offsets + offset] = cost;
  }
};

/// Widens what costs much, since it will have moved by the time that the path is used, and adds
/// the costs of leaving the fixed seam and the last path.
struct DilateCost {
  const Strip* strips;
  const PathLine* lines;
  const float* costs;
  const PathPoint* before;  ///< May be null.
  float* dilated_costs;

  SEAMLINE_HOST_DEVICE void operator()(int offset, int index, int /*layer*/) const {
    const PathLine& line = lines[index];
    float& dilated = dilated_costs[index * path_offsets + offset];
    dilated = 1e6F;
    if (offset < line.first || offset > line.last) return;
    const Strip& strip = strips[line.strip];
    float worst = 0;
    for (int j = -3; j <= 3; ++j) {
      const int own = index - strip.first_line + j;
      const int other =
          strip.first_line + (strip.closed && !strip.sideways ? (own + strip.lines) % strip.lines
                                                              : clamped(own, 0, strip.lines - 1));
      for (int i = -6; i <= 6; ++i) {
        const float nearness = 1 - (i * i + 2 * j * j) * (1.0F / 56);
        worst = greater(
            worst,
            nearness * costs[other * path_offsets + clamped(offset + i, 0, path_offsets - 1)]);
      }
    }
    dilated = worst + 0.0005F * std::abs(offset - home_offset);
    if (before != nullptr && offset != before[index].offset) dilated += 0.012F;
  }
};

/// Finds one strip's path.
struct FindSeamPath {
  const Strip* strips;
  const PathLine* lines;
  const float* dilated_costs;
  std::int8_t* backpointers;  ///< Work memory: twice as many as the tolls.
  PathPoint* path;

  struct Shared {
    std::array<std::array<float, path_offsets>, 2> totals;
  };

  template <class Team>
  SEAMLINE_HOST_DEVICE void operator()(Team& team, int index, Shared& shared) const {
    const Strip& strip = strips[index];
    const int count = strip.lines;
    const int first = strip.first_line;
    if (count == 0) return;
    // A loop is cut open with a run-up at both ends, so that the path meets itself.
    const bool loop = strip.closed && !strip.sideways;
    const int run_up = loop ? lesser(count / 2, 48) : 0;
    const int steps = count + 2 * run_up;
    std::int8_t* own_backpointers = backpointers + 2 * first * path_offsets;

    team.each(path_offsets, [&](int offset) { shared.totals[0][offset] = 0; });
    for (int step = 0; step < steps; ++step) {
      const float* line = dilated_costs + (first + (step - run_up + count) % count) * path_offsets;
      team.each(path_offsets, [&](int offset) {
        const float dilated = line[offset];
        const auto& totals = shared.totals[step % 2];
        float least = totals[offset];
        int turn = 0;
        for (const int move : {-1, 1, -2, 2}) {
          const float total =
              totals[clamped(offset + move, 0, path_offsets - 1)] + 0.008F * move * move;
          if (total < least)
            least = total, turn = clamped(offset + move, 0, path_offsets - 1) - offset;
        }
        shared.totals[1 - step % 2][offset] = least + dilated;
        own_backpointers[step * path_offsets + offset] = static_cast<std::int8_t>(turn);
      });
    }
    team.each(1, [&](int) {
      const auto& totals = shared.totals[steps % 2];
      int offset = home_offset;
      for (int other = 0; other < path_offsets; ++other) {
        if (totals[other] < totals[offset]) offset = other;
      }
      for (int step = steps - 1; step >= run_up; --step) {
        if (step < count + run_up) path[first + step - run_up].offset = offset;
        offset += own_backpointers[step * path_offsets + offset];
      }
    });
    team.each(count, [&](int i) {
      const auto margin = [&](int j) {
        const int line = first + (loop ? (j + count) % count : clamped(j, 0, count - 1));
        return (path[line].offset - home_offset) * lines[line].slope;
      };
      path[first + i].margin = (margin(i - 1) + 2 * margin(i) + margin(i + 1)) / 4;
    });
  }
};

/// The first camera's fixed margin on the path, beside a place.
SEAMLINE_HOST_DEVICE float path_margin(const Strip& strip, const PathPoint* path,
                                       const Float2& place) {
  const float along = (strip.sideways ? place.x : place.y - strip.top) / path_cell - 0.5F;
  const int count = strip.lines;
  const int before = static_cast<int>(clamped<float>(along, -1, count) + 1) - 1;
  const auto margin = [&](int i) {
    if (strip.closed && !strip.sideways) i = (i + count) % count;
    return path[strip.first_line + clamped(i, 0, count - 1)].margin;
  };
  return margin(before) +
         clamped(along - before, 0.0F, 1.0F) * (margin(before + 1) - margin(before));
}

}  // namespace seamline::kernels
