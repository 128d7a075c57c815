// Lines and numbers, for every reader of text.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace seamline::formats {

inline constexpr std::string_view blanks = " \t";

/// It stops a little past the limit of a rig's size. `kind` names it in an error: "rig".
std::string read_text(const std::filesystem::path& file, const std::string& kind);
/// A file's text without its byte order mark. Throws if it is too long, or UTF-16.
std::string_view plain_utf8(std::string_view text);

std::string_view skip_blanks(std::string_view text);

/// Takes the first `count` characters, or all, off the text.
std::string_view take(std::string_view& text, std::size_t count);

/// Calls visit(number, line) for each line that is not blank, without its indentation.
void for_each_line(std::string_view text, const std::function<void(int, std::string_view)>& visit);

struct NumberedLine {
  int number = 0;
  std::string_view text;
};

/// The last line that is not blank, as for_each_line() gives it.
NumberedLine last_line(std::string_view text);
/// The same if no line break follows it, as where a file was cut off; otherwise an empty line.
NumberedLine unended_line(std::string_view text);
[[noreturn]] void refuse_unended(const NumberedLine& line);

/// These read a field's value in any locale, and name the field if they can't.
double to_number(std::string_view key, std::string_view value);
int to_integer(std::string_view key, std::string_view value);
/// Numbers with `separator`s between them.
std::vector<double> to_numbers(std::string_view key, std::string_view value, char separator);

}  // namespace seamline::formats
