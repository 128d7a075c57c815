#include "seamline/mask.h"

#include "core/rig/body.h"
#include "core/rig/camera_model.h"
#include "core/rig/outline.h"
#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "core/runtime/backend.h"
#include "core/stitch/view/panorama_model.h"
#include "kernels/cpu/threads.h"
#include "kernels/operations/mask.h"

namespace seamline {
namespace {

static_assert(no_position == kernels::no_position);

void check_corner(int left, int top) {
  constexpr int furthest = 1 << 28;  // Sums of three stay in an int.
  if (left < -furthest || left > furthest || top < -furthest || top > furthest) {
    refuse("A rectangle's corner is past the limit of 2^28 pixels");
  }
}

void check_map(const CoordinateMap& map) {
  check_corner(map.left, map.top);
  check_plane(map.positions, "A coordinate map");
  if (map.positions.width == 0 || map.positions.height == 0) return;
  if (map.positions.element_size != sizeof(kernels::Float2) ||
      (reinterpret_cast<std::uintptr_t>(map.positions.data) | map.positions.stride) % 4 != 0) {
    refuse("A coordinate map's elements must be two floats, aligned to 4 bytes");
  }
}

}  // namespace

void pair_mask(const CoordinateMap& first, const CoordinateMap& second, int wrap_width, int left,
               int top, const Plane& mask, Stream stream) {
  check_map(first);
  check_map(second);
  check_corner(left, top);
  check_plane(mask, "The mask");
  if (wrap_width < 1) refuse("The wrap width must be at least 1");
  if (mask.width == 0 || mask.height == 0) return;
  if (mask.element_size != 4) refuse("The mask's elements must be 32-bit words");
  launch(kernels::PairMaskJob{{{{view_of(first.positions), first.left, first.top},
                                {view_of(second.positions), second.left, second.top}}},
                              wrap_width,
                              left,
                              top,
                              view_of(mask)},
         stream);
}

void map_camera(const Rig& rig, int camera, int left, int top, const Plane& positions) {
  check_rig(rig);
  check_map({left, top, positions});
  if (camera < 0 || camera >= std::ssize(rig.cameras)) {
    refuse("The rig has no camera " + std::to_string(camera));
  }
  const CameraModel model(rig.cameras[camera], rig.ground);
  const Outline outline(with_body_masked(rig, camera));
  const int width = rig.output.width;
  const kernels::Panorama panorama = panorama_of(framed_output(rig, {}), width, rig.output.height);
  kernels::parallel_for(positions.height, 4, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      auto* row = view_of(positions).row<kernels::Float2>(y);
      for (int x = 0; x < positions.width; ++x) {
        const auto direction =
            panorama.direction_of({static_cast<double>(((left + x) % width + width) % width),
                                   static_cast<double>(top + y)});
        const auto pixel = direction ? model.pixel_of(*direction) : std::nullopt;
        row[x] = pixel && outline.shows(*pixel) ? to_float(*pixel)
                                                : kernels::Float2{no_position, no_position};
      }
    }
  });
}

}  // namespace seamline
