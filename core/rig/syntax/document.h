// JSON, YAML and XML as one kind of tree, whose values know their lines.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/rig/syntax/complaints.h"

namespace seamline::formats {

struct Node {
  /// A word is YAML's or XML's, where the reader says whether it is a number.
  enum class Kind { null, boolean, number, string, word, list, map };

  Kind kind = Kind::null;
  int line = 1;
  double number = 0;
  std::string text;
  /// A map's keys and values alternate. YAML's aliases share nodes.
  std::vector<const Node*> children;
  std::size_t weight = 1;  ///< How many nodes it would be with each alias written out.
};

/// Built in the order of the file. Refuses what is too deep or too large as soon as it sees it.
class Document {
 public:
  /// Adds a value, or the key of a map. A list or a map stays open until close().
  const Node& add(Node node);
  void add_alias(const Node& node, int line);
  void close();

  [[nodiscard]] const Node& root() const;

 private:
  void attach(const Node& node, int line);

  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<Node*> open_;
  std::size_t weight_ = 0;
};

inline constexpr int deepest_nesting = 32;

Document parse_json(std::string_view text);
Document parse_xml(std::string_view text);
bool looks_like_yaml(std::string_view text);
Document parse_yaml(std::string_view text);

/// A node and the way to it, for messages.
class Value {
 public:
  /// Keeps references to both.
  Value(const Node& node, const std::string& file) : node_(&node), file_(&file) {}

  [[noreturn]] void complain(const std::string& problem) const;

  /// Runs work(), and blames any error without a line of its own on this value.
  template <class Work>
  decltype(auto) blame(Work&& work) const {
    try {
      return work();
    } catch (const LineError&) {
      throw;
    } catch (const Error& error) {
      complain(std::string("is impossible: ") + error.what());
    }
  }

  [[nodiscard]] bool is_map() const { return node_->kind == Node::Kind::map; }
  [[nodiscard]] bool is_list() const { return node_->kind == Node::Kind::list; }
  [[nodiscard]] bool is_string() const { return node_->kind == Node::Kind::string; }

  /// Checks that this is an object, and warns of its other fields and of those that are null.
  void expect_fields(std::initializer_list<std::string_view> known, Rig& rig) const;

  /// A field that is null counts as missing.
  [[nodiscard]] std::optional<Value> find(std::string_view key) const;
  /// The first of several spellings.
  [[nodiscard]] std::optional<Value> find_any(std::initializer_list<const char*> keys) const;
  Value operator[](std::string_view key) const;
  /// None unless this is an object.
  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] std::vector<Value> items() const;
  /// A list of just so many.
  [[nodiscard]] std::vector<double> numbers(std::size_t count) const;

  void read(double& number) const;
  void read(int& integer) const;
  void read(bool& flag) const;
  void read(std::string& text) const;
  void read(Point& point) const;
  void read(Box& box) const;
  template <class Number, std::size_t count>
  void read(std::array<Number, count>& numbers) const {
    std::ranges::transform(items_numbering(count), numbers.begin(), &Value::as<Number>);
  }
  template <class T>
  void read(std::optional<T>& value) const {
    value = as<T>();
  }

  template <class T>
  [[nodiscard]] T as() const {
    T value{};
    read(value);
    return value;
  }

  /// Leaves `value` as it is if there is no such field.
  template <class T>
  void read(const char* key, T& value) const {
    if (const auto found = find(key)) found->read(value);
  }

  template <class T>
  [[nodiscard]] T get(const char* key, T otherwise) const {
    read(key, otherwise);
    return otherwise;
  }

  /// True for the second of two words.
  [[nodiscard]] bool chooses(const std::string& first, const std::string& second) const;

 private:
  [[nodiscard]] Value child(const Node& node, std::string path) const;
  [[nodiscard]] std::vector<Value> items_numbering(std::size_t count) const;

  const Node* node_;
  const std::string* file_;
  std::string path_;
};

}  // namespace seamline::formats
