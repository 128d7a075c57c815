#include "tools/output/numbered_files.h"

#include "core/runtime/atomic_file.h"

namespace seamline::output {

NumberedFiles::NumberedFiles(NumberedName name, bool live) : name_(std::move(name)) {
  if (live) make_live();
  const AtomicFile trial(name_.with(first_));
}

void NumberedFiles::make_live() {
  if (const auto files = name_.existing(); !files.empty()) first_ = files.rbegin()->first + 1;
}

void NumberedFiles::add(std::string_view picture) {
  write_atomically(name_.with(first_ + count_), picture);
  ++count_;
}

std::string NumberedFiles::names() const {
  if (count_ == 0) return "";
  return name_.with(first_) + (count_ > 1 ? " to " + name_.with(first_ + count_ - 1) : "");
}

std::optional<std::string> NumberedFiles::leftovers() const {
  const auto files = name_.existing();
  const auto next = files.lower_bound(first_ + count_);
  if (count_ == 0 || next == files.end()) return std::nullopt;
  return std::to_string(std::distance(next, files.end())) + " file(s) from " +
         next->second.string() + " on are left from before, and are no frames of this film";
}

}  // namespace seamline::output
