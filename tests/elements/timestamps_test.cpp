// The elements with several inputs, on frames that do not simply start at 0 and keep their rate.
#include <gst/app/gstappsrc.h>

#include <algorithm>

#include "tests/elements/components.h"
#include "tests/elements/harness.h"

namespace seamline::test {
namespace {

using Milliseconds = std::vector<std::int64_t>;

constexpr std::int64_t unix_ms = 1'790'000'000'123;
const std::string flat_rig = "p f0 w64 h32 v90\ni w64 h32 f0 v90\ni w64 h32 f0 v90\n";

/// An element between the appsrcs `a` and `b` and an appsink.
Pipeline two_inputs(const std::string& element, bool live = false, const std::string& caps = "") {
  const bool stereo = element.starts_with("stereossd");
  const std::string source = live ? " appsrc is-live=true min-latency=0" : " appsrc";
  return Pipeline(element + (stereo ? " num-disparities=16 block-size=7" : "") +
                  " name=e ! video/x-raw" + caps + drain + source + " format=time name=a ! e." +
                  (stereo ? "left" : "sink_0") + source + " format=time name=b ! e." +
                  (stereo ? "right" : "sink_1"));
}

/// Sends flat frames without durations, whose luma counts up from `luma`. Each has its time plus 7
/// ns as a reference timestamp.
void send_stamped(Pipeline& pipeline, const char* source, int rate, const Milliseconds& times,
                  int luma = 20) {
  pipeline.play();
  auto* appsrc = GST_APP_SRC(pipeline.element(source));
  const auto reference =
      adopt(gst_caps_new_empty_simple((std::string("timestamp/") + source).c_str()));
  for (const std::int64_t time : times) {
    Components frame("NV12", 64, 32, [&](int c, int, int) { return c == 0 ? luma : 128; });
    ++luma;
    frame.info.fps_n = rate;
    gst_app_src_set_caps(appsrc, adopt(gst_video_info_to_caps(&frame.info)).get());
    auto buffer = frame.buffer();
    buffer->pts = time * GST_MSECOND;
    gst_buffer_add_reference_timestamp_meta(buffer.get(), reference.get(), buffer->pts + 7,
                                            GST_CLOCK_TIME_NONE);
    gst_app_src_push_buffer(appsrc, buffer.release());
  }
}

std::vector<Sample> pull_some(Pipeline& pipeline, std::size_t count) {
  std::vector<Sample> frames;
  while (frames.size() < count) frames.push_back(pipeline.pull());
  return frames;
}

std::vector<Sample> finish_both(Pipeline& pipeline) {
  end_stream(pipeline, "a");
  end_stream(pipeline, "b");
  return pipeline.pull_all();
}

Milliseconds every(std::int64_t step, int count, std::int64_t start = 0) {
  Milliseconds times(count);
  for (int i = 0; i < count; ++i) times[i] = start + i * step;
  return times;
}

Milliseconds later_by(std::int64_t delay, Milliseconds times) {
  for (std::int64_t& time : times) time += delay;
  return times;
}

template <class Numbers>
std::string in_a_row(const Numbers& numbers) {
  std::string text;
  for (const auto number : numbers) text += std::to_string(number) + ' ';
  return text;
}

std::string times_of(const std::vector<Sample>& frames) {
  Milliseconds times;
  for (const Sample& frame : frames) times.push_back(GST_TIME_AS_MSECONDS(frame.buffer()->pts));
  return in_a_row(times);
}

std::string middle_lumas(const std::vector<Sample>& frames) {
  std::vector<int> lumas;
  lumas.reserve(frames.size());
  for (const Sample& frame : frames) lumas.push_back(frame.plane()[16 * 64 + 32]);
  return in_a_row(lumas);
}

BACKEND_TEST(timestamps, each_pair_gives_one_frame_with_the_first_inputs_times) {
  const std::vector<std::pair<int, Milliseconds>> streams{
      {0, every(10, 10)},           {10, {13, 117, 209}},
      {10, every(10, 10)},          {10, every(100, 4, 5000)},
      {10, every(100, 4, unix_ms)}, {0, {unix_ms, unix_ms + 9, unix_ms + 900}}};
  const auto reference = adopt(gst_caps_new_empty_simple("timestamp/a"));
  for (const std::string element : {"stereossd", "gpuadd"}) {
    for (const auto& [rate, times] : streams) {
      for (const int skew : {0, 3}) {
        Pipeline pipeline = two_inputs(element);
        send_stamped(pipeline, "a", rate, later_by(skew, times));
        send_stamped(pipeline, "b", rate, times);
        const std::vector<Sample> frames = finish_both(pipeline);
        assert_text(times_of(frames), in_a_row(later_by(skew, times)));
        if (element == "gpuadd")
          assert_text(middle_lumas(frames), in_a_row(every(2, std::ssize(times), 40)));
        for (const Sample& frame : frames) {
          fail_unless_equals_int(frame.info().fps_n, rate);
          fail_unless_equals_int(
              gst_buffer_get_n_meta(frame.buffer(), GST_REFERENCE_TIMESTAMP_META_API_TYPE), 1);
          const auto* meta =
              gst_buffer_get_reference_timestamp_meta(frame.buffer(), reference.get());
          fail_unless(meta != nullptr && meta->timestamp == frame.buffer()->pts + 7);
        }
      }
    }
  }
}

BACKEND_TEST(timestamps, live_pairs_may_be_stamped_from_any_clock) {
  for (const std::string element : {"stereossd", "gpuadd latency=60000000000"}) {
    for (const std::int64_t start : {std::int64_t{0}, std::int64_t{5000}, unix_ms}) {
      Pipeline pipeline = two_inputs(element, true);
      // Each output comes without waiting for the pair after it.
      for (const std::int64_t time : every(100, 4, start)) {
        send_stamped(pipeline, "a", 10, {time});
        send_stamped(pipeline, "b", 10, {time + 20});
        assert_text(times_of(pull_some(pipeline, 1)), in_a_row(Milliseconds{time}));
      }
      fail_unless(finish_both(pipeline).empty());
    }
  }
}

BACKEND_TEST(timestamps, stereo_frames_without_a_partner_give_nothing) {
  Pipeline pipeline = two_inputs("stereossd");
  send_stamped(pipeline, "a", 0, {0, 100, 200, 300, 600, 700, 800});
  send_stamped(pipeline, "b", 0, {102, 202, 402, 602, 802, 902});
  assert_text(times_of(finish_both(pipeline)), "100 200 600 800 ");

  Pipeline apart = two_inputs("stereossd");
  send_stamped(apart, "a", 10, every(100, 3));
  send_stamped(apart, "b", 10, every(100, 3, 5000));
  end_stream(apart, "a");
  assert_contains(apart.only_error(), "left begins at +0:00:00.000000000 and right at +0:00:05");
}

BACKEND_TEST(timestamps, cameras_half_a_frame_apart_keep_their_partners) {
  Pipeline pipeline = two_inputs("stereossd");
  send_stamped(pipeline, "a", 25, every(40, 6));
  send_stamped(pipeline, "b", 25, {19, 61, 99, 141, 179, 221});
  assert_text(times_of(finish_both(pipeline)), in_a_row(every(40, 6)));
}

BACKEND_TEST(timestamps, a_silent_live_input_does_not_hold_up_the_other) {
  for (const std::int64_t start : {std::int64_t{0}, unix_ms}) {
    Pipeline stereo = two_inputs("stereossd", true);
    send_stamped(stereo, "a", 50, every(20, 60, start));
    while (stereo.warnings().empty()) g_usleep(10'000);
    assert_contains(stereo.warnings(), "left give no output while right has none");
    send_stamped(stereo, "b", 50, {start + 60'000});
    send_stamped(stereo, "a", 50, {start + 60'000});
    assert_text(times_of(finish_both(stereo)), in_a_row(Milliseconds{start + 60'000}));

    Pipeline sum = two_inputs("gpuadd", true);
    send_stamped(sum, "a", 50, every(20, 3, start));
    assert_text(middle_lumas(pull_some(sum, 3)), "20 21 22 ");
  }
}

BACKEND_TEST(timestamps, stereo_keeps_the_left_inputs_segment) {
  const std::string camera = " videotestsrc num-buffers=3 ! video/x-raw,framerate=10/1 ! ";
  Pipeline pipeline("stereossd name=e" + std::string(drain) + camera + "e.left" + camera +
                    "e.right");
  for (const char* name : {"left", "right"}) {
    gst_pad_set_offset(adopt(gst_element_get_static_pad(pipeline.element("e"), name)).get(),
                       9 * GST_SECOND);
  }
  assert_text(times_of(pipeline.pull_all()), "0 100 200 ");
  const auto segment = adopt(gst_pad_get_sticky_event(
      GST_PAD(pipeline.element("out")->sinkpads->data), GST_EVENT_SEGMENT, 0));
  GstSegment sent;
  gst_event_copy_segment(segment.get(), &sent);
  fail_unless_equals_uint64(gst_segment_to_running_time(&sent, GST_FORMAT_TIME, 0), 9 * GST_SECOND);
}

BACKEND_TEST(timestamps, a_rate_that_downstream_asks_for_is_kept) {
  for (const auto& [rate, times, lumas] :
       {std::tuple{"5/1", "5000 5200 ", "40 44 "},
        {"20/1", "5000 5050 5100 5150 5200 5250 5300 5350 ", "40 40 42 42 44 44 46 46 "},
        {"0/1", "5000 5100 5200 5300 ", "40 42 44 46 "}}) {
    Pipeline pipeline = two_inputs("gpuadd", false, std::string(",framerate=") + rate);
    for (const char* source : {"a", "b"}) send_stamped(pipeline, source, 10, every(100, 4, 5000));
    const std::vector<Sample> frames = finish_both(pipeline);
    assert_text(times_of(frames), times);
    assert_text(middle_lumas(frames), lumas);
  }
}

BACKEND_TEST(timestamps, a_held_still_takes_the_times_of_the_film_under_it) {
  for (const int rate : {0, 10}) {
    Pipeline pipeline = two_inputs("gpuadd sink_1::repeat-after-eos=true");
    send_stamped(pipeline, "a", rate, every(100, 3, unix_ms));
    send_stamped(pipeline, "b", 0, {0}, 100);
    const std::vector<Sample> frames = finish_both(pipeline);
    assert_text(times_of(frames), in_a_row(every(100, 3, unix_ms)));
    assert_text(middle_lumas(frames), "120 121 122 ");
  }
}

BACKEND_TEST(timestamps, two_pictures_give_one_frame, needs_element("pngdec")) {
  Scratch scratch;
  Pipeline picture(
      "videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xff404040 ! "
      "video/x-raw,format=RGBA,width=64,height=32 ! pngenc ! filesink name=file");
  picture.set("file", "location", scratch / "grey.png");
  picture.run();
  for (const auto& [element, first, second, value] :
       {std::tuple{"gpuadd", "sink_0", "sink_1", 0x80},
        {"stitchmask", "sink_0", "sink_1", 0x40},
        {"stereossd num-disparities=16", "left", "right", 0}}) {
    for (const std::string after : {"", " ! video/x-raw,framerate=0/1", " ! pngenc ! pngdec"}) {
      Pipeline pipeline(element + (" name=e" + after) + drain + "filesrc name=a ! pngdec ! e." +
                        first + " filesrc name=b ! pngdec ! e." + second);
      for (const char* source : {"a", "b"}) pipeline.set(source, "location", scratch / "grey.png");
      if (value == 0x40) pipeline.set("e", "rig-data", flat_rig);
      const std::vector<Sample> frames = pipeline.pull_all();
      fail_unless_equals_int(frames.size(), 1);
      fail_unless_equals_int(Components(frames[0]).grids[0].at(32, 16), value);
    }
  }
}

BACKEND_TEST(timestamps, a_panorama_starts_with_its_earliest_camera) {
  for (const std::int64_t start : {std::int64_t{13}, std::int64_t{5000}, unix_ms}) {
    Pipeline pipeline = two_inputs("stitchmask exposure=off");
    pipeline.set("e", "rig-data", flat_rig);
    send_stamped(pipeline, "a", 10, every(100, 2, start + 1000), 30);
    send_stamped(pipeline, "b", 10, every(100, 12, start));
    const std::vector<Sample> frames = finish_both(pipeline);
    assert_text(times_of(frames), in_a_row(every(100, 12, start)));
    assert_contains("[" + middle_lumas(frames), "[20 21 22 23 24 ");
  }
}

BACKEND_TEST(timestamps, a_still_joins_a_panorama_in_unix_time) {
  Pipeline pipeline = two_inputs("stitchmask exposure=off");
  pipeline.set("e", "rig-data", flat_rig);
  send_stamped(pipeline, "a", 0, {0});
  send_stamped(pipeline, "b", 10, every(100, 3, unix_ms));
  assert_text(times_of(finish_both(pipeline)), in_a_row(every(100, 3, unix_ms)));
}

BACKEND_TEST(timestamps, a_live_panorama_in_unix_time_outlasts_a_camera) {
  Pipeline pipeline = two_inputs("stitchmask exposure=off latency=500000000", true);
  pipeline.set("e", "rig-data", flat_rig);
  send_stamped(pipeline, "a", 10, every(100, 3, unix_ms));
  const std::vector<Sample> frames = pull_some(pipeline, 3);
  assert_text(times_of(frames), in_a_row(every(100, 3, unix_ms)));
  assert_text(middle_lumas(frames), "20 21 22 ");
}

PLAIN_TEST(timestamps, a_stream_in_bytes_is_one_error) {
  Pipeline pipeline = two_inputs("gpuadd");
  pipeline.set("a", "format", "bytes");
  send_stamped(pipeline, "a", 10, {0});
  send_stamped(pipeline, "b", 10, {0});
  assert_contains(pipeline.only_error(), "sink_0 is not measured in time");
}

}  // namespace
}  // namespace seamline::test
