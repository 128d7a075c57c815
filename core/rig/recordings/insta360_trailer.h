// The records that Insta360's cameras put after a video or a photograph. Numbers are little-endian.
//
//   record    its bytes, then a footer: format (1 byte), id (1), size (4)
//   ending    32 reserved bytes, the whole trailer's size (4), version (4), a signature (32)
//
// Up to the X3, records follow each other, and are walked from the last. Later cameras leave gaps,
// and end with record 0, an index: id (1), format (1), size (4), offset into the trailer (4).
#pragma once

#include <array>
#include <cstdint>
#include <istream>
#include <optional>

namespace seamline::recordings {

enum class Insta360RecordId : std::uint8_t { index = 0, metadata = 1, gyro = 3, exposure = 4 };

/// The numbers of the metadata record's fields.
namespace insta360_field {
inline constexpr int model = 2;
inline constexpr int first_frame_time = 24;
inline constexpr int window = 27;
inline constexpr int gyro_delay_ms = 28;
inline constexpr int offset_version_3 = 54;
inline constexpr int is_raw = 62;
inline constexpr int ranges = 65;
inline constexpr int track_order = 80;
inline constexpr int picture_kind = 129;
inline constexpr int stream_layout = 131;
/// Versions 3, 6, 2 and 1. Version 3 is first as the omni lens holds it exactly. Other fields keep
/// each as it was before the camera allowed for a lens guard or a dive case.
inline constexpr std::array offsets{offset_version_3, 111, 53, 5};
}  // namespace insta360_field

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
