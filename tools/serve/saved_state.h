// What the operator has changed, in a folder of its own. The show file is never written.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "tools/serve/values.h"

namespace seamline::serve {

/// Each value is kept with a digest of its `basis`: what the show file said when it was changed. An
/// edit of the show file is newer, so it wins.
class SavedState {
 public:
  /// Throws if the folder cannot be written, another service has it, or a later version wrote it.
  explicit SavedState(std::filesystem::path folder);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// Made once, so that a phone's link outlives a restart.
  [[nodiscard]] std::string token() const;

  /// Gives take() the value, if there is one. One that take() refuses is logged and forgotten.
  void restore(const std::string& key, const Json& basis,
               const std::function<void(const Json&)>& take);
  /// Another thread writes the file, whole or not at all. A null value removes the key.
  void set(const std::string& key, const Json& basis, const Json& value);
  /// Calls back on the main loop once all so far is written or has failed, or the disk is slow.
  void when_saved(std::function<void()> done);
  /// Waits for the same, for longer.
  void flush();

  /// Why the last change is not saved, or what became of a damaged file. Otherwise empty.
  [[nodiscard]] std::string problem() const;

 private:
  void load();
  void keep_saving(const std::stop_token& stop);

  std::filesystem::path folder_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Json values_ = Json::object();
  bool is_dirty_ = false;
  bool is_writing_ = false;
  std::vector<std::function<void()>> waiting_;
  std::string failure_;
  std::string damage_;
  std::jthread thread_;
};

/// 192 bits from the kernel, as text that is safe in a URL.
std::string random_secret();

}  // namespace seamline::serve
