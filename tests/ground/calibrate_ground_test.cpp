// `seamline calibrate --ground`, as a user runs it: in the ray-traced yard, and on a real car.
#include <algorithm>
#include <iostream>
#include <random>
#include <sstream>

#include "core/rig/ground.h"
#include "core/rig/pose.h"
#include "tests/core/harness.h"
#include "tests/ground/yard.h"

namespace seamline::test {
namespace {

struct Click {
  int camera;
  Point pixel;
  Point place;
};

std::string csv_of(const std::vector<Click>& clicks) {
  std::ostringstream text;
  text << "camera,pixel_x,pixel_y,right,forward\n";
  for (const auto& [camera, pixel, place] : clicks)
    text << camera << ',' << pixel.x << ',' << pixel.y << ',' << place.x << ',' << place.y << '\n';
  return text.str();
}

/// The car's pictures and lenses, as files.
class Garage {
 public:
  explicit Garage(int width, const Yard& yard = {.finest = 0.25}) : truth(car_rig(width, 32)) {
    for (const Picture& picture : yard.film(truth)) {
      std::string bytes =
          "P5 " + std::to_string(width) + " " + std::to_string(width * 3 / 4) + " 255\n";
      for (int y = 0; y < width * 3 / 4; ++y) {
        for (int x = 0; x < width; ++x) bytes += static_cast<char>(picture.code(1, x, y));
      }
      pictures_.push_back(folder.write(std::to_string(pictures_.size()) + ".pgm", bytes));
    }
    // As OpenCV's fisheye calibration saves it, with nothing to say that it is a fisheye's.
    const Lens& lens = truth.cameras[0].lens;
    std::ostringstream yaml;
    yaml << "%YAML:1.0\n---\ncamera_matrix: [" << lens.focal.x << ", 0, " << lens.centre.x
         << ", 0, " << lens.focal.y << ", " << lens.centre.y
         << ", 0, 0, 1]\ndist_coeffs: [0, 0, 0, 0]\n"
         << "resolution: [" << width << ", " << width * 3 / 4 << "]\n";
    lenses = {"--intrinsics", folder.write("lens.yaml", yaml.str())};
  }

  /// Four for each camera, each so many pixels off in some direction.
  [[nodiscard]] std::vector<Click> clicks(double off = 0, unsigned seed = 0) const {
    const std::array<Point, 16> places{{{-1.8, 5},
                                        {1.8, 5},
                                        {-1.8, 3.4},
                                        {1.8, 3.4},
                                        {3, 3.4},
                                        {3, -2.2},
                                        {1.4, 3.4},
                                        {1.4, -2.2},
                                        {1.8, -5},
                                        {-1.8, -5},
                                        {1.8, -3.4},
                                        {-1.8, -3.4},
                                        {-3, -2.2},
                                        {-3, 3.4},
                                        {-1.4, -2.2},
                                        {-1.4, 3.4}}};
    std::mt19937 random(seed);
    std::vector<Click> all;
    for (int i = 0; i < 16; ++i) {
      const double way = std::uniform_real_distribution(0.0, 2 * kernels::pi)(random);
      const auto [x, y] = pixel_showing(truth, i / 4, places[i]);
      all.push_back({i / 4, {x + off * std::cos(way), y + off * std::sin(way)}, places[i]});
    }
    return all;
  }

  Finished calibrate(const std::string& csv, const std::vector<std::string>& more = {}) {
    fs::remove(folder / "car.json");
    std::vector<std::string> command{"seamline", "calibrate",
                                     "-o",       folder / "car.json",
                                     "--ground", folder.write("points.csv", csv)};
    for (const auto& words : {pictures_, lenses, more})
      command.insert(command.end(), words.begin(), words.end());
    return run_program(command);
  }

  /// Of the worst camera, in centimetres and degrees. The rig's centre may be over `centre`.
  [[nodiscard]] Point errors(const Point& centre = {}) const {
    const Rig found = read_rig(folder / "car.json");
    Point worst;
    for (int i = 0; i < 4; ++i) {
      const kernels::Double3 miss =
          camera_position(found.cameras[i]) - camera_position(truth.cameras[i]) +
          kernels::Double3{centre.x, 0.9 - found.ground.value_or(0), centre.y};
      const double turn =
          turn_between(axes_of(found.cameras[i].rotation), axes_of(truth.cameras[i].rotation));
      worst = {std::max(worst.x, 100 * length(miss)), std::max(worst.y, kernels::degrees(turn))};
    }
    return worst;
  }

  void refuses(const std::string& csv, const std::string& reason,
               const std::vector<std::string>& more = {}) {
    const Finished run = calibrate(csv, more);
    EXPECT_EQ(run.status, 1);
    EXPECT_SAYS(run.err, reason);
    EXPECT_FALSE(fs::exists(folder / "car.json"));
  }

  Rig truth;
  Scratch folder;
  std::vector<std::string> lenses;

 private:
  std::vector<std::string> pictures_;
};

TEST(CalibrateGround, ClicksThatAreTwoPixelsOffStillFindTheCameras) {
  REQUIRE(needs_program("seamline-calibrate"));
  Garage garage(1280);
  const char* asked = std::getenv("SEAMLINE_GROUND_TRIALS");
  for (int seed = 1; seed <= (asked != nullptr ? std::stoi(asked) : 1); ++seed) {
    const Finished run = garage.calibrate(csv_of(garage.clicks(2, seed)));
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(run.err.find("warning"), std::string::npos) << run.err;
    EXPECT_SAYS(run.out, "Mean error (cm)");
    const auto [centimetres, degrees] = garage.errors();
    std::cout << "figure: the worst camera is " << centimetres << " cm and " << degrees
              << " degrees off\n";
    EXPECT_LT(centimetres, 2) << seed;
    EXPECT_LT(degrees, 0.3) << seed;
  }
}

TEST(CalibrateGround, APointThatDoesNotFitIsNamedAndLeftOut) {
  REQUIRE(needs_program("seamline-calibrate"));
  Garage garage(640);
  std::vector<Click> clicks = garage.clicks(0.5);
  // One of only four is a square off, and so is one of five.
  clicks[2].place.x -= 0.4;
  clicks.push_back({2, pixel_showing(garage.truth, 2, {0, -3}), {0.4, -3}});
  const Finished run = garage.calibrate(csv_of(clicks));
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_SAYS(run.err, "points.csv:4: the point (-2.2, 3.4) of camera 0 does not fit");
  EXPECT_SAYS(run.err, "points.csv:18: the point (0.4, -3) of camera 2 does not fit");
  EXPECT_EQ(std::ranges::count(run.err, '('), 6) << run.err;
  EXPECT_LT(garage.errors().x, 2);
}

TEST(CalibrateGround, ALensIsChangedOnlyIfItIsOff) {
  REQUIRE(needs_program("seamline-calibrate"));
  Garage garage(640);
  const std::string points = csv_of(garage.clicks(0.5));
  ASSERT_EQ(garage.calibrate(points).status, 0);
  EXPECT_EQ(read_rig(garage.folder / "car.json").cameras[3].lens.radial, Lens().radial);
  garage.refuses(points, "the camera's lens", {"--lens", "rectilinear"});

  // It is 5 pixels off at 85 degrees.
  Rig lenses = garage.truth;
  lenses.cameras[3].lens.radial[3] = -0.0008;
  garage.lenses = {"--intrinsics", garage.folder.write("lenses.json", to_json(lenses))};
  EXPECT_SAYS(garage.calibrate(points).err, "Corrected the lenses");
  EXPECT_NEAR(read_rig(garage.folder / "car.json").cameras[3].lens.radial[3], 0, 0.0003);
  EXPECT_LT(garage.errors().x, 2);
}

TEST(CalibrateGround, ASpreadsheetsFileCountsFromAnyCorner) {
  REQUIRE(needs_program("seamline-calibrate"));
  Garage garage(320, {.finest = 1e6});
  std::string csv =
      "\xEF\xBB\xBFMat; 3 May\r\n;;;;;\r\nForward (m);Right [m];Note;Camera;Pixel X "
      "(px);Pixel-Y\r\n";
  for (const auto& [camera, pixel, place] : garage.clicks()) {
    std::ostringstream row;
    row << place.y + 5 << ';' << place.x + 3 << ";\"a; b\";" << camera << ';' << std::fixed
        << pixel.x << ';' << pixel.y;
    std::string cells = row.str();
    std::ranges::replace(cells, '.', ',');
    csv += cells + "\r\n\r\n";
  }
  const Finished run = garage.calibrate(csv);
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_SAYS(run.out, "The rig's centre is over the point (3.000, 5.000)");
  EXPECT_LT(garage.errors().x, 0.1);
}

TEST(CalibrateGround, BadPointsAreRefusedWithTheirCause) {
  REQUIRE(needs_program("seamline-calibrate"));
  Garage garage(320, {.finest = 1e6});
  const auto changed = [&](const auto& change) {
    std::vector<Click> clicks = garage.clicks();
    for (Click& click : clicks) change(click);
    return csv_of(clicks);
  };
  const std::string good = csv_of(garage.clicks());
  garage.refuses(changed([](Click& click) { ++click.camera; }),
                 "points.csv:14: there is no camera 4");
  garage.refuses(changed([](Click& click) { click.pixel.x *= 2; }), "is outside camera 0's image");
  garage.refuses(changed([](Click& click) { click.place.y = 1; }), "lie on one line");
  garage.refuses(changed([](Click& click) { std::swap(click.place.x, click.place.y); }),
                 "mirror image");
  garage.refuses(good.substr(0, good.rfind("\n3,") + 1),
                 "camera 3 needs 4 points or more, and has 3");
  garage.refuses("camera,pixel_x,pixel_y,right (cm),forward\n0,1,2,3,4\n",
                 "there is no column right");
  garage.refuses(good + "1,20,x,1,1\n", "points.csv:18: the pixel_y 'x' is not a number");
  garage.refuses(good, "write a .json file", {"-o", garage.folder / "car.pto"});
  // On bare ground, nothing tells which of four is wrong.
  std::vector<Click> clicks = garage.clicks();
  clicks[0].pixel.y += 40;
  garage.refuses(csv_of(clicks), "camera 0, on lines 2, 3, 4, 5, do not fit each other");
  garage.lenses.clear();
  garage.refuses(good, "--ground needs the cameras' lenses");
}

TEST(CalibrateGround, AnOldRigKeepsAllButItsPoses) {
  REQUIRE(needs_program("seamline-calibrate"));
  Garage garage(320, {.finest = 1e6});
  Rig old = garage.truth;
  old.cameras[1].rotation.yaw += 7;
  old.cameras[1].colour.exposure = 0.5;
  old.body = {{{0, 2}, {1, -2}, {-1, -2}}};
  old.field = {{-20, -10}, {20, -10}, {0, -20}};
  garage.lenses = {"--rig", garage.folder.write("old.json", to_json(old))};
  ASSERT_EQ(garage.calibrate(csv_of(garage.clicks())).status, 0);
  EXPECT_LT(garage.errors().y, 0.02);
  const Rig found = read_rig(garage.folder / "car.json");
  EXPECT_EQ(found.cameras[1].colour.exposure, 0.5);
  EXPECT_EQ(found.body.value_or(std::vector<Point>()).size(), 3U);
  EXPECT_EQ(found.output.width, 32);
  EXPECT_NEAR(found.field.at(1).yaw, 20, 0.1);
  garage.refuses("", "needs --ground and its points", {"--ground", ""});
}

}  // namespace
}  // namespace seamline::test
