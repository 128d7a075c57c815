#include "tests/support/surroundings.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace seamline::test {
namespace {

std::string variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

}  // namespace

fs::path data_path(const fs::path& relative) {
  return fs::absolute(variable("SEAMLINE_DATA", "../shared/data")) / relative;
}

Obstacle needs_data() {
  return fs::is_directory(data_path("rigs")) ? "" : "the test data is not at $SEAMLINE_DATA";
}

bool may_skip(const Obstacle& obstacle) {
  const char* ci = std::getenv("CI");
  return ci == nullptr || std::string(ci) != "true" || obstacle == no_gpu ||
         obstacle == needs_data();
}

fs::path source_path(const fs::path& relative) {
  return fs::absolute(variable("SEAMLINE_SOURCE", ".")) / relative;
}

Obstacle needs_source() {
  return fs::exists(source_path("tests/run")) ? "" : "the checkout is not at $SEAMLINE_SOURCE";
}

fs::path build_path(const fs::path& relative) {
  return fs::canonical("/proc/self/exe").parent_path().parent_path() / relative;
}

Obstacle needs_program(const std::string& name) {
  std::istringstream folders(variable("PATH", ""));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((fs::path(folder) / name).c_str(), X_OK) == 0) return "";
  }
  return name + " is not installed";
}

Obstacle needs(const std::vector<Obstacle>& obstacles) {
  for (const Obstacle& obstacle : obstacles) {
    if (!obstacle.empty()) return obstacle;
  }
  return "";
}

Finished run_program(const std::vector<std::string>& arguments, const std::string& input) {
  Scratch scratch;
  const fs::path in = scratch.write("in", input);
  const fs::path out = scratch / "out";
  const fs::path err = scratch / "err";
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, 0, in.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, 1, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&files, 2, err.c_str(), O_WRONLY | O_CREAT, 0600);
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  pid_t child = 0;
  const int failure = posix_spawnp(&child, argv[0], &files, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) throw std::runtime_error("cannot start " + arguments[0]);
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(out),
          read_file(err)};
}

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "seamline-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Scratch::write(const fs::path& name, const std::string& bytes) {
  std::ofstream(path_ / name, std::ios::binary) << bytes;
  return path_ / name;
}

}  // namespace seamline::test
