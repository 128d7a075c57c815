// The formats of other tools: each against numbers worked out here, OpenCV, or its own control
// points.
#include <clocale>
#include <random>
#include <sstream>

#include "core/rig/camera_model.h"
#include "core/rig/formats/formats.h"
#include "core/rig/formats/panotools_script.h"
#include "tests/core/harness.h"

namespace seamline::test {
namespace {

using kernels::degrees;
using kernels::direction_at;
using kernels::radians;

fs::path calib(const std::string& name) { return data_path("calib/" + name); }

/// A sample with one piece of its text replaced.
Rig altered(const std::string& name, const std::string& from, const std::string& to) {
  std::string text = read_file(sample(name));
  return parse_rig(text.replace(text.find(from), from.size(), to), "f");
}

bool warns(const Rig& rig, const std::string& words) {
  return std::ranges::any_of(
      rig.warnings, [&](const std::string& each) { return each.find(words) != std::string::npos; });
}

double miss(const Camera& camera, const Double3& ray, const Double2& pixel) {
  const auto found = CameraModel(camera).pixel_of(ray);
  return found ? std::hypot(found->x - pixel.x, found->y - pixel.y) : INFINITY;
}

double degrees_apart(const Rig& rig, int a, const Double2& in_a, int b, const Double2& in_b) {
  return degrees(angle_between(CameraModel(rig.cameras[a]).direction_of(in_a).value_or(Double3{}),
                               CameraModel(rig.cameras[b]).direction_of(in_b).value_or(Double3{})));
}

Double3 position_of(const Camera& camera) {
  const auto [x, y, z] = camera.position.value_or(std::array{0.0, 0.0, 0.0});
  return {x, y, z};
}

void expect_near(const Double3& found, const Double3& wanted) {
  EXPECT_NEAR(found.x, wanted.x, 1e-6);
  EXPECT_NEAR(found.y, wanted.y, 1e-6);
  EXPECT_NEAR(found.z, wanted.z, 1e-6);
}

/// Pixels all over the picture that have a direction come back from it. Returns their share.
double expect_inverts(const Camera& camera) {
  const CameraModel model(camera);
  std::mt19937 random(7);
  std::uniform_real_distribution<double> part(0, 1);
  int seen = 0;
  for (int i = 0; i < 500; ++i) {
    const Double2 pixel{part(random) * camera.width, part(random) * camera.height};
    const auto ray = model.direction_of(pixel);
    if (!ray) continue;
    const Double2 back = model.pixel_of(*ray).value_or(Double2{-1e9, -1e9});
    EXPECT_LT(std::hypot(back.x - pixel.x, back.y - pixel.y), 1e-4) << camera.lens.model;
    ++seen;
  }
  return seen / 500.0;
}

std::vector<Double3> rays_within(double angle) {
  std::mt19937 random(3);
  std::uniform_real_distribution<double> part(0, 1);
  std::vector<Double3> rays;
  for (int i = 0; i < 200; ++i) {
    const double aside = radians(angle) * part(random);
    const double around = radians(360) * part(random);
    rays.push_back(
        {std::sin(aside) * std::cos(around), std::sin(aside) * std::sin(around), std::cos(aside)});
  }
  return rays;
}

TEST(Importers, EveryPublicFileLoadsAndItsLensesInvert) {
  REQUIRE(needs_data());
  int count = 0;
  for (const auto& entry : fs::recursive_directory_iterator(calib(""))) {
    if (entry.is_directory() || entry.path().extension() == ".md") continue;
    SCOPED_TRACE(entry.path());
    if (entry.path().stem() == "samyang-v12-trimmed") {
      EXPECT_ERROR(read_rig(entry), "more than 31 cameras");
      continue;
    }
    const Rig rig = import_rig({entry}, {640, 480});
    for (const Camera& camera : rig.cameras) EXPECT_GT(expect_inverts(camera), 0.3);
    EXPECT_EQ(to_json(parse_rig(to_json(rig))), to_json(rig));
    ++count;
  }
  EXPECT_GE(count, 27);
}

TEST(Importers, LensesAgreeWithOpenCV) {
  REQUIRE(needs_program("opencv-judge"));
  struct Case {
    const char* model;
    const char* numbers;  ///< K, D and xi.
    double angle;
  };
  const Scratch scratch;
  for (const auto& [model, numbers, angle] : std::vector<Case>{
           {"pinhole", "9 800 0 640 0 810 470 0 0 1  4 -.2 .05 .001 -.002  1 0", 30},
           {"pinhole", "9 800 0 640 0 810 470 0 0 1  5 -.3 .1 .002 .001 -.01  1 0", 30},
           {"pinhole", "9 800 0 640 0 810 470 0 0 1  8 .5 .1 .002 .001 .01 .8 .2 .03  1 0", 45},
           {"pinhole",
            "9 800 0 640 0 810 470 0 0 1  14 .5 .1 .002 .001 .01 .8 .2 .03 .003 -.001 .002 .001 "
            ".03 -.05  1 0",
            40},
           {"fisheye", "9 400 2 640 0 405 470 0 0 1  4 -.02 .01 -.003 .0004  1 0", 70},
           {"omni", "9 1100 3 640 0 1105 400 0 0 1  4 -.17 .75 -.001 .0005  1 2.2", 95},
           {"omni", "9 500 0 640 0 505 400 0 0 1  4 -.1 .02 -.001 .0005  1 .8", 85}}) {
    const std::vector<Double3> rays = rays_within(angle);
    std::ostringstream input;
    input.precision(17);
    input << numbers << "  3 .1 -.2 .15  3 -.12 .01 .02  " << 3 * rays.size();
    for (const Double3& ray : rays)
      input << ' ' << 2 * ray.x << ' ' << 2 * ray.y << ' ' << 2 * ray.z;
    for (const char* name : {"stereo.yml", "stereo.xml", "stereo.json"}) {
      const Finished judge = run_program({"opencv-judge", model, scratch / name}, input.str());
      ASSERT_EQ(judge.status, 0) << judge.err;
      const Rig rig = import_rig({scratch / name}, {.model = model});
      const Double3 baseline = position_of(rig.cameras[1]) - position_of(rig.cameras[0]);
      std::istringstream pixels(judge.out);
      for (const Double3& ray : rays) {
        Double2 pixel{};
        ASSERT_TRUE(pixels >> pixel.x >> pixel.y);
        ASSERT_LT(miss(rig.cameras[1], ray * 2 - baseline, pixel), 1e-6) << numbers;
      }
      EXPECT_GT(expect_inverts(rig.cameras[1]), 0.5);
    }
  }
}

TEST(Importers, KalibrsLensesFollowTheirPapers) {
  REQUIRE(needs_source());
  Rig rig = read_rig(sample("kalibr/chain.yaml"));
  for (Camera& camera : rig.cameras) camera.rotation = {};
  for (const Double3& ray : rays_within(110)) {
    const auto [x, y, z] = ray;
    const double shifted = z - 0.2;
    const double sphere = 0.6 * std::hypot(x, y, shifted) + 0.4 * shifted;
    EXPECT_LT(miss(rig.cameras[0], ray, {350 * x / sphere + 640, 351 * y / sphere + 480}), 1e-8);
    const double eucm = 0.62 * std::sqrt(1.05 * (x * x + y * y) + z * z) + 0.38 * z;
    EXPECT_LT(miss(rig.cameras[1], ray, {420 * x / eucm + 630, 421 * y / eucm + 470}), 1e-8);
    const double fov =
        std::atan(2 * std::tan(0.45) * std::hypot(x, y) / z) / 0.9 / std::hypot(x, y);
    EXPECT_TRUE(z < 0 ||
                miss(rig.cameras[2], ray, {500 * x * fov + 640, 501 * y * fov + 480}) < 1e-8);
  }
}

TEST(Importers, NoLensShowsTwoDirectionsAtOnePixel) {
  std::mt19937 random(11);
  const auto within = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (int i = 0; i < 120; ++i) {
    const Lens lenses[] = {{.model = "omni", .shape = {within(0, 3), 0}},
                           {.model = "double-sphere", .shape = {within(-0.6, 0.6), within(0, 1)}},
                           {.model = "eucm", .shape = {within(0, 1), within(0.5, 2)}},
                           {.model = "fov", .shape = {within(0.1, 1.5), 0}},
                           {.model = "general", .shape = {within(-1, 1), 0}},
                           {.model = "rectilinear"}};
    Camera camera{.width = 640, .height = 480, .lens = lenses[i % 6]};
    camera.lens.focal = {300, 310};
    if (i % 12 >= 6) {
      camera.lens.radial = {within(-0.3, 0.3), within(-0.1, 0.1), 0, 0};
      camera.lens.rational = {within(-0.3, 0.3), 0, 0};
      camera.lens.tangential = {within(-0.003, 0.003), within(-0.003, 0.003)};
    }
    const CameraModel model(camera);
    int seen = 0;
    for (const Double3& ray : rays_within(180)) {
      const auto pixel = model.pixel_of(ray);
      if (!pixel || std::hypot(pixel->x, pixel->y) > 3000) continue;
      EXPECT_LT(angle_between(model.direction_of(*pixel).value_or(Double3{}), ray), 1e-6) << i;
      ++seen;
    }
    EXPECT_GT(seen, 20) << i;
  }
}

TEST(Importers, KalibrChainsPosesAndClocks) {
  REQUIRE(needs_source());
  const Rig rig = read_rig(sample("kalibr/chain.yaml"));
  expect_near(CameraModel(rig.cameras[1]).axes().z, {1, 0, 0});
  expect_near(CameraModel(rig.cameras[2]).axes().z, {0, 0, -1});
  expect_near(position_of(rig.cameras[0]), {-0.1, 0, 0});
  expect_near(position_of(rig.cameras[1]), {0.2, 0, 0});
  EXPECT_NEAR(rig.cameras[1].time_offset, 0.02, 1e-12);
  EXPECT_ERROR(altered("kalibr/chain.yaml", "eucm", "mei"), "f:11: cam1.camera_model is 'mei'");
  EXPECT_ERROR(altered("kalibr/chain.yaml", "0.62", "0,62"),
               "f:12: cam1.intrinsics must be a list of 6");
  EXPECT_ERROR(altered("kalibr/chain.yaml", "0.62", "1.62"), "an alpha from 0 to 1");
  EXPECT_ERROR(altered("kalibr/chain.yaml", "[0, 0, -1", "[0, 0, 1"), "does not hold a rotation");
  EXPECT_ERROR(altered("kalibr/chain.yaml", "T_cn_cnm1", "T"), "cam1 has no 'T_cn_cnm1'");
  EXPECT_ERROR(altered("kalibr/chain.yaml", "cam2", "cam3"), "has no 'cam2'");
}

TEST(Importers, KalibrTellsOfTransformsThatDisagree) {
  REQUIRE(needs_source());
  const std::string still = "T_cn_cnm1: [[1,0,0,0], [0,1,0,0], [0,0,1,0], [0,0,0,1]]\n  ";
  EXPECT_TRUE(read_rig(sample("kalibr/chain.yaml")).warnings.empty());
  EXPECT_TRUE(
      warns(altered("kalibr/chain.yaml", "distortion_model: fov", still + "distortion_model: fov"),
            "cam2's T_cam_imu disagrees"));
}

TEST(Importers, RosFilesMakeAPair) {
  REQUIRE(needs_source());
  const fs::path left = sample("ros/left.yaml");
  const Rig rig = import_rig({left, sample("ros/right-message.yaml")});
  EXPECT_TRUE(rig.warnings.empty());
  EXPECT_EQ(rig.cameras[0].lens.tangential, (std::array{0.001, -0.002}));
  EXPECT_EQ(rig.cameras[1].lens.model, "equidistant");
  expect_near(CameraModel(rig.cameras[1]).axes().z, {0.6, 0, 0.8});
  expect_near(position_of(rig.cameras[1]) - position_of(rig.cameras[0]), {0.12, 0, 0});
  EXPECT_GT(rig.output.fov, 2 * (37 + 61));
  EXPECT_LT(rig.output.fov, 230);
  EXPECT_TRUE(warns(import_rig({left, left}), "they all look ahead"));
  EXPECT_ERROR(import_rig({left, sample("hugin/pair.pto")}), "cannot be joined");
  EXPECT_ERROR(altered("ros/left.yaml", "plumb_bob", "other"), "f:5: distortion_model is 'other'");
  EXPECT_ERROR(altered("ros/left.yaml", "0.05", "0,05"),
               "holds 6 numbers, but rows and cols make 5");
  EXPECT_ERROR(altered("ros/left.yaml", "[500", "[0"), "not calibrated");
}

TEST(Importers, AGyroflowProfileIsOneFisheye) {
  REQUIRE(needs_source());
  const Rig rig = read_rig(sample("gyroflow/wide.json"));
  EXPECT_TRUE(rig.warnings.empty());
  ASSERT_EQ(rig.cameras.size(), 1);
  const double k = 1 + 0.04 + 0.02 - 0.03 + 0.01;
  const auto pixel = CameraModel(rig.cameras[0]).pixel_of({std::sin(1.0), 0, std::cos(1.0)});
  EXPECT_NEAR(pixel.value_or(Double2{}).x, 962.25 + 880.5 * k, 1e-6);
  EXPECT_NEAR(pixel.value_or(Double2{}).y, 537.5, 1e-6);

  const Camera squeezed =
      altered("gyroflow/wide.json", "stretch\": 1.0", "stretch\": 1.5").cameras[0];
  EXPECT_EQ(squeezed.width, 1280);
  EXPECT_NEAR(squeezed.lens.focal.x, 880.5 / 1.5, 1e-9);
  EXPECT_ERROR(altered("gyroflow/wide.json", "model\": null", "model\": \"poly5\""),
               "f:11: distortion_model is 'poly5'");
  EXPECT_ERROR(altered("gyroflow/wide.json", "lens\": null", "lens\": \"gopro_superview\""),
               "f:12: digital_lens is 'gopro_superview'");
}

TEST(Importers, OpenCVAsksForWhatItsFilesLeaveOpen) {
  REQUIRE(needs_source());
  const std::vector files{sample("opencv/extrinsics.xml"), sample("opencv/intrinsics.yml")};
  EXPECT_ERROR(import_rig(files, {640, 480}), "intrinsics.yml:8: D1 holds 4 coefficients");
  EXPECT_ERROR(import_rig(files, {.model = "fisheye"}), "--size WxH");
  EXPECT_ERROR(import_rig(files, {640, 480, "wide"}), "choose --model pinhole, fisheye or omni");
  EXPECT_ERROR(read_rig(files[0]), "there is no camera matrix");
  EXPECT_TRUE(warns(import_rig(files, {640, 480, "pinhole"}), "60 m apart"));
  EXPECT_TRUE(warns(import_rig({files[1]}, {640, 480, "pinhole"}), "there is no R and T"));
  const Rig rig = import_rig(files, {640, 480, "fisheye", 0.001});
  EXPECT_TRUE(warns(rig, "'views' is ignored"));
  EXPECT_NEAR(rig.cameras[1].rotation.yaw, degrees(0.5), 1e-9);
  expect_near(position_of(rig.cameras[1]) * 2, {0.06 * std::cos(0.5), 0, -0.06 * std::sin(0.5)});
}

/// The samples' mask: a red ring and a green box, on 40x30 pixels.
void expect_painted(const Camera& camera) {
  const auto painted = [&](bool include, double x, double y) {
    int crossings = 0;
    for (const Mask& mask : camera.masks) {
      Point last = mask.polygon.back();
      for (const Point& next : mask.polygon) {
        const bool spans = mask.include == include && (last.y <= y) != (next.y <= y);
        crossings += spans && x < last.x + (y - last.y) / (next.y - last.y) * (next.x - last.x);
        last = next;
      }
    }
    return crossings % 2 == 1;
  };
  const double scale = camera.width / 40.0;
  for (int y = 0; y < 30; ++y) {
    for (int x = 0; x < 40; ++x) {
      const Point at{(x + 0.5) * scale - 0.5, (y + 0.5) * scale - 0.5};
      EXPECT_EQ(painted(true, at.x, at.y), x >= 28 && x < 36 && y >= 4 && y < 10);
      const double off_ring = std::abs(std::hypot(x - 12, y - 15) - 6.5) - 2.5;
      EXPECT_TRUE(std::abs(off_ring) <= 1 || painted(false, at.x, at.y) == (off_ring < 0))
          << x << ' ' << y;
    }
  }
}

TEST(Importers, PtguiScriptsTellTheLensAgainstTheCrop) {
  REQUIRE(needs_source());
  const Rig rig = read_rig(sample("ptgui-script/pair.pts"));
  ASSERT_EQ(rig.cameras.size(), 2U);
  const Camera& front = rig.cameras[0];
  EXPECT_EQ(front.name, "C:\\rig\\front one.jpg");
  EXPECT_LT(miss(front, direction_at(radians(100), 0), {209.5 + 3 + 180, 149.5 - 2}), 1e-9);
  EXPECT_EQ(front.colour.exposure, 0.75);
  EXPECT_EQ(rig.output.crop.value_or(Box{}).top, 100);
  expect_painted(front);
  EXPECT_TRUE(warns(rig, "viewpoint"));
  EXPECT_ERROR(altered("ptgui-script/pair.pts", "iVBOR", "iVBOX"),
               "f:11: the mask is not a valid PNG");
  EXPECT_ERROR(parse_rig("# PTGui Trial Project File\nabc"), "trial version");
}

TEST(Importers, PtguiJsonIsInMillimetresAndDiagonals) {
  REQUIRE(needs_source());
  const Rig rig = read_rig(sample("ptgui-json/pair.pts"));
  // An equisolid lens of 120 pixels, 60 degrees to the side.
  EXPECT_LT(miss(rig.cameras[0], direction_at(radians(60), 0), {199.5 + 12 + 120, 149.5 + 5}),
            1e-9);
  EXPECT_LT(miss(rig.cameras[1], {0, 0, -1}, {149.5 + 5, 199.5 - 12}), 1e-9);
  EXPECT_EQ(rig.cameras[0].crop.value_or(Crop{}).box.left, 50);
  EXPECT_EQ(rig.output.width, 4 * rig.output.height);
  EXPECT_NEAR(rig.output.width, 120 * kernels::pi, 10);
  expect_painted(rig.cameras[0]);
  EXPECT_ERROR(altered("ptgui-json/pair.pts", "\"focallength\": 12", "\"focallength\": \"12\""),
               "f:7: project.globallenses[0].lens.params.focallength must be a number");
}

TEST(Importers, PtguisControlPointsMeet) {
  REQUIRE(needs_data());
  // The old format notes each point's error, in pixels of the panorama.
  const std::string script = read_file(calib("ptgui/stitchem-input-panorama.pts"));
  const Rig old = parse_rig(script);
  double noted = 0;
  double theirs = 0;
  double ours = 0;
  formats::for_each_line(script, [&](int number, std::string_view line) {
    if (line.starts_with("# Control Point No"))
      noted = formats::to_number("", line.substr(line.find(": ") + 2));
    if (!formats::is_line_of('c', line) || line.find(" t0") == std::string_view::npos) return;
    if (noted < 0) return;  // PTGui has not measured it.
    const formats::ScriptLine point(number, line);
    const auto at = [&](const char* key) { return formats::to_number(key, point.fields.at(key)); };
    const double error =
        degrees_apart(old, at("n") - 1, {at("x"), at("y")}, at("N") - 1, {at("X"), at("Y")});
    ours += error / 360 * old.output.width;
    theirs += noted;
  });
  // Either shift's sign, or the distortion's radius, would make it five times as much if wrong.
  EXPECT_NEAR(ours / theirs, 1, 0.1);

  const std::string text = read_file(calib("ptgui/bridge-v12.pts"));
  formats::Source source{"", text};
  formats::recognise(source);
  const Rig rig = parse_rig(text);
  const auto points = source.root()["project"]["controlpoints"].items();
  double mean = 0;
  for (const formats::Value& point : points) {
    const auto a = point["0"].numbers(4);
    const auto b = point["1"].numbers(4);
    mean += degrees_apart(rig, a[0], {a[2], a[3]}, b[0], {b[2], b[3]}) / points.size();
  }
  EXPECT_LT(mean, 0.1);
}

TEST(Importers, VideoStitchCarriesItsGeometryOver) {
  REQUIRE(needs_source());
  const Rig rig = read_rig(sample("videostitch/pair.ptv"));
  ASSERT_EQ(rig.cameras.size(), 2U);
  // The project's orientation turns every camera 90 degrees to the right.
  const Camera& first = rig.cameras[0];
  for (const auto& [x, y, z] : rays_within(60)) {
    const double u = x / (z + 1);
    const double v = y / (z + 1);
    const double r = std::hypot(u, v);
    const double scale = ((0.01 * r - 0.1) * r + 0.02) * r + 1.07;
    const Double2 pixel{20.5 + 30 * (u * scale + 0.006 * u * v - 0.002 * (r * r + 2 * u * u)),
                        12.5 + 31 * (v * scale + 0.003 * (r * r + 2 * v * v) - 0.004 * u * v)};
    EXPECT_LT(miss(first, {z, y, -x}, pixel), 1e-8);
  }
  expect_near(position_of(first), {0.04, 0, 0});
  EXPECT_EQ(first.time_offset_frames, -3);
  EXPECT_EQ(first.colour.exposure, 0.75);
  EXPECT_TRUE(warns(rig, "'ev' changes with time"));
  expect_painted(first);
  EXPECT_LT(miss(rig.cameras[1], direction_at(radians(135), radians(-80)), {221.5, 149.5 + 160}),
            1e-8);
}

TEST(Importers, VideoStitchsControlPointsMeetAndItsRigIsLevel) {
  REQUIRE(needs_data());
  const std::string text = read_file(calib("ptv/stitchem-3cam.ptv"));
  formats::Source source{"", text};
  formats::recognise(source);
  const Rig rig = parse_rig(text);
  std::vector<double> errors;
  for (const auto& point :
       source.root()["pano"]["calibration_control_points"]["matched_control_points"].items()) {
    const auto at = [&](const char* key) { return point[key].as<double>(); };
    errors.push_back(degrees_apart(rig, at("input_index0"), {at("x0"), at("y0")},
                                   at("input_index1"), {at("x1"), at("y1")}));
  }
  std::ranges::sort(errors);
  EXPECT_LT(errors.at(errors.size() / 2), 0.5);
  for (const Camera& camera : rig.cameras) EXPECT_NEAR(camera.rotation.pitch, 0, 10);
}

TEST(Importers, EveryFieldOfVersion1Opens) {
  REQUIRE(needs_source());
  const Rig rig = read_rig(sample("seamline/every-field-v1.json"));
  EXPECT_TRUE(rig.warnings.empty());
  const Camera camera = parse_rig(to_json(rig)).cameras.at(0);
  EXPECT_EQ(camera.lens.shape[0], 1.4);
  EXPECT_EQ(camera.lens.radial[3], 0.0004);
  EXPECT_EQ(camera.lens.tilt[1], -0.02);
  EXPECT_EQ(camera.time_offset_frames, -2);
  EXPECT_GT(expect_inverts(camera), 0.9);
}

TEST(Importers, FloodsAreRefused) {
  const std::size_t many = 1000000;
  EXPECT_ERROR(parse_rig(std::string(many, '[')), "nested too deeply");
  EXPECT_ERROR(parse_rig("cam0: " + std::string(many, '[')), "nested too deeply");
  std::string dashes = "cam0:\n";
  std::string elements;
  for (int i = 0; i < 10000; ++i) {
    dashes += "- ";
    elements += "<a>";
  }
  EXPECT_ERROR(parse_rig(dashes), "nested too deeply");
  EXPECT_ERROR(parse_rig(elements), "nested too deeply");
  std::string aliases = "a0: &a0 [1, 1]\n";
  for (int i = 1; i < 60; ++i) {
    const std::string last = "*a" + std::to_string(i - 1);
    aliases.append("a" + std::to_string(i)).append(": &a" + std::to_string(i));
    aliases.append(" [").append(last).append(", ").append(last).append("]\n");
  }
  EXPECT_ERROR(parse_rig(aliases), "what each alias repeats");
  EXPECT_ERROR(parse_rig("cam0: &a [*a]"), "an alias holds itself");
  EXPECT_ERROR(parse_rig("<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>"), "entities are not allowed");
  EXPECT_ERROR(parse_rig("cam0: " + std::string(5 * many, 'a')), "limit for YAML of 4 MiB");
}

TEST(Importers, LineEndsAndTheLocaleChangeNothing) {
  REQUIRE(needs_source(), needs_program("localedef"));
  const Scratch scratch;
  run_program({"localedef", "-i", "de_DE", "-f", "ISO-8859-1", scratch / "comma"});
  REQUIRE(fs::exists(scratch / "comma/LC_NUMERIC") ? "" : "the locales package is not installed");
  const ImportHints hints{640, 480, "pinhole"};
  for (const char* name : {"seamline/every-field-v1.json", "hugin/pair.pto",
                           "ptgui-script/pair.pts", "ptgui-json/pair.pts", "videostitch/pair.ptv",
                           "kalibr/chain.yaml", "ros/left.yaml", "opencv/intrinsics.yml"}) {
    const std::string plain = to_json(import_rig({sample(name)}, hints));
    std::string windows = "\xEF\xBB\xBF";
    for (const char c : read_file(sample(name))) windows += c == '\n' ? "\r\n" : std::string(1, c);
    const formats::NamedText file{name, windows};

    setenv("LOCPATH", (scratch / "").c_str(), 1);
    const std::locale old = std::locale::global(std::locale("comma"));
    EXPECT_STREQ(std::localeconv()->decimal_point, ",");
    const Rig rig = formats::parse_rig({&file, 1}, hints);
    EXPECT_EQ(to_json(rig), plain);
    write_rig(rig, scratch / "rig.pto");
    std::locale::global(old);
    unsetenv("LOCPATH");
    EXPECT_EQ(read_rig(scratch / "rig.pto").cameras[0].rotation.yaw, rig.cameras[0].rotation.yaw);
  }
}

}  // namespace
}  // namespace seamline::test
