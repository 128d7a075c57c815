// The geometry of the output: its projection, its crop and where it looks, at some size.
#pragma once

#include "kernels/geometry/camera.h"
#include "kernels/geometry/projection.h"
#include "seamline/stitcher.h"

namespace seamline {

/// A rig's output, whole and looking straight ahead. A top-down one must be from framed_output(),
/// and looks down.
///
/// Pixels are square and the width spans the field of view, so the height decides how much is seen
/// above and below. A whole sphere alone is stretched to fit, which is how players read it.
kernels::Panorama panorama_of(const Output& output, int width, int height);

/// The rig's output in the framing's projection, with the field of view that 0 stands for. It has a
/// crop only for Cropping::rig. Throws if the framing cannot be.
Output framed_output(const Rig& rig, const Framing& framing);

/// A top-down output that is so many metres across; 0 is the rig's usual span. Its field of view is
/// what that spans from the rig's centre. Any other output stays as it is.
Output with_span(Output output, const Rig& rig, double span);

/// What counts of a look. A map stays level and keeps its scale, so it takes only the yaw.
Look look_in_force(const Output& output, const Look& look);

/// Throws unless an output in this projection can look so.
void check_look(const Output& output, const Look& look);

/// As panorama_of(), but it looks as told, and shows as much of the crop as fits its shape.
/// The crop of a picture that meets itself may go on past the right edge.
kernels::Panorama framed_panorama(Output output, const Look& wanted, int width, int height);

/// True if a picture of this size shows all of a crop, but for rounding.
bool has_shape_of(const Box& crop, int width, int height);

/// Radians for each pixel, a third of the way from the middle to the side. A wide flat picture
/// has coarser pixels than that in its middle, and finer ones in most of its area. For a map it
/// is two thirds of the way, as most of a map is far ground.
double typical_pixel(const kernels::Panorama& panorama);

/// Holds all that the picture shows. It is the whole sphere unless the picture is narrow.
kernels::Cone cone_around(const kernels::Panorama& panorama);
/// Nothing that it shows is more radians than this above or below its own horizon.
double latitude_bound(const kernels::Panorama& panorama);

/// True if its left edge is its right.
bool meets_itself(const kernels::Panorama& panorama);

/// Where a picture lies in an equirectangular one of the whole sphere that has the same pixels.
struct SphereArea {
  Size size;
  Size full;
  int left = 0;
  int top = 0;

  [[nodiscard]] bool goes_round() const { return size.width == full.width; }
  [[nodiscard]] bool is_whole() const { return goes_round() && size.height == full.height; }
};

/// Nothing for another projection, or for a picture that reaches past a pole.
std::optional<SphereArea> area_on_sphere(const Rig& rig, const Framing& framing, Size size);

}  // namespace seamline
