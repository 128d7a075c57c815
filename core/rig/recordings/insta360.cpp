#include "core/rig/recordings/insta360.h"

#include <algorithm>

#include "core/rig/camera_model.h"
#include "core/rig/recordings/insta360_lenses.h"
#include "core/rig/recordings/insta360_trailer.h"
#include "core/rig/rig_rules.h"
#include "core/rig/syntax/complaints.h"
#include "core/rig/syntax/protobuf.h"
#include "core/runtime/arguments.h"
#include "core/runtime/container_parts.h"

namespace seamline::recordings {
namespace {

using formats::ProtobufMessage;

/// Of the metadata record.
namespace field = recordings::insta360_field;

/// The part of a sensor that a frame shows, in the sensor's pixels.
Box window_on(const Camera& sensor, const ProtobufMessage& metadata, bool is_still, Rig& rig) {
  const ProtobufMessage window = metadata.message(field::window);
  const Point whole{1.0 * window.integer(1), 1.0 * window.integer(2)};
  const Point kept{1.0 * window.integer(3), 1.0 * window.integer(4)};
  const double side = std::min(sensor.width, sensor.height);
  Point size{side, side};
  Point middle{sensor.width / 2.0, sensor.height / 2.0};
  // A photograph takes all of a square sensor.
  const bool is_cut = !(is_still && sensor.width == sensor.height) &&
                      std::min({whole.x, whole.y, kept.x, kept.y}) > 0;
  // Some calibrations are those of the window already.
  if (is_cut && (kept.x != sensor.width || kept.y != sensor.height)) {
    size = {kept.x * sensor.width / whole.x, kept.y * sensor.height / whole.y};
    if (window.integer(5) != 0 || window.integer(6) != 0) {
      middle = {middle.x + window.integer(5), middle.y + window.integer(6)};
      formats::warn(rig,
                    "the frames are cut from the sensor off its middle, which no known "
                    "recording has: look at the seams");
    }
  }
  return {middle.x - size.x / 2, middle.y - size.y / 2, middle.x + size.x / 2,
          middle.y + size.y / 2};
}

/// The camera whose square picture, `side` pixels wide, shows a window of this one's.
Camera seen_through(Camera camera, const Box& window, int side) {
  const Point scale{side / (window.right - window.left), side / (window.bottom - window.top)};
  Lens& lens = camera.lens;
  lens.focal = {lens.focal.x * scale.x, lens.focal.y * scale.y};
  lens.centre = {(lens.centre.x + 0.5 - window.left) * scale.x - 0.5,
                 (lens.centre.y + 0.5 - window.top) * scale.y - 0.5};
  camera.width = camera.height = side;
  return camera;
}

Crop image_circle(const Camera& camera, double angle) {
  check_camera(camera);
  const auto [x, y] = camera.lens.centre;
  const auto rim = project(CameraModel(camera).lens(), {std::sin(angle), 0, std::cos(angle)});
  if (!rim || rim->x - x < 0.3 * camera.height || rim->x - x > 0.8 * camera.height) {
    refuse_rig("a lens's circle does not fit its picture");
  }
  const double radius = std::floor(rim->x - x);
  return {{std::round(x) - radius, std::round(y) - radius, std::round(x) + radius,
           std::round(y) + radius},
          true};
}

/// Makes a square picture the left or the right half of a frame.
void move_to_half(Camera& camera, int half) {
  const double side = camera.height;
  camera.width *= 2;
  camera.lens.centre.x += half * side;
  if (!camera.crop) return;
  Box& box = camera.crop->box;
  box.left += half * side;
  box.right += half * side;
  if (half == 0 ? box.right < side : box.left > side) return;
  // The circle is cut by the other lens's picture.
  const double edge = half == 0 ? side - 1 : side;
  const double beyond = half == 0 ? 2 * side : -1;
  camera.masks.push_back({false, {{edge, -1}, {beyond, -1}, {beyond, side}, {edge, side}}});
}

bool first_track_is_second_lens(const ProtobufMessage& metadata) {
  constexpr int second_lens_first = 1;
  constexpr int reversed_tracks = 4;
  const int order = metadata.integer(field::track_order);
  return order != 0 ? order == second_lens_first
                    : metadata.integer(field::stream_layout) == reversed_tracks;
}

Rig rig_of_offset(std::string_view offset, const ProtobufMessage& metadata,
                  const MediaHeader& header) {
  const Insta360Lenses lenses = parse_insta360_lenses(offset);
  const int side = header.height;
  const bool is_packed = header.width != side;
  const bool is_reversed = header.video_tracks > 1 && first_track_is_second_lens(metadata);
  Rig rig{.output = {.width = 2 * side, .height = side}};
  for (const int lens : {0, 1}) {
    const Camera& sensor = lenses.cameras[lens];
    Camera camera = seen_through(sensor, window_on(sensor, metadata, header.is_still, rig), side);
    camera.name = formats::printable(metadata.text(field::model).substr(0, 40));
    camera.crop = image_circle(camera, lenses.usable_angle);
    if (is_packed) move_to_half(camera, lens);
    camera.input = is_packed ? 0 : is_reversed ? 1 - lens : lens;
    rig.cameras.push_back(camera);
  }
  if (!lenses.curve_is_known) {
    formats::warn(rig,
                  "the calibration leaves the lens's curve to its type, which is unknown, so "
                  "the ONE X's is used; 'seamline calibrate --rig' refines it from the pictures");
  }
  return rig;
}

std::string read_metadata(std::istream& file) {
  const auto record = find_insta360_record(file, Insta360RecordId::metadata);
  if (!record || record->format != Insta360Record::protobuf) return {};
  if (record->size > largest_tag) refuse_rig("its metadata is past the limit of 4 MiB");
  return read_bytes(file, record->start, record->size);
}

/// From the first calibration that can be read.
std::optional<Rig> rig_of_metadata(const ProtobufMessage& metadata, const MediaHeader& header) {
  std::string problem;
  for (const int number : field::offsets) {
    if (metadata.text(number).empty()) continue;
    try {
      Rig rig = rig_of_offset(metadata.text(number), metadata, header);
      if (!problem.empty()) formats::warn(rig, problem + ". A simpler one beside it is used");
      return rig;
    } catch (const Error& error) {
      if (problem.empty()) problem = std::string("the calibration is unusable: ") + error.what();
    }
  }
  if (!problem.empty()) refuse_rig(problem);
  return std::nullopt;
}

template <class Work>
decltype(auto) in_trailer(Work&& work) {
  try {
    return work();
  } catch (const Error& error) {
    refuse_trailer(error.what());
  }
}

}  // namespace

void refuse_trailer(const std::string& reason) {
  refuse_rig("its Insta360 trailer is damaged (" + reason +
             "). Copy the file from the card again, or give --rig: another recording of this "
             "camera in the same mode, or what 'seamline calibrate' finds from the pictures");
}

std::string insta360_model(std::istream& file) {
  try {
    return std::string(ProtobufMessage(read_metadata(file)).text(field::model));
  } catch (const Error&) {
    return {};
  }
}

std::optional<Rig> read_insta360(std::istream& file, const MediaHeader& header) {
  const std::string bytes = in_trailer([&] { return read_metadata(file); });
  if (bytes.empty()) return std::nullopt;
  const ProtobufMessage metadata = in_trailer([&] { return ProtobufMessage(bytes); });
  if (header.video_tracks == 0) refuse_rig("it has an Insta360 trailer, and no picture");
  constexpr int stitched_in_camera = 6;
  if (metadata.integer(field::picture_kind) == stitched_in_camera) {
    return rig_of_sphere({}, header.width, header.height);
  }
  const auto is_of_one_lens = [&](int number) { return metadata.text(number).starts_with("1_"); };
  if (std::ranges::any_of(field::offsets, is_of_one_lens) ||
      (header.width != header.height && header.width != 2 * header.height)) {
    refuse_rig("its pictures of " + size_text(header.width, header.height) +
               " are not those of a 360 camera's two lenses, so its calibration is not read");
  }
  return in_trailer([&] { return rig_of_metadata(metadata, header); });
}

}  // namespace seamline::recordings
