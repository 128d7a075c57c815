// stereossd as a depth camera: alignment, the picture, camera-info, and the rigs that people have.
#include <algorithm>
#include <cmath>

#include "tests/depth/wall.h"
#include "tests/elements/components.h"
#include "tests/elements/harness.h"

namespace seamline::test {
namespace {

using wall::RawCamera;

/// The cameras' pictures side by side, as grey or RGB.
Components wall_frame(const std::vector<RawCamera>& cameras, const std::string& format = "RGB") {
  std::vector<std::vector<std::uint8_t>> pictures;
  pictures.reserve(cameras.size());
  for (const RawCamera& camera : cameras) pictures.push_back(camera.picture());
  const int width = cameras[0].width;
  return {format, width * static_cast<int>(cameras.size()), cameras[0].height,
          [&](int c, int x, int y) {
            return pictures[x / width][3 * (y * width + x % width) + std::min(c, 2)];
          }};
}

/// A stereossd named `s`, with an input for each frame, that has been sent them.
class WallPipeline : public Pipeline {
 public:
  WallPipeline(const std::string& settings, const std::string& rig,
               const std::vector<Components>& frames, const std::string& branch = "")
      : Pipeline("stereossd name=s view=depth " + settings + drain + branch + " " +
                 feed("left", false) + "s.left " +
                 (frames.size() > 1 ? feed("right", false) + "s.right" : "")) {
    set("s", "rig-data", rig);
    for (std::size_t i = 0; i < frames.size(); ++i) {
      push(*this, i == 0 ? "left" : "right", frames[i], 0);
    }
  }
  WallPipeline(const std::string& settings, const RawCamera& left, const RawCamera& right,
               const std::string& branch = "")
      : WallPipeline(settings, wall::rig_of({left.json(), right.json()}),
                     {wall_frame({left}), wall_frame({right})}, branch) {}

  Component depth() { return Components(pull()).grids[0]; }
};

constexpr const char* picture_branch =
    " s.picture ! video/x-raw,format=RGBA ! appsink name=picture sync=false ";

/// Of the left pixels that the right camera sees too, the share whose depth is within `tolerance`.
double share_with_true_depth(const Component& depth, const RawCamera& left, const RawCamera& right,
                             double tolerance, double farthest = 10) {
  fail_unless(depth.width == left.width && depth.height == left.height);
  int seen = 0;
  int good = 0;
  for (int y = 0; y < depth.height; ++y) {
    for (int x = 0; x < depth.width; ++x) {
      const wall::Vector point = left.point_at(x, y);
      if (!right.shows(left, point, 1) || wall::dot3(point, point) > farthest * farthest) continue;
      ++seen;
      good += std::abs(depth.at(x, y) / (1000 * point[2]) - 1) < tolerance ? 1 : 0;
    }
  }
  fail_unless(seen > depth.width * depth.height / 4);
  g_print("%d of %d have their true depth\n", good, seen);
  return 1.0 * good / seen;
}

const GstStructure* depth_meta_of(const Sample& sample) { return sample.meta("SeamlineDepthMeta"); }

double info_field(const GstStructure* info, const char* name, int index = -1) {
  const GValue* value = gst_structure_get_value(info, name);
  fail_unless(value != nullptr, "there is no %s", name);
  return g_value_get_double(index < 0 ? value : gst_value_array_get_value(value, index));
}

BACKEND_TEST(depth, the_left_cameras_pixels_have_their_depth_wherever_its_centre_is) {
  RawCamera left = wall::halved(wall::left_camera);
  RawCamera right = wall::halved(wall::right_camera);
  for (const double off_centre : {0, -110, 120}) {
    left.cx = 150 + off_centre, right.cx = 165 + off_centre;
    left.cy = 95 + off_centre / 2, right.cy = 92 + off_centre / 2;
    for (const std::string method : {"method=sgm", "block-size=9"}) {
      WallPipeline pipeline("align=left num-disparities=48 " + method, left, right);
      fail_unless(share_with_true_depth(pipeline.depth(), left, right, 0.03) > 0.98, "%s, %g",
                  method.c_str(), off_centre);
    }
  }
}

BACKEND_TEST(depth, fisheyes_have_depth_past_what_a_pinhole_could_show) {
  const RawCamera left{400, 300, 130, 196, 152, -0.01, 2, -0.3, true, 40};
  const RawCamera right{400, 300, 132, 203, 148, -0.02, -1, 0.3, true, 40};
  WallPipeline pipeline("align=left method=sgm", left, right);
  // At the sides a disparity is 10 pixels, so this is half of one.
  fail_unless(share_with_true_depth(pipeline.depth(), left, right, 0.05, 3.5) > 0.97);
}

BACKEND_TEST(depth, camera_info_and_the_picture_put_each_pixel_on_the_wall) {
  const RawCamera& left = wall::left_camera;
  WallPipeline pipeline("method=sgm num-disparities=80 lr-check=true speckle-size=100", left,
                        wall::right_camera, picture_branch);
  const Sample sample = pipeline.pull();
  const Sample picture = pipeline.pull("picture");
  fail_unless(picture.buffer()->pts == sample.buffer()->pts &&
              picture.buffer()->duration == sample.buffer()->duration);
  GstStructure* property = nullptr;
  g_object_get(pipeline.element("s"), "camera-info", &property, nullptr);
  const auto info = adopt(property);
  gst_structure_set_name(property, "SeamlineDepthMeta");
  fail_unless(gst_structure_is_equal(property, depth_meta_of(sample)) &&
              gst_structure_is_equal(property, depth_meta_of(picture)));
  fail_unless(std::abs(info_field(property, "baseline") - 0.15) < 1e-9);

  const Component depth = Components(sample).grids[0];
  const Components colours(picture);
  const auto field = [&](const char* name) { return info_field(property, name); };
  const std::array intrinsics{field("fx"), field("fy"), field("cx"), field("cy")};
  std::array<double, 9> rotation{};
  for (int i = 0; i < 9; ++i) rotation[i] = info_field(property, "rotation", i);
  double count = 0, sum = 0, squares = 0, colour_error = 0;
  for (int i = 0; i < depth.width * depth.height; ++i) {
    const int x = i % depth.width;
    const int y = i / depth.width;
    const double z = depth.at(x, y) / 1000.0;
    if (z == 0) continue;
    const wall::Vector point{(x - intrinsics[2]) / intrinsics[0] * z,
                             (y - intrinsics[3]) / intrinsics[1] * z, z};
    wall::Vector own{};
    for (int k = 0; k < 9; ++k) own[k % 3] += rotation[k] * point[k / 3];
    const double off =
        wall::dot3(wall::normal, left.to_world(own)) + wall::normal[0] * left.x - wall::distance;
    ++count, sum += off, squares += off * off;
    const auto colour = left.colour_of(own);
    for (int c = 0; c < 3; ++c)
      colour_error += std::abs(colours.grids[c].at(x, y) - colour[c]) / 3.0;
  }
  g_print("figure: a wall is %.1f mm RMS and %.1f mm on average from its true place\n",
          1000 * std::sqrt(squares / count), 1000 * sum / count);
  fail_unless(count > 0.8 * depth.width * depth.height);
  fail_unless(std::sqrt(squares / count) < 0.008 && std::abs(sum / count) < 0.005);
  fail_unless(colour_error / count < 4, "colours are off by %g", colour_error / count);
}

BACKEND_TEST(depth, the_picture_has_the_colours_of_every_format) {
  constexpr std::array rgb{200, 90, 40};
  constexpr std::array yuv{111, 92, 180};  // The same in BT.601, of limited range.
  for (const std::string format :
       {"NV12", "I420", "YV12", "NV21", "Y42B", "Y444", "P010_10LE", "P016_LE", "RGBA", "BGRx",
        "ARGB", "ABGR", "RGB", "BGR", "YUY2", "UYVY", "GRAY8", "GRAY16_LE", "GRAY16_BE"}) {
    const GstVideoFormatInfo& kind =
        *gst_video_format_get_info(gst_video_format_from_string(format.c_str()));
    const bool is_yuv = GST_VIDEO_FORMAT_INFO_IS_YUV(&kind);
    const Components frame(format, 46, 21, [&](int c, int, int y) {
      const int black = is_yuv ? (c == 0 ? 16 : 128) : 0;
      const bool is_lower = y >= (is_yuv && c > 0 ? 10 >> kind.h_sub[c] : 10);
      return (is_lower ? black : (is_yuv ? yuv : rgb)[c % 3]) << (kind.depth[0] - 8);
    });
    for (const std::string output : {"BGRA", "I420"}) {
      Pipeline pipeline(
          "stereossd name=s num-disparities=8 block-size=3 ! fakesink s.picture ! "
          "video/x-raw,format=" +
          output + ",colorimetry=" + (output == "I420" ? "bt601" : "sRGB") + drain +
          feed("left", false) + "s.left " + feed("right", false) + "s.right");
      for (const char* side : {"left", "right"}) push(pipeline, side, frame, 0);
      const Components picture(pipeline.pull());
      const bool is_grey = kind.n_components == 1;
      const std::array grey =
          output == "I420" ? std::array{188, 128, 128} : std::array{200, 200, 200};
      const std::array expected = is_grey ? grey : output == "I420" ? yuv : rgb;
      for (int c = 0; c < 3; ++c) {
        const Component& grid = picture.grids[c];
        fail_unless(std::abs(grid.at(grid.width - 1, 2) - expected[c]) <= 9, "%s to %s: %d is %d",
                    format.c_str(), output.c_str(), c, grid.at(grid.width - 1, 2));
      }
      fail_unless_equals_int(picture.grids[0].at(45, 20), output == "I420" ? 16 : 0);
    }
  }
}

BACKEND_TEST(depth, one_camera_side_by_side_gives_what_two_do) {
  const RawCamera left = wall::halved(wall::left_camera);
  const RawCamera right = wall::halved(wall::right_camera);
  const Components both = wall_frame({left, right});
  const auto shared = [&](const std::string& left_crop, const std::string& right_crop) {
    const std::string input = R"(, "input": 0)";
    return wall::rig_of(
        {right.json(input + right_crop, 320, 640), left.json(input + left_crop, 0, 640)});
  };
  for (const std::string align : {"align=left", "align=rectified"}) {
    WallPipeline two(align, left, right, picture_branch);
    const Component expected = two.depth();
    const Components expected_picture(two.pull("picture"));
    for (const std::string& rig :
         {wall::rig_of({left.json(), right.json()}), shared("", ""),
          shared(R"(, "crop": {"shape": "rectangle", "box": [0, 0, 320, 180]})",
                 R"(, "crop": {"shape": "rectangle", "box": [320, 0, 640, 180]})")}) {
      WallPipeline one(align, rig, {both}, picture_branch);
      end_stream(one, "left");
      const std::vector<Sample> frames = one.pull_all();
      fail_unless_equals_int(frames.size(), 1);
      fail_unless(Components(frames[0]).grids[0] == expected, "%s", rig.c_str());
      if (align == "align=left") assert_same_frame(one.pull("picture"), expected_picture, rig);
    }
  }
}

BACKEND_TEST(depth, a_pair_of_a_larger_rig_may_differ_in_size_and_have_its_range_found) {
  const RawCamera left = wall::halved(wall::left_camera);
  const RawCamera right{400, 240, 380, 205, 118, -0.1, -2, 0.4, false, left.detail};
  const std::string rig = wall::rig_of({right.json(), wall::right_camera.json(), left.json()});
  WallPipeline pipeline("align=left method=sgm pair=<2,0> num-disparities=8 auto-range=true", rig,
                        {wall_frame({left}), wall_frame({right})});
  const Sample sample = pipeline.pull();
  fail_unless(share_with_true_depth(Components(sample).grids[0], left, right, 0.02) > 0.98);
  int count = 0;
  gst_structure_get_int(depth_meta_of(sample), "num-disparities", &count);
  fail_unless(count >= 104 && count <= 176, "%d disparities", count);
  fail_unless(info_field(depth_meta_of(sample), "cx") == left.cx &&
              info_field(depth_meta_of(sample), "distortion", 0) == left.k1);
}

PLAIN_TEST(depth, a_pair_that_gives_no_depth_is_named) {
  const std::string left = wall::left_camera.json();
  const std::string rig = wall::rig_of({left, wall::right_camera.json(), left});
  for (const auto& [pair, words] : {std::pair{"<>", "choose two with 'pair'"},
                                    {"<0,3>", "the rig's are 0 to 2"},
                                    {"<1>", "two different cameras"},
                                    {"<0,2>", "no baseline"},
                                    {"<1,2>", "choose the pair 2,1"}}) {
    Pipeline pipeline("stereossd name=s ! fakesink videotestsrc ! s.left videotestsrc ! s.right");
    pipeline.set("s", "rig-data", rig);
    pipeline.set("s", "pair", pair);
    assert_contains(pipeline.only_error(), words);
  }
}

BACKEND_TEST(depth, both_pads_preroll_seek_and_end_together_without_queues) {
  const std::string source =
      " videotestsrc ! video/x-raw,format=NV12,framerate=10/1,height=48,width=";
  const RawCamera camera{64, 48, 60, 32, 24, 0, 0, 0};
  RawCamera other = camera;
  other.x = 0.1;
  const std::string one_input = source + "128 ! s.left";
  const std::string two_inputs = source + "64 ! s.left" + source + "64 ! s.right";
  for (const bool has_one_input : {false, true}) {
    Pipeline pipeline("stereossd name=s num-disparities=8 ! appsink name=out sync=false" +
                      std::string(picture_branch) + (has_one_input ? one_input : two_inputs));
    pipeline.set("s", "rig-data", wall::rig_of({camera.json(), other.json()}));
    gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
    for (const int second : {5, 2}) {
      fail_unless(gst_element_get_state(pipeline.get(), nullptr, nullptr, 20 * GST_SECOND) ==
                  GST_STATE_CHANGE_SUCCESS);
      fail_unless(gst_element_seek(pipeline.get(), 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                   GST_SEEK_TYPE_SET, second * GST_SECOND, GST_SEEK_TYPE_SET,
                                   (second + 1) * GST_SECOND),
                  "%d inputs", has_one_input ? 1 : 2);
    }
    const std::vector<Sample> depths = pipeline.pull_all();
    const std::vector<Sample> pictures = pipeline.pull_all("picture");
    fail_unless_equals_int(depths.size(), 10);
    fail_unless_equals_uint64(depths[0].buffer()->pts, 2 * GST_SECOND);
    const auto time = [](const Sample& frame) { return frame.buffer()->pts; };
    fail_unless(std::ranges::equal(depths, pictures, {}, time, time));
  }
}

BACKEND_TEST(depth, the_picture_pad_comes_and_goes_while_playing) {
  Pipeline pipeline(std::string("stereossd name=s ! appsink name=out sync=false max-buffers=1 ") +
                    "videotestsrc ! s.left videotestsrc ! s.right "
                    "appsink name=picture sync=false async=false");
  pipeline.pull();
  for (int round = 0; round < 2; ++round) {
    const auto pad = adopt(gst_element_request_pad_simple(pipeline.element("s"), "picture"));
    const auto sink = adopt(gst_element_get_static_pad(pipeline.element("picture"), "sink"));
    fail_unless(gst_pad_link(pad.get(), sink.get()) == GST_PAD_LINK_OK);
    for (int i = 0; i < 5; ++i) pipeline.pull();
    fail_unless_equals_int(pipeline.pull("picture").info().width, 320);
    gst_element_release_request_pad(pipeline.element("s"), pad.get());
    for (int i = 0; i < 3; ++i) pipeline.pull();
  }
}

CUDA_TEST(depth, both_back_ends_give_the_same_aligned_depth_and_picture) {
  for (const std::string method : {"method=ssd", "method=sgm lr-check=true"}) {
    const std::string settings = "align=left num-disparities=80 " + method;
    WallPipeline gpu(settings, wall::left_camera, wall::right_camera, picture_branch);
    WallPipeline cpu(settings + " backend=cpu", wall::left_camera, wall::right_camera);
    fail_unless(gpu.depth() == cpu.depth(), "%s", method.c_str());
    const Components picture(gpu.pull("picture"));
    const Components frame = wall_frame({wall::left_camera});
    for (int c = 0; c < 3; ++c) fail_unless(picture.grids[c] == frame.grids[c]);
  }
}

BACKEND_TEST(depth, stitchmask_takes_rgb_bgr_and_grey_as_it_does_their_wider_kin) {
  const RawCamera left{125, 70, 110, 62, 35, 0, -20, 0};
  const RawCamera right{125, 70, 110, 62, 35, 0, 20, 0};
  const auto stitch = [&](const std::string& format, bool is_grey, const std::string& output) {
    const bool in_cuda = on_cuda() && format != "GRAY8";
    Pipeline pipeline("stitchmask name=s ! video/x-raw,width=256,height=128" + output + drain +
                      feed("a", in_cuda) + "s.sink_0 " + feed("b", in_cuda) + "s.sink_1");
    pipeline.set("s", "rig-data", wall::rig_of({left.json(), right.json()}));
    for (const auto& [name, camera] : {std::pair{"a", left}, {"b", right}}) {
      const std::vector<std::uint8_t> bytes = camera.picture();
      const Components frame(format, 125, 70, [&](int c, int x, int y) {
        return bytes[3 * (y * 125 + x) + (is_grey ? 1 : c % 3)];
      });
      push(pipeline, name, frame, 0);
      end_stream(pipeline, name);
    }
    return Components(pipeline.pull());
  };
  const std::string rgba = ",format=RGBA";
  const Components expected = stitch("RGBx", false, rgba);
  fail_unless(expected.grids[1].at(128, 64) > 30);
  for (const char* format : {"RGB", "BGR"})
    assert_text(stitch(format, false, rgba).compare(expected), "");
  assert_text(stitch("GRAY8", true, rgba).compare(stitch("RGBx", true, rgba)), "");
  assert_text(stitch("GRAY8", true, "").compare(stitch("RGBx", true, ",format=NV12")), "");
}

}  // namespace
}  // namespace seamline::test
