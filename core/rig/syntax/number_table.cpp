#include "core/rig/syntax/number_table.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

#include "core/rig/rig_rules.h"
#include "core/rig/syntax/complaints.h"
#include "core/rig/syntax/plain_text.h"

namespace seamline::formats {
namespace {

struct Record {
  int line;
  std::vector<std::string> cells;
};

void replace_all(std::string& text, std::string_view old, std::string_view with) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size()) {
    text.replace(at, old.size(), with);
  }
}

std::string trimmed(std::string text) {
  replace_all(text, "\u00A0", " ");
  text.erase(text.find_last_not_of(blanks) + 1);
  return std::string(skip_blanks(text));
}

/// As RFC 4180: a cell in quotes may hold separators and line breaks. Empty rows are left out.
std::vector<Record> records_of(std::string_view text, char separator) {
  std::vector<Record> records;
  Record record{1, {""}};
  int line = 1;
  bool quoted = false;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    const char c = i < text.size() ? text[i] : '\n';
    const bool breaks = c == '\n' || (c == '\r' && !text.substr(i).starts_with("\r\n"));
    line += breaks ? 1 : 0;
    if (c == '"' && (quoted || skip_blanks(record.cells.back()).empty() || text[i - 1] == '"')) {
      quoted = !quoted;
    } else if (c == separator && !quoted) {
      record.cells.emplace_back();
    } else if (breaks && (!quoted || i == text.size())) {
      for (std::string& cell : record.cells) cell = trimmed(cell);
      if (!std::ranges::all_of(record.cells, &std::string::empty)) records.push_back(record);
      record = {line, {""}};
    } else if (c != '\r') {
      record.cells.back() += c;
    }
  }
  return records;
}

/// "Time (s)" is "time". Another unit than the table's own would be misread, so it stays.
std::string column_name(std::string cell, std::span<const std::string_view> units = {}) {
  std::ranges::transform(cell, cell.begin(), [](unsigned char c) { return std::tolower(c); });
  std::erase_if(
      cell, [](char c) { return std::string_view("#()[] _-/").find(c) != std::string_view::npos; });
  for (const std::string_view unit : units) {
    if (cell.ends_with(unit)) return cell.substr(0, cell.size() - unit.size());
  }
  return cell;
}

/// True if the mark may part thousands, as in 1,234.
bool may_group(std::string_view number, char mark) {
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  const std::size_t first = number.find(mark);
  if (first < 1 || first > 3 || number[0] == '0') return false;
  const std::string_view rest = number.substr(first, number.find(mark == ',' ? '.' : ',') - first);
  for (std::size_t i = 0; i < rest.size(); ++i) {
    if (i % 4 == 0 ? rest[i] != mark : std::isdigit(static_cast<unsigned char>(rest[i])) == 0)
      return false;
  }
  return rest.size() % 4 == 0;
}

class NumberTable {
 public:
  NumberTable(std::span<const Record> records, char separator, std::vector<int> places,
              std::span<const std::string_view> columns, std::span<const std::string_view> units)
      : header_(records.front()),
        rows_(records.subspan(1)),
        places_(std::move(places)),
        columns_(columns),
        units_(units) {
    for (int& place : places_) {
      if (std::ranges::all_of(rows_, [&](const Record& row) { return cell(row, place).empty(); }))
        place = -1;
    }
    const auto proves = [&](char mark) {
      return std::ranges::any_of(rows_, [&](const Record& row) {
        return std::ranges::any_of(places_, [&](int place) {
          const std::string_view number = cell(row, place);
          return number.find(mark) != std::string_view::npos && !may_group(number, mark);
        });
      });
    };
    if (proves('.') != proves(',')) decimal_mark_ = proves('.') ? '.' : ',';
    usual_mark_ = separator == ';' ? ',' : '.';
  }

  [[nodiscard]] std::vector<NumberRow> read() const {
    if (rows_.empty()) throw LineError(header_.line, "there are no rows under the header");
    check_other_columns();
    std::vector<NumberRow> numbers;
    for (const Record& row : rows_) {
      if (row.cells == header_.cells || is_comment(row)) continue;
      at_line(row.line, [&] { numbers.push_back({row.line, values_in(row)}); });
    }
    return numbers;
  }

 private:
  /// A spreadsheet's errors, such as #REF! and #N/A, start as a comment does.
  static bool is_comment(const Record& row) {
    const std::string& first = row.cells[0];
    const bool is_error =
        first.size() > 1 && first[1] != ' ' &&
        first.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos &&
        first.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ!?") != std::string::npos &&
        row.cells.size() > 1;
    const bool is_too_wide = first.size() > 2 &&
                             first.find_first_not_of('#') == std::string::npos &&
                             row.cells.size() > 1;
    return first.starts_with('#') && !is_error && !is_too_wide;
  }

  static std::string_view cell(const Record& row, int place) {
    return place >= 0 && place < std::ssize(row.cells) ? std::string_view(row.cells[place]) : "";
  }

  /// A column of numbers with another name may be a missing one, misspelt.
  void check_other_columns() const {
    const auto is_missing = [&](std::string_view column) {
      return std::ranges::none_of(header_.cells, [&](const std::string& name) {
        return column_name(name, units_) == column_name(std::string(column));
      });
    };
    const auto missing = std::ranges::find_if(columns_, is_missing);
    for (int place = 0; missing != columns_.end() && place < std::ssize(header_.cells); ++place) {
      const std::string_view first = cell(rows_.front(), place);
      if (std::ranges::count(places_, place) == 0 && !header_.cells[place].empty() &&
          !first.empty() && first.find_first_not_of("0123456789+-.,") == std::string_view::npos) {
        throw LineError(header_.line, "there is no column " + std::string(*missing) + ", and " +
                                          excerpt(header_.cells[place]) +
                                          " is none that is known; rename it or take it out");
      }
    }
  }

  [[nodiscard]] std::vector<std::optional<double>> values_in(const Record& row) const {
    for (std::size_t i = header_.cells.size(); i < row.cells.size(); ++i) {
      if (row.cells[i].empty()) continue;
      refuse_rig(
          "the row has more cells than the header; if its decimals have commas, part the cells "
          "with semicolons");
    }
    std::vector<std::optional<double>> values(places_.size());
    for (std::size_t i = 0; i < places_.size(); ++i) {
      if (places_[i] >= 0 || i == 0) values[i] = value_of(columns_[i], cell(row, places_[i]));
    }
    return values;
  }

  /// A number, or a time such as 1:02:03.5.
  [[nodiscard]] double value_of(std::string_view column, std::string_view text) const {
    if (text.empty()) refuse_rig("the " + std::string(column) + " is missing");
    std::string number(text);
    replace_all(number, "\u2212", "-");
    replace_all(number, "\u00B0", "");
    const char grouping = decimal_mark_.value_or(usual_mark_) == '.' ? ',' : '.';
    if (may_group(number, grouping)) {
      if (!decimal_mark_) {
        refuse_rig(
            "the " + std::string(column) + " " + excerpt(text) +
            " may have decimals or thousands; write it with another number of decimals, or none");
      }
      std::erase(number, grouping);
    }
    std::ranges::replace(number, ',', '.');

    double value = 0;
    std::string_view rest = number;
    const bool is_clock =
        column == "time" && std::ranges::count(number, ':') <= 2 && !number.starts_with('-');
    do {
      std::string_view part = take(rest, is_clock ? rest.find(':') : rest.size());
      if (part.starts_with('+')) part.remove_prefix(1);
      part = part.substr(0, part.find_last_not_of(blanks) + 1);
      double own = 0;
      const auto [end, status] = std::from_chars(part.begin(), part.end(), own);
      if (end != part.end() || status != std::errc() || !std::isfinite(own)) {
        refuse_rig("the " + std::string(column) + " " + excerpt(text) + " is not a number");
      }
      value = 60 * value + own;
    } while (!take(rest, 1).empty());
    return value;
  }

  const Record& header_;
  std::span<const Record> rows_;
  std::vector<int> places_;  ///< Of the columns among the cells; -1 for one that is missing.
  std::span<const std::string_view> columns_;
  std::span<const std::string_view> units_;
  std::optional<char> decimal_mark_;  ///< If the numbers show which it is.
  char usual_mark_;
};

}  // namespace

std::vector<NumberRow> read_number_table(std::string_view text,
                                         std::span<const std::string_view> columns,
                                         std::span<const std::string_view> units) {
  for (const char separator : {',', ';', '\t', '|'}) {
    const std::vector<Record> records = records_of(text, separator);
    for (auto header = records.begin(); header != records.end(); ++header) {
      std::vector<std::string> names(header->cells.size());
      std::ranges::transform(header->cells, names.begin(),
                             [&](const std::string& cell) { return column_name(cell, units); });
      std::vector<int> places;
      for (const std::string_view column : columns) {
        const auto found = std::ranges::find(names, column_name(std::string(column)));
        places.push_back(found != names.end() ? static_cast<int>(found - names.begin()) : -1);
      }
      if (places[0] < 0 || std::ranges::count(places, -1) + 1 == std::ssize(places)) continue;
      for (const std::string_view column : columns) {
        if (std::ranges::count(names, column_name(std::string(column))) > 1)
          throw LineError(header->line, "there are two columns " + std::string(column));
      }
      return NumberTable({header, records.end()}, separator, std::move(places), columns, units)
          .read();
    }
  }
  std::string names;
  for (const std::string_view column : columns)
    names.append(names.empty() ? "" : ",").append(column);
  refuse_rig(skip_blanks(text).empty() ? "the file is empty"
                                       : "no line is a header such as " + names);
}

}  // namespace seamline::formats
