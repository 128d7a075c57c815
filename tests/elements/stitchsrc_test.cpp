#include <gst/app/gstappsink.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "gst/input/location.h"
#include "gst/input/uris.h"
#include "tests/elements/harness.h"
#include "tests/elements/media_server.h"
#include "tests/elements/stitching.h"

namespace seamline::test {
namespace {

const std::string video_out = " ! video/x-raw,format=RGBA ! appsink name=out sync=false ";
const std::string sound_out =
    " s.audio ! audio/x-raw,format=S16LE ! appsink name=sound sync=false ";

/// One second of what a camera of the two-camera rig sees, at 25 fps.
std::string record(const Scratch& scratch, int camera, bool sound) {
  Pipeline pipeline(
      "rigtestsrc num-buffers=25 camera=" + std::to_string(camera) +
      " ! video/x-raw,format=I420,framerate=25/1 ! x264enc speed-preset=ultrafast pass=quant "
      "quantizer=15 key-int-max=5 ! h264parse ! matroskamux name=m ! filesink name=file" +
      (sound ? " audiotestsrc num-buffers=25 samplesperbuffer=320 ! "
               "audio/x-raw,format=S16LE,rate=8000 ! m."
             : ""));
  set_rig_everywhere(pipeline, two_camera_rig);
  const fs::path file = scratch / ("camera #" + std::to_string(camera) + " 100%.mkv");
  pipeline.set("file", "location", file);
  pipeline.run();
  return file;
}

void set_cameras(const Pipeline& pipeline, const std::vector<std::string>& uris) {
  pipeline.set("s", "rig-data", two_camera_rig);
  gst::set_uris(pipeline.element("s"), uris);
}

bool is_loud(GstSample* sound) {
  GstMapInfo map;
  gst_buffer_map(gst_sample_get_buffer(sound), &map, GST_MAP_READ);
  const bool loud = std::any_of(map.data, map.data + map.size, [](guint8 byte) { return byte; });
  gst_buffer_unmap(gst_sample_get_buffer(sound), &map);
  return loud;
}

Owned<GstSample> pull_sound(const Pipeline& pipeline) {
  return adopt(gst_app_sink_pull_sample(GST_APP_SINK(pipeline.element("sound"))));
}

std::uint8_t alpha_at(const Sample& frame, int x) {
  return frame.plane()[4 * (80 * frame.info().width + x) + 3];
}

BACKEND_TEST(stitchsrc, files_give_every_frame_and_the_chosen_sound_and_seek,
             needs_element("x264enc"), needs_h264_decoder()) {
  Scratch scratch;
  Pipeline pipeline("stitchsrc name=s audio-camera=1 stitch::exposure=off" + video_out + sound_out);
  set_cameras(pipeline, {record(scratch, 0, false), gst::Location(record(scratch, 1, true)).uri()});
  std::atomic<int> sources = 0;
  g_signal_connect_swapped(pipeline.element("s"), "source-setup",
                           G_CALLBACK(+[](std::atomic<int>* count) { ++*count; }), &sources);
  const std::vector<Sample> frames = pipeline.pull_all();
  fail_unless_equals_int(frames.size(), 25);
  fail_unless_equals_int(sources, 2);
  fail_unless(likeness_to_scene(frames[0]) > 27);
  std::size_t bytes = 0;
  while (const auto sound = pull_sound(pipeline)) {
    bytes += gst_buffer_get_size(gst_sample_get_buffer(sound.get()));
  }
  fail_unless_equals_int(bytes, 2 * 8000);

  fail_unless(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME,
                                      GstSeekFlags(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE),
                                      480 * GST_MSECOND));
  const std::vector<Sample> rest = pipeline.pull_all();
  fail_unless_equals_int(rest.size(), 13);
  fail_unless(rgba_psnr(rest[0], frames[12]) > 40);
  fail_unless(gst_sample_get_buffer(pull_sound(pipeline).get())->pts == 480 * GST_MSECOND);
  assert_text(pipeline.warnings(), "");
}

PLAIN_TEST(stitchsrc, a_recordings_tags_reach_no_muxer, needs_element("x264enc"),
           needs_h264_decoder(), needs_program("ffmpeg")) {
  Scratch scratch;
  const std::string tagged = scratch / "tagged.mkv";
  const Finished ffmpeg =
      run_program({"ffmpeg", "-i", "file:" + record(scratch, 0, true), "-c", "copy", "-metadata",
                   "title=12 Elm Street", "-metadata", "comment=12 Elm Street", tagged});
  fail_unless(ffmpeg.status == 0, "%s", ffmpeg.err.c_str());
  Pipeline pipeline(
      "stitchsrc name=s ! video/x-raw,format=I420 ! queue ! matroskamux name=m ! filesink "
      "name=file s.audio ! queue ! m.");
  set_cameras(pipeline, {tagged, tagged});
  pipeline.set("file", "location", scratch / "out.mkv");
  pipeline.run();
  const std::string written = read_file(scratch / "out.mkv");
  assert_contains(written, "A_PCM");
  fail_unless(written.find("Elm Street") == std::string::npos);
}

PLAIN_TEST(stitchsrc, a_flush_with_no_seek_takes_nothing_from_files, needs_element("x264enc"),
           needs_h264_decoder()) {
  Scratch scratch;
  Pipeline pipeline("stitchsrc name=s" + video_out);
  set_cameras(pipeline, {record(scratch, 0, false), record(scratch, 1, false)});
  pipeline.pull();
  fail_if(gst_element_send_event(pipeline.element("s"), gst_event_new_flush_start()));
  fail_if(gst_element_send_event(pipeline.element("s"), gst_event_new_flush_stop(TRUE)));
  fail_unless_equals_int(pipeline.pull_all().size(), 24);
}

CUDA_TEST(stitchsrc, frames_stay_on_the_gpu, needs_element("x264enc"), needs_element("nvh264dec")) {
  Scratch scratch;
  const std::vector<std::string> files{record(scratch, 0, false), record(scratch, 1, false)};
  for (const std::string live : {"false", "true"}) {
    Pipeline pipeline("stitchsrc name=s is-live=" + live + " ! " + native_caps() +
                      " ! appsink name=out sync=false");
    set_cameras(pipeline, files);
    for (int i = 0; i < 20; ++i) pipeline.pull();
    assert_contains(pipeline.pad_caps("stitch", "sink_0"), "CUDAMemory");
    assert_contains(pipeline.property("s", "stats"), R"(copied\=\(guint64\)0)");
  }
}

PLAIN_TEST(stitchsrc, a_file_with_no_sound_ends_that_pad_with_a_warning, needs_element("x264enc"),
           needs_h264_decoder()) {
  Scratch scratch;
  Pipeline pipeline("stitchsrc name=s ! fakesink s.audio ! fakesink");
  set_cameras(pipeline, {record(scratch, 0, false), record(scratch, 1, true)});
  pipeline.run();
  assert_contains(pipeline.warnings(), "100%.mkv) has no audio");
}

BACKEND_TEST(stitchsrc, a_live_camera_that_appears_later_joins_with_its_sound,
             needs_element("x264enc"), needs_h264_decoder(), needs_element("audiomixer")) {
  Scratch scratch;
  const std::string right = record(scratch, 1, true);
  Pipeline pipeline("stitchsrc name=s is-live=true audio-camera=1" + video_out + sound_out);
  set_cameras(pipeline, {record(scratch, 0, false), scratch / "later.mkv"});
  const Sample alone = pipeline.pull();
  fail_unless(alpha_at(alone, 100) == 255 && alpha_at(alone, 300) == 0);
  auto sound = pull_sound(pipeline);
  fail_if(is_loud(sound.get()));
  fs::rename(right, scratch / "later.mkv");
  while (alpha_at(pipeline.pull(), 300) == 0) continue;
  while (!is_loud(sound.get())) {
    const auto before = std::exchange(sound, pull_sound(pipeline));
    const GstBuffer* last = gst_sample_get_buffer(before.get());
    fail_unless_equals_uint64(gst_sample_get_buffer(sound.get())->pts, last->pts + last->duration);
    fail_unless(
        gst_caps_is_equal(gst_sample_get_caps(before.get()), gst_sample_get_caps(sound.get())));
  }
  assert_contains(pipeline.warnings(), "later.mkv): No such file or directory. Connecting again");
  fail_unless_equals_int(pipeline.messages(GST_MESSAGE_WARNING).size(), 1);
}

PLAIN_TEST(stitchsrc, an_rtsp_stream_that_is_overtaken_as_it_starts_is_kept, needs_mediamtx(),
           needs_program("ffmpeg"), needs_element("rtspsrc"), needs_h264_decoder(),
           needs_element("audiomixer")) {
  MediaServer server;
  server.start_and_wait();
  const auto camera = server.camera("cam", "color=gray:r=10:s=96x96", 10);
  while (server.publications("cam") == 0) g_usleep(10000);

  Pipeline pipeline("stitchsrc name=s ! fakesink sync=false" + sound_out);
  pipeline.set("s", "rig-data", "p f2 w72 h4 v360\ni w96 h96 f0 v100\n");
  gst::set_uris(pipeline.element("s"), {server.rtsp_uri("cam", "viewer:secret@")});
  const auto set_up = +[](GstElement*, GObject* source) {
    gst_util_set_object_arg(source, "protocols", "tcp");
    const auto hold_the_first = +[] {
      static std::atomic_flag held;
      if (!held.test_and_set()) g_usleep(G_USEC_PER_SEC);
    };
    g_signal_connect(source, "pad-added", hold_the_first, nullptr);
  };
  g_signal_connect(pipeline.element("s"), "source-setup", G_CALLBACK(set_up), nullptr);
  pipeline.play();
  for (bool heard = false; !heard;) {
    heard = is_loud(pull_sound(pipeline).get());
    assert_text(pipeline.warnings(), "");
  }
}

PLAIN_TEST(stitchsrc, a_camera_that_is_joined_between_key_frames_waits_for_the_next,
           needs_element("x264enc"), needs_element("avdec_h264"), needs_program("ffmpeg")) {
  Scratch scratch;
  const std::string whole = record(scratch, 0, false);
  const std::string cut = scratch / "cut.mkv";
  const Finished ffmpeg =
      run_program({"ffmpeg", "-i", "file:" + whole, "-ss", "0.04", "-c", "copy", "-copyinkf", cut});
  fail_unless(ffmpeg.status == 0, "%s", ffmpeg.err.c_str());
  const auto first_frame = [&](const std::string& camera, const std::string& settings) {
    Pipeline pipeline("stitchsrc name=s stitch::exposure=off " + settings + video_out);
    set_cameras(pipeline, {camera});
    return pipeline.pull();
  };
  const Sample scene = first_frame(whole, "");
  fail_unless(rgba_psnr(first_frame(cut, "is-live=true"), scene) > 22);
}

PLAIN_TEST(stitchsrc, before_any_camera_has_started_there_is_no_sound_and_the_stream_can_end,
           needs_element("audiomixer")) {
  Scratch scratch;
  Pipeline pipeline("stitchsrc name=s is-live=true ! fakesink" + sound_out);
  set_cameras(pipeline, {scratch / "left.mkv", scratch / "right.mkv"});
  pipeline.play();
  g_usleep(G_USEC_PER_SEC);
  fail_unless(gst_element_send_event(pipeline.get(), gst_event_new_eos()));
  pipeline.run();
  fail_if(pull_sound(pipeline) != nullptr);
}

PLAIN_TEST(stitchsrc, each_mistake_is_one_error_that_names_it) {
  Scratch scratch;
  const std::string text = scratch.write("notes.txt", std::string(200, 'a') + "\n");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{}, "set the property 'uris'"},
      {{""}, "Camera 0 has an empty URI"},
      {{text, "nothing://admin:secret@127.0.0.1/"}, "no plugin that opens nothing://"},
      {{scratch / "absent.mp4"}, "absent.mp4): No such file or directory"},
      {{text}, "Camera 0 (" + text + "): "},
      {{text, text, text}, "its inputs are sink_0 to sink_1"},
      {std::vector(32, text), "limit of 31 cameras"}};
  for (const auto& [uris, words] : cases) {
    Pipeline pipeline("stitchsrc name=s ! fakesink");
    set_cameras(pipeline, uris);
    assert_contains(pipeline.only_error(), words);
  }
}

PLAIN_TEST(stitchsrc, a_description_reaches_the_stitchers_pads) {
  const Pipeline pipeline(
      R"(stitchsrc name=s stitch::sink_1::time-offset=40 uris="<\"a.mp4\", \"b c.mp4\">" ! fakesink)");
  gint64 offset = 0;
  gst_child_proxy_get(GST_CHILD_PROXY(pipeline.element("s")), "stitch::sink_1::time-offset",
                      &offset, nullptr);
  fail_unless_equals_int(offset, 40);
  assert_contains(pipeline.property("s", "uris"), R"("b\ c.mp4")");
}

}  // namespace
}  // namespace seamline::test
