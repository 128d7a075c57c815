// `seamline stitch --stabilize` and `--horizon-lock`: the solver on known motion, and the command.
#include <algorithm>
#include <iostream>
#include <random>
#include <sstream>

#include "tests/core/harness.h"
#include "tests/support/telemetry_writer.h"
#include "tools/steady/fusion.h"
#include "tools/steady/steady_path.h"

namespace seamline::test {
namespace {

using kernels::Axes;
using kernels::degrees;
using kernels::Double3;
using steady::FramePose;
using steady::GyroFit;

constexpr int fps = 30;

/// A tilted hand that pans at 10 degrees a second, and shakes by `shake` degrees.
Axes held(double t, double shake = 2) {
  return axes_of({10 * t + shake * std::sin(17 * t), 12 + shake * std::sin(23 * t + 1),
                  -8 + shake * std::sin(29 * t + t * t)});
}

Double3 rate_at(double t) {
  const Axes step = to_local(held(t - 1e-5), held(t + 1e-5));
  return Double3{step.y.z, step.z.x, step.x.y} * (1 / 2e-5);
}

Double3 force_at(double t) { return held(t).to_local({0.5 * std::sin(6.3 * t + 1.5), -9.81, 0}); }

/// Ten seconds of what the pictures measure, to 0.01 degrees.
std::vector<FramePose> seen(double shake = 2) {
  std::mt19937 random(1);
  std::normal_distribution noise(0.0, kernels::radians(0.01));
  std::vector<FramePose> frames;
  for (int i = 0; i < 10 * fps; ++i) {
    const double t = 1.0 * i / fps;
    const Axes error = turned_about({noise(random), noise(random), noise(random)});
    frames.push_back({t, t, to_world(to_local(held(0, shake), held(t, shake)), error), true});
  }
  return frames;
}

/// Sensors with these axes, whose clock is 83 ms ahead and whose gyro is 0.6 degrees a second off.
steady::Imu felt(const Axes& mounting) {
  steady::Imu imu(-1, 11);
  for (double t = -0.5; t < 10.5; t += 0.005) {
    imu.gyro.add(t + 0.083, mounting.to_local(rate_at(t)) + Double3{0.006, -0.008, 0.003});
    imu.accelerometer.add(t + 0.083, mounting.to_local(force_at(t)));
  }
  return imu;
}

TEST(SteadyPath, TheGyroIsFoundAndCarriesThroughFog) {
  for (const Axes& mounting : {unturned, axes_of({90, 0, 180}), axes_of({20, -50, 7}),
                               Axes{{0, 1, 0}, {1, 0, 0}, {0, 0, 1}}}) {
    std::vector<FramePose> frames = seen();
    // For two seconds the pose is held, and afterwards it goes on from there. One frame is wrong.
    const Axes lost = to_world(frames[119].axes, steady::inverse(frames[180].axes));
    for (std::size_t i = 120; i < frames.size(); ++i) {
      frames[i].measured = i > 180;
      frames[i].axes = i > 180 ? to_world(lost, frames[i].axes) : frames[119].axes;
    }
    frames[50].axes = frames[20].axes;
    const steady::Imu imu = felt(mounting);
    const GyroFit fit = fit_gyro(frames, imu.gyro, unturned);
    ASSERT_EQ(fit.verdict, GyroFit::Verdict::agrees);
    EXPECT_NEAR(fit.offset, 0.083, 0.001);
    EXPECT_LT(degrees(turn_between(fit.axes, mounting)), 0.2);
    EXPECT_LT(degrees(length(fit.bias - Double3{0.006, -0.008, 0.003})), 0.05);
    fuse_gyro(frames, imu.gyro, fit);
    for (const FramePose& frame : frames)
      ASSERT_LT(degrees(turn_between(to_world(held(0), frame.axes), held(frame.time))), 0.2);
    ASSERT_TRUE(level_by_gravity(frames, imu.accelerometer, fit));
    for (const FramePose& frame : frames)
      ASSERT_LT(degrees(turn_between(frame.axes, held(frame.time))), 0.4) << frame.time;
  }
}

TEST(SteadyPath, AGyroThatIsNotThePicturesIsNoticed) {
  const steady::Imu imu = felt(unturned);
  EXPECT_EQ(fit_gyro(seen(0.1), imu.gyro, unturned).verdict, GyroFit::Verdict::stabilised);
  std::vector<FramePose> frames = seen();
  for (FramePose& frame : frames) frame.axes = held(1.7 * frame.time + 3);
  EXPECT_EQ(fit_gyro(frames, imu.gyro, unturned).verdict, GyroFit::Verdict::disagrees);
}

TEST(SteadyPath, SmoothingHasNoLagThroughWholeTurns) {
  std::vector<FramePose> frames(40UL * fps);
  for (int i = 0; i < 40 * fps; ++i) frames[i] = {1.0 * i / fps, {}, held(1.0 * i / fps)};
  const auto smooth = steady_poses(frames, Stabilize::smooth, false);
  const auto level = steady_poses(frames, Stabilize::off, true);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const Axes view = to_world(frames[i].axes, steady::inverse(axes_of(smooth[i])));
    const bool at_end = i < fps || i + fps > frames.size();
    ASSERT_LT(degrees(turn_between(view, held(frames[i].time, 0))), at_end ? 1.5 : 0.1) << i;
    const Rotation rig = rotation_of(frames[i].axes);
    ASSERT_LT(degrees(turn_between(axes_of(level[i]), axes_of({0, rig.pitch, rig.roll}))), 0.01);
  }
}

/// A dual fisheye in that hand. The scene's Cb and Cr are a ray's y and x, which tell an output's
/// rotation and give a tracker nothing. Its brightness is flat, or else has waves.
class SteadyCommand : public testing::Test {
 protected:
  static constexpr int side = 160;
  static constexpr int width = 128;  ///< Of the output.

  void SetUp() override {
    REQUIRE(needs_program("ffmpeg"));
    Rig rig{.output = {.width = width, .height = width / 2}};
    for (const double half : {0, 1}) {
      const double left = half * side;
      rig.cameras.push_back({.width = 2 * side,
                             .height = side,
                             .lens = {.model = "equidistant",
                                      .focal = {focal, focal},
                                      .centre = {left + side / 2.0 - 0.5, side / 2.0 - 0.5}},
                             .rotation = {180 * half, 0, 0},
                             .crop = Crop{{left, 0, left + side - 1, side - 1}, true}});
    }
    write_rig(rig, scratch_ / "rig.json");
  }

  /// A second of film, from `start` on.
  std::string film(double start, double contrast) {
    constexpr int plane = 2 * side * side;
    std::string frames(3UL * plane * fps, '\0');
    for (int i = 0; i < fps; ++i) {
      const Axes pose = held(start + 1.0 * i / fps);
      for (int at = 0; at < plane; ++at) {
        const int row = at / (2 * side);
        const double u = (at % side + 0.5 - side / 2.0) / focal;
        const double v = (row + 0.5 - side / 2.0) / focal;
        const double angle = std::hypot(u, v);
        const double turn = at % (2 * side) < side ? 1 : -1;
        const double scale = std::sin(angle) / angle;
        const auto [x, y, z] = pose.to_world({turn * u * scale, v * scale, turn * std::cos(angle)});
        const double waves = contrast == 0 ? 0
                                           : std::sin(19 * x + 3 * std::sin(7 * y)) +
                                                 std::sin(17 * y + 3 * std::sin(8 * z)) +
                                                 std::sin(21 * z + 3 * std::sin(6 * x));
        char* pixel = &frames[3 * plane * i + at];
        for (const double level : {contrast * waves, 45 * y, 45 * x})
          *std::exchange(pixel, pixel + plane) = static_cast<char>(std::lround(128 + level));
      }
    }
    run_program({"ffmpeg", "-y", "-f", "rawvideo", "-pix_fmt", "yuv444p", "-s", "320x160", "-r",
                 "30", "-i", scratch_.write("film.yuv", frames), "-qp", "1", "-colorspace", "bt709",
                 "-preset", "ultrafast", scratch_ / "film.mp4"});
    return read_file(scratch_ / "film.mp4");
  }

  static std::string with_camm(const std::string& movie, double start) {
    std::vector<std::string> samples;
    for (int i = 0; i < 400; ++i) {
      const auto [x, y, z] = (i % 2 == 0 ? rate_at : force_at)(start + i / 400.0);
      samples.push_back(telemetry::camm_packet(2 + i % 2, {x, y, z}));
    }
    return telemetry::with_track(movie, "camm", samples, 400);
  }

  /// The most degrees by which a frame of the output does not look as `expected` at its time.
  double worst_miss(const fs::path& input, std::vector<std::string> options, double rate,
                    const std::function<Axes(double)>& expected) {
    options.insert(options.begin(),
                   {"seamline", "stitch", input, "--rig", scratch_ / "rig.json", "--no-audio",
                    "--bitrate", "20M", "--set", "exposure=off", "-o", scratch_ / "out.mp4"});
    const Finished stitched = run_program(options);
    said_ = stitched.err;
    EXPECT_EQ(stitched.status, 0) << said_;
    const std::string frames = run_program({"ffmpeg", "-i", scratch_ / "out.mp4", "-f", "rawvideo",
                                            "-pix_fmt", "yuv420p", "-"})
                                   .out;
    constexpr std::size_t columns = width / 2;
    constexpr std::size_t plane = columns * columns / 2;
    double worst = frames.size() < 6 * plane * 10 ? 180 : 0;
    for (std::size_t i = 0; i < frames.size() / (6 * plane); ++i) {
      std::array<Double3, 2> scene{};  // Its y and x, in the output.
      for (std::size_t at = 0; at < 2 * plane; ++at) {
        // H.264 has its chroma on the left pixel of two, and between two rows.
        const auto row = static_cast<int>(at % plane / columns);
        const double latitude = kernels::pi * (0.5 - (2 * row + 1.0) / columns);
        const Double3 ray = kernels::direction_at(
            kernels::pi * ((2 * (at % columns) + 0.5) / columns - 1), latitude);
        const int level = static_cast<unsigned char>(frames[(6 * i + 4) * plane + at]) - 128;
        scene[at / plane] = scene[at / plane] + ray * (level * std::cos(latitude));
      }
      const Axes look = expected(i / rate);
      worst =
          std::max({worst, degrees(angle_between(look.to_world(normalised(scene[0])), {0, 1, 0})),
                    degrees(angle_between(look.to_world(normalised(scene[1])), {1, 0, 0}))});
    }
    return worst;
  }

  static constexpr double focal = side / kernels::radians(200);
  Scratch scratch_;
  std::string said_;
};

TEST_F(SteadyCommand, AGyroSteadiesAndLevelsChaptersWithNoTexture) {
  fs::create_directory(scratch_ / "card");
  for (const int chapter : {0, 1, 2}) {
    scratch_.write("card/GX0" + std::to_string(chapter + 1) + "0001.MP4",
                   with_camm(film(chapter, 0), chapter));
  }
  const double miss = worst_miss(scratch_ / "card", {"--stabilize", "lock", "--horizon-lock"}, fps,
                                 [](double) { return unturned; });
  std::cout << "figure: with no texture, locked and level to " << miss << " degrees\n";
  EXPECT_LT(miss, 0.5);
  EXPECT_SAYS(said_, "by the gyro and the video, and levelling by gravity");
  // Frames are neither where the first pass had them, nor one for one.
  EXPECT_LT(worst_miss(scratch_ / "card",
                       {"--stabilize", "lock", "--start", "1.5", "--duration", "1", "--fps", "48"},
                       48, [](double) { return held(1.5); }),
            0.5);
}

TEST_F(SteadyCommand, PicturesCheckAGyroAndStandInForADamagedOne) {
  const std::string movie = film(0, 22);
  const auto first = [](double) { return held(0); };
  EXPECT_LT(worst_miss(scratch_.write("late.mp4", with_camm(movie, -0.1)), {"--stabilize", "lock"},
                       fps, first),
            0.5);
  EXPECT_NEAR(std::stod(said_.substr(said_.find("offset is") + 9)), 100, 3) << said_;

  const fs::path damaged = scratch_.write(
      "damaged.mp4",
      telemetry::with_track(movie, "camm", {telemetry::camm_packet(2, {NAN, 0, 0})}, 1));
  const auto yaw_alone = [](double t) {
    return to_world(held(0), axes_of({rotation_of(to_local(held(0), held(t))).yaw, 0, 0}));
  };
  EXPECT_LT(worst_miss(damaged, {"--horizon-lock"}, fps, yaw_alone), 0.5);
  EXPECT_SAYS(said_, "damaged.mp4 is damaged: a reading is out of all range");
  EXPECT_SAYS(said_, "by the video, and keeping the first frame's horizon");
}

TEST(SteadyFootage, SmoothLeavesAnEighthOfAHandsJitter) {
  constexpr const char* python = "/usr/bin/python3";
  REQUIRE(needs_data(), needs_source());
  REQUIRE(fs::exists(python) && run_program({python, "-c", "import cv2"}).status == 0
              ? ""
              : "/usr/bin/python3 lacks OpenCV");
  const fs::path theta = data_path("rigs/theta-s-park");
  // Pictures, since an encoder's noise differs between machines.
  const Scratch scratch;
  const Finished stitched =
      run_program({"seamline", "stitch", theta / "dual.mp4", "--rig", theta / "rig.pto", "--size",
                   "1024", "--backend", "cpu", "--stabilize", "smooth", "-o", scratch / "f%d.tif"});
  ASSERT_EQ(stitched.status, 0) << stitched.err;
  const double jitter = std::stod(
      run_program({python, source_path("tests/judges/jitter.py"), scratch / "f%d.tif"}).out);
  std::cout << "figure: the Theta's jitter is " << jitter << " degrees\n";
  constexpr double unsteadied = 0.51;
  EXPECT_LT(jitter, unsteadied / 8);
}

}  // namespace
}  // namespace seamline::test
