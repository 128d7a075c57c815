// A recording's place on the disk: its name, its bytes, and what becomes of it.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "core/runtime/atomic_file.h"

namespace seamline::output {

/// A live file is written under its own name, or under the first free one of NAME-2, NAME-3 and so
/// on, and goes to the disk twice a second. Any other is a draft, which replaces the file of its
/// name once it is whole. Neither exists before its first byte. A draft goes unless it is kept.
///
/// What throws says "NAME cannot be written", and why.
class RecordingFile {
 public:
  /// Throws if it is plain already that the file cannot be written.
  RecordingFile(std::string name, bool live);
  RecordingFile(const RecordingFile&) = delete;
  RecordingFile& operator=(const RecordingFile&) = delete;
  ~RecordingFile();

  /// What the user knows it by.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Where the bytes are; empty before the first.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Up to the last byte that was written.
  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Only before the first byte.
  void make_live() { live_ = true; }
  void write(std::uint64_t place, std::string_view bytes);
  /// Makes sure that the file can grow to this size.
  void reserve(std::uint64_t size);

  void keep();
  /// Keeps its first bytes, and replaces no file with them: a draft becomes NAME-partial. Returns
  /// the name that it has then.
  std::string keep_part(std::uint64_t length);
  void discard();

 private:
  void create();
  void sync_regularly(const std::stop_token& stop);
  void check(int error) const;

  std::string name_;
  bool live_;
  std::optional<AtomicFile> draft_;
  std::filesystem::path path_;
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
  std::uint64_t reserved_ = 0;
  std::atomic<int> sync_error_ = 0;
  std::jthread syncing_;
};

}  // namespace seamline::output
