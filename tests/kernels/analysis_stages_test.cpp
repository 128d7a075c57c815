// The stages of core/stitch/analysis, each alone, and the pyramid and the strips that feed them.
#include <set>

#include "core/stitch/analysis/rig_analysis.h"
#include "tests/core/compass.h"
#include "tests/kernels/one_strip.h"

namespace seamline::test {
namespace {

BACKEND_SUITE(AnalysisStages);

using World = std::function<Triple(const Triple&)>;

/// A plan for two cameras whose seam is the meridian, and its strips of a world for each.
class Stage {
 public:
  explicit Stage(Stream stream)
      : plan(std::make_shared<const Rig>(
                 rig_of({{-30}, {30}}, "equidistant", 120, {.width = 64, .height = 32}, 360)),
             everything, stream),
        stream_(stream),
        pyramid_(plan),
        renderer_(plan, plan.atlas, plan.parameters, 1, stream) {}

  kernels::StripPictures strips_of(const World& first, const World& second) {
    const FrameFormat format = frame_format(PixelFormat::rgba, 360, 270);
    const std::array shots{reference_shot(plan.rig->cameras[0], format, first),
                           reference_shot(plan.rig->cameras[1], format, second)};
    kernels::StripPictures pictures{};
    const auto draw = [&](const auto& frames, const auto& /*outputs*/) {
      pyramid_.set_frames(frames);
      pictures = renderer_.draw(pyramid_, 3, 0, stream_);
      stream_.wait();
    };
    draw_on_copies({shots.data(), &shots[1]}, {}, draw, stream_);
    return pictures;
  }

  /// Calls visit(direction, element) for the cells within 15 degrees of straight ahead.
  template <class Element, class Visit>
  void probe(const kernels::ConstPlaneView& plane, int cell, int first_column, Visit visit) const {
    std::vector<Element> elements(plane.stride / sizeof(Element) * plane.height);
    copy_bytes(plane.data, elements.data(), elements.size() * sizeof(Element), stream_);
    stream_.wait();
    const kernels::Strip& strip = plan.atlas.layout.strips[0];
    int count = 0;
    for (int y = 0; y < strip.rows / cell; ++y) {
      for (int x = 0; x < plan.atlas.layout.width / cell && !testing::Test::HasFailure(); ++x) {
        const Double3 ray = to_double(strip.direction_at(to_float(Double2{x + 0.5, y + 0.5} * cell))
                                          .value_or(kernels::Float3{}));
        if (ray.z > std::cos(0.26))
          visit(Triple{ray.x, ray.y, ray.z},
                elements[y * plane.stride / sizeof(Element) + first_column + x]),
              ++count;
      }
    }
    EXPECT_GT(count, 500);
  }

  StitchPlan plan;

 private:
  Stream stream_;
  CameraPyramid pyramid_;
  StripRenderer renderer_;
};

/// Texture, turned to the right by so many radians.
World textured(double turn = 0, double gain = 1) {
  return [=](const Triple& d) {
    const double x = 170 * (std::asin(d[0]) - turn);
    const double y = 170 * std::atan2(d[1], d[2]);
    const double level =
        plain_gain(0.5 + 0.08 * std::sin(0.7 * x + 0.3 * y) + 0.06 * std::sin(0.23 * x - 0.8 * y) +
                       0.06 * std::sin(0.41 * x + 0.002 * x * y),
                   gain);
    return Triple{level, level, level};
  };
}

TEST_P(AnalysisStages, ALevelOfThePyramidIsTheMeanOfBoxesWhoeverAsksFirst) {
  const Rig rig = rig_of({{}}, "equidistant", 120, {.width = 64, .height = 32}, 404);
  const StitchPlan plan(std::make_shared<const Rig>(rig), plain, stream());
  std::mt19937 random(10);
  const Picture noise(frame_format(PixelFormat::nv12, 404, 303), [&](double, double) {
    const double level = noise_between(random, 0, 1);
    return Triple{level, level, level};
  });
  CameraPyramid pyramid(plan);
  const auto check = [&](const auto& frames, const auto& /*outputs*/) {
    pyramid.set_frames(frames);
    for (const auto& [excess, factor] :
         {std::pair(13.0, 12), {1.7, 1}, {1.8, 2}, {3.0, 3}, {5.5, 4}, {8.0, 8}, {90.0, 32}}) {
      const kernels::ConstPlaneView level =
          pyramid.sources_for(excess * kernels::radians(120) / 404, stream())[0].planes[0].view;
      ASSERT_EQ(level.width, (404 + factor - 1) / factor) << excess;
      std::vector<std::uint8_t> bytes(level.stride * (level.height - 1) + level.width);
      copy_bytes(level.data, bytes.data(), bytes.size(), stream());
      stream().wait();
      for (int i = 0; i < 404 / factor * (303 / factor); ++i) {
        const int x = i % (404 / factor);
        const int y = i / (404 / factor);
        double sum = 0;
        for (int j = 0; j < factor * factor; ++j)
          sum += noise.code(0, x * factor + j % factor, y * factor + j / factor);
        ASSERT_NEAR(bytes[y * level.stride + x], sum / (factor * factor), factor <= 4 ? 0.5 : 1.5)
            << factor;
      }
    }
  };
  draw_on_copies({&noise}, {}, check, stream());
}

TEST_P(AnalysisStages, SharpeningAddsTheFourthDifference) {
  std::mt19937 random(11);
  const auto check = [&]<class Channel>(Channel largest, int channels, int width) {
    const int count = width * channels;
    const Cells<Channel> noise(count, 9, stream(),
                               [&](int, int) { return static_cast<Channel>(random()); });
    Cells<Channel> result(count, 9, stream());
    kernels::Sharpening plane{noise.view(), result.view(), channels, sizeof(Channel)};
    plane.source.width = plane.destination.width = width;
    launch(kernels::SharpenJob{{&plane, 1}}, stream());
    result.fetch();
    for (int i = 0; i < count * 9; ++i) {
      const auto at = [&](int right, int down) {
        return noise.at(
            std::clamp(i % count / channels + right, 0, width - 1) * channels + i % channels,
            std::clamp(i / count + down, 0, 8));
      };
      double sum = at(0, 0);
      for (int k = -2; k <= 2; ++k)
        sum += std::array{6, -4, 1}[std::abs(k)] * (at(k, 0) + at(0, k)) * 7 / 128.0;
      ASSERT_NEAR(result.at(i % count, i / count), std::clamp<double>(sum, 0, largest), 0.5)
          << channels << ' ' << width << ' ' << i;
    }
  };
  for (const int channels : {1, 2, 4}) {
    for (const int width : {4, 8, 140}) {
      check(std::uint8_t{255}, channels, width);
      check(std::uint16_t{65535}, channels, width);
    }
  }
}

TEST_P(AnalysisStages, BothSidesOfAStripShowItsDirections) {
  Stage stage(stream());
  const kernels::StripPictures pictures = stage.strips_of(colour_of_direction, colour_of_direction);
  for (const int side : {0, 1}) {
    stage.probe<OneStrip::Rgba>(pictures.pixels, 1, side * pictures.atlas.width,
                                [](const Triple& direction, const auto& found) {
                                  for (int c = 0; c < 3; ++c)
                                    EXPECT_NEAR(found[c], 255 * colour_of_direction(direction)[c],
                                                1.1);
                                });
  }
}

TEST_P(AnalysisStages, GainsFollowAChangeInTheSameTimeAtAnyRate) {
  Stage stage(stream());
  kernels::StripPictures pictures = stage.strips_of(textured(), textured(0, 1.01));
  const auto share_after = [&](int frames, bool converging) {
    GainSolver solver(stage.plan, everything, stream());
    for (int frame = 1; frame <= frames; ++frame) {
      pictures.corrections = solver.corrections();
      solver.analyse(pictures, {0.1 * frame / frames, converging}, stream());
      solver.apply();
    }
    stream().wait();
    return std::log(solver.gains()[0][1] / solver.gains()[1][1]) / std::log(1.01);
  };
  const double whole = share_after(4, true);
  EXPECT_NEAR(whole, 1, 0.1);
  for (const int frames : {1, 3, 12})
    EXPECT_NEAR(share_after(frames, false) / whole, 1 - std::exp(-0.1 / 0.15), 0.05) << frames;
}

TEST_P(AnalysisStages, TheDisparityIsTheTurnBetweenTheCamerasWorlds) {
  Stage stage(stream());
  kernels::StripPictures pictures = stage.strips_of(textured(0.012), textured(-0.012));
  ParallaxMatcher matcher(stage.plan);
  for (int round = 0; round < 3; ++round) {
    pictures.disparities = matcher.disparities();
    matcher.analyse(pictures, {0, true}, stream());
    EXPECT_EQ(matcher.disparities().count > 0, round > 0)
        << "a result is in force before it is applied";
    matcher.apply();
  }
  stage.probe<Float2>(matcher.disparities().planes[0], 2, 0,
                      [&](const Triple&, const Float2& found) {
                        EXPECT_NEAR(found.x, 0.024 / stage.plan.parameters.radians_per_pixel, 0.2);
                        EXPECT_NEAR(found.y, 0, 0.1);
                      });
}

TEST_P(AnalysisStages, RowsAreSearchedWhereTheCamerasComeToDisagreeAndElsewhereInTurn) {
  Stage stage(stream());
  ChangeFinder finder(stage.plan.atlas, stream());
  const kernels::Strip& strip = stage.plan.atlas.layout.strips[0];
  const auto search = [&](const World& first, const World& second, double seconds) {
    AnalysedFrame frame{seconds, false};
    finder.analyse(stage.strips_of(first, second), frame, stream());
    finder.apply();
    std::vector<int> rounds(strip.rows / 16, frame.searched.round);
    if (frame.searched.rounds != nullptr)
      copy_bytes(frame.searched.rounds, rounds.data(), std::span(rounds).size_bytes(), stream());
    stream().wait();
    std::set<int> sections;
    for (int i = 0; i < std::ssize(rounds); ++i) {
      if (rounds[i] == frame.searched.round) sections.insert(i);
    }
    return sections;
  };
  const auto all = search(textured(), textured(), 0);
  EXPECT_EQ(all.size(), strip.rows / 16);
  EXPECT_TRUE(search(textured(0.1), textured(0.1), 0.001).empty()) << "the rig turned";

  const auto with_disc = [](const Triple& d) {
    return std::hypot(d[0], d[1] - 0.3) < 0.05 ? Triple{1, 0, 0} : textured()(d);
  };
  const auto disc = search(textured(), with_disc, 0.002);
  for (const float down : {0.25F, 0.35F})
    EXPECT_TRUE(disc.contains(strip.place_of({0, down, std::sqrt(1 - down * down)}).y / 16));
  EXPECT_LE(disc.size(), 5);
  EXPECT_EQ(search(textured(), textured(), 0.003), disc) << "it has gone";

  std::set<int> in_turn;
  for (int frame = 1; frame <= 13; ++frame) {
    auto sections = search(textured(), textured(), 0.003 + frame / 12.5);
    EXPECT_LE(sections.size(), all.size() / 12 + 1);
    in_turn.merge(sections);
  }
  EXPECT_EQ(in_turn, all);
}

TEST_P(AnalysisStages, TheSeamGoesRoundWhatOneCameraAloneSees) {
  Stage stage(stream());
  const auto with_disc = [](const Triple& d) {
    return std::hypot(d[0] - 0.02, d[1]) < 0.05 ? Triple{1, 0, 0} : textured()(d);
  };
  SeamFinder finder(stage.plan);
  finder.analyse(stage.strips_of(textured(), with_disc), {0, true}, stream());
  EXPECT_EQ(finder.path(), nullptr);
  finder.apply();
  const kernels::Strip& strip = stage.plan.atlas.layout.strips[0];
  std::vector<kernels::PathPoint> path(strip.lines);
  copy_bytes(finder.path(), path.data(), std::span(path).size_bytes(), stream());
  stream().wait();
  for (int line = 0; line < strip.lines; ++line) {
    const double down =
        strip.direction_at({strip.equator, 4.0F * line + 2}).value_or(kernels::Float3{}).y;
    EXPECT_GT(std::hypot(-path[line].margin - 0.02, down), 0.07) << line;
    EXPECT_TRUE(std::abs(down) < 0.45 || std::abs(path[line].margin) < 0.05) << line;
  }
}

}  // namespace
}  // namespace seamline::test
