// The rig's rotation and its cameras' alignment, from pictures whose truth is known.
#include <algorithm>
#include <iostream>
#include <numeric>

#include "tests/core/harness.h"
#include "tests/core/studio.h"
#include "tests/support/moving_rig.h"

namespace seamline::test {
namespace {

BACKEND_SUITE(Steady);

Rig dual_fisheye_rig(int side = 256) {
  const Camera front{.width = side,
                     .height = side,
                     .lens = lens_with_fov("equidistant", 200, side, side),
                     .crop = Crop{{0, 0, 1.0 * side, 1.0 * side}, true}};
  Rig rig{{front, front}, {.width = 128, .height = 64}};
  rig.cameras[1].input = 1;
  rig.cameras[1].rotation.yaw = 180;
  return rig;
}

Rig mast_rig() {
  return rig_of({{-32, -12}, {32, -12}}, "rectilinear", 90,
                {.width = 128, .height = 48, .fov = 140}, 320);
}

/// A rig, and a stitcher that is given its frames.
class Take {
 public:
  Take(const Rig& rig, const Steadying& steadying, Stream stream)
      : rig(rig),
        stitcher(rig, rig.output.width, rig.output.height, plain, stream),
        stream_(stream),
        output_(frame_format(PixelFormat::rgba, rig.output.width, rig.output.height),
                stream.backend()) {
    stitcher.set_steadying(steadying);
    for (const OwnedFrame& frame : this->rig.frames)
      inputs_.emplace_back(frame.view().format, stream.backend());
  }

  /// Returns the pose that was undone. The picture is filmed once, however often it is shown.
  Axes show(const Axes& pose, const MovingRig::Scene& scene, int times = 1) {
    rig.film(pose, scene);
    std::vector<std::optional<ConstFrame>> frames;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      copy(rig.frames[i].view(), inputs_[i].view(), stream_);
      frames.emplace_back(inputs_[i].view());
    }
    for (int i = 0; i < times; ++i) stitcher.render(frames, output_.view(), stream_);
    stream_.wait();
    return axes_of(stitcher.pose());
  }

  [[nodiscard]] Picture picture() const {
    Picture shown(output_.view().format);
    copy(output_.view(), shown.view(), stream_);
    stream_.wait();
    return shown;
  }

  MovingRig rig;
  Stitcher stitcher;

 private:
  Stream stream_;
  std::vector<OwnedFrame> inputs_;
  OwnedFrame output_;
};

/// Up to so many degrees about each axis, with no order. The first is none.
Axes shaken(int frame, double degrees) {
  std::mt19937 random(frame);
  const auto angle = [&] {
    return frame == 0 ? 0 : std::uniform_real_distribution(-degrees, degrees)(random);
  };
  return axes_of({angle(), angle(), angle()});
}

/// A textured disc, which keeps its texture as it moves.
struct Disc {
  Disc(double yaw, double pitch, double degrees)
      : axes(axes_of({yaw, pitch})), edge(std::cos(kernels::radians(degrees))) {}
  [[nodiscard]] bool holds(const Double3& ray) const { return dot(ray, axes.z) > edge; }

  Axes axes;
  double edge;
};

const PaintedSphere world(1);
const PaintedSphere clothes(2);
double still_world(int /*camera*/, const Double3& in_scene, const Double3& /*on_rig*/) {
  return world(in_scene);
}

double rms_of(const std::vector<double>& errors) {
  return std::sqrt(std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) /
                   static_cast<double>(errors.size()));
}

/// Turf with lines and running players, under a stand and a plain sky.
MovingRig::Scene match_at(double seconds) {
  std::vector<Disc> players;
  players.reserve(14);
  for (int i = 0; i < 14; ++i)
    players.emplace_back(-65 + 10 * i + 3 * seconds * (1 + i % 3), -8 - 2.0 * (i * 5 % 11), 2.5);
  return [=](int, const Double3& ray, const Double3&) -> double {
    for (const Disc& player : players) {
      if (player.holds(ray)) return clothes(player.axes.to_local(ray));
    }
    if (ray.y < -0.15) return 200 + 30 * ray.y;
    if (ray.y < 0.08) return world(ray);
    const double to_line =
        std::min(std::abs(ray.z * 0.3 - ray.y), std::abs(std::abs(ray.x) - 1.5 * ray.y));
    return 90 + 0.04 * world(ray) + 110 * std::exp(-to_line * to_line / 5e-5);
  };
}

TEST_P(Steady, AShakenDualFisheyeIsLockedPastANearObjectAndAHand) {
  Take take(dual_fisheye_rig(), {Stabilize::lock}, stream());
  std::vector<double> errors;
  for (int n = 0; n < 30; ++n) {
    const Disc passer(40 + 2.0 * n, 0, 35);
    const double light = n < 15 ? 1 : 0.6;
    const Axes truth = shaken(n, 3);
    errors.push_back(
        apart(truth, take.show(truth, [&](int, const Double3& ray, const Double3& on_rig) {
          return light * (on_rig.y > 0.55     ? clothes(on_rig)
                          : passer.holds(ray) ? clothes(passer.axes.to_local(ray))
                                              : world(ray));
        })));
  }
  std::cout << "figure: a shaken dual fisheye is locked to " << rms_of(errors) << " degrees\n";
  EXPECT_LT(rms_of(errors), 0.05);
}

TEST_P(Steady, ASwayingMastIsLockedPastThePlayers) {
  const char* asked = std::getenv("SEAMLINE_STEADY_MINUTES");
  // A long run shows each picture for a second.
  const int pictures = asked != nullptr ? 60 * std::stoi(asked) : 30;
  const int times = asked != nullptr ? 30 : 1;
  Take take(mast_rig(), {Stabilize::lock}, stream());
  std::vector<double> errors;
  for (int n = 0; n < pictures; ++n) {
    const Axes truth =
        axes_of({0.8 * std::sin(0.3 * n), 0.5 * std::sin(0.23 * n), 0.6 * std::sin(0.17 * n)});
    const MovingRig::Scene match = match_at(20 * std::sin(n * times / 600.0));
    const double light = 1 - 0.3 * std::pow(std::sin(n / 100.0), 2);
    errors.push_back(apart(truth, take.show(
                                      truth,
                                      [&](int camera, const Double3& ray, const Double3& on_rig) {
                                        return light * match(camera, ray, on_rig);
                                      },
                                      times)));
  }
  std::cout << "figure: a swaying mast is locked to " << rms_of(errors) << " degrees, and ends "
            << errors.back() << " off\n";
  EXPECT_LT(rms_of(errors), 0.02);
}

TEST_P(Steady, AStillRigIsNotMoved) {
  Take take(mast_rig(), {Stabilize::lock}, stream());
  const double pixel = 90.0 / 320;
  for (int n = 0; n < 15; ++n)
    ASSERT_LT(apart(unturned, take.show(unturned, match_at(n / 10.0), 3)), pixel / 20) << n;
}

TEST_P(Steady, TheViewUndoesThePose) {
  Take locked(dual_fisheye_rig(), {Stabilize::lock}, stream());
  locked.show(unturned, still_world);
  const Picture first = locked.picture();
  const Rotation turn{4, -3, 2};
  locked.show(axes_of(turn), still_world);
  EXPECT_GT(locked.picture().psnr_to(first), 36);
  Take told(dual_fisheye_rig(), {.pose = turn}, stream());
  told.show(axes_of(turn), still_world);
  EXPECT_GT(told.picture().psnr_to(first), 36);
  told.stitcher.set_steadying({});
  told.show(axes_of(turn), still_world);
  EXPECT_LT(told.picture().psnr_to(first), 26);
}

TEST_P(Steady, InAFogItHoldsStillAndThenFindsTheSceneAgain) {
  Take take(mast_rig(), {Stabilize::lock}, stream());
  take.show(unturned, still_world, 5);
  for (int n = 0; n < 10; ++n) {
    const Disc passer(2.0 * n, -10, 9);
    const auto fog = [&](int, const Double3& ray, const Double3&) {
      return passer.holds(ray) ? clothes(passer.axes.to_local(ray)) : 170 + 20 * ray.y;
    };
    ASSERT_LT(apart(unturned, take.show(shaken(n, 1), fog, 10)), 0.01) << n;
  }
  EXPECT_LT(apart(shaken(20, 2), take.show(shaken(20, 2), still_world)), 0.02);
}

TEST_P(Steady, AWholeTurnComesBackAndTheHorizonStaysLevel) {
  Take take(dual_fisheye_rig(192), {.horizon_lock = true}, stream());
  for (int n = 0; n <= 45; ++n) {
    const Axes truth = axes_of({8.0 * n, 25 * std::sin(0.1 * n), 15 * std::sin(0.2 * n)});
    const Axes pose = take.show(truth, still_world);
    const Double3 down{0, 1, 0};
    ASSERT_LT(length(pose.to_local(down) - truth.to_local(down)), kernels::radians(0.5)) << n;
    ASSERT_LT(std::abs(rotation_of(pose).yaw), 8) << n;
  }
}

TEST_P(Steady, SmoothKeepsATurnAndTakesOutTheShake) {
  Take take(dual_fisheye_rig(192), {Stabilize::smooth}, stream());
  std::vector<Double3> steps;
  Axes mount = unturned;
  for (int n = 0; n < 50; ++n) {
    const Axes truth = to_world(axes_of({1.0 * n}), shaken(n, 1.5));
    const Axes pose = take.show(truth, still_world);
    const Axes before = std::exchange(mount, to_world(truth, to_local(pose, unturned)));
    steps.push_back(turn_of(to_local(before, mount)) * kernels::degrees(1));
  }
  std::vector<double> jolts;
  for (std::size_t i = 1; i < steps.size(); ++i) jolts.push_back(length(steps[i] - steps[i - 1]));
  EXPECT_LT(rms_of(jolts), 0.1);
  EXPECT_NEAR(steps.back().y, 1, 0.2);
  EXPECT_NEAR(rotation_of(mount).yaw, 49, 25);
}

/// Degrees by which the stitcher's rig has each camera from where it truly points.
std::vector<double> misses_of(const Take& take, const Rig& rig) {
  const Rig corrected = take.stitcher.corrected_rig();
  std::vector<double> misses;
  misses.reserve(rig.cameras.size());
  for (std::size_t i = 0; i < rig.cameras.size(); ++i) {
    misses.push_back(apart(axes_of(corrected.cameras[i].rotation),
                           to_world(take.rig.knocks[i], axes_of(rig.cameras[i].rotation))));
  }
  return misses;
}

TEST_P(Steady, AKnockedCameraIsFoundWithinTwoSeconds) {
  const Rig chain =
      rig_of({{-60}, {0}, {60}}, "equidistant", 90, {.width = 128, .height = 48, .fov = 200}, 200);
  const char* asked = std::getenv("SEAMLINE_KNOCKS");
  std::mt19937 random(7);
  std::normal_distribution<double> normal;
  for (int round = 0; round < (asked != nullptr ? std::stoi(asked) : 6); ++round) {
    const Rig rig = std::array{mast_rig(), dual_fisheye_rig(320), chain}[round % 3];
    Take take(rig, {.watch_alignment = true}, stream());
    const std::size_t camera = random() % rig.cameras.size();
    const double degrees = round < 3 ? 5 : std::uniform_real_distribution(0.5, 5.0)(random);
    take.show(unturned, still_world, 20);
    // Every other is about the vertical, as parallax would be.
    const Double3 axis = round % 2 == 0
                             ? normalised(Double3{normal(random), normal(random), normal(random)})
                             : unturned.y;
    take.rig.knocks[camera] = turned_about(axis * kernels::radians(degrees));
    for (int n = 0; n < 2; ++n) take.show(shaken(n, 0.1), still_world, 30);
    EXPECT_LT(std::ranges::max(misses_of(take, rig)), 0.1)
        << "round " << round << ": camera " << camera << " by " << degrees;
  }
}

TEST_P(Steady, AKnockedCameraDoesNotTakeTheLockAlong) {
  for (const double degrees : {0.6, 1.2, 4.0}) {
    Take take(mast_rig(), {Stabilize::lock}, stream());
    const auto richer_on_the_left = [](int, const Double3& ray, const Double3&) {
      return ray.x > 0 && ray.y > 0.15 ? 100 : world(ray);
    };
    take.show(unturned, richer_on_the_left, 5);
    take.rig.knocks[0] = axes_of({degrees});
    EXPECT_LT(apart(unturned, take.show(unturned, richer_on_the_left, 20)), 0.03) << degrees;
  }
}

TEST_P(Steady, ACameraThatWasKnockedBeforeTheStartIsFound) {
  Take take(mast_rig(), {.watch_alignment = true}, stream());
  take.rig.knocks[1] = axes_of({0, 2, 1});
  take.show(unturned, still_world, 60);
  EXPECT_LT(std::ranges::max(misses_of(take, mast_rig())), 0.1);
}

TEST_P(Steady, ParallaxAndPassersByRaiseNoAlarm) {
  for (const Rig& rig : {mast_rig(), dual_fisheye_rig()}) {
    for (const double disparity : {0.6, 3.0}) {
      Take take(rig, {.watch_alignment = true}, stream());
      const double seam = rig.cameras[1].rotation.yaw == 180 ? 90 : 0;
      for (int n = 0; n < 5; ++n) {
        // It comes, fills the whole overlap for four seconds, and goes.
        const double yaw = seam + std::array{90.0, 20.0, 0.0, 0.0, -90.0}[n];
        const std::array passers{Disc(yaw + disparity, 0, 50), Disc(yaw, 0, 50)};
        take.show(
            unturned,
            [&](int camera, const Double3& ray, const Double3&) {
              const Disc& passer = passers[camera];
              return passer.holds(ray) ? clothes(passer.axes.to_local(ray)) : world(ray);
            },
            60);
      }
      EXPECT_LT(std::ranges::max(misses_of(take, rig)), 1e-6) << seam << ' ' << disparity;
    }
  }
}

}  // namespace
}  // namespace seamline::test
