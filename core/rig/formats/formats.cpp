#include "core/rig/formats/formats.h"

#include <algorithm>
#include <deque>

#include "core/rig/formats/hugin_export.h"
#include "core/rig/recordings/recorded_rig.h"
#include "core/rig/rig_rules.h"
#include "core/rig/syntax/plain_text.h"
#include "core/runtime/atomic_file.h"

namespace seamline {
namespace formats {
namespace {

/// The first that recognises a file reads it.
const std::array known_formats{&ptgui_script, &hugin, &ptgui_json, &videostitch,  &gyroflow,
                               &kalibr,       &ros,   &opencv,     &seamline_json};

const Format* format_among(Syntax syntax, const Source& source) {
  const auto* found = std::ranges::find_if(known_formats, [&](const Format* format) {
    return format->syntax == syntax && format->recognises(source);
  });
  return found == known_formats.end() ? nullptr : *found;
}

/// Text that was copied from a web page or a PDF has no-break spaces for some of its spaces.
/// Those in quotes stay, since they may be part of a file's name.
std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (bool quoted = false; !text.empty(); text.remove_prefix(1)) {
    quoted = text[0] != '\n' && text[0] != '\r' && quoted != (text[0] == '"');
    const bool replaced = !quoted && text.starts_with("\xC2\xA0");
    plain += replaced ? ' ' : text[0];
    if (replaced) text.remove_prefix(1);
  }
  return plain;
}

Rig import_recording(const std::filesystem::path& file, std::size_t file_count,
                     const ImportHints& hints) {
  const std::string name = file.string();
  if (file_count > 1) refuse_rig(name + " is a recording, which gives a whole rig: name it alone");
  std::optional<Rig> rig = recordings::rig_in(file);
  if (!rig) {
    refuse_rig(name +
               ": this is not a rig, but a picture or a video with no lens calibration and "
               "no 360 metadata; 'seamline calibrate' finds a rig from pictures");
  }
  if (hints.width > 0 || !hints.model.empty() || hints.unit != 0) {
    warn(*rig, name + ": --size, --model and --unit are ignored: a recording leaves nothing open");
  }
  return *rig;
}

}  // namespace

const Format& recognise(Source& source) {
  std::string_view& text = source.text;
  text = plain_utf8(text);
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) refuse_rig("the file is empty");

  if (text[start] == '{' || text[start] == '/' || text[start] == '[') {
    source.document = parse_json(text);
  } else if (text[start] == '<') {
    source.document = parse_xml(text);
  } else if (const Format* format = format_among(Syntax::lines, source)) {
    return *format;
  } else if (text.substr(start).starts_with("```")) {
    refuse_rig("the file starts with a Markdown fence; take out the lines with ```");
  } else if (looks_like_yaml(text)) {
    source.document = parse_yaml(text);
  }
  if (const Format* format = format_among(Syntax::tree, source)) return *format;

  if (text.find('\0') != std::string_view::npos) {
    refuse_rig("this is not a rig: it holds NUL bytes, and a rig is text");
  }
  std::string names;
  for (const Format* format : known_formats) {
    names.append(names.empty() ? "" : ", ").append(format->name);
  }
  refuse_rig("this is not a rig in a format that Seamline reads (" + names + ")");
}

void warn(Rig& rig, const std::string& message) {
  constexpr std::size_t most = 50;
  if (rig.warnings.size() < most && std::ranges::count(rig.warnings, message) == 0) {
    rig.warnings.push_back(message);
  }
}

std::string printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return shown;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  return "'" + printable(text.substr(0, longest)) + (text.size() > longest ? "...'" : "'");
}

int input_named(const Rig& rig, const std::string& picture) {
  const auto same = std::ranges::find(rig.cameras, picture, &Camera::name);
  return same != rig.cameras.end() && !picture.empty() ? same->input : rig.input_count();
}

std::optional<Box> crop_to_fractions(const Output& output, const Box& fractions) {
  const auto [left, top, right, bottom] = fractions;
  if (left == 0 && top == 0 && right == 1 && bottom == 1) return std::nullopt;
  return Box{std::round(left * output.width), std::round(top * output.height),
             std::round(right * output.width), std::round(bottom * output.height)};
}

Rig parse_rig(std::span<const NamedText> files, const ImportHints& hints) {
  if (files.empty()) refuse_rig("there is no rig file to read");
  std::vector<Source> sources;
  std::deque<std::string> retyped;
  std::string names;
  const Format* format = nullptr;
  for (const auto& [name, text] : files) {
    Source& source = sources.emplace_back(Source{name, text});
    if (text.size() <= max_rig_bytes && text.find("\xC2\xA0") != std::string::npos) {
      source.text = retyped.emplace_back(with_plain_spaces(text));
    }
    const Format* own = in_file(name, Error::Kind::rig, [&] { return &recognise(source); });
    if (format != nullptr && (own != format || !own->joins_files)) {
      refuse_rig((name + " (" + own->name + ") cannot be joined to ").append(names) + " (" +
                 format->name + "): only OpenCV's files, or only ROS's, make one rig");
    }
    format = own;
    names.append(names.empty() ? "" : ", ").append(name);
  }
  return in_file(names, Error::Kind::rig, [&] {
    Rig rig = format->parse(sources, hints);
    check_rig(rig);
    const auto has_size = [&](const Camera& camera) {
      return camera.width == hints.width && camera.height == hints.height;
    };
    if (hints.width > 0 && !std::ranges::all_of(rig.cameras, has_size)) {
      warn(rig, "--size is ignored: the file gives the size that was calibrated");
    }
    if (format != &opencv && (!hints.model.empty() || hints.unit != 0)) {
      warn(rig, "--model and --unit are ignored: only OpenCV's files leave them open");
    }
    for (std::string& warning : rig.warnings) warning.insert(0, names + ": ");
    return rig;
  });
}

}  // namespace formats

Rig parse_rig(std::string_view text, const std::string& name) {
  const formats::NamedText file{name, std::string(text.substr(0, max_rig_bytes + 1))};
  return formats::parse_rig({&file, 1}, {});
}

Rig import_rig(const std::vector<std::filesystem::path>& files, const ImportHints& hints) {
  std::vector<formats::NamedText> texts;
  texts.reserve(files.size());
  for (const auto& file : files) {
    if (recordings::header_of(file)) return formats::import_recording(file, files.size(), hints);
    texts.push_back({file.string(), formats::read_text(file, "rig")});
  }
  return formats::parse_rig(texts, hints);
}

Rig read_rig(const std::filesystem::path& file) { return import_rig({file}); }

std::vector<std::string> write_rig(const Rig& rig, const std::filesystem::path& file) {
  std::vector<std::string> warnings;
  write_atomically(file, formats::is_pto(file) ? formats::to_pto(rig, warnings) : to_json(rig));
  return warnings;
}

}  // namespace seamline
