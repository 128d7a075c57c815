// Time, dropouts and changes on air. The clock is a test clock, so the machine's load plays no
// part.
#include <gst/app/gstappsrc.h>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "tests/elements/harness.h"
#include "tests/elements/studio.h"

namespace seamline::test {
namespace {

constexpr std::int64_t frame_time = second / 30;

void assert_unbroken(const std::vector<Shot>& shots) {
  fail_if(shots.empty());
  const auto apart = [](const Shot& a, const Shot& b) {
    return std::abs(b.time - a.time - frame_time) > 1;
  };
  fail_unless(std::ranges::adjacent_find(shots, apart) == shots.end());
}

/// How much further than half its period the camera's frame ever is from the output's time.
std::int64_t worst_excess(const std::vector<Shot>& shots, const Studio& studio, int index,
                          std::int64_t offset = 0) {
  const Studio::Camera& camera = studio.cameras[index];
  std::int64_t worst = 0;
  for (const Shot& shot : shots) {
    if (shot.number_from(index) < 0) return second;
    worst = std::max(worst, std::abs(camera.time_of(shot.number_from(index)) + offset - shot.time));
  }
  return worst - camera.period() / 2;
}

/// The planner has a thread of its own, so its work takes real time.
template <class Done>
void run_until(Studio& studio, std::vector<Shot>& shots, Done done) {
  for (int i = 0; i < 20000 && !done(); ++i) {
    std::ranges::move(studio.run(frame_time), std::back_inserter(shots));
    g_usleep(1000);
  }
  fail_unless(done());
}

PLAIN_TEST(live_hour, cameras_at_unequal_rates_stay_with_the_output) {
  Studio studio("latency=1000000000");
  studio.cameras = {{{2983, 100, 3 * millisecond}, {30000, 1001, 11 * millisecond}, {30, 1}}};
  const std::vector<Shot> shots = studio.run(3600 * second, second / 2);
  fail_unless(std::ssize(shots) >= 30 * 3600 - 1);
  assert_unbroken(shots);
  for (int camera = 0; camera < 3; ++camera) {
    const std::int64_t excess = worst_excess(shots, studio, camera);
    std::cout << "figure: camera " << camera << " is within half its period + " << excess / 1e6
              << " ms\n";
    fail_unless(excess <= millisecond);
    fail_unless(studio.cameras[camera].next - shots.back().number_from(camera) <= 2);
  }
  assert_text(studio.news(), "0 live, 1 live, 2 live");
}

BACKEND_TEST(live, frames_that_arrive_one_by_one_are_chosen_by_time_and_leave_on_time) {
  Studio studio("latency=20000000");
  studio.cameras = {{{2983, 100, 3 * millisecond}, {3020, 100, 11 * millisecond}, {30, 1}}};
  const std::vector<Shot> shots = studio.run(15 * second);
  assert_unbroken(shots);
  for (int camera = 0; camera < 3; ++camera) {
    fail_unless(worst_excess(shots, studio, camera) <= millisecond);
  }
  // Nothing waits for longer than the last frame that it needs.
  for (const Shot& shot : shots) {
    fail_unless(shot.left_at - shot.time <= Studio::delay + frame_time + millisecond);
  }
  fail_unless(std::stoi(field(studio.stats(0).get(), "repeated")) >= 2);
  fail_unless(std::stoi(field(studio.stats(1).get(), "dropped")) >= 2);
  assert_text(field(studio.stats(2).get(), "repeated"), "0");
  assert_text(field(studio.stats(2).get(), "skew"), "0");
  fail_unless_equals_int(std::stoi(field(studio.stats().get(), "frames")), shots.size());
  fail_unless(std::stoll(field(studio.stats().get(), "render-time-p99")) > 0);
}

BACKEND_TEST(live, the_pads_offset_and_the_rigs_add_up_and_count_in_the_latency) {
  // The latency makes room inside the element for the frames that wait out the offsets.
  Studio studio("latency=700000000", three_camera_rig(R"(, "time_offset": 0.1)"));
  g_object_set(studio.pad(1), "time-offset", gint64{-400 * millisecond}, nullptr);
  g_object_set(studio.pad(2), "time-offset", gint64{45 * millisecond}, nullptr);
  studio.cameras[1].start = 400 * millisecond;
  studio.run(second);
  const std::vector<Shot> shots = studio.run(2 * second);
  assert_unbroken(shots);
  fail_unless(worst_excess(shots, studio, 0) <= millisecond);
  fail_unless(worst_excess(shots, studio, 1, -400 * millisecond) <= millisecond);
  fail_unless(worst_excess(shots, studio, 2, 145 * millisecond) <= millisecond);
  fail_unless(gst_harness_query_latency(studio.harness()) > 1100 * GST_MSECOND);
}

BACKEND_TEST(live, a_silent_camera_is_held_then_filled_in_for_and_rejoins_at_another_size) {
  Studio studio("latency=20000000");
  studio.cameras[2].next = 1000;  // Its numbers differ from its neighbour's.
  studio.cameras[2].start = -studio.cameras[2].time_of(1000);
  std::vector<Shot> shots = studio.run(second);
  assert_text(studio.news(), "0 live, 1 live, 2 live");
  fail_unless(shots.back().number_at(40) == shots.back().number_from(2));

  const int last = studio.cameras[2].next - 1;
  studio.cameras[2].on = false;
  const auto latency = static_cast<std::int64_t>(gst_harness_query_latency(studio.harness()));
  int held = 0;
  for (const Shot& shot : studio.run(second)) {
    shots.push_back(shot);
    fail_unless(shot.left_at <= shot.time + latency);
    if (shot.number_from(2) == last) {
      ++held;
    } else {
      fail_unless(shot.number_from(2) == -1 && shot.number_at(40) == shot.number_from(1));
    }
  }
  fail_unless_equals_int(held, 15);
  assert_text(studio.news(), "2 late, 2 lost");
  assert_text(field(studio.stats(2).get(), "state"), "lost");

  studio.cameras[2].on = true;
  studio.cameras[2].side = 20;
  std::ranges::move(studio.run(200 * millisecond), std::back_inserter(shots));
  assert_text(studio.news(), "2 live");
  fail_unless(shots.back().number_from(2) == 1000 + shots.back().number_from(1));
  assert_unbroken(shots);
  fail_unless(worst_excess(shots, studio, 0) <= 0);
}

BACKEND_TEST(live, a_camera_that_never_starts_does_not_stop_the_others) {
  Studio studio("latency=20000000");
  studio.cameras[0].on = false;
  const std::vector<Shot> shots = studio.run(second);
  fail_unless(shots.size() >= 28);
  assert_unbroken(shots);
  fail_unless(shots.back().number_from(0) == -1 && worst_excess(shots, studio, 1) <= 0);
  assert_text(field(studio.stats(0).get(), "state"), "waiting");
  studio.cameras[0].on = true;
  fail_unless(studio.run(200 * millisecond).back().number_from(0) > 30);
  assert_text(studio.news(), "1 live, 2 live, 0 live");
}

BACKEND_TEST(live, the_output_opens_with_a_picture_and_outlasts_every_camera) {
  Studio studio("latency=20000000");
  for (auto& camera : studio.cameras) camera.on = false;
  fail_unless(studio.run(second).empty());
  for (auto& camera : studio.cameras) camera.on = true;
  std::vector<Shot> shots = studio.run(second);
  fail_unless(shots[0].number_from(1) == 30 && shots[0].time == second);
  for (auto& camera : studio.cameras) camera.on = false;
  std::ranges::move(studio.run(second), std::back_inserter(shots));
  assert_unbroken(shots);
  fail_unless(shots.size() >= 58 && shots.back().number_from(1) == -1);
}

BACKEND_TEST(live, a_disabled_camera_is_out_at_once) {
  Studio studio("latency=20000000");
  studio.run(second);
  studio.news();
  g_object_set(studio.pad(2), "enabled", FALSE, nullptr);
  const Shot without = studio.run(second).front();
  fail_unless(without.number_from(2) == -1 && without.number_at(40) == without.number_from(1));
  g_object_set(studio.pad(2), "enabled", TRUE, nullptr);
  fail_unless(worst_excess(studio.run(second), studio, 2) <= 0);
  assert_text(studio.news(), "2 disabled, 2 live");
}

BACKEND_TEST(live, frames_that_would_come_too_late_are_skipped) {
  Studio studio("latency=20000000");
  const std::int64_t last = studio.run(second).back().time;
  studio.news();
  gst_harness_push_upstream_event(
      studio.harness(), gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, 110 * millisecond, last));
  const std::vector<Shot> shots = studio.run(second);
  fail_unless(std::abs(shots[0].time - last - 4 * frame_time) <= 2);
  assert_unbroken(shots);
  assert_text(studio.news(), "qos, qos, qos");
  assert_text(field(studio.stats().get(), "skipped"), "3");
}

BACKEND_TEST(live, a_new_rig_comes_between_two_frames_and_a_bad_one_is_refused) {
  Studio studio("latency=20000000");
  std::vector<Shot> shots = studio.run(second);
  studio.news();
  std::string news;
  const auto complains = [&](const std::string& words) {
    news.clear();
    run_until(studio, shots, [&] { return !(news += studio.news()).empty(); });
    fail_unless(news.starts_with("warning: ") && news.find(words) != std::string::npos &&
                    news.ends_with("The old rig stays"),
                "%s", news.c_str());
  };
  Scratch scratch;
  g_object_set(studio.element(), "rig", (scratch / "absent.pto").c_str(), nullptr);
  complains("absent.pto");
  g_object_set(studio.element(), "rig-data", "{ not a rig", nullptr);
  complains("rig-data");
  g_object_set(studio.element(), "rig-data", "p f2 w36 h4 v180\ni w64 h64 f0 v90\n", nullptr);
  complains("Input 1 is not in the rig");
  fail_unless(worst_excess(shots, studio, 0) <= 0);

  // The first camera turns away, and the rig's own size, which changes too, does not count.
  std::string turned = three_camera_rig("", -170);
  turned.replace(turned.find("[36, 4]"), 7, "[72, 8]");
  const fs::path file = scratch.write("turned.json", turned);
  g_object_set(studio.element(), "rig", file.c_str(), nullptr);
  run_until(studio, shots, [&] { return shots.back().number_from(0) == -1; });
  assert_text(field(studio.stats().get(), "rig"), file);

  gst_util_set_object_arg(studio.element(), "view", "mask");
  run_until(studio, shots, [&] { return field(studio.stats().get(), "view") == "mask"; });
  fail_unless_equals_int(shots.back().number_from(1), 4 - 1);
  assert_unbroken(shots);
  assert_text(studio.news(), "");
}

BACKEND_TEST(live, two_stitchers_do_not_disturb_each_other) {
  Studio steady("latency=20000000");
  for (int round = 0; round < 3; ++round) {
    Studio other("latency=20000000", three_camera_rig("", -170));
    for (int i = 0; i < 10; ++i) {
      fail_unless(other.run(100 * millisecond).back().number_from(0) == -1);
      fail_unless(worst_excess(steady.run(100 * millisecond), steady, 0) <= 0);
    }
  }
}

/// The mean green of a part of the panorama that only the second camera sees.
double brightness_on_the_right(const Sample& panorama) {
  const auto pixels = panorama.plane();
  double sum = 0;
  for (int y = 60; y < 100; ++y) {
    for (int x = 280; x < 360; ++x) sum += pixels[4 * (y * panorama.info().width + x) + 1];
  }
  return sum / (40 * 80);
}

BACKEND_TEST(live, a_camera_rejoins_at_another_size_with_no_jump_in_exposure) {
  const std::string rig =
      "p f2 w400 h160 v160\ni w320 h240 f3 v110 y-40\ni w320 h240 f3 v110 y40\n";
  const auto film = [&](const std::string& camera, const std::string& width) {
    Pipeline source("rigtestsrc name=c scene=still " + camera +
                    " ! video/x-raw,format=RGBA,width=" + width + " ! appsink name=out");
    source.set("c", "rig-data", rig);
    return source.pull();
  };
  const Sample left = film("camera=0", "320");
  const Sample dark = film("camera=1 gain=0.5", "320");
  const Sample dark_and_small = film("camera=1 gain=0.5", "240");

  Pipeline pipeline(
      "stitchmask name=s exposure=auto exposure-reference=0 camera-timeout=0 ! "
      "appsink name=out sync=false appsrc name=c0 format=time max-bytes=0 ! s.sink_0 "
      "appsrc name=c1 format=time max-bytes=0 ! s.sink_1");
  pipeline.set("s", "rig-data", rig);
  pipeline.play();
  const auto push = [&](const char* camera, const Sample& picture, int number) {
    GstBuffer* frame = gst_buffer_copy(picture.buffer());
    frame->pts = number * second / 30;
    pipeline.set(camera, "caps", picture.caps());
    gst_app_src_push_buffer(GST_APP_SRC(pipeline.element(camera)), frame);
  };
  for (int number = 0; number < 36; ++number) {
    push("c0", left, number);
    if (number < 10 || number >= 30) push("c1", number < 10 ? dark : dark_and_small, number);
    if (number != 10) continue;
    // Without a gap, a recording's frame would be held until its next.
    gst_element_send_event(pipeline.element("c1"), gst_event_new_gap(second / 3, 2 * second / 3));
  }
  for (const char* camera : {"c0", "c1"})
    gst_app_src_end_of_stream(GST_APP_SRC(pipeline.element(camera)));

  const std::vector<Sample> frames = pipeline.pull_all();
  fail_unless_equals_int(frames.size(), 36);
  const double before = brightness_on_the_right(frames[9]);
  fail_unless(std::abs(before / brightness_on_the_right(film("camera=-1", "400")) - 1) < 0.05);
  fail_unless(brightness_on_the_right(frames[29]) == 0);
  for (int number = 30; number < 36; ++number) {
    fail_unless(std::abs(brightness_on_the_right(frames[number]) / before - 1) < 0.01);
  }
}

BACKEND_TEST(live, recordings_lose_no_frame) {
  // As in Matroska, times are whole milliseconds. The second camera is half a frame off, where
  // rounding decides which frame is nearer.
  std::string description =
      "stitchmask name=s blend=none exposure=off seam=fixed parallax=off ! appsink name=out "
      "sync=false";
  for (const std::string i : {"0", "1", "2"}) {
    description.append(" appsrc format=time max-bytes=0 name=c").append(i);
    description.append(" caps=video/x-raw,format=RGBA,width=8,height=8,framerate=30000/1001");
    description.append(" ! s.sink_").append(i);
  }
  Pipeline pipeline(description);
  pipeline.set("s", "rig-data", three_camera_rig());
  pipeline.play();
  for (int camera = 0; camera < 3; ++camera) {
    auto* source = GST_APP_SRC(pipeline.element("c" + std::to_string(camera)));
    for (int number = 0; number < 300; ++number) {
      GstBuffer* frame = numbered_frame(number, 8);
      frame->pts = std::llround((number + (camera == 1 ? 0.5 : 0)) * 1001 / 30) * millisecond;
      gst_app_src_push_buffer(source, frame);
    }
    gst_app_src_end_of_stream(source);
  }
  const std::vector<Sample> frames = pipeline.pull_all();
  fail_unless_equals_int(frames.size(), 300);
  for (int number = 0; number < 300; ++number) {
    for (int camera = 0; camera < 3; ++camera) {
      fail_unless_equals_int(Shot(frames[number]).number_from(camera), number);
    }
  }
}

// A pipeline hands out its clock a moment before its base time. Here that moment is drawn out.
PLAIN_TEST(live, a_clock_that_comes_before_the_base_time_costs_no_frame) {
  const std::string camera =
      " format=time caps=video/x-raw,format=RGBA,width=8,height=8,framerate=30/1";
  Pipeline pipeline(
      "stitchmask name=s blend=none exposure=off ! appsink name=out sync=false"
      " appsrc name=c0" +
      camera + " ! s.sink_0 appsrc name=c1 is-live=true" + camera + " ! s.sink_1");
  pipeline.set("s", "rig-data", three_camera_rig());
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  for (const char* name : {"c0", "c1"}) {
    GstBuffer* frame = numbered_frame(7, 8);
    frame->pts = 0;
    gst_app_src_push_buffer(GST_APP_SRC(pipeline.element(name)), frame);
  }
  gst_element_set_clock(pipeline.element("s"), adopt(gst_system_clock_obtain()).get());
  pipeline.set("s", "latency", std::to_string(5 * second));
  g_usleep(200'000);
  const Shot opening(pipeline.pull());
  fail_unless_equals_int64(opening.time, 0);
  fail_unless_equals_int(opening.number_from(1), 7);
}

}  // namespace
}  // namespace seamline::test
