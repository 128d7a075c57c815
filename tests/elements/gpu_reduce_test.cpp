#include <algorithm>
#include <array>
#include <numeric>

#include "tests/elements/components.h"
#include "tests/elements/harness.h"

namespace seamline::test {
namespace {

using Region = std::array<int, 4>;

const GstStructure* report_on(const Sample& sample) { return sample.meta("GpuReduceMeta"); }

guint64 number(const GstStructure* report, const char* field) {
  guint64 value = 0;
  fail_unless(gst_structure_get_uint64(report, field, &value), "there is no %s", field);
  return value;
}

const GValue* item(const GstStructure* report, const char* field, unsigned index) {
  return gst_value_array_get_value(gst_structure_get_value(report, field), index);
}

void check_sums(const GstStructure* report, const Components& frame, Region region) {
  const GstVideoFormatInfo& format = *frame.info.finfo;
  const bool rgb = GST_VIDEO_FORMAT_INFO_IS_RGB(&format);
  std::array<guint64, 3> sums{};
  for (int y = region[1]; y < region[1] + region[3]; ++y) {
    for (int x = region[0]; x < region[0] + region[2]; ++x) {
      const auto at = [&](int c) { return frame.grids[c].at(x, y); };
      for (unsigned c = 0; c < (rgb ? format.n_components : 1); ++c) {
        sums[0] += static_cast<guint64>(at(c)) << (rgb ? 8 * format.poffset[c] : 0);
      }
      if (rgb && format.n_components == 4 && at(3) == 0) continue;
      sums[1] += rgb ? (at(0) + at(1) + at(2)) / 3 : at(0);
      ++sums[2];
    }
  }
  const std::array found{number(report, "sum"), number(report, "solid-sum"),
                         number(report, "solid-count")};
  fail_unless(found == sums, "the sums of %s are wrong", format.name);
}

void check_components(const GstStructure* report, const Components& frame, Region region) {
  const GstVideoFormatInfo& format = *frame.info.finfo;
  fail_unless_equals_int(gst_value_array_get_size(gst_structure_get_value(report, "mean")),
                         format.n_components);
  for (unsigned c = 0; c < format.n_components; ++c) {
    std::vector<unsigned> values;
    const unsigned across = format.w_sub[c];
    const unsigned down = format.h_sub[c];
    for (int y = region[1] >> down; y <= (region[1] + region[3] - 1) >> down; ++y) {
      for (int x = region[0] >> across; x <= (region[0] + region[2] - 1) >> across; ++x) {
        values.push_back(frame.grids[c].at(x, y));
      }
    }
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / values.size();
    fail_unless(g_value_get_double(item(report, "mean", c)) == mean &&
                    g_value_get_uint(item(report, "min", c)) == std::ranges::min(values) &&
                    g_value_get_uint(item(report, "max", c)) == std::ranges::max(values),
                "component %u of %s is wrong", c, format.name);
  }
}

BACKEND_TEST(gpureduce, measures_every_format_and_region) {
  std::mt19937 random(1);
  for (const bool in_cuda : memories()) {
    Pipeline pipeline(feed("in", in_cuda) + "gpureduce name=reduce" + drain);
    for (const std::string& format : formats_of("gpureduce", in_cuda)) {
      const int width = feeds_odd_sizes(format, in_cuda) ? 71 : 70;
      const int height = width - 32;
      const std::vector<std::pair<std::string, Region>> regions{
          {"<>", {0, 0, width, height}},
          {"<3, 5, 40, 2>", {3, 5, 40, 2}},
          {"<9, 9, 1, 1>", {9, 9, 1, 1}},
          {"<61, 30, 2147483647, 100>", {61, 30, width - 61, height - 30}}};
      const Components frame(format, width, height, [&](int c, int, int) {
        return c == 3 && random() % 3 == 0 ? 0 : random() & 0xffff;
      });
      for (const auto& [text, region] : regions) {
        pipeline.set("reduce", "region", text);
        push(pipeline, "in", frame, 0);
        const Sample result = pipeline.pull();
        check_sums(report_on(result), frame, region);
        check_components(report_on(result), frame, region);
        assert_same_frame(result, frame, "the frame itself");
      }
    }
  }
}

BACKEND_TEST(gpureduce, leaves_out_the_ignored_value_in_every_format) {
  std::mt19937 random(2);
  for (const bool in_cuda : memories()) {
    Pipeline pipeline(feed("in", in_cuda) + "gpureduce name=reduce region=<3,2,131,17>" + drain);
    for (const std::string& format : formats_of("gpureduce", in_cuda)) {
      for (const int ignored : {0, 200}) {
        const Components frame(format, 140, 20, [&](int c, int x, int y) {
          return (x * 7 + y * 3) % 5 < 2 && (c < 3) && (c == 0 || x % 4 != 0) ? ignored
                                                                              : random() & 0xffff;
        });
        const bool rgb = GST_VIDEO_INFO_IS_RGB(&frame.info);
        std::vector<unsigned> kept;
        for (int i = 0; i < 131 * 17; ++i) {
          const auto at = [&](int c) { return frame.grids[c].at(3 + i % 131, 2 + i / 131); };
          if (at(0) != ignored || (rgb && (at(1) != ignored || at(2) != ignored))) {
            kept.push_back(at(0));
          }
        }
        pipeline.set("reduce", "ignore", std::to_string(ignored));
        push(pipeline, "in", frame, 0);
        const Sample result = pipeline.pull();
        const GstStructure* report = report_on(result);
        const double mean = std::accumulate(kept.begin(), kept.end(), 0.0) / kept.size();
        fail_unless(number(report, "count") == kept.size() &&
                        g_value_get_double(item(report, "mean", 0)) == mean &&
                        g_value_get_uint(item(report, "min", 0)) == std::ranges::min(kept) &&
                        g_value_get_uint(item(report, "max", 0)) == std::ranges::max(kept),
                    "%s without %d is wrong", format.c_str(), ignored);
      }
    }
  }
}

BACKEND_TEST(gpureduce, counts_nothing_where_all_is_ignored_and_refuses_what_no_pixel_holds) {
  Pipeline pipeline(feed("in", false) + "gpureduce name=reduce ignore=0" + drain);
  const Components black("GRAY8", 64, 8, [](int, int, int) { return 0; });
  push(pipeline, "in", black, 0);
  const Sample result = pipeline.pull();
  fail_unless_equals_uint64(number(report_on(result), "count"), 0);
  fail_unless_equals_int(g_value_get_uint(item(report_on(result), "min", 0)), 0);
  pipeline.set("reduce", "ignore", "65535");
  push(pipeline, "in", black, 1);
  assert_contains(pipeline.only_error(), "at most 255");
}

BACKEND_TEST(gpureduce, reads_rgba210) {
  // Solid 100, 200, 301; solid 511, -1, 0; and 3, 3, 3 with only bit 30 set.
  const std::array<std::uint32_t, 3> words{1U << 31 | 301 << 20 | 200 << 10 | 100,
                                           1U << 31 | 1023 << 10 | 511,
                                           1U << 30 | 3 << 20 | 3 << 10 | 3};
  Pipeline pipeline(feed("in", on_cuda()) + "gpureduce layout=rgba210" + drain);
  push(pipeline, "in",
       Components("RGBA", 3, 1, [&](int c, int x, int) { return words[x] >> 8 * c; }), 0);
  const Sample result = pipeline.pull();
  const GstStructure* report = report_on(result);
  fail_unless_equals_uint64(number(report, "sum"), guint64{words[0]} + words[1] + words[2]);
  fail_unless_equals_uint64(number(report, "solid-sum"), 200 + 170);
  fail_unless_equals_uint64(number(report, "solid-count"), 2);
  fail_unless_equals_int(g_value_get_uint(item(report, "max", 0)), 511);
  fail_unless_equals_int(g_value_get_uint(item(report, "max", 1)), 200);
}

BACKEND_TEST(gpureduce, shares_the_memory_of_a_buffer_that_others_hold) {
  std::mt19937 random(2);
  Pipeline pipeline(feed("in", on_cuda()) +
                    "tee name=both ! gpureduce ! gpureduce region=<0,0,2,0>" + drain +
                    "both. ! appsink name=original async=false");
  push(pipeline, "in", Components("NV12", 64, 32, random), 0);
  const Sample measured = pipeline.pull();
  const Sample original = pipeline.pull("original");
  fail_unless(gst_buffer_peek_memory(measured.buffer(), 0) ==
              gst_buffer_peek_memory(original.buffer(), 0));
  fail_unless(gst_buffer_get_custom_meta(original.buffer(), "GpuReduceMeta") == nullptr);
  fail_unless_equals_uint64(number(report_on(measured), "solid-count"), 0);
}

BACKEND_TEST(gpureduce, posts_what_the_meta_holds_once_an_interval) {
  Pipeline pipeline(
      "videotestsrc num-buffers=10 pattern=snow timestamp-offset=1000000000 ! "
      "video/x-raw,width=32,height=32,framerate=25/1 ! gpureduce interval=100000000" +
      std::string(drain));
  const std::vector<Sample> frames = pipeline.pull_all();
  const auto messages = pipeline.messages(GST_MESSAGE_ELEMENT);
  const std::array posted{0, 3, 5, 8};
  fail_unless_equals_int(messages.size(), posted.size());
  for (unsigned i = 0; i < posted.size(); ++i) {
    const GstStructure* report = gst_message_get_structure(messages[i]);
    fail_unless(gst_structure_has_name(report, "gpureduce"));
    fail_unless_equals_uint64(number(report, "sum"), number(report_on(frames[posted[i]]), "sum"));
    const GstClockTime time = GST_SECOND + posted[i] * 40 * GST_MSECOND;
    for (const char* field : {"timestamp", "stream-time", "running-time"}) {
      fail_unless_equals_uint64(number(report, field), time);
    }
    fail_unless_equals_uint64(number(report, "endtime"), time + number(report, "duration"));
  }
}

BACKEND_TEST(gpureduce, can_keep_off_the_bus) {
  Pipeline pipeline(
      "videotestsrc num-buffers=2 ! gpureduce post-messages=false ! "
      "gpuflip video-direction=90r" +
      std::string(drain));
  const std::vector<Sample> frames = pipeline.pull_all();
  fail_unless_equals_int(frames.size(), 2);
  for (const Sample& frame : frames) {
    fail_unless_equals_uint64(number(report_on(frame), "solid-count"), 320 * 240);
  }
  fail_unless(pipeline.messages(GST_MESSAGE_ELEMENT).empty());
}

BACKEND_TEST(gpureduce, measures_the_cropped_picture_before_a_sink_that_can_crop,
             needs_element("videocrop"), needs_element("fakevideosink")) {
  Pipeline pipeline(feed("in", false) + "videocrop left=32 ! gpureduce ! fakevideosink sync=false");
  push(pipeline, "in", Components("GRAY8", 64, 4, [](int, int x, int) { return x / 32; }), 0);
  end_stream(pipeline, "in");
  pipeline.run();
  GstMessage* report = pipeline.messages(GST_MESSAGE_ELEMENT).at(0);
  fail_unless_equals_uint64(number(gst_message_get_structure(report), "sum"), 128);
}

BACKEND_TEST(gpureduce, names_a_bad_region_or_layout) {
  const auto error_with = [](const std::string& setting) {
    return Pipeline("videotestsrc ! video/x-raw,format=NV12 ! gpureduce " + setting + " ! fakesink")
        .only_error();
  };
  assert_contains(error_with("region=<1,2,3>"), "four numbers");
  assert_contains(error_with("region=<0,0,-4,4>"), "none of them negative");
  assert_contains(error_with("region=<320,0,4,4>"), "outside the frame of 320x240");
  assert_contains(error_with("layout=rgba210"), "32-bit RGB, such as RGBA, not NV12");
}

PLAIN_TEST(gpureduce, asks_for_unpadded_frames_before_a_file) {
  const auto offered = [](const std::string& sink) {
    const Pipeline pipeline("videotestsrc ! gpureduce name=r ! queue ! " + sink);
    const auto input = adopt(gst_element_get_static_pad(pipeline.element("r"), "sink"));
    return gst::take_string(
        gst_caps_to_string(adopt(gst_pad_query_caps(input.get(), nullptr)).get()));
  };
  assert_contains(offered("fakesink"), "CUDAMemory");
  fail_unless(offered("filesink").find("CUDAMemory") == std::string::npos);
}

}  // namespace
}  // namespace seamline::test
