#include "tools/calibrate/initial_guess.h"

#include <numeric>
#include <random>

#include "core/rig/pose.h"
#include "core/rig/rig_rules.h"
#include "tools/calibrate/pictures.h"

namespace seamline::calibration {
namespace {

using kernels::Axes;
using Rays = std::vector<Double3>;

/// Of a span: how far a match may be off, under a lens that is only roughly right.
constexpr double rough = 0.015;
constexpr std::size_t fewest_matches = 8;

/// A pixel that the lens does not reach gets a ray of no length.
Rays rays_of(const CameraModel& model, const std::vector<Match>& matches, Double2 Match::* end) {
  Rays rays;
  rays.reserve(matches.size());
  for (const Match& match : matches) {
    rays.push_back(unproject(model.lens(), match.*end).value_or(Double3{}));
  }
  return rays;
}

/// The second camera's axes in the first one's frame that bring the rays nearest together.
Axes best_rotation(const Rays& first, const Rays& second) {
  const auto column = [](const Double3& v) { return cv::Matx31d(v.x, v.y, v.z); };
  cv::Matx33d sum;
  for (std::size_t i = 0; i < first.size(); ++i) sum += column(second[i]) * column(first[i]).t();
  cv::Matx31d values;
  cv::Matx33d u;
  cv::Matx33d vt;
  cv::SVD::compute(sum, values, u, vt);
  const cv::Matx33d r = u * cv::Matx33d::diag({1, 1, cv::determinant(u * vt)}) * vt;
  return {{r(0, 0), r(0, 1), r(0, 2)}, {r(1, 0), r(1, 1), r(1, 2)}, {r(2, 0), r(2, 1), r(2, 2)}};
}

Axes frame_of(const Double3& a, const Double3& b) {
  const Double3 x = normalised(a + b);
  const Double3 y = normalised(a - b);
  return {x, y, cross(x, y)};
}

/// The most rays that one rotation brings within `tolerance` radians: RANSAC, from two at a time.
std::vector<int> consensus(const Rays& first, const Rays& second, double tolerance, int tries) {
  const double least_cosine = std::cos(tolerance);
  std::vector<int> best;
  std::vector<int> agreed;
  std::minstd_rand random(1);
  for (int round = 0; round < tries; ++round) {
    const std::size_t i = random() % first.size();
    const std::size_t j = random() % first.size();
    const double apart = angle_between(first[i], first[j]);
    if (apart < 2 * tolerance ||
        std::abs(apart - angle_between(second[i], second[j])) > tolerance) {
      continue;
    }
    const Axes one = frame_of(first[i], first[j]);
    const Axes other = frame_of(second[i], second[j]);
    agreed.clear();
    for (int k = 0; k < std::ssize(first); ++k) {
      if (dot(one.to_local(first[k]), other.to_local(second[k])) > least_cosine)
        agreed.push_back(k);
    }
    if (agreed.size() > best.size()) best.swap(agreed);
  }
  return best;
}

/// A camera with each of the lenses that it may have.
struct Candidates {
  std::vector<CameraModel> models;
  double span = 0;
  bool circular = false;
};

Link link_pair(const Candidates& first, const Candidates& second,
               const std::vector<Match>& matches) {
  if (matches.size() < fewest_matches) return {};
  std::vector<Rays> own;
  std::vector<Rays> other;
  own.reserve(first.models.size());
  other.reserve(second.models.size());
  for (const CameraModel& model : first.models)
    own.push_back(rays_of(model, matches, &Match::first));
  for (const CameraModel& model : second.models) {
    other.push_back(rays_of(model, matches, &Match::second));
  }
  Link link;
  const auto attempt = [&](int i, int j, int tries, double to_beat) {
    const double tolerance = rough * std::min(first.span / first.models[i].pixels_per_radian(),
                                              second.span / second.models[j].pixels_per_radian());
    const std::vector<int> agreed = consensus(own[i], other[j], tolerance, tries);
    if (agreed.size() <= link.matches.size() || static_cast<double>(agreed.size()) < to_beat)
      return;
    link = {{}, {i, j}};
    for (const int k : agreed) link.matches.push_back(matches[k]);
  };
  // Cameras of a rig mostly have one make of lens, and unlike ones must explain much more.
  if (own.size() == other.size() && first.circular == second.circular) {
    for (int i = 0; i < std::ssize(own); ++i)
      attempt(i, i, own.size() > 1 ? 600 : 5000, fewest_matches);
  }
  const double to_beat = 1.6 * static_cast<double>(std::max(link.matches.size(), fewest_matches));
  for (int i = 0; i < std::ssize(own) && to_beat <= static_cast<double>(matches.size()); ++i) {
    for (int j = 0; j < std::ssize(other); ++j) attempt(i, j, 100, to_beat);
  }
  return link;
}

Pair ordered(const Pair& step) { return std::minmax(step.first, step.second); }

/// Turns each camera from the one that it is linked to.
void chain(std::vector<Camera>& cameras, const std::vector<Pair>& tree, const Links& links) {
  const Geometry geometry(cameras);
  for (const auto& [from, to] : tree) {
    const std::vector<Match>& matches = links.at(ordered({from, to})).matches;
    const Rays reached =
        rays_of(geometry[from], matches, from < to ? &Match::first : &Match::second);
    const Rays next = rays_of(geometry[to], matches, from < to ? &Match::second : &Match::first);
    cameras[to].rotation =
        rotation_of(to_world(axes_of(cameras[from].rotation), best_rotation(reached, next)));
  }
}

/// Low where the links meet, those that close a ring among them.
double misfit(const std::vector<Camera>& cameras, const Links& links) {
  const Geometry geometry(cameras);
  double sum = 0;
  for (const auto& [pair, link] : links) {
    const Camera& camera = cameras[pair.second];
    const double span = span_of(camera) * working_scale(camera.width, camera.height);
    const double weight = 1 / std::sqrt(static_cast<double>(link.matches.size()));
    for (const Match& match : link.matches) {
      sum += weight * std::log(0.002 + std::min(geometry.residual(pair, match) / span, 0.3));
    }
  }
  return sum;
}

}  // namespace

LensChoices lens_choices(const Camera& camera, const std::string& model, double fov) {
  struct Range {
    std::string model;
    double widest;  ///< Degrees across the span.
    double narrowest;
  };
  const bool circular = is_circular(camera);
  const double span = span_of(camera);
  const Double2 middle = middle_of(camera);
  LensChoices choices;
  for (const Range& range :
       {Range{"rectilinear", 130, 15}, Range{"equidistant", 270, circular ? 140.0 : 65.0}}) {
    const bool flat = range.model == "rectilinear";
    if (model.empty() ? flat && (circular || fov > 150) : model != range.model) continue;
    const auto focal_for = [&](double degrees, double across) {
      return across / 2 / radius_at(lens_model_named(range.model), kernels::radians(degrees) / 2);
    };
    // Makers round their figures up, and often give the diagonal's.
    const double hinted = fov > 0 ? focal_for(fov, circular ? span : camera.width) : 0;
    const double shortest = fov > 0 ? hinted / 1.2 : focal_for(range.widest, span);
    const double longest = fov > 0 ? hinted * 1.3 : focal_for(range.narrowest, span);
    constexpr int steps = 28;
    for (int i = 0; i <= steps; ++i) {
      const double focal = shortest * std::pow(longest / shortest, 1.0 * i / steps);
      choices.push_back({range.model, {focal, focal}, {middle.x, middle.y}});
    }
  }
  return choices;
}

Links link_pairs(const std::vector<Camera>& cameras, const std::vector<LensChoices>& choices,
                 const Matches& matches) {
  std::vector<Candidates> candidates;
  for (Camera camera : cameras) {
    const LensChoices& lenses = choices[candidates.size()];
    Candidates& own = candidates.emplace_back(Candidates{{}, span_of(camera), is_circular(camera)});
    for (const Lens& lens : lenses) {
      camera.lens = lens;
      own.models.emplace_back(camera);
    }
  }
  Links links;
  for (const auto& entry : matches) links[entry.first];
  in_parallel(links.size(), [&](int i) {
    auto& [pair, link] = *std::next(links.begin(), i);
    link = link_pair(candidates[pair.first], candidates[pair.second], matches.at(pair));
  });
  std::erase_if(links, [](const auto& entry) { return entry.second.matches.empty(); });
  return links;
}

std::vector<std::vector<int>> groups_of(int camera_count, const std::vector<Pair>& pairs) {
  std::vector<int> leaders(camera_count);
  std::iota(leaders.begin(), leaders.end(), 0);
  for (const auto& [first, second] : pairs) {
    const Pair joined = ordered({leaders[first], leaders[second]});
    std::ranges::replace(leaders, joined.second, joined.first);
  }
  std::vector<std::vector<int>> groups(camera_count);
  for (int i = 0; i < camera_count; ++i) groups[leaders[i]].push_back(i);
  std::erase_if(groups, [](const auto& group) { return group.empty(); });
  return groups;
}

std::vector<Pair> strongest_tree(int camera_count, const Links& links) {
  std::vector<bool> reached(camera_count);
  reached[0] = true;
  std::vector<Pair> tree;
  while (true) {
    Pair best;
    std::size_t most = 0;
    for (const auto& [pair, link] : links) {
      if (reached[pair.first] == reached[pair.second] || link.matches.size() <= most) continue;
      most = link.matches.size();
      best = reached[pair.first] ? pair : Pair{pair.second, pair.first};
    }
    if (most == 0) return tree;
    reached[best.second] = true;
    tree.push_back(best);
  }
}

std::vector<Estimate> lay_out(const std::vector<Camera>& cameras,
                              const std::vector<LensChoices>& choices, const Links& links) {
  const int count = static_cast<int>(cameras.size());
  const std::vector<Pair> tree = strongest_tree(count, links);
  // The cameras of camera 0's make try each lens together. The rest have what their links chose.
  std::vector<int> lens_groups(count);
  std::vector<std::optional<int>> fixed(count);
  for (const auto& [from, to] : tree) {
    const auto [first, second] = links.at(ordered({from, to})).choices;
    const bool alike = first == second && is_circular(cameras[from]) == is_circular(cameras[to]) &&
                       choices[from].size() == choices[to].size();
    const bool same_size =
        cameras[from].width == cameras[to].width && cameras[from].height == cameras[to].height;
    lens_groups[to] = alike && same_size ? lens_groups[from] : to;
    fixed[to] = alike ? fixed[from] : from < to ? second : first;
  }

  std::map<std::string, std::pair<double, Estimate>> best;
  for (int choice = 0; choice < std::ssize(choices[0]); ++choice) {
    Estimate estimate{cameras, {}, lens_groups};
    for (int i = 0; i < count; ++i) {
      estimate.expected.push_back(estimate.cameras[i].lens = choices[i][fixed[i].value_or(choice)]);
    }
    chain(estimate.cameras, tree, links);
    const double found = misfit(estimate.cameras, links);
    auto& held = best.try_emplace(choices[0][choice].model, found, estimate).first->second;
    if (found < held.first) held = {found, estimate};
  }
  std::vector<Estimate> estimates;
  estimates.reserve(best.size());
  for (const auto& [model, entry] : best) estimates.push_back(entry.second);
  return estimates;
}

}  // namespace seamline::calibration
