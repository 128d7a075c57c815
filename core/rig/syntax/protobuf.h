// Protocol Buffers' wire format, read without a schema.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace seamline::formats {

/// A message's fields by number. The last of a repeated field counts, and a missing one is 0 or
/// empty.
class ProtobufMessage {
 public:
  /// Keeps a view of the bytes. Throws unless they are a whole message.
  explicit ProtobufMessage(std::string_view bytes);

  [[nodiscard]] std::int32_t integer(int field) const;
  [[nodiscard]] std::int64_t long_integer(int field) const;
  [[nodiscard]] double real(int field) const;
  [[nodiscard]] std::string_view text(int field) const;
  [[nodiscard]] ProtobufMessage message(int field) const { return ProtobufMessage(text(field)); }

 private:
  std::map<std::uint64_t, std::uint64_t> integers_;  ///< And the bits of doubles.
  std::map<std::uint64_t, std::string_view> texts_;
};

}  // namespace seamline::formats
