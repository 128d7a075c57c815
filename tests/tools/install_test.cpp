// Seamline from outside: installed, and as a subproject.
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "seamline_config.h"
#include "tests/core/harness.h"

namespace seamline::test {
namespace {

/// What the program printed. It has to succeed.
std::string printed_by(const std::vector<std::string>& arguments) {
  const Finished program = run_program(arguments);
  EXPECT_EQ(program.status, 0) << testing::PrintToString(arguments) << program.out << program.err;
  return program.out;
}

/// Meson installs only from the folder that it set up.
Obstacle needs_unmoved_build() {
  const fs::path info = build_path("meson-info/meson-info.json");
  const auto set_up_in = [&]() -> std::string {
    return nlohmann::json::parse(read_file(info)).at("directories").at("build");
  };
  std::error_code gone;
  const bool unmoved = fs::exists(info) && fs::equivalent(set_up_in(), build_path("."), gone);
  return unmoved ? "" : "the build folder has been moved";
}

Obstacle needs_gstreamer_headers() {
  const bool found = needs_program("pkg-config").empty() &&
                     run_program({"pkg-config", "--exists", "gstreamer-video-1.0"}).status == 0;
  return found ? "" : "GStreamer's headers are not installed";
}

/// Includes every public header, and prints the middle of a grey camera's panorama.
std::string small_app() {
  std::string text;
  for (const auto& header : fs::directory_iterator(source_path("core/include/seamline"))) {
    text += "#include <seamline/" + header.path().filename().string() + ">\n";
  }
  return text + R"(#include <cstdio>
#include <cstring>
using namespace seamline;
int main() {
  const Rig rig = parse_rig(R"-({"version": 1, "output": {"size": [64, 32]}, "cameras": [
      {"size": [32, 32], "lens": {"model": "equidistant", "fov": 120}}]})-");
  const OwnedFrame camera(frame_format(PixelFormat::rgba, 32, 32), Backend::cpu);
  const OwnedFrame panorama(frame_format(PixelFormat::rgba, 64, 32), Backend::cpu);
  std::memset(camera.view().planes[0].data, 100, camera.view().planes[0].stride * 32);
  const std::optional<ConstFrame> inputs[] = {camera.view()};
  Stitcher(rig, 64, 32, {}, Stream::cpu()).render(inputs, panorama.view(), Stream::cpu());
  std::printf("%d\n", panorama.view().planes[0].row(16)[32 * 4]);
}
)";
}

/// The build that this program belongs to, installed under a new folder.
class Installation : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE(needs_source(), needs_unmoved_build(), needs_program("meson"),
            needs_program("pkg-config"), needs_program("c++"));
    printed_by({"meson", "install", "-C", build_path("."), "--no-rebuild", "--destdir",
                scratch_ / "root"});
    for (const auto& entry : fs::recursive_directory_iterator(scratch_ / "root")) {
      if (entry.is_regular_file()) files_[entry.path().filename()] = entry.path();
    }
    prefix_ = files_.at("seamline").parent_path().parent_path();
    REQUIRE(prefix_ == scratch_ / "root/usr" ? "a build for /usr runs only there" : "");
  }

  /// Runs a shell script that knows the install's files by the manual's variables, and no others.
  std::string as_user(const std::string& script) {
    return printed_by({"env", "-C", scratch_ / ".", "-u", "GST_PLUGIN_PATH",
                       "GST_REGISTRY=" + (scratch_ / "registry.bin").string(),
                       "PKG_CONFIG_PATH=" + files_.at("seamline.pc").parent_path().string(),
                       "prefix=" + prefix_.string(), "built_plugins=" + build_path("gst").string(),
                       "rig=" + source_path("examples/stereo-pair.json").string(), "sh", "-ec",
                       R"(about() { pkg-config --define-variable=prefix="$prefix" "$@" seamline; })"
                       "\n" +
                           script});
  }

  Scratch scratch_;
  std::map<std::string, fs::path> files_;
  fs::path prefix_;
};

TEST_F(Installation, ItsProgramsAndPluginLoadItsOwnLibrary) {
  for (const char* name : {"seamline", "libgstseamline.so", "seamline-calibrate"}) {
    if (!files_.contains(name)) continue;
    EXPECT_SAYS(printed_by({"ldd", files_.at(name)}), "libseamline.so.0 => " + prefix_.string());
  }
  EXPECT_EQ(printed_by({files_.at("seamline"), "--version"}), SEAMLINE_VERSION "\n");
  if (needs_program("seamline-calibrate").empty()) {
    EXPECT_SAYS(printed_by({files_.at("seamline"), "calibrate", "--help"}), "--lens");
  }
}

TEST_F(Installation, ItStitchesAsTheBuildDoes) {
  REQUIRE(needs_program("gst-launch-1.0"));
  const auto stitch = [&](const std::string& plugins) {
    return as_user("export GST_PLUGIN_PATH=" + plugins + R"(
      gst-launch-1.0 -q stitchmask name=s rig="$rig" ! video/x-raw,format=NV12,width=160,height=90 ! fdsink \
        rigtestsrc rig="$rig" camera=0 num-buffers=1 ! video/x-raw,width=160,height=90 ! s.sink_0 \
        rigtestsrc rig="$rig" camera=1 num-buffers=1 ! video/x-raw,width=160,height=90 ! s.sink_1)");
  };
  const std::string panorama = stitch("$(about --variable=pluginsdir)");
  EXPECT_EQ(panorama.size(), 160 * 90 * 3 / 2);
  EXPECT_TRUE(panorama == stitch("\"$built_plugins\""));
}

TEST_F(Installation, TheCommandFindsItsPlugin) {
  REQUIRE(needs_data());
  const fs::path rig = data_path("rigs/rendered-parallax");
  printed_by({"env", "-u", "GST_PLUGIN_PATH",
              "GST_REGISTRY=" + (scratch_ / "registry.bin").string(), files_.at("seamline"),
              "stitch", "--rig", rig / "rig.pto", rig / "cam0.jpg", rig / "cam1.jpg", "--size",
              "128", "-o", scratch_ / "out.png"});
  EXPECT_TRUE(read_file(scratch_ / "out.png").starts_with("\x89PNG"));
}

TEST_F(Installation, AnAppBuildsWithPkgConfigAlone) {
  scratch_.write("app.cpp", small_app());
  EXPECT_EQ(as_user("c++ -std=c++20 app.cpp -o app $(about --cflags --libs); ./app"), "100\n");
}

TEST(Packaging, ThePackageHasTheProjectsVersion) {
  REQUIRE(needs_source());
  EXPECT_TRUE(
      read_file(source_path("debian/changelog")).starts_with("seamline (" SEAMLINE_VERSION ")"));
}

// Building it all again would take minutes, so this reads how it would be built.
TEST(Packaging, ASubprojectKeepsItsOwnStandardAndLeavesOutItsTests) {
  REQUIRE(needs_source(), needs_program("meson"), needs_program("ninja"),
          needs_gstreamer_headers());
  Scratch parent;
  fs::create_directory(parent / "subprojects");
  fs::create_directory_symlink(source_path("."), parent / "subprojects/seamline");
  parent.write("app.cpp", small_app());
  parent.write("meson.build", R"(project('parent', 'cpp')
executable('app', 'app.cpp', dependencies: dependency('seamline'), override_options: 'cpp_std=c++20')
)");
  printed_by({"meson", "setup", parent / "build", parent / ".", "--force-fallback-for=seamline",
              "-Dcpp_std=c++14", "-Dseamline:cuda=disabled", "-Dseamline:calibration=disabled"});
  printed_by({"ninja", "-C", parent / "build", "app.p/app.cpp.o"});

  std::istringstream commands(printed_by({"ninja", "-C", parent / "build", "-t", "commands"}));
  int compiled = 0;
  for (std::string command; std::getline(commands, command);) {
    if (command.find(" -o subprojects/seamline/") == std::string::npos) continue;
    EXPECT_EQ(command.find("seamline/tests"), std::string::npos) << command;
    EXPECT_EQ(command.find("seamline/examples"), std::string::npos) << command;
    if (command.find(" -c ") == std::string::npos) continue;
    EXPECT_SAYS(command, " -std=c++20 ");
    EXPECT_EQ(command.find(" -O0 "), std::string::npos) << command;
    ++compiled;
  }
  EXPECT_GT(compiled, 10);
}

}  // namespace
}  // namespace seamline::test
