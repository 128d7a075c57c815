// An offset is the count of lenses, the numbers of each, and a word whose high half is the version:
//
//   1  radius cx cy angles[3]                        then, once: width height; the word has the
//   type 2  radius cx cy angles[3] shift[3] curve[4]      width height type 3  xi fx fy cx cy
//   angles[3] shift[3] k1 k2 k3 p1 p2             width height type 6  xi fx fy cx cy angles[3]
//   shift[3] k[5] p[4] s1 s3 s2 s4      width height type
//
// Pixels are those of both sensors side by side. `radius` is where the lens type's half field
// lands.
#include "core/rig/recordings/insta360_lenses.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>

#include "core/rig/least_squares.h"
#include "core/rig/pose.h"
#include "core/rig/rig_rules.h"
#include "core/rig/syntax/plain_text.h"
#include "seamline/plane.h"

namespace seamline::recordings {
namespace {

using kernels::radians;
using OffsetNumbers = std::span<const double>;

/// The radius grows as c0 t + c1 t^2 + c2 t^3 + c3 t^4, at t radians from the axis.
using RadialCurve = std::array<double, 4>;

/// Degrees across the image circle. Guards and dive cases are types of their own.
double field_of_type(int type) {
  static const std::set<int> of_200{19, 33, 38,  40,  41,  44,  62,  70,
                                    71, 85, 113, 131, 142, 149, 150, 193};
  if (type == 13 || type == 17 || type == 26) return 210;
  if (type == 140 || type == 141 || type == 156) return 195;
  return of_200.contains(type) ? 200 : 190;
}

/// That of the ONE X, ONE R and ONE X2.
constexpr RadialCurve usual_curve{1, -0.17700, 0.28356, -0.11360};

/// Version 1 leaves the curve to the lens's type.
std::optional<RadialCurve> curve_of_type(int type) {
  switch (type) {
    case 13:
    case 17:
    case 26: return RadialCurve{1, -0.09506, 0.13335, -0.06491};
    case 19:
    case 33:
    case 41: return usual_curve;
    case 38:
    case 44: return RadialCurve{1, -0.17788, 0.28756, -0.11625};
    case 27: return RadialCurve{1, -0.14409, 0.25497, -0.11756};
    case 39: return RadialCurve{1, -0.14263, 0.25097, -0.11536};
    case 40: return RadialCurve{1, -0.16208, 0.29013, -0.12890};
    case 43: return RadialCurve{1, -0.17946, 0.30594, -0.13230};
    case 70: return RadialCurve{1, -0.13797, 0.29391, -0.11715};
    case 71: return RadialCurve{1, -0.14751, 0.28201, -0.10830};
    default: return std::nullopt;
  }
}

/// The omni lens whose radius, in pixels, is nearest to this one's up to `widest` radians.
Lens nearest_omni(const std::function<double(double)>& radius, double xi, double widest) {
  constexpr int steps = 200;
  LeastSquares<5> fit;
  for (int step = 1; step <= steps; ++step) {
    const double angle = widest * step / steps;
    const double r = kernels::radius_at(kernels::LensModel::omni, angle, {xi, 0});
    // An error shows most at the seam.
    const int weight = std::abs(angle - kernels::pi / 2) < radians(5) ? 10 : 1;
    fit.add({r, std::pow(r, 3), std::pow(r, 5), std::pow(r, 7), std::pow(r, 9)}, radius(angle),
            weight);
  }
  const auto [focal, k1, k2, k3, k4] = fit.solve();
  return {.model = "omni",
          .focal = {focal, focal},
          .shape = {xi, 0},
          .radial = {k1 / focal, k2 / focal, k3 / focal, k4 / focal}};
}

Lens lens_of_curve(const RadialCurve& curve, double rim_radius, double rim_angle) {
  const auto at = [&](double t) {
    return t * (curve[0] + t * (curve[1] + t * (curve[2] + t * curve[3])));
  };
  // As in the later calibrations. The model then reaches 120 degrees from the axis.
  constexpr double xi = 2;
  return nearest_omni([&](double angle) { return rim_radius * at(angle) / at(rim_angle); }, xi,
                      rim_angle);
}

Lens lens_of_version_3(OffsetNumbers numbers) {
  const OffsetNumbers d = numbers.subspan(11);
  return {.model = "omni",
          .focal = {numbers[1], numbers[2]},
          .shape = {numbers[0], 0},
          .radial = {d[0], d[1], d[2], 0},
          .tangential = {d[3], d[4]}};
}

/// It has a fifth radial term, and tangential terms that grow with r^2, which Seamline's lens
/// lacks. The first is fitted, and the others are given the value that they have at the seam.
Lens lens_of_version_6(OffsetNumbers numbers, double rim_angle) {
  const double xi = numbers[0];
  const OffsetNumbers d = numbers.subspan(11);
  const auto radius = [&](double angle) {
    const double r = kernels::radius_at(kernels::LensModel::omni, angle, {xi, 0});
    const double s = r * r;
    return r * (1 + s * (d[0] + s * (d[1] + s * (d[2] + s * (d[3] + s * d[4])))));
  };
  Lens lens = nearest_omni(radius, xi, rim_angle);
  const double scale = lens.focal.x;
  const double seam_square = 1 / (xi * xi);
  lens.focal = {scale * numbers[1], scale * numbers[2]};
  lens.tangential = {(d[6] + d[8] * seam_square) / scale, (d[5] + d[7] * seam_square) / scale};
  lens.prism = {d[9] / scale, d[11] / scale, d[10] / scale, d[12] / scale};
  return lens;
}

/// A ray of the rig reaches a lens by Ry(b) Rx(a) Rz(90 - c), after half a turn about y for the
/// second lens. So c is 90 where a picture is stored upright.
kernels::Axes axes_of_lens(OffsetNumbers angles, int lens) {
  kernels::Axes axes = turned_about({0, lens * kernels::pi, 0});
  axes = to_world(axes, turned_about({0, 0, radians(angles[2] - 90)}));
  axes = to_world(axes, turned_about({-radians(angles[0]), 0, 0}));
  return to_world(axes, turned_about({0, -radians(angles[1]), 0}));
}

int whole_number(double number, double most, const char* name) {
  if (!(number >= 0 && number <= most) || number != std::floor(number)) {
    refuse_rig(std::string(name) + " is " + number_text(number));
  }
  return static_cast<int>(number);
}

}  // namespace

Insta360Lenses parse_insta360_lenses(std::string_view offset) {
  const std::vector<double> numbers = formats::to_numbers("", offset, '_');
  if (numbers.empty() || numbers[0] != 2) refuse_rig("it is not of two lenses");
  const int word = whole_number(numbers.back(), 1e9, "its last number");
  const int version = std::max(word >> 16, 1);
  static const std::map<int, std::size_t> counts{{1, 6}, {2, 16}, {3, 19}, {6, 27}};
  if (!counts.contains(version)) refuse_rig("it is of version " + std::to_string(version));
  const std::size_t count = counts.at(version);
  if (numbers.size() != 2 * count + (version == 1 ? 4 : 2)) {
    refuse_rig("it has " + std::to_string(numbers.size()) + " numbers");
  }

  const OffsetNumbers size = OffsetNumbers(numbers).last(version == 1 ? 3 : 4);
  const int width = whole_number(size[0], 2 * max_frame_side, "its width") / 2;
  const int height = whole_number(size[1], max_frame_side, "its height");
  const int type = version == 1 ? word & 0xFF : whole_number(size[2], 1e9, "its lens type");
  const double rim_angle = radians(field_of_type(type) / 2);
  const std::optional<RadialCurve> curve = curve_of_type(type);
  Insta360Lenses lenses{.usable_angle = rim_angle - radians(2),
                        .curve_is_known = version > 1 || curve.has_value()};
  for (const int lens : {0, 1}) {
    const OffsetNumbers own = OffsetNumbers(numbers).subspan(1 + lens * count, count);
    Camera& camera = lenses.cameras[lens];
    camera.width = width;
    camera.height = height;
    if (version == 1) {
      camera.lens = lens_of_curve(curve.value_or(usual_curve), own[0], rim_angle);
    } else if (version == 2) {
      camera.lens = lens_of_curve({own[9], own[10], own[11], own[12]}, own[0], rim_angle);
    } else {
      camera.lens = version == 3 ? lens_of_version_3(own) : lens_of_version_6(own, rim_angle);
    }
    const OffsetNumbers place = own.subspan(version < 3 ? 1 : 3);
    camera.lens.centre = {place[0] - lens * width, place[1]};
    camera.rotation = rotation_of(axes_of_lens(place.subspan(2), lens));
    if (version > 1) {
      const auto [x, y, z] =
          axes_of(lenses.cameras[0].rotation).to_world({place[5], place[6], place[7]});
      camera.position = {x, y, z};
    }
    check_camera(camera);
    if (std::abs(camera.lens.centre.x / width - 0.5) > 0.25 ||
        std::abs(camera.lens.centre.y / height - 0.5) > 0.25) {
      refuse_rig("a lens is far from the middle of its sensor");
    }
  }
  return lenses;
}

}  // namespace seamline::recordings
