// Rig files that have lost their ends, and whole ones that only lack the last line break.
#include <random>
#include <set>

#include "core/rig/formats/formats.h"
#include "tests/core/harness.h"

namespace seamline::test {
namespace {

/// As JSON; none if the text is refused.
std::optional<std::string> rig_in(const std::string& text) {
  const formats::NamedText file{"cut", text};
  try {
    return to_json(formats::parse_rig({&file, 1}, {640, 480, "pinhole"}));
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// No line is half read: a cut inside one is refused, unless it changes nothing in that line.
void expect_whole_lines(const std::string& text, std::size_t size) {
  const auto cut = rig_in(text.substr(0, size));
  if (!cut) return;
  const std::size_t start = text.rfind('\n', size - 1) + 1;
  const std::size_t end = std::min(text.find('\n', size - 1), text.size());
  const std::string kept = text.substr(start, size - start);
  if (kept.find_first_not_of(' ') == std::string::npos) return;
  // YAML has no mark for the end of a value without brackets.
  if (kept.find(": ") != std::string::npos && !kept.ends_with(' ') &&
      kept.find_first_of("[{\"") == std::string::npos) {
    return;
  }
  EXPECT_EQ(cut, rig_in(text.substr(0, end) + '\n')) << "cut after '" << kept << "'";
}

TEST(CutRigs, NoLineOfAnyFormatIsHalfRead) {
  REQUIRE(needs_source());
  int whole = 0;
  for (const auto& file : fs::recursive_directory_iterator(sample(""))) {
    if (file.is_directory()) continue;
    SCOPED_TRACE(file.path());
    const std::string text = read_file(file);
    const auto rig = rig_in(text);
    if (!rig) continue;
    ++whole;
    EXPECT_EQ(rig_in(text.substr(0, text.size() - 1)), rig);
    for (std::size_t size = 1; size < text.size(); ++size) expect_whole_lines(text, size);
  }
  EXPECT_GE(whole, 9);
}

TEST(CutRigs, NoLineOfAPublicFileIsHalfRead) {
  REQUIRE(needs_data());
  std::mt19937 random(13);
  std::set<fs::path> files;
  for (const auto& file : fs::recursive_directory_iterator(data_path("calib"))) {
    if (!file.is_directory()) files.insert(file);
  }
  for (const fs::path& file : files) {
    SCOPED_TRACE(file);
    std::string text = read_file(file);
    // Painted masks are slow to read, and control points are not read.
    if (text.find("sourcemask") != std::string::npos) continue;
    text.resize(std::min<std::size_t>(text.size(), 6000));
    for (int round = 0; round < 40; ++round) expect_whole_lines(text, 1 + random() % text.size());
  }
}

TEST(CutRigs, ACutInsideTheLastImageNamesItsLine) {
  const std::string panorama = "p f2 w400 h160 v160\n";
  const std::string last = "i w320 h240 f3 v110 r1.5 p-2.5 y40.5 n\"right.png\"";
  for (const std::string& before : {panorama + "i w320 h240 f3 v110 y-40 n\"left.png\"\r\n",
                                    "# hugin project file\n" + panorama}) {
    for (std::size_t size = 2; size < last.size(); ++size) {
      EXPECT_ERROR(parse_rig(before + last.substr(0, size), "my.pto"), "my.pto:3: ");
    }
    EXPECT_EQ(parse_rig(before + last).cameras.back().rotation.yaw, 40.5);
  }
  EXPECT_ERROR(parse_rig(panorama + "i w320 h240 f3 v110\ni w320 h240 f3 v110", "my.pto"),
               "my.pto:3: the file seems to be cut off");
}

TEST(CutRigs, HandWrittenProjectsNeedNoLastLineBreak) {
  for (const std::string text :
       {"p f0 w320 h180 v90\ni w320 h180 f0 v90 y0 p0 r0 n\"a.png\"",
        "p f0 w320 h180 v90\ni w320 h180 f0 v90 n\"a.png\"",
        "p f2 w400 h160 v160\ni w320 h240 f3 v110 y-40\ni w320 h240 f3 v110 y40",
        "i w320 h240 f3 v110 y-40 p3 n\"a\"\ni w320 h240 f3 v110 y40 n\"b\" # Right.",
        "i w320 h240 f3 v110\np f2 w400 h160 v160"}) {
    EXPECT_EQ(to_json(parse_rig(text)), to_json(parse_rig(text + '\n')));
  }
}

TEST(CutRigs, ACameraThatTheFileAnnouncesMustFollow) {
  REQUIRE(needs_source());
  EXPECT_ERROR(parse_rig("i w320 h240 f3 v110 n\"a\"\n#-hugin  cropFactor=1\n", "f"),
               "f:2: the file is cut off");
  const std::string script = read_file(sample("ptgui-script/pair.pts"));
  EXPECT_ERROR(parse_rig(script.substr(0, script.find("o f3")), "f"), "f:14: the file is cut off");
  const std::string front = script.substr(0, script.find("#-imgfile 400 300 \"back"));
  EXPECT_EQ(parse_rig("#-imgrotate4\n" + front).cameras.size(), 1U);
  EXPECT_ERROR(parse_rig("#-imgrotate44\n" + front, "f"), "f:13: the file is cut off");
}

}  // namespace
}  // namespace seamline::test
