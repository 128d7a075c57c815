#include "core/rig/syntax/plain_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "core/rig/rig_rules.h"
#include "core/rig/syntax/complaints.h"

namespace seamline::formats {
namespace {

std::string field_text(std::string_view key, std::string_view value) {
  return excerpt(std::string(key).append(value.substr(0, 64)));
}

}  // namespace

std::string_view skip_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

std::string_view take(std::string_view& text, std::size_t count) {
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(taken.size());
  return taken;
}

void for_each_line(std::string_view text, const std::function<void(int, std::string_view)>& visit) {
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = skip_blanks(take(text, text.find_first_of("\r\n")));
    take(text, text.starts_with("\r\n") ? 2 : 1);
    if (!line.empty()) visit(number, line);
  }
}

NumberedLine last_line(std::string_view text) {
  NumberedLine last;
  for_each_line(text, [&](int number, std::string_view line) { last = {number, line}; });
  return last;
}

NumberedLine unended_line(std::string_view text) {
  const NumberedLine last = last_line(text);
  return last.text.end() == text.end() ? last : NumberedLine();
}

void refuse_unended(const NumberedLine& line) {
  throw LineError(
      line.number,
      "the file seems to be cut off inside this line; if the line is whole, end it with "
      "a line break");
}

double to_number(std::string_view key, std::string_view value) {
  const std::string_view digits = value.starts_with('+') ? value.substr(1) : value;
  const char* const last = digits.end();
  double number = 0;
  const auto [end, status] = std::from_chars(digits.begin(), last, number);
  // Old versions of Hugin wrote uninitialised values, too small for a double.
  const bool underflow =
      status == std::errc::result_out_of_range && digits.find('-', 1) != std::string_view::npos;
  if (end != last || (status != std::errc() && !underflow) || !std::isfinite(number)) {
    refuse_rig(field_text(key, value) + " does not hold a number" +
               (value.find(',') != std::string_view::npos ? "; write decimals with a point" : ""));
  }
  return number;
}

int to_integer(std::string_view key, std::string_view value) {
  const double number = to_number(key, value);
  if (number != std::floor(number)) refuse_rig(field_text(key, value) + " must be a whole number");
  if (std::abs(number) > 1e9) refuse_rig(field_text(key, value) + " is past every limit");
  return static_cast<int>(number);
}

std::vector<double> to_numbers(std::string_view key, std::string_view value, char separator) {
  std::vector<double> numbers;
  while (!(value = skip_blanks(value)).empty()) {
    numbers.push_back(to_number(key, take(value, value.find(separator))));
    take(value, 1);
  }
  return numbers;
}

}  // namespace seamline::formats
