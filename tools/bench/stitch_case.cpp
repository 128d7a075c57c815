#include "tools/bench/stitch_case.h"

#include <chrono>
#include <cmath>
#include <stdexcept>

#include "core/rig/camera_model.h"
#include "core/rig/rig_rules.h"
#include "core/rig/transform.h"
#include "core/runtime/arguments.h"
#include "core/runtime/backend.h"
#include "core/test_scene/test_camera.h"
#include "tools/bench/hugin.h"
#include "tools/bench/timing.h"

namespace seamline::bench {
namespace {

constexpr int checked_sets = 3;
const Output flat_output{"rectilinear", 1920, 1080, 90};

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

/// Each camera is turned against its neighbours, the other way in each next set but the first.
Rig wobbled(Rig rig, std::size_t set) {
  double degrees = set == 0 ? 0 : set % 2 == 0 ? 0.4 : -0.4;
  for (Camera& camera : rig.cameras) camera.rotation.yaw += degrees = -degrees;
  return rig;
}

/// Cameras that are half a stop apart, and 3 cm out from the centre, if the settings mend that.
Rig with_faults(Rig rig, const StitchSettings& settings) {
  double stops = 0.25;
  for (Camera& camera : rig.cameras) {
    if (settings.exposure == Exposure::automatic) camera.colour.exposure = stops = -stops;
    const auto [x, y, z] = CameraModel(camera).axes().z * 0.03;
    if (settings.parallax == Parallax::automatic && !camera.position) camera.position = {x, y, z};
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

/// The test scene at one time, with outputs of its own.
struct FrameSet {
  std::vector<OwnedFrame> frames;
  std::vector<std::optional<ConstFrame>> inputs;
  std::vector<OwnedFrame> outputs;
  std::vector<std::optional<Frame>> views;
};

class Trial {
 public:
  Trial(const StitchCase& test, Stream stream)
      : test_(test), stream_(stream), rig_(parse_rig(test.rig)) {
    rig_.output = test.output.value_or(rig_.output);
  }

  Result run() {
    const auto [settings, first_figures] = check_faultless();
    // A map or a close-up is much smaller than the frames that it is made from.
    const Camera& camera = rig_.cameras[0];
    const std::size_t pixels = std::max(rig_.cameras.size() * camera.width * camera.height / 2,
                                        std::size_t{1} * rig_.output.width * rig_.output.height);
    sets_ =
        film(with_faults(rig_, settings), std::max(sets_to_defeat_cache(3 * pixels), checked_sets));
    Stitcher stitcher = stitcher_with(settings);
    Result result = time_frames(stream_, [&](int n) { render(stitcher, n); });
    result.peers = test_.recorded_peers;
    std::ranges::copy(first_figures, std::back_inserter(result.figures));
    check_corrections(stitcher, settings, result.figures);
    if (test_.beside_hugin) add_hugin_peer(result, test_.rig, sets_[0].inputs);
    return result;
  }

 private:
  [[nodiscard]] bool shakes() const { return test_.steadying.stabilize != Stabilize::off; }

  /// Near things have no true picture from cameras that stand apart, so the first set has none.
  [[nodiscard]] std::vector<FrameSet> film(const Rig& truth, int count) const {
    std::vector<FrameSet> sets(count);
    const Camera& first = rig_.cameras[0];
    for (int input = 0; input < rig_.input_count(); ++input) {
      std::unique_ptr<TestCamera> camera;
      for (int i = 0; i < count; ++i) {
        if (i <= 1 || shakes() || test_.wobbling || rig_.ground)
          camera = std::make_unique<TestCamera>(
              rig_.ground      ? driven(truth, i)
              : test_.wobbling ? wobbled(truth, i)
                               : shaken(truth, i),
              input, frame_format(test_.pixels, first.width, first.height), ConstPlane{}, stream_);
        if (i == 0) camera->remove_spheres();
        sets[i].frames.push_back(
            copy_of(camera->render(i - 1, 1, stream_), stream_.backend(), stream_));
        sets[i].inputs.emplace_back(sets[i].frames.back().view());
      }
    }
    for (FrameSet& set : sets) {
      for (int view = 0; view <= test_.further_views; ++view) {
        const Output& output = view == 0 ? rig_.output : flat_output;
        set.outputs.emplace_back(frame_format(test_.pixels, output.width, output.height),
                                 stream_.backend());
        set.views.emplace_back(set.outputs.back().view());
      }
    }
    return sets;
  }

  [[nodiscard]] Stitcher stitcher_with(const StitchSettings& settings) const {
    Stitcher stitcher(rig_, rig_.output.width, rig_.output.height, settings, stream_);
    for (int view = 0; view < test_.further_views; ++view)
      stitcher.add_view({{flat_output.width, flat_output.height}, {flat_output.projection}},
                        stream_);
    stitcher.set_steadying(test_.steadying);
    return stitcher;
  }

  void render(Stitcher& stitcher, int n) const {
    const FrameSet& set = sets_[n % sets_.size()];
    if (test_.turning) stitcher.steer(look_in_frame(n));
    for (int view = 1; view <= test_.further_views; ++view)
      stitcher.steer_view(view, look_of_view(view, n));
    stitcher.render_views(set.inputs, set.views, stream_);
  }

  [[nodiscard]] OwnedFrame drawn(int set, int view) const {
    return copy_of(sets_[set].outputs[view].view(), Backend::cpu, stream_);
  }

  [[nodiscard]] OwnedFrame ideal(int set, int view) const {
    const Look look = view > 0        ? look_of_view(view, set)
                      : test_.turning ? look_in_frame(set)
                                      : Look{};
    TestCamera camera(view == 0 ? rig_ : Rig{rig_.cameras, flat_output}, TestCamera::ideal_panorama,
                      sets_[set].outputs[view].view().format, {}, stream_, look);
    if (set == 0) camera.remove_spheres();
    return copy_of(camera.render(set - 1, 1, stream_), Backend::cpu, stream_);
  }

  [[nodiscard]] double likeness(const OwnedFrame& a, const OwnedFrame& b) const {
    return psnr(a.view(), b.view(), rig_.ground.has_value());
  }

  /// Also gives the settings that the defaults stand for.
  std::pair<StitchSettings, std::vector<Figure>> check_faultless() {
    const int checked = shakes() ? 1 : 0;
    sets_ = film(rig_, checked + 1);
    const auto start = std::chrono::steady_clock::now();
    Stitcher stitcher = stitcher_with(test_.settings);
    render(stitcher, 0);
    stream_.wait();
    const std::chrono::duration<double, std::milli> to_first =
        std::chrono::steady_clock::now() - start;
    if (shakes()) render(stitcher, checked);
    double worst = HUGE_VAL;
    for (int view = 0; view <= test_.further_views; ++view)
      worst = std::min(worst, likeness(drawn(checked, view), ideal(checked, view)));
    if (worst < test_.least_psnr) {
      throw std::runtime_error("the panorama is only " + number_text(std::round(worst)) +
                               " dB from the ideal one");
    }
    StitchSettings settings = test_.settings;
    settings.exposure = stitcher.settings().exposure;
    settings.seam = stitcher.settings().seam;
    settings.parallax = stitcher.settings().parallax;
    return {settings,
            {{"PSNR to the ideal panorama, from faultless cameras", worst, "dB"},
             {"to plan and draw the first frame", to_first.count(), "ms"}}};
  }

  /// What is drawn once a set has stood still for half a second.
  [[nodiscard]] OwnedFrame settled_frame(Stitcher& stitcher, int set) const {
    for (int n = 0; n < 15; ++n) render(stitcher, set);
    return drawn(set, 0);
  }

  /// Each is compared with a stitcher that lacks it.
  void check_corrections(Stitcher& timed, const StitchSettings& settings,
                         std::vector<Figure>& figures) const {
    const auto without = [&](auto setting, auto off) {
      StitchSettings fewer = settings;
      fewer.*setting = off;
      return stitcher_with(fewer);
    };
    if (settings.exposure != Exposure::automatic && settings.parallax != Parallax::automatic &&
        settings.seam != Seam::adaptive)
      return;
    const OwnedFrame truth = ideal(0, 0);
    const double corrected = likeness(settled_frame(timed, 0), truth);
    const auto expect_gain = [&](const std::string& name, Stitcher lacking) {
      const double gain = corrected - likeness(settled_frame(lacking, 0), truth);
      if (!(gain > 0.1))
        throw std::runtime_error(name + " gained only " + number_text(gain) +
                                 " dB in a late frame");
      figures.push_back({"gained in a late frame by " + name, gain, "dB"});
    };
    if (settings.exposure == Exposure::automatic)
      expect_gain("exposure=auto", without(&StitchSettings::exposure, Exposure::off));
    // A vehicle's map is true without the searches.
    if (rig_.ground) return;
    if (settings.parallax == Parallax::automatic)
      expect_gain("parallax=auto", without(&StitchSettings::parallax, Parallax::off));
    if (settings.seam != Seam::adaptive) return;
    // A seam that goes round a near thing is no nearer to the ideal, but it shows.
    Stitcher fixed = without(&StitchSettings::seam, Seam::fixed);
    for (int set = 1; set < checked_sets; ++set) {
      if (likeness(settled_frame(timed, set), settled_frame(fixed, set)) < 50) return;
    }
    throw std::runtime_error("seam=adaptive changed nothing in a late frame");
  }

  const StitchCase& test_;
  Stream stream_;
  Rig rig_;
  std::vector<FrameSet> sets_;
};

}  // namespace

Result measure_stitch(const StitchCase& test, Stream stream) { return Trial(test, stream).run(); }

}  // namespace seamline::bench
