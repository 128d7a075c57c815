// What a test may need from the machine, and how it says that it is not there.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace seamline::test {

namespace fs = std::filesystem;

/// Why a test cannot run; empty if it can.
using Obstacle = std::string;

/// A file of the public test data, which is not part of the project.
fs::path data_path(const fs::path& relative);
Obstacle needs_data();

/// A file of the checkout.
fs::path source_path(const fs::path& relative);
Obstacle needs_source();

/// A file of the build folder that holds this program, wherever that has been moved.
fs::path build_path(const fs::path& relative);

Obstacle needs_program(const std::string& name);

/// The obstacle of a test that needs a GPU.
inline constexpr const char* no_gpu = "CUDA cannot run here";

/// With CI=true, a test may lack only a GPU or the test data. Any other obstacle is a failure.
bool may_skip(const Obstacle& obstacle);

/// The first obstacle, if there is any.
Obstacle needs(const std::vector<Obstacle>& obstacles);

struct Finished {
  int status;
  std::string out;
  std::string err;
};

/// Runs a program from the PATH, with no shell, and waits for it.
Finished run_program(const std::vector<std::string>& arguments, const std::string& input = {});

std::string read_file(const fs::path& path);

/// A new folder, removed with all that it holds.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] fs::path operator/(const fs::path& name) const { return path_ / name; }
  /// Writes a file here, and returns its path.
  fs::path write(const fs::path& name, const std::string& bytes);

 private:
  fs::path path_;
};

}  // namespace seamline::test
