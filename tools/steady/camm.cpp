// Google's Camera Motion Metadata. A packet is 2 reserved bytes, a type (2) and that type's
// numbers, all little-endian. Its axes and units are those of a Reading.
#include <array>
#include <bit>

#include "core/runtime/arguments.h"
#include "core/runtime/container_parts.h"
#include "tools/steady/formats.h"
#include "tools/steady/movie_samples.h"

namespace seamline::steady {

bool read_camm(std::istream& file, const OnReading& on_reading) {
  constexpr std::uint64_t gyro_type = 2;
  constexpr std::uint64_t accelerometer_type = 3;
  static constexpr std::array<std::size_t, 8> packet_bytes{16, 12, 16, 16, 16, 28, 60, 16};
  return read_movie_samples(file, "camm", [&](const MovieSample& sample) {
    for (std::string_view rest = sample.bytes; rest.size() >= 4;) {
      const std::uint64_t type = from_little_endian(rest.substr(2, 2));
      // A maker's own type has no known size.
      if (type >= packet_bytes.size()) return;
      if (type == gyro_type || type == accelerometer_type) {
        if (rest.size() < packet_bytes[type]) refuse("a CAMM packet is cut short");
        const auto number = [&](std::size_t at) -> double {
          return std::bit_cast<float>(
              static_cast<std::uint32_t>(from_little_endian(rest.substr(at, 4))));
        };
        on_reading({type == gyro_type ? Sensor::gyro : Sensor::accelerometer,
                    sample.time,
                    {number(4), number(8), number(12)}});
      }
      rest.remove_prefix(std::min(packet_bytes[type], rest.size()));
    }
  });
}

}  // namespace seamline::steady
