// Rigs that are read from recordings: Insta360's calibrations, and 360 metadata.
#include <fstream>
#include <random>
#include <sstream>

#include "core/rig/camera_model.h"
#include "core/rig/recordings/recorded_rig.h"
#include "seamline/error.h"
#include "tests/core/harness.h"
#include "tests/support/insta360_writer.h"

namespace seamline::test {
namespace recorded {
namespace {

using namespace insta360;
using kernels::radians;

std::optional<Rig> rig_of_bytes(const std::string& bytes) {
  std::istringstream file(bytes);
  return recordings::rig_in(file, /*is_insv=*/true);
}

/// The header of a movie with this many square video tracks, and no frames.
std::string bare_movie(int side, int tracks) {
  const auto big_endian = [](std::size_t number, int bytes) {
    const std::string text = little_endian(number, bytes);
    return std::string(text.rbegin(), text.rend());
  };
  const auto box = [&](const char* type, const std::string& body) {
    return big_endian(8 + body.size(), 4) + type + body;
  };
  const std::string entry = box("avc1", std::string(24, '\0') + big_endian(side, 2) +
                                            big_endian(side, 2) + std::string(50, '\0'));
  const std::string media = box("hdlr", std::string(8, '\0') + "vide") +
                            box("minf", box("stbl", box("stsd", big_endian(1, 8) + entry)));
  std::string all;
  while (tracks-- > 0) all += box("trak", box("mdia", media));
  return box("ftyp", "avc1") + box("mdat", "") + box("moov", all);
}

Rig rig_of_metadata(const std::string& metadata, int side, int tracks = 2) {
  return rig_of_bytes(bare_movie(side, tracks) + chained_trailer(metadata)).value_or(Rig{});
}

/// Where a ray lands that is `angle` degrees from a lens's axis, and `around` it from x.
Double2 landing(const Camera& camera, double angle, double around = 0) {
  const double aside = std::sin(radians(angle));
  return project(CameraModel(camera).lens(),
                 {aside * std::cos(radians(around)), aside * std::sin(radians(around)),
                  std::cos(radians(angle))})
      .value_or(Double2{NAN, NAN});
}

void expect_pixel(const Camera& camera, double longitude, double latitude, Double2 pixel) {
  const Double2 found = CameraModel(camera)
                            .pixel_of(kernels::direction_at(radians(longitude), radians(latitude)))
                            .value_or(Double2{NAN, NAN});
  EXPECT_NEAR(found.x, pixel.x, 1e-3);
  EXPECT_NEAR(found.y, pixel.y, 1e-3);
}

TEST(RecordedRigs, ARealOneRHasTheLensesThatExifToolShows) {
  REQUIRE(needs_data());
  // Its "Parameters": radius, centre and angles, on sensors of 3040 of which the video has 2880.
  constexpr std::array<std::array<double, 6>, 2> shown{
      {{1480.69, 1517.57, 1520.13, -0.186949, 0.0336344, -179.227},
       {1479.61, 4553.12, 1526.43, 0.82149, 0.0305849, 0.894074}}};
  const Rig rig = read_rig(data_path("cameras/insta360-oner.insv"));
  ASSERT_EQ(rig.cameras.size(), 2U);
  EXPECT_EQ(rig.input_count(), 1);
  EXPECT_TRUE(rig.warnings.empty());
  constexpr double scale = 368.0 / 2880;
  for (const int lens : {0, 1}) {
    const auto [radius, x, y, a, b, c] = shown[lens];
    const Camera& camera = rig.cameras[lens];
    EXPECT_EQ(camera.width, 736);
    EXPECT_EQ(camera.lens.model, "omni");
    EXPECT_NEAR(camera.lens.centre.x + 0.5, (x + 0.5 - 80 - 160 * lens) * scale, 1e-6);
    EXPECT_NEAR(camera.lens.centre.y + 0.5, (y + 0.5 - 80) * scale, 1e-6);
    EXPECT_NEAR(landing(camera, 100).x - camera.lens.centre.x, radius * scale, 0.3);
    EXPECT_NEAR(std::remainder(camera.rotation.roll - (c - 90), 360), 0, 0.01);
    EXPECT_NEAR(kernels::degrees(std::acos(std::abs(CameraModel(camera).axes().z.z))),
                std::hypot(a, b), 0.001);
  }
}

TEST(RecordedRigs, Version1HasTheCurveThatWasMeasuredOnAOneR) {
  const Camera camera = rig_of_metadata(field(5, one_r_version_1), 3040).cameras.at(0);
  // Against the maker's own stitches: the degrees of an equidistant lens whose rim is at 97.
  for (const auto& [angle, measured] :
       {std::pair(30, 29.68), {50, 50.31}, {74, 75.45}, {86, 86.72}}) {
    EXPECT_NEAR((landing(camera, angle).x - camera.lens.centre.x) / 1478.32 * 97, measured, 0.15);
  }
  std::string unknown = one_r_version_1;
  unknown.replace(unknown.size() - 4, 4, "3327");
  EXPECT_SAYS(rig_of_metadata(field(5, unknown), 3040).warnings.at(0), "type, which is unknown");
}

TEST(RecordedRigs, ACamerasVersions2And3Agree) {
  REQUIRE(needs_source());
  std::string bytes = read_file(sample("insta360/two-tracks.insv"));
  const Rig third = rig_of_bytes(bytes).value_or(Rig{});
  for (const char* word : {"_197632", "_394240"}) bytes[bytes.find(word)] = '?';
  const Rig second = rig_of_bytes(bytes).value_or(Rig{});
  EXPECT_SAYS(second.warnings.at(0), "A simpler one beside it is used");
  for (const int lens : {0, 1}) {
    EXPECT_EQ(third.cameras.at(lens).input, 1 - lens);
    for (const double angle : {20, 60, 90}) {
      const auto across = [&](const Rig& rig) {
        return landing(rig.cameras[lens], angle).x - landing(rig.cameras[lens], angle, 180).x;
      };
      EXPECT_NEAR(across(second) / across(third), 1, 0.003) << angle;
    }
  }
}

TEST(RecordedRigs, Version6IsExactAtTheSeamAndNearElsewhere) {
  const auto lens = [](const std::string& x) {
    return "2_4290_4280_" + x +
           "_2680_0_0_90_0_0_0_0.25_1.3_0.38_-5.8_2_-0.0004_-0.0005_-0.005_0.0035_0.0016_0.0005_"
           "0.012_-0.004_10752_5376_113_";
  };
  const Camera camera =
      rig_of_metadata(field(111, "2_" + lens("2690") + lens("8070") + "394240"), 5376)
          .cameras.at(0);
  for (const double angle : {15, 45, 70, 90}) {
    for (const double around : {0, 70, 200}) {
      const double r = std::sin(radians(angle)) / (std::cos(radians(angle)) + 2);
      const double x = r * std::cos(radians(around));
      const double y = r * std::sin(radians(around));
      const double s = r * r;
      const double radial = 1 + s * (0.25 + s * (1.3 + s * (0.38 + s * (-5.8 + s * 2))));
      const double a = -0.0004 - 0.005 * s;
      const double b = -0.0005 + 0.0035 * s;
      const double u =
          x * radial + (s + 2 * x * x) * a + 2 * x * y * b + 0.0016 * s + 0.012 * s * s;
      const double v =
          y * radial + (s + 2 * y * y) * b + 2 * x * y * a + 0.0005 * s - 0.004 * s * s;
      const Double2 found = landing(camera, angle, around);
      EXPECT_LT(std::hypot(found.x - 2690 - 4290 * u, found.y - 2680 - 4280 * v),
                angle == 90 ? 0.05 : 1.5);
    }
  }
}

TEST(RecordedRigs, TheMetadataSaysWhichTrackIsWhichLens) {
  const auto first_input = [](const std::string& fields, int tracks) {
    return rig_of_metadata(field(54, x2_version_3) + fields, 64, tracks).cameras.at(0).input;
  };
  EXPECT_EQ(first_input("", 2), 0);
  EXPECT_EQ(first_input(field(80, 1), 2), 1);
  EXPECT_EQ(first_input(field(131, 4), 2), 1);
  EXPECT_EQ(first_input(field(80, 2) + field(131, 4), 2), 0);
  EXPECT_EQ(first_input(field(80, 1), 1), 0);
}

TEST(RecordedRigs, OnlyTheEndsOfAHugeFileAreRead) {
  Scratch folder;
  const fs::path file = folder.write("huge.insv", bare_movie(2880, 2));
  resize_file(file, std::uint64_t{5} << 30);
  std::ofstream(file, std::ios::app)
      << chained_trailer(field(54, x2_version_3) + window(3040, 3040, 2880));
  const Rig rig = read_rig(file);
  EXPECT_EQ(rig.output.width, 5760);
  EXPECT_NEAR(rig.cameras.at(1).lens.centre.x, 4554.65 - 3040 - 80, 1e-9);
  EXPECT_EQ(rig.cameras[1].lens.focal.x, 2318.48);
  EXPECT_ERROR(import_rig({file, file}), "name it alone");
}

TEST(RecordedRigs, ADamagedTrailerSaysHowToGoOn) {
  const std::string movie = bare_movie(64, 2);
  const std::string metadata = field(54, x2_version_3);
  for (const std::string& trailer : {chained_trailer(metadata), indexed_trailer(metadata)}) {
    const auto changed = [&](std::size_t from_end, const std::string& bytes) {
      return movie + std::string(trailer).replace(trailer.size() - from_end, bytes.size(), bytes);
    };
    EXPECT_ERROR(rig_of_bytes(changed(40, "\xFF\xFF\xFF\x7F")), "damaged (it says that it has");
    EXPECT_ERROR(rig_of_bytes(changed(36, "\x09")), "damaged (it says that it is of version 9");
    EXPECT_ERROR(rig_of_bytes(changed(76, "\xFF\xFF\xFF")), "damaged (a record is larger");
    EXPECT_ERROR(rig_of_bytes(changed(5, "x")), "damaged (its end is missing). Copy the file");
    EXPECT_ERROR(rig_of_bytes(movie + trailer.substr(0, 99)), "or give --rig");
  }
  EXPECT_ERROR(rig_of_metadata(metadata.substr(0, 50), 64), "damaged (a field runs past");
  EXPECT_ERROR(rig_of_metadata(field(54, "2_1_2_196608"), 64), "unusable: it has 4 numbers");
  EXPECT_ERROR(rig_of_metadata(field(54, "1_1_2_196608"), 64), "not those of a 360 camera");
  EXPECT_FALSE(rig_of_bytes(movie + std::string(100, '\0')));
  EXPECT_FALSE(rig_of_bytes(movie + chained_trailer(field(2, "Insta360"))));
  Scratch folder;
  EXPECT_ERROR(read_rig(folder.write("bare.insv", movie)),
               "no lens calibration and no 360 metadata");
}

// ExifTool tagged the pictures and the V1 movie, and FFmpeg wrote the V2 files. All are 64x32.
TEST(RecordedRigs, TagsGiveTheAreaThePoseAndTheEye) {
  REQUIRE(needs_source());
  const auto camera = [](const std::string& name) {
    return read_rig(sample("tagged/" + name)).cameras.at(0);
  };
  expect_pixel(camera("whole.png"), 90, 45, {47.5, 7.5});
  EXPECT_EQ(read_rig(sample("tagged/whole.png")).output.width, 64);
  // From 130 degrees right, across the edge, and from 50 degrees up. It was scaled after tagging.
  expect_pixel(camera("area.jpg"), 130, 50, {-0.5, -0.5});
  expect_pixel(camera("area.jpg"), -110, -10, {63.5, 31.5});
  expect_pixel(camera("posed.tif"), 0, 10, {31.5, 15.5});
  EXPECT_NEAR(camera("posed.tif").rotation.roll, -5, 1e-9);
  expect_pixel(camera("v1-stereo.mp4"), 90, -45, {47.5, 11.5});
  EXPECT_FALSE(is_inside_crop(camera("v1-stereo.mp4"), {10, 16}));
  // From 135 degrees left to 45 right, with a pose of 30, 10 and -5.
  for (const char* name : {"v2-area.mp4", "v2-area.mkv"}) {
    expect_pixel(camera(name), -30, 10, {47.5, 15.5});
    EXPECT_NEAR(camera(name).lens.focal.y, 64 / kernels::pi, 1e-6);
  }
  EXPECT_EQ(to_json(read_rig(sample("tagged/v2-area.mp4"))),
            to_json(read_rig(sample("tagged/v2-area.mkv"))));
  EXPECT_ERROR(camera("cubemap.mkv"), "cubemap.mkv: its projection is 'cubemap', and only");
  std::string wrong = read_file(sample("tagged/area.jpg"));
  EXPECT_ERROR(rig_of_bytes(wrong.replace(wrong.find("3600"), 4, "0900")), "metadata is damaged");
}

TEST(RecordedRigs, AChangedByteGivesARigOrAnError) {
  REQUIRE(needs_source());
  std::mt19937 random(15);
  int rigs = 0;
  int errors = 0;
  for (const char* name : {"insta360/two-tracks.insv", "insta360/side-by-side.insv",
                           "tagged/area.jpg", "tagged/whole.png", "tagged/posed.tif",
                           "tagged/v1-stereo.mp4", "tagged/v2-area.mp4", "tagged/v2-area.mkv"}) {
    const std::string whole = read_file(sample(name));
    for (int round = 0; round < 150; ++round) {
      std::string bytes = whole;
      for (int change = 0; change <= round % 8; ++change) {
        bytes[random() % bytes.size()] =
            static_cast<char>(round % 2 == 0 ? random() : '0' + random() % 10);
      }
      if (round % 10 == 0) bytes.resize(random() % bytes.size());
      std::optional<Rig> rig;
      try {
        rig = rig_of_bytes(bytes);
      } catch (const Error&) {
        ++errors;
      }
      if (!rig) continue;
      ++rigs;
      EXPECT_EQ(parse_rig(to_json(*rig)).cameras.size(), rig->cameras.size()) << name << round;
    }
  }
  EXPECT_GT(rigs, 200);
  EXPECT_GT(errors, 20);
}

}  // namespace
}  // namespace recorded
}  // namespace seamline::test
