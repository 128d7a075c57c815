// The records that Insta360's cameras put after a video or a photograph. Numbers are little-endian.
//
//   record    its bytes, then a footer: format (1 byte), id (1), size (4)
//   ending    32 reserved bytes, the whole trailer's size (4), version (4), a signature (32)
//
// Up to the X3, records follow each other, and are walked from the last. Later cameras leave gaps,
// and end with record 0, an index: id (1), format (1), size (4), offset into the trailer (4).
#pragma once

#include <cstdint>
#include <istream>
#include <optional>

namespace seamline::recordings {

enum class Insta360RecordId : std::uint8_t { index = 0, metadata = 1, gyro = 3, exposure = 4 };

struct Insta360Record {
  static constexpr int protobuf = 1;

  int format = 0;
  std::uint64_t start = 0;  ///< In the file.
  std::uint64_t size = 0;
};

/// Whether the file ends with the signature.
bool has_insta360_trailer(std::istream& file);

/// Nothing if the file has no such record, or no trailer of version 3. It reads only the footers on
/// its way, and throws if they lead outside the trailer.
std::optional<Insta360Record> find_insta360_record(std::istream& file, Insta360RecordId id);

}  // namespace seamline::recordings
