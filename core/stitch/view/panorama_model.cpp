#include "core/stitch/view/panorama_model.h"

#include <algorithm>
#include <cstdlib>

#include "core/rig/ground.h"
#include "core/rig/pose.h"
#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "core/stitch/view/auto_crop.h"

namespace seamline {
namespace {

using kernels::Projection;

/// Forward is up, and right is right.
constexpr kernels::Axes looking_down{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}};

/// Whole pixels of the output's own picture; none if that is all of it.
std::optional<Box> within_picture(const Output& output) {
  if (!output.crop) return std::nullopt;
  const Box box{std::max(std::floor(output.crop->left), 0.0),
                std::max(std::floor(output.crop->top), 0.0),
                std::min<double>(std::ceil(output.crop->right), output.width),
                std::min<double>(std::ceil(output.crop->bottom), output.height)};
  if (box.right - box.left == output.width && box.bottom - box.top == output.height) {
    return std::nullopt;
  }
  return box;
}

kernels::Panorama cropped(const kernels::Panorama& whole, const Box& crop, int width, int height) {
  kernels::Double2 size{crop.right - crop.left, crop.bottom - crop.top};
  // A crop that was only made even keeps its pixels.
  if (size.x - width == 1 && size.y - height >= 0 && size.y - height <= 1) size.x = width;
  if (size.y - height == 1 && size.x == width) size.y = height;
  kernels::Double2 scale{size.x / width, size.y / height};
  // Stretching away a scaler's rounding keeps a crop that goes all round whole.
  if (!has_shape_of(crop, width, height)) scale.x = scale.y = std::min(scale.x, scale.y);
  const auto centre = [](double was, double first, double span, double scale, int pixels) {
    return (was + 0.5 - first - span / 2) / scale + (pixels - 1) / 2.0;
  };
  return {whole.projection,
          width,
          height,
          {whole.step.x * scale.x, whole.step.y * scale.y},
          {centre(whole.centre.x, crop.left, size.x, scale.x, width),
           centre(whole.centre.y, crop.top, size.y, scale.y, height)},
          whole.axes};
}

}  // namespace

kernels::Panorama panorama_of(const Output& output, int width, int height) {
  const Projection projection = projection_named(output.projection);
  kernels::Double2 step{};
  if (is_cube(projection)) {
    const double face = face_side(projection);
    step = {3 * face / width, 2 * face / height};
  } else {
    step.x = 2 * radius_at(lens_of(projection), kernels::radians(output.fov) / 2) / width;
    const bool whole_sphere = projection == Projection::equirectangular && output.fov == 360 &&
                              std::abs(output.width - 2 * output.height) <= 1;
    step.y = whole_sphere ? kernels::pi / height : step.x;
  }
  return {projection,
          width,
          height,
          step,
          {(width - 1) / 2.0, (height - 1) / 2.0},
          projection == Projection::top_down ? looking_down : unturned};
}

Output framed_output(const Rig& rig, const Framing& framing) {
  Output output = rig.output;
  if (framing.projection != "rig" && framing.projection != output.projection) {
    output.projection = framing.projection;
    output.fov =
        kernels::projection_kinds[static_cast<int>(projection_named(output.projection))].usual_fov;
  }
  check_projection(rig, output.projection);
  output = with_span(output, rig, framing.span);
  if (framing.crop != Cropping::none && is_cube(projection_named(output.projection))) {
    refuse("A cube map cannot be cropped: its faces fill the picture");
  }
  check_look(output, framing.look);
  output.crop = framing.crop == Cropping::rig ? within_picture(output) : std::nullopt;
  return output;
}

Output with_span(Output output, const Rig& rig, double span) {
  check_span(span);
  if (!is_top_down(output)) return output;
  output.span = span != 0 ? span : usual_span(rig);
  output.fov = kernels::degrees(2 * std::atan2(output.span / 2, rig.ground.value_or(0)));
  return output;
}

Look look_in_force(const Output& output, const Look& look) {
  return is_top_down(output) ? Look{look.yaw} : look;
}

void check_look(const Output& output, const Look& look) {
  if (!std::isfinite(look.yaw) || !std::isfinite(look.pitch) || !std::isfinite(look.roll)) {
    refuse("Yaw, pitch and roll must be finite");
  }
  if (look_in_force(output, look).fov == 0) return;
  try {
    check_output({output.projection, output.width, output.height, look.fov});
  } catch (const Error& error) {
    refuse(std::string("Bad fov: ") + error.what());
  }
}

kernels::Panorama framed_panorama(Output output, const Look& wanted, int width, int height) {
  const Look look = look_in_force(output, wanted);
  if (look.fov != 0) output.fov = look.fov;
  // Such a crop is the middle of a picture that is turned towards it.
  double crop_yaw = 0;
  if (output.crop && output.crop->right > output.width && !is_top_down(output)) {
    const double shift = (output.crop->left + output.crop->right - output.width) / 2;
    output.crop->left -= shift;
    output.crop->right -= shift;
    crop_yaw = 360 * shift / output.width;
  }
  kernels::Panorama panorama =
      output.crop
          ? cropped(panorama_of(output, output.width, output.height), *output.crop, width, height)
          : panorama_of(output, width, height);
  const auto turn = [](double degrees) { return std::remainder(degrees, 360); };
  const Rotation rotation{turn(look.yaw), turn(look.pitch), turn(look.roll)};
  if (rotation.yaw != 0 || rotation.pitch != 0 || rotation.roll != 0) {
    panorama.axes =
        is_top_down(output) ? to_world(axes_of(rotation), looking_down) : axes_of(rotation);
  }
  if (crop_yaw != 0) panorama.axes = to_world(panorama.axes, axes_of({crop_yaw}));
  return panorama;
}

bool has_shape_of(const Box& crop, int width, int height) {
  const double across = (crop.right - crop.left) * height;
  const double down = (crop.bottom - crop.top) * width;
  // Either side may be two pixels off.
  return std::abs(across - down) <= 2 * std::max(crop.right - crop.left, crop.bottom - crop.top);
}

double typical_pixel(const kernels::Panorama& panorama) {
  if (is_cube(panorama.projection)) return std::min(panorama.step.x, panorama.step.y);
  const kernels::LensModel lens = lens_of(panorama.projection);
  const double out =
      panorama.step.x * panorama.width / (panorama.projection == Projection::top_down ? 3 : 6);
  return angle_at(lens, out + panorama.step.x) - angle_at(lens, out);
}

kernels::Cone cone_around(const kernels::Panorama& panorama) {
  const kernels::Double2 middle{(panorama.width - 1) / 2.0, (panorama.height - 1) / 2.0};
  const auto axis = panorama.direction_of(middle);
  if (!axis || is_cube(panorama.projection)) return {};
  double radius = 0;
  for (const double down : {0.0, middle.y, 2 * middle.y}) {
    for (const double across : {0.0, middle.x, 2 * middle.x}) {
      const auto direction = panorama.direction_of({across, down});
      radius = std::max(radius, direction ? angle_between(*axis, *direction) : kernels::pi);
    }
  }
  // In a wider picture, the furthest point need not be one of those.
  return radius < kernels::radians(70) ? kernels::Cone{*axis, 1.1 * radius} : kernels::Cone{};
}

double latitude_bound(const kernels::Panorama& panorama) {
  if (is_cube(panorama.projection)) return kernels::pi / 2;
  // No projection puts a direction nearer to its horizon than the latitude.
  return std::max(panorama.centre.y + 0.5, panorama.height - 0.5 - panorama.centre.y) *
         panorama.step.y;
}

bool meets_itself(const kernels::Panorama& panorama) {
  return goes_round(panorama.projection) &&
         std::abs(panorama.step.x * panorama.width - 2 * kernels::pi) <= panorama.step.x / 2;
}

std::optional<SphereArea> area_on_sphere(const Rig& rig, const Framing& framing, Size size) {
  const kernels::Panorama panorama =
      framed_panorama(cropped_output(rig, framing, size), framing.look, size.width, size.height);
  if (panorama.projection != Projection::equirectangular) return std::nullopt;
  // The full side and the picture's start in it. A pixel of rounding is forgiven.
  const auto along = [](double angle, double step, double centre,
                        int pixels) -> std::optional<std::pair<int, int>> {
    const double full = angle / step;
    const double start = full / 2 - centre - 0.5;
    if (start < -1 || start + pixels > full + 1 || full > 1e9) return std::nullopt;
    const int whole = full <= pixels + 1 ? pixels : static_cast<int>(std::lround(full));
    return std::pair(whole, std::clamp(static_cast<int>(std::lround(start)), 0, whole - pixels));
  };
  const auto across = along(2 * kernels::pi, panorama.step.x, panorama.centre.x, size.width);
  const auto down = along(kernels::pi, panorama.step.y, panorama.centre.y, size.height);
  if (!across || !down) return std::nullopt;
  return SphereArea{size, {across->first, down->first}, across->second, down->second};
}

Size framed_size(const Rig& rig, const Framing& framing) {
  check_rig(rig);
  const Output output = cropped_output(rig, framing, std::nullopt);
  if (!output.crop) return {output.width, output.height};
  // Even, which encoders need.
  const auto side = [](double pixels) { return std::max(static_cast<int>(pixels) / 2 * 2, 2); };
  return {side(output.crop->right - output.crop->left),
          side(output.crop->bottom - output.crop->top)};
}

}  // namespace seamline
