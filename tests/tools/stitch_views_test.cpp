// `seamline stitch` with several outputs, camera paths and a late start.
#include "tests/elements/numbered_clip.h"
#include "tests/elements/stitching.h"
#include "tests/tools/shoot.h"

namespace seamline::test {
namespace {

/// One second of a rendered square, through one camera that sees it all.
struct Square {
  Scratch folder;
  std::string rig = folder.write("rig.pto", "p f2 w256 h128 v360\ni w256 h128 f4 v360\n");
  std::string camera = folder / "camera.mkv";

  Square() {
    Pipeline pipeline(
        "rigtestsrc num-buffers=10 scene=still ! video/x-raw,format=I420,framerate=10/1 ! "
        "jpegenc ! matroskamux ! filesink name=file");
    set_rig_everywhere(pipeline, read_file(rig));
    pipeline.set("file", "location", camera);
    pipeline.run();
  }

  [[nodiscard]] Finished run(const Words& options) const {
    return run_program(Words{"seamline", "stitch", "--backend", backend(), "--rig", rig, camera} +
                       options);
  }

  void stitch(const Words& options) const {
    const Finished finished = run(options);
    fail_unless(finished.status == 0, "%s", finished.err.c_str());
  }

  [[nodiscard]] Words close_up(const std::string& file) const {
    return {"-o", folder / file, "--projection", "rectilinear", "--size", "96x64"};
  }
};

BACKEND_TEST(stitch_views, a_scoreboard_follows_its_cues_on_its_own_output) {
  const Square square;
  const auto picture = [&](const std::string& name) { return read_file(square.folder / name); };
  const auto still = [&](const std::string& start, const Words& cues) {
    square.stitch(
        Words{"--start", start, "-o", square.folder / "still.png", "--scoreboard", "A ! b", "<i>"} +
        cues);
    return picture("still.png");
  };
  square.stitch({"--scoreboard", "A ! b", "<i>", "--score", "0:00.5=1-0", "--score", "0.3=7:7",
                 "--clock", "0.2=44:59.6", "--clock", "0.9=off", "-o", square.folder / "f%d.png",
                 "--also", "-o", square.folder / "clean%d.png"});
  fail_unless(picture("f6.png") == still("0.5", {"--score", "0=1-0", "--clock", "0=44:59"}));
  fail_unless(picture("f7.png") == still("0.6", {"--score", "0=1-0", "--clock", "0=45:00"}));
  fail_unless(picture("f10.png") == still("0.9", {"--score", "0=1-0"}));
  fail_if(picture("f10.png") == picture("clean10.png"));
  for (const char* cue : {"1-0", "1:75=1-0", "3=1"})
    assert_contains(square.run({"-o", square.folder / "no.png", "--score", cue}).err,
                    "--score must be");
}

BACKEND_TEST(stitch_views, each_output_is_what_its_own_run_gives, needs_ffmpeg_and_x264()) {
  const Square square;
  const std::array<Words, 3> options{Words{"--size", "128"}, Words{"--yaw", "70", "--fov", "40"},
                                     Words{"--set", "view=coverage", "--pitch", "-20"}};
  const auto output = [&](int i, const std::string& name) {
    const std::string file = name + std::to_string(i) + ".png";
    return (i == 0 ? Words{"-o", square.folder / file} : square.close_up(file)) + options[i];
  };
  square.stitch(output(0, "also") + Words{"--also"} + output(1, "also") + Words{"--also"} +
                output(2, "also"));
  for (int i = 0; i < 3; ++i) {
    square.stitch(output(i, "alone"));
    const auto picture = [&](const std::string& name) {
      return decode_picture(square.folder / (name + std::to_string(i) + ".png")).plane();
    };
    fail_unless(picture("also") == picture("alone"), "output %d", i);
  }
}

BACKEND_TEST(stitch_views, each_output_has_its_own_rate_and_all_the_sound,
             needs_ffmpeg_and_x264()) {
  const Shoot shoot;
  shoot.stitch("whole.mp4",
               {"--audio-camera", "1", "--also", "-o", shoot.folder / "close.mkv", "--projection",
                "rectilinear", "--size", "64x48", "--also", "-o", shoot.folder / "slow.mp4",
                "--fps", "5", "--also", "-o", shoot.folder / "first.jpg"});
  expect_clap_at(shoot.folder / "whole.mp4", 20);
  expect_clap_at(shoot.folder / "close.mkv", 20);
  assert_contains(probed(shoot.folder / "whole.mp4"), sphere_side_data);
  fail_unless(probed(shoot.folder / "close.mkv").find("Spherical") == std::string::npos);
  assert_contains(probed(shoot.folder / "slow.mp4"), "nb_read_frames=8\n");
  fail_unless_equals_int(decode_picture(shoot.folder / "first.jpg").info().width, 192);
}

PLAIN_TEST(stitch_views, outputs_that_cannot_be_are_refused_and_nothing_is_written,
           needs_ffmpeg_and_x264()) {
  Shoot shoot;
  const Words first = shoot.command("out.mp4");
  const std::string path = shoot.folder.write("path.csv", "time,yaw\n0,0\n\n1,left\n");
  shoot.refuses(first + Words{"--also", "-o", shoot.folder / "out.mp4"}, "out.mp4");
  shoot.refuses(first + Words{"--also", "-o", shoot.cameras[0]}, "front");
  shoot.refuses(first + Words{"--save-path", shoot.rig}, "rig.json");
  shoot.refuses(first + Words{"--also", "-o", shoot.folder / "b.mp4", "--projection", "rectilinear",
                              "--fov", "200"},
                "200 degrees");
  shoot.refuses(first + Words{"--path", path}, "path.csv:4: ");
  shoot.refuses(first + Words{"--start", "2"}, "The recordings end before --start");
}

BACKEND_TEST(stitch_views, a_path_goes_the_short_way_and_is_saved_as_it_was_drawn,
             needs_ffmpeg_and_x264()) {
  Square square;
  const std::string path = square.folder.write(
      "path.csv", "Second half\r\n\r\nTime;Yaw;Pitch;FOV\r\n0;170;-5,5;60\r\n0,8;-170;5,5;60\r\n");
  const std::string saved = square.folder / "saved.csv";
  square.stitch(square.close_up("moved.mkv") + Words{"--path", path, "--save-path", saved});
  const std::string rows = read_file(saved);
  fail_unless_equals_int(std::ranges::count(rows, '\n'), 11);
  assert_contains(rows, "time,yaw,pitch,roll,fov\n0,170,-5.5,0,60\n");
  assert_contains(rows, "\n0.4,180,0,0,60\n");

  square.stitch(square.close_up("again.mkv") + Words{"--path", saved, "--also"} +
                square.close_up("middle.png") + Words{"--yaw", "180", "--fov", "60"});
  const std::vector<Sample> moved = decode_video(square.folder / "moved.mkv");
  const std::vector<Sample> again = decode_video(square.folder / "again.mkv");
  for (int i = 0; i < 10; ++i) fail_unless(rgba_psnr(moved.at(i), again.at(i)) > 35, "frame %d", i);
  const Sample middle = decode_picture(square.folder / "middle.png");
  fail_unless(rgba_psnr(moved[4], middle) > rgba_psnr(moved[2], middle) + 6);
}

BACKEND_TEST(stitch_views, a_late_start_keeps_offsets_and_sound, needs_ffmpeg_and_x264()) {
  for (const auto& [frame, offset] : {std::pair(25, "-0.2"), {15, "0.2"}}) {
    Shoot shoot;
    shoot.cameras[1] = record_clap(shoot.folder / "other.mkv", frame, true);
    shoot.rig =
        shoot.folder.write("rig.json", sphere_rig(R"(, "time_offset": )" + std::string(offset)));
    shoot.stitch("late.mp4", {"--audio-camera", "1", "--start", "0.72", "--duration", "0.4"});
    expect_clap_at(shoot.folder / "late.mp4", 2);
    assert_contains(probed(shoot.folder / "late.mp4"), "nb_read_frames=10\n");
  }
}

PLAIN_TEST(stitch_views, a_late_start_is_exact_in_every_container, needs_clips(),
           needs_ffmpeg_and_x264()) {
  Scratch folder;
  const std::string rig = folder.write("rig", clip_rig);
  for (const std::string name : {"in.mp4", "in.mkv", "in.ts", "in.avi"}) {
    const fs::path clip = write_clip(
        folder / name, {.options = "-c:v libx264 -g 8 -bf 0 -pix_fmt yuv420p", .sound_seconds = 1});
    const Reading whole = read_with_ffmpeg(clip);
    const Finished run = run_program(
        {"seamline", "stitch", "--rig", rig, clip, "--start", "0.2", "-o", folder / "out.mp4"});
    fail_unless(run.status == 0, "%s", run.err.c_str());
    const Reading late = read_with_ffmpeg(folder / "out.mp4");
    const auto first = std::ranges::min(whole.frames, {}, [&](const ClipFrame& frame) {
      return std::abs(frame.time - std::min(whole.frames[0].time, whole.sound_start) - 0.2);
    });
    fail_unless(std::abs(late.frames.at(0).number - first.number) <= (name == "in.mp4" ? 0 : 1) &&
                    std::ssize(late.frames) == 30 - late.frames[0].number,
                "%s: %zu frames from %d", name.c_str(), late.frames.size(), late.frames[0].number);
    const double heard = late.beep.value_or(-1) - late.frames[0].time;
    const double true_time = whole.beep.value_or(1) - whole.frames[late.frames[0].number].time;
    fail_unless(std::abs(heard - true_time) < 0.025, "%s: %g s, not %g", name.c_str(), heard,
                true_time);
  }
}

}  // namespace
}  // namespace seamline::test
