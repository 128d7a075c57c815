// How an encoder is chosen and set up. x264 and x265 write their settings into the stream, so the
// file of a mock tells what the hardware would have been asked for.
#include <gst/app/app.h>

#include <sstream>

#include "tests/elements/mock_hardware.h"
#include "tests/elements/one_camera.h"
#include "tests/elements/stitching.h"
#include "tools/output/video_encoder.h"

namespace seamline::test {
namespace {

Obstacle needs_mock_encoders() {
  return needs({OneCamera::obstacle(), needs_no_hardware_encoder()});
}

fs::path ordinary_clip(const OneCamera& camera) {
  return camera.film("sdr.mkv", "zscale=m=bt709,format=yuv420p",
                     {"-colorspace", "bt709", "-color_trc", "bt709", "-color_primaries", "bt709"});
}

/// With `transfer` "bt709" it is only deep, and otherwise HDR.
fs::path deep_clip(const OneCamera& camera, const std::string& transfer) {
  return camera.film(transfer + ".mkv", "zscale=m=bt709,format=yuv420p10le",
                     {"-colorspace", "bt709", "-color_trc", transfer, "-color_primaries", "bt709"});
}

/// `seamline stitch` and `seamline encoder` take `h264` and `h265`, and set them up right.
void check_hardware(const char* hardware, const char* driver, const std::string& h264,
                    const std::string& h265, const std::string& for_hdr) {
  const MockHardware mocks(hardware, driver);
  const OneCamera camera;
  const fs::path clip = ordinary_clip(camera);
  const fs::path out = camera.folder / "out.mp4";
  assert_contains(camera.stitch(clip, "out.mp4", {"--quality", "60"}), "with " + h264 + ',');
  assert_text(OneCamera::probe(out, "profile,color_space,nb_frames"), "High,bt709,5");
  assert_contains(OneCamera::container_labels(out), "bt709,bt709,bt709");
  assert_contains(read_file(out), " qp=30 ");
  assert_contains(camera.stitch(clip, "out.mp4", {"--bitrate", "700k"}), "with " + h264 + ',');
  assert_contains(read_file(out), " bitrate=700 ");

  assert_contains(camera.stitch(deep_clip(camera, "bt709"), "out.mp4", {"--encoder", "h265"}),
                  "in 10 bits with " + h265 + ',');
  assert_text(OneCamera::probe(out, "profile,codec_tag_string"), "Main 10,hvc1");
  assert_contains(camera.stitch(deep_clip(camera, "smpte2084"), "out.mp4"),
                  "in 10 bits with " + for_hdr + ',');
  assert_text(OneCamera::probe(out, "profile,color_transfer"), "Main 10,smpte2084");

  const std::string script = R"(gst-launch-1.0 -q videotestsrc num-buffers=12 ! $(seamline encoder \
      --live --bitrate 900k --size 320x180 --fps 5) ! mpegtsmux ! filesink location=/dev/fd/3 3>"$1")";
  const fs::path stream = camera.folder / "live.ts";
  const Finished live = run_program({"bash", "-c", script, "bash", stream});
  assert_contains(live.err, "Encoding with " + h264 + '.');
  assert_text(OneCamera::probe(stream, "profile"), "High");
  assert_text(OneCamera::output_of({"ffprobe", "-v", "error", "-show_entries", "frame=key_frame",
                                    "-of", "default=nw=1:nk=1", stream}),
              "1\n0\n0\n0\n0\n1\n0\n0\n0\n0\n1\n0\n");
}

PLAIN_TEST(encoders, nvenc_of_1_22_with_an_old_driver, needs_mock_encoders()) {
  check_hardware("nvenc-1.22", "old", "nvh264enc", "nvh265enc", "nvh265enc");
}

PLAIN_TEST(encoders, nvenc_of_1_24_with_a_current_driver, needs_mock_encoders()) {
  check_hardware("nvenc-1.24", "current", "nvcudah264enc", "nvcudah265enc", "nvcudah265enc");
}

PLAIN_TEST(encoders, nvenc_of_1_26_and_later, needs_mock_encoders()) {
  check_hardware("nvenc-1.26", "current", "nvh264enc", "nvh265enc", "nvh265enc");
}

PLAIN_TEST(encoders, va, needs_mock_encoders()) {
  check_hardware("va", "current", "vah264lpenc", "vah265lpenc", "x265enc");
}

PLAIN_TEST(encoders, jetson, needs_mock_encoders()) {
  check_hardware("jetson", "current", "nvv4l2h264enc", "nvv4l2h265enc", "x265enc");
}

PLAIN_TEST(encoders, every_name_of_nvenc_gives_high_profile, needs_mock_encoders()) {
  const OneCamera camera;
  const fs::path clip = ordinary_clip(camera);
  for (const auto& [hardware, element] :
       {std::pair("nvenc-1.22", "nvcudah264enc"), std::pair("nvenc-1.24", "nvautogpuh264enc"),
        std::pair("nvenc-1.26", "nvautogpuh264enc")}) {
    const MockHardware mocks(hardware, "old");
    camera.stitch(clip, "out.mp4", {"--encoder", element});
    assert_text(OneCamera::probe(camera.folder / "out.mp4", "profile"), "High");
    assert_contains(read_file(camera.folder / "out.mp4"), " qp=20 ");
  }
}

PLAIN_TEST(encoders, an_encoder_that_fails_or_is_too_small_is_passed_over, needs_mock_encoders()) {
  const OneCamera camera;
  const fs::path clip = ordinary_clip(camera);
  const auto passes_over = [&](const char* hardware, const char* driver, const char* size,
                               const std::vector<std::string>& reasons) {
    const MockHardware mocks(hardware, driver);
    const std::string said = camera.stitch(clip, "out.mp4", {"--size", size});
    for (const std::string& reason : reasons) assert_contains(said, reason);
    return said;
  };
  assert_contains(passes_over("nvenc-1.22", "current", "320",
                              {"nvh264enc, which takes up to 4096 pixels a side, fails at 320x180: "
                               "Selected preset not supported",
                               "nvcudah264enc, which takes up to 4096 pixels a side, fails at "
                               "320x180: it does not open"}),
                  "with x264enc");
  assert_contains(passes_over("nvenc-1.26", "busy", "320", {"NVENC encoder session"}),
                  "with x264enc");
  assert_contains(
      passes_over("nvenc-1.26", "current", "4352x68",
                  {"nvh264enc, which takes up to 4096 pixels a side, would need --size 4096x64"}),
      "with nvh265enc");
}

PLAIN_TEST(encoders, the_command_refuses_what_it_cannot_give, needs_mock_encoders()) {
  const MockHardware mocks("va", "current");
  for (const auto& [options, reason] :
       {std::pair("--size 641x360", "two even numbers"), std::pair("--size 640x360!", "two even"),
        std::pair("--encoder fakesink", "is no encoder or codec"),
        std::pair("--hdr --encoder h264", "only 8 bits"),
        std::pair("--hdr --encoder vah265lpenc", "tags to the container"),
        std::pair("--encoder vah264lpenc --size 8192x4096", "would need --size 4096x2048")}) {
    OneCamera::Arguments command{"seamline", "encoder"};
    std::istringstream words(options);
    for (std::string word; words >> word;) command.push_back(word);
    const Finished run = run_program(command);
    assert_contains(run.err, reason);
    fail_unless(run.status == 1 && run.out.empty());
  }
}

/// Each frame must come out before the next goes in, and no second may pass with no key frame, even
/// while frames are missing.
void check_live(const char* element, const char* format, int frames, int seconds) {
  const auto encoder =
      output::make_video_encoder({.wanted = element, .width = 128, .height = 128, .live = true});
  Pipeline pipeline("appsrc name=in format=time caps=video/x-raw,width=128,height=128,format=" +
                    std::string(format) + ",framerate=" + std::to_string(frames) + '/' +
                    std::to_string(seconds) + " appsink name=out sync=false");
  gst_bin_add(GST_BIN(pipeline.get()), encoder.get());
  fail_unless(gst_element_link_many(pipeline.element("in"), encoder.get(), pipeline.element("out"),
                                    nullptr));
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  GstClockTime last_key = 0;
  int keys = 0;
  for (int n = 0; n < 100; n += n < 50 ? 1 : 3) {
    constexpr gsize bytes = 128 * 128 * 3 / 2;
    GstBuffer* frame = gst_buffer_new_allocate(nullptr, bytes, nullptr);
    gst_buffer_memset(frame, 0, 100, bytes);
    const GstClockTime time = frame->pts = GST_SECOND * n * seconds / frames;
    frame->duration = GST_SECOND * seconds / frames;
    gst_app_src_push_buffer(GST_APP_SRC(pipeline.element("in")), frame);
    const auto coded =
        adopt(gst_app_sink_try_pull_sample(GST_APP_SINK(pipeline.element("out")), 30 * GST_SECOND));
    fail_unless(coded != nullptr, "%s holds frame %d back", element, n);
    if (!GST_BUFFER_FLAG_IS_SET(gst_sample_get_buffer(coded.get()), GST_BUFFER_FLAG_DELTA_UNIT)) {
      last_key = time;
      ++keys;
    }
    fail_unless(time - last_key < GST_SECOND, "%s has no key frame for frame %d", element, n);
  }
  fail_unless(frames / seconds < 10 || keys < 10, "%s makes %d key frames", element, keys);
}

PLAIN_TEST(encoders, live_frames_leave_at_once_with_a_key_frame_each_second, OneCamera::obstacle(),
           needs_element("vp9enc")) {
  for (const char* element : {"x264enc", "x265enc", "vp9enc", "openh264enc"}) {
    if (!needs_element(element).empty()) continue;  // Not every GStreamer has the last.
    for (const auto& [frames, seconds] :
         {std::pair(30000, 1001), std::pair(5, 2), std::pair(1, 2)}) {
      check_live(element, "I420", frames, seconds);
    }
  }
}

PLAIN_TEST(encoders, jetson_is_asked_for_key_frames_in_its_own_way, needs_mock_encoders()) {
  g_setenv("MOCK_ENCODERS", "jetson", TRUE);
  const fs::path plugin = build_path("tests/mocks/encoders/libgstmockencoders.so");
  fail_unless(adopt(gst_plugin_load_file(plugin.c_str(), nullptr)) != nullptr);
  check_live("nvv4l2h264enc", "NV12", 25, 1);
}

}  // namespace
}  // namespace seamline::test
