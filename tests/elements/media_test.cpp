// Files as cameras and editors write them. Each is read as a player reads it.
#include <gst/app/gstappsink.h>
#include <sched.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gst/input/frame_rate.h"
#include "gst/input/reader.h"
#include "gst/input/uris.h"
#include "tests/elements/harness.h"
#include "tests/elements/media_server.h"
#include "tests/elements/numbered_clip.h"

namespace seamline::test {
namespace {

const std::string quick_h264 = "-c:v libx264 -preset ultrafast -crf 8 -bf 2 ";
const std::string h264_420 = quick_h264 + "-pix_fmt yuv420p ";
const std::string quick_h265 =
    "-c:v libx265 -preset ultrafast -crf 8 -x265-params log-level=none:vui-timing-info=0 ";

/// 8 s with sound, and a key frame after 128 frames.
fs::path write_long_clip(const Scratch& scratch) {
  return write_clip(
      scratch / "long.mp4",
      {.options = h264_420 + "-g 128 -sc_threshold 0", .frames = 240, .sound_seconds = 8});
}

std::vector<int> counted(int first, int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// Opens a file with stitchsrc, for RGBA frames from the appsink `out`.
struct ClipPipeline : Pipeline {
  explicit ClipPipeline(const std::string& location, const std::string& more = "")
      : Pipeline("stitchsrc name=s ! video/x-raw,format=RGBA ! appsink name=out sync=false " +
                 more) {
    set("s", "rig-data", clip_rig);
    gst::set_uris(element("s"), {location});
  }
};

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

BACKEND_TEST(media_time, a_seek_counts_from_the_first_frame, needs_clips()) {
  const Scratch scratch;
  for (const std::string container : {"mkv", "mp4"}) {
    ClipPipeline pipeline(write_clip(scratch / ("late." + container),
                                     {h264_420 + "-g 15 -output_ts_offset 10", "30", 90, 3}));
    fail_unless_equals_int(frame_in(pipeline.pull()).number, 0);
    gint64 duration = 0;
    fail_unless(gst_element_query_duration(pipeline.get(), GST_FORMAT_TIME, &duration));
    fail_unless(std::abs(1e-9 * duration - 3) < 0.1, "%s lasts %f s", container.c_str(),
                1e-9 * duration);
    fail_unless(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME,
                                        GstSeekFlags(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE),
                                        1700 * GST_MSECOND));
    const std::vector<Sample> rest = pipeline.pull_all();
    fail_unless_equals_int(frame_in(rest.at(0)).number, 51);
    fail_unless_equals_int(rest.size(), 39);
  }
}

/// Each seek must give what playing through gives from that frame on.
void expect_seeks_as_played(const fs::path& file, const std::vector<int>& played) {
  ClipPipeline pipeline(file, "max-buffers=2 s.audio ! fakesink");
  pipeline.pull();
  const int count = static_cast<int>(played.size());
  for (const int from : {count - 50, count / 2, 0, count * 2 / 3, count / 4, count - 10}) {
    const int end = std::min(from + 45, count);
    fail_unless(gst_element_seek(pipeline.get(), 1, GST_FORMAT_TIME,
                                 GstSeekFlags(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE),
                                 GST_SEEK_TYPE_SET, from * GST_SECOND / 30, GST_SEEK_TYPE_SET,
                                 end * GST_SECOND / 30));
    std::string found;
    std::string wanted;
    for (const Sample& sample : pipeline.pull_all()) {
      const ClipFrame frame = frame_in(sample);
      found +=
          std::to_string(std::lround(30 * frame.time)) + ":" + std::to_string(frame.number) + " ";
    }
    for (int i = from; i < end; ++i)
      wanted += std::to_string(i) + ":" + std::to_string(played[i]) + " ";
    fail_unless(found == wanted, "%s gives %s, not %s", file.filename().c_str(), found.c_str(),
                wanted.c_str());
  }
}

PLAIN_TEST(media_time, a_seek_is_exact_in_pauses_and_with_no_index, needs_clips()) {
  const Scratch scratch;
  const std::string pauses = " -vf select='not(between(t,2,4.5)+between(t,7,8.5))'";
  const std::string uneven = " -vf noise=c0s=40:c0f=t:enable='gt(t,12)'";
  const std::vector<std::pair<std::string, std::string>> files{
      {"paused.ts", h264_420 + "-c:a aac -g 25" + pauses},
      {"uneven.m2ts", quick_h265 + "-pix_fmt yuv420p -g 140" + uneven},
      {"paused.mkv", h264_420 + "-g 25" + pauses},
      {"uneven.mpg", "-c:v mpeg2video -q:v 2 -bf 2" + uneven}};
  for (const auto& [name, options] : files) {
    const fs::path file = write_clip(scratch / name, {options, "30", 420, 14});
    expect_seeks_as_played(file, read_with_stitchsrc(file).numbers());
  }
}

PLAIN_TEST(media_time, a_seek_counts_the_parts_before_a_splice, needs_clips(),
           needs_element("souphttpsrc"), needs_program("python3")) {
  Scratch scratch;
  const auto part = [&](int frames, const std::string& start) {
    return read_file(write_clip(scratch / "part.ts",
                                {h264_420 + "-g 25 -output_ts_offset " + start, "30", frames}));
  };
  const std::string first = part(150, "0");
  for (const char* start : {"0", "100"}) {
    const fs::path file = scratch.write("joined.ts", first + part(200, start));
    const std::vector<int> played = read_with_stitchsrc(file).numbers();
    // The last frame before the splice may be held for up to half a second.
    std::vector<int> wanted = counted(0, 150);
    wanted.resize(std::clamp<std::size_t>(played.size(), 350, 365) - 200, 149);
    std::ranges::copy(counted(0, 200), std::back_inserter(wanted));
    fail_unless(played == wanted, "%zu frames", played.size());
    expect_seeks_as_played(file, played);
    const Process server({"python3", source_path("tests/elements/range_server.py"), file},
                         scratch / start);
    while (!server.output().ends_with('\n')) g_usleep(10'000);
    expect_seeks_as_played(server.output().substr(0, server.output().find('\n')), played);
  }
}

BACKEND_TEST(media_time, prores_in_matroska_keeps_its_times, needs_clips()) {
  const Scratch scratch;
  const fs::path file = write_clip(
      scratch / "prores.mkv",
      {.options = "-c:v prores -c:a flac -output_ts_offset 5 -vf select='not(between(n,20,29))'",
       .frames = 60,
       .sound_seconds = 2,
       .picture_delay = 0.5});
  expect_seeks_as_played(file, expect_read_as_by_ffmpeg(file).numbers());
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

BACKEND_TEST(media_colour, range_and_labels_are_the_files_own, needs_clips()) {
  const Scratch scratch;
  for (const std::string container : {"mp4", "mov", "mkv", "ts"}) {
    const auto labels_of = [&](const std::string& options) {
      return expect_read_as_by_ffmpeg(
                 write_clip(scratch / ("clip." + container), {options, "30", 3}))
          .decoded.colorimetry;
    };
    fail_unless_equals_int(labels_of(quick_h264 + "-pix_fmt yuvj420p").range,
                           GST_VIDEO_COLOR_RANGE_0_255);
    for (const auto& [name, transfer] : {std::pair("arib-std-b67", GST_VIDEO_TRANSFER_ARIB_STD_B67),
                                         {"smpte2084", GST_VIDEO_TRANSFER_SMPTE2084},
                                         {"bt709", GST_VIDEO_TRANSFER_BT709}}) {
      const GstVideoColorimetry found = labels_of(
          quick_h265 +
          "-vf scale=out_range=pc:out_color_matrix=bt2020 -pix_fmt yuv420p10le -color_range pc "
          "-colorspace bt2020nc -color_primaries bt2020 -color_trc " +
          name);
      fail_unless_equals_int(found.range, GST_VIDEO_COLOR_RANGE_0_255);
      fail_unless_equals_int(found.primaries, GST_VIDEO_COLOR_PRIMARIES_BT2020);
      fail_unless_equals_int(found.transfer, transfer);
    }
  }
}

BACKEND_TEST(media_colour, av1_has_its_range_with_a_colour_description_or_without, needs_clips(),
             needs_element("av1dec")) {
  const Scratch scratch;
  for (const auto& [name, options] :
       {std::pair<std::string, std::string>("full.mp4", "pc -color_range pc"),
        {"full.ivf", "pc -color_range pc"},
        {"limited.mp4", "tv"},
        {"described.mp4",
         "pc -color_range pc -colorspace smpte170m -color_primaries bt709 -color_trc bt709"}}) {
    expect_read_as_by_ffmpeg(write_clip(
        scratch / name,
        {"-c:v libaom-av1 -cpu-used 8 -crf 8 -pix_fmt yuv420p -vf scale=out_range=" + options, "30",
         3}));
  }
}

PLAIN_TEST(media_colour, av1_in_rgb_is_not_taken_for_yuv, needs_clips(), needs_element("av1dec")) {
  const Scratch scratch;
  for (const std::string format : {"gbrp", "gbrp10le"}) {
    expect_read_as_by_ffmpeg(
        write_clip(scratch / "screen.mp4",
                   {"-c:v libaom-av1 -cpu-used 8 -crf 4 -pix_fmt " + format, "30", 3}));
  }
}

PLAIN_TEST(media_colour, y4m_has_its_range, needs_clips()) {
  const Scratch scratch;
  for (const std::string format : {"yuvj420p", "yuv420p"}) {
    expect_read_as_by_ffmpeg(write_clip(scratch / "clip.y4m", {"-pix_fmt " + format, "30", 3}));
  }
}

PLAIN_TEST(media_colour, cineform_raw_video_and_palettes_have_their_colours, needs_clips()) {
  const Scratch scratch;
  for (const char* coding :
       {"cfhd -pix_fmt yuv422p10le", "cfhd -pix_fmt gbrp12le", "rawvideo -pix_fmt yuyv422",
        "rawvideo -pix_fmt bgra", "rawvideo -pix_fmt rgba", "rawvideo -pix_fmt abgr", "smc"}) {
    expect_read_as_by_ffmpeg(
        write_clip(scratch / "clip.mov", {std::string("-c:v ") + coding, "30", 3}));
  }
}

BACKEND_TEST(media_colour, deep_video_stays_deep, needs_clips()) {
  const Scratch scratch;
  for (const char* format : {"yuv422p10le", "yuv444p10le", "yuv420p12le"}) {
    const Reading read = expect_read_as_by_ffmpeg(
        write_clip(scratch / "deep.mp4", {quick_h265 + "-pix_fmt " + format, "30", 3}));
    fail_unless(GST_VIDEO_INFO_COMP_DEPTH(&read.decoded, 0) >= 10, "%s", format);
  }
}

BACKEND_TEST(media_colour, pictures_have_their_colours, needs_clips()) {
  const Scratch scratch;
  for (const auto& [name, format] : {std::pair<std::string, std::string>("a.png", "rgb48be"),
                                     {"b.png", "rgba64be"},
                                     {"c.png", "gray16be"},
                                     {"d.png", "pal8"},
                                     {"e.jpg", "yuvj444p"},
                                     {"f.jpg", "yuvj422p"},
                                     {"g.tif", "rgb24"},
                                     {"h.tif", "rgb48le"},
                                     {"i.TIFF", "rgba"},
                                     {"j.bmp", "bgr24"},
                                     {"k.gif", "rgb8"},
                                     {"l.tga", "bgr24"}}) {
    const fs::path file = write_clip(scratch / name, {"-q:v 1 -pix_fmt " + format, "30", 1});
    fail_unless_equals_int(expect_read_as_by_ffmpeg(file).frames.size(), 1);
  }
}

PLAIN_TEST(media_colour, a_picture_that_the_last_decoder_swallows_is_an_error, needs_clips()) {
  Scratch scratch;
  // GdkPixbuf then has no loader for TIFF, and FFmpeg's plugin has no format for this one.
  g_setenv("GDK_PIXBUF_MODULE_FILE", scratch.write("loaders.cache", "").c_str(), TRUE);
  ClipPipeline pipeline(write_clip(scratch / "grey.tif", {"-pix_fmt ya8", "30", 1}));
  assert_contains(pipeline.only_error(), "image/tiff");
}

PLAIN_TEST(media_colour, jpeg_444_has_its_colours_in_every_row, needs_clips()) {
  const Scratch scratch;
  for (const char* name : {"card.jpg", "card.avi"}) {
    const fs::path file =
        run_ffmpeg("-f lavfi -i testsrc=s=160x96 -frames:v 1 -c:v mjpeg -q:v 1 -pix_fmt yuvj444p",
                   scratch / name);
    const std::string right = read_file(run_ffmpeg(
        "-i INPUT -sws_flags accurate_rnd -pix_fmt rgba -f rawvideo", scratch / "card.rgba", file));
    const std::vector<std::uint8_t> read = ClipPipeline(file).pull().plane();
    fail_unless(std::ranges::equal(read, right, [](int a, char b) {
      return std::abs(a - static_cast<std::uint8_t>(b)) <= 3;
    }));
  }
}

PLAIN_TEST(media_colour, what_follows_a_photograph_in_its_file_is_left_out, needs_clips()) {
  Scratch scratch;
  const std::string photograph = read_file(write_clip(scratch / "a.jpg", {"-q:v 1", "30", 1}));
  const std::string preview = read_file(write_clip(scratch / "b.jpg", {"-s 80x48", "30", 1}));
  const std::string video = read_file(write_clip(scratch / "c.mp4", {h264_420}));
  const Reading read = read_with_stitchsrc(scratch.write("all.jpg", photograph + preview + video));
  assert_text(difference(read, read_with_ffmpeg(scratch / "a.jpg")), "");
}

BACKEND_TEST(media_shape, interlaced_video_gives_its_first_fields, needs_clips()) {
  const Scratch scratch;
  // Each field has a number of its own, so a combed frame has two.
  for (const auto& [name, options] :
       {std::pair<std::string, std::string>("top.mp4", "tff -top 1 " + h264_420),
        {"bottom.ts", "bff -top 0 -c:v mpeg2video -q:v 1"},
        {"raw.mov", "tff -top 1 -c:v rawvideo -pix_fmt uyvy422 -field_order tb"},
        {"deep.mov", "tff -c:v prores_ks"}}) {
    ClipPipeline pipeline(write_clip(
        scratch / name,
        {"-flags +ildct+ilme -vf framestep=3,interlace=lowpass=0:scan=" + options, "150", 60}));
    const std::vector<Sample> frames = pipeline.pull_all();
    fail_unless_equals_int(frames.size(), 10);
    for (int i = 0; i < 10; ++i) {
      // The lowest bit tells the fields apart, so it stands still, as fine stripes would.
      fail_unless_equals_int(frame_in(frames[i]).number / 2, 3 * i);
      const std::vector<std::uint8_t> pixels = frames[i].plane();
      const auto green = [&](int row) { return pixels[4 * (row * 160 + 24) + 1]; };
      fail_unless(std::abs(green(24) - green(25)) < 40, "%s is combed at %d", name.c_str(), i);
    }
  }
}

PLAIN_TEST(media_shape, deep_interlaced_video_keeps_its_depth, needs_clips()) {
  const Scratch scratch;
  for (const auto& [name, options] :
       {std::pair<std::string, std::string>("top.mov", "tff -c:v prores_ks"),
        {"bottom.mp4", "bff -top 0 " + quick_h264},
        {"packed.mov", "bff -c:v v210 -field_order bt"}}) {
    const fs::path file = run_ffmpeg(
        "-f lavfi -i testsrc2=s=160x96:r=50:d=0.2,format=yuv422p10le,gblur -flags +ildct+ilme -vf "
        "interlace=scan=" +
            options,
        scratch / name);
    const std::string right = read_file(run_ffmpeg(
        "-i INPUT -vf yadif=parity=" + options.substr(0, 3) + ",extractplanes=y -f rawvideo",
        scratch / "luma", file));
    Pipeline pipeline(
        "stitchsrc name=s ! video/x-raw,format=P010_10LE ! appsink name=out sync=false");
    pipeline.set("s", "rig-data", clip_rig);
    gst::set_uris(pipeline.element("s"), {file});
    std::vector<std::uint8_t> read;
    for (const Sample& frame : pipeline.pull_all())
      std::ranges::copy(frame.plane(), std::back_inserter(read));
    fail_unless_equals_int(read.size(), right.size());
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < read.size(); i += 2) {
      wrong += GST_READ_UINT16_LE(&read[i]) >> 6 != GST_READ_UINT16_LE(&right[i]) ? 1 : 0;
    }
    // FFmpeg treats the rows at the edges in another way.
    fail_unless(wrong < read.size() / 2 / 50, "%s has %zu wrong samples", name.c_str(), wrong);
  }
}

/// A picture whose only EXIF field is this orientation.
std::string with_orientation(const fs::path& picture, char orientation) {
  using namespace std::string_literals;
  std::string bytes = read_file(picture);
  const std::string exif =
      "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + orientation + std::string(6, 0);
  if (picture.extension() == ".png") {
    std::uint32_t crc = ~0U;
    for (const char byte : "eXIf" + exif) {
      crc ^= static_cast<std::uint8_t>(byte);
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xEDB88320;
    }
    std::string chunk = "\0\0\0\032eXIf"s + exif + "CRC.";
    GST_WRITE_UINT32_BE(&chunk[chunk.size() - 4], ~crc);
    return bytes.insert(bytes.find("IDAT") - 4, chunk);
  }
  if (picture.extension() == ".webp") {
    bytes.insert(12, "VP8X\x0A\0\0\0\x08\0\0\0\x9F\0\0\x5F\0\0"s).append("EXIF\x1A\0\0\0"s + exif);
    GST_WRITE_UINT32_LE(&bytes[4], bytes.size() - 8);
    return bytes;
  }
  // FFmpeg's TIFF ends with its directory, which is in the order of its tags.
  ++bytes[GST_READ_UINT32_LE(&bytes[4])];
  return bytes.insert(bytes.rfind("\x15\x01\x03\0"s),
                      "\x12\x01\x03\0\x01\0\0\0"s + orientation + std::string(3, 0));
}

PLAIN_TEST(media_shape, a_picture_is_read_as_it_is_stored_and_tells_its_orientation,
           needs_clips()) {
  Scratch scratch;
  const auto rgba = adopt(gst_caps_from_string("video/x-raw, format=RGBA"));
  const std::array corrections{Flip::none,       Flip::horizontal,   Flip::both,
                               Flip::vertical,   Flip::transpose,    Flip::clockwise,
                               Flip::transverse, Flip::anticlockwise};
  for (const std::string name : {"a.png", "b.tif", "c.webp"}) {
    const fs::path plain = write_clip(scratch / name, {"", "30", 1});
    const std::vector<std::uint8_t> stored = ClipPipeline(plain).pull().plane();
    for (char orientation = 1; orientation <= 8; ++orientation) {
      const fs::path file = scratch.write("turned-" + name, with_orientation(plain, orientation));
      gst::Reader reader(gst::Location(file), name, rgba.get());
      fail_unless(Sample(reader.peek().release()).plane() == stored, "%s %d", name.c_str(),
                  orientation);
      fail_unless(reader.orientation() == corrections.at(orientation - 1), "%s %d", name.c_str(),
                  orientation);
    }
  }
}

BACKEND_TEST(media_shape, pixels_that_are_not_square_are_read_at_their_shape, needs_clips()) {
  const Scratch scratch;
  expect_read_as_by_ffmpeg(
      write_clip(scratch / "narrow.mp4", {h264_420 + "-vf scale=120:96,setsar=4/3"}));
}

PLAIN_TEST(media_shape, a_second_video_track_is_not_dropped_in_silence, needs_clips()) {
  const Scratch scratch;
  const Reading read =
      expect_read_as_by_ffmpeg(write_clip(scratch / "two.mp4", {h264_420 + "-map 0 -map 0"}));
  assert_contains(read.warnings, "two.mp4) has more than one video track");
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
