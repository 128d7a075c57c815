// Fields, orientations, aspect ratios and tracks, in files as cameras and editors write them.
#include <algorithm>

#include "gst/input/reader.h"
#include "tests/elements/harness.h"
#include "tests/elements/numbered_clip.h"

namespace seamline::test {
namespace {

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
    set_clip(pipeline, file);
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

}  // namespace
}  // namespace seamline::test
