// The program that `seamline calibrate` starts. It alone needs OpenCV and Ceres.
#include <clocale>
#include <iostream>

#include "core/rig/formats/hugin_export.h"
#include "core/rig/ground.h"
#include "core/rig/rig_rules.h"
#include "core/rig/transform.h"
#include "core/runtime/arguments.h"
#include "gst/input/location.h"
#include "gst/input/video_tracks.h"
#include "seamline/stitcher.h"
#include "tools/calibrate/ground_calibration.h"
#include "tools/calibrate/intrinsics.h"
#include "tools/calibrate/options.h"
#include "tools/calibrate/recordings.h"
#include "tools/calibrate/source.h"
#include "tools/calibrate/tables.h"
#include "tools/rig/png_file.h"

namespace {

using namespace seamline;
using namespace seamline::calibration;
namespace fs = std::filesystem;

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
    settings.tell("Comparing the audio");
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
  check_options(options);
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
