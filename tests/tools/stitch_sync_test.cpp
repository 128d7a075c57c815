// `seamline stitch --sync`, on cameras that were started by hand and have clocks of their own.
#include <fstream>
#include <iostream>
#include <numeric>
#include <random>

#include "tests/elements/numbered_clip.h"
#include "tests/tools/shoot.h"

namespace seamline::test {
namespace {

/// Two cameras side by side, each of which fills half of a 64x16 picture.
constexpr const char* halves_rig =
    "p f2 w64 h16 v180\ni w32 h16 f4 v90 y-45\ni w32 h16 f4 v90 y45\n";

/// A match, whose pictures show the number of the true moment's frame and whose sound is a crowd.
class Match {
 public:
  static constexpr int sample_rate = 8000;
  static constexpr int bits = 16;

  Match(double seconds, int fps, unsigned seed = 1)
      : fps_(fps), crowd_(static_cast<std::size_t>((seconds + 5) * sample_rate)) {
    std::mt19937 random(seed);
    for (float& sample : crowd_) sample = static_cast<float>(random() % 2001) / 4000 - 0.25F;
  }

  /// A folder of chapters, cut at those seconds. `ppm` is how fast the camera's clock runs.
  fs::path film(const std::string& name, double start, double seconds, double ppm,
                const std::string& cuts) {
    const auto true_time = [&](double own) { return start + own / (1 + 1e-6 * ppm); };
    std::string pictures;
    for (int frame = 0; frame < seconds * fps_; ++frame) {
      const auto number = std::lround(true_time(1.0 * frame / fps_) * fps_);
      for (int i = 0; i < 32 * 16; ++i) pictures += (number >> i % 32 / 2 & 1) != 0 ? '\xFF' : '\0';
    }
    std::vector<float> sound(static_cast<std::size_t>(seconds * sample_rate));
    std::mt19937 wind(100 + name.size());
    for (std::size_t i = 0; i < sound.size(); ++i) {
      sound[i] = crowd_[std::lround(true_time(1.0 * i / sample_rate) * sample_rate)] +
                 static_cast<float>(wind() % 2001) / 4000 - 0.25F;
    }
    create_directory(scratch / name);
    judged({"ffmpeg",
            "-v",
            "error",
            "-f",
            "rawvideo",
            "-pix_fmt",
            "gray",
            "-s",
            "32x16",
            "-r",
            std::to_string(fps_),
            "-i",
            scratch.write("pictures", pictures),
            "-f",
            "f32le",
            "-ar",
            std::to_string(sample_rate),
            "-i",
            scratch.write("sound", std::string(reinterpret_cast<const char*>(sound.data()),
                                               4 * sound.size())),
            "-c:v",
            "libx264",
            "-preset",
            "ultrafast",
            "-qp",
            "4",
            "-g",
            std::to_string(fps_),
            "-pix_fmt",
            "yuv420p",
            "-c:a",
            "pcm_s16le",
            "-f",
            "segment",
            "-segment_times",
            cuts,
            "-segment_start_number",
            "1",
            "-reset_timestamps",
            "1",
            scratch / name / "GX%02d0001.mov"});
    return scratch / name;
  }

  Finished stitch(const Words& words) {
    return run_program(Words{"seamline", "stitch", "--backend", "cpu", "--rig",
                             scratch.write("rig.pto", halves_rig), "--sync", "--set", "blend=none",
                             "--set", "exposure=off", "--encoder", "x264enc", "--set",
                             "encoder::speed-preset=ultrafast", "--quality", "100", "-o",
                             scratch / "out.mov"} +
                       words);
  }

  /// The number that each half shows in each frame of the output.
  [[nodiscard]] std::vector<std::array<int, 2>> shown() const {
    const std::string rows = judged({"ffmpeg", "-v", "error", "-i", scratch / "out.mov", "-vf",
                                     "scale=32:1:flags=area,format=gray", "-f", "rawvideo", "-"});
    std::vector<std::array<int, 2>> numbers(rows.size() / 32);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (static_cast<unsigned char>(rows[i]) > 128)
        numbers[i / 32][i % 32 / bits] |= 1 << i % bits;
    }
    return numbers;
  }

  /// The seconds by which the output's sound is late at a time, if its 0 is the true time `origin`.
  [[nodiscard]] double lateness(const std::vector<float>& heard, double time, double origin) const {
    const auto likeness = [&](int lag) {
      const float* truth = &crowd_[std::lround((time + origin) * sample_rate)];
      return std::inner_product(truth, truth + 2000,
                                &heard.at(std::lround(time * sample_rate) + lag), 0.0);
    };
    std::vector<int> lags(1601);
    std::iota(lags.begin(), lags.end(), -800);
    return 1.0 * std::ranges::max(lags, {}, likeness) / sample_rate;
  }

  Scratch scratch;

 private:
  int fps_;
  std::vector<float> crowd_;
};

// $SEAMLINE_MATCH_MINUTES=90 runs a whole match, with clocks 50 ppm apart. By default a short one
// drifts as far in frames of its own: more than one.
PLAIN_TEST(stitch_sync, cameras_stay_on_one_frame_though_their_clocks_drift, needs_clips(),
           needs_ffmpeg_and_x264()) {
  const char* minutes = g_getenv("SEAMLINE_MATCH_MINUTES");
  const int seconds = minutes != nullptr ? 60 * std::stoi(minutes) : 300;
  const double ppm = minutes != nullptr ? 50 : 250;
  const int fps = minutes != nullptr ? 10 : 20;
  Match match(seconds, fps);
  const auto cuts = [&](double first, double second) {
    return std::to_string(static_cast<int>(first * seconds)) + "," +
           std::to_string(static_cast<int>(second * seconds));
  };
  const Finished run = match.stitch({match.film("left", 1.5, seconds - 1.5, 0, cuts(0.3, 0.8)),
                                     match.film("right", 0, seconds, ppm, cuts(0.45, 0.6))});
  fail_unless(run.status == 0, "%s", run.err.c_str());
  assert_contains(run.err, "starts 1.500 s earlier, and its clock is ");
  assert_contains(run.err, " ppm faster");

  const auto shown = match.shown();
  fail_unless(std::abs(std::ssize(shown) - seconds * fps) <= 1, "%zu frames", shown.size());
  // Where the drift has put a camera half way between two frames, either is as near.
  int ties = 0;
  for (int frame = 3 * fps / 2; frame < (seconds - 1) * fps; ++frame) {
    fail_unless(shown[frame][0] == frame && std::abs(shown[frame][1] - frame) <= 1,
                "frame %d shows %d and %d", frame, shown[frame][0], shown[frame][1]);
    if (shown[frame][1] == frame) continue;
    const double phase = std::fmod(frame * 1e-6 * ppm, 1);
    fail_unless(std::abs(phase - 0.5) < 0.05, "frame %d shows %d", frame, shown[frame][1]);
    ++ties;
  }
  const std::vector<float> heard = sound_of(match.scratch / "out.mov", Match::sample_rate);
  double worst = 0;
  for (const double share : {0.02, 0.4, 0.7, 0.98})
    worst = std::max(worst, std::abs(match.lateness(heard, share * seconds, 0)));
  std::cout << "figure: " << seconds << " s at " << ppm << " ppm: " << ties << " ties in "
            << shown.size() << " frames, and sound within " << 1e3 * worst << " ms\n";
  fail_unless(worst < 0.005, "%g s", worst);
}

PLAIN_TEST(stitch_sync, a_clap_is_enough_and_outweighs_the_rig, needs_ffmpeg_and_x264()) {
  Shoot shoot;
  shoot.cameras[0] = record_clap(shoot.folder / "late.mkv", 12, true);
  shoot.rig = shoot.folder.write("rig.json", sphere_rig(R"(, "time_offset": 1)"));
  assert_contains(shoot.stitch("out.mp4", {"--sync"}).err, "starts 0.320 s earlier");
  expect_clap_at(shoot.folder / "out.mp4", 20);
}

PLAIN_TEST(stitch_sync, fails_unless_it_is_sure, needs_clips(), needs_ffmpeg_and_x264()) {
  Match match(60, 5);
  Match other(60, 5, 2);
  const fs::path left = match.film("left", 0, 60, 0, "30");
  const auto expect_refusal = [&](const fs::path& right, const char* reason) {
    const Finished run = match.stitch({left, right});
    assert_contains(run.err, reason);
    fail_unless(run.status == 1 && !exists(match.scratch / "out.mov"));
  };
  expect_refusal(other.film("elsewhere", 0, 60, 0, "30"), "cannot be matched");
  match.film("before", 0, 40, 0, "99");
  match.film("after", 41, 19, 0, "99");
  expect_refusal(match.scratch.write("paused.m3u", "before/GX010001.mov\nafter/GX010001.mov\n"),
                 "paused or cut");
  expect_refusal(write_clip(match.scratch / "mute.mkv", {}), "has no audio");
}

}  // namespace
}  // namespace seamline::test
