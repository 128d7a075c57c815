// Writes MP4 tracks of telemetry. It shares nothing with their readers.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "tests/support/insta360_writer.h"

namespace seamline::test::telemetry {

inline std::string big_endian(std::uint64_t number, int bytes = 4) {
  const std::string text = insta360::little_endian(number, bytes);
  return {text.rbegin(), text.rend()};
}

inline std::string box(const std::string& type, const std::string& body) {
  return big_endian(8 + body.size()) + type + body;
}

inline std::string words(std::initializer_list<std::uint64_t> numbers) {
  std::string bytes;
  for (const std::uint64_t number : numbers) bytes += big_endian(number);
  return bytes;
}

/// 2 is a gyro, and 3 an accelerometer.
inline std::string camm_packet(int type, std::array<double, 3> values) {
  std::string packet = insta360::little_endian(type << 16, 4);
  for (const double value : values)
    packet += insta360::little_endian(std::bit_cast<std::uint32_t>(static_cast<float>(value)), 4);
  return packet;
}

inline std::string gpmf_item(const std::string& key, char type, int size, std::string bytes) {
  const std::string head = key + type + big_endian(size, 1) + big_endian(bytes.size() / size, 2);
  bytes.resize((bytes.size() + 3) / 4 * 4);
  return head + bytes;
}

/// Adds a track with `rate` samples a second, in chunks of 7, to a movie whose last box is its
/// `moov`. With no movie, the track is alone.
inline std::string with_track(std::string movie, const std::string& type,
                              const std::vector<std::string>& samples, unsigned rate) {
  if (movie.empty()) movie = box("ftyp", "isom" + words({0})) + box("moov", "");
  const std::size_t moov = movie.rfind("moov") - 4;
  const std::size_t count = samples.size();
  const std::size_t chunk_count = (count + 6) / 7;
  std::string media;
  std::string sizes = words({0, 0, count});
  std::string chunks = words({0, chunk_count});
  for (std::size_t i = 0; i < count; ++i) {
    if (i % 7 == 0) chunks += big_endian(moov + 8 + media.size());
    sizes += big_endian(samples[i].size());
    media += samples[i];
  }
  const std::string runs = chunk_count == 1
                               ? words({0, 1, 1, count, 1})
                               : words({0, 2, 1, 7, 1, chunk_count, (count - 1) % 7 + 1, 1});
  const std::string tables = box("stsd", words({0, 1}) + box(type, words({0, 1}))) +
                             box("stts", words({0, 1, count, 1})) + box("stsc", runs) +
                             box("stsz", sizes) + box("stco", chunks);
  const std::string track =
      box("tkhd", words({3, 0, 0, 9}) + std::string(68, '\0')) +
      box("mdia", box("mdhd", words({0, 0, 0, rate, count, 0})) +
                      box("hdlr", words({0, 0}) + "meta" + words({0, 0, 0, 0})) +
                      box("minf", box("stbl", tables)));
  return movie.substr(0, moov) + box("mdat", media) +
         box("moov", movie.substr(moov + 8) + box("trak", track));
}

}  // namespace seamline::test::telemetry
