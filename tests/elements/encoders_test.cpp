// How an encoder is chosen and set up.
#include "tests/elements/harness.h"
#include "tests/elements/stitching.h"

namespace seamline::test {
namespace {

Obstacle needs_no_nvenc() {
  return needs_element("nvh264enc").empty() ? "the test is for a machine with no NVENC" : "";
}

PLAIN_TEST(encoders, an_encoder_that_fails_or_is_too_small_is_passed_over, needs_element("x264enc"),
           needs_program("ffmpeg"), needs_no_nvenc()) {
  Scratch folder;
  const fs::path rig = folder.write("one.pto", "p f0 w192 h96 v90\ni w192 h96 f0 v90 y0 p0 r0\n");
  run_program({"ffmpeg", "-f", "lavfi", "-i", "testsrc2=s=192x96:d=0.2", folder / "in.mkv"});
  // The plugin's folder is not on the path, either.
  if (const char* known = g_getenv("GST_REGISTRY")) fs::copy(known, folder / "registry.bin");
  g_setenv("GST_REGISTRY", (folder / "registry.bin").c_str(), TRUE);
  g_setenv("GST_PLUGIN_PATH", build_path("tests/mocks").c_str(), TRUE);
  const auto stitch = [&](const char* size) {
    const Finished run = run_program({"seamline", "stitch", "--rig", rig, folder / "in.mkv",
                                      "--size", size, "-o", folder / "out.mp4"});
    fail_unless(run.status == 0, "%s", run.err.c_str());
    fail_unless(run.err.find("with nvh264enc") == std::string::npos);
    return run.err;
  };
  assert_contains(stitch("192"),
                  "nvh264enc, which takes up to 512 pixels a side, fails at 192x96: No session");
  assert_contains(stitch("640"),
                  "nvh264enc, which takes up to 512 pixels a side, would need --size 512x256");
}

}  // namespace
}  // namespace seamline::test
