// Programs that run beside a test, and MediaMTX on the loopback interface.
#pragma once

#include <glib.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/surroundings.h"

namespace seamline::test {

/// A program that is killed with this object, or with the test.
class Process {
 public:
  /// All that it prints is appended to `log`.
  Process(const std::vector<std::string>& arguments, fs::path log);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// To the program and its children, as a terminal sends Ctrl-C.
  void send(int signal) const;
  /// To its standard input.
  void type(const std::string& text) const;
  [[nodiscard]] GPid id() const { return id_; }
  /// Nothing while it runs.
  std::optional<int> status();
  [[nodiscard]] std::string output() const { return read_file(log_); }

 private:
  fs::path log_;
  GPid id_ = 0;
  int input_ = -1;
  std::optional<int> status_;
};

/// Anyone may publish, and "viewer" may read with the password "secret".
class MediaServer {
 public:
  /// It always serves RTSP over TCP.
  enum class Also { nothing, srt, rtmp };

  explicit MediaServer(Also also = Also::nothing);

  /// Starts it, or kills it and starts it again.
  void start();
  void stop() { server_.reset(); }
  /// Starts it, and returns once it listens.
  void start_and_wait();

  /// `user` is empty, or ends in "@".
  [[nodiscard]] std::string rtsp_uri(const std::string& path, const std::string& user = "") const;
  /// The host and port for SRT or RTMP.
  [[nodiscard]] const std::string& other_address() const { return other_address_; }

  /// Publishes a graph of FFmpeg's filters as H.264, with a tone and two key frames a second.
  [[nodiscard]] std::unique_ptr<Process> camera(const std::string& path, const std::string& graph,
                                                int rate) const;

  /// How often it has logged these words.
  [[nodiscard]] int logged(const std::string& words) const;
  [[nodiscard]] int publications(const std::string& path) const;

 private:
  Scratch scratch_;
  Also also_;
  std::string rtsp_address_;
  std::string other_address_;
  std::unique_ptr<Process> server_;
};

Obstacle needs_mediamtx();

}  // namespace seamline::test
