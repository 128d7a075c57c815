// Layouts and codings of audio, in files as cameras and editors write them.
#include <cmath>

#include "tests/elements/harness.h"
#include "tests/elements/numbered_clip.h"

namespace seamline::test {
namespace {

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
