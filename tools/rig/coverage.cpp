#include "tools/rig/coverage.h"

#include <algorithm>
#include <bit>

#include "core/image/colour_space.h"
#include "core/rig/body.h"
#include "core/rig/field.h"
#include "core/stitch/view/panorama_model.h"

namespace seamline::commands {
namespace {

using kernels::degrees;
using kernels::pi;
using kernels::radians;

constexpr int columns = 720;
constexpr int rows = columns / 2;
constexpr double step = 360.0 / columns;

double longitude_of(int cell) { return (cell % columns + 0.5) * step - 180; }
double latitude_of(int cell) {
  const int row = cell / columns;
  return 90 - (row + 0.5) * step;
}

const Double3& direction_of(int cell) {
  static const std::vector<Double3> directions = [] {
    std::vector<Double3> all(columns * rows);
    for (int i = 0; i < columns * rows; ++i)
      all[i] = kernels::direction_at(radians(longitude_of(i)), radians(latitude_of(i)));
    return all;
  }();
  return directions[cell];
}

double share_of_cell(int cell) {
  const double up = direction_of(cell).y;
  return std::sqrt(1 - up * up) * pi / 2 / (columns * rows);
}

/// At a pole a cell is its own neighbour.
std::array<int, 4> neighbours_of(int cell) {
  const int row = cell - cell % columns;
  return {row + (cell + 1) % columns, row + (cell + columns - 1) % columns,
          cell < columns ? cell : cell - columns,
          cell >= columns * (rows - 1) ? cell : cell + columns};
}

/// `holds` tells the region's cells from their other neighbours.
template <class Holds>
Region measure(const std::vector<int>& cells, Holds&& holds) {
  Region region{.width = 360};
  std::vector<Double3> border;
  for (const int cell : cells) {
    region.share += share_of_cell(cell);
    for (const int next : neighbours_of(cell)) {
      if (!holds(next)) border.push_back(direction_of(next));
    }
  }
  double farthest = 1;  // As a cosine.
  for (std::size_t i = 0; i < cells.size() && !border.empty(); ++i) {
    // Jumping about finds a wide circle early, which then rules most cells out at a glance.
    const int cell = cells[i * 1000003 % cells.size()];
    double nearest = -1;
    for (std::size_t j = 0; j < border.size() && nearest < farthest; ++j) {
      nearest = std::max(nearest, dot(direction_of(cell), border[j * 1000003 % border.size()]));
    }
    if (nearest >= farthest) continue;
    farthest = nearest;
    region = {region.share, std::max(2 * degrees(std::acos(nearest)) - step, 0.0),
              longitude_of(cell), latitude_of(cell)};
  }
  return region;
}

}  // namespace

Coverage::Coverage(const Rig& rig) : cells_(columns * rows) {
  for (int i = 0; i < std::ssize(rig.cameras); ++i) {
    models_.emplace_back(rig.cameras[i], rig.ground);
    outlines_.emplace_back(with_body_masked(rig, i));
  }
  for (int cell = 0; cell < columns * rows; ++cell)
    cells_[cell] = cameras_seeing(direction_of(cell));
}

bool Coverage::sees(int camera, const Double3& direction) const {
  const auto pixel = models_[camera].pixel_of(direction);
  return pixel && outlines_[camera].shows(*pixel);
}

std::uint32_t Coverage::cameras_seeing(const Double3& direction) const {
  std::uint32_t cameras = 0;
  for (int i = 0; i < std::ssize(models_); ++i) cameras |= sees(i, direction) ? 1U << i : 0;
  return cameras;
}

double Coverage::share(int camera) const {
  double share = 0;
  for (int cell = 0; cell < columns * rows; ++cell)
    share += (cells_[cell] >> camera & 1) * share_of_cell(cell);
  return share;
}

double Coverage::share() const {
  double blind = 0;
  for (int cell = 0; cell < columns * rows; ++cell)
    blind += cells_[cell] == 0 ? share_of_cell(cell) : 0;
  return std::max(1 - blind, 0.0);
}

double Coverage::share_of(const Output& output) const {
  constexpr int steps = 150;
  const kernels::Panorama panorama = panorama_of(output, output.width, output.height);
  int seen = 0;
  for (int y = 0; y < steps; ++y) {
    for (int x = 0; x < steps; ++x) {
      const auto direction = panorama.direction_of(
          {(x + 0.5) * output.width / steps - 0.5, (y + 0.5) * output.height / steps - 0.5});
      seen += direction && cameras_seeing(*direction) != 0 ? 1 : 0;
    }
  }
  return seen / static_cast<double>(steps * steps);
}

double Coverage::degrees_of_horizon() const {
  const auto horizon = cells_.begin() + rows / 2 * columns;
  return 360 - step * std::count(horizon, horizon + columns, 0);
}

std::array<double, 2> Coverage::fov(int camera) const {
  constexpr int steps = 3600;
  const auto sees_ray = [&](const Double3& ray) {
    const auto pixel = project(models_[camera].lens(), ray);
    return pixel && outlines_[camera].shows(*pixel) ? 1 : 0;
  };
  std::array<int, 2> seen{};
  for (int i = 0; i < steps; ++i) {
    const double angle = 2 * pi * (i + 0.5) / steps;
    seen[0] += sees_ray({std::sin(angle), 0, std::cos(angle)});
    seen[1] += sees_ray({0, std::sin(angle), std::cos(angle)});
  }
  return {360.0 * seen[0] / steps, 360.0 * seen[1] / steps};
}

std::vector<Overlap> Coverage::overlaps() const {
  std::vector<Overlap> overlaps;
  for (int first = 0; first < std::ssize(models_); ++first) {
    for (int second = first + 1; second < std::ssize(models_); ++second) {
      const std::uint32_t pair = 1U << first | 1U << second;
      const auto holds = [&](int cell) { return (cells_[cell] & pair) == pair; };
      std::vector<int> cells;
      std::size_t alone = 0;
      for (int cell = 0; cell < columns * rows; ++cell) {
        if (holds(cell)) cells.push_back(cell);
        alone += cells_[cell] == pair ? 1 : 0;
      }
      if (!cells.empty())
        overlaps.push_back({first, second, measure(cells, holds), alone * 4 > cells.size()});
    }
  }
  return overlaps;
}

std::vector<Region> Coverage::blind_spots() const {
  std::vector<Region> spots;
  std::vector<bool> found(cells_.size());
  const auto is_blind = [&](int cell) { return cells_[cell] == 0; };
  for (int start = 0; start < columns * rows; ++start) {
    if (found[start] || !is_blind(start)) continue;
    found[start] = true;
    std::vector<int> cells{start};
    for (std::size_t i = 0; i < cells.size(); ++i) {
      for (const int next : neighbours_of(cells[i])) {
        if (found[next] || !is_blind(next)) continue;
        found[next] = true;
        cells.push_back(next);
      }
    }
    spots.push_back(measure(cells, is_blind));
  }
  std::ranges::sort(spots, std::greater(), &Region::share);
  return spots;
}

OwnedPlane Coverage::picture(const std::vector<Bearing>& corners) const {
  const auto field = corners.empty() ? std::nullopt : std::optional(Field(corners));
  constexpr int zoom = 2;
  constexpr int line_every = columns * zoom / 12;
  OwnedPlane picture(columns * zoom, rows * zoom, 4, Backend::cpu);
  for (int y = 0; y < rows * zoom; ++y) {
    std::uint8_t* pixel = picture.view().data + y * picture.view().stride;
    for (int x = 0; x < columns * zoom; ++x, pixel += 4) {
      const std::uint32_t cameras = cells_[y / zoom * columns + x / zoom];
      const int count = std::popcount(cameras);
      kernels::Float3 colour{0, 0, 0};
      for (std::uint32_t left = cameras; left != 0; left &= left - 1) {
        colour = colour +
                 tint_of(std::countr_zero(left))({1, 1, 1}) * ((count > 1 ? 1.0F : 0.7F) / count);
      }
      if (x % line_every == 0 || y % line_every == 0)
        colour = colour * 0.5F + kernels::Float3{0.2F, 0.2F, 0.2F};
      if (field) {
        const Double3 direction =
            direction_of(Bearing{(x + 0.5) * step / zoom - 180, 90 - (y + 0.5) * step / zoom});
        if (field->contains(direction)) colour = colour * 0.6F + kernels::Float3{0.3F, 0.3F, 0.3F};
        if (field->distance_to_edge(direction) < radians(step / zoom)) colour = {1, 1, 1};
      }
      const std::array channels{colour.x, colour.y, colour.z, 1.0F};
      std::ranges::transform(channels, pixel,
                             [](float each) { return std::lround(255 * std::min(each, 1.0F)); });
    }
  }
  return picture;
}

}  // namespace seamline::commands
