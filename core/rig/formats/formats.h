// The formats that rigs come in. Each lives in one file of this folder.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/rig/syntax/complaints.h"
#include "core/rig/syntax/document.h"
#include "seamline/rig.h"

namespace seamline::formats {

/// A file that is being read.
struct Source {
  std::string name;
  std::string_view text;  ///< With no byte order mark.
  Document document;      ///< Empty unless the syntax is a tree.

  [[nodiscard]] Value root() const { return {document.root(), name}; }
};

using Sources = std::span<const Source>;

/// A tree is JSON, YAML or XML.
enum class Syntax { lines, tree };

struct Format {
  const char* name;
  Syntax syntax;
  bool (*recognises)(const Source& source);
  /// Throws Error, or LineError where it knows the line. The caller checks the rig as a whole.
  Rig (*parse)(Sources sources, const ImportHints& hints);
  bool joins_files = false;  ///< If not, parse() gets one source.
};

extern const Format seamline_json;
extern const Format hugin;
extern const Format ptgui_script;
extern const Format ptgui_json;
extern const Format videostitch;
extern const Format kalibr;
extern const Format ros;
extern const Format opencv;
extern const Format gyroflow;

/// Tells a source's format, and parses its document if it is one.
const Format& recognise(Source& source);

struct NamedText {
  std::string name;
  std::string text;
};

/// What import_rig() does with the files once it has read them.
Rig parse_rig(std::span<const NamedText> files, const ImportHints& hints);

/// The input of the rig's camera with this picture, or else a new one.
int input_named(const Rig& rig, const std::string& picture);

/// The crop that leaves these fractions of the panorama; none if that is all of it.
std::optional<Box> crop_to_fractions(const Output& output, const Box& fractions);

}  // namespace seamline::formats
