// A value of a show file, which knows its key and its line.
#pragma once

#include <glib-object.h>

#include <string>
#include <vector>

#include "core/rig/syntax/document.h"
#include "tools/serve/values.h"

namespace seamline::serve {

/// What throws gives a formats::LineError. No error quotes a value, which may hold a password.
class ShowValue {
 public:
  ShowValue(const formats::Node& node, std::string name, int line)
      : node_(&node), name_(std::move(name)), line_(line) {}

  /// Its key as it is written, and in lower case with hyphens.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string key() const;
  [[nodiscard]] int line() const { return line_; }
  [[nodiscard]] bool is_null() const { return node_->kind == formats::Node::Kind::null; }

  [[noreturn]] void complain(const std::string& problem) const;

  /// Of an object. A null has none.
  [[nodiscard]] std::vector<ShowValue> fields() const;
  /// A single value counts as a list of one.
  [[nodiscard]] std::vector<ShowValue> items() const;

  /// With each ${NAME} replaced by that variable of the environment.
  [[nodiscard]] std::string text() const;
  /// A flag or a number, if its text is one.
  [[nodiscard]] Json scalar() const;
  [[nodiscard]] Json setting(GParamSpec* property) const;

 private:
  const formats::Node* node_;
  std::string name_;
  int line_;
};

}  // namespace seamline::serve
