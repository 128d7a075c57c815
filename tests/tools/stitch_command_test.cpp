// `seamline stitch`, as a user runs it. FFmpeg judges its files.
#include <fcntl.h>
#include <gst/app/gstappsrc.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <map>
#include <numeric>

#include "gst/input/location.h"
#include "tests/elements/harness.h"
#include "tests/elements/media_server.h"
#include "tests/elements/playback.h"
#include "tests/elements/stitching.h"
#include "tests/tools/shoot.h"

namespace seamline::test {
namespace {

PLAIN_TEST(stitch_command, the_theta_becomes_a_sphere_with_its_sound, needs_data(),
           needs_ffmpeg_and_x264(), needs_element("avdec_h264"), needs_element("avdec_aac")) {
  const Scratch scratch;
  const fs::path source = data_path("rigs/theta-s-park/dual.mp4");
  const Finished run = run_program({"seamline", "stitch", "--rig", source.parent_path() / "rig.pto",
                                    source, "--size", "512", "-o", scratch / "out.mp4"});
  fail_unless(run.status == 0, "%s", run.err.c_str());
  const std::string streams = probed(scratch / "out.mp4");
  assert_contains(streams, sphere_side_data);
  assert_contains(streams, "width=512\nheight=256\n");
  assert_contains(streams, "nb_read_frames=60\n");

  // Only the video itself says that it is full range. Read as limited, its shadows are 14 darker.
  const auto brightness = [](const fs::path& file) {
    return judged({"ffmpeg", "-v", "error", "-i", file, "-frames", "1", "-vf",
                   "format=rgb24,crop=iw:ih/2:0:ih/2,scale=1:1:flags=area,format=gray", "-f",
                   "rawvideo", "-"})[0];
  };
  fail_unless(std::abs(brightness(scratch / "out.mp4") -
                       brightness(source.parent_path() / "hugin.jpg")) < 5);

  constexpr int rate = 16000;
  constexpr int reach = rate / 10;
  const std::vector<float> before = sound_of(source, rate);
  const std::vector<float> after = sound_of(scratch / "out.mp4", rate);
  const int count = static_cast<int>(std::min(before.size(), after.size()));
  fail_unless(count > 1.85 * rate);
  const auto product = [&](const std::vector<float>& a, const std::vector<float>& b, int lag) {
    return std::inner_product(&a[reach], &a[count - reach], &b[reach + lag], 0.0);
  };
  std::pair<double, int> best;
  for (int lag = -reach; lag < reach; ++lag)
    best = std::max(best, {product(before, after, lag), lag});
  const double likeness =
      best.first / std::sqrt(product(before, before, 0) * product(after, after, 0));
  const double late = 1000.0 * best.second / rate;
  std::cout << "figure: theta-s-park's sound is " << late << " ms late, with a correlation of "
            << likeness << '\n'
            << std::flush;
  fail_unless(likeness > 0.9 && std::abs(late) < 1000 / 29.97);
}

PLAIN_TEST(stitch_command, each_container_is_a_sphere_with_sound_in_time, needs_ffmpeg_and_x264(),
           needs_element("vp9enc"), needs_element("opusenc")) {
  const Shoot shoot;
  for (const char* name : {"out.mp4", "out.MOV", "out.mkv", "out.webm"}) {
    shoot.stitch(name, {"--audio-camera", "1"});
    assert_contains(probed(shoot.folder / name), sphere_side_data);
    expect_clap_at(shoot.folder / name, 20);
  }

  // With V2 out of the way, FFmpeg reads V1.
  std::string movie = read_file(shoot.folder / "out.mp4");
  std::ofstream(shoot.folder / "v1.mp4") << movie.replace(movie.rfind("sv3d"), 4, "free");
  assert_contains(probed(shoot.folder / "v1.mp4"), sphere_side_data);
}

PLAIN_TEST(stitch_command, h265_is_a_sphere_with_sound_in_time, needs_ffmpeg_and_x264(),
           needs_element("x265enc")) {
  const Shoot shoot;
  shoot.stitch("out.mp4", {"--audio-camera", "1", "--encoder", "h265"});
  const std::string streams = probed(shoot.folder / "out.mp4");
  assert_contains(streams, "codec_tag_string=hvc1");
  assert_contains(streams, sphere_side_data);
  expect_clap_at(shoot.folder / "out.mp4", 20);
}

PLAIN_TEST(stitch_command, sound_follows_the_rigs_time_offsets, needs_ffmpeg_and_x264()) {
  Shoot shoot;
  for (const auto& [frame, offset] :
       {std::pair(5, R"(, "time_offset": 0.6)"), std::pair(30, R"(, "time_offset": -0.4)"),
        std::pair(27, R"(, "time_offset_frames": -7)")}) {
    shoot.folder.write("rig.json", sphere_rig(offset));
    record_clap(shoot.cameras[1], frame, true);
    shoot.stitch("out.mp4", {"--audio-camera", "1"});
    expect_clap_at(shoot.folder / "out.mp4", 20);
  }
}

PLAIN_TEST(stitch_command, a_view_is_flat_and_a_silent_camera_gives_no_track,
           needs_ffmpeg_and_x264()) {
  const Shoot shoot;
  const Finished run =
      shoot.stitch("out.mp4", {"--projection", "rectilinear", "--fov", "70", "--yaw", "-30",
                               "--size", "160x90", "--fps", "50", "--duration", "0.5"});
  assert_contains(run.err, "has no audio");
  fail_unless(run.err.find_first_of("\r\033") == std::string::npos);
  const std::string streams = probed(shoot.folder / "out.mp4");
  assert_contains(streams, "width=160\nheight=90\n");
  assert_contains(streams, "nb_read_frames=25\n");
  fail_unless(streams.find("Spherical") == std::string::npos);
  fail_unless(streams.find("index=1") == std::string::npos);
}

PLAIN_TEST(stitch_command, a_signal_leaves_a_finished_file, needs_ffmpeg_and_x264()) {
  Shoot shoot;
  // It would go on for a day.
  shoot.folder.write("rig.json", sphere_rig(R"(, "time_offset": 86400)"));
  const std::string script = R"sh(
      "${@:3}" &
      while [[ -n $(jobs -r) && -z $(find "$2" -name '*.part' -size +0) ]]; do sleep 0.05; done
      kill "-$1" $!
      wait $!)sh";
  for (const auto& [signal, name] : {std::pair(SIGINT, "out.mp4"), std::pair(SIGTERM, "out.mkv")}) {
    const Finished run =
        run_program(Words{"bash", "-c", script, "bash", std::to_string(signal), shoot.folder / ""} +
                    shoot.command(name) + Words{"--audio-camera", "1"});
    fail_unless(run.status == 128 + signal, "%d: %s", run.status, run.err.c_str());
    const std::string streams = probed(shoot.folder / name);
    assert_contains(streams, sphere_side_data);
    constexpr std::string_view count = "nb_read_frames=";
    const double seconds = std::stoi(streams.substr(streams.find(count) + count.size())) / 25.0;
    const double heard = 1.0 * sound_of(shoot.folder / name, clap_rate).size() / clap_rate;
    fail_unless(std::abs(heard - seconds) < 0.1, "%g s have %g s of sound", seconds, heard);
  }
}

PLAIN_TEST(stitch_command, a_failure_names_its_cause_and_changes_no_file,
           needs_element("x264enc")) {
  Shoot shoot;
  const Words good = shoot.command("old.mp4");
  shoot.folder.write("old.mp4", "an earlier result");
  shoot.refuses(good + Words{shoot.cameras[0]}, "2 input(s), and 3 were given");
  shoot.refuses(good + Words{"--audio-camera", "2"}, "the last camera is 1");
  shoot.refuses(good + Words{"--set", "blend=soft"}, "none, feather, multiband");
  shoot.refuses(good + Words{"--set", "sink_2::enabled=false"}, "no property 'sink_2::enabled'");
  shoot.refuses(good + Words{"--size", "20000x10000", "--encoder", "x264enc"},
                "up to 16384 pixels a side, would need --size 16384x8192");
  shoot.refuses(shoot.command("out.avi"), "must end in one of .mp4");
  shoot.refuses(shoot.command("no/folder.mp4"), "folder.mp4 cannot be written: No such file");
  // A disk that is full before the first frame, and a machine with too little memory.
  for (const char* name : {"huge.png", "huge.jpg"}) {
    shoot.refuses(Words{"bash", "-c", R"(ulimit -v 2500000 && exec "$@")", "bash"} +
                      shoot.command(name) + Words{"--size", "32768x18432"},
                  "memory");
  }
  shoot.refuses(Words{"bash", "-c", R"(ulimit -f 1 && exec "$@")", "bash"} + good + Words{"-q"},
                "old.mp4 cannot be written: File too large");

  fs::create_symlink("back.mkv", shoot.folder / "soft.mkv");
  fs::create_hard_link(shoot.cameras[1], shoot.folder / "hard.mkv");
  fs::create_symlink("rig.json", shoot.folder / "rig.mp4");
  for (const char* name : {"./back.mkv", "soft.mkv", "hard.mkv", "rig.mp4"}) {
    shoot.refuses(shoot.command(name), "is also the output");
  }
  shoot.cameras[1] = gst::Location(shoot.cameras[1]).uri();
  shoot.refuses(shoot.command("back.mkv"), "is also the output");

  shoot.cameras[1] = shoot.folder / "bad";
  shoot.refuses(shoot.command("old.mp4"), "bad): No such file");
  for (const auto& [bytes, reason] : {std::pair(std::string(), "bad): It is empty"),
                                      std::pair(std::string(5000, '\x93'), "bad): ")}) {
    shoot.folder.write("bad", bytes);
    shoot.refuses(shoot.command("old.mp4"), reason);
  }
}

/// Replaces the second camera's recording with what FFmpeg makes of these arguments.
void film_second_camera(Shoot& shoot, const std::string& name, const Words& arguments) {
  shoot.cameras[1] = shoot.folder / name;
  judged(Words{"ffmpeg", "-v", "error"} + arguments + Words{shoot.cameras[1]});
}

PLAIN_TEST(stitch_command, a_full_disk_keeps_the_work_and_the_earlier_output,
           needs_recording_tools()) {
  Shoot shoot;
  film_second_camera(shoot, "long.mkv",
                     {"-f", "lavfi", "-i", "testsrc2=s=96x96:r=25:d=20", "-f", "lavfi", "-i",
                      "sine=d=20", "-c:v", "mjpeg", "-c:a", "pcm_s16le"});
  for (const std::string extension : {".mp4", ".mov", ".mkv", ".webm"}) {
    const fs::path earlier = shoot.folder.write("film" + extension, "an earlier result");
    const Finished run =
        run_program(Words{"bash", "-c", R"(ulimit -f 150 && exec "$@")", "bash"} +
                    shoot.command("film" + extension) + Words{"--audio-camera", "1"});
    const std::string part = shoot.folder / ("film-partial" + extension);
    assert_contains(run.err, "File too large. What was stitched is kept in " + part);
    fail_unless_equals_int(run.status, 1);
    assert_text(read_file(earlier), "an earlier result");
    assert_contains(probed(part), sphere_side_data);
    fail_unless(fs::file_size(part) > 100 << 10 && FrameNumbers::read(part).size() > 25 &&
                sound_of(part, clap_rate).size() > clap_rate);
  }
}

PLAIN_TEST(stitch_command, the_last_frames_are_kept_however_large_they_are,
           needs_recording_tools()) {
  Shoot shoot;
  film_second_camera(shoot, "noise.mkv",
                     {"-f", "lavfi", "-i", "testsrc2=s=96x96:r=25:d=1.6,noise=alls=100:allf=t",
                      "-c:v", "mjpeg", "-q:v", "1"});
  for (const char* name : {"out.mp4", "out.webm"}) {
    shoot.stitch(name);
    assert_contains(probed(shoot.folder / name), "nb_read_frames=40\n");
  }
}

PLAIN_TEST(stitch_command, all_sound_is_kept_though_it_outlasts_the_picture,
           needs_recording_tools()) {
  Shoot shoot;
  film_second_camera(shoot, "talk.mkv",
                     {"-f", "lavfi", "-i", "testsrc2=s=96x96:r=25:d=1.6", "-f", "lavfi", "-i",
                      "sine=r=48000:d=4", "-c:v", "mjpeg", "-c:a", "pcm_s16le"});
  const std::vector<float> before = sound_of(shoot.cameras[1], clap_rate);
  for (const char* name : {"out.mp4", "out.mov", "out.mkv", "out.webm"}) {
    shoot.stitch(name, {"--audio-camera", "1"});
    assert_contains(probed(shoot.folder / name), "nb_read_frames=40\n");
    const std::vector<float> after = sound_of(shoot.folder / name, clap_rate);
    fail_unless(after.size() >= before.size() && after.size() < before.size() + clap_rate / 20,
                "%s has %zu of %zu samples", name, after.size(), before.size());
    // Each hundredth of a second has its tone, the first and the last too.
    constexpr std::size_t step = clap_rate / 100;
    for (std::size_t start = 0; start < before.size(); start += step) {
      const auto energy = [&](const std::vector<float>& sound) {
        return std::inner_product(&sound[start], &sound[start] + step, &sound[start], 0.0);
      };
      fail_unless(energy(after) > energy(before) / 2, "%s is quiet at sample %zu", name, start);
    }
  }
}

PLAIN_TEST(stitch_command, a_cameras_rotation_tag_stays_out_of_the_file, needs_recording_tools()) {
  Shoot shoot;
  film_second_camera(shoot, "plain.mp4",
                     {"-f", "lavfi", "-i", "testsrc2=s=96x96:r=25:d=0.4", "-f", "lavfi", "-i",
                      "sine=d=0.4", "-pix_fmt", "yuv420p"});
  film_second_camera(shoot, "turned.mp4",
                     {"-i", shoot.cameras[1], "-c", "copy", "-metadata:s:v", "rotate=180"});
  assert_contains(probed(shoot.cameras[1]), "rotation=");
  shoot.cameras[0] = shoot.cameras[1];
  for (const char* name : {"out.mp4", "out.mkv"}) {
    shoot.stitch(name);
    const std::string streams = probed(shoot.folder / name);
    fail_unless(streams.find("rotat") == std::string::npos, "%s", streams.c_str());
  }
}

PLAIN_TEST(stitch_command, ctrl_c_stops_the_wait_for_an_input, needs_recording_tools()) {
  Shoot shoot;
  // The first camera's sound is ready long before there is a picture.
  shoot.cameras = {shoot.cameras[1], shoot.folder / "pipe.ts"};
  fail_unless(mkfifo(shoot.cameras[1].c_str(), 0600) == 0);
  const auto before = shoot.contents();
  for (const bool has_writer : {false, true}) {
    const Scratch logs;
    const int writer = has_writer ? open(shoot.cameras[1].c_str(), O_RDWR | O_CLOEXEC) : -1;
    Process command(shoot.command("out.mp4"), logs / "log");
    const std::string maps = "/proc/" + std::to_string(command.id()) + "/maps";
    while (read_file(maps).find("libgstseamline") == std::string::npos) g_usleep(10000);
    g_usleep(G_USEC_PER_SEC);
    command.send(SIGINT);
    while (!command.status()) g_usleep(10000);
    close(writer);
    assert_contains(command.output(), "Interrupted before the first frame");
    fail_unless(command.status() == 1 && shoot.contents() == before);
  }
}

PLAIN_TEST(stitch_command, ctrl_c_finishes_the_file_though_an_input_has_stalled,
           needs_recording_tools()) {
  Shoot shoot;
  film_second_camera(shoot, "whole.ts",
                     {"-f", "lavfi", "-i", "color=s=96x96:r=25:d=6", "-c:v", "libx264"});
  const std::string stream = read_file(shoot.cameras[1]);
  shoot.cameras[1] = shoot.folder / "pipe.ts";
  fail_unless(mkfifo(shoot.cameras[1].c_str(), 0600) == 0);
  const int writer = open(shoot.cameras[1].c_str(), O_RDWR | O_CLOEXEC);
  Process command(shoot.command("out.mp4") + Words{"--duration", "10"}, shoot.folder / "log");
  fail_unless(write(writer, stream.data(), stream.size()) == std::ssize(stream));
  while (command.output().find(" of 0:") == std::string::npos) {
    fail_if(command.status().has_value(), "%s", command.output().c_str());
    g_usleep(10000);
  }
  command.send(SIGINT);
  while (!command.status()) g_usleep(10000);
  close(writer);
  fail_unless(command.status() == 128 + SIGINT, "%s", command.output().c_str());
  fail_unless(!FrameNumbers::read(shoot.folder / "out.mp4").empty());
}

/// What each camera of the two-camera rig sees, through `encoding`.
Words film_scene(const Scratch& folder, int frames, const std::string& encoding) {
  Words files;
  for (const std::string camera : {"0", "1"}) {
    Pipeline pipeline(("rigtestsrc num-buffers=" + std::to_string(frames) + " camera=")
                          .append(camera)
                          .append(encoding)
                          .append(" ! filesink name=file"));
    set_rig_everywhere(pipeline, two_camera_rig);
    pipeline.set("file", "location", files.emplace_back(folder / camera));
    pipeline.run();
  }
  return files;
}

// With CUDA the frames come from NVIDIA's decoder, and reach whichever encoder there is.
BACKEND_TEST(stitch_command, recordings_become_a_video_of_the_scene, needs_element("x264enc"),
             needs_h264_decoder()) {
  Shoot shoot;
  shoot.rig = shoot.folder.write("rig.pto", two_camera_rig);
  shoot.cameras = film_scene(shoot.folder, 10,
                             " ! video/x-raw,format=I420 ! x264enc pass=quant quantizer=15 "
                             "speed-preset=ultrafast ! h264parse ! mp4mux");
  assert_contains(shoot.stitch("out.mp4").out, "flat) with the " + backend() + " back end");
  const std::vector<Sample> frames = decode_video(shoot.folder / "out.mp4");
  fail_unless_equals_int(frames.size(), 10);
  fail_unless(likeness_to_scene(frames[0]) > 27);

  shoot.stitch("rough.mp4", {"--quality", "30"});
  shoot.stitch("thin.mp4", {"--bitrate", "50k"});
  for (const char* name : {"rough.mp4", "thin.mp4"}) {
    fail_unless(2 * file_size(shoot.folder / name) < file_size(shoot.folder / "out.mp4"));
  }
}

BACKEND_TEST(stitch_command, stills_become_a_picture_or_a_video, needs_element("x264enc")) {
  Shoot shoot;
  shoot.stitch("sphere.jpg");
  assert_contains(read_file(shoot.folder / "sphere.jpg"),
                  "<GPano:ProjectionType>equirectangular</GPano:ProjectionType>");
  fail_unless_equals_int(decode_picture(shoot.folder / "sphere.jpg").info().width, 192);

  shoot.rig = shoot.folder.write("rig.pto", two_camera_rig);
  shoot.cameras = film_scene(shoot.folder, 1, " ! video/x-raw,format=RGBA,framerate=25/1 ! pngenc");
  for (const char* name : {"out.png", "out.jpg"}) {
    shoot.stitch(name);
    fail_unless(likeness_to_scene(decode_picture(shoot.folder / name)) > 27);
  }
  shoot.stitch("out.mkv", {"--duration", "0.4"});
  Pipeline packets("filesrc name=file ! matroskademux ! appsink name=out sync=false");
  packets.set("file", "location", shoot.folder / "out.mkv");
  fail_unless_equals_int(packets.pull_all().size(), 10);
}

}  // namespace
}  // namespace seamline::test
