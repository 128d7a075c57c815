// One camera through the warp: formats, colour, siting and geometry.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "tests/core/harness.h"
#include "tests/core/studio.h"

namespace seamline::test {
namespace {

BACKEND_SUITE(Warp);

constexpr StitchSettings bicubic =
    with(plain, &StitchSettings::interpolation, Interpolation::bicubic);

constexpr std::array written{PixelFormat::nv12, PixelFormat::i420,  PixelFormat::p010,
                             PixelFormat::rgba, PixelFormat::bgra,  PixelFormat::rgbx,
                             PixelFormat::bgrx, PixelFormat::rgba64};

/// Steep enough that a quarter of a chroma sample's shift shows, and smooth enough to interpolate.
Triple ramps(const Triple& d) {
  return {0.5 + 1.3 * d[0], 0.5 - 0.8 * d[0] + 0.6 * d[1], 0.5 - 1.9 * d[1]};
}

Rig narrow_rig(int width, int height) {
  Camera camera{.width = 75,
                .height = 61,
                .lens = lens_with_fov("equidistant", 110, 75, 61),
                .rotation = {2, -1, 25}};
  return {{camera}, {"rectilinear", width, height, 36}};
}

FrameFormat with_random_colorimetry(PixelFormat pixels, int width, int height,
                                    std::mt19937& random) {
  return {
      pixels,
      width,
      height,
      {static_cast<Matrix>(random() % 3), random() % 2 == 0, random() % 2 == 0, random() % 2 == 0}};
}

Picture ideal(const Rig& rig, const FrameFormat& format,
              const std::function<Triple(const Triple&)>& world) {
  return {format, [&](double x, double y) { return world(reference_direction(rig.output, x, y)); }};
}

TEST_P(Warp, EveryFormatAndColorimetryGoesToEveryOther) {
  std::mt19937 random(1);
  const Rig rig = narrow_rig(37, 23);
  std::array stitchers{Stitcher(rig, 37, 23, plain, stream()),
                       Stitcher(rig, 37, 23, bicubic, stream())};
  for (int in = 0; in <= static_cast<int>(PixelFormat::rgba64); ++in) {
    for (const PixelFormat out : written) {
      for (int round = 0; round < 6; ++round) {
        const Picture input = reference_shot(
            rig.cameras[0], with_random_colorimetry(static_cast<PixelFormat>(in), 75, 61, random),
            ramps);
        FrameFormat format = with_random_colorimetry(out, 37, 23, random);
        if (round % 2 == 0) format.colorimetry.matrix = input.format().colorimetry.matrix;
        const Picture result = stitch(stitchers[round / 4], {&input}, format, stream());
        ASSERT_LE(result.furthest_from(ideal(rig, format, ramps)), 2 + round / 4)
            << in << " to " << static_cast<int>(out);
        ASSERT_TRUE(result.padding_is_intact());
      }
    }
  }
}

TEST_P(Warp, TheWrongSitingWouldShow) {
  const Rig rig = narrow_rig(36, 22);
  FrameFormat format = frame_format(PixelFormat::nv12, 75, 61);
  Picture input = reference_shot(rig.cameras[0], format, ramps);
  format.colorimetry.chroma_cosited_x = false;
  Picture mislabelled(format);
  mislabelled.bytes() = input.bytes();
  const Picture result = stitch(rig, plain, {mislabelled}, PixelFormat::rgba, stream());
  EXPECT_GT(result.furthest_from(ideal(rig, result.format(), ramps)), 3);
}

TEST_P(Warp, AlignedFramesGiveWhatUnalignedOnesDo) {
  const Rig rig = narrow_rig(131, 75);
  Stitcher stitcher(rig, 131, 75, plain, stream());
  for (const PixelFormat in : {PixelFormat::nv12, PixelFormat::i420, PixelFormat::uyvy,
                               PixelFormat::bgra, PixelFormat::rgba64}) {
    for (const PixelFormat out : written) {
      const Picture input = reference_shot(rig.cameras[0], frame_format(in, 75, 61), ramps);
      const OwnedFrame source(input.format(), backend());
      const OwnedFrame output(frame_format(out, 131, 75), backend());
      copy(input.view(), source.view(), stream());
      stitcher.render(std::array{std::optional<ConstFrame>(source.view())}, output.view(),
                      stream());
      Picture result(output.view().format);
      copy(output.view(), result.view(), stream());
      stream().wait();
      EXPECT_LE(result.furthest_from(stitch(stitcher, {&input}, result.format(), stream())), 1);
    }
  }
}

TEST_P(Warp, AnUnturnedCameraIsCopied) {
  const Rig rig{{{.width = 130, .height = 70, .lens = lens_with_fov("rectilinear", 60, 130, 70)}},
                {"rectilinear", 130, 70, 60}};
  for (const PixelFormat pixels : {PixelFormat::nv12, PixelFormat::p010, PixelFormat::rgba}) {
    std::mt19937 random(2);
    std::uniform_real_distribution<double> unit;
    const Picture input(frame_format(pixels, 130, 70), [&](double, double) {
      return Triple{unit(random), unit(random), unit(random)};
    });
    EXPECT_EQ(stitch(rig, plain, {input}, pixels, stream()).furthest_from(input), 0);
  }
}

TEST_P(Warp, SixteenBitsAreKept) {
  const Rig rig = narrow_rig(37, 23);
  const auto faint = [](const Triple& d) { return Triple{0.5 + d[0] / 50, 0.3, 0.7 - d[1] / 50}; };
  const Picture input =
      reference_shot(rig.cameras[0], frame_format(PixelFormat::rgba64, 75, 61), faint);
  for (const StitchSettings& settings : {plain, bicubic}) {
    const Picture result = stitch(rig, settings, {input}, PixelFormat::rgba64, stream());
    EXPECT_LE(256 * result.furthest_from(ideal(rig, result.format(), faint)), 4);
    EXPECT_EQ(result.code(3, 36, 22), 65535);
  }
}

TEST_P(Warp, BicubicIsKeysCubic) {
  const auto keys = [](double distance) {
    const double d = std::abs(distance);
    return d < 1 ? (1.25 * d - 2.25) * d * d + 1 : ((-0.75 * d + 3.75) * d - 6) * d + 3;
  };
  Rig rig = narrow_rig(150, 130);
  rig.output.fov = 120;
  for (const PixelFormat pixels : {PixelFormat::nv12, PixelFormat::p010, PixelFormat::rgba}) {
    std::mt19937 random(4);
    const Picture input(frame_format(pixels, 75, 61), [&](double, double) {
      const double level = 0.3 + random() % 100 / 250.0;
      return Triple{level, level, level};
    });
    const Picture result = stitch(rig, bicubic, {input}, pixels, stream());
    for (int i = 0; i < 150 * 130; ++i) {
      const Triple direction = reference_direction(rig.output, i % 150, std::floor(i / 150.0));
      if (reference_depth(rig.cameras[0], direction) <= 0) continue;
      const Point at = reference_pixel(rig.cameras[0], direction).value_or(Point{});
      double sum = 0;
      for (int tap = 0; tap < 16; ++tap) {
        const int x = static_cast<int>(std::floor(at.x)) - 1 + tap % 4;
        const int y = static_cast<int>(std::floor(at.y)) - 1 + tap / 4;
        sum += keys(x - at.x) * keys(y - at.y) *
               input.code(0, std::clamp(x, 0, 74), std::clamp(y, 0, 60));
      }
      ASSERT_NEAR(result.code(0, i % 150, i / 150), sum, pixels == PixelFormat::p010 ? 16 : 4) << i;
    }
  }
}

TEST_P(Warp, AMuchSmallerOutputIsFiltered) {
  const Rig rig = narrow_rig(30, 20);
  for (int in = 0; in <= static_cast<int>(PixelFormat::rgba64); ++in) {
    // Stripes far finer than the output's pixels, on ramps that must stay where they are.
    const Picture input = reference_shot(
        rig.cameras[0], frame_format(static_cast<PixelFormat>(in), 751, 611), [](const Triple& d) {
          const double stripes = 0.1 * std::sin(900 * d[0]);
          return Triple{0.5 + d[0] + stripes, 0.5 + stripes, 0.5 - d[1] + stripes};
        });
    const Picture result =
        stitch(rig, in % 2 == 0 ? plain : bicubic, {input}, PixelFormat::rgba, stream());
    const Picture smooth = ideal(
        rig, result.format(), [](const Triple& d) { return Triple{0.5 + d[0], 0.5, 0.5 - d[1]}; });
    EXPECT_LE(result.furthest_from(smooth), 5) << in;
  }
}

TEST_P(Warp, AShrunkCameraKeepsTheDetailThatTheViewCanHold) {
  Rig rig = rig_of({{}}, "equidistant", 30, {.width = 96, .height = 16, .fov = 12});
  const double pixel = 12 * std::numbers::pi / 180 / 96;
  // The amplitude that comes out, of stripes with so many cycles for each pixel of the view.
  const auto passed = [&](double scale, double cycles, PixelFormat pixels) {
    const int width = 4 * static_cast<int>(60 * scale);
    const auto wave = [&](const Triple& d) {
      return 0.2 * std::sin(2 * std::numbers::pi * cycles * d[0] / pixel);
    };
    const Picture input = reference_shot(
        rig.cameras[0], frame_format(pixels, width, width * 3 / 4),
        [&](const Triple& d) { return Triple{0.5 + wave(d), 0.5 + wave(d), 0.5 + wave(d)}; });
    const Picture result = stitch(rig, bicubic, {input}, PixelFormat::rgba, stream());
    double squares = 0;
    for (int x = 0; x < 96; ++x) squares += std::pow(result.code(1, x, 8) / 255.0 - 0.5, 2);
    return std::sqrt(2 * squares / 96) / 0.2;
  };
  int round = 0;
  for (const double scale : {1.8, 2.1, 2.7, 3.2, 5.0, 9.0}) {
    for (const double cycles : {0.05, 0.2, 0.33}) {
      const auto pixels =
          static_cast<PixelFormat>(round++ % (static_cast<int>(PixelFormat::rgba64) + 1));
      const double share = passed(scale, cycles, pixels);
      EXPECT_TRUE(share > 0.97 && share < 1.25) << scale << ", " << cycles << ": " << share;
    }
    // With no filter, as in Hugin, all of this would come out as coarse stripes.
    EXPECT_LT(passed(scale + 0.3, 0.92, PixelFormat::nv12), 0.6) << scale;
  }
}

TEST_P(Warp, EachPartOfALittlePlanetIsFilteredForItsOwnScale) {
  const auto rig_with = [](int side, int cameras) {
    Rig rig{{}, {"stereographic", 256, 256, 250}};
    for (int i = 0; i < cameras; ++i) {
      rig.cameras.push_back({.input = i,
                             .width = side,
                             .height = side,
                             .lens = lens_with_fov("equidistant", 270, side, side)});
    }
    return rig;
  };
  // The rings are three of the view's pixels apart at its rim, and one in its middle.
  const Picture rings = reference_shot(
      rig_with(1600, 1).cameras[0], frame_format(PixelFormat::nv12, 1600, 1600),
      [](const Triple& d) {
        const double level = 0.5 + 0.2 * std::sin(std::acos(d[2]) * 2 * std::numbers::pi / 0.03);
        return Triple{level, level, level};
      });
  const auto amplitude_between = [](const Picture& planet, double inner, double outer) {
    double squares = 0;
    int count = 0;
    for (int y = 0; y < 256; ++y) {
      for (int x = 0; x < 256; ++x) {
        const double radius = std::hypot(x - 127.5, y - 127.5);
        if (radius < inner || radius > outer) continue;
        squares += std::pow(planet.code(1, x, y) / 255.0 - 0.5, 2);
        ++count;
      }
    }
    return std::sqrt(2 * squares / count) / 0.2;
  };
  // Frames may be larger than the rig's, and cameras that are out leave their room to the others.
  for (const auto& [side, cameras] : {std::pair(1600, 1), {200, 1}, {1600, 16}}) {
    for (const auto& [settings, least] : {std::pair(bicubic, 0.95), {plain, 0.5}}) {
      Stitcher stitcher(rig_with(side, cameras), 256, 256, settings, stream());
      std::vector<const Picture*> inputs(cameras);
      inputs.back() = &rings;
      const Picture planet =
          stitch(stitcher, inputs, frame_format(PixelFormat::rgba, 256, 256), stream());
      EXPECT_GT(amplitude_between(planet, 105, 125), least) << side << ", " << cameras;
      EXPECT_LT(amplitude_between(planet, 0, 20), 0.5) << side << ", " << cameras;
    }
  }
}

TEST_P(Warp, AFrameMayBeAnotherSizeOfTheSameShape) {
  const Rig rig = narrow_rig(64, 40);
  const Picture twice =
      reference_shot(rig.cameras[0], frame_format(PixelFormat::nv12, 150, 122), ramps);
  const Picture result = stitch(rig, plain, {twice}, PixelFormat::nv12, stream());
  EXPECT_LE(result.furthest_from(ideal(rig, result.format(), ramps)), 1);
}

TEST_P(Warp, PixelsThatAreNotSquareAreDrawnAtTheirShapeAndFilteredEachWay) {
  const Rig rig{{{.width = 96, .height = 72, .lens = lens_with_fov("rectilinear", 60, 96, 72)}},
                {"rectilinear", 96, 72, 60}};
  std::mt19937 random(3);
  const auto noise = [&](double, double) {
    const double grey = random() % 200 / 255.0;
    return Triple{grey, grey, grey};
  };
  const Picture square(frame_format(PixelFormat::rgba, 96, 72), noise);
  for (const Size& split : {Size{3, 1}, {1, 3}, {4, 2}, {2, 5}}) {
    FrameFormat format = frame_format(PixelFormat::rgba, 96 * split.width, 72 * split.height);
    // Each square pixel is split into several, which have its mean. The first is the brightest.
    const auto paint = [&](double x, double y) {
      const std::div_t column = std::div(static_cast<int>(x), split.width);
      const std::div_t row = std::div(static_cast<int>(y), split.height);
      const int extra = column.rem + row.rem == 0 ? 5 * split.width * split.height : 0;
      const double grey = (square.code(0, column.quot, row.quot) + extra) / 255.0;
      return Triple{grey, grey, grey};
    };
    EXPECT_ERROR(stitch(rig, plain, {{format, paint}}, PixelFormat::rgba, stream()), "same shape");
    format.pixel_aspect = 1.0 * split.height / split.width;
    const Picture means(square.format(), [&](double x, double y) {
      const double grey = (square.code(0, static_cast<int>(x), static_cast<int>(y)) + 5) / 255.0;
      return Triple{grey, grey, grey};
    });
    EXPECT_LE(
        stitch(rig, plain, {{format, paint}}, PixelFormat::rgba, stream()).furthest_from(means), 2)
        << split.width << 'x' << split.height;
  }
}

TEST_P(Warp, EachProjectionLooksWhereItShould) {
  const auto world = [](const Triple& d) {
    return Triple{0.5 + 0.4 * std::sin(9 * d[0]), 0.5 + 0.4 * std::sin(9 * d[1]),
                  0.5 + 0.4 * std::sin(9 * d[2])};
  };
  Rig rig{{{.width = 500,
            .height = 500,
            .lens = lens_with_fov("equidistant", 220, 500, 500),
            .rotation = {8, 5, -30}}}};
  const Picture input =
      reference_shot(rig.cameras[0], frame_format(PixelFormat::rgba, 500, 500), world);
  for (const char* projection : {"equirectangular", "cylindrical", "rectilinear"}) {
    for (const int width : {1, 7, 301}) {
      rig.output = {projection, width, (width + 1) / 2, 140.0 * width / 301};
      const Picture result = stitch(rig, plain, {input}, PixelFormat::rgba, stream());
      EXPECT_LE(result.furthest_from(ideal(rig, result.format(), world)), 1) << projection << width;
    }
  }
}

TEST_P(Warp, RigExposureScalesLightThroughTheVideoCurve) {
  const auto light = [](double v) {
    return v < 0.081 ? v / 4.5 : std::pow((v + 0.099) / 1.099, 1 / 0.45);
  };
  const auto encode = [](double l) {
    return std::min(1.0, l < 0.018 ? 4.5 * l : 1.099 * std::pow(l, 0.45) - 0.099);
  };
  Rig rig{{{.width = 256, .height = 64, .lens = lens_with_fov("rectilinear", 50, 256, 64)}},
          {"rectilinear", 256, 64, 50}};
  for (const double stops : {-1.5, -0.3, 0.7, 1.0}) {
    rig.cameras[0].colour = {stops, 1.2, 0.9, {1, -0.4, 0.1, -0.05}};
    const auto expected = [&](double x, double y) {
      const double r2 = (std::pow(x - 128, 2) + std::pow(y - 32, 2)) / (128 * 128 + 32 * 32);
      const double l =
          light(x / 255) * std::exp2(stops) / (1 - 0.4 * r2 + 0.1 * r2 * r2 - 0.05 * r2 * r2 * r2);
      return Triple{encode(l / 1.2), encode(l), encode(l / 0.9)};
    };
    for (const PixelFormat pixels : {PixelFormat::rgba, PixelFormat::nv12}) {
      const Picture input(frame_format(pixels, 256, 64),
                          [](double x, double) { return Triple{x / 255, x / 255, x / 255}; });
      const Picture result = stitch(rig, with(plain, &StitchSettings::exposure, Exposure::rig),
                                    {input}, pixels, stream());
      EXPECT_LE(result.furthest_from(Picture(result.format(), expected)), 3) << stops;
      EXPECT_EQ(stitch(rig, plain, {input}, pixels, stream()).furthest_from(input), 0);
    }
  }
}

TEST_P(Warp, BadCallsAreNamed) {
  const Rig rig = narrow_rig(32, 32);
  Stitcher stitcher(rig, 32, 32, plain, stream());
  const Picture input(frame_format(PixelFormat::nv12, 75, 61));
  const Picture wide(frame_format(PixelFormat::nv12, 100, 61));
  const FrameFormat output = frame_format(PixelFormat::nv12, 32, 32);
  EXPECT_ERROR(stitch(stitcher, {&wide}, output, stream()), "100x61, and the rig is for 75x61");
  EXPECT_ERROR(stitch(stitcher, {&input, &input}, output, stream()), "1 inputs, not 2");
  EXPECT_ERROR(stitch(stitcher, {&input}, frame_format(PixelFormat::nv12, 16, 32), stream()),
               "made for 32x32");
  EXPECT_ERROR(stitch(stitcher, {&input}, frame_format(PixelFormat::yuy2, 32, 32), stream()),
               "not written");
  EXPECT_ERROR(Stitcher(rig, 32769, 2, plain, stream()), "limit of 32768");
  EXPECT_ERROR(Stitcher(Rig{}, 32, 32, plain, stream()), "no cameras");
}

}  // namespace
}  // namespace seamline::test
