// kernels/seam/seam_path.h
#include <numeric>

#include "tests/kernels/one_strip.h"

namespace seamline::test {
namespace {

BACKEND_SUITE(SeamPathSteps);

constexpr int line_count = 20;
constexpr int offset_count = kernels::path_offsets;

Cells<kernels::PathLine> lines_of_one_strip(Stream stream) {
  return {line_count, 1, stream,
          [](int line, int) { return kernels::PathLine{0, 12, line, 22 + line % 3, 41, -0.016F}; }};
}

template <class Step>
void fill_offsets(Cells<float>& cells, const Step& step, Stream stream) {
  launch(kernels::SeamStepJob{offset_count, line_count, 1, step}, stream);
  cells.fetch();
}

TEST_P(SeamPathSteps, ACellCostsWhatNoiseDoesNotExplain) {
  OneStrip one = noisy_strip(stream(), false);
  const auto lines = lines_of_one_strip(stream());
  for (const bool matched : {false, true}) {
    if (matched) one.set_disparity({1.5F, 0});
    Cells<float> costs(line_count * offset_count, 1, stream());
    fill_offsets(costs, kernels::DisagreementStep{one.pictures(), lines.data(), costs.data()},
                 stream());
    costs.for_each([&](int i, int, float found) {
      const int x = 4 * (12 + i % offset_count - 32);
      if (x < 0 || x >= 96) {
        EXPECT_EQ(found, 0);
        return;
      }
      const auto plain = one.difference(x, i / offset_count * 4, 4, false);
      const auto aligned = one.difference(x, i / offset_count * 4, 4, true);
      const auto cost_of = [](const OneStrip::Difference& d) {
        return std::max(std::ranges::max(d.size) - 0.04, 0.0);
      };
      const double hidden = plain.share - aligned.share > 0.5 ? 0.2 : 0;
      EXPECT_NEAR(found, matched ? cost_of(plain) / 2 + cost_of(aligned) + hidden : cost_of(plain),
                  1e-4)
          << i;
    });
  }
}

TEST_P(SeamPathSteps, CostsAreDilatedByAParaboloid) {
  const OneStrip one(stream(), true);
  std::mt19937 random(8);
  const auto lines = lines_of_one_strip(stream());
  const Cells<float> costs(line_count * offset_count, 1, stream(), [&](int, int) {
    return random() % 30 == 0 ? noise_between(random, 0, 1) : 0;
  });
  const Cells<kernels::PathPoint> before(
      line_count, 1, stream(), [](int line, int) { return kernels::PathPoint{25 + line / 2}; });
  Cells<float> dilated(line_count * offset_count, 1, stream());
  fill_offsets(dilated,
               kernels::DilateCost{one.atlas().strips, lines.data(), costs.data(), before.data(),
                                   dilated.data()},
               stream());
  dilated.for_each([&](int i, int, float found) {
    const int line = i / offset_count;
    const int offset = i % offset_count;
    if (offset < lines.at(line).first || offset > lines.at(line).last) {
      EXPECT_GT(found, 1e5);
      return;
    }
    double worst = 0;
    costs.for_each([&](int other, int, float cost) {
      const double down = std::remainder(other / offset_count - line, line_count);
      const int across = other % offset_count - offset;
      if (std::abs(down) <= 3 && std::abs(across) <= 6)
        worst = std::max(worst, cost * (1 - (across * across + 2 * down * down) / 56));
    });
    EXPECT_NEAR(
        found,
        worst + 0.0005 * std::abs(offset - 32) + (offset == before.at(line).offset ? 0 : 0.012),
        1e-5)
        << i;
  });
}

TEST_P(SeamPathSteps, ThePathIsTheCheapestThatBendsByTwoCellsAtMost) {
  const OneStrip one(stream(), false);
  std::mt19937 random(9);
  const auto lines = lines_of_one_strip(stream());
  const Cells<float> costs(line_count * offset_count, 1, stream(),
                           [&](int, int) { return noise_between(random, 0, 0.2F); });
  const Cells<std::int8_t> backpointers(2 * line_count * offset_count, 1, stream());
  Cells<kernels::PathPoint> path(line_count, 1, stream());
  launch(
      kernels::SeamTeamJob{1, kernels::FindSeamPath{one.atlas().strips, lines.data(), costs.data(),
                                                    backpointers.data(), path.data()}},
      stream());
  path.fetch();

  const auto bend = [](int move) { return std::abs(move) > 2 ? 1e9 : 0.008 * move * move; };
  std::vector<double> to_end(offset_count);
  for (int line = line_count - 1; line >= 0; --line) {
    std::vector<double> from_here(offset_count, 1e9);
    for (int i = 0; i < offset_count * offset_count; ++i) {
      const int here = i / offset_count;
      const int next = i % offset_count;
      from_here[here] = std::min(
          from_here[here], costs.at(line * offset_count + here) + bend(next - here) + to_end[next]);
    }
    to_end = from_here;
  }
  double total = 0;
  path.for_each([&](int line, int, const kernels::PathPoint& point) {
    const int before = path.at(std::max(line - 1, 0)).offset;
    const int after = path.at(std::min(line + 1, line_count - 1)).offset;
    total += costs.at(line * offset_count + point.offset) + bend(point.offset - before);
    EXPECT_NEAR(point.margin, ((before + 2 * point.offset + after) / 4.0 - 32) * -0.016, 1e-5)
        << line;
  });
  EXPECT_NEAR(total, std::ranges::min(to_end), 1e-4);
}

}  // namespace
}  // namespace seamline::test
