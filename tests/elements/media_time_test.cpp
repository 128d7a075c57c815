// Rates, pauses, cuts and audio sync, in files as cameras and editors write them.
#include <sys/stat.h>

#include <algorithm>
#include <cmath>

#include "gst/input/frame_rate.h"
#include "tests/elements/harness.h"
#include "tests/elements/media_server.h"
#include "tests/elements/numbered_clip.h"

namespace seamline::test {
namespace {

/// 8 s with sound, and a key frame after 128 frames.
fs::path write_long_clip(const Scratch& scratch) {
  return write_clip(
      scratch / "long.mp4",
      {.options = h264_420 + "-g 128 -sc_threshold 0", .frames = 240, .sound_seconds = 8});
}

PLAIN_TEST(media_time, a_rate_is_the_usual_step_however_it_was_rounded) {
  const std::vector<gst::FrameRate> rates{{24000, 1001}, {24, 1}, {25, 2},       {30000, 1001},
                                          {30, 1},       {1, 30}, {60000, 1001}, {240, 1}};
  for (const gst::FrameRate rate : rates) {
    for (const std::int64_t tick : {1, 11111, 1000000}) {
      std::vector<std::int64_t> times;
      for (int n = 600; n > 0; --n) {
        const double time = 1e9 * n / rate.per_second();
        if (n % 250 > 9) times.push_back(std::llround(time / tick) * tick);
      }
      const gst::FrameRate found = gst::usual_rate(times, {50, 1});
      fail_unless(found.frames == rate.frames && found.seconds == rate.seconds, "%d/%d gave %d/%d",
                  rate.frames, rate.seconds, found.frames, found.seconds);
    }
  }
}

BACKEND_TEST(media_time, headers_with_no_rate_or_a_wrong_one_do_not_count, needs_clips()) {
  const Scratch scratch;
  const fs::path bare =
      write_clip(scratch / "bare.ts", {quick_h265 + "-pix_fmt yuv420p", "60", 60});
  fail_unless(expect_read_as_by_ffmpeg(bare).numbers() == counted(0, 60));
  const fs::path wrong =
      write_clip(scratch / "wrong.ts", {h264_420 + "-bsf:v h264_metadata=tick_rate=20", "50", 50});
  fail_unless(expect_read_as_by_ffmpeg(wrong).rate == 50);
}

BACKEND_TEST(media_time, a_frame_is_held_until_the_next, needs_clips()) {
  const Scratch scratch;
  for (const char* container : {"mp4", "mkv", "ts", "flv"}) {
    for (const char* kept :
         {"not(between(n,100,109))", "lt(t,2)+gte(t,4)+not(mod(n,30))", "not(between(t,2,4.5))"}) {
      const Reading read = expect_read_as_by_ffmpeg(
          write_clip(scratch / (std::string("holes.") + container),
                     {h264_420 + "-c:a aac -vf select='" + kept + "'", "30", 180, 6}));
      fail_unless(read.rate == 30 && read.frames.size() == 180, "%s %s", container, kept);
    }
  }
}

BACKEND_TEST(media_time, a_cut_with_an_edit_list_has_all_its_frames_and_sound, needs_clips()) {
  const Scratch scratch;
  const fs::path whole = write_long_clip(scratch);
  const fs::path cut = run_ffmpeg("-ss 3 -i INPUT -c copy", scratch / "cut.mp4", whole);
  const Reading read = expect_read_as_by_ffmpeg(cut);
  fail_unless(read.numbers() == counted(90, 150));
  fail_unless(std::abs(read.sound_seconds - 5) < 0.01);
  expect_read_as_by_ffmpeg(run_ffmpeg("-ss 0.21 -i INPUT -c copy", scratch / "cut.mov", whole));

  // Through a pipe, the header comes in pieces.
  const fs::path pipe = scratch / "pipe";
  fail_unless_equals_int(mkfifo(pipe.c_str(), 0600), 0);
  const Process writer(
      {"cp", run_ffmpeg("-ss 3 -i INPUT -c copy -movflags faststart", cut, whole), pipe},
      scratch / "log");
  assert_text(difference(read_with_stitchsrc(pipe), read_with_ffmpeg(cut)), "");
}

BACKEND_TEST(media_time, later_parts_of_a_recording_start_at_their_first_frame, needs_clips()) {
  const Scratch scratch;
  const fs::path whole = write_long_clip(scratch);
  for (const std::string container : {"mkv", "mp4", "ts"}) {
    run_ffmpeg("-i INPUT -c copy -f segment -segment_time 4", scratch / ("part%d." + container),
               whole);
    fail_unless(expect_read_as_by_ffmpeg(scratch / ("part1." + container)).numbers() ==
                counted(128, 112));
  }
}

BACKEND_TEST(media_time, sound_may_start_and_end_long_before_or_after_the_picture, needs_clips()) {
  const Scratch scratch;
  for (const std::string container : {"mp4", "mkv", "ts"}) {
    const fs::path file = scratch / ("clip." + container);
    const std::string options = h264_420 + "-c:a aac";
    expect_read_as_by_ffmpeg(write_clip(file, {.options = options, .sound_seconds = 8}));
    expect_read_as_by_ffmpeg(
        write_clip(file, {.options = options, .sound_seconds = 3, .picture_delay = 2}));
    expect_read_as_by_ffmpeg(write_clip(
        file, {.options = options, .frames = 120, .sound_seconds = 1, .sound_delay = 2}));
  }
}

BACKEND_TEST(media_time, frames_that_an_avi_has_dropped_stay_holes, needs_clips()) {
  const Scratch scratch;
  std::vector<int> wanted = counted(0, 30);
  std::fill_n(wanted.begin() + 10, 5, 9);
  for (const std::string& codec :
       {h264_420 + "-bf 0", h264_420 + "-bf 2", std::string("-c:v mpeg4 -q:v 1"),
        std::string("-c:v mpeg4 -q:v 1 -bf 2"), std::string("-c:v mjpeg -q:v 1")}) {
    const std::vector<int> numbers =
        read_with_stitchsrc(write_clip(scratch / "holed.avi",
                                       {codec + " -g 20 -vf select='not(between(n,10,14))'"}))
            .numbers();
    // With B-frames, the file does not say exactly where the hole is.
    const bool is_exact = !codec.ends_with("-bf 2");
    fail_unless(is_exact ? numbers == wanted : numbers.size() == 30 && numbers[20] == 20,
                "%s gives %zu frames", codec.c_str(), numbers.size());
  }
}

BACKEND_TEST(media_time, frames_with_few_timestamps_or_none_are_all_kept, needs_clips()) {
  const Scratch scratch;
  for (const auto& [name, options] : {std::pair<std::string, std::string>("h264.avi", h264_420),
                                      {"mpeg4.avi", "-c:v mpeg4 -q:v 1 -bf 2"},
                                      {"program.mpg", "-c:v mpeg2video -q:v 1 -bf 2"},
                                      {"bare.h264", h264_420},
                                      {"bare.mjpeg", "-q:v 1"},
                                      {"fragments.mp4", h264_420 + "-g 8 -movflags frag_keyframe"},
                                      {"unedited.mp4", h264_420 + "-use_editlist 0"},
                                      {"screen.mov", "-c:v qtrle"},
                                      {"screen.flv", "-c:v flashsv"},
                                      {"animated.gif", "-vf settb=1/25,setpts=N -r 25"},
                                      {"list.m3u8", h264_420 + "-g 8 -hls_time 0.2"}}) {
    const Reading read = read_with_stitchsrc(write_clip(scratch / name, {options}));
    fail_unless(read.numbers() == counted(0, 30), "%s has %zu", name.c_str(), read.frames.size());
  }
}

PLAIN_TEST(media_time, b_frames_that_are_stamped_in_decoding_order_are_shown_in_their_own,
           needs_clips()) {
  const Scratch scratch;
  const fs::path bare = write_clip(scratch / "bare.h264", {h264_420 + "-g 25", "30", 90});
  const fs::path copied =
      run_ffmpeg("-r 30 -i INPUT -c copy -use_editlist 0", scratch / "copied.mp4", bare);
  for (const fs::path& file :
       {copied, run_ffmpeg("-i INPUT -c copy", scratch / "copied.mkv", copied),
        run_ffmpeg(
            "-r 30 -i INPUT -c copy -use_editlist 0", scratch / "h265.mp4",
            write_clip(scratch / "bare.hevc", {quick_h265 + "-pix_fmt yuv420p -g 25", "30", 90})),
        write_clip(scratch / "written.mxf", {h264_420 + "-g 25", "30", 90})}) {
    fail_unless(read_with_stitchsrc(file).numbers() == counted(0, 90), "%s",
                file.filename().c_str());
  }
}

PLAIN_TEST(media_sound, raw_sound_of_any_layout_and_byte_order_is_heard, needs_clips()) {
  const Scratch scratch;
  for (const char* coding :
       {"pcm_s16le -ac 4", "pcm_f32le", "pcm_f32be", "pcm_s32le", "pcm_f64le", "pcm_s24le -ac 2"}) {
    const Reading read = expect_read_as_by_ffmpeg(write_clip(
        scratch / "clip.mov", {.options = h264_420 + "-c:a " + coding, .sound_seconds = 1}));
    fail_unless(std::abs(read.beep.value_or(0) - 0.4) < 0.01, "%s", coding);
  }
}

PLAIN_TEST(media_sound, a_camcorders_pcm_is_in_step_with_its_picture, needs_clips()) {
  const Scratch scratch;
  expect_read_as_by_ffmpeg(write_clip(
      scratch / "00001.m2ts", {.options = h264_420 + "-c:a pcm_bluray -ac 2", .sound_seconds = 1}));
}

PLAIN_TEST(media_sound, flac_is_in_step_when_ffmpegs_plugin_decodes_it, needs_clips(),
           needs_element("avdec_flac")) {
  if (const auto first_choice = adopt(gst_element_factory_find("flacdec")))
    gst_plugin_feature_set_rank(GST_PLUGIN_FEATURE(first_choice.get()), GST_RANK_NONE);
  const Scratch scratch;
  const fs::path whole = write_clip(scratch / "whole.mkv",
                                    {.options = h264_420 + "-g 6 -c:a flac", .sound_seconds = 1});
  const Reading judge = read_with_ffmpeg(whole);
  // Each chapter brings the headers again, and the beep is in the second.
  create_directory(scratch / "card");
  run_ffmpeg(
      "-i INPUT -c copy -f segment -segment_times 0.15 -segment_start_number 1 -reset_timestamps 1",
      scratch / "card/GX%02d0107.mkv", whole);
  for (const fs::path& recording : {whole, scratch / "card"}) {
    const Reading read = read_with_stitchsrc(recording);
    assert_text(difference(read, judge), "");
    fail_unless_equals_int(read.sound.size(), judge.sound.size());
  }
}

}  // namespace
}  // namespace seamline::test
