#include "core/stitch/view/band_maps.h"

#include <algorithm>

namespace seamline {
namespace {

using Show = kernels::BandStep::Show;

/// Only these need all of a map's nodes, and only near a seam.
constexpr int fine_planes = 2;

bool marks_seams(View view) { return view == View::seams || view == View::difference; }

/// A band is blended over four of its cells, and its map has at least about a node for each.
int subdivision_for_band(const Footprint& camera, double width) {
  const double cells = camera.grid().step / camera.model().pixels_per_radian() / (width / 4);
  return std::clamp(static_cast<int>(std::min(cells + 0.75, 8.0)), 1, 8);
}

}  // namespace

ViewBlend::ViewBlend(const StitchPlan& plan, const SeamParameters& parameters,
                     const StitchSettings& settings, View view, double radians_per_pixel)
    : width(plan.parameters.feather) {
  const double pixel = std::min(radians_per_pixel, kernels::radians(1));
  // The first band is the finest that is blended over this many of the view's pixels.
  constexpr double least_pixels = 12;
  Bands own{.first_width = parameters.first_band_width()};
  for (; own.first_width < least_pixels * pixel; own.first_width *= 2) ++own.first_plane;

  double feather = width;
  if (settings.blend == Blend::multiband) {
    const double asked = settings.bands > 0         ? radians_per_pixel * (2 << settings.bands)
                         : settings.blend_width > 0 ? kernels::radians(settings.blend_width)
                                                    : kernels::pi;
    own.planes = std::max(parameters.band_planes_for(asked) - own.first_plane, 0);
    feather = std::min(asked, own.first_width / 2);
    width = own.planes > 0 ? own.widest() : feather;
    levels =
        std::max(static_cast<int>(std::floor(std::log2(1.4 * width / radians_per_pixel))) - 1, 1);
    if (plan.atlas.strip_count() == 0) own.planes = 0;
    if (own.planes > 0) corrected_within = own.widest() / 2;
  }
  if (parameters.disparities > 0)
    corrected_within = parameters.correction_radius + parameters.path_range;
  if (view == View::seams) {
    own.show = Show::blend_and_seams;
    corrected_within = std::max(corrected_within, own.first_width);
  } else if (view == View::difference) {
    own = {Show::difference, 0, 1, parameters.first_band_width()};
    corrected_within = kernels::pi;
  }

  const double range = plan.parameters.seam_range;
  blending = {parameters.mixing, static_cast<float>(range),
              static_cast<float>(2 * range / std::max(feather, 1e-6))};
  if (view == View::mask || view == View::coverage) {
    // These show every camera wherever it sees.
    blending.mixing = kernels::Mixing::equal;
    corrected_within = 0;
  } else if (own.planes > 0 || marks_seams(view)) {
    bands = own;
  }
}

BandMaps::BandMaps(const StitchPlan& plan, View view, Stream stream)
    : plan_(plan), parameters_(plan.parameters) {
  const bool is_coarse = parameters_.detail != SeamParameters::Detail::pixels;
  if (marks_seams(view) && is_coarse)
    parameters_ = plan.parameters_with(SeamParameters::Detail::pixels);
  if (!marks_seams(view) && (view != View::panorama || parameters_.band_planes == 0)) return;
  const auto plane_for = [&](const Footprint& camera, double width) {
    const Size size = node_count_of(camera, subdivision_for_band(camera, width));
    return OwnedPlane(size.width, size.height, 4 * sizeof(std::uint16_t), stream.backend());
  };
  for (const Footprint& camera : plan.cameras) {
    planes_.push_back(plane_for(camera, parameters_.first_band_width()));
    coarse_planes_.push_back(
        plane_for(camera, (1 << fine_planes) * parameters_.first_band_width()));
  }
  maps_.resize(planes_.size());
  if (view != View::difference || plan.atlas.strip_count() == 0) return;
  if (is_coarse) {
    own_atlas_ = {StripLayout(plan.overlaps, parameters_), {}, stream};
    own_strips_.emplace(plan, own_atlas_, parameters_, 1, stream);
  }
  absolute_differences_ = {atlas().layout.width,      atlas().layout.height,
                           SeamParameters::band_cell, 1,
                           sizeof(kernels::Float4),   stream.backend()};
}

kernels::Pyramid BandMaps::absolute_differences(RigAnalysis& analysis, Stream stream) {
  if (atlas().strip_count() == 0) return {};
  kernels::StripPictures pictures =
      own_strips_ ? own_strips_->draw(analysis.cameras(), analysis.live_cameras(), 0, stream)
                  : analysis.strips(stream);
  pictures.corrections = analysis.corrections();
  const kernels::PlaneView& plane = absolute_differences_.view().planes[0];
  launch_over(plane, kernels::DifferenceStep{pictures, true, plane}, stream);
  return absolute_differences_.view();
}

void BandMaps::update(RigAnalysis& analysis, const ViewBlend::Bands& bands,
                      const kernels::ShownDirections& shown, Stream stream) {
  kernels::BandStep step{.map = analysis.seam_maps(stream).seams(), .shown = shown};
  // `first` and `count` are of the view's planes.
  const auto fill = [&](const std::vector<OwnedPlane>& maps, int first, int count) {
    const double width = bands.first_width * (1 << first);
    step.first_width = static_cast<float>(width);
    if (bands.show == Show::difference) {
      step.map.strips = atlas().strips.data();
      step.map.has_places = !own_strips_;
      step.differences = absolute_differences(analysis, stream);
    } else if (count > 0) {
      const kernels::Pyramid& all = analysis.differences(bands.first_plane + bands.planes, stream);
      step.differences = {{}, count, all.first_level + bands.first_plane + first};
      std::copy_n(all.planes.begin() + bands.first_plane + first, count,
                  step.differences.planes.begin());
    }
    Size largest;
    for (std::size_t i = 0; i < maps.size(); ++i) {
      const int subdivision = subdivision_for_band(plan_.cameras[i], width);
      const Size size = node_count_of(plan_.cameras[i], subdivision);
      step.bands[i] = {{maps[i].view().data, maps[i].view().stride, size.width, size.height},
                       subdivision};
      largest = {std::max(largest.width, size.width), std::max(largest.height, size.height)};
    }
    launch(kernels::SeamStepJob{largest.width, largest.height, static_cast<int>(maps.size()), step},
           stream);
  };
  const bool in_two =
      bands.planes > fine_planes && subdivision_for_band(plan_.cameras[0], bands.first_width) > 3;
  if (in_two) {
    fill(coarse_planes_, fine_planes, bands.planes - fine_planes);
    step.coarse_bands = step.bands;
  }
  step.show = bands.show;
  fill(planes_, 0, in_two ? fine_planes + 1 : bands.planes);
  for (std::size_t i = 0; i < planes_.size(); ++i)
    maps_[i] = {step.bands[i].plane, placement_of(plan_.cameras[i], step.bands[i].subdivision)};
}

}  // namespace seamline
