// `seamline stitch` on what cameras leave on their cards: several lenses in one recording, and no
// rig.
#include "gst/input/uris.h"
#include "seamline/rig.h"
#include "tests/elements/numbered_clip.h"
#include "tests/elements/stitching.h"
#include "tests/tools/shoot.h"

namespace seamline::test {
namespace {

/// The two rendered cameras, each in a file.
struct Lenses {
  Scratch folder;
  std::string rig = folder.write("rig.pto", two_camera_rig);
  Words files{folder / "front.mp4", folder / "back.mp4"};

  explicit Lenses(const std::string& size = "width=320,height=240") {
    for (const int camera : {0, 1}) {
      Pipeline pipeline(
          "rigtestsrc name=lens num-buffers=4 scene=still ! video/x-raw,format=I420," + size +
          " ! x264enc pass=quant quantizer=8 ! mp4mux ! filesink name=file");
      set_rig_everywhere(pipeline, two_camera_rig);
      pipeline.set("lens", "camera", std::to_string(camera));
      pipeline.set("file", "location", files[camera]);
      pipeline.run();
    }
  }

  [[nodiscard]] std::string in_one_file(const std::string& name) const {
    create_directories((folder / name).parent_path());
    judged({"ffmpeg", "-v", "error", "-i", files[0], "-i", files[1], "-map", "0", "-map", "1", "-c",
            "copy", folder / name});
    return folder / name;
  }

  [[nodiscard]] Finished run(const Words& words) const {
    return run_program(
        Words{"seamline", "stitch", "--backend", backend(), "-o", folder / "out.png"} + words);
  }

  [[nodiscard]] std::vector<std::uint8_t> stitched(const Words& cameras) const {
    const Finished finished = run(Words{"--rig", rig} + cameras);
    fail_unless(finished.status == 0 && finished.err.find("warning") == std::string::npos, "%s",
                finished.err.c_str());
    return decode_picture(folder / "out.png").plane();
  }
};

BACKEND_TEST(stitch_cards, each_video_track_is_an_input, needs_clips(), needs_ffmpeg_and_x264()) {
  const Lenses lenses;
  const auto apart = lenses.stitched(lenses.files);
  for (const char* name : {"both #1.mp4", "card/GS010001.mp4"}) {
    fail_unless(lenses.stitched({lenses.in_one_file(name)}) == apart, "%s", name);
  }
  fail_unless(lenses.stitched({lenses.folder / "card"}) == apart);
  // Matroska labels the same video otherwise.
  const Sample from_mp4 = decode_picture(lenses.folder / "out.png");
  fail_if(lenses.stitched({lenses.in_one_file("both.mkv")}).empty());
  const double psnr = rgba_psnr(decode_picture(lenses.folder / "out.png"), from_mp4);
  fail_unless(psnr > 35, "%.1f dB", psnr);
  const std::string track = "file://" + (lenses.folder / "card/GS010001.mp4").string() + "#track=";
  fail_unless(lenses.stitched({track + "2", track + "1"}) ==
              lenses.stitched({lenses.files[1], lenses.files[0]}));
  assert_contains(lenses.run({"--rig", lenses.rig, track + "1", track + "3"}).err,
                  "It has no video track 3");

  Pipeline pipeline("stitchsrc name=s ! video/x-raw,format=RGBA ! appsink name=out");
  set_rig_everywhere(pipeline, two_camera_rig);
  gst::set_uris(pipeline.element("s"), {lenses.folder / "both.mkv"});
  fail_unless(likeness_to_scene(pipeline.pull_all().at(3)) > 22);
  assert_text(pipeline.warnings(), "");
}

PLAIN_TEST(stitch_cards, insta360s_two_files_find_each_other, needs_clips(),
           needs_ffmpeg_and_x264()) {
  const Lenses lenses;
  const auto apart = lenses.stitched(lenses.files);
  const fs::path card = lenses.folder / "card";
  const Words pair{card / "VID_20240101_101010_00_012.insv",
                   card / "VID_20240101_101010_10_012.insv"};
  create_directory(card);
  for (const int lens : {0, 1}) fs::copy_file(lenses.files[lens], pair[lens]);
  for (const Words& named : {Words{pair[0]}, Words{pair[1]}, pair, Words{card}}) {
    fail_unless(lenses.stitched(named) == apart, "%s", named[0].c_str());
  }
}

PLAIN_TEST(stitch_cards, with_no_rig_it_calibrates_and_keeps_every_rig, needs_clips(),
           needs_ffmpeg_and_x264(), needs_program("seamline-calibrate")) {
  Lenses lenses("width=960,height=720");
  const fs::path earlier = lenses.folder.write("out-rig.json", "corrected by hand");
  const Finished found = lenses.run({lenses.in_one_file("both.mp4")});
  fail_unless(found.status == 0, "%s", found.err.c_str());
  assert_contains(found.err, "Saved the rig as " + (lenses.folder / "out-rig-2.json").string());
  assert_text(read_file(earlier), "corrected by hand");
  const Rig rig = read_rig(lenses.folder / "out-rig-2.json");
  const double apart = rig.cameras.at(1).rotation.yaw - rig.cameras[0].rotation.yaw;
  fail_unless(std::abs(apart - 80) < 5, "%g degrees", apart);
  fail_unless_equals_int(decode_picture(lenses.folder / "out.png").info().width, rig.output.width);

  const Finished lone = lenses.run({lenses.files[0]});
  assert_contains(lone.err, "There is no --rig, and calibrating fails. A rig needs two cameras");
  fail_unless_equals_int(lone.status, 1);
}

}  // namespace
}  // namespace seamline::test
