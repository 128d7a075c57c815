// XML as OpenCV's FileStorage writes it: an element holds named fields, or `_` items, or words.
#include <expat.h>

#include <exception>

#include "core/rig/syntax/document.h"

namespace seamline::formats {
namespace {

using Kind = Node::Kind;

class XmlBuilder {
 public:
  Document parse(std::string_view text) {
    // Expat wants the declaration at the very start.
    const std::size_t start = text.find('<');
    skipped_lines_ = std::ranges::count(text.substr(0, start), '\n');
    text.remove_prefix(start);

    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(
        parser_.get(),
        [](void* self, const char* name, const char** /*attributes*/) {
          guard(self, [&](XmlBuilder& builder) { builder.start(name); });
        },
        [](void* self, const char* /*name*/) { guard(self, [](XmlBuilder& b) { b.end(); }); });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* data, int size) {
      guard(self, [&](XmlBuilder& builder) { builder.text_.append(data, size); });
    });
    XML_SetEntityDeclHandler(parser_.get(), [](void* self, auto... /*declaration*/) {
      guard(self, [](XmlBuilder& b) { throw LineError(b.line(), "XML entities are not allowed"); });
    });
    const auto status = XML_Parse(parser_.get(), text.data(), static_cast<int>(text.size()), 1);
    if (failure_) std::rethrow_exception(failure_);
    if (status != XML_STATUS_OK) {
      throw LineError(line(), std::string("this is not valid XML: ") +
                                  XML_ErrorString(XML_GetErrorCode(parser_.get())));
    }
    return std::move(document_);
  }

 private:
  /// An exception must not pass through Expat.
  template <class Work>
  static void guard(void* self, Work&& work) {
    auto& builder = *static_cast<XmlBuilder*>(self);
    try {
      if (!builder.failure_) work(builder);
    } catch (...) {
      builder.failure_ = std::current_exception();
      XML_StopParser(builder.parser_.get(), XML_FALSE);
    }
  }

  [[nodiscard]] int line() const {
#if XML_MAJOR_VERSION * 100 + XML_MINOR_VERSION >= 209
    return skipped_lines_ + static_cast<int>(XML_GetCurrentLineNumber64(parser_.get()));
#else
    return skipped_lines_ + static_cast<int>(XML_GetCurrentLineNumber(parser_.get()));
#endif
  }

  void start(const std::string& name) {
    if (!open_.empty()) {
      // What an element is shows only with its first child.
      Element& parent = open_.back();
      if (parent.kind == Kind::word) {
        parent.kind = name == "_" ? Kind::list : Kind::map;
        document_.add({parent.kind, parent.line});
      }
      if (parent.kind == Kind::map) document_.add({Kind::word, line(), 0, name});
    }
    open_.push_back({Kind::word, line()});
    text_.clear();
  }

  void end() {
    const Element element = open_.back();
    open_.pop_back();
    if (element.kind == Kind::word) {
      add_words(element.line);
    } else {
      document_.close();
    }
    text_.clear();
  }

  void add_words(int line) {
    constexpr const char* blanks = " \t\r\n";
    const std::size_t first = text_.find_first_not_of(blanks);
    if (first == std::string::npos) {
      document_.add({Kind::null, line});
      return;
    }
    const std::size_t end = text_.find_last_not_of(blanks) + 1;
    if (end - first > 1 && text_[first] == '"' && text_[end - 1] == '"') {
      document_.add({Kind::word, line, 0, text_.substr(first + 1, end - first - 2)});
      return;
    }
    const bool several = text_.find_first_of(blanks, first) < end;
    if (several) document_.add({Kind::list, line});
    for (std::size_t at = 0; at < end;) {
      const std::size_t word = text_.find_first_not_of(blanks, at);
      line += std::count(text_.begin() + at, text_.begin() + word, '\n');
      at = std::min(text_.find_first_of(blanks, word), end);
      document_.add({Kind::word, line, 0, text_.substr(word, at - word)});
    }
    if (several) document_.close();
  }

  struct Element {
    Kind kind;
    int line;
  };

  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr),
                                                                       XML_ParserFree};
  Document document_;
  std::vector<Element> open_;
  std::string text_;
  int skipped_lines_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

Document parse_xml(std::string_view text) { return XmlBuilder().parse(text); }

}  // namespace seamline::formats
