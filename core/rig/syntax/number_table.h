// Tables of numbers, as people save them from a spreadsheet.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace seamline::formats {

struct NumberRow {
  int line;
  /// One for each column that was asked for; nothing if the table has no such column.
  std::vector<std::optional<double>> values;
};

/// Reads the columns with these lower-case names, of which the header must have the first and one
/// more. Cells may be parted by commas, semicolons or tabs, and have decimal commas; lines above
/// the header, empty rows and other columns do not count. Throws LineError for a bad row. A name
/// in the header may end with one of `units`.
std::vector<NumberRow> read_number_table(std::string_view text,
                                         std::span<const std::string_view> columns,
                                         std::span<const std::string_view> units);

}  // namespace seamline::formats
