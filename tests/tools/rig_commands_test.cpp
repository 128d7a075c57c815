// `seamline check`, `convert` and `project`, as a user runs them.
#include <sstream>

#include "core/rig/camera_model.h"
#include "core/rig/syntax/document.h"
#include "core/runtime/atomic_file.h"
#include "core/stitch/view/panorama_model.h"
#include "tests/core/harness.h"

namespace seamline::test {
namespace {

/// The most that a camera's pixels differ by from Hugin's for a project, whose panorama is the
/// rig's.
double error_against(const fs::path& project, const Rig& rig, int index) {
  const Camera& camera = rig.cameras[index];
  const CameraModel model(camera);
  const auto panorama = panorama_of(rig.output, rig.output.width, rig.output.height);
  std::ostringstream places;
  std::vector<Double2> pixels;
  for (int y = 10; y < rig.output.height; y += rig.output.height / 45) {
    for (int x = 10; x < rig.output.width; x += rig.output.width / 90) {
      const auto direction = panorama.direction_of({1.0 * x, 1.0 * y});
      const auto pixel = direction ? model.pixel_of(*direction) : std::nullopt;
      if (!pixel || !is_inside_crop(camera, *pixel)) continue;
      places << x << ' ' << y << '\n';
      pixels.push_back(*pixel);
    }
  }
  std::istringstream answers(
      run_program({"pano_trafo", "-r", project, std::to_string(index)}, places.str()).out);
  double worst = pixels.size() > 20 ? 0 : INFINITY;
  for (const Double2& pixel : pixels) {
    Double2 found{1e9, 1e9};
    answers >> found.x >> found.y;
    worst = std::max(worst, std::hypot(found.x - pixel.x, found.y - pixel.y));
  }
  return worst;
}

/// The most that Hugin, given the exported rig, misplaces a pixel of the first camera by.
double error_in_hugin(Rig rig, const fs::path& file, std::vector<std::string>& warnings) {
  rig.output = {.width = 3600, .height = 1800};
  warnings = write_rig(rig, file);
  return error_against(file, rig, 0);
}

TEST(RigCommands, EveryCameraOfRealProjectsIsHugins) {
  REQUIRE(needs_data(), needs_program("pano_trafo"));
  for (const auto& file : fs::directory_iterator(data_path("calib/hugin"))) {
    const Rig rig = read_rig(file);
    for (int i = 0; i < std::ssize(rig.cameras); ++i) {
      EXPECT_LT(error_against(file, rig, i), 0.01) << file << ' ' << i;
    }
  }
}

TEST(RigCommands, HuginReadsWhatWeExport) {
  REQUIRE(needs_source(), needs_program("pano_trafo"));
  const Scratch scratch;
  std::vector<std::string> warnings;
  for (const char* name : {"hugin/pair.pto", "ptgui-script/pair.pts"}) {
    EXPECT_LT(error_in_hugin(read_rig(sample(name)), scratch / "a.pto", warnings), 0.01) << name;
    EXPECT_TRUE(warnings.empty());
  }
  // This omni lens is Hugin's stereographic one by another name.
  const Lens omni{.model = "omni",
                  .focal = {500, 500},
                  .centre = {300, 250},
                  .ptlens = {0.01, -0.05, 0.02},
                  .ptlens_radius = 500,
                  .shape = {1, 0}};
  EXPECT_LT(
      error_in_hugin({{{.width = 640, .height = 480, .lens = omni}}}, scratch / "a.pto", warnings),
      0.01);

  const double error =
      error_in_hugin(read_rig(sample("ros/left.yaml")), scratch / "a.pto", warnings);
  ASSERT_EQ(warnings.size(), 1U);
  const double admitted = std::stod(warnings[0].substr(warnings[0].find("up to ") + 6));
  EXPECT_LT(error, admitted + 0.01);
  EXPECT_LT(admitted, 4);
}

TEST(RigCommands, APtoComesBackTheSame) {
  REQUIRE(needs_source());
  const Scratch scratch;
  ASSERT_EQ(run_program({"seamline", "convert", sample("hugin/pair.pto"), "-o", scratch / "a.json"})
                .status,
            0);
  EXPECT_EQ(run_program({"seamline", "convert", scratch / "a.json", "-o", scratch / "a.pto"}).err,
            "");
  const Rig before = read_rig(sample("hugin/pair.pto"));
  const Rig after = read_rig(scratch / "a.pto");
  ASSERT_EQ(after.cameras.size(), 3U);
  EXPECT_EQ(after.output.crop.value_or(Box{}).bottom, 360);
  for (int i = 0; i < 3; ++i) {
    const Camera& a = before.cameras[i];
    const Camera& b = after.cameras[i];
    EXPECT_LT(angle_between(CameraModel(a).direction_of({100, 90}).value_or(Double3{}),
                            CameraModel(b).direction_of({100, 90}).value_or(Double3{})),
              1e-7);
    EXPECT_EQ(a.input, b.input);
    EXPECT_EQ(a.masks.size(), b.masks.size());
    EXPECT_EQ(a.crop.value_or(Crop{}).circle, b.crop.value_or(Crop{}).circle);
    EXPECT_EQ(a.colour.exposure, b.colour.exposure);
    EXPECT_EQ(a.colour.vignette, b.colour.vignette);
  }
}

TEST(RigCommands, ConvertJoinsFilesAndTakesHints) {
  REQUIRE(needs_source());
  const auto convert = [](const char* size) {
    return run_program({"seamline", "convert", sample("opencv/intrinsics.yml"),
                        sample("opencv/extrinsics.xml"), "--model", "fisheye", "--size", size, "-o",
                        "-"});
  };
  EXPECT_EQ(parse_rig(convert("640x480").out).cameras.at(1).height, 480);
  EXPECT_SAYS(convert("640x480").err, "T has no unit");
  EXPECT_SAYS(convert("640").err, "--size must be like 1920x1080");
}

TEST(RigCommands, ConvertTurnsARigSoThatALookIsAhead) {
  Scratch scratch;
  const fs::path file = scratch.write("rig.json", R"({"version": 1, "cameras": [
      {"size": [64, 48], "lens": {"model": "rectilinear", "fov": 60}, "position": [0, -1, 1],
       "rotation": {"yaw": 0, "pitch": 45, "roll": 7}},
      {"size": [64, 48], "lens": {"model": "rectilinear", "fov": 60}, "rotation": {"yaw": 90}}]})");
  const auto turned = [&](const std::vector<std::string>& look) {
    std::vector<std::string> command{"seamline", "convert", file, "-o", "-"};
    command.insert(command.end(), look.begin(), look.end());
    return parse_rig(run_program(command).out).cameras;
  };
  const Camera raised = turned({"--pitch", "45", "--roll", "7"})[0];
  EXPECT_NEAR(std::hypot(raised.rotation.yaw, raised.rotation.pitch, raised.rotation.roll), 0,
              1e-9);
  EXPECT_NEAR(raised.position.value_or(std::array<double, 3>{})[2], std::sqrt(2), 1e-9);
  const Rotation side = turned({"--yaw", "90", "--pitch", "-20"})[1].rotation;
  EXPECT_NEAR(std::hypot(side.yaw, side.pitch - 20, side.roll), 0, 1e-9);
}

TEST(RigCommands, ARigIsReplacedWholeOrNotAtAll) {
  REQUIRE(needs_source());
  Scratch scratch;
  const fs::path file = scratch.write("rig.json", "old");
  const Rig rig = read_rig(sample("hugin/pair.pto"));
  // The limit on a file's size stands in for a full disk.
  const Finished full = run_program({"bash", "-c", R"(trap '' XFSZ; ulimit -f 1; exec "$@")", "_",
                                     "seamline", "convert", sample("hugin/pair.pto"), "-o", file});
  EXPECT_SAYS(full.err, "rig.json cannot be written");
  EXPECT_EQ(read_file(file), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch / ""), {}), 1);

  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_hard_link(file, scratch / "held");
  fs::create_symlink(file, scratch / "link.json");
  write_rig(rig, scratch / "link.json");
  EXPECT_EQ(read_file(file), to_json(rig));
  EXPECT_EQ(read_file(scratch / "held"), "old");
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("new.json", scratch / "ahead.json");
  write_rig(rig, scratch / "ahead.json");
  EXPECT_TRUE(fs::is_symlink(scratch / "ahead.json") && fs::exists(scratch / "new.json"));
  EXPECT_ERROR(write_rig(rig, scratch / "rig.yaml"), ".json or .pto");
  EXPECT_ERROR(write_rig(rig, scratch / "no/rig.json"), "No such file");
}

/// Two cameras that each see 100 degrees of the horizon, and all above and below it.
std::string two_lunes(int yaw) {
  return "p f2 w720 h360 v360\ni w1000 h1800 f4 v100 y0 n\"a\"\ni w1000 h1800 f4 v100 y" +
         std::to_string(yaw) + " Q1 n\"b\"\n";
}

TEST(RigCommands, AnInputIsNeverReplaced) {
  Scratch scratch;
  const fs::path rig = scratch.write("keep.pto", two_lunes(80));
  fs::create_directory_symlink(".", scratch / "here");
  fs::create_symlink("keep.pto", scratch / "soft.pto");
  fs::create_hard_link(rig, scratch / "hard.pto");
  for (const char* name : {"keep.pto", "./keep.pto", "here/keep.pto", "soft.pto", "hard.pto"}) {
    for (const auto& [command, option] : {std::pair{"check", "--picture"}, {"convert", "-o"}}) {
      const Finished run = run_program({"seamline", command, rig, option, scratch / name});
      EXPECT_EQ(run.status, 1) << command << ' ' << name;
      EXPECT_SAYS(run.err, "is also the output");
      EXPECT_EQ(read_file(scratch / name), two_lunes(80));
    }
  }
}

TEST(RigCommands, TwoOutputsAreNeverOneFileEvenBeforeItExists) {
  const Scratch scratch;
  fs::create_directory(scratch / "other");
  fs::create_directory_symlink(".", scratch / "here");
  fs::create_symlink("new.json", scratch / "ahead.png");
  for (const char* name : {"new.json", "here/new.json", "other/../new.json", "ahead.png"}) {
    EXPECT_ERROR(check_outputs({scratch / "new.json", scratch / name}, {}), "is also the output");
  }
  fs::create_symlink("loop", scratch / "loop");
  EXPECT_NO_THROW(check_outputs({scratch / "new.json", scratch / "other/new.json", "", ""},
                                {"", scratch / "loop"}));
}

TEST(RigCommands, CheckMeasuresCoverageAndOverlaps) {
  Scratch scratch;
  const Finished check = run_program({"seamline", "check", scratch.write("rig.pto", two_lunes(80)),
                                      "--json", "--picture", scratch / "cover.png"});
  ASSERT_EQ(check.status, 0) << check.err;
  const formats::Document document = formats::parse_json(check.out);
  const formats::Value json(document.root(), check.err);
  EXPECT_NEAR(json["coverage"]["sphere"].as<double>(), 0.5, 0.003);
  EXPECT_NEAR(json["coverage"]["horizon"].as<double>(), 180, 0.6);
  EXPECT_NEAR(json["cameras"].items().at(1)["fov"].numbers(2)[0], 100, 0.6);
  const formats::Value overlap = json["overlaps"].items().at(0);
  EXPECT_NEAR(overlap["width"].as<double>(), 20, 1);
  EXPECT_FALSE(overlap["thin"].as<bool>());
  EXPECT_NEAR(json["blind_spots"].items().at(0)["longitude"].as<double>(), -140, 1);
  EXPECT_NEAR(json["natural_size"].numbers(2)[0], 3600, 16);
  EXPECT_SAYS(json["warnings"].items().at(0).as<std::string>(), "'Q' is ignored");
  EXPECT_TRUE(read_file(scratch / "cover.png").starts_with("\x89PNG"));
}

TEST(RigCommands, CheckSaysWhatIsWrongInPlainWords) {
  Scratch scratch;
  const auto check = [&](const std::string& text) {
    return run_program({"seamline", "check", scratch.write("rig.pto", text)});
  };
  EXPECT_SAYS(check(two_lunes(97)).out, "too thin");
  EXPECT_SAYS(check(two_lunes(120)).out, "Camera 1 overlaps no other");
  EXPECT_SAYS(check(two_lunes(80) + "k i0 t0 p\"-1 -1 499.5 -1 499.5 1800 -1 1800\"").out,
              "36.1% of the sphere");
  EXPECT_EQ(check("i w0").status, 1);
}

TEST(RigCommands, ProjectTurnsPixelsIntoAnglesAndBack) {
  Scratch scratch;
  const std::string rig =
      scratch.write("rig.pto", "p f2 w400 h200 v360\ni w201 h201 f0 v90 y30 p0 r0\n");
  EXPECT_EQ(run_program({"seamline", "project", rig, "0"}, "200.5 100\r\n\n100\t-0.5\n").out,
            "75.00000000 0.00000000\n30.00000000 45.00000000\n");
  EXPECT_EQ(run_program({"seamline", "project", rig, "0", "--reverse"}, "75 0\n-150 0\n").out,
            "200.50000000 100.00000000\nnan nan\n");
  const Finished comma = run_program({"seamline", "project", rig, "0"}, "1 1\n1,5 2\n");
  EXPECT_EQ(comma.status, 1);
  EXPECT_SAYS(comma.err, "line 2 of the input");
  EXPECT_SAYS(run_program({"seamline", "project", rig, "1"}).err, "There is no camera 1");
}

TEST(RigCommands, AnAnswerThatIsLostIsAFailure) {
  Scratch scratch;
  const fs::path rig = scratch.write("rig.pto", two_lunes(80));
  for (const std::string command :
       {R"(check "$1" --json)", R"(convert "$1" -o -)", R"(project "$1" 0)"}) {
    const Finished run =
        run_program({"sh", "-c", "seamline " + command + " >/dev/full", "sh", rig}, "1 1\n");
    EXPECT_EQ(run.status, 1) << command;
    EXPECT_SAYS(run.err, "cannot be printed");
  }
}

}  // namespace
}  // namespace seamline::test
