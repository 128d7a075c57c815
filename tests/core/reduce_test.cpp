#include "seamline/reduce.h"

#include <algorithm>

#include "core/runtime/backend.h"
#include "tests/core/harness.h"
#include "tests/core/noisy_plane.h"

namespace seamline {

std::ostream& operator<<(std::ostream& out, const Reduction& found) {
  out << found.sum << ", solid " << found.solid_sum << " in " << found.solid_count << " of "
      << found.count;
  for (int c = 0; c < 4; ++c) {
    out << "; " << found.channel_sum[c] << " from " << found.min[c] << " to " << found.max[c];
  }
  return out;
}

namespace test {
namespace {

BACKEND_SUITE(Reductions);

struct Kind {
  ReduceLayout layout;
  int element_size;
};

const std::vector<Kind> kinds{
    {ReduceLayout::rgba, 4},     {ReduceLayout::argb, 4},    {ReduceLayout::rgbx, 4},
    {ReduceLayout::xrgb, 4},     {ReduceLayout::rgb, 3},     {ReduceLayout::rgba210, 4},
    {ReduceLayout::u8, 1},       {ReduceLayout::u8, 2},      {ReduceLayout::u8, 4},
    {ReduceLayout::u16, 2},      {ReduceLayout::u16, 4},     {ReduceLayout::u16_be, 2},
    {ReduceLayout::u10_high, 4}, {ReduceLayout::u12_high, 2}};

/// Reads an element's channels, and returns how many it has.
int read_channels(const std::uint8_t* bytes, int size, ReduceLayout layout, std::uint32_t word,
                  std::array<std::uint32_t, 4>& values) {
  if (layout == ReduceLayout::rgba210) {
    for (int c = 0; c < 3; ++c) {
      values[c] = std::max(static_cast<std::int32_t>(word << (22 - 10 * c)) >> 22, 0);
    }
    values[3] = word >= 0x80000000 ? 1 : 0;
    return 4;
  }
  if (layout <= ReduceLayout::u8) {
    std::copy_n(bytes, size, values.begin());
    return size;
  }
  for (int c = 0; c < size / 2; ++c, bytes += 2) {
    values[c] =
        layout == ReduceLayout::u16_be ? 256 * bytes[0] + bytes[1] : bytes[0] + 256 * bytes[1];
    values[c] /= layout == ReduceLayout::u10_high ? 64 : layout == ReduceLayout::u12_high ? 16 : 1;
  }
  return size / 2;
}

Reduction reference_reduce(const ConstPlane& plane, ReduceLayout layout) {
  Reduction result;
  for (int y = 0; y < plane.height; ++y) {
    for (int x = 0; x < plane.width; ++x) {
      const std::uint8_t* bytes = plane.part(x, y, 1, 1).data;
      std::uint32_t word = 0;
      for (int i = plane.element_size - 1; i >= 0; --i) word = word * 256 + bytes[i];
      std::array<std::uint32_t, 4> v{};
      const int channels = read_channels(bytes, plane.element_size, layout, word, v);
      for (int c = 0; c < channels; ++c) {
        result.channel_sum[c] += v[c];
        result.min[c] = result.count == 0 ? v[c] : std::min(result.min[c], v[c]);
        result.max[c] = std::max(result.max[c], v[c]);
      }
      ++result.count;
      const bool colours = layout < ReduceLayout::u8;
      result.sum += colours ? word : v[0];
      if ((layout == ReduceLayout::rgba || layout == ReduceLayout::rgba210) && v[3] == 0) continue;
      if (layout == ReduceLayout::argb && v[0] == 0) continue;
      const int red = layout == ReduceLayout::argb || layout == ReduceLayout::xrgb ? 1 : 0;
      result.solid_sum += colours ? (v[red] + v[red + 1] + v[red + 2]) / 3 : v[0];
      ++result.solid_count;
    }
  }
  return result;
}

/// Plain noise reaches 0 and 255 in every channel, which would hide a wrong minimum or maximum.
void narrow_range(NoisyPlane& plane, Random& random) {
  const Plane& host = plane.host();
  for (int i = 0; i < host.element_size; ++i) {
    const int least = static_cast<int>(random() % 3 * 40);
    const int range = static_cast<int>(random() % 150) + 1;
    for (int y = 0; y < host.height; ++y) {
      for (int x = 0; x < host.width; ++x) plane.at(x, y)[i] = least + plane.at(x, y)[i] % range;
    }
    // The extremes are then single pixels, anywhere.
    for (int n = 0; n < 2; ++n) {
      plane.at(random() % host.width, random() % host.height)[i] = random();
    }
  }
  plane.upload();
}

TEST_P(Reductions, EqualTheReferenceForEveryLayout) {
  Random random(1);
  for (const auto [layout, element_size] : kinds) {
    std::vector<Size> sizes = awkward_sizes(random);
    sizes.insert(sizes.end(), {{631, 479}, {4099, 3}, {7, 2}});
    for (const Size size : sizes) {
      for (const int alignment : {1, 4, 16}) {
        SCOPED_TRACE(testing::Message() << "layout " << static_cast<int>(layout) << ", "
                                        << size.width << "x" << size.height << " by " << alignment);
        NoisyPlane plane(size, element_size, alignment, random, stream());
        ASSERT_EQ(reduce(plane.view(), layout, stream()), reference_reduce(plane.host(), layout));
        narrow_range(plane, random);
        ASSERT_EQ(reduce(plane.view(), layout, stream()), reference_reduce(plane.host(), layout));
        ASSERT_TRUE(plane.matches());
      }
    }
  }
}

TEST_P(Reductions, EqualTheReferenceOnLargeFrames) {
  Random random(2);
  const NoisyPlane plane({7680, 4320}, 4, 512, random, stream());
  EXPECT_EQ(reduce(plane.view(), ReduceLayout::rgba, stream()),
            reference_reduce(plane.host(), ReduceLayout::rgba));
}

TEST_P(Reductions, DoNotOverflowOnLargeWhiteFrames) {
  const std::vector<std::uint8_t> white(std::size_t{7680} * 4320 * 4, 255);
  const Buffer memory = upload(std::span(white), stream());
  const ConstPlane frame{memory.data(), 7680 * 4, 7680, 4320, 4};
  const std::uint64_t pixels = 7680 * 4320;
  const Reduction colours = reduce(frame, ReduceLayout::rgba, stream());
  EXPECT_EQ(colours.sum, pixels * 0xffffffff);
  EXPECT_EQ(colours.solid_sum, pixels * 255);
  EXPECT_EQ(colours.solid_count, pixels);
  EXPECT_EQ(colours.mean(2), 255);
  EXPECT_EQ(reduce(frame, ReduceLayout::rgba210, stream()).sum, pixels * 0xffffffff);
  EXPECT_EQ(reduce(frame, ReduceLayout::u16, stream()).sum, pixels * 0xffff);
}

TEST_P(Reductions, ReachRowsPastTwoGibibytes) {
  constexpr std::ptrdiff_t stride = std::ptrdiff_t{1} << 30;
  const Buffer memory(3 * stride + 512, backend());
  const Plane wide{memory.data(), stride, 37, 4, 4};
  Random random(3);
  const NoisyPlane plane({37, 4}, 4, 4, random, stream());
  copy(plane.view(), wide, stream());
  EXPECT_EQ(reduce(wide, ReduceLayout::argb, stream()),
            reference_reduce(plane.host(), ReduceLayout::argb));
}

TEST_P(Reductions, OfNothingAreZero) {
  for (const Size size : {Size{0, 0}, Size{0, 5}, Size{5, 0}}) {
    EXPECT_EQ(reduce({nullptr, 0, size.width, size.height, 4}, ReduceLayout::rgba, stream()),
              Reduction{});
  }
}

TEST_P(Reductions, QueueUpOnSharedWorkMemory) {
  Random random(4);
  const NoisyPlane plane({1024, 700}, 4, 16, random, stream());
  const Buffer work(reduce_work_size(1024, 700), backend());
  std::vector<Reduction> results(20);
  const Buffer held(results.size() * sizeof(Reduction), backend());
  const auto part = [](const Plane& whole, int n) { return whole.part(n, n, 1000, 680 - 33 * n); };
  for (int n = 0; n < 20; ++n) {
    reduce_into(part(plane.view(), n), ReduceLayout::rgba,
                reinterpret_cast<Reduction*>(held.data()) + n, {work.data(), work.size()},
                stream());
  }
  copy_bytes(held.data(), results.data(), held.size(), stream());
  stream().wait();
  for (int n = 0; n < 20; ++n) {
    EXPECT_EQ(results[n], reference_reduce(part(plane.host(), n), ReduceLayout::rgba));
  }
}

TEST_P(Reductions, NameWhatIsWrong) {
  const OwnedPlane plane(640, 480, 3, backend());
  EXPECT_ERROR(reduce(plane.view(), ReduceLayout::rgba, stream()), "elements of 3 bytes");
  EXPECT_ERROR(reduce(plane.view(), ReduceLayout::u8, stream()), "elements of 3 bytes");
  const Buffer work(reduce_work_size(640, 480), backend());
  EXPECT_ERROR(reduce_into(plane.view(), ReduceLayout::rgb, nullptr, {work.data(), 8}, stream()),
               "bytes of work memory, not 8");
  EXPECT_ERROR(
      reduce_into(plane.view(), ReduceLayout::rgb, nullptr, {work.data(), work.size()}, stream()),
      "needs a result");
}

}  // namespace
}  // namespace test
}  // namespace seamline
