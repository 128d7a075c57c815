// A real car on a chequered mat, through one `calibrate` and one `stitch`. The map's pixels are
// centimetres.
#include <algorithm>
#include <iostream>
#include <map>
#include <numeric>
#include <set>

#include "tests/core/harness.h"
#include "tests/core/studio.h"

namespace seamline::test {
namespace {

constexpr int map_side = 1200;
constexpr int square_side = 40;

/// Of the mat's corners, in squares from the top left of the map.
using MatCorner = std::pair<int, int>;

class MatPicture {
 public:
  explicit MatPicture(const fs::path& file)
      : rgba_(run_program(
                  {"ffmpeg", "-v", "error", "-i", file, "-f", "rawvideo", "-pix_fmt", "rgba", "-"})
                  .out) {}

  [[nodiscard]] bool is_whole() const { return rgba_.size() == 4 * map_side * map_side; }

  /// The mean green of a square; NaN unless it is all covered.
  [[nodiscard]] double mean(int left, int top, int side) const {
    double sum = 0;
    for (int i = 0; i < side * side; ++i) {
      const int at = 4 * ((top + i / side) * map_side + left + i % side);
      sum += rgba_[at + 3] != 0 ? static_cast<std::uint8_t>(rgba_[at + 1]) : NAN;
    }
    return sum / side / side;
  }

  /// Where the four squares that meet at each corner differ the most.
  [[nodiscard]] std::map<MatCorner, Point> corners() const {
    std::map<MatCorner, Point> found;
    for (int column = 8; column < 22; ++column) {
      for (int row = 3; row < 27; ++row) {
        const int x = column * square_side + square_side / 2;
        const int y = row * square_side + square_side / 2;
        const auto [a, b, c, d] = quarters(x, y, 12, 12);
        if (std::min(a, d) - std::max(b, c) > 60 || std::min(b, c) - std::max(a, d) > 60) {
          if (!std::isnan(mean(x - 28, y - 28, 56))) found[{column, row}] = corner_near(x, y);
        }
      }
    }
    return found;
  }

 private:
  [[nodiscard]] std::array<double, 4> quarters(int x, int y, int gap, int side) const {
    const int back = gap + side;
    return {mean(x - back, y - back, side), mean(x + gap, y - back, side),
            mean(x - back, y + gap, side), mean(x + gap, y + gap, side)};
  }

  [[nodiscard]] Point corner_near(int x, int y) const {
    const auto contrast = [&](int at_x, int at_y) {
      const auto [a, b, c, d] = quarters(at_x, at_y, 0, 16);
      return std::abs(a + d - b - c);
    };
    for (int step = 0; step < 20; ++step) {
      const int across = contrast(x + 1, y) > contrast(x, y)   ? 1
                         : contrast(x - 1, y) > contrast(x, y) ? -1
                                                               : 0;
      x += across;
      y += contrast(x, y + 1) > contrast(x, y) ? 1 : contrast(x, y - 1) > contrast(x, y) ? -1 : 0;
    }
    const auto peak = [&](double before, double after) {
      return (after - before) / (2 * (2 * contrast(x, y) - before - after));
    };
    return {x + peak(contrast(x - 1, y), contrast(x + 1, y)),
            y + peak(contrast(x, y - 1), contrast(x, y + 1))};
  }

  std::string rgba_;
};

double mean_of_errors(const char* name, const std::vector<double>& errors) {
  const double mean =
      std::reduce(errors.begin(), errors.end()) / static_cast<double>(errors.size());
  std::cout << "figure: " << errors.size() << ' ' << name << " are " << mean
            << " cm off on average, "
            << std::ranges::count_if(errors, [](double error) { return error > 2; })
            << " by more than 2 cm, and " << std::ranges::max(errors) << " at worst\n";
  return mean;
}

// The cameras are of one model, but their principal points are up to 40 pixels apart.
TEST(RealVehicle, OneLensForAllCamerasGetsAWarning) {
  REQUIRE(needs_data(), needs_program("seamline-calibrate"));
  Scratch scratch;
  const fs::path car = data_path("vehicle");
  const Finished run =
      run_program({"seamline", "calibrate", car / "front.jpg", car / "right.jpg", car / "back.jpg",
                   car / "left.jpg", "--intrinsics", car / "front.yaml", "--ground",
                   car / "points.csv", "-o", scratch / "car.json"});
  EXPECT_SAYS(run.err, "Cameras 0 and 1 disagree in most of their overlap");
}

TEST(RealVehicle, TheMatIsTrueAndMeetsAtTheSeams) {
  REQUIRE(needs_data(), needs_program("seamline-calibrate"), needs_program("ffmpeg"));
  Scratch scratch;
  std::vector<std::string> pictures;
  std::vector<std::string> calibrate{"seamline", "calibrate",
                                     "--ground", data_path("vehicle/points.csv"),
                                     "-o",       scratch / "car.json"};
  for (const std::string name : {"front", "right", "back", "left"}) {
    pictures.push_back(data_path("vehicle/" + name + ".jpg"));
    calibrate.insert(calibrate.end(),
                     {pictures.back(), "--intrinsics", data_path("vehicle/" + name + ".yaml")});
  }
  const Finished run = run_program(calibrate);
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.err.find("does not fit"), std::string::npos) << run.err;
  EXPECT_EQ(run.err.find("disagree"), std::string::npos) << run.err;
  const auto map_of = [&](const Rig& rig, const std::vector<std::string>& inputs) {
    std::vector<std::string> stitch{"seamline", "stitch",
                                    "--rig",    scratch.write("rig.json", to_json(rig)),
                                    "-o",       scratch / "map.png"};
    stitch.insert(stitch.end(), inputs.begin(), inputs.end());
    EXPECT_EQ(run_program(stitch).status, 0);
    return MatPicture(scratch / "map.png");
  };
  const Rig rig = read_rig(scratch / "car.json");
  const MatPicture map = map_of(rig, pictures);
  ASSERT_TRUE(map.is_whole());

  const auto corners = map.corners();
  std::vector<double> sides;
  for (const auto& [corner, at] : corners) {
    for (const MatCorner& next :
         {MatCorner{corner.first + 1, corner.second}, {corner.first, corner.second + 1}}) {
      if (const auto other = corners.find(next); other != corners.end())
        sides.push_back(
            std::abs(std::hypot(other->second.x - at.x, other->second.y - at.y) - square_side));
    }
  }
  ASSERT_GT(sides.size(), 150U);
  EXPECT_LT(mean_of_errors("sides of squares", sides), 1);

  // Each camera's own map, and whose each pixel of the whole one is.
  std::vector<std::map<MatCorner, Point>> own;
  for (int i = 0; i < 4; ++i) {
    Rig one = rig;
    one.cameras = {rig.cameras[i]};
    one.cameras[0].input = 0;
    own.push_back(map_of(one, {pictures[i]}).corners());
  }
  std::vector<Picture> greys;
  greys.reserve(4);
  for (int i = 0; i < 4; ++i) {
    greys.emplace_back(frame_format(PixelFormat::rgba, 24, 16),
                       [&](double, double) { return Triple{i / 255.0, 0, 0}; });
  }
  const Picture owners = stitch(rig, with(plain, &StitchSettings::blend, Blend::none), greys,
                                PixelFormat::rgba, Stream::cpu());
  std::vector<double> gaps;
  for (const auto& [corner, at] : corners) {
    std::set<int> cameras;
    for (int i = 0; i < 4; ++i)
      cameras.insert(owners.code(0, std::lround(at.x) + (i % 2 * 2 - 1) * 20,
                                 std::lround(at.y) + (i / 2 * 2 - 1) * 20));
    const auto& first = own[*cameras.begin()];
    const auto& second = own[*cameras.rbegin()];
    if (cameras.size() == 2 && first.contains(corner) && second.contains(corner))
      gaps.push_back(std::hypot(first.at(corner).x - second.at(corner).x,
                                first.at(corner).y - second.at(corner).y));
  }
  ASSERT_GT(gaps.size(), 12U);
  mean_of_errors("corners on the seams", gaps);
  EXPECT_LT(std::ranges::max(gaps), 3);

  // White squares on either side of each seam.
  for (const auto& [a, b] : {std::pair(Point{360, 280}, Point{440, 200}),
                             {{840, 280}, {800, 160}},
                             {{368, 752}, {360, 920}},
                             {{840, 840}, {840, 1000}}}) {
    const auto white = [&](const Point& at) {
      return map.mean(static_cast<int>(at.x) - 8, static_cast<int>(at.y) - 8, 16);
    };
    EXPECT_GT(white(a), 200);
    EXPECT_NEAR(white(a), white(b), 12) << a.x << ' ' << a.y;
  }
}

}  // namespace
}  // namespace seamline::test
