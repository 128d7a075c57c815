// Hugin's own programs as judges of what a .pto file means.
#include <algorithm>
#include <cmath>
#include <sstream>

#include "core/stitch/render/tiling.h"
#include "core/stitch/view/panorama_model.h"
#include "tests/core/harness.h"
#include "tests/core/reference_stitch.h"

namespace seamline::test {
namespace {

/// The greatest distance, over the pixels that the plan covers, from its positions to pano_trafo's.
double plan_error(const std::string& project, int camera = 0) {
  const Rig rig = parse_rig(project);
  const std::vector<Footprint> cameras = footprints_of(rig);
  const TiledCameras tiled(cameras, Stream::cpu());
  const Tiling laid = tile_panorama(panorama_of(rig.output, rig.output.width, rig.output.height),
                                    tiled, Stream::cpu());
  const kernels::Tiles tiling = laid.tiles();
  std::vector<Double2> ours;
  std::ostringstream asked;
  const int tiles = tiling.columns * tiling.rows;
  for (int tile = 0; tile < tiles; tile += 1 + tiles / 3000) {
    for (int i = tile; i != kernels::Patch::none; i = tiling.patches[i].next) {
      const kernels::Patch& patch = tiling.patches[i];
      for (int point = tile % 97; point < kernels::tile_pixels && patch.camera == camera;
           point += 97) {
        const int x = point % kernels::tile_width;
        const int y = point / kernels::tile_width;
        if (patch.coverage >= 0 && (tiling.coverages[patch.coverage][y] >> x & 1) == 0) continue;
        const kernels::Float2 at =
            patch.positions >= 0 ? tiling.positions[patch.positions][point]
                                 : patch.surface.column(kernels::tile_s(x)).at(kernels::tile_t(y));
        ours.push_back(cameras[camera].model().geometry().pixel_at({at.x, at.y}));
        asked << tile % tiling.columns * kernels::tile_width + x << ' '
              << tile / tiling.columns * kernels::tile_height + y << '\n';
      }
    }
  }
  EXPECT_GT(ours.size(), 50U) << project;

  Scratch scratch;
  std::istringstream answers(
      run_program({"pano_trafo", "-r", scratch.write("rig.pto", project), std::to_string(camera)},
                  asked.str())
          .out);
  double worst = 0;
  for (const Double2& pixel : ours) {
    Double2 theirs{1e9, 1e9};
    answers >> theirs.x >> theirs.y;
    worst = std::max(worst, std::hypot(pixel.x - theirs.x, pixel.y - theirs.y));
  }
  return worst;
}

TEST(PanoTrafo, AgreesForEveryLensType) {
  REQUIRE(needs_program("pano_trafo"));
  for (const char* lens : {"f0 v100", "f1 v200", "f2 v200", "f2 v410", "f3 v170", "f4 v220",
                           "f4 v360", "f8 v160", "f8 v200", "f10 v210", "f20 v185", "f21 v190"}) {
    for (const char* rest : {"y0 p0 r0", "y171 p-64 r33 a0.01 b-0.03 c0.02 d31 e-17 g12 t-9"}) {
      for (const char* panorama : {"p f2 w500 h250 v360\n", "p f2 w3000 h1500 v360\n"}) {
        const std::string project =
            panorama + std::string("i w2000 h1000 ") + lens + " " + rest + " n\"a.png\"\n";
        EXPECT_LT(plan_error(project), 0.1) << project;
      }
    }
  }
}

TEST(PanoTrafo, AgreesForEveryProjectionAndForTranslation) {
  REQUIRE(needs_program("pano_trafo"));
  for (const char* panorama : {"f0 v120", "f1 v300", "f2 v250", "f3 v200", "f4 v200", "f5 v300",
                               "f16 v200", "f19 v200 P\"100 0 0\""}) {
    for (const char* rest : {"", "TrX0.2 TrY-0.1 TrZ0.3", "TrX0.2 TrY0.1 TrZ-0.3 Tpy30 Tpp15"}) {
      const std::string project = std::string("p w1200 h700 ") + panorama +
                                  "\ni w900 h1200 f3 v100 y20 p10 r-5 " + rest + " n\"a.png\"\n";
      EXPECT_LT(plan_error(project), 0.1) << project;
    }
  }
}

TEST(PanoTrafo, AgreesForRealFiles) {
  REQUIRE(needs_program("pano_trafo"), needs_data());
  for (const auto& file : fs::directory_iterator(data_path("calib/hugin"))) {
    EXPECT_LT(plan_error(read_file(file), 1), 0.1) << file;
  }
}

/// Through FFmpeg, which writes and reads Hugin's pictures.
class Nona {
 public:
  void add_picture(const std::string& name, const Picture& picture) {
    const ConstPlane plane = picture.view().planes[0];
    std::string bytes;
    for (int y = 0; y < plane.height; ++y)
      bytes.append(reinterpret_cast<const char*>(plane.row(y)), plane.row_bytes());
    run_program({"ffmpeg", "-f", "rawvideo", "-pix_fmt", "rgba", "-s",
                 std::to_string(plane.width) + "x" + std::to_string(plane.height), "-i", "-",
                 "-pix_fmt", "rgb24", scratch_ / name},
                bytes);
  }

  /// One camera's RGBA layer.
  std::string layer(const std::string& project, int camera) {
    run_program({"nona", "-m", "PNG_m", "-i", std::to_string(camera), "-o", scratch_ / "layer",
                 scratch_.write("rig.pto", project)});
    return run_program({"ffmpeg", "-i", scratch_ / ("layer000" + std::to_string(camera) + ".png"),
                        "-f", "rawvideo", "-pix_fmt", "rgba", "-"})
        .out;
  }

 private:
  Scratch scratch_;
};

Picture flat(const Camera& camera) {
  return {frame_format(PixelFormat::rgba, camera.width, camera.height),
          [](double, double) { return Triple{0.5, 0.5, 0.5}; }};
}

/// Counts the pixels where our mask differs from nona's alpha and no neighbour in nona's agrees.
int mask_errors(const std::string& project) {
  const Rig rig = parse_rig(project);
  Nona nona;
  std::vector<Picture> inputs;
  for (const Camera& camera : rig.cameras) {
    if (camera.input == std::ssize(inputs))
      nona.add_picture(camera.name, inputs.emplace_back(flat(camera)));
  }
  const Picture mask = stitch(rig, {.view = View::mask}, inputs, PixelFormat::rgba, Stream::cpu());
  const int width = rig.output.width;
  const int height = rig.output.height;
  int errors = 0;
  for (int camera = 0; camera < std::ssize(rig.cameras); ++camera) {
    const std::string layer = nona.layer(project, camera);
    if (std::ssize(layer) != 4L * width * height) return -1;
    for (int i = 0; i < width * height; ++i) {
      const bool ours = (mask.code(0, i % width, i / width) >> (camera + 1) & 1) != 0;
      bool near = false;
      for (int n = 0; n < 9; ++n) {
        const int x = (i % width + n % 3 - 1 + width) % width;
        const int y = std::clamp(i / width + n / 3 - 1, 0, height - 1);
        near = near || (layer[4 * (y * width + x) + 3] != 0) == ours;
      }
      errors += near ? 0 : 1;
    }
  }
  return errors;
}

TEST(NonaLayers, HaveOurMasksWithCropsAndExcludeMasks) {
  REQUIRE(needs_program("nona"), needs_program("ffmpeg"));
  EXPECT_EQ(mask_errors(R"(p f2 w900 h450 v360
i w400 h300 f0 v90 y170 p20 r10 b-0.02 S20,370,-10,280 n"a.png"
i w400 h300 f3 v150 y-60 p-50 r0 S50,350,0,300 n"b.png"
i w400 h300 f3 v=1 y60 p70 r90 n"c.png"
k i0 t0 p"100 100 300 120 200 160 280 250 90 200"
k i1 t4 p"150 -20 260 40 170 120"
)"),
            0);
}

TEST(NonaLayers, HaveOurMasksForEveryLensTypeWithACrop) {
  REQUIRE(needs_program("nona"), needs_program("ffmpeg"));
  for (const char* lens : {"f1", "f2", "f4", "f8", "f10", "f20", "f21"}) {
    EXPECT_EQ(
        mask_errors(
            std::string(
                "p f2 w700 h350 v360\ni w400 h300 v150 y30 p10 r5 S60,350,-5,290 n\"a.png\" ") +
            lens + "\n"),
        0)
        << lens;
  }
}

TEST(NonaLayers, HaveOurMasksForRealRigs) {
  REQUIRE(needs_program("nona"), needs_program("ffmpeg"), needs_data());
  for (const char* name : {"theta-s-park", "ipcam2-office", "football2"}) {
    EXPECT_EQ(mask_errors(read_file(data_path("rigs") / name / "rig.pto")), 0) << name;
  }
}

TEST(NonaLayers, HaveOurExposureButForTheirResponseCurve) {
  REQUIRE(needs_program("nona"), needs_program("ffmpeg"));
  const Picture input(frame_format(PixelFormat::rgba, 256, 128), [](double x, double y) {
    return Triple{x / 300, 0.1 + y / 200, 0.8 - x / 400};
  });
  for (const char* colour :
       {"Eev11.6", "Eev10.3 Er1.2 Eb0.85", "Eev10.8 Vb-0.5 Vc0.1 Vx20 Vy-10 Vm5"}) {
    const std::string project =
        std::string("p f0 w256 h128 v50 E11\ni w256 h128 f0 v50 y0 p0 r0 n\"a.png\" ") + colour +
        "\n";
    Nona nona;
    nona.add_picture("a.png", input);
    const std::string layer = nona.layer(project, 0);
    ASSERT_EQ(layer.size(), 4U * 256 * 128);
    const auto mean_error = [&](Exposure exposure) {
      const Picture ours = stitch(parse_rig(project), {.exposure = exposure}, {input},
                                  PixelFormat::rgba, Stream::cpu());
      double sum = 0;
      for (int i = 0; i < 3 * 256 * 128; ++i) {
        sum += std::abs(ours.code(i % 3, i / 3 % 256, i / 3 / 256) -
                        static_cast<std::uint8_t>(layer[i / 3 * 4 + i % 3]));
      }
      return sum / (3 * 256 * 128);
    };
    EXPECT_LT(mean_error(Exposure::rig), 4.5) << colour;
    EXPECT_LT(mean_error(Exposure::rig), mean_error(Exposure::off) / 4) << colour;
  }
}

}  // namespace
}  // namespace seamline::test
