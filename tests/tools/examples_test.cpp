// The streaming recipes and the apps in examples/, as users run them. FFmpeg reads back what they
// publish or write, and it is compared with the test scene itself.
#include <algorithm>
#include <csignal>
#include <fstream>

#include "tests/elements/harness.h"
#include "tests/elements/media_server.h"
#include "tests/elements/mock_hardware.h"
#include "tests/elements/stitching.h"
#include "tests/support/python.h"
#include "tests/tools/shoot.h"

namespace seamline::test {
namespace {

using Command = std::vector<std::string>;
using Also = MediaServer::Also;

/// In dB. A missing camera, or a view that is a degree off, scores far less.
constexpr double same_picture = 26;

Command example(const std::string& name, Command arguments) {
  arguments.insert(arguments.begin(), source_path("examples/" + name));
  return arguments;
}

fs::path built_example(const std::string& name) { return build_path("examples/" + name); }

Obstacle needs_streaming() {
  return needs({needs_source(), needs_program("gst-launch-1.0"), needs_program("gst-inspect-1.0"),
                needs_program("ffmpeg"), needs_element("x264enc")});
}

Obstacle needs_network_cameras() {
  return needs({needs_streaming(), needs_mediamtx(), needs_h264_decoder(), needs_element("rtspsrc"),
                needs_element("avenc_aac"), needs_element("srtsink"), needs_element("rtmp2sink")});
}

/// What an input of the rig sees of the test scene, or with -1 its ideal panorama.
Sample scene_through(const std::string& rig, int input) {
  Pipeline pipeline("rigtestsrc scene=still num-buffers=1 camera=" + std::to_string(input) +
                    " ! video/x-raw,format=RGBA ! appsink name=out");
  set_rig_everywhere(pipeline, rig);
  return pipeline.pull();
}

/// Writes what an input sees as ten frames a second of Motion JPEG, with no sound.
fs::path record_input(const fs::path& path, const std::string& rig, int input, int frames) {
  Pipeline pipeline("rigtestsrc scene=still num-buffers=1 camera=" + std::to_string(input) +
                    " ! video/x-raw,format=I420,colorimetry=1:4:0:0 ! imagefreeze num-buffers=" +
                    std::to_string(frames) +
                    " ! video/x-raw,framerate=10/1 ! jpegenc quality=95 ! matroskamux"
                    " ! filesink name=file");
  set_rig_everywhere(pipeline, rig);
  pipeline.set("file", "location", path);
  pipeline.run();
  return path;
}

/// FFmpeg, playing a file or a stream into raw files.
class Audience {
 public:
  /// The frames must have the size of `like`.
  Audience(const std::string& source, const Sample& like, bool with_sound)
      : caps_(gst_video_info_to_caps(&like.info())),
        frame_bytes_(like.plane().size()),
        frames_(scratch_.write("frames", ""), std::ios::binary) {
    Command command{"ffmpeg", "-y", "-v", "error"};
    if (source.starts_with("rtsp:")) {
      command.insert(command.end(), {"-analyzeduration", "300000", "-rtsp_transport", "tcp"});
    }
    command.insert(command.end(), {"-i", source, "-vf", "fps=10,format=rgba", "-f", "rawvideo",
                                   "-flush_packets", "1", scratch_ / "frames"});
    if (with_sound) {
      command.insert(command.end(),
                     {"-f", "s8", "-flush_packets", "1", scratch_.write("sound", "")});
    }
    ffmpeg_ = std::make_unique<Process>(command, scratch_ / "log");
  }

  /// Nothing at the end.
  std::optional<Sample> next() {
    while (true) {
      const bool ended = ffmpeg_->status().has_value();
      if (fs::file_size(scratch_ / "frames") >= (seen_ + 1) * frame_bytes_) break;
      if (ended) return std::nullopt;
      g_usleep(20000);
    }
    ++seen_;
    std::vector<char> bytes(frame_bytes_);
    frames_.read(bytes.data(), std::ssize(bytes));
    const auto buffer = adopt(gst_buffer_new_memdup(bytes.data(), bytes.size()));
    return Sample(gst_sample_new(buffer.get(), caps_.get(), nullptr, nullptr));
  }

  /// Watches for up to a minute of the stream.
  template <class Wanted>
  Sample watch_for(const char* what, Wanted wanted) {
    for (int i = 0; i < 600; ++i) {
      std::optional<Sample> frame = next();
      if (!frame) break;
      if (wanted(*frame)) return std::move(*frame);
    }
    throw std::runtime_error(std::string("the stream lacks ") + what + '\n' + ffmpeg_->output());
  }

  void watch_for(const Sample& picture) {
    watch_for("the picture",
              [&](const Sample& frame) { return rgba_psnr(frame, picture) > same_picture; });
  }

  void listen_for_the_tone() {
    watch_for("the sound", [&](const Sample&) {
      const auto loud = [](char sample) { return static_cast<signed char>(sample) > 6; };
      return std::ranges::count_if(read_file(scratch_ / "sound"), loud) > 1000;
    });
  }

  /// Of the whole stream.
  std::size_t count_frames() {
    while (next()) continue;
    return seen_;
  }

 private:
  Scratch scratch_;
  Owned<GstCaps> caps_;
  std::size_t frame_bytes_;
  std::size_t seen_ = 0;
  std::ifstream frames_;
  std::unique_ptr<Process> ffmpeg_;
};

/// An example that runs beside the test.
class Show {
 public:
  explicit Show(const Command& command) : process(command, scratch_ / "log") {}

  template <class Done>
  void wait_for(const char* what, Done done) {
    // A recipe's last words may come just after its end.
    for (int i = 0; !done(); i += process.status() ? 10 : 1) {
      fail_unless(i < 1800, "no %s\n%.3000s", what, process.output().c_str());
      g_usleep(50000);
    }
  }
  void wait_for_words(const char* words) {
    wait_for(words, [&] { return process.output().find(words) != std::string::npos; });
  }

  /// Returns its status. All the tests' passwords and keys have the word "secret" in them.
  int finish() {
    wait_for("end", [&] { return process.status().has_value(); });
    const std::string output = process.output();
    for (const char* word : {"secret", "CRITICAL", "-WARNING **", "live.py:", "Traceback"}) {
      fail_if(output.find(word) != std::string::npos, "%.3000s", output.c_str());
    }
    return process.status().value_or(-1);
  }
  void expect_success() { fail_unless(finish() == 0, "%.3000s", process.output().c_str()); }

  void press_ctrl_c() {
    fail_if(process.status().has_value(), "%.3000s", process.output().c_str());
    process.send(SIGINT);
    expect_success();
  }

 private:
  Scratch scratch_;

 public:
  Process process;
};

void expect_refusal(const Command& command, const char* words) {
  Show show(command);
  show.wait_for_words(words);
  fail_if(show.finish() == 0);
}

/// Two RTSP cameras that film the test scene, and a server to publish to.
class Pitch {
 public:
  explicit Pitch(Also also) : server(also), also_(also) {
    server.start_and_wait();
    for (int input = 0; input < 2; ++input) {
      const std::string name = "cam" + std::to_string(input);
      const std::string clip = record_input(scratch_ / name, two_camera_rig, input, 1);
      cameras.push_back(
          server.camera(name, "movie=" + clip + ",loop=-1:1,setpts=N/10/TB,format=yuv420p", 10));
    }
  }

  /// The rig and the cameras, and then `last`.
  [[nodiscard]] Command arguments(const std::string& last) const {
    return {rig_, server.rtsp_uri("cam0", "viewer:secret@"),
            server.rtsp_uri("cam1", "viewer:secret@"), last};
  }
  [[nodiscard]] std::string destination() const {
    return also_ == Also::srt
               ? "srt://" + server.other_address() + "?streamid=#!::m=publish,r=live/secret-key"
               : "rtmp://" + server.other_address() + "/live/secret-key";
  }
  /// Waits until the example publishes, and returns where that can be watched.
  [[nodiscard]] std::string on_air(Show& show) const {
    show.wait_for("stream", [&] { return server.publications("live/secret-key") > 0; });
    return server.rtsp_uri("live/secret-key", "viewer:secret@");
  }

  MediaServer server;
  std::vector<std::unique_ptr<Process>> cameras;

 private:
  Also also_;
  Scratch scratch_;
  fs::path rig_ = scratch_.write("the \"pitch\" ! rig.pto", two_camera_rig);
};

void check_sports_rig(Also also) {
  const Pitch pitch(also);
  Show show(example("sports-rig", pitch.arguments(pitch.destination())));
  const Sample ideal = scene_through(two_camera_rig, -1);
  Audience audience(pitch.on_air(show), ideal, true);
  audience.watch_for(ideal);
  audience.listen_for_the_tone();
  show.press_ctrl_c();
}

PLAIN_TEST(stream_recipes, sports_rig_over_srt, needs_network_cameras()) {
  check_sports_rig(Also::srt);
}

PLAIN_TEST(stream_recipes, sports_rig_over_rtmp_past_a_broken_encoder, needs_network_cameras()) {
  const MockHardware mocks("nvenc-1.22", "current");
  check_sports_rig(Also::rtmp);
}

PLAIN_TEST(stream_recipes, hls_of_cameras, needs_network_cameras(), needs_element("hlssink")) {
  const Pitch pitch(Also::nothing);
  const Scratch scratch;
  const fs::path playlist = scratch / "www/live.m3u8";
  Show show(example("hls", pitch.arguments(playlist.parent_path())));
  show.wait_for_words("Ctrl-C");
  // The second camera may have missed the first segment.
  show.wait_for("segments", [&] { return fs::exists(scratch / "www/segment00002.ts"); });
  fail_if(read_file(playlist).find("#EXT-X-ENDLIST") != std::string::npos);
  show.press_ctrl_c();
  assert_contains(read_file(playlist), "#EXT-X-ENDLIST");
  const Sample ideal = scene_through(two_camera_rig, -1);
  Audience(playlist, ideal, false).watch_for(ideal);
}

PLAIN_TEST(stream_recipes, hls_of_recordings, needs_streaming(), needs_element("hlssink")) {
  Scratch scratch;
  const fs::path folder = scratch / "100%d \"www\" ! here";
  Show(example("hls", {scratch.write("rig.pto", two_camera_rig),
                       record_input(scratch / "it's \"left\", <1>.mkv", two_camera_rig, 0, 30),
                       record_input(scratch / "right ! #2.mkv", two_camera_rig, 1, 30), folder}))
      .expect_success();
  const Sample ideal = scene_through(two_camera_rig, -1);
  Audience audience(folder / "live.m3u8", ideal, false);
  audience.watch_for(ideal);
  fail_unless_equals_int(audience.count_frames(), 30);
}

PLAIN_TEST(stream_recipes, dual_fisheye, needs_streaming()) {
  const Scratch scratch;
  const std::string rig = source_path("examples/dual-fisheye.json");
  const Command command = example(
      "dual-fisheye",
      {rig, record_input(scratch / "360.mkv", read_file(rig), 0, 2), scratch / "a \"sphere\".mp4"});
  Show(command).expect_success();
  expect_refusal(command, "exists");
  const Sample ideal = scene_through(read_file(rig), -1);
  Audience(command.back(), ideal, false).watch_for(ideal);
}

PLAIN_TEST(stream_recipes, usb_cameras, needs_streaming()) {
  Scratch scratch;
  const fs::path video = scratch / "desk ! 1.mp4";
  Show show(example("usb-cameras",
                    {scratch.write("a rig.pto", two_camera_rig), "test", "test-raw", video}));
  const Sample ideal = scene_through(two_camera_rig, -1);
  // The second camera may miss the first fragments.
  show.wait_for("panorama", [&] {
    if (!fs::exists(video) || read_file(video).find("moof") == std::string::npos) return false;
    Audience so_far(video, ideal, false);
    while (const std::optional<Sample> frame = so_far.next()) {
      if (rgba_psnr(*frame, ideal) > same_picture) return true;
    }
    return false;
  });
  show.press_ctrl_c();
  Audience(video, ideal, false).watch_for(ideal);
}

PLAIN_TEST(stream_recipes, a_sinks_complaint_holds_no_key, needs_streaming()) {
  Scratch scratch;
  // It stands for a sink or a server that quotes what it was given.
  fs::permissions(scratch.write("gst-launch-1.0", "#!/bin/sh\necho \"ERROR: $*\"\n"),
                  fs::perms::owner_all);
  g_setenv("PATH", ((scratch / ":").string() + g_getenv("PATH")).c_str(), TRUE);
  const auto publish = [rig = scratch.write("rig.pto", two_camera_rig)](const char* destination) {
    return example("usb-cameras", {rig, "test", destination});
  };
  for (const auto& [destination, shown] :
       {std::pair("rtmp://me:my secret@host/app/secret-key?token=secret'2",
                  "location=rtmp://host\n"),
        std::pair("srt://[::1]:9000?passphrase=\"secret\" ! fakesink", "uri=srt://[::1]:9000\n")}) {
    Show show(publish(destination));
    show.wait_for_words(shown);
    show.expect_success();
  }
  for (const char* destination : {"rtmp://host/secret", "rtmp://host:70000/app/secret",
                                  "srt://host?passphrase=secret", "ftp://me:secret@host/"}) {
    expect_refusal(publish(destination), "The destination must be ");
  }
}

PLAIN_TEST(stream_recipes, mistakes_are_named, needs_streaming(), needs_element("v4l2src")) {
  Scratch scratch;
  const std::string rig = scratch.write("rig.pto", two_camera_rig);
  const std::string clip = record_input(scratch / "clip.mkv", two_camera_rig, 0, 1);
  const std::string out = scratch / "out.mp4";
  expect_refusal(example("sports-rig", {rig, clip, out}), "usage: ");
  expect_refusal(example("sports-rig", {rig, clip, scratch / "absent", out}), "Cannot read");
  expect_refusal(example("sports-rig", {rig, clip, "rtsp:/host/user=me&password=secret", out}),
                 "mistyped URI");
  expect_refusal(example("sports-rig", {scratch.write("no rig", "words"), clip, clip, out}),
                 "no rig");
  expect_refusal(example("usb-cameras", {rig, "test", clip, out}), "There is no camera at");
  expect_refusal(example("usb-cameras", {rig, "test", "/dev/null", out}), "'/dev/null'");
}

void check_live_app(const std::string& program, Also also) {
  Pitch pitch(also);
  const auto command = [&](const std::string& destination) {
    Command words = pitch.arguments(destination);
    words.insert(words.begin(), {program, "--size", "256x144"});
    return words;
  };
  Show show(command(pitch.destination()));
  show.wait_for_words("| camera 0 live, skew ");
  show.wait_for_words("| camera 1 live, skew ");

  const auto view = [](const std::string& angles) {
    return scene_through("p f2 w8 h4 v360\ni w256 h144 f0 " + angles + '\n', 0);
  };
  const Sample pointed = view("y25 p-4 v80");
  Audience audience(pitch.on_air(show), pointed, true);
  audience.listen_for_the_tone();
  // The pan lingers at each end.
  const Sample left = view("y-30 v70");
  const Sample right = view("y30 v70");
  audience.watch_for("an end of the pan", [&](const Sample& frame) {
    return std::max(rgba_psnr(frame, left), rgba_psnr(frame, right)) > same_picture;
  });
  audience.watch_for("the way back", [&](const Sample& frame) {
    return std::max(rgba_psnr(frame, left), rgba_psnr(frame, right)) < 22;
  });
  show.process.type("to the left\n25 -4 80\n");
  audience.watch_for(pointed);
  show.wait_for_words("Type a yaw");
  show.wait_for_words("yaw 25 |");

  pitch.cameras[1].reset();
  show.wait_for_words("| camera 1 lost");
  show.wait_for_words("Warning: Camera 1 (rtsp://127.0.0.1:");
  show.press_ctrl_c();
  expect_refusal(command("other://me:secret@" + pitch.server.other_address()), "must be like");
}

PLAIN_TEST(example_apps, live_over_srt, needs_network_cameras()) {
  check_live_app(built_example("live"), Also::srt);
}

PLAIN_TEST(example_apps, live_over_rtmp_past_a_broken_encoder, needs_network_cameras()) {
  const MockHardware mocks("nvenc-1.22", "current");
  check_live_app(built_example("live"), Also::rtmp);
}

PLAIN_TEST(example_apps, python_over_srt, needs_python_bindings(), needs_network_cameras()) {
  check_live_app(source_path("examples/live.py"), Also::srt);
}

PLAIN_TEST(example_apps, python_over_rtmp_past_a_broken_encoder, needs_python_bindings(),
           needs_network_cameras()) {
  const MockHardware mocks("nvenc-1.22", "current");
  check_live_app(source_path("examples/live.py"), Also::rtmp);
}

PLAIN_TEST(example_apps, python_with_a_detector_films_real_play, needs_python_bindings(),
           needs_ffmpeg_and_x264(), needs_data()) {
  Scratch folder;
  run_program({"ffmpeg", "-ss", "4", "-i", data_path("sport/five-a-side.mp4"), "-frames:v", "6",
               "-s", "640x360", folder / "in.mp4"});
  const Finished run = run_program(
      {source_path("examples/detector.py"), "--size", "320x180", data_path("sport/yolox_nano.onnx"),
       folder.write("rig.pto", "p f2 w360 h180 v360\ni w640 h360 f3 v115 p-27\n"),
       folder / "in.mp4", folder / "out.mp4"});
  fail_unless(run.status == 0 && run.err.find("Traceback") == std::string::npos, "%s",
              run.err.c_str());
  fail_unless_equals_int(decode_video(folder / "out.mp4").size(), 6);
}

CUDA_TEST(example_apps, own_buffers_are_stitched) {
  const Scratch scratch;
  const Finished run = run_program({built_example("own-buffers"), scratch / "out.ppm"});
  fail_unless(run.status == 0, "%s%s", run.out.c_str(), run.err.c_str());
  assert_contains(run.out, "The panorama is right.");
  const std::string header = "P6\n1080 240\n255\n";
  const std::string picture = read_file(scratch / "out.ppm");
  fail_unless(picture.starts_with(header));
  fail_unless_equals_int(picture.size() - header.size(), 3 * 1080 * 240);
}

PLAIN_TEST(example_apps, own_buffers_says_when_there_is_no_gpu,
           fs::exists(built_example("own-buffers")) ? "" : "this build has no CUDA back end") {
  const Finished run =
      run_program({"env", "CUDA_VISIBLE_DEVICES=-1", built_example("own-buffers")});
  fail_unless_equals_int(run.status, 1);
  assert_contains(run.err, "This example needs an NVIDIA GPU: ");
}

}  // namespace
}  // namespace seamline::test
