// `seamline calibrate` on 360 cameras with the faults of real ones.
#include <cstdlib>
#include <iostream>

#include "core/rig/camera_model.h"
#include "core/rig/outline.h"
#include "core/rig/pose.h"
#include "tests/core/harness.h"
#include "tests/tools/dual_fisheye.h"

namespace seamline::test::fisheye {
namespace {

Obstacle needs_calibrator_and_ffmpeg() {
  return needs({needs_program("seamline-calibrate"), needs_program("ffmpeg")});
}

unsigned from_environment(const char* name, unsigned otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoul(text) : otherwise;
}

/// The public photographs, where they are at hand.
std::vector<GreyPicture> photographed_scenes() {
  if (!needs_data().empty()) return {};
  std::vector<GreyPicture> scenes;
  for (const char* name : {"photos/durlach_saumarkt_4k.jpg", "photos/spruit_sunrise_4k.jpg"}) {
    scenes.push_back(
        {2048, 1024,
         run_program({"ffmpeg", "-i", data_path(name), "-vf", "scale=2048:1024:flags=area",
                      "-pix_fmt", "gray", "-f", "rawvideo", "-"})
             .out});
  }
  return scenes;
}

struct Outcome {
  Finished run;
  Rig rig;  ///< Empty if it failed.
};

Outcome calibrated(const Scratch& scratch, std::vector<std::string> arguments) {
  const fs::path rig = scratch / "rig.json";
  arguments.insert(arguments.begin(), {"seamline", "calibrate", "-o", rig});
  const Finished run = run_program(arguments);
  return {run, run.status == 0 ? read_rig(rig) : Rig()};
}

/// Films the scene as JPEG, and calibrates from that.
Outcome calibrated(const std::vector<GreyPicture>& frames, std::vector<std::string> options = {}) {
  Scratch scratch;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    options.push_back(scratch / (std::to_string(i) + ".jpg"));
    run_program({"ffmpeg", "-i", scratch.write("frame.pgm", frames[i].as_pgm()), "-pix_fmt",
                 "yuvj420p", "-q:v", "4", options.back()});
  }
  return calibrated(scratch, options);
}

/// The degrees between the directions that the rig gives the two pictures of one point, at the
/// worst point of the seam. A point that the rig has cropped out of both counts as 180.
double worst_seam_error(const Rig& rig, const DualFisheye& truth) {
  const std::array models{CameraModel(rig.cameras.at(0)), CameraModel(rig.cameras.at(1))};
  const Double3 axis = normalised(truth.lenses[0].axes.z - truth.lenses[1].axes.z);
  const Double3 right = normalised(cross(truth.lenses[0].axes.y, axis));
  std::vector<double> errors;
  for (int degrees = 0; degrees < 360; ++degrees) {
    const double angle = kernels::radians(degrees);
    const Double3 point =
        truth.scene_point(right * std::cos(angle) + cross(axis, right) * std::sin(angle));
    const auto first = truth.pixel_of(0, point);
    const auto second = truth.pixel_of(1, point);
    if (!first || !second) continue;
    const auto one = models[0].direction_of(*first);
    const auto other = models[1].direction_of(*second);
    const bool is_kept =
        is_inside_crop(rig.cameras[0], *first) || is_inside_crop(rig.cameras[1], *second);
    errors.push_back(one && other && is_kept ? kernels::degrees(angle_between(*one, *other)) : 180);
  }
  return errors.empty() ? 180 : std::ranges::max(errors);
}

/// The degrees between two ideas of where camera 0 has the zenith.
double tilt_between(const Camera& found, const Axes& truth) {
  const Double3 up{0, -1, 0};
  return kernels::degrees(angle_between(axes_of(found.rotation).to_local(up), truth.to_local(up)));
}

// SEAMLINE_DUAL_FISHEYES=100 runs the whole sweep, and SEAMLINE_SEED chooses other cameras and
// scenes.
TEST(CalibrateDualFisheyeSweep, TheSeamMeetsOrItSaysWhyNot) {
  REQUIRE(needs_calibrator_and_ffmpeg());
  const unsigned count = from_environment("SEAMLINE_DUAL_FISHEYES", 4);
  const unsigned seed = from_environment("SEAMLINE_SEED", 1);
  std::vector<GreyPicture> scenes;
  scenes.reserve(landscapes.size());
  for (const Landscape landscape : landscapes) scenes.push_back(procedural_scene(landscape, seed));
  if (count > scenes.size()) std::ranges::move(photographed_scenes(), std::back_inserter(scenes));

  std::mt19937 random(seed);
  std::vector<double> errors;
  std::vector<double> tilts;
  for (unsigned n = 0; n < count; ++n) {
    const DualFisheye camera = random_dual_fisheye(random);
    const std::string name = "Case " + std::to_string(n) + ": " + camera.description();
    const auto [run, rig] = calibrated(camera.film(scenes[n % scenes.size()], n));
    if (run.status != 0) {
      EXPECT_EQ(run.status, 1) << name;
      EXPECT_SAYS(run.err, "detail") << name;
      std::cout << "figure: refused. " << name << '\n';
      continue;
    }
    EXPECT_LT(errors.emplace_back(worst_seam_error(rig, camera)), 0.2) << name;
    if (run.err.find("Levelled") == std::string::npos) continue;
    EXPECT_LT(tilts.emplace_back(tilt_between(rig.cameras[0], camera.lenses[0].axes)), 5) << name;
  }
  ASSERT_GE(errors.size(), count - count * 3 / 100);
  ASSERT_FALSE(tilts.empty());
  std::ranges::sort(errors);
  std::ranges::sort(tilts);
  std::cout << "figure: calibrate, " << errors.size() << " of " << count
            << " dual fisheyes: seams off by " << errors[errors.size() / 2]
            << " degrees at the median and " << errors.back() << " at most; " << tilts.size()
            << " levelled, to " << tilts[tilts.size() / 2] << " and " << tilts.back() << '\n';
}

TEST(CalibrateDualFisheye, TouchingCirclesWithDarkRimsUpsideDown) {
  REQUIRE(needs_calibrator_and_ffmpeg());
  DualFisheye camera = touching_dual_fisheye(kernels::turned(1, 0.1, kernels::pi));
  camera.rim_light = 0.7;
  const auto [run, rig] = calibrated(camera.film(procedural_scene(Landscape::town, 2), 0));
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_LT(worst_seam_error(rig, camera), 0.1);
  EXPECT_LT(tilt_between(rig.cameras[0], camera.lenses[0].axes), 1);
  const Double2 across{camera.width / 2.0, camera.lenses[0].centre.y};
  EXPECT_TRUE(is_inside_crop(rig.cameras[0], across));
  EXPECT_FALSE(Outline(rig.cameras[0]).shows(across));
  EXPECT_LT(rig.cameras[0].crop.value_or(Crop()).box.right,
            camera.lenses[0].centre.x + camera.lenses[0].radius);
}

TEST(CalibrateDualFisheye, ASmallRoomIsFittedAtItsOwnDistance) {
  REQUIRE(needs_calibrator_and_ffmpeg());
  DualFisheye camera = touching_dual_fisheye(kernels::turned(0.2, 0, 0));
  camera.room = {2, 1.4, 2.5};
  const auto [run, rig] = calibrated(camera.film(procedural_scene(Landscape::room, 2), 0));
  ASSERT_EQ(run.status, 0) << run.err;
  // Its parallax is from 1.2 to 2 degrees, which is what a rig for far things would miss by.
  EXPECT_LT(worst_seam_error(rig, camera), 1.2);
  EXPECT_LT(tilt_between(rig.cameras[0], camera.lenses[0].axes), 2);
}

TEST(CalibrateDualFisheye, TooLittleInCommonIsAnError) {
  REQUIRE(needs_calibrator_and_ffmpeg());
  const DualFisheye camera = touching_dual_fisheye(kernels::turned(0, 0, 0));
  const GreyPicture wood = procedural_scene(Landscape::wood, 2);
  const auto with_detail_at = [&](int first_column, int last_column) {
    GreyPicture scene = wood;
    for (int i = 0; i < std::ssize(scene.pixels); ++i) {
      const int column = i % scene.width;
      const int row = i / scene.width;
      if (column < first_column || column > last_column || row < 500 || row > 720)
        scene.pixels[i] = 90;
    }
    return calibrated(camera.film(scene, 0)).run;
  };
  // The seam crosses the horizon at columns 512 and 1536.
  const Finished one_side = with_detail_at(300, 700);
  EXPECT_EQ(one_side.status, 1);
  EXPECT_SAYS(one_side.err, "share too little detail");
  const Finished ahead = with_detail_at(800, 1200);
  EXPECT_EQ(ahead.status, 1);
  EXPECT_SAYS(ahead.err, "no detail in common");
}

// Each lens is turned by itself and cut by the frame, and the black is lifted.
TEST(CalibrateDualFisheye, ARealFrameMadeHarderGivesTheSameRig) {
  REQUIRE(needs_calibrator_and_ffmpeg(), needs_data());
  const Scratch scratch;
  const std::string real = data_path("rigs/theta-s-park/dual.jpg");
  const std::string harder = scratch / "harder.jpg";
  const std::string filters =
      "[0]crop=640:640:0:0,rotate=50*PI/180,crop=590:590[a];"
      "[0]crop=640:640:640:0,rotate=200*PI/180,crop=590:590[b];"
      "[a][b]vstack,lutyuv=y=70+0.7*val,noise=alls=6";
  run_program({"ffmpeg", "-i", real, "-filter_complex", filters, "-q:v", "4", harder});
  const Outcome plain = calibrated(scratch, {real});
  const Outcome turned = calibrated(scratch, {harder});
  ASSERT_EQ(plain.run.status, 0) << plain.run.err;
  ASSERT_EQ(turned.run.status, 0) << turned.run.err;
  const auto unturned = [&](int i, double degrees) {
    return to_world(axes_of(turned.rig.cameras[i].rotation), axes_of({0, 0, degrees}));
  };
  const Axes expected =
      to_local(axes_of(plain.rig.cameras[0].rotation), axes_of(plain.rig.cameras[1].rotation));
  EXPECT_LT(kernels::degrees(turn_between(to_local(unturned(0, 50), unturned(1, 200)), expected)),
            0.3);
  EXPECT_LT(tilt_between(plain.rig.cameras[0], unturned(0, 50)), 20);
}

}  // namespace
}  // namespace seamline::test::fisheye
