#include "tools/stitch/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <utility>

#include "gst/gobject/owned.h"

namespace seamline::stitch {

std::string time_text(double seconds) {
  const long tenths = std::lround(10 * seconds);
  const long minutes = tenths / 600;
  return gst::take_string(
      minutes < 60
          ? g_strdup_printf("%ld:%02ld.%ld", minutes, tenths / 10 % 60, tenths % 10)
          : g_strdup_printf("%ld:%02ld:%02ld", minutes / 60, minutes % 60, tenths / 10 % 60));
}

Console::Console(bool quiet)
    : quiet_(quiet), terminal_(isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0) {}

Console::~Console() { erase_bar(); }

void Console::erase_bar() {
  if (std::exchange(bar_shown_, false)) std::cerr << "\r\033[K";
}

void Console::end_progress() {
  erase_bar();
  began_ = {};
  tenths_shown_ = 0;
}

void Console::note(const std::string& text) {
  if (quiet_) return;
  erase_bar();
  std::cerr << text + '\n';
}

void Console::warn(const std::string& text) {
  erase_bar();
  std::cerr << "warning: " + text + '\n';
}

void Console::progress(std::uint64_t frames, double done, double total) {
  using namespace std::chrono_literals;
  const Clock::time_point now = Clock::now();
  if (began_ == Clock::time_point()) began_ = shown_at_ = now;
  const double fraction = total > 0 ? std::min(done / total, 1.0) : 0;
  const int tenths = static_cast<int>(10 * fraction);
  const bool due = terminal_ ? !bar_shown_ || now - shown_at_ >= 200ms
                             : tenths > tenths_shown_ || now - shown_at_ >= 1min;
  if (quiet_ || !due) return;
  shown_at_ = now;
  tenths_shown_ = tenths;

  std::string line = time_text(done);
  const std::chrono::duration<double> spent = now - began_;
  if (total > 0) {
    line = gst::take_string(g_strdup_printf("%3d%%  ", static_cast<int>(100 * fraction))) +
           time_text(std::min(done, total)) + " of " + time_text(total);
  }
  if (spent > 2s) line += gst::take_string(g_strdup_printf(", %.1f fps", frames / spent.count()));
  if (spent > 2s && fraction > 0 && fraction < 1) {
    line += ", " + time_text(spent.count() * (1 / fraction - 1)) + " to go";
  }
  if (!terminal_) return note(line);

  // A line that wraps could not be written over.
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const int columns = window.ws_col > 0 ? window.ws_col : 80;
  if (const int cells = std::min(columns - 57, 40); total > 0 && cells > 0) {
    std::string bar(std::lround(cells * fraction), '#');
    bar.resize(cells, '-');
    line = '[' + bar + "] " + line;
  }
  std::cerr << '\r' + line.substr(0, columns - 1) + "\033[K";
  bar_shown_ = true;
}

}  // namespace seamline::stitch
