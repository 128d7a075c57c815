// From the stereo matcher's guesses to a disparity everywhere in the strips, as seen from halfway
// between the cameras. Cells are 2 pixels a side.
#pragma once

#include "kernels/seam/strips.h"
#include "kernels/seam/windows.h"
#include "kernels/stereo/stereo.h"

namespace seamline::kernels {

/// Makes the matcher's pictures: luma in equal light, with the rows brought into line. 0 is unseen.
struct StripLumaStep {
  StripPictures pictures;
  std::array<PlaneView, 2> luma;

  SEAMLINE_HOST_DEVICE void operator()(int column, int row, int side) const {
    const Strip& strip = pictures.atlas.strip_at(2 * row);
    const bool seen = pictures.pixel(side, 2 * column, 2 * row).w > 0;
    const auto lighting =
        seen ? pictures.lighting(strip, side, 2 * column, 2 * row) : StripPictures::Lighting{};
    const float vertical_disparity =
        seen ? pictures.disparity_at(strip, 2 * column + 1, 2 * row + 1).y : 0;
    const auto pixels =
        pictures.square<2>(strip, side, 2 * column, 2 * row, {0, vertical_disparity});
    for (int i = 0; i < 4; ++i) {
      const float value = dot(lighting(pixels[i]), {0.3F, 0.5F, 0.2F});
      luma[side].row(2 * row + i / 2)[2 * column + i % 2] =
          seen && pixels[i].w > 0.999F ? static_cast<std::uint8_t>(1.5F + 254 * value) : 0;
    }
  }
};

struct alignas(16) Match {
  float disparity;
  float confidence;          ///< From 0 to 1.
  float vertical_disparity;  ///< The disparity in y, which is the calibration's error.
  float vertical_confidence;
};

/// Tries the guesses that land on a cell, and its last disparity, on the pictures themselves.
struct RefineMatch {
  StripPictures pictures;
  std::array<ConstPlaneView, 2> luma;
  ConstPlaneView guesses;  ///< The matcher's, by the first camera's pixel.
  int least;
  int most;
  ConstPlaneView before;  ///< The last matches, which may be `matches`; no data if there are none.
  PlaneView matches;
  float rate;  ///< The share of a change that a match takes if it keeps its disparity.

  SEAMLINE_HOST_DEVICE void operator()(int column, int row, int /*layer*/) const {
    const Match last = before.data != nullptr ? before.row<const Match>(row)[column] : Match{};
    matches.row<Match>(row)[column] = verify(2 * column, 2 * row, last);
  }

 private:
  static constexpr float unseen = Windows::unseen;
  static constexpr float grain = Windows::grain;

  [[nodiscard]] SEAMLINE_HOST_DEVICE Match verify(int x, int y, const Match& last) const {
    if (!pictures.both_see(x, y)) return {};
    const Strip& strip = pictures.atlas.strip_at(y);
    const Windows windows(luma, strip, x, y);

    // Lists first, so that the threads of a GPU try their candidates together.
    std::array<float, 4> candidates{};
    int count = 0;
    const auto* row = guesses.row<const std::int16_t>(y);
    for (int i = lesser(x + most / 2 + 2, guesses.width - 1); i >= greater(x + least / 2 - 2, 0);
         --i) {
      const float guess = row[i] * (1.0F / subpixel_steps);
      if (std::abs(i - guess / 2 - x - 0.5F) > 1.6F || count == 4) continue;
      if (count == 0 || std::abs(guess - candidates[count - 1]) > 0.75F)
        candidates[count++] = guess;
    }
    float disparity = 0;
    float cost = unseen;
    const auto consider = [&](float candidate, float favour) {
      const float its = windows.cost_at(candidate);
      if (its < unseen && its + grain < favour * (cost + grain)) disparity = candidate, cost = its;
    };
    for (int i = 0; i < count; ++i) consider(candidates[i], 1);
    // Moving the picture needs a good reason, and so does changing how it was moved.
    if (cost == unseen || std::abs(disparity) > 2) consider(0, 1.5F);
    if (last.confidence > 0.05F) consider(last.disparity, 1.3F);
    if (cost == unseen) return {};

    const Windows::Fit best = windows.fit_at(disparity);
    const float rival =
        lesser(windows.cost_at(disparity - 2.5F), windows.cost_at(disparity + 2.5F));
    const float sure =
        rival < unseen ? smoothstep(((rival + grain) / (cost + grain) - 1.5F) / 3) : 0;
    const bool kept = last.confidence > 0.05F && disparity == last.disparity;
    const float share = kept ? rate : 1;
    return {clamped<float>(disparity + share * clamped(best.step.x, -0.5F, 0.5F), least, most),
            kept ? last.confidence + rate * (sure - last.confidence) : sure,
            pictures.disparity_at(strip, x + 1, y + 1).y + clamped(best.step.y, -1.0F, 1.0F),
            smoothstep(best.vertical_detail / (cost + grain) / 2)};
  }
};

/// Keeps a match as far as its neighbours bear it out, and writes the first plane of the sums:
/// each disparity times its weight, and that weight.
struct SupportStep {
  static constexpr int reach = 4;  ///< In cells.

  Atlas atlas;
  ConstPlaneView matches;
  PlaneView sums;

  SEAMLINE_HOST_DEVICE void operator()(int column, int row, int /*layer*/) const {
    const Match own = matches.row<const Match>(row)[column];
    float support = 0;
    float sum = 0;
    if (own.confidence > 0 || own.vertical_confidence > 0) {
      const Strip& strip = atlas.strip_at(2 * row);
      for (int j = -reach; j <= reach; j += 2) {
        const auto* others = matches.row<const Match>(strip.own_row(row + j, 1));
        for (int i = -reach; i <= reach; i += 2) {
          const Match& other = others[clamped(column + i, 0, matches.width - 1)];
          const float weight =
              other.confidence * smoothstep(2 - std::abs(other.disparity - own.disparity));
          support += weight;
          sum += weight * other.disparity;
        }
      }
    }
    const float borne = smoothstep((support - 1.5F) / 3);
    const float weight = own.confidence * borne;
    const float vertical_weight = own.vertical_confidence * borne;
    const float disparity = (sum + 4 * own.disparity) / (support + 4);
    sums.row<Float4>(row)[column] = {disparity * weight, weight,
                                     own.vertical_disparity * vertical_weight, vertical_weight};
  }
};

/// Makes a plane of disparities from its sums and, where they are unsure, from the coarser plane.
struct PushPull {
  Atlas atlas;
  Pyramid sums;
  Pyramid before;
  Pyramid after;
  int plane;
  float rate;         ///< The share of a small change that is taken. At 1, `before` is not read.
  DueRows changed{};  ///< Gains the rows in which a disparity moves.

  SEAMLINE_HOST_DEVICE void operator()(int column, int row, int /*layer*/) const {
    const float size = 1 << (after.first_level + plane);
    const Strip& strip = atlas.strip_at(static_cast<int>(row * size));
    const bool top = plane + 1 == after.count;
    const Float2 wider = top ? Float2{} : from_coarser(strip, column, row);
    const Float4 sum = sums.planes[plane].row<Float4>(row)[column];
    const float doubt = top ? 0.003F : 0.03F;
    // The calibration's error changes slowly along a seam.
    const bool has_own_vertical = plane + 2 >= after.count;
    Float2 found{(sum.x + doubt * wider.x) / (sum.y + doubt),
                 has_own_vertical
                     ? clamped((sum.z + doubt * wider.y) / (sum.w + doubt), -6.0F, 6.0F)
                     : wider.y};
    if (rate < 1) {
      // A change of a fraction of a pixel is noise, and would make a still picture shimmer.
      const Float2 last = before.planes[plane].row<Float2>(row)[column];
      found.x = last.x + (found.x - last.x) *
                             (rate + (1 - rate) * smoothstep(std::abs(found.x - last.x) - 0.2F));
      if (has_own_vertical) found.y = last.y + (found.y - last.y) * rate;
      if (greater(std::abs(found.x - last.x), std::abs(found.y - last.y)) > 0.05F)
        strip.make_due(changed, (row - 0.5F) * size, (row + 1.5F) * size - 1);
    }
    after.planes[plane].row<Float2>(row)[column] = found;
  }

 private:
  /// Bilinear: the middle of a cell lies a quarter of the way from one coarser cell to the next.
  [[nodiscard]] SEAMLINE_HOST_DEVICE Float2 from_coarser(const Strip& strip, int column,
                                                         int row) const {
    const PlaneView& coarser = after.planes[plane + 1];
    const auto next_to = [](int index) { return (index >> 1) + 2 * (index & 1) - 1; };
    const int beside = clamped(next_to(column), 0, coarser.width - 1);
    const auto along = [&](int y) {
      const auto* cells = coarser.row<const Float2>(y);
      return cells[column >> 1] * 0.75F + cells[beside] * 0.25F;
    };
    return along(row >> 1) * 0.75F +
           along(strip.own_row(next_to(row), after.first_level + plane + 1)) * 0.25F;
  }
};

}  // namespace seamline::kernels
