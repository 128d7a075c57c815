#include "tools/stitch/found_rig.h"

#include <filesystem>

#include "core/runtime/arguments.h"
#include "gst/gobject/owned.h"
#include "gst/input/location.h"

namespace seamline::stitch {
namespace {

/// Of the rig and its preview, less their endings. An earlier rig may have been corrected by hand.
std::string free_stem(const std::string& output) {
  const std::string stem = std::filesystem::path(output).replace_extension().string() + "-rig";
  std::string name = stem;
  const auto is_taken = [](const std::string& file) { return std::filesystem::exists(file); };
  for (int number = 2; is_taken(name + ".json") || is_taken(name + "-preview.png"); ++number) {
    name = stem + "-" + std::to_string(number);
  }
  return name;
}

}  // namespace

std::string find_rig(const Options& options, Console& console) {
  const std::string stem = free_stem(options.outputs.front().file);
  std::vector<std::string> words{std::filesystem::read_symlink("/proc/self/exe"), "calibrate",
                                 "--output=" + stem + ".json"};
  if (options.sync) words.emplace_back("--sync");
  words.emplace_back("--");
  for (const std::string& camera : options.cameras) {
    const gst::Location location(camera);
    if (std::error_code unknown; is_other(location.local_path(), unknown)) {
      refuse(location.label() + " is a pipe, which cannot be read twice: give --rig");
    }
    words.push_back(camera);
  }
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  console.note("There is no --rig: calibrating from the cameras");
  gchar* printed = nullptr;
  gint status = 0;
  GError* error = nullptr;
  if (!g_spawn_sync(nullptr, arguments.data(), nullptr, G_SPAWN_STDOUT_TO_DEV_NULL, nullptr,
                    nullptr, nullptr, &printed, &status, &error)) {
    refuse(gst::adopt(error)->message);
  }
  const std::string steps = gst::take_string(printed);
  if (status != 0) {
    constexpr std::string_view lead = "seamline: ";
    const std::size_t reason = steps.rfind(lead);
    refuse("There is no --rig, and calibrating fails. " +
           (reason == std::string::npos
                ? "It was stopped"
                : std::string(g_strchomp(steps.substr(reason + lead.size()).data()))));
  }
  console.note("Saved the rig as " + stem + ".json, for --rig next time. Look at its seams in " +
               stem + "-preview.png");
  return stem + ".json";
}

}  // namespace seamline::stitch
