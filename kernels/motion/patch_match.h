// Finds a small patch of one picture in another: a full search for the best zero-mean normalised
// cross-correlation, and then inverse compositional Lucas-Kanade steps to a fraction of a pixel.
// Neither minds a change of gain or offset. A team takes a patch, as seam/steps.h describes.
#pragma once

#include <array>

#include "kernels/warp/luma.h"

namespace seamline::kernels {

inline constexpr int patch_side = 12;
inline constexpr int widest_search = 14;

/// From a patch's pixels, which count from its middle, to positions in a camera's picture.
struct PatchWindow {
  int camera;
  Float2 middle;
  Float2 across;
  Float2 down;

  SEAMLINE_HOST_DEVICE Float2 operator()(const Float2& pixel) const {
    return middle + across * pixel.x + down * pixel.y;
  }
};

/// With a border of one pixel, for its gradients.
using PatchPixels = std::array<float, (patch_side + 2) * (patch_side + 2)>;

struct PatchRequest {
  enum class Task { store, find_stored, find_other };

  Task task;
  int slot;  ///< Among the stored patches.
  PatchWindow window;
  PatchWindow other;
};

struct PatchMatch {
  Float2 shift;       ///< From the middle of the window to where the patch is.
  float correlation;  ///< Up to 1.
  float contrast;     ///< The RMS, in levels, of what the window has there.
  /// The patch's structure tensor: the covariance of its gradients, in levels for each pixel.
  float xx, xy, yy;
};

/// The pointers are to memory that the back end can use.
struct PatchMatchJob {
  std::array<LumaPlane, max_sources> cameras;
  const PatchRequest* requests;
  int count;
  int radius;  ///< Of the search, up to widest_search.
  PatchPixels* stored;
  PatchMatch* matches;

  /// A member scores this many shifts side by side, which a CPU vectorises.
  static constexpr int lanes = 8;
  static constexpr int most_shifts = 2 * widest_search + 1;
  static constexpr int scores_stride = divide_up(most_shifts, lanes) * lanes;
  static constexpr int window_stride = scores_stride + patch_side;
  static constexpr int pixels = patch_side * patch_side;

  struct Shared {
    PatchPixels patch;
    std::array<float, window_stride*(most_shifts + patch_side)> window;
    std::array<float, scores_stride * most_shifts> scores;
    std::array<int, most_shifts> best_in_row;
  };

  template <class Team>
  SEAMLINE_HOST_DEVICE void operator()(const Team& team, int index, Shared& shared) const {
    using enum PatchRequest::Task;
    const PatchRequest request = requests[index];
    const PatchWindow& source = request.task == find_other ? request.other : request.window;
    team.each(shared.patch.size(), [&](int i) {
      shared.patch[i] = request.task == find_stored
                            ? stored[request.slot][i]
                            : cameras[source.camera].at(source(from_middle(i, patch_side + 2)));
      if (request.task == store) stored[request.slot][i] = shared.patch[i];
    });
    const Template patch = describe(team, shared.patch);
    PatchMatch match{{0, 0}, 0, std::sqrt(patch.variance), patch.xx, patch.xy, patch.yy};
    if (request.task != store) {
      match.shift = search(team, request.window, patch, shared);
      for (int step = 0; step < 3; ++step) refine(team, request.window, patch, shared.patch, match);
    }
    team.each(1, [&](int) { matches[index] = match; });
  }

 private:
  struct Template {
    float mean, variance;
    Float2 slope;      ///< The mean gradient.
    Float2 alignment;  ///< The covariance of the gradient and the level.
    float xx, xy, yy;
  };

  SEAMLINE_HOST_DEVICE static Float2 from_middle(int i, int side) {
    const int row = i / side;
    return {i % side - (side - 1) * 0.5F, row - (side - 1) * 0.5F};
  }
  SEAMLINE_HOST_DEVICE static int inner(int i) {
    return (i / patch_side + 1) * (patch_side + 2) + i % patch_side + 1;
  }
  SEAMLINE_HOST_DEVICE static Float2 gradient(const PatchPixels& patch, int at) {
    return Float2{patch[at + 1] - patch[at - 1],
                  patch[at + patch_side + 2] - patch[at - patch_side - 2]} *
           0.5F;
  }

  template <class Team>
  SEAMLINE_HOST_DEVICE static Template describe(const Team& team, const PatchPixels& patch) {
    const float base = patch[inner(pixels / 2)];
    auto means = team.template sum<9>(pixels, [&](int i, auto& sums) {
      const float level = patch[inner(i)] - base;
      const auto [x, y] = gradient(patch, inner(i));
      const std::array terms{level, level * level, x, y, x * level, y * level, x * x, x * y, y * y};
      for (int k = 0; k < 9; ++k) sums[k] += terms[k];
    });
    for (float& mean : means) mean *= 1.0F / pixels;
    const auto [level, square, x, y, x_level, y_level, xx, xy, yy] = means;
    return {base + level, greater(square - level * level, 1e-6F),
            {x, y},       {x_level - x * level, y_level - y * level},
            xx - x * x,   xy - x * y,
            yy - y * y};
  }

  template <class Team>
  SEAMLINE_HOST_DEVICE Float2 search(const Team& team, const PatchWindow& window,
                                     const Template& patch, Shared& shared) const {
    const int shifts = 2 * radius + 1;
    const int side = shifts + patch_side - 1;
    const int groups = divide_up(shifts, lanes);
    const int columns = groups * lanes + patch_side - 1;
    team.each(side * columns, [&](int i) {
      const int x = i % columns;
      const int y = i / columns;
      shared.window[y * window_stride + x] =
          x < side ? cameras[window.camera].at(window(from_middle(y * side + x, side))) - patch.mean
                   : 0;
    });
    team.each(shifts * groups,
              [&](int i) { score(i % groups * lanes, i / groups, patch, shared); });
    const auto score_at = [&](int x, int y) { return shared.scores[y * scores_stride + x]; };
    team.each(shifts, [&](int y) {
      int best = 0;
      for (int x = 1; x < shifts; ++x) best = score_at(x, y) > score_at(best, y) ? x : best;
      shared.best_in_row[y] = best;
    });
    int row = 0;
    for (int y = 1; y < shifts; ++y) {
      if (score_at(shared.best_in_row[y], y) > score_at(shared.best_in_row[row], row)) row = y;
    }
    return {static_cast<float>(shared.best_in_row[row] - radius), static_cast<float>(row - radius)};
  }

  SEAMLINE_HOST_DEVICE void score(int left, int top, const Template& patch, Shared& shared) const {
    std::array<float, lanes> sums{};
    std::array<float, lanes> squares{};
    std::array<float, lanes> products{};
    for (int y = 0; y < patch_side; ++y) {
      for (int x = 0; x < patch_side; ++x) {
        const float own = shared.patch[inner(y * patch_side + x)] - patch.mean;
        const float* levels = &shared.window[(top + y) * window_stride + left + x];
#ifndef __CUDACC__
#pragma GCC unroll 1  // Unrolled first, the loop would no longer be vectorised.
#endif
        for (int lane = 0; lane < lanes; ++lane) {
          sums[lane] += levels[lane];
          squares[lane] += levels[lane] * levels[lane];
          products[lane] += levels[lane] * own;
        }
      }
    }
    // Along a straight edge all shifts fit alike, and the least is to win.
    constexpr float cost_of_furthest = 0.04F;
    for (int lane = 0; lane < lanes; ++lane) {
      const float spread = greater(squares[lane] - sums[lane] * sums[lane] * (1.0F / pixels), 1.0F);
      const Float2 shift{static_cast<float>(left + lane - radius),
                         static_cast<float>(top - radius)};
      shared.scores[top * scores_stride + left + lane] =
          products[lane] / std::sqrt(spread * patch.variance * pixels) -
          cost_of_furthest * (shift.x * shift.x + shift.y * shift.y) / (radius * radius);
    }
  }

  template <class Team>
  SEAMLINE_HOST_DEVICE void refine(const Team& team, const PatchWindow& window,
                                   const Template& patch, const PatchPixels& levels,
                                   PatchMatch& match) const {
    auto means = team.template sum<5>(pixels, [&](int i, auto& sums) {
      const float found =
          cameras[window.camera].at(window(from_middle(i, patch_side) + match.shift)) - patch.mean;
      const auto [x, y] = gradient(levels, inner(i)) - patch.slope;
      const std::array terms{found, found * found, found * (levels[inner(i)] - patch.mean),
                             found * x, found * y};
      for (int k = 0; k < 5; ++k) sums[k] += terms[k];
    });
    for (float& mean : means) mean *= 1.0F / pixels;
    const auto [mean, square, product, along_x, along_y] = means;
    match.contrast = std::sqrt(greater(square - mean * mean, 1e-6F));
    const float gain = std::sqrt(patch.variance) / match.contrast;
    match.correlation = product * gain / patch.variance;
    const Float2 error = Float2{along_x, along_y} * gain - patch.alignment;
    // Damped, so that the patch does not slide along an edge.
    const float damping = 0.005F * (patch.xx + patch.yy) + 1e-6F;
    const float xx = patch.xx + damping;
    const float yy = patch.yy + damping;
    const Float2 step =
        Float2{yy * error.x - patch.xy * error.y, xx * error.y - patch.xy * error.x} *
        (1 / (xx * yy - patch.xy * patch.xy));
    match.shift = match.shift - Float2{clamped(step.x, -1.0F, 1.0F), clamped(step.y, -1.0F, 1.0F)};
  }
};

void run(const PatchMatchJob& job, Cpu target);
void run(const PatchMatchJob& job, Cuda target);

}  // namespace seamline::kernels
