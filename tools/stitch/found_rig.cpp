#include "tools/stitch/found_rig.h"

#include <filesystem>

#include "core/rig/recordings/lens_files.h"
#include "core/rig/recordings/recorded_rig.h"
#include "core/runtime/arguments.h"
#include "gst/gobject/owned.h"
#include "gst/input/chapter_list.h"
#include "gst/input/location.h"
#include "seamline/error.h"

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

/// The first file of the one local recording that all the cameras name; empty if there is none.
std::filesystem::path only_recording(const std::vector<std::string>& cameras) {
  if (cameras.empty() || cameras.size() > 2) return {};
  const gst::Location first(cameras[0]);
  const std::filesystem::path& path = first.local_path();
  if (path.empty() || first.track()) return {};
  if (cameras.size() == 2) {
    const auto other = other_lens_of(path);
    std::error_code unknown;
    return other && equivalent(*other, gst::Location(cameras[1]).local_path(), unknown) ? path : "";
  }
  try {
    return gst::files_of(path).front();
  } catch (const Error& error) {
    refuse(first.camera_name(0) + " cannot be read: " + error.what());
  }
}

bool holds_own_rig(const std::filesystem::path& file, Console& console) {
  const auto rig = recordings::rig_in(file);
  if (!rig) return false;
  const auto header = recordings::header_of(file);
  if (header && header->video_tracks < rig->input_count() && !other_lens_of(file)) {
    refuse(file.string() +
           " holds one lens of two. Put the other's file beside it, both named as "
           "on the card (VID_..._00_... and VID_..._10_...), or name both and give the first as "
           "--rig");
  }
  console.note(
      (rig->cameras.size() == 1 ? "Using the 360 metadata of " : "Using the calibration in ") +
      file.filename().string());
  return true;
}

/// For a recording that has the shape of a whole sphere.
std::string advice_on_untagged(const std::filesystem::path& file) {
  const auto header = recordings::header_of(file);
  if (!header || header->height == 0 || std::abs(header->width - 2 * header->height) > 1) return {};
  return "\nIf it is an equirectangular panorama without 360 metadata, save this line as "
         "sphere.json and give --rig sphere.json:\n"
         R"({"version": 1, "cameras": [{"size": [)" +
         std::to_string(header->width) + ", " + std::to_string(header->height) +
         R"(], "lens": {"model": "equirectangular", "fov": 360}}]})";
}

/// `advice` ends the error if it fails.
std::string calibrated_rig(const Options& options, const std::string& advice, Console& console) {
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
                : std::string(g_strchomp(steps.substr(reason + lead.size()).data()))) +
           advice);
  }
  console.note("Saved the rig as " + stem + ".json, for --rig next time. Look at its seams in " +
               stem + "-preview.png");
  return stem + ".json";
}

}  // namespace

std::string find_rig(Options& options, Console& console) {
  const std::filesystem::path recording = only_recording(options.cameras);
  if (!holds_own_rig(recording, console)) {
    return calibrated_rig(options, advice_on_untagged(recording), console);
  }
  if (options.cameras.size() == 2 && is_second_lens(recording)) {
    std::swap(options.cameras[0], options.cameras[1]);
  }
  return recording;
}

}  // namespace seamline::stitch
