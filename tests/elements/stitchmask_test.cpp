#include <algorithm>
#include <cstring>
#include <set>

#include "tests/elements/harness.h"
#include "tests/elements/stitching.h"

namespace seamline::test {
namespace {

const std::string rgba_out = " ! video/x-raw,format=RGBA ! appsink name=out sync=false ";

std::string test_camera(int input, const std::string& caps = "video/x-raw", int frames = 2) {
  return " rigtestsrc camera=" + std::to_string(input) + " num-buffers=" + std::to_string(frames) +
         " ! " + caps + " ! s.sink_" + std::to_string(input);
}

std::string colour_camera(int input, const char* colour, const std::string& caps = "") {
  return std::string(" videotestsrc num-buffers=3 pattern=") + colour + " ! video/x-raw" + caps +
         " ! s.sink_" + std::to_string(input);
}

Sample first_frame(const std::string& description, const std::string& rig = two_camera_rig) {
  Pipeline pipeline(description);
  set_rig_everywhere(pipeline, rig);
  return pipeline.pull();
}

std::string error_of(const std::string& description, const std::string& rig = two_camera_rig) {
  Pipeline pipeline(description);
  set_rig_everywhere(pipeline, rig);
  return pipeline.only_error();
}

std::uint32_t word_at(const Sample& frame, int x, int y) {
  std::uint32_t word = 0;
  std::memcpy(&word, &frame.plane()[4 * (y * frame.info().width + x)], 4);
  return word;
}

constexpr std::uint32_t red = 0xFF0000FF;
constexpr std::uint32_t blue = 0xFFFF0000;

BACKEND_TEST(stitchmask, every_input_format_gives_the_ideal_panorama) {
  const Sample ideal = first_frame("rigtestsrc camera=-1" + rgba_out);
  for (const std::string format :
       {"NV12", "I420", "P010_10LE", "RGBA", "BGRA", "RGBx", "BGRx", "YUY2", "UYVY"}) {
    const std::string caps =
        format == "YUY2" || format == "UYVY"
            ? "video/x-raw,format=RGBA ! videoconvert ! video/x-raw,format=" + format
            : native_caps() + ",format=" + format;
    // The other camera differs in format, size, colorimetry and, on a GPU, memory.
    const Sample stitched =
        first_frame("stitchmask name=s" + rgba_out + test_camera(0, caps) +
                    test_camera(1, "video/x-raw,format=I420,width=640,colorimetry=1:4:7:1"));
    const double psnr = rgba_psnr(stitched, ideal);
    fail_unless(psnr > 29, "%s: %.1f dB", format.c_str(), psnr);
  }
}

BACKEND_TEST(stitchmask, frames_fit_by_their_stored_shape_or_their_display_shape) {
  const auto stitched = [](const std::string& change) {
    return "stitchmask name=s" + rgba_out + test_camera(1) +
           test_camera(0, "video/x-raw,format=RGBA,width=640,height=480" + change);
  };
  const Sample square = first_frame(stitched(""));
  const std::string scaled = " ! videoscale add-borders=false ! video/x-raw,";
  for (const char* shape : {"width=480,height=480,pixel-aspect-ratio=4/3",
                            "width=640,height=320,pixel-aspect-ratio=2/3",
                            "width=640,height=480,pixel-aspect-ratio=12/11"}) {
    const double psnr = rgba_psnr(first_frame(stitched(scaled + shape)), square);
    fail_unless(psnr > 33, "%s: %.1f dB", shape, psnr);
  }
  const std::string error =
      error_of(stitched(scaled + "width=480,height=480,pixel-aspect-ratio=2/1"));
  fail_unless(error.find("pixel aspect ratio of 2") != std::string::npos, "%s", error.c_str());
}

BACKEND_TEST(stitchmask, every_output_format_holds_the_same_picture) {
  const std::string cameras = test_camera(0) + test_camera(1);
  const Sample direct = first_frame("stitchmask name=s" + rgba_out + cameras);
  for (const std::string format : {"NV12", "I420", "P010_10LE", "BGRA", "RGBx", "BGRx"}) {
    std::string description = "stitchmask name=s ! " + native_caps();
    description.append(",format=").append(format).append(on_cuda() ? " ! cudadownload" : "");
    const double psnr = rgba_psnr(
        first_frame(description.append(" ! videoconvert").append(rgba_out).append(cameras)),
        direct);
    fail_unless(psnr > 33, "%s: %.1f dB", format.c_str(), psnr);
  }
}

BACKEND_TEST(stitchmask, the_output_follows_the_first_input_and_the_fastest) {
  Pipeline pipeline(
      "stitchmask name=s ! appsink name=out sync=false" +
      test_camera(1, "video/x-raw,format=NV12,framerate=50/1", 10) +
      test_camera(0, native_caps() + ",format=I420,framerate=25/1,colorimetry=bt601", 5));
  set_rig_everywhere(pipeline, two_camera_rig);
  const std::vector<Sample> frames = pipeline.pull_all();
  fail_unless_equals_int(frames.size(), 10);
  fail_unless_equals_uint64(GST_BUFFER_PTS(frames[9].buffer()), 180 * GST_MSECOND);
  for (const std::string part : {"I420", "bt601", "50/1", "width=(int)400", "height=(int)160"})
    assert_contains(frames[0].caps(), part);
  assert_contains(frames[0].caps(), native_caps() + ",");
}

BACKEND_TEST(stitchmask, downstream_chooses_the_size) {
  const std::vector<std::pair<std::string, std::pair<int, int>>> cases{
      {"width=200", {200, 80}},
      {"height=40", {100, 40}},
      {"width=333,height=77", {333, 77}},
      {"height=[1,80]", {200, 80}}};
  for (const auto& [caps, size] : cases) {
    const Sample frame = first_frame("stitchmask name=s ! video/x-raw," + caps +
                                     " ! appsink name=out" + test_camera(0) + test_camera(1));
    fail_unless_equals_int(frame.info().width, size.first);
    fail_unless_equals_int(frame.info().height, size.second);
  }
}

BACKEND_TEST(stitchmask, pads_count_by_name_and_blends_differ) {
  const std::string cameras =
      colour_camera(1, "blue", ",format=RGBA") + colour_camera(0, "red", ",format=RGBA");
  const auto mixed_columns = [&](const std::string& settings) {
    const Sample frame = first_frame("stitchmask name=s exposure=off seam=fixed parallax=off " +
                                     settings + rgba_out + cameras);
    fail_unless(word_at(frame, 100, 80) == red && word_at(frame, 300, 80) == blue);
    int mixed = 0;
    for (int x = 100; x < 300; ++x)
      mixed += word_at(frame, x, 80) != red && word_at(frame, x, 80) != blue ? 1 : 0;
    return mixed;
  };
  fail_unless_equals_int(mixed_columns("blend=none"), 0);
  // 2.5 pixels to a degree.
  fail_unless(std::abs(mixed_columns("blend=feather blend-width=4") - 10) <= 2);
  fail_unless(std::abs(mixed_columns("blend=feather blend-width=20") - 49) <= 3);
}

BACKEND_TEST(stitchmask, the_mask_view_is_rgba_words) {
  const Sample mask = first_frame("stitchmask name=s view=mask ! appsink name=out" +
                                  test_camera(0) + test_camera(1));
  fail_unless_equals_int(GST_VIDEO_INFO_FORMAT(&mask.info()), GST_VIDEO_FORMAT_RGBA);
  fail_unless(word_at(mask, 100, 80) == 2 && word_at(mask, 200, 80) == 6 &&
              word_at(mask, 300, 80) == 4);
}

BACKEND_TEST(stitchmask, the_coverage_view_tells_cameras_and_their_overlap_apart) {
  const Sample frame = first_frame("stitchmask name=s view=coverage" + rgba_out +
                                   colour_camera(0, "white") + colour_camera(1, "white"));
  fail_unless_equals_int(
      (std::set{word_at(frame, 100, 80), word_at(frame, 200, 80), word_at(frame, 300, 80)}.size()),
      3);
  fail_unless(word_at(frame, 180, 80) == word_at(frame, 220, 80));
}

BACKEND_TEST(stitchmask, rig_exposure_undoes_the_cameras_faults) {
  const std::string rig =
      "p f2 w400 h160 v160 E9\ni w320 h240 f3 v110 y-40 Eev9.8 Vb-0.3 Vm5\ni w320 h240 f3 v110 y40 "
      "Eev9.3 Er0.8\n";
  const Sample ideal = first_frame("rigtestsrc camera=-1" + rgba_out, rig);
  const auto psnr = [&](const std::string& exposure) {
    return rgba_psnr(first_frame("stitchmask name=s exposure=" + exposure + rgba_out +
                                     test_camera(0) + test_camera(1),
                                 rig),
                     ideal);
  };
  fail_unless(psnr("rig") > 28.5);
  fail_unless(psnr("off") < 21);
}

BACKEND_TEST(stitchmask, a_camera_with_no_pad_is_dead) {
  Pipeline pipeline("stitchmask name=s" + rgba_out + colour_camera(1, "blue", ",format=RGBA"));
  set_rig_everywhere(pipeline, two_camera_rig);
  const Sample frame = pipeline.pull();
  fail_unless(word_at(frame, 170, 80) == blue && word_at(frame, 100, 80) == 0);
  assert_contains(pipeline.warnings(), "sink_0");
}

BACKEND_TEST(stitchmask, a_camera_that_ends_leaves_the_rest) {
  Pipeline pipeline("stitchmask name=s" + rgba_out + test_camera(0, "video/x-raw", 40) +
                    test_camera(1, "video/x-raw", 2));
  set_rig_everywhere(pipeline, two_camera_rig);
  const std::vector<Sample> frames = pipeline.pull_all();
  fail_unless_equals_int(frames.size(), 40);
  fail_unless(word_at(frames[1], 300, 80) != 0 && word_at(frames[39], 300, 80) == 0 &&
              word_at(frames[39], 100, 80) != 0);
}

BACKEND_TEST(stitchmask, an_input_may_change_size_and_format) {
  Pipeline pipeline(
      "stitchmask name=s exposure=off ! appsink name=out sync=false concat name=c ! s.sink_0"
      " videotestsrc num-buffers=2 pattern=red ! video/x-raw,format=RGBA,width=320,height=240 ! c."
      " videotestsrc num-buffers=2 pattern=blue ! video/x-raw,format=BGRx,width=160,height=120 ! "
      "c.");
  set_rig_everywhere(pipeline, two_camera_rig);
  const std::vector<Sample> frames = pipeline.pull_all();
  fail_unless_equals_int(frames.size(), 4);
  fail_unless(frames[0].caps() == frames[3].caps());
  fail_unless(word_at(frames[1], 100, 80) == red && word_at(frames[2], 100, 80) == blue);
}

BACKEND_TEST(stitchmask, a_seek_and_a_restart_give_the_same_frames) {
  Pipeline pipeline("stitchmask name=s blend=feather exposure=off seam=fixed parallax=off" +
                    rgba_out + "max-buffers=1" + test_camera(0, "video/x-raw", -1) +
                    test_camera(1, "video/x-raw", -1));
  set_rig_everywhere(pipeline, two_camera_rig);
  const Sample first = pipeline.pull();
  for (int i = 1; i < 6; ++i) pipeline.pull();
  const Sample seventh = pipeline.pull();
  fail_unless(first.plane() != seventh.plane());
  fail_unless(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                      200 * GST_MSECOND));
  fail_unless(pipeline.pull().plane() == seventh.plane());
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  fail_unless(pipeline.pull().plane() == first.plane());
}

BACKEND_TEST(stitchmask, a_missing_or_broken_rig_is_one_error) {
  Scratch scratch;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "set the property 'rig'"},
      {scratch / "absent.pto", "absent.pto cannot be read"},
      {scratch.write("bad \xFF.pto", "p f2 w100 h50 v360\ni w320 h240 f9 v90\n"),
       ".pto:2: the lens type f9"}};
  for (const auto& [path, words] : cases) {
    Pipeline pipeline("stitchmask name=s ! fakesink" + colour_camera(0, "red"));
    pipeline.set("s", "rig", path);
    assert_contains(pipeline.only_error(), words);
  }
}

BACKEND_TEST(stitchmask, a_pad_that_the_rig_lacks_is_one_error) {
  assert_contains(
      error_of("stitchmask name=s ! fakesink" + colour_camera(0, "red") + colour_camera(2, "red")),
      "sink_2: its inputs are sink_0 to sink_1");
}

BACKEND_TEST(stitchmask, a_frame_of_the_wrong_shape_is_one_error) {
  assert_contains(error_of("stitchmask name=s ! fakesink" + colour_camera(0, "red") +
                           colour_camera(1, "red", ",width=320,height=180")),
                  "Input 1 has frames of 320x180, and the rig is for 320x240");
}

BACKEND_TEST(stitchmask, an_impossible_output_is_one_error) {
  assert_contains(error_of("stitchmask name=s ! video/x-raw,width=40000,height=16 ! fakesink" +
                           colour_camera(0, "red")),
                  "limit of 32768");
  assert_contains(error_of("stitchmask name=s view=mask ! video/x-raw,format=NV12 ! fakesink" +
                           colour_camera(0, "red")),
                  "view=mask gives RGBA");
}

BACKEND_TEST(backend, the_active_one_is_reported) {
  Pipeline pipeline("stitchmask name=s" + rgba_out + colour_camera(0, "red"));
  set_rig_everywhere(pipeline, two_camera_rig);
  pipeline.pull();
  assert_contains(pipeline.property("s", "active-backend"), backend());
}

PLAIN_TEST(backend, auto_falls_back_and_cuda_says_why_it_cannot) {
  g_setenv("CUDA_VISIBLE_DEVICES", "", TRUE);
  assert_contains(error_of("stitchmask name=s backend=cuda ! fakesink" + colour_camera(0, "red")),
                  "backend=cuda needs a GPU, but");
  Pipeline pipeline("stitchmask name=s" + rgba_out + colour_camera(0, "red"));
  set_rig_everywhere(pipeline, two_camera_rig);
  pipeline.set("s", "backend", "auto");
  pipeline.pull();
  assert_contains(pipeline.property("s", "active-backend"), "cpu");
}

CUDA_TEST(backend, a_device_that_is_not_there_is_one_error) {
  assert_contains(
      error_of("stitchmask name=s cuda-device-id=99 ! fakesink" + colour_camera(0, "red")),
      "CUDA device 99");
}

CUDA_TEST(backend, the_cpu_takes_cuda_memory_too) {
  const std::string cameras = test_camera(0, native_caps()) + test_camera(1, native_caps());
  fail_unless(
      rgba_psnr(
          first_frame(
              "stitchmask name=s backend=cpu blend=feather exposure=off seam=fixed parallax=off" +
              rgba_out + cameras),
          first_frame("stitchmask name=s blend=feather exposure=off seam=fixed parallax=off" +
                      rgba_out + cameras)) > 45);
}

}  // namespace
}  // namespace seamline::test
