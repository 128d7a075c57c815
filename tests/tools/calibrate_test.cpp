// `seamline calibrate`, as a user runs it: on rigs that are drawn here, and on the public ones.
#include <iostream>

#include "core/rig/camera_model.h"
#include "core/rig/formats/panotools_script.h"
#include "core/rig/pose.h"
#include "tests/core/harness.h"

namespace seamline::test {
namespace {

using Words = std::vector<std::string>;

Obstacle needs_calibrator() { return needs_program("seamline-calibrate"); }

std::uint32_t mix(std::uint32_t n) { return ((n ^ n >> 15) * 2654435761U ^ n >> 7) * 2246822519U; }

/// Panels of random greys at three sizes, with upright sides, under a brighter sky.
double panelled(const Double3& ray) {
  const double longitude = std::atan2(ray.x, ray.z) / (2 * kernels::pi) + 0.5;
  const double latitude = std::asin(kernels::clamped(ray.y, -1.0, 1.0)) / (2 * kernels::pi) + 0.5;
  double grey = 40 - 25 * ray.y;
  for (const int panels : {23, 59, 131}) {
    const std::uint32_t column = mix(static_cast<int>(longitude * panels) + 1000 * panels);
    const int row = static_cast<int>(latitude * panels * 0.6 + (column >> 24) / 256.0);
    grey += mix(column + row) >> 26;
  }
  return grey;
}

/// Squares of random greys at three sizes, on a floor that is turned 20 degrees, under a plain sky.
double tiled_floor(const Double3& ray) {
  if (ray.y < 0.05) return 220;
  const Double3 turned = axes_of({20}).to_local(ray) * (1 / ray.y);
  double grey = 20;
  for (const double tiles : {1.3, 3.1, 7.7}) {
    grey += mix(mix(static_cast<int>(turned.x * tiles + 1000)) +
                static_cast<int>(turned.z * tiles + 1000)) >>
            26;
  }
  return grey;
}

/// Waves that cross in all directions: much detail, and no straight edge.
double mottled(const Double3& ray) {
  double sum = 0;
  for (std::uint32_t wave = 1; wave <= 40; wave += 2) {
    const auto random = [&](std::uint32_t n) { return (mix(4 * wave + n) >> 24) - 127.5; };
    sum += std::sin(0.015 * wave * dot(ray, {random(0), random(1), random(2)}) + random(3));
  }
  return 128 + 100 * std::tanh(sum / 4);
}

/// The same with a dark sky and a bright ground, as in a stadium at night.
double floodlit(const Double3& ray) { return mottled(ray) * (0.7 + 0.3 * ray.y); }

using Scene = double (*)(const Double3&);

Camera camera(const char* model, double fov, const Rotation& rotation, int input) {
  return {.input = input,
          .width = 320,
          .height = 240,
          .lens = lens_with_fov(model, fov, 320, 240),
          .rotation = rotation};
}

/// Writes a picture for each input. A caption is the same in all.
Words film(Scratch& scratch, const std::vector<Camera>& cameras, Scene scene = panelled,
           bool with_caption = false) {
  Words files;
  std::string pixels;
  for (const Camera& camera : cameras) {
    if (camera.input == std::ssize(files)) {
      pixels.assign(camera.width * camera.height, 0);
      files.emplace_back();
    }
    const CameraModel model(camera);
    for (int y = 0; y < camera.height; ++y) {
      for (int x = 0; x < camera.width; ++x) {
        if (!is_inside_crop(camera, {1.0 * x, 1.0 * y})) continue;
        double sum = 0;
        for (const Double2 off :
             {Double2{-0.125, -0.375}, {0.375, -0.125}, {0.125, 0.375}, {-0.375, 0.125}}) {
          sum += scene(model.direction_of({x + off.x, y + off.y}).value_or(Double3{0, 0, 1}));
        }
        if (with_caption && y < 40 && x < 200)
          sum = 4 * scene(kernels::direction_at(x / 150.0, 1 + y / 150.0));
        pixels[y * camera.width + x] = static_cast<char>(std::lround(sum / 4));
      }
    }
    files.back() = scratch.write("cam " + std::to_string(camera.input) + ".pgm",
                                 "P5\n" + std::to_string(camera.width) + " " +
                                     std::to_string(camera.height) + "\n255\n" + pixels);
  }
  return files;
}

Finished calibrate(const Words& inputs, const fs::path& rig, const Words& options = {}) {
  Words words{"seamline", "calibrate", "-o", rig};
  words.insert(words.end(), inputs.begin(), inputs.end());
  words.insert(words.end(), options.begin(), options.end());
  return run_program(words);
}

/// In degrees, with each camera told against camera 0.
double worst_rotation(const std::vector<Camera>& found, const std::vector<Camera>& truth) {
  const auto relative = [](const std::vector<Camera>& cameras, std::size_t i) {
    return to_local(axes_of(cameras[0].rotation), axes_of(cameras.at(i).rotation));
  };
  double worst = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    worst = std::max(worst, turn_between(relative(found, i), relative(truth, i)));
  }
  return kernels::degrees(worst);
}

/// Two cameras side by side, on a rig that is turned as a whole.
std::vector<Camera> pair_of(const char* model, double fov, double yaw, const Rotation& rig = {}) {
  const auto on_rig = [&](double own) {
    return rotation_of(to_world(axes_of(rig), axes_of({own})));
  };
  return {camera(model, fov, on_rig(-yaw), 0), camera(model, fov, on_rig(yaw), 1)};
}

/// Two fisheyes back to back, which lie on their sides in one frame.
std::vector<Camera> packed_fisheyes() {
  std::vector<Camera> lenses;
  for (const int i : {0, 1}) {
    const double left = 10 + 395 * i;
    lenses.push_back({.width = 800,
                      .height = 440,
                      .lens = {"equidistant", {108, 108}, {left + 189.5, 199.5}},
                      .rotation = {179.0 * i, 0.5 * i, 90 - 181.0 * i},
                      .crop = Crop{{left, 10, left + 380, 390}, true}});
  }
  return lenses;
}

/// The degrees between where each camera of the two rigs has its zenith, at the worst.
double worst_tilt(const std::vector<Camera>& found, const std::vector<Camera>& truth) {
  const auto up = [](const Camera& camera) {
    return axes_of(camera.rotation).to_local(Double3{0, -1, 0});
  };
  double worst = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    worst = std::max(worst, angle_between(up(found.at(i)), up(truth[i])));
  }
  return kernels::degrees(worst);
}

TEST(Calibrate, ClosesAndLevelsAShuffledRingWithCaptions) {
  REQUIRE(needs_calibrator());
  Scratch scratch;
  std::vector<Camera> ring;
  for (const double yaw : {0, 146, -70, 72, -143}) {
    ring.push_back(
        camera("rectilinear", 100,
               {yaw, 8 * std::cos(kernels::radians(yaw)), 8 * std::sin(kernels::radians(yaw))},
               static_cast<int>(ring.size())));
  }
  const Finished run = calibrate(film(scratch, ring, panelled, true), scratch / "rig.json");
  ASSERT_EQ(run.status, 0) << run.err;
  const Rig rig = read_rig(scratch / "rig.json");
  EXPECT_LT(worst_rotation(rig.cameras, ring), 0.05);
  EXPECT_EQ(rig.cameras[3].lens.model, "rectilinear");
  EXPECT_NEAR(rig.cameras[3].lens.focal.x, ring[3].lens.focal.x, 0.2);
  EXPECT_NEAR(rig.cameras[0].rotation.pitch, 8, 0.5);
  EXPECT_NEAR(rig.cameras[0].rotation.roll, 0, 0.5);
  EXPECT_EQ(rig.output.fov, 360);
  EXPECT_EQ(rig.cameras[1].name, "cam 1.pgm");
  for (const char* pair : {"0 and 2", "0 and 3", "1 and 3", "1 and 4", "2 and 4"})
    EXPECT_SAYS(run.out, pair);
  EXPECT_TRUE(read_file(scratch / "rig-preview.png").starts_with("\x89PNG"));
}

TEST(Calibrate, FindsBothLensesOfAPackedFrameAndWhichWayIsUp) {
  REQUIRE(needs_calibrator());
  Scratch scratch;
  const std::vector<Camera> lenses = packed_fisheyes();
  const Finished run = calibrate(film(scratch, lenses), scratch / "rig.pto");
  ASSERT_EQ(run.status, 0) << run.err;
  const Rig rig = read_rig(scratch / "rig.pto");
  ASSERT_EQ(rig.cameras.size(), 2U);
  EXPECT_EQ(rig.input_count(), 1);
  EXPECT_LT(worst_rotation(rig.cameras, lenses), 0.5);
  EXPECT_NEAR(rig.cameras[1].lens.centre.x, 594.5, 1);
  EXPECT_NEAR(rig.cameras[1].crop.value_or(Crop()).box.left, 409, 4);
  EXPECT_NEAR(rig.cameras[0].rotation.roll, 90, 1);
  EXPECT_EQ(rig.output.width, 2 * rig.output.height);
}

TEST(Calibrate, RefinesABumpedRigAndKeepsTheRest) {
  REQUIRE(needs_calibrator());
  Scratch scratch;
  Rig old{{camera("equisolid", 120, {-60, 3, 0}, 0), camera("equisolid", 120, {10, 0, 1}, 1),
           camera("equisolid", 120, {80, -2, 0}, 2)},
          {"cylindrical", 900, 300, 260}};
  old.cameras[2].masks.push_back({false, {{300, 0}, {320, 0}, {320, 50}}});
  old.cameras[2].colour.exposure = 0.5;
  write_rig(old, scratch / "rig.json");
  std::vector<Camera> bumped = old.cameras;
  bumped[0].rotation = {-67, 7, -5};
  const Finished run =
      calibrate(film(scratch, bumped), scratch / "rig.json", {"--rig", scratch / "rig.json"});
  ASSERT_EQ(run.status, 0) << run.err;
  Rig rig = read_rig(scratch / "rig.json");
  for (int i = 0; i < 3; ++i) {
    EXPECT_LT(turn_between(axes_of(rig.cameras[i].rotation), axes_of(bumped[i].rotation)),
              kernels::radians(0.05));
    rig.cameras[i].rotation = old.cameras[i].rotation;
  }
  EXPECT_EQ(to_json(rig), to_json(old));
}

TEST(Calibrate, NamesTheCamerasThatItCannotConnect) {
  REQUIRE(needs_calibrator());
  Scratch scratch;
  Words files = film(scratch,
                     {camera("rectilinear", 70, {}, 0), camera("rectilinear", 70, {170}, 1),
                      camera("rectilinear", 70, {40}, 2)},
                     panelled, true);
  files.push_back(scratch.write("capped.pgm", "P5\n320 240\n255\n" + std::string(320 * 240, 0)));
  const Finished run = calibrate(files, scratch.write("rig.json", "old"));
  EXPECT_EQ(run.status, 1);
  EXPECT_SAYS(run.err, "cameras 0, 2; camera 1; and camera 3");
  EXPECT_EQ(read_file(scratch / "rig.json"), "old");
}

/// A profile of 1920x1440, and its lens at half that size.
const std::string profile = R"({"calib_dimension": {"w": 1920, "h": 1440}, "fisheye_params": {
    "camera_matrix": [[1020, 0, 964.5], [0, 1020, 716.5], [0, 0, 1]],
    "distortion_coeffs": [0.05, 0.02, 0, 0]}})";
const Lens profiled_lens{
    .model = "equidistant", .focal = {510, 510}, .centre = {482, 358}, .radial = {0.05, 0.02}};

TEST(CalibrateIntrinsics, KnownLensesStayAndAThinOverlapIsEnough) {
  REQUIRE(needs_calibrator());
  Scratch scratch;
  // Each sees 102 degrees, and they share 11.
  std::vector<Camera> truth = pair_of("equidistant", 100, 45.5);
  truth[1].rotation = {45.5, 2, -3};
  for (Camera& one : truth)
    one = {.input = one.input,
           .width = 960,
           .height = 720,
           .lens = profiled_lens,
           .rotation = one.rotation};
  const Words inputs = film(scratch, truth);
  const std::string lens = scratch.write("lens.json", profile);
  for (const Words& options :
       {Words{"--intrinsics", lens}, Words{"--intrinsics", lens, "--intrinsics", lens}}) {
    const Finished run = calibrate(inputs, scratch / "rig.json", options);
    ASSERT_EQ(run.status, 0) << run.err;
    const Rig rig = read_rig(scratch / "rig.json");
    EXPECT_LT(worst_rotation(rig.cameras, truth), 0.1);
    for (const Camera& found : rig.cameras) {
      EXPECT_EQ(found.width, 960);
      EXPECT_EQ(std::tuple(found.lens.focal.x, found.lens.centre.x, found.lens.radial),
                std::tuple(510, 482, profiled_lens.radial));
    }
  }
}

TEST(CalibrateIntrinsics, LensesThatCannotBeTheCamerasAreRefused) {
  REQUIRE(needs_calibrator());
  Scratch scratch;
  const Words inputs = film(scratch, pair_of("rectilinear", 70, 20));
  const std::string lens = scratch.write("lens.json", profile);
  const auto refusal = [&](const Words& options) {
    const Finished run = calibrate(inputs, scratch / "rig.json", options);
    EXPECT_EQ(run.status, 1);
    EXPECT_FALSE(exists(scratch / "rig.json"));
    return run.err;
  };
  const auto says = [](const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
  };
  EXPECT_PRED2(says, refusal({"--intrinsics", lens}), "--intrinsics");
  EXPECT_PRED2(says, refusal({"--intrinsics", lens, "--intrinsics", lens, "--intrinsics", lens}),
               "of 3 cameras, and there are 2");
  const std::string wide = scratch.write("wide.pto", "p f2 w64 h32 v360\ni w1920 h1080 f0 v70\n");
  EXPECT_PRED2(says, refusal({"--intrinsics", wide}),
               "wide.pto: Input 0 has frames of 320x240, and the rig is for 1920x1080");
}

TEST(CalibrateLenses, AWrongLensFailsAndNamesTheRightOne) {
  REQUIRE(needs_calibrator());
  Scratch scratch;
  const auto expect_refusal = [&](const std::vector<Camera>& cameras, const Words& options,
                                  const char* advice) {
    const Finished run = calibrate(film(scratch, cameras), scratch / "rig.json", options);
    EXPECT_EQ(run.status, 1);
    EXPECT_SAYS(run.err, "The lens may be wrong");
    EXPECT_SAYS(run.err, advice);
    EXPECT_EQ(run.out, "");
    EXPECT_FALSE(fs::exists(scratch / "rig.json"));
  };
  expect_refusal(pair_of("equidistant", 130, 40), {"--lens", "rectilinear"},
                 "fisheye of 130 degrees");
  expect_refusal(pair_of("rectilinear", 110, 35), {"--lens", "fisheye"},
                 "rectilinear lens of 110 degrees");
  expect_refusal(packed_fisheyes(), {"--lens", "rectilinear"}, "fisheye of");
  expect_refusal(pair_of("rectilinear", 60, 80), {"--lens", "fisheye"}, "cannot be connected");
  write_rig({pair_of("rectilinear", 120, 40), {.width = 640, .height = 320}}, scratch / "old.json");
  expect_refusal(pair_of("equidistant", 150, 40), {"--rig", scratch / "old.json"}, "without --rig");
}

TEST(CalibrateLenses, AWrongFieldOfViewGivesWayToThePictures) {
  REQUIRE(needs_calibrator());
  Scratch scratch;
  const std::vector pair = pair_of("equidistant", 170, 50);
  const Finished run = calibrate(film(scratch, pair), scratch / "rig.json", {"--fov", "30"});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_LT(worst_rotation(read_rig(scratch / "rig.json").cameras, pair), 0.5);
}

TEST(CalibrateLenses, ALensThatEndsInsideItsFrameHasAFieldOfView) {
  REQUIRE(needs_calibrator());
  Scratch scratch;
  Rig old{pair_of("orthographic", 180, 40), {.width = 640, .height = 320}};
  for (Camera& camera : old.cameras) camera.lens.focal = {150, 150};
  write_rig(old, scratch / "old.json");
  const Finished run =
      calibrate(film(scratch, old.cameras), scratch / "rig.json", {"--rig", scratch / "old.json"});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_SAYS(run.out, " 180.0 ");
}

TEST(CalibrateLenses, OnePictureGivenTwiceIsAnError) {
  REQUIRE(needs_calibrator(), needs_program("ffmpeg"));
  Scratch scratch;
  const std::vector pair = pair_of("equidistant", 130, 40);
  const Words files = film(scratch, pair);
  const auto copy = [&](const char* filter) {
    const std::string file = scratch / "copy.jpg";
    run_program(
        {"ffmpeg", "-y", "-i", files[1], "-vf", filter, "-pix_fmt", "yuvj420p", "-q:v", "8", file});
    return file;
  };
  const auto error = [&](const Words& inputs, const Words& options = {}) {
    const Finished run = calibrate(inputs, scratch / "rig.json", options);
    EXPECT_EQ(run.status, 1);
    return run.err;
  };
  EXPECT_SAYS(error({files[1], files[1]}), "Inputs 0 and 1 both show the same image");
  EXPECT_SAYS(error({files[0], files[1], copy("scale=480:360,lutyuv=y=0.8*val")}),
              "Inputs 1 and 2 both show the same image");
  write_rig({pair, {.width = 640, .height = 320}}, scratch / "old.json");
  EXPECT_SAYS(error({files[1], files[1]}, {"--rig", scratch / "old.json"}), "the same image");
  EXPECT_SAYS(error({files[1], copy("hflip,vflip")}), "the same image");
  EXPECT_FALSE(fs::exists(scratch / "rig.json"));
}

TEST(CalibrateLenses, CamerasThatLookOneWayNeedTheirLenses) {
  REQUIRE(needs_calibrator());
  Scratch scratch;
  const std::vector pair = pair_of("rectilinear", 70, 0.5);
  const Words files = film(scratch, pair);
  EXPECT_SAYS(calibrate(files, scratch / "rig.json").err, "look the same way");
  write_rig({pair_of("rectilinear", 70, 0), {.width = 640, .height = 320}}, scratch / "old.json");
  const Finished run = calibrate(files, scratch / "rig.json", {"--rig", scratch / "old.json"});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_LT(worst_rotation(read_rig(scratch / "rig.json").cameras, pair), 0.05);
}

TEST(CalibrateHorizon, LevelsARigThatLooksSteeplyDown) {
  REQUIRE(needs_calibrator());
  Scratch scratch;
  const std::vector pair = pair_of("equidistant", 130, 35, {0, -50, 4});
  for (const Scene scene : {panelled, tiled_floor}) {
    const Finished run = calibrate(film(scratch, pair, scene), scratch / "rig.json");
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_SAYS(run.err, "Levelled the horizon");
    EXPECT_LT(worst_tilt(read_rig(scratch / "rig.json").cameras, pair), 1);
  }
}

TEST(CalibrateHorizon, SaysSoWhenThePicturesShowNone) {
  REQUIRE(needs_calibrator());
  Scratch scratch;
  const Finished run = calibrate(
      film(scratch, pair_of("equidistant", 130, 35, {0, -50, 4}), mottled), scratch / "rig.json");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_SAYS(run.err, "no clear horizon");
  EXPECT_EQ(run.err.find("Levelled"), std::string::npos);
  EXPECT_LT(worst_tilt(read_rig(scratch / "rig.json").cameras, pair_of("equidistant", 130, 35)), 1);
}

/// The picture as a JPEG or an MP4, with a tag that tells a player to turn it clockwise.
std::string tagged(Scratch& scratch, const std::string& picture, const char* extension,
                   int quarter_turns) {
  using namespace std::string_literals;
  const fs::path file = fs::path(picture).replace_extension(extension);
  run_program({"ffmpeg", "-y", "-loop", "1", "-i", picture, "-frames:v",
               extension == "jpg"s ? "1" : "5", "-pix_fmt", "yuvj420p", "-q:v", "2", file});
  std::string bytes = read_file(file);
  if (extension == "jpg"s) {
    bytes.insert(2,
                 "\xFF\xE1\0\x22"
                 "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s +
                     "\1\6\3\10"[quarter_turns] + std::string(6, 0));
  } else {
    // The track header's matrix starts cos, sin, 0, -sin, cos, each as 16.16 bits.
    const std::array cosines{"\0\1"s, "\0\0"s, "\xFF\xFF"s, "\0\0"s};
    const std::size_t matrix = bytes.rfind("tkhd") + 44;
    for (const auto& [index, phase] : {std::pair{0, 0}, {1, 3}, {3, 1}, {4, 0}}) {
      bytes.replace(matrix + 4 * index, 2, cosines[(quarter_turns + phase) % 4]);
    }
  }
  return scratch.write(file.filename(), bytes);
}

/// Films a scene that does not show which way is up, with each input's frames stored so many
/// quarter turns short of upright and tagged so. Returns the degrees by which the rig is tilted.
double tilt_with_tags(std::vector<Camera> cameras, const std::vector<int>& turns,
                      const char* extension, const Words& options = {}) {
  Scratch scratch;
  for (Camera& camera : cameras) camera.rotation.roll += 90 * turns[camera.input];
  Words files = film(scratch, cameras, floodlit);
  for (std::size_t i = 0; i < files.size(); ++i)
    files[i] = tagged(scratch, files[i], extension, turns[i]);
  const Finished run = calibrate(files, scratch / "rig.json", options);
  EXPECT_EQ(run.status, 0) << run.err;
  const Rig rig = read_rig(scratch / "rig.json");
  EXPECT_EQ(rig.cameras[0].width, cameras[0].width);
  return worst_tilt(rig.cameras, cameras);
}

TEST(CalibrateTags, ARotationTagBecomesTheCamerasRoll) {
  REQUIRE(needs_calibrator(), needs_program("ffmpeg"));
  const std::vector pair = pair_of("equidistant", 130, 25);
  EXPECT_LT(tilt_with_tags(pair, {2, 2}, "mp4"), 1);
  EXPECT_LT(tilt_with_tags(pair, {1, 1}, "mp4"), 1);
  EXPECT_LT(tilt_with_tags(pair, {3, 3}, "jpg"), 1);
}

TEST(CalibrateTags, EachCameraHasItsOwn) {
  REQUIRE(needs_calibrator(), needs_program("ffmpeg"));
  const std::vector pair = pair_of("equidistant", 130, 25);
  EXPECT_LT(tilt_with_tags(pair, {2, 0}, "jpg"), 1);
  EXPECT_LT(tilt_with_tags(pair, {3, 2}, "mp4"), 1);
  EXPECT_LT(tilt_with_tags(pair, {1, 0}, "jpg", {"--no-level"}), 1);
}

TEST(CalibrateTags, TheyOutweighTheLightInARing) {
  REQUIRE(needs_calibrator(), needs_program("ffmpeg"));
  std::vector<Camera> ring;
  for (const int i : {0, 1, 2, 3}) ring.push_back(camera("equidistant", 140, {90.0 * i}, i));
  EXPECT_LT(tilt_with_tags(ring, {2, 2, 2, 2}, "jpg"), 1);
}

TEST(CalibrateTags, OneTagTurnsBothLensesOfAPackedFrame) {
  REQUIRE(needs_calibrator(), needs_program("ffmpeg"));
  std::vector<Camera> lenses = packed_fisheyes();
  for (Camera& lens : lenses) lens.rotation.roll = lens.rotation.pitch = 0;
  EXPECT_LT(tilt_with_tags(lenses, {2}, "jpg"), 1);
}

TEST(Calibrate, RefusesWhatItCannotUse) {
  REQUIRE(needs_calibrator());
  Scratch scratch;
  const std::string picture = film(scratch, {camera("rectilinear", 70, {}, 0)})[0];
  const fs::path rig = scratch / "rig.json";
  EXPECT_SAYS(calibrate({picture}, rig).err, "two cameras or more");
  EXPECT_SAYS(calibrate({picture, "absent.mp4"}, rig).err, "absent.mp4 cannot be read");
  EXPECT_SAYS(calibrate({picture, scratch.write("notes.txt", "Hello")}, rig).err,
              "notes.txt cannot be read");
  EXPECT_SAYS(calibrate({picture}, scratch / "rig.yaml").err, ".json or .pto");
  EXPECT_SAYS(calibrate({picture}, scratch / "no/rig.json").err, "cannot be written");
  EXPECT_SAYS(calibrate({picture}, rig, {"--preview", scratch / "."}).err, "not a plain file");
  EXPECT_SAYS(calibrate({picture}, rig, {"--lens", "wide"}).err, "rectilinear or fisheye");
  EXPECT_SAYS(calibrate({picture}, rig, {"--preview", picture}).err, "would replace");
  EXPECT_SAYS(calibrate({picture}, rig, {"--preview", rig}).err, "is also the output");
  EXPECT_SAYS(calibrate({"file://" + picture}, rig, {"--preview", picture}).err,
              "is also the output");
  fs::create_symlink(picture, scratch / "link.json");
  EXPECT_SAYS(calibrate({picture}, scratch / "link.json").err, "is also the output");
  const fs::path old = scratch.write("old.json", "old");
  EXPECT_SAYS(calibrate({picture}, rig, {"--rig", old, "--preview", old}).err,
              "is also the output");
  EXPECT_SAYS(calibrate({picture, picture}, rig, {"--sync"}).err, "It has no audio");
  const std::string secret = calibrate({"nosuch://me:hunter2@camera/live?key=hunter2"}, rig).err;
  EXPECT_SAYS(secret, "nosuch://camera (input 0): GStreamer has no plugin");
  EXPECT_EQ(secret.find("hunter2"), std::string::npos);
  EXPECT_FALSE(fs::exists(rig));
}

TEST(Calibrate, SyncsRecordingsByTheirSound) {
  REQUIRE(needs_calibrator(), needs_program("ffmpeg"));
  Scratch scratch;
  const std::vector pair{camera("equidistant", 130, {-35}, 0), camera("equidistant", 130, {35}, 1)};
  const Words pictures = film(scratch, pair);
  const auto record = [&](int input, int seed, double start) {
    const std::string number = std::to_string(input);
    const fs::path file = scratch / (number + ".mp4");
    // What both hear, and as much noise of the camera's own.
    const std::string sound = "anoisesrc=r=16000:c=pink:seed=" + std::to_string(seed) +
                              ",atrim=start_sample=" + std::to_string(std::lround(16000 * start)) +
                              ",asetpts=N/SR/TB[a];anoisesrc=r=16000:c=pink:seed=9" + number +
                              "[b];[a][b]amix";
    run_program({"ffmpeg", "-y", "-loop", "1", "-framerate", "5", "-i", pictures[input], "-f",
                 "lavfi", "-i", sound, "-t", "4", "-pix_fmt", "yuv420p", "-preset", "ultrafast",
                 file});
    return file.string();
  };
  const std::string first = record(0, 1, 1.25);
  for (const double start : {2.0125, 0.5}) {
    const Finished run =
        calibrate({first, record(1, 1, start)}, scratch / "rig.json",
                  {"--sync", "--frames", "3", "--lens", "fisheye", "--fov", "120"});
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_SAYS(run.err, "in 3 frames");
    const Rig rig = read_rig(scratch / "rig.json");
    EXPECT_NEAR(rig.cameras[1].time_offset - rig.cameras[0].time_offset, start - 1.25, 0.001);
    EXPECT_LT(worst_rotation(rig.cameras, pair), 0.3);
  }
  EXPECT_SAYS(calibrate({first, record(1, 2, 0)}, scratch / "rig.json", {"--sync"}).err,
              "1.mp4 cannot be matched");
}

TEST(CalibrateRealRigs, TheCubesRotationsComeBack) {
  REQUIRE(needs_calibrator(), needs_data());
  const Scratch scratch;
  const fs::path folder = data_path("rigs/rendered-cube");
  Words files;
  for (int i = 0; i < 6; ++i) files.push_back(folder / ("cam" + std::to_string(i) + ".jpg"));
  ASSERT_EQ(calibrate(files, scratch / "rig.json").status, 0);
  const double worst =
      worst_rotation(read_rig(scratch / "rig.json").cameras, read_rig(folder / "rig.pto").cameras);
  std::cout << "figure: calibrate, rendered-cube: " << worst << " degrees\n";
  EXPECT_LT(worst, 0.05);
}

TEST(CalibrateRealRigs, ARigOverAPitchLooksFiftyDegreesDown) {
  REQUIRE(needs_calibrator(), needs_data());
  const Scratch scratch;
  const fs::path folder = data_path("rigs/football2");
  ASSERT_EQ(calibrate({folder / "cam0.png", folder / "cam1.png"}, scratch / "rig.json").status, 0);
  const std::vector<Camera> cameras = read_rig(scratch / "rig.json").cameras;
  const double down = kernels::degrees(
      std::asin(normalised(axes_of(cameras[0].rotation).z + axes_of(cameras[1].rotation).z).y));
  EXPECT_NEAR(down, 50, 4);
}

/// The angles between the ends of a project's control points, summed.
double error_on_points(const Rig& rig, const std::string& project) {
  const std::vector<CameraModel> models(rig.cameras.begin(), rig.cameras.end());
  double sum = 0;
  formats::for_each_line(project, [&](int number, std::string_view line) {
    if (!formats::is_line_of('c', line)) return;
    const formats::ScriptLine point(number, line);
    const auto at = [&](const char* key) { return formats::to_number(key, point.fields.at(key)); };
    sum += angle_between(models.at(at("n")).direction_of({at("x"), at("y")}).value_or(Double3{}),
                         models.at(at("N")).direction_of({at("X"), at("Y")}).value_or(Double3{}));
  });
  return sum;
}

TEST(CalibrateRealRigs, HuginsControlPointsMeet) {
  REQUIRE(needs_calibrator(), needs_data());
  const Scratch scratch;
  for (const auto& [name, pictures] :
       std::map<std::string, Words>{{"football2", {"cam0.png", "cam1.png"}},
                                    {"ipcam2-office", {"cam0.jpg", "cam1.jpg"}},
                                    {"theta-s-park", {"dual.jpg"}}}) {
    const fs::path folder = data_path("rigs") / name;
    Words files;
    for (const std::string& picture : pictures) files.push_back(folder / picture);
    ASSERT_EQ(calibrate(files, scratch / "rig.json").status, 0) << name;
    const std::string project = read_file(folder / "rig.pto");
    const double ratio = error_on_points(read_rig(scratch / "rig.json"), project) /
                         error_on_points(parse_rig(project), project);
    std::cout << "figure: calibrate, " << name << ": " << ratio << " times the project's error\n";
    EXPECT_LT(ratio, 1.25) << name;
  }
}

}  // namespace
}  // namespace seamline::test
