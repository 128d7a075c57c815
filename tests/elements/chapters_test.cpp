// A folder or a playlist is one recording.
#include <algorithm>
#include <numeric>

#include "gst/input/chapter_list.h"
#include "seamline/error.h"
#include "tests/elements/harness.h"
#include "tests/elements/numbered_clip.h"
#include "tests/elements/playback.h"

namespace seamline::test {
namespace {

/// The chapters' names, or the error.
std::string chapters_among(const std::vector<std::string>& names,
                           const std::string& playlist = "") {
  Scratch card;
  for (const std::string& name : names) {
    create_directories((card / name).parent_path());
    card.write(name, "");
  }
  try {
    std::string listed;
    for (const fs::path& file :
         gst::list_chapters(playlist.empty() ? card / "" : card.write("list.M3U", playlist))
             .files) {
      listed.append(listed.empty() ? "" : " ").append(file.filename());
    }
    return listed;
  } catch (const Error& error) {
    return error.what();
  }
}

PLAIN_TEST(chapters, are_ordered_as_their_makers_do_without_proxies) {
  assert_text(chapters_among({"GX020107.MP4", "GL010107.LRV", "GX010107.THM", "gx010107.mp4",
                              "._GX010107.MP4", "GOPR0108.JPG"}),
              "gx010107.mp4 GX020107.MP4");
  assert_text(chapters_among({"GP020107.MP4", "GOPR0107.MP4", "GP010107.MP4"}),
              "GOPR0107.MP4 GP010107.MP4 GP020107.MP4");
  assert_text(chapters_among({"DJI_0010.MP4", "DJI_0009.MP4", "DJI_0009.LRF"}),
              "DJI_0009.MP4 DJI_0010.MP4");
  assert_text(chapters_among({"DJI_0004_002.MP4", "DJI_0004_001.MP4"}),
              "DJI_0004_001.MP4 DJI_0004_002.MP4");
  assert_text(chapters_among({"VID_20240101_101010_00_013.insv", "VID_20240101_101010_00_012.insv",
                              "LRV_20240101_101010_11_012.insv"}),
              "VID_20240101_101010_00_012.insv VID_20240101_101010_00_013.insv");
  assert_text(chapters_among({"DCIM/101GOPRO/GH020001.MP4", "DCIM/100GOPRO/GH010001.MP4"}),
              "GH010001.MP4 GH020001.MP4");
  assert_text(chapters_among({"match.mov", "notes.txt"}), "match.mov");
}

PLAIN_TEST(chapters, of_several_recordings_or_with_a_gap_are_refused) {
  const std::string several = chapters_among({"GX010107.MP4", "GX020107.MP4", "GX010108.MP4"});
  assert_contains(several, "2 recordings: GX010107.MP4 to GX020107.MP4, GX010108.MP4");
  assert_contains(several, ".m3u");
  assert_contains(chapters_among({"cam0.mp4", "cam1.mp4"}), "2 recordings");
  assert_contains(chapters_among({"DJI_0001.MP4", "DJI_0003.MP4"}), "2 recordings");
  assert_contains(chapters_among({"GX010107.MP4", "GX030107.MP4"}),
                  "missing between GX010107.MP4 and GX030107.MP4");
  assert_contains(chapters_among({"notes.txt"}), "no video");
}

PLAIN_TEST(chapters, a_playlist_is_read_as_players_save_it) {
  const std::vector<std::string> files{"b b.mp4", "day/a.mp4"};
  assert_text(
      chapters_among(files, "\xEF\xBB\xBF#EXTM3U\r\n#EXTINF:1,B\r\n b b.mp4 \r\n\r\nday\\a.mp4"),
      "b b.mp4 a.mp4");
  assert_text(chapters_among(files, "\"b b.mp4\"\rday/a.mp4\r"), "b b.mp4 a.mp4");
  assert_text(chapters_among(files, "b%20b.mp4\n"), "b b.mp4");
  assert_contains(chapters_among(files, "day/a.mp4\n\nc.mp4\n"), "line 3 names no file: c.mp4");
  assert_contains(chapters_among(files, "#EXTM3U\n"), "no file");
}

/// Eight seconds with a beep in the first, and the same cut into a folder as a camera cuts.
struct Card {
  explicit Card(const std::string& extension,
                const std::string& codecs = "-c:v libx264 -pix_fmt yuv420p -c:a aac") {
    write_clip(whole = scratch / ("whole." + extension),
               {codecs + " -force_key_frames 0.5,1,1.7,3,6.5 -sc_threshold 0", "30", 240, 8});
    create_directory(folder);
    run_ffmpeg(
        "-i INPUT -c copy -f segment -segment_times 0.9,1.6,6.9 -segment_start_number 1 "
        "-reset_timestamps 1",
        folder / ("GX%02d0107." + extension), whole);
  }

  Scratch scratch;
  fs::path whole;
  fs::path folder = scratch / "card";
};

BACKEND_TEST(chapters, give_every_frame_and_all_the_sound_once, needs_clips()) {
  for (const auto& [extension, codecs] :
       {std::pair("mp4", "-c:v libx264 -bf 0 -pix_fmt yuv420p -c:a aac"),
        {"mov", "-c:v libx264 -bf 0 -pix_fmt yuv420p -c:a pcm_s16le"},
        {"mkv", "-c:v libx264 -pix_fmt yuv420p -c:a flac"},
        {"ts", "-c:v libx264 -pix_fmt yuv420p -c:a aac"}}) {
    const Card card(extension, codecs);
    assert_text(
        extension + difference(read_with_stitchsrc(card.folder), read_with_ffmpeg(card.whole)),
        extension);
  }
}

PLAIN_TEST(chapters, the_sound_that_a_cut_hides_is_heard_at_the_join, needs_clips()) {
  const Scratch scratch;
  create_directory(scratch / "card");
  for (const std::string coding : {"aac", "pcm_s16le"}) {
    const fs::path whole = run_ffmpeg(
        "-f lavfi -i color=s=160x96:r=5:d=3 -f lavfi -i "
        "aevalsrc=0.5*sin(300*t*t+900*t):s=8000:d=3 "
        "-c:v libx264 -g 5 -x264-params b-adapt=0 -c:a " +
            coding,
        scratch / "whole.mov");
    run_ffmpeg(
        "-i INPUT -c copy -f segment -segment_time 1 -segment_start_number 1 -reset_timestamps 1",
        scratch / "card/GX%02d0107.mov", whole);
    const std::vector<std::int16_t> heard = read_with_stitchsrc(scratch / "card").sound;
    const std::vector<std::int16_t> right = read_with_ffmpeg(whole).sound;
    // Whether the first chapter hides the encoder's run-in is the muxer's choice.
    const auto start_of = [](const std::vector<std::int16_t>& sound) {
      return std::ranges::find_if(sound, [](int value) { return value > 8000; });
    };
    constexpr int compared = 23800;
    fail_unless(heard.end() - start_of(heard) >= compared, "%s: %zu", coding.c_str(), heard.size());
    const auto wrong = std::mismatch(start_of(right), start_of(right) + compared, start_of(heard),
                                     [](int a, int b) { return std::abs(a - b) < 500; })
                           .first;
    fail_unless(wrong - start_of(right) == compared, "%s differs at sample %td", coding.c_str(),
                wrong - right.begin());
  }
}

BACKEND_TEST(chapters, that_were_encoded_apart_keep_their_sound_in_step, needs_clips()) {
  Scratch scratch;
  const std::string codecs = "-c:v libx264 -pix_fmt yuv420p -c:a aac";
  write_clip(scratch / "short sound.mp4", {codecs, "30", 20, 0.3});
  write_clip(scratch / "beep.mp4", {codecs, "30", 30, 1});
  const Reading read =
      read_with_stitchsrc(scratch.write("both.m3u", "short sound.mp4\nbeep.mp4\n"));
  std::vector<int> numbers(50);
  std::iota(numbers.begin(), numbers.begin() + 20, 0);
  std::iota(numbers.begin() + 20, numbers.end(), 0);
  fail_unless(read.numbers() == numbers, "%zu frames", read.frames.size());
  fail_unless(std::abs(read.beep.value_or(0) - (20 / 30.0 + 0.4)) < 0.003, "%g",
              read.beep.value_or(0));
}

void expect_seeks_to_land(const Card& card) {
  ClipPipeline pipeline(card.folder, "max-buffers=2 s.audio ! fakesink");
  pipeline.pull();
  gint64 length = 0;
  gst_element_query_duration(pipeline.element("s"), GST_FORMAT_TIME, &length);
  fail_unless(std::abs(1e-9 * length - 8) < 0.002, "%g s", 1e-9 * length);
  const std::vector<std::pair<int, int>> parts{{45, 60}, {0, 10}, {30, 40}, {225, 240}, {51, 240}};
  for (const auto& [from, end] : parts) {
    fail_unless(gst_element_seek(pipeline.get(), 1, GST_FORMAT_TIME,
                                 GstSeekFlags(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE),
                                 GST_SEEK_TYPE_SET, from * GST_SECOND / 30, GST_SEEK_TYPE_SET,
                                 end * GST_SECOND / 30));
    const std::vector<Sample> frames = pipeline.pull_all();
    fail_unless_equals_int(frames.size(), end - from);
    for (int i = from; i < end; ++i) fail_unless_equals_int(frame_in(frames[i - from]).number, i);
  }
}

BACKEND_TEST(chapters, a_seek_lands_in_any_and_plays_on_through_the_rest, needs_clips()) {
  expect_seeks_to_land(Card("mp4"));
  expect_seeks_to_land(Card("mkv", "-c:v libx264 -bf 0 -pix_fmt yuv420p -c:a pcm_s16le"));
}

PLAIN_TEST(chapters, the_command_starts_late_names_a_broken_one_and_replaces_none, needs_clips(),
           needs_element("x264enc")) {
  Card card("mp4");
  const std::string rig = card.scratch.write("rig", clip_rig);
  const auto stitch = [&](const fs::path& output) {
    return run_program(
        {"seamline", "stitch", "--rig", rig, card.folder, "--start", "1.5", "-o", output});
  };
  const Finished late = stitch(card.scratch / "out.mp4");
  fail_unless(late.status == 0, "%s", late.err.c_str());
  const std::vector<int> numbers = read_with_ffmpeg(card.scratch / "out.mp4").numbers();
  fail_unless(numbers.size() == 195 && numbers[0] == 45 && numbers.back() == 239);

  const fs::path second = card.folder / "GX020107.mp4";
  assert_contains(stitch(second).err, "GX020107.mp4 is also the output");
  resize_file(second, file_size(second) / 2);
  assert_contains(stitch(card.scratch / "out.mp4").err, "Its chapter GX020107.mp4 fails");
}

PLAIN_TEST(chapters, djis_numbers_are_one_recording_only_if_their_dates_agree, needs_clips()) {
  const Scratch card;
  const auto film = [&](const char* name, const std::string& time) {
    write_clip(card / name,
               {"-c:v libx264 -pix_fmt yuv420p -metadata creation_time=2024-05-01T" + time + "Z"});
  };
  film("DJI_0001.MP4", "10:00:00");
  film("DJI_0002.MP4", "10:00:01");
  fail_unless_equals_int(read_with_stitchsrc(card / "").frames.size(), 60);
  film("DJI_0003.MP4", "10:20:00");
  Pipeline pipeline("stitchsrc name=s ! fakesink");
  set_clip(pipeline, card / "");
  assert_contains(pipeline.only_error(),
                  "2 recordings: DJI_0001.MP4 to DJI_0002.MP4, DJI_0003.MP4");
}

}  // namespace
}  // namespace seamline::test
