// The order of the work: the rims are aligned, the seam is tracked and adjusted in turns, the
// plainest lens is chosen, and the fit's own covariance says whether it may be trusted.
#include "tools/calibrate/back_to_back.h"

#include "core/rig/pose.h"
#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "tools/calibrate/bundle_adjustment.h"
#include "tools/calibrate/cameras.h"
#include "tools/calibrate/rim_fade.h"
#include "tools/calibrate/rim_search.h"
#include "tools/calibrate/seam_tracking.h"

namespace seamline::calibration {
namespace {

constexpr Pair both{0, 1};
/// In standard deviations: matches that miss by more count for little.
constexpr double tolerance = 2;
constexpr double outlying = 3;
constexpr int quick_frames = 2;

/// One alignment of the rims, on its way to a rig.
class Seam {
 public:
  /// Keeps references to `inputs`, `pictures` and `settings`.
  Seam(const std::vector<Camera>& cameras, const std::vector<Footage>& inputs,
       const std::vector<Pictures>& pictures, const Settings& settings,
       const RimAlignment& alignment)
      : inputs_(&inputs),
        uncropped_(&pictures),
        settings_(&settings),
        radii_{span_of(cameras[0]) / 2, span_of(cameras[1]) / 2},
        pictures_(pictures),
        estimate_{cameras, {}, {0, 0}, false} {
    if (span_of(cameras[0]) != span_of(cameras[1])) estimate_.lens_groups[1] = 1;
    for (Camera& camera : estimate_.cameras) {
      if (!settings.has_lenses()) {
        const double radius = alignment.seam_share * span_of(camera) / 2;
        const double focal = radius / (kernels::pi / 2);
        const Double2 middle = middle_of(camera);
        camera.lens = {"equidistant", {focal, focal}, {middle.x, middle.y}};
        if (!settings.for_hugin) camera.lens.ptlens_radius = span_of(camera) / 2;
      }
      estimate_.expected.push_back(camera.lens);
    }
    estimate_.cameras[1].rotation =
        rotation_of(to_world(axes_of(cameras[0].rotation), axes_of({180, 0, alignment.roll})));
    adjust(estimate_, {{both, alignment.matches}}, free_parameters(), 1);
  }

  /// Replaces the matches and fits the estimate to them, until their scatter stops falling.
  void track(SeamSearch search) {
    constexpr int most_rounds = 5;
    constexpr double settled_degrees = 0.05;
    // Where Hugin's lens cannot fit the whole overlap, it is fitted where the pictures are
    // stitched.
    constexpr double misfit_degrees = 0.1;
    constexpr double stitched_degrees = 2.5;
    if (settings_->for_hugin && has_small_circle(estimate_.cameras[0]) &&
        seam_.scatter_across.value_or(0) > misfit_degrees) {
      search.half_width_degrees = stitched_degrees;
    }
    search.frames = std::min<int>(search.frames, pictures_[0].frames.size());
    double last = INFINITY;
    for (int round = 0; round < most_rounds; ++round) {
      seam_ = track_seam(band(), search);
      adjust(estimate_, matches(), free_parameters(), tolerance);
      const double scatter =
          std::hypot(seam_.scatter_along.value_or(0), seam_.scatter_across.value_or(0));
      if (scatter < settled_degrees || scatter > 0.8 * last) break;
      last = scatter;
    }
  }

  [[nodiscard]] std::vector<Match> agreeing() const {
    return Geometry(estimate_.cameras).agreeing(matches(), outlying, 0).at(both);
  }

  /// Rows of like windows give many alike tiles under a wrong roll too, but those do not line up.
  [[nodiscard]] double merit() const {
    constexpr double usual_degrees = 0.2;
    return seam_.likeness / (1 + std::pow(seam_.scatter_along.value_or(1) / usual_degrees, 2));
  }

  /// Tiles that match by chance lie anywhere within the search, even along the seam.
  [[nodiscard]] bool is_borne_out() const {
    constexpr std::size_t fewest_tiles = 10;
    constexpr double most_scatter_degrees = 0.5;
    return agreeing().size() >= fewest_tiles &&
           seam_.scatter_along.value_or(INFINITY) < most_scatter_degrees;
  }

  /// Ends each circle where the picture fades. Two lenses of a make get the same radius.
  void crop(double RimFade::* end) {
    if (settings_->has_lenses()) return;
    std::vector<Camera>& cameras = estimate_.cameras;
    for (const int i : {0, 1}) crop_to_circle(cameras[i], middle_of(cameras[i]), radii_[i]);
    const SeamBand whole(cameras, *uncropped_);
    std::array<double, 2> radii{};
    for (const int i : {0, 1}) {
      const RimFade fade = measure_fade(whole, cameras, i);
      radii[i] = std::min(std::max(fade.*end, fade.least), radii_[i]);
    }
    if (estimate_.lens_groups[1] == 0) radii.fill((radii[0] + radii[1]) / 2);
    for (const int i : {0, 1}) crop_to_circle(cameras[i], middle_of(cameras[i]), radii[i]);
    pictures_ = pictures_of(cameras, *inputs_);
  }

  /// Only the lens's curvature at the seam shows. A plain lens that has it is likelier to be right
  /// in the middle of the picture than one that is bent to it.
  void choose_lenses() {
    if (!settings_->lenses.empty()) return;
    const Matches all = matches();
    const auto fitted = [&](Estimate estimate, FreeParameters free_parameters) {
      adjust(estimate, all, free_parameters, tolerance);
      return estimate;
    };
    // As in Akaike's criterion, each freedom must earn its place, and most where matches are few.
    const auto score_of = [&](const Estimate& estimate, int freedoms) {
      constexpr std::size_t most_independent = 150;
      // A lens that leaves out part of its picture must fit twice as well.
      const bool is_whole =
          settings_->old || std::ranges::all_of(estimate.cameras, reaches_its_edges);
      return Geometry(estimate.cameras).mean_miss(all, outlying) * (is_whole ? 1 : 2) *
             (1 +
              2.0 * freedoms / std::clamp<std::size_t>(seam_.matches.size(), 1, most_independent));
    };
    Estimate bent = settings_->old ? estimate_ : with_plain_lenses("equidistant");
    bent.distorts = true;
    bent = fitted(bent, FreeParameters::lenses);
    if (settings_->old) {
      // An old rig's lenses may come from a chessboard, and a bump does not change them.
      const Estimate turned = fitted(estimate_, FreeParameters::rotations);
      constexpr double least_gain = 1.3;
      estimate_ = least_gain * score_of(bent, 0) < score_of(turned, 0) ? bent : turned;
      return;
    }
    // Another model moves the middle of the picture by degrees, so parallax must not choose it.
    constexpr double clear_lead = 1.1;
    Estimate plain = fitted(with_plain_lenses("equidistant"), FreeParameters::lenses);
    for (const char* model : {"equisolid", "stereographic"}) {
      const Estimate other = fitted(with_plain_lenses(model), FreeParameters::lenses);
      if (clear_lead * score_of(other, 0) < score_of(plain, 0)) plain = other;
    }
    estimate_ = score_of(bent, 3) < score_of(plain, 0) ? bent : plain;
  }

  /// Throws if the matches leave some part of the seam open.
  void check_certainty() const {
    // Standard deviations. A seam cannot be known better than the scene's own parallax lets it, and
    // scatter is parallax only beyond what compression gives.
    constexpr double most_degrees = 0.1;
    constexpr double most_scatters = 2.5;
    constexpr double scatter_without_parallax = 0.1;
    constexpr int probe_count = 36;
    const SeamBand drawn = band();
    std::vector<Match> probes;
    for (int i = 0; i < probe_count; ++i) {
      const cv::Point2d at(1.0 * i * drawn.columns() / probe_count, drawn.seam_row());
      const bool is_shared = std::ranges::all_of(std::array{0, 1}, [&](int camera) {
        return is_inside_crop(estimate_.cameras[camera], drawn.pixel_of(camera, at));
      });
      if (!is_shared) continue;
      probes.push_back({drawn.pixel_of(0, at),
                        drawn.pixel_of(1, at),
                        {},
                        drawn.jacobian(1, at).inv() * (1 / drawn.pixels_per_degree())});
    }
    const double degrees =
        worst_deviation(estimate_, matches(), free_parameters(), tolerance, {{both, probes}});
    if (degrees < std::max(most_degrees, most_scatters * (seam_.scatter_across.value_or(0) -
                                                          scatter_without_parallax)))
      return;
    refuse("The two fisheyes share too little detail: part of their seam may be " +
           number_text(std::ceil(25 * degrees) / 10) +
           " degrees off. Film where there is detail all round the rims, or turn the camera in a "
           "video.");
  }

  [[nodiscard]] const std::vector<Camera>& cameras() const { return estimate_.cameras; }

 private:
  [[nodiscard]] SeamBand band() const { return {estimate_.cameras, pictures_}; }
  [[nodiscard]] Matches matches() const { return {{both, seam_.matches}}; }
  [[nodiscard]] FreeParameters free_parameters() const {
    return settings_->lenses.empty() ? FreeParameters::lenses : FreeParameters::rotations;
  }

  /// With 90 degrees at the same radius.
  [[nodiscard]] Estimate with_plain_lenses(const std::string& model) const {
    Estimate plain = estimate_;
    plain.distorts = false;
    for (const int i : {0, 1}) {
      Lens& lens = plain.cameras[i].lens;
      const auto side = project(CameraModel(plain.cameras[i]).lens(), Double3{1, 0, 0});
      if (!side) continue;
      const double focal =
          (side->x - lens.centre.x) / radius_at(lens_model_named(model), kernels::pi / 2);
      lens = {.model = model,
              .focal = {focal, focal},
              .centre = lens.centre,
              .ptlens_radius = lens.ptlens_radius};
      plain.expected[i].model = model;
      plain.expected[i].focal = plain.expected[i * plain.lens_groups[1]].focal = lens.focal;
    }
    return plain;
  }

  const std::vector<Footage>* inputs_;
  const std::vector<Pictures>* uncropped_;
  const Settings* settings_;
  std::array<double, 2> radii_;  ///< Of the uncropped circles.
  std::vector<Pictures> pictures_;
  Estimate estimate_;
  SeamMatches seam_;
};

/// The alignment that the tiles bear out, if one clearly is.
std::optional<Seam> find_seam(const std::vector<Camera>& cameras,
                              const std::vector<Footage>& inputs,
                              const std::vector<Pictures>& pictures, const Settings& settings) {
  // The weakest peak shows what chance scores.
  constexpr double over_chance = 1.5;
  // A scene that repeats itself has rivals. One that scores under this share of the best is none.
  constexpr double rival_share = 0.6;
  constexpr std::size_t most_seams = 3;
  constexpr double clear_lead = 1.5;
  constexpr double same_seam_degrees = 5;
  const std::vector<RimAlignment> alignments = align_rims(cameras, pictures);
  if (alignments.empty() || alignments[0].score < over_chance * alignments.back().score)
    return std::nullopt;
  std::vector<Seam> seams;
  for (const RimAlignment& alignment : alignments) {
    if (alignment.score < rival_share * alignments[0].score || seams.size() == most_seams) break;
    Seam& seam = seams.emplace_back(cameras, inputs, pictures, settings, alignment);
    seam.crop(&RimFade::faint);
    seam.track({.frames = quick_frames});
  }
  std::ranges::sort(seams, std::greater(), &Seam::merit);
  const auto is_rival = [&](const Seam& other) {
    const double turn =
        turn_between(axes_of(other.cameras()[1].rotation), axes_of(seams[0].cameras()[1].rotation));
    return turn > kernels::radians(same_seam_degrees) &&
           clear_lead * other.merit() > seams[0].merit();
  };
  if (!seams[0].is_borne_out() || std::ranges::any_of(seams, is_rival)) return std::nullopt;
  return seams[0];
}

}  // namespace

std::optional<Joined> join_back_to_back(const std::vector<Camera>& cameras,
                                        const std::vector<Footage>& inputs,
                                        const Settings& settings) {
  const std::vector<Pictures> pictures = pictures_of(cameras, inputs);
  std::optional<Seam> seam = find_seam(cameras, inputs, pictures, settings);
  if (!seam) return std::nullopt;
  settings.tell("Measuring the seam of two back-to-back fisheyes");
  seam->crop(&RimFade::faint);
  seam->choose_lenses();
  seam->track({.frames = static_cast<int>(inputs[0].frames.size())});
  seam->choose_lenses();
  seam->check_certainty();
  seam->crop(&RimFade::clear);
  Joined joined{seam->cameras(), {{both, seam->agreeing()}}};
  return joined;
}

}  // namespace seamline::calibration
