// Yadif. The first field's rows are kept. Each sample between them is
//
//     clamp(spatial, temporal - motion, temporal + motion)
//
// `spatial` is the mean of the rows above and below along the likeliest edge, `temporal` the mean
// of the fields before and after, and `motion` how much the picture changes there.
#include "kernels/operations/deinterlace.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "kernels/cpu/threads.h"

namespace seamline::kernels {
namespace {

using Row = const std::uint16_t*;

/// Edges may slope by two samples a row, and are compared over three.
constexpr int edge_reach = 3;

int along_edge(Row above, Row below) {
  const auto mismatch = [&](int slope) {
    return std::abs(above[slope - 1] - below[-slope - 1]) + std::abs(above[slope] - below[-slope]) +
           std::abs(above[slope + 1] - below[-slope + 1]);
  };
  int least = mismatch(0) - 1;
  int best = 0;
  for (const int side : {-1, 1}) {
    for (int slope = side; std::abs(slope) < edge_reach && mismatch(slope) < least; slope += side) {
      least = mismatch(slope);
      best = slope;
    }
  }
  return (above[best] + below[-best]) / 2;
}

void fill_row(const DeinterlaceJob& job, int y) {
  const int width = job.current.width;
  const auto row = [&](const ConstPlaneView& frame, int step) {
    const auto is_inside = [&](int other) { return other >= 0 && other < frame.height; };
    return frame.row<const std::uint16_t>(is_inside(y + step)   ? y + step
                                          : is_inside(y - step) ? y - step
                                                                : y);
  };
  const Row above = row(job.current, -1);
  const Row below = row(job.current, 1);
  const std::array earlier{row(job.previous, -2), row(job.previous, 0), row(job.previous, 2)};
  const std::array later{row(job.current, -2), row(job.current, 0), row(job.current, 2)};
  const std::array before{row(job.previous, -1), row(job.previous, 1)};
  const std::array after{row(job.next, -1), row(job.next, 1)};
  auto* filled = job.destination.row<std::uint16_t>(y);
  for (int x = 0; x < width; ++x) {
    const auto mean_in_time = [&](int i) { return (earlier[i][x] + later[i][x]) / 2; };
    const auto change_to = [&](const std::array<Row, 2>& other) {
      return (std::abs(other[0][x] - above[x]) + std::abs(other[1][x] - below[x])) / 2;
    };
    const int temporal = mean_in_time(1);
    // Rows that alternate between light and dark are a comb, even where nothing seems to move.
    const auto [inner_low, inner_high] = std::minmax({temporal - above[x], temporal - below[x]});
    const auto [outer_low, outer_high] =
        std::minmax({mean_in_time(0) - above[x], mean_in_time(2) - below[x]});
    const int comb = std::max(std::min(inner_low, outer_high), -std::max(inner_high, outer_low));
    const int motion = std::max(
        {std::abs(earlier[1][x] - later[1][x]) / 2, change_to(before), change_to(after), comb});
    const int spatial = x >= edge_reach && x < width - edge_reach ? along_edge(above + x, below + x)
                                                                  : (above[x] + below[x]) / 2;
    filled[x] =
        static_cast<std::uint16_t>(std::clamp(spatial, temporal - motion, temporal + motion));
  }
}

}  // namespace

void run(const DeinterlaceJob& job, Cpu /*target*/) {
  parallel_for(job.current.height, 16, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      if ((y % 2 == 0) == job.top_first) {
        std::memcpy(job.destination.row(y), job.current.row(y),
                    job.current.width * sizeof(std::uint16_t));
      } else {
        fill_row(job, y);
      }
    }
  });
}

}  // namespace seamline::kernels
