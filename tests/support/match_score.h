// Real matches to film, and the score of a camera's path through one.
#pragma once

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/rig/pose.h"
#include "seamline/stitcher.h"
#include "tools/follow/match_camera.h"

namespace seamline::test {

/// The rows that start with a digit. An empty cell has the value of the one above it.
inline std::vector<std::vector<double>> match_rows(const std::filesystem::path& file) {
  std::vector<std::vector<double>> rows;
  std::ifstream text(file);
  for (std::string line; std::getline(text, line);) {
    if (line.empty() || line[0] < '0' || line[0] > '9') continue;
    std::vector<double> row;
    std::istringstream cells(line);
    for (std::string cell; std::getline(cells, cell, ',');)
      row.push_back(cell.size() > 1 || std::isdigit(cell[0]) ? std::stod(cell)
                                                             : rows.back()[row.size()]);
    if (!rows.empty()) row.insert(row.end(), rows.back().begin() + row.size(), rows.back().end());
    rows.push_back(row);
  }
  return rows;
}

/// league-match.csv of the test data.
inline match::Match league_match(const std::filesystem::path& file) {
  match::Match match;
  for (const auto& row : match_rows(file)) {
    match.push_back({{}, {{row[2], row[3], row[4]}}, row[1] != 0});
    for (int i = 0; i < 22; ++i) {
      match.back().people.push_back(
          {{row[5 + 2 * i], row[6 + 2 * i]}, i < 11 ? match::Kit::home : match::Kit::away});
    }
  }
  return match;
}

/// student-match.csv. Its ball has no height, so one in the air is far off the pitch, or leaps
/// about: those frames are not scored.
inline match::Match student_match(const std::filesystem::path& file) {
  match::Match match;
  for (const auto& row : match_rows(file)) {
    const Double3 ball{row[45] - 52.5, row[46] - 34, 0};
    const bool is_true = std::abs(ball.x) < match::half_pitch.x &&
                         std::abs(ball.y) < match::half_pitch.y &&
                         (match.empty() || length(ball - match.back().balls[0]) < 1.5);
    match.push_back({{}, {ball}, is_true});
    for (int i = 0; i < 22; ++i) {
      match.back().people.push_back({{row[1 + 2 * i] - 52.5, row[2 + 2 * i] - 34},
                                     i < 11 ? match::Kit::home : match::Kit::away});
    }
  }
  return match;
}

struct PathScore {
  double ball_in_frame = 0;  ///< Percent of the frames in play.
  double mean_fov = 0;
  double pan_acceleration = 0;  ///< Its 99th percentile, in degrees a second squared.
  double at_rest = 0;           ///< Percent of the frames that pan by under 0.5 degrees a second.

  [[nodiscard]] std::string text() const {
    std::ostringstream out;
    out.precision(3);
    out << "ball in frame " << ball_in_frame << "%, mean fov " << mean_fov << ", p99 pan "
        << pan_acceleration << " deg/s^2, at rest " << at_rest << "%";
    return out.str();
  }
};

/// Of a flat 16:9 view with a look for each frame, from frame `first` up to `last`.
inline PathScore score_of(const std::vector<Look>& looks, const match::Match& match,
                          const match::Mast& mast, int first, int last) {
  PathScore score;
  double in_play = 0;
  std::vector<double> accelerations;
  const auto pan = [&](int i) {
    return i > 0 ? std::remainder(looks[i].yaw - looks[i - 1].yaw, 360) * match::frame_rate : 0;
  };
  for (int i = first; i < last; ++i) {
    const auto& [yaw, pitch, roll, fov] = looks[i];
    const Double3 ball = axes_of({yaw, pitch, roll}).to_local(mast.ray_to(match[i].balls[0]));
    const double edge = std::tan(kernels::radians(fov / 2)) * ball.z;
    in_play += match[i].in_play ? 1 : 0;
    if (match[i].in_play && std::abs(ball.x) < edge && std::abs(ball.y) < edge * 9 / 16)
      ++score.ball_in_frame;
    score.mean_fov += fov / (last - first);
    if (std::abs(pan(i)) < 0.5) score.at_rest += 100.0 / (last - first);
    if (i > 1) accelerations.push_back(std::abs(pan(i) - pan(i - 1)) * match::frame_rate);
  }
  std::ranges::sort(accelerations);
  score.pan_acceleration = accelerations[accelerations.size() * 99 / 100];
  score.ball_in_frame *= 100 / in_play;
  return score;
}

}  // namespace seamline::test
