// Bands, gains, parallax and routes: each removes its fault, and does no harm where there is none.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <numeric>
#include <random>

#include "tests/core/harness.h"
#include "tests/core/studio.h"

namespace seamline::test {
namespace {

BACKEND_SUITE(Bands);
BACKEND_SUITE(Gains);
BACKEND_SUITE(NearThings);
BACKEND_SUITE(Corrections);

using S = StitchSettings;
constexpr S multiband = with(plain, &S::blend, Blend::multiband);
constexpr S metered = with(plain, &S::exposure, Exposure::automatic);
constexpr auto rgba = PixelFormat::rgba;

/// The seam is at the middle column.
Rig pair_rig(int height = 200) {
  return rig_of({{-35}, {35}}, "equidistant", 120, {.width = 500, .height = height, .fov = 100},
                560);
}

Rig spaced(Rig rig, double metres) {
  rig.cameras[0].position = {-metres / 2, 0, 0};
  rig.cameras[1].position = {metres / 2, 0, 0};
  return rig;
}

Rig cube_rig() {
  return rig_of({{0}, {90}, {180}, {-90}, {0, 90}, {0, -90}}, "equidistant", 160,
                {.width = 720, .height = 360}, 240);
}

void for_each_pixel(const Picture& picture, const std::function<void(int, int)>& visit) {
  for (int y = 0; y < picture.format().height; ++y) {
    for (int x = 0; x < picture.format().width; ++x) visit(x, y);
  }
}

std::uint8_t* pixel_of(Picture& picture, int x, int y) {
  return picture.view().planes[0].row(y) + 4 * x;
}

int columns_between(const Picture& picture, int least, int most) {
  int count = 0;
  for (int x = 0; x < picture.format().width; ++x) {
    count += picture.code(0, x, 100) > least && picture.code(0, x, 100) < most ? 1 : 0;
  }
  return count;
}

TEST_P(Bands, SpreadAStepFurtherWithEachBand) {
  int last = 0;
  for (const int bands : {1, 3, 4, 5, 6}) {
    const Picture result = stitch(pair_rig(), with(multiband, &S::bands, bands),
                                  {grey(60), grey(180)}, rgba, stream());
    const int width = columns_between(result, 66, 174);
    EXPECT_GT(width, last) << bands;
    EXPECT_NEAR(width, 0.73 * (2 << bands), 2 + (1 << bands) / 4.0) << bands;
    for (int x = 1; x < 500; ++x)
      ASSERT_GE(result.code(0, x, 100), result.code(0, x - 1, 100) - 1) << bands << " at " << x;
    last = width;
  }
}

TEST_P(Bands, KeepFineDetailToOneCamera) {
  const Picture striped(frame_format(rgba, 560, 420), [](double, double y) {
    const double level = 0.5 + 0.2 * std::sin(y * 1.2);
    return Triple{level, level, level};
  });
  const Picture result = stitch(pair_rig(), multiband, {striped, grey(128)}, rgba, stream());
  const auto contrast = [&](int x) {
    int most = 0;
    for (int y = 80; y < 120; ++y) most = std::max(most, std::abs(result.code(0, x, y) - 128));
    return most;
  };
  EXPECT_GT(contrast(243), 38);
  EXPECT_LT(contrast(257), 5);
}

TEST_P(Bands, LeaveNoHaloWhereCoverageEnds) {
  const Picture result = stitch(pair_rig(600), multiband, {grey(150), grey(200)}, rgba, stream());
  int unseen = 0;
  for_each_pixel(result, [&](int x, int y) {
    if (result.code(3, x, y) == 0) return void(++unseen);
    ASSERT_TRUE(result.code(0, x, y) >= 149 && result.code(0, x, y) <= 201) << x << "," << y;
  });
  EXPECT_GT(unseen, 10000);
}

TEST_P(Bands, AreSmoothAtTheWrapThePolesAndWhereThreeMeet) {
  std::vector<Rotation> ring(6);
  for (int i = 0; i < 6; ++i) ring[i] = {30.0 + 60 * i, 0, 90};
  for (const Rig& rig :
       {cube_rig(), rig_of(ring, "equidistant", 200, {.width = 720, .height = 360})}) {
    const std::vector<Picture> greys{grey(90),  grey(150), grey(110),
                                     grey(170), grey(70),  grey(130)};
    const Picture result = stitch(rig, multiband, greys, rgba, stream());
    // The warp's own feather would step by 19.
    EXPECT_LE(steepest_step(result), 7);
  }
}

double ratio(const Stitcher& stitcher, int channel = 1) {
  return stitcher.gains()[1][channel] / stitcher.gains()[0][channel];
}

TEST_P(Gains, UndoExposureCastAndVignettingThatTheRigOmits) {
  Rig truth = cube_rig();
  for (int i = 0; i < 6; ++i) {
    truth.cameras[i].colour = {.exposure = i == 0 ? 0 : 0.2 * i,
                               .red = 1 + 0.03 * i,
                               .blue = 1 - 0.02 * i,
                               .vignette = {1, -0.4, 0.05, 0}};
  }
  Studio studio(truth, cube_rig(), with(metered, &S::exposure_reference, 0), stream());
  const Picture result = studio.film(0).stitch();
  for (int i = 0; i < 6; ++i) {
    const Colour& colour = truth.cameras[i].colour;
    const Gain gain = studio.stitcher.gains()[i];
    EXPECT_NEAR(std::log2(gain[1]), colour.exposure, 0.03) << i;
    EXPECT_NEAR(gain[1] / gain[0], colour.red, 0.02) << i;
    EXPECT_NEAR(gain[1] / gain[2], colour.blue, 0.02) << i;
  }
  EXPECT_GT(result.psnr_to(Studio(cube_rig(), cube_rig(), plain, stream()).film(0).stitch()), 38);
}

TEST_P(Gains, LiftTheDarkRimsOfADualFisheye) {
  // The overlap is 10 degrees.
  Rig rig = rig_of({{0}, {180}}, "equidistant", 190, {.width = 512, .height = 256}, 400);
  for (Camera& camera : rig.cameras) {
    camera.height = 400;
    camera.lens = lens_with_fov("equidistant", 190, 400, 400);
    camera.crop = Crop{{0, 0, 400, 400}, true};
  }
  const Picture ideal = Studio(rig, rig, plain, stream()).film(0).stitch();
  const auto seam_brightness = [&](const std::array<double, 4>& vignette, const S& settings) {
    Rig truth = rig;
    for (Camera& camera : truth.cameras) camera.colour.vignette = vignette;
    const Picture result = Studio(truth, rig, settings, stream()).film(0).stitch();
    double ours = 0;
    double wanted = 0;
    for_each_pixel(result, [&](int x, int y) {
      if (std::abs(reference_direction(rig.output, x, y)[2]) > 0.03) return;
      ours += result.code(1, x, y), wanted += ideal.code(1, x, y);
    });
    return ours / wanted;
  };
  // Each has half of the light at the rim, where r^2 is 0.5.
  for (const std::array<double, 4>& vignette :
       {std::array{1.0, -1.0, 0.0, 0.0}, {1, 0, -2, 0}, {1, 0, 0, -4}, {1, -0.5, 0, -2}}) {
    const double lifted = seam_brightness(vignette, metered);
    const double unlifted = seam_brightness(vignette, plain);
    std::cout << "figure: a dark seam goes from " << unlifted << " to " << lifted
              << " of its true level\n";
    EXPECT_LT(unlifted, 0.82);
    EXPECT_NEAR(lifted, 1, 0.05);
    EXPECT_NEAR(seam_brightness(vignette, everything), 1, 0.05);
  }
  EXPECT_NEAR(seam_brightness({1, 0, 0, 0}, everything), 1, 0.005);
}

TEST_P(Gains, FollowACameraWithinHalfASecondAndThenHoldStill) {
  Studio studio(pair_rig(), pair_rig(), metered, stream());
  studio.film(0).stitch();
  studio.gains[1] = 0.5;
  studio.film(0);
  for (int frame = 0; frame < 15; ++frame) studio.stitch();
  EXPECT_NEAR(ratio(studio.stitcher), 2, 0.04);
  for (int frame = 0; frame < 60; ++frame) studio.stitch();
  EXPECT_NEAR(ratio(studio.stitcher), 2, 0.04);
  EXPECT_NEAR(studio.stitcher.gains()[0][1] * studio.stitcher.gains()[1][1], 1, 0.001);
}

TEST_P(Gains, IgnoreClippedPixelsAndWhatOneCameraAloneSees) {
  Studio studio(pair_rig(), pair_rig(), metered, stream());
  studio.gains = {2.5, 1};
  Picture& blocked = studio.film(0).pictures[1];
  for_each_pixel(blocked, [&](int x, int y) {
    if (y > 240) std::fill_n(pixel_of(blocked, x, y), 3, 30 + x / 4);
  });
  const Picture result = studio.stitch();
  EXPECT_NEAR(ratio(studio.stitcher), 2.5, 0.08);
  // The second camera is brightened, and its clouds still have their detail.
  for (int x = 350; x < 500; ++x) ASSERT_LT(result.code(2, x, 5), 254) << x;
}

TEST_P(Gains, OutliveADropoutAndAreHeldByTheNextStitcher) {
  Studio studio(pair_rig(), pair_rig(), metered, stream());
  studio.gains[1] = 0.6;
  const Picture before = studio.film(0).stitch();
  for (int frame = 0; frame < 10; ++frame) studio.stitch(1);
  EXPECT_GT(studio.stitch().psnr_to(before), 50);

  Studio held(pair_rig(), pair_rig(), with(plain, &S::exposure, Exposure::hold), stream());
  held.stitcher.continue_from(studio.stitcher);
  held.gains[1] = 0.6;
  EXPECT_GT(held.film(0).stitch().psnr_to(before), 50);
  held.gains[1] = 1;
  for (int frame = 0; frame < 3; ++frame) held.film(0).stitch();
  EXPECT_EQ(held.stitcher.gains(), studio.stitcher.gains());
}

/// How much the red ball and a disc of its true size about its centre have in common.
double wholeness(const Picture& picture) {
  const auto is_red = [&](int x, int y) {
    return picture.code(0, x, y) > 2.5 * picture.code(1, x, y) && picture.code(0, x, y) > 50;
  };
  Triple sums{};
  for_each_pixel(picture, [&](int x, int y) {
    if (is_red(x, y)) sums = {sums[0] + x, sums[1] + y, sums[2] + 1};
  });
  const double radius = kernels::degrees(std::asin(0.12)) * 5;
  double both = 0;
  double either = 0;
  for_each_pixel(picture, [&](int x, int y) {
    const bool in_disc = std::hypot(x - sums[0] / sums[2], y - sums[1] / sums[2]) < radius;
    both += in_disc && is_red(x, y) ? 1 : 0;
    either += in_disc || is_red(x, y) ? 1 : 0;
  });
  return both / either;
}

double least_wholeness(const Rig& truth, const Rig& told, const S& settings, Stream stream) {
  Studio studio(truth, told, settings, stream);
  double least = 1;
  for (int frame = -20; frame <= 20; ++frame)
    least = std::min(least, wholeness(studio.film(frame / 30.0).stitch()));
  return least;
}

TEST_P(NearThings, ABallAtOneMetreCrossesTheSeamWhole) {
  const Rig truth = spaced(pair_rig(), 0.08);
  const double uncorrected = least_wholeness(truth, pair_rig(), multiband, stream());
  const double routed =
      least_wholeness(truth, pair_rig(), with(everything, &S::parallax, Parallax::off), stream());
  const double corrected = least_wholeness(truth, pair_rig(), everything, stream());
  std::cout << "figure: the ball at its least whole: " << uncorrected << " uncorrected, " << routed
            << " with adaptive seams, " << corrected << " with parallax too\n";
  EXPECT_LT(uncorrected, 0.7);
  EXPECT_GT(routed, 0.85);
  EXPECT_GT(corrected, 0.85);
}

/// The mean error beside the seam, against a rig whose cameras share their centre.
double seam_error(const Rig& truth, const Rig& told, const S& settings, Stream stream) {
  const Picture ideal = Studio(pair_rig(), pair_rig(), plain, stream).film(0).stitch();
  const Picture result = Studio(truth, told, settings, stream).film(0).stitch();
  double sum = 0;
  for_each_pixel(result, [&](int x, int y) {
    if (std::abs(x - 250) < 8) sum += std::abs(result.code(0, x, y) - ideal.code(0, x, y));
  });
  return sum / (15 * 200);
}

TEST_P(NearThings, MeetAlongTheRigsOwnBaselineAndDespiteACalibrationError) {
  constexpr S matched = with(multiband, &S::parallax, Parallax::automatic);
  Rig stacked = pair_rig();
  stacked.cameras[0].position = {0, -0.03, 0};
  stacked.cameras[1].position = {0, 0.03, 0};
  EXPECT_LT(seam_error(stacked, stacked, matched, stream()),
            0.5 * seam_error(stacked, stacked, multiband, stream()));

  Rig bumped = pair_rig();
  bumped.cameras[0].rotation = {-35.3, 0.25};
  bumped.cameras[1].rotation = {35.3, -0.25};
  EXPECT_LT(seam_error(bumped, pair_rig(), matched, stream()),
            0.5 * seam_error(bumped, pair_rig(), multiband, stream()));
}

TEST_P(NearThings, ASeamKeepsOutOfIncludeMasksAndAwayFromExcludedParts) {
  Rig rig = pair_rig();
  rig.cameras[0].masks = {{true, {{430, 100}, {480, 100}, {480, 160}, {430, 160}}}};
  rig.cameras[1].masks = {{false, {{100, 250}, {135, 250}, {135, 300}, {100, 300}}}};
  // The cameras disagree the less the further left, which draws the seam there or, swapped, right.
  for (const bool leftwards : {true, false}) {
    const Picture ramp(frame_format(rgba, 560, 420), [&](double x, double) {
      const double rise = std::clamp((x - 360) / 200, 0.0, 1.0);
      return Triple{leftwards ? rise : 1 - rise, 0, 0.1};
    });
    const S cut = with(plain, &S::blend, Blend::none);
    const Picture fixed = stitch(rig, cut, {ramp, grey(0)}, rgba, stream());
    const Picture routed =
        stitch(rig, with(cut, &S::seam, Seam::adaptive), {ramp, grey(0)}, rgba, stream());
    int moved = 0;
    for_each_pixel(routed, [&](int x, int y) {
      const bool first = routed.code(2, x, y) > 0;
      moved += first != (fixed.code(2, x, y) > 0) ? 1 : 0;
      const auto inside = [&](int camera) {
        const auto at = reference_pixel(rig.cameras[camera], reference_direction(rig.output, x, y));
        const auto& corners = rig.cameras[camera].masks[0].polygon;
        return at && at->x > corners[0].x + 3 && at->x < corners[2].x - 3 &&
               at->y > corners[0].y + 3 && at->y < corners[2].y - 3;
      };
      ASSERT_TRUE(first || !(inside(0) || inside(1))) << x << "," << y;
    });
    EXPECT_GT(moved, 500);
  }
}

TEST_P(Corrections, DoNotFlickerOnAStillSceneWithNoise) {
  Studio studio(spaced(pair_rig(), 0.05), pair_rig(), everything, stream());
  studio.gains[1] = 0.8;
  const std::vector<Picture> clean = studio.film(0.15).pictures;
  std::mt19937 random(5);
  std::normal_distribution<float> normal(0, 3);
  std::vector<float> noise(1 << 16);
  for (float& value : noise) value = normal(random);
  std::vector<double> change(500);
  std::optional<Picture> last;
  for (int frame = 0; frame < 30; ++frame) {
    studio.pictures = clean;
    for (Picture& picture : studio.pictures) {
      for (std::uint8_t& byte : picture.bytes())
        byte = std::clamp<long>(std::lround(byte + noise[random() % noise.size()]), 0, 255);
    }
    const Picture result = studio.stitch();
    for_each_pixel(result, [&](int x, int y) {
      if (last) change[x] += std::pow(result.code(1, x, y) - last->code(1, x, y), 2);
    });
    last = result;
  }
  const auto rms = [&](int first, int end) {
    return std::sqrt(std::accumulate(&change[first], &change[end - 1] + 1, 0.0) / (end - first));
  };
  const double rest = std::hypot(rms(0, 150), rms(350, 500)) / std::sqrt(2);
  std::cout << "figure: change from frame to frame near the seam: " << rms(190, 310) / rest
            << " of the rest's\n";
  EXPECT_LT(rms(190, 310), 1.1 * rest);
  EXPECT_LT(rms(240, 260), 1.1 * rest);
}

TEST_P(Corrections, GiveTheSameFramesEveryTimeAndOnBothBackEnds) {
  const auto run = [](Studio& studio) {
    for (int frame = 0; frame < 3; ++frame) studio.film(frame / 30.0).stitch();
    return studio.stitch();
  };
  Studio studio(spaced(pair_rig(), 0.05), pair_rig(), everything, stream());
  const Picture first = run(studio);
  studio.stitcher.restart();
  EXPECT_EQ(run(studio).furthest_from(first), 0);
  Studio on_cpu(spaced(pair_rig(), 0.05), pair_rig(), everything, Stream::cpu());
  EXPECT_GT(run(on_cpu).psnr_to(first), 38);
}

TEST_P(Corrections, ComeAfterTheFirstFrameWhenLive) {
  Studio studio(pair_rig(), pair_rig(), everything, stream());
  studio.stitcher.set_live(true);
  studio.gains[1] = 0.5;
  studio.film(0).stitch();
  EXPECT_EQ(ratio(studio.stitcher), 1);
  for (int frame = 0; frame < 5000 && ratio(studio.stitcher) < 1.95; ++frame) studio.stitch();
  EXPECT_NEAR(ratio(studio.stitcher), 2, 0.1);
}

TEST_P(Corrections, LeaveEqualCamerasAloneInAnyRig) {
  std::mt19937 random(11);
  std::uniform_real_distribution<double> angle(-180, 180);
  for (int round = 0; round < 24; ++round) {
    std::vector<Rotation> rotations(round == 0 ? 31 : 1 + random() % 6);
    const double spread = round % 3 == 2 ? 0.15 : 1;
    for (Rotation& rotation : rotations)
      rotation = {angle(random) * spread, angle(random) * spread / 2, angle(random)};
    const bool flat = round % 2 == 0;
    const int height = 8 + static_cast<int>(random() % 150);
    Rig rig = rig_of(rotations, flat ? "rectilinear" : "equidistant",
                     20 + random() % (flat ? 120 : 330), {.width = 2 * height, .height = height});
    for (Camera& camera : rig.cameras) {
      if (round % 4 == 1)
        camera.position = {angle(random) / 1e3, angle(random) / 1e3, angle(random) / 1e3};
    }
    const S settings = with(everything, &S::blend, static_cast<Blend>(1 + round % 5 % 3));
    Stitcher stitcher(rig, 2 * height, height, round % 5 < 2 ? everything : settings, stream());
    const Picture input = grey(140);
    for (int frame = 0; frame < 3; ++frame) {
      std::vector<const Picture*> inputs(rotations.size(), &input);
      if (frame == 1) inputs[random() % inputs.size()] = nullptr;
      const Picture result =
          stitch(stitcher, inputs, frame_format(rgba, 2 * height, height), stream());
      int worst = 0;
      for_each_pixel(result, [&](int x, int y) {
        worst =
            std::max(worst, std::abs(result.code(1, x, y) - (result.code(3, x, y) != 0 ? 140 : 0)));
      });
      ASSERT_LE(worst, 1) << round << ", frame " << frame;
    }
  }
}

TEST_P(Corrections, AreShownToTheOperator) {
  const auto view = [&](const Rig& truth, View which) {
    return Studio(truth, pair_rig(), with(multiband, &S::view, which), stream()).film(0).stitch();
  };
  const Picture seams = view(pair_rig(), View::seams);
  const Picture panorama = view(pair_rig(), View::panorama);
  for (int y = 0; y < 200; y += 9) {
    EXPECT_GT(seams.code(2, 250, y) - seams.code(1, 250, y), 200) << y;
    EXPECT_EQ(seams.code(1, 235, y), panorama.code(1, 235, y)) << y;
  }
  const auto brightness = [](const Picture& picture, int left, int right) {
    double sum = 0;
    for_each_pixel(
        picture, [&](int x, int y) { sum += x >= left && x < right ? picture.code(0, x, y) : 0; });
    return sum / (200 * (right - left));
  };
  const Picture disagreeing = view(spaced(pair_rig(), 0.08), View::difference);
  EXPECT_GT(brightness(disagreeing, 200, 300),
            4 * brightness(view(pair_rig(), View::difference), 200, 300));
  EXPECT_EQ(brightness(disagreeing, 0, 100), 0);
}

TEST_P(Corrections, NameASettingThatIsOutOfRange) {
  EXPECT_ERROR(Stitcher(pair_rig(), 50, 20, {.exposure_reference = 2}, stream()),
               "camera 2, and the rig's last is 1");
  EXPECT_ERROR(Stitcher(pair_rig(), 50, 20, {.bands = 17}, stream()), "bands must be from 0 to 16");
}

}  // namespace
}  // namespace seamline::test
