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
  DueRows due{};  ///< Other cells keep their costs.

  SEAMLINE_HOST_DEVICE void operator()(int offset, int index, int /*layer*/) const {
    const PathLine& line = lines[index];
    const Strip& strip = pictures.atlas.strips[line.strip];
    const int x = (line.column + (strip.sideways ? 0 : offset - home_offset)) * path_cell;
    const int y = (line.row + (strip.sideways ? offset - home_offset : 0)) * path_cell;
    float cost = 0;
    if (x >= 0 && x < pictures.atlas.width && y >= strip.top && y < strip.top + strip.rows) {
      if (!due.has_any(y, y)) return;
      const auto plain = pictures.compare(strip, x, y, path_cell, false);
      cost = beyond_noise(plain.mean_size);
      if (pictures.disparities.count > 0) {
        // What had to be moved to agree is near, and better left to one camera all the same.
        const auto aligned = pictures.compare(strip, x, y, path_cell, true);
        const Float2 middle{x + path_cell / 2.0F, y + path_cell / 2.0F};
        const Pyramid& found = pictures.disparities;
        const float relief = (found.read<Float2>(strip, 0, middle).x -
                              found.read<Float2>(strip, found.count - 1, middle).x) *
                             strip.step.x;
        cost = cost / 2 + beyond_noise(aligned.mean_size) +
               0.2F * (plain.share - aligned.share > 0.5F) +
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
      const int other = strip.own_line(index - strip.first_line + j);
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
  std::int8_t* backpointers;  ///< Work memory: twice as many as the costs.
  PathPoint* path;
  const PathPoint* before = nullptr;  ///< Where the path differs from it, rows become `changed`.
  DueRows changed{};

  /// Each step waits for the last, so it must not wait for memory too: lines come in batches.
  static constexpr int batch = 64;
  struct Shared {
    /// Before each line of the batch, and after its last. There are two more offsets at each end.
    std::array<std::array<float, path_offsets + 4>, batch + 1> totals;
    alignas(16) std::array<float, batch * path_offsets> costs;
    alignas(16) std::array<std::int8_t, batch * path_offsets> backpointers;
    int offset;
  };

  template <class Team>
  SEAMLINE_HOST_DEVICE void operator()(Team& team, int index, Shared& shared) const {
    const Strip& strip = strips[index];
    const int count = strip.lines;
    const int first = strip.first_line;
    if (count == 0) return;
    // A loop is cut open with a run-up at both ends, so that the path meets itself.
    const int run_up = strip.has_looped_path() ? lesser(count / 2, 48) : 0;
    add_up(team, first, count, run_up, shared);
    trace_back(team, first, count, run_up, shared);
    team.each(count, [&](int i) {
      const auto margin = [&](int j) {
        const int line = strip.own_line(j);
        return (path[line].offset - home_offset) * lines[line].slope;
      };
      path[first + i].margin = (margin(i - 1) + 2 * margin(i) + margin(i + 1)) / 4;
      if (before == nullptr || before[first + i].margin == path[first + i].margin) return;
      const int y = strip.top + i * path_cell;
      strip.sideways ? strip.make_due(changed, strip.top, strip.top + strip.rows - 1)
                     : strip.make_due(changed, y - path_cell, y + 2 * path_cell);
    });
  }

 private:
  static constexpr float bend = 0.008F;  ///< The cost of a move by one offset.

  template <class Team>
  SEAMLINE_HOST_DEVICE void add_up(Team& team, int first, int count, int run_up,
                                   Shared& shared) const {
    const int steps = count + 2 * run_up;
    team.each((batch + 1) * 4, [&](int i) {
      shared.totals[i / 4][i % 4 < 2 ? i % 4 : path_offsets + i % 4] = 1e30F;
    });
    const auto ways_to = [&](int step, int offset) {
      const float* totals = &shared.totals[step][offset + 2];
      return std::array{totals[0], totals[-1] + bend, totals[1] + bend, totals[-2] + 4 * bend,
                        totals[2] + 4 * bend};
    };
    const auto least_of = [](const std::array<float, 5>& ways) {
      return lesser(ways[0], lesser(lesser(ways[1], ways[2]), lesser(ways[3], ways[4])));
    };
    int size = 0;
    for (int done = 0; done < steps; done += batch) {
      team.each(path_offsets, [&](int offset) {
        shared.totals[0][offset + 2] = done == 0 ? 0 : shared.totals[batch][offset + 2];
      });
      size = lesser(steps - done, batch);
      team.fetch(size * path_offsets / 4, shared.costs.data(), [&](int word) {
        int line = done + 4 * word / path_offsets - run_up;
        line += line < 0 ? count : line >= count ? -count : 0;
        return dilated_costs + (first + line) * path_offsets + 4 * word % path_offsets;
      });
      team.template in_turn<path_offsets>(size, [&](int step, int offset) {
        shared.totals[step + 1][offset + 2] =
            least_of(ways_to(step, offset)) + shared.costs[step * path_offsets + offset];
      });
      team.each(size * path_offsets, [&](int cell) {
        const auto ways = ways_to(cell / path_offsets, cell % path_offsets);
        const float least = least_of(ways);
        backpointers[(2 * first + done) * path_offsets + cell] = least == ways[0]   ? 0
                                                                 : least == ways[1] ? -1
                                                                 : least == ways[2] ? 1
                                                                 : least == ways[3] ? -2
                                                                                    : 2;
      });
    }
    team.each(1, [&](int) {
      const float* totals = &shared.totals[size][2];
      int offset = home_offset;
      for (int other = 0; other < path_offsets; ++other) {
        if (totals[other] < totals[offset]) offset = other;
      }
      shared.offset = offset;
    });
  }

  template <class Team>
  SEAMLINE_HOST_DEVICE void trace_back(Team& team, int first, int count, int run_up,
                                       Shared& shared) const {
    for (int end = count + 2 * run_up; end > run_up; end -= batch) {
      const int begin = greater(end - batch, run_up);
      team.fetch((end - begin) * path_offsets / 16, shared.backpointers.data(), [&](int word) {
        return backpointers + (2 * first + begin) * path_offsets + 16 * word;
      });
      team.each(1, [&](int) {
        int offset = shared.offset;
        for (int step = end - 1; step >= begin; --step) {
          if (step < count + run_up) path[first + step - run_up].offset = offset;
          offset += shared.backpointers[(step - begin) * path_offsets + offset];
        }
        shared.offset = offset;
      });
    }
  }
};

/// The first camera's fixed margin on the path, beside a place.
SEAMLINE_HOST_DEVICE float path_margin(const Strip& strip, const PathPoint* path,
                                       const Float2& place) {
  const float along = (strip.sideways ? place.x : place.y - strip.top) / path_cell - 0.5F;
  const int count = strip.lines;
  const int before = static_cast<int>(clamped<float>(along, -1, count) + 1) - 1;
  const auto margin = [&](int i) { return path[strip.own_line(i)].margin; };
  return margin(before) +
         clamped(along - before, 0.0F, 1.0F) * (margin(before + 1) - margin(before));
}

}  // namespace seamline::kernels
