#include "core/stitch/play/view_bounds.h"

#include "core/stitch/play/play.h"

namespace seamline::play {
namespace {

/// The factor on the field of view that is kept inside.
constexpr double spare_room = 1.05;
constexpr double least_bound = 30;

}  // namespace

ViewBounds::ViewBounds(const Coverage& coverage, const Output& output, Size size,
                       const Bearing& middle)
    : keeper_(coverage, output, size), shape_(1.0 * size.height / size.width), widest_(widest) {
  // A rig sees least up and down at a seam. A view too tall to pass there would leap across it.
  // One that must tilt far down to fit would lose the far side of the field.
  const auto fits = [&](double fov) {
    const Look kept = keeper_.nearest_to({middle.yaw, middle.pitch, 0, fov}, live_);
    const Look narrow = keeper_.nearest_to({middle.yaw, middle.pitch, 0, least_bound}, live_);
    return kept.fov == fov && std::abs(turn(narrow.yaw, kept.yaw)) < fov / 20 &&
           std::abs(narrow.pitch - kept.pitch) < fov / 10;
  };
  while (widest_ > 2 * least_bound && !fits(widest_ * spare_room)) widest_ /= spare_room;
}

Look ViewBounds::nearest_to(Look look) {
  look.fov = std::min(look.fov * spare_room, widest_);
  look = keeper_.nearest_to(look, live_);
  look.fov /= spare_room;
  return look;
}

}  // namespace seamline::play
