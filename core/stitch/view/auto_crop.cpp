#include "core/stitch/view/auto_crop.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "core/rig/body.h"
#include "core/rig/field.h"
#include "core/rig/fitting_output.h"
#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "core/stitch/render/tiling.h"
#include "core/stitch/view/panorama_model.h"

namespace seamline {
namespace {

/// Bit x is set where any camera sees that pixel of a tile's row.
std::uint32_t seen_in_row(const kernels::Tiles& tiles, int column, int y) {
  using kernels::Patch;
  std::uint32_t seen = 0;
  for (int i = y / kernels::tile_height * tiles.columns + column; i != Patch::none;
       i = tiles.patches[i].next) {
    const Patch& patch = tiles.patches[i];
    if (patch.camera == Patch::none) continue;
    if (patch.coverage == Patch::none) return ~0U;
    seen |= tiles.coverages[patch.coverage][y % kernels::tile_height];
  }
  return seen;
}

using Worth = std::function<double(int width, int height)>;
/// True for a pixel that counts as covered though no camera sees it. May be empty.
using Excuse = std::function<bool(int x, int y)>;

/// Each covered rectangle that cannot grow is found once, at its bottom row: from how many covered
/// pixels stand above each of that row's. In a picture that `wraps`, the rows go round twice, and
/// the rectangle may end past `width`.
Box best_covered(const kernels::Tiles& tiles, int width, int height, bool wraps, const Worth& worth,
                 const Excuse& excused) {
  const int columns = wraps ? 2 * width : width;
  Box best;
  double most = 0;
  std::vector<int> heights(columns + 1);
  std::vector<int> rising;  // Columns, each higher than the one before.
  for (int y = 0; y < height; ++y) {
    std::uint32_t seen = 0;
    for (int x = 0; x < width; ++x) {
      const int bit = x % kernels::tile_width;
      if (bit == 0) seen = seen_in_row(tiles, x / kernels::tile_width, y);
      heights[x] = (seen >> bit & 1) != 0 || (excused && excused(x, y)) ? heights[x] + 1 : 0;
    }
    if (wraps) std::copy_n(heights.begin(), width, heights.begin() + width);
    rising.clear();
    for (int x = 0; x <= columns; ++x) {
      while (!rising.empty() && heights[rising.back()] >= heights[x]) {
        const int tall = heights[rising.back()];
        rising.pop_back();
        if (tall == heights[x]) continue;
        const int left = rising.empty() ? 0 : rising.back() + 1;
        const int right = std::min(x, left + width);
        if (const double value = worth(right - left, tall); left < width && value > most) {
          most = value;
          best = {1.0 * left, y + 1.0 - tall, 1.0 * right, y + 1.0};
        }
      }
      rising.push_back(x);
    }
  }
  return best;
}

/// No camera sees under a vehicle, or just beside it, and a map of what is around it keeps that
/// hole.
Excuse under_the_body(const Rig& rig, const kernels::Panorama& panorama) {
  const std::vector<Point> corners = body_of(rig);
  if (corners.empty() || panorama.projection != kernels::Projection::top_down) return {};
  return [body = Body(corners), ground = rig.ground.value_or(0), panorama](int x, int y) {
    const auto place =
        place_toward(panorama.direction_of({1.0 * x, 1.0 * y}).value_or(Double3{}), ground);
    return place && body.distance_to(*place) < ground;
  };
}

/// A map that is cropped to the rig's field and a margin, or to more for a picture of another
/// shape. None if the field is not on the ground.
std::optional<Output> around_the_field(const Rig& rig, Output map, const Look& look,
                                       std::optional<Size> picture) {
  if (!field_on_ground(rig)) return std::nullopt;
  const kernels::Panorama whole = framed_panorama(map, look, map.width, map.height);
  Bounds pixels{{HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL}};
  for (const Bearing& corner : rig.field) {
    const Double3 ray = whole.axes.to_local(direction_of(corner));
    pixels.include(whole.centre + Double2{ray.x, ray.y} * (1 / (ray.z * whole.step.x)));
  }
  const Double2 middle = (pixels.least + pixels.most) * 0.5;
  Double2 half = (pixels.most - pixels.least) * 0.52 + Double2{1, 1};
  if (picture) {
    const double shape = 1.0 * picture->width / picture->height;
    half = {std::max(half.x, half.y * shape), std::max(half.y, half.x / shape)};
  } else if (std::max(half.x, half.y) > max_frame_side / 2.0) {
    refuse("The field is too large for a picture at this span: give a larger span");
  }
  map.crop = {std::round(middle.x - half.x), std::round(middle.y - half.y),
              std::round(middle.x + half.x), std::round(middle.y + half.y)};
  return map;
}

/// None if all of the output is covered.
std::optional<Box> covered_crop(const Rig& rig, const Output& output, const Look& look,
                                const TiledCameras& cameras, const Worth& worth) {
  constexpr double most_pixels = 8 << 20;
  const double scale = std::min(std::sqrt(most_pixels / output.width / output.height), 1.0);
  const int width = static_cast<int>(std::ceil(output.width * scale));
  const int height = static_cast<int>(std::ceil(output.height * scale));
  // As a crop, so that the search sees just the output's picture, whatever the rounding.
  Output searched = output;
  searched.crop = {0, 0, 1.0 * output.width, 1.0 * output.height};
  const kernels::Panorama panorama = framed_panorama(searched, look, width, height);
  const Tiling tiling = tile_panorama(panorama, cameras, Stream::cpu());
  const Box found = best_covered(tiling.tiles(), width, height, meets_itself(panorama), worth,
                                 under_the_body(rig, panorama));
  if (found.right - found.left == width && found.bottom - found.top == height) return std::nullopt;

  // The pixels of another size lie between these, so a camera's edge gets one to spare.
  const auto first = [](double edge, int pixels, int full) {
    return edge == 0 ? 0 : std::ceil((edge + 1) * full / pixels);
  };
  const auto last = [](double edge, int pixels, int full) {
    return edge == pixels ? full : std::floor((edge - 1) * full / pixels);
  };
  const Box crop{first(found.left, width, output.width), first(found.top, height, output.height),
                 last(found.right, width, output.width), last(found.bottom, height, output.height)};
  if (crop.right - crop.left < 2 || crop.bottom - crop.top < 2) {
    refuse("There is nothing to crop to: no camera sees where the output looks");
  }
  return crop;
}

/// The output at the size that gives its middle as many pixels for each degree as the rig's own
/// panorama has there. A `fov` that zooms in leaves the size as it is.
Output at_detail_of(const Rig& rig, Output output, const Look& look) {
  // A map's pixels are metres, and say nothing of degrees.
  const Output own_output = is_top_down(rig.output) ? natural_output(rig.cameras) : rig.output;
  const double own = panorama_of(own_output, own_output.width, own_output.height).step.x;
  const double scale = framed_panorama(output, look, output.width, output.height).step.x / own;
  if (std::abs(scale - 1) < 1e-9 || (look.fov != 0 && scale < 1)) return output;
  // A flat picture grows without bound towards 180 degrees.
  const double widest = 4 * kernels::pi / own;
  const double shape = 1.0 * output.height / output.width;
  const double width =
      std::min({output.width * scale, widest, max_frame_side / std::max(shape, 1.0)});
  // A sphere stays at 2:1, with even sides.
  output.width = 4 * std::max(static_cast<int>(std::lround(width / 4)), 1);
  output.height =
      std::clamp(2 * static_cast<int>(std::lround(output.width * shape / 2)), 2, max_frame_side);
  return output;
}

}  // namespace

Output cropped_output(const Rig& rig, const Framing& framing, std::optional<Size> picture) {
  Output output = framed_output(rig, framing);
  if (framing.crop != Cropping::automatic) return output;
  if (!is_top_down(output)) {
    output = at_detail_of(rig, output, framing.look);
  } else if (const auto map = around_the_field(rig, output, framing.look, picture)) {
    return *map;
  }
  const TiledCameras cameras(footprints_of(rig), Stream::cpu());
  const auto area = [](int width, int height) { return 1.0 * width * height; };
  const std::optional<Box> largest = covered_crop(rig, output, framing.look, cameras, area);
  const Box whole{0, 0, 1.0 * output.width, 1.0 * output.height};
  if (!picture || has_shape_of(largest.value_or(whole), picture->width, picture->height)) {
    output.crop = largest;
    return output;
  }

  // A picture that is taller than the rig's shows more, but for a sphere, which is stretched.
  const kernels::Panorama uncropped =
      framed_panorama(output, framing.look, picture->width, picture->height);
  if (uncropped.step.x != uncropped.step.y) {
    if (!largest) return output;
  } else {
    const double height = std::ceil(1.0 * output.width * picture->height / picture->width);
    output.height = static_cast<int>(std::clamp<double>(height, output.height, max_frame_side));
  }
  const auto fitting = [&](int width, int height) {
    return std::min(1.0 * width / picture->width, 1.0 * height / picture->height);
  };
  output.crop = covered_crop(rig, output, framing.look, cameras, fitting);
  return output;
}

}  // namespace seamline
