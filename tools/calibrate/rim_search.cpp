// Cross-correlation in polar coordinates. Unrolled, the rims of back-to-back fisheyes are the same
// picture but for a half turn and a shift: first(row, column) = second(depth - row, turn - column).
// So a convolution tries every roll and every field of view. Lenses that are askew or off centre
// add a sinusoid to the depth, so each sector is convolved alone, and an exhaustive search finds
// the sinusoid along which the sectors agree best. No sector has to be recognised by itself.
#include "tools/calibrate/rim_search.h"

#include <span>

#include "tools/calibrate/strip.h"

namespace seamline::calibration {
namespace {

constexpr int columns = 1024;
constexpr int rows = 96;
/// In radii: about as high as a column is wide. The rows reach the seam of any lens up to 270
/// degrees.
constexpr double row_height = 0.0056;
constexpr int depths = 2 * rows;
constexpr int sectors = 32;
constexpr int sector_columns = columns / sectors;
/// Turns are tried in steps of so many columns, and each takes the best within a step either way,
/// which allows for centres that are 2% off.
constexpr int turn_step = 4;
/// Rows that parallax may add to a sector's depth, or take off.
constexpr int depth_slack = 2;
/// Rows of the sinusoid's sine and cosine: lenses that are 6 degrees askew.
constexpr int most_sway = 14;
constexpr int most_frames = 3;

Double2 pixel_at(const Camera& camera, double column, double row) {
  const double angle = 2 * CV_PI * column / columns;
  return middle_of(camera) +
         Double2{std::cos(angle), std::sin(angle)} * (span_of(camera) / 2 * (1 - row * row_height));
}

/// The outer part of a circle: columns go round it, and rows inwards. Faint detail is made as
/// strong as any other.
cv::Mat1f unrolled(const Camera& camera, const Pictures& pictures, int frame) {
  constexpr int margin = 32;
  constexpr double noise_contrast = 0.015;
  cv::Mat2f map(rows, columns + 2 * margin);
  for (int y = 0; y < map.rows; ++y) {
    for (int x = 0; x < map.cols; ++x)
      map(y, x) = pictures.to_frame(pixel_at(camera, x - margin, y));
  }
  const Strip strip =
      draw_strip(pictures, frame, map, row_height * span_of(camera) / 2 * pictures.scale.x);
  const cv::Mat1f contrast = contrast_along_rows(strip, 15);
  cv::Mat1f level;
  cv::blur(contrast.mul(contrast), level, {15, 7});
  cv::sqrt(level + noise_contrast * noise_contrast, level);
  return cv::Mat1f(contrast / level).colRange(margin, margin + columns);
}

/// Of some columns of a strip, with room for the convolution's rows.
cv::Mat spectrum_of(const cv::Mat1f& strip, const cv::Range& part) {
  cv::Mat1f padded = cv::Mat1f::zeros(depths, columns);
  strip.colRange(part).copyTo(padded(cv::Range(0, rows), part));
  cv::dft(padded, padded, 0, rows);
  return padded;
}

/// The evidence that a sector matches at each depth and turn.
cv::Mat1f evidence_of(cv::Mat1f convolution) {
  // In standard deviations over all turns. Chance reaches the first; the second keeps a few
  // sectors from deciding alone.
  constexpr float by_chance = 1.5;
  constexpr float certain = 4;
  const double floor = 0.2 * cv::norm(convolution) / std::sqrt(convolution.total()) + 1e-6;
  for (int depth = 0; depth < depths; ++depth) {
    const double deviation = std::max(cv::norm(convolution.row(depth)) / std::sqrt(columns), floor);
    for (float& value : std::span(convolution[depth], columns)) {
      const float excess = std::max(static_cast<float>(value / deviation) - by_chance, 0.0F);
      value = excess * excess / (1 + excess / certain);
    }
  }
  return convolution;
}

/// The most within the slack, with a row for each turn step and a column for each depth.
cv::Mat1f pooled(const cv::Mat1f& evidence) {
  cv::Mat1f most;
  cv::copyMakeBorder(evidence, most, 0, 0, turn_step, turn_step, cv::BORDER_WRAP);
  cv::dilate(most, most, cv::Mat::ones(2 * depth_slack + 1, 2 * turn_step + 1, CV_8U));
  cv::Mat1f by_turn = cv::Mat1f::zeros(columns / turn_step, depths + 4 * most_sway);
  for (int turn = 0; turn < by_turn.rows; ++turn) {
    for (int depth = 0; depth < depths; ++depth) {
      by_turn(turn, depth + 2 * most_sway) = most(depth, (turn + 1) * turn_step);
    }
  }
  return by_turn;
}

/// A number of rows or columns that varies round the rim.
struct Sinusoid {
  int mean = 0;
  int sine = 0;
  int cosine = 0;

  [[nodiscard]] int at(int sector) const {
    static const auto directions = [] {
      std::array<cv::Point2d, sectors> all;
      for (int i = 0; i < sectors; ++i) {
        all[i] = {std::cos(2 * CV_PI * (i + 0.5) / sectors),
                  std::sin(2 * CV_PI * (i + 0.5) / sectors)};
      }
      return all;
    }();
    return mean + cvRound(directions[sector].ddot({1.0 * cosine, 1.0 * sine}));
  }

  /// Lenses are seldom far askew, so of two sinusoids that fit alike the flatter wins.
  [[nodiscard]] double likelihood() const {
    return 1 - 0.15 * std::hypot(sine, cosine) / most_sway;
  }
};

struct Path {
  Sinusoid turn;
  Sinusoid depth;
  double score = 0;
};

/// Of those whose mean depth is not in `taken`.
Path best_path(const std::vector<cv::Mat1f>& by_turn, int step, const cv::Range& taken = {0, 0}) {
  Path best{{step * turn_step}, {}};
  for (int sine = -most_sway; sine <= most_sway; sine += depth_slack) {
    for (int cosine = -most_sway; cosine <= most_sway; cosine += depth_slack) {
      if (std::hypot(sine, cosine) > most_sway + 1) continue;
      const Sinusoid sway{0, sine, cosine};
      std::array<float, depths> sums{};
      for (int sector = 0; sector < sectors; ++sector) {
        const float* along = &by_turn[sector](step, 2 * most_sway + sway.at(sector));
        for (int depth = 0; depth < depths; ++depth) sums[depth] += along[depth];
      }
      std::fill(sums.begin() + taken.start, sums.begin() + taken.end, 0);
      const auto* const peak = std::ranges::max_element(sums);
      if (*peak * sway.likelihood() <= best.score) continue;
      best.score = *peak * sway.likelihood();
      best.depth = {static_cast<int>(peak - sums.data()), sine, cosine};
    }
  }
  return best;
}

/// The evidence along a path, where each sector takes the best within so many columns and rows.
double score_of(const std::vector<cv::Mat1f>& evidence, const Path& path, const cv::Size& slack) {
  double sum = 0;
  for (int sector = 0; sector < sectors; ++sector) {
    const cv::Point at(path.turn.at(sector) + columns, path.depth.at(sector));
    float most = 0;
    for (int y = std::max(at.y - slack.height, 0); y <= std::min(at.y + slack.height, depths - 1);
         ++y) {
      for (int x = at.x - slack.width; x <= at.x + slack.width; ++x) {
        most = std::max(most, evidence[sector](y, x % columns));
      }
    }
    sum += most;
  }
  return sum * path.turn.likelihood() * path.depth.likelihood();
}

/// Searches the turn and the depth alternately, with less and less slack in the other.
Path sharpened(const std::vector<cv::Mat1f>& evidence, Path best) {
  struct Stage {
    Sinusoid Path::* part;
    int reach;
    cv::Size slack;
  };
  for (const auto& [part, reach, slack] :
       {Stage{&Path::turn, 7, {0, 4}}, Stage{&Path::depth, 5, {1, 1}},
        Stage{&Path::turn, 2, {0, 1}}}) {
    Path path = best;
    const Sinusoid start = best.*part;
    best.score = 0;
    for (int mean = -reach; mean <= reach; ++mean) {
      for (int sine = -reach; sine <= reach; ++sine) {
        for (int cosine = -reach; cosine <= reach; ++cosine) {
          path.*part = {start.mean + mean, start.sine + sine, start.cosine + cosine};
          path.score = score_of(evidence, path, slack);
          if (path.score > best.score) best = path;
        }
      }
    }
  }
  return best;
}

RimAlignment alignment_of(const Path& path, const std::vector<Camera>& cameras) {
  RimAlignment alignment{180 - 360.0 * path.turn.mean / columns,
                         1 - path.depth.mean / 2.0 * row_height,
                         {},
                         path.score};
  for (int sector = 0; sector < sectors; ++sector) {
    const double column = (sector + 0.5) * sector_columns;
    const double row = path.depth.at(sector) / 2.0;
    alignment.matches.push_back({pixel_at(cameras[0], column, row),
                                 pixel_at(cameras[1], path.turn.at(sector) - column, row)});
  }
  return alignment;
}

}  // namespace

std::vector<RimAlignment> align_rims(const std::vector<Camera>& cameras,
                                     const std::vector<Pictures>& pictures) {
  std::vector<cv::Mat1f> firsts;
  std::vector<cv::Mat> seconds;
  for (int frame = 0; frame < std::min<int>(pictures[0].frames.size(), most_frames); ++frame) {
    firsts.push_back(unrolled(cameras[0], pictures[0], frame));
    seconds.push_back(spectrum_of(unrolled(cameras[1], pictures[1], frame), {0, columns}));
  }
  std::vector<cv::Mat1f> evidence(sectors);
  std::vector<cv::Mat1f> by_turn(sectors);
  in_parallel(sectors, [&](int sector) {
    const cv::Range part(sector * sector_columns, (sector + 1) * sector_columns);
    cv::Mat1f sum = cv::Mat1f::zeros(depths, columns);
    for (std::size_t frame = 0; frame < firsts.size(); ++frame) {
      cv::Mat product;
      cv::mulSpectrums(spectrum_of(firsts[frame], part), seconds[frame], product, 0);
      sum += product;
    }
    cv::idft(sum, sum, cv::DFT_SCALE);
    evidence[sector] = evidence_of(sum);
    by_turn[sector] = pooled(evidence[sector]);
  });

  constexpr int turns = columns / turn_step;
  std::vector<Path> paths(turns);
  in_parallel(turns, [&](int step) { paths[step] = best_path(by_turn, step); });

  constexpr int most_peaks = 6;
  constexpr int same_peak = 3;
  // Rows of like windows match at the right turn and several depths.
  constexpr int same_depth = 12;
  const Path first = std::ranges::max(paths, {}, &Path::score);
  const Path deeper =
      best_path(by_turn, first.turn.mean / turn_step,
                cv::Range(first.depth.mean - same_depth, first.depth.mean + same_depth) &
                    cv::Range(0, depths));
  std::vector alignments{alignment_of(sharpened(evidence, deeper), cameras)};
  for (int peak = 0; peak < most_peaks; ++peak) {
    const Path best = std::ranges::max(paths, {}, &Path::score);
    if (best.score == 0) break;
    alignments.push_back(alignment_of(sharpened(evidence, best), cameras));
    for (int off = -same_peak; off <= same_peak; ++off)
      paths[(best.turn.mean / turn_step + off + turns) % turns].score = 0;
  }
  std::ranges::stable_sort(alignments, std::greater(), &RimAlignment::score);
  return alignments;
}

}  // namespace seamline::calibration
