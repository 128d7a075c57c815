#include "core/rig/field.h"

#include <algorithm>
#include <string>

#include "core/rig/pose.h"
#include "core/rig/rig_rules.h"

namespace seamline {

using kernels::Double3;

bool Field::Side::spans(const Double3& direction) const {
  return dot(cross(from, direction), normal) > 0 && dot(cross(direction, to), normal) > 0;
}

Field::Field(const std::vector<Bearing>& corners) {
  const int count = static_cast<int>(corners.size());
  if (count < 3 || count > max_field_corners) {
    refuse_rig("the field needs from 3 to " + std::to_string(max_field_corners) +
               " corners, and has " + std::to_string(count));
  }
  for (const Bearing& corner : corners) {
    if (!(std::abs(corner.yaw) <= 360 && std::abs(corner.pitch) <= 90))
      refuse_rig("a corner of the field is [yaw, pitch], within 360 and 90 degrees");
  }
  Double3 area{};
  for (int i = 0; i < count; ++i) {
    const Double3 from = direction_of(corners[i]);
    const Double3 to = direction_of(corners[(i + 1) % count]);
    if (length(cross(from, to)) < 1e-6) {
      refuse_rig("the field's corners " + std::to_string(i) + " and " +
                 std::to_string((i + 1) % count) + " are the same, or opposite");
    }
    sides_.push_back({from, to, normalised(cross(from, to))});
    area = area + cross(from, to);
    middle_ = middle_ + from;
  }
  for (int i = 0; i < count; ++i) {
    for (int j = i + 2; j < count - (i == 0 ? 1 : 0); ++j) {
      const Double3 meeting = cross(sides_[i].normal, sides_[j].normal);
      for (const Double3& point : {meeting, meeting * -1}) {
        if (length(point) > 1e-9 && sides_[i].spans(point) && sides_[j].spans(point))
          refuse_rig("the field's sides cross: give its corners in their order round it");
      }
    }
  }
  if (std::abs(dot(area, middle_)) < 1e-9) refuse_rig("the field's corners lie on one line");
  handedness_ = std::copysign(1.0, dot(area, middle_));
  middle_ = normalised(middle_);
}

/// By the winding number, whose sign tells the field from its antipodes.
bool Field::contains(const Double3& direction) const {
  double winding = 0;
  for (const auto& [from, to, normal] : sides_) {
    winding += std::atan2(dot(cross(from, to), direction),
                          dot(from, to) - dot(from, direction) * dot(to, direction));
  }
  return winding * handedness_ > kernels::pi;
}

double Field::distance_to_edge(const Double3& direction) const {
  double least = kernels::pi;
  for (const Side& side : sides_) {
    least = std::min(least, side.spans(direction)
                                ? std::asin(std::min(std::abs(dot(side.normal, direction)), 1.0))
                                : angle_between(side.from, direction));
  }
  return least;
}

}  // namespace seamline
