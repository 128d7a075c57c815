#include "tools/depth/depth_rig.h"

#include <gst/video/video.h>

#include <cmath>

#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "gst/input/reader.h"

namespace seamline::depth {
namespace {

/// No camera is this size, so one that comes back with it has none in its file.
constexpr int unstated_side = max_frame_side - 1;

/// A baseline of no unit is in metres below the first, and in millimetres from the second.
constexpr double most_metres = 2;
constexpr double least_millimetres = 30;

double first_baseline(const Rig& rig) {
  if (rig.cameras.size() < 2) return 0;
  const auto from = rig.cameras[0].position.value_or(std::array<double, 3>{});
  const auto to = rig.cameras[1].position.value_or(std::array<double, 3>{});
  return std::hypot(to[0] - from[0], to[1] - from[1], to[2] - from[2]);
}

/// Of one camera's picture, whose lens has this centre.
std::string size_from_cameras(const Options& options, const Point& centre) {
  const gst::Location location(options.cameras[0]);
  const std::string advice = ": give the size that the cameras were calibrated at with --size WxH";
  std::error_code unknown;
  if (is_other(location.local_path(), unknown)) {
    refuse("The rig has no image size, and a pipe can be read only once" + advice);
  }
  gst::Reader reader(location, location.camera_name(0),
                     gst::adopt(gst_caps_new_empty_simple("video/x-raw")).get());
  GstVideoInfo frame;
  gst_video_info_from_caps(&frame, gst_sample_get_caps(reader.peek().get()));
  if (options.cameras.size() == 1) {
    (centre.x / frame.width < centre.y / frame.height ? frame.width : frame.height) /= 2;
  }
  const auto is_central = [](double at, int side) { return std::abs(at / side - 0.5) < 0.15; };
  if (!is_central(centre.x, frame.width) || !is_central(centre.y, frame.height)) {
    refuse(
        "The rig has no image size, and its lens's centre is far from the middle of an image of " +
        size_text(frame.width, frame.height) + advice);
  }
  return size_text(frame.width, frame.height);
}

double unit_for(double baseline, stitch::Console& console) {
  const std::string stated =
      "The rig's baseline is " + number_text(std::round(baseline * 1000) / 1000) + ", with no unit";
  if (baseline < most_metres) {
    console.note(stated + ", and is taken as metres");
    return 1;
  }
  if (baseline < least_millimetres) {
    refuse(stated +
           ": give the metres for each unit, as in --unit 0.01 for centimetres, or the "
           "side of the chessboard's squares");
  }
  console.warn(stated + ", and is taken as millimetres. --unit 0.01 is for centimetres");
  return 0.001;
}

}  // namespace

Rig read_depth_rig(const Options& options, stitch::Console& console) {
  commands::RigFiles files = options.rig;
  if (files.size.empty()) {
    files.size = size_text(unstated_side, unstated_side);
    const Camera first = files.read().cameras.front();
    files.size = first.width == unstated_side ? size_from_cameras(options, first.lens.centre) : "";
  }
  Rig rig = files.read();
  if (files.hints.unit == 0) {
    // A file that states its unit takes no notice of the hint.
    files.hints.unit = 0.5;
    if (first_baseline(files.read()) != first_baseline(rig)) {
      files.hints.unit = unit_for(first_baseline(rig), console);
      rig = files.read();
    }
  }
  for (const std::string& warning : rig.warnings) console.warn(warning);
  return rig;
}

}  // namespace seamline::depth
