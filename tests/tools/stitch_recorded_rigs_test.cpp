// `seamline stitch` with no rig, on recordings that hold their own.
#include <sstream>

#include "tests/support/insta360_writer.h"
#include "tests/tools/shoot.h"

namespace seamline::test {
namespace recorded {
namespace {

using Ray = std::array<double, 3>;
constexpr double degree = M_PI / 180;

/// Grey levels, row by row.
template <class Level>
std::string painted(int width, int height, const Level& level) {
  std::string pixels;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) pixels += static_cast<char>(std::lround(level(x, y)));
  }
  return pixels;
}

/// Waves of about 20 degrees, so that a third of a degree's error is worse than 35 dB.
double waves(const Ray& ray) {
  const auto [x, y, z] = ray;
  return 128 + 35 * std::sin(19 * x + 5 * y) + 35 * std::sin(18 * y - 6 * z + 1) +
         35 * std::sin(20 * z + 4 * x + 2);
}

std::string ideal_sphere(int width) {
  return painted(width, width / 2, [&](int x, int y) {
    const double longitude = 2 * M_PI * (x + 0.5) / width - M_PI;
    const double down = 2 * M_PI * (y + 0.5) / width - M_PI / 2;
    return waves({std::cos(down) * std::sin(longitude), std::sin(down),
                  std::cos(down) * std::cos(longitude)});
  });
}

/// Right-handed, about x, y or z.
Ray rotated(Ray ray, int axis, double degrees) {
  double& a = ray[(axis + 1) % 3];
  double& b = ray[(axis + 2) % 3];
  const double was = a;
  a = was * std::cos(degrees * degree) - b * std::sin(degrees * degree);
  b = was * std::sin(degrees * degree) + b * std::cos(degrees * degree);
  return ray;
}

/// The picture of one lens of a version 3 calibration, in the middle `window` pixels of its sensor.
std::string filmed(const std::string& calibration, int lens, int window, int side) {
  std::vector<double> all;
  std::istringstream text(calibration);
  for (std::string word; std::getline(text, word, '_');)
    all.push_back(g_ascii_strtod(word.c_str(), nullptr));
  const double* n = &all[1 + 19 * lens];
  return painted(side, side, [&](int column, int row) {
    const auto on_sensor = [&](int pixel) { return ((pixel + 0.5) / side - 0.5) * window - 0.5; };
    const double u = (on_sensor(column) + n[16] * (0.25 + 0.5 * lens) - n[3]) / n[1];
    const double v = (on_sensor(row) + n[17] / 2 - n[4]) / n[2];
    if (std::hypot(u * n[1], v * n[2]) > 0.485 * n[17]) return 0.0;
    double x = u;
    double y = v;
    for (int step = 0; step < 30; ++step) {
      const double s = x * x + y * y;
      const double radial = 1 + n[11] * s + n[12] * s * s + n[13] * s * s * s;
      const double along_x = 2 * n[14] * x * y + n[15] * (s + 2 * x * x);
      const double along_y = 2 * n[15] * x * y + n[14] * (s + 2 * y * y);
      x = (u - along_x) / radial;
      y = (v - along_y) / radial;
    }
    const double s = x * x + y * y;
    const double lift = (n[0] + std::sqrt(1 + (1 - n[0] * n[0]) * s)) / (1 + s);
    // Back through the maker's Ry(b + 90) Rz(a) Rx(c), into its world, where z is up.
    Ray ray{lift * x, lift * y, lift - n[0]};
    ray = rotated(rotated(rotated(ray, 1, -n[6] - 90), 2, -n[5]), 0, -n[7]);
    if (lens == 0) ray = rotated(ray, 2, 180);
    return waves({-ray[1], -ray[2], ray[0]});
  });
}

double grey_psnr(const std::string& a, const std::string& b) {
  fail_unless(!a.empty() && a.size() == b.size(), "%zu and %zu bytes", a.size(), b.size());
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    sum += std::pow(static_cast<unsigned char>(a[i]) - static_cast<unsigned char>(b[i]), 2);
  }
  return 10 * std::log10(255.0 * 255 * a.size() / sum);
}

struct Card {
  Scratch folder;

  /// A still, or three frames, of each picture. `options` are FFmpeg's for the output.
  std::string encoded(const std::string& name, const Words& pictures, const std::string& size,
                      const Words& options = {}) {
    Words command{"ffmpeg", "-v", "error", "-y"};
    for (std::size_t i = 0; i < pictures.size(); ++i) {
      const std::string frames = pictures[i] + pictures[i] + pictures[i];
      command = command + Words{"-f",       "rawvideo",
                                "-pix_fmt", "gray",
                                "-s",       size,
                                "-i",       folder.write("raw" + std::to_string(i), frames)};
    }
    const bool is_video = name.ends_with(".mp4");
    judged(command + options +
           (is_video ? Words{"-pix_fmt", "yuv420p", "-preset", "veryfast", "-crf", "6"}
                     : Words{"-pix_fmt", "yuvj420p", "-q:v", "1", "-frames:v", "1"}) +
           Words{folder / name});
    return read_file(folder / name);
  }

  [[nodiscard]] Finished run(const Words& words, const std::string& output = "out.png") const {
    return run_program(Words{"seamline", "stitch", "--backend", backend(), "-o", folder / output} +
                       words);
  }

  /// The last frame, in grey.
  [[nodiscard]] static std::string decoded(const fs::path& file,
                                           const std::string& filter = "null") {
    return judged({"ffmpeg", "-v", "error", "-i", file, "-vf", "reverse,format=gray," + filter,
                   "-frames:v", "1", "-f", "rawvideo", "-"});
  }

  void expect(const Words& words, const std::string& wanted, double least,
              const std::string& output = "out.png") const {
    const Finished finished = run(words, output);
    fail_unless(finished.status == 0 && finished.err.find("warning") == std::string::npos, "%s",
                finished.err.c_str());
    const double psnr = grey_psnr(decoded(folder / output), wanted);
    g_print("figure: %s: %.1f dB\n", fs::path(words[0]).filename().c_str(), psnr);
    fail_unless(psnr > least, "%s: %.1f dB", words[0].c_str(), psnr);
  }
};

using namespace insta360;

BACKEND_TEST(stitch_recorded_rigs, two_tracks_of_an_x4, needs_ffmpeg_and_x264(),
             needs_recording_tools()) {
  Card card;
  const std::string movie = card.encoded(
      "tracks.mp4", {filmed(x4_version_3, 1, 5760, 256), filmed(x4_version_3, 0, 5760, 256)},
      "256x256", {"-map", "0", "-map", "1"});
  const std::string file = card.folder.write(
      "VID_0012.insv", movie + indexed_trailer(field(2, "Insta360 X4") + field(54, x4_version_3) +
                                               window(8000, 6000, 5760) + field(80, 1)));
  card.expect({file, "--no-audio"}, ideal_sphere(512), 35, "holiday.mp4");
  assert_contains(probed(card.folder / "holiday.mp4"), sphere_side_data);
  assert_contains(judged({"ffprobe", "-v", "error", "-show_format", card.folder / "holiday.mp4"}),
                  "model=Insta360 X4");
  fail_if(exists(card.folder / "holiday-rig.json"));
}

PLAIN_TEST(stitch_recorded_rigs, an_x2s_pair_of_files_in_chapters, needs_ffmpeg_and_x264(),
           needs_recording_tools()) {
  Card card;
  const std::string first = card.encoded("0.mp4", {filmed(x2_version_3, 0, 2880, 256)}, "256x256") +
                            chained_trailer(field(54, x2_version_3) + window(3040, 3040, 2880));
  const std::string second = card.encoded("1.mp4", {filmed(x2_version_3, 1, 2880, 256)}, "256x256");
  create_directory(card.folder / "card");
  const std::string name = "card/VID_20240101_101010_";
  const Words pair{card.folder.write(name + "00_012.insv", first),
                   card.folder.write(name + "10_012.insv", second)};
  card.folder.write(name + "00_013.insv", first);
  card.folder.write(name + "10_013.insv", second);
  const std::string sphere = ideal_sphere(512);
  for (const Words& named :
       {Words{pair[1]}, Words{pair[1], pair[0]}, Words{card.folder / "card"}}) {
    card.expect(named, sphere, 35);
  }
  const std::string alone = card.folder.write("alone.insv", first);
  assert_contains(card.run({alone}).err, "alone.insv holds one lens of two");
  card.expect({alone, pair[1], "--rig", alone}, sphere, 35);
}

PLAIN_TEST(stitch_recorded_rigs, lenses_side_by_side_in_a_video_and_a_photograph,
           needs_ffmpeg_and_x264()) {
  Card card;
  const std::string trailer = chained_trailer(field(54, x2_version_3) + window(3040, 3040, 2880));
  for (const auto& [plain, name, window] :
       {std::tuple("both.mp4", "both.insv", 2880), std::tuple("both.jpg", "both.insp", 3040)}) {
    const Words lenses{filmed(x2_version_3, 0, window, 256), filmed(x2_version_3, 1, window, 256)};
    const std::string media = card.encoded(plain, lenses, "256x256", {"-filter_complex", "hstack"});
    card.expect({card.folder.write(name, media + trailer)}, ideal_sphere(512), 35);
  }
  const std::string movie = read_file(card.folder / "both.mp4");
  const Finished cut = card.run({card.folder.write("cut.insv", movie + trailer.substr(0, 200))});
  assert_contains(cut.err, "cut.insv: its Insta360 trailer is damaged (its end is missing). Copy");
  fail_unless_equals_int(cut.status, 1);
  assert_contains(card.run({card.folder.write("bare.insv", movie)}).err,
                  "calibrating from the cameras");
}

BACKEND_TEST(stitch_recorded_rigs, a_tagged_sphere_is_reframed_as_ffmpeg_does,
             needs_ffmpeg_and_x264(), needs_recording_tools()) {
  Card card;
  card.encoded("plain.mp4", {ideal_sphere(1024)}, "1024x512");
  const Finished untagged = card.run({card.folder / "plain.mp4"});
  fail_unless_equals_int(untagged.status, 1);
  assert_contains(untagged.err, "give --rig sphere.json:\n{");
  const std::string rig =
      card.folder.write("sphere.json", untagged.err.substr(untagged.err.rfind("\n{")));
  const fs::path folder = card.folder / "";
  const Finished tagged = card.run({folder / "plain.mp4", "--rig", rig, "--also", "-o",
                                    folder / "tagged.mkv", "--also", "-o", folder / "tagged.jpg"},
                                   "tagged.mp4");
  fail_unless(tagged.status == 0, "%s", tagged.err.c_str());

  // Across the panorama's edge, and over each pole.
  for (const auto& [name, yaw, pitch] :
       {std::tuple("tagged.mp4", "175", "10"), std::tuple("tagged.mkv", "40", "80"),
        std::tuple("tagged.jpg", "-120", "-85")}) {
    const std::string view =
        std::string("v360=e:flat:w=200:h=200:h_fov=80:v_fov=80:interp=cubic:yaw=") + yaw +
        ":pitch=" + pitch;
    card.expect({folder / name, "--projection", "rectilinear", "--size", "200x200", "--fov", "80",
                 "--yaw", yaw, "--pitch", pitch},
                Card::decoded(folder / name, view), 35);
  }
}

}  // namespace
}  // namespace recorded
}  // namespace seamline::test
