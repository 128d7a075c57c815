#include <charconv>
#include <iostream>

#include "core/rig/transform.h"
#include "core/runtime/arguments.h"
#include "core/runtime/atomic_file.h"
#include "tools/rig/commands.h"

namespace seamline::commands {

Rig RigFiles::read() const {
  ImportHints given = hints;
  if (!size.empty()) {
    const char* const end = size.data() + size.size();
    const char* const cross = std::from_chars(size.data(), end, given.width).ptr;
    if ((*cross != 'x' && *cross != 'X') ||
        std::from_chars(cross + 1, end, given.height).ptr != end || given.width < 1 ||
        given.height < 1) {
      refuse("--size must be like 1920x1080, not '" + size + "'");
    }
  }
  return import_rig(paths(), given);
}

void run(const Convert& options) {
  const bool prints = options.output == "-";
  if (!prints) check_outputs({options.output}, options.rig.paths());
  Rig rig = options.rig.read();
  if (const auto& down = options.down; !down.empty())
    rig = turned_to(rig, level_look({down.at(0), down.at(1), down.at(2)}));
  rig = turned_to(rig, options.look);
  if (options.ground) rig.ground = options.ground;
  for (const std::string& warning : rig.warnings) std::cerr << "warning: " << warning << '\n';
  if (prints) {
    if (!(std::cout << to_json(rig) << std::flush)) refuse("The rig cannot be printed");
    return;
  }
  for (const std::string& warning : write_rig(rig, options.output)) {
    std::cerr << "warning: " << options.output << ": " << warning << '\n';
  }
}

}  // namespace seamline::commands
