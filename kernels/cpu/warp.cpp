// A thread takes whole tiles, and passes each patch through short loops over arrays that stay in
// the first-level cache. They are plain loops over the arithmetic that CUDA uses too, which the
// compiler vectorises for each of Highway's targets.
#include "kernels/warp/warp.h"

#include <algorithm>
#include <cstring>

#include "kernels/cpu/sampler.h"
#include "kernels/cpu/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/warp.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace seamline::kernels::HWY_NAMESPACE {

// An array has five planes, each with a value for every 2x2 block of a tile: one for each of the
// block's pixels, and one for its chroma site. So every loop has a stride of 1.
constexpr int block_columns = tile_width / 2;
constexpr int block_rows = tile_height / 2;
constexpr int blocks = block_columns * block_rows;
constexpr int sites = tile_pixels;  ///< Where their plane starts.
constexpr int tile_points = sites + blocks;
struct alignas(64) Values : std::array<float, tile_points> {};

class TileWarp {
 public:
  explicit TileWarp(const WarpJob& job) : job_(job), yuv_(!is_rgb(job.destination.layout)) {}

  void run(int tile) {
    const Patch* patch = &job_.tiles.patches[tile];
    const bool shared = patch->next != Patch::none;
    if (!shared && patch->camera != Patch::none && patch->coverage == Patch::none) {
      locate(*patch);
      read(*patch);
      store(tile, true);
      return;
    }
    totals_.fill(0);
    for (Values& sums : sums_) sums.fill(0);
    while (patch->camera != Patch::none) {
      locate(*patch);
      weigh(*patch, shared);
      read(*patch);
      add();
      if (patch->next == Patch::none) break;
      patch = &job_.tiles.patches[patch->next];
    }
    divide();
    store(tile, false);
  }

  /// Asks for what a tile will read. It lies in too many rows for a processor to foresee.
  /// Inline, or GCC drops the call as one with no effect.
  HWY_INLINE void prefetch(int tile) const {
    for (int i = tile; i != Patch::none; i = job_.tiles.patches[i].next) {
      const Patch& patch = job_.tiles.patches[i];
      if (patch.camera == Patch::none) return;
      const WarpSource& source = job_.sources[patch.source];
      const PlaneElements elements = elements_of(source.layout);
      for (int plane = 0; plane <= elements.chroma_planes; ++plane) {
        prefetch_bounds(source.planes[plane], patch.bounds(),
                        elements.channel_bytes *
                            (plane == 0 ? elements.first_channels : elements.chroma_channels));
      }
    }
  }

 private:
  static HWY_INLINE void prefetch_bounds(const SampledPlane& plane, const FloatBounds& bounds,
                                         int element_bytes) {
    constexpr int line = 64;
    constexpr int most_lines = 256;
    const auto element_at = [&](const Float2& position) {
      const Float2 at = plane.placement(position);
      return std::pair(clamped<int>(at.x, 0, plane.view.width - 1),
                       clamped<int>(at.y, 0, plane.view.height - 1));
    };
    const auto [left, top] = element_at(bounds.least);
    const auto [right, bottom] = element_at(bounds.most);
    const int first = left * element_bytes / line;
    const int last = right * element_bytes / line;
    if ((last - first + 1) * (bottom - top + 1) > most_lines) return;
    for (int y = top; y <= bottom; ++y) {
      for (int x = first; x <= last; ++x) __builtin_prefetch(plane.view.row(y) + x * line);
    }
  }

  struct Range {
    int begin;
    int end;
  };
  /// The points at which the output has a component.
  [[nodiscard]] Range range_of(int component) const {
    return yuv_ && component > 0 ? Range{sites, tile_points} : Range{0, tile_pixels};
  }

  /// Calls visit(point, x, y) for each pixel.
  template <class Visit>
  static HWY_INLINE void for_each_pixel(Visit visit) {
    for (int y = 0; y < tile_height; ++y) {
      for (int side = 0; side < 2; ++side) {
        const int first = (y % 2 * 2 + side) * blocks + y / 2 * block_columns;
        // Unrolled first, the loop would no longer be vectorised.
#pragma GCC unroll 1
        for (int x = 0; x < block_columns; ++x) visit(first + x, 2 * x + side, y);
      }
    }
  }

  static HWY_INLINE float move_by(const Values& at, int block, const Float2& pixels) {
    return move_in_block(at[block], at[blocks + block], at[2 * blocks + block], pixels);
  }

  static HWY_INLINE float block_sum(const Values& values, int block) {
    return values[block] + values[blocks + block] + values[2 * blocks + block] +
           values[3 * blocks + block];
  }

  void locate(const Patch& patch) {
    const auto place = [this](int point, const Float2& position) HWY_ATTR {
      xs_[point] = position.x;
      ys_[point] = position.y;
    };
    is_smooth_ = patch.positions == Patch::none;
    if (is_smooth_) {
      const Biquadratic surface = patch.surface;
      for_each_pixel([&](int point, int x, int y)
                         HWY_ATTR { place(point, surface.row(tile_t(y)).at(tile_s(x))); });
    } else {
      const TilePositions& table = job_.tiles.positions[patch.positions];
      for_each_pixel([&](int point, int x, int y)
                         HWY_ATTR { place(point, table[y * tile_width + x]); });
    }
  }

  void place_sites(Float2 offset) {
    for (Values* axis : {&xs_, &ys_}) {
      for (int i = 0; i < blocks; ++i) (*axis)[sites + i] = (*axis)[i] + move_by(*axis, i, offset);
    }
  }

  void sample_chroma(const WarpSource& source, Range range) {
    const PlaneElements elements = elements_of(source.layout);
    float* const u = &values_[1][range.begin];
    float* const v = &values_[2][range.begin];
    const auto read_plane = [&](int plane, const Channels& channels) {
      sample(source.planes[plane], channels, &xs_[range.begin], &ys_[range.begin],
             range.end - range.begin);
    };
    if (source.layout == Layout::planar) {
      read_plane(1, {1, 1, 1, {0}, {u}});
      read_plane(2, {1, 1, 1, {0}, {v}});
    } else {
      const int first = source.layout == Layout::yuy2 ? 1 : 0;
      read_plane(1, {elements.channel_bytes,
                     elements.chroma_channels,
                     2,
                     {first, first + elements.chroma_channels / 2},
                     {u, v}});
    }
  }

  void sample_first(const SampledPlane& plane, const Channels& channels) {
    (job_.bicubic ? sample_bicubic : sample)(plane, channels, xs_.data(), ys_.data(), tile_pixels);
  }

  void sample_yuv(const WarpSource& source) {
    const PlaneElements elements = elements_of(source.layout);
    sample_first(source.planes[0], {elements.channel_bytes,
                                    elements.first_channels,
                                    1,
                                    {source.layout == Layout::uyvy ? 1 : 0},
                                    {values_[0].data()}});
    sample_chroma(source, range_of(1));
    if (!yuv_ || job_.direct) return;
    for (int i = 0; i < blocks; ++i) values_[0][sites + i] = block_sum(values_[0], i) / 4;
  }

  void sample_rgb(const WarpSource& source) {
    const auto into = [&](std::array<Values, 3>& to) {
      return Channels{elements_of(source.layout).channel_bytes,
                      4,
                      3,
                      {0, 1, 2},
                      {to[0].data(), to[1].data(), to[2].data()}};
    };
    sample_first(source.planes[0], into(values_));
    if (!yuv_) return;
    // Half a pixel to either side: chroma is filtered before it is subsampled.
    for (int axis = 0; axis < 2; ++axis) {
      const Values& at = axis == 0 ? xs_ : ys_;
      Values& sides = side_positions_[axis];
      for (int i = 0; i < blocks; ++i) {
        const float half = move_by(at, i, {0.5F, 0});
        sides[i] = at[sites + i] - half;
        sides[blocks + i] = at[sites + i] + half;
      }
    }
    sample(source.planes[0], into(side_values_), side_positions_[0].data(),
           side_positions_[1].data(), 2 * blocks);
    for (int c = 0; c < 3; ++c) {
      for (int i = 0; i < blocks; ++i)
        values_[c][sites + i] = (side_values_[c][i] + side_values_[c][blocks + i]) / 2;
    }
  }

  /// Applies conversion(value, block). With `shared_chroma`, a block's pixels have its site's. Of
  /// YUV, only what is stored is worked out.
  template <bool yuv, bool shared_chroma, class Conversion>
  HWY_INLINE void convert_blocks(const Conversion& conversion) {
    for (int i = 0; i < blocks; ++i) {
      const auto converted = [&](int point) HWY_ATTR {
        const int chroma = shared_chroma ? sites + i : point;
        return conversion(Float3{values_[0][point], values_[1][chroma], values_[2][chroma]}, i);
      };
#pragma GCC unroll 4
      for (int pixel = 0; pixel < 4; ++pixel) {
        const int point = pixel * blocks + i;
        const Float3 v = converted(point);
        values_[0][point] = v.x;
        if constexpr (!yuv) values_[1][point] = v.y, values_[2][point] = v.z;
      }
      if constexpr (yuv) {
        const Float3 v = converted(sites + i);
        values_[1][sites + i] = v.y, values_[2][sites + i] = v.z;
      }
    }
  }

  template <class Conversion>
  HWY_INLINE void convert_all(bool from_rgb, const Conversion& conversion) {
    !yuv_      ? convert_blocks<false, false>(conversion)
    : from_rgb ? convert_blocks<true, false>(conversion)
               : convert_blocks<true, true>(conversion);
  }

  HWY_FLATTEN void convert(const CameraColour camera, const PhotometricCorrection* corrections,
                           bool from_rgb) {
    if (job_.direct) {
      const auto& [rows, offset] = camera.to_output;
      const std::array<Float2, 3> lines{
          {{rows[0].x, offset.x}, {rows[1].y, offset.y}, {rows[2].z, offset.z}}};
      for (int c = 0; c < 3; ++c) {
        const auto [begin, end] = range_of(c);
        for (int i = begin; i < end; ++i) values_[c][i] = values_[c][i] * lines[c].x + lines[c].y;
      }
    } else if (corrections != nullptr) {
      // The light is taken to be the same all over a block.
      const PhotometricCorrection light = *corrections;
      alignas(64) std::array<float, blocks> unvignetting;
      for (int i = 0; i < blocks; ++i) {
        unvignetting[i] = light.vignette.encoded_gain_at(
            {xs_[i] + move_by(xs_, i, {0.5F, 0.5F}), ys_[i] + move_by(ys_, i, {0.5F, 0.5F})});
      }
      convert_all(from_rgb, [&](const Float3& v, int i) HWY_ATTR {
        return camera.from_rgb(light(camera.to_rgb(v), light.encoded_gain * unvignetting[i]));
      });
    } else {
      convert_all(from_rgb,
                  [&](const Float3& v, int /*block*/) HWY_ATTR { return camera.to_output(v); });
    }
  }

  /// Reads a map at the blocks' sites. Where its nodes are at least half a tile apart, three rows
  /// of blocks are read and the others lie between.
  void sample_map(const SampledPlane& map, const Channels& channels) {
    constexpr int last_row = blocks - block_columns;
    const auto nodes_down = [&](int column) HWY_ATTR {
      const auto span = [&](const Values& at) HWY_ATTR {
        return std::abs(at[sites + last_row + column] - at[sites + column]);
      };
      return greater(span(xs_) * map.placement.scale.x, span(ys_) * map.placement.scale.y);
    };
    if (!is_smooth_ || greater(nodes_down(0), nodes_down(block_columns - 1)) > 1.75F) {
      sample(map, channels, &xs_[sites], &ys_[sites], blocks);
      return;
    }
    using Rows = std::array<float, 3 * block_columns>;
    alignas(64) std::array<Rows, 2> places;
    alignas(64) std::array<Rows, 3> read;
    for (int axis = 0; axis < 2; ++axis) {
      const float* at = &(axis == 0 ? xs_ : ys_)[sites];
#pragma GCC unroll 1
      for (int x = 0; x < block_columns; ++x) {
        places[axis][x] = at[x];
        places[axis][block_columns + x] =
            (at[blocks / 2 - block_columns + x] + at[blocks / 2 + x]) / 2;
        places[axis][2 * block_columns + x] = at[last_row + x];
      }
    }
    Channels into = channels;
    into.values = {read[0].data(), read[1].data(), read[2].data()};
    sample(map, into, places[0].data(), places[1].data(), std::ssize(places[0]));
    for (int c = 0; c < channels.count; ++c) {
      for (int y = 0; y < block_rows; ++y) {
        const int half = 2 * y / block_rows;
        const float share = 2.0F * y / (block_rows - 1) - half;
        const float* above = &read[c][half * block_columns];
        float* __restrict const row = channels.values[c] + y * block_columns;
#pragma GCC unroll 1
        for (int x = 0; x < block_columns; ++x)
          row[x] = above[x] + share * (above[block_columns + x] - above[x]);
      }
    }
  }

  void sample_bands(const SampledPlane& bands) {
    sample_map(bands, {2, 4, 3, {0, 1, 2}, {bands_[0].data(), bands_[1].data(), bands_[2].data()}});
  }

  void add_bands() {
    for (int c = 0; c < 3; ++c) {
      const Float3 row = job_.bands_to_output[c] * band_span;
      alignas(64) std::array<float, blocks> changes;
      for (int i = 0; i < blocks; ++i) {
        changes[i] = dot(
            row, {bands_[0][i] - field_zero, bands_[1][i] - field_zero, bands_[2][i] - field_zero});
      }
      const auto [begin, end] = range_of(c);
      for (int plane = begin; plane < end; plane += blocks) {
        for (int i = 0; i < blocks; ++i) values_[c][plane + i] += changes[i];
      }
    }
  }

  /// They go to side_positions_.
  Channels shift_channels() {
    return {2, 2, 2, {0, 1}, {side_positions_[0].data(), side_positions_[1].data()}};
  }

  void shift_pixels(const CorrectionMaps& maps) {
    sample({maps.shift, maps.seam.placement}, shift_channels(), xs_.data(), ys_.data(),
           tile_pixels);
    for (int i = 0; i < tile_pixels; ++i) {
      xs_[i] += (side_positions_[0][i] - field_zero) * shift_span;
      ys_[i] += (side_positions_[1][i] - field_zero) * shift_span;
    }
  }

  /// The shift is read at the sites, and its slopes are from the other blocks of a square of four.
  void shift_blocks(const CorrectionMaps& maps) {
    sample_map({maps.shift, maps.seam.placement}, shift_channels());
    for (int axis = 0; axis < 2; ++axis) {
      const Values& shifts = side_positions_[axis];
      // Over half a pixel.
      alignas(64) std::array<float, blocks> across, down, middle;
      for (int i = 0; i < blocks; ++i) middle[i] = (shifts[i] - field_zero) * shift_span;
      for (int i = 0; i < blocks; i += 2)
        across[i] = across[i + 1] = (middle[i + 1] - middle[i]) / 4;
      for (int row = 0; row < blocks; row += 2 * block_columns) {
#pragma GCC unroll 1
        for (int x = 0; x < block_columns; ++x) {
          const int i = row + x;
          down[i] = down[i + block_columns] = (middle[i + block_columns] - middle[i]) / 4;
        }
      }
      Values& at = axis == 0 ? xs_ : ys_;
      for (int i = 0; i < blocks; ++i) {
        at[i] += middle[i] - down[i] - across[i];
        at[blocks + i] += middle[i] - down[i] + across[i];
        at[2 * blocks + i] += middle[i] + down[i] - across[i];
        at[3 * blocks + i] += middle[i] + down[i] + across[i];
      }
    }
  }

  /// Leaves the located patch in values_, as the output counts colour.
  void read(const Patch& patch) {
    const WarpSource& source = job_.sources[patch.source];
    const bool banded = patch.corrected && source.maps.bands.view.data != nullptr;
    const bool shifted = patch.corrected && source.maps.shift.data != nullptr;
    if (banded || shifted) place_sites({0.5F, 0.5F});
    if (banded) sample_bands(source.maps.bands);
    if (shifted) {
      is_smooth_&& job_.coarse_shifts ? shift_blocks(source.maps) : shift_pixels(source.maps);
    }
    if (yuv_) place_sites(job_.destination.chroma_site);
    is_rgb(source.layout) ? sample_rgb(source) : sample_yuv(source);
    convert(job_.colours[patch.camera],
            job_.corrections != nullptr ? job_.corrections + patch.camera : nullptr,
            is_rgb(source.layout));
    if (banded) add_bands();
  }

  void weigh(const Patch& patch, bool shared) {
    const Blending blending = job_.blending;
    if (shared && blending.mixing != Mixing::equal) {
      sample(job_.sources[patch.source].maps.seam, {2, 1, 1, {0}, {weights_.data()}}, xs_.data(),
             ys_.data(), tile_pixels);
      for (int i = 0; i < tile_pixels; ++i) weights_[i] = blending.weight_of(weights_[i]);
    } else {
      weights_.fill(1);
    }
    if (patch.coverage != Patch::none) {
      const TileCoverage rows = job_.tiles.coverages[patch.coverage];
      for_each_pixel([&](int point, int x, int y)
                         HWY_ATTR { weights_[point] *= static_cast<int>(rows[y] >> x & 1); });
    }
    for (int i = 0; i < blocks; ++i) weights_[sites + i] = block_sum(weights_, i);
  }

  void add() {
    const Blending blending = job_.blending;
    for (int i = 0; i < tile_points; ++i) {
      const Blending::Step step = blending.step(weights_[i], totals_[i]);
      keep_[i] = step.keep;
      weights_[i] = step.add;
    }
    for (int c = 0; c < 3; ++c) {
      const auto [begin, end] = range_of(c);
      for (int i = begin; i < end; ++i) {
        sums_[c][i] = sums_[c][i] * keep_[i] + values_[c][i] * weights_[i];
      }
    }
  }

  void divide() {
    const Float3 black = job_.destination.black;
    for (int c = 0; c < 3; ++c) {
      const float unseen = std::array{black.x, black.y, black.z}[c];
      const auto [begin, end] = range_of(c);
      for (int i = begin; i < end; ++i) {
        values_[c][i] = totals_[i] > 0 ? sums_[c][i] / totals_[i] : unseen;
      }
    }
  }

  static HWY_INLINE std::int32_t code_of(float value, std::int32_t largest) {
    const float raised = value * largest + 0.5F;
    return std::min(std::max(static_cast<std::int32_t>(raised), 0), largest);
  }

  /// Stores a tile's part of a plane that is `subsampling` times coarser. element(i) makes each.
  template <class Element, int subsampling, class Make>
  HWY_INLINE void store_plane(int tile, const PlaneView& plane, Make element) {
    constexpr int width = tile_width / subsampling;
    constexpr int height = tile_height / subsampling;
    alignas(64) std::array<Element, width * height> elements;
    if constexpr (subsampling == 1) {
      // Each half has the blocks' upper or lower rows.
      for (int half = 0; half < 2; ++half) {
        for (int i = 0; i < blocks; ++i) {
          const int first = 2 * half * blocks;
          elements[first + 2 * i] = static_cast<Element>(element(first + i));
          elements[first + 2 * i + 1] = static_cast<Element>(element(first + blocks + i));
        }
      }
    } else {
      for (int i = 0; i < blocks; ++i) elements[i] = static_cast<Element>(element(sites + i));
    }
    const int left = tile % job_.tiles.columns * width;
    const int top = tile / job_.tiles.columns * height;
    const int columns = std::min(width, plane.width - left);
    for (int y = 0; y < std::min(height, plane.height - top); ++y) {
      std::uint8_t* to = plane.row(top + y) + left * sizeof(Element);
      const Element* from = &elements[(subsampling == 1 ? y % 2 * block_rows + y / 2 : y) * width];
      // A constant size makes the usual case a few moves, and not a call.
      columns == width ? std::memcpy(to, from, width * sizeof(Element))
                       : std::memcpy(to, from, columns * sizeof(Element));
    }
  }

  void store(int tile, bool all_seen) {
    const auto& planes = job_.destination.planes;
    const auto byte = [this](int c, int i) HWY_ATTR { return code_of(values_[c][i], 255); };
    const auto word = [this](int c, int i) HWY_ATTR {
      return static_cast<std::uint32_t>(code_of(values_[c][i], 1023)) << 6;
    };
    const Layout layout = job_.destination.layout;
    if (all_seen && !yuv_) totals_.fill(1);
    if (layout == Layout::rgb16) {
      store_plane<std::uint64_t, 1>(tile, planes[0], [&](int i) HWY_ATTR {
        const auto deep = [&](int c) HWY_ATTR {
          return static_cast<std::uint64_t>(code_of(values_[c][i], 65535)) << 16 * c;
        };
        return deep(0) | deep(1) | deep(2) | (totals_[i] > 0 ? std::uint64_t{0xFFFF} << 48 : 0);
      });
    } else if (layout == Layout::rgb) {
      store_plane<std::uint32_t, 1>(tile, planes[0], [&](int i) HWY_ATTR {
        return byte(0, i) | byte(1, i) << 8 | byte(2, i) << 16 | (totals_[i] > 0 ? 0xFF000000 : 0);
      });
    } else if (layout == Layout::semi_planar16) {
      store_plane<std::uint16_t, 1>(tile, planes[0], [&](int i) HWY_ATTR { return word(0, i); });
      store_plane<std::uint32_t, 2>(tile, planes[1],
                                    [&](int i) HWY_ATTR { return word(1, i) | word(2, i) << 16; });
    } else {
      store_plane<std::uint8_t, 1>(tile, planes[0], [&](int i) HWY_ATTR { return byte(0, i); });
      if (layout == Layout::semi_planar) {
        store_plane<std::uint16_t, 2>(tile, planes[1],
                                      [&](int i) HWY_ATTR { return byte(1, i) | byte(2, i) << 8; });
      } else {
        for (int c = 1; c < 3; ++c) {
          store_plane<std::uint8_t, 2>(tile, planes[c], [&](int i) HWY_ATTR { return byte(c, i); });
        }
      }
    }
  }

  const WarpJob& job_;
  const bool yuv_;
  bool is_smooth_ = false;  ///< The located patch has a surface, and not a table.
  Values xs_, ys_, weights_, keep_, totals_;
  std::array<Values, 3> values_, sums_, side_values_;
  std::array<Values, 2> side_positions_;
  std::array<Values, 3> bands_;  ///< In the first plane alone.
};

void warp_tiles(const WarpJob& job, int begin, int end) {
  TileWarp warp(job);
  for (int tile = begin; tile < end; ++tile) {
    if (tile + 2 < end) warp.prefetch(tile + 2);
    warp.run(tile);
  }
}

}  // namespace seamline::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace seamline::kernels {

HWY_EXPORT(warp_tiles);

namespace {

class CpuWarper final : public Warper {
  void run(const WarpJob& job, CUstream_st* /*stream*/) override {
    parallel_for(job.tiles.columns * job.tiles.rows, 64,
                 [&](int begin, int end) { HWY_DYNAMIC_DISPATCH(warp_tiles)(job, begin, end); });
  }
};

}  // namespace

std::unique_ptr<Warper> make_warper(Cpu /*target*/) { return std::make_unique<CpuWarper>(); }

}  // namespace seamline::kernels
#endif
