// Each camera is placed by its own points. Then the ground's texture is matched in the overlaps,
// ever more finely, and all cameras are adjusted together.
#include "tools/calibrate/ground_calibration.h"

#include <numeric>

#include "core/rig/body.h"
#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "tools/calibrate/cameras.h"
#include "tools/calibrate/ground_matches.h"
#include "tools/calibrate/ground_rig.h"

namespace seamline::calibration {
namespace {

/// In working pixels. A careful click is 2 off, and a mat is never quite flat or quite true.
constexpr double furthest_click = 10;
/// The RMS over points that a pose was fitted to, which has taken up much of their error.
constexpr double good_point_fit = 3.5;
/// Patches whose match misses by less than this many of their pixels agree with the poses.
constexpr double agreeing_miss = 1;
constexpr int least_agreeing_patches = 12;

double working_pixel(const Camera& camera) {
  return 1 / working_scale(camera.width, camera.height);
}

std::string with_decimals(double number, int decimals) {
  const double scale = std::pow(10, decimals);
  return number_text(std::round(number * scale) / scale + 0.0);
}

std::vector<GroundPoint> without(std::vector<GroundPoint> points, std::size_t index) {
  points.erase(points.begin() + static_cast<std::ptrdiff_t>(index));
  return points;
}

/// By its points alone. Of more than four, those that spoil the fit are passed over.
PlacedCamera place_by_points(const Camera& camera, std::vector<GroundPoint> points) {
  const auto best_of = [&](const std::vector<GroundPoint>& some) {
    const std::vector<PlacedCamera> placed = place_camera(camera, some);
    return placed.empty() ? PlacedCamera{camera, HUGE_VAL} : placed.front();
  };
  PlacedCamera best = best_of(points);
  const std::size_t fewest = std::max<std::size_t>(4, points.size() * 2 / 3);
  while (best.miss > good_point_fit * working_pixel(camera) && points.size() > fewest) {
    // Among many points, the one that misses by the most is the wrong one.
    const StandingCamera standing(best.camera);
    std::ranges::sort(points, std::greater(),
                      [&](const GroundPoint& point) { return standing.miss_of(point); });
    std::size_t worst = 0;
    for (std::size_t i = 0; i < (points.size() > 12 ? 1 : points.size()); ++i) {
      const PlacedCamera other = best_of(without(points, i));
      if (i == 0 || other.miss < best.miss) best = other, worst = i;
    }
    points = without(points, worst);
  }
  return best;
}

class GroundFit {
 public:
  GroundFit(const std::vector<Footage>& inputs, const GroundSettings& settings)
      : inputs_(inputs), settings_(settings), points_(settings.points), area_(area_of(points_)) {
    const Double2 size = area_.most - area_.least;
    const double margin = 0.1 * std::max(size.x, size.y);
    area_ = {area_.least - Double2{margin, margin}, area_.most + Double2{margin, margin}};
  }

  GroundCalibration run() {
    settings_.tell("Placing each camera by its points");
    choose_lenses();
    crop_to_circles();
    settings_.tell("Matching the ground in the overlaps");
    for (const int camera : cameras_by_fit()) {
      if (!second_guess(camera, 1)) second_guess(camera, 2);
    }
    refine({{2, 8}, {1, 5}, {1, 3}});
    leave_out_stray_points();
    refine({{1, 2}, {1, 2}});
    try_other_lenses();
    return result();
  }

 private:
  [[nodiscard]] int count() const { return static_cast<int>(cameras_.size()); }

  [[noreturn]] void refuse_points(int camera) const {
    std::vector<GroundPoint> own = points_of(settings_.points, camera);
    std::string lines;
    for (const GroundPoint& point : own)
      lines += (lines.empty() ? "" : ", ") + std::to_string(point.line);
    refuse(settings_.file + ": the points of camera " + std::to_string(camera) + ", on lines " +
           lines +
           ", do not fit each other, and nothing tells which is wrong. Check them and the camera's "
           "lens, or add more points.");
  }

  /// A mirror image fits only a camera that is under the ground.
  void check_handedness(const std::vector<PlacedCamera>& placed) const {
    for (int i = 0; i < std::ssize(placed); ++i) {
      const double good = good_point_fit * working_pixel(placed[i].camera);
      if (placed[i].miss <= good) continue;
      std::vector<GroundPoint> mirrored = points_of(points_, i);
      for (GroundPoint& point : mirrored) point.place.x = -point.place.x;
      const double miss = place_by_points(placed[i].camera, mirrored).miss;
      if (miss > good || placed[i].miss < 10 * good) continue;
      refuse(settings_.file + ": the points of camera " + std::to_string(i) +
             " fit only as a mirror image. Check that 'right' grows to the right and 'forward' "
             "forwards, and that the camera does not mirror its image, as rear cameras may.");
    }
  }

  void choose_lenses() {
    std::vector<std::vector<PlacedCamera>> choices;
    std::vector<double> costs;
    for (const std::vector<Camera>& lenses : settings_.lenses) {
      check_ground_points(points_, lenses, settings_.file);
      std::vector<PlacedCamera>& placed = choices.emplace_back();
      double& cost = costs.emplace_back();
      for (int i = 0; i < std::ssize(lenses); ++i) {
        placed.push_back(place_by_points(lenses[i], points_of(points_, i)));
        cost +=
            std::log1p(std::pow(std::min(placed[i].miss / working_pixel(lenses[i]), 100.0) / 2, 2));
      }
    }
    const auto best = std::ranges::min_element(costs) - costs.begin();
    for (const std::vector<PlacedCamera>& placed : choices) {
      if (std::abs(costs.front() - costs.back()) < 2 || &placed == &choices[best])
        check_handedness(placed);
    }
    if (costs.size() > 1) {
      if (std::abs(costs[0] - costs[1]) < 2) {
        refuse(
            "The lenses have 4 coefficients, which may be a pinhole's or a fisheye's, and the "
            "points fit both alike. Say which with --lens rectilinear or --lens fisheye.");
      }
      settings_.tell(std::string("The lenses' 4 coefficients are a ") +
                     (best == 0 ? "fisheye's" : "pinhole's") + ", as that fits the points");
    }
    for (const auto& [camera, miss] : choices[best]) {
      const StandingCamera lens(camera);
      for (const GroundPoint& point : points_of(points_, count())) {
        if (lens.ray_of(point.pixel)) continue;
        refuse(settings_.file + ":" + std::to_string(point.line) +
               ": the pixel is outside what the lens of camera " + std::to_string(count()) +
               " sees");
      }
      if (miss == HUGE_VAL) refuse_points(count());
      cameras_.push_back(camera);
      point_misses_.push_back(miss / working_pixel(camera));
    }
  }

  void crop_to_circles() {
    // The rim of a small lens is dark, fringed, and past what its calibration saw.
    constexpr double usable = 0.95;
    for (Camera& camera : cameras_) {
      if (camera.crop || camera.lens.model == "rectilinear" ||
          std::ranges::count(cameras_, camera.input, &Camera::input) > 1)
        continue;
      const Footage& footage = inputs_[camera.input];
      const Circle circle = find_circles(footage.frames).whole;
      const double scale = 1.0 * camera.width / footage.frames[0].cols;
      if (circle.is_sure) {
        crop_to_circle(
            camera, {(circle.centre.x + 0.5) * scale - 0.5, (circle.centre.y + 0.5) * scale - 0.5},
            usable * circle.radius * scale);
      }
    }
  }

  /// Those that fit their points the worst come first.
  [[nodiscard]] std::vector<int> cameras_by_fit() const {
    std::vector<int> order(count());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](int i) { return point_misses_[i]; });
    return order;
  }

  [[nodiscard]] Rig rig_of_cameras(const std::vector<Camera>& cameras) const {
    Rig rig = rig_over(cameras, centre_among(cameras_));
    if (settings_.old) rig.body = settings_.old->body;
    if (!rig.body) rig.body = body_with_bumpers(rig);
    return rig;
  }

  [[nodiscard]] GroundMatches match(const std::vector<Camera>& cameras,
                                    const GroundSearch& search) const {
    const Rig rig = rig_of_cameras(cameras);
    std::vector<Camera> masked = cameras;
    for (int i = 0; i < count(); ++i) masked[i].masks = with_body_masked(rig, i).masks;
    return match_ground(masked, inputs_, area_, search);
  }

  static std::vector<GroundMatch> agreeing(const std::vector<Camera>& cameras,
                                           std::vector<GroundMatch> matches) {
    const std::vector<StandingCamera> standing(cameras.begin(), cameras.end());
    std::erase_if(matches, [&](const GroundMatch& one) {
      return miss_of(one, standing[one.cameras[0]], standing[one.cameras[1]]) > agreeing_miss;
    });
    return matches;
  }

  /// One wrong point of a few spoils the pose, and no point shows that it is the one. The others
  /// give a pose without it, and the right such pose makes the overlaps agree.
  /// False if none does, with patches of this `pixel`.
  bool second_guess(int index, double pixel) {
    const std::vector<GroundPoint> own = points_of(points_, index);
    if (own.size() > 8) return true;
    int tried = 0;
    const auto agreement_with = [&](const Camera& camera, const std::vector<GroundPoint>& points) {
      std::vector<Camera> cameras = cameras_;
      cameras[index] = camera;
      const GroundMatches found = match(cameras, {pixel, 8, index});
      tried = 0;
      for (const auto& [pair, patches] : found.tried) tried += patches;
      adjust_poses(cameras, points, found.matches, {.only = index});
      return static_cast<int>(agreeing(cameras, found.matches).size());
    };
    int most = agreement_with(cameras_[index], own);
    if (2 * most > tried && point_misses_[index] < good_point_fit) return true;
    bool is_found = false;
    most = std::max(most * 6 / 5, least_agreeing_patches);
    for (std::size_t i = 0; i < own.size(); ++i) {
      for (const PlacedCamera& placed : place_camera(cameras_[index], without(own, i))) {
        if (placed.miss > good_point_fit * working_pixel(placed.camera)) continue;
        const int agreement = agreement_with(placed.camera, without(own, i));
        if (agreement > most) most = agreement, cameras_[index] = placed.camera, is_found = true;
      }
    }
    return is_found;
  }

  void refine(std::initializer_list<GroundSearch> searches, std::span<const Camera> given = {}) {
    for (const GroundSearch& search : searches) {
      found_ = match(cameras_, search);
      // A wrong point that is near its camera would pull it a long way.
      const std::vector<StandingCamera> standing(cameras_.begin(), cameras_.end());
      std::vector<GroundPoint> fitting = points_;
      std::erase_if(fitting, [&](const GroundPoint& point) {
        return standing[point.camera].miss_of(point) >
               2 * furthest_click * working_pixel(cameras_[point.camera]);
      });
      adjust_poses(cameras_, fitting, found_.matches, {0.25 * search.reach, {}, given});
    }
  }

  /// The mean miss in the overlap where that is the largest, in patches' pixels.
  [[nodiscard]] double worst_overlap() const {
    const std::vector<StandingCamera> standing(cameras_.begin(), cameras_.end());
    std::map<Pair, std::vector<double>> misses;
    for (const GroundMatch& one : found_.matches) {
      const auto [a, b] = one.cameras;
      misses[std::minmax(a, b)].push_back(
          std::min(miss_of(one, standing[a], standing[b]), agreeing_miss));
    }
    double worst = 0;
    for (const auto& [pair, own] : misses) {
      if (own.size() >= least_agreeing_patches)
        worst =
            std::max(worst, std::reduce(own.begin(), own.end()) / static_cast<double>(own.size()));
    }
    return worst;
  }

  /// The overlaps lie at the lenses' rims, where those are known the least. The lenses stay as they
  /// were given unless a small change makes the overlaps fit clearly better.
  void try_other_lenses() {
    constexpr double good_fit = 0.25;
    const double before = worst_overlap();
    if (before < good_fit) return;
    const std::vector<Camera> given = cameras_;
    const GroundMatches found = found_;
    refine({{1, 3}, {1, 3}, {1, 2}}, given);
    refine({{1, 2}});
    if (worst_overlap() < 0.8 * before &&
        agreeing(cameras_, found_.matches).size() >= agreeing(given, found.matches).size()) {
      settings_.tell("Corrected the lenses a little, which makes the overlaps fit better");
      return;
    }
    cameras_ = given;
    found_ = found;
  }

  [[nodiscard]] int agreeing_patches_of(int camera) const {
    return static_cast<int>(std::ranges::count_if(
        agreeing(cameras_, found_.matches),
        [&](const GroundMatch& one) { return std::ranges::count(one.cameras, camera) > 0; }));
  }

  /// True if most of a camera's overlaps agree with its pose. On a chequerboard, some always do.
  [[nodiscard]] bool is_borne_out(int camera) const {
    int tried = 0;
    for (const auto& [pair, patches] : found_.tried)
      tried += pair.first == camera || pair.second == camera ? patches : 0;
    return agreeing_patches_of(camera) >= std::max(least_agreeing_patches, tried / 2);
  }

  void leave_out_stray_points() {
    for (int i = 0; i < count(); ++i) {
      const StandingCamera camera(cameras_[i]);
      const auto strays = [&](const GroundPoint& point) {
        return point.camera == i &&
               camera.miss_of(point) > furthest_click * working_pixel(cameras_[i]);
      };
      const std::vector<GroundPoint> own = points_of(points_, i);
      const auto kept = std::ssize(own) - std::ranges::count_if(own, strays);
      if (kept < (is_borne_out(i) ? 3 : 4) || 2 * kept <= std::ssize(own) ||
          (agreeing_patches_of(i) < least_agreeing_patches && point_misses_[i] > good_point_fit))
        refuse_points(i);
      for (const GroundPoint& point : own) {
        if (strays(point)) warnings_.push_back(stray_text(camera, point));
      }
      std::erase_if(points_, strays);
    }
  }

  static std::optional<Point> place_seen(const StandingCamera& camera, const GroundPoint& point) {
    const auto ray = camera.ray_of(point.pixel);
    return ray ? camera.place_of(*ray) : std::nullopt;
  }

  [[nodiscard]] std::string stray_text(const StandingCamera& camera,
                                       const GroundPoint& point) const {
    const auto text_of = [](const Point& place) {
      return "(" + with_decimals(place.x, 2) + ", " + with_decimals(place.y, 2) + ")";
    };
    const auto seen = place_seen(camera, point);
    return settings_.file + ":" + std::to_string(point.line) + ": the point " +
           text_of(point.place) + " of camera " + std::to_string(point.camera) +
           " does not fit, and is left out. Its pixel (" + number_text(point.pixel.x) + ", " +
           number_text(point.pixel.y) + ") is " + with_decimals(camera.miss_of(point), 0) +
           " pixels off, and shows " + (seen ? text_of(*seen) : "no ground") + ".";
  }

  void measure_errors(GroundCalibration& result) const {
    const std::vector<StandingCamera> standing(cameras_.begin(), cameras_.end());
    const auto add = [](GroundError& error, const std::optional<Point>& a,
                        const std::optional<Point>& b) {
      if (a && b)
        error.metres += (std::hypot(a->x - b->x, a->y - b->y) - error.metres) / ++error.points;
    };
    result.cameras.resize(count());
    for (const GroundPoint& point : points_)
      add(result.cameras[point.camera], place_seen(standing[point.camera], point), point.place);
    for (const GroundMatch& one : found_.matches) {
      const auto [a, b] = one.cameras;
      add(result.overlaps[std::minmax(a, b)], standing[a].place_of(one.rays[0]),
          standing[b].place_of(one.rays[1]));
    }
  }

  /// With the right lenses, over three quarters of an overlap's patches agree, even on a wrinkled
  /// mat. With the lens of another camera of the same model, many match but under a quarter agree.
  void warn_of_bad_overlaps(GroundCalibration& result) const {
    std::map<Pair, int> agreed;
    for (const GroundMatch& one : agreeing(cameras_, found_.matches))
      ++agreed[std::minmax(one.cameras[0], one.cameras[1])];
    for (const auto& [pair, tried] : found_.tried) {
      if (tried < 2 * least_agreeing_patches) continue;
      const std::string both =
          "Cameras " + std::to_string(pair.first) + " and " + std::to_string(pair.second);
      if (5 * result.overlaps[pair].points < tried) {
        result.warnings.push_back(
            both +
            " do not show the same ground where they overlap. Check their points, and that the "
            "images and the lenses are in the order of the cameras' numbers.");
      } else if (3 * agreed[pair] < tried) {
        result.warnings.push_back(
            both +
            " disagree in most of their overlap, so the map may be distorted. Give each camera its "
            "own --intrinsics, and check that the ground there is flat and clear.");
      }
    }
  }

  [[nodiscard]] GroundCalibration result() const {
    GroundCalibration result{
        .rig = rig_of_cameras(cameras_), .centre = centre_among(cameras_), .warnings = warnings_};
    Rig& rig = result.rig;
    rig.output = settings_.old ? settings_.old->output
                               : fitting_map(area_of(points_), result.centre, cameras_);
    if (settings_.old) {
      rig.field = field_in(rig, *settings_.old);
    }
    measure_errors(result);
    warn_of_bad_overlaps(result);
    return result;
  }

  const std::vector<Footage>& inputs_;
  const GroundSettings& settings_;
  std::vector<GroundPoint> points_;
  kernels::Bounds area_;  ///< Where the ground is taken to be flat.
  std::vector<Camera> cameras_;
  std::vector<double> point_misses_;  ///< Of each camera's first pose, in working pixels.
  GroundMatches found_;
  std::vector<std::string> warnings_;
};

}  // namespace

GroundCalibration calibrate_on_ground(const std::vector<Footage>& inputs,
                                      const GroundSettings& settings) {
  return GroundFit(inputs, settings).run();
}

}  // namespace seamline::calibration
