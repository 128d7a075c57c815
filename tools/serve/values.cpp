#include "tools/serve/values.h"

#include <glib.h>

#include <algorithm>
#include <cmath>

#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"

namespace seamline::serve {

std::string text_of(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json parse_object(std::string_view text) {
  constexpr int deepest = 16;
  const auto check_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > deepest) refuse("The JSON is nested too deeply");
    return true;
  };
  // The parser's own error would quote the text, with any password.
  Json object = Json::parse(text, check_depth, false);
  if (!object.is_object()) refuse("The body must be a JSON object");
  return object;
}

std::string mention(std::string_view name) {
  const bool is_word = name.size() <= 24 && std::ranges::all_of(name, [](char c) {
                         return g_ascii_isalpha(c) || c == '-' || c == '_' || c == ' ';
                       });
  return is_word ? " '" + std::string(name) + "'" : "";
}

void expect_fields(const Json& object, std::initializer_list<std::string_view> known) {
  for (const auto& field : object.items()) {
    if (std::ranges::find(known, field.key()) != known.end()) continue;
    std::string list;
    for (const std::string_view name : known) list.append(list.empty() ? "" : ", ").append(name);
    refuse("There is no such field" + mention(field.key()) + ". The fields are " + list);
  }
}

bool as_flag(const std::string& name, const Json& value) {
  if (!value.is_boolean()) refuse(name + " must be true or false");
  return value;
}

double as_number(const std::string& name, const Json& value, double least, double most) {
  if (value.is_number() && value.get<double>() >= least && value.get<double>() <= most)
    return value;
  refuse(name + " must be a number" +
         (least < -1e9 ? "" : " from " + number_text(least) + " to " + number_text(most)));
}

std::int64_t as_integer(const std::string& name, const Json& value, double least, double most) {
  const double number = as_number(name, value, least, std::min(most, 1e15));
  if (number != std::floor(number)) refuse(name + " must be a whole number");
  return static_cast<std::int64_t>(number);
}

std::string as_label(const std::string& name, const Json& value) {
  constexpr glong longest = 40;
  const std::string text = value.is_string() ? value.get<std::string>() : "\n";
  if (!g_utf8_validate_len(text.data(), text.size(), nullptr) ||
      std::ranges::any_of(text, [](char c) { return g_ascii_iscntrl(c); }) ||
      g_utf8_strlen(text.c_str(), -1) > longest) {
    refuse(name + " must be one line of text, of up to " + std::to_string(longest) + " characters");
  }
  return text;
}

}  // namespace seamline::serve
