#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>

#include "core/rig/rig_rules.h"
#include "core/rig/syntax/document.h"
#include "core/rig/syntax/plain_text.h"

namespace seamline::formats {
namespace {

using Kind = Node::Kind;

/// yaml-cpp may hold a whole bracket's tokens, at 200 bytes each, before it reports the first.
constexpr std::size_t max_yaml_bytes = std::size_t{4} << 20;

/// The text as yaml-cpp takes it, with the lines where they were. OpenCV's "%YAML:1.0" is not
/// YAML, and neither directives nor the starts of its appended documents say anything to us.
std::string without_directives(std::string_view text) {
  std::string plain;
  int lines = 1;
  int depth = 0;
  for_each_line(text, [&](int number, std::string_view line) {
    if (line[0] == '%' || line[0] == '#' || line.starts_with("...")) return;
    if (line.starts_with("---") && line.find('{') == std::string_view::npos) return;
    for (const char c : line) {
      if (c == '[' || c == '{') ++depth;
      if ((c == ']' || c == '}') && depth > 0) --depth;
      if (depth > deepest_nesting) throw LineError(number, "the file is nested too deeply");
    }
    const char* start = line.begin();
    while (start != text.begin() && start[-1] != '\n' && start[-1] != '\r') --start;
    if (depth == 0 && line.find(':') != std::string_view::npos &&
        std::find(start, line.begin(), '\t') != line.begin()) {
      throw LineError(number, "YAML is indented with spaces, not tabs");
    }
    plain.append(number - lines, '\n').append(start, line.end());
    lines = number;
  });
  return plain + '\n';
}

class YamlBuilder : public YAML::EventHandler {
 public:
  using Mark = YAML::Mark;
  using Anchor = YAML::anchor_t;

  void OnDocumentStart(const Mark& mark) override {
    if (started_) throw LineError(mark.line + 1, "this is not valid YAML: it follows the end");
    started_ = true;
  }
  void OnDocumentEnd() override {}
  void OnNull(const Mark& mark, Anchor anchor) override { add(Kind::null, mark, anchor); }
  void OnAlias(const Mark& mark, Anchor anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw LineError(mark.line + 1, "an alias has no anchor");
    document.add_alias(*found->second, mark.line + 1);
  }
  void OnScalar(const Mark& mark, const std::string& /*tag*/, Anchor anchor,
                const std::string& text) override {
    add(Kind::word, mark, anchor, text);
  }
  void OnSequenceStart(const Mark& mark, const std::string& /*tag*/, Anchor anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    add(Kind::list, mark, anchor);
  }
  void OnMapStart(const Mark& mark, const std::string& /*tag*/, Anchor anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    add(Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { document.close(); }
  void OnMapEnd() override { document.close(); }

  Document document;

 private:
  void add(Kind kind, const Mark& mark, Anchor anchor, const std::string& text = {}) {
    const Node& node = document.add({.kind = kind, .line = mark.line + 1, .text = text});
    if (anchor != YAML::NullAnchor) anchors_[anchor] = &node;
  }

  std::map<Anchor, const Node*> anchors_;
  bool started_ = false;
};

/// YAML reads a key that was cut off, or whose value was, as one that is null.
void check_end(std::string_view text) {
  const NumberedLine line = unended_line(text);
  std::string_view rest = line.text;
  if (rest.empty() || rest[0] == '#' || rest.starts_with("---") || rest.starts_with("...")) return;
  // A list's item, or the end of a bracket.
  if (rest.starts_with("- ") || rest.find_first_of("]}") != std::string_view::npos) return;
  take(rest, rest.find(':'));
  take(rest, 1);
  // An anchor or a tag comes before the value.
  rest = skip_blanks(rest);
  if (rest.starts_with('&') || rest.starts_with('!')) take(rest, rest.find_first_of(blanks));
  if (skip_blanks(rest).empty()) refuse_unended(line);
}

}  // namespace

bool looks_like_yaml(std::string_view text) {
  bool has_key = false;
  for_each_line(text, [&](int /*number*/, std::string_view line) {
    has_key = has_key || (line[0] != '#' && line.find(':') != std::string_view::npos);
  });
  return has_key && text.find('\0') == std::string_view::npos;
}

Document parse_yaml(std::string_view text) {
  if (text.size() > max_yaml_bytes) {
    refuse_rig("the file is past the limit for YAML of " + std::to_string(max_yaml_bytes >> 20) +
               " MiB");
  }
  std::istringstream stream(without_directives(text));
  YamlBuilder builder;
  try {
    for (YAML::Parser parser(stream); parser.HandleNextDocument(builder);) {
    }
  } catch (const YAML::Exception& error) {
    throw LineError(std::max(error.mark.line, 0) + 1,
                    "this is not valid YAML: " + excerpt(error.msg));
  }
  check_end(text);
  return std::move(builder.document);
}

}  // namespace seamline::formats
