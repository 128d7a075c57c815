// kernels/seam/strips.h, bands.h and carry_over.h, where they need only a strip.
#include "tests/kernels/one_strip.h"

namespace seamline::test {
namespace {

BACKEND_SUITE(StripSteps);

TEST(StripGeometry, APlaceAndItsDirectionAreEachOthers) {
  const OneStrip one(Stream::cpu(), false);
  for (const Float2& place : {Float2{3.5F, 70}, Float2{90, 0.25F}}) {
    const double latitude = (place.x - 48) * OneStrip::step;
    const double longitude = (place.y - 40) * OneStrip::step;
    const kernels::Double3 direction =
        to_double(one.strip.direction_at(place).value_or(kernels::Float3{}));
    EXPECT_NEAR(direction.x, std::sin(latitude), 1e-6);
    EXPECT_NEAR(direction.y, std::cos(latitude) * std::sin(longitude), 1e-6);
    EXPECT_NEAR(one.strip.place_of(to_float(direction)).x, place.x, 1e-3);
    EXPECT_NEAR(one.strip.place_of(to_float(direction)).y, place.y, 1e-3);
  }
}

TEST_P(StripSteps, PyramidDownIsABinomialFilter) {
  for (const bool closed : {false, true}) {
    const OneStrip one(stream(), closed);
    std::mt19937 random(2);
    const Cells<Float4> fine(
        47, 40, stream(), [&](int, int) { return Float4{noise_between(random, -1, 1), 0, 0, 1}; });
    Cells<Float4> coarse(24, 20, stream());
    coarse.fill_by(kernels::PyramidDown{one.atlas(), fine.view(), coarse.view(), 1});
    coarse.for_each([&](int x, int y, const Float4& found) {
      constexpr std::array taps{0.125, 0.375, 0.375, 0.125};
      double sum = 0;
      for (int i = 0; i < 16; ++i) {
        sum += taps[i % 4] * taps[i / 4] *
               fine.at(std::clamp(2 * x + i % 4 - 1, 0, 46), one.own_row(2 * y + i / 4 - 1, 40)).x;
      }
      EXPECT_NEAR(found.x, sum, 1e-5) << x << "," << y;
      EXPECT_NEAR(found.w, 1, 1e-5);
    });
  }
}

TEST_P(StripSteps, DifferencesAreOfAlignedPicturesInEqualLight) {
  for (const bool absolute : {false, true}) {
    OneStrip one = noisy_strip(stream(), absolute);
    one.set_gains(0.8, 1.3);
    one.set_disparity({2.6F, -0.8F});
    Cells<Float4> cells(48, 40, stream());
    cells.fill_by(kernels::DifferenceStep{one.pictures(), absolute, cells.view()});
    cells.for_each([&](int x, int y, const Float4& found) {
      const auto [mean, size, share] = one.difference(2 * x, 2 * y, 2, true);
      const double weight = share < 1 ? 0
                            : absolute
                                ? 1
                                : 1 / (1 + 40 * std::pow(std::hypot(mean[0], mean[1], mean[2]), 2));
      const auto shown = [&](double value) {
        return weight * (absolute ? std::abs(value) : value);
      };
      EXPECT_NEAR(found.w, weight, 5e-3) << x << "," << y;
      EXPECT_NEAR(found.x, shown(mean[0]), 1e-3) << x << "," << y;
      EXPECT_NEAR(found.z, shown(mean[2]), 1e-3) << x << "," << y;
    });
  }
}

/// The same directions as a OneStrip has, in pixels of twice the size and with the equator
/// elsewhere.
kernels::Strip coarser_strip(kernels::Strip strip) {
  strip.step = strip.step * 2;
  strip.equator = 30;
  strip.rows = 48;
  strip.lines = 12;
  return strip;
}

TEST_P(StripSteps, DisparitiesCarryOverByDirection) {
  const OneStrip one(stream(), false);
  // In radians, at a latitude and longitude.
  const auto truth = [](double across, double along) {
    return 0.02 + 0.03 * across - 0.05 * along;
  };
  kernels::Strip earlier = coarser_strip(one.strip);
  const Cells<Float2> before(32, 24, stream(), [&](int x, int y) {
    return Float2{
        static_cast<float>(truth((2 * x + 1 - 30) * 0.008, (2 * y + 1 - 24) * 0.008) / 0.008), 1};
  });
  for (const bool same_cameras : {true, false}) {
    earlier.cameras[1] = same_cameras ? 1 : 2;
    const auto strips = row_of<kernels::Strip>({earlier}, stream());
    Cells<Float2> after(48, 40, stream());
    after.fill_by(kernels::CarryDisparities{
        {strips.data(), 1}, {{before.view()}, 1, 1}, one.atlas(), {{after.view()}, 1, 1}, 0});
    after.for_each([&](int x, int y, const Float2& found) {
      EXPECT_NEAR(
          found.x,
          same_cameras ? truth((2 * x + 1 - 48) * 0.004, (2 * y + 1 - 40) * 0.004) / 0.004 : 0,
          0.01);
      EXPECT_NEAR(found.y, same_cameras ? 2 : 0, 1e-4);
    });
  }
}

TEST_P(StripSteps, APathCarriesOverAsFarAsThereIsRoom) {
  const OneStrip one(stream(), false);
  const auto truth = [](double along) { return 0.6 * along; };
  const auto earlier = row_of<kernels::Strip>({coarser_strip(one.strip)}, stream());
  const Cells<kernels::PathPoint> before(12, 1, stream(), [&](int line, int) {
    return kernels::PathPoint{0, static_cast<float>(truth((4 * line + 2 - 24) * 0.008))};
  });
  const Cells<kernels::PathLine> lines(20, 1, stream(), [](int line, int) {
    return kernels::PathLine{0, 12, line, 29, 40, -0.016F};
  });
  Cells<kernels::PathPoint> after(20, 1, stream());
  after.fill_by(kernels::CarryPath{
      {earlier.data(), 1}, before.data(), one.atlas().strips, lines.data(), after.data()});
  after.for_each([&](int line, int, const kernels::PathPoint& found) {
    const double moved = std::max(truth((4 * line + 2 - 40) * 0.004) / -0.016, -3.0);
    EXPECT_NEAR(found.margin, moved * -0.016, 1e-4) << line;
    EXPECT_NEAR(found.offset, 32 + moved, 0.501) << line;
  });
}

}  // namespace
}  // namespace seamline::test
