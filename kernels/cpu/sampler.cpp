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

  /// One by one: on many processors a gather takes longer. Of an 8-byte element it takes 4 bytes.
  HWY_INLINE void fetch(const std::uint8_t* upper, std::ptrdiff_t stride, int count) {
    const std::uint8_t* lower = upper + stride;
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) {
      const std::uint32_t offset = offsets_[i];
      if constexpr (element_bytes == 1) {
        const std::uint32_t below = read<std::uint16_t>(lower + offset);
        words_[0][i] = read<std::uint16_t>(upper + offset) | below << 16;
      } else {
        words_[0][i] = read<std::uint32_t>(upper + offset);
        words_[word_count / 2][i] = read<std::uint32_t>(lower + offset);
      }
      if constexpr (element_bytes >= 4) {
        words_[1][i] = read<std::uint32_t>(upper + offset + element_bytes);
        words_[3][i] = read<std::uint32_t>(lower + offset + element_bytes);
      }
    }
  }

  /// The channel's bits start at `shift` in each element.
  HWY_INLINE void mix(int shift, std::uint32_t largest, float* values, int count) const {
    const hn::RebindToSigned<decltype(real)> integer;
    for (int i = 0; i < count; i += hn::Lanes(real)) {
      const auto corner = [&](int k) HWY_ATTR {
        const auto word = hn::Load(whole, &words_[k * word_count / 4][i]);
        const auto bits = hn::ShiftRightSame(word, shift + 8 * element_bytes * k % 32);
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
  static constexpr int word_count = std::min(element_bytes, 4);

  template <class Word>
  static HWY_INLINE std::uint32_t read(const std::uint8_t* address) {
    Word word;
    std::memcpy(&word, address, sizeof word);
    return word;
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
  const auto half_of = [&](int c) { return element_bytes == 8 ? channels.index[c] / 2 * 4 : 0; };
  const int bits = element_bytes == 1 ? 8 : 8 * channels.channel_bytes;
  for (int first = 0; first < count; first += sampler.longest_run) {
    const int run = std::min(count - first, sampler.longest_run);
    sampler.locate(plane, xs + first, ys + first, run);
    for (int c = 0; c < channels.count; ++c) {
      if (c == 0 || half_of(c) != half_of(c - 1)) {
        sampler.fetch(plane.view.data + half_of(c), plane.view.stride, run);
      }
      const int shift = element_bytes == 1 ? 0 : bits * channels.index[c] % 32;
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

/// For a plane of bytes, where one gather brings a row of four. False if any is near an edge.
HWY_INLINE bool sample_inner_bytes(const SampledPlane& plane, const float* xs, const float* ys,
                                   float* values) {
  const hn::CappedTag<float, 16> real;
  const hn::RebindToSigned<decltype(real)> whole;
  const ConstPlaneView view = plane.view;
  const Placement place = plane.placement;
  const auto set = [real](float value) HWY_ATTR { return hn::Set(real, value); };
  const auto x = hn::MulAdd(hn::Load(real, xs), set(place.scale.x), set(place.offset.x - 1.5F));
  const auto y = hn::MulAdd(hn::Load(real, ys), set(place.scale.y), set(place.offset.y - 1.5F));
  if (!hn::AllTrue(
          real, hn::And(hn::Ge(hn::Min(x, y), set(0)), hn::And(hn::Lt(x, set(view.width - 3)),
                                                               hn::Lt(y, set(view.height - 3)))))) {
    return false;
  }
  const auto column = hn::ConvertTo(whole, x);
  const auto row = hn::ConvertTo(whole, y);
  using Reals = decltype(set(0));
  const auto weights = [set](Reals t, Reals& w0, Reals& w1, Reals& w2, Reals& w3) HWY_ATTR {
    const auto u = hn::Sub(set(1), t);
    const auto outer = hn::Mul(hn::Mul(t, u), set(CubicTaps::a));
    w0 = hn::Mul(outer, u);
    w3 = hn::Mul(outer, t);
    w2 = hn::MulAdd(hn::MulSub(set(CubicTaps::a + 2), u, set(CubicTaps::a + 3)), hn::Mul(u, u),
                    set(1));
    w1 = hn::Sub(hn::Sub(set(1), outer), w2);
  };
  Reals x0, x1, x2, x3, y0, y1, y2, y3;
  weights(hn::Sub(x, hn::ConvertTo(real, column)), x0, x1, x2, x3);
  weights(hn::Sub(y, hn::ConvertTo(real, row)), y0, y1, y2, y3);

  const int middle = view.height / 2;
  const auto offset = hn::Add(hn::Mul(hn::Sub(row, hn::Set(whole, middle)),
                                      hn::Set(whole, static_cast<std::int32_t>(view.stride))),
                              column);
  const auto across = [&](int j, bool corners) HWY_ATTR {
    const auto word = hn::GatherOffset(
        whole, reinterpret_cast<const std::int32_t*>(view.row(middle + j)), offset);
    const auto byte = [&](int i) HWY_ATTR {
      return hn::ConvertTo(real, hn::And(hn::ShiftRightSame(word, 8 * i), hn::Set(whole, 255)));
    };
    const auto inner = hn::MulAdd(byte(1), x1, hn::Mul(byte(2), x2));
    return corners ? hn::MulAdd(byte(0), x0, hn::MulAdd(byte(3), x3, inner)) : inner;
  };
  const auto sum =
      hn::MulAdd(across(0, false), y0,
                 hn::MulAdd(across(1, true), y1,
                            hn::MulAdd(across(2, true), y2, hn::Mul(across(3, false), y3))));
  const auto total = hn::NegMulAdd(hn::Add(x0, x3), hn::Add(y0, y3), set(1));
  hn::Store(hn::Div(sum, hn::Mul(total, set(255))), real, values);
  return true;
}

void sample_plane_bicubic(const SampledPlane& plane, Channels channels, const float* xs,
                          const float* ys, int count) {
  constexpr int run = 16;
  constexpr int taps = 5;
  const bool bytes = channels.channel_bytes * channels.per_element == 1;
  const int lanes = static_cast<int>(hn::Lanes(hn::CappedTag<float, run>()));
  for (int first = 0; first < count; first += run) {
    bool done = bytes;
    for (int i = first; done && i < first + run; i += lanes) {
      done = sample_inner_bytes(plane, xs + i, ys + i, channels.values[0] + i);
    }
    if (done) continue;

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
