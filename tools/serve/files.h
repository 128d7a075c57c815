// The recordings, clips and snapshots: their names, and the disks that they are on.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "tools/serve/show.h"

namespace seamline::serve {

enum class FileKind { recording, clip, snapshot };

/// It knows only plain files whose names it could have made itself, so a folder may hold others.
/// Any thread may call it.
class Files {
 public:
  /// Makes the folders of the views that record. Throws, with the view's line, if it cannot.
  explicit Files(const Show& show);

  /// A name that no file has, such as match-20260314-150000.mp4. The file counts as growing while
  /// the result is held.
  std::shared_ptr<std::filesystem::path> claim(const ShowView& view, FileKind kind);

  /// The newest first.
  [[nodiscard]] Json list() const;
  /// These three throw a Refusal if there is no such file.
  [[nodiscard]] std::filesystem::path find(const std::string& name) const;
  [[nodiscard]] Json describe(const std::string& name) const;
  void remove(const std::string& name);

  /// Of the disk that holds the folder, or that would.
  static std::filesystem::space_info room_in(std::filesystem::path folder);

 private:
  /// Null unless it is one of ours.
  [[nodiscard]] Json entry_for(const std::filesystem::path& file) const;

  std::set<std::filesystem::path> folders_;
  mutable std::mutex mutex_;
  std::set<std::string> growing_;
};

}  // namespace seamline::serve
