// Rigs that look at the ground, against the ray-traced yard.
#include <iostream>
#include <random>

#include "core/rig/rig_rules.h"
#include "core/rig/transform.h"
#include "core/stitch/render/tiling.h"
#include "core/stitch/view/panorama_model.h"
#include "seamline/mask.h"
#include "tests/core/harness.h"
#include "tests/core/studio.h"
#include "tests/ground/yard.h"

namespace seamline::test {
namespace {

BACKEND_SUITE(TopDown);

/// The car covers this share of a map of 12 m.
constexpr double car_share = 2 * 4.4 / 144;

struct FilmedCar {
  Rig rig = car_rig(480, 240);
  Yard yard;
  std::vector<Picture> pictures = yard.film(rig);
};

const FilmedCar& filmed_car() {
  static const FilmedCar car;
  return car;
}

Picture draw_with(Stitcher& stitcher, const std::vector<Picture>& pictures, Size size,
                  Stream stream, int without = -1) {
  std::vector<const Picture*> inputs;
  inputs.reserve(pictures.size());
  for (const Picture& picture : pictures)
    inputs.push_back(std::ssize(inputs) == without ? nullptr : &picture);
  return stitch(stitcher, inputs, frame_format(PixelFormat::rgba, size.width, size.height), stream);
}

/// Two cameras on one mast, 7 m up and 8 m behind a touchline.
Rig rig_on_a_mast() {
  Rig rig =
      rig_of({{-45, -20}, {45, -20}}, "equidistant", 120, {"cylindrical", 480, 160, 180}, 480);
  rig.ground = 7;
  for (const auto& [right, forward] : {Point{-20, 8}, {-20, 32}, {20, 32}, {20, 8}}) {
    rig.field.push_back({kernels::degrees(std::atan2(right, forward)),
                         -kernels::degrees(std::atan2(7, std::hypot(right, forward)))});
  }
  return rig;
}

TEST_P(TopDown, FourFisheyesGiveTheTrueGround) {
  const Rig rig = car_rig(960, 600);
  const Yard yard{.finest = 0.5};
  const std::vector<Picture> pictures = yard.film(rig);
  const Picture truth = yard.map({600, 600}, 12);
  for (const auto& [name, settings] : {std::pair("default", StitchSettings{}),
                                       {"plain", plain},
                                       {"every correction", everything}}) {
    const auto [psnr, covered] =
        likeness_of(stitch(rig, settings, pictures, PixelFormat::rgba, stream()), truth);
    std::cout << "figure: a map of 12 m, " << name << ": " << psnr << " dB\n";
    EXPECT_GT(psnr, 40) << name;
    EXPECT_NEAR(covered, 1 - car_share, 0.004) << name;
  }
}

TEST_P(TopDown, SpanIsMetresAndYawTurnsTheMap) {
  const auto& [rig, yard, pictures] = filmed_car();
  const Size size{230, 171};
  Stitcher stitcher(rig, size.width, size.height, {}, {.span = 9}, stream());
  EXPECT_GT(likeness_of(draw_with(stitcher, pictures, size, stream()), yard.map(size, 9)).psnr, 40);
  std::mt19937 random(1);
  for (int round = 0; round < 5; ++round) {
    const double yaw = std::uniform_real_distribution(-400.0, 400.0)(random);
    const double span = round == 4 ? 0 : std::uniform_real_distribution(5.0, 11.0)(random);
    // What is left of another projection's look must not bend the map.
    stitcher.steer({yaw, -90, 20, 250});
    stitcher.set_span(0, span);
    const Picture truth = yard.map(size, span > 0 ? span : 12, yaw);
    EXPECT_GT(likeness_of(draw_with(stitcher, pictures, size, stream()), truth).psnr, 38) << round;
  }
  EXPECT_ERROR(stitcher.set_span(0, -1), "the span must be from 0.01");
}

TEST_P(TopDown, EachPlaceComesFromTheCameraThatSeesItBest) {
  Rig rig = car_rig(160, 120);
  const std::vector pictures{grey(40), grey(80), grey(120), grey(160)};
  const auto camera_at = [&](const Picture& map, double right, double forward) {
    return map.code(0, 60 + std::lround(10 * right), 60 - std::lround(10 * forward)) / 40 - 1;
  };
  const StitchSettings cut = with(plain, &StitchSettings::blend, Blend::none);
  const Picture map = stitch(rig, cut, pictures, PixelFormat::rgba, stream());
  // Two cameras see each of these, and one of them from much nearer.
  EXPECT_EQ(camera_at(map, 1.5, 3.5), 0);
  EXPECT_EQ(camera_at(map, 5, 2.7), 1);
  EXPECT_EQ(camera_at(map, 2, -3.5), 2);
  EXPECT_EQ(camera_at(map, -2, -4), 2);
  EXPECT_EQ(camera_at(map, -5, 2.7), 3);

  rig.cameras[1] = resized(rig.cameras[1], 640, 480);
  EXPECT_EQ(camera_at(stitch(rig, cut, pictures, PixelFormat::rgba, stream()), 2, 3.5), 1);
}

TEST_P(TopDown, TheBodyNeverShowsEvenWhereACameraIsDead) {
  const auto& [rig, yard, pictures] = filmed_car();
  const Picture truth = yard.map({240, 240}, 12);
  Stitcher stitcher(rig, 240, 240, plain, stream());
  for (int dead = 0; dead < 4; ++dead) {
    const auto [psnr, covered] =
        likeness_of(draw_with(stitcher, pictures, {240, 240}, stream(), dead), truth);
    EXPECT_GT(psnr, 30) << dead;
    // Its neighbours fill in all but the band that the car hides from them.
    EXPECT_NEAR(covered, 1 - car_share - (dead % 2 == 0 ? 2 * 3.8 : 4.4 * 5) / 144, 0.01) << dead;
  }
  Rig bare = rig;
  bare.body.emplace();
  EXPECT_LT(likeness_of(stitch(bare, plain, pictures, PixelFormat::rgba, stream()), truth).psnr,
            20);
}

TEST_P(TopDown, GainsComeFromTheGroundThatTwoCamerasShare) {
  const auto& [rig, yard, unused] = filmed_car();
  const std::vector gains{1.5, 0.75, 1 / 1.5, 1 / 0.75};
  Stitcher stitcher(rig, 240, 240, {}, stream());
  const Picture map = draw_with(stitcher, yard.film(rig, gains), {240, 240}, stream());
  for (int i = 0; i < 4; ++i) EXPECT_NEAR(stitcher.gains()[i][1] * gains[i], 1, 0.03) << i;
  EXPECT_GT(likeness_of(map, yard.map({240, 240}, 12)).psnr, 37);
}

TEST_P(TopDown, TheRigsCentreMayBeAnAxleNearTheGround) {
  const auto& [car, yard, unused] = filmed_car();
  const std::vector gains{1.5, 0.75, 1 / 1.5, 1 / 0.75};
  Rig rig = car;
  rig.ground = 0.15;
  for (Camera& camera : rig.cameras) {
    if (camera.position) (*camera.position)[1] -= 0.75;
  }
  Stitcher stitcher(rig, 240, 240, {}, stream());
  const auto [psnr, covered] = likeness_of(
      draw_with(stitcher, yard.film(car, gains), {240, 240}, stream()), yard.map({240, 240}, 12));
  EXPECT_GT(psnr, 37);
  EXPECT_NEAR(covered, 1 - car_share, 0.004);
}

TEST_P(TopDown, ACameraThatIsClippedIsNotDarkened) {
  const auto& [rig, yard, unused] = filmed_car();
  Stitcher stitcher(rig, 64, 64, {}, stream());
  draw_with(stitcher, yard.film(rig, {2.6, 2.6, 4.1, 2.6}), {64, 64}, stream());
  // The mean alone would darken it by half a stop.
  const std::vector<Gain> gains = stitcher.gains();
  EXPECT_NEAR(gains[2][1], 1, 0.05);
  EXPECT_NEAR(gains[0][1] / gains[2][1], 4.1 / 2.6, 0.1);
}

TEST_P(TopDown, EveryOtherProjectionIsSeenFromTheRigsCentre) {
  const auto& [rig, yard, pictures] = filmed_car();
  const Size size{240, 160};
  for (const kernels::ProjectionKind& kind : kernels::projection_kinds) {
    if (is_top_down({kind.name})) continue;
    const Framing framing{kind.name, Cropping::none, {35, -12, 5}};
    Stitcher stitcher(rig, size.width, size.height, plain, framing, stream());
    const auto view = framed_panorama(stitcher.output(), framing.look, size.width, size.height);
    const Picture truth(
        frame_format(PixelFormat::rgba, size.width, size.height), [&](double x, double y) {
          const auto [right, down, ahead] = view.direction_of({x, y}).value_or(Double3{0, 0, 1});
          return Yard{.has_car = false}.seen(rig, {}, {right, down, ahead});
        });
    const auto [psnr, covered] = likeness_of(draw_with(stitcher, pictures, size, stream()), truth);
    // The far ground is finer than these pixels.
    EXPECT_GT(psnr, 29) << kind.name;
    EXPECT_GT(covered, 0.3) << kind.name;
  }
}

TEST_P(TopDown, KeepInsideKeepsAViewOffTheBodyAndLeavesAMap) {
  const auto& [rig, yard, pictures] = filmed_car();
  Stitcher stitcher(rig, 120, 120, plain, stream());
  stitcher.add_view({.size = {120, 120}, .interpolation = plain.interpolation, .keep_inside = true},
                    stream());
  stitcher.add_view(
      {.size = {160, 90}, .framing = {"rectilinear", {}, {60, -60, 0, 50}}, .keep_inside = true},
      stream());
  const FrameFormat map = frame_format(PixelFormat::rgba, 120, 120);
  const std::vector<Picture> views = draw_on_copies(
      {pictures.data(), &pictures[1], &pictures[2], &pictures[3]},
      {map, map, frame_format(PixelFormat::rgba, 160, 90)},
      [&](const auto& inputs, const std::vector<Frame>& outputs) {
        stitcher.render_views(
            inputs, std::vector<std::optional<Frame>>(outputs.begin(), outputs.end()), stream());
      },
      stream());
  EXPECT_EQ(views[1].furthest_from(views[0]), 0);
  EXPECT_EQ(likeness_of(views[2], views[2]).covered, 1);
}

TEST_P(TopDown, AnAutomaticCropKeepsTheHoleOfTheVehicle) {
  const auto& [car, yard, pictures] = filmed_car();
  const Framing framing{.crop = Cropping::automatic};
  EXPECT_EQ(framed_size(car, framing).width, 240);
  EXPECT_EQ(framed_size(car, framing).height, 240);

  Rig rig = rig_on_a_mast();
  rig.field.clear();
  rig.output.height = 480;
  const Framing ahead{.projection = "top-down", .crop = Cropping::automatic, .span = 60};
  const Size size = framed_size(rig, ahead);
  Stitcher stitcher(rig, size.width, size.height, plain, ahead, stream());
  const Picture map = draw_with(stitcher, {grey(99), grey(99)}, size, stream());
  EXPECT_EQ(likeness_of(map, map).covered, 1);
  EXPECT_EQ(size.width, 480);
}

TEST_P(TopDown, ASportsRigIsCroppedToItsField) {
  const Rig rig = rig_on_a_mast();
  const Yard yard{.finest = 6, .has_car = false};
  const Framing framing{.projection = "top-down", .crop = Cropping::automatic, .span = 96};
  // The field is 40 x 24 m, at 5 pixels a metre, with a margin.
  EXPECT_NEAR(framed_size(rig, framing).width, 210, 2);
  EXPECT_NEAR(framed_size(rig, framing).height, 127, 2);
  const Size size = framed_size(rig, framing);
  Stitcher stitcher(rig, size.width, size.height, {}, framing, stream());
  const Box crop = stitcher.output().crop.value_or(Box{});
  EXPECT_NEAR(place_on_map({480, 160}, 96, 0, 0, (crop.top + crop.bottom - 1) / 2).y, 20, 0.2);
  const Picture truth(
      frame_format(PixelFormat::rgba, size.width, size.height), [&](double x, double y) {
        const Point place =
            place_on_map({480, 160}, 96, 0, (crop.left + crop.right - size.width) / 2 + x,
                         (crop.top + crop.bottom - size.height) / 2 + y);
        return yard.ground_at(place.x, place.y);
      });
  const auto [psnr, covered] =
      likeness_of(draw_with(stitcher, yard.film(rig), size, stream()), truth);
  EXPECT_GT(psnr, 38);
  EXPECT_EQ(covered, 1);
}

TEST_P(TopDown, TheGroundChangesNothingForCamerasAtTheCentre) {
  Rig rig = rig_on_a_mast();
  const std::vector<Picture> pictures = Yard{.finest = 6, .has_car = false}.film(rig);
  const Picture on_ground = stitch(rig, everything, pictures, PixelFormat::rgba, stream());
  rig.ground.reset();
  EXPECT_EQ(stitch(rig, everything, pictures, PixelFormat::rgba, stream()).furthest_from(on_ground),
            0);
  EXPECT_ERROR(Stitcher(rig, 64, 64, {}, {"top-down"}, stream()), "needs a rig that has 'ground'");
}

TEST_P(TopDown, ALockedMapHoldsStillWhileTheVehicleTurns) {
  const Rig rig = car_rig(320, 160);
  Stitcher locked(rig, 160, 160, plain, {.span = 9}, stream());
  locked.set_steadying({Stabilize::lock});
  Stitcher told(rig, 160, 160, plain, {.span = 9}, stream());
  const Picture truth = Yard{}.map({160, 160}, 9);
  for (int frame = 0; frame < 4; ++frame) {
    const std::vector<Picture> pictures = Yard{.heading = 1.5 * frame}.film(rig);
    told.set_steadying({.pose = {1.5 * frame}});
    EXPECT_GT(likeness_of(draw_with(told, pictures, {160, 160}, stream()), truth).psnr, 36);
    EXPECT_GT(likeness_of(draw_with(locked, pictures, {160, 160}, stream()), truth).psnr, 33)
        << frame;
  }
  EXPECT_NEAR(locked.pose().yaw, 4.5, 0.2);
}

TEST_P(TopDown, AWallBesideTheVehicleIsNoKnock) {
  const Rig rig = car_rig(320, 64);
  Stitcher stitcher(rig, 64, 64, plain, stream());
  stitcher.set_steadying({.watch_alignment = true});
  for (const Yard& yard : {Yard{}, Yard{.wall = 4, .driven = 1}}) {
    const std::vector<Picture> pictures = yard.film(rig);
    for (int frame = 0; frame < 45; ++frame) draw_with(stitcher, pictures, {64, 64}, stream());
  }
  EXPECT_EQ(to_json(stitcher.corrected_rig()), to_json(rig));
}

TEST_P(TopDown, SeamsAndParallaxSettleWhileTheVehicleDrives) {
  const Rig rig = car_rig(320, 160);
  Stitcher stitcher(rig, 160, 160, everything, {.span = 9}, stream());
  draw_with(stitcher, Yard{.wall = 2.5}.film(rig), {160, 160}, stream());
  const std::vector<Picture> pictures = Yard{}.film(rig);
  const Picture truth = Yard{}.map({160, 160}, 9);
  const double at_first =
      likeness_of(draw_with(stitcher, pictures, {160, 160}, stream()), truth).psnr;
  for (int frame = 0; frame < 30; ++frame) draw_with(stitcher, pictures, {160, 160}, stream());
  EXPECT_GT(likeness_of(draw_with(stitcher, pictures, {160, 160}, stream()), truth).psnr,
            std::max(at_first, 36.0));
}

TEST(GroundTiles, AnyLookFitsInTheRoomThatAGpuKeeps) {
  std::mt19937 random(2);
  const auto angle = [&] { return std::uniform_real_distribution(-180.0, 180.0)(random); };
  const Rig rig = car_rig(1920, 1080);
  const TiledCameras cameras(footprints_of(rig), Stream::cpu());
  for (const kernels::ProjectionKind& kind : kernels::projection_kinds) {
    for (const int width : {320, 1280}) {
      const Output output = framed_output(rig, {kind.name, {}, {}, 4 + std::abs(angle()) / 4});
      Tiling tiling(width, width * 9 / 16, cameras, 0.03, Backend::cpu);
      tiling.build(kernels::PanoramaRays{to_float(framed_panorama(
                       output, {angle(), angle() / 6, angle()}, width, width * 9 / 16))},
                   Stream::cpu());
      EXPECT_TRUE(tiling.used().fit_in(tiling.room_for_any_look()))
          << kind.name << ' ' << width << ": " << tiling.used().tables << " tables of "
          << tiling.room_for_any_look().tables;
    }
  }
}

TEST(GroundTiles, ACamerasCoordinateMapFollowsTheGround) {
  const Rig rig = car_rig(480, 24);
  const OwnedPlane positions(24, 24, 2 * sizeof(float), Backend::cpu);
  map_camera(rig, 1, 0, 0, positions.view());
  const auto* row = reinterpret_cast<const float*>(positions.view().row(9));
  const Point expected = pixel_showing(rig, 1, place_on_map({24, 24}, 12, 0, 18, 9));
  EXPECT_NEAR(row[36], expected.x, 1e-3);
  EXPECT_NEAR(row[37], expected.y, 1e-3);
  EXPECT_EQ(row[24], no_position);
}

}  // namespace
}  // namespace seamline::test
