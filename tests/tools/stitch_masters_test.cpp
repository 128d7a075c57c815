// Files for an editor, from `seamline stitch`. FFmpeg judges them.
#include <set>

#include "tests/elements/one_camera.h"
#include "tests/tools/shoot.h"

namespace seamline::test {
namespace {

/// The first frame.
std::vector<int> deep_samples(const fs::path& file, const char* format) {
  const std::string bytes = judged({"ffmpeg", "-v", "error", "-i", file, "-frames", "1", "-pix_fmt",
                                    format, "-f", "rawvideo", "-"});
  const auto* words = reinterpret_cast<const std::uint16_t*>(bytes.data());
  return {words, words + bytes.size() / 2};
}

int furthest_apart(const std::vector<int>& one, const std::vector<int>& other) {
  fail_unless(!one.empty() && one.size() == other.size());
  int furthest = 0;
  for (std::size_t i = 0; i < one.size(); ++i)
    furthest = std::max(furthest, std::abs(one[i] - other[i]));
  return furthest;
}

/// Ramps that 8 bits would turn into a few steps.
constexpr const char* faint_ramps = "format=gbrp16,geq=r='20000+9*X':g='30000+7*Y':b='40000-5*X'";

BACKEND_TEST(stitch_masters, sixteen_bits_go_from_a_picture_to_a_picture, OneCamera::obstacle()) {
  const OneCamera camera;
  for (const auto& [input, output, format] :
       {std::array{"in.png", "out.tif", "rgba64le"}, std::array{"in.tif", "out.png", "rgba64be"}}) {
    const fs::path source = camera.film(input, faint_ramps, {"-frames", "1", "-update", "1"});
    camera.stitch(source, output, {"--bits", "16"});
    assert_text(OneCamera::probe(camera.folder / output, "width,height,pix_fmt"),
                "320,180," + std::string(format));
    const int error = furthest_apart(deep_samples(source, "rgba64le"),
                                     deep_samples(camera.folder / output, "rgba64le"));
    fail_unless(error <= 2, "%s is %d off", output, error);
  }
  camera.stitch(camera.folder / "in.png", "shallow.TIFF");
  assert_text(OneCamera::probe(camera.folder / "shallow.TIFF", "pix_fmt"), "rgba");
  fail_unless(furthest_apart(deep_samples(camera.folder / "in.png", "rgba64le"),
                             deep_samples(camera.folder / "shallow.TIFF", "rgba64le")) < 400);
}

PLAIN_TEST(stitch_masters, deep_pictures_of_each_layout_are_read, OneCamera::obstacle(),
           needs_program("tiffcp")) {
  const OneCamera camera;
  const fs::path colour = camera.film("colour.tif", faint_ramps,
                                      {"-frames", "1", "-update", "1", "-pix_fmt", "rgb48le"});
  const fs::path grey = camera.film("grey.tif", "format=gray16,geq=lum='9000+11*X+Y'",
                                    {"-frames", "1", "-update", "1"});
  const auto expect_read = [&](const fs::path& input, const fs::path& truth, const char* format) {
    camera.stitch(input, "out.tif", {"--bits", "16"});
    std::vector<int> found = deep_samples(camera.folder / "out.tif", "rgba64le");
    const std::vector<int> wanted = deep_samples(truth, format);
    // Of a grey picture, every fourth.
    for (std::size_t i = 0; i < wanted.size(); ++i)
      found[i] = found[i * (found.size() / wanted.size())];
    found.resize(wanted.size());
    fail_unless(furthest_apart(found, wanted) <= 2, "%s", input.c_str());
  };
  for (const Words& form :
       {Words{"-B", "-c", "lzw:2", "-r", "7"}, Words{"-t", "-w", "48", "-l", "32", "-c", "zip"}}) {
    judged(Words{"tiffcp"} + form + Words{colour, camera.folder / "in.tif"});
    expect_read(camera.folder / "in.tif", colour, "rgba64le");
  }
  expect_read(grey, grey, "gray16le");
  expect_read(camera.film("grey.png", "format=gray16,geq=lum='9000+11*X+Y'",
                          {"-frames", "1", "-update", "1", "-flags", "+ildct"}),
              grey, "gray16le");
}

BACKEND_TEST(stitch_masters, prores_keeps_ten_bits_and_their_labels, OneCamera::obstacle(),
             needs_element("avenc_prores_ks")) {
  const OneCamera camera;
  const fs::path source = camera.film(
      "hlg.mp4", "format=yuv420p10,geq=lum='300+X':cb='400+Y':cr=512",
      {"-c:v", "libx265", "-x265-params", "lossless=1:log-level=none", "-color_primaries", "bt2020",
       "-color_trc", "arib-std-b67", "-colorspace", "bt2020nc"});
  camera.stitch(source, "out.mov", {"--encoder", "prores"});
  const fs::path master = camera.folder / "out.mov";
  assert_text(
      OneCamera::probe(
          master,
          "codec_name,profile,pix_fmt,color_space,color_transfer,color_primaries,nb_frames"),
      "prores,HQ,yuv422p10le,bt2020nc,arib-std-b67,bt2020,5");
  assert_contains(OneCamera::container_labels(master), "bt2020nc,arib-std-b67,bt2020");
  const int error =
      furthest_apart(deep_samples(source, "yuv422p10le"), deep_samples(master, "yuv422p10le"));
  fail_unless(error <= 2, "%d off", error);

  camera.stitch(source, "out.png", {"--bits", "16"});
  camera.stitch(source, "shallow.png");
  const std::vector<int> deep = deep_samples(camera.folder / "out.png", "rgba64le");
  fail_unless(std::set(deep.begin(), deep.end()).size() > 1000);
  fail_unless(furthest_apart(deep, deep_samples(camera.folder / "shallow.png", "rgba64le")) < 400);
}

PLAIN_TEST(stitch_masters, prores_is_a_sphere_with_uncompressed_sound, needs_ffmpeg_and_x264(),
           needs_element("avenc_prores_ks")) {
  const Shoot shoot;
  shoot.stitch("out.mov", {"--encoder", "prores", "--audio-camera", "1"});
  const std::string streams = probed(shoot.folder / "out.mov");
  assert_contains(streams, sphere_side_data);
  assert_contains(streams, "codec_name=pcm_s24le");
  expect_clap_at(shoot.folder / "out.mov", 20);
}

PLAIN_TEST(stitch_masters, a_video_has_the_bits_that_are_asked_for, OneCamera::obstacle()) {
  const OneCamera camera;
  camera.stitch(camera.film("in.mp4", "format=yuv420p", {}), "deep.mp4", {"--bits", "10"});
  assert_text(OneCamera::probe(camera.folder / "deep.mp4", "codec_name,pix_fmt"),
              "hevc,yuv420p10le");
  camera.stitch(camera.folder / "deep.mp4", "out.mp4", {"--bits", "8"});
  assert_text(OneCamera::probe(camera.folder / "out.mp4", "codec_name,pix_fmt"), "h264,yuv420p");
}

PLAIN_TEST(stitch_masters, each_frame_becomes_a_numbered_picture, needs_ffmpeg_and_x264()) {
  const Shoot shoot;
  for (const char* name : {"f%04d.tif", "100% %d.png", "f%02d_.jpg"}) {
    shoot.stitch(name);
    std::string pattern = shoot.folder / name;
    if (name[0] == '1') pattern.insert(pattern.rfind("% "), "%");
    const std::string frames =
        judged({"ffmpeg", "-v", "error", "-start_number", "1", "-i", pattern, "-vf",
                "scale=1:1:flags=area,format=gray", "-f", "rawvideo", "-"});
    fail_unless_equals_int(frames.size(), 40);
    for (int n = 0; n < 40; ++n) fail_unless(std::abs(frames[n] - (n == 20 ? 0x70 : 0)) < 10);
  }
  fail_unless(!fs::exists(shoot.folder / "f0000.tif"));
  const Finished shorter = shoot.stitch("f%04d.tif", {"--duration", "0.4"});
  assert_contains(shorter.out, "f0001.tif to " + (shoot.folder / "f0010.tif").string());
  assert_contains(shorter.err, "30 file(s) from " + (shoot.folder / "f0011.tif").string());
  shoot.stitch("50%done.png");
  fail_unless(fs::exists(shoot.folder / "50%done.png"));
}

PLAIN_TEST(stitch_masters, what_cannot_be_is_refused, needs_ffmpeg_and_x264()) {
  Shoot shoot;
  shoot.refuses(shoot.command("out.mp4") + Words{"--encoder", "prores"}, "ends in .mov");
  shoot.refuses(shoot.command("out.mp4") + Words{"--bits", "16"}, "cannot have 16 bits");
  shoot.refuses(shoot.command("out.jpg") + Words{"--bits", "16"}, "cannot have 16 bits");
  shoot.refuses(shoot.command("out.png") + Words{"--bits", "10"}, "cannot have 10 bits");
  shoot.refuses(shoot.command("%d-%d.png"), "more than one place");
  shoot.refuses(shoot.command("missing/%d.png"), "cannot be written");
  shoot.stitch("cam7.png");
  shoot.cameras[1] = shoot.folder / "cam7.png";
  shoot.refuses(shoot.command("cam%d.png"), "is also the output");
}

}  // namespace
}  // namespace seamline::test
