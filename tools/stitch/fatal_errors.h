// GLib aborts the program when it gets no memory or no thread. `seamline stitch` keeps its work,
// and gives one error.
#pragma once

namespace seamline::stitch {

/// From now on such an error ends the program at once, with status
/// 1, unless there is a recording to finish. Then it only stops the thread that met it, for good.
void catch_fatal_errors();

/// Why a thread has stopped, or null. A pipeline with such a thread cannot be shut down.
const char* fatal_error();

/// Prints the error, and ends the program with status 1 and no cleaning up.
[[noreturn]] void exit_with_error(const char* text);

}  // namespace seamline::stitch
