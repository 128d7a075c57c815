#pragma once

#include <cstdint>
#include <vector>

#include "core/rig/camera_model.h"
#include "core/rig/outline.h"
#include "seamline/plane.h"

namespace seamline::commands {

/// A piece of the sphere. Angles are degrees.
struct Region {
  double share = 0;      ///< Of the whole sphere.
  double width = 0;      ///< Of the widest circle that fits in it.
  double longitude = 0;  ///< Of that circle's middle.
  double latitude = 0;
};

struct Overlap {
  int first;
  int second;
  Region region;
  bool needed;  ///< In much of it no third camera helps, so a seam runs there.
};

/// Which cameras see each direction, every half a degree.
class Coverage {
 public:
  explicit Coverage(const Rig& rig);

  /// Of the sphere, what one camera sees, or any.
  [[nodiscard]] double share(int camera) const;
  [[nodiscard]] double share() const;
  [[nodiscard]] double share_of(const Output& output) const;
  [[nodiscard]] double degrees_of_horizon() const;
  /// The degrees that a camera sees across its axis, and up and down it.
  [[nodiscard]] std::array<double, 2> fov(int camera) const;
  [[nodiscard]] std::vector<Overlap> overlaps() const;
  /// The largest first.
  [[nodiscard]] std::vector<Region> blind_spots() const;
  /// Equirectangular RGBA: the cameras' hues, brighter where they overlap, and lines every 30
  /// degrees. A field with these corners is pale, with a white edge.
  [[nodiscard]] OwnedPlane picture(const std::vector<Bearing>& corners) const;

 private:
  [[nodiscard]] bool sees(int camera, const Double3& direction) const;
  [[nodiscard]] std::uint32_t cameras_seeing(const Double3& direction) const;

  std::vector<CameraModel> models_;
  std::vector<Outline> outlines_;
  std::vector<std::uint32_t> cells_;  ///< Bit i is set where camera i sees the cell's middle.
};

}  // namespace seamline::commands
