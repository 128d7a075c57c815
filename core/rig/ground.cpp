#include "core/rig/ground.h"

#include <algorithm>

#include "core/rig/body.h"
#include "core/rig/field.h"
#include "core/rig/rig_rules.h"

namespace seamline {
namespace {

double furthest_camera(const Rig& rig) {
  double furthest = 0;
  for (const Camera& camera : rig.cameras)
    furthest = std::max(furthest, length(camera_position(camera)));
  return furthest;
}

}  // namespace

bool is_spread_out(const Rig& rig) { return rig.ground && furthest_camera(rig) > *rig.ground / 10; }

std::optional<std::array<Point, 2>> field_on_ground(const Rig& rig) {
  if (!rig.ground || rig.field.empty()) return std::nullopt;
  Point least{HUGE_VAL, HUGE_VAL};
  Point most{-HUGE_VAL, -HUGE_VAL};
  for (const Bearing& corner : rig.field) {
    const auto place = place_toward(direction_of(corner), *rig.ground);
    if (!place) return std::nullopt;
    least = {std::min(least.x, place->x), std::min(least.y, place->y)};
    most = {std::max(most.x, place->x), std::max(most.y, place->y)};
  }
  return std::array{least, most};
}

double usual_span(const Rig& rig) {
  if (rig.output.span > 0) return rig.output.span;
  double span = 8 * rig.ground.value_or(0) + 2 * furthest_camera(rig);
  if (const auto field = field_on_ground(rig)) {
    const auto [least, most] = *field;
    span = 2.1 * std::hypot(std::max(-least.x, most.x), std::max(-least.y, most.y));
  }
  return std::clamp(span, least_span, most_span);
}

void check_ground(const Rig& rig) {
  if (!rig.ground) {
    if (rig.body) refuse_rig("the rig has a 'body', and no 'ground' for it to stand on");
    check_projection(rig, rig.output.projection);
    return;
  }
  if (!(*rig.ground >= 1e-3 && *rig.ground <= 1e5)) {
    refuse_rig("the ground must be from 0.001 to 100000 metres below the rig's centre, not " +
               number_text(*rig.ground));
  }
  for (std::size_t i = 0; i < rig.cameras.size(); ++i) {
    const std::string name = "camera " + std::to_string(i);
    if (rig.cameras[i].mosaic)
      refuse_rig(name + " has Hugin's translation, which cannot go with 'ground'");
    if (const double below = camera_position(rig.cameras[i]).y; below > 0.999 * *rig.ground) {
      refuse_rig(name + " is not above the ground: it is " + number_text(below) +
                 " m below the rig's centre, as y points down, and the ground is " +
                 number_text(*rig.ground) + " m below it");
    }
  }
  if (rig.body && !rig.body->empty()) static_cast<void>(Body(*rig.body));
}

}  // namespace seamline
