// Ranges, labels, depths and pixel formats, in files as cameras and editors write them.
#include <algorithm>

#include "tests/elements/harness.h"
#include "tests/elements/numbered_clip.h"

namespace seamline::test {
namespace {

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

}  // namespace
}  // namespace seamline::test
