// The gyro record of an Insta360 trailer. An entry is a time (8 bytes), and three numbers each of
// the accelerometer and the gyro, little-endian:
//
//   raw     microseconds; 16 bits about 32768, over the ranges that the metadata gives
//   older   milliseconds; doubles, in g and radians a second
#include <bit>

#include "core/rig/pose.h"
#include "core/rig/recordings/insta360_trailer.h"
#include "core/rig/recordings/media_header.h"
#include "core/rig/syntax/plain_text.h"
#include "core/rig/syntax/protobuf.h"
#include "core/runtime/arguments.h"
#include "core/runtime/container_parts.h"
#include "tools/steady/formats.h"

namespace seamline::steady {
namespace {

using formats::ProtobufMessage;
using kernels::Axes;
using recordings::Insta360RecordId;

/// Of the metadata record.
namespace field = recordings::insta360_field;

/// Where the sensor's axes point in the first lens's picture. The maker publishes none, so these
/// are what Gyroflow's telemetry-parser has found.
Axes sensor_axes(const ProtobufMessage& metadata) {
  const std::string_view offset = metadata.text(field::offset_version_3);
  if (offset.empty()) return {{-1, 0, 0}, {0, 1, 0}, {0, 0, -1}};
  const std::string_view model = metadata.text(field::model);
  const Axes mounting = model == "Insta360 X4" || model == "Insta360 X5"
                            ? Axes{{0, 0, -1}, {0, 1, 0}, {1, 0, 0}}
                            : Axes{{0, -1, 0}, {1, 0, 0}, {0, 0, 1}};
  constexpr std::size_t first_roll = 8;
  const std::vector<double> numbers = formats::to_numbers("", offset, '_');
  if (numbers.size() <= first_roll) refuse("its calibration is too short");
  return to_world(mounting, turned_about({0, 0, kernels::radians(numbers[first_roll])}));
}

}  // namespace

bool read_insta360_imu(std::istream& file, const OnReading& on_reading) {
  const auto record = recordings::find_insta360_record(file, Insta360RecordId::gyro);
  const auto about = recordings::find_insta360_record(file, Insta360RecordId::metadata);
  if (!record || !about || about->format != recordings::Insta360Record::protobuf) return false;
  if (about->size > recordings::largest_tag) refuse("its metadata is past the limit of 4 MiB");
  const std::string bytes = read_bytes(file, about->start, about->size);
  const ProtobufMessage metadata(bytes);

  const bool is_raw = metadata.integer(field::is_raw) != 0;
  const std::size_t width = is_raw ? 2 : 8;
  const std::size_t entry_bytes = 8 + 6 * width;
  const auto range = [&](int number, int usual) {
    const int stated = metadata.message(field::ranges).integer(number);
    return (stated > 0 ? stated : usual) / 32768.0;
  };
  const double accelerometer_unit = standard_gravity * (is_raw ? range(1, 16) : 1);
  const double gyro_unit = is_raw ? kernels::radians(range(2, 2000)) : 1;
  const auto first_frame = static_cast<double>(metadata.long_integer(field::first_frame_time));
  const double delay = 1e-3 * metadata.real(field::gyro_delay_ms);
  const Axes axes = sensor_axes(metadata);

  const std::uint64_t page_bytes = 1024 * entry_bytes;
  for (std::uint64_t done = 0; done < record->size; done += page_bytes) {
    const std::string page =
        read_bytes(file, record->start + done, std::min(page_bytes, record->size - done));
    // Some cameras end the record with a stray byte.
    for (std::string_view rest = page; rest.size() >= entry_bytes;
         rest.remove_prefix(entry_bytes)) {
      const auto number = [&](std::size_t i) {
        const std::uint64_t bits = from_little_endian(rest.substr(8 + i * width, width));
        return is_raw ? static_cast<double>(bits) - 32768 : std::bit_cast<double>(bits);
      };
      const auto stamp = static_cast<double>(from_little_endian(rest.substr(0, 8)));
      const double time = (stamp - first_frame) * (is_raw ? 1e-6 : 1e-3) - delay;
      on_reading({Sensor::accelerometer, time,
                  axes.to_world({number(0), number(1), number(2)}) * accelerometer_unit});
      on_reading(
          {Sensor::gyro, time, axes.to_world({number(3), number(4), number(5)}) * gyro_unit});
    }
  }
  return true;
}

}  // namespace seamline::steady
