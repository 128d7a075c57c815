#include "tools/calibrate/options.h"

#include <algorithm>

#include "core/rig/formats/hugin_export.h"
#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "core/runtime/atomic_file.h"
#include "gst/input/location.h"
#include "tools/option_parsing.h"

namespace seamline::calibration {
namespace {

namespace fs = std::filesystem;

void check_for_ground(const Options& options) {
  if (options.intrinsics.empty() && options.old_rig.empty())
    refuse("--ground needs the cameras' lenses: give them with --intrinsics or --rig.");
  if (formats::is_pto(options.output))
    refuse("A .pto cannot hold the ground or the cameras' positions: write a .json file.");
  if (options.level == FALSE) refuse("--ground levels the rig, so --no-level cannot go with it.");
}

}  // namespace

Options parse_options(int argc, char** argv) {
  Options options;
  gchar* output = nullptr;
  gchar* preview = nullptr;
  gchar* old_rig = nullptr;
  gchar* lens = nullptr;
  gchar* ground = nullptr;
  gchar** intrinsics = nullptr;
  const GOptionEntry entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The rig to write: a .json or .pto file",
       "RIG"},
      {"lens", 0, 0, G_OPTION_ARG_FILENAME, &lens, "A hint: rectilinear or fisheye", "KIND"},
      {"fov", 0, 0, G_OPTION_ARG_DOUBLE, &options.fov,
       "A hint: the field of view across an image, or its circle", "DEG"},
      {"rig", 0, 0, G_OPTION_ARG_FILENAME, &old_rig,
       "Refine this rig, and keep its masks and output", "OLD"},
      {"intrinsics", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, static_cast<void*>(&intrinsics),
       "Known lenses: once for all cameras, or once for each", "FILE"},
      {"ground", 0, 0, G_OPTION_ARG_FILENAME, &ground,
       "Find positions too, from a CSV of camera,pixel_x,pixel_y,right,forward", "FILE"},
      {"sync", 0, 0, G_OPTION_ARG_NONE, &options.sync,
       "Find the recordings' time offsets from their audio", nullptr},
      {"frames", 0, 0, G_OPTION_ARG_INT, &options.frames, "How many frames of a video to use (6)",
       "N"},
      {"no-level", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &options.level,
       "Let camera 0 look straight ahead", nullptr},
      {"preview", 0, 0, G_OPTION_ARG_FILENAME, &preview,
       "Where to draw the panorama (RIG-preview.png)", "PNG"},
      {}};
  const commands::Usage usage{"seamline calibrate", "CAM0 CAM1 ... -o RIG",
                              "Finds a rig from its cameras' images, videos or URIs."};
  options.inputs = commands::take_options(usage, entries, argc, argv);
  std::erase(options.inputs, "--");
  options.output = gst::take_string(output);
  options.preview = gst::take_string(preview);
  options.old_rig = gst::take_string(old_rig);
  options.ground = gst::take_string(ground);
  options.lens = gst::take_string(lens);
  if (intrinsics != nullptr)
    options.intrinsics.assign(intrinsics, intrinsics + g_strv_length(intrinsics));
  g_strfreev(intrinsics);
  if (options.preview.empty())
    options.preview = fs::path(options.output).replace_extension() += "-preview.png";
  return options;
}

void check_options(const Options& options) {
  if (options.inputs.empty() || options.output.empty()) {
    refuse("Name the cameras and the rig to write: seamline calibrate CAM0 CAM1 ... -o RIG");
  }
  check_camera_count(options.inputs.size());
  formats::is_pto(options.output);
  for (const fs::path& file : {options.output, options.preview}) {
    const AtomicFile trial(file);
  }
  std::vector<fs::path> cameras(options.intrinsics.begin(), options.intrinsics.end());
  if (!options.ground.empty()) {
    check_for_ground(options);
    cameras.emplace_back(options.ground);
  }
  for (const std::string& input : options.inputs) {
    std::ranges::copy(gst::Location(input).local_files(), std::back_inserter(cameras));
  }
  check_outputs({options.output, options.preview}, cameras);
  // The new rig may replace the old one.
  check_outputs({options.preview}, {options.old_rig});
  if (!options.lens.empty() && options.lens != "rectilinear" && options.lens != "fisheye") {
    refuse("--lens must be rectilinear or fisheye, not '" + options.lens + "'.");
  }
  const double widest = options.lens == "rectilinear" ? 170 : 360;
  if (options.fov != 0 && !(options.fov >= 1 && options.fov <= widest)) {
    refuse("--fov must be from 1 to " + number_text(widest) + " degrees.");
  }
  if (options.frames < 1 || options.frames > 100) refuse("--frames must be from 1 to 100.");
  if (!options.old_rig.empty() && (!options.lens.empty() || options.fov != 0)) {
    refuse("--rig gives the lenses, so --lens and --fov cannot go with it.");
  }
  if (!options.intrinsics.empty() && ((!options.lens.empty() && options.ground.empty()) ||
                                      options.fov != 0 || !options.old_rig.empty())) {
    refuse("--intrinsics gives the lenses, so --lens, --fov and --rig cannot go with it.");
  }
}

}  // namespace seamline::calibration
