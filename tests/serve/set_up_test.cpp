// Changing cameras and rigs on air.
#include <csignal>

#include "gst/input/uris.h"
#include "tests/elements/pipeline.h"
#include "tests/elements/playback.h"
#include "tests/elements/stitching.h"
#include "tests/serve/served.h"

namespace seamline::test {
namespace {

PLAIN_TEST(serve_set_up, one_camera_changes_its_address_while_the_other_stays_on_air,
           needs_service(), needs_mediamtx()) {
  MediaServer server;
  server.start_and_wait();
  const auto left = server.camera("left", "color=red:160x90:10", Served::fps);
  const auto spare = server.camera("spare", "color=lime:160x90:10", Served::fps);
  Served served;
  served.write_show("views: {wide: {}}\n",
                    "['" + server.rtsp_uri("left", "viewer:secret@") + "', right.mp4]");
  served.start();
  const auto await_hues = [&](const std::string& hues) {
    await_that("the panorama is " + hues, [&] {
      const Rgb picture(served.api.ask("GET", "/api/panorama/preview").body, 64, 16);
      return picture.hue_at(0.25, 0.5) + ' ' + picture.hue_at(0.75, 0.5) == hues;
    });
  };
  const std::string path = "/api/cameras/1/address";
  std::string told =
      served.api.call("PUT", path, {{"address", server.rtsp_uri("spare", "viewer:hunter2@")}})
          .dump();
  await_that("it says why", [&] {
    told += served.state()["cameras"].dump();
    return told.find("authorized") != std::string::npos;
  });
  told +=
      served.api
          .call("PUT", path, {{"address", ' ' + server.rtsp_uri("spare", "viewer:secret@") + '\n'}})
          .dump();
  await_hues("red green");
  fail_unless_equals_int(server.logged("is reading from path 'left'"), 1);
  fail_unless(served.log().find("Camera 0 is lost") == std::string::npos);

  fail_unless_equals_int(served.stop(SIGTERM), 0);
  served.start();
  await_hues("red green");
  fail_unless(served.state()["cameras"][1]["changed"] == true);
  fail_unless(served.api.call("DELETE", path)["changed"] == false);
  await_hues("red blue");
  for (const char* secret : {"hunter2", "secret"})
    fail_unless((told + served.log()).find(secret) == std::string::npos, "%s", secret);
}

PLAIN_TEST(serve_set_up, with_no_camera_it_is_unhealthy_and_says_why, needs_service()) {
  const MediaServer absent;
  Served served;
  served.write_show("views: {wide: {record: recordings}}\n",
                    "['" + absent.rtsp_uri("left") + "', '" + absent.rtsp_uri("right") + "']");
  served.launch();
  await_that("it says why", [&] {
    return served.state()["cameras"].dump().find("Check its power") != std::string::npos;
  });
  fail_unless_equals_int(served.api.ask("GET", "/healthz").status, 503);
  assert_contains(served.state()["outputs"].dump(), "waiting for video");
  served.expect_refusal(503, "no video", "POST", "/api/marks");
  fail_unless_equals_int(served.stop(SIGTERM), 0);
  fail_unless(fs::is_empty(served.folder / "recordings"));
}

PLAIN_TEST(serve_set_up, stitchsrc_keeps_its_cameras_if_their_number_changes_on_air,
           needs_recording_tools()) {
  const Served files;
  Pipeline pipeline("stitchsrc name=s is-live=true ! appsink name=out sync=false");
  pipeline.set("s", "rig", files.folder / "rig.json");
  gst::set_uris(pipeline.element("s"), {files.folder / "left.mp4", files.folder / "right.mp4"});
  pipeline.pull();
  gst::set_uris(pipeline.element("s"), {files.folder / "left.mp4"});
  await_that("it warns",
             [&] { return pipeline.warnings().find("The old cameras stay") != std::string::npos; });
  for (int i = 0; i < 10; ++i) pipeline.pull();
  fail_unless(pipeline.property("s", "stats").find("lost") == std::string::npos);
}

PLAIN_TEST(serve_set_up, the_demo_films_a_match_and_serves_it, needs_service()) {
  const Scratch folder;
  Process demo(
      {"env", "-C", folder / "", "SEAMLINE_TOKEN=demo", build_path("examples/seamline-demo"),
       "--serve", "--seconds", "0.4", "--backend", "cpu", "--listen", "127.0.0.1:0"},
      folder / "log");
  await_that("it listens", [&] {
    return demo.status() || demo.output().find("The console") != std::string::npos;
  });
  const bench::ServiceClient api{bench::ServiceClient::port_in(demo.output()), "demo"};
  await_that("it shows grass", [&] {
    const bench::HttpReply reply = api.ask("GET", "/api/views/wide/preview");
    if (reply.status != 200) return false;
    const auto [red, green, blue] = Rgb(reply.body, 8, 4).at(0.3, 0.8);
    return green > red + 10 && green > blue + 10;
  });
}

std::string rig_whose_right_camera_has(double pitch) {
  nlohmann::json rig =
      nlohmann::json::parse(R"({"version": 1, "output": {"size": [320, 96], "fov": 150},
    "field": [[-60, -20], [-30, -5], [30, -5], [60, -20]], "cameras": [
    {"size": [480, 270], "lens": {"model": "equidistant", "fov": 100}, "rotation": {"yaw": -25}},
    {"size": [480, 270], "lens": {"model": "equidistant", "fov": 100}, "rotation": {"yaw": 25}}]})");
  rig["cameras"][1]["rotation"]["pitch"] = pitch;
  return rig.dump();
}

PLAIN_TEST(serve_set_up, a_knocked_camera_is_calibrated_accepted_and_put_back, needs_service(),
           needs_program("seamline-calibrate")) {
  Served served;
  for (const int camera : {0, 1}) {
    Pipeline filming(
        "rigtestsrc num-buffers=1 camera=" + std::to_string(camera) +
        " ! video/x-raw,format=I420 ! imagefreeze num-buffers=20 ! video/x-raw,framerate=2/1 ! "
        "x264enc speed-preset=ultrafast pass=quant quantizer=15 ! mp4mux ! filesink name=f");
    set_rig_everywhere(filming, rig_whose_right_camera_has(0));
    filming.set("f", "location", served.folder / (camera == 0 ? "left.mp4" : "right.mp4"));
    filming.run();
  }
  const std::string knocked = rig_whose_right_camera_has(3);
  served.folder.write("rig.json", knocked);
  served.write_show(
      "parallax: off\nseam: fixed\nrecalibrate: off\nviews: {wide: {view: difference}}\n");
  served.start();
  const bench::ServiceClient& api = served.api;
  const auto disagreement = [&] {
    const Rgb picture(api.ask("GET", "/api/views/wide/preview").body, 160, 48);
    Rgb black = picture;
    std::ranges::fill(black.bytes, 0);
    return picture.difference_from(black);
  };
  const double before = disagreement();

  api.call("POST", "/api/calibration");
  served.expect_refusal(409, "still running", "POST", "/api/calibration");
  await_that("it has ended", [&] { return api.get("/api/calibration")["state"] != "running"; });
  const nlohmann::json found = api.get("/api/calibration");
  fail_unless(found["state"] == "ready", "%s", found.dump().c_str());
  fail_unless(std::abs(found["moved"][0].get<double>() + found["moved"][1].get<double>() - 3) < 0.5,
              "%s", found.dump().c_str());
  const auto picture = [&](const std::string& name) {
    return Rgb(api.ask("GET", "/api/calibration/pictures/" + name).body, 320, 96);
  };
  const Rgb after = picture("after");
  fail_unless(after.difference_from(picture("before")) > 2 &&
              after.difference_from(picture("after-seams")) > 0);
  fail_unless(disagreement() > 0.9 * before);

  fail_unless(api.call("POST", "/api/calibration/accept")["can-revert"] == true);
  await_that("the cameras agree", [&] { return disagreement() < before / 2; });
  fail_unless_equals_int(served.stop(SIGTERM), 0);
  served.start();
  fail_unless(disagreement() < before / 2 && api.get("/api/field")["corners"].size() == 4);
  fail_unless(api.call("POST", "/api/calibration/revert")["can-revert"] == false);
  await_that("the old rig is back", [&] { return disagreement() > 0.9 * before; });
  fail_unless(read_file(served.folder / "rig.json") == knocked);
}

}  // namespace
}  // namespace seamline::test
