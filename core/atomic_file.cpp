#include "core/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "seamline/error.h"

namespace seamline {

AtomicFile::AtomicFile(std::string name) : name_(std::move(name)), target_(name_) {
  struct stat old{};
  if (stat(name_.c_str(), &old) == 0) {
    if (!S_ISREG(old.st_mode)) fail("it is not a plain file");
    check(access(name_.c_str(), W_OK) == 0);
  } else {
    check(errno == ENOENT);
  }
  // A link stays a link, even one to a file that is not there yet.
  while (is_symlink(target_)) target_ = target_.parent_path() / read_symlink(target_);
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

}  // namespace seamline
