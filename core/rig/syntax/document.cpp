#include "core/rig/syntax/document.h"

#include <cmath>
#include <set>

#include "core/rig/syntax/plain_text.h"

namespace seamline::formats {
namespace {

using Kind = Node::Kind;

constexpr std::size_t most_values = 1000000;
constexpr std::size_t most_keys = 1000;

/// Drops each YAML merge key, and takes on the fields that it names and the map lacks.
void merge_fields(Node& map, std::set<std::string_view>& keys) {
  auto& fields = map.children;
  for (std::size_t i = 0; i + 1 < fields.size(); i += 2) {
    const Node& merged = *fields[i + 1];
    if (fields[i]->text != "<<" || merged.kind != Kind::map) continue;
    fields.erase(fields.begin() + i, fields.begin() + i + 2);
    for (std::size_t j = 0; j + 1 < merged.children.size(); j += 2) {
      if (keys.insert(merged.children[j]->text).second) {
        fields.insert(fields.end(), {merged.children[j], merged.children[j + 1]});
      }
    }
    return;
  }
}

}  // namespace

void Document::attach(const Node& node, int line) {
  weight_ += node.weight;
  if (weight_ > most_values) {
    throw LineError(line, "the file is past the limit of " + std::to_string(most_values) +
                              " values, counting what each alias repeats");
  }
  if (open_.empty()) return;
  if (open_.back()->kind == Kind::map && open_.back()->children.size() >= 2 * most_keys) {
    throw LineError(line, "an object has too many fields");
  }
  open_.back()->children.push_back(&node);
}

const Node& Document::add(Node node) {
  Node& added = *nodes_.emplace_back(std::make_unique<Node>(std::move(node)));
  attach(added, added.line);
  if (added.kind == Kind::list || added.kind == Kind::map) {
    if (std::ssize(open_) == deepest_nesting) {
      throw LineError(added.line, "the file is nested too deeply");
    }
    open_.push_back(&added);
  }
  return added;
}

void Document::add_alias(const Node& node, int line) {
  if (std::ranges::count(open_, &node) > 0) throw LineError(line, "an alias holds itself");
  attach(node, line);
}

void Document::close() {
  Node& node = *open_.back();
  open_.pop_back();
  for (const Node* child : node.children) node.weight += child->weight;
  if (node.kind != Kind::map) return;
  std::set<std::string_view> keys;
  for (std::size_t i = 0; i < node.children.size(); i += 2) {
    const Node& key = *node.children[i];
    if (!keys.insert(key.text).second) {
      throw LineError(key.line, excerpt(key.text) + " is given twice");
    }
  }
  merge_fields(node, keys);
}

const Node& Document::root() const {
  static const Node nothing;
  return nodes_.empty() ? nothing : *nodes_.front();
}

void Value::complain(const std::string& problem) const {
  throw LineError(node_->line, (path_.empty() ? "the rig" : path_) + " " + problem, *file_);
}

Value Value::child(const Node& node, std::string path) const {
  Value value(node, *file_);
  value.path_ = std::move(path);
  return value;
}

void Value::expect_fields(std::initializer_list<std::string_view> known, Rig& rig) const {
  if (!is_map()) complain("must be an object: { ... }");
  for (const std::string& key : keys()) {
    if (std::ranges::count(known, key) == 0) {
      warn(rig, "the field " + excerpt(key) + (path_.empty() ? "" : " of " + path_) +
                    " is unknown, and ignored");
    } else if (!find(key)) {
      // Many programs write null for a number that they failed to work out.
      warn(rig, "the field " + excerpt(key) + (path_.empty() ? "" : " of " + path_) +
                    " has no value, and counts as left out");
    }
  }
}

std::vector<std::string> Value::keys() const {
  std::vector<std::string> keys;
  for (std::size_t i = 0; is_map() && i < node_->children.size(); i += 2) {
    keys.push_back(node_->children[i]->text);
  }
  return keys;
}

std::optional<Value> Value::find(std::string_view key) const {
  const auto& fields = node_->children;
  for (std::size_t i = 0; is_map() && i + 1 < fields.size(); i += 2) {
    if (fields[i]->text == key && fields[i + 1]->kind != Kind::null) {
      return child(*fields[i + 1], (path_.empty() ? "" : path_ + ".").append(key));
    }
  }
  return std::nullopt;
}

std::optional<Value> Value::find_any(std::initializer_list<const char*> keys) const {
  for (const char* key : keys) {
    if (auto found = find(key)) return found;
  }
  return std::nullopt;
}

Value Value::operator[](std::string_view key) const {
  if (!is_map()) complain("must be an object: { ... }");
  auto found = find(key);
  if (!found) complain("has no '" + std::string(key) + "'");
  return *found;
}

std::vector<Value> Value::items() const {
  constexpr std::size_t longest = 100000;
  if (!is_list()) complain("must be a list: [ ... ]");
  if (node_->children.size() > longest) complain("is past the limit of 100000 items");
  std::vector<Value> items;
  items.reserve(node_->children.size());
  for (const Node* item : node_->children) {
    items.push_back(child(*item, path_ + "[" + std::to_string(items.size()) + "]"));
  }
  return items;
}

std::vector<Value> Value::items_numbering(std::size_t count) const {
  if (!is_list() || node_->children.size() != count) {
    complain("must be a list of " + std::to_string(count) + " numbers");
  }
  return items();
}

std::vector<double> Value::numbers(std::size_t count) const {
  std::vector<double> numbers(count);
  std::ranges::transform(items_numbering(count), numbers.begin(), &Value::as<double>);
  return numbers;
}

void Value::read(double& number) const {
  if (node_->kind == Kind::word) {
    try {
      number = to_number("", node_->text);
    } catch (const Error& error) {
      complain(std::string("must be a number: ") + error.what());
    }
    return;
  }
  if (is_string()) complain("must be a number, with no quotes, and is " + excerpt(node_->text));
  if (node_->kind != Kind::number) complain("must be a number");
  number = node_->number;
}

void Value::read(int& integer) const {
  const auto number = as<double>();
  if (number != std::floor(number)) complain("must be a whole number");
  if (std::abs(number) > 1e9) complain("is past every limit");
  integer = static_cast<int>(number);
}

void Value::read(bool& flag) const {
  const std::string& word = node_->text;
  if (word == "true" || word == "True" || word == "false" || word == "False") {
    flag = word.size() == 4;
  } else if (node_->kind == Kind::boolean) {
    flag = node_->number != 0;
  } else if (node_->kind == Kind::number || word == "0" || word == "1") {
    flag = as<double>() != 0;
  } else {
    complain("must be true or false");
  }
}

void Value::read(std::string& text) const {
  if (!is_string() && node_->kind != Kind::word) complain("must be a string");
  text = node_->text;
}

void Value::read(Point& point) const {
  const auto [x, y] = as<std::array<double, 2>>();
  point = {x, y};
}

void Value::read(Box& box) const {
  const auto [left, top, right, bottom] = as<std::array<double, 4>>();
  box = {left, top, right, bottom};
}

bool Value::chooses(const std::string& first, const std::string& second) const {
  const auto word = as<std::string>();
  if (word != first && word != second) complain("must be '" + first + "' or '" + second + "'");
  return word == second;
}

}  // namespace seamline::formats
