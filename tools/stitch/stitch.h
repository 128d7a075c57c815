// `seamline stitch`: cameras in, finished files out.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <string>
#include <vector>

namespace seamline::stitch {

/// One file, and the view that it shows.
struct OutputOptions {
  std::string file;
  std::string size;     ///< "3840x1920", a width alone, or empty for the natural size.
  std::string fps;      ///< "30", "30000/1001", or empty for the fastest camera's.
  std::string encoder;  ///< An element's name or a codec's; empty for the best.
  int quality = 85;     ///< 1 to 100.
  int bits = 0;         ///< 8, 10 or 16; 0 is the usual.
  std::string bitrate;  ///< "40M" or "800k". It takes the place of the quality.
  /// "name=value" for this view, or else for stitchmask; "sink_1::name=value" for a pad; or
  /// "encoder::name=value".
  std::vector<std::string> properties;
  bool follow = false;     ///< A flat 16:9 view, which follows the play unless it has a path.
  std::string path;        ///< A CSV file of the view's moves to follow.
  std::string saved_path;  ///< One to write.
  std::vector<std::string> teams;   ///< Two names for a scoreboard, or none.
  std::vector<std::string> scores;  ///< Such as "12:03=1-0".
  std::vector<std::string> clock;   ///< Such as "0:35=0:00" or "48:10=stop".
};

struct Options {
  std::string rig;                   ///< If empty, the cameras are calibrated.
  std::vector<std::string> cameras;  ///< A path or a URI for each of the rig's inputs.
  std::vector<OutputOptions> outputs = std::vector<OutputOptions>(1);
  double start = 0;    ///< Seconds of the recordings to leave out.
  double seconds = 0;  ///< To stop after; 0 is at the end.
  int audio_camera = 0;
  bool no_audio = false;
  bool sync = false;      ///< Finds the recordings' offsets from their sound.
  std::string stabilize;  ///< "smooth", "lock", or empty.
  bool horizon_lock = false;
  bool keep_location = false;
  bool quiet = false;
  /// In place of `cameras`: adds some and a stitchmask, which it returns, to a pipeline.
  std::function<GstElement*(GstBin*)> add_cameras;
  bool added_cameras_are_live = true;
};

/// Returns the exit status: 0, or 128 plus the signal that cut recordings short. Throws an error,
/// which names any file that was kept.
int run(Options options);

}  // namespace seamline::stitch
