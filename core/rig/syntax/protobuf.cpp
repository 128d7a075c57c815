#include "core/rig/syntax/protobuf.h"

#include <bit>

#include "core/rig/rig_rules.h"
#include "core/rig/syntax/plain_text.h"
#include "core/runtime/container_parts.h"

namespace seamline::formats {
namespace {

enum class WireType : std::uint8_t { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

std::string_view take_whole(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) refuse_rig("a field runs past the end of its record");
  return take(bytes, count);
}

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(take_whole(bytes, 1)[0]);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  refuse_rig("a number has over 64 bits");
}

}  // namespace

ProtobufMessage::ProtobufMessage(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::uint64_t key = take_varint(bytes);
    const std::uint64_t field = key >> 3;
    if (field == 0) refuse_rig("a field has no number");
    switch (static_cast<WireType>(key & 7)) {
      case WireType::varint: integers_[field] = take_varint(bytes); break;
      case WireType::bytes: texts_[field] = take_whole(bytes, take_varint(bytes)); break;
      case WireType::fixed64: integers_[field] = from_little_endian(take_whole(bytes, 8)); break;
      case WireType::fixed32: take_whole(bytes, 4); break;
      default: refuse_rig("a field is of no known type");
    }
  }
}

std::int32_t ProtobufMessage::integer(int field) const {
  return static_cast<std::int32_t>(long_integer(field));
}

double ProtobufMessage::real(int field) const { return std::bit_cast<double>(long_integer(field)); }

std::int64_t ProtobufMessage::long_integer(int field) const {
  const auto found = integers_.find(field);
  return found == integers_.end() ? 0 : static_cast<std::int64_t>(found->second);
}

std::string_view ProtobufMessage::text(int field) const {
  const auto found = texts_.find(field);
  return found == texts_.end() ? std::string_view() : found->second;
}

}  // namespace seamline::formats
