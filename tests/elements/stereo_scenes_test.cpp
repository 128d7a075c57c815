// stereossd on whole scenes: the Middlebury pairs, and the test scene through real lenses and
// codecs.
#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "core/stereo/rectifier.h"
#include "core/test_scene/test_camera.h"
#include "tests/elements/components.h"
#include "tests/elements/harness.h"

namespace seamline::test {
namespace {

struct Middlebury {
  std::string name;
  double truth_scale;
  int count;
  double opencv_sgbm_bad;  ///< Per cent, with OpenCV 4.6, 8 paths and a block of 3.

  [[nodiscard]] fs::path file(const std::string& stem) const {
    return data_path("stereo/" + name + "/" + stem + ".png");
  }
};

std::vector<Middlebury> middlebury_pairs() {
  return {{"tsukuba", 16, 16, 4.4},
          {"teddy", 4, 64, 9.8},
          {"cones", 4, 64, 7.5},
          {"reindeer", 2, 112, 14.7},
          {"motorcycle", 256, 64, 10.8}};
}

Component read_png(const fs::path& path) {
  Pipeline pipeline("filesrc name=file ! pngdec" + std::string(drain));
  pipeline.set("file", "location", path);
  return Components(pipeline.pull()).grids[0];
}

Component match(const Middlebury& pair, const std::string& settings,
                const std::string& format = "GRAY8") {
  Pipeline pipeline("stereossd name=s num-disparities=" + std::to_string(pair.count) + " " +
                    settings + " ! video/x-raw,format=" + format + drain +
                    "filesrc name=left ! pngdec ! s.left filesrc name=right ! pngdec ! s.right");
  for (const char* side : {"left", "right"}) pipeline.set(side, "location", pair.file(side));
  return Components(pipeline.pull()).grids[0];
}

/// The share of pixels that differ from OpenCV's, left of where it truncates its blocks.
double share_unlike_opencv(const Middlebury& pair, int block, const std::string& suffix,
                           const std::string& settings) {
  const Component found =
      match(pair, "texture-threshold=0 block-size=" + std::to_string(block) + " " + settings);
  const Component expected = read_png(pair.file("opencv-cuda/d" + std::to_string(pair.count) +
                                                "-b" + std::to_string(block) + suffix));
  fail_unless(found.width == expected.width && found.height == expected.height);
  const int columns = found.width - (block - 1);
  int unlike = 0;
  for (int y = 0; y < found.height; ++y) {
    for (int x = 0; x < columns; ++x) unlike += found.at(x, y) != expected.at(x, y) ? 1 : 0;
  }
  return static_cast<double>(unlike) / (columns * found.height);
}

BACKEND_TEST(stereo_scenes, ssd_equals_opencv, needs_data(), needs_element("pngdec")) {
  for (const Middlebury& pair : middlebury_pairs()) {
    for (const int block : {3, 19, 51}) {
      fail_unless(share_unlike_opencv(pair, block, "", "") == 0, "%s, block %d", pair.name.c_str(),
                  block);
    }
    fail_unless(share_unlike_opencv(pair, 9, "-xsobel", "prefilter=xsobel") == 0, "%s",
                pair.name.c_str());
    // OpenCV's uniqueness test depends on the order of its search.
    fail_unless(
        share_unlike_opencv(pair, 9, "-xsobel-u10", "prefilter=xsobel uniqueness=10") < 0.0005,
        "%s", pair.name.c_str());
  }
}

/// Per cent of the pixels with known truth, right of the search's width, that are invalid or over 2
/// off.
double bad_pixels(const Middlebury& pair, const Component& found) {
  const Component truth = read_png(pair.file("truth"));
  const bool deep = found.depth == 16;
  int known = 0;
  int bad = 0;
  for (int y = 0; y < truth.height; ++y) {
    for (int x = pair.count; x < truth.width; ++x) {
      if (truth.at(x, y) == 0) continue;
      const int value = found.at(x, y);
      const double error = value / (deep ? 16.0 : 1.0) - truth.at(x, y) / pair.truth_scale;
      ++known;
      bad += value == (deep ? 65535 : 0) || std::abs(error) > 2 ? 1 : 0;
    }
  }
  return 100.0 * bad / known;
}

BACKEND_TEST(stereo_scenes, sgm_has_fewer_bad_pixels_than_opencv, needs_data(),
             needs_element("pngdec")) {
  for (const Middlebury& pair : middlebury_pairs()) {
    for (const char* format : {"GRAY8", "GRAY16_LE"}) {
      const double bad = bad_pixels(pair, match(pair, "method=sgm", format));
      g_print("%s, %s: %.2f%% bad\n", pair.name.c_str(), format, bad);
      fail_unless(bad < pair.opencv_sgbm_bad - 0.05);
    }
  }
}

fs::path rig_path() { return source_path("examples/stereo-pair.json"); }

/// How far `depth` is from the still test scene's, as a share, at the median of the pixels that
/// show anything but sky. A pixel without a depth counts as wholly wrong.
double median_depth_error(const Component& depth) {
  const Rig rig = read_rig(rig_path());
  const kernels::Axes axes = rectify_rig(rig).axes;
  const auto [x0, y0, z0] = rig.cameras[0].position.value_or(std::array<double, 3>{});
  // The mean of the lenses' focal lengths on their axes, where ptlens scales them by 1 - a - b - c.
  const double focal = (700 * 1.015 + 730 * 1.01) / 2;
  std::vector<double> errors;
  for (int y = 0; y < depth.height; y += 5) {
    for (int x = 0; x < depth.width; x += 5) {
      const Double3 ray =
          normalised(Double3{x - (depth.width - 1) / 2.0, y - (depth.height - 1) / 2.0, focal});
      const double distance = test_scene_distance({x0, y0, z0}, axes.to_world(ray), 0);
      if (distance < 60) errors.push_back(std::abs(depth.at(x, y) / (1000 * distance * ray.z) - 1));
    }
  }
  fail_unless(errors.size() > 10000);
  std::ranges::sort(errors);
  g_print("Depth is off by %.2f%% at the median\n", 100 * errors[errors.size() / 2]);
  return errors[errors.size() / 2];
}

/// Two rigtestsrc, each followed by `path`, into a stereossd that gives depth.
std::string depth_camera(const std::string& settings, const std::string& path) {
  const std::string camera = " rigtestsrc scene=still num-buffers=3 ";
  return "stereossd name=stereo view=depth num-disparities=128 " + settings + " ! " +
         native_caps() + drain + camera + "name=left camera=0 ! " + path + " ! stereo.left" +
         camera + "name=right camera=1 ! " + path + " ! stereo.right";
}

void expect_true_depth(Pipeline& pipeline) {
  for (const char* each : {"left", "right", "stereo"}) pipeline.set(each, "rig", rig_path());
  const std::vector<Sample> frames = pipeline.pull_all();
  fail_unless_equals_int(frames.size(), 3);
  fail_unless(median_depth_error(Components(frames.back()).grids[0]) < 0.02);
}

BACKEND_TEST(stereo_scenes, distorted_cameras_that_are_not_parallel_give_depth, needs_source()) {
  for (const char* method : {"method=ssd", "method=sgm"}) {
    Pipeline pipeline(depth_camera(method, native_caps()));
    expect_true_depth(pipeline);
  }
}

CUDA_TEST(stereo_scenes, decoded_frames_stay_in_cuda_memory, needs_source(),
          needs_element("x264enc"), needs_element("nvh264dec")) {
  std::atomic<int> in_cuda = 0;
  Pipeline pipeline(depth_camera("",
                                 "video/x-raw,format=I420 ! x264enc pass=quant quantizer=10 "
                                 "speed-preset=ultrafast ! h264parse ! nvh264dec"));
  const auto watch = [](GstElement* /*element*/, GstPad* pad, gpointer count) -> gboolean {
    const auto look = [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
      if (in_cuda_memory(GST_BUFFER(info->data))) ++*static_cast<std::atomic<int>*>(data);
      return GST_PAD_PROBE_OK;
    };
    return gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, look, count, nullptr) != 0;
  };
  gst_element_foreach_pad(pipeline.element("stereo"), watch, &in_cuda);
  expect_true_depth(pipeline);
  fail_unless_equals_int(in_cuda, 9);
  for (const char* pad : {"left", "right", "src"}) {
    assert_contains(pipeline.pad_caps("stereo", pad), "memory:CUDAMemory");
  }
}

PLAIN_TEST(stereo_scenes, frames_of_another_shape_than_the_rig_are_refused, needs_source()) {
  Pipeline pipeline("stereossd name=s ! fakesink videotestsrc ! s.left videotestsrc ! s.right");
  pipeline.set("s", "rig", rig_path());
  assert_contains(pipeline.only_error(), "960x540");
}

PLAIN_TEST(stereo_scenes, the_recipe_colours_two_videos, needs_source(),
           needs_program("gst-launch-1.0"), needs_element("x264enc"), needs_element("mp4mux"),
           needs_h264_decoder()) {
  const Scratch scratch;
  const std::array clips{scratch / "left ! \"eye\".mp4", scratch / "right.mp4"};
  for (int i = 0; i < 2; ++i) {
    Pipeline camera(
        "rigtestsrc name=camera scene=still num-buffers=3 camera=" + std::to_string(i) +
        " ! video/x-raw,format=I420,width=480,height=270 ! x264enc pass=quant quantizer=10 "
        "speed-preset=ultrafast ! h264parse ! mp4mux ! filesink name=file");
    camera.set("camera", "rig", rig_path());
    camera.set("file", "location", clips[i]);
    camera.run();
  }
  const Finished finished = run_program({"bash", source_path("examples/stereo-video"), clips[0],
                                         clips[1], scratch / "near.mp4", rig_path()});
  fail_unless(finished.status == 0, "%s", finished.err.c_str());

  Pipeline player("filesrc name=file ! decodebin ! videoconvert ! video/x-raw,format=RGB" +
                  std::string(drain));
  player.set("file", "location", scratch / "near.mp4");
  const std::vector<Sample> frames = player.pull_all();
  fail_unless_equals_int(frames.size(), 3);
  // The houses are pure blue, and the nearer ground is on the way to cyan.
  const auto colours = Components(frames.back()).grids;
  fail_unless(colours[2].at(380, 70) > 200 && colours[1].at(380, 70) < 70);
  fail_unless(colours[2].at(380, 240) > 200 && colours[1].at(380, 240) > 120);
}

}  // namespace
}  // namespace seamline::test
