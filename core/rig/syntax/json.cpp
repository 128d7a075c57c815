#include <nlohmann/json.hpp>

#include "core/rig/syntax/document.h"

namespace seamline::formats {
namespace {

using Json = nlohmann::json;
using Kind = Node::Kind;

/// Counts lines as the parser reads, since it tells nothing of where a value was.
struct CountingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  struct Lines {
    int passed = 1;
    int of_token = 1;  ///< The parser reads one character past a number, which may end the line.
  };

  const char* at;
  Lines* lines;

  reference operator*() const { return *at; }
  CountingIterator& operator++() {
    if (*at++ == '\n') {
      ++lines->passed;
    } else {
      lines->of_token = lines->passed;
    }
    return *this;
  }
  bool operator==(const CountingIterator& other) const { return at == other.at; }
};

/// Takes the parser's events.
struct JsonBuilder {
  bool null() { return add(Kind::null); }
  bool boolean(bool value) { return add(Kind::boolean, value ? 1 : 0); }
  bool number_integer(Json::number_integer_t value) { return add(Kind::number, value); }
  bool number_unsigned(Json::number_unsigned_t value) { return add(Kind::number, value); }
  bool number_float(double value, const std::string& /*text*/) { return add(Kind::number, value); }
  bool string(std::string& text) { return add(Kind::string, 0, std::move(text)); }
  bool key(std::string& text) { return string(text); }
  bool binary(Json::binary_t& /*bytes*/) { return null(); }
  bool start_object(std::size_t /*size*/) { return add(Kind::map); }
  bool start_array(std::size_t /*size*/) { return add(Kind::list); }
  bool end_object() { return end_array(); }
  bool end_array() {
    document.close();
    return true;
  }

  bool parse_error(std::size_t /*byte*/, const std::string& /*token*/,
                   const Json::exception& error) {
    constexpr int number_overflow = 406;
    if (error.id == number_overflow) throw LineError(lines.of_token, "a number is out of range");
    std::string what = error.what();
    if (what.find("unexpected '}'; expected string") != std::string::npos ||
        what.find("unexpected ']'; expected '['") != std::string::npos) {
      throw LineError(lines.of_token,
                      "this is not valid JSON: no comma may come before a closing bracket");
    }
    std::ranges::replace_if(what, [](unsigned char c) { return c > '~'; }, '?');
    throw LineError(lines.of_token, "this is not valid JSON" + what.substr(what.find(": "), 200));
  }

  bool add(Kind kind, double number = 0, std::string text = {}) {
    document.add({kind, lines.of_token, number, std::move(text)});
    return true;
  }

  Document document;
  CountingIterator::Lines lines;
};

}  // namespace

Document parse_json(std::string_view text) {
  JsonBuilder builder;
  Json::sax_parse(CountingIterator{text.begin(), &builder.lines},
                  CountingIterator{text.end(), &builder.lines}, &builder,
                  Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return std::move(builder.document);
}

}  // namespace seamline::formats
