// Changing stitchmask's settings while it runs: each is checked alone, and keeps what it does not
// concern.
#include "tests/elements/studio.h"
#include "tests/elements/two_cameras.h"

namespace seamline::test {
namespace {

BACKEND_TEST(changes, on_air_a_refused_setting_is_undone_and_later_ones_are_taken) {
  Studio studio;
  studio.run(second / 2);
  studio.news();
  g_object_set(studio.element(), "exposure-reference", 9, nullptr);
  fail_if(studio.run(second / 2).empty());
  assert_contains(studio.news(), "warning: The exposure reference is camera 9");
  int reference = 9;
  g_object_get(studio.element(), "exposure-reference", &reference, nullptr);
  fail_unless_equals_int(reference, -1);

  // Rigs and sizes are prepared beside the stream, for as long as that takes.
  const auto run_until = [&](const auto& holds) {
    for (int i = 0; i < 2000; ++i, g_usleep(1000)) {
      for (const Shot& shot : studio.run(second / 30)) {
        if (holds(shot)) return true;
      }
    }
    return false;
  };
  g_object_set(studio.element(), "rig-data", three_camera_rig("", 180).c_str(), nullptr);
  fail_unless(run_until([](const Shot& shot) { return shot.number_from(0) == -1; }));
  assert_text(studio.news(), "");
}

BACKEND_TEST(changes, on_air_a_blend_and_a_size_are_taken_after_a_refusal) {
  const std::string still = "exposure=off seam=fixed parallax=off ";
  const Sample wanted =
      TwoCameras(still + "blend=none" + branch_of("src", ",width=200"), "scene=still").pull("src");
  TwoCameras cameras(still + "camera-timeout=0" + branch_of("src"), "scene=still is-live=true");
  cameras.pull("src");
  cameras.set("s", "exposure-reference", "9");
  cameras.set("s", "blend", "none");
  cameras.set("caps_src", "caps", "video/x-raw,format=RGBA,width=200");
  int frames = 0;
  while (cameras.pull("src").plane() != wanted.plane()) fail_unless(++frames < 300);
  assert_contains(cameras.warnings(), "camera 9");
}

BACKEND_TEST(changes, the_same_rig_again_changes_no_pixel) {
  const std::string source = "num-buffers=10";
  TwoCameras cameras(branch_of("src"), source);
  Scratch scratch;
  const std::string file = scratch.write("rig.json", spread_rig);
  cameras.after_each_frame([&](int frame) {
    if (frame == 3) cameras.set("s", "rig-data", spread_rig);
    if (frame == 6) cameras.set("s", "rig", file);
  });
  fail_unless(are_same_pictures(cameras.pull_all("src"),
                                TwoCameras(branch_of("src"), source).pull_all("src")));
}

BACKEND_TEST(changes, what_was_found_carries_over_to_a_new_rig_and_new_settings) {
  std::string nudged = spread_rig;
  nudged.replace(nudged.find("-35"), 3, "-35.0001");
  for (const auto& [property, value] : {std::pair<const char*, std::string>{"rig-data", nudged},
                                        {"exposure", "hold"},
                                        {"seam", "adaptive"}}) {
    TwoCameras cameras(branch_of("src"), "scene=still num-buffers=24");
    cameras.after_each_frame([&](int frame) {
      if (frame == 20) cameras.set("s", property, value);
    });
    const std::vector<Sample> frames = cameras.pull_all("src");
    const double psnr = rgba_psnr(frames[20], frames[21]);
    fail_unless(psnr > 50, "%s: %.1f dB", property, psnr);
  }
}

BACKEND_TEST(changes, a_setting_does_not_reframe_an_automatic_crop) {
  TwoCameras cameras("crop=auto seam=fixed parallax=off" + branch_of("src"),
                     "scene=still num-buffers=8");
  cameras.after_each_frame([&](int frame) {
    if (frame == 1) cameras.set("s", "yaw", "80");
    if (frame == 3) cameras.set("s", "exposure", "hold");
    if (frame == 5) cameras.set("s", "interpolation", "bicubic");
  });
  const std::vector<Sample> frames = cameras.pull_all("src");
  fail_unless(rgba_psnr(frames[1], frames[2]) < 20);
  fail_unless(rgba_psnr(frames[3], frames[4]) > 50);
  fail_unless(rgba_psnr(frames[5], frames[6]) > 30);
}

}  // namespace
}  // namespace seamline::test
