// The program behind examples/demo, and the command's benchmark.
#include "tests/elements/harness.h"
#include "tests/elements/stitching.h"

namespace seamline::test {
namespace {

Finished run_demo(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {build_path("examples/seamline-demo"), "--backend", backend()});
  return run_program(arguments);
}

PLAIN_TEST(demo, test_cameras_become_a_video_of_the_scene, needs_element("x264enc"),
           needs_element("avdec_h264")) {
  Scratch scratch;
  const Finished demo = run_demo({"--rig", scratch.write("rig.pto", two_camera_rig), "--seconds",
                                  "0.5", "-o", scratch / "out.mp4"});
  assert_contains(demo.out + demo.err, "with the cpu back end");
  const auto frames = decode_video(scratch / "out.mp4");
  fail_unless(frames.size() >= 15);
  fail_unless(likeness_to_scene(frames[0]) > 27);
}

PLAIN_TEST(demo, files_with_awkward_names_are_stitched, needs_element("x264enc"),
           needs_element("avdec_h264")) {
  Scratch scratch;
  const std::vector<std::string> files{scratch / "left ! fakesink.png",
                                       scratch / "right \"#1\" 100%.png"};
  for (int i = 0; i < 2; ++i) {
    Pipeline camera("rigtestsrc num-buffers=1 camera=" + std::to_string(i) +
                    " ! video/x-raw,format=RGBA ! pngenc ! filesink name=f");
    set_rig_everywhere(camera, two_camera_rig);
    camera.set("f", "location", files[i]);
    camera.run();
  }
  const fs::path rig = scratch.write("a rig.pto", two_camera_rig);
  const Finished demo = run_demo({"--rig", rig, files[0], files[1], "-o", scratch / "out.mp4"});
  fail_unless(demo.status == 0, "%s", demo.err.c_str());
  fail_unless(decode_video(scratch / "out.mp4").size() > 10);

  // A run that fails leaves the last recording alone.
  const std::string recording = read_file(scratch / "out.mp4");
  fail_unless(run_demo({"--rig", rig, files[0], rig, "-o", scratch / "out.mp4"}).status != 0);
  assert_contains(run_demo({"--rig", rig, files[0], "-o", scratch / "out.mp4"}).err,
                  "2 input(s), and 1 were given");
  fail_unless(read_file(scratch / "out.mp4") == recording);
}

PLAIN_TEST(demo, the_benchmark_names_its_workloads) {
  assert_contains(run_program({"seamline", "bench", "--list"}).out, "sphere-feather (cuda)");
  assert_contains(run_program({"seamline", "bench", "nothing"}).err,
                  "No workload is named 'nothing'");
}

}  // namespace
}  // namespace seamline::test
