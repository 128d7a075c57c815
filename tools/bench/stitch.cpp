#include "tools/bench/stitch.h"

#include <chrono>
#include <cmath>
#include <stdexcept>

#include "core/rig/rig_rules.h"
#include "core/rig/transform.h"
#include "core/runtime/arguments.h"
#include "core/runtime/backend.h"
#include "core/test_scene/test_camera.h"
#include "seamline/stitcher.h"
#include "tools/bench/ffmpeg.h"
#include "tools/bench/hugin.h"
#include "tools/bench/remap_peer.h"
#include "tools/bench/timing.h"

namespace seamline::bench {
namespace {

constexpr const char* pair_rig = R"(
p f2 w8500 h3300 v166
i w5312 h2988 f3 v120 y-50.2
i w5312 h2988 f3 v120 y50.2
)";

constexpr const char* sphere_rig = R"(
p f2 w7680 h3840 v360
i w3840 h2160 f3 v190 y0 r90
i w3840 h2160 f3 v190 y60 r90
i w3840 h2160 f3 v190 y120 r90
i w3840 h2160 f3 v190 y180 r90
i w3840 h2160 f3 v190 y240 r90
i w3840 h2160 f3 v190 y300 r90
)";

constexpr const char* dual_fisheye_rig = R"(
p f2 w3840 h1920 v360
i w3840 h1920 f2 v380 y0 d960 S1920,3840,0,1920 n"both"
i w3840 h1920 f2 v380 y180 d-960 S0,1920,0,1920 n"both"
)";

constexpr const char* cube_rig = R"(
p f2 w3840 h1920 v360
i w1280 h1280 f3 v120 y0
i w1280 h1280 f3 v120 y90
i w1280 h1280 f3 v120 y180
i w1280 h1280 f3 v120 y270
i w1280 h1280 f3 v120 p90
i w1280 h1280 f3 v120 p-90
)";

constexpr const char* vehicle_rig = R"({
"version": 1, "ground": 0.9, "output": {"projection": "top-down", "size": [1080, 1080], "span": 12},
"cameras": [
  {"size": [1920, 1080], "lens": {"model": "equidistant", "fov": 195},
   "rotation": {"yaw": 0, "pitch": -30}, "position": [0, 0.15, 2.2]},
  {"size": [1920, 1080], "lens": {"model": "equidistant", "fov": 195},
   "rotation": {"yaw": 90, "pitch": -45}, "position": [1, -0.15, 0.6]},
  {"size": [1920, 1080], "lens": {"model": "equidistant", "fov": 195},
   "rotation": {"yaw": 180, "pitch": -35}, "position": [0, 0, -2.2]},
  {"size": [1920, 1080], "lens": {"model": "equidistant", "fov": 195},
   "rotation": {"yaw": -90, "pitch": -45}, "position": [-1, -0.15, 0.6]}]})";

struct Case {
  const char* rig;
  PixelFormat pixels;
  StitchSettings settings;
  std::vector<Peer> recorded_peers;
  std::optional<Output> output;  ///< In place of the rig's.
  bool turning = false;
  bool beside_hugin = false;
  double least_psnr = 38;
  int further_views = 0;  ///< Flat ones of 1920x1080, which turn and zoom.
  Steadying steadying;    ///< If it stabilises, the rig is shaken.
};

/// The first set's is none.
Rig shaken(const Rig& rig, std::size_t set) {
  const auto turn = static_cast<double>(set);
  return turned_to(rig, {2 * std::sin(2 * turn), -1.5 * std::sin(turn), std::sin(4 * turn)});
}

/// The cameras of a vehicle that has driven on for so many frames.
Rig driven(Rig rig, std::size_t set) {
  for (Camera& camera : rig.cameras) {
    if (camera.position) (*camera.position)[2] += 0.1 * static_cast<double>(set);
  }
  return rig;
}

/// All round in the frames that are timed, across every seam and near to a pole.
Look look_in_frame(int n) { return {30 + 3.6 * n, 70 * std::sin(0.1 * n), 0.5 * n}; }

Look look_of_view(int view, int n) {
  Look look = look_in_frame(n + 33 * view);
  look.fov = 80 + 20 * std::sin(0.07 * n + view);
  return look;
}

OwnedFrame copy_of(const ConstFrame& frame, Backend backend, Stream stream) {
  OwnedFrame owned(frame.format, backend);
  copy(frame, owned.view(), stream);
  stream.wait();
  return owned;
}

/// Over luma or RGB. In RGBA only pixels that a camera sees count, and most must be such.
/// With `has_hole`, the same goes for luma that is not black.
double psnr(const ConstFrame& result, const ConstFrame& ideal, bool has_hole) {
  const int channels = result.planes[0].element_size;
  double squares = 0;
  double count = 0;
  for (int y = 0; y < result.format.height; ++y) {
    const std::uint8_t* a = result.planes[0].row(y);
    const std::uint8_t* b = ideal.planes[0].row(y);
    for (int x = 0; x < result.format.width; ++x, a += channels, b += channels) {
      if (channels == 4 ? a[3] == 0 : has_hole && a[0] <= 16) continue;
      for (int c = 0; c < std::min(channels, 3); ++c, ++count)
        squares += (a[c] - b[c]) * (a[c] - b[c]);
    }
  }
  if (count < 0.9 * std::min(channels, 3) * result.format.width * result.format.height) return 0;
  return 10 * std::log10(255.0 * 255 * count / squares);
}

Result measure(const Case& test, Stream stream) {
  Rig rig = parse_rig(test.rig);
  rig.output = test.output.value_or(rig.output);
  const FrameFormat format = frame_format(test.pixels, rig.output.width, rig.output.height);

  // Each set is the test scene at another time, with an output of its own.
  struct Set {
    std::vector<OwnedFrame> frames;
    std::vector<std::optional<ConstFrame>> inputs;
    std::vector<OwnedFrame> outputs;
    std::vector<std::optional<Frame>> views;
  };
  const bool shakes = test.steadying.stabilize != Stabilize::off;
  // A map is much smaller than the frames that it is made from.
  const std::size_t pixels =
      rig.ground ? rig.cameras.size() * rig.cameras[0].width * rig.cameras[0].height / 2
                 : std::size_t{1} * format.width * format.height;
  std::vector<Set> sets(sets_to_defeat_cache(3 * pixels));
  for (int input = 0; input < rig.input_count(); ++input) {
    const Camera& first = rig.cameras[0];
    std::unique_ptr<TestCamera> camera;
    for (std::size_t i = 0; i < sets.size(); ++i) {
      if (i == 0 || shakes || rig.ground)
        camera = std::make_unique<TestCamera>(rig.ground ? driven(rig, i) : shaken(rig, i), input,
                                              frame_format(test.pixels, first.width, first.height),
                                              ConstPlane{}, stream);
      // Only the ground itself has a true map, so nothing stands on it in the set that is checked.
      if (i == 0 && rig.ground) camera->remove_spheres();
      sets[i].frames.push_back(copy_of(camera->render(i, 1, stream), stream.backend(), stream));
      sets[i].inputs.emplace_back(sets[i].frames.back().view());
    }
  }
  const Output flat{"rectilinear", 1920, 1080, 90};
  const FrameFormat flat_format = frame_format(test.pixels, flat.width, flat.height);
  for (Set& set : sets) {
    for (int view = 0; view <= test.further_views; ++view) {
      set.views.emplace_back(
          set.outputs.emplace_back(view == 0 ? format : flat_format, stream.backend()).view());
    }
  }

  const auto start = std::chrono::steady_clock::now();
  Stitcher stitcher(rig, format.width, format.height, test.settings, stream);
  for (int view = 0; view < test.further_views; ++view) {
    stitcher.add_view({{flat.width, flat.height}, {flat.projection}}, stream);
  }
  stitcher.set_steadying(test.steadying);
  const auto render = [&](int n) {
    const Set& set = sets[n % sets.size()];
    if (test.turning) stitcher.steer(look_in_frame(n));
    for (int view = 1; view <= test.further_views; ++view)
      stitcher.steer_view(view, look_of_view(view, n));
    stitcher.render_views(set.inputs, set.views, stream);
  };
  render(0);
  stream.wait();
  const std::chrono::duration<double, std::milli> to_first =
      std::chrono::steady_clock::now() - start;

  const int checked = shakes ? 1 : 0;
  if (shakes) render(checked);
  const auto check = [&](int view, const Rig& seen, const Look& look) {
    const Frame& drawn = sets[checked].outputs[view].view();
    TestCamera ideal(seen, TestCamera::ideal_panorama, drawn.format, {}, stream, look);
    if (rig.ground) ideal.remove_spheres();
    const double quality =
        psnr(copy_of(drawn, Backend::cpu, stream).view(),
             copy_of(ideal.render(checked, 1, stream), Backend::cpu, stream).view(),
             rig.ground.has_value());
    if (quality < test.least_psnr) {
      throw std::runtime_error("the panorama is only " + number_text(std::round(quality)) +
                               " dB from the ideal one");
    }
    return quality;
  };
  const double quality = check(0, rig, test.turning ? look_in_frame(0) : Look{});
  for (int view = 1; view <= test.further_views; ++view)
    check(view, {rig.cameras, flat}, look_of_view(view, 0));

  Result result = time_frames(stream, render);
  result.peers = test.recorded_peers;
  result.figures.insert(result.figures.end(),
                        {{"PSNR to the ideal panorama", quality, "dB"},
                         {"to plan and draw the first frame", to_first.count(), "ms"}});
  if (test.beside_hugin) add_hugin_peer(result, test.rig, sets[0].inputs);
  return result;
}

Workload workload(const std::string& name, const std::string& description, Backend backend,
                  const Case& test) {
  return {name, description, backend, [test](Stream stream) { return measure(test, stream); }};
}

/// With no correction but the blend.
StitchSettings only(Blend blend, double width = 0, int bands = 0) {
  return {.blend = blend,
          .blend_width = width,
          .bands = bands,
          .exposure = Exposure::off,
          .seam = Seam::fixed,
          .parallax = Parallax::off,
          .interpolation = Interpolation::bilinear};
}

Result sphere_feather(Stream stream) {
  Result result = measure({sphere_rig, PixelFormat::nv12, only(Blend::feather, 15)}, stream);
  if constexpr (have_cuda) add_remap_peer(result, parse_rig(sphere_rig), stream);
  return result;
}

/// Beside the sphere alone. A median would hide work that is done only in some frames.
Workload on_top_of_sphere(const std::string& name, const std::string& description,
                          const Case& test) {
  return {name, description, Backend::cuda, [test](Stream stream) {
            Result result = measure(test, stream);
            const Result alone = measure({sphere_rig, PixelFormat::nv12}, stream);
            result.peers.push_back({"the sphere alone", alone.milliseconds, true});
            result.figures.push_back({"more than the sphere alone, on average",
                                      result.figures[0].value - alone.figures[0].value, "ms"});
            return result;
          }};
}

Result dual_fisheye(Stream stream) {
  Result result = measure({dual_fisheye_rig, PixelFormat::i420, only(Blend::feather)}, stream);
  add_ffmpeg_peer(result, "FFmpeg v360, linear, no blending", 3840, 1920,
                  "v360=dfisheye:equirect:ih_fov=190:iv_fov=190:w=3840:h=1920:interp=linear");
  return result;
}

}  // namespace

std::vector<Workload> stitch_workloads() {
  StitchSettings metered = only(Blend::multiband);
  metered.exposure = Exposure::automatic;
  StitchSettings corrected = metered;
  corrected.seam = Seam::adaptive;
  corrected.parallax = Parallax::automatic;
  StitchSettings everything = corrected;
  everything.interpolation = Interpolation::bicubic;
  const Output flat_view{"rectilinear", 3840, 2160, 90};
  std::vector<Workload> workloads{
      workload(
          "pair-cut", "2 x 5312x2988 RGBA to 8500x3300, blend=none", Backend::cuda,
          {pair_rig, PixelFormat::rgba, only(Blend::none), {{"hm-cupano 13117b7", 0.28, false}}}),
      workload("pair-multiband", "the same with 6 bands", Backend::cuda,
               {pair_rig,
                PixelFormat::rgba,
                only(Blend::multiband, 0, 6),
                {{"hm-cupano 13117b7", 1.16, false}}}),
      workload("pair-default", "the same with every correction, as by default", Backend::cuda,
               {pair_rig, PixelFormat::rgba}),
      {"sphere-feather", "6 x 3840x2160 NV12 to 7680x3840, feather over 15 degrees", Backend::cuda,
       sphere_feather},
      workload("sphere-multiband", "the same with multiband and automatic exposure", Backend::cuda,
               {sphere_rig, PixelFormat::nv12, metered}),
      workload("sphere-parallax", "the same with adaptive seams and parallax too", Backend::cuda,
               {sphere_rig, PixelFormat::nv12, corrected}),
      workload("sphere-default", "the same with bicubic too, as by default", Backend::cuda,
               {sphere_rig, PixelFormat::nv12}),
      workload("sphere-turning", "6 x 3840x2160 NV12 to a 3840x2160 view that turns, feather",
               Backend::cuda,
               {sphere_rig, PixelFormat::nv12, only(Blend::feather, 15), {}, flat_view, true}),
      workload("sphere-turning-default", "the same with every correction, as by default",
               Backend::cuda, {sphere_rig, PixelFormat::nv12, {}, {}, flat_view, true}),
      on_top_of_sphere("views", "sphere-default, and three 1920x1080 views that turn and zoom",
                       {.rig = sphere_rig, .pixels = PixelFormat::nv12, .further_views = 3}),
      on_top_of_sphere(
          "steady", "sphere-default from a shaken rig, locked on the scene",
          {.rig = sphere_rig, .pixels = PixelFormat::nv12, .steadying = {Stabilize::lock}}),
      on_top_of_sphere(
          "alignment", "sphere-default, with the alignment watched",
          {.rig = sphere_rig, .pixels = PixelFormat::nv12, .steadying = {.watch_alignment = true}}),
      workload("top-down",
               "4 x 1920x1080 NV12 around a vehicle to a 1080x1080 map, every correction",
               Backend::cuda,
               {.rig = vehicle_rig,
                .pixels = PixelFormat::nv12,
                .settings = everything,
                .least_psnr = 36}),
      workload("top-down-default", "the same as by default: fixed seams, and no parallax",
               Backend::cuda, {.rig = vehicle_rig, .pixels = PixelFormat::nv12, .least_psnr = 36}),
      workload("top-down-cpu", "the same, feathered", Backend::cpu,
               {.rig = vehicle_rig, .pixels = PixelFormat::nv12, .least_psnr = 36}),
      {"dual-fisheye", "3840x1920 I420 to equirectangular, feather", Backend::cpu, dual_fisheye},
      workload("cube-multiband", "6 x 1280x1280 RGBA to 3840x1920, multiband", Backend::cpu,
               {.rig = cube_rig,
                .pixels = PixelFormat::rgba,
                .settings = only(Blend::multiband),
                .beside_hugin = true}),
  };
  for (const int k : {2, 4, 8, 16}) {
    const Output output{.width = 960 * k, .height = 480 * k};
    // At another size than the cameras' own, the ideal panorama has other detail than they do.
    workloads.push_back(workload(
        "growth-" + std::to_string(k) + "k",
        "6 x 3840x2160 NV12 to " + size_text(output.width, output.height) + ", as by default",
        Backend::cuda,
        {.rig = sphere_rig, .pixels = PixelFormat::nv12, .output = output, .least_psnr = 34}));
  }
  return workloads;
}

}  // namespace seamline::bench
