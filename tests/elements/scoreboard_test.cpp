// The scoreboard, judged by its own pictures on black and on white.
#include <algorithm>
#include <cmath>

#include "tests/elements/harness.h"
#include "tests/elements/pipeline.h"

namespace seamline::test {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Properties = std::vector<std::pair<const char*, std::string>>;

const Properties derby{
    {"home", "Rovers"}, {"away", "United"}, {"home-score", "2"}, {"clock", "754"}};

/// Frames at 4 a second. `labels` are caps fields, each after a comma.
std::vector<Sample> boards_on(const std::string& pattern, const Properties& properties,
                              const std::string& labels = ",format=RGBA,width=640,height=360",
                              int frames = 1) {
  // gpuflip takes the frames to the back end's memory.
  Pipeline pipeline("videotestsrc num-buffers=" + std::to_string(frames) + " pattern=" + pattern +
                    " ! video/x-raw,framerate=4/1" + labels + " ! gpuflip ! " + native_caps() +
                    " ! scoreboard name=board ! appsink name=out sync=false");
  for (const auto& [name, value] : properties) pipeline.set("board", name, value);
  return pipeline.pull_all();
}

/// Of the pixels of a 640 pixel wide RGBA picture that are not black: left, top, right, bottom.
std::array<int, 4> bounds_of(const Bytes& picture) {
  std::array<int, 4> box{INT_MAX, INT_MAX, 0, 0};
  for (int i = 0; i < std::ssize(picture) / 4; ++i) {
    if (picture[4 * i + 2] == 0) continue;
    box = {std::min(box[0], i % 640), std::min(box[1], i / 640), std::max(box[2], i % 640 + 1),
           i / 640 + 1};
  }
  return box;
}

Bytes on_black(const Properties& properties) {
  return boards_on("black", properties).at(0).plane();
}

BACKEND_TEST(scoreboard, it_is_laid_over_the_picture_in_every_format) {
  const Bytes black = on_black(derby);
  const Bytes white = boards_on("white", derby).at(0).plane();
  fail_unless(std::ranges::count(black, 255) > 640 * 360 + 500, "it has no white");
  // What shows through is the difference of those two, so they give the result on any colour.
  const auto on_green = [&](int pixel, int channel) {
    const int i = 4 * pixel + channel;
    return (channel == 1 ? white[i] : black[i]) / 255.0;
  };
  const auto luma = [&](int pixel) {
    return 0.2126 * on_green(pixel, 0) + 0.7152 * on_green(pixel, 1) + 0.0722 * on_green(pixel, 2);
  };
  for (const std::string format : {"NV12", "I420", "P010_10LE", "BGRA"}) {
    const bool is_rgb = format == "BGRA";
    const Sample frame = std::move(
        boards_on("green", derby,
                  ",width=640,height=360,format=" + format + (is_rgb ? "" : ",colorimetry=bt709"))
            .at(0));
    const int bytes = format == "P010_10LE" ? 2 : 1;
    const Bytes first = frame.plane();
    const Bytes second = is_rgb ? first : frame.plane(1);
    for (int pixel = 0; pixel < 640 * 360; ++pixel) {
      for (int c = 0; is_rgb && c < 3; ++c)
        fail_if(std::abs(first[4 * pixel + 2 - c] - 255 * on_green(pixel, c)) > 1.5);
      if (is_rgb) continue;
      const int level = first[bytes * (pixel + 1) - 1];
      if (std::abs(level - 16 - 219 * luma(pixel)) > 2)
        fail_if(true, "%s has %d at %d", format.c_str(), level, pixel);
      if (pixel % 2 != 0 || pixel / 640 % 2 != 0) continue;
      double blue = 0;
      for (const int near : {pixel, pixel + 1, pixel + 640, pixel + 641})
        blue += (on_green(near, 2) - luma(near)) / 1.8556 / 4;
      const int site = (pixel / 1280 * 320 + pixel % 640 / 2) * (format == "I420" ? 1 : 2);
      const int chroma = second[bytes * (site + 1) - 1];
      if (std::abs(chroma - 128 - 224 * blue) > 2.5)
        fail_if(true, "%s has Cb %d at %d", format.c_str(), chroma, pixel);
    }
  }
}

BACKEND_TEST(scoreboard, its_white_is_the_reference_white_of_hdr) {
  // ITU-R BT.2408 puts it at 75% of HLG's range, and 58% of PQ's.
  for (const auto& [colorimetry, share] : {std::pair("bt2100-hlg", 0.75), {"bt2100-pq", 0.58}}) {
    const Bytes luma =
        boards_on("black", derby,
                  std::string(",format=P010_10LE,width=640,height=360,colorimetry=") + colorimetry)
            .at(0)
            .plane();
    int brightest = 0;
    for (std::size_t i = 1; i < luma.size(); i += 2) brightest = std::max<int>(brightest, luma[i]);
    fail_unless(std::abs(brightest - 16 - 219 * share) < 2, "%s: %d", colorimetry, brightest);
  }
}

BACKEND_TEST(scoreboard, the_clock_runs_with_the_frames) {
  const auto frames =
      boards_on("black", derby + Properties{{"clock", "59"}, {"clock-running", "true"}},
                ",format=RGBA,width=640,height=360", 6);
  for (const auto& [frame, clock] : {std::pair(3, "59"), {4, "60"}})
    fail_unless(frames.at(frame).plane() == on_black(derby + Properties{{"clock", clock}}));
  fail_if(frames[3].plane() == frames[4].plane());
  fail_unless(bounds_of(on_black(derby + Properties{{"clock", "-1"}}))[2] <
              bounds_of(frames[0].plane())[2]);
  fail_unless(bounds_of(on_black(derby + Properties{{"visible", "false"}}))[2] == 0);
}

BACKEND_TEST(scoreboard, names_stay_text_and_within_the_picture) {
  const auto right_of = [](const std::string& home) {
    return bounds_of(on_black({{"home", home}}))[2];
  };
  fail_unless(right_of("<b>A</b>") > right_of("A") + 30);
  fail_unless(right_of("A & \xFF\nB") > right_of("A"));
  const std::string endless(3000, 'W');
  const auto [left, top, right, bottom] =
      bounds_of(on_black(derby + Properties{{"home", endless},
                                            {"away", "ש" + endless},
                                            {"scale", "4"},
                                            {"position", "bottom-right"}}));
  fail_unless(left >= 18 && right >= 620 && right <= 622 && top > 180 && bottom == 342,
              "%d %d %d %d", left, top, right, bottom);
  for (const char* size : {",width=17,height=8", ",width=101,height=22"})
    fail_unless(boards_on("black", derby, std::string(",format=NV12") + size).size() == 1);
}

PLAIN_TEST(scoreboard, a_machine_with_no_font_gets_an_error) {
  Scratch scratch;
  g_setenv("FONTCONFIG_FILE", scratch.write("fonts.conf", "<fontconfig/>").c_str(), TRUE);
  Pipeline pipeline("videotestsrc num-buffers=1 ! scoreboard ! fakesink");
  assert_contains(pipeline.only_error(), "needs a font");
}

BACKEND_TEST(scoreboard, another_branch_keeps_its_clean_picture) {
  Pipeline pipeline(
      "videotestsrc num-buffers=1 pattern=black ! video/x-raw,format=RGBA,width=640,height=360 ! "
      "gpuflip ! " +
      native_caps() +
      " ! tee name=t ! queue ! scoreboard ! appsink name=out t. ! queue ! appsink name=clean");
  fail_unless(bounds_of(pipeline.pull().plane())[2] > 0);
  fail_unless(bounds_of(pipeline.pull("clean").plane())[2] == 0);
}

}  // namespace
}  // namespace seamline::test
