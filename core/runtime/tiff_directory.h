// TIFF's directories of tagged fields, which are also the form of EXIF. libexif cannot read or
// write a TIFF picture's, and libtiff cannot copy a field that it does not know.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <istream>
#include <map>
#include <string>

namespace seamline {

enum class TiffType : std::uint8_t {
  byte = 1,
  text = 2,
  word = 3,
  dword = 4,
  ratio = 5,
  bytes = 7
};

struct TiffField {
  TiffType type;
  std::string value;              ///< Little-endian.
  std::uint64_t lowest_byte = 0;  ///< Of its first number, in the file that it was read from.

  /// A ratio takes two numbers.
  static TiffField of(TiffType type, std::initializer_list<std::uint32_t> numbers);
  static TiffField of(const std::string& text) { return {TiffType::text, text + '\0'}; }
  /// Of the 32-bit ones that it holds, or its only shorter one; 0 past the last.
  [[nodiscard]] std::uint32_t dword(std::size_t index) const;
};

using TiffDirectory = std::map<std::uint16_t, TiffField>;

/// The first picture's directory, and the two that hang from it.
struct TiffTags {
  TiffDirectory image;
  TiffDirectory exif;
  TiffDirectory gps;
};

/// A header that points at no directory yet.
inline constexpr std::string_view tiff_header{"II*\0\0\0\0\0", 8};

/// From the TIFF header at `start`. Fields that are damaged, or longer than `longest_field`, are
/// left out.
TiffTags read_tiff_tags(std::istream& file, std::uint64_t start, std::size_t longest_field = 4096);

/// Adds them at the end, as the only ones that the header points at. Throws past 4 GiB.
void append_tiff_tags(std::string& tiff, TiffTags tags);

}  // namespace seamline
