// More of core/rig/pose.h, for paths of rotations.
#pragma once

#include <array>

#include "core/rig/pose.h"

namespace seamline::steady {

using kernels::Axes;
using kernels::Double3;

inline Axes inverse(const Axes& axes) { return to_local(axes, unturned); }

/// w, x, y, z, of either sign. By Shepperd's method, which divides by the largest of them.
inline std::array<double, 4> quaternion_of(const Axes& a) {
  const std::array<std::array<double, 4>, 4> products{{
      {1 + a.x.x + a.y.y + a.z.z, a.y.z - a.z.y, a.z.x - a.x.z, a.x.y - a.y.x},
      {a.y.z - a.z.y, 1 + a.x.x - a.y.y - a.z.z, a.x.y + a.y.x, a.z.x + a.x.z},
      {a.z.x - a.x.z, a.x.y + a.y.x, 1 - a.x.x + a.y.y - a.z.z, a.y.z + a.z.y},
      {a.x.y - a.y.x, a.z.x + a.x.z, a.y.z + a.z.y, 1 - a.x.x - a.y.y + a.z.z},
  }};
  std::size_t largest = 0;
  for (std::size_t i = 1; i < 4; ++i) {
    if (products[i][i] > products[largest][largest]) largest = i;
  }
  std::array<double, 4> quaternion = products[largest];
  for (double& part : quaternion) part /= 2 * std::sqrt(products[largest][largest]);
  return quaternion;
}

/// The axis times the radians, the short way round. The quaternion may have any length.
inline Double3 turn_in(const std::array<double, 4>& quaternion) {
  const Double3 axis =
      Double3{quaternion[1], quaternion[2], quaternion[3]} * std::copysign(1.0, quaternion[0]);
  const double sine = length(axis);
  return sine > 0 ? axis * (2 * std::atan2(sine, std::abs(quaternion[0])) / sine) : axis;
}

}  // namespace seamline::steady
