// gpuflip, gpureduce and gpuadd as people use them: between real decoders and encoders.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <sstream>

#include "tests/elements/components.h"
#include "tests/elements/harness.h"

namespace seamline::test {
namespace {

Obstacle needs_recipes() {
  return needs({needs_source(), needs_program("gst-launch-1.0"), needs_program("gst-inspect-1.0"),
                needs_element("x264enc"), needs_element("mp4mux"), needs_element("decodebin"),
                needs_h264_decoder()});
}

/// Writes three frames whose left half has one luma and whose right half has another.
std::string write_two_levels(const fs::path& path, int left, int right) {
  Pipeline pipeline(feed("in", false) +
                    "x264enc pass=quant quantizer=4 ! h264parse ! mp4mux ! "
                    "filesink name=file");
  pipeline.set("file", "location", path);
  const Components frame("I420", 256, 192, [=](int c, int x, int) {
    return c > 0 ? 128 : x < 128 ? left : right;
  });
  for (int n = 0; n < 3; ++n) push(pipeline, "in", frame, n);
  end_stream(pipeline, "in");
  pipeline.run();
  return path;
}

Component last_luma_of(const fs::path& path) {
  Pipeline pipeline("filesrc name=file ! decodebin ! video/x-raw" + std::string(drain));
  pipeline.set("file", "location", path);
  const std::vector<Sample> frames = pipeline.pull_all();
  fail_unless_equals_int(frames.size(), 3);
  return Components(frames.back()).grids[0];
}

std::string run_recipe(const std::string& name, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"bash", source_path("examples/" + name)});
  const Finished finished = run_program(arguments);
  fail_unless(finished.status == 0, "%s", finished.err.c_str());
  return finished.out;
}

PLAIN_TEST(operation_recipes, flip_video, needs_recipes()) {
  const Scratch scratch;
  const std::string clip = write_two_levels(scratch / "it's \"a\" ! clip.mp4", 50, 200);
  run_recipe("flip-video", {clip, scratch / "turned ! too.mp4", "90r"});
  const Component luma = last_luma_of(scratch / "turned ! too.mp4");
  fail_unless(luma.width == 192 && luma.height == 256);
  fail_unless(std::abs(luma.at(90, 20) - 50) < 4 && std::abs(luma.at(90, 230) - 200) < 4);
}

PLAIN_TEST(operation_recipes, add_videos, needs_recipes()) {
  const Scratch scratch;
  run_recipe("add-videos", {write_two_levels(scratch / "a.mp4", 50, 200),
                            write_two_levels(scratch / "b.mp4", 30, 100), scratch / "sum.mp4"});
  const Component luma = last_luma_of(scratch / "sum.mp4");
  fail_unless(std::abs(luma.at(20, 90) - 80) < 4 && luma.at(230, 90) > 251);
}

PLAIN_TEST(operation_recipes, measure_brightness, needs_recipes()) {
  const Scratch scratch;
  std::istringstream lines(
      run_recipe("measure-brightness", {write_two_levels(scratch / "a.mp4", 50, 200)}));
  int frames = 0;
  for (double seconds = 0, luma = 0; lines >> seconds >> luma; ++frames) {
    fail_unless(std::abs(seconds - 0.04 * frames) < 0.001 && std::abs(luma - 125) < 1);
  }
  fail_unless_equals_int(frames, 3);
}

constexpr const char* two_camera_project =
    "p f2 w1024 h256 v160\n"
    "i w640 h480 f3 v110 y-35\n"
    "i w640 h480 f3 v110 y35\n";

/// The luma's PSNR against the ideal panorama with the overlay added.
double quality_of(const Component& luma, const Component& overlay) {
  Pipeline pipeline("rigtestsrc name=ideal camera=-1 scene=still ! video/x-raw,format=NV12" +
                    std::string(drain) + "max-buffers=1");
  pipeline.set("ideal", "rig-data", two_camera_project);
  const Component ideal = Components(pipeline.pull()).grids[0];
  fail_unless(luma.width == ideal.width && luma.height == ideal.height);
  double squares = 0;
  for (std::size_t i = 0; i < ideal.values.size(); ++i) {
    squares += std::pow(std::min(ideal.values[i] + overlay.values[i], 255) - luma.values[i], 2);
  }
  return 10 * std::log10(255.0 * 255 * static_cast<double>(ideal.values.size()) / squares);
}

/// Two cameras, the second of them upside down, go from H.264 to a JPEG panorama with an overlay.
/// Returns its quality, having checked that every frame between the codecs is in one memory.
double stitch_with_overlay(const std::string& decoder, const std::string& encoder,
                           const std::string& correction) {
  const auto camera = [&](const std::string& n, const std::string& mounting) {
    return " rigtestsrc scene=still num-buffers=5 name=camera" + n + " camera=" + n +
           " ! video/x-raw,format=I420 ! videoflip video-direction=" + mounting +
           " ! x264enc pass=quant quantizer=10 speed-preset=ultrafast ! h264parse ! " + decoder +
           " ! gpuflip name=flip" + n + " ! gpureduce name=reduce" + n + " ! stitch.sink_" + n;
  };
  Pipeline pipeline(
      "stitchmask name=stitch exposure=off ! gpuadd name=add sink_1::repeat-after-eos=true ! " +
      encoder + " quality=95 name=encoder ! jpegdec" + drain + feed("overlay", on_cuda()) +
      "add.sink_1" + camera("0", "identity") + camera("1", "180"));
  for (const char* each : {"camera0", "camera1", "stitch"})
    pipeline.set(each, "rig-data", two_camera_project);
  pipeline.set("flip1", "video-direction", correction);

  std::atomic<int> misplaced = 0;
  const auto watch = [](GstElement*, GstPad* pad, gpointer count) -> gboolean {
    const auto check = [](GstPad*, GstPadProbeInfo* info, gpointer data) {
      if (in_cuda_memory(GST_BUFFER(info->data)) != on_cuda())
        ++*static_cast<std::atomic<int>*>(data);
      return GST_PAD_PROBE_OK;
    };
    return gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, check, count, nullptr) != 0;
  };
  for (const char* each : {"flip0", "flip1", "reduce0", "reduce1", "stitch", "add", "encoder"}) {
    gst_element_foreach_sink_pad(pipeline.element(each), watch, &misplaced);
  }

  const Components overlay(on_cuda() ? "NV12" : "I420", 1024, 256, [](int c, int x, int y) {
    return c > 0 ? 128 : x < 512 && y < 64 ? 90 : 0;
  });
  push(pipeline, "overlay", overlay, 0);
  end_stream(pipeline, "overlay");
  const std::vector<Sample> frames = pipeline.pull_all();
  fail_unless_equals_int(frames.size(), 5);
  fail_unless_equals_int(misplaced, 0);
  const auto is_report = [](GstMessage* message) {
    return gst_message_has_name(message, "gpureduce");
  };
  fail_unless_equals_int(std::ranges::count_if(pipeline.messages(GST_MESSAGE_ELEMENT), is_report),
                         10);
  return quality_of(Components(frames.back()).grids[0], overlay.grids[0]);
}

void check_upside_down_camera(const std::string& decoder, const std::string& encoder) {
  const double corrected = stitch_with_overlay(decoder, encoder, "180");
  const double uncorrected = stitch_with_overlay(decoder, encoder, "identity");
  fail_unless(corrected > 30 && uncorrected < 20, "%.1f dB, and %.1f dB with no flip", corrected,
              uncorrected);
}

CUDA_TEST(operation_recipes, a_panorama_stays_in_cuda_memory, needs_element("x264enc"),
          needs_element("nvh264dec"), needs_element("nvjpegenc"), needs_element("jpegdec")) {
  check_upside_down_camera("nvh264dec", "nvjpegenc");
}

PLAIN_TEST(operation_recipes, the_same_panorama_needs_no_gpu, needs_element("x264enc"),
           needs_element("avdec_h264"), needs_element("jpegdec")) {
  check_upside_down_camera("avdec_h264", "jpegenc");
}

}  // namespace
}  // namespace seamline::test
