// Several views of one stitchmask.
#include <gst/app/gstappsink.h>

#include <atomic>
#include <cmath>

#include "gst/input/uris.h"
#include "tests/elements/numbered_clip.h"
#include "tests/elements/studio.h"
#include "tests/elements/two_cameras.h"

namespace seamline::test {
namespace {

const std::string twelve_frames = "num-buffers=12";
const std::string close_up = "projection=rectilinear yaw=5 fov=50";
const std::string small_size = ",width=160,height=90";

std::vector<Sample> view_alone(const std::string& properties = "", const std::string& caps = "") {
  return TwoCameras(properties + branch_of("src", caps), twelve_frames).pull_all("src");
}

double meta_of(const Sample& frame, const char* name) {
  return std::stod(field(frame.meta("SeamlineViewMeta"), name));
}

BACKEND_TEST(views, debug_views_and_a_slower_view_change_no_pixel_of_the_others) {
  TwoCameras many("src_1::view=seams src_2::view=mask src_4::view=difference" +
                      prefixed("src_3::", close_up) + branch_of("src") + branch_of("src_1") +
                      branch_of("src_2") + branch_of("src_3", small_size + ",framerate=10/1") +
                      branch_of("src_4"),
                  twelve_frames);
  const std::vector<Sample> panoramas = many.pull_all("src");
  fail_unless_equals_int(panoramas.size(), 12);
  fail_unless(are_same_pictures(panoramas, view_alone()));
  fail_unless(are_same_pictures(many.pull_all("src_1"), view_alone("view=seams")));
  fail_unless(are_same_pictures(many.pull_all("src_2"), view_alone("view=mask")));
  fail_unless(are_same_pictures(many.pull_all("src_4"), view_alone("view=difference")));

  const std::vector<Sample> slow = many.pull_all("src_3");
  const std::vector<Sample> fast = view_alone(close_up, small_size);
  fail_unless_equals_int(slow.size(), 4);
  for (std::size_t i = 0; i < slow.size(); ++i) {
    fail_unless_equals_uint64(slow[i].buffer()->pts, i * GST_SECOND / 10);
    fail_unless_equals_uint64(slow[i].buffer()->duration, GST_SECOND / 10);
    fail_unless(slow[i].plane() == fast[3 * i].plane(), "frame %zu", i);
  }
}

BACKEND_TEST(views, a_view_that_comes_and_goes_changes_no_pixel_of_the_others) {
  TwoCameras cameras(branch_of("src"), twelve_frames);
  GstElement* stitch = cameras.element("s");
  GstElement* sink = gst_element_factory_make("appsink", "guest");
  g_object_set(sink, "sync", FALSE, "async", FALSE, nullptr);
  gst_util_set_object_arg(G_OBJECT(sink), "caps", ("video/x-raw,format=RGBA" + small_size).c_str());
  gst_bin_add(GST_BIN(cameras.get()), sink);
  Owned<GstPad> pad;
  cameras.after_each_frame([&](int frame) {
    if (frame == 2) {
      pad = adopt(gst_element_request_pad_simple(stitch, "src_%u"));
      gst_util_set_object_arg(G_OBJECT(pad.get()), "projection", "rectilinear");
      g_object_set(pad.get(), "yaw", 5.0, "fov", 50.0, nullptr);
      gst_pad_link(pad.get(), adopt(gst_element_get_static_pad(sink, "sink")).get());
    }
    if (frame == 8) gst_element_release_request_pad(stitch, pad.get());
  });
  fail_unless(are_same_pictures(cameras.pull_all("src"), view_alone()));

  const std::vector<Sample> whole = view_alone(close_up, small_size);
  for (int frame = 3; frame < 8; ++frame) {
    const Sample guest = cameras.pull("guest");
    fail_unless_equals_uint64(guest.buffer()->pts, whole[frame].buffer()->pts);
    fail_unless(guest.plane() == whole[frame].plane(), "frame %d", frame);
  }
}

PLAIN_TEST(views, a_released_one_leaves_no_thread) {
  Pipeline pipeline(
      "videotestsrc is-live=true ! video/x-raw,width=64,height=32,framerate=100/1 ! stitchmask "
      "name=s ! appsink name=out max-buffers=1 drop=true appsink name=view async=false "
      "max-buffers=1 drop=true");
  pipeline.set("s", "rig-data", "p f2 w64 h32 v360\ni w64 h32 f4 v360\n");
  pipeline.pull();
  const auto threads_after = [&](int views) {
    for (int i = 0; i < views; ++i) {
      const auto pad = adopt(gst_element_request_pad_simple(pipeline.element("s"), "src_%u"));
      gst_pad_link(pad.get(),
                   adopt(gst_element_get_static_pad(pipeline.element("view"), "sink")).get());
      while (!gst_pad_has_current_caps(pad.get())) pipeline.pull();
      gst_element_release_request_pad(pipeline.element("s"), pad.get());
    }
    return std::distance(fs::directory_iterator("/proc/self/task"), {});
  };
  const auto before = threads_after(2);
  // Thread pools may grow meanwhile.
  fail_unless(threads_after(60) < before + 30);
}

BACKEND_TEST(views, live_a_blocked_view_delays_no_other_and_comes_back_with_the_present) {
  Studio studio;
  GstHarness* other = gst_harness_new_with_element(studio.harness()->element, nullptr, "src_1");
  gst_harness_set_sink_caps_str(other, "video/x-raw,format=RGBA,framerate=30/1");
  const gulong block = gst_pad_add_probe(
      other->sinkpad, GstPadProbeType(GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER),
      nullptr, nullptr, nullptr);
  // The clock stands until each frame is out, so a frame that is late never comes.
  std::vector<std::int64_t> times;
  const auto next_frame = [&](int frame) {
    for (const Shot& shot : studio.run((frame + 1) * second / 30 - frame * second / 30))
      times.push_back(shot.time);
    if (std::ssize(times) == frame) times.push_back(adopt(gst_harness_pull(studio.harness()))->pts);
    fail_unless(std::abs(times.at(frame) - frame * second / 30) <= 1, "frame %d", frame);
  };
  for (int frame = 0; frame <= 60; ++frame) next_frame(frame);
  assert_contains(studio.news(), "qos");

  gst_pad_remove_probe(other->sinkpad, block);
  int stale = 0;
  for (int frame = 61;; ++frame) {
    next_frame(frame);
    if (adopt(gst_harness_pull(other))->pts > 2 * GST_SECOND) break;
    ++stale;
  }
  fail_unless(stale < 10, "%d old frames were kept for it", stale);
  gst_element_set_state(studio.harness()->element, GST_STATE_NULL);
  gst_harness_teardown(other);
}

BACKEND_TEST(views, src_may_stay_unlinked) {
  TwoCameras cameras(prefixed("src_7::", close_up) + branch_of("src_7", small_size), twelve_frames);
  fail_unless(are_same_pictures(cameras.pull_all("src_7"), view_alone(close_up, small_size)));
  cameras.run();
}

BACKEND_TEST(views, one_that_has_ended_leaves_the_others_running) {
  TwoCameras cameras(branch_of("src") + " s.src_1 ! fakesink num-buffers=3 sync=false",
                     twelve_frames);
  fail_unless_equals_int(cameras.pull_all("src").size(), 12);
}

PLAIN_TEST(views, with_no_view_linked_a_recording_stops_with_an_error) {
  Pipeline pipeline("stitchmask name=s videotestsrc ! s.sink_0");
  set_rig_everywhere(pipeline, two_camera_rig);
  assert_contains(pipeline.only_error(), "data stream error");
}

PLAIN_TEST(views, sixteen_can_be_requested_and_the_next_is_refused_by_name) {
  Pipeline pipeline("stitchmask name=s ! fakesink");
  const auto request = [&](const char* name) {
    return adopt(gst_element_request_pad_simple(pipeline.element("s"), name));
  };
  for (int view = 1; view <= 16; ++view) {
    assert_text(GST_PAD_NAME(request("src_%u").get()), "src_" + std::to_string(view));
  }
  fail_if(request("src_%u"));
  assert_contains(pipeline.warnings(), "src_17 is past the limit of 16 views");
  gst_element_release_request_pad(
      pipeline.element("s"),
      adopt(gst_element_get_static_pad(pipeline.element("s"), "src_4")).get());
  assert_text(GST_PAD_NAME(request("src_%u").get()), "src_4");
}

BACKEND_TEST(views, each_is_resized_alone) {
  TwoCameras cameras(branch_of("src") + branch_of("src_1"), twelve_frames);
  cameras.after_each_frame([&](int frame) {
    if (frame == 5) cameras.set("caps_src_1", "caps", "video/x-raw,format=RGBA,width=100");
  });
  fail_unless(are_same_pictures(cameras.pull_all("src"), view_alone()));
  const std::vector<Sample> resized = cameras.pull_all("src_1");
  fail_unless_equals_int(resized.front().info().width, 320);
  fail_unless(resized.back().plane() == view_alone("", ",width=100").back().plane());
}

BACKEND_TEST(views, a_seek_moves_all_once) {
  TwoCameras cameras(branch_of("src") + branch_of("src_1", ",framerate=10/1"), "");
  gst_element_set_state(cameras.get(), GST_STATE_PAUSED);
  gst_element_get_state(cameras.get(), nullptr, nullptr, GST_CLOCK_TIME_NONE);
  fail_unless(gst_element_seek(cameras.get(), 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                               GST_SEEK_TYPE_SET, 2 * GST_SECOND, GST_SEEK_TYPE_SET,
                               2200 * GST_MSECOND));
  for (const auto& [sink, count] : {std::pair("src", 6), {"src_1", 2}}) {
    const std::vector<Sample> frames = cameras.pull_all(sink);
    fail_unless_equals_int(frames.size(), count);
    fail_unless_equals_uint64(frames[0].buffer()->pts, 2 * GST_SECOND);
  }
}

BACKEND_TEST(views, keep_inside_shows_no_black_and_the_meta_says_where_it_looked) {
  const std::string wish = "projection=rectilinear yaw=120 pitch=30 roll=4 fov=50";
  TwoCameras cameras(wish + prefixed("src_1::", wish + " keep-inside=true") +
                         branch_of("src", small_size) + branch_of("src_1", small_size),
                     "num-buffers=1");
  const auto has_black = [](const Sample& frame) {
    const std::vector<std::uint8_t> rgba = frame.plane();
    for (std::size_t i = 3; i < rgba.size(); i += 4) {
      if (rgba[i] == 0) return true;
    }
    return false;
  };
  const Sample wished = cameras.pull("src");
  fail_unless(has_black(wished));
  fail_unless_equals_float(meta_of(wished, "yaw"), 120);
  const Sample kept = cameras.pull("src_1");
  fail_if(has_black(kept));
  assert_text(field(kept.meta("SeamlineViewMeta"), "projection"), "rectilinear");
  std::string told = "projection=rectilinear";
  for (const char* angle : {"yaw", "pitch", "roll", "fov"}) {
    told.append(" ").append(angle).append("=").append(std::to_string(meta_of(kept, angle)));
  }
  fail_unless(rgba_psnr(kept, view_alone(told, small_size)[0]) > 60, "%s", told.c_str());
}

CUDA_TEST(views, each_stays_in_cuda_memory_with_a_format_of_its_own) {
  TwoCameras cameras(" s.src ! " + native_caps() + ",format=NV12 ! appsink name=src sync=false" +
                         " s.src_1 ! " + native_caps() +
                         ",format=RGBA ! appsink name=src_1 sync=false",
                     twelve_frames);
  assert_contains(cameras.pull_all("src").at(11).caps(), "memory:CUDAMemory");
  const std::vector<Sample> frames = cameras.pull_all("src_1");
  assert_contains(frames.at(11).caps(), "memory:CUDAMemory");
  fail_unless(are_same_pictures(frames, view_alone()));
}

BACKEND_TEST(views, stitchsrc_has_them_too, needs_clips()) {
  const Scratch scratch;
  const auto clip = write_clip(scratch / "clip.mkv", {"-c:v mjpeg -q:v 2"});
  Pipeline pipeline("stitchsrc name=s src_1::roll=180" + branch_of("src") +
                    branch_of("src_1", ",framerate=10/1"));
  set_rig_everywhere(pipeline, clip_rig);
  gst::set_uris(pipeline.element("s"), {clip});
  const auto pad = adopt(gst_element_get_static_pad(pipeline.element("s"), "src_1"));
  double roll = 0;
  g_object_get(pad.get(), "roll", &roll, nullptr);
  fail_unless_equals_float(roll, 180);
  g_object_set(pad.get(), "roll", 360.0, nullptr);

  fail_unless_equals_int(pipeline.pull_all("src").size(), 30);
  const std::vector<Sample> frames = pipeline.pull_all("src_1");
  fail_unless_equals_int(frames.size(), 10);
  for (int i = 0; i < 10; ++i) fail_unless_equals_int(frame_in(frames[i]).number, 3 * i);
  fail_unless_equals_float(meta_of(frames[0], "roll"), 360);
}

BACKEND_TEST(views, a_seek_finds_the_frames_that_playing_there_would, needs_clips()) {
  const Scratch scratch;
  const auto clip = write_clip(scratch / "clip.mkv", {"-c:v mjpeg -q:v 2"});
  for (const char* offset : {"200000000", "-200000000"}) {
    const auto frames_from = [&](GstClockTime start) {
      Pipeline pipeline(std::string("stitchmask name=s sink_0::time-offset=") + offset +
                        branch_of("src") + " filesrc name=file ! decodebin ! queue ! s.sink_0");
      set_rig_everywhere(pipeline, clip_rig);
      pipeline.set("file", "location", clip);
      gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
      gst_element_get_state(pipeline.get(), nullptr, nullptr, GST_CLOCK_TIME_NONE);
      if (start > 0) {
        gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME,
                                GstSeekFlags(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE), start);
      }
      std::vector<Sample> frames = pipeline.pull_all("src");
      std::erase_if(frames,
                    [](const Sample& one) { return one.buffer()->pts < 500 * GST_MSECOND; });
      return frames;
    };
    const std::vector<Sample> played = frames_from(0);
    fail_unless(played.size() > 5);
    fail_unless(are_same_pictures(frames_from(500 * GST_MSECOND), played), "%s", offset);
  }
}

}  // namespace
}  // namespace seamline::test
