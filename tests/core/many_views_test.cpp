// One analysis, many views.
#include <cmath>
#include <numeric>

#include "core/stitch/view/auto_crop.h"
#include "core/stitch/view/panorama_model.h"
#include "core/stitch/view/view_renderer.h"
#include "tests/core/compass.h"
#include "tests/core/harness.h"

namespace seamline::test {
namespace {

BACKEND_SUITE(ManyViews);
BACKEND_SUITE(KeepInside);

/// Its cameras stand apart, so that every correction has work to do.
Rig spread_pair() {
  Rig rig =
      rig_of({{-35}, {35}}, "equidistant", 120, {.width = 400, .height = 160, .fov = 170}, 480);
  rig.cameras[0].position = {-0.03, 0, 0};
  rig.cameras[1].position = {0.03, 0, 0};
  return rig;
}

FrameFormat rgba_of(Size size) { return frame_format(PixelFormat::rgba, size.width, size.height); }

/// The pictures of the views that have a size, in order.
std::vector<Picture> draw_numbered(Stitcher& stitcher, const std::vector<Picture>& cameras,
                                   const std::vector<std::optional<Size>>& sizes, Stream stream) {
  std::vector<const Picture*> inputs(cameras.size());
  std::ranges::transform(cameras, inputs.begin(), [](const Picture& one) { return &one; });
  std::vector<FrameFormat> formats;
  for (const auto& size : sizes) {
    if (size) formats.push_back(rgba_of(*size));
  }
  const auto render = [&](const auto& frames, const auto& targets) {
    std::vector<std::optional<Frame>> outputs(sizes.size());
    for (std::size_t i = 0, next = 0; i < sizes.size(); ++i) {
      if (sizes[i]) outputs[i] = targets[next++];
    }
    stitcher.render_views(frames, outputs, stream);
  };
  return draw_on_copies(inputs, formats, render, stream);
}

TEST_P(ManyViews, EachIsWhatAStitcherOfItsOwnDraws) {
  const Rig rig = spread_pair();
  const std::vector<ViewSettings> views{{{400, 160}},
                                        {{192, 108}, {"rectilinear", {}, {5, -3, 0, 30}}},
                                        {{200, 100}, {"rectilinear", {}, {-12, 20, 0, 25}}},
                                        {{90, 40}, {"cylindrical", Cropping::automatic}},
                                        {.size = {200, 80}, .view = View::difference},
                                        {.size = {200, 80}, .view = View::seams}};
  for (const StitchSettings& settings :
       {everything, with(plain, &StitchSettings::exposure, Exposure::automatic)}) {
    Studio studio(rig, rig, settings, stream());
    studio.gains[1] = 0.7;
    std::vector<Stitcher> singles;
    std::vector<std::optional<Size>> sizes;
    for (const ViewSettings& view : views) {
      StitchSettings own = with(settings, &StitchSettings::view, view.view);
      if (!singles.empty()) {
        EXPECT_EQ(studio.stitcher.add_view(view, stream()), std::ssize(singles));
        own.interpolation = Interpolation::standard;
      }
      singles.emplace_back(rig, view.size.width, view.size.height, own, view.framing, stream());
      sizes.emplace_back(view.size);
    }
    for (int frame = 0; frame < 3; ++frame) {
      studio.film(frame / 30.0);
      const Look look{8.0 * frame - 8, 0, 0, 30.0 + 25 * frame};
      studio.stitcher.steer_view(1, look);
      singles[1].steer(look);
      const std::vector<Picture> together =
          draw_numbered(studio.stitcher, studio.pictures, sizes, stream());
      for (std::size_t i = 0; i < views.size(); ++i) {
        EXPECT_EQ(together[i].furthest_from(
                      draw_numbered(singles[i], studio.pictures, {sizes[i]}, stream())[0]),
                  0)
            << "view " << i << ", frame " << frame;
      }
    }
  }
}

TEST_P(ManyViews, ComeAndGoUpToTheLimit) {
  const Compass compass(ragged_pair());
  Stitcher stitcher(compass.rig, 64, 32, plain, stream());
  for (int view = 1; view <= max_views; ++view)
    EXPECT_EQ(stitcher.add_view({{32, 16}}, stream()), view);
  EXPECT_ERROR(stitcher.add_view({{32, 16}}, stream()), "limit of 16");
  stitcher.remove_view(3, stream());
  EXPECT_ERROR(stitcher.steer_view(3, {}), "no view 3");
  EXPECT_ERROR(stitcher.remove_view(0, stream()), "View 0");
  EXPECT_ERROR(stitcher.add_view({{32, 16}, {"globe"}}, stream()), "no projection 'globe'");
  EXPECT_EQ(stitcher.add_view({{32, 16}}, stream()), 3);
}

TEST_P(ManyViews, ANewStitcherGoesOnFromTheSeamsAndParallaxOfTheLast) {
  const Rig rig = spread_pair();
  Studio first(rig, rig, everything, stream());
  const Picture before = first.film(0.1).stitch();
  const auto next_frame = [&](bool continued) {
    Studio next(rig, rig, everything, stream());
    next.stitcher.set_live(true);
    if (continued) next.stitcher.continue_from(first.stitcher);
    return next.film(0.1).stitch();
  };
  EXPECT_GT(next_frame(true).psnr_to(before), 55);
  EXPECT_LT(next_frame(false).psnr_to(before), 40);
}

/// It runs its work only when it is told to.
class StalledQueue final : public kernels::SideQueue {
 public:
  void start(CUstream_st* /*stream*/, std::function<void(CUstream_st*)> work) override {
    work_ = std::move(work);
    ++started;
  }
  [[nodiscard]] bool finished() const override { return !work_; }
  void join(CUstream_st* /*stream*/) override { EXPECT_TRUE(finished()) << "the drawing waits"; }
  void finish(Stream stream) { std::exchange(work_, nullptr)(stream.handle()); }

  int started = 0;

 private:
  std::function<void(CUstream_st*)> work_;
};

TEST_P(ManyViews, LiveDrawingNeverWaitsForAStalledAnalysis) {
  const Rig rig = spread_pair();
  Studio studio(rig, rig, plain, stream());
  studio.gains[1] = 0.5;
  const auto plan =
      std::make_shared<const StitchPlan>(std::make_shared<const Rig>(rig), everything, stream());
  auto owned = std::make_unique<StalledQueue>();
  StalledQueue& queue = *owned;
  RigAnalysis analysis(plan, everything, stream(), std::move(owned));
  analysis.set_live(true);
  ViewRenderer view(plan, {{400, 160}}, rig.output, stream());
  const auto draw_at = [&](double seconds) {
    studio.film(seconds);
    const auto render = [&](const auto& frames, const auto& targets) {
      const std::array drawn{ViewTarget{&view, targets[0]}};
      draw_views(analysis, frames, seconds, drawn, stream());
      prepare_next_frame(analysis, drawn, stream());
    };
    return draw_on_copies({studio.pictures.data(), &studio.pictures[1]}, {rgba_of({400, 160})},
                          render, stream())[0];
  };
  Picture last = draw_at(0);
  for (int frame = 1; frame < 4; ++frame) {
    const Picture next = draw_at(frame / 10.0);
    EXPECT_GT(next.furthest_from(std::exchange(last, next)), 30) << "the picture stands still";
  }
  EXPECT_EQ(queue.started, 1);
  EXPECT_EQ(analysis.gains()[0], analysis.gains()[1]);

  queue.finish(stream());
  draw_at(0.4);
  EXPECT_EQ(queue.started, 2);
  EXPECT_GT(analysis.gains()[1][1] / analysis.gains()[0][1], 1.5);
}

TEST_P(ManyViews, PreparingTheNextFrameChangesNoPixel) {
  const Rig rig = spread_pair();
  Studio studio(rig, rig, plain, stream());
  const auto plan =
      std::make_shared<const StitchPlan>(std::make_shared<const Rig>(rig), everything, stream());
  const auto film = [&](bool prepares) {
    auto owned = std::make_unique<StalledQueue>();
    StalledQueue& queue = *owned;
    RigAnalysis analysis(plan, everything, stream(), std::move(owned));
    analysis.set_live(true);
    ViewRenderer view(plan, {{400, 160}}, rig.output, stream());
    std::vector<Picture> pictures;
    for (int frame = 0; frame < 12; ++frame) {
      studio.film(frame / 10.0);
      view.steer({frame < 8 ? 0.0 : frame}, false);
      const auto render = [&](const auto& frames, const auto& targets) {
        const std::array drawn{ViewTarget{&view, targets[0]}};
        draw_views(analysis, frames, frame / 10.0, drawn, stream());
        queue.finish(stream());
        if (prepares) prepare_next_frame(analysis, drawn, stream());
      };
      pictures.push_back(draw_on_copies({studio.pictures.data(), &studio.pictures[1]},
                                        {rgba_of({400, 160})}, render, stream())[0]);
    }
    return pictures;
  };
  const std::vector<Picture> prepared = film(true);
  const std::vector<Picture> unprepared = film(false);
  for (std::size_t i = 0; i < prepared.size(); ++i)
    EXPECT_EQ(prepared[i].furthest_from(unprepared[i]), 0) << i;
}

TEST_P(KeepInside, NoLookShowsBlack) {
  std::vector<Rotation> ring(5);
  for (int i = 0; i < 5; ++i) ring[i] = {72.0 * i, 0, 3.0 * i};
  Rig holed = cube_of_cameras();
  holed.cameras[5].masks = {{false, {{74, 54}, {87, 56}, {81, 67}}}};
  std::mt19937 random(6);
  for (const Rig& rig :
       {ragged_pair(), rig_of(ring, "rectilinear", 95, {.width = 256, .height = 128}), holed}) {
    const Compass compass(rig);
    for (const char* projection : {"rectilinear", "cylindrical", "panini", "fisheye"}) {
      Stitcher stitcher(rig, 32, 16, plain, stream());
      stitcher.add_view({.size = {128, 72}, .framing = {projection}, .keep_inside = true},
                        stream());
      for (int round = 0; round < 40; ++round) {
        Look look = random_look(random, 170);
        if (round % 2 == 0) look = {look.yaw, look.pitch / 4, 0, look.fov};
        stitcher.steer_view(1, look);
        const Picture picture =
            draw_numbered(stitcher, compass.pictures(), {std::nullopt, Size{128, 72}}, stream())[0];
        EXPECT_EQ(black_pixels(picture), 0) << projection << " at " << look.yaw << "," << look.pitch
                                            << "," << look.roll << "," << look.fov;
      }
    }
  }
}

class Keeper {
 public:
  explicit Keeper(const Rig& rig)
      : cameras_(footprints_of(rig)),
        coverage_(rig, cameras_),
        keeper_(coverage_, framed_output(rig, {"rectilinear"}), {1920, 1080}) {}
  Look operator()(const Look& look, unsigned live = ~0U >> 1) {
    return keeper_.nearest_to(look, live);
  }

 private:
  std::vector<Footprint> cameras_;
  Coverage coverage_;
  InsideKeeper keeper_;
};

TEST(KeepingInside, MovesNoFurtherThanItMustAndNarrowsOnlyIfItMust) {
  // The camera sees 90 by 73.7 degrees.
  Keeper keep(rig_of({{20}}, "rectilinear", 90, {}, 1600));
  const Look fitting{25, 3, 0, 50};
  EXPECT_EQ(keep(fitting), fitting);
  for (const double yaw : {50.0, 80.0, 150.0}) {
    const Look moved = keep({yaw, 0, 0, 40});
    EXPECT_NEAR(moved.yaw, 20 + 45 - 20, 0.2) << yaw;
    EXPECT_NEAR(moved.pitch, 0, 0.2) << yaw;
    EXPECT_NEAR(moved.fov, 40, 0.01) << yaw;
  }
  const Look narrowed = keep({30, 0, 0, 120});
  EXPECT_NEAR(narrowed.fov, 90, 0.5);
  EXPECT_NEAR(narrowed.yaw, 20, 0.3);
}

TEST(KeepingInside, LeavesTheShareOfADeadCamera) {
  Keeper keep(rig_of({{-40}, {40}}, "rectilinear", 100, {}, 1600));
  EXPECT_EQ(keep({30, 0, 0, 40}).yaw, 30);
  EXPECT_NEAR(keep({30, 0, 0, 40}, 1).yaw, -40 + 50 - 20, 0.2);
}

TEST(KeepingInside, APanSlidesAlongTheEdgeWithNoJump) {
  Keeper keep(rig_of({{-45, -10}, {45, -10}}, "equidistant", 110, {}, 1920));
  for (const double pitch : {25.0, -50.0}) {
    Look last = keep({-120, pitch, 0, 50});
    for (int step = 1; step <= 960; ++step) {
      const Look next = keep({-120 + step / 4.0, pitch, 0, 50});
      ASSERT_LT(std::hypot(next.yaw - last.yaw, next.pitch - last.pitch), 1)
          << pitch << " at " << -120 + step / 4.0;
      ASSERT_NEAR(next.fov, 50, 0.05);
      last = next;
    }
  }
}

TEST(KeepingInside, EveryProjectionFindsThePointOfADirection) {
  for (int i = 0; i < std::ssize(kernels::projection_kinds); ++i) {
    const auto projection = static_cast<kernels::Projection>(i);
    if (is_cube(projection)) continue;
    for (const Double2& point : {Double2{0.3, -0.7}, Double2{-1.9, 0.4}}) {
      const Double2 found =
          point_of(projection, direction_of(projection, point).value_or(Double3{}))
              .value_or(Double2{});
      EXPECT_NEAR(std::hypot(found.x - point.x, found.y - point.y), 0, 1e-9) << i;
    }
  }
}

}  // namespace
}  // namespace seamline::test
