// The program that `seamline calibrate` starts. It alone needs OpenCV and Ceres.
#include <clocale>
#include <iomanip>
#include <iostream>

#include "core/rig/formats/hugin_export.h"
#include "core/rig/ground.h"
#include "core/rig/rig_rules.h"
#include "core/rig/transform.h"
#include "core/runtime/arguments.h"
#include "core/runtime/atomic_file.h"
#include "gst/input/location.h"
#include "gst/input/video_tracks.h"
#include "seamline/stitcher.h"
#include "tools/calibrate/ground_calibration.h"
#include "tools/calibrate/intrinsics.h"
#include "tools/calibrate/recordings.h"
#include "tools/calibrate/source.h"
#include "tools/option_parsing.h"
#include "tools/rig/png_file.h"

namespace {

using namespace seamline;
using namespace seamline::calibration;
namespace fs = std::filesystem;

struct Options {
  std::vector<std::string> inputs;
  fs::path output;
  fs::path preview;
  std::string old_rig;
  std::vector<std::string> intrinsics;
  std::string ground;
  std::string lens;
  double fov = 0;
  int frames = 6;
  gboolean sync = FALSE;
  gboolean level = TRUE;
};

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
       "A hint: the degrees across a picture, or its circle", "DEG"},
      {"rig", 0, 0, G_OPTION_ARG_FILENAME, &old_rig,
       "Refine this rig, and keep its masks and output", "OLD"},
      {"intrinsics", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, static_cast<void*>(&intrinsics),
       "Known lenses: once for all cameras, or once for each", "FILE"},
      {"ground", 0, 0, G_OPTION_ARG_FILENAME, &ground,
       "Find positions too, from a CSV of camera,pixel_x,pixel_y,right,forward", "FILE"},
      {"sync", 0, 0, G_OPTION_ARG_NONE, &options.sync,
       "Find the recordings' time offsets from their sound", nullptr},
      {"frames", 0, 0, G_OPTION_ARG_INT, &options.frames, "How many frames of a video to use (6)",
       "N"},
      {"no-level", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &options.level,
       "Let camera 0 look straight ahead", nullptr},
      {"preview", 0, 0, G_OPTION_ARG_FILENAME, &preview,
       "Where to draw the panorama (RIG-preview.png)", "PNG"},
      {}};
  const commands::Usage usage{"seamline calibrate", "CAM0 CAM1 ... -o RIG",
                              "Finds a rig from its cameras' pictures, videos or URIs."};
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

void check_for_ground(const Options& options) {
  if (options.intrinsics.empty() && options.old_rig.empty())
    refuse("--ground needs the cameras' lenses: give them with --intrinsics or --rig.");
  if (formats::is_pto(options.output))
    refuse("A .pto cannot hold the ground or the cameras' positions: write a .json file.");
  if (options.level == FALSE) refuse("--ground levels the rig, so --no-level cannot go with it.");
}

/// Before the work, so that none is lost.
void check(const Options& options) {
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

Rig read_old_rig(const Options& options) {
  Rig rig = read_rig(options.old_rig);
  for (const std::string& warning : rig.warnings) std::cerr << "warning: " << warning << '\n';
  if (rig.input_count() != std::ssize(options.inputs)) {
    refuse(options.old_rig + " has " + std::to_string(rig.input_count()) + " inputs, not " +
           std::to_string(options.inputs.size()) + ".");
  }
  if (is_spread_out(rig) && options.ground.empty()) {
    refuse(options.old_rig +
           " looks at the ground from cameras that stand apart, so it needs --ground and its "
           "points too.");
  }
  return rig;
}

/// A file's is its path from the rig's folder, which is where Hugin looks for it.
std::string name_of(int input, const Options& options) {
  const std::string& location = options.inputs[input];
  if (gst::Location(location).local_path() != location) return shown_name(location, input);
  return fs::proximate(location, fs::absolute(options.output).parent_path());
}

void write_preview(const Rig& rig, const std::vector<cv::Mat>& pictures, const fs::path& file) {
  const double scale = std::min(1.0, 2048.0 / std::max(rig.output.width, rig.output.height));
  const int width = std::max(2, cvRound(rig.output.width * scale));
  const int height = std::max(2, cvRound(rig.output.height * scale));
  std::vector<std::optional<ConstFrame>> inputs;
  inputs.reserve(pictures.size());
  for (const cv::Mat& picture : pictures) {
    inputs.emplace_back(
        ConstFrame{frame_format(PixelFormat::rgbx, picture.cols, picture.rows),
                   {ConstPlane{picture.data, static_cast<std::ptrdiff_t>(picture.step),
                               picture.cols, picture.rows, 4}}});
  }
  const OwnedFrame panorama(frame_format(PixelFormat::rgba, width, height), Backend::cpu);
  Stitcher(rig, width, height, {}, Stream::cpu()).render(inputs, panorama.view(), Stream::cpu());
  commands::write_png(panorama.view().planes[0], file);
}

void print(const Calibration& result, bool with_offsets) {
  std::cout << std::fixed
            << "\nCamera  Input  Lens           Degrees across       Yaw     Pitch      Roll"
            << (with_offsets ? "  Offset (s)\n" : "\n");
  for (int i = 0; i < std::ssize(result.rig.cameras); ++i) {
    const Camera& camera = result.rig.cameras[i];
    std::cout << std::left << std::setw(8) << i << std::setw(7) << camera.input << std::setw(15)
              << (camera.lens.model == "equidistant" ? "fisheye" : camera.lens.model) << std::right
              << std::setprecision(1) << std::setw(14) << degrees_across(camera)
              << std::setprecision(2);
    for (const double angle : {camera.rotation.yaw, camera.rotation.pitch, camera.rotation.roll}) {
      std::cout << std::setw(10) << angle;
    }
    if (with_offsets) std::cout << std::setprecision(4) << std::setw(12) << camera.time_offset;
    std::cout << '\n';
  }
  std::cout << "\nPair       Points  Mean error (degrees)\n" << std::setprecision(3);
  for (const auto& [cameras, points, degrees] : result.errors) {
    std::cout << std::left << std::setw(10)
              << std::to_string(cameras.first) + " and " + std::to_string(cameras.second)
              << std::right << std::setw(7) << points << "  " << degrees << '\n';
  }
}

GroundCalibration calibrate_with_points(const Options& options,
                                        const std::vector<GroundPoint>& points,
                                        const std::vector<Footage>& inputs,
                                        const Settings& settings) {
  GroundSettings ground{options.ground, points, {}, settings.old, settings.tell};
  if (settings.old) {
    std::vector<Camera>& cameras = ground.lenses.emplace_back();
    for (const Camera& camera : settings.old->cameras) {
      const auto [width, height] = inputs[camera.input].size;
      cameras.push_back(resized(camera, width, height));
      cameras.back().mosaic.reset();
    }
  } else {
    ground.lenses = read_possible_intrinsics(options.intrinsics, inputs, options.lens);
  }
  GroundCalibration result = calibrate_on_ground(inputs, ground);
  for (const std::string& warning : result.warnings) std::cerr << "warning: " << warning << '\n';
  return result;
}

void run(const Options& options) {
  const auto points =
      options.ground.empty() ? std::vector<GroundPoint>() : read_ground_points(options.ground);
  Settings settings{.model = options.lens == "fisheye" ? "equidistant" : options.lens,
                    .fov = options.fov,
                    .level = options.level != FALSE,
                    .for_hugin = formats::is_pto(options.output),
                    .tell = [](const std::string& step) { std::cerr << step << '\n'; }};
  std::vector<TimeOffset> offsets(options.inputs.size());
  if (!options.old_rig.empty()) {
    for (const Camera& camera : settings.old.emplace(read_old_rig(options)).cameras) {
      offsets[camera.input] = {camera.time_offset, camera.time_offset_frames};
    }
  }
  if (options.sync) {
    settings.tell("Comparing the sound");
    offsets = offsets_by_sound(options.inputs);
  }
  settings.tell("Reading the cameras");
  const auto [inputs, colour] = capture(options.inputs, offsets, options.frames, settings.old);
  for (int i = 0; settings.old && i < std::ssize(inputs); ++i) {
    check_input(*settings.old, i, inputs[i].size.width, inputs[i].size.height);
  }

  std::optional<GroundCalibration> on_ground;
  if (options.ground.empty()) {
    settings.lenses = read_intrinsics(options.intrinsics, inputs);
  } else {
    on_ground = calibrate_with_points(options, points, inputs, settings);
  }
  Calibration result = on_ground ? Calibration{on_ground->rig} : calibrate(inputs, settings);
  for (Camera& camera : result.rig.cameras) {
    if (!settings.old) camera.name = name_of(camera.input, options);
    if (!options.sync) continue;
    camera.time_offset = offsets[camera.input].seconds;
    camera.time_offset_frames = 0;
  }
  for (const std::string& warning : write_rig(result.rig, options.output)) {
    std::cerr << "warning: " << options.output.string() << ": " << warning << '\n';
  }
  on_ground ? print(*on_ground) : print(result, options.sync != FALSE);
  const Output& output = result.rig.output;
  std::cout << "\nWrote " << options.output.string() << ", with a "
            << (is_top_down(output) ? "map " + number_text(usual_span(result.rig)) + " m across"
                                    : "panorama")
            << " of " << size_text(output.width, output.height) << ".\n";
  write_preview(result.rig, colour, options.preview);
  std::cout << "Look at its seams in " << options.preview.string() << ".\n";
}

}  // namespace

int main(int argc, char** argv) try {
  std::setlocale(LC_CTYPE, "");
  Options options = parse_options(argc, argv);
  check(options);
  gst_init(nullptr, nullptr);
  if (options.old_rig.empty() ||
      read_rig(options.old_rig).input_count() > std::ssize(options.inputs)) {
    options.inputs = gst::split_into_tracks(options.inputs);
  }
  run(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "seamline: " << error.what() << '\n';
  return 1;
}
