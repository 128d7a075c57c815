// kernels/seam/seam_map.h, bands.h and cull.h, for two cameras whose seam is the meridian.
#include "core/stitch/analysis/seam_maps.h"
#include "core/stitch/render/tile_renderer.h"
#include "core/stitch/view/panorama_model.h"
#include "tests/core/studio.h"
#include "tests/kernels/one_strip.h"

namespace seamline::test {
namespace {

BACKEND_SUITE(SeamMapSteps);

template <class Element>
std::vector<Element> fetched(const Element* values, std::size_t count, Stream stream) {
  std::vector<Element> on_host(count);
  copy_bytes(values, on_host.data(), count * sizeof(Element), stream);
  stream.wait();
  return on_host;
}

class Meridian {
 public:
  explicit Meridian(Stream stream)
      : plan(std::make_shared<const Rig>(rig_of({{-30}, {30}}, "equidistant", 140,
                                                {.width = 640, .height = 128, .fov = 100}, 640)),
             everything, stream),
        maps(plan, stream),
        stream_(stream) {}

  /// Planes over the strips, each of one value.
  template <class Element>
  kernels::Pyramid even_pyramid(const std::vector<Element>& values) {
    const StripLayout& layout = plan.atlas.layout;
    const OwnedPyramid& pyramid = pyramids_.emplace_back(
        layout.width, layout.height, 2, values.size(), sizeof(Element), plan.backend);
    for (int i = 0; i < std::ssize(values); ++i) {
      const kernels::PlaneView& plane = pyramid.view().planes[i];
      const std::vector<Element> all(plane.stride / sizeof(Element) * plane.height, values[i]);
      copy_bytes(all.data(), plane.data, all.size() * sizeof(Element), stream_);
    }
    stream_.wait();
    return pyramid.view();
  }

  /// Calls visit(direction, value) for directions near the horizon, with a channel of a camera's
  /// map.
  void probe(int camera, const kernels::SampledPlane& map, int channels, int channel, double span,
             const std::function<void(const Triple&, double)>& visit) const {
    const auto& [view, placement] = map;
    const auto words = fetched(reinterpret_cast<const std::uint16_t*>(view.data),
                               view.stride / 2 * view.height, stream_);
    for (int i = 0; i < 41 * 5 && !testing::Test::HasFailure(); ++i) {
      const int row = i / 41;
      const Triple direction =
          reference_direction({.width = 41, .height = 5, .fov = 41}, i % 41, 5 * row - 8);
      const Point pixel = reference_pixel(plan.rig->cameras[camera], direction).value_or(Point{});
      const Float2 at = placement(
          {static_cast<float>((pixel.x + 0.5) / 640), static_cast<float>((pixel.y + 0.5) / 480)});
      const auto code = [&](int x, int y) {
        return words[y * view.stride / 2 + x * channels + channel];
      };
      visit(direction, (plain_bilinear(code, at.x - 0.5, at.y - 0.5) - 32768) / 65535 * span);
    }
  }

  /// Radians from the seam, positive on the camera's side.
  static double margin_of(int camera, const Triple& direction) {
    return std::asin(direction[0]) * (camera == 0 ? -1 : 1);
  }

  StitchPlan plan;
  SeamMaps maps;

 private:
  Stream stream_;
  std::deque<OwnedPyramid> pyramids_;
};

TEST_P(SeamMapSteps, TheSeamPlaneHoldsTheDistanceToTheSeamWhereverThePathTakesIt) {
  Meridian pair(stream());
  const double range = pair.plan.parameters.seam_range;
  for (const float moved : {0.0F, 0.06F}) {
    const Cells<kernels::PathPoint> path(pair.plan.atlas.line_count(), 1, stream(),
                                         [&](int, int) { return kernels::PathPoint{0, moved}; });
    pair.maps.update(3, path.data(), {}, {}, stream());
    for (const int camera : {0, 1}) {
      pair.probe(camera, pair.maps.on_host()[camera].seam, 1, 0, 2 * range,
                 [&](const Triple& direction, double found) {
                   EXPECT_NEAR(
                       found,
                       Meridian::margin_of(camera, direction) + (camera == 0 ? -moved : moved),
                       0.004);
                 });
    }
  }
  pair.maps.update(1, nullptr, {}, {}, stream());
  pair.probe(0, pair.maps.on_host()[0].seam, 1, 0, 2 * range,
             [&](const Triple&, double found) { EXPECT_NEAR(found, range, 1e-4); });
}

TEST_P(SeamMapSteps, EachCameraIsShiftedByHalfTheDisparityWhichFadesAway) {
  Meridian pair(stream());
  const SeamParameters& parameters = pair.plan.parameters;
  pair.maps.update(3, nullptr,
                   pair.even_pyramid(std::vector(parameters.parallax_planes, Float2{8, 0})), {},
                   stream());
  for (const int camera : {0, 1}) {
    const kernels::CorrectionMaps& maps = pair.maps.on_host()[camera];
    pair.probe(
        camera, {maps.shift, maps.seam.placement}, 2, 0, kernels::shift_span,
        [&](const Triple& direction, double found) {
          const double fade =
              plain_smoothstep((parameters.correction_radius - std::abs(std::asin(direction[0]))) /
                               (parameters.correction_radius - parameters.path_range));
          const double latitude =
              std::asin(direction[0]) + fade * 8 * parameters.radians_per_pixel * (0.5 - camera);
          const double scale = std::cos(latitude) / std::hypot(direction[1], direction[2]);
          const auto column_of = [&](const Triple& ray) {
            return reference_pixel(pair.plan.rig->cameras[camera], ray).value_or(Point{}).x;
          };
          EXPECT_NEAR(640 * found,
                      column_of({std::sin(latitude), direction[1] * scale, direction[2] * scale}) -
                          column_of(direction),
                      0.15);
        });
  }
}

TEST_P(SeamMapSteps, EachBandIsBlendedOverTwiceTheWidthOfTheLastAndOnlyWhereItIsShown) {
  Meridian pair(stream());
  pair.maps.update(3, nullptr, {}, {}, stream());
  const std::array<float, 4> means{0.3F, 0.1F, -0.2F, 0};
  constexpr float first_width = 0.1F;
  kernels::BandStep step{
      pair.maps.seams(),
      pair.even_pyramid<Float4>({{means[0], 0, 0, 1}, {means[1], 0, 0, 1}, {means[2], 0, 0, 1}}),
      first_width};
  const Size size = node_count_of(pair.plan.cameras[0], 4);
  for (const bool is_shown : {true, false}) {
    // What no view shows may be left as it is.
    const Cells<std::uint64_t> plane(
        size.width, size.height, stream(),
        [](int, int) -> std::uint64_t { return kernels::field_code(0); });
    step.bands[0] = {plane.view(), 4};
    step.shown = {{{{{0, 0, is_shown ? 1.0F : -1.0F}, 0.7F}}}, 1};
    launch(kernels::SeamStepJob{size.width, size.height, 1, step}, stream());
    pair.probe(0, {plane.view(), placement_of(pair.plan.cameras[0], 4)}, 4, 0, kernels::band_span,
               [&](const Triple& direction, double found) {
                 const double margin = Meridian::margin_of(0, direction);
                 if (margin < -0.9 * first_width) return;
                 double sum = 0;
                 for (int band = 0; band < 3 && is_shown; ++band) {
                   sum += (means[band] - means[band + 1]) *
                          plain_smoothstep(0.5 - margin / (first_width * (1 << band)));
                 }
                 // Distances to the seam are true to half a pixel.
                 EXPECT_NEAR(found, sum, 0.012) << margin;
               });
  }
}

TEST_P(SeamMapSteps, ATileKeepsTheCamerasThatHaveAWeightInIt) {
  Meridian pair(stream());
  const Output& output = pair.plan.rig->output;
  TileRenderer renderer(
      *pair.plan.rig,
      tile_panorama(panorama_of(output, 640, 128), pair.plan.tiled_cameras, stream()), {},
      backend());
  constexpr double feather = 0.25;
  const auto range = static_cast<float>(pair.plan.parameters.seam_range);
  for (const unsigned live : {3U, 2U}) {
    pair.maps.update(live, nullptr, {}, {}, stream());
    renderer.cull(live, pair.maps.in_back_end(),
                  {kernels::Mixing::feather, range, static_cast<float>(2 * range / feather)}, 0.2,
                  {}, stream());
    const auto patches =
        fetched(renderer.culled_tiles().patches, renderer.tiling().patch_room(), stream());
    for (int tile = 0; tile < 20 * 8; ++tile) {
      const int top = tile / 20 * 16;
      for (const int camera : {0, 1}) {
        const auto margin_at = [&](int x) {
          return Meridian::margin_of(camera,
                                     reference_direction(output, tile % 20 * 32 + x, top + 8));
        };
        const auto [least, most] = std::minmax({margin_at(0), margin_at(31)});
        int index = tile;
        while (index != kernels::Patch::none && patches[index].camera != camera)
          index = patches[index].next;
        const bool kept = index != kernels::Patch::none;
        if (live == 2) {
          EXPECT_TRUE(camera == 0 ? !kept : kept || most < -0.6) << tile;
        } else if (std::abs(most + feather / 2) > 0.03) {
          EXPECT_EQ(kept, most > -feather / 2) << tile;
          EXPECT_TRUE(!kept || std::abs(least - 0.2) < 0.03 ||
                      patches[index].corrected == (least < 0.2))
              << tile;
        }
      }
    }
  }
}

}  // namespace
}  // namespace seamline::test
