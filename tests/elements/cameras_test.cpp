// Cameras that say nothing, and URIs that hold secrets.
#include <gio/gio.h>
#include <sys/stat.h>

#include <atomic>
#include <csignal>
#include <random>

#include "gst/input/location.h"
#include "gst/input/uris.h"
#include "gst/input/wiring.h"
#include "tests/elements/harness.h"
#include "tests/elements/media_server.h"
#include "tests/elements/numbered_clip.h"
#include "tests/elements/playback.h"
#include "tests/elements/stitching.h"

namespace seamline::test {
namespace {

/// A port of the loopback interface that is this test's own, and on which nothing answers.
class SilentPort {
 public:
  explicit SilentPort(GSocketType type)
      : socket_(g_socket_new(G_SOCKET_FAMILY_IPV4, type, G_SOCKET_PROTOCOL_DEFAULT, nullptr)) {
    const auto any = adopt(g_inet_socket_address_new_from_string("127.0.0.1", 0));
    fail_unless(g_socket_bind(socket_.get(), any.get(), type == G_SOCKET_TYPE_DATAGRAM, nullptr));
    port_ = g_inet_socket_address_get_port(
        G_INET_SOCKET_ADDRESS(adopt(g_socket_get_local_address(socket_.get(), nullptr)).get()));
  }

  [[nodiscard]] std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

 private:
  Owned<GSocket> socket_;
  int port_ = 0;
};

void expect_playing_and_then_the_end(Pipeline& pipeline) {
  pipeline.play();
  GstState state = GST_STATE_NULL;
  gst_element_get_state(pipeline.element("s"), &state, nullptr, 20 * GST_SECOND);
  fail_unless_equals_int(state, GST_STATE_PLAYING);
  g_usleep(G_USEC_PER_SEC / 2);
  fail_unless(gst_element_send_event(pipeline.get(), gst_event_new_eos()));
  pipeline.run();
  fail_unless_equals_int(gst_element_get_state(pipeline.get(), &state, nullptr, 20 * GST_SECOND),
                         GST_STATE_CHANGE_SUCCESS);
}

PLAIN_TEST(cameras, one_that_never_sends_holds_up_neither_the_start_nor_the_end, needs_clips(),
           needs_element("srtsrc"), needs_element("udpsrc")) {
  const Scratch scratch;
  const SilentPort port(G_SOCKET_TYPE_DATAGRAM);
  const std::string good =
      write_clip(scratch / "good.mp4", {"-s 320x240 -aspect 4:3 -pix_fmt yuv420p"});
  for (const std::string scheme : {"srt://", "udp://"}) {
    Pipeline alone("stitchsrc name=s ! fakesink");
    set_clip(alone, scheme + port.address());
    expect_playing_and_then_the_end(alone);

    Pipeline beside("stitchsrc name=s ! appsink name=out wait-on-eos=false");
    beside.set("s", "rig-data", two_camera_rig);
    gst::set_uris(beside.element("s"), {good, scheme + port.address()});
    beside.pull();
    expect_playing_and_then_the_end(beside);
  }
}

PLAIN_TEST(cameras, the_command_names_one_that_gave_no_pictures, needs_clips(),
           needs_element("x264enc"), needs_element("udpsrc")) {
  Scratch scratch;
  const SilentPort port(G_SOCKET_TYPE_DATAGRAM);
  const std::string good =
      write_clip(scratch / "good.mp4", {"-s 320x240 -aspect 4:3 -pix_fmt yuv420p"});
  const Finished run = run_program({"seamline", "stitch", "--quiet", "--duration", "1", "--rig",
                                    scratch.write("rig", two_camera_rig), good,
                                    "udp://" + port.address(), "-o", scratch / "out.mkv"});
  assert_contains(run.err, "Camera 1 (udp://" + port.address() + ") gave no frames");
  fail_unless(fs::file_size(scratch / "out.mkv") > 0);
}

PLAIN_TEST(cameras, a_pipe_is_read_and_can_be_left_while_nobody_writes_to_it, needs_clips()) {
  const Scratch scratch;
  const fs::path pipe = scratch / "pipe.ts";
  fail_unless_equals_int(mkfifo(pipe.c_str(), 0600), 0);
  {
    Pipeline waiting("stitchsrc name=s ! fakesink");
    set_clip(waiting, pipe);
    waiting.play();
    g_usleep(G_USEC_PER_SEC / 5);
  }
  const fs::path file =
      write_clip(scratch / "clip.ts", {"-c:v libx264 -pix_fmt yuv420p", "30", 90, 3});
  const Process writer({"cp", file, pipe}, scratch / "log");
  assert_text(difference(read_with_stitchsrc(pipe), read_with_ffmpeg(file)), "");
}

/// Has FFmpeg send 10 frames a second to the command, which is killed after 6 seconds of them.
void expect_stream_to_survive_sigkill(const std::string& format, const std::string& uri,
                                      const std::vector<std::string>& options) {
  Scratch scratch;
  use_software_decoders();
  const fs::path earlier = scratch.write("take.mp4", "an earlier recording");
  std::vector<std::string> send{
      "ffmpeg",        "-y",  "-re", "-f",  "lavfi", "-i", "testsrc2=s=128x64:r=10",
      "-stats_period", "0.1", "-f",  format};
  send.insert(send.end(), options.begin(), options.end());
  send.push_back(uri);
  const Process camera(send, scratch / "camera.log");
  while (camera.output().find("Input #0") == std::string::npos) g_usleep(10000);
  g_usleep(G_USEC_PER_SEC / 2);
  Process command(
      {"seamline", "stitch", "--backend", backend(), "--rig",
       scratch.write("rig.pto", "p f2 w128 h64 v360\ni w128 h64 f4 v360\n"), uri, "-o", earlier},
      scratch / "log");
  while (camera.output().find("time=00:00:06") == std::string::npos) {
    fail_if(command.status().has_value(), "%s", command.output().c_str());
    g_usleep(10000);
  }
  command.send(SIGKILL);
  assert_text(read_file(earlier), "an earlier recording");
  const Finished probe = run_program({"ffprobe", "-v", "error", "-show_entries", "format=duration",
                                      "-of", "csv=p=0", scratch / "take-2.mp4"});
  fail_unless(g_ascii_strtod(probe.out.c_str(), nullptr) >= 4, "%s%s%s", probe.out.c_str(),
              probe.err.c_str(), command.output().c_str());
}

PLAIN_TEST(cameras, a_pipe_or_an_endless_http_stream_is_recorded_as_safely_as_a_camera,
           needs_clips(), needs_element("x264enc"), needs_element("souphttpsrc"),
           needs_element("multipartdemux")) {
  const Scratch scratch;
  const fs::path pipe = scratch / "pipe";
  fail_unless_equals_int(mkfifo(pipe.c_str(), 0600), 0);
  expect_stream_to_survive_sigkill(
      "mpegts", pipe, {"-c:v", "libx264", "-tune", "zerolatency", "-flush_packets", "1"});
  const std::string address = SilentPort(G_SOCKET_TYPE_STREAM).address();
  expect_stream_to_survive_sigkill(
      "mpjpeg", "http://" + address,
      {"-listen", "1", "-content_type", "multipart/x-mixed-replace;boundary=ffmpeg"});
}

PLAIN_TEST(cameras, a_missing_demuxer_is_named, needs_clips()) {
  Scratch scratch;
  const fs::path file = write_clip(scratch / "stream.mjpg", {"-f mpjpeg"});
  g_setenv("GST_PLUGIN_FEATURE_RANK", "multipartdemux:NONE", TRUE);
  const Finished run = run_program({"seamline", "stitch", "--rig", scratch.write("rig", clip_rig),
                                    file, "-o", scratch / "out.png"});
  assert_contains(run.err, "GStreamer has no demuxer for multipart/x-mixed-replace");
}

PLAIN_TEST(cameras, latency_governs_the_demuxer_and_a_uri_keeps_its_own, needs_clips(),
           needs_element("srtsrc")) {
  const Scratch scratch;
  const SilentPort port(G_SOCKET_TYPE_DATAGRAM);
  Pipeline pipeline("stitchsrc name=s latency=30 ! appsink name=out");
  pipeline.set("s", "rig-data", two_camera_rig);
  gst::set_uris(pipeline.element("s"),
                {write_clip(scratch / "clip.ts", {"-s 320x240 -aspect 4:3", "30", 300}),
                 "srt://" + port.address() + "?latency=2000"});
  static std::atomic<int> of_source = -1;
  const auto set_up = +[](GstElement*, GstElement* source) {
    int latency = 0;
    if (gst::factory_name(source) != "srtsrc") return;
    g_object_get(source, "latency", &latency, nullptr);
    of_source = latency;
  };
  g_signal_connect(pipeline.element("s"), "source-setup", G_CALLBACK(set_up), nullptr);
  pipeline.pull();
  assert_text(pipeline.property("tsdemux0", "latency"), "30");
  while (of_source < 0) pipeline.pull();
  fail_unless_equals_int(of_source, 2000);
}

PLAIN_TEST(secrets, a_label_is_the_scheme_host_and_port_or_less) {
  for (const auto& [uri, label] :
       {std::pair("rtsp://admin:secret@cam:554/live", "rtsp://cam:554"),
        {"RTSP://cam:554/user=admin&password=secret", "rtsp://cam:554"},
        {"rtsp://cam:554?passphrase=secret", "rtsp://cam:554"},
        {"rtsp://[::1]:554/secret", "rtsp://[::1]:554"},
        {"rtsp://127.0.0.1:8554/user=admin&password=P@ssw0rd99&channel=1", "rtsp://127.0.0.1:8554"},
        {"http://127.0.0.1:8080/v.mp4?pwd=Admin@12345", "http://127.0.0.1:8080"},
        {"rtsp://admin:12/34@cam:554", "rtsp://"},
        {"rtsp://admin:se/c@r et@cam:554", "rtsp://"},
        {"rtsp://cam&password=secret", "rtsp://"},
        {"rtsp:/admin:secret@cam", "rtsp:"},
        {"rtsp//admin:secret@cam/live", "a malformed URI"},
        {" rtsp://admin:secret@cam/live", "a malformed URI"},
        {"admin:secret@cam/live", "a malformed URI"},
        {"cam/live?key=secret", "a malformed URI"},
        {"/films/take@2 12.30.mp4", "/films/take@2 12.30.mp4"},
        {"file:///films/take%201.mp4#t=0", "/films/take 1.mp4"}}) {
    assert_text(gst::Location(uri).label(), label);
  }
}

PLAIN_TEST(secrets, no_password_reaches_a_label_whatever_it_holds) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same on every run.
  const std::string marks = "@/:?#&=% \"'[];";
  for (int i = 0; i < 5000; ++i) {
    std::string password;
    for (int part = 0; part < 4; ++part) {
      password += random() % 2 == 0 ? "77" : "zz";
      if (random() % 3 > 0) password += marks[random() % marks.size()];
    }
    for (const std::string& uri :
         {"rtsp://zz:" + password + "@cam:554/live", "rtsp://cam:554/user=zz&password=" + password,
          ("rtsp://zz:" + password).append("@cam?key=").append(password)}) {
      const std::string label = gst::Location(uri).label();
      fail_unless(label.find_first_of("7z") == std::string::npos, "%s gave %s", uri.c_str(),
                  label.c_str());
    }
  }
}

PLAIN_TEST(secrets, no_message_holds_one, needs_element("rtspsrc"), needs_element("souphttpsrc")) {
  const SilentPort port(G_SOCKET_TYPE_STREAM);
  const std::string host = port.address();
  for (const std::string& uri : {"rtsp://" + host + "/user=keeper&password=P@ssw0rd99&channel=1",
                                 "http://" + host + "/v.mp4?pwd=keeper@ssw0rd99",
                                 "http://keeper:ssw0rd99@" + host + "/v.mp4",
                                 "rtsp//keeper:ssw0rd99@" + host, "keeper:ssw0rd99@" + host}) {
    Pipeline pipeline("stitchsrc name=s ! fakesink");
    set_clip(pipeline, uri);
    gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
    std::string said;
    while (said.find("Camera") == std::string::npos) {
      const auto message =
          adopt(gst_bus_timed_pop(GST_ELEMENT_BUS(pipeline.get()), 30 * GST_SECOND));
      fail_unless(message != nullptr, "%s", uri.c_str());
      said += gst::take_string(gst_info_strdup_printf("%" GST_PTR_FORMAT, message.get()));
      GError* error = nullptr;
      if (message->type == GST_MESSAGE_ERROR)
        gst_message_parse_error(message.get(), &error, nullptr);
      if (message->type == GST_MESSAGE_WARNING)
        gst_message_parse_warning(message.get(), &error, nullptr);
      if (error != nullptr) said += adopt(error)->message;
    }
    fail_unless(
        said.find("keeper") == std::string::npos && said.find("ssw0rd") == std::string::npos,
        "%.2000s", said.c_str());
  }
}

}  // namespace
}  // namespace seamline::test
