#include "core/runtime/tiff_directory.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "core/runtime/container_parts.h"

namespace seamline {
namespace {

constexpr std::uint16_t exif_pointer = 0x8769;
constexpr std::uint16_t gps_pointer = 0x8825;
constexpr std::size_t entry_size = 12;

/// Bytes in a value, and in each number of it. Both are 0 for a type that TIFF does not have.
std::pair<std::size_t, std::size_t> widths_of(TiffType type) {
  constexpr std::array<std::size_t, 14> widths{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4};
  constexpr std::size_t signed_ratio = 10;
  const auto index = static_cast<std::size_t>(type);
  const std::size_t width = index < widths.size() ? widths[index] : 0;
  return {width, type == TiffType::ratio || index == signed_ratio ? 4 : width};
}

std::string little_endian(std::uint64_t number, std::size_t bytes) {
  std::string text = big_endian(number, bytes);
  std::ranges::reverse(text);
  return text;
}

/// Returns where it starts.
std::uint32_t append_directory(std::string& tiff, const TiffDirectory& directory) {
  const auto place = [&](const std::string& bytes) {
    tiff.resize(tiff.size() + tiff.size() % 2);
    if (tiff.size() + bytes.size() > UINT32_MAX) {
      throw std::runtime_error("a TIFF picture is past the limit of 4 GiB; a PNG is not");
    }
    tiff += bytes;
    return static_cast<std::uint32_t>(tiff.size() - bytes.size());
  };
  std::string entries = little_endian(directory.size(), 2);
  for (const auto& [tag, field] : directory) {
    const std::size_t size = field.value.size();
    entries += little_endian(tag, 2) + little_endian(static_cast<int>(field.type), 2);
    entries += little_endian(size / widths_of(field.type).first, 4);
    entries += size <= 4 ? field.value + std::string(4 - size, '\0')
                         : little_endian(place(field.value), 4);
  }
  return place(entries + little_endian(0, 4));
}

}  // namespace

TiffField TiffField::of(TiffType type, std::initializer_list<std::uint32_t> numbers) {
  TiffField field{type};
  for (const std::uint32_t number : numbers)
    field.value += little_endian(number, widths_of(type).second);
  return field;
}

std::uint32_t TiffField::dword(std::size_t index) const {
  return from_little_endian(value.substr(std::min(4 * index, value.size()), 4));
}

TiffTags read_tiff_tags(std::istream& file, std::uint64_t start, std::size_t longest_field) {
  const std::string magic = read_bytes(file, start, 4);
  const bool is_big_endian = magic == std::string_view("MM\0*", 4);
  if (!is_big_endian && magic != tiff_header.substr(0, 4)) return {};
  const auto read = [&](std::uint64_t place, std::size_t count, std::size_t width) {
    std::string bytes = read_bytes(file, start + place, count);
    if (bytes.size() < count) bytes.clear();
    for (char* at = bytes.data(); is_big_endian && at != bytes.data() + bytes.size(); at += width)
      std::reverse(at, at + width);
    return bytes;
  };
  const auto number = [&](std::uint64_t place, std::size_t width) -> std::uint64_t {
    return from_little_endian(read(place, width, width));
  };
  const auto directory_at = [&](std::uint64_t place) {
    TiffDirectory directory;
    // More than any real one has. It bounds what a damaged one can take.
    constexpr std::uint64_t most_entries = 512;
    for (std::uint64_t i = 0, count = std::min(number(place, 2), most_entries); i < count; ++i) {
      const std::uint64_t entry = place + 2 + entry_size * i;
      const auto type = static_cast<TiffType>(std::min<std::uint64_t>(number(entry + 2, 2), 255));
      const auto [value_width, number_width] = widths_of(type);
      const std::uint64_t size = number(entry + 4, 4) * value_width;
      if (size == 0 || size > longest_field) continue;
      const std::uint64_t at = size <= 4 ? entry + 8 : number(entry + 8, 4);
      TiffField field{type, read(at, size, number_width),
                      start + at + (is_big_endian ? number_width - 1 : 0)};
      if (!field.value.empty()) directory.emplace(number(entry, 2), std::move(field));
    }
    return directory;
  };
  TiffTags tags{directory_at(number(4, 4))};
  if (const auto pointer = tags.image.extract(exif_pointer))
    tags.exif = directory_at(pointer.mapped().dword(0));
  if (const auto pointer = tags.image.extract(gps_pointer))
    tags.gps = directory_at(pointer.mapped().dword(0));
  return tags;
}

void append_tiff_tags(std::string& tiff, TiffTags tags) {
  const auto hang = [&](std::uint16_t pointer, const TiffDirectory& directory) {
    if (directory.empty()) return;
    tags.image[pointer] = TiffField::of(TiffType::dword, {append_directory(tiff, directory)});
  };
  hang(exif_pointer, tags.exif);
  hang(gps_pointer, tags.gps);
  const std::uint32_t first = append_directory(tiff, tags.image);
  tiff.replace(4, 4, little_endian(first, 4));
}

}  // namespace seamline
