// `seamline depth`, and the Python examples, from files to files.
#include <csignal>
#include <cstring>
#include <span>
#include <sstream>
#include <thread>

#include "tests/depth/wall.h"
#include "tests/elements/components.h"
#include "tests/elements/harness.h"
#include "tests/elements/media_server.h"
#include "tests/support/python.h"

namespace seamline::test {
namespace {

Finished run_python(const std::string& script, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {debian_python, "-B", "-W", "error::DeprecationWarning", source_path(script)});
  Finished finished = run_program(arguments);
  fail_unless(finished.status == 0, "%s", finished.err.c_str());
  return finished;
}

Finished try_depth(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"seamline", "depth", "--backend", backend()});
  return run_program(arguments);
}

Finished run_depth(const std::vector<std::string>& arguments) {
  Finished finished = try_depth(arguments);
  fail_unless(finished.status == 0, "%s", finished.err.c_str());
  return finished;
}

void run_ffmpeg_with(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"ffmpeg", "-v", "error", "-y"});
  const Finished finished = run_program(arguments);
  fail_unless(finished.status == 0, "%s", finished.err.c_str());
}

/// All frames' samples, as FFmpeg reads them.
std::vector<std::uint16_t> samples_in(const fs::path& file) {
  const Scratch scratch;
  run_ffmpeg_with({"-i", file, "-f", "rawvideo", "-pix_fmt", "gray16le", scratch / "raw"});
  const std::string bytes = read_file(scratch / "raw");
  std::vector<std::uint16_t> samples(bytes.size() / 2);
  std::memcpy(samples.data(), bytes.data(), bytes.size());
  return samples;
}

std::string opencv_matrix(const std::string& name, int rows, const std::vector<double>& values) {
  std::ostringstream text;
  text.precision(12);
  text << name << ": !!opencv-matrix\n  rows: " << rows << "\n  cols: " << values.size() / rows
       << "\n  dt: d\n  data: [";
  for (const double& value : values) text << (&value == values.data() ? "" : ", ") << value;
  return text.str() + "]\n";
}

/// The wall's pictures, and its rig, in a scratch folder.
struct WallFiles : Scratch {
  wall::RawCamera left_camera;
  wall::RawCamera right_camera;
  std::string rig;
  std::string left;
  std::string right;

  explicit WallFiles(bool is_small)
      : left_camera(is_small ? wall::halved(wall::left_camera) : wall::left_camera),
        right_camera(is_small ? wall::halved(wall::right_camera) : wall::right_camera),
        rig(write("rig.json", wall::rig_of({left_camera.json(), right_camera.json()}))),
        left(save(left_camera, "left ! \"eye\".png")),
        right(save(right_camera, "right.png")) {}

  std::string save(const wall::RawCamera& camera, const std::string& name) {
    const std::vector<std::uint8_t> bytes = camera.picture();
    const std::string header =
        "P6 " + std::to_string(camera.width) + " " + std::to_string(camera.height) + " 255\n";
    run_ffmpeg_with(
        {"-i", write("raw.ppm", header + std::string(bytes.begin(), bytes.end())), *this / name});
    return *this / name;
  }

  /// As stereoCalibrate's sample saves them: in two files, with no size, and T in `unit`s.
  std::vector<std::string> opencv_options(double unit) {
    std::string intrinsics = "%YAML:1.0\n---\n";
    for (const auto& [number, camera] : {std::pair{"1", left_camera}, {"2", right_camera}}) {
      intrinsics +=
          opencv_matrix(std::string("M") + number, 3,
                        {camera.focal, 0, camera.cx, 0, camera.focal, camera.cy, 0, 0, 1}) +
          opencv_matrix(std::string("D") + number, 1, {camera.k1, 0, 0, 0, 0});
    }
    std::vector<double> rotation(9);
    for (int i = 0; i < 9; ++i) {
      wall::Vector axis{};
      axis[i % 3] = 1;
      rotation[i] = right_camera.to_world(left_camera.to_world(axis), -1)[i / 3];
    }
    const auto [x, y, z] = right_camera.to_world({-0.15 / unit, 0, 0}, -1);
    return {"--rig", write("intrinsics.yml", intrinsics), "--rig",
            write("extrinsics.yml", "%YAML:1.0\n---\n" + opencv_matrix("R", 3, rotation) +
                                        opencv_matrix("T", 3, {x, y, z}))};
  }

  /// `yaw` is that of the cloud's axes. A rectified camera looks square to the baseline.
  void expect_wall(const fs::path& cloud, double yaw, const char* name) const {
    const std::string file = read_file(cloud);
    const std::size_t count = std::stoul(file.substr(file.find("element vertex") + 15, 20));
    const std::size_t start = file.find("end_header\n") + 11;
    fail_unless(file.size() == start + 15 * count);
    fail_unless(count > 0.8 * left_camera.width * left_camera.height);
    wall::RawCamera axes = left_camera;
    axes.yaw = yaw;
    double sum = 0, squares = 0, colour_error = 0;
    for (std::size_t i = 0; i < count; ++i) {
      std::array<float, 3> stored{};
      std::memcpy(stored.data(), &file[start + 15 * i], sizeof stored);
      const wall::Vector point{stored[0], stored[1], stored[2]};
      const double off = wall::dot3(wall::normal, axes.to_world(point)) + wall::normal[0] * axes.x -
                         wall::distance;
      sum += off, squares += off * off;
      colour_error +=
          std::abs(static_cast<std::uint8_t>(file[start + 15 * i + 12]) - axes.colour_of(point)[0]);
    }
    g_print("figure: %s is %.1f mm RMS from the wall, and its distance is off by %.2f%%\n", name,
            1000 * std::sqrt(squares / count), 100 * sum / count / wall::distance);
    fail_unless(std::sqrt(squares / count) < 0.008 &&
                std::abs(sum / count) < 0.01 * wall::distance);
    fail_unless(colour_error / count < 5);
  }
};

BACKEND_TEST(depth_command, the_motorcycle_has_its_true_depth, needs_data(),
             needs_program("ffmpeg")) {
  Scratch scratch;
  const fs::path folder = data_path("stereo/motorcycle");
  const auto camera = [](const std::string& number, double cx) {
    return opencv_matrix("M" + number, 3, {999.421, 0, cx, 0, 999.421, 252.932, 0, 0, 1}) +
           opencv_matrix("D" + number, 1, {0, 0, 0, 0, 0});
  };
  const fs::path rig =
      scratch.write("calib.yml", "%YAML:1.0\n---\n" + camera("1", 294.182) + camera("2", 326.96) +
                                     opencv_matrix("R", 3, {1, 0, 0, 0, 1, 0, 0, 0, 1}) +
                                     opencv_matrix("T", 3, {-193.001, 0, 0}));
  run_depth({"--rig", rig, "--align", "left", folder / "left.png", folder / "right.png", "-o",
             scratch / "depth.png"});
  const auto depth = samples_in(scratch / "depth.png");
  const auto truth = samples_in(folder / "truth.png");
  fail_unless(depth.size() == truth.size());
  double known = 0, found = 0, wrong = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    known += truth[i] != 0 ? 1 : 0;
    if (truth[i] == 0 || depth[i] == 0) continue;
    ++found;
    wrong += std::abs(depth[i] * (truth[i] / 256.0 + 32.778) / (999.421 * 193.001) - 1) > 0.05;
  }
  g_print("figure: %.1f%% of the motorcycle has a depth, of which %.1f%% is over 5%% off\n",
          100 * found / known, 100 * wrong / found);
  fail_unless(found / known >= 0.8 && wrong / found < 0.06);
}

BACKEND_TEST(depth_command, a_cloud_is_flat_and_in_its_place, needs_program("ffmpeg")) {
  WallFiles files(false);
  run_depth({"--rig", files.rig, files.left, files.right, "-o", files / "a.ply"});
  files.expect_wall(files / "a.ply", 0, "the rectified cloud");
  std::vector<std::string> arguments = files.opencv_options(0.001);
  arguments.insert(arguments.end(),
                   {files.left, files.right, "-o", files / "b.PLY", "--align", "left", "--picture",
                    files / "b.png", "--camera-info", files / "b.json"});
  assert_contains(run_depth(arguments).err, "taken as millimetres");
  files.expect_wall(files / "b.PLY", files.left_camera.yaw, "the left camera's cloud");
  assert_contains(read_file(files / "b.json"), R"("cx": 300.0)");
  run_ffmpeg_with({"-i", files / "b.png", "-pix_fmt", "rgb24", files / "b.ppm"});
  run_ffmpeg_with({"-i", files.left, files / "left.ppm"});
  fail_unless(read_file(files / "b.ppm") == read_file(files / "left.ppm"));
}

BACKEND_TEST(depth_command, every_format_keeps_the_same_millimetres, needs_program("ffmpeg"),
             needs_element("avenc_ffv1"), needs_h264_decoder()) {
  WallFiles files(true);
  const std::string both = files / "both.mp4";
  run_ffmpeg_with({"-loop", "1", "-i", files.left, "-loop", "1", "-i", files.right,
                   "-filter_complex", "hstack,format=yuv420p", "-frames:v", "3", "-crf", "8",
                   both});
  const auto depth_as = [&](const std::string& name) {
    run_depth({"--rig", files.rig, both, "--align", "left", "-o", files / name});
    return samples_in(files / name);
  };
  const auto video = depth_as("depth.mkv");
  fail_unless_equals_int(video.size(), 3 * 320 * 180);
  fail_unless(
      std::abs(video[90 * 320 + 160] / (1000 * files.left_camera.point_at(160, 90)[2]) - 1) < 0.01);
  fail_unless(depth_as("f%02d.tif") == video);
  fail_unless(std::ranges::equal(depth_as("first.png"), std::span(video).first(320 * 180)));
}

PLAIN_TEST(depth_command, what_gives_no_depth_is_named_and_writes_nothing,
           needs_program("ffmpeg")) {
  WallFiles files(true);
  const std::string out = files / "out.png";
  std::vector<std::string> centimetres = files.opencv_options(0.01);
  centimetres.insert(centimetres.end(), {files.left, files.right, "-o", out});
  const std::string before = read_file(files.right);
  for (const auto& [arguments, words] :
       std::vector<std::pair<std::vector<std::string>, const char*>>{
           {centimetres, "--unit 0.01"},
           {{"--rig", files.rig, files.left, "-o", out}, "does not hold two pictures"},
           {{"--rig", files.rig, files.left, files / "none.png", "-o", out}, "none.png"},
           {{"--rig", files.rig, files.left, files.right, "-o", files / "out.jpg"}, "all 16 bits"},
           {{"--rig", files.rig, files.left, files.right, "-o", files.right}, "would replace it"},
           {{"--rig", files.rig, files.left, files.right, "-o", out, "--pair", "0,2"}, "0 to 1"}}) {
    const Finished finished = try_depth(arguments);
    fail_unless(finished.status == 1 && !fs::exists(out), "%s", words);
    assert_contains(finished.err, words);
    fail_unless(finished.err.find("CRITICAL") == std::string::npos, "%s", finished.err.c_str());
  }
  fail_unless(read_file(files.right) == before);
  assert_contains(run_depth({"--rig", files.rig, files.right, files.left, "-o", out}).err,
                  "Is the left camera first");
}

PLAIN_TEST(depth_command, a_live_camera_is_recorded_until_it_is_interrupted_or_stops,
           needs_mediamtx(), needs_program("ffmpeg"), needs_element("avenc_ffv1"),
           needs_h264_decoder()) {
  WallFiles files(true);
  const std::string both = files / "both.png";
  run_ffmpeg_with({"-i", files.left, "-i", files.right, "-filter_complex", "hstack", both});
  MediaServer server;
  server.start_and_wait();
  auto camera = server.camera("pair", "movie=" + both + ",loop=-1:1,setpts=N/5/TB", 5);
  const auto wait_until = [](const auto& holds) {
    for (int i = 0; i < 600 && !holds(); ++i)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    fail_unless(holds());
  };
  wait_until([&] { return server.publications("pair") > 0; });
  const fs::path out = files / "live.mkv";
  Process depth({"seamline", "depth", "--rig", files.rig, server.rtsp_uri("pair", "viewer:secret@"),
                 "--align", "left", "-o", out},
                files / "log");
  wait_until([&] { return fs::exists(out) && fs::file_size(out) > 100'000; });
  depth.send(SIGINT);
  wait_until([&] { return depth.status().has_value(); });
  fail_unless(depth.status() == 0 && depth.output().find("secret") == std::string::npos, "%s",
              depth.output().c_str());
  const auto video = samples_in(out);
  fail_unless(video.size() >= 2 * 320 * 180);
  fail_unless(
      std::abs(video[90 * 320 + 160] / (1000 * files.left_camera.point_at(160, 90)[2]) - 1) < 0.03);

  const fs::path cut = files / "cut.mkv";
  Process cut_short({"seamline", "depth", "--rig", files.rig,
                     server.rtsp_uri("pair", "viewer:secret@"), "-o", cut},
                    files / "cut-log");
  wait_until([&] { return fs::exists(cut) && fs::file_size(cut) > 100'000; });
  camera.reset();
  wait_until([&] { return cut_short.status().has_value(); });
  assert_contains(cut_short.output(), "has stopped sending, so the recording ends here");
  fail_unless(depth.output().find("has stopped sending") == std::string::npos);
  fail_unless(samples_in(cut).size() >= 2 * 320 * 180);
}

PLAIN_TEST(python_examples, arrays_give_a_cloud_and_the_nearest_obstacle, needs_source(),
           needs_python_bindings(), needs_program("ffmpeg")) {
  const WallFiles files(false);
  const Finished finished =
      run_python("examples/point_cloud.py", {files.rig, files / "a.ply", files.left, files.right});
  assert_contains(finished.out, "The nearest obstacle is 1.8");
  files.expect_wall(files / "a.ply", 0, "reprojectImageTo3D's cloud");
}

PLAIN_TEST(python_examples, arrays_give_a_panorama_and_properties_take_lists, needs_source(),
           needs_python_bindings(), needs_program("ffmpeg")) {
  WallFiles files(true);
  // Rows of an odd length need padding.
  files.left_camera.width = files.right_camera.width = 319;
  const std::string rig =
      files.write("odd.json", wall::rig_of({files.left_camera.json(), files.right_camera.json()}));
  const std::string left = files.save(files.left_camera, "odd-left.png");
  const std::string right = files.save(files.right_camera, "odd-right.png");
  run_python("examples/panorama.py", {rig, files / "arrays.png", left, right});
  fail_unless(
      run_program({"seamline", "stitch", "--rig", rig, left, right, "-o", files / "files.png"})
          .status == 0);
  const auto from_arrays = samples_in(files / "arrays.png");
  const auto from_files = samples_in(files / "files.png");
  fail_unless(from_arrays[16 * 64 + 32] > 20000);
  fail_unless(std::ranges::equal(from_arrays, from_files,
                                 [](int one, int other) { return std::abs(one - other) < 1000; }));
  assert_text(run_python("tests/depth/properties.py", {rig, left, right}).out, "30 4 live live\n");
}

}  // namespace
}  // namespace seamline::test
