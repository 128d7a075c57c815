// Bound by scattered loads, so each brings both horizontal neighbours where they fit.
#include "kernels/cpu/sampler.h"

#include <algorithm>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sampler.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace seamline::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Bilinear reads of a plane, in three passes over a run of positions. In one pass each read would
/// be a long chain of instructions, and few would be under way at once.
template <int element_bytes>
class Sampler {
 public:
  static constexpr int longest_run = 128;

  /// Finds each position's upper left element, and how far past it the position lies.
  HWY_INLINE void locate(const SampledPlane& plane, const float* xs, const float* ys, int count) {
    const ConstPlaneView view = plane.view;
    const Placement place = plane.placement;
    const auto split = [](const float* positions, float scale, float offset, int size,
                          float* share) HWY_ATTR {
      const auto unclamped =
          hn::MulAdd(hn::Load(real, positions), hn::Set(real, scale), hn::Set(real, offset - 0.5F));
      const auto at = hn::Min(hn::Max(unclamped, hn::Zero(real)), hn::Set(real, size - 1));
      const auto first = hn::Floor(hn::Min(at, hn::Set(real, size - 2)));
      hn::Store(hn::Sub(at, first), real, share);
      // Added to 2^23, a whole number lies in the low bits.
      return hn::And(hn::BitCast(whole, hn::Add(first, hn::Set(real, 1 << 23))),
                     hn::Set(whole, (1 << 23) - 1));
    };
    for (int i = 0; i < count; i += hn::Lanes(real)) {
      const auto column = split(xs + i, place.scale.x, place.offset.x, view.width, &across_[i]);
      const auto row = split(ys + i, place.scale.y, place.offset.y, view.height, &down_[i]);
      hn::Store(hn::Add(hn::Mul(row, hn::Set(whole, view.stride)),
                        hn::ShiftLeft<std::countr_zero<unsigned>(element_bytes)>(column)),
                whole, &offsets_[i]);
    }
  }

  /// One by one: on many processors a gather takes longer.
  HWY_INLINE void fetch(const std::uint8_t* upper, std::ptrdiff_t stride, int count) {
    const std::uint8_t* lower = upper + stride;
    if constexpr (element_bytes <= 2) {
#pragma GCC unroll 4
      for (int i = 0; i < count; ++i) {
        const std::uint32_t offset = offsets_[i];
        if constexpr (element_bytes == 1) {
          const std::uint32_t below = read<std::uint16_t>(lower + offset);
          words_[0][i] = read<std::uint16_t>(upper + offset) | below << 16;
        } else {
          words_[0][i] = read<std::uint32_t>(upper + offset);
          words_[1][i] = read<std::uint32_t>(lower + offset);
        }
      }
    } else {
      fetch_pairs(upper, count, 0);
      fetch_pairs(lower, count, word_count / 2);
    }
  }

  /// The channel's bits start at `shift` in each element.
  HWY_INLINE void mix(int shift, std::uint32_t largest, float* values, int count) const {
    const hn::RebindToSigned<decltype(real)> integer;
    for (int i = 0; i < count; i += hn::Lanes(real)) {
      const auto corner = [&](int k) HWY_ATTR {
        const auto word = hn::Load(whole, &words_[k * word_count / 4 + shift / 32][i]);
        const auto bits = hn::ShiftRightSame(word, (shift + 8 * element_bytes * k) % 32);
        return hn::ConvertTo(real, hn::BitCast(integer, hn::And(bits, hn::Set(whole, largest))));
      };
      const auto between = [](auto from, auto to, auto share)
                               HWY_ATTR { return hn::MulAdd(share, hn::Sub(to, from), from); };
      const auto across = hn::Load(real, &across_[i]);
      const auto value = between(between(corner(0), corner(1), across),
                                 between(corner(2), corner(3), across), hn::Load(real, &down_[i]));
      hn::Store(hn::Mul(value, hn::Set(real, 1.0F / largest)), real, values + i);
    }
  }

 private:
  static constexpr hn::CappedTag<float, 16> real{};
  static constexpr hn::CappedTag<std::uint32_t, 16> whole{};
  static constexpr int word_count = element_bytes;

  template <class Word>
  static HWY_INLINE std::uint32_t read(const std::uint8_t* address) {
    Word word;
    std::memcpy(&word, address, sizeof word);
    return word;
  }

  /// One row's two elements in one load, whose words are then sorted.
  HWY_INLINE void fetch_pairs(const std::uint8_t* row, int count, int first_word) {
    constexpr int words = word_count / 2;
    alignas(64) std::array<std::uint32_t, words * longest_run> pairs;
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) std::memcpy(&pairs[words * i], row + offsets_[i], 4 * words);
    for (int i = 0; i < count; i += hn::Lanes(whole)) {
      hn::Vec<decltype(whole)> sorted[words];
      if constexpr (words == 2) {
        hn::LoadInterleaved2(whole, &pairs[words * i], sorted[0], sorted[1]);
      } else {
        hn::LoadInterleaved4(whole, &pairs[words * i], sorted[0], sorted[1], sorted[2], sorted[3]);
      }
      for (int k = 0; k < words; ++k) hn::Store(sorted[k], whole, &words_[first_word + k][i]);
    }
  }

  alignas(64) std::array<float, longest_run> across_, down_;
  alignas(64) std::array<std::uint32_t, longest_run> offsets_;
  /// The four elements around each position, row by row, as many to a word as fit.
  alignas(64) std::array<std::array<std::uint32_t, longest_run>, word_count> words_;
};

template <int element_bytes>
void sample_elements(const SampledPlane& plane, const Channels& channels, const float* xs,
                     const float* ys, int count) {
  Sampler<element_bytes> sampler;
  const int bits = element_bytes == 1 ? 8 : 8 * channels.channel_bytes;
  for (int first = 0; first < count; first += sampler.longest_run) {
    const int run = std::min(count - first, sampler.longest_run);
    sampler.locate(plane, xs + first, ys + first, run);
    sampler.fetch(plane.view.data, plane.view.stride, run);
    for (int c = 0; c < channels.count; ++c) {
      const int shift = element_bytes == 1 ? 0 : bits * channels.index[c];
      sampler.mix(shift, (1U << bits) - 1, channels.values[c] + first, run);
    }
  }
}

// The channels come by value: through a reference, every store might have changed them.
void sample_plane(const SampledPlane& plane, Channels channels, const float* xs, const float* ys,
                  int count) {
  switch (channels.channel_bytes * channels.per_element) {
    case 1: return sample_elements<1>(plane, channels, xs, ys, count);
    case 2: return sample_elements<2>(plane, channels, xs, ys, count);
    case 4: return sample_elements<4>(plane, channels, xs, ys, count);
    default: return sample_elements<8>(plane, channels, xs, ys, count);
  }
}

#if HWY_TARGET != HWY_SCALAR
/// Bicubic reads of a plane of bytes, in the same three passes. A word holds a row of four samples,
/// which are weighed in pairs as 16-bit numbers.
class CubicByteSampler {
 public:
  static constexpr int run = 128;

  /// False, and nothing is read, if any position is near an edge.
  HWY_INLINE bool sample(const SampledPlane& plane, const float* xs, const float* ys,
                         float* values) {
    if (!locate(plane, xs, ys)) return false;
    // One waits for loads and the other for arithmetic, so they overlap.
    for (int i = 0; i < run; i += hn::Lanes(real)) {
      weigh(i);
      fetch(plane.view.data, plane.view.stride, i);
    }
    mix(values);
    return true;
  }

 private:
  static constexpr hn::CappedTag<float, 16> real{};
  static constexpr hn::CappedTag<std::int32_t, 16> whole{};
  static constexpr hn::Repartition<std::int16_t, hn::CappedTag<std::int32_t, 16>> halves{};
  using Reals = hn::Vec<decltype(real)>;
  using Wholes = hn::Vec<decltype(whole)>;

  static HWY_INLINE Reals set(float value) { return hn::Set(real, value); }

  /// Added to this, a number is rounded, and lies in the low bits.
  static constexpr float rounder = 3 << 22;

  HWY_INLINE bool locate(const SampledPlane& plane, const float* xs, const float* ys) {
    const ConstPlaneView view = plane.view;
    const Placement place = plane.placement;
    auto inside = hn::Eq(set(0), set(0));
    for (int i = 0; i < run; i += hn::Lanes(real)) {
      const auto x =
          hn::MulAdd(hn::Load(real, xs + i), set(place.scale.x), set(place.offset.x - 1.5F));
      const auto y =
          hn::MulAdd(hn::Load(real, ys + i), set(place.scale.y), set(place.offset.y - 1.5F));
      inside = hn::And(hn::And(inside, hn::Ge(hn::Min(x, y), set(0))),
                       hn::And(hn::Lt(x, set(view.width - 3)), hn::Lt(y, set(view.height - 3))));
      const auto split = [](Reals at, float* share) HWY_ATTR {
        const auto first = hn::Floor(at);
        hn::Store(hn::Sub(at, first), real, share);
        return hn::And(hn::BitCast(whole, hn::Add(first, set(rounder))), hn::Set(whole, 0xFFFF));
      };
      const auto column = split(x, &across_[i]);
      const auto row = split(y, &down_[i]);
      hn::Store(
          hn::Add(hn::Mul(row, hn::Set(whole, static_cast<std::int32_t>(view.stride))), column),
          whole, &offsets_[i]);
    }
    return hn::AllTrue(real, inside);
  }

  /// Broadcasts and blends: gathers, and inserts into wider vectors, take longer.
  HWY_INLINE void fetch(const std::uint8_t* first, std::ptrdiff_t stride, int begin) {
    const hn::FixedTag<std::int32_t, 4> four;
    for (int i = begin; i < begin + static_cast<int>(hn::Lanes(real)); i += 4) {
      std::array<std::uint32_t, 4> offsets;
      for (int k = 0; k < 4; ++k) offsets[k] = offsets_[i + k];
      for (int j = 0; j < 4; ++j) {
        const auto word = [&](int k) HWY_ATTR {
          std::int32_t bytes = 0;
          std::memcpy(&bytes, first + j * stride + offsets[k], sizeof bytes);
          return hn::Set(four, bytes);
        };
        hn::Store(hn::ConcatUpperLower(four, hn::OddEven(word(3), word(2)),
                                       hn::OddEven(word(1), word(0))),
                  four, &rows_[j][i]);
      }
    }
  }

  /// Of the four samples, times `sum`.
  static HWY_INLINE std::array<Reals, 4> weights(Reals t, float sum) {
    constexpr float a = CubicTaps::a;
    const auto u = hn::Sub(set(1), t);
    const auto outer = hn::Mul(hn::Mul(t, u), set(a * sum));
    const auto third =
        hn::MulAdd(hn::MulSub(set((a + 2) * sum), u, set((a + 3) * sum)), hn::Mul(u, u), set(sum));
    return {hn::Mul(outer, u), hn::Sub(hn::Sub(set(sum), outer), third), third, hn::Mul(outer, t)};
  }

  HWY_INLINE void weigh(int i) {
    constexpr float unit = 1 << 14;
    const auto pair = [&](Reals low, Reals high) HWY_ATTR {
      return hn::BitCast(whole,
                         hn::OddEven(hn::BitCast(halves, hn::ShiftLeft<16>(hn::BitCast(
                                                             whole, hn::Add(high, set(rounder))))),
                                     hn::BitCast(halves, hn::Add(low, set(rounder)))));
    };
    const auto x = weights(hn::Load(real, &across_[i]), unit);
    const auto y = weights(hn::Load(real, &down_[i]), 1);
    hn::Store(pair(x[0], x[2]), whole, &even_weights_[i]);
    hn::Store(pair(x[1], x[3]), whole, &odd_weights_[i]);
    for (int j = 0; j < 4; ++j) hn::Store(y[j], real, &row_weights_[j][i]);
    // The others make up for the corners, whose weight is so small that 1 / (1 - c) is 1 + c + c^2.
    const auto corners = hn::Mul(hn::Mul(hn::Add(x[0], x[3]), set(1 / unit)), hn::Add(y[0], y[3]));
    const auto scale = set(1 / (255 * unit));
    hn::Store(hn::MulAdd(hn::MulAdd(corners, scale, scale), corners, scale), real, &scales_[i]);
  }

  HWY_INLINE void mix(float* values) const {
    const hn::Repartition<std::uint16_t, decltype(whole)> unsigned_halves;
    for (int i = 0; i < run; i += hn::Lanes(real)) {
      const auto even = hn::BitCast(halves, hn::Load(whole, &even_weights_[i]));
      const auto odd = hn::BitCast(halves, hn::Load(whole, &odd_weights_[i]));
      const auto along = [&](int j, bool corners) HWY_ATTR {
        const auto word = hn::BitCast(unsigned_halves, hn::Load(whole, &rows_[j][i]));
        const auto bytes = [&](auto of, int mask) HWY_ATTR {
          return hn::And(hn::BitCast(halves, of), hn::BitCast(halves, hn::Set(whole, mask)));
        };
        const auto shifted = hn::ShiftRight<8>(word);
        Wholes other = hn::Zero(whole);
        Wholes sum = hn::ReorderWidenMulAccumulate(
            whole, bytes(word, corners ? 0xFF00FF : 0xFF0000), even, hn::Zero(whole), other);
        sum = hn::ReorderWidenMulAccumulate(
            whole, corners ? hn::BitCast(halves, shifted) : bytes(shifted, 0xFF), odd, sum, other);
        return hn::ConvertTo(real, hn::RearrangeToOddPlusEven(sum, other));
      };
      const auto y = [&](int j) HWY_ATTR { return hn::Load(real, &row_weights_[j][i]); };
      const auto sum =
          hn::MulAdd(along(0, false), y(0),
                     hn::MulAdd(along(1, true), y(1),
                                hn::MulAdd(along(2, true), y(2), hn::Mul(along(3, false), y(3)))));
      hn::Store(hn::Mul(sum, hn::Load(real, &scales_[i])), real, values + i);
    }
  }

  alignas(64) std::array<float, run> across_, down_, scales_;
  alignas(64) std::array<std::int32_t, run> offsets_, even_weights_, odd_weights_;
  alignas(64) std::array<std::array<float, run>, 4> row_weights_;
  alignas(64) std::array<std::array<std::int32_t, run>, 4> rows_;
};
#endif

void sample_plane_bicubic(const SampledPlane& plane, Channels channels, const float* xs,
                          const float* ys, int count) {
  constexpr int run = 128;
  constexpr int taps = 5;
  for (int first = 0; first < count; first += run) {
#if HWY_TARGET != HWY_SCALAR
    static_assert(run == CubicByteSampler::run);
    if (CubicByteSampler sampler;
        channels.channel_bytes * channels.per_element == 1 &&
        sampler.sample(plane, xs + first, ys + first, channels.values[0] + first))
      continue;
#endif

    using Taps = std::array<float, taps * run>;
    alignas(64) Taps tap_xs, tap_ys, weights;
    alignas(64) std::array<Taps, 3> values;
    const Placement place = plane.placement;
#pragma GCC unroll 1
    for (int i = 0; i < run; ++i) {
      int index = i;
      for_each_cubic_tap(place({xs[first + i], ys[first + i]}),
                         [&](const Float2& at, float weight) {
                           tap_xs[index] = at.x, tap_ys[index] = at.y, weights[index] = weight;
                           index += run;
                         });
    }
    Channels into = channels;
    into.values = {values[0].data(), values[1].data(), values[2].data()};
    sample_plane({plane.view, {{1, 1}, {0, 0}}}, into, tap_xs.data(), tap_ys.data(), taps * run);
    for (int c = 0; c < channels.count; ++c) {
#pragma GCC unroll 1
      for (int i = 0; i < run; ++i) {
        float sum = 0;
        for (int tap = 0; tap < taps; ++tap)
          sum += weights[tap * run + i] * values[c][tap * run + i];
        channels.values[c][first + i] = sum;
      }
    }
  }
}

}  // namespace seamline::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace seamline::kernels {

HWY_EXPORT(sample_plane);
HWY_EXPORT(sample_plane_bicubic);

void sample_bicubic(const SampledPlane& plane, const Channels& channels, const float* xs,
                    const float* ys, int count) {
  HWY_DYNAMIC_DISPATCH(sample_plane_bicubic)(plane, channels, xs, ys, count);
}

void sample(const SampledPlane& plane, const Channels& channels, const float* xs, const float* ys,
            int count) {
  HWY_DYNAMIC_DISPATCH(sample_plane)(plane, channels, xs, ys, count);
}

}  // namespace seamline::kernels
#endif
