// Writes Insta360's trailers. It shares nothing with their reader.
#pragma once

#include <cstdint>
#include <string>

namespace seamline::test::insta360 {

// Calibrations as cameras have written them.
inline constexpr const char* one_r_version_1 =
    "2_1478.32_1515.09_1518.95_-0.170038_0.734073_-178.89_"
    "1481.11_4563.81_1515.97_0.742285_0.733425_0.21768_6080_3040_3105";
inline constexpr const char* x2_version_3 =
    "2_1.728590_2322.610_2322.410_1528.430_1521.450_0.799_-0.157_178.977_0_0_0_"
    "0.22791584_-0.14894706_-0.96843737_-0.00185287_0.00115803_6080_3040_41_"
    "1.728590_2318.480_2318.720_4554.650_1542.810_-0.848_-0.368_1.421_0.000174_-0.001947_-0.021072_"
    "0.24361213_-0.22786462_-0.84430271_0.00129106_-0.00041729_6080_3040_41_199680";
inline constexpr const char* x4_version_3 =
    "2_1.948170_4618.370_4617.040_3996.930_3002.960_-0.616_0.341_89.501_0_0_0_"
    "0.37601721_1.41075909_-4.22507524_-0.00143595_0.00058836_16000_6000_71_"
    "1.948170_4606.880_4607.840_11994.350_3006.730_0.600_0.296_89.965_0.000769_0.000071_-0.032337_"
    "0.37986460_1.36779749_-4.10814619_-0.00046989_0.00116828_16000_6000_71_197632";

inline std::string little_endian(std::uint64_t number, int bytes) {
  std::string text;
  for (; bytes-- > 0; number >>= 8) text += static_cast<char>(number & 255);
  return text;
}

inline std::string varint(std::uint64_t number) {
  if (number < 128) return little_endian(number, 1);
  return little_endian(number | 128, 1) + varint(number >> 7);
}

inline std::string field(int number, std::uint64_t value) {
  return varint(8 * number) + varint(value);
}

inline std::string field(int number, const std::string& bytes) {
  return varint(8 * number + 2) + varint(bytes.size()) + bytes;
}

/// The field that says what square of the sensor a video keeps.
inline std::string window(int sensor_width, int sensor_height, int side) {
  return field(27,
               field(1, sensor_width) + field(2, sensor_height) + field(3, side) + field(4, side));
}

inline std::string record(int format, int id, const std::string& bytes) {
  return bytes + little_endian(format, 1) + little_endian(id, 1) + little_endian(bytes.size(), 4);
}

inline std::string ended(const std::string& records) {
  return records + std::string(32, '\0') + little_endian(records.size() + 72, 4) +
         little_endian(3, 4) + "8db42d694ccc418790edff439fe026bf";
}

/// As up to the X3, with records on both sides of the metadata.
inline std::string chained_trailer(const std::string& metadata) {
  return ended(record(0, 11, "") + record(0, 3, std::string(40, '\x80')) + record(1, 1, metadata) +
               record(0, 9, ""));
}

/// As from the X4 on: in a box, with stale bytes between the records, and an index.
inline std::string indexed_trailer(const std::string& metadata) {
  const std::string gyro = record(0, 3, std::string(40, '\x80')) + std::string(21, '\x55');
  const auto entry = [](int id, int format, std::size_t size, std::size_t offset) {
    return little_endian(id, 1) + little_endian(format, 1) + little_endian(size, 4) +
           little_endian(offset, 4);
  };
  const std::string index = entry(0, 0, 0, 0) + entry(1, 1, metadata.size(), gyro.size()) +
                            entry(0, 0, 0, 0) + entry(3, 0, 40, 0);
  const std::string trailer = ended(gyro + record(1, 1, metadata) + "stale" + record(0, 0, index));
  const std::string size = little_endian(8 + trailer.size(), 4);
  return std::string(size.rbegin(), size.rend()) + "inst" + trailer;
}

}  // namespace seamline::test::insta360
