#include "core/rig/rig_rules.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>

#include "core/rig/field.h"
#include "core/rig/ground.h"
#include "core/runtime/arguments.h"

namespace seamline {
namespace {

/// Far past any real value, and small enough that sums and squares of them stay finite as floats.
constexpr double largest_number = 1e9;
constexpr std::size_t max_mask_points = 65536;

int index_of(const std::string& name, std::span<const std::string_view> names, const char* kind) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  std::string message = "there is no " + std::string(kind) + " '" + name + "'; choose one of";
  for (const std::string_view known : names) {
    message.append(known == names.front() ? " " : ", ").append(known);
  }
  refuse_rig(message);
}

void check_numbers(const std::string& name, std::span<const double> numbers) {
  for (const double number : numbers) {
    if (!(std::abs(number) <= largest_number)) {
      refuse_rig(name + " holds " + number_text(number) + ", which is out of range");
    }
  }
}

void check_numbers(const std::string& name, std::initializer_list<double> numbers) {
  check_numbers(name, std::span(numbers.begin(), numbers.size()));
}

void check_picture_size(int width, int height, const std::string& name) {
  if (width < 1 || height < 1) refuse_rig(name + " is " + size_text(width, height) + ": empty");
  if (width > max_frame_side || height > max_frame_side) {
    refuse_rig(name + " is " + size_text(width, height) + ", past the limit of " +
               std::to_string(max_frame_side) + " pixels a side");
  }
}

void check_box(const Box& box, int width, int height) {
  check_numbers("the crop", {box.left, box.top, box.right, box.bottom});
  if (std::min<double>(box.right, width) <= std::max(box.left, 0.0) ||
      std::min<double>(box.bottom, height) <= std::max(box.top, 0.0)) {
    refuse_rig("the crop leaves nothing of the " + size_text(width, height) + " picture");
  }
}

void check_shape(const Lens& lens) {
  const kernels::LensKind& kind = kind_of(lens_model_named(lens.model));
  check_numbers("the lens's shape", lens.shape);
  if (!kind.allows({lens.shape[0], lens.shape[1]})) {
    refuse_rig("the " + lens.model + " lens needs " + kind.shape_rule);
  }
}

void check_lens(const Lens& lens) {
  check_shape(lens);
  check_numbers("the lens", {lens.focal.x, lens.focal.y, lens.centre.x, lens.centre.y, lens.shear.x,
                             lens.shear.y, lens.ptlens_radius});
  check_numbers("the distortion", lens.ptlens);
  check_numbers("the distortion", lens.radial);
  check_numbers("the distortion", lens.rational);
  check_numbers("the distortion", lens.tangential);
  check_numbers("the distortion", lens.prism);
  if (!(std::abs(lens.tilt[0]) < 1 && std::abs(lens.tilt[1]) < 1)) {
    refuse_rig("the sensor's tilt must be under 1 radian");
  }
  if (lens.focal.x < 1e-3 || lens.focal.y < 1e-3) refuse_rig("the focal length must be above 0");
  if (lens.ptlens_radius < 0) refuse_rig("the distortion's radius must not be negative");
  if (lens.ptlens[0] + lens.ptlens[1] + lens.ptlens[2] >= 1) {
    refuse_rig("the distortion turns the picture inside out: a + b + c must be less than 1");
  }
  if (lens.shear.x * lens.shear.y > 0.99) refuse_rig("the shear flattens the picture");
}

void check_colour(const Colour& colour) {
  check_numbers("the colour",
                {colour.red, colour.blue, colour.vignette_shift.x, colour.vignette_shift.y});
  check_numbers("the vignette", colour.vignette);
  if (!(std::abs(colour.exposure) <= 64)) {
    refuse_rig("an exposure of " + number_text(colour.exposure) + " stops is out of range");
  }
  if (colour.red < 1e-6 || colour.blue < 1e-6) refuse_rig("the white balance must be above 0");
}

/// Half the width of the model's plane that a field of view spans.
double half_span(kernels::LensModel model, double fov, const std::string& name) {
  using kernels::LensModel;
  // A picture may be wider than the circle that an equidistant lens draws on it.
  const bool unbounded = model == LensModel::equidistant;
  const double widest = kernels::degrees(2 * kernels::widest_angle(model));
  if (!(fov >= 1e-3 && fov <= (unbounded ? largest_number : widest + 1e-9))) {
    refuse_rig(name + " cannot have a field of view of " + number_text(fov) + " degrees" +
               (fov > 0 && !unbounded ? ": its limit is " + number_text(std::round(widest)) : ""));
  }
  return kernels::radius_at(model, kernels::radians(fov) / 2);
}

}  // namespace

void refuse_rig(const std::string& message) { throw Error(Error::Kind::rig, message); }

std::string number_text(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

kernels::LensModel lens_model_named(const std::string& name) {
  std::array<std::string_view, kernels::lens_kinds.size()> names;
  std::ranges::transform(kernels::lens_kinds, names.begin(), &kernels::LensKind::name);
  return static_cast<kernels::LensModel>(index_of(name, names, "lens model"));
}

kernels::Projection projection_named(const std::string& name) {
  std::array<std::string_view, kernels::projection_kinds.size()> names;
  std::ranges::transform(kernels::projection_kinds, names.begin(), &kernels::ProjectionKind::name);
  return static_cast<kernels::Projection>(index_of(name, names, "projection"));
}

int Rig::input_count() const {
  int count = 0;
  for (const Camera& camera : cameras) count = std::max(count, camera.input + 1);
  return count;
}

Lens lens_with_fov(const std::string& model, double fov, int width, int height) {
  check_picture_size(width, height, "the picture");
  if (kind_of(lens_model_named(model)).shape_size > 0) {
    refuse_rig("the " + model + " lens takes a focal length and a shape, not a field of view");
  }
  const double focal =
      width / (2 * half_span(lens_model_named(model), fov, "the " + model + " lens"));
  return {
      .model = model, .focal = {focal, focal}, .centre = {(width - 1) / 2.0, (height - 1) / 2.0}};
}

void check_camera_count(std::size_t count) {
  if (count == 0) refuse_rig("the rig has no cameras");
  if (count > max_cameras) {
    refuse_rig("the rig has more than " + std::to_string(max_cameras) +
               " cameras, which is the limit");
  }
}

void check_camera(const Camera& camera) {
  if (camera.input < 0 || camera.input >= max_cameras) {
    refuse_rig("the input must be from 0 to " + std::to_string(max_cameras - 1));
  }
  check_picture_size(camera.width, camera.height, "the picture");
  check_lens(camera.lens);
  check_numbers("the rotation", {camera.rotation.yaw, camera.rotation.pitch, camera.rotation.roll});
  check_numbers("the time offset", {camera.time_offset, camera.time_offset_frames});
  if (camera.position) check_numbers("the position", *camera.position);
  if (camera.mosaic) {
    check_numbers("the translation", camera.mosaic->offset);
    check_numbers("the translation", {camera.mosaic->plane_yaw, camera.mosaic->plane_pitch});
  }
  if (camera.crop) check_box(camera.crop->box, camera.width, camera.height);
  std::size_t points = 0;
  for (const Mask& mask : camera.masks) {
    if (mask.polygon.size() < 3) refuse_rig("a mask needs at least 3 points");
    for (const Point& point : mask.polygon) check_numbers("a mask", {point.x, point.y});
    points += mask.polygon.size();
  }
  if (points > max_mask_points) {
    refuse_rig("the masks are past the limit of " + std::to_string(max_mask_points) + " points");
  }
  check_colour(camera.colour);
}

void check_span(double span) {
  if (span != 0 && !(span >= least_span && span <= most_span))
    refuse_rig("the span must be from 0.01 to 100000 metres, not " + number_text(span));
}

void check_projection(const Rig& rig, const std::string& projection) {
  if (rig.ground || !is_top_down({projection})) return;
  refuse_rig(
      "a top-down view needs a rig that has 'ground', its height in metres; give it with "
      "`seamline convert --ground`, or find it with `seamline calibrate --ground`");
}

void check_output(const Output& output) {
  check_picture_size(output.width, output.height, "the panorama");
  check_span(output.span);
  if (!is_top_down(output)) {
    half_span(lens_of(projection_named(output.projection)), output.fov,
              "the " + output.projection + " panorama");
  }
  if (output.crop) check_box(*output.crop, output.width, output.height);
}

void check_rig(const Rig& rig) {
  check_camera_count(rig.cameras.size());
  for (std::size_t i = 0; i < rig.cameras.size(); ++i) {
    const Camera& camera = rig.cameras[i];
    try {
      check_camera(camera);
    } catch (const Error& error) {
      refuse_rig("camera " + std::to_string(i) + ": " + error.what());
    }
    const Camera& first = *std::ranges::find(rig.cameras, camera.input, &Camera::input);
    if (first.width != camera.width || first.height != camera.height) {
      refuse_rig("the cameras of input " + std::to_string(camera.input) +
                 " differ in size: " + size_text(first.width, first.height) + " and " +
                 size_text(camera.width, camera.height));
    }
  }
  for (int input = 0; input < rig.input_count(); ++input) {
    if (std::ranges::count(rig.cameras, input, &Camera::input) == 0) {
      refuse_rig("no camera uses input " + std::to_string(input) + ": number them with no gaps");
    }
  }
  check_output(rig.output);
  if (!rig.field.empty()) static_cast<void>(Field(rig.field));
  check_ground(rig);
}

}  // namespace seamline
