// A top-down view of stitchmask, and of `seamline stitch`.
#include <gst/video/navigation.h>

#include <cmath>

#include "tests/elements/harness.h"
#include "tests/elements/stitching.h"
#include "tests/tools/shoot.h"

namespace seamline::test {
namespace {

/// Two fisheyes that are 2 m apart, on the test scene's ground.
const std::string barge_rig = R"({"version": 1, "ground": 3,
  "output": {"projection": "top-down", "size": [128, 128], "span": 8}, "cameras": [
  {"size": [320, 320], "lens": {"model": "equidistant", "fov": 180},
   "rotation": {"pitch": -70}, "position": [0, 0, 1]},
  {"size": [320, 320], "lens": {"model": "equidistant", "fov": 180},
   "rotation": {"yaw": 180, "pitch": -70}, "position": [0, 0, -1]}]})";

std::string barge_pipeline(const std::string& properties, int frames) {
  std::string text = "stitchmask name=s exposure=off " + properties +
                     " ! video/x-raw,format=RGBA ! appsink name=out sync=false max-buffers=1";
  for (const std::string input : {"0", "1"}) {
    text += " rigtestsrc camera=" + input + " num-buffers=" + std::to_string(frames);
    text += " ! video/x-raw,format=RGBA ! s.sink_" + input;
  }
  return text;
}

/// The metres from the middle to the scene's white circle, along the row to the left.
double circle_radius(const Sample& map, double span) {
  const std::vector<std::uint8_t> rgba = map.plane();
  int whitest = 0;
  const auto blue = [&](int x) { return rgba[4 * (64 * 128 + x) + 2]; };
  for (int x = 0; x < 30; ++x) whitest = blue(x) > blue(whitest) ? x : whitest;
  return (63.5 - whitest) * span / 128;
}

BACKEND_TEST(top_down, span_is_in_metres_and_nothing_else_moves_the_map) {
  for (const auto& [properties, span] :
       {std::pair("", 8.0), {"span=7 pitch=-40 fov=300 keep-inside=true follow=play", 7.0}}) {
    Pipeline pipeline(barge_pipeline(properties, 2));
    set_rig_everywhere(pipeline, barge_rig);
    const Sample map = std::move(pipeline.pull_all().back());
    fail_unless(std::abs(circle_radius(map, span) - 3) < 0.08, "%g", circle_radius(map, span));
    fail_unless(map.view_number("span") == span && map.view_number("pitch") == 0 &&
                map.view_number("yaw") == 0);
  }
}

BACKEND_TEST(top_down, the_mouse_turns_the_map_and_changes_its_span) {
  Pipeline pipeline(barge_pipeline("", 30));
  set_rig_everywhere(pipeline, barge_rig);
  pipeline.pull();
  constexpr auto none = GST_NAVIGATION_MODIFIER_NONE;
  // From straight above the centre to the right of it, so that the left comes to the top.
  for (GstEvent* event : {gst_navigation_event_new_mouse_button_press(1, 63.5, 10, none),
                          gst_navigation_event_new_mouse_move(100, 63.5, none),
                          gst_navigation_event_new_mouse_scroll(5, 1, 0, 1, none)}) {
    gst_element_send_event(pipeline.element("out"), event);
  }
  const Sample map = std::move(pipeline.pull_all().back());
  fail_unless(std::abs(map.view_number("yaw") + 90) < 1e-6);
  fail_unless(std::abs(map.view_number("span") - 8 / 1.1) < 1e-6);
}

PLAIN_TEST(top_down, a_rig_without_ground_has_no_map) {
  Pipeline pipeline(barge_pipeline("projection=top-down", 1));
  set_rig_everywhere(pipeline, sphere_rig());
  assert_contains(pipeline.only_error(), "needs a rig that has 'ground'");
}

PLAIN_TEST(top_down, the_command_takes_a_span_and_refuses_what_a_map_would_ignore) {
  Shoot shoot;
  shoot.rig = shoot.folder.write("barge.json", barge_rig);
  assert_contains(shoot.stitch("map.png", {"--span", "5", "--yaw", "30"}).out, "128x128, flat");
  shoot.refuses(shoot.command("a.png") + Words{"--fov", "60"}, "takes --yaw and --span");
  shoot.refuses(shoot.command("a.png") + Words{"--keep-inside"}, "takes --yaw and --span");
  shoot.refuses(shoot.command("a.png") + Words{"--span", "0.001"}, "the span must be");
  shoot.refuses(shoot.command("a.png") + Words{"--projection", "panini", "--span", "5"},
                "--span is for --projection top-down");
}

}  // namespace
}  // namespace seamline::test
