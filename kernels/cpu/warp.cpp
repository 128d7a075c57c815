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

// An array holds a tile's pixels, row by row, and then its chroma sites.
constexpr int site_columns = tile_width / 2;
constexpr int site_rows = tile_height / 2;
constexpr int tile_sites = site_columns * site_rows;
constexpr int tile_points = tile_pixels + tile_sites;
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
      const WarpSource& source = job_.sources[patch.camera];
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
    return yuv_ && component > 0 ? Range{tile_pixels, tile_points} : Range{0, tile_pixels};
  }

  /// Calls visit(site, first): a site's index, and that of its block's first pixel.
  template <class Visit>
  static HWY_INLINE void for_each_site(Visit visit) {
    for (int y = 0; y < site_rows; ++y) {
      // Unrolled first, the loop would no longer be vectorised.
#pragma GCC unroll 1
      for (int x = 0; x < site_columns; ++x) {
        visit(tile_pixels + y * site_columns + x, 2 * y * tile_width + 2 * x);
      }
    }
  }

  static HWY_INLINE float move_by(const Values& at, int first, const Float2& pixels) {
    return move_in_block(at[first], at[first + 1], at[first + tile_width], pixels);
  }

  static HWY_INLINE float block_sum(const Values& values, int first) {
    return values[first] + values[first + 1] + values[first + tile_width] +
           values[first + tile_width + 1];
  }

  void locate(const Patch& patch) {
    if (patch.positions == Patch::none) {
      for (int y = 0; y < tile_height; ++y) {
        const Curve row = patch.surface.row(tile_t(y));
        for (int x = 0; x < tile_width; ++x) {
          const Float2 position = row.at(tile_s(x));
          xs_[y * tile_width + x] = position.x;
          ys_[y * tile_width + x] = position.y;
        }
      }
    } else {
      const TilePositions& table = job_.tiles.positions[patch.positions];
      for (int i = 0; i < tile_pixels; ++i) {
        xs_[i] = table[i].x;
        ys_[i] = table[i].y;
      }
    }
  }

  void place_sites(Float2 offset) {
    for (Values* axis : {&xs_, &ys_}) {
      // Kept apart, so that no store can change what the loop reads.
      std::array<float, tile_sites> sites;
      for_each_site([&](int site, int first) HWY_ATTR {
        sites[site - tile_pixels] = (*axis)[first] + move_by(*axis, first, offset);
      });
      std::ranges::copy(sites, &(*axis)[tile_pixels]);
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
    // A block's pixels share its chroma, and its chroma has their mean luma.
    for_each_site([&](int site, int first) HWY_ATTR {
      values_[0][site] = block_sum(values_[0], first) / 4;
      for (const int pixel : {first, first + 1, first + tile_width, first + tile_width + 1}) {
        values_[1][pixel] = values_[1][site];
        values_[2][pixel] = values_[2][site];
      }
    });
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
      for_each_site([&](int site, int first) HWY_ATTR {
        const float half = move_by(at, first, {0.5F, 0});
        sides[site - tile_pixels] = at[site] - half;
        sides[site - tile_pixels + tile_sites] = at[site] + half;
      });
    }
    sample(source.planes[0], into(side_values_), side_positions_[0].data(),
           side_positions_[1].data(), 2 * tile_sites);
    for (int c = 0; c < 3; ++c) {
      for (int i = 0; i < tile_sites; ++i) {
        values_[c][tile_pixels + i] = (side_values_[c][i] + side_values_[c][tile_sites + i]) / 2;
      }
    }
  }

  template <class Conversion>
  HWY_INLINE void convert_all(Conversion conversion) {
    for (int i = 0; i < (yuv_ ? tile_points : tile_pixels); ++i) {
      const Float3 v = conversion({values_[0][i], values_[1][i], values_[2][i]}, {xs_[i], ys_[i]});
      values_[0][i] = v.x;
      values_[1][i] = v.y;
      values_[2][i] = v.z;
    }
  }

  void convert(const CameraColour& camera, const PhotometricCorrection* corrections) {
    if (job_.direct) {
      const auto& [rows, offset] = camera.to_output;
      const std::array<Float2, 3> lines{
          {{rows[0].x, offset.x}, {rows[1].y, offset.y}, {rows[2].z, offset.z}}};
      for (int c = 0; c < 3; ++c) {
        const auto [begin, end] = range_of(c);
        for (int i = begin; i < end; ++i) values_[c][i] = values_[c][i] * lines[c].x + lines[c].y;
      }
    } else if (corrections != nullptr) {
      convert_all([camera, light = *corrections](Float3 v, Float2 at) HWY_ATTR {
        return camera.from_rgb(light(camera.to_rgb(v), light.encoded_gains_at(at)));
      });
    } else {
      convert_all([matrix = camera.to_output](Float3 v, Float2) HWY_ATTR { return matrix(v); });
    }
  }

  /// One value for each 2x2 block, from its middle.
  void sample_bands(const SampledPlane& bands) {
    place_sites({0.5F, 0.5F});
    const auto at_sites = [](Values& values) { return &values[tile_pixels]; };
    sample(bands,
           {2, 4, 3, {0, 1, 2}, {at_sites(bands_[0]), at_sites(bands_[1]), at_sites(bands_[2])}},
           at_sites(xs_), at_sites(ys_), tile_sites);
  }

  void add_bands() {
    for (int c = 0; c < 3; ++c) {
      const Float3 row = job_.bands_to_output[c] * band_span;
      for_each_site([&](int site, int first) HWY_ATTR {
        const float change = dot(row, {bands_[0][site] - field_zero, bands_[1][site] - field_zero,
                                       bands_[2][site] - field_zero});
        for (const int point :
             {site, first, first + 1, first + tile_width, first + tile_width + 1}) {
          values_[c][point] += change;
        }
      });
    }
  }

  void shift(const CorrectionMaps& maps) {
    sample({maps.shift, maps.seam.placement},
           {2, 2, 2, {0, 1}, {side_positions_[0].data(), side_positions_[1].data()}}, xs_.data(),
           ys_.data(), tile_pixels);
    for (int i = 0; i < tile_pixels; ++i) {
      xs_[i] += (side_positions_[0][i] - field_zero) * shift_span;
      ys_[i] += (side_positions_[1][i] - field_zero) * shift_span;
    }
  }

  /// Leaves the located patch in values_, as the output counts colour.
  void read(const Patch& patch) {
    const WarpSource& source = job_.sources[patch.camera];
    const bool banded = patch.corrected && source.maps.bands.view.data != nullptr;
    if (banded) sample_bands(source.maps.bands);
    if (patch.corrected && source.maps.shift.data != nullptr) shift(source.maps);
    if (yuv_) place_sites(job_.destination.chroma_site);
    is_rgb(source.layout) ? sample_rgb(source) : sample_yuv(source);
    convert(job_.colours[patch.camera],
            job_.corrections != nullptr ? job_.corrections + patch.camera : nullptr);
    if (banded) add_bands();
  }

  void weigh(const Patch& patch, bool shared) {
    const Blending blending = job_.blending;
    if (shared && blending.mixing != Mixing::equal) {
      sample(job_.sources[patch.camera].maps.seam, {2, 1, 1, {0}, {weights_.data()}}, xs_.data(),
             ys_.data(), tile_pixels);
      for (int i = 0; i < tile_pixels; ++i) weights_[i] = blending.weight_of(weights_[i]);
    } else {
      weights_.fill(1);
    }
    if (patch.coverage != Patch::none) {
      const TileCoverage rows = job_.tiles.coverages[patch.coverage];
      for (int y = 0; y < tile_height; ++y) {
        for (int x = 0; x < tile_width; ++x) {
          weights_[y * tile_width + x] *= static_cast<int>(rows[y] >> x & 1);
        }
      }
    }
    for_each_site([&](int site, int first)
                      HWY_ATTR { weights_[site] = block_sum(weights_, first); });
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
        const float mean = sums_[c][i] / totals_[i];
        values_[c][i] = totals_[i] > 0 ? mean : unseen;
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
    for (int i = 0; i < width * height; ++i) {
      elements[i] = static_cast<Element>(element(subsampling == 1 ? i : tile_pixels + i));
    }
    const int left = tile % job_.tiles.columns * width;
    const int top = tile / job_.tiles.columns * height;
    const int columns = std::min(width, plane.width - left);
    for (int y = 0; y < std::min(height, plane.height - top); ++y) {
      std::uint8_t* to = plane.row(top + y) + left * sizeof(Element);
      // A constant size makes the usual case a few moves, and not a call.
      columns == width ? std::memcpy(to, &elements[y * width], width * sizeof(Element))
                       : std::memcpy(to, &elements[y * width], columns * sizeof(Element));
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
  Values xs_, ys_, weights_, keep_, totals_;
  std::array<Values, 3> values_, sums_, side_values_;
  std::array<Values, 2> side_positions_;
  std::array<Values, 3> bands_;  ///< At the sites alone.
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
