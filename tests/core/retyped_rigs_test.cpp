// Rig files that went through a web page, a chat or a script: the same rig, or the cause.
#include "seamline/rig.h"
#include "tests/core/harness.h"

namespace seamline::test {
namespace {

constexpr const char* no_break_space = "\xC2\xA0";

std::string rig_turned_by(const std::string& rotation) {
  return R"({"version": 1, "cameras": [{"size": [64, 48], "lens": {"model": "equidistant", "fov": 90},
             "rotation": )" +
         rotation + "}]}";
}

TEST(RetypedRigs, NoBreakSpacesAreSpaces) {
  REQUIRE(needs_source());
  for (const char* name :
       {"hugin/pair.pto", "kalibr/chain.yaml", "ptgui-json/pair.pts", "ptgui-script/pair.pts",
        "ros/left.yaml", "seamline/every-field-v1.json", "videostitch/pair.ptv"}) {
    const std::string text = read_file(sample(name));
    std::string copied;
    bool quoted = false;
    for (const char c : text) {
      quoted = quoted != (c == '"');
      copied += c == ' ' && !quoted ? no_break_space : std::string(1, c);
    }
    EXPECT_EQ(to_json(parse_rig(copied)), to_json(parse_rig(text))) << name;
  }
}

TEST(RetypedRigs, APicturesNameKeepsItsNoBreakSpace) {
  const std::string name = std::string("cam") + no_break_space + "0.png";
  EXPECT_EQ(parse_rig("i w64 h48 f0 v90 y0 n\"" + name + "\"\n").cameras[0].name, name);
}

TEST(RetypedRigs, AnErrorNamesTheCause) {
  EXPECT_ERROR(parse_rig("```json\n" + rig_turned_by("{}") + "\n```\n"), "Markdown fence");
  EXPECT_ERROR(parse_rig(rig_turned_by(R"({"yaw": 40,})")), ":2: this is not valid JSON: no comma");
  EXPECT_ERROR(parse_rig(rig_turned_by("[40, 0,]")), "no comma");
  EXPECT_ERROR(parse_rig(rig_turned_by(R"({"yaw": "40"})")),
               "rotation.yaw must be a number, with no quotes");
}

TEST(RetypedRigs, AFieldWithNoValueIsNamed) {
  const Rig rig = parse_rig(rig_turned_by(R"({"yaw": null})"));
  ASSERT_EQ(rig.warnings.size(), 1U);
  EXPECT_SAYS(rig.warnings[0], "'yaw' of cameras[0].rotation has no value");
}

}  // namespace
}  // namespace seamline::test
