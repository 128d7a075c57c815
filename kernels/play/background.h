// Background subtraction on a grid of the scene's directions: a running mean and mean deviation for
// each cell (Wren's Pfinder), compared after the local change of light has been divided out.
//
//   foreground = |picture - light * mean| > max(contrast * light * mean, deviations * deviation)
#pragma once

#include <array>

#include "kernels/seam/interpolate.h"
#include "kernels/warp/source.h"

/// Before a loop over a run. A GPU unrolls it into registers; the CPU vectorises it only if it does
/// not.
#ifdef __CUDACC__
#define SEAMLINE_LANES SEAMLINE_UNROLL
#else
#define SEAMLINE_LANES _Pragma("GCC unroll 1")
#endif

namespace seamline::kernels {

inline constexpr int scene_tile_side = 16;  ///< In cells. One camera shows all of a tile.
inline constexpr int scene_run = 8;  ///< The cells of one thread, and of one byte of the mask.

/// A camera's picture as bytes, whatever its layout. RGB gives green for luma, and red and blue for
/// chroma.
struct BytePicture {
  const std::uint8_t* luma;  ///< Null for a dead camera.
  std::array<const std::uint8_t*, 2> chroma;
  int luma_stride;
  std::array<int, 2> chroma_strides;
  int width;
  int height;
  std::uint8_t luma_step;  ///< Bytes from one sample to the next.
  std::uint8_t chroma_step;
  std::uint8_t chroma_shift_x;  ///< 1 where it is subsampled.
  std::uint8_t chroma_shift_y;
  Float2 scale;  ///< From positions to pixels.
  bool is_rgb;

  /// Along a line of pixels: luma, bilinear, and the nearest colour differences, in levels of 255.
  template <int count, class Lanes = std::array<float, count>>
  SEAMLINE_HOST_DEVICE void read(const Float2& start, const Float2& step, Lanes& y, Lanes& u,
                                 Lanes& v) const {
    std::array<int, count> left, top;
    Lanes across, down;
    SEAMLINE_LANES
    for (int i = 0; i < count; ++i) {
      across[i] = clamped(start.x + step.x * i, 0.0F, width - 1.01F);
      down[i] = clamped(start.y + step.y * i, 0.0F, height - 1.01F);
      left[i] = static_cast<int>(across[i]);
      top[i] = static_cast<int>(down[i]);
    }
    std::array<std::array<int, count>, 6> bytes;  // Four of luma, and two of chroma.
    SEAMLINE_UNROLL
    for (int i = 0; i < count; ++i) {
      const std::uint8_t* above = luma + wide_product(top[i], luma_stride) + left[i] * luma_step;
      const int column = (left[i] >> chroma_shift_x) * chroma_step;
      const int row = top[i] >> chroma_shift_y;
      bytes[0][i] = above[0];
      bytes[1][i] = above[luma_step];
      bytes[2][i] = above[luma_stride];
      bytes[3][i] = above[luma_stride + luma_step];
      bytes[4][i] = chroma[0][wide_product(row, chroma_strides[0]) + column];
      bytes[5][i] = chroma[1][wide_product(row, chroma_strides[1]) + column];
    }
    const float unit = is_rgb ? 0.5F : 1.0F;
    const float luma_in_grey = is_rgb ? 1.0F : 0.0F;
    SEAMLINE_LANES
    for (int i = 0; i < count; ++i) {
      const float upper = bytes[0][i] + (bytes[1][i] - bytes[0][i]) * (across[i] - left[i]);
      const float lower = bytes[2][i] + (bytes[3][i] - bytes[2][i]) * (across[i] - left[i]);
      const float grey = 128 + (bytes[0][i] - 128) * luma_in_grey;
      y[i] = upper + (lower - upper) * (down[i] - top[i]);
      u[i] = unit * (bytes[4][i] - grey);
      v[i] = unit * (bytes[5][i] - grey);
    }
  }
};

/// In 128ths of a level.
struct alignas(8) BackgroundCell {
  std::int16_t luma, u, v, deviation;

  static constexpr float unit = 128;
  [[nodiscard]] SEAMLINE_HOST_DEVICE Float3 mean() const {
    return Float3{1.0F * luma, 1.0F * u, 1.0F * v} * (1 / unit);
  }
  SEAMLINE_HOST_DEVICE static BackgroundCell of(const Float3& mean, float deviation) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): it vectorises, and is out by 1/128 at most.
    const auto code = [](float levels) { return static_cast<std::int16_t>(levels * unit + 0.5F); };
    return {code(mean.x), code(mean.y), code(mean.z), code(deviation)};
  }
};

struct SceneTile {
  std::array<Float2, 4> corners;  ///< The camera's pixels: top left, top right, and those below.
  int camera;                     ///< -1 for none.
  bool has_background;            ///< The same camera showed it in the last frame.
  struct Change {
    float light;  ///< The picture's luma over the background's.
    float noise;  ///< The mean difference that this leaves, in levels.
  };
  Change own;
  Change usual;  ///< The medians of those along the row.

  /// `x` and `y` count cells from its corner.
  [[nodiscard]] SEAMLINE_HOST_DEVICE Float2 pixel_at(float x, float y) const {
    const float across = (x + 0.5F) / scene_tile_side;
    const float down = (y + 0.5F) / scene_tile_side;
    return (corners[0] * (1 - across) + corners[1] * across) * (1 - down) +
           (corners[2] * (1 - across) + corners[3] * across) * down;
  }
};

/// What the steps share. Pointers are in the back end's memory.
struct SceneGrid {
  int columns;  ///< Of tiles.
  int rows;
  SceneTile* tiles;
  const BackgroundCell* background;  ///< Row by row of cells.

  [[nodiscard]] SEAMLINE_HOST_DEVICE int cell(int x, int y) const {
    return y * columns * scene_tile_side + x;
  }
};

/// For each tile: chooses its camera, finds its corners there, and measures its change.
struct PlaceSceneTiles {
  /// Each camera has a table by the rig's yaw and pitch, with nodes 2 degrees apart from the top
  /// left of the sphere: the position in its picture, and the radians to that picture's edge.
  static constexpr int table_columns = 181;
  static constexpr int table_rows = 91;

  SceneGrid grid;
  std::array<BytePicture, max_sources> pictures;
  int cameras;
  const Float3* tables;
  const std::uint8_t* watched;  ///< For each tile.
  Float2 origin;                ///< The yaw and pitch of the top left corner, in radians.
  float tile_radians;
  std::array<Float3, 3> pose;  ///< The rig's axes in the scene.
  bool restarts;

  SEAMLINE_HOST_DEVICE void operator()(int x, int y) const {
    SceneTile& tile = grid.tiles[y * grid.columns + x];
    const int before = restarts ? -1 : tile.camera;
    tile.camera = -1;
    tile.has_background = false;
    if (watched[y * grid.columns + x] == 0) return;
    std::array<Float2, 4> nodes{};
    for (int i = 0; i < 4; ++i) nodes[i] = node_of(x + i % 2, y + i / 2);
    float most_room = 0;
    for (int camera = 0; camera < cameras; ++camera) {
      if (pictures[camera].luma == nullptr) continue;
      std::array<Float2, 4> corners{};
      float room = 4;
      for (int i = 0; i < 4; ++i) {
        const Float3 seen = look_up(camera, nodes[i]);
        const Float2& scale = pictures[camera].scale;
        corners[i] = {seen.x * scale.x - 0.5F, seen.y * scale.y - 0.5F};
        room = lesser(room, seen.z);
      }
      // A change of camera costs the background, so a tile stays with one that still sees it.
      if (camera == before && room > 0) room = 5;
      if (room <= most_room) continue;
      most_room = room;
      tile.camera = camera;
      tile.corners = corners;
    }
    tile.has_background = before >= 0 && tile.camera == before;
    if (tile.has_background) tile.own = change_of(tile, x, y);
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float2 node_of(int x, int y) const {
    const float yaw = origin.x + x * tile_radians;
    const float pitch = origin.y - y * tile_radians;
    // Not std::sin, whose reduction of large angles uses doubles on a GPU.
#ifdef __CUDA_ARCH__
    const Float3 ray{__cosf(pitch) * __sinf(yaw), -__sinf(pitch), __cosf(pitch) * __cosf(yaw)};
#else
    const Float3 ray{std::cos(pitch) * std::sin(yaw), -std::sin(pitch),
                     std::cos(pitch) * std::cos(yaw)};
#endif
    constexpr auto nodes_per_radian = static_cast<float>((table_rows - 1) / pi);
    return {std::atan2(dot(pose[0], ray), dot(pose[2], ray)) * nodes_per_radian + (table_rows - 1),
            std::asin(clamped(dot(pose[1], ray), -1.0F, 1.0F)) * nodes_per_radian +
                (table_rows - 1) / 2.0F};
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float3 look_up(int camera, const Float2& node) const {
    return interpolate<Float3>(
        {reinterpret_cast<const std::uint8_t*>(tables + camera * table_columns * table_rows),
         table_columns * sizeof(Float3), table_columns, table_rows},
        node);
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE SceneTile::Change change_of(const SceneTile& tile, int x,
                                                                 int y) const {
    constexpr int apart = 4;
    constexpr int first = apart / 2;
    constexpr int count = scene_tile_side / apart;
    std::array<std::array<float, count>, count> now, before;
    float sum_now = 1;
    float sum_before = 1;
    SEAMLINE_UNROLL
    for (int j = 0; j < count; ++j) {
      const int row = first + j * apart;
      const Float2 start = tile.pixel_at(first, row);
      std::array<float, count> u, v;
      pictures[tile.camera].read<count>(start, tile.pixel_at(first + apart, row) - start, now[j], u,
                                        v);
      SEAMLINE_UNROLL
      for (int i = 0; i < count; ++i) {
        before[j][i] = grid.background[grid.cell(x * scene_tile_side + first + i * apart,
                                                 y * scene_tile_side + row)]
                           .mean()
                           .x;
        sum_now += now[j][i];
        sum_before += before[j][i];
      }
    }
    SceneTile::Change change{sum_now / sum_before, 0};
    SEAMLINE_UNROLL
    for (int i = 0; i < count * count; ++i)
      change.noise +=
          std::abs(now[i / count][i % count] - change.light * before[i / count][i % count]) /
          (count * count);
    return change;
  }
};

/// For each tile. Light and noise change over a wider stretch of a row than any player fills.
struct SmoothSceneChange {
  static constexpr int reach = 4;  ///< Tiles to each side.

  SceneGrid grid;

  SEAMLINE_HOST_DEVICE void operator()(int x, int y) const {
    SceneTile* row = grid.tiles + y * grid.columns;
    if (row[x].has_background)
      row[x].usual = {median(row, x, [](const SceneTile& tile) { return tile.own.light; }),
                      median(row, x, [](const SceneTile& tile) { return tile.own.noise; })};
  }

  template <class Read>
  SEAMLINE_HOST_DEVICE float median(const SceneTile* row, int x, Read read) const {
    // Tiles that do not count are too high and too low in turn.
    std::array<float, 2 * reach + 1> values;
    float absent = 1e9F;
    SEAMLINE_UNROLL
    for (int i = 0; i <= 2 * reach; ++i) {
      const int at = x + i - reach;
      const bool counts =
          at >= 0 && at < grid.columns && row[at].has_background && row[at].camera == row[x].camera;
      if (!counts) absent = -absent;
      values[i] = counts ? read(row[at]) : absent;
    }
    float middle = 1e9F;
    SEAMLINE_UNROLL
    for (int i = 0; i <= 2 * reach; ++i) {
      int rank = 0;
      SEAMLINE_UNROLL
      for (int j = 0; j <= 2 * reach; ++j) rank += values[j] <= values[i] ? 1 : 0;
      if (rank > reach) middle = lesser(middle, values[i]);
    }
    return middle;
  }
};

/// For each run of cells: marks the foreground, and writes the next background.
struct SubtractBackground {
  /// Of the background's luma. A far ball fills only a part of its cell.
  static constexpr float contrast = 0.14F;
  /// Darker things count for less, since shadows are darker too.
  static constexpr float darker_weight = 0.55F;
  /// Of the sum of both colour differences, against luma.
  static constexpr float chroma_weight = 0.8F;
  static constexpr float least_levels = 6;  ///< What compression does to a dark picture.
  static constexpr float deviations = 5.5F;
  static constexpr float first_deviation = 2;
  /// The share of the way to a neighbour's luma that a shaking edge may go.
  static constexpr float edge_slack = 0.6F;

  SceneGrid grid;
  std::array<BytePicture, max_sources> pictures;
  BackgroundCell* next_background;
  std::uint8_t* mask;  ///< A bit for each cell, with the leftmost lowest.
  float mean_rate;     ///< The shares of a change that this frame takes.
  float deviation_rate;

  /// One value for each cell of a run.
  using Lanes = std::array<float, scene_run>;
  struct Samples {
    Lanes luma, u, v;

    SEAMLINE_HOST_DEVICE Float3 operator[](int i) const { return {luma[i], u[i], v[i]}; }
  };

  SEAMLINE_HOST_DEVICE void operator()(int run, int y) const {
    const int left = run * scene_run;
    const SceneTile& tile = tile_at(left, y);
    unsigned bits = 0;
    if (tile.camera >= 0) {
      const Samples seen = sample(tile, left % scene_tile_side, y % scene_tile_side);
      if (tile.has_background) {
        bits = compare(seen, tile, left, y);
      } else {
        SEAMLINE_LANES
        for (int i = 0; i < scene_run; ++i)
          next_background[grid.cell(left + i, y)] = BackgroundCell::of(seen[i], first_deviation);
      }
    }
    mask[grid.cell(left, y) / scene_run] = static_cast<std::uint8_t>(bits);
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE Samples sample(const SceneTile& tile, int x, int y) const {
    const Float2 start = tile.pixel_at(x, y);
    Samples seen;
    pictures[tile.camera].read<scene_run>(start, tile.pixel_at(x + 1, y) - start, seen.luma, seen.u,
                                          seen.v);
    return seen;
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE unsigned compare(const Samples& seen, const SceneTile& tile,
                                                      int left, int y) const {
    const BackgroundCell* cells = grid.background + grid.cell(left, y);
    std::array<BackgroundCell, scene_run> next;
    Lanes limits;
    Lanes distances;
    SEAMLINE_LANES
    for (int i = 0; i < scene_run; ++i) {
      const Float3 mean = cells[i].mean();
      const Float3 lit = mean * tile.usual.light;
      const float deviation = cells[i].deviation * (1 / BackgroundCell::unit);
      limits[i] = greater(greater(contrast * lit.x, least_levels),
                          deviations * greater(deviation, tile.usual.noise));
      distances[i] =
          greater(luma_distance(seen.luma[i], lit.x, lit.x), chroma_distance(seen[i], lit));
      // The deviation grows under whatever stays, until that is background too.
      const float counted = lesser(lesser(distances[i], 2 * deviation + 2), 250.0F);
      next[i] = BackgroundCell::of(mean + (seen[i] - mean) * mean_rate,
                                   deviation + (counted - deviation) * deviation_rate);
    }
    unsigned bits = 0;
    SEAMLINE_UNROLL
    for (int i = 0; i < scene_run; ++i) {
      if (distances[i] > limits[i] &&
          distance_from_neighbours(seen[i], cells[i].mean() * tile.usual.light, tile, left + i, y) >
              limits[i]) {
        bits |= 1U << i;
        next[i] = {cells[i].luma, cells[i].u, cells[i].v, next[i].deviation};
      }
      next_background[grid.cell(left + i, y)] = next[i];
    }
    return bits;
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE const SceneTile& tile_at(int x, int y) const {
    return grid.tiles[y / scene_tile_side * grid.columns + x / scene_tile_side];
  }
  SEAMLINE_HOST_DEVICE static float luma_distance(float seen, float least, float most) {
    return greater(seen - most, (least - seen) * darker_weight);
  }
  SEAMLINE_HOST_DEVICE static float chroma_distance(const Float3& a, const Float3& b) {
    return chroma_weight * (std::abs(a.y - b.y) + std::abs(a.z - b.z));
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE float distance_from_neighbours(const Float3& seen,
                                                                    const Float3& lit,
                                                                    const SceneTile& tile, int x,
                                                                    int y) const {
    float least = lit.x;
    float most = lit.x;
    float chroma = chroma_distance(seen, lit);
    for (int side = 0; side < 4; ++side) {
      const int way = side % 2 * 2 - 1;
      const int i = clamped(x + (side < 2 ? way : 0), 0, grid.columns * scene_tile_side - 1);
      const int j = clamped(y + (side < 2 ? 0 : way), 0, grid.rows * scene_tile_side - 1);
      if (!tile_at(i, j).has_background || tile_at(i, j).camera != tile.camera) continue;
      const Float3 other = grid.background[grid.cell(i, j)].mean() * tile.usual.light;
      const float reached = lit.x + (other.x - lit.x) * edge_slack;
      least = lesser(least, reached);
      most = greater(most, reached);
      chroma = lesser(chroma, chroma_distance(seen, other));
    }
    return greater(luma_distance(seen.x, least, most), chroma);
  }
};

/// Runs the three steps in turn.
struct BackgroundJob {
  PlaceSceneTiles place;
  SubtractBackground subtract;
};
void run(const BackgroundJob& job, Cpu target);
void run(const BackgroundJob& job, Cuda target);

}  // namespace seamline::kernels
