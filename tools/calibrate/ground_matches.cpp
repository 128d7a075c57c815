// A patch of the ground is drawn from both cameras as the poses have it, and sought by normalised
// cross-correlation. The cameras see it from different sides and distances, so its pixels are the
// shape of the larger of theirs in each direction, and both drawings are equally sharp.
#include "tools/calibrate/ground_matches.h"

#include "core/rig/outline.h"
#include "core/rig/pose.h"
#include "tools/calibrate/eigenvalues.h"

namespace seamline::calibration {
namespace {

constexpr int ground_patch_radius = 9;
constexpr int ground_oversampling = 3;
constexpr std::size_t most_patches_in_overlap = 100;

cv::Vec3d vec_of(const Double3& v) { return {v.x, v.y, v.z}; }

struct GroundViewer {
  GroundViewer(const Camera& own, const Footage& footage)
      : camera(own),
        outline(own),
        pictures{.frames = {footage.frames[0]},
                 .scale = {1.0 * footage.frames[0].cols / own.width,
                           1.0 * footage.frames[0].rows / own.height}} {}

  /// In its frame, if it shows the ray.
  [[nodiscard]] std::optional<cv::Vec2d> shown(const std::optional<Double3>& ray) const {
    const auto pixel = ray ? camera.pixel_of(*ray) : std::nullopt;
    if (!pixel || !outline.shows(*pixel)) return std::nullopt;
    return cv::Vec2d(cv::Point2d((pixel->x + 0.5) * pictures.scale.x - 0.5,
                                 (pixel->y + 0.5) * pictures.scale.y - 0.5));
  }

  StandingCamera camera;
  Outline outline;
  Pictures pictures;
};

/// A small plane of rays of the first camera.
struct GroundPatch {
  std::array<const GroundViewer*, 2> viewers;
  Double3 middle;
  Double3 across;  ///< For each of its pixels.
  Double3 down;

  [[nodiscard]] std::optional<Double3> ray_at(int side, const cv::Vec2d& at) const {
    const Double3 ray = normalised(middle + across * at[0] + down * at[1]);
    if (side == 0) return ray;
    const auto place = viewers[0]->camera.place_of(ray);
    return place ? std::optional(viewers[1]->camera.ray_to(*place)) : std::nullopt;
  }

  /// A camera's pixels for each of the patch's.
  [[nodiscard]] std::optional<cv::Matx22d> slopes(int side) const {
    const auto at = [&](double x, double y) { return viewers[side]->shown(ray_at(side, {x, y})); };
    const auto origin = at(0, 0);
    const auto right = at(1, 0);
    const auto below = at(0, 1);
    if (!origin || !right || !below) return std::nullopt;
    const cv::Vec2d x = *right - *origin;
    const cv::Vec2d y = *below - *origin;
    return cv::Matx22d(x[0], y[0], x[1], y[1]);
  }

  /// Empty unless the camera shows all within `radius`.
  [[nodiscard]] cv::Mat draw(int side, int radius) const {
    // The map is as good as linear between nodes.
    constexpr int spacing = 3;
    const int nodes = (radius + spacing - 1) / spacing;
    cv::Mat2f map(2 * nodes + 1, 2 * nodes + 1);
    for (int i = 0; i < map.rows * map.cols; ++i) {
      const cv::Vec2i node(i % map.cols - nodes, i / map.cols - nodes);
      const auto pixel = viewers[side]->shown(ray_at(side, node * spacing));
      if (!pixel) return {};
      map(i) = *pixel;
    }
    constexpr int fine = spacing * ground_oversampling;
    cv::resize(map, map, {}, fine, fine, cv::INTER_LINEAR);
    const int side_length = (2 * radius + 1) * ground_oversampling;
    const int start = (map.cols - side_length) / 2;
    cv::Mat picture;
    cv::remap(viewers[side]->pictures.frames[0], picture,
              map(cv::Rect(start, start, side_length, side_length)), {}, cv::INTER_LINEAR,
              cv::BORDER_REPLICATE);
    picture.convertTo(picture, CV_32F);
    cv::resize(picture, picture, {2 * radius + 1, 2 * radius + 1}, 0, 0, cv::INTER_AREA);
    cv::GaussianBlur(picture, picture, {3, 3}, 0.7);
    return picture;
  }
};

/// None where the second camera is the coarser, since it then lays the patches, or is far finer.
std::optional<GroundPatch> patch_along(const Double3& ray, const GroundViewer& first,
                                       const GroundViewer& second, double pixel) {
  constexpr double nudge = 1e-4;
  const Double3 x = normalised(cross(ray, std::abs(ray.y) < 0.9 ? unturned.y : unturned.x)) * nudge;
  const Double3 y = cross(ray, x);
  GroundPatch patch{{&first, &second}, ray, x, y};
  const auto ours = patch.slopes(0);
  const auto theirs = patch.slopes(1);
  if (!ours || !theirs) return std::nullopt;
  const double finer = std::abs(cv::determinant(*theirs) / cv::determinant(*ours));
  if (!(finer >= 1 && finer < 30)) return std::nullopt;
  const cv::Matx22d shape = with_eigenvalues(
      (ours->t() * *ours).inv() + (theirs->t() * *theirs).inv(),
      [&](double value, double /*larger*/) { return pixel * std::sqrt(value / 2); });
  patch.across = x * shape(0, 0) + y * shape(1, 0);
  patch.down = x * shape(0, 1) + y * shape(1, 1);
  return patch;
}

std::vector<GroundPatch> lay_ground_patches(const GroundViewer& first, const GroundViewer& second,
                                            const Bounds& area, double pixel) {
  const cv::Mat& frame = first.pictures.frames[0];
  const int step = std::max(std::min(frame.cols, frame.rows) / 80, 6);
  std::vector<GroundPatch> all;
  for (int y = step / 2; y < frame.rows; y += step) {
    for (int x = step / 2; x < frame.cols; x += step) {
      const auto ray = first.camera.ray_of(first.pictures.to_camera(cv::Point(x, y)));
      const auto place = ray ? first.camera.place_of(*ray) : std::nullopt;
      if (!ray || !place || !area.contains({place->x, place->y})) continue;
      if (const auto patch = patch_along(*ray, first, second, pixel)) all.push_back(*patch);
    }
  }
  std::vector<GroundPatch> kept;
  const std::size_t count = std::min(all.size(), most_patches_in_overlap);
  kept.reserve(count);
  for (std::size_t i = 0; i < count; ++i) kept.push_back(all[i * all.size() / count]);
  return kept;
}

cv::Matx22d structure_tensor_of(const cv::Mat& picture) {
  cv::Mat x;
  cv::Mat y;
  cv::Sobel(picture, x, CV_32F, 1, 0, 3, 1.0 / 8);
  cv::Sobel(picture, y, CV_32F, 0, 1, 3, 1.0 / 8);
  return cv::Matx22d(x.dot(x), x.dot(y), x.dot(y), y.dot(y)) * (1.0 / picture.total());
}

/// Where the patch lies in the window, from its middle. Of places that fit alike, as along an edge
/// or in a chequerboard, it is the nearest.
std::optional<cv::Vec2d> shift_of(const cv::Mat& patch, const cv::Mat& window) {
  constexpr float least_correlation = 0.75F;
  cv::Mat1f scores;
  cv::matchTemplate(window, patch, scores, cv::TM_CCOEFF_NORMED);
  const int reach = scores.cols / 2;
  std::optional<cv::Point> best;
  double most = 0;
  for (int y = 1; y + 1 < scores.rows; ++y) {
    for (int x = 1; x + 1 < scores.cols; ++x) {
      const double score = scores(y, x) - 0.03 * std::hypot(x - reach, y - reach) / reach;
      if (scores(y, x) > least_correlation && score > most) best = {x, y}, most = score;
    }
  }
  if (!best) return std::nullopt;
  // Newton's step to the peak, damped along a ridge.
  const auto at = [&](int x, int y) -> double { return scores(best->y + y, best->x + x); };
  const double twist = (at(1, -1) + at(-1, 1) - at(1, 1) - at(-1, -1)) / 4;
  const cv::Matx22d bend(2 * at(0, 0) - at(1, 0) - at(-1, 0), twist, twist,
                         2 * at(0, 0) - at(0, 1) - at(0, -1));
  const cv::Vec2d step =
      with_eigenvalues(
          bend, [](double value, double larger) { return 1 / std::max(value, 0.1 * larger); }) *
      cv::Vec2d(at(1, 0) - at(-1, 0), at(0, 1) - at(0, -1)) * 0.5;
  if (!(cv::trace(bend) > 0 && cv::norm(step) < 1.2)) return std::nullopt;
  return cv::Vec2d(best->x - reach, best->y - reach) + step;
}

struct GroundFinding {
  bool has_detail = false;
  std::optional<GroundMatch> match;
};

GroundFinding seek_on_ground(const GroundPatch& patch, const std::array<int, 2>& cameras,
                             int reach) {
  constexpr double least_square_gradient = 0.5;
  const cv::Mat ours = patch.draw(0, ground_patch_radius);
  const cv::Mat theirs = patch.draw(1, ground_patch_radius + reach + 1);
  if (ours.empty() || theirs.empty()) return {};
  const cv::Matx22d structure = structure_tensor_of(ours);
  if (cv::trace(structure) < least_square_gradient) return {};
  const auto shift = shift_of(ours, theirs);
  if (!shift) return {true};
  const auto ray_at = [&](double x, double y) {
    return patch.ray_at(1, *shift + cv::Vec2d(x, y)).value_or(Double3{});
  };
  const Double3 ray = ray_at(0, 0);
  const auto slope = [&](const Double3& step) { return vec_of(step - ray * dot(step, ray)); };
  const cv::Vec3d x = slope(ray_at(0.5, 0) - ray_at(-0.5, 0));
  const cv::Vec3d y = slope(ray_at(0, 0.5) - ray_at(0, -0.5));
  const cv::Matx23d slopes(x[0], x[1], x[2], y[0], y[1], y[2]);
  // An edge says nothing of a shift along it.
  const cv::Matx22d firmness = with_eigenvalues(structure, [](double value, double larger) {
    return std::sqrt(std::max(value / larger - 0.03, 0.0));
  });
  const cv::Matx23d w = firmness * (slopes * slopes.t()).inv() * slopes;
  return {true, GroundMatch{cameras,
                            {patch.middle, ray},
                            {{{w(0, 0), w(0, 1), w(0, 2)}, {w(1, 0), w(1, 1), w(1, 2)}}}}};
}

}  // namespace

GroundMatches match_ground(const std::vector<Camera>& cameras, const std::vector<Footage>& inputs,
                           const kernels::Bounds& area, const GroundSearch& search) {
  std::vector<GroundViewer> viewers;
  viewers.reserve(cameras.size());
  for (const Camera& camera : cameras) viewers.emplace_back(camera, inputs[camera.input]);
  const int count = static_cast<int>(cameras.size());
  std::vector<std::vector<GroundFinding>> findings(cameras.size() * cameras.size());
  in_parallel(findings.size(), [&](int pair) {
    const int a = pair / count;
    const int b = pair % count;
    if (a == b || (search.only && a != *search.only && b != *search.only)) return;
    for (const GroundPatch& patch : lay_ground_patches(viewers[a], viewers[b], area, search.pixel))
      findings[pair].push_back(seek_on_ground(patch, {a, b}, search.reach));
  });
  GroundMatches found;
  for (int pair = 0; pair < count * count; ++pair) {
    for (const auto& [has_detail, match] : findings[pair]) {
      if (has_detail) ++found.tried[std::minmax(pair / count, pair % count)];
      if (match) found.matches.push_back(*match);
    }
  }
  return found;
}

double miss_of(const GroundMatch& match, const StandingCamera& first,
               const StandingCamera& second) {
  const auto place = first.place_of(match.rays[0]);
  if (!place) return HUGE_VAL;
  const Double3 miss = second.ray_to(*place) - match.rays[1];
  return std::hypot(dot(match.weights[0], miss), dot(match.weights[1], miss));
}

}  // namespace seamline::calibration
