// Recordings of a clap for `seamline stitch`, and FFmpeg's verdict on what it makes of them.
#pragma once

#include <gst/app/gstappsrc.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "tests/elements/harness.h"
#include "tests/elements/pipeline.h"
#include "tests/elements/playback.h"

namespace seamline::test {

using Words = std::vector<std::string>;

inline Obstacle needs_ffmpeg_and_x264() {
  return needs({needs_program("ffmpeg"), needs_program("ffprobe"), needs_element("x264enc")});
}

/// Two fisheyes back to back. `more` goes into the second camera.
inline std::string sphere_rig(const std::string& more = "") {
  const std::string camera = R"({"size": [96, 96], "lens": {"model": "equidistant", "fov": 200})";
  return R"({"version": 1, "output": {"size": [192, 96], "fov": 360}, "cameras": [)" + camera +
         "}, " + camera + R"(, "rotation": {"yaw": 180})" + more + "}]}";
}

inline constexpr int clap_rate = 8000;

/// 1.6 s at 25 fps, which are dark and silent but for a flash and a click at `frame`.
inline std::string record_clap(const fs::path& file, int frame, bool sound) {
  Pipeline pipeline(
      std::string("appsrc name=video format=time max-bytes=0 "
                  "caps=video/x-raw,format=RGB,width=96,height=96,framerate=25/1 ! jpegenc ! "
                  "matroskamux name=m ! filesink name=file") +
      (sound ? " appsrc name=sound format=time max-bytes=0 "
               "caps=audio/x-raw,format=S16LE,layout=interleaved,channels=1,rate=8000 ! m.audio_0"
             : ""));
  pipeline.set("file", "location", file);
  pipeline.play();
  const auto feed = [&](const char* name, gsize bytes, gsize marked) {
    auto* source = GST_APP_SRC(pipeline.element(name));
    for (int n = 0; n < 40; ++n) {
      GstBuffer* buffer = gst_buffer_new_allocate(nullptr, bytes, nullptr);
      gst_buffer_memset(buffer, 0, 0, bytes);
      if (n == frame) gst_buffer_memset(buffer, 0, 0x70, marked);
      buffer->pts = n * (buffer->duration = GST_SECOND / 25);
      gst_app_src_push_buffer(source, buffer);
    }
    gst_app_src_end_of_stream(source);
  };
  feed("video", 96 * 96 * 3, 96 * 96 * 3);
  if (sound) feed("sound", 2 * clap_rate / 25, 8);
  pipeline.run();
  return file;
}

/// A folder with a rig and two recordings, of which the second has audio.
struct Shoot {
  Scratch folder;
  std::string rig = folder.write("rig.json", sphere_rig());
  Words cameras{record_clap(folder / "front ! \"0\" 100%.mkv", 20, false),
                record_clap(folder / "back.mkv", 20, true)};

  [[nodiscard]] Words command(const std::string& output) const {
    return Words{"seamline", "stitch", "--backend", backend(), "--rig", rig} + cameras +
           Words{"-o", folder / output};
  }

  Finished stitch(const std::string& output, const Words& options = {}) const {
    const Finished run = run_program(command(output) + options);
    fail_unless(run.status == 0, "%s", run.err.c_str());
    return run;
  }

  /// Every file's name and bytes.
  [[nodiscard]] std::map<fs::path, std::string> contents() const {
    std::map<fs::path, std::string> files;
    for (const auto& entry : fs::directory_iterator(folder / "")) {
      files[entry] = entry.is_regular_file() ? read_file(entry) : "";
    }
    return files;
  }

  void refuses(const Words& command, const std::string& reason) const {
    const auto before = contents();
    const Finished run = run_program(command);
    assert_contains(run.err, reason);
    fail_unless(run.status == 1, "%d: %s", run.status, run.err.c_str());
    fail_unless(contents() == before, "The folder changed with: %s", run.err.c_str());
  }
};

/// Both cameras must flash in this frame and no other, and the click must come with it.
inline void expect_clap_at(const fs::path& file, int frame) {
  const std::string pixels =
      judged({"ffmpeg", "-v", "error", "-copyts", "-i", file, "-vf",
              "fps=25:start_time=0,scale=1:1:flags=area,format=gray", "-f", "rawvideo", "-"});
  fail_unless(std::ssize(pixels) > frame);
  for (int n = 0; n < std::ssize(pixels); ++n) {
    fail_unless(std::abs(pixels[n] - (n == frame ? 0x70 : 0)) < 10, "Frame %d of %s is %d bright",
                n, file.c_str(), pixels[n]);
  }
  const std::vector<float> sound = sound_of(file, clap_rate);
  const double click = 1.0 * (std::ranges::max_element(sound) - sound.begin()) / clap_rate;
  fail_unless(std::abs(click - frame / 25.0) < 0.01, "%s clicks at %g s", file.c_str(), click);
}

}  // namespace seamline::test
