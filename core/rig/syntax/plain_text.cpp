#include "core/rig/syntax/plain_text.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>

#include "core/rig/rig_rules.h"
#include "core/rig/syntax/complaints.h"

namespace seamline::formats {
namespace {

std::string field_text(std::string_view key, std::string_view value) {
  return excerpt(std::string(key).append(value.substr(0, 64)));
}

}  // namespace

std::string read_text(const std::filesystem::path& file, const std::string& kind) {
  const auto unreadable = [&] {
    return Error(Error::Kind::file, "The " + kind + " file " + file.string() + " cannot be read: " +
                                        std::generic_category().message(errno));
  };
  const auto close = [](std::FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close)> stream(std::fopen(file.c_str(), "rbe"), close);
  if (!stream) throw unreadable();

  // A pipe has no size to ask for, and need never end.
  std::string text;
  std::array<char, 65536> block{};
  while (text.size() <= max_rig_bytes && std::feof(stream.get()) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), stream.get()));
    if (std::ferror(stream.get()) != 0) throw unreadable();
  }
  return text;
}

std::string_view plain_utf8(std::string_view text) {
  if (text.size() > max_rig_bytes) {
    refuse_rig("the file is past the limit of " + std::to_string(max_rig_bytes >> 20) + " MiB");
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    refuse_rig("the file is in UTF-16; save it as UTF-8");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return text;
}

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
