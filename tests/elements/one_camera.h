// `seamline stitch` with a rig whose output should equal its input, and FFmpeg to judge that.
#pragma once

#include "tests/elements/harness.h"

namespace seamline::test {

class OneCamera {
 public:
  using Arguments = std::vector<std::string>;

  static Obstacle obstacle() {
    return needs({needs_program("ffmpeg"), needs_program("ffprobe"), needs_element("x264enc"),
                  needs_element("x265enc"), needs_element("avdec_h265")});
  }

  /// What a program prints. It must succeed.
  static std::string output_of(Arguments command, const Arguments& more = {}) {
    command.insert(command.end(), more.begin(), more.end());
    const Finished run = run_program(command);
    fail_unless(run.status == 0, "%.2000s", run.err.c_str());
    return run.out;
  }

  /// The video's values of these fields, in ffprobe's order and between commas.
  static std::string probe(const fs::path& file, const std::string& fields) {
    const std::string text =
        output_of({"ffprobe", "-v", "error", "-select_streams", "v", "-show_entries",
                   "stream=" + fields, "-of", "csv=p=0", file});
    return text.substr(0, text.find_last_not_of(",\n", text.find('\n')) + 1);
  }

  /// The matrix, transfer and primaries that the container alone gives.
  static std::string container_labels(const fs::path& file) {
    return output_of({"ffprobe", "-v", "error", "-nofind_stream_info", "-show_entries",
                      "stream=color_space,color_transfer,color_primaries", "-of", "csv=p=0", file});
  }

  /// Five frames of 75% colour bars, which are RGB before `filters`.
  fs::path film(const std::string& name, const std::string& filters, Arguments coding) const {
    coding.push_back(folder / name);
    const char* bars =
        "pal75bars=s=320x180:r=25:d=0.2,format=gbrp,lutrgb=r='min(val,191)':"
        "g='min(val,191)':b='min(val,191)'";
    output_of({"ffmpeg", "-y", "-v", "error", "-filter_threads", "1", "-f", "lavfi", "-i", bars,
               "-vf", filters},
              coding);
    return folder / name;
  }

  /// Returns what the command says.
  std::string stitch(const fs::path& input, const std::string& output,
                     const Arguments& options = {}) const {
    Arguments command{"seamline", "stitch", "--backend", backend(), "--no-audio",
                      "--rig",    rig,      input,       "-o",      folder / output};
    command.insert(command.end(), options.begin(), options.end());
    const Finished run = run_program(command);
    fail_unless(run.status == 0, "%.2000s", run.err.c_str());
    return run.err;
  }

  Scratch folder;
  fs::path rig = folder.write("one.pto", "p f0 w320 h180 v90\ni w320 h180 f0 v90 y0 p0 r0\n");
};

}  // namespace seamline::test
