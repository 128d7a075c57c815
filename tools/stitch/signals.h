// What Ctrl-C, SIGTERM and SIGHUP do to `seamline stitch`.
#pragma once

#include <vector>

#include "tools/output/recorder.h"

namespace seamline::stitch {

/// From now on they end the program at once, with status 1: before the first frame there is no file
/// to finish or remove, and whatever is being opened may never answer.
void exit_on_signal();

/// While it lives, a signal that comes after any recorder's first frame is only noted, and so is a
/// second one, which could cost the whole recording. Afterwards signals have their usual effect.
class FinishOnSignal {
 public:
  explicit FinishOnSignal(std::vector<const output::Recorder*> recorders);
  FinishOnSignal(const FinishOnSignal&) = delete;
  FinishOnSignal& operator=(const FinishOnSignal&) = delete;
  ~FinishOnSignal();

 private:
  std::vector<const output::Recorder*> recorders_;
};

/// True from that first frame. Safe in a signal handler.
bool recording_has_begun();

/// The signal that was noted, or 0.
int caught_signal();

}  // namespace seamline::stitch
