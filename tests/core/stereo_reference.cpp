#include "tests/core/stereo_reference.h"

#include <cmath>
#include <cstdint>
#include <utility>

namespace seamline::test {
namespace {

constexpr int no_match = StereoMatcher::invalid;
using Costs = std::vector<std::int64_t>;

template <class Value>
Grid map_pixels(const Grid& shape, Value value) {
  Grid result(shape.width, shape.height);
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) result.at(x, y) = value(x, y);
  }
  return result;
}

template <class Term>
int block_sum(int x, int y, int radius, Term term) {
  int sum = 0;
  for (int j = y - radius; j <= y + radius; ++j) {
    for (int i = x - radius; i <= x + radius; ++i) sum += term(i, j);
  }
  return sum;
}

int sobel(const Grid& p, int x, int y) {
  return p(x + 1, y - 1) + 2 * p(x + 1, y) + p(x + 1, y + 1) - p(x - 1, y - 1) - 2 * p(x - 1, y) -
         p(x - 1, y + 1);
}

int census_distance(const Grid& left, const Grid& right, int x, int y, int disparity) {
  const int match = std::clamp(x - disparity, 0, left.width - 1);
  return block_sum(0, 0, 2, [&](int i, int j) {
    return (left(x + i, y + j) < left(x, y)) != (right(match + i, y + j) < right(match, y));
  });
}

std::vector<Costs> sum_of_paths(const Grid& left, const Grid& right, int least, int count) {
  std::vector<Grid> costs(count);
  for (int d = 0; d < count; ++d) {
    costs[d] = map_pixels(
        left, [&](int x, int y) { return census_distance(left, right, x, y, least + d); });
  }
  std::vector<Costs> sums(left.values.size(), Costs(count));
  const auto follow = [&](int x, int y, int dx, int dy) {
    Costs last(count);
    for (; x >= 0 && x < left.width && y >= 0 && y < left.height; x += dx, y += dy) {
      const int jump = std::max(960 / (6 + std::abs(left(x, y) - left(x - dx, y - dy))), 16);
      const std::int64_t lowest = std::ranges::min(last);
      Costs next(count);
      for (int d = 0; d < count; ++d) {
        const std::int64_t cheapest =
            std::min({last[d], last[std::max(d - 1, 0)] + 16, last[std::min(d + 1, count - 1)] + 16,
                      lowest + jump});
        next[d] = costs[d](x, y) + cheapest - lowest;
        sums[y * left.width + x][d] += next[d];
      }
      last = next;
    }
  };
  for (int y = 0; y < left.height; ++y) follow(0, y, 1, 0), follow(left.width - 1, y, -1, 0);
  for (int x = 0; x < left.width; ++x) follow(x, 0, 0, 1), follow(x, left.height - 1, 0, -1);
  return sums;
}

void choose(const Costs& costs, const StereoSettings& settings, int x, int y,
            StereoAnswer& answer) {
  const int count = settings.num_disparities;
  const bool ssd = settings.method == StereoMethod::ssd;
  const int order = ssd ? 7 : 0;
  int best = 0;
  for (int d = 0; d < count; ++d) {
    if (std::pair(costs[d], d ^ order) < std::pair(costs[best], best ^ order)) best = d;
  }
  std::int64_t rival = INT64_MAX;
  std::int64_t distant = INT64_MAX;
  for (int d = 0; d < count; ++d) {
    if (std::abs(d - best) > 1) rival = std::min(rival, costs[d]);
    if (std::abs(d - best) > 3) distant = std::min(distant, costs[d]);
  }
  answer.cost.at(x, y) = static_cast<int>(costs[best]);
  answer.confidence.at(x, y) =
      rival == 0 ? 0 : static_cast<int>(255 * (rival - costs[best]) / rival);
  const int u = settings.uniqueness;
  if (u > 0 && (ssd ? 100 * rival <= (100 + u) * costs[best]
                    : 100 * (distant - costs[best]) <= u * (costs[best] + 640))) {
    return;
  }

  int& disparity = answer.disparity.at(x, y) = 16 * (settings.min_disparity + best);
  if (!settings.subpixel || best == 0 || best == count - 1) return;
  const auto slope = static_cast<double>(costs[best - 1] - costs[best + 1]);
  const auto rise = static_cast<double>(std::max(costs[best - 1], costs[best + 1]) - costs[best]);
  const double curve =
      ssd ? static_cast<double>(costs[best - 1] + costs[best + 1] - 2 * costs[best])
          : (rise + 120) / 8;
  if (curve > 0) disparity += std::clamp(static_cast<int>(std::lround(8 * slope / curve)), -7, 7);
}

Grid median(const Grid& raw) {
  return map_pixels(raw, [&](int x, int y) {
    std::vector<int> nine(9);
    for (int i = 0; i < 9; ++i) nine[i] = raw(x + i % 3 - 1, y + i / 3 - 1);
    std::ranges::replace(nine, no_match, raw(x, y));
    std::ranges::sort(nine);
    return raw(x, y) == no_match ? no_match : nine[4];
  });
}

Grid average(const Grid& raw) {
  return map_pixels(raw, [&](int x, int y) {
    if (raw(x, y) == no_match) return no_match;
    double sum = 0;
    int count = 0;
    for (int i = 0; i < 9; ++i) {
      const int value = raw(x + i % 3 * 3 - 3, y + i / 3 * 3 - 3);
      if (std::abs(value - raw(x, y)) <= 8) sum += value, ++count;
    }
    const int whole = 16 * static_cast<int>(std::lround(raw(x, y) / 16.0));
    return std::clamp(static_cast<int>(std::floor(sum / count + 0.5)), whole - 7, whole + 7);
  });
}

/// SSD searches only the columns from `first` up to `end`.
StereoAnswer search(const Grid& left, const Grid& right, const StereoSettings& settings, int first,
                    int end) {
  const Grid zeros(left.width, left.height);
  StereoAnswer answer{Grid(left.width, left.height, no_match), zeros, zeros};
  if (settings.method == StereoMethod::sgm) {
    const auto sums = sum_of_paths(left, right, settings.min_disparity, settings.num_disparities);
    for (int i = 0; i < std::ssize(sums); ++i)
      choose(sums[i], settings, i % left.width, i / left.width, answer);
    answer.disparity = median(answer.disparity);
    if (settings.subpixel) answer.disparity = average(answer.disparity);
    return answer;
  }
  const int radius = settings.block_size / 2;
  for (int y = radius; y < left.height - radius; ++y) {
    for (int x = first; x < end; ++x) {
      Costs costs(settings.num_disparities);
      for (int d = 0; d < settings.num_disparities; ++d) {
        costs[d] = block_sum(x, y, radius, [&](int i, int j) {
          const int difference = left(i, j) - right(i - settings.min_disparity - d, j);
          return difference * difference;
        });
      }
      choose(costs, settings, x, y, answer);
    }
  }
  return answer;
}

void remove_speckles(Grid& disparity, int largest, int range) {
  Grid visited(disparity.width, disparity.height);
  for (int start = 0; start < std::ssize(disparity.values); ++start) {
    if (disparity.values[start] == no_match || std::exchange(visited.values[start], 1) != 0)
      continue;
    std::vector<std::pair<int, int>> island{{start % disparity.width, start / disparity.width}};
    for (std::size_t i = 0; i < island.size(); ++i) {
      const auto [x, y] = island[i];
      for (const auto& [u, v] : {std::pair{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}}) {
        if (u < 0 || u >= disparity.width || v < 0 || v >= disparity.height || visited(u, v) != 0 ||
            disparity(u, v) == no_match ||
            std::abs(disparity(u, v) - disparity(x, y)) > 16 * range) {
          continue;
        }
        visited.at(u, v) = 1;
        island.emplace_back(u, v);
      }
    }
    if (std::ssize(island) > largest) continue;
    for (const auto& [x, y] : island) disparity.at(x, y) = no_match;
  }
}

}  // namespace

StereoAnswer reference_match(const StereoScene& scene, const StereoSettings& settings) {
  const bool ssd = settings.method == StereoMethod::ssd;
  const auto prefiltered = [&](const Grid& picture) {
    if (!ssd || settings.prefilter == Prefilter::none) return picture;
    const int cap = settings.prefilter_cap;
    return map_pixels(
        picture, [&](int x, int y) { return std::clamp(sobel(picture, x, y), -cap, cap) + cap; });
  };
  const Grid left = prefiltered(scene.left);
  const Grid right = prefiltered(scene.right);
  const int radius = ssd ? settings.block_size / 2 : 2;
  const int past_last = settings.min_disparity + settings.num_disparities;
  StereoAnswer answer = search(left, right, settings, std::max(past_last, 0) + radius,
                               left.width - radius + std::min(settings.min_disparity, 0));
  Grid reverse;
  if (settings.lr_check) {
    StereoSettings back = settings;
    back.min_disparity = 1 - past_last;
    back.subpixel = false;
    back.uniqueness = 0;
    reverse = search(right, left, back, radius, left.width - radius).disparity;
  }

  const auto has_hole = [&](const Grid& mask, int x, int y) {
    return mask.width > 0 &&
           block_sum(x, y, radius, [&](int i, int j) { return mask(i, j) == 0; }) > 0;
  };
  answer.disparity = map_pixels(left, [&](int x, int y) {
    const int value = answer.disparity(x, y);
    const int match = x - static_cast<int>(std::lround(value / 16.0));
    if (value == no_match || match < 0 || match >= left.width) return no_match;
    const int texture =
        block_sum(x, y, radius, [&](int i, int j) { return std::abs(sobel(left, i, j)); });
    const bool flat =
        ssd && texture < settings.texture_threshold * settings.block_size * settings.block_size;
    const bool unconfirmed = settings.lr_check && std::abs(match - reverse(match, y) / 16 - x) > 1;
    const bool masked = has_hole(scene.left_mask, x, y) || has_hole(scene.right_mask, match, y);
    return flat || unconfirmed || masked ? no_match : value;
  });
  remove_speckles(answer.disparity, settings.speckle_size, settings.speckle_range);
  answer.confidence = map_pixels(left, [&](int x, int y) {
    return answer.disparity(x, y) == no_match ? 0 : answer.confidence(x, y);
  });
  return answer;
}

}  // namespace seamline::test
