// kernels/seam/exposure.h
#include "tests/kernels/one_strip.h"

namespace seamline::test {
namespace {

BACKEND_SUITE(GainSteps);

using kernels::GainSample;
using kernels::OverlapStats;

TEST_P(GainSteps, ASampleIsTheLogarithmOfWhatIsLeftOfTheRatio) {
  std::mt19937 random(3);
  const Cells<float> world(96, 80, stream(),
                           [&](int, int) { return noise_between(random, 0.45F, 0.55F); });
  OneStrip one(stream(), false, [&](int side, int x, int y) {
    if (side == 1 && y < 8) return x < 32 ? -1 : x < 64 ? 1.0 : 0.02;
    return plain_gain(world.at(x, y), side == 0 ? 1 : 1.5);
  });
  one.set_gains(1.2, 1);
  Cells<GainSample> samples(12, 10, stream());
  samples.fill_by(kernels::SampleOverlapGains{one.pictures(), 8, samples.view()});
  samples.for_each([&](int x, int y, const GainSample& found) {
    // The first row is blind, clipped or black.
    EXPECT_EQ(found.weight > 0, y > 0) << x << "," << y;
    EXPECT_NEAR(found.mismatch.y, y > 0 ? 0.45 * std::log(1.5 / 1.2) : 0, 0.003) << x << "," << y;
  });
}

TEST_P(GainSteps, AnOverlapsMismatchIsTheMeanOfTheSamplesThatAgree) {
  const OneStrip one(stream(), false);
  std::mt19937 random(4);
  double sum = 0;
  double weights = 0;
  const Cells<GainSample> samples(24, 20, stream(), [&](int x, int) {
    const bool is_stranger = x < 7;
    const float mismatch =
        is_stranger ? noise_between(random, -1, -0.2F) : noise_between(random, 0.19F, 0.21F);
    const float weight = noise_between(random, 0.2F, 1);
    sum += is_stranger ? 0 : weight * mismatch;
    weights += is_stranger ? 0 : weight;
    return GainSample{{mismatch + 0.03F, mismatch, mismatch}, weight};
  });
  Cells<OverlapStats> stats(1, 1, stream());
  launch(kernels::SeamTeamJob{1, kernels::ReduceOverlapGains{one.atlas().strips, samples.view(), 4,
                                                             true, stats.data()}},
         stream());
  stats.fetch();
  EXPECT_NEAR(stats.at(0).mismatch.y, sum / weights, 5e-4);
  EXPECT_NEAR(stats.at(0).mismatch.x, sum / weights + 0.03, 5e-4);
  EXPECT_NEAR(stats.at(0).confidence, weights / (weights + 20), 0.01);
}

TEST_P(GainSteps, TheGainsAreTheLeastSquaresAnswerToAllOverlaps) {
  constexpr int cameras = 7;
  std::mt19937 random(5);
  const Cells<kernels::Strip> strips(12, 1, stream(), [](int i, int) {
    return kernels::Strip{.cameras = {i % cameras, (i + 1 + i / cameras) % cameras}};
  });
  const Cells<OverlapStats> overlaps(12, 1, stream(), [&](int, int) {
    const float mismatch = noise_between(random, -0.2F, 0.2F);
    return OverlapStats{noise_between(random, 0.3F, 1), {mismatch, mismatch, mismatch}};
  });
  std::array<double, cameras> logs{};
  for (int round = 0; round < 20000; ++round) {
    const std::array<double, cameras> before = logs;
    strips.for_each([&](int i, int, const kernels::Strip& strip) {
      const auto [a, b] = strip.cameras;
      const double pull =
          0.05 * overlaps.at(i).confidence * (overlaps.at(i).mismatch.y - (before[a] - before[b]));
      logs[a] += pull;
      logs[b] -= pull;
    });
  }

  using Correction = kernels::PhotometricCorrection;
  const Cells<Correction> given(cameras, 1, stream(),
                                [](int, int) { return Correction{{1, 1, 1}}; });
  for (const auto& [reference, rate] : {std::pair(-1, 1.0F), {2, 0.25F}}) {
    Cells<Correction> after(cameras, 1, stream());
    const Cells<Correction> report(cameras, 1, stream());
    launch(kernels::SeamTeamJob{1, kernels::SolveGains{strips.data(),
                                                       overlaps.data(),
                                                       12,
                                                       cameras,
                                                       reference,
                                                       false,
                                                       {rate, rate, rate},
                                                       given.data(),
                                                       given.data(),
                                                       after.data(),
                                                       report.data()}},
           stream());
    after.fetch();
    after.for_each([&, reference = reference, rate = rate](int i, int, const Correction& found) {
      EXPECT_NEAR(std::log(found.encoded_gain.y),
                  rate * (logs[i] - (reference < 0 ? 0 : logs[reference])), 1e-3)
          << i;
    });
  }
}

}  // namespace
}  // namespace seamline::test
