// GoPro's Metadata Format. An item is a key (4 bytes), a type (1), the size of one sample (1), a
// count (2), and big-endian samples padded to 4 bytes. A payload, of about a second, nests devices
// (DEVC), their streams (STRM), and each stream's items.
#include <array>
#include <bit>
#include <map>
#include <vector>

#include "core/runtime/arguments.h"
#include "core/runtime/container_parts.h"
#include "tools/steady/formats.h"
#include "tools/steady/movie_samples.h"

namespace seamline::steady {
namespace {

struct Item {
  char type = 0;
  std::string_view bytes;
};

using Items = std::multimap<std::string_view, Item>;

Items items_in(std::string_view bytes) {
  Items items;
  while (bytes.size() >= 8 && bytes[0] != 0) {
    const std::size_t size =
        from_big_endian(bytes.substr(5, 1)) * from_big_endian(bytes.substr(6, 2));
    if (8 + size > bytes.size()) refuse("a GPMF item is larger than what holds it");
    items.emplace(bytes.substr(0, 4), Item{bytes[4], bytes.substr(8, size)});
    bytes.remove_prefix(std::min(8 + (size + 3) / 4 * 4, bytes.size()));
  }
  return items;
}

/// Empty if the stream has no such item.
std::vector<double> numbers_of(const Items& stream, std::string_view key) {
  const auto found = stream.find(key);
  if (found == stream.end()) return {};
  const auto [type, bytes] = found->second;
  static const std::map<char, std::size_t> widths{{'s', 2}, {'S', 2}, {'l', 4},
                                                  {'L', 4}, {'f', 4}, {'J', 8}};
  if (!widths.contains(type)) refuse("GPMF's " + std::string(key) + " is of an unknown type");
  const std::size_t width = widths.at(type);
  std::vector<double> numbers;
  for (std::size_t at = 0; at + width <= bytes.size(); at += width) {
    const std::uint64_t bits = from_big_endian(bytes.substr(at, width));
    switch (type) {
      case 's': numbers.push_back(static_cast<std::int16_t>(bits)); break;
      case 'l': numbers.push_back(static_cast<std::int32_t>(bits)); break;
      case 'f': numbers.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits))); break;
      default: numbers.push_back(static_cast<double>(bits));
    }
  }
  return numbers;
}

/// Where each of the three stored channels points. ORIN names them, or else ORIO names the rows of
/// MTRX. X is the camera's left, Y its back and Z its top, and a small letter is the opposite.
kernels::Axes channel_axes(const Items& stream) {
  static const std::map<char, Double3> directions{{'X', {-1, 0, 0}}, {'x', {1, 0, 0}},
                                                  {'Y', {0, 0, -1}}, {'y', {0, 0, 1}},
                                                  {'Z', {0, -1, 0}}, {'z', {0, 1, 0}}};
  const std::vector<double> matrix = numbers_of(stream, "MTRX");
  const bool by_matrix = matrix.size() == 9 && !stream.contains("ORIN");
  const auto named = stream.find(by_matrix ? "ORIO" : "ORIN");
  const std::string_view letters = named != stream.end() ? named->second.bytes : "ZXY";
  const auto direction = [&](std::size_t i) {
    if (i >= letters.size() || !directions.contains(letters[i]))
      refuse("GPMF's orientation does not name three axes");
    return directions.at(letters[i]);
  };
  const kernels::Axes axes{direction(0), direction(1), direction(2)};
  if (!by_matrix) return axes;
  const auto column = [&](int i) {
    return axes.to_world({matrix[i], matrix[3 + i], matrix[6 + i]});
  };
  return {column(0), column(1), column(2)};
}

std::vector<Double3> vectors_of(const Items& stream, std::string_view key) {
  const std::vector<double> numbers = numbers_of(stream, key);
  std::vector<double> scales = numbers_of(stream, "SCAL");
  scales.resize(3, scales.empty() ? 1 : scales[0]);
  if (scales[0] * scales[1] * scales[2] == 0) refuse("GPMF's scale is 0");
  const kernels::Axes axes = channel_axes(stream);
  std::vector<Double3> vectors;
  for (std::size_t i = 0; i + 3 <= numbers.size(); i += 3) {
    vectors.push_back(axes.to_world(
        {numbers[i] / scales[0], numbers[i + 1] / scales[1], numbers[i + 2] / scales[2]}));
  }
  return vectors;
}

/// Seconds from the payload's first frame to a stream's first sample. STMP has the microseconds of
/// both, since the shutter's stream has a sample for each frame.
double lead_of(const Items& stream, const std::vector<Items>& streams) {
  constexpr double longest_lead = 0.1;
  const std::vector<double> own = numbers_of(stream, "STMP");
  for (const Items& other : streams) {
    if (own.empty() || !other.contains("SHUT")) continue;
    const std::vector<double> frame = numbers_of(other, "STMP");
    const double lead = frame.empty() ? 0 : 1e-6 * (own[0] - frame[0]);
    if (std::abs(lead) < longest_lead) return lead;
  }
  return 0;
}

/// One payload's samples of a sensor. They are spread evenly up to the next payload's first.
struct Batch {
  Sensor sensor;
  std::string_view key;
  std::vector<Double3> values;
  double start = 0;
  double duration = 0;
  double period = 0;  ///< Of the batch before.

  void give(double span, const OnReading& on_reading) {
    if (values.empty()) return;
    period = span / static_cast<double>(values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      on_reading({sensor, start + period * static_cast<double>(i), values[i]});
  }
};

}  // namespace

bool read_gpmf(std::istream& file, const OnReading& on_reading) {
  std::array batches{Batch{Sensor::gyro, "GYRO"}, Batch{Sensor::accelerometer, "ACCL"}};
  const bool found = read_movie_samples(file, "gpmd", [&](const MovieSample& payload) {
    // The camera is the first device.
    const Items devices = items_in(payload.bytes);
    if (!devices.contains("DEVC")) return;
    std::vector<Items> streams;
    for (const auto& [key, item] : items_in(devices.lower_bound("DEVC")->second.bytes)) {
      if (key == "STRM") streams.push_back(items_in(item.bytes));
    }
    for (Batch& batch : batches) {
      for (const Items& stream : streams) {
        if (!stream.contains(batch.key)) continue;
        const double start = payload.time + lead_of(stream, streams);
        const bool follows = start - batch.start < 1.5 * batch.duration;
        batch.give(follows ? start - batch.start : batch.duration, on_reading);
        batch.values = vectors_of(stream, batch.key);
        batch.start = start;
        batch.duration = payload.duration;
        break;
      }
    }
  });
  // The last payload's length need not be that of its samples.
  for (Batch& batch : batches) {
    batch.give(
        batch.period > 0 ? batch.period * static_cast<double>(batch.values.size()) : batch.duration,
        on_reading);
  }
  return found;
}

}  // namespace seamline::steady
