// How a reader tells of what is wrong with a file.
#pragma once

#include <string>
#include <string_view>

#include "seamline/error.h"
#include "seamline/rig.h"

namespace seamline::formats {

class LineError : public Error {
 public:
  /// `file` may be left out where there is only one.
  LineError(int line, const std::string& message, const std::string& file = {})
      : Error(Kind::rig, message), line_(line), file_(file) {}
  [[nodiscard]] int line() const { return line_; }
  [[nodiscard]] const std::string& file() const { return file_; }

 private:
  int line_;
  std::string file_;
};

/// Runs work(), and blames any error without a line of its own on this one.
template <class Work>
decltype(auto) at_line(int line, Work&& work) {
  try {
    return work();
  } catch (const LineError&) {
    throw;
  } catch (const Error& error) {
    throw LineError(line, error.what());
  }
}

/// Runs work(), and makes any error one of this kind that starts with the file's name and the line.
template <class Work>
decltype(auto) in_file(const std::string& name, Error::Kind kind, Work&& work) {
  try {
    return work();
  } catch (const LineError& error) {
    throw Error(kind, (error.file().empty() ? name : error.file()) + ":" +
                          std::to_string(error.line()) + ": " + error.what());
  } catch (const Error& error) {
    throw Error(kind, name + ": " + error.what());
  }
}

/// Adds a warning, unless the rig has it already, or has so many that nobody would read on.
void warn(Rig& rig, const std::string& message);

/// With `?` for all but printable ASCII.
std::string printable(std::string_view text);

/// A piece of the user's file, cut short and made printable, in quotes.
std::string excerpt(std::string_view text);

}  // namespace seamline::formats
