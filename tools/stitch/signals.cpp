#include "tools/stitch/signals.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <string_view>

namespace seamline::stitch {
namespace {

std::atomic<const std::vector<const output::Recorder*>*> running_recorders = nullptr;
std::atomic<int> noted_signal = 0;

void on_signal(int number) {
  if (recording_has_begun()) {
    noted_signal = number;
    return;
  }
  constexpr std::string_view text = "Interrupted before the first frame, so nothing was written\n";
  [[maybe_unused]] const ssize_t count = write(STDERR_FILENO, text.data(), text.size());
  _exit(1);
}

void handle_signals(void (*handler)(int)) {
  std::signal(SIGINT, handler);
  std::signal(SIGTERM, handler);
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) std::signal(SIGHUP, handler);  // For nohup.
}

}  // namespace

void exit_on_signal() {
  handle_signals(on_signal);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

FinishOnSignal::FinishOnSignal(std::vector<const output::Recorder*> recorders)
    : recorders_(std::move(recorders)) {
  running_recorders = &recorders_;
}

FinishOnSignal::~FinishOnSignal() {
  handle_signals(SIG_DFL);
  running_recorders = nullptr;
}

bool recording_has_begun() {
  const auto* recorders = running_recorders.load();
  return recorders != nullptr && std::ranges::any_of(*recorders, [](const auto* recorder) {
           return recorder->frames() > 0;
         });
}

int caught_signal() { return noted_signal; }

}  // namespace seamline::stitch
