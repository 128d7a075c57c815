// The order of the work: circles, features, a rough layout, precise matches, and the plainest
// lenses that explain them.
#include "tools/calibrate/fit.h"

#include "core/rig/pose.h"
#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "tools/calibrate/back_to_back.h"
#include "tools/calibrate/cameras.h"
#include "tools/calibrate/initial_guess.h"

namespace seamline::calibration {
namespace {

/// A known lens that says nothing of its circle gets the one that its pictures show.
std::vector<Camera> given_cameras(std::vector<Camera> found, const Settings& settings) {
  if (settings.old) return settings.old->cameras;
  if (settings.lenses.empty()) return found;
  std::vector<Camera> cameras = settings.lenses;
  for (std::size_t i = 0; i < cameras.size() && cameras.size() == found.size(); ++i) {
    if (cameras[i].crop || cameras[i].input != found[i].input) continue;
    cameras[i].crop = found[i].crop;
    std::ranges::copy(found[i].masks, std::back_inserter(cameras[i].masks));
  }
  return cameras;
}

bool is_circular_pair(const std::vector<Camera>& cameras) {
  return cameras.size() == 2 && std::ranges::all_of(cameras, is_circular);
}

template <class ByPair>
std::vector<Pair> pairs_of(const ByPair& map) {
  std::vector<Pair> pairs;
  pairs.reserve(map.size());
  for (const auto& entry : map) pairs.push_back(entry.first);
  return pairs;
}

/// A sentence for the end of an error that the user's own lens may have caused, or nothing.
std::string doubt_of(const Settings& settings) {
  if (!settings.lenses.empty()) return " The lens may be wrong: check --intrinsics.";
  if (!settings.model.empty()) return " The lens may be wrong: check --lens.";
  return settings.fov != 0 ? " The lens may be wrong: check --fov." : "";
}

[[noreturn]] void refuse_groups(const std::vector<std::vector<int>>& groups,
                                const Settings& settings) {
  std::string list;
  for (const auto& group : groups) {
    list += list.empty() ? "" : &group == &groups.back() ? "; and " : "; ";
    list += group.size() > 1 ? "cameras " : "camera ";
    for (const int& camera : group) {
      list.append(&camera == &group.front() ? "" : ", ").append(std::to_string(camera));
    }
  }
  refuse("The cameras cannot be connected. These see nothing in common: " + list +
         ". Neighbours should overlap by a fifth of the image, with detail there that is a few "
         "metres away." +
         doubt_of(settings));
}

/// A lens that fails this leaves out more than its picture's corners.
bool reaches_its_sides(const Camera& camera) { return reaches(camera, 0.9 * span_of(camera) / 2); }

/// Only a turn between two cameras' axes tells of a focal length.
bool look_one_way(const std::vector<Camera>& cameras) {
  const Double3 ahead = axes_of(cameras[0].rotation).z;
  return std::ranges::all_of(cameras, [&](const Camera& camera) {
    const CameraModel model(camera);
    return angle_between(model.axes().z, ahead) * model.pixels_per_radian() < span_of(camera) / 30;
  });
}

/// Gives a make the other model of lens, with the same field of view. False if there is none.
bool switch_model(Estimate& estimate, int make) {
  for (int i = 0; i < std::ssize(estimate.cameras); ++i) {
    if (estimate.lens_groups[i] != make) continue;
    Camera& camera = estimate.cameras[i];
    const double reach = 0.4 * span_of(camera);
    const auto ray =
        unproject(CameraModel(camera).lens(), {camera.lens.centre.x + reach, camera.lens.centre.y});
    if (!ray || ray->z < std::cos(kernels::radians(65)) || is_circular(camera)) return false;
    Lens& lens = estimate.expected[i];
    lens.model = lens.model == "rectilinear" ? "equidistant" : "rectilinear";
    const double focal = reach / radius_at(lens_model_named(lens.model), std::acos(ray->z));
    lens.focal = {focal, focal};
    camera.lens = {lens.model, lens.focal, camera.lens.centre};
  }
  return true;
}

std::vector<PairError> errors_of(const Geometry& geometry, const Matches& matches) {
  std::vector<PairError> errors;
  for (const auto& [pair, points] : matches) {
    PairError& error = errors.emplace_back(PairError{pair, points.size()});
    for (const Match& match : points) {
      error.degrees += kernels::degrees(
          angle_between(geometry[pair.first].direction_of(match.first).value_or(Double3{}),
                        geometry[pair.second].direction_of(match.second).value_or(Double3{})));
    }
    error.degrees /= static_cast<double>(points.size());
  }
  return errors;
}

/// Turns the refined rig so that the cameras that were not bumped are where they were.
void keep_bearing(std::vector<Camera>& cameras, const std::vector<Camera>& old) {
  const int count = static_cast<int>(old.size());
  const auto turned_to_keep = [&](int kept, int camera) {
    return to_world(axes_of(old[kept].rotation),
                    to_local(axes_of(cameras[kept].rotation), axes_of(cameras[camera].rotation)));
  };
  int stillest = 0;
  double least = INFINITY;
  for (int kept = 0; kept < count; ++kept) {
    double moved = 0;
    for (int i = 0; i < count; ++i)
      moved += turn_between(turned_to_keep(kept, i), axes_of(old[i].rotation));
    if (moved > least - 1e-6) continue;
    least = moved;
    stillest = kept;
  }
  std::vector<Camera> turned = cameras;
  for (int i = 0; i < count; ++i) turned[i].rotation = rotation_of(turned_to_keep(stillest, i));
  cameras = turned;
}

/// Fits any rig whose cameras share features.
class Calibrator {
 public:
  Calibrator(std::vector<Camera> cameras, const std::vector<Footage>& inputs,
             const Settings& settings)
      : settings_(settings),
        cameras_(std::move(cameras)),
        frames_(static_cast<int>(inputs[0].frames.size())),
        pictures_(pictures_of(cameras_, inputs)) {
    for (const Camera& camera : cameras_) {
      choices_.push_back(has_lenses() ? LensChoices{camera.lens}
                                      : lens_choices(camera, settings.model, settings.fov));
      if (has_lenses() || settings.for_hugin || !has_small_circle(camera)) continue;
      for (Lens& lens : choices_.back()) lens.ptlens_radius = span_of(camera) / 2;
    }
  }

  Fit run() && {
    connect();
    settings_.tell("Measuring the overlaps" +
                   (frames_ > 1 ? " in " + std::to_string(frames_) + " frames" : ""));
    track(frames_, 10);
    if (settings_.lenses.empty()) {
      settings_.tell("Fitting the lenses");
      choose_lenses();
    }

    if (!has_lenses()) check_lenses();
    const Geometry geometry(estimate_.cameras);
    return {estimate_.cameras, pictures_,
            errors_of(geometry, geometry.agreeing(matches_, outlying(), 1)),
            geometry.median_residual(matches_) * penalty_of(estimate_)};
  }

 private:
  [[nodiscard]] int count() const { return static_cast<int>(cameras_.size()); }
  [[nodiscard]] bool has_lenses() const { return settings_.has_lenses(); }
  /// Known lenses never move.
  [[nodiscard]] FreeParameters up_to(FreeParameters most) const {
    return settings_.lenses.empty() ? most : FreeParameters::rotations;
  }

  /// A miss past this is not the rig's fault: a wrong match, or something near or moving.
  [[nodiscard]] double outlying() const {
    return std::clamp(5 * Geometry(estimate_.cameras).median_residual(matches_), 1.0, 10.0);
  }

  /// A lens that leaves out part of its picture must fit twice as well.
  [[nodiscard]] double penalty_of(const Estimate& estimate) const {
    return has_lenses() || std::ranges::all_of(estimate.cameras, reaches_its_edges) ? 1 : 2;
  }

  void check_lenses() const {
    if (settings_.fov == 0 && look_one_way(estimate_.cameras)) {
      refuse(
          "The cameras show the same image or look the same way, so their lenses cannot be "
          "found. For a stereo pair, give --rig or --fov.");
    }
    if (!std::ranges::all_of(estimate_.cameras, reaches_its_sides)) {
      refuse("No lens was found that fits the images." + doubt_of(settings_));
    }
  }

  /// Leaves an estimate that joins all the cameras, and that the pictures bear out.
  void connect() {
    std::vector<std::vector<int>> groups;
    // Features are costly, and more frames are needed only where the first fail.
    for (int used = 0; used < frames_;) {
      settings_.tell(used == 0 ? "Matching features" : "Matching features in more frames");
      for (const int last = used == 0 ? 1 : frames_; used < last; ++used) {
        match_features(cameras_, pictures_, used, candidates_);
      }
      Links links = link_pairs(cameras_, choices_, candidates_);
      while ((groups = groups_of(count(), pairs_of(links))).size() == 1) {
        settings_.tell("Placing the cameras");
        place(links);
        if (is_borne_out(links, used)) return;
      }
    }
    if (settings_.old) {
      // Features need more overlap than it takes to follow a small bump.
      estimate_ = {cameras_, {}, std::vector<int>(count())};
      for (const Camera& camera : cameras_) estimate_.expected.push_back(camera.lens);
      candidates_.clear();
      track(frames_, 40, FreeParameters::rotations);
      track(frames_, 10, FreeParameters::rotations);
      groups = groups_of(count(), pairs_of(matches_));
      if (groups.size() == 1) return;
    }
    if (is_circular_pair(cameras_)) {
      refuse(
          "The two fisheyes cannot be connected: their rims show no detail in common. Back to "
          "back, each must see over 180 degrees, with detail there that is a few metres away." +
          doubt_of(settings_));
    }
    refuse_groups(groups, settings_);
  }

  /// Fits each first guess to the features, and keeps the best.
  void place(const Links& links) {
    Matches linked;
    for (const auto& [pair, link] : links) linked[pair] = link.matches;
    const double span = span_of(cameras_[0]) * working_scale(cameras_[0].width, cameras_[0].height);
    std::vector<Estimate> estimates = lay_out(cameras_, choices_, links);
    in_parallel(estimates.size(), [&](int i) {
      Estimate& estimate = estimates[i];
      // Loose enough for the gap in a ring to pull it shut.
      adjust(estimate, linked, up_to(FreeParameters::focal_lengths), span / 20);
      for (const double tolerance : {span / 30, span / 100}) {
        adjust(estimate, Geometry(estimate.cameras).agreeing(candidates_, tolerance, 6),
               up_to(FreeParameters::lens_groups), 1);
      }
    });
    estimate_ = std::ranges::min(estimates, {}, [&](const Estimate& estimate) {
      return Geometry(estimate.cameras).mean_miss(linked, span / 100);
    });
  }

  /// A pattern that repeats can link cameras that share nothing. Then the rest of their overlap
  /// does not agree, and the weakest such link is dropped.
  bool is_borne_out(Links& links, int frames) {
    track(frames, 20);
    if (groups_of(count(), pairs_of(matches_)).size() == 1) return true;
    std::vector<Pair> tree = strongest_tree(count(), links);
    for (Pair& pair : tree) pair = Pair(std::minmax(pair.first, pair.second));
    links.erase(std::ranges::min(tree, {}, [&](const Pair& pair) {
      return std::pair(matches_.contains(pair), links.at(pair).matches.size());
    }));
    return false;
  }

  /// Replaces the matches with precise ones, and fits the estimate to those.
  void track(int frames, int reach, FreeParameters free_parameters = FreeParameters::lenses) {
    constexpr std::size_t fewest = 8;
    matches_ = track_overlaps(estimate_.cameras, pictures_, frames, reach);
    // Where patches fail, plenty of features still do.
    for (auto& [pair, points] : Geometry(estimate_.cameras).agreeing(candidates_, 5, 3 * fewest)) {
      if (matches_[pair].size() < 2 * fewest) matches_[pair] = std::move(points);
    }
    adjust(estimate_, matches_, up_to(free_parameters));
    // Of wrong patches, a few agree by chance.
    const Matches agreed =
        Geometry(estimate_.cameras).agreeing(matches_, std::max(outlying(), 3.0), fewest);
    std::erase_if(matches_, [&](const auto& entry) {
      return !agreed.contains(entry.first) ||
             4 * agreed.at(entry.first).size() < entry.second.size();
    });
  }

  /// Tries plainer lenses and the other model. Each freedom must earn its place.
  void choose_lenses() {
    const double most = outlying();
    const auto score_of = [&](const Estimate& estimate) {
      return Geometry(estimate.cameras).mean_miss(matches_, most) * penalty_of(estimate);
    };
    for (int make = 0; make < count() && !settings_.old && settings_.model.empty(); ++make) {
      Estimate other = estimate_;
      if (estimate_.lens_groups[make] != make || !switch_model(other, make)) continue;
      adjust(other, matches_, FreeParameters::lenses);
      // With enough distortion either model fits a narrow lens, but the right one needs less.
      const auto strained = [&](const Estimate& estimate) {
        return score_of(estimate) * (1 + 2 * std::abs(estimate.cameras[make].lens.ptlens[1]));
      };
      if (strained(other) < strained(estimate_)) estimate_ = other;
    }

    // An old rig's lenses may come from a chessboard, and a bump does not change them.
    const std::array<std::pair<FreeParameters, double>, 3> plainer{
        {{FreeParameters::lens_groups, 1.05},
         {FreeParameters::focal_lengths, 1.1},
         {FreeParameters::rotations, 1.3}}};
    std::vector<Estimate> others(settings_.old ? 3 : 2, estimate_);
    in_parallel(others.size(), [&](int i) { adjust(others[i], matches_, plainer[i].first); });
    double best = score_of(estimate_);
    for (std::size_t i = 0; i < others.size(); ++i) {
      const double score = score_of(others[i]) / plainer[i].second;
      if (score > best) continue;
      best = score;
      estimate_ = others[i];
    }
  }

  const Settings& settings_;
  std::vector<Camera> cameras_;  ///< As they were before the work.
  int frames_;
  std::vector<Pictures> pictures_;
  std::vector<LensChoices> choices_;
  Matches candidates_;  ///< From features.
  Matches matches_;     ///< From patches.
  Estimate estimate_;
};

std::optional<Fit> fit_back_to_back(const std::vector<Camera>& cameras,
                                    const std::vector<Footage>& inputs, const Settings& settings) {
  if (!is_circular_pair(cameras)) return std::nullopt;
  std::optional<Joined> joined = join_back_to_back(cameras, inputs, settings);
  if (!joined) return std::nullopt;
  // Fits are compared in pixels.
  for (Match& match : joined->matches.begin()->second) match = {match.first, match.second};
  const Geometry geometry(joined->cameras);
  return Fit{joined->cameras, pictures_of(joined->cameras, inputs),
             errors_of(geometry, joined->matches), geometry.median_residual(joined->matches)};
}

Fit fit_any(const std::vector<Footage>& inputs, const Settings& settings) {
  std::vector<Circles> circles(inputs.size());
  if (!settings.old && settings.model != "rectilinear") {
    in_parallel(inputs.size(), [&](int i) { circles[i] = find_circles(inputs[i].frames); });
  }
  const std::vector<Camera> cameras = given_cameras(find_cameras(inputs, circles), settings);
  check_camera_count(cameras.size());
  const auto guesses =
      settings.has_lenses() ? std::vector(1, cameras) : possible_dual_fisheyes(inputs, circles);
  for (const std::vector<Camera>& guess : guesses) {
    if (std::optional<Fit> fit = fit_back_to_back(guess, inputs, settings)) return *fit;
  }
  if (cameras.size() < 2) {
    refuse(
        "A rig needs two cameras or more, and the one input is not a dual fisheye, or its two rims "
        "show no detail in common.");
  }
  return Calibrator(cameras, inputs, settings).run();
}

}  // namespace

Fit fit_cameras(const std::vector<Footage>& inputs, const Settings& settings) {
  Fit fit = fit_any(inputs, settings);
  if (settings.old) keep_bearing(fit.cameras, settings.old->cameras);
  return fit;
}

}  // namespace seamline::calibration
