// Bundle adjustment. The derivatives are differences of CameraModel's own results, so that every
// lens model can be adjusted, and none is written twice.
#include "tools/calibrate/bundle_adjustment.h"

#include <ceres/cost_function.h>
#include <ceres/crs_matrix.h>
#include <ceres/evaluation_callback.h>
#include <ceres/loss_function.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <opencv2/core.hpp>

#include "core/rig/pose.h"

namespace seamline::calibration {
namespace {

/// How a camera differs from where it started and from its expected lens: a turn in radians, the
/// focal length's logarithm, the centre in spans, PTLens's b and c, and rim_shape().
enum Term { turn_x, turn_y, turn_z, focal, centre_x, centre_y, ptlens_b, ptlens_c, rim, terms };
using Change = std::array<double, terms>;

/// PTLens's a, b and c for a curve that bends the edge of a picture, and all but leaves the rest:
/// x (x - 0.2) (x - 0.6) (x - 0.85), where x is 1 at half the span. Fisheyes squeeze their rims so.
std::array<double, 3> rim_shape(const Camera& camera) {
  const double own = camera.lens.ptlens_radius;
  const double x = (own > 0 ? 2 * own : std::min(camera.width, camera.height)) / span_of(camera);
  return {x * x * x, -1.65 * x * x, 0.8 * x};
}

/// How far each term is likely to go; 0 holds it.
Change spread_of_group(const Camera& camera, FreeParameters free_parameters) {
  if (free_parameters == FreeParameters::rotations) return {};
  if (free_parameters == FreeParameters::focal_lengths) return {0, 0, 0, 0.5};
  // A circle shows where its centre is.
  if (is_circular(camera)) return {0, 0, 0, 0.5, 0.003, 0.003, 0.03, 0.004, 0.5};
  return {0, 0, 0, 0.5, 0.04, 0.04, 0.04, 0.004, 0.02};
}

Change spread_of_camera(FreeParameters free_parameters, bool turns) {
  const double turn = turns ? 10 : 0;
  if (free_parameters != FreeParameters::lenses) return {turn, turn, turn};
  return {turn, turn, turn, 0.01, 0.01, 0.01};
}

struct Block {
  Change values{};
  Change spread{};
};

/// The unknowns, and the cameras that they make.
class Unknowns : public ceres::EvaluationCallback {
 public:
  static constexpr double nudge = 1e-6;

  /// A camera as it is, and with each term nudged that is free.
  struct Models {
    CameraModel plain;
    std::array<std::optional<CameraModel>, terms> nudged;
  };

  Unknowns(const Estimate& start, FreeParameters free_parameters)
      : start_(start), own(start.cameras.size()) {
    for (int i = 0; i < std::ssize(own); ++i) {
      const double share = 1.0 / std::ranges::count(start.lens_groups, start.lens_groups[i]);
      Block& make = group_of(i);
      make.spread = spread_of_group(start.cameras[i], free_parameters);
      if (!start.distorts) std::fill(make.spread.begin() + ptlens_b, make.spread.end(), 0);
      for (int term = focal; term < terms; ++term) {
        if (make.spread[term] > 0) make.values[term] += share * change_so_far(i)[term];
      }
    }
    for (int i = 0; i < std::ssize(own); ++i) {
      own[i].spread = spread_of_camera(free_parameters, i > 0);
      for (int term = focal; term < terms; ++term) {
        if (own[i].spread[term] == 0) continue;
        own[i].values[term] = change_so_far(i)[term] - group_of(i).values[term];
      }
    }
  }

  Block& group_of(int camera) { return lens_groups[start_.lens_groups[camera]]; }

  Camera camera(int i, int nudged_term = terms) {
    Change change{};
    for (int term = 0; term < terms; ++term) {
      change[term] =
          own[i].values[term] + group_of(i).values[term] + (term == nudged_term ? nudge : 0);
    }
    Camera camera = start_.cameras[i];
    camera.rotation = rotation_of(to_world(
        axes_of(camera.rotation), turned_about({change[turn_x], change[turn_y], change[turn_z]})));
    Lens& lens = camera.lens = start_.expected[i];
    lens.focal = {lens.focal.x * std::exp(change[focal]), lens.focal.y * std::exp(change[focal])};
    lens.centre.x += change[centre_x] * span_of(camera);
    lens.centre.y += change[centre_y] * span_of(camera);
    const auto [a, b, c] = rim_shape(camera);
    lens.ptlens[0] += a * change[rim];
    lens.ptlens[1] += b * change[rim] + change[ptlens_b];
    lens.ptlens[2] += c * change[rim] + change[ptlens_c];
    return camera;
  }

  void PrepareForEvaluation(bool with_derivatives, bool /*is_new*/) override {
    models.clear();
    for (int i = 0; i < std::ssize(own); ++i) {
      models.push_back({CameraModel(camera(i))});
      for (int term = 0; term < terms && with_derivatives; ++term) {
        if (own[i].spread[term] + group_of(i).spread[term] == 0) continue;
        models[i].nudged[term].emplace(camera(i, term));
      }
    }
  }

 private:
  [[nodiscard]] Change change_so_far(int i) const {
    const Lens& now = start_.cameras[i].lens;
    const Lens& expected = start_.expected[i];
    Change change{0, 0, 0, std::log(now.focal.x / expected.focal.x)};
    change[centre_x] = (now.centre.x - expected.centre.x) / span_of(start_.cameras[i]);
    change[centre_y] = (now.centre.y - expected.centre.y) / span_of(start_.cameras[i]);
    const auto [a, b, c] = rim_shape(start_.cameras[i]);
    change[rim] = (now.ptlens[0] - expected.ptlens[0]) / a;
    change[ptlens_b] = now.ptlens[1] - expected.ptlens[1] - b * change[rim];
    change[ptlens_c] = now.ptlens[2] - expected.ptlens[2] - c * change[rim];
    return change;
  }

  const Estimate& start_;

 public:
  std::vector<Block> own;
  std::map<int, Block> lens_groups;
  std::vector<Models> models;
};

/// Pulls a block towards no change.
class Expectation : public ceres::CostFunction {
 public:
  explicit Expectation(const Change& spread) : spread_(spread) {
    set_num_residuals(terms);
    mutable_parameter_block_sizes()->push_back(terms);
  }

  bool Evaluate(const double* const* values, double* residuals, double** slopes) const override {
    double* const slope = slopes != nullptr ? slopes[0] : nullptr;
    if (slope != nullptr) std::fill_n(slope, terms * terms, 0);
    for (int term = 0; term < terms; ++term) {
      const double stiffness = spread_[term] > 0 ? 1 / spread_[term] : 1;
      residuals[term] = values[0][term] * stiffness;
      if (slope != nullptr) slope[term * terms + term] = stiffness;
    }
    return true;
  }

 private:
  Change spread_;
};

/// How far from its pixel in one camera a point lands that comes from its pixel in another.
class ReprojectionError : public ceres::CostFunction {
 public:
  struct End {
    int camera;
    Double2 pixel;
    std::optional<cv::Matx22d> weight;
  };

  ReprojectionError(Unknowns& unknowns, const End& from, const End& to, const Camera& target)
      : unknowns_(unknowns),
        from_(from),
        to_(to),
        weight_(
            to.weight.value_or(cv::Matx22d::eye() * working_scale(target.width, target.height))) {
    uses_ = {{&unknowns.own[from.camera], true, false},
             {&unknowns.own[to.camera], false, true},
             {&unknowns.group_of(from.camera), true, false}};
    if (Block* make = &unknowns.group_of(to.camera); make == uses_.back().block) {
      uses_.back().moves_to = true;
    } else {
      uses_.push_back({make, false, true});
    }
    set_num_residuals(2);
    mutable_parameter_block_sizes()->assign(uses_.size(), terms);
  }

  [[nodiscard]] std::vector<double*> blocks() const {
    std::vector<double*> blocks;
    blocks.reserve(uses_.size());
    for (const Use& use : uses_) blocks.push_back(use.block->values.data());
    return blocks;
  }

  bool Evaluate(const double* const* /*values*/, double* residuals,
                double** slopes) const override {
    const auto& from = unknowns_.models[from_.camera];
    const auto& to = unknowns_.models[to_.camera];
    const auto direction = from.plain.direction_of(from_.pixel);
    const auto landing = land(direction, to.plain);
    const Double2 residual =
        landing ? weighted(*landing - to_.pixel) : Double2{Geometry::far_off, 0};
    residuals[0] = residual.x;
    residuals[1] = residual.y;

    const auto slope_to = [&](const std::optional<Double2>& moved) {
      return landing && moved ? weighted(*moved - *landing) * (1 / Unknowns::nudge) : Double2{0, 0};
    };
    for (int term = 0; term < terms && slopes != nullptr; ++term) {
      Double2 by_from{0, 0};
      Double2 by_to{0, 0};
      if (const auto& model = from.nudged[term]) {
        by_from = slope_to(land(model->direction_of(from_.pixel), to.plain));
      }
      if (const auto& model = to.nudged[term]) by_to = slope_to(land(direction, *model));
      for (std::size_t i = 0; i < uses_.size(); ++i) {
        const auto& [block, moves_from, moves_to] = uses_[i];
        const bool is_free = block->spread[term] > 0;
        const Double2 slope =
            by_from * (is_free && moves_from ? 1 : 0) + by_to * (is_free && moves_to ? 1 : 0);
        slopes[i][term] = slope.x;
        slopes[i][terms + term] = slope.y;
      }
    }
    return true;
  }

 private:
  struct Use {
    Block* block;
    bool moves_from;
    bool moves_to;
  };

  static std::optional<Double2> land(const std::optional<Double3>& ray, const CameraModel& model) {
    return ray ? model.pixel_of(*ray) : std::nullopt;
  }

  [[nodiscard]] Double2 weighted(const Double2& miss) const {
    const cv::Vec2d result = weight_ * cv::Vec2d(miss.x, miss.y);
    return {result[0], result[1]};
  }

  const Unknowns& unknowns_;
  End from_;
  End to_;
  cv::Matx22d weight_;
  std::vector<Use> uses_;
};

std::vector<Camera> cameras_of(Unknowns& unknowns) {
  std::vector<Camera> cameras;
  cameras.reserve(unknowns.own.size());
  for (int i = 0; i < std::ssize(unknowns.own); ++i) cameras.push_back(unknowns.camera(i));
  return cameras;
}

ceres::Problem problem_of(Unknowns& unknowns, const Matches& matches, double tolerance) {
  // Neighbouring matches share their errors, such as parallax, so a pair's count for only so many
  // against the expectations.
  constexpr double most_independent = 60;
  // Weights allow for parallax already.
  constexpr double most_independent_weighted = 120;
  constexpr std::size_t most_used = 400;
  ceres::Problem::Options with_models;
  with_models.evaluation_callback = &unknowns;
  ceres::Problem problem(with_models);
  const auto expect = [&](Block& block) {
    problem.AddResidualBlock(new Expectation(block.spread), nullptr, block.values.data());
  };
  for (Block& block : unknowns.own) expect(block);
  for (auto& [make, block] : unknowns.lens_groups) expect(block);

  const std::vector<Camera> cameras = cameras_of(unknowns);
  for (const auto& [pair, points] : matches) {
    const std::size_t used = std::min(points.size(), most_used);
    if (used == 0) continue;
    const double independent =
        points[0].second_weight ? most_independent_weighted : most_independent;
    auto* loss = new ceres::ScaledLoss(
        new ceres::CauchyLoss(tolerance),
        std::min(1.0, independent / used) * 4 / (tolerance * tolerance), ceres::TAKE_OWNERSHIP);
    for (std::size_t i = 0; i < used; ++i) {
      const Match& match = points[i * points.size() / used];
      ReprojectionError::End from{pair.first, match.first, match.first_weight};
      ReprojectionError::End to{pair.second, match.second, match.second_weight};
      // Measured in one camera alone, the misses would shrink with its picture.
      if (i % 2 == 1) std::swap(from, to);
      auto* residual = new ReprojectionError(unknowns, from, to, cameras[to.camera]);
      problem.AddResidualBlock(residual, loss, residual->blocks());
    }
  }
  return problem;
}

/// Dense, with a column for each unknown.
cv::Mat1d jacobian_of(ceres::Problem& problem,
                      const std::vector<ceres::ResidualBlockId>& residuals) {
  ceres::Problem::EvaluateOptions options;
  problem.GetParameterBlocks(&options.parameter_blocks);
  options.residual_blocks = residuals;
  ceres::CRSMatrix sparse;
  problem.Evaluate(options, nullptr, nullptr, nullptr, &sparse);
  cv::Mat1d dense = cv::Mat1d::zeros(sparse.num_rows, sparse.num_cols);
  for (int row = 0; row < sparse.num_rows; ++row) {
    for (int i = sparse.rows[row]; i < sparse.rows[row + 1]; ++i)
      dense(row, sparse.cols[i]) = sparse.values[i];
  }
  return dense;
}

void solve(Unknowns& unknowns, const Matches& matches, double tolerance) {
  ceres::Problem problem = problem_of(unknowns, matches, tolerance);
  ceres::Solver::Options options;
  options.max_num_iterations = 30;
  options.function_tolerance = 1e-4;
  options.initial_trust_region_radius = 1e6;
  options.logging_type = ceres::SILENT;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
}

}  // namespace

void adjust(Estimate& estimate, const Matches& matches, FreeParameters free_parameters,
            double tolerance) {
  Unknowns unknowns(estimate, free_parameters);
  // The loss tightens as the fit improves.
  double last = INFINITY;
  for (int round = 0; round < 5; ++round) {
    const double next =
        std::max(tolerance, 2 * Geometry(cameras_of(unknowns)).median_residual(matches));
    if (next > 0.7 * last) break;
    solve(unknowns, matches, last = next);
  }
  estimate.cameras = cameras_of(unknowns);
}

// Linear propagation of errors: a probe with the Jacobian P has the covariance P (J' J)^-1 P'.
double worst_deviation(const Estimate& estimate, const Matches& matches,
                       FreeParameters free_parameters, double tolerance, const Matches& probes) {
  Unknowns unknowns(estimate, free_parameters);
  ceres::Problem problem = problem_of(unknowns, matches, tolerance);
  std::vector<ceres::ResidualBlockId> all;
  problem.GetResidualBlocks(&all);
  const cv::Mat1d fitted = jacobian_of(problem, all);
  const cv::Mat1d covariance = cv::Mat1d(fitted.t() * fitted).inv(cv::DECOMP_SVD);
  double worst = 0;
  for (const auto& [pair, points] : probes) {
    for (const Match& match : points) {
      auto* residual = new ReprojectionError(
          unknowns, {pair.first, match.first, match.first_weight},
          {pair.second, match.second, match.second_weight}, estimate.cameras[pair.second]);
      const cv::Mat1d probe =
          jacobian_of(problem, {problem.AddResidualBlock(residual, nullptr, residual->blocks())});
      worst = std::max(worst, cv::trace(probe * covariance * probe.t())[0]);
    }
  }
  return std::sqrt(worst);
}

}  // namespace seamline::calibration
