// Checks on the JSON values that requests and the saved state hold.
#pragma once

#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace seamline::serve {

using Json = nlohmann::json;

/// Bytes that are not UTF-8, as in a file's name, become U+FFFD.
std::string text_of(const Json& value);
/// Throws unless the text is one object, of modest depth.
Json parse_object(std::string_view text);

/// " 'name'" if it is a plain word. Anything else may be a piece of a password, and gives "".
std::string mention(std::string_view name);

/// Each throws, and names the field, unless the value is as it should be.
void expect_fields(const Json& object, std::initializer_list<std::string_view> known);
bool as_flag(const std::string& name, const Json& value);
double as_number(const std::string& name, const Json& value, double least, double most);
std::int64_t as_integer(const std::string& name, const Json& value, double least, double most);
/// One line, of up to 40 characters.
std::string as_label(const std::string& name, const Json& value);

}  // namespace seamline::serve
