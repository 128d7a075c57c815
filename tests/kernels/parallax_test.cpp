// kernels/seam/parallax.h and windows.h
#include "tests/kernels/one_strip.h"

namespace seamline::test {
namespace {

BACKEND_SUITE(ParallaxSteps);

using kernels::Match;

double luma_waves_at(double x, double y) {
  return 0.5 + 0.15 * std::sin(0.7 * x + 0.3 * y) + 0.12 * std::sin(0.31 * x - 0.8 * y + 1) +
         0.1 * std::sin(0.53 * x + 2);
}

/// What the first camera has `disparity` further right and down than the second.
std::array<Cells<std::uint8_t>, 2> shifted_luma(const Float2& disparity, Stream stream) {
  const auto side = [&](double share) {
    return Cells<std::uint8_t>(96, 80, stream, [&](int x, int y) {
      return static_cast<std::uint8_t>(
          std::lround(255 * luma_waves_at(x - share * disparity.x, y - share * disparity.y)));
    });
  };
  return {side(0.5), side(-0.5)};
}

TEST_P(ParallaxSteps, LumaIsInEqualLightWithItsRowsInLine) {
  OneStrip one = noisy_strip(stream(), true);
  one.set_gains(1.2, 0.9);
  one.set_disparity({0, 1.4F});
  std::array luma{Cells<std::uint8_t>(96, 80, stream()), Cells<std::uint8_t>(96, 80, stream())};
  launch(
      kernels::SeamStepJob{
          48, 40, 2, kernels::StripLumaStep{one.pictures(), {luma[0].view(), luma[1].view()}}},
      stream());
  for (int side = 0; side < 2; ++side) {
    luma[side].fetch();
    luma[side].for_each([&](int x, int y, int found) {
      const bool seen = one.shown(side, 3, x, y, true) > 0.999 &&
                        one.shown(side, 3, x / 2 * 2, y / 2 * 2, false) > 0;
      const auto channel = [&](int c) { return one.corrected(side, c, x, y, true); };
      EXPECT_NEAR(found,
                  seen ? 1 + 254 * (0.3 * channel(0) + 0.5 * channel(1) + 0.2 * channel(2)) : 0,
                  0.51)
          << x << "," << y;
    });
  }
}

TEST(ParallaxWindows, CostTheSquaredDifferenceLessMostOfItsMean) {
  const OneStrip one(Stream::cpu(), false);
  const auto luma = shifted_luma({3.3F, 0}, Stream::cpu());
  const std::array<kernels::ConstPlaneView, 2> views{luma[0].view(), luma[1].view()};
  const kernels::Windows windows(views, one.strip, 40, 30);
  for (const float disparity : {-4.0F, 0.5F, 3.3F, 7.75F}) {
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < 36; ++i) {
      const int row = 28 + i / 6;
      const auto read = [&](int side) {
        return plain_bilinear([&](int x, int y) { return luma[side].at(x, y); },
                              38 + i % 6 + disparity * (0.5 - side), row);
      };
      sum += read(0) - read(1);
      squares += std::pow(read(0) - read(1), 2);
    }
    const double cost = squares / 36 - 0.8 * std::pow(sum / 36, 2);
    EXPECT_NEAR(windows.cost_at(disparity), cost, 0.1 + 0.01 * cost) << disparity;
  }
  EXPECT_EQ(kernels::Windows(views, one.strip, 4, 30).cost_at(9), kernels::Windows::unseen);
}

TEST_P(ParallaxSteps, AGuessIsRefinedToTheTrueShiftAndAWrongOneGivesWayToTheLastMatch) {
  const OneStrip one(stream(), false);
  const auto luma = shifted_luma({3.3F, 0.25F}, stream());
  const Cells<Match> last(48, 40, stream(), [](int, int) { return Match{3.3F, 1}; });
  for (const int guess : {3, 9}) {
    const Cells<std::int16_t> guesses(96, 80, stream(),
                                      [&](int, int) { return guess * kernels::subpixel_steps; });
    Cells<Match> matches(48, 40, stream());
    matches.fill_by(kernels::RefineMatch{one.pictures(),
                                         {luma[0].view(), luma[1].view()},
                                         guesses.view(),
                                         -4,
                                         12,
                                         guess == 3 ? kernels::PlaneView{} : last.view(),
                                         matches.view(),
                                         0.3F});
    double error = 0;
    matches.for_each([&](int x, int y, const Match& found) {
      if (x < 6 || x > 41 || y < 2 || y > 37) return;
      EXPECT_NEAR(found.disparity, 3.3, 0.3) << x << "," << y;
      EXPECT_NEAR(found.vertical_disparity, 0.25, 0.3) << x << "," << y;
      error += std::abs(found.disparity - 3.3) / (36 * 36);
      EXPECT_GT(found.confidence, 0.9) << x << "," << y;
    });
    EXPECT_LT(error, 0.06);
  }
}

TEST_P(ParallaxSteps, AMatchCountsAsFarAsItsNeighboursAgree) {
  const OneStrip one(stream(), true);
  std::mt19937 random(6);
  const Cells<Match> matches(48, 40, stream(), [&](int x, int) {
    return Match{noise_between(random, 0, 1 + x / 3.0F), noise_between(random, 0, 1),
                 noise_between(random, -1, 1), 0.5F};
  });
  Cells<Float4> sums(48, 40, stream());
  sums.fill_by(kernels::SupportStep{one.atlas(), matches.view(), sums.view()});
  sums.for_each([&](int x, int y, const Float4& found) {
    const Match& own = matches.at(x, y);
    double support = 0;
    double sum = 4 * own.disparity;
    for (int i = 0; i < 25; ++i) {
      const Match& other =
          matches.at(std::clamp(x + i % 5 * 2 - 4, 0, 47), one.own_row(y + i / 5 * 2 - 4, 40));
      const double weight =
          other.confidence * plain_smoothstep(2 - std::abs(other.disparity - own.disparity));
      support += weight;
      sum += weight * other.disparity;
    }
    const double borne = plain_smoothstep((support - 1.5) / 3);
    EXPECT_NEAR(found.y, own.confidence * borne, 1e-4) << x << "," << y;
    EXPECT_NEAR(found.x, own.confidence * borne * sum / (support + 4), 1e-3) << x << "," << y;
    EXPECT_NEAR(found.z, 0.5 * borne * own.vertical_disparity, 1e-4) << x << "," << y;
  });
}

TEST_P(ParallaxSteps, HolesAreFilledFromTheCoarserPlaneAndSmallChangesSmoothed) {
  const OneStrip one(stream(), false);
  std::mt19937 random(7);
  const Cells<Float4> sums(48, 40, stream(), [&](int x, int) {
    const float weight = x % 3 == 0 ? 0 : noise_between(random, 0, 1);
    return Float4{weight * noise_between(random, 2, 4), weight, weight * 0.5F, weight};
  });
  const auto any_disparity = [&](int, int) {
    return Float2{noise_between(random, 2, 4), noise_between(random, -1, 1)};
  };
  const Cells<Float2> coarse(24, 20, stream(), any_disparity);
  const Cells<Float2> before(48, 40, stream(), any_disparity);
  for (const float rate : {1.0F, 0.1F}) {
    Cells<Float2> after(48, 40, stream());
    after.fill_by(kernels::PushPull{one.atlas(),
                                    {{sums.view()}, 2, 1},
                                    {{before.view()}, 2, 1},
                                    {{after.view(), coarse.view()}, 2, 1},
                                    0,
                                    rate});
    after.for_each([&](int x, int y, const Float2& found) {
      const double wider = plain_bilinear(
          [&](int column, int row) {
            return coarse.at(std::clamp(column, 0, 23), one.own_row(row, 20)).x;
          },
          x / 2.0 - 0.25, y / 2.0 - 0.25);
      const double change =
          (sums.at(x, y).x + 0.03 * wider) / (sums.at(x, y).y + 0.03) - before.at(x, y).x;
      EXPECT_NEAR(found.x,
                  before.at(x, y).x +
                      change * (rate + (1 - rate) * plain_smoothstep(std::abs(change) - 0.2)),
                  1e-3)
          << x << "," << y;
    });
  }
}

}  // namespace
}  // namespace seamline::test
