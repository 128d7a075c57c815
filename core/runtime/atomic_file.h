#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace seamline {

/// A draft beside a file, which takes its place only once it is whole: a reader, or a crash, sees
/// all of the old file or all of the new.
class AtomicFile {
 public:
  /// Throws if the file cannot be written.
  explicit AtomicFile(std::string name);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  /// Removes the draft, unless it has been kept.
  ~AtomicFile();

  /// For a writer that opens the draft itself.
  [[nodiscard]] const std::filesystem::path& draft() const { return draft_; }
  void append(std::string_view bytes);
  void keep();
  /// The draft stays as it is, under its own name.
  void leave_draft() { draft_.clear(); }
  /// Throws an error that names the file, and not the draft.
  [[noreturn]] void fail(const std::string& reason) const;

 private:
  void check(bool succeeded) const;

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  int descriptor_ = -1;
};

/// The end of a chain of links, which need not exist yet.
std::filesystem::path link_target(std::filesystem::path file);

void write_atomically(const std::filesystem::path& file, std::string_view bytes);

/// Throws if an output is one of the inputs, or another of the outputs, under any name or link. An
/// empty path stands for no file.
void check_outputs(const std::vector<std::filesystem::path>& outputs,
                   const std::vector<std::filesystem::path>& inputs);

}  // namespace seamline
