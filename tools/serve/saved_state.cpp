#include "tools/serve/saved_state.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "core/rig/syntax/plain_text.h"
#include "core/runtime/arguments.h"
#include "core/runtime/atomic_file.h"
#include "gst/gobject/owned.h"
#include "tools/serve/main_loop.h"

namespace seamline::serve {
namespace {

namespace fs = std::filesystem;

constexpr int state_version = 1;
constexpr const char* state_name = "state.json";

std::string digest_of(const Json& basis) {
  return gst::take_string(
      g_compute_checksum_for_string(G_CHECKSUM_SHA256, text_of(basis).c_str(), -1));
}

/// Only its owner may read it, for it holds passwords.
void write_secret(const fs::path& file, const std::string& text) {
  AtomicFile output(file);
  std::error_code no_permissions;
  fs::permissions(output.draft(), fs::perms::owner_read | fs::perms::owner_write, no_permissions);
  output.append(text);
  output.keep();
}

}  // namespace

std::string random_secret() {
  std::array<guchar, 24> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) refuse("The system gives no random numbers");
  std::string text = gst::take_string(g_base64_encode(bytes.data(), bytes.size()));
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

SavedState::SavedState(fs::path folder) : folder_(std::move(folder)) {
  g_mkdir_with_parents(folder_.c_str(), 0700);
  if (access(folder_.c_str(), W_OK) != 0 || !fs::is_directory(folder_)) {
    refuse("The folder " + folder_.string() +
           " cannot be written, so the console's changes would be lost. Name another with --state");
  }
  // The descriptor stays open, and holds the lock until the process ends.
  if (flock(open(folder_.c_str(), O_RDONLY | O_CLOEXEC), LOCK_EX | LOCK_NB) != 0 &&
      errno == EWOULDBLOCK) {
    refuse("Another seamline serve is running with the state in " + folder_.string());
  }
  load();
  thread_ = std::jthread([this](const std::stop_token& stop) { keep_saving(stop); });
}

void SavedState::load() {
  const fs::path file = folder_ / state_name;
  if (!fs::exists(file)) return;
  const Json saved = Json::parse(formats::read_text(file, "state"), nullptr, false);
  const Json version = saved.is_object() ? saved.value("version", Json()) : Json();
  if (version.is_number() && version > state_version)
    refuse(file.string() +
           " was saved by a later version of Seamline. Use that, or remove the file");
  if (version == state_version && saved.value("values", Json()).is_object()) {
    values_ = saved["values"];
    return;
  }
  // A match must not wait for someone to repair a file.
  const fs::path aside = fs::path(file) += ".damaged";
  fs::rename(file, aside);
  damage_ =
      "The saved changes were damaged, so the show starts as its file says. They are kept in " +
      aside.string();
  log_line(damage_);
}

std::string SavedState::token() const {
  const fs::path file = folder_ / "token";
  std::string token = fs::exists(file) ? formats::read_text(file, "token") : "";
  token = token.substr(0, token.find_first_of("\r\n"));
  if (!token.empty()) return token;
  token = random_secret();
  write_secret(file, token + '\n');
  return token;
}

void SavedState::restore(const std::string& key, const Json& basis,
                         const std::function<void(const Json&)>& take) {
  std::unique_lock lock(mutex_);
  const Json entry = values_.value(key, Json());
  lock.unlock();
  if (entry.is_null()) return;
  try {
    if (entry.at("basis") != digest_of(basis)) refuse("the show has been edited since");
    take(entry.at("value"));
  } catch (const std::exception& error) {
    log_line("The saved " + key + " is not used: " + error.what());
    set(key, basis, nullptr);
  }
}

void SavedState::set(const std::string& key, const Json& basis, const Json& value) {
  const std::scoped_lock lock(mutex_);
  if (value.is_null()) {
    values_.erase(key);
  } else {
    values_[key] = {{"basis", digest_of(basis)}, {"value", value}};
  }
  is_dirty_ = true;
  changed_.notify_all();
}

void SavedState::when_saved(std::function<void()> done) {
  const auto once = [held = std::make_shared<std::function<void()>>(std::move(done))] {
    if (*held) std::exchange(*held, nullptr)();
  };
  const std::scoped_lock lock(mutex_);
  const bool must_wait = is_dirty_ || is_writing_;
  if (must_wait) waiting_.emplace_back(once);
  after(std::chrono::milliseconds(must_wait ? 250 : 0), once);
}

void SavedState::flush() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::seconds(5), [&] { return !is_dirty_ && !is_writing_; });
}

std::string SavedState::problem() const {
  const std::scoped_lock lock(mutex_);
  return failure_.empty() ? damage_ : failure_;
}

void SavedState::keep_saving(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    // A full disk may have room again.
    changed_.wait_for(lock, stop, std::chrono::seconds(2), [&] { return is_dirty_; });
    if (!std::exchange(is_dirty_, false) && failure_.empty()) continue;
    const std::string text = text_of({{"version", state_version}, {"values", values_}}) + '\n';
    is_writing_ = true;
    lock.unlock();
    std::string failure;
    try {
      write_secret(folder_ / state_name, text);
    } catch (const std::exception& error) {
      failure = std::string("Changes will not survive a restart: ") + error.what();
    }
    lock.lock();
    is_writing_ = false;
    if (std::exchange(failure_, failure) != failure && !failure.empty()) log_line(failure);
    if (is_dirty_) continue;
    for (auto& done : std::exchange(waiting_, {})) on_main_loop(std::move(done));
    changed_.notify_all();
  }
}

}  // namespace seamline::serve
