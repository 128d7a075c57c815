// `seamline stitch` records a network camera into each container, and is ended in each way.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <list>

#include "gst/input/wiring.h"
#include "tests/elements/harness.h"
#include "tests/elements/media_server.h"
#include "tests/elements/pipeline.h"
#include "tests/elements/playback.h"
#include "tools/output/elements.h"
#include "tools/stitch/stitch.h"

namespace seamline::test {
namespace {

/// One camera that shows a whole sphere, and a command for each container that records it.
class Broadcast {
 public:
  static constexpr int fps = 10;

  struct Take {
    Take(const std::vector<std::string>& command, fs::path output)
        : file(std::move(output)), process(command, file.string() + ".log") {}

    void wait_until(const std::function<bool()>& condition) {
      while (!condition()) {
        fail_if(process.status() && !condition(), "%s", process.output().c_str());
        g_usleep(10000);
      }
    }

    int wait_for_status() {
      while (!process.status()) g_usleep(10000);
      return process.status().value_or(-1);
    }

    fs::path file;
    Process process;
  };

  /// `kibibytes` is the size at which the disk is full.
  void start(const std::string& kibibytes = "unlimited", const std::string& seconds = "100") {
    use_software_decoders();
    const fs::path rig = folder.write("rig.pto", "p f2 w128 h64 v360\ni w128 h64 f4 v360\n");
    for (const std::string name : {"take.mp4", "take.mov", "take.mkv", "take.webm"}) {
      const std::string port = free_port();
      g_signal_emit_by_name(camera_.element("out"), "add", "127.0.0.1", std::stoi(port));
      std::vector<std::string> command{"bash",
                                       "-c",
                                       R"(ulimit -f "$0" && exec "$@")",
                                       kibibytes,
                                       "seamline",
                                       "stitch",
                                       "--backend",
                                       backend(),
                                       "--rig",
                                       rig,
                                       "udp://127.0.0.1:" + port,
                                       "--fps",
                                       std::to_string(fps),
                                       "--duration",
                                       seconds,
                                       "-o",
                                       folder / name};
      if (name == "take.mkv") command.insert(command.end(), further.begin(), further.end());
      takes.emplace_back(command, folder / name);
    }
    numbers.paint_output_of(camera_.element("picture"));
    camera_.play();
  }

  /// Returns once each file has been there for this long.
  void record(int seconds) {
    for (Take& take : takes) take.wait_until([&] { return exists(take.file); });
    const int end = numbers.count() + seconds * fps;
    while (numbers.count() < end) g_usleep(10000);
  }

  /// The file must be a sphere that has audio for its pictures. Returns their numbers.
  static std::vector<int> play(const fs::path& file) {
    const std::vector<int> frames = FrameNumbers::read(file);
    fail_unless(!frames.empty() && std::ranges::is_sorted(frames), "%s", file.c_str());
    assert_contains(probed(file), sphere_side_data);
    const std::vector<float> sound = sound_of(file, 8000);
    const double heard = static_cast<double>(sound.size()) / 8000;
    fail_unless(heard > 1.0 * std::ssize(frames) / fps - 0.5 && std::ranges::max(sound) > 0.3,
                "%s has %g s of sound for %zu frames", file.c_str(), heard, frames.size());
    return frames;
  }

  Scratch folder;
  std::vector<std::string> further;  ///< More options for one of the commands.
  FrameNumbers numbers;
  std::list<Take> takes;

 private:
  static std::string free_port() {
    Pipeline listener("udpsrc name=in address=127.0.0.1 port=0 reuse=false ! fakesink async=false");
    listener.play();
    return listener.property("in", "port");
  }

  Pipeline camera_{std::string("videotestsrc name=picture is-live=true ! ") + FrameNumbers::caps +
                   ",framerate=10/1 ! x264enc tune=zerolatency key-int-max=5 threads=1 ! "
                   "mpegtsmux name=mux alignment=7 ! multiudpsink name=out sync=false async=false "
                   "audiotestsrc is-live=true ! audio/x-raw,rate=48000 ! avenc_aac ! mux."};
};

void expect_signal_keeps_recording(int signal, int status) {
  Broadcast broadcast;
  const fs::path also = broadcast.folder / "also.mp4";
  broadcast.further = {"--also", "-o", also, "--fps", std::to_string(Broadcast::fps)};
  broadcast.start();
  broadcast.record(3);
  const int filmed = broadcast.numbers.count();
  for (const Broadcast::Take& take : broadcast.takes) take.process.send(signal);
  for (Broadcast::Take& take : broadcast.takes) {
    fail_unless(take.wait_for_status() == status, "%s", take.process.output().c_str());
    const std::vector<int> frames = Broadcast::play(take.file);
    fail_unless(
        std::ssize(frames) >= 2 * Broadcast::fps && frames.back() >= filmed - 2 * Broadcast::fps,
        "%s has %zu frames, up to number %d of %d", take.file.c_str(), frames.size(), frames.back(),
        filmed);
    fail_unless(take.process.output().find("CRITICAL") == std::string::npos);
    if (status == 0) assert_contains(take.process.output(), "Wrote " + take.file.string());
  }
  fail_unless(Broadcast::play(also).back() >= filmed - 2 * Broadcast::fps);
}

PLAIN_TEST(live_recording, ctrl_c_finishes_it, needs_recording_tools()) {
  expect_signal_keeps_recording(SIGINT, 0);
}

PLAIN_TEST(live_recording, sigterm_finishes_it, needs_recording_tools()) {
  expect_signal_keeps_recording(SIGTERM, 0);
}

PLAIN_TEST(live_recording, sigkill_costs_less_than_two_seconds, needs_recording_tools()) {
  expect_signal_keeps_recording(SIGKILL, 128 + SIGKILL);
}

PLAIN_TEST(live_recording, a_full_disk_keeps_what_fitted, needs_recording_tools()) {
  Broadcast broadcast;
  broadcast.start("48");
  for (Broadcast::Take& take : broadcast.takes) {
    fail_unless(take.wait_for_status() == 1, "%s", take.process.output().c_str());
    assert_contains(
        take.process.output(),
        "cannot be written: File too large. What was stitched is kept in " + take.file.string());
    // Only the fragment or frame that did not fit is missing.
    fail_unless(file_size(take.file) > 36 << 10, "%s", take.file.c_str());
    fail_unless(std::ssize(Broadcast::play(take.file)) >= Broadcast::fps);
  }
}

PLAIN_TEST(live_recording, it_replaces_no_earlier_recording, needs_recording_tools()) {
  Broadcast broadcast;
  std::vector<fs::path> earlier;
  for (const std::string extension : {".mp4", ".mov", ".mkv", ".webm"}) {
    earlier.push_back(broadcast.folder.write("take" + extension, "earlier"));
    earlier.push_back(broadcast.folder.write("take-2" + extension, "earlier"));
  }
  broadcast.start("unlimited", "1.5");
  for (Broadcast::Take& take : broadcast.takes) {
    fail_unless(take.wait_for_status() == 0, "%s", take.process.output().c_str());
    const std::string name = broadcast.folder / ("take-3" + take.file.extension().string());
    assert_contains(take.process.output(), "is there already, so this recording is " + name);
    assert_contains(take.process.output(), "Wrote " + name + " (128x64, ");
    const std::size_t frames = Broadcast::play(name).size();
    const std::string dropped = std::to_string(15 - frames) + " of 15 frames were dropped";
    if (frames != 15) assert_contains(take.process.output(), dropped);
  }
  for (const fs::path& file : earlier) assert_text(read_file(file), "earlier");
}

/// A camera whose thread asks GLib for too much memory after 20 frames. Returns the stitchmask.
GstElement* add_greedy_camera(GstBin* pipeline) {
  GstElement* camera = output::add_described(pipeline, "videotestsrc is-live=true");
  GstElement* stitch = output::add_described(pipeline, "stitchmask");
  const auto caps = adopt(gst_caps_from_string(FrameNumbers::caps));
  gst_element_link_pads_filtered(camera, "src", stitch, "sink_0", caps.get());
  const auto allocate = [](GstPad*, GstPadProbeInfo* info, gpointer) {
    if (GST_BUFFER_OFFSET(info->data) == 20) g_free(g_malloc(G_MAXSSIZE));
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(gst::static_pad(camera, "src"), GST_PAD_PROBE_TYPE_BUFFER, allocate, nullptr,
                    nullptr);
  return stitch;
}

PLAIN_TEST(live_recording, running_out_of_memory_keeps_it, needs_recording_tools()) {
  Scratch folder;
  const stitch::Options options{
      .rig = folder.write("rig.pto", "p f0 w128 h64 v90\ni w128 h64 f0 v90\n"),
      .outputs = {{.file = folder / "take.mp4", .properties = {"backend=cpu"}}},
      .quiet = true,
      .add_cameras = add_greedy_camera};
  const pid_t child = fork();
  if (child == 0) {
    dup2(creat((folder / "log").c_str(), 0600), STDERR_FILENO);
    _exit(stitch::run(options));
  }
  int status = 0;
  waitpid(child, &status, 0);
  assert_contains(read_file(folder / "log"),
                  "out of memory. What was stitched is kept in " + options.outputs[0].file + '\n');
  fail_unless(WIFEXITED(status) && WEXITSTATUS(status) == 1);
  fail_unless(FrameNumbers::read(options.outputs[0].file).size() >= 10);
}

}  // namespace
}  // namespace seamline::test
