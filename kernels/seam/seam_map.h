// From what is known in the strips to the CorrectionMaps that the warp reads, node by node in each
// camera.
#pragma once

#include "kernels/seam/seam_path.h"
#include "kernels/warp/warp.h"

namespace seamline::kernels {

/// Where a direction lies between two cameras, in radians.
struct alignas(8) SeamDistance {
  float to_seam;          ///< The fixed one; positive on our side.
  float to_overlap_edge;  ///< Of the part that either camera may show; positive inside.

  SEAMLINE_HOST_DEVICE SeamDistance operator+(const SeamDistance& other) const {
    return {to_seam + other.to_seam, to_overlap_edge + other.to_overlap_edge};
  }
  SEAMLINE_HOST_DEVICE SeamDistance operator*(float k) const {
    return {to_seam * k, to_overlap_edge * k};
  }
};

/// Another camera that takes something from this one.
struct alignas(16) Neighbour {
  int camera;
  ConstPlaneView seam_distances;  ///< Of SeamDistance, on the coarse nodes.
  std::array<int, 2> strips;      ///< Negative for none.
  /// Optional, of Float2: the coarse nodes' places in the first strip, which save two arc tangents
  /// for each fine node. An x is `unplaced` where they cannot be interpolated, as at a pole or
  /// where the strip's ends meet.
  ConstPlaneView places;

  /// So large that the least share of it shows in a sum.
  static constexpr float unplaced = 1e30F;
};

/// A camera's coarse nodes hold what depends on the rig alone. Its maps' nodes subdivide them.
struct alignas(16) CameraNodes {
  /// Of Float4: the direction, and radians to the edge of what the camera shows.
  ConstPlaneView rays;
  Float2 spacing;  ///< Of the coarse nodes, as a position.
  int first_neighbour;
  int neighbours;
  int seam_subdivision;
  PlaneView seam;
  PlaneView shift;
  PlaneView
      stale;   ///< A byte for each coarse node: whether the nodes nearest to it are out of date.
  float step;  ///< Radians between coarse nodes, in the middle of the picture.
};

/// The seams as they lie now.
struct SeamMap {
  const CameraNodes* cameras;
  const Neighbour* neighbours;
  std::uint32_t live;
  const Strip* strips;
  const PathPoint* path;    ///< Null for fixed seams.
  float seam_range;         ///< As Blending has it.
  float correction_radius;  ///< Radians from a seam within which anything is corrected.
  float path_range;         ///< Radians that a seam may move.
  float edge_margin;        ///< Radians that it keeps from where a camera may not show.
  bool has_places = true;   ///< The neighbours' places are in these `strips`.

  /// A node, and a neighbour's seam.
  struct SeamSample {
    float fixed_margin;
    float margin;
    const Strip* strip;  ///< Null if the seam is far, or has none.
    Float2 place;
    float sign;  ///< 1 for the strip's first camera, and -1 for its second.
  };

  /// Calls visit(sample) for each live neighbour. `at` counts coarse nodes. A strip is looked up
  /// only within `near` of a fixed seam.
  template <class Visit>
  SEAMLINE_HOST_DEVICE void visit_seams(int camera, const Float2& at, float near,
                                        Visit visit) const {
    const CameraNodes& nodes = cameras[camera];
    for (int i = nodes.first_neighbour; i < nodes.first_neighbour + nodes.neighbours; ++i) {
      const Neighbour& neighbour = neighbours[i];
      if ((live >> neighbour.camera & 1) == 0) continue;
      const auto [margin, room] = interpolate<SeamDistance>(neighbour.seam_distances, at);
      SeamSample sample{margin, margin};
      if (neighbour.strips[0] >= 0 && std::abs(margin) < near) {
        find_strip(nodes, neighbour, at, sample);
        sample.sign = sample.strip->cameras[0] == camera ? 1 : -1;
        if (path != nullptr && sample.strip->lines > 0) follow_path(room, sample);
      }
      visit(sample);
    }
  }

  static SEAMLINE_HOST_DEVICE Float4 ray_at(const CameraNodes& nodes, const Float2& at) {
    const Float4 ray = interpolate<Float4>(nodes.rays, at);
    const Float3 direction = ray.xyz() * (1 / std::sqrt(dot(ray.xyz(), ray.xyz()) + 1e-12F));
    return {direction.x, direction.y, direction.z, ray.w};
  }

 private:
  SEAMLINE_HOST_DEVICE void find_strip(const CameraNodes& nodes, const Neighbour& neighbour,
                                       const Float2& at, SeamSample& sample) const {
    const Strip* strip = &strips[neighbour.strips[0]];
    if (has_places && neighbour.places.data != nullptr) {
      sample.strip = strip;
      sample.place = interpolate<Float2>(neighbour.places, at);
      if (sample.place.x < 1e-15F * Neighbour::unplaced) return;
    }
    const Float3 direction = ray_at(nodes, at).xyz();
    if (neighbour.strips[1] >= 0) {
      const Strip* other = &strips[neighbour.strips[1]];
      if (dot(direction, other->front) > dot(direction, strip->front)) strip = other;
    }
    sample.strip = strip;
    sample.place = strip->place_of(direction);
  }

  SEAMLINE_HOST_DEVICE void follow_path(float room, SeamSample& sample) const {
    const Strip& strip = *sample.strip;
    const float moved =
        sample.margin - sample.sign * path_margin(strip, path, sample.place) *
                            smoothstep(1 - strip.beyond(sample.place) / correction_radius);
    // Masks and edges hold: outside the room, a node stays on its side.
    const float kept = lesser(std::abs(sample.margin), edge_margin - room);
    sample.margin = sample.margin > 0 ? greater(moved, kept) : lesser(moved, -kept);
  }
};

/// Finds the coarse nodes that go by changed rows of the strips, and whose camera may show there.
struct MarkStaleNodes {
  SeamMap map;
  DueRows changed;
  float shown_within;  ///< Radians on the far side of a seam.

  SEAMLINE_HOST_DEVICE void operator()(int x, int y, int camera) const {
    const CameraNodes& nodes = map.cameras[camera];
    if (x >= nodes.stale.width || y >= nodes.stale.height) return;
    const float slack = 1.25F * nodes.step;
    bool stale = false;
    bool hidden = false;
    map.visit_seams(
        camera, {1.0F * x, 1.0F * y}, map.correction_radius + map.path_range + slack,
        [&](const SeamMap::SeamSample& sample) {
          hidden = hidden || sample.fixed_margin < -map.path_range - shown_within - slack;
          if (sample.strip == nullptr || !sample.strip->on_seam) return;
          const Strip& strip = *sample.strip;
          // A node reads the strip at its own place, on the seam, or between.
          const float own = sample.place.y;
          const float on_seam = own + strip.crossing.y * sample.sign * sample.margin / strip.step.x;
          const float reach = slack / strip.step.y;
          stale = stale || strip.is_due(changed, lesser(own, on_seam) - reach,
                                        greater(own, on_seam) + reach);
        });
    nodes.stale.row(y)[x] = stale && !hidden ? 1 : 0;
  }
};

/// Writes the seam planes and, if there are disparities, the shifts.
struct GeometryStep {
  SeamMap map;
  Pyramid disparities;
  /// Radians from a seam within which the disparity is followed in full detail.
  float exact_within;
  /// Radians on the far side of a seam. If it is given, only the stale nodes are written, and their
  /// shifts only that far.
  std::optional<float> shown_within{};

  SEAMLINE_HOST_DEVICE void operator()(int x, int y, int camera) const {
    const CameraNodes& nodes = map.cameras[camera];
    if (x >= nodes.seam.width || y >= nodes.seam.height || (map.live >> camera & 1) == 0) return;
    const Float2 at = Float2{1.0F * x, 1.0F * y} * (1.0F / nodes.seam_subdivision);
    if (shown_within && nearest_element<std::uint8_t>(nodes.stale, at) == 0) return;
    bool shifted = disparities.count > 0;
    const float near = greater(shifted ? map.correction_radius : 0,
                               map.path != nullptr ? map.correction_radius + map.path_range : 0);
    const Float4 ray = shifted ? SeamMap::ray_at(nodes, at) : Float4{};
    float margin = map.seam_range;
    Pull pull{};
    map.visit_seams(camera, at, near, [&](const SeamMap::SeamSample& sample) {
      margin = lesser(margin, sample.margin);
      if (shown_within && margin < -*shown_within) shifted = false;
      if (shifted && sample.strip != nullptr && sample.strip->on_seam) add(sample, ray.xyz(), pull);
    });
    nodes.seam.row<std::uint16_t>(y)[x] = field_code(margin / (2 * map.seam_range));
    if (!shifted) return;

    Float2 shift{};
    if (pull.weight > 0) {
      // Seams that pull the same way ask for the same move, and not for twice as much.
      const float crowding = greater(dot(pull.ways, pull.ways) / pull.weight, 1.0F);
      shift = shift_to(nodes, at, ray, normalised(ray.xyz() + pull.move * (1 / crowding)));
    }
    nodes.shift.row<std::uint32_t>(y)[x] =
        field_code(shift.x / shift_span) |
        static_cast<std::uint32_t>(field_code(shift.y / shift_span)) << 16;
  }

 private:
  struct Pull {
    Float3 move;
    Float3 ways;
    float weight;
  };

  SEAMLINE_HOST_DEVICE void add(const SeamMap::SeamSample& sample, const Float3& direction,
                                Pull& pull) const {
    const Strip& strip = *sample.strip;
    // The fade goes by the fixed seam, so that the picture holds still when the seam moves.
    const float full = lesser(greater(exact_within, map.path_range), 0.7F * map.correction_radius);
    const float away = std::abs(sample.fixed_margin) + strip.beyond(sample.place);
    const float weight =
        smoothstep((map.correction_radius - away) / (map.correction_radius - full));
    if (weight == 0) return;

    // Away from the seam one camera shows alone. It follows what lies on the seam, ever more
    // smoothly, so that things beside the seam keep their shapes.
    const float apart = std::abs(sample.margin) - exact_within;
    const Float2 place =
        sample.place + strip.crossing * (sample.sign * sample.margin / strip.step.x *
                                         smoothstep(apart / exact_within));
    const float cells = apart / (4 * strip.step.x);
    const float plane = lesser(std::log2(1 + greater(cells, 0.0F)), disparities.count - 1.0F);
    const int finer = static_cast<int>(plane);
    const int coarser = lesser(finer + 1, disparities.count - 1);
    const Float2 disparity = disparities.read<Float2>(strip, finer, place) * (1 - plane + finer) +
                             disparities.read<Float2>(strip, coarser, place) * (plane - finer);

    const float height = dot(direction, strip.pole);
    const Float3 across =
        (strip.pole - direction * height) * (sample.sign / std::sqrt(1.0001F - height * height));
    const Float3 along =
        (strip.side * dot(direction, strip.front) - strip.front * dot(direction, strip.side)) *
        sample.sign;
    pull.move =
        pull.move + (across * (disparity.x * strip.step.x) + along * (disparity.y * strip.step.y)) *
                        (weight / 2);
    pull.ways = pull.ways + across * weight;
    pull.weight += weight;
  }

  /// Inverts the coarse nodes' rays, by two of Newton's steps.
  static SEAMLINE_HOST_DEVICE Float2 shift_to(const CameraNodes& nodes, const Float2& at,
                                              const Float4& ray, const Float3& target) {
    const Float2 inward{2 * at.x < nodes.rays.width ? 1.0F : -1.0F,
                        2 * at.y < nodes.rays.height ? 1.0F : -1.0F};
    const Float3 u =
        (SeamMap::ray_at(nodes, at + Float2{inward.x, 0}).xyz() - ray.xyz()) * inward.x;
    const Float3 v =
        (SeamMap::ray_at(nodes, at + Float2{0, inward.y}).xyz() - ray.xyz()) * inward.y;
    const float determinant = dot(u, u) * dot(v, v) - dot(u, v) * dot(u, v);
    if (!(determinant > 1e-3F * dot(u, u) * dot(v, v))) return {};
    const auto step_from = [&](const Float4& from) {
      const float a = dot(target - from.xyz(), u);
      const float b = dot(target - from.xyz(), v);
      return Float2{a * dot(v, v) - b * dot(u, v), b * dot(u, u) - a * dot(u, v)} *
             (1 / determinant);
    };
    Float2 move = step_from(ray);
    const Float4 reached = SeamMap::ray_at(nodes, at + move);
    // It stops at the edge of what the camera shows.
    move = reached.w < 0
               ? move * clamped(ray.w / (ray.w - reached.w + 1e-9F), 0.0F, ray.w > 0 ? 1.0F : 0.0F)
               : move + step_from(reached);
    return {move.x * nodes.spacing.x, move.y * nodes.spacing.y};
  }
};

}  // namespace seamline::kernels
