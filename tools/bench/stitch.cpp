#include "tools/bench/stitch.h"

#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "core/runtime/backend.h"
#include "tools/bench/ffmpeg.h"
#include "tools/bench/remap_peer.h"
#include "tools/bench/stitch_case.h"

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

constexpr const char* mast_rig = R"(
p f0 w1920 h1080 v50
i w3840 h2160 f0 v100 y-40
i w3840 h2160 f0 v100 y40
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

Workload workload(const std::string& name, const std::string& description, Backend backend,
                  const StitchCase& test) {
  return {name, description, backend,
          [test](Stream stream) { return measure_stitch(test, stream); }};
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
  Result result = measure_stitch({sphere_rig, PixelFormat::nv12, only(Blend::feather, 15)}, stream);
  if constexpr (have_cuda) add_remap_peer(result, parse_rig(sphere_rig), stream);
  return result;
}

/// Beside the sphere alone. A median would hide work that is done only in some frames.
Workload on_top_of_sphere(const std::string& name, const std::string& description,
                          const StitchCase& test) {
  return {name, description, Backend::cuda, [test](Stream stream) {
            Result result = measure_stitch(test, stream);
            const Result alone = measure_stitch({sphere_rig, PixelFormat::nv12}, stream);
            result.peers.push_back({"the sphere alone", alone.milliseconds, true});
            result.figures.push_back({"more than the sphere alone, on average",
                                      result.figures[0].value - alone.figures[0].value, "ms"});
            return result;
          }};
}

Result dual_fisheye(Stream stream) {
  Result result =
      measure_stitch({dual_fisheye_rig, PixelFormat::i420, only(Blend::feather)}, stream);
  add_ffmpeg_peer(result, "FFmpeg v360, linear, no blending", 3840, 1920,
                  "v360=dfisheye:equirect:ih_fov=190:iv_fov=190:w=3840:h=1920:interp=linear");
  return result;
}

/// The view is across the seam, where corrections cost the most.
Result close_up(const StitchSettings& everything, Stream stream) {
  StitchCase test{
      .rig = mast_rig, .pixels = PixelFormat::nv12, .settings = everything, .least_psnr = 34};
  Result result = measure_stitch(test, stream);
  test.settings = only(Blend::feather);
  result.peers.push_back(
      {"the same with feather alone", measure_stitch(test, stream).milliseconds, true});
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
      workload("sphere-wobbling",
               "the same from cameras that wobble, so that most rows are searched", Backend::cuda,
               {.rig = sphere_rig, .pixels = PixelFormat::nv12, .wobbling = true}),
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
      {"close-up", "2 x 3840x2160 NV12 to a 1920x1080 view, every correction", Backend::cpu,
       std::bind_front(close_up, everything)},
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
