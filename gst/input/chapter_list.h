// Which files a folder or a playlist stands for.
#pragma once

#include <filesystem>
#include <vector>

namespace seamline::gst {

struct ChapterList {
  std::vector<std::filesystem::path> files;  ///< In order.
  /// Their names do not say that they are one recording, only that they follow each other.
  bool may_be_several = false;
};

/// True for a folder, and for an .m3u playlist that is not HLS.
bool has_chapters(const std::filesystem::path& path);

/// Throws unless it is one recording, with no chapter missing.
ChapterList list_chapters(const std::filesystem::path& path);

/// A recording's chapters, or else the file itself. Throws as list_chapters() does.
inline std::vector<std::filesystem::path> files_of(const std::filesystem::path& path) {
  return has_chapters(path) ? list_chapters(path).files : std::vector{path};
}

/// Throws the error for a folder with these recordings.
[[noreturn]] void refuse_recordings(const std::vector<std::vector<std::filesystem::path>>& several);

}  // namespace seamline::gst
