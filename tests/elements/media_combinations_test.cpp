// One clip, written in many ways at random, and read as FFmpeg reads it.
#include <iostream>
#include <random>
#include <set>

#include "tests/elements/harness.h"
#include "tests/elements/numbered_clip.h"

namespace seamline::test {
namespace {

using Words = std::vector<std::string>;

struct VideoCoding {
  Words containers;
  Words options;
  Words pixel_formats;
  bool has_range = true;  ///< Whether its range can be chosen.
};

const std::vector<VideoCoding> video_codings{
    {{"mp4", "mov", "mkv", "ts", "flv"},
     {"libx264 -preset ultrafast -crf 8 -bf 2 -g 12", "libx264 -preset ultrafast -crf 8"},
     {"yuv420p", "yuv420p", "yuv422p", "yuv444p", "yuv420p10le", "yuv422p10le", "yuv444p10le"}},
    {{"mp4", "mov", "mkv", "ts"},
     {"libx265 -preset ultrafast -crf 8 -x265-params log-level=none:pools=none",
      "libx265 -preset ultrafast -crf 8 -x265-params log-level=none:pools=none:vui-timing-info=0"},
     {"yuv420p", "yuv420p10le", "yuv422p10le", "yuv444p", "yuv420p12le"}},
    {{"webm", "mkv", "mp4"},
     {"libvpx-vp9 -deadline realtime -cpu-used 8 -crf 8 -b:v 0"},
     {"yuv420p", "yuv444p", "yuv420p10le"}},
    {{"mov"}, {"prores_ks"}, {"yuv422p10le"}, false},
    {{"mkv"}, {"ffv1"}, {"yuv420p", "yuv422p10le", "yuv444p10le"}},
    {{"avi", "mov", "mkv"}, {"mjpeg -q:v 1"}, {"yuvj420p", "yuvj422p", "yuvj444p"}, false},
    {{"ts", "mkv"}, {"mpeg2video -q:v 1 -bf 2"}, {"yuv420p", "yuv422p"}, false},
    {{"avi", "mp4"}, {"mpeg4 -q:v 1"}, {"yuv420p"}, false}};

Words sound_codings(const std::string& container) {
  if (container == "webm") return {"libopus", "libvorbis -ac 2"};
  if (container == "mov") {
    return {"aac", "pcm_s16le -ac 4", "pcm_s24le -ac 2", "pcm_f32le", "pcm_s32le", "alac"};
  }
  if (container == "mkv") return {"aac -ac 6", "flac", "libopus", "pcm_s16le", "ac3"};
  if (container == "avi") return {"pcm_s16le"};
  if (container == "flv") return {"aac -ar 44100"};
  return {"aac", "aac -ac 2 -ar 44100", "ac3"};
}

class Combinations {
 public:
  explicit Combinations(unsigned seed) : random_(seed) {}

  /// The container, and how to write the clip in it.
  std::pair<std::string, ClipRecipe> next() {
    // H.264 and H.265 are what cameras write, so they come more often.
    const VideoCoding& video =
        video_codings[one_in(2) ? random_() % 2 : random_() % video_codings.size()];
    const std::string container = pick(video.containers);
    ClipRecipe recipe{"-c:v " + pick(video.options) + " -pix_fmt " + pick(video.pixel_formats)};
    recipe.rate = pick({"24000/1001", "24", "25", "30000/1001", "30", "50", "60000/1001", "60"});
    std::string filters = "scale=flags=accurate_rnd";
    if (video.has_range && one_in(2)) {
      filters += ":out_range=pc";
      recipe.options += " -color_range pc";
    }
    if (video.has_range && one_in(2)) {
      const bool wide = one_in(2);
      filters += wide ? ":out_color_matrix=bt2020" : ":out_color_matrix=bt709";
      recipe.options += wide ? " -colorspace bt2020nc -color_primaries bt2020 -color_trc " +
                                   pick({"arib-std-b67", "smpte2084", "bt709"})
                             : " -colorspace bt709 -color_primaries bt709 -color_trc bt709";
    }
    // AVI has no timestamps.
    const bool is_timed = container != "avi";
    if (is_timed && one_in(4)) filters += ",select='not(between(n,8,11))'";
    recipe.options += " -vf " + filters;
    if (is_timed && one_in(3))
      recipe.options += " -output_ts_offset " + pick({"0.5", "10", "3600"});
    if (one_in(4)) return {container, recipe};

    recipe.options += " -c:a " + pick(sound_codings(container));
    recipe.sound_seconds = one_in(2) ? 0.8 : 2;
    if (is_timed && one_in(3)) (one_in(2) ? recipe.picture_delay : recipe.sound_delay) = 0.3;
    return {container, recipe};
  }

 private:
  bool one_in(unsigned count) { return random_() % count == 0; }
  std::string pick(const Words& words) { return words[random_() % words.size()]; }

  std::mt19937 random_;
};

/// SEAMLINE_SEED tries other combinations.
void read_combinations(unsigned part) {
  constexpr std::size_t count = 36;
  const char* seed = g_getenv("SEAMLINE_SEED");
  Combinations combinations(2 * (seed != nullptr ? std::stoul(seed) : 0) + part);
  const Scratch scratch;
  std::set<std::string> tried;
  int faults = 0;
  while (tried.size() < count) {
    const auto [container, recipe] = combinations.next();
    const std::string name = container + " at " + recipe.rate + " fps, with delays of " +
                             std::to_string(recipe.picture_delay) + " and " +
                             std::to_string(recipe.sound_delay) + " s: " + recipe.options;
    if (!tried.insert(name).second) continue;
    const fs::path file = write_clip(scratch / ("clip." + container), recipe);
    std::string fault;
    try {
      fault = difference(read_with_stitchsrc(file), read_with_ffmpeg(file));
    } catch (const std::exception& error) {
      fault = error.what();
    }
    if (fault.empty()) continue;
    std::cout << name << "\n    " << fault << '\n' << std::flush;
    ++faults;
  }
  fail_unless_equals_int(faults, 0);
}

// Two suites, so that they run side by side.
BACKEND_TEST(media_combinations_1, come_out_as_ffmpeg_decodes_them, needs_clips()) {
  read_combinations(0);
}

BACKEND_TEST(media_combinations_2, come_out_as_ffmpeg_decodes_them, needs_clips()) {
  read_combinations(1);
}

}  // namespace
}  // namespace seamline::test
