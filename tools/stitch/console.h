#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace seamline::stitch {

/// "1:02:03", or "2:03.4" below an hour.
std::string time_text(double seconds);

/// What the user sees on stderr: notes, warnings and progress. A terminal gets a bar, and anything
/// else a line now and then.
class Console {
 public:
  /// A quiet one gives only warnings.
  explicit Console(bool quiet);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  void note(const std::string& text);
  void warn(const std::string& text);
  /// In frames, and then in seconds of the panorama. The total is 0 if it is not known.
  void progress(std::uint64_t frames, double done, double total);
  /// The next progress is that of another pass.
  void end_progress();
  void erase_bar();

 private:
  using Clock = std::chrono::steady_clock;

  bool quiet_;
  bool terminal_;
  bool bar_shown_ = false;
  Clock::time_point began_;  ///< When progress was first told of.
  Clock::time_point shown_at_;
  int tenths_shown_ = 0;
};

}  // namespace seamline::stitch
