#include "core/stitch/plan/strip_layout.h"

#include <algorithm>

#include "core/rig/ground.h"
#include "core/rig/pose.h"
#include "kernels/cpu/threads.h"

namespace seamline {
namespace {

using kernels::PathLine;
using kernels::pi;
using kernels::SeamDistance;
using kernels::Strip;

int round_up(double value, int step) { return static_cast<int>(std::ceil(value / step)) * step; }

/// A camera whose position is not known is taken to sit out along its own axis.
std::optional<Double3> pole_between(const Rig& rig, const std::vector<Footprint>& cameras, int a,
                                    int b, bool by_baseline) {
  const Double3 from = camera_position(rig.cameras[a]);
  Double3 baseline = camera_position(rig.cameras[b]) - from;
  // What stands on the ground is shifted along lines through where the baseline meets the ground.
  if (rig.ground)
    baseline = baseline * (1 - from.y / *rig.ground) + from * (baseline.y / *rig.ground);
  const bool placed = by_baseline && rig.cameras[a].position && rig.cameras[b].position;
  for (const Double3& line :
       {placed ? baseline : Double3{}, cameras[b].model().axes().z - cameras[a].model().axes().z,
        cameras[b].cone().axis - cameras[a].cone().axis}) {
    if (length(line) > 1e-3) return normalised(line);
  }
  return std::nullopt;
}

struct Spot {
  double longitude;
  double latitude;
  bool beside_seam;  ///< And no third camera has it.
};

/// Adds the nodes of our side that the other camera sees too, and that no third has by far.
void add_spots(const Footprint& ours, const std::vector<Seams::Neighbour>& neighbours, int theirs,
               double correction_radius, const kernels::Axes& frame, std::vector<Spot>& spots) {
  const double step = ours.grid().step / ours.model().pixels_per_radian();
  const auto& nodes =
      std::ranges::find(neighbours, theirs, &Seams::Neighbour::camera)->seam_distances;
  for (int node = 0; node < ours.grid().size(); ++node) {
    const auto [margin, room] = nodes[node];
    const auto& direction = ours.direction_of(node);
    if (!direction || margin < 0 || margin > correction_radius || room < -std::min(step, 0.09))
      continue;
    double others = pi;
    for (const Seams::Neighbour& neighbour : neighbours) {
      if (neighbour.camera != theirs)
        others = std::min<double>(others, neighbour.seam_distances[node].to_seam);
    }
    if (others < -correction_radius / 2) continue;
    const Double3 local = frame.to_local(*direction);
    spots.push_back({std::atan2(local.y, local.z), std::asin(std::clamp(local.x, -1.0, 1.0)),
                     margin < step && others > step});
  }
}

/// Splits spots, sorted by longitude, at the two widest gaps that are wide enough. Longitudes go on
/// past a full turn.
std::vector<std::vector<Spot>> runs_of(const std::vector<Spot>& spots, double least_gap) {
  const int count = static_cast<int>(spots.size());
  const auto spot = [&](int i) {
    Spot turned = spots[i % count];
    const int turns = i / count;
    turned.longitude += 2 * pi * turns;
    return turned;
  };
  const auto gap_after = [&](int i) { return spot(i + 1).longitude - spot(i).longitude; };
  int widest = 0;
  for (int i = 0; i < count; ++i) widest = gap_after(i) > gap_after(widest) ? i : widest;
  int second = widest + 1;
  for (int i = second; i < widest + count; ++i)
    second = gap_after(i) > gap_after(second) ? i : second;
  std::vector<std::vector<Spot>> runs(1);
  for (int i = widest + 1; i <= widest + count; ++i) {
    runs.back().push_back(spot(i));
    if (i == second && i < widest + count && gap_after(i) > least_gap) runs.emplace_back();
  }
  return runs;
}

Overlap overlap_of(const std::vector<Spot>& run, const kernels::Axes& frame, double slack) {
  Bounds all{{pi, run.front().longitude}, {-pi, run.back().longitude}};
  Bounds seam{{pi, 1e9}, {-pi, -1e9}};
  int beside_seam = 0;
  for (const Spot& spot : run) {
    all.include({spot.latitude, spot.longitude});
    if (spot.beside_seam) seam.include({spot.latitude, spot.longitude}), ++beside_seam;
  }
  const double middle = (all.least.y + all.most.y) / 2;
  return {.pole = frame.x,
          .front = frame.to_world({0, std::sin(middle), std::cos(middle)}),
          .latitudes = {all.least.x - slack, all.most.x + slack},
          .length = all.most.y - all.least.y + 2 * slack,
          .on_seam = beside_seam >= 3,
          .sideways = seam.most.x - seam.least.x > seam.most.y - seam.least.y};
}

/// Finds the fixed seam on a line of cells, and the room beside it. `distances` has each cell's.
void find_offsets(const std::vector<SeamDistance>& distances, const SeamParameters& parameters,
                  int& home, PathLine& line) {
  const int count = static_cast<int>(distances.size());
  const int most =
      static_cast<int>(parameters.path_range / (kernels::path_cell * parameters.radians_per_pixel));
  const auto is_free = [&](int i) {
    return i >= 0 && i < count && distances[i].to_overlap_edge > parameters.edge_margin;
  };
  const double cell = kernels::path_cell * parameters.radians_per_pixel;
  for (int i = 0; i + 1 < count; ++i) {
    const float rise = distances[i + 1].to_seam - distances[i].to_seam;
    if ((distances[i].to_seam < 0) == (distances[i + 1].to_seam < 0) || !is_free(i) ||
        !is_free(i + 1))
      continue;
    const int at = std::abs(distances[i].to_seam) < std::abs(distances[i + 1].to_seam) ? i : i + 1;
    int before = 0;
    int after = 0;
    while (before < most && is_free(at - before - 1)) ++before;
    while (after < most && is_free(at + after + 1)) ++after;
    if (before + after <= line.last - line.first) continue;
    home = at;
    line.first = kernels::home_offset - before;
    line.last = kernels::home_offset + after;
    line.slope = std::clamp<float>(rise, -cell, cell);
  }
}

}  // namespace

std::vector<Overlap> find_overlaps(const Rig& rig, const std::vector<Footprint>& cameras,
                                   const Seams& seams, double correction_radius, bool by_baseline) {
  std::vector<Overlap> overlaps;
  for (int a = 0; a < std::ssize(cameras); ++a) {
    for (int b = a + 1; b < std::ssize(cameras); ++b) {
      const auto pole = pole_between(rig, cameras, a, b, by_baseline);
      if (!pole || seams.neighbour(a, b) == nullptr || seams.neighbour(b, a) == nullptr) continue;
      const Double3 front =
          normalised(cross(*pole, std::abs(pole->y) < 0.9 ? Double3{0, 1, 0} : Double3{1, 0, 0}));
      const kernels::Axes frame{*pole, cross(front, *pole), front};
      std::vector<Spot> spots;
      add_spots(cameras[a], seams.neighbours_of(a), b, correction_radius, frame, spots);
      add_spots(cameras[b], seams.neighbours_of(b), a, correction_radius, frame, spots);
      if (spots.empty()) continue;
      std::ranges::sort(spots, {}, &Spot::longitude);
      const double slack = cameras[a].grid().step / cameras[a].model().pixels_per_radian();
      for (const auto& run : runs_of(spots, correction_radius + 4 * slack)) {
        overlaps.push_back(overlap_of(run, frame, slack));
        overlaps.back().cameras = {a, b};
        overlaps.back().crossing = cameras[b].cone().axis - cameras[a].cone().axis;
      }
    }
  }
  std::ranges::stable_partition(overlaps, &Overlap::on_seam);
  return overlaps;
}

StripLayout::StripLayout(const std::vector<Overlap>& overlaps, const SeamParameters& parameters) {
  const int alignment =
      std::max({kernels::tile_height, SeamParameters::band_cell << parameters.band_planes >> 1,
                1 << parameters.parallax_planes});
  // The matcher leaves out a border as wide as its search, which the halves of a disparity shorten.
  const int border = parameters.disparities > 0 ? 6 : 0;
  const int left = (parameters.least_disparity + parameters.disparities) * 3 / 4 + border;
  const int right = border - parameters.least_disparity;
  for (const Overlap& overlap : overlaps) {
    const double span = (overlap.latitudes.y - overlap.latitudes.x) / parameters.radians_per_pixel;
    width = std::max(width, round_up(left + span + right, kernels::tile_width));
    const bool closed = overlap.length + alignment * parameters.radians_per_pixel > 2 * pi;
    const int rows =
        round_up((closed ? 2 * pi : overlap.length) / parameters.radians_per_pixel, alignment);
    const Double3 side = cross(overlap.front, overlap.pole);
    const Double2 crossing{dot(overlap.crossing, overlap.pole), dot(overlap.crossing, side)};
    strips.push_back(
        {.cameras = overlap.cameras,
         .pole = to_float(overlap.pole),
         .front = to_float(overlap.front),
         .side = to_float(side),
         .step = to_float(Double2{parameters.radians_per_pixel,
                                  closed ? 2 * pi / rows : parameters.radians_per_pixel}),
         .crossing = to_float(crossing * (1 / (std::hypot(crossing.x, crossing.y) + 1e-9))),
         .equator = static_cast<float>(left - overlap.latitudes.x / parameters.radians_per_pixel),
         .top = height,
         .rows = rows,
         .closed = closed,
         .on_seam = overlap.on_seam,
         .sideways = overlap.sideways});
    height += rows;
    if (overlap.on_seam) seam_height = height;
    strip_of_tile_row.resize(height / kernels::tile_height, strips.size() - 1);
  }
  if (width > 0)
    width = std::max(width, round_up(parameters.disparities + 4 * border, kernels::tile_width));
}

std::vector<PathLine> StripLayout::lay_path_lines(const std::vector<Footprint>& cameras,
                                                  const Seams& seams,
                                                  const SeamParameters& parameters) {
  using kernels::path_cell;
  std::vector<PathLine> lines;
  for (int index = 0; index < std::ssize(strips) && strips[index].on_seam; ++index) {
    Strip& strip = strips[index];
    strip.first_line = static_cast<int>(lines.size());
    strip.lines = (strip.sideways ? width : strip.rows) / path_cell;
    lines.resize(lines.size() + strip.lines,
                 {index, 0, 0, kernels::home_offset, kernels::home_offset, 0});
  }
  // A margin is true only on its camera's own side.
  const auto distance_at = [&](const Strip& strip, int column, int row) {
    const auto direction =
        strip.direction_at(kernels::Float2{column + 0.5F, row + 0.5F} * path_cell);
    SeamDistance distance{0, -1};
    for (int side = 0; side < 2 && direction && distance.to_seam <= 0; ++side) {
      const Footprint& camera = cameras[strip.cameras[side]];
      const auto pixel = camera.model().pixel_of(to_double(*direction));
      if (!pixel || !camera.outline().shows(*pixel)) return SeamDistance{0, -1};
      distance = camera.grid().interpolate(
          seams.neighbour(strip.cameras[side], strip.cameras[1 - side])->seam_distances, *pixel);
      if (side == 1) distance.to_seam = -distance.to_seam;
    }
    return distance;
  };
  kernels::parallel_for(static_cast<int>(lines.size()), 16, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      PathLine& line = lines[i];
      const Strip& strip = strips[line.strip];
      const int along = i - strip.first_line;
      const int top = strip.top / path_cell;
      std::vector<SeamDistance> distances((strip.sideways ? strip.rows : width) / path_cell);
      for (int j = 0; j < std::ssize(distances); ++j) {
        distances[j] = strip.sideways ? distance_at(strip, along, top + j)
                                      : distance_at(strip, j, top + along);
      }
      int home = static_cast<int>(distances.size() / 2);
      find_offsets(distances, parameters, home, line);
      line.column = strip.sideways ? along : home;
      line.row = top + (strip.sideways ? home : along);
    }
  });
  return lines;
}

}  // namespace seamline
