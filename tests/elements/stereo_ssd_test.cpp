// stereossd's formats, timing and errors. tests/core/stereo_test.cpp checks the matching itself.
#include <gst/app/gstappsrc.h>

#include <algorithm>
#include <array>

#include "tests/elements/components.h"
#include "tests/elements/harness.h"

namespace seamline::test {
namespace {

constexpr int width = 96;
constexpr int height = 40;

/// Grey noise as a camera sees it from `shift` pixels further right. Each moment has other noise.
Components noise(const std::string& format, int shift, int moment = 0, int columns = width) {
  const auto& kind = *gst_video_format_get_info(gst_video_format_from_string(format.c_str()));
  const bool yuv = GST_VIDEO_FORMAT_INFO_IS_YUV(&kind);
  return {format, columns, height, [&](int component, int x, int y) {
            std::uint32_t hash = (x + shift + 1000 * y + 77777 * moment) * 0x9e3779b1U;
            hash = (hash ^ hash >> 15) * 0x85ebca77U;
            const int grey = static_cast<int>(hash >> 24);
            const int value = !yuv ? grey : (component == 0 ? 16 + grey * 219 / 255 : 128);
            return value << (kind.depth[0] - 8);
          }};
}

/// Feeds `left` and `right` into a stereossd that searches 16 disparities.
std::string matcher(const std::string& settings, const std::string& caps = "video/x-raw",
                    bool in_cuda = false) {
  return "stereossd name=stereo num-disparities=16 block-size=7 " + settings + " ! " + caps +
         drain + feed("left", in_cuda) + "stereo.left" + feed("right", in_cuda) + "stereo.right";
}

void push_pair(Pipeline& pipeline, int shift, int n, const std::string& format = "NV12") {
  push(pipeline, "left", noise(format, 0, n), n);
  push(pipeline, "right", noise(format, shift, n), n);
}

void end_both(Pipeline& pipeline) {
  end_stream(pipeline, "left");
  end_stream(pipeline, "right");
}

Sample match_once(const std::string& description, int shift) {
  Pipeline pipeline(description);
  push_pair(pipeline, shift, 0);
  end_both(pipeline);
  return pipeline.pull();
}

/// The value that all pixels in the middle have, or -1 if they differ.
int middle_of(const Sample& sample, int component = 0) {
  const Component grid = Components(sample).grids[component];
  const int value = grid.at(50, 20);
  for (int y = 10; y < 30; ++y) {
    for (int x = 40; x < 80; ++x) {
      if (grid.at(x, y) != value) return -1;
    }
  }
  return value;
}

std::string error_with(const std::string& settings,
                       const std::string& left = "width=320,height=240",
                       const std::string& right = "width=320,height=240",
                       const std::string& output = "video/x-raw") {
  return Pipeline("stereossd name=s " + settings + " ! " + output +
                  " ! fakesink videotestsrc ! video/x-raw," + left +
                  " ! s.left videotestsrc ! video/x-raw," + right + " ! s.right")
      .only_error();
}

BACKEND_TEST(stereossd, every_input_format_matches_grey) {
  const std::vector<std::string> formats{
      "GRAY8", "GRAY16_LE", "GRAY16_BE", "NV12", "NV21",      "I420",    "YV12",
      "Y42B",  "Y444",      "YUY2",      "UYVY", "P010_10LE", "P016_LE", "RGB",
      "BGR",   "RGBA",      "BGRA",      "RGBx", "BGRx",      "ARGB",    "ABGR"};
  // Only equal brightness, in range too, makes the winner a hundred times better than its rivals.
  Pipeline pipeline(matcher("uniqueness=1000"));
  for (int n = 0; n < std::ssize(formats); ++n) {
    push(pipeline, "left", noise("GRAY8", 0, n), n);
    push(pipeline, "right", noise(formats[n], 9, n), n);
  }
  end_both(pipeline);
  for (const std::string& format : formats) {
    const int found = middle_of(pipeline.pull());
    fail_unless(found == 9, "%s gives %d", format.c_str(), found);
  }
}

CUDA_TEST(stereossd, inputs_in_cuda_memory_match_those_in_system_memory) {
  for (const char* format : {"NV12", "I420", "P010_10LE", "RGBA"}) {
    Pipeline pipeline("stereossd name=stereo num-disparities=16 block-size=7" + std::string(drain) +
                      feed("left", true) + "stereo.left" + feed("right", false) + "stereo.right");
    push_pair(pipeline, 9, 0, format);
    end_both(pipeline);
    fail_unless_equals_int(middle_of(pipeline.pull()), 9);
  }
}

BACKEND_TEST(stereossd, disparity_counts_from_the_least_in_each_format) {
  for (const bool in_cuda : memories()) {
    for (const std::string format : {"GRAY8", "GRAY16_LE", "NV12", "P016_LE"}) {
      const bool grey = format.starts_with("GRAY");
      if (in_cuda && grey) continue;
      const Sample result = match_once(
          matcher("min-disparity=-8", caps_in(in_cuda) + ",format=" + format, in_cuda), -3);
      fail_unless(in_cuda_memory(result.buffer()) == in_cuda);
      const auto grids = Components(result).grids;
      const bool deep = grids[0].depth == 16;
      fail_unless(std::abs(grids[0].at(50, 20) - (deep ? 5 * 16 : 5)) <= (deep ? 2 : 0));
      fail_unless_equals_int(grids[0].at(10, 20), deep ? 65535 : 0);
      if (grey) continue;
      fail_unless(result.info().colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255);
      for (const int chroma : {1, 2}) {
        fail_unless_equals_int(std::ranges::count(grids[chroma].values, deep ? 32768 : 128),
                               width * height / 4);
      }
    }
  }
}

BACKEND_TEST(stereossd, near_is_red_and_far_is_blue) {
  for (const std::string format : {"RGBA", "BGRx"}) {
    const std::string description = matcher("view=color", native_caps() + ",format=" + format);
    const auto colour = [&](int shift, int x) {
      const auto grids = Components(match_once(description, shift)).grids;
      return std::array{grids[0].at(x, 20), grids[1].at(x, 20), grids[2].at(x, 20)};
    };
    fail_unless(colour(15, 50) == (std::array{255, 0, 0}));
    fail_unless(colour(0, 50) == (std::array{0, 0, 255}));
    fail_unless(colour(15, 2) == (std::array{0, 0, 0}));
  }
}

BACKEND_TEST(stereossd, settings_and_the_view_change_while_playing) {
  Pipeline pipeline(matcher(""));
  int n = 0;
  // The element may hold a frame back until the next has come, so the third is sure to be new.
  const auto settled = [&] {
    for (int i = 0; i < 3; ++i) push_pair(pipeline, 12, n++);
    while (true) {
      Sample sample = pipeline.pull();
      if (static_cast<int>(sample.buffer()->pts / (40 * GST_MSECOND)) == n - 2) return sample;
    }
  };
  fail_unless_equals_int(middle_of(settled()), 12);
  pipeline.set("stereo", "min-disparity", "4");
  pipeline.set("stereo", "method", "sgm");
  settled();
  fail_unless_equals_int(middle_of(settled()), 8);
  pipeline.set("stereo", "view", "color");
  settled();
  assert_contains(settled().caps(), "RGBA");
}

BACKEND_TEST(stereossd, both_inputs_may_change_size) {
  Pipeline pipeline(matcher(""));
  const std::array widths{96, 96, 96, 128, 128, 128, 90, 90};
  for (int n = 0; n < std::ssize(widths); ++n) {
    push(pipeline, "left", noise("I420", 0, n, widths[n]), n);
    push(pipeline, "right", noise("I420", 6, n, widths[n]), n);
  }
  end_both(pipeline);
  const std::vector<Sample> results = pipeline.pull_all();
  fail_unless_equals_int(results.size(), widths.size());
  for (std::size_t n = 0; n < widths.size(); ++n) {
    fail_unless_equals_int(results[n].info().width, widths[n]);
    fail_unless_equals_int(middle_of(results[n]), 6);
  }
}

/// Sends the moments `first`, `first` + `step`, ... of a scene that changes every 20 ms.
void film(Pipeline& pipeline, const std::string& camera, int first, int step, int end,
          GstClockTime late = 0) {
  pipeline.play();
  auto* source = GST_APP_SRC(pipeline.element(camera));
  for (int moment = first; moment < end; moment += step) {
    Components frame = noise("GRAY8", camera == "left" ? 0 : 5, moment);
    frame.info.fps_n = 50 / step;
    gst_app_src_set_caps(source, adopt(gst_video_info_to_caps(&frame.info)).get());
    auto buffer = frame.buffer();
    buffer->pts = moment * 20 * GST_MSECOND + late;
    buffer->duration = step * 20 * GST_MSECOND;
    gst_app_src_push_buffer(source, buffer.release());
  }
}

/// A letter for each output: m for a match, a dash for an empty frame, and x for frames of two
/// moments.
std::string outcomes(Pipeline& pipeline) {
  end_both(pipeline);
  std::string letters;
  for (const Sample& result : pipeline.pull_all()) {
    const int value = middle_of(result);
    letters += value == 5 ? 'm' : (value == 0 ? '-' : 'x');
  }
  return letters;
}

BACKEND_TEST(stereossd, frames_pair_by_time) {
  {
    Pipeline late_start(matcher(""));
    film(late_start, "left", 0, 1, 8);
    film(late_start, "right", 3, 1, 8);
    fail_unless_equals_string(outcomes(late_start).c_str(), "mmmmm");
  }
  for (const bool left_is_faster : {false, true}) {
    Pipeline two_rates(matcher(""));
    film(two_rates, "left", 0, left_is_faster ? 1 : 2, 12);
    film(two_rates, "right", 0, left_is_faster ? 2 : 1, 12);
    assert_contains("[" + outcomes(two_rates) + "]", "[mmmmmm]");
  }
  for (const int milliseconds : {1, 7}) {
    Pipeline skewed(matcher(""));
    film(skewed, "left", 0, 1, 8);
    film(skewed, "right", 0, 1, 8, milliseconds * GST_MSECOND);
    assert_contains("[" + outcomes(skewed), "[mmmmmmmm");
  }
}

BACKEND_TEST(stereossd, the_first_frames_after_a_seek_pair_by_time) {
  Pipeline pipeline(matcher(""));
  for (const char* camera : {"left", "right"}) {
    pipeline.set(camera, "stream-type", "seekable");
    const auto agree = [](GstAppSrc* /*source*/, guint64 /*place*/, gpointer /*data*/) {
      return TRUE;
    };
    g_signal_connect(pipeline.element(camera), "seek-data", G_CALLBACK(+agree), nullptr);
  }
  film(pipeline, "left", 0, 1, 1);
  film(pipeline, "right", 0, 2, 1);
  pipeline.pull();
  fail_unless(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0));
  film(pipeline, "left", 0, 1, 12);
  film(pipeline, "right", 1, 2, 12);
  assert_contains("[" + outcomes(pipeline), "[mmmmmm");
}

BACKEND_TEST(stereossd, a_rig_may_delay_a_camera) {
  const auto rig_with = [](const std::string& delay) {
    const std::string camera =
        R"({"size": [96, 40], "lens": {"model": "rectilinear", "fov": 40}, )";
    return R"({"version": 1, "cameras": [)" + camera + R"("position": [0, 0, 0], )" + delay +
           "}, " + camera + R"("position": [1, 0, 0]}]})";
  };
  for (const char* delay : {R"("time_offset": 0.04)", R"("time_offset_frames": 2)"}) {
    Pipeline pipeline(matcher(""));
    pipeline.set("stereo", "rig-data", rig_with(delay));
    film(pipeline, "left", 0, 1, 6);
    film(pipeline, "right", 0, 1, 6, 40 * GST_MSECOND);
    const Sample opening = pipeline.pull();
    fail_unless_equals_uint64(opening.buffer()->pts, 40 * GST_MSECOND);
    fail_unless_equals_int(middle_of(opening), 5);
    assert_text(outcomes(pipeline), "mmmmm");
  }
}

BACKEND_TEST(stereossd, the_output_ends_with_the_shorter_input) {
  Pipeline pipeline(matcher(""));
  film(pipeline, "left", 0, 1, 9);
  film(pipeline, "right", 0, 1, 4);
  assert_contains("[" + outcomes(pipeline) + "]", "[mmmm]");

  Pipeline empty(matcher(""));
  film(empty, "left", 0, 1, 9);
  fail_unless(outcomes(empty).empty());
}

BACKEND_TEST(stereossd, a_silent_camera_gives_no_frames_until_it_returns) {
  Pipeline pipeline(matcher(""));
  film(pipeline, "left", 0, 1, 24);
  film(pipeline, "right", 0, 1, 3);
  film(pipeline, "right", 20, 1, 24);
  assert_text(outcomes(pipeline), "mmmmmmm");
}

BACKEND_TEST(stereossd, it_seeks_and_restarts) {
  const std::string camera =
      " videotestsrc num-buffers=40 ! video/x-raw,width=160,height=60,framerate=10/1 ! ";
  Pipeline pipeline("stereossd name=s" + std::string(drain) + "max-buffers=1" + camera + "s.left" +
                    camera + "s.right");
  fail_unless_equals_uint64(pipeline.pull().buffer()->pts, 0);
  fail_unless(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                      2 * GST_SECOND));
  fail_unless_equals_uint64(pipeline.pull().buffer()->pts, 2 * GST_SECOND);
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  fail_unless_equals_int(pipeline.pull_all().size(), 40);
}

BACKEND_TEST(stereossd, each_mistake_gives_one_clear_error) {
  const std::string usual = "width=320,height=240";
  assert_contains(error_with("block-size=8"),
                  "block size must be an odd number from 3 to 51, not 8");
  assert_contains(error_with("num-disparities=20"),
                  "must be a multiple of 8 from 8 to 256, not 20");
  assert_contains(error_with("", usual, "width=322,height=240"),
                  "left is 320x240 and right is 322x240");
  assert_contains(error_with("", "width=80,height=60", "width=80,height=60"),
                  "80x60 are too small to search 64 disparities");
  assert_contains(error_with("view=depth"), "set the property 'rig'");
  assert_contains(error_with("rig=no-such-rig.json"), "no-such-rig.json");
  assert_contains(error_with("view=color", usual, usual, "video/x-raw,format=GRAY8"), "RGBA");
  assert_contains(Pipeline("videotestsrc ! s.left stereossd name=s ! fakesink").only_error(),
                  "Nothing is linked to the pad right");
}

}  // namespace
}  // namespace seamline::test
