// The operator's jobs, through the HTTP API.
#include <csignal>
#include <set>

#include "core/rig/syntax/document.h"
#include "gst/gobject/owned.h"
#include "tests/elements/playback.h"
#include "tests/serve/served.h"

namespace seamline::test {
namespace {

constexpr const char* two_views = R"(views:
  wide: {record: recordings, autostart: false}
  match:
    {size: 320x180, projection: rectilinear, yaw: -50, pitch: -15, fov: 30, scoreboard: true,
     presets: {right: {yaw: 50}}}
)";

Rgb preview_of(const Served& served, const std::string& path) {
  return {served.api.ask("GET", path + "/preview").body, 160, 90};
}

BACKEND_TEST(serve_api, a_view_is_steered_and_its_preview_and_snapshot_show_it, needs_service()) {
  Served served;
  served.write_show(two_views);
  served.start();
  const bench::ServiceClient& api = served.api;
  const auto await_hue = [&](const std::string& hue) {
    await_that("the preview is " + hue,
               [&] { return preview_of(served, "/api/views/match").hue_at(0.5, 0.6) == hue; });
  };
  await_hue("red");
  fail_unless(api.call("PATCH", "/api/views/match", {{"yaw", 180}})["yaw"] == 180);
  await_hue("black");
  api.call("PUT", "/api/views/match/presets/back%2Fdoor");
  fail_unless(api.call("POST", "/api/views/match/presets/right/recall")["fov"] == 30);
  await_hue("blue");
  fail_unless(served.state()["views"][1]["presets"][1]["name"] == "back/door");

  // A level rectilinear frame reaches half its field of view to each side.
  api.call("PATCH", "/api/views/match", {{"pitch", 0}});
  await_that("it is level", [&] { return served.state()["views"][1]["look"]["pitch"] == 0; });
  std::vector<double> yaws;
  const nlohmann::json outline = served.state()["views"][1]["outline"];
  for (const nlohmann::json& point : outline) yaws.push_back(point[0]);
  fail_unless(std::abs(std::ranges::min(yaws) - 35) < 0.1 &&
              std::abs(std::ranges::max(yaws) - 65) < 0.1);

  // The cameras see 28 degrees above and below their axes.
  const nlohmann::json window = api.get("/api/panorama");
  const Rgb panorama = preview_of(served, "/api/panorama");
  const auto hue_towards = [&](double yaw, double pitch) {
    const auto share = [&](double angle, const char* from, const char* to) {
      return (angle - window[from].get<double>()) /
             (window[to].get<double>() - window[from].get<double>());
    };
    return panorama.hue_at(share(yaw, "left", "right"), share(pitch, "top", "bottom"));
  };
  assert_text(hue_towards(-40, -40) + hue_towards(40, 10) + hue_towards(0, -41), "redblueblack");

  const auto snapshot = [&] {
    const std::string name = api.call("POST", "/api/views/match/snapshots")["name"];
    assert_contains(probed(served.folder / "recordings" / name), "width=320\nheight=180");
    return Rgb(api.ask("GET", "/api/files/" + name).body, 320, 180);
  };
  const Rgb with_score = snapshot();
  api.call("PATCH", "/api/score", {{"visible", false}});
  const Rgb without = snapshot();
  assert_text(without.hue_at(0.5, 0.9), "blue");
  fail_unless(with_score.difference_from(without) > 0.3);
  fail_unless(snapshot().difference_from(without) < 0.1);
}

PLAIN_TEST(serve_api, a_bad_value_gives_the_reason_and_changes_nothing, needs_service()) {
  Served served;
  served.write_show(two_views);
  served.start();
  const std::string view = "/api/views/match";
  const nlohmann::json before{served.api.get(view), served.api.get("/api/score"),
                              served.api.get("/api/field")};
  for (const auto& [body, words] : std::vector<std::pair<std::string, std::string>>{
           {R"({"yaw": 1, "fov": 200})", "Bad fov"},
           {R"({"yaw": "left"})", "yaw must be a number"},
           {R"({"yaw": 1e999})", "JSON object"},
           {R"({"follow": "ball"})", "one of off, play"},
           {R"({"view": "mask"})", "no encoder"},
           {R"({"projection": "top-down"})", "ground"},
           {R"({"name": "other"})", "no such setting 'name'"},
           {R"({"rig": "other.json"})", "no such setting"},
           {R"({"record": "/tmp"})", "no such setting"},
           {"[1]", "JSON object"},
           {"{\"yaw\": " + std::string(30000, '['), "nested too deeply"}})
    served.expect_refusal(400, words, "PATCH", view, body);
  served.expect_refusal(400, "from 0 to 999", "PATCH", "/api/score",
                        R"({"home": "A", "away-score": -1})");
  served.expect_refusal(400, "whole", "PATCH", "/api/score", R"({"home-score": 1.5})");
  served.expect_refusal(400, "one line", "PATCH", "/api/score", R"({"home": "A\u0000B"})");
  served.expect_refusal(400, "true or false", "PATCH", "/api/outputs/wide.record", "{}");
  served.expect_refusal(400, "corners", "PUT", "/api/field", R"({"corners": [[0, 0], [1, 1]]})");
  served.expect_refusal(404, "no such view", "GET", "/api/views/other");
  served.expect_refusal(404, "no such preset", "POST", view + "/presets/other/recall");
  served.expect_refusal(405, "GET, PATCH", "DELETE", view);
  served.expect_refusal(409, "no calibration", "POST", "/api/calibration/accept");
  fail_unless(before == nlohmann::json({served.api.get(view), served.api.get("/api/score"),
                                        served.api.get("/api/field")}));

  // Together they are right, though neither is alone.
  served.api.call("PATCH", view, {{"projection", "cylindrical"}, {"fov", 200}});
  await_that("it is drawn so", [&] { return served.state()["views"][1]["look"]["fov"] == 200; });
}

PLAIN_TEST(serve_api, changes_survive_a_kill_until_the_show_is_edited, needs_service()) {
  Served served;
  served.write_show(two_views);
  const std::string show = read_file(served.folder / "show.yaml");
  served.start();
  const bench::ServiceClient& api = served.api;
  const std::string team = "<b>Süd</b> & \"Co\" ${HOME}";
  const nlohmann::json field{{"corners", {{-60, -20}, {-30, -5}, {30, -5}, {60, -20}}}};
  api.call("PATCH", "/api/views/match", {{"yaw", 12}, {"pitch", -3}, {"keep-inside", true}});
  api.call("PUT", "/api/views/match/presets/corner", {{"yaw", 70}});
  api.call("DELETE", "/api/views/match/presets/right");
  api.call("PATCH", "/api/outputs/wide.record", {{"on", true}});
  api.call("PUT", "/api/field", field);
  api.call("PATCH", "/api/score",
           {{"home", team}, {"away-score", 2}, {"clock", 600}, {"clock-running", true}});
  const gint64 kicked_off = g_get_monotonic_time();
  const fs::path file = served.folder / "show.yaml.state/state.json";
  await_that("it is saved", [&] { return read_file(file).find("Süd") != std::string::npos; });
  const std::vector<std::string> second{"seamline", "serve", served.folder / "show.yaml",
                                        "--listen", "127.0.0.1:0"};
  assert_contains(run_program(second).err, "Another seamline serve is running");
  served.stop(SIGKILL);
  fail_unless(read_file(served.folder / "show.yaml") == show);
  fail_unless(status(file).permissions() == (fs::perms::owner_read | fs::perms::owner_write));

  served.start();
  const double played = 1e-6 * static_cast<double>(g_get_monotonic_time() - kicked_off);
  const nlohmann::json state = served.state();
  fail_unless(state["views"][1]["settings"]["yaw"] == 12 &&
              state["views"][1]["settings"]["keep-inside"] == true);
  fail_unless(state["views"][1]["presets"].size() == 1 &&
              state["views"][1]["presets"][0]["yaw"] == 70);
  fail_unless(state["outputs"][0]["on"] == true && state["field"] == field);
  fail_unless(state["score"]["home"] == team && state["score"]["away-score"] == 2);
  fail_unless(state["score"]["clock"] >= 600 + played);
  fail_unless_equals_int(served.stop(SIGTERM), 0);

  served.folder.write("show.yaml", std::string(show).replace(show.find("yaw: -50"), 8, "yaw: -45"));
  served.launch();
  fail_unless(api.get("/api/views/match")["yaw"] == -45 &&
              api.get("/api/views/match")["pitch"] == -3);
  served.stop(SIGTERM);

  const std::string half = read_file(file).substr(0, 100);
  served.folder.write(file, half);
  served.launch();
  assert_contains(served.state()["problems"].dump(), "damaged");
  fail_unless(read_file(file.string() + ".damaged") == half);
  served.stop(SIGTERM);
  served.folder.write(file, R"({"version": 2})");
  assert_contains(run_program(second).err, "later version");
}

// Users have such files, so these two are never changed.
PLAIN_TEST(serve_api, a_show_and_its_state_of_version_1_open_whole, needs_service(),
           needs_source()) {
  Served served;
  fs::copy_file(source_path("tests/data/serve/show.yaml"), served.folder / "show.yaml");
  fs::create_directory(served.folder / "show.yaml.state");
  fs::copy_file(source_path("tests/data/serve/state.json"),
                served.folder / "show.yaml.state/state.json");
  served.launch();
  const nlohmann::json state = served.state();
  const nlohmann::json& match = state["views"][1];
  fail_unless(match["settings"]["yaw"] == 12 && match["settings"]["keep-inside"] == true);
  fail_unless(match["presets"][0]["name"] == "Left goal" && match["presets"][1]["yaw"] == 70);
  fail_unless(state["outputs"][0]["on"] == true && state["field"]["corners"].size() == 4);
  fail_unless(state["score"]["home"] == "Reds" && state["score"]["away-score"] == 2 &&
              state["score"]["clock"] == 600);
}

PLAIN_TEST(serve_api, promtool_accepts_the_metrics_and_openapi_names_only_real_routes,
           needs_service(), needs_program("promtool")) {
  Served served;
  served.write_show(two_views);
  served.start();
  const std::string metrics = served.api.ask("GET", "/metrics").body;
  assert_contains(metrics, "\nseamline_camera_up{camera=\"1\"} ");
  assert_contains(metrics, "\nseamline_output_up{output=\"wide.record\"} 0\n");
  fail_unless(served.api.metric("seamline_frames_total") > 0);
  const Finished verdict = run_program({"promtool", "check", "metrics"}, metrics);
  fail_unless(verdict.status == 0, "%s", verdict.err.c_str());

  const formats::Document openapi =
      formats::parse_yaml(served.api.ask("GET", "/api/openapi.yaml").body);
  const std::string name = "openapi.yaml";
  const formats::Value paths = formats::Value(openapi.root(), name)["paths"];
  fail_unless(paths.keys().size() > 20);
  for (const std::string& path : paths.keys()) {
    std::set<std::string> described;
    for (const std::string& key : paths[path].keys()) {
      if (key != "parameters") described.insert(gst::take_string(g_ascii_strup(key.c_str(), -1)));
    }
    std::string escaped = path;
    std::ranges::replace_if(escaped, [](char c) { return c == '{' || c == '}'; }, '_');
    const std::string refusal = served.api.ask("OPTIONS", escaped).body;
    fail_unless(std::ranges::count(refusal, ',') + 1 == std::ssize(described), "%s: %s",
                path.c_str(), refusal.c_str());
    for (const std::string& method : described) assert_contains(refusal, method);
  }
}

PLAIN_TEST(serve_api, a_feed_waits_for_answers_and_holds_up_no_other, needs_service()) {
  Served served;
  served.write_show(two_views);
  served.start();
  const bench::FeedClient slow(served.api, "/api/state");
  const bench::FeedClient deaf(served.api, "/api/panorama/preview");
  const bench::FeedClient quick(served.api, "/api/panorama/preview");
  for (int i = 0; i < 15; ++i) fail_unless(quick.next().starts_with("\xFF\xD8"));
  served.api.call("PATCH", "/api/score", {{"home-score", 7}});
  for (int i = 0; i < 5; ++i) fail_unless(quick.next().ends_with("\xFF\xD9"));
  // Two were sent before it fell silent. The next is the present.
  for (const int score : {0, 0, 7})
    fail_unless(nlohmann::json::parse(slow.next())["score"]["home-score"] == score);
}

}  // namespace
}  // namespace seamline::test
