#include "core/rig/recordings/sphere_tags.h"

#include <algorithm>

#include "core/rig/fitting_output.h"
#include "core/rig/pose.h"
#include "core/rig/rig_rules.h"
#include "core/rig/syntax/complaints.h"
#include "core/runtime/container_parts.h"
#include "seamline/plane.h"

namespace seamline::recordings {
namespace {

Box pixels_of(LeftEye eye, double width, double height) {
  switch (eye) {
    case LeftEye::whole: return {0, 0, width, height};
    case LeftEye::top: return {0, 0, width, height / 2};
    case LeftEye::bottom: return {0, height / 2, width, height};
    case LeftEye::left: return {0, 0, width / 2, height};
    case LeftEye::right: return {width / 2, 0, width, height};
    case LeftEye::unknown: break;
  }
  refuse_rig("it is stereo, and its eyes are neither side by side nor one above the other");
}

void check_tags(const SphereTags& tags) {
  const auto refuse_tags = [](const std::string& reason) {
    refuse_rig("its 360 metadata is damaged (" + reason + "). Correct it, or give --rig");
  };
  if (!tags.damage.empty()) refuse_tags(tags.damage);
  if (tags.projection != "equirectangular") {
    refuse_rig("its projection is " + formats::excerpt(tags.projection) +
               ", and only equirectangular panoramas are read. FFmpeg's v360 filter converts most");
  }
  // Programs that scale a picture round its tags.
  constexpr double slack = 0.01;
  constexpr double least = 1e-4;
  const auto [left, top, right, bottom] = tags.area;
  if (!(right - left > least && right - left < 1 + slack && std::abs(left) <= 1 &&
        bottom - top > least && top > -slack && bottom < 1 + slack)) {
    refuse_tags("the cropped area is not a part of the panorama");
  }
}

}  // namespace

void read_equi_bounds(std::string_view equi, SphereTags& tags) {
  if (equi.size() < 20) {
    tags.damage = "the projection's bounds are cut short";
    return;
  }
  // After the version come the shares that are cut off the top, bottom, left and right.
  const auto cut = [&](int word) { return 0x1p-32 * from_big_endian(equi.substr(4 * word, 4)); };
  tags.area = {cut(3), cut(1), 1 - cut(4), 1 - cut(2)};
}

Rotation pose_of_v2(double yaw, double pitch, double roll) { return {-yaw, pitch, roll}; }

Rig rig_of_sphere(const SphereTags& tags, int width, int height) {
  check_tags(tags);
  const Box eye = pixels_of(tags.left_eye, width, height);
  const Box& area = tags.area;
  const Point whole{(eye.right - eye.left) / (area.right - area.left),
                    (eye.bottom - eye.top) / (area.bottom - area.top)};
  // The camera looks at the middle of the area, which may lie across the panorama's edge.
  const Rotation aside{.yaw = 180 * (area.left + area.right - 1)};
  Camera camera{.width = width,
                .height = height,
                .lens = {.model = "equirectangular",
                         .focal = {whole.x / (2 * kernels::pi), whole.y / kernels::pi},
                         .centre = {(eye.left + eye.right - 1) / 2,
                                    eye.top + (0.5 - area.top) * whole.y - 0.5}},
                .rotation = rotation_of(to_world(axes_of(tags.pose), axes_of(aside)))};
  if (tags.left_eye != LeftEye::whole) camera.crop = {eye};
  check_camera(camera);

  Rig rig{{camera}};
  if (area.right - area.left > 0.99 && area.bottom - area.top > 0.99) {
    // Even, which encoders need.
    rig.output.height =
        2 * static_cast<int>(std::clamp(std::round(whole.x / 4), 1.0, max_frame_side / 4.0));
    rig.output.width = 2 * rig.output.height;
  } else {
    rig.output = fitting_output(rig.cameras);
    // A crop of the panorama would also cut a view that reframes it.
    rig.output.crop.reset();
  }
  if (camera.crop) formats::warn(rig, "it is stereo, and only the left eye is used");
  return rig;
}

}  // namespace seamline::recordings
