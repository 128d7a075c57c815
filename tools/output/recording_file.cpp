#include "tools/output/recording_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <mutex>
#include <system_error>

#include "seamline/error.h"

namespace seamline::output {
namespace {

namespace fs = std::filesystem;

/// A file system would be slow to find room for each frame by itself.
constexpr off_t reserve_step = 4 << 20;

int error_of(int result) { return result < 0 ? errno : 0; }

fs::path folder_of(const fs::path& file) { return ("." / file).parent_path(); }

fs::path with_suffix(fs::path file, const std::string& suffix) {
  return file.replace_filename(file.stem().string() + suffix + file.extension().string());
}

/// Makes a file that was not there, and changes `file` to its name. Returns as open() does.
int create_with_free_name(fs::path& file) {
  const fs::path wanted = file;
  for (int number = 2;; ++number) {
    const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0 || errno != EEXIST) return descriptor;
    file = with_suffix(wanted, '-' + std::to_string(number));
  }
}

/// A new file's name survives a power cut only with its folder. Not all file systems can sync one.
void sync_folder_of(const fs::path& file) {
  const int folder = open(folder_of(file).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace

RecordingFile::RecordingFile(std::string name, bool live) : name_(std::move(name)), live_(live) {
  std::error_code missing;
  if (live_ && fs::is_regular_file(name_, missing)) {
    check(error_of(access(folder_of(name_).c_str(), W_OK)));
  } else {
    const AtomicFile trial(name_);
  }
}

RecordingFile::~RecordingFile() {
  syncing_ = {};
  if (descriptor_ >= 0) close(descriptor_);
}

void RecordingFile::create() {
  if (descriptor_ >= 0) return;
  if (!live_) {
    // posix_fallocate() reads too, where the file system cannot reserve by itself.
    descriptor_ = open(draft_.emplace(name_).draft().c_str(), O_RDWR | O_CLOEXEC);
    check(error_of(descriptor_));
    path_ = draft_->draft();
    return;
  }
  // A link may lead to where the recording is meant to go.
  std::error_code missing;
  const fs::path wanted = fs::exists(name_, missing) ? fs::path(name_) : link_target(name_);
  fs::path file = wanted;
  descriptor_ = create_with_free_name(file);
  check(error_of(descriptor_));
  path_ = file;
  if (file != wanted) name_ = file;
  syncing_ = std::jthread([this](const std::stop_token& stop) { sync_regularly(stop); });
}

/// On a thread of its own, because a slow disk would hold up the frames.
void RecordingFile::sync_regularly(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  sync_folder_of(path_);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any timer;
  while (!timer.wait_for(lock, stop, 500ms, [&] { return stop.stop_requested(); })) {
    if (fdatasync(descriptor_) != 0) sync_error_ = errno;
  }
}

void RecordingFile::write(std::uint64_t place, std::string_view bytes) {
  create();
  check(sync_error_);
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(place));
    if (count < 0 && errno == EINTR) continue;
    check(count < 0 ? errno : 0);
    bytes.remove_prefix(count);
    place += count;
    size_ = std::max(size_, place);
  }
}

void RecordingFile::reserve(std::uint64_t size) {
  create();
  const auto start = static_cast<off_t>(std::max(reserved_, size_));
  const off_t needed = static_cast<off_t>(size) - start;
  if (needed <= 0) return;
  if (posix_fallocate(descriptor_, start, needed + reserve_step) == 0) {
    reserved_ = size + reserve_step;
    return;
  }
  // Any other error says only that this file system reserves nothing.
  const int error = posix_fallocate(descriptor_, start, needed);
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) check(error);
  reserved_ = size;
}

void RecordingFile::keep() {
  syncing_ = {};
  check(sync_error_);
  if (reserved_ > 0) check(error_of(ftruncate(descriptor_, static_cast<off_t>(size_))));
  if (draft_) {
    draft_->keep();
  } else {
    check(error_of(fsync(descriptor_)));
  }
}

std::string RecordingFile::keep_part(std::uint64_t length) {
  // The disk has failed once, perhaps. Whatever else fails now, the bytes are worth having.
  std::error_code failure;
  fs::resize_file(path_, length, failure);
  fsync(descriptor_);
  if (!draft_) return name_;
  draft_->leave_draft();
  fs::path partial = with_suffix(path_.parent_path() / fs::path(name_).filename(), "-partial");
  const int placeholder = create_with_free_name(partial);
  if (placeholder < 0) return path_;
  close(placeholder);
  fs::rename(path_, partial, failure);
  if (!failure) return partial;
  unlink(partial.c_str());
  return path_;
}

void RecordingFile::discard() {
  if (descriptor_ >= 0) unlink(path_.c_str());
}

void RecordingFile::check(int error) const {
  if (error == 0) return;
  throw Error(Error::Kind::file,
              name_ + " cannot be written: " + std::generic_category().message(error));
}

}  // namespace seamline::output
