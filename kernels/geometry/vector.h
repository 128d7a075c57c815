// Small vectors for geometry on both back ends. Axes: x right, y down, z forward.
//
// Rigs are worked out in doubles. What a kernel needs in every frame also comes in floats, as most
// GPUs take 32 to 64 times as long over a double.
#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <numbers>
#include <type_traits>

#include "kernels/runtime/target.h"

namespace seamline::kernels {

using std::numbers::pi;
using std::numbers::pi_v;

constexpr double radians(double degrees) { return degrees * (pi / 180); }
constexpr double degrees(double radians) { return radians * (180 / pi); }

template <class Real>
struct alignas(2 * sizeof(Real)) Vector2 {
  Real x, y;

  SEAMLINE_HOST_DEVICE Vector2 operator+(const Vector2& v) const { return {x + v.x, y + v.y}; }
  SEAMLINE_HOST_DEVICE Vector2 operator-(const Vector2& v) const { return {x - v.x, y - v.y}; }
  SEAMLINE_HOST_DEVICE Vector2 operator*(Real k) const { return {x * k, y * k}; }
};

template <class Real>
struct Vector3 {
  Real x, y, z;

  SEAMLINE_HOST_DEVICE Vector3 operator+(const Vector3& v) const {
    return {x + v.x, y + v.y, z + v.z};
  }
  SEAMLINE_HOST_DEVICE Vector3 operator-(const Vector3& v) const {
    return {x - v.x, y - v.y, z - v.z};
  }
  SEAMLINE_HOST_DEVICE Vector3 operator*(Real k) const { return {x * k, y * k, z * k}; }
};

struct alignas(16) Float4 {
  float x, y, z, w;

  SEAMLINE_HOST_DEVICE Float4 operator+(const Float4& v) const {
    return {x + v.x, y + v.y, z + v.z, w + v.w};
  }
  SEAMLINE_HOST_DEVICE Float4 operator*(float k) const { return {x * k, y * k, z * k, w * k}; }
  [[nodiscard]] SEAMLINE_HOST_DEVICE Vector3<float> xyz() const { return {x, y, z}; }
};

using Float2 = Vector2<float>;
using Float3 = Vector3<float>;
using Double2 = Vector2<double>;
using Double3 = Vector3<double>;

template <class Real>
SEAMLINE_HOST_DEVICE Real dot(const Vector3<Real>& a, const Vector3<Real>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class Real>
SEAMLINE_HOST_DEVICE Real length(const Vector3<Real>& v) {
  return std::sqrt(dot(v, v));
}

template <class Real>
SEAMLINE_HOST_DEVICE Vector3<Real> normalised(const Vector3<Real>& v) {
  return v * (1 / length(v));
}

SEAMLINE_HOST_DEVICE Float2 to_float(const Double2& v) {
  return {static_cast<float>(v.x), static_cast<float>(v.y)};
}

SEAMLINE_HOST_DEVICE Float3 to_float(const Double3& v) {
  return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
}

SEAMLINE_HOST_DEVICE Double2 to_double(const Float2& v) { return {v.x, v.y}; }
SEAMLINE_HOST_DEVICE Double3 to_double(const Float3& v) { return {v.x, v.y, v.z}; }

// On the CPU, the care that fmin and fmax take of NaN stops a loop from being vectorised. On a GPU
// they are one instruction, where a comparison and a choice are two. Both give `b` if `a` is NaN.
template <class Real>
SEAMLINE_HOST_DEVICE Real lesser(Real a, Real b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) return fminf(a, b);
#endif
  return a < b ? a : b;
}
template <class Real>
SEAMLINE_HOST_DEVICE Real greater(Real a, Real b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) return fmaxf(a, b);
#endif
  return a > b ? a : b;
}
template <class Real>
SEAMLINE_HOST_DEVICE Real clamped(Real value, Real least, Real most) {
  return lesser(greater(value, least), most);
}

/// Clamped to 0 and 1, which a GPU's arithmetic does at no cost.
SEAMLINE_HOST_DEVICE float saturated(float value) {
#ifdef __CUDA_ARCH__
  return __saturatef(value);
#else
  return clamped(value, 0.0F, 1.0F);
#endif
}

/// Within 2 ulp.
SEAMLINE_HOST_DEVICE float quotient(float dividend, float divisor) {
#ifdef __CUDA_ARCH__
  return __fdividef(dividend, divisor);
#else
  return dividend / divisor;
#endif
}

/// A GPU converts bytes at an eighth of the rate that it adds, so there it goes into 2^23.
SEAMLINE_HOST_DEVICE float byte_as_float(std::uint32_t word, int byte) {
#ifdef __CUDA_ARCH__
  return __uint_as_float(__byte_perm(word, 0x4B000000, 0x7540 + byte)) - 8388608.0F;
#else
  return static_cast<float>(word >> 8 * byte & 255);
#endif
}

/// The same for 16 bits.
SEAMLINE_HOST_DEVICE float half_as_float(std::uint32_t word, int half) {
#ifdef __CUDA_ARCH__
  return __uint_as_float(__byte_perm(word, 0x4B000000, 0x7510 + 0x22 * half)) - 8388608.0F;
#else
  return static_cast<float>(static_cast<int>(word >> 16 * half & 65535));
#endif
}

/// Exact at whole powers, and straight between them.
SEAMLINE_HOST_DEVICE float rough_exp2(float power) {
  const auto bits = static_cast<std::int32_t>((power + 127) * (1 << 23));
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

/// std::atan2, to a float's precision. The C library's is the larger part of a node of a map on the
/// CPU.
SEAMLINE_HOST_DEVICE float quick_atan2(float y, float x) {
#ifdef __CUDA_ARCH__
  return atan2f(y, x);
#else
  const float across = std::abs(x);
  const float up = std::abs(y);
  const float t = lesser(across, up) / greater(greater(across, up), 1e-30F);
  // A least-squares fit of atan(t) / t, in powers of t^2.
  constexpr std::array terms{-0.004073121F, 0.021945959F, -0.056062282F, 0.096561946F,
                             -0.139157797F, 0.199485048F, -0.333301064F, 0.999999437F};
  float sum = 0;
  for (const float term : terms) sum = sum * (t * t) + term;
  const float in_quadrant = up > across ? pi_v<float> / 2 - sum * t : sum * t;
  return std::copysign(x < 0 ? pi_v<float> - in_quadrant : in_quadrant, y);
#endif
}

/// Rises smoothly from 0 to 1 as `ramp` does, and stays there outside.
SEAMLINE_HOST_DEVICE float smoothstep(float ramp) {
  const float t = saturated(ramp);
  return t * t * (3 - 2 * t);
}

/// What is left of a sample's weight so far from a cluster's centre: Geman and McClure's.
SEAMLINE_HOST_DEVICE float weight_near(float weight, float square_distance, float spread) {
  const float falling = 1 + square_distance * (1 / (spread * spread));
  return quotient(weight, falling * falling);
}

/// Between unit vectors, in radians.
template <std::floating_point Real = double>
SEAMLINE_HOST_DEVICE Real angle_between(const Vector3<Real>& a, const Vector3<Real>& b) {
  return std::acos(clamped<Real>(dot(a, b), -1, 1));
}

/// Longitude is positive to the right and latitude upwards; both in radians.
template <std::floating_point Real>
SEAMLINE_HOST_DEVICE Vector3<Real> direction_at(Real longitude,
                                                std::type_identity_t<Real> latitude) {
  const Real level = std::cos(latitude);
  return {level * std::sin(longitude), -std::sin(latitude), level * std::cos(longitude)};
}

/// Where a turned frame's axes point.
template <class Real>
struct BasicAxes {
  Vector3<Real> x, y, z;

  [[nodiscard]] SEAMLINE_HOST_DEVICE Vector3<Real> to_local(const Vector3<Real>& v) const {
    return {dot(x, v), dot(y, v), dot(z, v)};
  }
  [[nodiscard]] SEAMLINE_HOST_DEVICE Vector3<Real> to_world(const Vector3<Real>& v) const {
    return x * v.x + y * v.y + z * v.z;
  }
};
using Axes = BasicAxes<double>;

inline BasicAxes<float> to_float(const Axes& axes) {
  return {to_float(axes.x), to_float(axes.y), to_float(axes.z)};
}

/// Hugin's angles, in radians: yaw to the right, then pitch upwards, then roll clockwise.
SEAMLINE_HOST_DEVICE Axes turned(double yaw, double pitch, double roll) {
  const Double3 right = direction_at(yaw + pi / 2, 0);
  const Double3 down = direction_at(yaw, pitch - pi / 2);
  return {right * std::cos(roll) + down * std::sin(roll),
          down * std::cos(roll) - right * std::sin(roll), direction_at(yaw, pitch)};
}

}  // namespace seamline::kernels
