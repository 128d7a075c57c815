// Reading Hugin's projects and our own format, and what is said about bad ones.
#include <random>

#include "core/rig/camera_model.h"
#include "seamline/error.h"
#include "seamline/rig.h"
#include "tests/core/harness.h"

namespace seamline::test {
namespace {

const std::string panorama = "p f2 w2000 h1000 v360 E1\n";
const std::string image = "i w640 h480 f3 v120 y10 p0 r0 n\"a.jpg\"\n";

const std::string full_project = R"(# hugin project file
p f1 w2000 h500 v200 E6.95316e-310 R0 T S10,1990,0,480 n"TIFF_m c:LZW r:CROP"
m i0
i w1280 h720 f2 v400 y0 p1 r90 a0.01 b-0.02 c0 d-320 e-40 g3 t1 Eev1.5 Er1.1 Vb-0.2 Vx4 Vm5 S14,622,16,624 n"C:\Users\Zoë\both lenses.jpg"
i w1280 h720 f2 v=0 y180 p0 r-90 a=0 b=0 d320 TrX0.1 Tpy180 S657,1265,16,624 n"C:\Users\Zoë\both lenses.jpg"
i w640 h480 f0 v60 y=1 p+5 r0 n"other.jpg"
v y1
v
c n0 N1 x1 y2 X3 Y4 t0
k i0 t4 p"0 0 50 0 0 50"
k i2 t1 p"1 1 9 1 9 9"
)";

TEST(HuginFiles, LinksInputsCropsAndMasksAreRead) {
  const Rig rig = parse_rig(full_project);
  ASSERT_EQ(rig.cameras.size(), 3U);
  EXPECT_EQ(rig.warnings, std::vector<std::string>{});
  EXPECT_EQ(rig.input_count(), 2);
  EXPECT_EQ(rig.cameras[1].input, 0);
  EXPECT_EQ(rig.cameras[2].input, 1);
  EXPECT_EQ(rig.cameras[1].lens.focal.x, rig.cameras[0].lens.focal.x);
  EXPECT_EQ(rig.cameras[1].lens.ptlens[1], -0.02);
  EXPECT_EQ(rig.cameras[2].rotation.yaw, 180);
  EXPECT_TRUE(rig.cameras[1].crop.value_or(Crop{}).circle);
  EXPECT_EQ(rig.cameras[1].masks.size(), 1U) << "a lens's mask goes to every picture of that lens";
  ASSERT_EQ(rig.cameras[2].masks.size(), 1U);
  EXPECT_TRUE(rig.cameras[2].masks[0].include);
  EXPECT_EQ(rig.output.projection, "cylindrical");
}

TEST(HuginFiles, LineEndsAndAByteOrderMarkChangeNothing) {
  for (const std::string ending : {"\r\n", "\r", "  \t\n\n"}) {
    std::string text = "\xEF\xBB\xBF";
    for (const char c : full_project) text += c == '\n' ? ending : std::string(1, c);
    EXPECT_EQ(to_json(parse_rig(text)), to_json(parse_rig(full_project)));
  }
}

TEST(HuginFiles, WhatIsIgnoredIsNamed) {
  const Rig rig = parse_rig(panorama + "i w640 h480 f3 v120 Ra0.5 Q7\nwhat is this\n", "my.pto");
  ASSERT_EQ(rig.warnings.size(), 3U);
  EXPECT_SAYS(rig.warnings[0], "my.pto: the field 'Q'");
  EXPECT_SAYS(rig.warnings[1], "line 3");
  EXPECT_SAYS(rig.warnings[2], "response curve");
}

TEST(HuginFiles, ErrorsGiveTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"i w640 h480 v120", "my.pto:3: the line has no lens type"},
      {"i w640 h480 f3", "my.pto:3: the line has no field of view"},
      {"i w640 h480 f7 v90", "my.pto:3: the lens type f7"},
      {"i w640 h480 f0 v180", "field of view of 180"},
      {"i w640 h480 f3 v120,5", "write decimals with a point"},
      {"i w640 h480 f3 v120 ynan", "'ynan'"},
      {"i w640 h480 f3 v120 y1e999", "'y1e999'"},
      {"i w640 h480 f3 v=7", "image 7, which does not exist"},
      {"i w640 h480 f3 v=1", "in a circle"},
      {"i w40000 h480 f3 v90", "limit of 32768"},
      {"i w640 h480 f3 v90 S700,800,0,100", "leaves nothing"},
      {"i w320 h240 f3 v90 n\"a.jpg\"", "differ in size"},
      {"i w640 h480 f3 v90 n\"a.jp", "not closed"},
      {"k i5 t0 p\"0 0 1 1 2 0\"", "my.pto:3: the mask is for image 5"},
  };
  for (const auto& test : cases)
    EXPECT_ERROR(parse_rig(panorama + image + test.first, "my.pto"), test.second);
  EXPECT_ERROR(parse_rig("p f12 w100 h100 v90\n" + image), "projection f12");
  EXPECT_ERROR(parse_rig(panorama), "no cameras");
  std::string crowd = panorama;
  for (int i = 0; i < 32; ++i) crowd += image;
  EXPECT_ERROR(parse_rig(crowd), "31");
}

TEST(RigFiles, WhatIsNoRigIsRefused) {
  Scratch scratch;
  EXPECT_ERROR(read_rig(scratch / "absent.pto"), "absent.pto cannot be read: No such file");
  EXPECT_ERROR(read_rig(scratch / "."), "Is a directory");
  EXPECT_ERROR(read_rig(scratch.write("empty.pto", "\n")), "empty.pto: the file is empty");
  EXPECT_ERROR(read_rig(scratch.write("notes.txt", "Hello")), "not a rig");
  EXPECT_ERROR(read_rig("/dev/zero"), "limit of 64 MiB");
}

TEST(RigFiles, DamageGivesARigOrAnErrorOfOurs) {
  std::mt19937 random(5);
  int refused = 0;
  for (const std::string& whole : {full_project, to_json(parse_rig(full_project))}) {
    for (int round = 0; round < 1500; ++round) {
      std::string text = whole;
      const std::size_t at = random() % text.size();
      round % 3 == 0 ? text.erase(at, random() % 40)
                     : text.replace(at, 1, 1, "0-9.e=\" ,\n[{"[random() % 12]);
      try {
        for (const Camera& camera : parse_rig(text).cameras) EXPECT_GT(camera.lens.focal.x, 0);
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 500);
}

const std::string json_camera =
    R"({"size": [640, 480], "lens": {"model": "equidistant", "fov": 120}})";

std::string json_rig(const std::string& cameras) {
  return R"({"version": 1, "cameras": [)" + cameras + "]}";
}

TEST(JsonFiles, AShortOneGetsItsDefaults) {
  const Rig rig = parse_rig(json_rig(json_camera + "," + json_camera));
  EXPECT_EQ(rig.cameras[1].input, 1);
  EXPECT_NEAR(rig.cameras[0].lens.focal.y, 640 / (120 * M_PI / 180), 1e-9);
  EXPECT_EQ(rig.cameras[0].lens.centre.x, 319.5);
  EXPECT_EQ(rig.output.width, 1920) << "360 degrees at the cameras' 16 pixels for 3";
}

TEST(JsonFiles, ARigComesBackWhole) {
  Rig rig = parse_rig(full_project);
  rig.cameras[2].position = {0.1, 0, -0.05};
  rig.cameras[2].time_offset = -0.04;
  const Rig back = parse_rig(to_json(rig));
  EXPECT_EQ(back.warnings, std::vector<std::string>{});
  EXPECT_EQ(to_json(back), to_json(rig));
  EXPECT_EQ(back.cameras[2].position, rig.cameras[2].position);
  EXPECT_EQ(back.cameras[2].time_offset, -0.04);
  EXPECT_EQ(back.cameras[0].colour.vignette_shift.x, 4);
  EXPECT_EQ(back.cameras[0].lens.shear.x, 3.0 / 720);
  EXPECT_EQ(back.cameras[1].mosaic.value_or(Mosaic{}).plane_yaw, 180);
  EXPECT_EQ(back.output.crop.value_or(Box{}).right, 1990);
}

TEST(JsonFiles, ErrorsNameTheField) {
  EXPECT_ERROR(parse_rig("{\n\"version\": 1,\n\"cameras\": [,]}", "my.json"),
               "my.json:3: this is not valid JSON");
  EXPECT_ERROR(parse_rig(R"({"version": 99, "cameras": []})"), "version 99");
  EXPECT_ERROR(parse_rig(json_rig(R"({"size": [640, 480]})")), "cameras[0] has no 'lens'");
  EXPECT_ERROR(parse_rig(json_rig(R"({"size": [640], "lens": {}})")),
               "cameras[0].size must be a list of 2");
  EXPECT_ERROR(parse_rig(json_rig(R"({"size": [64, 48], "lens": {"model": "fish", "fov": 9}})")),
               "no lens model 'fish'");
  EXPECT_ERROR(parse_rig(json_rig(
                   R"({"size": [64, 48], "input": 1, "lens": {"model": "thoby", "fov": 9}})")),
               "no camera uses input 0");
  EXPECT_ERROR(parse_rig(json_rig(std::string(100000, '['))), "too deeply");
}

TEST(HuginLenses, EachOneInvertsUpToItsFold) {
  std::mt19937 random(6);
  std::uniform_real_distribution<double> unit;
  for (const char* model : {"rectilinear", "equidistant", "orthographic", "stereographic",
                            "equisolid", "thoby", "cylindrical", "equirectangular"}) {
    Camera camera{.width = 800,
                  .height = 600,
                  .lens = lens_with_fov(model, 120, 800, 600),
                  .rotation = {40, -20, 70}};
    camera.lens.ptlens = {0.01, -0.08, 0.02};
    camera.lens.shear = {0.01, -0.02};
    const CameraModel geometry(camera);
    int returned = 0;
    for (int i = 0; i < 500; ++i) {
      const Double3 direction =
          kernels::direction_at(unit(random) * 2 * M_PI, std::asin(2 * unit(random) - 1));
      const auto pixel = geometry.pixel_of(direction);
      if (!pixel) continue;
      EXPECT_GT(dot(geometry.direction_of(*pixel).value_or(Double3{}), direction), 1 - 1e-10)
          << model;
      ++returned;
    }
    EXPECT_GT(returned, 50) << model;
  }
}

}  // namespace
}  // namespace seamline::test
