// Several cameras: who shows where, and how they join.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "seamline/mask.h"
#include "tests/core/harness.h"
#include "tests/core/studio.h"

namespace seamline::test {
namespace {

BACKEND_SUITE(Blending);
BACKEND_SUITE(Masks);

constexpr StitchSettings feather = plain;
constexpr StitchSettings cut = with(plain, &StitchSettings::blend, Blend::none);
constexpr StitchSettings mask_view{.view = View::mask};

Rig random_rig(std::mt19937& random) {
  std::uniform_real_distribution<double> angle(-180, 180);
  std::vector<Rotation> rotations(1 + random() % 7);
  for (Rotation& rotation : rotations) rotation = {angle(random), angle(random) / 2, angle(random)};
  const bool flat = random() % 2 == 0;
  const int height = 40 + static_cast<int>(random() % 150);
  return rig_of(rotations, flat ? "rectilinear" : "equidistant", 5 + random() % (flat ? 140 : 250),
                {.width = 2 * height, .height = height});
}

/// Camera i is a flat grey of level_of(i).
int level_of(int camera) { return 20 + 7 * camera; }

std::vector<Picture> greys(const Rig& rig) {
  std::vector<Picture> pictures;
  pictures.reserve(rig.cameras.size());
  for (int i = 0; i < rig.input_count(); ++i) pictures.push_back(grey(level_of(i)));
  return pictures;
}

std::uint32_t word_at(const Picture& picture, int x, int y) {
  std::uint32_t word = 0;
  std::memcpy(&word, picture.view().planes[0].row(y) + 4 * x, 4);
  return word;
}

TEST_P(Blending, EveryPixelIsMadeOfTheCamerasThatSeeIt) {
  std::mt19937 random(3);
  for (int round = 0; round < 25; ++round) {
    const Rig rig = random_rig(random);
    const Picture mask = stitch(rig, mask_view, greys(rig), PixelFormat::rgba, stream());
    const Picture hard = stitch(rig, cut, greys(rig), PixelFormat::rgba, stream());
    const Picture soft = stitch(rig, feather, greys(rig), PixelFormat::rgba, stream());
    for (int i = 0; i < rig.output.width * rig.output.height; ++i) {
      const int x = i % rig.output.width;
      const int y = i / rig.output.width;
      const std::uint32_t word = word_at(mask, x, y);
      std::vector<int> levels;
      for (int k = 0; k < rig.input_count(); ++k) {
        const double depth = reference_depth(rig.cameras[k], reference_direction(rig.output, x, y));
        const bool seen = (word >> (k + 1) & 1) != 0;
        ASSERT_TRUE(seen == (depth > 0) || (depth > -0.35 && depth < 0))
            << round << ": " << x << "," << y;
        if (seen) levels.push_back(level_of(k));
      }
      if (levels.empty()) {
        ASSERT_EQ(word_at(hard, x, y) | word_at(soft, x, y) | word, 0U);
        continue;
      }
      ASSERT_EQ(hard.code(3, x, y) & soft.code(3, x, y), 255);
      ASSERT_EQ(std::ranges::count(levels, hard.code(0, x, y)), 1)
          << round << ": " << x << "," << y;
      ASSERT_TRUE(soft.code(0, x, y) >= levels.front() && soft.code(0, x, y) <= levels.back());
    }
  }
}

TEST_P(Blending, TheFeatherIsAsWideAsAskedAndLiesMidway) {
  const Rig rig =
      rig_of({{-30}, {30}}, "rectilinear", 110, {.width = 1000, .height = 20, .fov = 100});
  for (const double width : {0.5, 4.0, 15.0, 40.0}) {
    StitchSettings settings = feather;
    settings.blend_width = width;
    const Picture result = stitch(rig, settings, {grey(0), grey(255)}, PixelFormat::rgba, stream());
    for (int x = 0; x < 1000; ++x) {
      const double t = std::clamp(0.5 + (x - 499.5) / 10 / width, 0.0, 1.0);
      ASSERT_NEAR(result.code(0, x, 10), 255 * t * t * (3 - 2 * t), 4 + 4 / width)
          << width << " at " << x;
    }
  }
}

TEST_P(Blending, AFeatherWiderThanTheOverlapLeavesNoStep) {
  const Rig rig =
      rig_of({{-56}, {56}}, "equidistant", 120, {.width = 1000, .height = 40, .fov = 100});
  StitchSettings settings = feather;
  settings.blend_width = 60;
  const Picture result = stitch(rig, settings, {grey(0), grey(255)}, PixelFormat::rgba, stream());
  for (int x = 1; x < 1000; ++x)
    ASSERT_LE(std::abs(result.code(0, x, 20) - result.code(0, x - 1, 20)), 8) << x;
}

TEST_P(Blending, TheWrapAndThePolesShowNoLine) {
  // A seam lies on the wrap, and all six meet at each pole.
  std::vector<Rotation> ring(6);
  for (int i = 0; i < 6; ++i) ring[i] = {30.0 + 60 * i, 0, 90};
  const Rig rig = rig_of(ring, "equidistant", 200, {.width = 720, .height = 360});
  const Picture levels = stitch(rig, feather, greys(rig), PixelFormat::rgba, stream());
  EXPECT_LE(steepest_step(levels), 4);
  for (const int pole : {0, 359}) {
    for (int x = 0; x < 720; ++x) ASSERT_NEAR(levels.code(0, x, pole), levels.code(0, 0, pole), 2);
  }

  const auto world = [](const Triple& d) {
    return Triple{0.5 + 0.4 * d[0], 0.5 + 0.4 * d[1], 0.5 + 0.4 * d[2]};
  };
  std::vector<Picture> shots;
  shots.reserve(rig.cameras.size());
  for (const Camera& camera : rig.cameras)
    shots.push_back(reference_shot(camera, frame_format(PixelFormat::nv12, 160, 120), world));
  for (const StitchSettings& settings : {cut, feather}) {
    const Picture result = stitch(rig, settings, shots, PixelFormat::nv12, stream());
    EXPECT_LE(result.furthest_from({result.format(),
                                    [&](double x, double y) {
                                      return world(reference_direction(rig.output, x, y));
                                    }}),
              1);
  }
}

TEST_P(Blending, NeighboursFillInForADeadCameraUntilItReturns) {
  const Rig rig =
      rig_of({{-50}, {0}, {50}}, "equidistant", 80, {.width = 360, .height = 20, .fov = 180});
  Stitcher stitcher(rig, 360, 20, feather, stream());
  const std::vector<Picture> in = greys(rig);
  const auto level = [&](const std::vector<const Picture*>& inputs, int degrees) {
    return stitch(stitcher, inputs, frame_format(PixelFormat::rgba, 360, 20), stream())
        .code(0, 180 + 2 * degrees, 10);
  };
  const Picture* first = in.data();
  EXPECT_EQ(level({first, first + 1, first + 2}, -15), level_of(1));
  EXPECT_EQ(level({first, nullptr, first + 2}, -15), level_of(0));
  EXPECT_EQ(level({first, nullptr, first + 2}, 0), 0);
  EXPECT_EQ(level({nullptr, nullptr, nullptr}, -50), 0);
  EXPECT_EQ(level({first, first + 1, first + 2}, -15), level_of(1));
}

TEST_P(Blending, MasksMoveTheSeam) {
  Rig rig = rig_of({{-20}, {20}}, "equidistant", 80, {.width = 240, .height = 40, .fov = 120});
  const auto level = [&](int degrees) {
    return stitch(rig, feather, greys(rig), PixelFormat::rgba, stream())
        .code(0, 120 + 2 * degrees, 20);
  };
  ASSERT_EQ(level(-10), level_of(0));
  // Columns 90 to 110 of the first camera are -15 to -5 degrees.
  rig.cameras[0].masks = {{false, {{90, 40}, {110, 40}, {110, 80}, {90, 80}}}};
  EXPECT_EQ(level(-10), level_of(1));
  rig.cameras[0].masks = {{true, {{130, 40}, {150, 40}, {150, 80}, {130, 80}}}};
  EXPECT_EQ(level(10), level_of(0));
  EXPECT_EQ(level(14), level_of(0));
}

TEST_P(Blending, CamerasThatLookTheSameWayDoNotFlicker) {
  const Rig rig = rig_of({{}, {}}, "rectilinear", 80, {"rectilinear", 100, 60, 70});
  const Picture result = stitch(rig, cut, greys(rig), PixelFormat::rgba, stream());
  EXPECT_EQ(steepest_step(result), 0);
}

TEST_P(Masks, ThirtyOneCamerasFillTheWord) {
  std::vector<Rotation> rotations(31);
  for (int i = 0; i < 31; ++i) rotations[i].yaw = i - 15;
  const Rig rig = rig_of(rotations, "equidistant", 60, {.width = 128, .height = 64});
  const Picture mask = stitch(rig, mask_view, greys(rig), PixelFormat::rgba, stream());
  EXPECT_EQ(word_at(mask, 64, 32), 0xFFFFFFFEU);
  EXPECT_EQ(word_at(mask, 0, 32), 0U);
  EXPECT_TRUE(mask.padding_is_intact());
}

/// A coordinate map in host memory.
struct Map {
  int left, top, width, height;
  std::vector<float> positions = std::vector<float>(std::size_t{2} * width * height, 1);

  Plane plane() {
    return {reinterpret_cast<std::uint8_t*>(positions.data()), 8L * width, width, height, 8};
  }
};

std::vector<std::uint32_t> mask_of(Map a, Map b, int wrap, int left, int top, int width, int height,
                                   Stream stream) {
  const OwnedPlane first(a.width, a.height, 8, stream.backend());
  const OwnedPlane second(b.width, b.height, 8, stream.backend());
  const OwnedPlane mask(width, height, 4, stream.backend());
  copy(a.plane(), first.view(), stream);
  copy(b.plane(), second.view(), stream);
  pair_mask({a.left, a.top, first.view()}, {b.left, b.top, second.view()}, wrap, left, top,
            mask.view(), stream);
  std::vector<std::uint32_t> words(static_cast<std::size_t>(width) * height);
  copy(mask.view(), {reinterpret_cast<std::uint8_t*>(words.data()), 4L * width, width, height, 4},
       stream);
  stream.wait();
  return words;
}

TEST_P(Masks, APairAcrossTheWrap) {
  using Words = std::vector<std::uint32_t>;
  Map crossing{8, 0, 4, 1};
  Map inside{1, 0, 3, 1};
  EXPECT_EQ(mask_of(crossing, inside, 10, 0, 0, 10, 1, stream()),
            (Words{2, 6, 4, 4, 0, 0, 0, 0, 2, 2}));
  EXPECT_EQ(mask_of(crossing, inside, 10, 9, 0, 4, 1, stream()), (Words{2, 2, 6, 4}));
  EXPECT_EQ(mask_of(crossing, inside, 10, 1, -1, 1, 3, stream()), (Words{0, 6, 0}));
  crossing.positions[6] = no_position;  // One coordinate each is enough.
  inside.positions[3] = no_position;
  EXPECT_EQ(mask_of(crossing, inside, 10, 0, 0, 4, 1, stream()), (Words{2, 4, 0, 4}));
}

TEST_P(Masks, APairThatNeverMeets) {
  EXPECT_EQ(mask_of({0, 0, 2, 1}, {3, 0, 1, 1}, 5, 0, 0, 5, 1, stream()),
            (std::vector<std::uint32_t>{2, 2, 0, 4, 0}));
  EXPECT_TRUE(mask_of({0, 0, 2, 1}, {3, 0, 0, 0}, 5, 0, 0, 0, 0, stream()).empty());
  EXPECT_ERROR(mask_of({0, 0, 2, 1}, {3, 0, 1, 1}, 0, 0, 0, 5, 1, stream()), "wrap width");
}

TEST_P(Masks, ThePairFormIsTheRigsMaskForThoseTwo) {
  const Rig rig =
      rig_of({{10}, {170, 10, 20}, {-130, -15}}, "equidistant", 100, {.width = 630, .height = 315});
  const Picture whole = stitch(rig, mask_view, greys(rig), PixelFormat::rgba, stream());
  Map first{440, 20, 330, 270};
  Map second{590, 30, 260, 280};
  map_camera(rig, 1, first.left, first.top, first.plane());
  map_camera(rig, 2, second.left, second.top, second.plane());
  const auto pair = mask_of(first, second, 630, 0, 0, 630, 315, stream());
  int differing = 0;
  for (int i = 0; i < 630 * 315; ++i)
    differing += pair[i] != (word_at(whole, i % 630, i / 630) >> 1 & 6) ? 1 : 0;
  // The plan's positions are a few hundredths of a pixel from the exact ones.
  EXPECT_LE(differing, 25);
  EXPECT_GT(std::ranges::count(pair, 6U), 3000);
}

}  // namespace
}  // namespace seamline::test
