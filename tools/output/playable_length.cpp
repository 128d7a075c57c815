#include "tools/output/playable_length.h"

#include <fstream>

#include "tools/output/file_parts.h"

namespace seamline::output {
namespace {

/// Frames play if their index is whole too: a `moof` before them, or a `moov` after.
std::uint64_t playable_mp4_length(std::istream& file, std::uint64_t size) {
  std::uint64_t length = 0;
  std::string previous;
  for (const Part& box : read_parts(file, read_box, 0, size)) {
    if (box.type == "mdat" && previous == "moof") length = box.end;
    if (box.type == "moov" && previous == "mdat") length = box.end;
    previous = box.type;
  }
  return length;
}

/// The last cluster leaves its size open until the next one starts.
std::uint64_t playable_matroska_length(std::istream& file, std::uint64_t size) {
  constexpr std::string_view cluster_id = "\x1F\x43\xB6\x75";
  constexpr std::string_view simple_block_id = "\xA3";
  constexpr std::string_view block_group_id = "\xA0";
  const std::vector<Part> top = read_parts(file, read_ebml_element, 0, size);
  if (top.size() < 2) return 0;
  std::vector<Part> parts = read_parts(file, read_ebml_element, top[1].body, size);
  for (; !parts.empty(); parts.pop_back()) {
    if (parts.back().type != cluster_id) continue;
    const std::vector<Part> blocks =
        read_parts(file, read_ebml_element, parts.back().body, parts.back().end);
    if (blocks.empty()) continue;
    const Part& last = blocks.back();
    if (last.type == simple_block_id || last.type == block_group_id) return last.end;
  }
  return 0;
}

}  // namespace

std::uint64_t playable_length(const std::filesystem::path& path, std::uint64_t size,
                              Layout layout) {
  if (layout == Layout::picture) return 0;
  std::ifstream file(path, std::ios::binary);
  // What cannot be judged is not thrown away.
  if (!file) return size;
  return layout == Layout::mp4 ? playable_mp4_length(file, size)
                               : playable_matroska_length(file, size);
}

}  // namespace seamline::output
