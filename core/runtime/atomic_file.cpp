#include "core/runtime/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "seamline/error.h"

namespace seamline {
namespace {

bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second) {
  if (first.empty() || second.empty()) return false;
  std::error_code missing;
  if (equivalent(first, second, missing)) return true;
  // A file that is not there yet is known by its folder and its name.
  const std::filesystem::path one = link_target("." / first);
  const std::filesystem::path other = link_target("." / second);
  return one.filename() == other.filename() &&
         equivalent(one.parent_path(), other.parent_path(), missing);
}

}  // namespace

std::filesystem::path link_target(std::filesystem::path file) {
  // Linux's own limit, which ends a loop.
  constexpr int most_links = 40;
  std::error_code no_link;
  for (int i = 0; i < most_links && is_symlink(file, no_link); ++i) {
    file = file.parent_path() / read_symlink(file);
  }
  return file;
}

AtomicFile::AtomicFile(std::string name) : name_(std::move(name)), target_(link_target(name_)) {
  struct stat old{};
  if (stat(name_.c_str(), &old) == 0) {
    if (!S_ISREG(old.st_mode)) fail("it is not a plain file");
    check(access(name_.c_str(), W_OK) == 0);
  } else {
    check(errno == ENOENT);
  }
  // Beside the target, so that a link stays a link.
  draft_ = target_.parent_path() / ("seamline-" + std::to_string(std::random_device()()) + ".part");
  descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  check(descriptor_ >= 0);
  // Some file systems have no permissions to keep.
  if (S_ISREG(old.st_mode)) fchmod(descriptor_, old.st_mode & 0777);
}

AtomicFile::~AtomicFile() {
  close(descriptor_);
  unlink(draft_.c_str());
}

void AtomicFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    check(written >= 0 || errno == EINTR);
    if (written > 0) bytes.remove_prefix(written);
  }
}

void AtomicFile::keep() {
  check(fsync(descriptor_) == 0 && rename(draft_.c_str(), target_.c_str()) == 0);
}

void AtomicFile::check(bool succeeded) const {
  if (!succeeded) fail(std::generic_category().message(errno));
}

void AtomicFile::fail(const std::string& reason) const {
  throw Error(Error::Kind::file, name_ + " cannot be written: " + reason);
}

void write_atomically(const std::filesystem::path& file, std::string_view bytes) {
  AtomicFile output(file);
  output.append(bytes);
  output.keep();
}

void check_outputs(const std::vector<std::filesystem::path>& outputs,
                   const std::vector<std::filesystem::path>& inputs) {
  std::vector<std::filesystem::path> taken = inputs;
  for (const std::filesystem::path& output : outputs) {
    for (const std::filesystem::path& file : taken) {
      if (!is_same_file(file, output)) continue;
      throw Error(Error::Kind::file, file.string() + " is also the output" +
                                         (file == output ? "" : " " + output.string()) +
                                         ", which would replace it: choose another name");
    }
    taken.push_back(output);
  }
}

}  // namespace seamline
