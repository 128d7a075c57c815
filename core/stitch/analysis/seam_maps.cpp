#include "core/stitch/analysis/seam_maps.h"

#include <algorithm>

namespace seamline {
namespace {

using kernels::CameraNodes;
using kernels::Float2;
using kernels::Float4;

/// A node just past the lens's rim is still interpolated with, so it takes a neighbour's ray.
std::vector<Float4> rays_of(const Footprint& camera) {
  std::vector<Float4> rays(camera.grid().size());
  for (int node = 0; node < std::ssize(rays); ++node) {
    const auto [x, y, z] = to_float(camera.direction_of(node).value_or(Double3{}));
    rays[node] = {x, y, z, camera.edge_distance_of(node)};
  }
  camera.grid().for_each_edge([&](int a, int b) {
    if (camera.direction_of(a)) std::swap(a, b);
    if (!camera.direction_of(a) && camera.direction_of(b))
      rays[a] = {rays[b].x, rays[b].y, rays[b].z, rays[a].w};
  });
  return rays;
}

/// A kernels::Neighbour's places, up to `reach` radians from its seam.
std::vector<Float2> places_in(const kernels::Strip& strip, const Seams::Neighbour& neighbour,
                              double reach, const Grid& grid, const std::vector<Float4>& rays) {
  constexpr Float2 unplaced{kernels::Neighbour::unplaced, 0};
  std::vector<Float2> exact(grid.size(), unplaced);
  for (int node = 0; node < grid.size(); ++node) {
    if (std::abs(neighbour.seam_distances[node].to_seam) < reach)
      exact[node] = strip.place_of(rays[node].xyz());
  }
  std::vector<Float2> places = exact;
  const auto check_line = [&](int before, int node, int after) {
    // Halfway between two nodes, a line errs by an eighth of the second difference.
    constexpr float most_pixels = 0.1F;
    const Float2 bend = exact[before] + exact[after] - exact[node] * 2;
    if (std::max(std::abs(bend.x), std::abs(bend.y)) > 8 * most_pixels)
      places[before] = places[node] = places[after] = unplaced;
  };
  for (int row = 0, node = 0; row < grid.rows; ++row) {
    for (int column = 0; column < grid.columns; ++column, ++node) {
      if (column > 0 && column + 1 < grid.columns) check_line(node - 1, node, node + 1);
      if (row > 0 && row + 1 < grid.rows)
        check_line(node - grid.columns, node, node + grid.columns);
    }
  }
  return places;
}

/// Into how many parts to split the coarse nodes' spacing, for it to be about `angle`.
int subdivision_for(const Footprint& camera, double angle) {
  return std::clamp<int>(
      std::lround(camera.grid().step / camera.model().pixels_per_radian() / angle), 1, 8);
}

std::array<int, 2> strips_between(const StripLayout& layout, int a, int b) {
  std::array<int, 2> found{-1, -1};
  for (int i = 0; i < std::ssize(layout.strips); ++i) {
    if (layout.strips[i].cameras == std::array{std::min(a, b), std::max(a, b)})
      found = {i, found[0]};
  }
  return found;
}

}  // namespace

kernels::Placement placement_of(const Footprint& camera, int subdivision) {
  const Grid& grid = camera.grid();
  const auto in_nodes = [&](const Double2& position) {
    return (camera.model().geometry().pixel_at(position) - grid.origin) *
               (subdivision / grid.step) +
           Double2{0.5, 0.5};
  };
  return {to_float(in_nodes({1, 1}) - in_nodes({0, 0})), to_float(in_nodes({0, 0}))};
}

Size node_count_of(const Footprint& camera, int subdivision) {
  return {(camera.grid().columns - 1) * subdivision + 1,
          (camera.grid().rows - 1) * subdivision + 1};
}

SeamMaps::SeamMaps(const StitchPlan& plan, Stream stream) : plan_(plan) {
  const SeamParameters& parameters = plan.parameters;
  const double pixel = parameters.radians_per_pixel;
  const double seam_cell = parameters.disparities > 0  ? 2 * pixel
                           : parameters.path_range > 0 ? kernels::path_cell * pixel
                                                       : kernels::pi;
  std::vector<kernels::Neighbour> neighbours;
  for (int i = 0; i < std::ssize(plan.cameras); ++i) {
    const Footprint& camera = plan.cameras[i];
    const Grid& grid = camera.grid();
    const kernels::CameraGeometry& geometry = camera.model().geometry();
    const std::vector<Float4> rays = rays_of(camera);
    CameraNodes nodes{.rays = keep(grid, rays, stream),
                      .spacing = to_float(geometry.position_of({grid.step, grid.step}) -
                                          geometry.position_of({0, 0})),
                      .first_neighbour = static_cast<int>(neighbours.size()),
                      .neighbours = static_cast<int>(plan.seams.neighbours_of(i).size()),
                      .seam_subdivision = subdivision_for(camera, seam_cell)};
    const Size size = node_count_of(camera, nodes.seam_subdivision);
    nodes.step = static_cast<float>(grid.step / camera.model().pixels_per_radian());
    nodes.stale = make_map({grid.columns, grid.rows}, 1);
    node_spacing_ = std::min<double>(node_spacing_, nodes.step / nodes.seam_subdivision);
    nodes.seam = make_map(size, 2);
    if (parameters.disparities > 0) nodes.shift = make_map(size, 4);
    for (const Seams::Neighbour& neighbour : plan.seams.neighbours_of(i)) {
      const std::array strips = strips_between(plan.atlas.layout, i, neighbour.camera);
      neighbours.push_back(
          {neighbour.camera, keep(grid, neighbour.seam_distances, stream), strips});
      if (strips[0] >= 0 && strips[1] < 0 && parameters.detail == SeamParameters::Detail::pixels) {
        const double reach = parameters.correction_radius + parameters.path_range + 5 * nodes.step;
        neighbours.back().places =
            keep(grid, places_in(plan.atlas.layout.strips[strips[0]], neighbour, reach, grid, rays),
                 stream);
      }
    }
    nodes_.push_back(nodes);
    maps_.push_back({{nodes.seam, placement_of(camera, nodes.seam_subdivision)}});
  }
  uploaded_nodes_ = {nodes_, stream};
  neighbours_ = {neighbours, stream};
  uploaded_maps_ = {maps_, stream};
  seams_ = {.cameras = uploaded_nodes_.data(),
            .neighbours = neighbours_.data(),
            .strips = plan.atlas.strips.data(),
            .seam_range = static_cast<float>(parameters.seam_range),
            .correction_radius = static_cast<float>(parameters.correction_radius),
            .path_range = static_cast<float>(parameters.path_range),
            .edge_margin = static_cast<float>(parameters.edge_margin)};
}

template <class Element>
kernels::ConstPlaneView SeamMaps::keep(const Grid& grid, const std::vector<Element>& values,
                                       Stream stream) {
  const Plane& plane =
      planes_.emplace_back(grid.columns, grid.rows, sizeof(Element), stream.backend()).view();
  copy({reinterpret_cast<const std::uint8_t*>(values.data()),
        static_cast<std::ptrdiff_t>(plane.row_bytes()), plane.width, plane.height,
        plane.element_size},
       plane, stream);
  stream.wait();
  return view_of(plane);
}

kernels::PlaneView SeamMaps::make_map(Size size, int element_size) {
  return view_of(planes_.emplace_back(size.width, size.height, element_size, plan_.backend).view());
}

void SeamMaps::update(const CameraSet& live, const kernels::PathPoint* path,
                      const kernels::Pyramid& disparities, const kernels::DueRows& changed,
                      Stream stream) {
  seams_.live = live.to_ulong();
  seams_.path = path;
  for (std::size_t i = 0; i < nodes_.size(); ++i)
    maps_[i].shift = disparities.count > 0 ? nodes_[i].shift : kernels::PlaneView{};
  const auto launch_over_all = [&](kernels::PlaneView CameraNodes::* plane, const auto& step) {
    kernels::SeamStepJob job{0, 0, static_cast<int>(nodes_.size()), step};
    for (const CameraNodes& nodes : nodes_) {
      job.width = std::max(job.width, (nodes.*plane).width);
      job.height = std::max(job.height, (nodes.*plane).height);
    }
    launch(job, stream);
  };
  const SeamParameters& parameters = plan_.parameters;
  kernels::GeometryStep step{seams_, disparities, static_cast<float>(parameters.exact_within)};
  if (changed.rounds != nullptr) {
    // A small view feathers more widely than the plan does.
    const auto shown_within =
        static_cast<float>(std::max(parameters.feather, parameters.correction_radius / 4));
    launch_over_all(&CameraNodes::stale, kernels::MarkStaleNodes{seams_, changed, shown_within});
    step.shown_within = shown_within;
  }
  launch_over_all(&CameraNodes::seam, step);
}

}  // namespace seamline
