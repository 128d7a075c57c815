#include "tools/output/whole_fragments.h"

#include <sstream>
#include <string>

#include "tools/output/file_parts.h"

namespace seamline::output {

void WholeFragments::write(RecordingFile& file, std::uint64_t place, std::string_view bytes) {
  constexpr std::size_t type_place = 4;
  if (!index_ && is_box(bytes, "moof")) {
    file.write(place, std::string(bytes).replace(type_place, 4, "free"));
    index_ = place;
    return;
  }
  file.write(place, bytes);
  if (!index_) return;
  if (!end_) {
    std::istringstream header{std::string(bytes)};
    end_ = place + read_box(header, 0, UINT64_MAX - place).value_or(Part{}).end;
  }
  if (place + bytes.size() < *end_) return;
  file.write(*index_ + type_place, "moof");
  index_ = end_ = std::nullopt;
}

}  // namespace seamline::output
