#pragma once

#include <CLI/CLI.hpp>

#include "tools/rig/commands.h"

namespace seamline::depth {

/// Adds `depth`, which leaves its exit status in `status`. add_hints() adds the options that all
/// readers of rig files have.
void add_command(CLI::App& app, int& status, void (*add_hints)(CLI::App&, commands::RigFiles&));

}  // namespace seamline::depth
