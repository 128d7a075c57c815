// What Ctrl-C, SIGTERM and SIGHUP do to `seamline stitch`.
#pragma once

#include "tools/output/recorder.h"

namespace seamline::stitch {

/// From now on they end the program at once, with status 1: before the first frame there is no file
/// to finish or remove, and whatever is being opened may never answer.
void exit_on_signal();

/// While it lives, a signal that comes after the recorder's first frame is only noted, and so is a
/// second one, which could cost the whole recording. Afterwards signals have their usual effect.
class FinishOnSignal {
 public:
  explicit FinishOnSignal(const output::Recorder& recorder);
  FinishOnSignal(const FinishOnSignal&) = delete;
  FinishOnSignal& operator=(const FinishOnSignal&) = delete;
  ~FinishOnSignal();
};

/// True from that recorder's first frame. Safe in a signal handler.
bool recording_has_begun();

/// The signal that was noted, or 0.
int caught_signal();

}  // namespace seamline::stitch
