#include "tools/stitch/fatal_errors.h"

#include <glib.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstring>

#include "tools/stitch/signals.h"

namespace seamline::stitch {
namespace {

std::atomic<const char*> first_fatal_error = nullptr;

/// It must not return, or allocate.
void on_fatal_error(const gchar* /*domain*/, GLogLevelFlags /*level*/, const gchar* text,
                    gpointer /*data*/) {
  if (std::strstr(text, "failed to allocate") != nullptr) text = "The machine is out of memory";
  const char* none = nullptr;
  const bool is_first = first_fatal_error.compare_exchange_strong(none, text);
  const bool on_main_thread = gettid() == getpid();
  if (recording_has_begun() ? on_main_thread : is_first) exit_with_error(text);
  while (true) pause();
}

}  // namespace

void catch_fatal_errors() {
  g_log_set_handler("GLib", GLogLevelFlags(G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL), on_fatal_error,
                    nullptr);
}

const char* fatal_error() { return first_fatal_error; }

void exit_with_error(const char* text) {
  std::fprintf(stderr, "seamline: %s\n", text);
  _exit(1);
}

}  // namespace seamline::stitch
