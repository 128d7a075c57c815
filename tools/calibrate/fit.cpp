// The order of the work: circles, features, a rough layout, precise matches, and the plainest
// lenses that explain them.
#include "tools/calibrate/fit.h"

#include "core/rig/outline.h"
#include "core/rig/pose.h"
#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "tools/calibrate/initial_guess.h"

namespace seamline::calibration {
namespace {

std::vector<Camera> find_cameras(const std::vector<Footage>& inputs, const Settings& settings) {
  std::vector<std::vector<Circle>> circles(inputs.size());
  if (settings.model != "rectilinear") {
    in_parallel(inputs.size(), [&](int i) { circles[i] = find_circles(inputs[i].frames); });
  }
  std::vector<Camera> cameras;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    Camera camera{.input = i, .width = inputs[i].size.width, .height = inputs[i].size.height};
    if (circles[i].empty()) cameras.push_back(camera);
    const double scale = 1.0 * camera.width / inputs[i].frames[0].cols;
    for (const auto& [centre, radius] : circles[i]) {
      // The last of the rim is dark and fringed.
      const double side = 2 * std::round(0.98 * radius * scale);
      const double left = std::round((centre.x + 0.5) * scale - side / 2);
      const double top = std::round((centre.y + 0.5) * scale - side / 2);
      camera.crop = {{left, top, left + side, top + side}, true};
      cameras.push_back(camera);
    }
    if (circles[i].size() == 2) settings.tell("Input " + std::to_string(i) + " holds two fisheyes");
  }
  return cameras;
}

/// A known lens that says nothing of its circle gets the one that its pictures show.
std::vector<Camera> given_cameras(const std::vector<Footage>& inputs, const Settings& settings) {
  if (settings.old) return settings.old->cameras;
  std::vector<Camera> found = find_cameras(inputs, settings);
  if (settings.lenses.empty()) return found;
  std::vector<Camera> cameras = settings.lenses;
  for (std::size_t i = 0; i < cameras.size() && cameras.size() == found.size(); ++i) {
    if (!cameras[i].crop && cameras[i].input == found[i].input) cameras[i].crop = found[i].crop;
  }
  return cameras;
}

Pictures pictures_of(const Camera& camera, const Footage& input) {
  const cv::Size size = input.frames[0].size();
  Pictures pictures{input.frames,
                    cv::Mat(size, CV_8U),
                    {1.0 * size.width / camera.width, 1.0 * size.height / camera.height},
                    input.quarter_turns};
  const Outline outline(camera);
  in_parallel(size.height, [&](int y) {
    for (int x = 0; x < size.width; ++x) {
      pictures.shown.at<uchar>(y, x) = outline.shows(pictures.to_camera(cv::Point(x, y))) ? 255 : 0;
    }
  });
  return pictures;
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
         ". Neighbours should overlap by a fifth of the picture, with detail there that is a few "
         "metres away." +
         doubt_of(settings));
}

/// Hugin's distortion must reach half the shorter side, so it cannot squeeze a rim well short of
/// it.
bool has_small_circle(const Camera& camera) {
  return is_circular(camera) && span_of(camera) < 0.96 * std::min(camera.width, camera.height);
}

/// Leaves the matches midway between two circles' rims, where the seam runs.
void keep_to_seams(Matches& matches, const std::vector<Camera>& cameras) {
  const auto depth = [](const Camera& camera, const Double2& pixel) {
    const Double2 off = pixel - middle_of(camera);
    return span_of(camera) / 2 - std::hypot(off.x, off.y);
  };
  for (auto& [pair, points] : matches) {
    const Camera& first = cameras[pair.first];
    const Camera& second = cameras[pair.second];
    if (!has_small_circle(first) || !has_small_circle(second)) continue;
    std::vector<Match> midway = points;
    std::erase_if(midway, [&](const Match& match) {
      return std::abs(std::log(depth(first, match.first) / depth(second, match.second))) > 0.7;
    });
    if (4 * midway.size() > points.size()) points = midway;
  }
}

/// False if the distortion folds back within so many pixels of the lens's centre.
bool reaches(const Camera& camera, double radius) {
  const CameraModel model(camera);
  const double fold = model.lens().fold;
  return fold > 10 || fold * radial_scale(model.lens(), fold) * camera.lens.focal.x > radius;
}

bool reaches_its_edges(const Camera& camera) {
  return reaches(camera, is_circular(camera) ? span_of(camera) / 2
                                             : 0.97 * std::hypot(camera.width, camera.height) / 2);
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

class Calibrator {
 public:
  Calibrator(const std::vector<Footage>& inputs, const Settings& settings)
      : settings_(settings),
        cameras_(given_cameras(inputs, settings)),
        frames_(static_cast<int>(inputs[0].frames.size())) {
    check_camera_count(cameras_.size());
    if (cameras_.size() < 2) {
      refuse("A rig needs two cameras or more, and the one input is not a dual fisheye.");
    }
    for (const Camera& camera : cameras_) {
      pictures_.push_back(pictures_of(camera, inputs[camera.input]));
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
      if (settings_.for_hugin) {
        keep_to_seams(matches_, cameras_);
        adjust(estimate_, matches_, FreeParameters::lenses);
      }
      choose_lenses();
    }

    Fit result{estimate_.cameras, pictures_};
    if (settings_.old) {
      keep_bearing(result.cameras);
    } else if (!has_lenses()) {
      check_lenses();
    }
    const Geometry geometry(result.cameras);
    result.residual = geometry.median_residual(matches_) * penalty_of(estimate_);
    for (const auto& [pair, points] : geometry.agreeing(matches_, outlying(), 1)) {
      PairError& error = result.errors.emplace_back(PairError{pair, points.size()});
      for (const Match& match : points) {
        error.degrees += kernels::degrees(
            angle_between(geometry[pair.first].direction_of(match.first).value_or(Double3{}),
                          geometry[pair.second].direction_of(match.second).value_or(Double3{})));
      }
      error.degrees /= static_cast<double>(points.size());
    }
    return result;
  }

 private:
  [[nodiscard]] int count() const { return static_cast<int>(cameras_.size()); }
  [[nodiscard]] bool has_lenses() const { return settings_.old || !settings_.lenses.empty(); }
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
          "The cameras show the same picture or look the same way, so nothing tells of their "
          "lenses. For a stereo pair, give --rig or --fov.");
    }
    if (!std::ranges::all_of(estimate_.cameras, reaches_its_sides)) {
      refuse("No lens was found that fits the pictures." + doubt_of(settings_));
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

  /// Turns the refined rig so that the cameras that were not bumped are where they were.
  void keep_bearing(std::vector<Camera>& cameras) const {
    const auto turned_to_keep = [&](int kept, int camera) {
      return to_world(axes_of(cameras_[kept].rotation),
                      to_local(axes_of(cameras[kept].rotation), axes_of(cameras[camera].rotation)));
    };
    int stillest = 0;
    double least = INFINITY;
    for (int kept = 0; kept < count(); ++kept) {
      double moved = 0;
      for (int i = 0; i < count(); ++i)
        moved += turn_between(turned_to_keep(kept, i), axes_of(cameras_[i].rotation));
      if (moved > least - 1e-6) continue;
      least = moved;
      stillest = kept;
    }
    std::vector<Camera> turned = cameras;
    for (int i = 0; i < count(); ++i) turned[i].rotation = rotation_of(turned_to_keep(stillest, i));
    cameras = turned;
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

}  // namespace

Fit fit_cameras(const std::vector<Footage>& inputs, const Settings& settings) {
  return Calibrator(inputs, settings).run();
}

}  // namespace seamline::calibration
