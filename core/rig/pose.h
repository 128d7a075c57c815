// Rotations as matrices, and back.
#pragma once

#include "kernels/geometry/vector.h"
#include "seamline/rig.h"

namespace seamline {

inline kernels::Axes axes_of(const Rotation& rotation) {
  using kernels::radians;
  return kernels::turned(radians(rotation.yaw), radians(rotation.pitch), radians(rotation.roll));
}

inline Rotation rotation_of(const kernels::Axes& axes) {
  const double yaw = std::atan2(axes.z.x, axes.z.z);
  const double pitch = std::atan2(-axes.z.y, std::hypot(axes.z.x, axes.z.z));
  const kernels::Double3 right = kernels::turned(yaw, pitch, 0).to_local(axes.x);
  // Adding 0 turns -0 into 0.
  return {kernels::degrees(yaw) + 0.0, kernels::degrees(pitch) + 0.0,
          kernels::degrees(std::atan2(right.y, right.x)) + 0.0};
}

/// The axes that `inner` has in `outer`'s frame, in the world's.
inline kernels::Axes to_world(const kernels::Axes& outer, const kernels::Axes& inner) {
  return {outer.to_world(inner.x), outer.to_world(inner.y), outer.to_world(inner.z)};
}

/// The axes that `other` has in the world's frame, in `frame`'s.
inline kernels::Axes to_local(const kernels::Axes& frame, const kernels::Axes& other) {
  return {frame.to_local(other.x), frame.to_local(other.y), frame.to_local(other.z)};
}

inline kernels::Double3 cross(const kernels::Double3& a, const kernels::Double3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// The radians of the one turn that takes a frame to another.
inline double turn_between(const kernels::Axes& a, const kernels::Axes& b) {
  const double trace = dot(a.x, b.x) + dot(a.y, b.y) + dot(a.z, b.z);
  return std::acos(kernels::clamped((trace - 1) / 2, -1.0, 1.0));
}

inline constexpr kernels::Axes unturned{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

/// Takes out the rounding that many products have gathered.
inline kernels::Axes renormalised(const kernels::Axes& axes) {
  const kernels::Double3 z = normalised(axes.z);
  const kernels::Double3 x = normalised(cross(axes.y, z));
  return {x, cross(z, x), z};
}

/// The turn, as turned_about() takes it, that gives these axes. It is under half a turn.
inline kernels::Double3 turn_of(const kernels::Axes& axes) {
  const kernels::Double3 sines{axes.y.z - axes.z.y, axes.z.x - axes.x.z, axes.x.y - axes.y.x};
  const double sine = length(sines);
  return sine > 0 ? sines * (std::atan2(sine, axes.x.x + axes.y.y + axes.z.z - 1) / sine) : sines;
}

/// The turn about the world's axes that takes a frame to another.
inline kernels::Double3 turn_from(const kernels::Axes& from, const kernels::Axes& to) {
  return from.to_world(turn_of(to_local(from, to)));
}

/// The world's axes after turning about `turn` by its length, in radians, as a right hand does.
inline kernels::Axes turned_about(const kernels::Double3& turn) {
  const double angle = length(turn);
  const kernels::Double3 axis = angle > 0 ? turn * (1 / angle) : turn;
  const auto turned = [&](const kernels::Double3& v) {
    return v * std::cos(angle) + cross(axis, v) * std::sin(angle) +
           axis * (dot(axis, v) * (1 - std::cos(angle)));
  };
  return {turned({1, 0, 0}), turned({0, 1, 0}), turned({0, 0, 1})};
}

}  // namespace seamline
