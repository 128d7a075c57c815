#pragma once

#include <CLI/CLI.hpp>

namespace seamline::stitch {

/// Adds the subcommand `stitch`, which leaves its exit status in `status`.
void add_command(CLI::App& app, int& status);

}  // namespace seamline::stitch
