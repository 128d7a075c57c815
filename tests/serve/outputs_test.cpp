// Recordings and streams, as servers, cameras, disks and the service itself fail.
#include <csignal>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <random>
#include <set>
#include <sstream>

#include "gst/gobject/owned.h"
#include "tests/elements/playback.h"
#include "tests/serve/served.h"
#include "tools/output/packet_ring.h"

namespace seamline::test {
namespace {

/// Of the frames that FFmpeg decodes, with no complaint.
std::vector<double> frame_times(const fs::path& file) {
  std::istringstream times(
      judged({"ffprobe", "-v", "error", "-select_streams", "v", "-show_entries", "frame=pts_time",
              "-of", "default=nw=1:nk=1", file}));
  return {std::istream_iterator<double>(times), {}};
}

/// Counts them. They must start at 0, and have no gap.
int gapless_frames(const fs::path& file) {
  int frames = 0;
  for (const double time : frame_times(file)) {
    fail_unless(std::abs(time * Served::fps - frames) < 0.1, "%s: frame %d is at %g", file.c_str(),
                frames, time);
    ++frames;
  }
  return frames;
}

std::set<fs::path> files_in(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

int frames_encoded(const Served& served) { return served.state()["views"][0]["frames"]; }

void let_run(const Served& served, int seconds) {
  await_that("frames go on", [&, end = frames_encoded(served) + seconds * Served::fps] {
    return frames_encoded(served) >= end;
  });
}

BACKEND_TEST(serve_streams, they_survive_the_server_and_a_camera_and_the_recording_has_no_gap,
             needs_service(), needs_mediamtx(), needs_element("rtspclientsink")) {
  MediaServer cameras;
  MediaServer first(MediaServer::Also::rtmp);
  MediaServer second(MediaServer::Also::srt);
  for (MediaServer* server : {&cameras, &first, &second}) server->start_and_wait();
  auto camera = cameras.camera("left", "color=red:160x90:10", Served::fps);
  Served served;
  served.wrapper.emplace_back("KEY=hunter2");
  served.write_show(
      "segment: 4\nviews:\n  wide:\n    fps: 10\n    record: recordings\n    stream:\n"
      "      - rtmp://" +
          first.other_address() +
          "/app/${KEY}\n"
          "      - srt://" +
          second.other_address() +
          "?streamid=publish:${KEY}\n"
          "      - " +
          first.rtsp_uri("${KEY}") + '\n',
      "['" + cameras.rtsp_uri("left", "viewer:secret@") + "', right.mp4]");
  served.start();
  const std::array<std::pair<std::string, std::string>, 3> streams{
      {{"wide.stream", first.rtsp_uri("app/hunter2", "viewer:secret@")},
       {"wide.stream-2", second.rtsp_uri("hunter2", "viewer:secret@")},
       {"wide.stream-3", first.rtsp_uri("hunter2", "viewer:secret@")}}};
  std::string told;
  const auto await_all = [&](const std::string& state) {
    for (const auto& stream : streams) served.await_output(stream.first, state);
    told += served.state().dump() + served.api.ask("GET", "/metrics").body;
  };
  const auto watch = [&](const std::string& uri) {
    Finished viewer;
    await_that("a viewer gets " + uri, [&] {
      viewer =
          run_program({"ffmpeg", "-v", "error", "-rtsp_transport", "tcp", "-analyzeduration", "1",
                       "-i", uri, "-frames:v", "1", "-c:v", "ppm", "-f", "image2pipe", "-"});
      return viewer.status == 0 && !viewer.out.empty();
    });
    const Rgb picture(viewer.out, 64, 16);
    return picture.hue_at(0.2, 0.8) + ' ' + picture.hue_at(0.8, 0.8);
  };
  await_all("live");
  for (MediaServer* server : {&first, &second}) server->stop();
  await_all("reconnecting");
  camera.reset();
  await_that("the camera is lost", [&] { return served.state()["cameras"][0]["state"] == "lost"; });
  assert_contains(served.state()["cameras"][0]["problem"].get<std::string>(), "Check its power");
  fail_unless_equals_int(served.api.ask("GET", "/healthz").status, 200);
  for (MediaServer* server : {&first, &second}) server->start();
  await_all("live");
  for (const auto& stream : streams) assert_text(watch(stream.second), "black blue");
  camera = cameras.camera("left", "color=red:160x90:10", Served::fps);
  await_that("the camera is back", [&] { return served.state()["cameras"][0]["state"] == "live"; });
  let_run(served, 2);
  assert_text(watch(streams[0].second), "red blue");
  const nlohmann::json state = served.state();
  fail_unless(state["outputs"][0]["failures"] == 0 && state["outputs"][1]["failures"] == 1, "%s",
              state["outputs"].dump().c_str());
  fail_unless(state["outputs"][1]["bit-rate"] > 0);
  fail_unless_equals_int(served.stop(SIGTERM), 0);

  const std::set<fs::path> segments = files_in(served.folder / "recordings");
  int recorded = 0;
  for (const fs::path& segment : segments) {
    const int frames = gapless_frames(segment);
    recorded += frames;
    if (segment == *segments.rbegin()) break;
    fail_unless_equals_int(frames, 4 * Served::fps);
    const double heard = static_cast<double>(sound_of(segment, 8000).size()) / 8000;
    fail_unless(std::abs(heard - 4) < 0.05, "%s has %g s of sound", segment.c_str(), heard);
  }
  // The last few were still waiting for their sound.
  fail_unless(segments.size() > 1 && recorded >= state["views"][0]["frames"].get<int>() - 5);
  fail_unless(state["views"][0]["dropped-frames"] == 0);
  for (const char* secret : {"hunter2", "secret", "viewer"})
    fail_unless((told + state.dump() + served.log()).find(secret) == std::string::npos, "%s",
                secret);
}

PLAIN_TEST(serve_recordings, a_kill_loses_under_3_seconds_and_no_file_is_overwritten,
           needs_service()) {
  Served served;
  served.write_show("views: {wide: {record: recordings}}\n");
  // Every name that it could choose in the next minute is taken.
  fs::create_directory(served.folder / "recordings");
  for (std::time_t time = std::time(nullptr), end = time + 60; time < end; ++time) {
    std::ostringstream name;
    name << std::put_time(std::localtime(&time), "recordings/wide-%Y%m%d-%H%M%S.mp4");
    served.folder.write(name.str(), "last week");
  }
  const std::set<fs::path> old = files_in(served.folder / "recordings");
  served.start();
  let_run(served, 4);
  const nlohmann::json listing = served.api.get("/api/files")["files"];
  const auto growing =
      std::ranges::find_if(listing, [](const auto& file) { return file["growing"] == true; });
  fail_unless(growing != listing.end());
  const std::string name = (*growing)["name"];
  served.expect_refusal(409, "being written", "DELETE", "/api/files/" + name);
  const int encoded = frames_encoded(served);
  served.stop(SIGKILL);
  const int lost = encoded - gapless_frames(served.folder / "recordings" / name);
  std::cout << "figure: SIGKILL costs a recording " << 1.0 * lost / Served::fps << " s\n"
            << std::flush;
  fail_unless(lost < 2 * Served::fps);
  for (const fs::path& file : old) assert_text(read_file(file), "last week");
}

PLAIN_TEST(serve_marks, a_mark_keeps_the_last_20_seconds_of_a_view_that_does_not_record,
           needs_service()) {
  Served served;
  served.write_show(
      "views: {close: {size: 64x36, projection: rectilinear, yaw: 50, pitch: -15, fov: 20}}\n");
  served.start();
  let_run(served, 1);
  served.api.call("PATCH", "/api/views/close", {{"yaw", -50}});
  let_run(served, 22);
  const fs::path clip =
      served.folder / "recordings" /
      served.api.call("POST", "/api/marks")["files"][0]["name"].get<std::string>();
  const int frames = gapless_frames(clip);
  fail_unless(frames >= 20 * Served::fps && frames <= 21 * Served::fps + 1, "%d", frames);
  assert_text(Rgb(read_file(clip), 16, 9).hue_at(0.5, 0.5), "red");
  fail_unless(sound_of(clip, 8000).size() > 19.8 * 8000);
}

Obstacle needs_own_mounts() {
  const Finished trial =
      run_program({"unshare", "-rm", "mount", "-t", "tmpfs", "none", fs::temp_directory_path()});
  return trial.status == 0 ? "" : "unshare cannot give a process a small disk of its own";
}

PLAIN_TEST(serve_recordings, a_full_disk_stops_its_recording_and_nothing_else, needs_service(),
           needs_mediamtx(), needs_program("unshare"), needs_own_mounts()) {
  MediaServer server(MediaServer::Also::rtmp);
  server.start_and_wait();
  Served served;
  served.write_show("views:\n  a: {record: small, stream: 'rtmp://" + server.other_address() +
                    "/app/a'}\n  b: {record: large}\n");
  const fs::path small = served.folder / "small";
  fs::create_directory(small);
  served.wrapper.insert(served.wrapper.end(),
                        {"unshare", "-rm", "sh", "-c",
                         R"(mount -t tmpfs -o size=40m none "$0" && exec "$@")", small});
  served.start({"--state", small / "state"});
  for (const char* id : {"a.record", "a.stream", "b.record"}) served.await_output(id, "live");
  let_run(served, 1);
  const fs::path disk = "/proc/" + std::to_string(served.pid()) + "/root" + small.string();
  std::ofstream(disk / "filler") << std::string(41 << 20, 'x');

  served.await_output("a.record", "failed");
  assert_contains(served.api.get("/api/outputs/a.record")["problem"].get<std::string>(),
                  "The disk is full");
  served.expect_refusal(507, "No space", "POST", "/api/views/a/snapshots");
  fail_unless(served.api.call("PATCH", "/api/score", {{"home-score", 1}})["home-score"] == 1);
  let_run(served, 1);
  const nlohmann::json state = served.state();
  assert_contains(state["problems"].dump(), "will not survive a restart");
  fail_unless(state["healthy"] == true && state["disk"]["free-bytes"] < 100000);
  for (const int other : {1, 2})
    fail_unless(state["outputs"][other]["state"] == "live" &&
                state["outputs"][other]["failures"] == 0);
  const std::set<fs::path> kept = files_in(disk);
  fail_unless(kept.size() == 3 && frame_times(*kept.begin()).size() >= Served::fps / 2);

  fs::remove(disk / "filler");
  served.await_output("a.record", "live");
  await_that("the score is saved", [&] { return exists(disk / "state/state.json"); });
}

PLAIN_TEST(serve_recordings, the_ring_gives_any_reader_packets_in_order_and_forgets_the_oldest) {
  std::mt19937 random(18);
  for (int round = 0; round < 50; ++round) {
    output::PacketRing ring(std::chrono::seconds(5), true);
    const std::array<std::int64_t, 2> periods{
        21 * GST_MSECOND, static_cast<std::int64_t>((10 + random() % 90) * GST_MSECOND)};
    std::array<std::int64_t, 2> counts{};
    output::PacketRing::Place place = 0;
    std::int64_t last = 0;
    std::uint64_t frames = 0;
    while (counts[1] * periods[1] < 20 * GST_SECOND) {
      // Either stream may be up to a second ahead.
      const std::int64_t lead = counts[1] * periods[1] - counts[0] * periods[0];
      const bool is_video = std::abs(lead) > GST_SECOND ? lead < 0 : random() % 2 == 0;
      ring.add({gst::adopt(gst_buffer_new()), nullptr, counts[is_video] * periods[is_video],
                is_video, is_video && counts[1] % 10 == 0});
      ++counts[is_video];
      while (const auto packet = random() % 4 != 0 ? ring.read(place, {}) : std::nullopt) {
        fail_unless(packet->time >= std::exchange(last, packet->time) && packet->frame == frames);
        frames += packet->is_video ? 1 : 0;
      }
    }
    const std::vector<output::Packet> all = ring.all_from(0);
    const std::vector<output::Packet> clip =
        ring.all_from(ring.key_frame_before(std::chrono::seconds(3)));
    const std::int64_t length = clip.back().time - clip.front().time;
    fail_unless(frames > 100 && all.back().time - all.front().time <= 5 * GST_SECOND);
    fail_unless(clip.front().is_key_frame && length >= 3 * GST_SECOND &&
                length < 3 * GST_SECOND + 10 * periods[1]);
  }
}

}  // namespace
}  // namespace seamline::test
