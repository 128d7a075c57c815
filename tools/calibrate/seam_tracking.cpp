// Tiles of the seam's band are found by masked normalised cross-correlation, so that a tile may
// hang over a rim or a frame's edge, and refined by Lucas and Kanade's method. Each keeps its
// information matrix H = sum(grad a grad b') / variance: a lone edge then counts only across
// itself.
#include "tools/calibrate/seam_tracking.h"

#include "tools/calibrate/eigenvalues.h"

namespace seamline::calibration {
namespace {

constexpr double tile_degrees = 5.6;
constexpr int least_tile_side = 20;
/// Rows of tiles to each side of the seam's own. Farther ones would bend the lens to fit where
/// nothing is stitched.
constexpr int outer_tile_rows = 2;
constexpr double reach_along_degrees = 1.5;
constexpr double reach_across_degrees = 2.5;
/// Neighbouring pixels share their noise, after interpolation and smoothing.
constexpr double pixels_per_sample = 10;
constexpr double least_samples = 12;
constexpr double least_correlation = 0.45;
/// Fisher's z of the correlation, in standard deviations: noise passes it in one search of 100.
constexpr double least_significance = 4;

/// A camera's band, with a border that is not shown.
struct Detail {
  cv::Mat1f contrast;
  cv::Mat1f shown;
};

/// In the band's pixels.
struct Shift {
  cv::Point2d at;
  cv::Point2d by;
  cv::Matx22d information;
  cv::Rect2d tile{};
  double likeness = 0;
};

Detail detail_of(const Strip& strip, int side, int border) {
  Detail detail{contrast_along_rows(strip, side | 1), {}};
  // Smoothing and gradients reach over the mask's edge.
  cv::erode(strip.shown, detail.shown, {});
  for (cv::Mat1f* plane : {&detail.contrast, &detail.shown}) {
    cv::copyMakeBorder(*plane, *plane, border, border, 0, 0, cv::BORDER_CONSTANT, 0);
  }
  return detail;
}

/// The whole pixels by which a tile has moved, if it is clearly there.
std::optional<cv::Point> seek(const Detail& first, const Detail& second, const cv::Rect& tile,
                              const cv::Point& reach) {
  const cv::Rect around(tile.tl() - reach, tile.br() + reach);
  const cv::Mat1f own_shown = first.shown(tile);
  const cv::Mat1f other_shown = second.shown(around);
  constexpr double fewest = least_samples * pixels_per_sample;
  if (cv::sum(own_shown)[0] < fewest || cv::sum(other_shown)[0] < fewest) return std::nullopt;
  const cv::Mat1f own = first.contrast(tile).mul(own_shown);
  const cv::Mat1f other = second.contrast(around).mul(other_shown);
  const auto correlated = [](const cv::Mat& picture, const cv::Mat& pattern) {
    cv::Mat1f sums;
    cv::matchTemplate(picture, pattern, sums, cv::TM_CCORR);
    return sums;
  };
  const cv::Mat1f products = correlated(other, own);
  const cv::Mat1f own_energy = correlated(other_shown, own.mul(own));
  const cv::Mat1f other_energy = correlated(other.mul(other), own_shown);
  const cv::Mat1f counts = correlated(other_shown, own_shown);

  const auto correlation_at = [&](const cv::Point& at) {
    return counts(at) < fewest
               ? 0
               : products(at) / std::sqrt(std::abs(own_energy(at) * other_energy(at)) + 1e-8);
  };
  const auto significance_at = [&](const cv::Point& at) {
    return std::atanh(std::min(correlation_at(at), 0.999)) *
           std::sqrt(std::max(counts(at) / pixels_per_sample - 3, 0.0));
  };

  std::optional<cv::Point> best;
  double highest = least_correlation;
  for (int y = 0; y < products.rows; ++y) {
    for (int x = 0; x < products.cols; ++x) {
      // Along an edge all places are alike, and the nearest wins.
      const cv::Point shift = cv::Point(x, y) - reach;
      const double score = correlation_at({x, y}) - 0.03 * cv::norm(shift) / reach.y;
      if (score <= highest || significance_at({x, y}) < least_significance) continue;
      highest = score;
      best = shift;
    }
  }
  if (best && (std::abs(best->x) == reach.x || std::abs(best->y) == reach.y)) return std::nullopt;
  return best;
}

/// A tile's contrast and its gradient where `shown` is 1, scaled to a length of 1.
struct Patch {
  Patch(const cv::Mat1f& contrast, const cv::Point2f& middle, const cv::Mat1f& shown) {
    cv::Mat1f wider;
    cv::getRectSubPix(contrast, shown.size() + cv::Size(2, 2), middle, wider);
    const auto moved = [&](int x, int y) { return wider({{1 + x, 1 + y}, shown.size()}); };
    const double scale = 1 / (cv::norm(moved(0, 0).mul(shown)) + 1e-9);
    values = moved(0, 0).mul(shown, scale);
    slopes = {cv::Mat1f(cv::Mat1f(moved(1, 0) - moved(-1, 0)).mul(shown, scale / 2)),
              cv::Mat1f(cv::Mat1f(moved(0, 1) - moved(0, -1)).mul(shown, scale / 2))};
  }

  cv::Mat1f values;
  std::array<cv::Mat1f, 2> slopes;
};

/// The mean square of a patch's gradient along one axis that the other patch lacks.
double gradient_noise(const Patch& a, const Patch& b) {
  return (cv::norm(a.slopes[0], b.slopes[0], cv::NORM_L2SQR) +
          cv::norm(a.slopes[1], b.slopes[1], cv::NORM_L2SQR)) /
         4;
}

/// The structure tensor of what two patches share, less what their noise may give by chance.
cv::Matx22d shared_structure(const Patch& a, const Patch& b, double chance) {
  const double mixed = (a.slopes[0].dot(b.slopes[1]) + a.slopes[1].dot(b.slopes[0])) / 2;
  return with_eigenvalues(
      {a.slopes[0].dot(b.slopes[0]), mixed, mixed, a.slopes[1].dot(b.slopes[1])},
      [&](double value, double /*larger*/) { return std::max(value - chance, 1e-6); });
}

std::optional<Shift> refine(const Detail& first, const Detail& second, const cv::Rect& tile,
                            const cv::Point& whole) {
  const cv::Mat1f shown = first.shown(tile).mul(second.shown(tile + whole));
  const double samples = cv::sum(shown)[0] / pixels_per_sample;
  const cv::Point2d middle = cv::Point2d(tile.tl() + tile.br() - cv::Point(1, 1)) / 2;
  const Patch own(first.contrast, middle, shown);
  const cv::Moments detail =
      cv::moments(own.slopes[0].mul(own.slopes[0]) + own.slopes[1].mul(own.slopes[1]));
  Shift shift{
      cv::Point2d(tile.tl()) + cv::Point2d(detail.m10, detail.m01) / detail.m00, whole, {}, tile};
  for (int round = 0; round < 6; ++round) {
    const Patch other(second.contrast, middle + shift.by, shown);
    const cv::Mat1f excess = own.values - other.values;
    const double noise = gradient_noise(own, other);
    const cv::Matx22d structure = shared_structure(own, other, noise / std::sqrt(samples));
    // The gradients' own noise adds to the shift's, most of all where they are weak.
    shift.information = with_eigenvalues(structure,
                                         [&](double value, double /*larger*/) {
                                           return value * value / (value + noise / 2);
                                         }) *
                        (samples / (excess.dot(excess) + 1e-3));
    // With patches of length 1, the correlation is 1 - |excess|^2 / 2.
    shift.likeness = -samples / 2 * std::log(1.001 - std::pow(1 - excess.dot(excess) / 2, 2));
    const cv::Vec2d pull((own.slopes[0].dot(excess) + other.slopes[0].dot(excess)) / 2,
                         (own.slopes[1].dot(excess) + other.slopes[1].dot(excess)) / 2);
    const cv::Matx22d damped = structure + cv::Matx22d::eye() * (0.05 * cv::trace(structure));
    const cv::Vec2d step = damped.solve(pull, cv::DECOMP_LU);
    shift.by += cv::Point2d(step);
    if (!(cv::norm(shift.by - cv::Point2d(whole)) < 2)) return std::nullopt;
    if (cv::norm(step) < 0.01) break;
  }
  return shift;
}

Strip halved(const Strip& strip) {
  Strip half;
  cv::resize(strip.light, half.light, {}, 0.5, 0.5, cv::INTER_AREA);
  cv::resize(strip.shown, half.shown, {}, 0.5, 0.5, cv::INTER_AREA);
  cv::threshold(half.shown, half.shown, 0.6, 1, cv::THRESH_BINARY);
  return half;
}

/// The strips are the band's, `shrink` times smaller.
std::vector<Shift> track_strips(const SeamBand& band, const std::array<Strip, 2>& strips,
                                int shrink, double phase) {
  const double degree = band.pixels_per_degree() / shrink;
  const int side = std::max(least_tile_side, cvRound(tile_degrees * degree));
  const cv::Point reach(cvCeil(reach_along_degrees * degree) + 1,
                        cvCeil(reach_across_degrees * degree) + 1);
  const int border = (outer_tile_rows + 1) * side + reach.y;
  const Detail first = detail_of(strips[0], side, border);
  const Detail second = detail_of(strips[1], side, border);
  const auto to_band = [&](const cv::Point2d& point) {
    return (point + cv::Point2d(0.5, 0.5 - border)) * shrink - cv::Point2d(0.5, 0.5);
  };
  const int outer_rows = outer_tile_rows / shrink;
  const int tile_rows = 2 * outer_rows + 1;
  const int tile_columns = band.columns() / shrink / side;
  std::vector<std::optional<Shift>> found(tile_rows * tile_columns);
  in_parallel(found.size(), [&](int i) {
    const int column = i / tile_rows;
    const double left = SeamBand::margin + (column + phase - 0.5) * band.columns() / tile_columns;
    const int middle = border + band.seam_row() / shrink + (i % tile_rows - outer_rows) * side;
    const cv::Rect tile(cvRound(left / shrink) - side / 2, middle - side / 2, side, side);
    if (const auto whole = seek(first, second, tile, reach))
      found[i] = refine(first, second, tile, *whole);
  });
  std::vector<Shift> shifts;
  for (const std::optional<Shift>& shift : found) {
    if (!shift) continue;
    shifts.push_back({to_band(shift->at),
                      shift->by * shrink,
                      shift->information * (1.0 / (shrink * shrink)),
                      {to_band(shift->tile.tl()), to_band(shift->tile.br())},
                      shift->likeness});
  }
  return shifts;
}

/// Where detail is faint or soft, a tile of twice the size tells more than the small ones in it.
/// Adds the likeness of both sizes to `likeness`.
std::vector<Shift> track_frame(const SeamBand& band, const SeamSearch& search, int frame,
                               double& likeness) {
  // Each frame of a still scene adds other tiles.
  const double phase = 1.0 * frame / search.frames;
  const std::array strips{band.draw(0, frame), band.draw(1, frame)};
  std::vector<Shift> shifts = track_strips(band, strips, 1, phase);
  std::vector<Shift> large = track_strips(band, {halved(strips[0]), halved(strips[1])}, 2, phase);
  for (const auto* found : {&shifts, &large}) {
    for (const Shift& shift : *found) likeness += shift.likeness;
  }
  std::erase_if(large, [&](const Shift& shift) {
    cv::Matx22d small;
    for (const Shift& other : shifts) {
      if (shift.tile.contains(other.at)) small += other.information;
    }
    return cv::determinant(small) > cv::determinant(shift.information);
  });
  std::erase_if(shifts, [&](const Shift& shift) {
    return std::ranges::any_of(large,
                               [&](const Shift& other) { return other.tile.contains(shift.at); });
  });
  shifts.insert(shifts.end(), large.begin(), large.end());
  return shifts;
}

/// The least standard deviation, in degrees, that explains the shifts along an axis together with
/// their own noise. Empty if too few are well measured.
std::optional<double> scatter_of(const std::vector<Shift>& shifts, int axis, double degree) {
  constexpr double well_measured_degrees = 0.3;
  constexpr std::size_t fewest = 5;
  constexpr double median_in_deviations = 0.675;
  constexpr double least_degrees = 0.015;
  std::vector<double> variances;
  for (const Shift& shift : shifts) {
    const double noise = shift.information.inv()(axis, axis) / (degree * degree);
    const double size = (axis == 0 ? shift.by.x : shift.by.y) / degree;
    if (std::sqrt(noise) > well_measured_degrees) continue;
    variances.push_back(std::pow(size / median_in_deviations, 2) - noise);
  }
  if (variances.size() < fewest) return std::nullopt;
  return std::sqrt(std::max(median_of(variances), least_degrees * least_degrees));
}

}  // namespace

SeamMatches track_seam(const SeamBand& band, const SeamSearch& search) {
  std::vector<Shift> shifts;
  double likeness = 0;
  for (int frame = 0; frame < search.frames; ++frame) {
    std::ranges::copy(track_frame(band, search, frame, likeness), std::back_inserter(shifts));
  }
  const double degree = band.pixels_per_degree();
  std::erase_if(shifts, [&](const Shift& shift) {
    return std::abs(shift.at.y - band.seam_row()) > search.half_width_degrees * degree;
  });
  SeamMatches seam{{}, scatter_of(shifts, 0, degree), scatter_of(shifts, 1, degree), likeness};
  const auto variance = [&](const std::optional<double>& degrees) {
    constexpr double usual_degrees = 0.3;
    return std::pow(degrees.value_or(usual_degrees) * degree, 2);
  };
  const cv::Matx22d scatter =
      cv::Matx22d::diag({variance(seam.scatter_along), variance(seam.scatter_across)});
  for (const Shift& shift : shifts) {
    const cv::Point2d there = shift.at + shift.by;
    const cv::Matx22d whitening =
        with_eigenvalues(shift.information.inv() + scatter,
                         [](double value, double /*larger*/) { return 1 / std::sqrt(value); });
    seam.matches.push_back({band.pixel_of(0, shift.at), band.pixel_of(1, there),
                            whitening * band.jacobian(0, shift.at).inv(),
                            whitening * band.jacobian(1, there).inv()});
  }
  return seam;
}

}  // namespace seamline::calibration
