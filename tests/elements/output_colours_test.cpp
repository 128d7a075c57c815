// Colours, depth and their labels, from the cameras to the file. FFmpeg's zscale judges.
#include <gst/app/app.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tests/elements/mock_hardware.h"
#include "tests/elements/one_camera.h"
#include "tests/elements/stitching.h"

namespace seamline::test {
namespace {

struct Colours {
  std::string pixels;
  std::string range;
  std::string matrix;
  std::string transfer;
  std::string primaries;

  [[nodiscard]] std::string labels() const {
    return range + ',' + matrix + ',' + transfer + ',' + primaries;
  }
};

const Colours hlg{"yuv420p10le", "tv", "bt2020nc", "arib-std-b67", "bt2020"};
const Colours pq{"yuv420p10le", "tv", "bt2020nc", "smpte2084", "bt2020"};
constexpr const char* label_fields = "color_range,color_space,color_transfer,color_primaries";

/// The bars' codes are kept, unless `from_srgb` has their light converted.
fs::path film_in(const OneCamera& camera, const Colours& colours, bool from_srgb = false,
                 const std::string& x265_options = "") {
  std::string filters = "zscale=r=" + colours.range + ":m=" + colours.matrix;
  filters += from_srgb ? ":tin=iec61966-2-1:pin=bt709:npl=203:agamma=0:t=" + colours.transfer +
                             ":p=" + colours.primaries
                       : "";
  return camera.film(
      "in.mkv", filters + ",format=" + colours.pixels,
      {"-c:v", "libx265", "-preset", "ultrafast", "-x265-params",
       "log-level=none:qp=4" + x265_options, "-color_range", colours.range, "-colorspace",
       colours.matrix, "-color_trc", colours.transfer, "-color_primaries", colours.primaries});
}

/// R'G'B' at the middle of each of the eight bars, by the file's own matrix and range.
std::string bars_in(const fs::path& file) {
  const bool picture = file.extension() == ".png" || file.extension() == ".jpg";
  const std::string row = OneCamera::output_of(
      {"ffmpeg", "-v", "error", "-filter_threads", "1", "-i", file, "-frames", "1", "-vf",
       std::string(picture ? "" : "zscale,format=gbrp,") + "format=rgb24,crop=320:1:0:90", "-f",
       "rawvideo", "-"});
  std::string bars;
  for (std::size_t x = 20; x < 320; x += 40) bars += row.substr(3 * x, 3);
  return bars;
}

int largest_difference(const std::string& a, const std::string& b) {
  int largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    largest = std::max(largest, std::abs(static_cast<guint8>(a[i]) - static_cast<guint8>(b.at(i))));
  }
  return largest;
}

/// The file has `wanted` for its labels, and the input's colours.
void expect_colours(const fs::path& input, const fs::path& file, const std::string& codec,
                    const Colours& wanted) {
  const bool jpeg_range = codec == "h264" && wanted.range == "pc";  // FFmpeg has a name for it.
  assert_text(OneCamera::probe(file, std::string("codec_name,pix_fmt,") + label_fields),
              codec + ',' + (jpeg_range ? "yuvj420p" : wanted.pixels) + ',' + wanted.labels());
  const int difference = largest_difference(bars_in(input), bars_in(file));
  fail_unless(difference <= 4, "%s is %d off", wanted.labels().c_str(), difference);

  // Each by itself: the container as a demuxer reads it, and the stream without it.
  assert_contains(OneCamera::container_labels(file),
                  wanted.matrix + ',' + wanted.transfer + ',' + wanted.primaries);
  if (codec == "vp9") return;
  const fs::path bare = fs::path(file).replace_extension(codec);
  OneCamera::output_of({"ffmpeg", "-y", "-v", "error", "-i", file, "-c", "copy", bare});
  assert_text(OneCamera::probe(bare, label_fields), wanted.labels());
}

PLAIN_TEST(output_colours, hdr_stays_hdr_in_ten_bits, OneCamera::obstacle(),
           needs_element("vp9enc")) {
  const OneCamera camera;
  const auto check = [&](const Colours& colours, const char* pixels, const char* range,
                         const std::string& name) {
    Colours filmed = colours;
    filmed.pixels = pixels;
    filmed.range = range;
    const fs::path input = film_in(camera, filmed);
    const std::string said = camera.stitch(input, name);
    fail_if(said.find("arning") != std::string::npos, "%s", said.c_str());
    filmed.pixels = colours.pixels;
    expect_colours(input, camera.folder / name, name.ends_with("webm") ? "vp9" : "hevc", filmed);
  };
  check(hlg, "yuv420p10le", "pc", "out.mp4");
  check(pq, "yuv420p10le", "pc", "out.mkv");
  check(pq, "yuv420p10le", "tv", "out.mov");
  check(hlg, "yuv420p", "tv", "out.mp4");
  check(hlg, "yuv420p10le", "pc", "out.webm");
}

PLAIN_TEST(output_colours, primaries_and_transfer_keep_their_labels, OneCamera::obstacle(),
           needs_element("vp9enc")) {
  const OneCamera camera;
  for (const Colours& colours : {Colours{"yuv420p", "tv", "bt2020nc", "bt709", "bt2020"},
                                 Colours{"yuv420p", "pc", "bt709", "iec61966-2-1", "smpte432"},
                                 Colours{"yuv420p", "tv", "smpte170m", "smpte170m", "smpte170m"},
                                 Colours{"yuv420p", "pc", "bt470bg", "bt709", "bt470bg"}}) {
    const fs::path input = film_in(camera, colours);
    Colours wanted = colours;
    if (colours.primaries == "bt470bg") wanted.range = "tv";
    wanted.matrix = colours.primaries == "bt2020" ? "bt2020nc" : "bt709";
    camera.stitch(input, "out.mp4");
    expect_colours(input, camera.folder / "out.mp4", "h264", wanted);
    camera.stitch(input, "out.webm");
    expect_colours(input, camera.folder / "out.webm", "vp9", wanted);
  }
}

PLAIN_TEST(output_colours, depth_is_kept_unless_h264_is_asked_for, OneCamera::obstacle()) {
  const OneCamera camera;
  Colours colours{"yuv420p10le", "tv", "bt709", "bt709", "bt709"};
  const fs::path input = film_in(camera, colours);
  camera.stitch(input, "out.mp4", {"--encoder", "h265"});
  expect_colours(input, camera.folder / "out.mp4", "hevc", colours);
  camera.stitch(input, "out.mkv");
  expect_colours(input, camera.folder / "out.mkv", "hevc", colours);
  // Only x264enc has this property, so it is as if there were no other encoder.
  camera.stitch(input, "out.mp4", {"--set", "encoder::mb-tree=true"});
  expect_colours(input, camera.folder / "out.mp4", "h264", colours);
  colours.pixels = "yuv420p";
  assert_contains(camera.stitch(input, "out.mp4", {"--encoder", "h264"}), "keeps only 8");
  expect_colours(input, camera.folder / "out.mp4", "h264", colours);

  colours = hlg;
  colours.pixels = "yuv420p";
  assert_contains(camera.stitch(film_in(camera, hlg), "out.mp4", {"--encoder", "h264"}),
                  "only 8 bits");
  expect_colours(input, camera.folder / "out.mp4", "h264", colours);
}

void check_mastering_metadata(const std::string& name, const std::string& encoder) {
  const OneCamera camera;
  const fs::path input =
      film_in(camera, pq, false,
              ":max-cll=987,321:master-display=G(13250,34500)B(7500,3000)R(34000,16000)"
              "WP(15635,16450)L(10000000,50)");
  assert_contains(camera.stitch(input, name), "in 10 bits with " + encoder);
  const std::string data =
      OneCamera::output_of({"ffprobe", "-v", "error", "-show_streams", "-show_frames",
                            "-read_intervals", "%+#1", camera.folder / name});
  assert_contains(data, "max_content=987\nmax_average=321\n");
  for (const auto& [field, wanted] :
       {std::pair("red_x=", 0.68), std::pair("green_y=", 0.69), std::pair("blue_x=", 0.15),
        std::pair("white_point_y=", 0.329), std::pair("min_luminance=", 0.005),
        std::pair("max_luminance=", 1000.0)}) {
    assert_contains(data, field);
    // The stream and the container may each have it.
    for (std::size_t at = data.find(field); at != std::string::npos;
         at = data.find(field, at + 1)) {
      const std::string fraction = data.substr(data.find('=', at) + 1);
      const double value = std::stod(fraction) / std::stod(fraction.substr(fraction.find('/') + 1));
      fail_unless(std::abs(value - wanted) < 1e-3, "%s has %s%g", name.c_str(), field, value);
    }
  }
}

PLAIN_TEST(output_colours, mastering_metadata_is_kept, OneCamera::obstacle(),
           needs_element("vp9enc"), needs_no_hardware_encoder()) {
  check_mastering_metadata("out.mp4", "x265enc");
  check_mastering_metadata("out.mkv", "x265enc");
  check_mastering_metadata("out.webm", "vp9enc");
  const MockHardware mocks("nvenc-1.24", "current");
  check_mastering_metadata("out.mp4", "nvcudah265enc");
}

PLAIN_TEST(output_colours, pictures_of_hdr_and_wide_gamuts_are_srgb, OneCamera::obstacle()) {
  const OneCamera camera;
  const std::string original = bars_in(camera.film("bars.png", "format=rgb24", {"-frames", "1"}));
  for (const Colours& colours :
       {pq, hlg, Colours{"yuv420p10le", "tv", "bt709", "iec61966-2-1", "smpte432"}}) {
    const fs::path input = film_in(camera, colours, true);
    fail_unless(largest_difference(original, bars_in(input)) > 40);
    for (const char* name : {"out.png", "out.jpg"}) {
      assert_contains(camera.stitch(input, name), "to sRGB");
      // In light, since near black a trace of it is many codes.
      const auto light = [](char code) { return std::pow(static_cast<guint8>(code) / 255.0, 2.2); };
      const std::string bars = bars_in(camera.folder / name);
      for (std::size_t i = 0; i < bars.size(); ++i) {
        fail_unless(std::abs(light(bars[i]) - light(original[i])) < 0.025, "%s of %s, at %zu", name,
                    colours.transfer.c_str(), i);
      }
    }
  }
}

PLAIN_TEST(output_colours, phones_keep_their_hlg, needs_data(), OneCamera::obstacle()) {
  const OneCamera camera;
  for (const char* name : {"cameras/phone-hlg.mp4", "cameras/phone-dolby-vision.mov"}) {
    camera.stitch(data_path(name), "out.mp4");
    assert_text(OneCamera::probe(camera.folder / "out.mp4", std::string("pix_fmt,") + label_fields),
                hlg.pixels + ',' + hlg.labels());
  }
}

/// Two cameras with these caps, and what is downstream.
std::string stitching_two(const std::string& first, const std::string& second,
                          const std::string& allowed) {
  const std::string camera = " videotestsrc num-buffers=1 ! video/x-raw,width=320,height=240,";
  return "stitchmask name=s ! video/x-raw" + allowed + " ! appsink name=out" + camera + first +
         " ! s.sink_0" + camera + second + " ! s.sink_1";
}

PLAIN_TEST(output_colours, stitchmask_keeps_the_deeper_camera_and_true_labels) {
  const auto negotiate = [](const std::string& description, const std::string& caps) {
    Pipeline pipeline(description);
    set_rig_everywhere(pipeline, two_camera_rig);
    assert_contains(pipeline.pull().caps(), caps);
    assert_text(pipeline.warnings(), "");
  };
  const std::string full_hlg = "format=P010_10LE,colorimetry=1:6:15:7";
  negotiate(
      stitching_two("format=NV12,colorimetry=bt709", "format=P010_10LE,colorimetry=bt709", ""),
      "P010_10LE");
  negotiate(stitching_two(full_hlg, full_hlg, ",colorimetry={bt709,bt2020,bt2100-hlg}"),
            "bt2100-hlg");
  const std::string wide = "format=NV12,colorimetry=2:6:5:7";
  negotiate(stitching_two(wide, wide, ",colorimetry={bt709,bt2020}"), "bt2020");
  negotiate(stitching_two("format=NV12,colorimetry=bt709", full_hlg, ""), "1:6:15:7");
}

BACKEND_TEST(output_colours, cameras_and_outputs_are_converted_as_zscale_does,
             OneCamera::obstacle()) {
  const OneCamera camera;
  // Dark enough that nothing is rolled off, and with no channel near 0, where rounding tells.
  const auto bars = [&](const std::string& name, const std::string& filters) {
    const fs::path file = camera.folder / name;
    OneCamera::output_of({"ffmpeg", "-y", "-v", "error", "-filter_threads", "1", "-f", "lavfi",
                          "-i", "smptehdbars=s=320x180,hue=s=0.5,lutyuv=y=val/2+70", "-frames", "1",
                          "-vf",
                          "zscale=min=709:tin=709:pin=709:npl=203:agamma=0:" + filters +
                              ",format=yuv420p10le,format=p010le",
                          "-f", "rawvideo", file});
    return file;
  };
  struct Encoded {
    fs::path file;
    std::string caps;
  };
  const auto encoded = [&](const std::string& transfer, const std::string& colorimetry) {
    return Encoded{bars(transfer, "m=2020_ncl:p=2020:t=" + transfer),
                   "format=P010_10LE,colorimetry=" + colorimetry};
  };
  const Encoded in_hlg = encoded("arib-std-b67", "bt2100-hlg");
  const Encoded in_pq = encoded("smpte2084", "bt2100-pq");
  const Encoded in_wide = encoded("709", "bt2020");
  const Encoded in_sdr{bars("sdr", "m=709:p=709:t=709"), "format=P010_10LE,colorimetry=bt709"};
  const auto source = [](const std::string& name, const std::string& caps) {
    return " appsrc format=time name=" + name +
           " caps=video/x-raw,width=320,height=180,framerate=1/1," + caps;
  };

  // The second camera is the only one that shows, and the first may decide the encoding.
  const auto check = [&](const Encoded& first, const Encoded& second, const Encoded& wanted) {
    Pipeline pipeline("stitchmask name=s exposure=off sink_0::enabled=false ! video/x-raw," +
                      wanted.caps + " ! appsink name=out" + source("first", first.caps) +
                      " ! s.sink_0" + source("second", second.caps) + " ! s.sink_1");
    set_rig_everywhere(pipeline,
                       "p f0 w320 h180 v90\ni w320 h180 f0 v90 y0 p0 r0 n\"a\"\n"
                       "i w320 h180 f0 v90 y0 p0 r0 n\"b\"\n");
    pipeline.play();
    for (const auto& [name, file] : {std::pair("first", first.file), {"second", second.file}}) {
      const std::string bytes = read_file(file);
      GstBuffer* frame = gst_buffer_new_memdup(bytes.data(), bytes.size());
      frame->pts = 0;
      gst_app_src_push_buffer(GST_APP_SRC(pipeline.element(name)), frame);
    }
    const auto made = pipeline.pull();
    const std::string right = read_file(wanted.file);
    for (const std::size_t plane : {0, 1}) {
      for (std::size_t x = 60; x < 270; x += 34) {
        for (const std::size_t at : {x, x + 1}) {
          const std::size_t offset = 2 * (320 * (plane == 0 ? 40 : 200) + at);
          std::array<guint16, 2> codes{};
          gst_buffer_extract(made.buffer(), offset, codes.data(), 2);
          std::memcpy(&codes[1], &right.at(offset), 2);
          fail_unless(std::abs(codes[0] - codes[1]) <= 6 * 64, "%s to %s has %d for %d",
                      second.caps.c_str(), wanted.caps.c_str(), codes[0] / 64, codes[1] / 64);
        }
      }
    }
  };
  check(in_pq, in_sdr, in_pq);
  check(in_pq, in_hlg, in_pq);
  check(in_hlg, in_sdr, in_hlg);
  check(in_hlg, in_wide, in_pq);
  check(in_pq, in_pq, in_sdr);
  check(in_sdr, in_wide, in_sdr);
}

}  // namespace
}  // namespace seamline::test
