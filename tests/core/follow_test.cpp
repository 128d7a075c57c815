// The following camera, from pixels to paths, on rendered matches.
#include <cstring>
#include <random>

#include "core/rig/transform.h"
#include "core/stitch/analysis/rig_analysis.h"
#include "core/stitch/play/director.h"
#include "core/stitch/play/path_solver.h"
#include "core/stitch/settings.h"
#include "tests/core/harness.h"
#include "tests/support/match_score.h"

namespace seamline::test::follow {
namespace {

using match::frame_rate;
using match::Match;

const Output flat_view{"rectilinear", 1920, 1080, 90};

StitchSettings uncorrected(const Rig& rig, Stream stream) {
  return resolve({.blend = Blend::none,
                  .exposure = Exposure::off,
                  .seam = Seam::fixed,
                  .parallax = Parallax::off},
                 rig, stream.backend());
}

struct Filming {
  Match match;
  int width = 640;
  match::Mast mast;
  bool has_field = true;
  std::function<match::Weather(double seconds)> weather = [](double) { return match::Weather{}; };
  std::function<bool(double seconds)> right_is_dead = [](double) { return false; };
};

/// A look for each frame, as the view would draw it.
struct Paths {
  std::vector<Look> live;
  std::vector<Look> recorded;
};

Paths film(const Filming& filming, Stream stream) {
  Rig rig = match::rig_on(filming.mast, filming.width);
  if (!filming.has_field) rig.field.clear();
  const StitchSettings settings = uncorrected(rig, stream);
  const auto plan = std::make_shared<StitchPlan>(std::make_shared<Rig>(rig), settings, stream);
  RigAnalysis analysis(plan, settings, stream);
  analysis.follow_play(true, stream);
  std::array cameras{match::MatchCamera(rig.cameras[0], filming.mast),
                     match::MatchCamera(rig.cameras[1], filming.mast)};
  const FrameFormat format = frame_format(PixelFormat::i420, filming.width, rig.cameras[0].height);
  const std::array frames{OwnedFrame(format, stream.backend()),
                          OwnedFrame(format, stream.backend())};

  play::ViewBounds bounds(plan->coverage, flat_view, {1920, 1080}, analysis.play()->play().middle);
  InsideKeeper keeper(plan->coverage, flat_view, {1920, 1080});
  play::Director director;
  std::vector<play::Play> plays;
  Paths paths;
  for (int n = 0; n < std::ssize(filming.match); ++n) {
    const double seconds = 1.0 * n / frame_rate;
    std::array<std::optional<ConstFrame>, 2> inputs;
    for (int i = 0; i < (filming.right_is_dead(seconds) ? 1 : 2); ++i) {
      copy(cameras[i].render(filming.match, n, filming.weather(seconds)), frames[i].view(), stream);
      inputs[i] = frames[i].view();
    }
    const play::Play play = analysis.play()->play();
    if (plays.empty() || play.seconds > plays.back().seconds) plays.push_back(play);
    const Look look = director.direct(play, seconds, {}, bounds);
    analysis.begin_frame(inputs, seconds, stream);
    analysis.end_frame(stream);
    stream.wait();
    bounds.set_live(analysis.live_cameras());
    paths.live.push_back(keeper.nearest_to(look, analysis.live_cameras()));
  }
  bounds.set_live(0b11);
  const CameraPath path = solve_path(plays, {}, bounds);
  for (int n = 0; n < std::ssize(filming.match); ++n)
    paths.recorded.push_back(keeper.nearest_to(path.at(1.0 * n / frame_rate), 0b11));
  return paths;
}

void expect_follows(const Filming& filming, const Paths& paths, int first, int last,
                    double widest) {
  for (const bool live : {true, false}) {
    const PathScore score =
        score_of(live ? paths.live : paths.recorded, filming.match, filming.mast, first, last);
    std::cout << "figure: " << first / frame_rate << " to " << last / frame_rate << " s, "
              << (live ? "live: " : "recorded: ") << score.text() << '\n';
    // A small render has too few pixels for the ball, and is followed by its players alone.
    EXPECT_GE(score.ball_in_frame, (live ? 86 : 92) - (filming.width < 1920 ? 12 : 0));
    EXPECT_LE(score.mean_fov, widest);
    EXPECT_LT(score.pan_acceleration, 25);
  }
}

Match short_match() { return with_distractions(match::simulated_match(14, 1)); }

/// The figures of docs/follow.md. Each takes minutes.
void score_real_match(const char* asked, Stream stream) {
  REQUIRE(needs_data());
  const auto has = [&](const char* word) { return std::strstr(asked, word) != nullptr; };
  Filming filming{.match = has("student") ? student_match(data_path("sport/student-match.csv"))
                                          : league_match(data_path("sport/league-match.csv")),
                  .width = 1920,
                  .has_field = !has("no-field")};
  if (has("other-mast")) {
    filming.mast = {{-12, -match::half_pitch.y - 6}, 5};
    for (match::Moment& moment : filming.match) {
      for (match::Person& person : moment.people) person.place = person.place * -1;
      moment.balls[0] = {-moment.balls[0].x, -moment.balls[0].y, moment.balls[0].z};
    }
  }
  if (has("weather"))
    filming.weather = [](double seconds) { return match::Weather{1 - seconds / 260, 0.3}; };
  filming.match = with_distractions(filming.match);
  const Paths paths = film(filming, stream);
  const int frames = static_cast<int>(filming.match.size());
  expect_follows(filming, paths, 0, frames, 55);
  if (!has("student")) expect_follows(filming, paths, frames / 2, frames, 180);
}

BACKEND_SUITE(Follow);

TEST_P(Follow, FindsWhatMovesInEveryFormatAndNotAChangeOfLight) {
  constexpr int side = 256;
  const Rig rig = parse_rig("p f2 w512 h256 v360\ni w256 h256 f0 v40 p-20\n");
  const StitchPlan plan(std::make_shared<Rig>(rig), uncorrected(rig, stream()), stream());
  const Bearing expected =
      bearing_of(plan.cameras[0].model().direction_of({163.5, 107.5}).value_or(Double3{}));
  // A pixel's bytes in each plane, for two pixels in a packed one. 1 is luma, and 2 one colour's.
  using Bytes = std::vector<std::vector<int>>;
  for (const auto& [pixels, bytes] : std::vector<std::pair<PixelFormat, Bytes>>{
           {PixelFormat::i420, {{1}, {0}, {2}}},
           {PixelFormat::nv12, {{1}, {0, 2}}},
           {PixelFormat::p010, {{0, 1}, {0, 0, 0, 2}}},
           {PixelFormat::yuy2, {{1, 0, 1, 2}}},
           {PixelFormat::uyvy, {{0, 1, 2, 1}}},
           {PixelFormat::bgrx, {{1, 1, 2, 0}}},
           {PixelFormat::rgba64, {{0, 1, 0, 1, 0, 2, 0, 0}}}}) {
    const OwnedFrame drawn(frame_format(pixels, side, side), Backend::cpu);
    const OwnedFrame frame(drawn.view().format, backend());
    CameraPyramid pyramid(plan);
    play::MotionDetector detector(plan, stream());
    const auto blobs_with = [&](int grey, int luma, int colour, std::optional<double> elapsed) {
      for (std::size_t p = 0; p < bytes.size(); ++p) {
        const Plane& plane = drawn.view().planes[p];
        const int row_bytes = plane.width * plane.element_size;
        const int neutral =
            pixels == PixelFormat::bgrx || pixels == PixelFormat::rgba64 ? grey : 128;
        for (int i = 0; i < row_bytes * plane.height; ++i) {
          const bool is_thing = i % row_bytes * side / row_bytes / 8 == 20 &&
                                i / row_bytes * side / plane.height / 24 == 4;
          const std::array values{128, is_thing ? luma : grey, neutral + (is_thing ? colour : 0)};
          plane.row(i / row_bytes)[i % row_bytes] = values[bytes[p][i % bytes[p].size()]];
        }
      }
      copy(drawn.view(), frame.view(), stream());
      pyramid.set_frames(std::array{std::optional<ConstFrame>(frame.view())});
      detector.look(pyramid, axes_of({}), elapsed, stream());
      stream().wait();
      return detector.blobs();
    };
    SCOPED_TRACE(static_cast<int>(pixels));
    EXPECT_TRUE(blobs_with(100, 100, 0, std::nullopt).empty());
    EXPECT_TRUE(blobs_with(150, 150, 0, 0.001).empty());
    for (const auto& blobs : {blobs_with(100, 160, 0, 0.001), blobs_with(100, 100, 70, 0.001)}) {
      ASSERT_EQ(blobs.size(), 1U);
      EXPECT_LT(play::degrees_between({blobs[0].yaw, blobs[0].pitch}, expected), 0.25);
      EXPECT_NEAR(blobs[0].height, 24 * 0.161, 0.4);
    }
  }
}

TEST_P(Follow, KeepsTheBall) {
  if (const char* asked = std::getenv("SEAMLINE_FOLLOW_SCORE"))
    return score_real_match(asked, stream());
  // At dusk, on a swaying mast.
  Filming filming{.match = short_match(), .has_field = false};
  filming.weather = [](double seconds) { return match::Weather{1 - seconds / 20, 0.4}; };
  const int frames = static_cast<int>(filming.match.size());
  expect_follows(filming, film(filming, stream()), 6 * frame_rate, frames, 70);
  const std::vector fixed(frames, Look{0, -10, 0, 55});
  EXPECT_LT(score_of(fixed, filming.match, filming.mast, 6 * frame_rate, frames).ball_in_frame, 70);
}

TEST_P(Follow, FindsThePlayAgainAfterACameraWasDead) {
  Filming filming{.match = short_match()};
  filming.right_is_dead = [](double seconds) { return seconds > 3 && seconds < 5; };
  const Paths paths = film(filming, stream());
  const Look& meanwhile = paths.live[4 * frame_rate];
  EXPECT_LT(meanwhile.yaw + meanwhile.fov / 2, 20);
  expect_follows(filming, paths, 9 * frame_rate, static_cast<int>(paths.live.size()), 65);
}

TEST_P(Follow, AnEmptyPitchGivesAStillWideView) {
  Filming filming{.match = with_distractions(Match(5 * frame_rate, {{}, {{0, 0, 0}}}))};
  filming.weather = [](double seconds) { return match::Weather{seconds < 2 ? 1 : 0.7, 0.3}; };
  const auto [live, recorded] = film(filming, stream());
  EXPECT_GT(live[0].fov, 75);
  for (const auto& looks : {live, recorded}) {
    for (const Look& look : looks) {
      ASSERT_LT(play::degrees_between({look.yaw, look.pitch}, {live[0].yaw, live[0].pitch}), 0.3);
      ASSERT_NEAR(look.fov, live[0].fov, 0.3);
    }
  }
}

TEST(FollowParts, BlobsAreThoseOfAFloodFill) {
  constexpr int columns = 128;
  constexpr int rows = 37;
  std::minstd_rand random(1);
  std::vector<std::uint8_t> mask(columns * rows / 8);
  for (std::uint8_t& bits : mask) {
    const auto chance = random();
    bits = chance % 16 == 0 ? 255 : chance >> 8 & chance >> 16;
  }
  std::vector<std::uint8_t> unseen = mask;
  std::array<int, 4> box{};
  const std::function<bool(int, int)> fill = [&](int x, int y) {
    if (x < 0 || x >= columns || y < 0 || y >= rows ||
        (unseen[(y * columns + x) / 8] >> x % 8 & 1) == 0)
      return false;
    unseen[(y * columns + x) / 8] ^= 1 << x % 8;
    box = {std::min(box[0], x), std::min(box[1], y), std::max(box[2], x + 1),
           std::max(box[3], y + 1)};
    for (int i = 0; i < 9; ++i) fill(x + i % 3 - 1, y + i / 3 - 1);
    return true;
  };
  std::vector<std::array<double, 4>> expected;
  for (int i = 0; i < columns * rows; ++i) {
    box = {columns, rows, 0, 0};
    if (fill(i % columns, i / columns))
      expected.push_back(
          {(box[0] + box[2]) / 2.0, -1.0 * box[1], 1.0 * box[2] - box[0], -1.0 * box[3]});
  }
  play::BlobFinder finder;
  std::vector<std::array<double, 4>> found;
  for (const play::Blob& blob : finder.find(mask.data(), {0, 0, 1, columns, rows}))
    found.push_back({blob.yaw, blob.head(), blob.width, blob.foot()});
  EXPECT_GT(expected.size(), 50U);
  EXPECT_EQ(found, expected);
}

TEST(FollowParts, GroundThatTheGameNeverReachesIsLearntAsOutside) {
  play::PlayArea area({});
  for (int i = 0; i < 200; ++i) {
    area.learn({10, -10}, 0.04, i % 2);
    area.learn({60, -5}, 0.04, 0.01);
  }
  EXPECT_EQ(area.weight_at({10, -10}), 1);
  EXPECT_EQ(area.weight_at({-30, -8}), 1);
  EXPECT_LT(area.weight_at({60, -5}), 0.1);
}

/// A ball that is always seen: it trembles at -30 degrees, and after 8 s flies to 30.
TEST(FollowParts, TheViewRestsLeadsAndDoesNotHunt) {
  const Rig rig = match::rig_on({}, 640);
  const std::vector<Footprint> cameras = footprints_of(rig);
  const Coverage coverage(rig, cameras);
  play::ViewBounds bounds(coverage, flat_view, {1920, 1080}, {0, -10});
  std::vector<play::Play> plays;
  for (int n = 0; n < 22 * frame_rate; ++n) {
    const double seconds = 1.0 * n / frame_rate;
    const Bearing ball{std::clamp(30 * (seconds - 8), 0.0, 60.0) - 30 + std::sin(5 * seconds), -10};
    plays.push_back(
        {seconds, ball, {std::abs(ball.yaw) < 28 ? 30.0 : 0, 0}, 1, ball, 1.2, 1, {0, -10}});
  }
  const auto live_with = [&](const play::Style& style) {
    play::Director director;
    std::vector<Look> looks(plays.size());
    std::ranges::transform(plays, looks.begin(), [&](const play::Play& play) {
      return director.direct(play, play.seconds, style, bounds);
    });
    return looks;
  };
  const std::vector<Look> live = live_with({});
  EXPECT_EQ(live[frame_rate], live[8 * frame_rate - 1]);
  EXPECT_NEAR(live[19 * frame_rate].yaw, live.back().yaw, 0.05);
  EXPECT_NEAR(live.back().yaw, 30, 6);
  EXPECT_LT(std::ranges::max(live, {}, &Look::yaw).yaw, 40);
  EXPECT_GT(std::ranges::max(live, {}, &Look::fov).fov, live[0].fov + 2);
  EXPECT_TRUE(std::ranges::all_of(live, [](const Look& look) { return look.roll == 0; }));
  EXPECT_NEAR(live_with({.tightness = 1})[0].fov, live[0].fov / 1.5, 0.01);
  EXPECT_GT(live_with({.liveliness = 1})[9 * frame_rate].yaw, live[9 * frame_rate].yaw + 2);

  const CameraPath path = solve_path(plays, {}, bounds);
  EXPECT_NEAR(path.at(1).yaw, path.at(4).yaw, 0.3);
  EXPECT_GT(path.at(8).yaw, path.at(4).yaw + 1);
  EXPECT_NEAR(path.at(20).yaw, 30, 4);
  EXPECT_NEAR(solve_path(std::span(plays).first(1), {}, bounds).at(1).yaw, -30, 1e-6);
}

TEST(FollowParts, TheFieldIsReadWrittenAndChecked) {
  const auto with_field = [](const std::string& corners) {
    return parse_rig(
        R"({"version": 1, "cameras": [{"size": [64, 64], "lens": {"model": "equidistant", "fov": 180}}], "field": )" +
        corners + "}");
  };
  Rig rig = parse_rig(to_json(with_field("[[-80, -7], [-35, -4], [35, -4], [80, -7]]")));
  ASSERT_EQ(rig.field.size(), 4U);
  for (int order = 0; order < 2; ++order, std::ranges::reverse(rig.field)) {
    const Field field(rig.field);
    // The near side's middle is at atan(tan 7 / cos 80), 35.3 degrees down.
    for (const Bearing& at : {Bearing{0, -35}, {0, -5}, {70, -10}})
      EXPECT_TRUE(field.contains(direction_of(at)));
    for (const Bearing& at : {Bearing{0, -36}, {0, -4.5}, {180, 20}})
      EXPECT_FALSE(field.contains(direction_of(at)));
    EXPECT_NEAR(kernels::degrees(field.distance_to_edge(direction_of({0, -40}))), 4.7, 0.1);
  }
  EXPECT_NEAR(turned_to(rig, {10, 0, 0}).field[0].yaw, -90, 1e-9);
  Scratch folder;
  run_program({"seamline", "check", folder.write("rig.json", to_json(rig)), "--picture",
               folder / "field.png"});
  rig.field.clear();
  run_program({"seamline", "check", folder.write("rig.json", to_json(rig)), "--picture",
               folder / "none.png"});
  EXPECT_GT(read_file(folder / "field.png").size(), read_file(folder / "none.png").size() + 500);
  EXPECT_ERROR(with_field("[[0, 0], [10, 0]]"), "the field needs from 3 to 64 corners");
  EXPECT_ERROR(with_field("[[0, 0], [10, 0], [20, 0]]"), "one line");
  EXPECT_ERROR(with_field("[[0, 0], [0, 0], [20, -5]]"), "corners 0 and 1 are the same");
  EXPECT_ERROR(with_field("[[0, 0], [9, 0], [0, -9], [8, -9]]"), "sides cross");
  EXPECT_ERROR(with_field("[[0, 0], [9, 0], [0, -99]]"), "within 360 and 90");
}

}  // namespace
}  // namespace seamline::test::follow
