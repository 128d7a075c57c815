// Projections, crops and steering.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <random>

#include "core/stitch/render/tiling.h"
#include "core/stitch/view/auto_crop.h"
#include "core/stitch/view/panorama_model.h"
#include "tests/core/compass.h"
#include "tests/core/harness.h"

namespace seamline::test {
namespace {

BACKEND_SUITE(Views);

/// An equirectangular picture of 16-bit RGB that holds each pixel's direction.
std::string directions_picture(int width) {
  std::vector<std::uint16_t> codes;
  for (int y = 0; y < width / 2; ++y) {
    for (int x = 0; x < width; ++x) {
      for (const double part : reference_direction({.width = width, .height = width / 2}, x, y)) {
        codes.push_back(std::lround(32768 + 32000 * part));
      }
    }
  }
  return {reinterpret_cast<const char*>(codes.data()), 2 * codes.size()};
}

/// The furthest, in our pixels, that v360 takes a pixel from where we do.
double furthest_from_v360(const kernels::Panorama& panorama, const std::string& judged) {
  EXPECT_EQ(judged.size(), 6U * panorama.width * panorama.height);
  const auto* codes = reinterpret_cast<const std::uint16_t*>(judged.data());
  double worst = 0;
  for (std::size_t i = 0; i < judged.size() / 6; ++i, codes += 3) {
    const std::size_t row = i / panorama.width;
    const Double2 pixel{1.0 * (i % panorama.width), 1.0 * row};
    const auto at = [&](double x, double y) {
      return panorama.direction_of(pixel + Double2{x, y}).value_or(Double3{});
    };
    // Its fisheye is black outside the circle.
    if (codes[0] < 700) continue;
    const Double3 miss =
        normalised(Double3{codes[0] - 32768.0, codes[1] - 32768.0, codes[2] - 32768.0}) - at(0, 0);
    const Double3 across = (at(0.01, 0) - at(0, 0)) * 100;
    const Double3 down = (at(0, 0.01) - at(0, 0)) * 100;
    // At the poles of a sphere, pixels are too narrow for the judge's input to tell apart.
    const double pixel_square = std::max(dot(across, across), dot(down, down));
    worst = std::max(worst, std::sqrt(dot(miss, miss) / pixel_square));
  }
  return worst;
}

TEST(V360, AgreesOnEveryProjectionThatItHas) {
  REQUIRE(needs_program("ffmpeg"));
  struct Case {
    const char* projection;
    Size size;
    double fov;
    const char* filter;
  };
  Scratch scratch;
  const fs::path input = scratch.write("directions.raw", directions_picture(3072));
  for (const Case& test : std::initializer_list<Case>{
           {"equirectangular", {160, 90}, 0, "e"},
           {"rectilinear", {96, 96}, 100, "flat:h_fov=100:v_fov=100"},
           {"cylindrical", {90, 90}, 114.59156, "cylindrical:h_fov=114.59156:v_fov=90"},
           {"mercator", {64, 64}, 0, "mercator"},
           {"stereographic", {96, 96}, 200, "sg:h_fov=200:v_fov=200"},
           {"fisheye", {96, 96}, 220, "fisheye:h_fov=220:v_fov=220"},
           {"cubemap", {144, 96}, 0, "c3x2"},
           {"cubemap", {160, 91}, 0, "c3x2"},
           {"eac", {144, 96}, 0, "eac"},
           {"eac", {160, 90}, 0, "eac"}}) {
    const auto [width, height] = test.size;
    const Finished judged = run_program(
        {"ffmpeg", "-f", "rawvideo", "-pix_fmt", "rgb48le", "-s", "3072x1536", "-i", input, "-vf",
         std::string("v360=e:") + test.filter + ":yaw=40:pitch=25:roll=-15:w=" +
             std::to_string(width) + ":h=" + std::to_string(height),
         "-f", "rawvideo", "-pix_fmt", "rgb48le", "-"});
    const Framing framing{test.projection, Cropping::none, {40, 25, -15, test.fov}};
    const double error = furthest_from_v360(
        framed_panorama(framed_output(cube_of_cameras(), framing), framing.look, width, height),
        judged.out);
    std::printf("figure: %s is within %.3f px of v360\n", test.projection, error);
    EXPECT_LT(error, 0.25) << test.filter;
  }
}

TEST_P(Views, EveryProjectionShowsWhereItLooks) {
  std::mt19937 random(1);
  const Compass compass(cube_of_cameras());
  for (const kernels::ProjectionKind& kind : kernels::projection_kinds) {
    if (kind.name == std::string("top-down")) continue;  // tests/ground has it.
    const Framing framing{kind.name};
    const Size size{200 + static_cast<int>(random() % 60), 130};
    Stitcher stitcher(compass.rig, size.width, size.height, plain, framing, stream());
    for (int round = 0; round < 3; ++round) {
      const Look look = round == 0 ? Look{} : random_look(random, std::max(kind.usual_fov, 120.0));
      stitcher.steer(look);
      const Picture result = compass.draw(stitcher, size, stream());
      const auto panorama = framed_panorama(stitcher.output(), look, size.width, size.height);
      const Picture ideal(result.format(), [&](double x, double y) {
        const auto d = panorama.direction_of({x, y});
        return d ? colour_of_direction({d->x, d->y, d->z}) : Triple{};
      });
      EXPECT_LE(result.furthest_from(ideal), 2) << kind.name << " in round " << round;
    }
  }
}

TEST_P(Views, LookingAsACameraDoesCopiesIt) {
  const Rig rig = rig_of({{140, -35, 50}}, "rectilinear", 70, {"equirectangular", 64, 32, 360});
  std::mt19937 random(2);
  std::uniform_real_distribution<double> unit;
  const Picture input(frame_format(PixelFormat::rgba, 160, 120), [&](double, double) {
    return Triple{unit(random), unit(random), unit(random)};
  });
  Stitcher stitcher(rig, 160, 120, plain, {"rectilinear"}, stream());
  stitcher.steer({140, -35, 50, 70});
  EXPECT_EQ(stitch(stitcher, {&input}, input.format(), stream()).furthest_from(input), 0);
}

TEST_P(Views, SteeringGivesWhatStartingThereDoes) {
  std::mt19937 random(3);
  const Compass compass(ragged_pair());
  const Size size{150, 100};
  for (const View view : {View::panorama, View::mask}) {
    const StitchSettings settings = with(plain, &StitchSettings::view, view);
    Stitcher steered(compass.rig, size.width, size.height, settings, {"stereographic"}, stream());
    for (int round = 0; round < 6; ++round) {
      const Framing framing{"stereographic", Cropping::none, random_look(random, 330)};
      steered.steer(framing.look);
      Picture result = compass.draw(steered, size, stream());
      EXPECT_EQ(result.bytes(), compass.draw(framing, size, stream(), settings).bytes());
      if (view != View::mask) continue;
      EXPECT_EQ(result.bytes(), compass.draw(framing, size, Stream::cpu(), settings).bytes());
    }
  }
}

TEST_P(Views, AViewMayTurnToWhereManyMoreCamerasMeet) {
  std::vector<Rotation> rotations(12);
  for (int i = 0; i < 12; ++i) rotations[i] = {i - 6.0, 0, 30.0 * i};
  // Their lenses bend too much for a surface, at this size.
  const Compass compass(rig_of(rotations, "equidistant", 150, {"rectilinear", 320, 192, 170}, 480));
  Stitcher stitcher(compass.rig, 320, 192, plain, {.look = {180, 0, 0, 20}}, stream());
  EXPECT_EQ(black_pixels(compass.draw(stitcher, {320, 192}, stream())), 320 * 192);
  stitcher.steer({0, 0, 0, 140});
  const Picture ideal(frame_format(PixelFormat::rgba, 320, 192), [](double x, double y) {
    return colour_of_direction(reference_direction({"rectilinear", 320, 192, 140}, x, y));
  });
  EXPECT_LE(compass.draw(stitcher, {320, 192}, stream()).furthest_from(ideal), 2);
}

TEST_P(Views, SeamsGainsAndParallaxHoldStillWhileTheViewMoves) {
  Rig rig = rig_of({{-35}, {35}}, "equidistant", 130, {"cylindrical", 256, 96, 170});
  rig.cameras[0].position = {-0.05, 0, 0};
  rig.cameras[1].position = {0.05, 0, 0};
  Studio still(rig, rig, everything, stream());
  Studio moving(rig, rig, everything, stream());
  still.gains[1] = moving.gains[1] = 0.6;
  std::mt19937 random(4);
  for (int frame = 0; frame < 6; ++frame) {
    const bool home = frame % 3 == 2;
    moving.stitcher.steer(home ? Look{} : random_look(random, 300));
    Picture expected = still.film(frame / 10.0).stitch();
    EXPECT_EQ(moving.film(frame / 10.0).stitch().bytes() == expected.bytes(), home);
    EXPECT_EQ(moving.stitcher.gains(), still.stitcher.gains());
  }
}

TEST_P(Views, TheRigsCropIsThatPartOfItsPanorama) {
  Compass compass(ragged_pair());
  compass.rig.output.crop = {41, 17, 242, 400};
  const Framing framing{.crop = Cropping::rig};
  const Size size = framed_size(compass.rig, framing);
  EXPECT_EQ(std::pair(size.width, size.height), std::pair(200, 122));
  const Picture whole = compass.draw({}, framed_size(compass.rig, {}), stream());
  for (const Size asked : {size, Size{201, 123}}) {
    const Picture part = compass.draw(framing, asked, stream());
    const Picture ideal(part.format(), [&](int x, int y) {
      const auto at = [&](int c) { return whole.code(c, x + 41, y + 17) / 255.0; };
      return Triple{at(0), at(1), at(2)};
    });
    EXPECT_LE(part.furthest_from(ideal), 1);
  }
}

/// Tries every pair of rows.
int largest_covered_area(const Picture& picture) {
  const FrameFormat& format = picture.format();
  int most = 0;
  for (int top = 0; top < format.height; ++top) {
    std::vector<bool> whole(format.width, true);
    for (int bottom = top; bottom < format.height; ++bottom) {
      for (int x = 0, run = 0; x < format.width; ++x) {
        whole[x] = whole[x] && picture.code(3, x, bottom) != 0;
        run = whole[x] ? run + 1 : 0;
        most = std::max(most, run * (bottom - top + 1));
      }
    }
  }
  return most;
}

TEST_P(Views, AnAutomaticCropIsTheLargestWithNoBlack) {
  const Compass compass(ragged_pair());
  for (Framing framing : {Framing{}, Framing{"panini", {}, {10, -12, 7, 170}}}) {
    const int largest = largest_covered_area(compass.draw(framing, {300, 140}, stream()));
    framing.crop = Cropping::automatic;
    const Size size = framed_size(compass.rig, framing);
    EXPECT_GT(size.width * size.height, 0.92 * largest);
    for (const Size asked : {size, Size{3 * size.width, 3 * size.height}, Size{90, 160}}) {
      EXPECT_EQ(black_pixels(compass.draw(framing, asked, stream())), 0) << asked.width;
    }
  }
}

TEST_P(Views, AnAutomaticCropLooksAcrossTheEdgesOfAWholeCircle) {
  const auto facing = [](double yaw) {
    return Compass(rig_of({{yaw - 35, 5}, {yaw + 35, 5}}, "equidistant", 100,
                          {"equirectangular", 720, 360, 360}));
  };
  const Framing framing{.crop = Cropping::automatic};
  const Size ahead = framed_size(facing(0).rig, framing);
  for (const double yaw : {180.0, 150.0, -120.0}) {
    const Compass compass = facing(yaw);
    const Size size = framed_size(compass.rig, framing);
    EXPECT_NEAR(size.width, ahead.width, 4) << yaw;
    EXPECT_NEAR(size.height, ahead.height, 4) << yaw;
    for (const Size asked : {size, Size{300, 100}}) {
      const Picture picture = compass.draw(framing, asked, stream());
      EXPECT_EQ(black_pixels(picture), 0) << yaw;
      if (asked.width != size.width) continue;
      const auto part = [&](int c) {
        return picture.code(c, size.width / 2, size.height / 2) / 255.0 - 0.5;
      };
      EXPECT_NEAR(std::remainder(kernels::degrees(std::atan2(part(0), part(2))) - yaw, 360), 0, 3);
    }
  }
}

TEST(Framing, ATilingHasRoomForAnyLook) {
  std::vector<Rotation> ring(6);
  for (int i = 0; i < 6; ++i) ring[i] = {60.0 * i, 0, 90};
  Rig bent = rig_of({{-40}, {40}}, "rectilinear", 130, {}, 3840);
  for (Camera& camera : bent.cameras) camera.lens.ptlens = {0.02, -0.08, 0.03};
  std::mt19937 random(8);
  double fullest = 0;
  for (const Rig& rig :
       {rig_of(ring, "equisolid", 190, {}, 3840),
        rig_of({{0}, {180}}, "orthographic", 179, {}, 4000),
        rig_of({{0, 20}}, "equirectangular", 360, {}, 7680), bent, ragged_pair()}) {
    const TiledCameras cameras(footprints_of(rig), Stream::cpu());
    for (const kernels::ProjectionKind& kind : kernels::projection_kinds) {
      if (kind.name == std::string("top-down")) continue;  // tests/ground has it.
      const Output output = framed_output(rig, {kind.name});
      const int width = 320 << random() % 3;
      Tiling tiling(width, width * 9 / 16, cameras, 0.03, Backend::cpu);
      for (int round = 0; round < 2; ++round) {
        const Look look = random_look(random, output.projection == "rectilinear" ? 175 : 355);
        tiling.build(
            kernels::PanoramaRays{to_float(framed_panorama(output, look, width, width * 9 / 16))},
            Stream::cpu());
        ASSERT_TRUE(tiling.used().fit_in(tiling.room_for_any_look()))
            << rig.cameras[0].lens.model << " as " << kind.name << ", " << width << " wide at "
            << look.fov;
        if (tiling.room_for_any_look().tables < tiling.room_for_any_look().traces) {
          fullest =
              std::max(fullest, 1.0 * tiling.used().tables / tiling.room_for_any_look().tables);
        }
      }
    }
  }
  std::cout << "figure: the fullest tiling used " << fullest << " of its room for tables\n";
}

TEST_P(Views, AnAutomaticCropLeavesACoveredViewAlone) {
  const Compass compass(cube_of_cameras());
  for (const char* projection : {"rig", "rectilinear"}) {
    EXPECT_EQ(compass.draw({projection, Cropping::automatic}, {160, 90}, stream()).bytes(),
              compass.draw({projection}, {160, 90}, stream()).bytes());
  }
}

TEST(Framing, AnAutomaticCropKeepsThePixelsForEachDegreeInEveryProjection) {
  // Five pixels for each degree, in the cameras and in the panorama.
  for (const Output& panorama :
       {Output{"equirectangular", 1100, 480, 220}, Output{"cylindrical", 1800, 600, 360},
        Output{"rectilinear", 573, 400, 90}}) {
    const Rig rig = rig_of({{-40}, {40}}, "equidistant", 128, panorama, 640);
    std::vector<Framing> framings{
        {"rig", Cropping::automatic, {.fov = panorama.fov > 90 ? 360.0 : 140}}};
    for (const char* projection : {"equirectangular", "cylindrical", "mercator", "rectilinear",
                                   "panini", "stereographic", "fisheye"}) {
      framings.push_back({projection, Cropping::automatic});
    }
    for (const Framing& framing : framings) {
      const Size size = framed_size(rig, framing);
      const kernels::Panorama view = framed_panorama(cropped_output(rig, framing, size),
                                                     framing.look, size.width, size.height);
      const auto ray = [&](const Double2& off) {
        return view.direction_of(view.centre + off).value_or(Double3{});
      };
      for (const Double2& five : {Double2{5, 0}, Double2{0, 5}}) {
        EXPECT_NEAR(kernels::degrees(angle_between(ray({0, 0}), ray(five))), 1, 0.01)
            << panorama.projection << " as " << framing.projection;
      }
      // The cameras see 208 degrees of the horizon.
      if (framing.projection == "cylindrical") {
        EXPECT_NEAR(size.width, 5 * 208, 25);
      }
    }
  }
}

TEST(Framing, NoPixelIsFurtherFromTheHorizonThanTheBound) {
  std::mt19937 random(5);
  std::uniform_real_distribution<double> share;
  for (int i = 0; i < 1000; ++i) {
    const auto projection = static_cast<kernels::Projection>(i % kernels::projection_kinds.size());
    const double step = 0.01 * share(random);
    const kernels::Panorama panorama{
        projection,
        300,
        200,
        {step, step},
        {300 * share(random), 300 * share(random) - 50},
        kernels::turned(6 * share(random), share(random), share(random))};
    if (const auto shown = panorama.direction_of({299 * share(random), 199.0 * (i / 10 % 2)})) {
      EXPECT_LE(std::asin(std::abs(dot(*shown, panorama.axes.y))), latitude_bound(panorama)) << i;
    }
  }
}

TEST(Framing, OnlyAWholeEquirectangularPictureIsASphere) {
  const Rig rig = cube_of_cameras();
  const auto area = [](const Rig& shown, const Framing& framing, Size size) {
    const SphereArea found = area_on_sphere(shown, framing, size).value_or(SphereArea{});
    return std::array{found.full.width, found.full.height, found.left, found.top};
  };
  EXPECT_EQ(area(rig, {.look = {30, 10}}, {160, 90}), (std::array{160, 90, 0, 0}));
  EXPECT_EQ(area(ragged_pair(), {"equirectangular"}, {200, 100}), (std::array{200, 100, 0, 0}));
  EXPECT_EQ(area(ragged_pair(), {"equirectangular"}, {200, 60}), (std::array{200, 100, 0, 20}));
  EXPECT_EQ(
      area(ragged_pair(), {.projection = "equirectangular", .look = {.fov = 200}}, {200, 100}),
      (std::array{360, 180, 80, 40}));
  EXPECT_FALSE(area_on_sphere(ragged_pair(), {"equirectangular"}, {200, 150}));
  EXPECT_FALSE(area_on_sphere(rig, {"cylindrical"}, {200, 100}));
}

TEST(Framing, HuginsPaniniIsOursUnlessItIsReshaped) {
  const auto read = [](const std::string& parameters) {
    return parse_rig("p f19 w200 h100 v150 P\"" + parameters + "\"\ni w64 h48 f0 v70\n");
  };
  EXPECT_EQ(read("100 0 0").output.projection, "panini");
  EXPECT_TRUE(read("100 0 0").warnings.empty());
  EXPECT_EQ(read("60 20 0").warnings.size(), 1U);
}

TEST(Framing, WhatCannotBeIsRefused) {
  const Rig rig = ragged_pair();
  EXPECT_ERROR(framed_size(rig, {"globe"}), "no projection 'globe'");
  EXPECT_ERROR(framed_size(rig, {"eac", Cropping::automatic}), "cube map cannot be cropped");
  EXPECT_ERROR(framed_size(rig, {"rectilinear", Cropping::automatic, {180}}), "no camera sees");
  Stitcher stitcher(rig, 64, 32, plain, {"rectilinear"}, Stream::cpu());
  EXPECT_ERROR(stitcher.steer({.fov = 180}), "its limit is 180");
  EXPECT_ERROR(stitcher.steer({.fov = -1}), "field of view of -1");
  EXPECT_ERROR(stitcher.steer({.yaw = NAN}), "finite");
}

}  // namespace
}  // namespace seamline::test
