// Each guard of the service, refusing.
#include <csignal>
#include <list>

#include "tests/serve/served.h"

namespace seamline::test {
namespace {

constexpr const char* one_view = "views: {wide: {record: recordings, autostart: false}}\n";

std::string feed_refusal(const bench::ServiceClient& client, const std::string& path,
                         const std::string& headers = "") {
  try {
    const bench::FeedClient feed(client, path, headers);
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

PLAIN_TEST(serve_guards, the_token_is_needed_for_all_but_health_and_the_page, needs_service()) {
  Served served;
  served.write_show(one_view);
  served.start();
  const std::string file =
      "/api/files/" +
      served.api.call("POST", "/api/views/wide/snapshots")["name"].get<std::string>();
  for (const std::string& token :
       {std::string(), std::string("wrong"), Served::token + std::string("s")}) {
    const bench::ServiceClient stranger{served.api.port, token};
    for (const std::string& path :
         std::vector<std::string>{"/metrics", "/api/state", "/api/views/wide",
                                  "/api/panorama/preview", "/api/files", file, "/%61pi/state",
                                  "/api/nothing", "/api/state?token=" + std::string(Served::token)})
      fail_unless(stranger.ask("GET", path).status == 401, "%s", path.c_str());
    fail_unless_equals_int(stranger.ask("PATCH", "/api/views/wide", R"({"yaw": 9})").status, 401);
    assert_contains(feed_refusal(stranger, "/api/views/wide/preview"), "401");
    fail_unless_equals_int(stranger.ask("GET", "/healthz").status, 200);
    assert_contains(stranger.ask("GET", "/").head, "Content-Security-Policy: default-src 'none'");
  }
  fail_unless(served.api.get("/api/views/wide")["yaw"] == 0);

  const bench::ServiceClient browser{served.api.port};
  const std::string url = served.api.call("POST", "/api/tickets", {{"path", file}})["url"];
  const std::string ticket = url.substr(url.find('?'));
  fail_unless_equals_int(browser.ask("GET", url).status, 200);
  fail_unless_equals_int(browser.ask("DELETE", url).status, 401);
  fail_unless_equals_int(browser.ask("GET", "/api/state" + ticket).status, 401);
  fail_unless_equals_int(browser.ask("GET", file + std::string(ticket).insert(8, "9")).status, 401);
  assert_text(feed_refusal(browser, served.api.call("POST", "/api/tickets",
                                                    {{"path", "/api/state"}})["url"]),
              "");
  fail_unless(served.log().find(Served::token) == std::string::npos);
}

PLAIN_TEST(serve_guards, a_token_is_made_once_and_printed_as_a_link, needs_service()) {
  Served served;
  served.wrapper = {"env", "SEAMLINE_TOKEN="};
  served.write_show(one_view);
  served.launch();
  fail_unless_equals_int(
      served.api.ask("GET", "/api/state", "", "Authorization: Bearer \r\n").status, 401);
  const std::string link = served.log().substr(served.log().find("#token=") + 7);
  served.api.token = link.substr(0, link.find('\n'));
  fail_unless(served.api.token.size() >= 32);
  served.stop(SIGTERM);
  served.launch();
  fail_unless_equals_int(served.api.ask("GET", "/api/state").status, 200);
  assert_contains(run_program({"seamline", "serve", "--help"}).out, "(127.0.0.1:8360)");
}

PLAIN_TEST(serve_guards, another_site_cannot_drive_it, needs_service()) {
  Served served;
  served.write_show(one_view);
  served.launch({"--host", "127.0.0.1", "--host", "Pitch.Example"});
  const std::string port = std::to_string(served.api.port);
  for (const char* header : {"Origin: http://other.example", "Origin: null",
                             "Origin: http://127.0.0.1:1", "Sec-Fetch-Site: cross-site"}) {
    served.expect_refusal(403, "Another site", "PATCH", "/api/score", R"({"home-score": 1})",
                          header + std::string("\r\n"));
    assert_contains(feed_refusal(served.api, "/api/state", header + std::string("\r\n")), "403");
  }
  const auto as_host = [&](const std::string& name) {
    return "Host: " + name + ':' + port + "\r\nOrigin: http://" + name + ':' + port + "\r\n";
  };
  served.expect_refusal(403, "--host", "GET", "/", "", as_host("other.example"));
  for (const char* name : {"127.0.0.1", "localhost", "pitch.example"}) {
    const bench::HttpReply reply = served.api.ask("GET", "/api/score", "", as_host(name));
    fail_unless(reply.json()["home-score"] == 0 &&
                reply.head.find("Access-Control") == std::string::npos);
  }
}

PLAIN_TEST(serve_guards, no_request_reaches_a_file_outside_the_recordings, needs_service()) {
  Served served;
  served.write_show(one_view);
  served.launch();
  const std::string name = "wide-20260314-150000.mp4";
  const fs::path outside = served.folder.write(name, "private");
  served.folder.write("recordings/notes.txt", "private");
  fs::create_symlink(outside, served.folder / "recordings" / name);
  std::string absolute;
  for (const char c : outside.string()) absolute += c == '/' ? "%2F" : std::string(1, c);
  for (const std::string& path : std::vector<std::string>{
           name, "notes.txt", "..%2F" + name, "%2E%2E%2Fshow.yaml", absolute, "notes.txt%00.mp4"}) {
    for (const char* method : {"GET", "DELETE"}) {
      const bench::HttpReply reply = served.api.ask(method, "/api/files/" + path);
      fail_unless(reply.status == 404 || reply.status == 400, "%s gives %d", path.c_str(),
                  reply.status);
    }
  }
  fail_unless(served.api.get("/api/files")["files"].empty() && exists(outside));
  for (const std::string& address :
       std::vector<std::string>{outside, "file://" + outside.string(), "fd://0",
                                "videotestsrc ! fakesink", "rtsp://127.0.0.1:1/a ! filesink"})
    served.expect_refusal(400, "address", "PUT", "/api/cameras/0/address",
                          nlohmann::json{{"address", address}}.dump());

  // Larger than a piece, and than a socket's buffers.
  std::string bytes(6000000, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i % 251);
  const fs::path own = served.folder.write("recordings/wide-20260314-160000.mp4", bytes);
  const std::string path = "/api/files/" + own.filename().string();
  fail_unless(served.api.ask("GET", path).body == bytes);
  fail_unless(served.api.ask("GET", path, "", "Range: bytes=1000-400999\r\n").body ==
              bytes.substr(1000, 400000));
  fail_unless(served.api.ask("GET", path, "", "Range: bytes=-10\r\n").body ==
              bytes.substr(bytes.size() - 10));
  served.expect_refusal(416, "outside", "GET", path, "", "Range: bytes=6000000-\r\n");
  bench::LoopbackConnection(served.api.port).write(served.api.head("GET", path, ""));
  served.api.call("DELETE", path);
  fail_if(exists(own));
}

PLAIN_TEST(serve_guards, requests_past_the_size_or_the_rate_are_refused, needs_service()) {
  Served served;
  served.write_show(one_view);
  served.launch();
  const bench::ServiceClient& api = served.api;
  fail_unless_equals_int(api.ask("PATCH", "/api/score", "{}" + std::string(65534, ' ')).status,
                         200);
  served.expect_refusal(413, "64 KiB", "PATCH", "/api/score", "{}" + std::string(65535, ' '));
  served.expect_refusal(413, "64 KiB", "PATCH", "/api/score", std::string(8 << 20, ' '));
  // Neither of these bodies ever ends.
  fail_unless_equals_int(
      api.exchange(api.head("PATCH", "/api/score", "Content-Length: 1000000000000\r\n")).status,
      413);
  fail_unless_equals_int(
      api.exchange(api.head("PATCH", "/api/score", "Transfer-Encoding: chunked\r\n") +
                   "100000\r\n" + std::string(200000, ' '))
          .status,
      413);

  std::list<bench::FeedClient> feeds;
  for (int i = 0; i < 64; ++i) feeds.emplace_back(api, "/api/state");
  assert_contains(feed_refusal(api, "/api/state"), "429");
  feeds.clear();
  await_that("a feed is free again", [&] { return feed_refusal(api, "/api/state").empty(); });

  const bench::ServiceClient stranger{api.port, "wrong"};
  int let_in = 0;
  while (stranger.ask("GET", "/api/score").status == 401) fail_unless(++let_in < 20000);
  fail_unless(let_in >= 300);
  fail_unless_equals_int(api.ask("GET", "/api/score").status, 200);
  for (let_in = 0; api.ask("GET", "/api/score").status != 429;) fail_unless(++let_in < 20000);
  await_that("it is let in again", [&] { return api.ask("GET", "/api/score").status == 200; });
}

PLAIN_TEST(serve_guards, connections_that_end_or_stay_silent_are_let_go, needs_service()) {
  Served served;
  served.write_show(one_view);
  served.start();
  const auto descriptors = [&] {
    return std::distance(fs::directory_iterator("/proc/" + std::to_string(served.pid()) + "/fd"),
                         {});
  };
  const auto before = descriptors();
  std::list<bench::LoopbackConnection> silent;
  for (int i = 0; i < 300; ++i) {
    silent.emplace_back(served.api.port);
    if (i % 5 == 0) fail_unless_equals_int(served.api.ask("GET", "/api/score").status, 200);
  }
  await_that("the oldest are closed", [&] { return descriptors() < before + 256 + 20; });
  silent.clear();
  await_that("all are closed", [&] { return descriptors() < before + 20; });
}

PLAIN_TEST(serve_guards, it_serves_tls, needs_service(), needs_program("openssl"),
           needs_program("curl")) {
  Served served;
  served.write_show(one_view);
  const std::string certificate = served.folder / "certificate.pem";
  const std::string key = served.folder / "key.pem";
  run_program({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
               "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
               key, "-out", certificate});
  assert_contains(run_program({"seamline", "serve", served.folder / "show.yaml", "--listen",
                               "127.0.0.1:0", "--tls-cert", certificate})
                      .err,
                  "The certificate or its key cannot be used");
  served.launch({"--tls-cert", certificate, "--tls-key", key});
  const auto fetch = [&](const std::string& scheme) {
    return run_program({"curl", "-sS", "--noproxy", "*", "--cacert", certificate, "--oauth2-bearer",
                        Served::token,
                        scheme + "://127.0.0.1:" + std::to_string(served.api.port) + "/api/score"});
  };
  assert_contains(fetch("https").out, "home-score");
  fail_unless(fetch("http").status != 0);
}

}  // namespace
}  // namespace seamline::test
