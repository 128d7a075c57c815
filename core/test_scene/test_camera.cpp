#include "core/test_scene/test_camera.h"

#include <utility>

#include "core/image/colour_space.h"
#include "core/image/frame_layout.h"
#include "core/runtime/arguments.h"
#include "core/runtime/backend.h"
#include "core/stitch/view/panorama_model.h"
#include "seamline/stitcher.h"

namespace seamline {
namespace {

using kernels::Eye;
using kernels::Float3;
using kernels::Sphere;

Eye eye_of(const Camera& camera) {
  const CameraModel model(camera);
  const kernels::PhotometricCorrection colour = correction_of(camera);
  const auto [x, y, z] = camera.position.value_or(std::array<double, 3>{});
  Eye eye{.lens = model.lens(),
          .axes = model.axes(),
          .origin = to_float(Double3{x, y, z}),
          .rig_size = {1.0 * camera.width, 1.0 * camera.height},
          .encoded_gain = colour.encoded_gain,
          .vignette = colour.vignette};
  if (camera.crop && camera.crop->circle) {
    const Box& box = camera.crop->box;
    // As on a real camera, the crop lies a little inside the lens's circle.
    eye.circle_radius = std::min(box.right - box.left, box.bottom - box.top) / 2 * 1.01 + 3;
    eye.circle_centre = {(box.left + box.right) / 2, (box.top + box.bottom) / 2};
  }
  return eye;
}

std::vector<Eye> eyes_of(const Rig& rig, int input, const FrameFormat& format, const Look& look) {
  // The rig is raised or lowered until its own ground is the scene's.
  const Float3 centre{
      0, rig.ground ? kernels::scenery::ground_below - static_cast<float>(*rig.ground) : 0, 0};
  if (input == TestCamera::ideal_panorama) {
    return {{.ideal = true,
             .panorama = framed_panorama(framed_output(rig, {}), look, format.width, format.height),
             .origin = centre,
             .rig_size = {1.0 * format.width, 1.0 * format.height},
             .encoded_gain = {1, 1, 1},
             .vignette = {.terms = {1}}}};
  }
  check_input(rig, input, format.width, format.height);
  std::vector<Eye> eyes;
  for (const Camera& camera : rig.cameras) {
    if (camera.input != input) continue;
    if (camera.mosaic)
      refuse("The test scene is not flat, so it cannot suit a rig with translation");
    eyes.push_back(eye_of(camera));
    eyes.back().origin = eyes.back().origin + centre;
  }
  return eyes;
}

bool may_show(const Cone& cone, const Double3& origin, const Sphere& sphere) {
  const Double3 to_centre = to_double(sphere.centre) - origin;
  const double distance = length(to_centre);
  // Their sum is no less than the sine of the angle between the axis and a touching sphere's
  // centre.
  const double reach = cone.radius + sphere.radius / distance;
  if (reach >= 1) return true;
  const double along = dot(to_centre, cone.axis) / distance;
  return along > 0 && 1 - along * along <= reach * reach;
}

template <class Value>
void send(const std::vector<Value>& values, const Buffer& buffer, Stream stream) {
  launch(kernels::CopyJob{values.data(), 0, buffer.data(), 0, values.size() * sizeof(Value), 1},
         stream);
}

}  // namespace

std::vector<Sphere> test_spheres(double seconds) {
  std::vector<Sphere> spheres;
  const auto add = [&](double distance, double degrees, double degrees_per_second, double below,
                       float radius, const Float3& colour) {
    const Double3 level =
        kernels::direction_at(kernels::radians(degrees + degrees_per_second * seconds), 0);
    spheres.push_back({to_float(level * distance + Double3{0, below, 0}), radius, colour});
  };
  add(1, 0, 30, 0, 0.12F, {0.85F, 0.2F, 0.15F});
  add(14, 100, -6, -9, 1.2F, {0.9F, 0.75F, 0.15F});
  for (int walker = 0; walker < 4; ++walker) {
    const double distance = 4 + walker;
    const double start = 40 + 90 * walker;
    const double speed = (walker % 2 == 0 ? 60 : -60) / distance;
    const Float3 shirt = walker % 2 == 0 ? Float3{0.2F, 0.35F, 0.85F} : Float3{0.85F, 0.85F, 0.8F};
    add(distance, start, speed, 1.2, 0.4F, shirt * 0.6F);
    add(distance, start, speed, 0.58, 0.3F, shirt);
    add(distance, start, speed, 0.13, 0.17F, {0.8F, 0.6F, 0.45F});
  }
  for (int stone = 0; stone < 3; ++stone)
    add(2.5, 20 + 120 * stone, 0, 1.2, 0.4F, {0.6F, 0.55F, 0.6F});
  return spheres;
}

double test_scene_distance(const Double3& origin, const Double3& direction, double seconds) {
  const std::vector<Sphere> spheres = test_spheres(seconds);
  return trace(to_float(origin), to_float(direction), spheres.data(), (1U << spheres.size()) - 1)
      .distance;
}

TestCamera::TestCamera(const Rig& rig, int input, const FrameFormat& format,
                       const ConstPlane& picture, Stream stream, const Look& look)
    : canvas_(format, stream.backend()) {
  const std::vector<Eye> eyes = eyes_of(rig, input, format, look);
  eye_count_ = static_cast<int>(eyes.size());
  if (picture.data != nullptr) {
    picture_ = OwnedPlane(picture.width, picture.height, 4, stream.backend());
    copy(picture, picture_.view(), stream);
  }
  eyes_ = upload<Eye>(eyes, stream);

  const kernels::RenderSceneJob on_host{
      .eyes = eyes.data(), .eye_count = eye_count_, .destination = destination_of(canvas_.view())};
  for (int top = 0; top < format.height; top += kernels::shot_side) {
    for (int left = 0; left < format.width; left += kernels::shot_side) {
      squares_.push_back(square_at(on_host, left, top));
    }
  }
  spheres_ = Buffer(test_spheres(0).size() * sizeof(Sphere), stream.backend());
  shots_ = Buffer(squares_.size() * sizeof(kernels::Shot), stream.backend());
}

TestCamera::Square TestCamera::square_at(const kernels::RenderSceneJob& on_host, int left,
                                         int top) {
  const kernels::PlaneView& frame = on_host.destination.planes[0];
  const auto position = [&](double across, double down) {
    return Double2{std::min((left + across * kernels::shot_side) / frame.width, 1.0),
                   std::min((top + down * kernels::shot_side) / frame.height, 1.0)};
  };
  const Eye& eye = on_host.eye_at(position(0.5, 0.5));
  Square square{{left, top, 0}, {}, to_double(eye.origin)};
  const auto axis = eye.ray_at(position(0.5, 0.5));
  double radius = 0;
  int rays = 0;
  for (const Double2& corner : {position(0, 0), position(1, 0), position(0, 1), position(1, 1)}) {
    const Eye& other = on_host.eye_at(corner);
    const auto ray = other.ray_at(corner);
    rays += ray ? 1 : 0;
    const bool alike = axis && ray && &other == &eye;
    radius = std::max(radius, alike ? angle_between(*axis, *ray) : kernels::pi);
  }
  // A square with no ray at all stays black, and one on a rim may show anything.
  square.cone = axis || rays > 0 ? Cone{axis.value_or(Double3{}), 1.3 * radius} : Cone{{}, 0};
  return square;
}

ConstFrame TestCamera::render(double seconds, double gain, Stream stream) {
  const std::vector<Sphere> before = std::exchange(drawn_spheres_, test_spheres(seconds));
  const bool from_picture = picture_.view().data != nullptr;
  std::uint32_t moved = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Float3 move = drawn_spheres_[i].centre - before[i].centre;
    if (dot(move, move) > 0) moved |= 1U << i;
  }

  const bool all_due = std::exchange(drawn_gain_, gain) != gain;
  due_.clear();
  for (Square& square : squares_) {
    std::uint32_t showing = 0;
    for (std::size_t i = 0; i < drawn_spheres_.size() && !from_picture && has_spheres_; ++i) {
      if (may_show(square.cone, square.origin, drawn_spheres_[i])) showing |= 1U << i;
    }
    const std::uint32_t showed = std::exchange(square.shot.spheres, showing);
    if (all_due || ((showed | showing) & moved) != 0) due_.push_back(square.shot);
  }
  if (due_.empty()) return canvas_.view();

  send(drawn_spheres_, spheres_, stream);
  send(due_, shots_, stream);
  launch(
      kernels::RenderSceneJob{
          reinterpret_cast<const Eye*>(eyes_.data()), eye_count_,
          reinterpret_cast<const kernels::Shot*>(shots_.data()), static_cast<int>(due_.size()),
          reinterpret_cast<const Sphere*>(spheres_.data()),
          view_of<const std::uint8_t>(picture_.view()),
          static_cast<float>(std::pow(std::max(gain, 1e-9), kernels::transfer_exponent)),
          from_rgb(canvas_.view().format), destination_of(canvas_.view())},
      stream);
  return canvas_.view();
}

}  // namespace seamline
