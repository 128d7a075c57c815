// `ground` and `body` in rig files, and in the commands that work on rigs.
#include <random>
#include <sstream>

#include "core/rig/body.h"
#include "core/rig/outline.h"
#include "core/rig/transform.h"
#include "core/stitch/view/camera_path.h"
#include "tests/core/harness.h"
#include "tests/ground/yard.h"

namespace seamline::test {
namespace {

std::string rig_with(const std::string& fields, const std::string& camera = "") {
  return R"({"version": 1, "cameras": [{"size": [64, 48], "lens": {"model": "equidistant", "fov": 180})" +
         camera + "}], " + fields + "}";
}

Point printed_pair(const std::vector<std::string>& command, const Point& given) {
  std::ostringstream line;
  line.precision(12);
  line << given.x << ' ' << given.y << '\n';
  const Finished run = run_program(command, line.str());
  EXPECT_EQ(run.status, 0) << run.err;
  Point pair{NAN, NAN};
  std::istringstream(run.out) >> pair.x >> pair.y;
  return pair;
}

TEST(GroundRigs, AreSavedAndReadBack) {
  Rig rig = car_rig(64, 32);
  for (const auto& body : {std::optional<std::vector<Point>>(),
                           {std::vector<Point>()},
                           {{{0, 3}, {1, -2}, {-1, -2}}}}) {
    rig.body = body;
    const Rig read = parse_rig(to_json(rig));
    EXPECT_EQ(to_json(read), to_json(rig));
    EXPECT_EQ(read.ground, 0.9);
    EXPECT_EQ(read.output.span, 12);
    EXPECT_EQ(body_of(read).size(), body ? body->size() : 4);
    EXPECT_TRUE(read.warnings.empty());
  }
  Scratch scratch;
  EXPECT_SAYS(write_rig(rig, scratch / "car.pto").front(), "cannot hold the ground");
  EXPECT_EQ(read_rig(scratch / "car.pto").output.projection, "equirectangular");
}

TEST(GroundRigs, WhatCannotBeIsNamed) {
  EXPECT_ERROR(parse_rig(rig_with(R"("ground": -1.2)")), "metres below the rig's centre, not -1.2");
  EXPECT_ERROR(parse_rig(rig_with(R"("ground": 0)")), "the ground must be");
  EXPECT_ERROR(parse_rig(rig_with(R"("ground": 1)", R"(, "position": [0, 1.5, 0])")),
               "camera 0 is not above the ground");
  EXPECT_ERROR(parse_rig(rig_with(R"("ground": 1)", R"(, "mosaic": {"offset": [0, 1, 0]})")),
               "cannot go with 'ground'");
  EXPECT_ERROR(parse_rig(rig_with(R"("output": {"projection": "top-down", "size": [8, 8]})")),
               "needs a rig that has 'ground'");
  EXPECT_ERROR(parse_rig(rig_with(R"("body": [])")), "no 'ground'");
  EXPECT_ERROR(parse_rig(rig_with(R"("ground": 1, "body": [[0, 0], [1, 1]])")), "from 3 to 64");
  EXPECT_ERROR(parse_rig(rig_with(R"("ground": 1, "body": [[0, 0], [2, 1], [2, 0], [0, 3]])")),
               "convex");
}

TEST(GroundRigs, OnlyCamerasAroundAVehicleHaveABodyBetweenThem) {
  const auto has_body = [](const auto& change) {
    Rig rig = car_rig(64, 32);
    for (Camera& camera : rig.cameras) change(camera);
    return !body_of(rig).empty();
  };
  EXPECT_TRUE(has_body([](Camera& /*camera*/) {}));
  EXPECT_FALSE(has_body([](Camera& camera) { camera.rotation.yaw += 180; }));
  EXPECT_FALSE(has_body([](Camera& camera) { camera.rotation.pitch = -90; }));
  EXPECT_FALSE(has_body(
      [](Camera& camera) { camera.position = {0.03 * camera.input, 0, 0.02 * camera.input}; }));
}

TEST(GroundRigs, TheMaskIsWhatTheBodyHides) {
  Rig rig = car_rig(640, 32);
  // A fifth camera is on a mast, twice as high as the roof.
  rig.cameras.push_back(rig.cameras[0]);
  rig.cameras[4].input = 4;
  rig.cameras[4].rotation = {0, -90};
  rig.cameras[4].position = {0, -1.9, 0};
  std::mt19937 random(3);
  std::uniform_real_distribution<double> metres(-6, 6);
  for (int camera = 0; camera < 5; ++camera) {
    const Outline outline(with_body_masked(rig, camera));
    const Triple from = rig.cameras[camera].position.value_or(Triple{});
    int hidden = 0;
    int wrong = 0;
    for (int i = 0; i < 2000; ++i) {
      const Point place{metres(random), metres(random)};
      const auto [x, y] = pixel_showing(rig, camera, place);
      if (!outline.bounds().contains({x, y})) continue;
      const bool is_car =
          Yard{}.seen(rig, from, {place.x - from[0], 0.9 - from[1], place.y - from[2]})[1] == 0;
      hidden += is_car ? 1 : 0;
      wrong += is_car == outline.shows({x, y}) ? 1 : 0;
    }
    EXPECT_GT(hidden, 100) << camera;
    // The yard's car is a centimetre inside the cameras.
    EXPECT_LT(wrong, 20) << camera;
  }
}

TEST(GroundRigs, TurningARigTurnsItsBody) {
  const std::vector<Point> body = body_of(turned_to(car_rig(64, 32), {90}));
  ASSERT_EQ(body.size(), 4U);
  for (const Point& corner : body) {
    EXPECT_NEAR(std::abs(corner.x), 2.2, 1e-9);
    EXPECT_NEAR(std::abs(corner.y), 1, 1e-9);
  }
  EXPECT_LT(Body(body_of(turned_to(car_rig(64, 32), {45}))).distance_to({-1.4, 1.4}), 0);
}

TEST(GroundRigs, APathOnlyTurnsAMap) {
  Scratch scratch;
  const Output map = car_rig(64, 32).output;
  EXPECT_NEAR(
      CameraPath(scratch.write("a.csv", "time,yaw,fov\n0,0,163\n2,40,163\n"), map, {}).at(1).yaw,
      20, 1e-9);
  EXPECT_ERROR(CameraPath(scratch.write("b.csv", "time,fov\n0,60\n2,40\n"), map, {}),
               "the fov changes");
}

TEST(GroundCommands, ProjectTurnsPixelsIntoMetresAndBack) {
  Scratch scratch;
  const Rig rig = car_rig(640, 32);
  const std::string file = scratch.write("car.json", to_json(rig));
  for (const auto& [camera, place] : {std::pair(0, Point{-1.5, 4}), {1, {3, -1}}, {2, {2, -5}}}) {
    const Point pixel = pixel_showing(rig, camera, place);
    const Point found = printed_pair({"seamline", "project", file, std::to_string(camera)}, pixel);
    EXPECT_LT(std::hypot(found.x - place.x, found.y - place.y), 1e-6);
    const Point back =
        printed_pair({"seamline", "project", "--reverse", file, std::to_string(camera)}, place);
    EXPECT_LT(std::hypot(back.x - pixel.x, back.y - pixel.y), 1e-6);
  }
  EXPECT_EQ(run_program({"seamline", "project", file, "0"}, "320 20\n").out, "nan nan\n");
  const Point angles =
      printed_pair({"seamline", "project", "--angles", file, "1"}, pixel_showing(rig, 1, {3, 3}));
  EXPECT_NEAR(angles.x, 45, 1e-6);
}

TEST(GroundCommands, ARigInItsFirstCamerasAxesNeedsOnlyAHeightAndTheWayDown) {
  Scratch scratch;
  Rig truth = car_rig(640, 32);
  truth.cameras[0].rotation = {0, -30, 0};
  // As Kalibr's and ROS's files are read.
  Rig chain = turned_to({truth.cameras, {.width = 64, .height = 32}}, truth.cameras[0].rotation);
  const std::string file = scratch.write("chain.json", to_json(chain));
  for (const auto& [option, value] : {std::pair("--down", "0,8.495709,4.905"), {"--pitch", "30"}}) {
    const Finished run =
        run_program({"seamline", "convert", option, value, file, "--ground", "0.9", "-o", "-"});
    ASSERT_EQ(run.status, 0) << run.err;
    for (int camera = 0; camera < 4; ++camera) {
      const Point found = pixel_showing(parse_rig(run.out), camera, {2, 3});
      const Point wanted = pixel_showing(truth, camera, {2, 3});
      EXPECT_LT(std::hypot(found.x - wanted.x, found.y - wanted.y), 1e-3) << option;
    }
  }
  // A camera that looks straight down heads to the top of its picture.
  EXPECT_NEAR(level_look({0, 0, 1}).pitch, 90, 1e-9);
  EXPECT_NEAR(turned_to(chain, level_look({0, 0, 1})).cameras[0].rotation.pitch, -90, 1e-6);
  EXPECT_SAYS(run_program({"seamline", "convert", file, "--down", "0,0,0", "-o", "-"}).err,
              "not all 0");
  EXPECT_SAYS(run_program({"seamline", "convert", file, "--ground", "0.9", "-o", "-"}).err,
              "is not above the ground");
}

TEST(GroundCommands, CheckTellsOfTheGroundAndTheBody) {
  Scratch scratch;
  const std::string said =
      run_program({"seamline", "check", scratch.write("car.json", to_json(car_rig(640, 32)))}).out;
  EXPECT_SAYS(said, "Camera 1 is 1.05 m above it, 1 m to the right and 0.7 m forward");
  EXPECT_SAYS(said, "(-1, 2.2) (1, 2.2) (1, -2.2) (-1, -2.2)");
  EXPECT_SAYS(said, "top-down, 12 metres wide and 32x32, and the cameras fill 9");
  EXPECT_SAYS(said, "straight down");
}

}  // namespace
}  // namespace seamline::test
