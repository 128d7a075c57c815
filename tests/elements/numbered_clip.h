// Clips whose frames show their numbers, and what stitchsrc and FFmpeg each read in them.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tests/elements/pipeline.h"
#include "tests/support/surroundings.h"

namespace seamline::test {

/// One camera, whose panorama is its own picture.
extern const char* const clip_rig;

/// FFmpeg, and the decoders that GStreamer has from it.
Obstacle needs_clips();

/// Runs FFmpeg with the options, split at their spaces, and then the file. An option `INPUT` stands
/// for `input`. Returns the file.
fs::path run_ffmpeg(const std::string& options, const fs::path& output, const fs::path& input = {});

/// FFmpeg's options for a ClipRecipe.
inline const std::string quick_h264 = "-c:v libx264 -preset ultrafast -crf 8 -bf 2 ";
inline const std::string h264_420 = quick_h264 + "-pix_fmt yuv420p ";
inline const std::string quick_h265 =
    "-c:v libx265 -preset ultrafast -crf 8 -x265-params log-level=none:vui-timing-info=0 ";

struct ClipRecipe {
  std::string options;  ///< FFmpeg's, for the output.
  std::string rate = "30";
  int frames = 30;
  /// Of silence with a beep after 0.4 s. With 0 there is no sound.
  double sound_seconds = 0;
  double picture_delay = 0;
  double sound_delay = 0;
};

/// The upper half of each frame has its number, and the lower half patches of colour.
fs::path write_clip(const fs::path& file, const ClipRecipe& recipe);

struct ClipFrame {
  double time;
  int number;
  std::array<int, 30> colours;  ///< Red, green and blue of each patch.
};

struct Reading {
  std::vector<ClipFrame> frames;
  std::vector<std::int16_t> sound;  ///< Mono, at 8 kHz.
  double sound_start = 0;
  double sound_seconds = 0;
  std::optional<double> beep;  ///< Its time.
  /// These three only from stitchsrc.
  double rate = 0;
  GstVideoInfo decoded{};  ///< As the stitcher gets the frames.
  std::string warnings;

  [[nodiscard]] std::vector<int> numbers() const;
};

/// The numbers of so many frames in a row.
std::vector<int> counted(int first, int count);

/// Gives the pipeline's stitchsrc, named `s`, the clips' rig and this camera.
void set_clip(const Pipeline& pipeline, const std::string& location);

/// Opens a file with stitchsrc, for RGBA frames from the appsink `out`.
struct ClipPipeline : Pipeline {
  /// `more` goes on with the description.
  explicit ClipPipeline(const std::string& location, const std::string& more = "");
};

ClipFrame frame_in(const Sample& rgba);

Reading read_with_ffmpeg(const fs::path& file);
Reading read_with_stitchsrc(const std::string& location);

/// How our reading differs from FFmpeg's: in frames, their times, colours, or sound. Empty if it
/// does not.
std::string difference(const Reading& ours, const Reading& judge);

/// Fails the test unless the two read the file alike. Returns our reading.
Reading expect_read_as_by_ffmpeg(const fs::path& file);

}  // namespace seamline::test
