// A `seamline serve` that runs beside a test.
#pragma once

#include <functional>

#include "tests/elements/harness.h"
#include "tests/elements/media_server.h"
#include "tools/bench/service_client.h"

namespace seamline::test {

Obstacle needs_service();

/// A picture as FFmpeg decodes and scales it.
struct Rgb {
  Rgb(const std::string& coded, int width, int height);

  [[nodiscard]] std::array<int, 3> at(double across, double down) const;
  /// "red", "green", "blue", "black" or "other", at these shares of the sides.
  [[nodiscard]] std::string hue_at(double across, double down) const;
  /// The mean, in levels.
  [[nodiscard]] double difference_from(const Rgb& other) const;

  int width;
  int height;
  std::string bytes;
};

/// Fails the test if it does not come true in a minute.
void await_that(const std::string& what, const std::function<bool()>& condition);

/// Its folder has rig.json, with two cameras that look 40 degrees to each side, and their files:
/// left.mp4 is red, and right.mp4 is blue.
class Served {
 public:
  static constexpr int fps = 10;
  static constexpr const char* token = "a-token-for-tests";

  Served();

  /// Writes show.yaml: the rig, the cameras, and these lines.
  void write_show(const std::string& lines, const std::string& cameras = "[left.mp4, right.mp4]");
  /// Returns once it listens.
  void launch(const std::vector<std::string>& options = {});
  /// Returns once frames leave, and every camera is live.
  void start(const std::vector<std::string>& options = {});
  /// Returns its status.
  int stop(int signal);

  [[nodiscard]] nlohmann::json state() const { return api.get("/api/state"); }
  void await_output(const std::string& id, const std::string& state) const;
  /// Fails unless the request is refused so.
  void expect_refusal(int status, const std::string& words, const std::string& method,
                      const std::string& path, const std::string& body = "",
                      const std::string& headers = "") const;
  /// All that its runs have printed.
  [[nodiscard]] std::string log() const;
  [[nodiscard]] int pid() const { return process_->id(); }

  Scratch folder;
  bench::ServiceClient api{.token = token};
  /// What the command follows, such as `env KEY=value`.
  std::vector<std::string> wrapper{"env", std::string("SEAMLINE_TOKEN=") + token};

 private:
  std::unique_ptr<Process> process_;
};

}  // namespace seamline::test
