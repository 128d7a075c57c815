// Show files: what is taken, and how the rest is refused.
#include <csignal>

#include "tests/serve/served.h"

namespace seamline::test {
namespace {

PLAIN_TEST(serve_show, a_bad_file_gives_its_line_and_the_cause, needs_service()) {
  Served served;
  const std::string head = "rig: rig.json\ncameras: [left.mp4, right.mp4]\n";
  const std::string view = head + "views:\n  wide:\n";
  const std::vector<std::pair<std::string, std::string>> shows{
      {"", "1: this is no show"},
      {head, "1: the show has no 'views'"},
      {"views: {a: {}}\nrig: nowhere.json\n", "2: The rig file"},
      {"rig: rig.json\ncameras: [left.mp4]\nviews: {a: {}}",
       "2: the rig has 2 inputs, but 'cameras' names 1"},
      {"rig: rig.json\ncameras:\n - left.mp4\n - rtsp//admin:hunter2@camera\n",
       "4: Camera 1 (a malformed URI)"},
      {head + "veiws: {}\n", "3: a show has no such key 'veiws'"},
      {head + "stabilize: very\n", "3: stabilize must be one of off, smooth, lock"},
      {head + "views:\n  ../up: {}\n", "4: a view's name has"},
      {head + "views:\n  a: {stream: rtmp://127.0.0.1:9/app/${KEY}}\n", "needs quotes"},
      {view + "\tsize: 64x64\n", "5: YAML is indented with spaces"},
      {view + "    size: 641x360\n", "5: size must be like 1920x1080"},
      {view + "    size: 64x64\n    Size: 32x32\n", "6: the key 'Size' is there twice"},
      {view + "    fov: 200\n    projection: rectilinear\n", "5: Bad fov"},
      {view + "    bitrate: 8000\n", "5: bitrate must be like 40M"},
      {view + "    presets:\n      goal: {yaw: left}\n", "6: yaw must be a number"},
      {view + "    stream: rtmp://127.0.0.1:9/app/${NO_SUCH_KEY}\n",
       "5: stream needs the environment variable NO_SUCH_KEY"},
      {view + "    stream: ftp://user:hunter2@127.0.0.1:9/a\n",
       "5: A stream's address starts with rtmp://"},
      {view + "    stream: rtmp://127.0.0.1:9/hunter2\n",
       "5: The address of the stream to rtmp://127.0.0.1:9 is malformed"},
      {view + "    record: left.mp4/inside\n", "4: The folder"},
      {view + "    encoder: fakesink ! filesink\n", "4: encoder fakesink ! filesink is no encoder"},
  };
  for (const auto& [text, words] : shows) {
    const Finished run = run_program(
        {"seamline", "serve", served.folder.write("show.yaml", text), "--listen", "127.0.0.1:0"});
    assert_contains(run.err, g_ascii_isdigit(words[0]) ? "show.yaml:" + words : words);
    fail_unless(run.status == 1 && run.err.find("hunter2") == std::string::npos, "%s",
                run.err.c_str());
  }
}

PLAIN_TEST(serve_show, a_file_as_people_save_it_gives_the_same_show, needs_service()) {
  Served served;
  const auto views_of = [&](const std::string& text) {
    served.folder.write("show.yaml", text);
    served.launch();
    const nlohmann::json view = served.state()["views"][0];
    fail_unless_equals_int(served.stop(SIGINT), 0);
    return nlohmann::json{view["width"], view["height"], view["settings"], view["scoreboard"]};
  };
  const nlohmann::json clean = views_of(
      "rig: rig.json\ncameras: [left.mp4, right.mp4]\nviews:\n"
      "  a: {size: 128x72, projection: rectilinear, yaw: 5, keep-inside: true, scoreboard: "
      "true}\n");
  fail_unless(clean[0] == 128 && clean[2]["yaw"] == 5 && clean[2]["keep-inside"] == true);
  served.wrapper.emplace_back("RIGHT=right.mp4\r");
  assert_text(
      views_of("\xEF\xBB\xBF# Saturday\r\n---\r\nViews:\r\n  a:\r\n    Size: 128 X 72\r\n\r\n"
               "    Projection: Rectilinear  \r\n    yaw: '+5.0'\r\n    keep_inside: Yes\r\n"
               "    follow: false\r\n    scoreboard: on # for once\r\n    stream:\r\n"
               "CAMERAS:\r\n- ./left.mp4\r\n- ${RIGHT}\r\n-\r\nRig:\u00A0\"rig.json\"")
          .dump(),
      clean.dump());
}

}  // namespace
}  // namespace seamline::test
