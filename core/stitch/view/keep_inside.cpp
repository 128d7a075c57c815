#include "core/stitch/view/keep_inside.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "core/rig/rig_rules.h"
#include "core/stitch/view/panorama_model.h"

namespace seamline {
namespace {

/// The points p with dot(normal, p) <= limit.
struct HalfSpace {
  Double3 normal;
  double limit;
};

/// The point of all the half-spaces that is nearest to `point`, by Seidel's incremental method. It
/// moves only at right angles to the unit vectors in `fixed`.
Double3 nearest_within(const Double3& point, std::span<const HalfSpace> spaces,
                       const std::vector<Double3>& fixed = {}) {
  Double3 nearest = point;
  for (std::size_t i = 0; i < spaces.size(); ++i) {
    const auto& [normal, limit] = spaces[i];
    if (dot(normal, nearest) <= limit + 1e-9) continue;
    Double3 free = normal;
    for (const Double3& axis : fixed) free = free - axis * dot(free, axis);
    if (length(free) < 1e-6) continue;
    std::vector<Double3> more = fixed;
    more.push_back(normalised(free));
    nearest = nearest_within(point - free * ((dot(normal, point) - limit) / dot(free, free)),
                             spaces.first(i), more);
  }
  return nearest;
}

/// A view at one look, in coordinates that run from -1 to 1 across its picture.
class Window {
 public:
  static constexpr double out_of_sight = 1e9;

  /// It reaches `spare` radians beyond its outer pixels, and at least a pixel.
  Window(const kernels::Panorama& panorama, double spare)
      : panorama_(panorama), spare_(std::max(spare / typical_pixel(panorama), 1.0)) {}

  [[nodiscard]] Double3 axis() const {
    return panorama_.direction_of(middle()).value_or(panorama_.axes.z);
  }

  [[nodiscard]] Double2 place_of(const Double3& direction) const {
    const auto point = point_of(panorama_.projection, panorama_.axes.to_local(direction));
    if (!point) return {out_of_sight, out_of_sight};
    const Double2 from_middle = Double2{point->x / panorama_.step.x, point->y / panorama_.step.y} +
                                panorama_.centre - middle();
    return {from_middle.x / (middle().x + spare_), from_middle.y / (middle().y + spare_)};
  }

  /// The least of max(|x|, |y|) on an arc: at an end, or where it crosses a diagonal.
  static double gauge_of(const Double2& from, const Double2& to) {
    const auto gauge = [](const Double2& p) { return std::max(std::abs(p.x), std::abs(p.y)); };
    double least = std::min(gauge(from), gauge(to));
    // An arc that the projection tears apart has its ends on opposite sides.
    if (least > 0.7 && from.x * to.x + from.y * to.y < 0 && gauge(to - from) > 1.4) return least;
    for (const double slope : {1.0, -1.0}) {
      const double before = from.y - slope * from.x;
      const double after = to.y - slope * to.x;
      if ((before < 0) == (after < 0) || std::max(from.x, to.x) == out_of_sight) continue;
      least = std::min(least, gauge(from + (to - from) * (before / (before - after))));
    }
    return least;
  }

 private:
  [[nodiscard]] Double2 middle() const {
    return {(panorama_.width - 1) / 2.0, (panorama_.height - 1) / 2.0};
  }

  kernels::Panorama panorama_;
  double spare_;  ///< In pixels.
};

/// Its unknowns are x and y, the turn from the wanted look in halves of the picture's shorter side,
/// and z, the picture's scale.
class InsideSearch {
 public:
  InsideSearch(const Coverage& coverage, const Coverage::Edge& edge, const CameraSet& live,
               const Output& output, Size size, const Look& wanted)
      : coverage_(coverage),
        edge_(edge),
        live_(live),
        output_(output),
        size_(size),
        wanted_(wanted) {
    const double pixel = typical_pixel(framed_panorama(output, wanted, size.width, size.height));
    const double unit =
        std::min(kernels::degrees(pixel) * std::min(size.width, size.height) / 2, 45.0);
    unit_ = {unit / std::max(std::abs(std::cos(kernels::radians(wanted.pitch))), 0.3), unit};
  }

  Look run() {
    Double3 at{0, 0, 1};
    double room = room_at(at);
    if (room >= 1) return wanted_;
    // On the edge itself, a gauge cannot tell inside from outside.
    if (room < 0.05) room = room_at(at = nearest_well_inside());
    if (room == 0) return wanted_;
    // A pull towards a scale far above 1, which grows as the picture shrinks, makes narrowing the
    // last resort.
    const double aspect = std::min(
        1.0 * std::max(size_.width, size_.height) / std::min(size_.width, size_.height), 4.0);
    const double pull = 1.5 * aspect * (aspect + std::hypot(at.x, at.y));
    constexpr int rounds = 16;
    // Earlier contacts stay, or the picture would rock between two of its corners.
    std::set<Arc> contacts;
    for (int round = 0; round < rounds; ++round) {
      const std::vector<Arc> nearest = contacts_at(at).second;
      contacts.insert(nearest.begin(), nearest.end());
      const double radius = std::pow(0.7, std::max(round - 3, 0));
      const Double3 goal{0, 0, 1 + pull / std::clamp(room, least_scale, 1.0)};
      Double3 step = nearest_within(goal, constraints_at(at, contacts, radius)) - at;
      const double enough = std::min(room, 1.0) / 2;
      for (int halving = 0; halving < 8 && (room = room_at(at + step)) < enough; ++halving) {
        step = step * 0.5;
      }
      if (room < enough) break;
      at = at + step;
      if (length(step) < 1e-4) break;
    }
    // Whatever is left over, narrowing takes it away.
    for (int round = 0; round < rounds; ++round) {
      const double gauge = contacts_at(at).first;
      if (gauge > 1 - 1e-4) break;
      at.z = std::max(at.z * gauge, least_scale);
    }
    return look_at(at);
  }

 private:
  using Arc = std::array<int, 2>;

  static constexpr double least_scale = 1e-3;

  [[nodiscard]] Look look_at(const Double3& at) const {
    Look look{wanted_.yaw + at.x * unit_.x, wanted_.pitch + at.y * unit_.y, wanted_.roll,
              wanted_.fov};
    if (at.z > 1 - 1e-6) return look;
    const kernels::LensModel lens = lens_of(projection_named(output_.projection));
    const double half = kernels::radians(wanted_.fov != 0 ? wanted_.fov : output_.fov) / 2;
    look.fov = kernels::degrees(2 * angle_at(lens, radius_at(lens, half) * at.z));
    return look;
  }

  [[nodiscard]] Window window_at(const Double3& at) const {
    return {framed_panorama(output_, look_at(at), size_.width, size_.height), edge_.doubt};
  }

  /// The scale at which the picture touches the edge. 0 if no camera sees its middle.
  [[nodiscard]] double room_at(const Double3& at) const {
    if ((coverage_.cameras_at(window_at(at).axis()) & live_).none()) return 0;
    return at.z * contacts_at(at).first;
  }

  [[nodiscard]] Double3 nearest_well_inside() const {
    Double3 at{0, 0, 1};
    const auto target = coverage_.nearest_seen(window_at(at).axis(), live_);
    // A look past a pole is upside down, and pitches the other way.
    const double upright = std::cos(kernels::radians(wanted_.pitch)) < 0 ? -1 : 1;
    for (int round = 0; target && round < 8; ++round) {
      const Double3 axis = window_at(at).axis();
      const double turn = std::atan2(target->x, target->z) - std::atan2(axis.x, axis.z);
      at.x += std::remainder(kernels::degrees(turn), 360) / unit_.x;
      at.y += upright * kernels::degrees(std::asin(axis.y) - std::asin(target->y)) / unit_.y;
    }
    return at;
  }

  /// The least gauge, for the picture as it is, and the arcs that are nearer than their neighbours.
  [[nodiscard]] std::pair<double, std::vector<Arc>> contacts_at(const Double3& at) const {
    const Window window = window_at(at);
    std::vector<Double2> places(edge_.points.size());
    std::ranges::transform(edge_.points, places.begin(),
                           [&](const Double3& point) { return window.place_of(point); });
    std::vector<double> gauges;
    std::vector<double> least_at(places.size(), Window::out_of_sight);
    for (const auto& ends : edge_.arcs) {
      gauges.push_back(Window::gauge_of(places[ends[0]], places[ends[1]]));
      for (const int end : ends) least_at[end] = std::min(least_at[end], gauges.back());
    }
    std::pair<double, std::vector<Arc>> contacts{Window::out_of_sight, {}};
    for (std::size_t i = 0; i < gauges.size(); ++i) {
      const auto& ends = edge_.arcs[i];
      contacts.first = std::min(contacts.first, gauges[i]);
      // One step cannot reach those that are further.
      if (gauges[i] * at.z < 2.5 && gauges[i] <= std::min(least_at[ends[0]], least_at[ends[1]])) {
        contacts.second.push_back(ends);
      }
    }
    return contacts;
  }

  /// Each contact's, as a plane, and those that keep a step within `radius`.
  [[nodiscard]] std::vector<HalfSpace> constraints_at(const Double3& at,
                                                      const std::set<Arc>& contacts,
                                                      double radius) const {
    constexpr double nudge = 1e-5;
    const std::array windows{window_at(at), window_at(at + Double3{nudge, 0, 0}),
                             window_at(at + Double3{0, nudge, 0})};
    std::vector<HalfSpace> spaces{{{0, 0, 1}, 1},
                                  {{0, 0, -1}, -least_scale},
                                  {{1, 0, 0}, at.x + radius},
                                  {{-1, 0, 0}, radius - at.x},
                                  {{0, 1, 0}, at.y + radius},
                                  {{0, -1, 0}, radius - at.y}};
    for (const Arc& ends : contacts) {
      const auto scale_in = [&](const Window& window) {
        return at.z * Window::gauge_of(window.place_of(edge_.points[ends[0]]),
                                       window.place_of(edge_.points[ends[1]]));
      };
      const double scale = std::max(scale_in(windows[0]), least_scale);
      const Double3 normal{(scale - scale_in(windows[1])) / nudge,
                           (scale - scale_in(windows[2])) / nudge, 1};
      if (length(normal) < 1e3)
        spaces.push_back({normal, scale + normal.x * at.x + normal.y * at.y});
    }
    return spaces;
  }

  const Coverage& coverage_;
  const Coverage::Edge& edge_;
  const CameraSet& live_;
  const Output& output_;
  Size size_;
  Look wanted_;
  Double2 unit_{};  ///< Degrees of yaw and of pitch.
};

}  // namespace

InsideKeeper::InsideKeeper(const Coverage& coverage, Output output, Size size)
    : coverage_(coverage), output_(std::move(output)), size_(size) {}

Look InsideKeeper::nearest_to(const Look& wanted, const CameraSet& live) {
  if (std::exchange(live_, live) != live) {
    edge_ = coverage_.edge_of(live);
    wanted_.reset();
  }
  if (edge_.arcs.empty() || is_cube(projection_named(output_.projection)) || is_top_down(output_))
    return wanted;
  if (std::exchange(wanted_, wanted) != wanted) {
    found_ = InsideSearch(coverage_, edge_, live, output_, size_, wanted).run();
  }
  return found_;
}

}  // namespace seamline
