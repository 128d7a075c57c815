#include "tools/output/file_parts.h"

#include <stdexcept>

namespace seamline::output {

std::string make_box(const char* type, const std::string& body) {
  return big_endian(8 + body.size(), 4) + type + body;
}

bool is_box(std::string_view bytes, const char* type) {
  return bytes.starts_with(big_endian(bytes.size(), 4) + type);
}

std::vector<Part> PartEditor::all(const Part& parent, std::string_view type, std::uint64_t skip) {
  std::vector<Part> parts = read_parts(bytes_, read_part_, parent.body + skip, parent.end);
  std::erase_if(parts, [&](const Part& part) { return !type.empty() && part.type != type; });
  return parts;
}

Part PartEditor::first(const Part& parent, std::string_view type, std::uint64_t skip) {
  const std::vector<Part> found = all(parent, type, skip);
  if (found.empty()) throw std::runtime_error("a part of the header is missing");
  return found.front();
}

Part PartEditor::track_with(std::string_view media_header) {
  for (const Part& track : all(first(whole(), "moov"), "trak")) {
    if (!all(first(first(track, "mdia"), "minf"), media_header).empty()) return track;
  }
  throw std::runtime_error("a track is missing");
}

std::string PartEditor::read(std::uint64_t start, std::uint64_t end) {
  return read_bytes(bytes_, start, end - start);
}

void PartEditor::write(std::uint64_t start, const std::string& bytes) {
  replace({.start = start, .end = start + bytes.size()}, bytes);
}

void PartEditor::replace(const Part& part, const std::string& bytes) {
  bytes_.str(bytes_.str().replace(part.start, part.end - part.start, bytes));
}

void PartEditor::insert(std::uint64_t place, const std::string& bytes) {
  replace({.start = place, .end = place}, bytes);
}

}  // namespace seamline::output
