#include "seamline/stereo.h"

#include <cmath>
#include <iostream>
#include <random>

#include "core/stereo/rectifier.h"
#include "tests/core/harness.h"
#include "tests/core/stereo_reference.h"

namespace seamline::test {
namespace {

constexpr int invalid = StereoMatcher::invalid;

/// A grid in the back end's memory, as part of a larger plane, so that no row is aligned.
template <class Element>
class Held {
 public:
  Held(const Grid& grid, Stream stream)
      : host_(grid.values.begin(), grid.values.end()),
        whole_(grid.width + 3, grid.height + 1, sizeof(Element), stream.backend()) {
    if (host_.empty()) return;
    view = whole_.view().part(3, 1, grid.width, grid.height);
    copy(on_host(), view, stream);
  }

  Grid fetch(Stream stream) {
    copy(view, on_host(), stream);
    stream.wait();
    Grid grid(view.width, view.height);
    grid.values.assign(host_.begin(), host_.end());
    return grid;
  }

  Plane view;

 private:
  Plane on_host() {
    return {reinterpret_cast<std::uint8_t*>(host_.data()),
            static_cast<std::ptrdiff_t>(view.row_bytes()), view.width, view.height,
            sizeof(Element)};
  }

  std::vector<Element> host_;
  OwnedPlane whole_;
};

StereoAnswer match(const StereoScene& scene, const StereoSettings& settings, bool with_confidence,
                   Stream stream) {
  using Bytes = Held<std::uint8_t>;
  const Grid poison(scene.left.width, scene.left.height, 77);
  const Bytes left(scene.left, stream), right(scene.right, stream);
  const Bytes left_mask(scene.left_mask, stream), right_mask(scene.right_mask, stream);
  Held<std::int16_t> disparity(poison, stream);
  Bytes confidence(poison, stream);
  StereoMatcher matcher(poison.width, poison.height, settings, stream.backend());
  matcher.match({left.view, right.view, left_mask.view, right_mask.view}, disparity.view,
                with_confidence ? confidence.view : Plane{}, stream);
  return {disparity.fetch(stream), confidence.fetch(stream)};
}

void expect_same(const Grid& found, const Grid& expected, const char* what) {
  const auto [one, other] = std::ranges::mismatch(found.values, expected.values);
  const auto index = one - found.values.begin();
  if (one != found.values.end()) {
    ADD_FAILURE() << what << " at " << index % found.width << ", " << index / found.width << " is "
                  << *one << ", not " << *other;
  }
}

/// With and without confidence, which takes another kernel. Returns the reference's answer.
StereoAnswer expect_definition(const StereoScene& scene, const StereoSettings& settings,
                               Stream stream) {
  SCOPED_TRACE(testing::Message() << scene.left.width << "x" << scene.left.height << ", "
                                  << settings.num_disparities << " from " << settings.min_disparity
                                  << ", block " << settings.block_size);
  StereoAnswer expected = reference_match(scene, settings);
  expect_same(match(scene, settings, false, stream).disparity, expected.disparity,
              "disparity alone");
  const StereoAnswer found = match(scene, settings, true, stream);
  expect_same(found.disparity, expected.disparity, "disparity");
  expect_same(found.confidence, expected.confidence, "confidence");
  return expected;
}

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  int operator()(int least, int most) {
    return least + static_cast<int>(engine_() % (most - least + 1));
  }
  bool one_in(int count) { return (*this)(1, count) == 1; }

 private:
  std::mt19937 engine_;
};

/// Patches of noise at several disparities, some of them flat or faint, with `spare` columns and
/// rows more than the search needs.
StereoScene random_scene(Dice& dice, const StereoSettings& settings, int spare_columns,
                         int spare_rows) {
  const int margin = settings.method == StereoMethod::ssd ? settings.block_size : 1;
  const int least = settings.min_disparity;
  const int width =
      std::max(least + settings.num_disparities, 0) - std::min(least, 0) + margin + spare_columns;
  StereoScene scene{Grid(width, margin + spare_rows), Grid(width, margin + spare_rows)};
  const int contrast = std::array{0, 1, 3, 255, 255, 255}[dice(0, 5)];
  for (int& value : scene.right.values) value = dice(0, contrast);
  for (int x = 0, disparity = 0; x < width; ++x) {
    if (x == 0 || dice.one_in(40)) disparity = least + dice(0, settings.num_disparities - 1);
    for (int y = 0; y < scene.left.height; ++y) {
      scene.left.at(x, y) = dice.one_in(4) ? dice(0, contrast) : scene.right(x - disparity, y);
    }
  }
  return scene;
}

void add_random_options(Dice& dice, StereoSettings& settings) {
  if (dice.one_in(2)) settings.min_disparity = dice(-settings.num_disparities - 9, 20);
  if (dice.one_in(3)) settings.prefilter = Prefilter::xsobel;
  settings.prefilter_cap = dice(1, 127);
  settings.texture_threshold = std::array{0, 0, 3, 200}[dice(0, 3)];
  if (dice.one_in(3)) settings.uniqueness = dice(1, 30);
  settings.subpixel = dice.one_in(2);
  settings.lr_check = dice.one_in(3);
  if (dice.one_in(3)) settings.speckle_size = dice(1, 30);
  settings.speckle_range = dice(0, 2);
}

void add_random_masks(Dice& dice, StereoScene& scene) {
  for (Grid* mask : {&scene.left_mask, &scene.right_mask}) {
    if (!dice.one_in(3)) continue;
    *mask = Grid(scene.left.width, scene.left.height);
    for (int& value : mask->values) value = dice.one_in(300) ? 0 : dice(1, 255);
  }
}

BACKEND_SUITE(StereoMatching);

TEST_P(StereoMatching, SsdEqualsTheDefinitionAtEveryBlockSizeAndCount) {
  Dice dice(1);
  for (int i = 0; i < 64; ++i) {
    const StereoSettings settings{.num_disparities = 8 + 8 * (i % 32),
                                  .block_size = 3 + 2 * (i * 7 % 25),
                                  .texture_threshold = 0,
                                  .subpixel = i % 3 == 0};
    const int area =
        1'500'000 / (settings.num_disparities * settings.block_size * settings.block_size);
    const int rows = dice(0, 4);
    expect_definition(random_scene(dice, settings, std::min(area / (rows + 1), dice(0, 600)), rows),
                      settings, stream());
  }
}

// These take a third pass over the block, whose reads reach furthest into a GPU's staged rows.
TEST_P(StereoMatching, TheLargestBlocksMatchAcrossAWholeTile) {
  Dice dice(6);
  for (const auto& [count, block] : {std::pair{64, 51}, {136, 49}, {256, 51}}) {
    const StereoSettings settings{.num_disparities = count, .block_size = block, .subpixel = true};
    StereoScene scene = random_scene(dice, settings, count > 128 ? 64 : 128, 0);
    for (int& value : scene.right.values) value = dice(0, 255);
    for (int& value : scene.left.values) value = dice(0, 255);
    expect_definition(scene, settings, stream());
  }
}

TEST_P(StereoMatching, SsdEqualsTheDefinitionWithEveryOption) {
  Dice dice(2);
  for (int i = 0; i < 60; ++i) {
    StereoSettings settings{.num_disparities = 8 * dice(1, i % 10 == 0 ? 20 : 4),
                            .block_size = 1 + 2 * dice(1, 4)};
    add_random_options(dice, settings);
    StereoScene scene = random_scene(dice, settings, dice(0, i % 6 == 1 ? 600 : 70), dice(0, 24));
    add_random_masks(dice, scene);
    expect_definition(scene, settings, stream());
  }
}

TEST_P(StereoMatching, TallPicturesHaveNoSeamsBetweenTiles) {
  Dice dice(3);
  const StereoSettings settings{.num_disparities = 8, .block_size = 5, .speckle_size = 40};
  StereoScene scene = random_scene(dice, settings, 20, 2500);
  for (int& value : scene.left.values) value = dice(0, 255);
  for (int& value : scene.right.values) value = dice(0, 255);
  expect_definition(scene, settings, stream());
}

// So large that a GPU's tiles are as tall as they get. White drives their sums the furthest.
TEST_P(StereoMatching, SumsDoNotDriftInALargeWhitePicture) {
  const Grid white(8192, 2324, 255);
  const StereoSettings settings{.num_disparities = 8, .block_size = 21, .texture_threshold = 0};
  const Grid found = match({white, white}, settings, false, stream()).disparity;
  EXPECT_EQ(std::ranges::count(found.values, 7 * 16), (8192 - 28) * (2324 - 20));
}

TEST_P(StereoMatching, TiesGoToTheHighestOfTheFirstEight) {
  for (const int right : {0, 90, 255}) {
    const StereoSettings settings{.num_disparities = 32, .block_size = 19, .texture_threshold = 0};
    const auto answer =
        expect_definition({Grid(61, 21, 255), Grid(61, 21, right)}, settings, stream());
    EXPECT_EQ(answer.disparity(45, 10), 7 * 16);
  }
}

TEST_P(StereoMatching, LargeCostsDoNotOverflow) {
  struct Case {
    int block;
    int rarity;  ///< One pixel in this many differs from its picture's ground.
    bool opposite;
    int least_cost,
        most_cost;  ///< Some winner costs less than the first, and some more than the second.
  };
  constexpr int limit = 1 << 24;
  Dice dice(4);
  for (const Case& each : {Case{19, 2, false, limit, 0}, Case{19, 7, true, limit, limit},
                           Case{51, 2, false, INT32_MAX, 4 * limit}, Case{51, 18, false, limit, 0},
                           Case{51, 50, true, INT32_MAX, 8 * limit}}) {
    const StereoSettings settings{
        .num_disparities = 256, .block_size = each.block, .texture_threshold = 0};
    StereoScene scene = random_scene(dice, settings, each.block == 19 ? 90 : 12, 2);
    for (int& value : scene.left.values) value = dice.one_in(each.rarity) ? 255 : 0;
    for (int& value : scene.right.values)
      value = dice.one_in(each.rarity) != each.opposite ? 255 : 0;
    auto costs = expect_definition(scene, settings, stream()).cost.values;
    std::erase(costs, 0);
    EXPECT_LT(std::ranges::min(costs), each.least_cost);
    EXPECT_GT(std::ranges::max(costs), each.most_cost);
  }
}

TEST_P(StereoMatching, SgmEqualsTheDefinition) {
  Dice dice(5);
  for (const int count : {8, 8, 16, 16, 24, 24, 32, 40, 48, 64, 72, 112, 128, 136, 248, 256}) {
    StereoSettings settings{.method = StereoMethod::sgm, .num_disparities = count};
    add_random_options(dice, settings);
    StereoScene scene = random_scene(dice, settings, dice(0, 50), dice(0, count < 64 ? 40 : 9));
    add_random_masks(dice, scene);
    expect_definition(scene, settings, stream());
  }
}

/// A sum of waves in all directions, of up to `finest` radians a pixel, so any shift is exact.
StereoScene shifted_waves(double finest, double shift) {
  Dice dice(7);
  std::vector<std::array<double, 3>> waves(40);
  for (auto& wave : waves) {
    wave = {dice(-100, 100) * finest / 100, dice(-100, 100) * finest / 100, dice(0, 628) / 100.0};
  }
  const auto at = [&](double x, int y) {
    double sum = 128.5;
    for (const auto& [u, v, phase] : waves) sum += 8 * std::sin(u * x + v * y + phase);
    return std::clamp(static_cast<int>(sum), 0, 255);
  };
  StereoScene scene{Grid(96, 40), Grid(96, 40)};
  for (int i = 0; i < 96 * 40; ++i) {
    scene.left.values[i] = at(i % 96, i / 96);
    scene.right.values[i] = at(i % 96 + shift, i / 96);
  }
  return scene;
}

TEST_P(StereoMatching, SgmReadsEveryTenthOfAPixel) {
  const StereoSettings settings{
      .method = StereoMethod::sgm, .num_disparities = 16, .subpixel = true};
  double worst = 0;
  for (const double finest : {0.5, 1.0, 2.0, 3.0}) {
    for (int tenths = 100; tenths < 110; ++tenths) {
      const Grid found =
          match(shifted_waves(finest, tenths / 10.0), settings, false, stream()).disparity;
      double sum = 0;
      for (int i = 0; i < 72 * 32; ++i) sum += found(20 + i % 72, 4 + i / 72) / 16.0;
      EXPECT_NEAR(sum / (72 * 32), tenths / 10.0, 0.08) << "up to " << finest << " radians";
      worst = std::max(worst, std::abs(sum / (72 * 32) - tenths / 10.0));
    }
  }
  std::cout << "figure: sgm reads a shift to within " << worst << " pixels\n";
}

TEST_P(StereoMatching, SgmsUniquenessClearsStripesAndKeepsTexture) {
  const StereoSettings settings{
      .method = StereoMethod::sgm, .num_disparities = 48, .uniqueness = 10};
  const auto valid_share = [&](const StereoScene& scene) {
    const Grid found = match(scene, settings, false, stream()).disparity;
    int valid = 0;
    for (int y = 0; y < found.height; ++y) {
      for (int x = 48; x < found.width; ++x) valid += found(x, y) != invalid ? 1 : 0;
    }
    return 1.0 * valid / (found.height * (found.width - 48));
  };
  Dice dice(8);
  for (const double period : {8.0, 12.7, 20.0}) {
    for (const int noise : {0, 3}) {
      const auto stripe = [&](int x) {
        return static_cast<int>(128 + 80 * std::sin(x * 2 * kernels::pi / period)) +
               dice(-noise, noise);
      };
      StereoScene wall{Grid(240, 100), Grid(240, 100)};
      for (int i = 0; i < 240 * 100; ++i) {
        wall.left.values[i] = stripe(i % 240);
        wall.right.values[i] = stripe(i % 240 + 20);
      }
      EXPECT_LT(valid_share(wall), 0.15) << "period " << period << ", noise " << noise;
    }
  }
  EXPECT_GT(valid_share(shifted_waves(1, 10.5)), 0.98);
}

TEST_P(StereoMatching, AStripWithANegativeFractionalShiftIsMeasured) {
  constexpr double shift = -2.3;
  const auto wave = [](double x, int y) {
    return static_cast<int>(128 + 50 * std::sin(0.5 * x + y) + 40 * std::sin(0.23 * x - 2 * y));
  };
  StereoScene scene{Grid(48, 11), Grid(48, 11)};
  for (int y = 0; y < 11; ++y) {
    for (int x = 0; x < 48; ++x) {
      scene.left.at(x, y) = wave(x, y);
      scene.right.at(x, y) = wave(x + shift, y);
    }
  }
  scene.right_mask = Grid(48, 11, 1);
  scene.right_mask.at(36, 5) = 0;
  const auto found =
      match(scene, {.min_disparity = -8, .num_disparities = 16, .block_size = 9, .subpixel = true},
            true, stream());
  for (int x = 12; x < 30; ++x) {
    EXPECT_NEAR(found.disparity(x, 5) / 16.0, shift, 0.1);
    EXPECT_GT(found.confidence(x, 5), 200);
  }
  EXPECT_EQ(found.disparity(30, 5), invalid);
  EXPECT_EQ(found.confidence(30, 5), 0);
}

TEST_P(StereoMatching, BadArgumentsAreNamed) {
  EXPECT_ERROR(StereoMatcher(99, 99, {.block_size = 8}, backend()),
               "odd number from 3 to 51, not 8");
  EXPECT_ERROR(StereoMatcher(99, 99, {.num_disparities = 20}, backend()), "multiple of 8");
  EXPECT_ERROR(StereoMatcher(82, 99, {}, backend()), "at least 83x19");
  EXPECT_ERROR(StereoMatcher(99, 18, {}, backend()), "at least 83x19");
  EXPECT_ERROR(StereoMatcher(64, 9, {.method = StereoMethod::sgm}, backend()), "at least 65x1");

  StereoMatcher matcher(83, 19, {}, backend());
  const OwnedPlane bytes(83, 19, 1, backend());
  const OwnedPlane wider(84, 19, 1, backend());
  const OwnedPlane words(83, 19, 2, backend());
  EXPECT_ERROR(matcher.match({bytes.view(), wider.view()}, words.view(), {}, stream()),
               "right picture is 84x19");
  EXPECT_ERROR(matcher.match({bytes.view(), bytes.view()}, bytes.view(), {}, stream()), "16-bit");
}

TEST(StereoRigs, ThoseThatGiveNoDepthAreRefused) {
  const Camera camera{.width = 64, .height = 48, .lens = lens_with_fov("rectilinear", 60, 64, 48)};
  Rig rig{{camera}, {.width = 64, .height = 32}};
  EXPECT_ERROR(rectify_rig(rig), "two cameras");
  rig.cameras.push_back(camera);
  rig.cameras[1].input = 1;
  EXPECT_ERROR(rectify_rig(rig), "no baseline");
  rig.cameras[1].position = {0, 0, 0.1};
  EXPECT_ERROR(rectify_rig(rig), "do not look the same way");
  rig.cameras[1].position = {-0.1, 0, 0};
  EXPECT_ERROR(rectify_rig(rig), "must be the left one");
  rig.cameras[1].position = {0.3, 0.4, 0};
  EXPECT_DOUBLE_EQ(rectify_rig(rig).baseline, 0.5);
  rig.cameras[1].rotation.yaw = 180;
  EXPECT_ERROR(rectify_rig(rig), "do not look the same way");
}

}  // namespace
}  // namespace seamline::test
