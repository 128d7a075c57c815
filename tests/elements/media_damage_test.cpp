// Files that are cut off, damaged or of a kind that cannot be read.
#include <gst/app/gstappsink.h>
#include <sched.h>

#include "tests/elements/harness.h"
#include "tests/elements/numbered_clip.h"

namespace seamline::test {
namespace {

PLAIN_TEST(media_damage, a_file_that_was_cut_off_gives_its_frames_and_then_an_error,
           needs_clips()) {
  Scratch scratch;
  for (const auto& [name, options] :
       {std::pair<std::string, std::string>("a.mp4", "-movflags faststart"),
        {"b.mkv", ""},
        {"c.avi", ""},
        {"d.flv", "-ar 44100"}}) {
    const std::string whole = read_file(
        write_clip(scratch / name, {(h264_420 + "-g 1 -c:a aac ").append(options), "30", 120, 4}));
    ClipPipeline pipeline(scratch.write(name, whole.substr(0, whole.size() * 2 / 3)));
    assert_contains(pipeline.only_error(), name + "): It is truncated");
    int frames = 0;
    GstAppSink* sink = GST_APP_SINK(pipeline.element("out"));
    while (adopt(gst_app_sink_pull_sample(sink))) ++frames;
    fail_unless(frames > 60 && frames < 90, "%s gave %d frames", name.c_str(), frames);
  }
}

PLAIN_TEST(media_damage, what_gstreamer_would_misread_is_an_error_that_names_it, needs_clips()) {
  const Scratch scratch;
  for (const auto& [file, words] :
       {std::pair<fs::path, std::string>(write_clip(scratch / "a.png", {"-f apng", "30", 3}),
                                         "animated PNG"),
        {write_clip(scratch / "b.webp", {"-c:v libwebp_anim", "30", 3}), "animated WebP"},
        {write_clip(scratch / "c.avif", {"-cpu-used 8", "30", 1}), "AVIF"},
        {write_clip(scratch / "d.dpx", {"", "30", 1}), "DPX"},
        {write_clip(scratch / "e.avi", {"-c:v rawvideo -pix_fmt pal8", "30", 3}), "palette"}}) {
    assert_contains(ClipPipeline(file).only_error(), words);
  }
}

PLAIN_TEST(media_damage, what_holds_no_whole_picture_is_an_error_that_says_so, needs_clips()) {
  Scratch scratch;
  const auto half_of = [&](const std::string& name) {
    const std::string whole = read_file(write_clip(scratch / name, {"", "30", 1}));
    return scratch.write(name, whole.substr(0, whole.size() * 3 / 4));
  };
  for (const auto& [file, words] :
       {std::pair<fs::path, std::string>(half_of("a.jpg"), "truncated"),
        {half_of("b.png"), "truncated"},
        {half_of("c.tif"), "damaged"},
        {write_clip(scratch / "f.mkv", {"-c:v ffv1 -pix_fmt yuv444p14le", "30", 3}), "no decoder"},
        {write_clip(scratch / "g.mkv", {"-c:v libx265 -pix_fmt gray12le", "30", 3}), "no decoder"},
        {scratch.write("d.mp4", ""), "It is empty"},
        {scratch / "", "It holds 3 recordings"},
        {run_ffmpeg("-f lavfi -i sine=d=1", scratch / "e.m4a"), "It has no video"}}) {
    assert_contains(ClipPipeline(file).only_error(), words);
  }
}

PLAIN_TEST(media_damage, a_movie_with_no_index_is_an_error_however_soon_its_demuxer_gives_up,
           needs_clips()) {
  Scratch scratch;
  const fs::path file = write_clip(scratch / "a.mp4", {h264_420});
  resize_file(file, file_size(file) / 2);
  // On one processor, the demuxer's thread often ends before the one that started it goes on.
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  fail_unless(sched_setaffinity(0, sizeof one, &one) == 0);
  for (int round = 0; round < 40; ++round) {
    std::string message;
    try {
      ClipPipeline(file).run();
    } catch (const std::runtime_error& error) {
      message = error.what();
    }
    assert_contains(message, "no playable streams");
  }
}

BACKEND_TEST(media_damage, a_recording_that_starts_between_key_frames_starts_with_the_next,
             needs_clips()) {
  const Scratch scratch;
  const fs::path whole = write_clip(scratch / "whole.mkv", {h264_420 + "-bf 0 -g 10"});
  const fs::path cut = run_ffmpeg("-i INPUT -ss 0.1 -c copy -copyinkf", scratch / "cut.mkv", whole);
  fail_unless(read_with_stitchsrc(cut).numbers() == counted(10, 20));
}

}  // namespace
}  // namespace seamline::test
