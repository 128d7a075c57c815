#include "core/stitch/plan/plan.h"

#include <utility>

namespace seamline {

StitchPlan::StitchPlan(std::shared_ptr<const Rig> shared_rig, const StitchSettings& resolved,
                       Stream stream)
    : rig(std::move(shared_rig)),
      settings(resolved),
      backend(stream.backend()),
      cameras(footprints_of(*rig)),
      coverage(*rig, cameras),
      parameters(settings, *rig, cameras, SeamParameters::detail_for(settings), backend),
      seams(cameras, parameters.feather),
      overlaps(find_overlaps(*rig, cameras, seams, parameters.correction_radius,
                             parameters.disparities > 0)),
      tiled_cameras(cameras, stream) {
  const double feather = parameters.feather;
  parameters = parameters_with(parameters.detail);
  if (parameters.feather != feather) seams = Seams(cameras, parameters.feather);
  StripLayout layout(overlaps, parameters);
  const auto lines = parameters.path_range > 0 ? layout.lay_path_lines(cameras, seams, parameters)
                                               : std::vector<kernels::PathLine>();
  atlas = {std::move(layout), lines, stream};
}

bool StitchPlan::suits(const StitchSettings& other) const {
  return other.blend == settings.blend && other.seam == settings.seam &&
         other.parallax == settings.parallax &&
         (other.blend != Blend::feather || other.blend_width == settings.blend_width);
}

SeamParameters StitchPlan::parameters_with(SeamParameters::Detail detail) const {
  // This bounds the time and memory that the seams take, however many cameras there are.
  constexpr int most_pixels = 5 << 20;
  constexpr int longest_side = 16384;
  constexpr int most_tries = 20;
  for (int tries = 0;; ++tries) {
    const SeamParameters tried(settings, *rig, cameras, detail, backend, std::pow(1.2, tries));
    const StripLayout layout(overlaps, tried);
    if (tries == most_tries || (layout.width <= longest_side && layout.height <= longest_side &&
                                layout.width * layout.height <= most_pixels)) {
      return tried;
    }
  }
}

}  // namespace seamline
