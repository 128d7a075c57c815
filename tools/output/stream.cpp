#include "tools/output/stream.h"

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "core/runtime/arguments.h"
#include "gst/input/wiring.h"
#include "tools/output/elements.h"
#include "tools/output/packet_pipeline.h"

namespace seamline::output {
namespace {

struct Protocol {
  std::string_view schemes;  ///< Between spaces.
  std::string_view codecs;
  const char* muxer;  ///< Null if the sink takes each stream by itself.
  const char* sink;
  const char* package;  ///< Debian's, which has the sink.
};

constexpr std::array<Protocol, 3> protocols{{
    {" rtmp rtmps ", " h264 ", "flvmux streamable=true", "rtmp2sink", "gstreamer1.0-plugins-bad"},
    {" srt ", " h264 h265 ", "mpegtsmux alignment=7", "srtsink", "gstreamer1.0-plugins-bad"},
    {" rtsp rtsps rtspt ", " h264 h265 ", nullptr, "rtspclientsink", "gstreamer1.0-rtsp"},
}};

/// Each sink holds its input up until the server has taken the stream.
constexpr std::int64_t proof_of_connection = GST_SECOND / 2;
constexpr std::int64_t longest_stream_backlog = 4 * GST_SECOND;
constexpr std::chrono::seconds server_patience{8};

const Protocol& protocol_of(const gst::Location& server) {
  for (const Protocol& protocol : protocols) {
    if (protocol.schemes.find(' ' + server.scheme() + ' ') != std::string_view::npos)
      return protocol;
  }
  refuse("A stream's address starts with rtmp://, rtmps://, srt://, rtsp:// or rtsps://");
}

gst::Owned<GstElement> make_stream_sink(const gst::Location& server) {
  const Protocol& protocol = protocol_of(server);
  if (!gst::adopt(gst_element_factory_find(protocol.sink)))
    refuse(std::string("GStreamer has no ") + protocol.sink + ", which is in " + protocol.package);
  auto sink = gst::make_element(protocol.sink);
  // RTSP over UDP would not notice a server that has gone.
  for (const auto& [name, value] : {std::pair("sync", "false"),
                                    {"async", "false"},
                                    {"auto-reconnect", "false"},
                                    {"protocols", "tcp"},
                                    {"tcp-timeout", "5000000"}})
    gst::set_if_present(sink.get(), name, value);
  if (protocol.muxer == nullptr) g_object_set(sink.get(), "latency", 0U, nullptr);
  // Only some versions of rtmp2sink notice that the application or the key is missing.
  const bool is_rtmp = server.scheme().starts_with("rtmp");
  if ((is_rtmp && std::ranges::count(server.uri(), '/') < 4) ||
      !gst_uri_handler_set_uri(GST_URI_HANDLER(sink.get()), server.uri().c_str(), nullptr)) {
    refuse("The address of the stream to " + server.label() + " is malformed" +
           (is_rtmp ? ": it must be like rtmp://host/app/key" : ""));
  }
  return sink;
}

void add_stream_elements(PacketPipeline& pipeline, const gst::Location& server,
                         const Packet& key_frame) {
  const auto sink = make_stream_sink(server);
  gst_bin_add(pipeline.bin(), sink.get());
  GstElement* joint = sink.get();
  if (const char* muxer = protocol_of(server).muxer) {
    joint = add_described(pipeline.bin(), muxer);
    gst_element_link(joint, sink.get());
  }
  // A viewer who joins late needs the parameter sets again.
  const bool is_h264 = gst::media_type(key_frame.caps.get()) == "video/x-h264";
  GstElement* parser = add_described(
      pipeline.bin(), is_h264 ? "h264parse config-interval=-1" : "h265parse config-interval=-1");
  gst_element_link_many(pipeline.video(), parser, joint, nullptr);
  if (pipeline.sound() != nullptr)
    gst_element_link_many(pipeline.sound(), add_described(pipeline.bin(), "aacparse"), joint,
                          nullptr);
}

std::string stream_failure(GstMessage* message, const gst::Location& server, bool was_live) {
  GError* parsed = nullptr;
  gst_message_parse_error(message, &parsed, nullptr);
  const auto error = gst::adopt(parsed);
  if (g_error_matches(parsed, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED))
    return "The server refuses the stream key or the password";
  std::string reason = error->message;
  if (reason.ends_with('.')) reason.pop_back();
  // The sinks' general words would tell the operator nothing more.
  const bool is_vague = reason.starts_with("Could not") || reason.starts_with("Failed to write");
  return (was_live ? "The connection to the server is lost"
                   : "The server cannot be reached, or does not take the stream") +
         (is_vague || server.is_revealed_by(reason) ? "" : " (" + reason + ")");
}

}  // namespace

void check_stream(const gst::Location& server) {
  make_stream_sink(server);
  if (server.label().ends_with("://") && server.scheme() != "srt")
    refuse("A stream's address needs a host, and %40 for any @ after the host");
}

std::string_view stream_codecs(const gst::Location& server) { return protocol_of(server).codecs; }

void send_stream(const gst::Location& server, LiveOutput::Attempt& attempt) {
  using Clock = std::chrono::steady_clock;
  // A sink may take long to take leave of a server that has frozen.
  const auto hang_up = [](PacketPipeline* old) { std::thread([old] { delete old; }).detach(); };
  std::unique_ptr<PacketPipeline, decltype(hang_up)> pipeline;
  std::int64_t taken = 0;
  bool is_congested = false;
  Clock::time_point moved_at;
  while (attempt.is_wanted()) {
    const auto packet = attempt.next();
    if (packet && !pipeline) {
      pipeline.reset(new PacketPipeline(*packet, attempt.has_sound()));
      add_stream_elements(*pipeline, server, *packet);
      pipeline->start();
    }
    if (!pipeline) continue;
    if (std::exchange(taken, pipeline->taken()) != taken || taken == pipeline->pushed())
      moved_at = Clock::now();
    const bool is_live = taken >= proof_of_connection;
    if (const auto error = pipeline->error())
      throw std::runtime_error(stream_failure(error.get(), server, is_live));
    if (Clock::now() - moved_at > server_patience)
      throw std::runtime_error(is_live ? "The server has stopped taking the stream"
                                       : "The server does not answer");
    if (!packet) continue;
    // Whole runs of frames are dropped, and then whole runs are sent.
    is_congested = pipeline->pushed() - taken > longest_stream_backlog / (is_congested ? 2 : 1);
    if (is_congested) {
      attempt.drop(*packet);
      continue;
    }
    pipeline->push(*packet);
    if (is_live) attempt.count(*packet);
  }
}

}  // namespace seamline::output
