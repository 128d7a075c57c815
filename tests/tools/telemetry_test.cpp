// The readers of gyros and accelerometers, against ExifTool and against damage.
#include "tools/steady/telemetry.h"

#include <random>
#include <sstream>

#include "core/runtime/arguments.h"
#include "tests/core/harness.h"
#include "tests/support/telemetry_writer.h"
#include "tools/steady/sensor_track.h"

namespace seamline::test {
namespace {

using namespace telemetry;
using steady::Double3;
using steady::Reading;
using steady::Sensor;

std::vector<Reading> readings_in(const std::string& bytes, Sensor sensor) {
  std::istringstream file(bytes);
  std::vector<Reading> readings;
  steady::read_telemetry(file, [&](const Reading& reading) {
    if (reading.sensor == sensor) readings.push_back(reading);
  });
  return readings;
}

std::vector<double> exiftool_numbers(const fs::path& file, const std::string& tag) {
  std::istringstream text(
      run_program({"exiftool", "-ee", "-n", "-b", "-sep", " ", "-sep", " ", "-" + tag, file}).out);
  std::vector<double> numbers;
  for (double number = 0; text >> number;) numbers.push_back(number);
  return numbers;
}

/// ExifTool gives the channels as they are stored. `axes` has their directions and units.
void expect_as_exiftool(const std::vector<Reading>& readings, const fs::path& file,
                        const std::string& tag, const kernels::Axes& axes) {
  const std::vector<double> stored = exiftool_numbers(file, tag);
  ASSERT_GT(readings.size(), 20U) << tag;
  ASSERT_EQ(stored.size(), 3 * readings.size()) << tag;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const Double3 expected = axes.to_world({stored[3 * i], stored[3 * i + 1], stored[3 * i + 2]});
    ASSERT_LT(length(readings[i].value - expected), 1e-6) << tag << ' ' << i;
  }
}

TEST(Telemetry, GoProIsAsExifToolReadsIt) {
  REQUIRE(needs_data(), needs_program("exiftool"));
  const fs::path file = data_path("cameras/gopro-max-heromode.mp4");
  const kernels::Axes left_down_back{{-1, 0, 0}, {0, 1, 0}, {0, 0, -1}};
  const auto gyro = readings_in(read_file(file), Sensor::gyro);
  const auto force = readings_in(read_file(file), Sensor::accelerometer);
  expect_as_exiftool(gyro, file, "Gyroscope", left_down_back);
  expect_as_exiftool(force, file, "Accelerometer", left_down_back);
  // The stamps of the first two payloads, less the first frame's. The camera is upright.
  EXPECT_NEAR(gyro.at(0).time, 0.080577 - 0.085608, 1e-5);
  EXPECT_NEAR(gyro.at(198).time, 1.083322 - 0.085608, 1e-5);
  EXPECT_LT(force.at(0).value.y, -8);
}

TEST(Telemetry, Insta360IsAsExifToolReadsIt) {
  REQUIRE(needs_data(), needs_program("exiftool"));
  const std::string bytes = read_file(data_path("cameras/insta360-oner.insv"));
  // ExifTool passes over this record for its stray last byte, so it gets the rest alone.
  const std::size_t end = bytes.rfind(std::string("\0\3", 2) + insta360::little_endian(23561, 4));
  Scratch scratch;
  const fs::path file = scratch.write(
      "whole.insv", bytes.substr(0, 490544) +
                        insta360::ended(insta360::record(0, 3, bytes.substr(end - 23561, 23560))));
  // Its numbers are thousands of steps, and the ranges are 2000 degrees a second and 32 g.
  const auto scaled = [](double range) {
    const double unit = 1000 * range / 32768;
    return kernels::Axes{{-unit, 0, 0}, {0, unit, 0}, {0, 0, -unit}};
  };
  const auto force = readings_in(bytes, Sensor::accelerometer);
  expect_as_exiftool(readings_in(bytes, Sensor::gyro), file, "AngularVelocity",
                     scaled(kernels::radians(2000)));
  expect_as_exiftool(force, file, "Accelerometer", scaled(32 * 9.80665));
  EXPECT_NEAR(length(force.at(0).value), 9.8, 0.3);
  EXPECT_NEAR(force.back().time, 1e-3 * exiftool_numbers(file, "TimeCode").back() - 309.469918,
              1e-6);
}

TEST(Telemetry, CammIsAsExifToolReadsIt) {
  REQUIRE(needs_program("exiftool"));
  std::vector<std::string> samples;
  samples.reserve(100);
  for (int i = 0; i < 100; ++i)
    samples.push_back(camm_packet(2 + i % 3, {0.25 * i, -1.5, std::sin(i)}));
  Scratch scratch;
  const fs::path file = scratch.write("camm.mp4", with_track("", "camm", samples, 400));
  const kernels::Axes same{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  const auto force = readings_in(read_file(file), Sensor::accelerometer);
  expect_as_exiftool(readings_in(read_file(file), Sensor::gyro), file, "AngularVelocity", same);
  expect_as_exiftool(force, file, "Acceleration", same);
  EXPECT_DOUBLE_EQ(force.back().time, exiftool_numbers(file, "SampleTime").at(97));
}

/// Two payloads of a gyro that reads (1, 2, 3) twice in each.
std::string gpmf_movie(const std::string& orientation) {
  const std::string sample = big_endian(100, 2) + big_endian(200, 2) + big_endian(300, 2);
  const std::string stream = orientation + gpmf_item("SCAL", 's', 2, big_endian(100, 2)) +
                             gpmf_item("GYRO", 's', 6, sample + sample);
  const std::string payload = gpmf_item("DEVC", 0, 1, gpmf_item("STRM", 0, 1, stream));
  return with_track("", "gpmd", {payload, payload}, 1);
}

std::string swapping_matrix() {
  constexpr std::uint64_t one = 0x3F800000;
  return gpmf_item("MTRX", 'f', 36, words({0, 0, one, 0, one | 1U << 31, 0, one, 0, 0}));
}

TEST(Telemetry, GoProAxesAreTheNamedOnes) {
  for (const auto& [orientation, expected] :
       {std::pair<std::string, Double3>("", {-2, -1, -3}),
        {gpmf_item("ORIN", 'c', 3, "YxZ"), {2, -3, -1}},
        {swapping_matrix() + gpmf_item("ORIO", 'c', 1, "ZXY"), {2, -3, -1}}}) {
    const Reading last = readings_in(gpmf_movie(orientation), Sensor::gyro).at(3);
    EXPECT_LT(length(last.value - expected), 1e-9);
    EXPECT_EQ(last.time, 1.5);
  }
  EXPECT_ERROR(readings_in(gpmf_movie(gpmf_item("ORIN", 'c', 3, "Y?Z")), Sensor::gyro),
               "three axes");
}

TEST(Telemetry, AnUprightX4FeelsGravityFromBelow) {
  using namespace insta360;
  const std::string metadata =
      field(2, "Insta360 X4") + field(24, 5'000'000'000) + field(54, x4_version_3) + field(62, 1);
  std::string entry = little_endian(5'000'250'000, 8) + little_endian(32768 - 2048, 2);
  for (int i = 0; i < 5; ++i) entry += little_endian(32768, 2);
  const Reading force =
      readings_in(ended(record(0, 3, entry) + record(1, 1, metadata)), Sensor::accelerometer).at(0);
  EXPECT_LT(length(force.value - Double3{0, -9.80665, 0}), 0.1);
  EXPECT_DOUBLE_EQ(force.time, 0.25);
}

TEST(Telemetry, MutationsAreReadOrRefused) {
  REQUIRE(needs_source());
  std::mt19937 random(16);
  for (const char* name : {"camm.mp4", "gpmf.mp4", "insta360.insv"}) {
    const std::string whole = read_file(sample("telemetry") / name);
    EXPECT_FALSE(readings_in(whole, Sensor::gyro).empty()) << name;
    int refusals = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      std::string bytes = whole;
      for (int i = 0; i <= trial % 4; ++i)
        bytes[random() % bytes.size()] = static_cast<char>(trial % 3 == 0 ? 255 : random());
      try {
        steady::SensorTrack track(-1, 10, 0.004);
        for (const Reading& reading : readings_in(bytes, Sensor::gyro))
          track.add(reading.time, reading.value);
        ASSERT_LT(length(track.mean(0, 0.05).value_or(Double3{})), 1e4) << name << ' ' << trial;
      } catch (const Error&) {
        ++refusals;
      }
    }
    EXPECT_GT(refusals, 20) << name;
  }
}

}  // namespace
}  // namespace seamline::test
