#include "core/stitch/analysis/seam_maps.h"

#include <algorithm>

namespace seamline {
namespace {

using kernels::CameraNodes;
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

/// Into how many parts to split the coarse nodes' spacing, for it to be about `angle`.
int subdivision_for(const Footprint& camera, double angle) {
  return std::clamp<int>(
      std::lround(camera.grid().step / camera.model().pixels_per_radian() / angle), 1, 8);
}

kernels::Placement placement_of(const Footprint& camera, int subdivision) {
  const Grid& grid = camera.grid();
  const auto in_nodes = [&](const Double2& position) {
    return (camera.model().geometry().pixel_at(position) - grid.origin) *
               (subdivision / grid.step) +
           Double2{0.5, 0.5};
  };
  return {to_float(in_nodes({1, 1}) - in_nodes({0, 0})), to_float(in_nodes({0, 0}))};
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

SeamMaps::SeamMaps(const StitchPlan& plan, View view, Stream stream) : plan_(plan), view_(view) {
  const SeamParameters& parameters = plan.parameters;
  const Backend backend = stream.backend();
  std::vector<kernels::Neighbour> neighbours;
  for (int i = 0; i < std::ssize(plan.cameras); ++i) {
    const Footprint& camera = plan.cameras[i];
    const Grid& grid = camera.grid();
    const double seam_cell = parameters.disparities > 0 ? 2 * parameters.radians_per_pixel
                             : parameters.path_range > 0
                                 ? kernels::path_cell * parameters.radians_per_pixel
                                 : kernels::pi;
    const kernels::CameraGeometry& geometry = camera.model().geometry();
    CameraNodes nodes{.rays = keep(grid, rays_of(camera), stream),
                      .spacing = to_float(geometry.position_of({grid.step, grid.step}) -
                                          geometry.position_of({0, 0})),
                      .first_neighbour = static_cast<int>(neighbours.size()),
                      .neighbours = static_cast<int>(plan.seams.neighbours_of(i).size()),
                      .seam_subdivision = subdivision_for(camera, seam_cell),
                      .band_subdivision = subdivision_for(
                          camera, parameters.band_cell * parameters.radians_per_pixel)};
    nodes.seam = make_field(grid, nodes.seam_subdivision, 2, backend);
    if (parameters.disparities > 0)
      nodes.shift = make_field(grid, nodes.seam_subdivision, 4, backend);
    if (parameters.has_band_field)
      nodes.bands = make_field(grid, nodes.band_subdivision, 8, backend);
    for (const Seams::Neighbour& neighbour : plan.seams.neighbours_of(i)) {
      neighbours.push_back({neighbour.camera, keep(grid, neighbour.contest, stream),
                            strips_between(plan.layout, i, neighbour.camera)});
    }
    nodes_.push_back(nodes);
    fields_.push_back({{nodes.seam, placement_of(camera, nodes.seam_subdivision)},
                       {},
                       {nodes.bands, placement_of(camera, nodes.band_subdivision)}});
  }
  uploaded_nodes_ = {nodes_, stream};
  neighbours_ = {neighbours, stream};
  uploaded_fields_ = {fields_, stream};
  differences_ = {plan.layout.width,      plan.layout.height, parameters.band_cell,
                  parameters.band_planes, sizeof(Float4),     backend};
  map_ = {.cameras = uploaded_nodes_.data(),
          .neighbours = neighbours_.data(),
          .strips = plan.strips.data(),
          .seam_range = blending().seam_range,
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

kernels::PlaneView SeamMaps::make_field(const Grid& grid, int subdivision, int element_size,
                                        Backend backend) {
  return view_of(planes_
                     .emplace_back((grid.columns - 1) * subdivision + 1,
                                   (grid.rows - 1) * subdivision + 1, element_size, backend)
                     .view());
}

template <class Step>
void SeamMaps::for_each_node(kernels::PlaneView CameraNodes::* field, const Step& step,
                             Stream stream) const {
  kernels::SeamStepJob job{0, 0, static_cast<int>(nodes_.size()), step};
  for (const CameraNodes& nodes : nodes_) {
    job.width = std::max(job.width, (nodes.*field).width);
    job.height = std::max(job.height, (nodes.*field).height);
  }
  launch(job, stream);
}

void SeamMaps::update_geometry(const CameraSet& live, const kernels::PathPoint* path,
                               const kernels::Pyramid& disparities, Stream stream) {
  map_.live = live.to_ulong();
  map_.path = path;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    fields_[i].shift = disparities.count > 0 ? nodes_[i].shift : kernels::PlaneView{};
  }
  for_each_node(
      &CameraNodes::seam,
      kernels::GeometryStep{map_, disparities, static_cast<float>(plan_.parameters.exact_within)},
      stream);
}

void SeamMaps::update_bands(const kernels::StripPictures& pictures, const kernels::Affine& from_rgb,
                            Stream stream) const {
  using Show = kernels::BandStep::Show;
  const SeamParameters& parameters = plan_.parameters;
  if (!parameters.has_band_field) return;
  const Show show = view_ == View::difference ? Show::difference
                    : view_ == View::seams    ? Show::blend_and_seams
                                              : Show::blend;
  const kernels::PlaneView& first = differences_.view().planes[0];
  launch_over(
      first,
      kernels::DifferenceStep{pictures, parameters.band_cell, show == Show::difference, first},
      stream);
  differences_.reduce(pictures.atlas, stream);
  for_each_node(
      &CameraNodes::bands,
      kernels::BandStep{map_, differences_.view(),
                        static_cast<float>(parameters.first_band_width()), show, from_rgb.rows},
      stream);
}

kernels::Blending SeamMaps::blending() const {
  const SeamParameters& parameters = plan_.parameters;
  // Several nodes' worth, so that clamping never bends the values beside a seam.
  const double range = std::max({0.25, parameters.feather, 1.2 * parameters.corrected_within});
  return {parameters.mixing, static_cast<float>(range),
          static_cast<float>(2 * range / std::max(parameters.feather, 1e-6))};
}

}  // namespace seamline
