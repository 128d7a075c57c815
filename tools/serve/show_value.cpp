#include "tools/serve/show_value.h"

#include <set>

#include "gst/gobject/owned.h"
#include "tools/serve/settings.h"

namespace seamline::serve {
namespace {

using Kind = formats::Node::Kind;

std::string lower_case(const std::string& text) {
  return gst::take_string(g_ascii_strdown(text.c_str(), -1));
}

}  // namespace

std::string ShowValue::key() const {
  std::string key = lower_case(name_);
  std::ranges::replace(key, '_', '-');
  return key;
}

void ShowValue::complain(const std::string& problem) const {
  throw formats::LineError(line_, problem);
}

std::vector<ShowValue> ShowValue::fields() const {
  if (node_->kind != Kind::map && !is_null())
    complain(name_ + " must hold lines like 'name: value'");
  std::vector<ShowValue> fields;
  std::set<std::string> keys;
  for (std::size_t i = 0; i + 1 < node_->children.size(); i += 2) {
    const formats::Node& key = *node_->children[i];
    const ShowValue& field = fields.emplace_back(*node_->children[i + 1], key.text, key.line);
    if (!keys.insert(field.key()).second)
      field.complain("the key" + mention(key.text) + " is there twice");
  }
  return fields;
}

std::vector<ShowValue> ShowValue::items() const {
  if (node_->kind != Kind::list) return {*this};
  std::vector<ShowValue> items;
  for (const formats::Node* item : node_->children) {
    if (item->kind != Kind::null) items.emplace_back(*item, name_, item->line);
  }
  return items;
}

std::string ShowValue::text() const {
  if (node_->kind == Kind::map || node_->kind == Kind::list) complain(name_ + " must be one value");
  std::string text = node_->text;
  for (std::size_t at = 0; (at = text.find("${", at)) != std::string::npos;) {
    const std::size_t end =
        text.find_first_not_of(G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_", at + 2);
    if (end == std::string::npos || text[end] != '}')
      complain(name_ + " has a ${ that does not start a variable like ${KEY}");
    const std::string variable = text.substr(at + 2, end - at - 2);
    const char* found = g_getenv(variable.c_str());
    // A file of variables that was saved on Windows leaves a carriage return on each.
    const std::string value = gst::take_string(g_strstrip(g_strdup(found != nullptr ? found : "")));
    if (value.empty())
      complain(name_ + " needs the environment variable " + variable + ", which is not set");
    text.replace(at, end + 1 - at, value);
    at += value.size();
  }
  if (text.empty()) complain(name_ + " is empty");
  if (text.find('\0') != std::string::npos) complain(name_ + " holds a null character");
  return text;
}

Json ShowValue::scalar() const {
  const std::string word = lower_case(text());
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  char* rest = nullptr;
  const double number = g_ascii_strtod(word.c_str(), &rest);
  return *rest == '\0' ? Json(number) : Json(word);
}

Json ShowValue::setting(GParamSpec* property) const {
  Json value = scalar();
  // Programs that write YAML 1.1 turn off into false.
  if (G_IS_PARAM_SPEC_ENUM(property) && value == false) value = "off";
  formats::at_line(line_, [&] { check_setting(property, value); });
  return value;
}

}  // namespace seamline::serve
