// For the programs that `seamline` starts, which take their options with GLib.
#pragma once

#include <glib.h>

#include <string>
#include <vector>

#include "core/runtime/arguments.h"
#include "gst/gobject/owned.h"

namespace seamline::commands {

/// What --help says.
struct Usage {
  const char* command;
  const char* operands;
  const char* summary;
};

/// Fills the variables of `entries`, whose last is empty, and returns the other arguments. Throws
/// at a wrong option.
inline std::vector<std::string> take_options(const Usage& usage, const GOptionEntry* entries,
                                             int argc, char** argv) {
  g_set_prgname(usage.command);
  GOptionContext* context = g_option_context_new(usage.operands);
  g_option_context_set_summary(context, usage.summary);
  g_option_context_add_main_entries(context, entries, nullptr);
  GError* error = nullptr;
  g_option_context_parse(context, &argc, &argv, &error);
  g_option_context_free(context);
  if (error != nullptr) refuse(gst::adopt(error)->message);
  return {argv + 1, argv + argc};
}

}  // namespace seamline::commands
