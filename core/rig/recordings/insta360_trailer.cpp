#include "core/rig/recordings/insta360_trailer.h"

#include "core/rig/rig_rules.h"
#include "core/runtime/container_parts.h"

namespace seamline::recordings {
namespace {

constexpr std::string_view trailer_signature = "8db42d694ccc418790edff439fe026bf";
constexpr std::uint64_t ending_bytes = 72;
constexpr std::uint64_t footer_bytes = 6;
constexpr std::uint64_t index_entry_bytes = 10;
/// An id is one byte.
constexpr std::uint64_t most_records = 256;

Insta360RecordId record_id(char byte) { return static_cast<Insta360RecordId>(byte); }

std::optional<Insta360Record> look_up(std::istream& file, const Insta360Record& index,
                                      std::uint64_t trailer_start, Insta360RecordId id) {
  if (index.size == 0 || index.size % index_entry_bytes != 0 ||
      index.size > most_records * index_entry_bytes) {
    refuse_rig("its index has " + std::to_string(index.size) + " bytes");
  }
  const std::string entries = read_bytes(file, index.start, index.size);
  for (std::size_t at = 0; at + index_entry_bytes <= entries.size(); at += index_entry_bytes) {
    if (record_id(entries[at]) != id) continue;
    const Insta360Record record{entries[at + 1],
                                trailer_start + from_little_endian(entries.substr(at + 6, 4)),
                                from_little_endian(entries.substr(at + 2, 4))};
    if (record.start + record.size > index.start) refuse_rig("its index points outside it");
    return record;
  }
  return std::nullopt;
}

}  // namespace

bool has_insta360_trailer(std::istream& file) {
  const std::uint64_t size = byte_count(file);
  return size >= ending_bytes &&
         read_bytes(file, size - ending_bytes, ending_bytes).ends_with(trailer_signature);
}

std::optional<Insta360Record> find_insta360_record(std::istream& file, Insta360RecordId id) {
  if (!has_insta360_trailer(file)) return std::nullopt;
  const std::uint64_t file_size = byte_count(file);
  const std::string ending = read_bytes(file, file_size - ending_bytes, ending_bytes);
  if (ending.size() != ending_bytes) refuse_rig("it cannot be read");
  const std::uint64_t size = from_little_endian(ending.substr(32, 4));
  const std::uint64_t version = from_little_endian(ending.substr(36, 4));
  // The Nano and the Air, which plug into a phone, write another layout.
  if (version == 2) return std::nullopt;
  if (version != 3) refuse_rig("it says that it is of version " + std::to_string(version));
  if (size < ending_bytes + footer_bytes || size > file_size) {
    refuse_rig("it says that it has " + std::to_string(size) + " bytes, in a file of " +
               std::to_string(file_size));
  }

  const std::uint64_t start = file_size - size;
  std::uint64_t end = file_size - ending_bytes;
  for (std::uint64_t count = 0; end > start; ++count) {
    if (count == most_records) refuse_rig("its records do not end");
    const std::string footer = read_bytes(file, end - footer_bytes, footer_bytes);
    if (footer.size() != footer_bytes) refuse_rig("it cannot be read");
    const std::uint64_t bytes = from_little_endian(footer.substr(2));
    if (footer_bytes + bytes > end - start) refuse_rig("a record is larger than the trailer");
    const Insta360Record record{footer[0], end - footer_bytes - bytes, bytes};
    if (record_id(footer[1]) == id) return record;
    if (record_id(footer[1]) == Insta360RecordId::index) return look_up(file, record, start, id);
    end = record.start;
  }
  return std::nullopt;
}

}  // namespace seamline::recordings
