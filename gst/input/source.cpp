#include "gst/input/source.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "gst/input/unplayable.h"
#include "gst/input/video_tracks.h"
#include "gst/input/wiring.h"
#include "seamline/error.h"
#include "seamline_config.h"

namespace seamline::gst {
namespace {

[[noreturn]] void throw_errno() {
  throw Error(Error::Kind::file, std::generic_category().message(errno));
}

/// filesrc cannot be stopped while it waits for a pipe's writer, or for its data.
Owned<GstElement> make_pipe_source(const std::filesystem::path& path) {
  auto source = make_element("fdsrc", "source");
  const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) throw_errno();
  g_object_set(source.get(), "fd", descriptor, nullptr);
  g_object_set_data_full(G_OBJECT(source.get()), "seamline-descriptor", GINT_TO_POINTER(descriptor),
                         [](gpointer held) { close(GPOINTER_TO_INT(held)); });
  return source;
}

Owned<GstElement> make_file_source(const std::filesystem::path& path) {
  std::error_code unknown;
  if (is_other(path, unknown)) return make_pipe_source(path);
  if (file_size(path, unknown) == 0) throw Error(Error::Kind::file, "It is empty");
  if (access(path.c_str(), R_OK) != 0) throw_errno();
  refuse_unplayable_picture(path);
  auto source = make_element("filesrc", "source");
  g_object_set(source.get(), "location", path.c_str(), nullptr);
  return source;
}

}  // namespace

Owned<GstElement> make_source(const Location& location, unsigned latency_ms) {
  if (location.scheme() == "file")
    return make_file_source(
        stored_track({location.local_path(), location.track().value_or(1)}).file);
  GstElement* made =
      gst_element_make_from_uri(GST_URI_SRC, location.uri().c_str(), "source", nullptr);
  if (made == nullptr) throw Error(Error::Kind::file, "Its URI is malformed");
  auto source = adopt(GST_ELEMENT(gst_object_ref_sink(made)));

  // An RTSP query is for the camera. Those of SRT and RTP are for the source.
  if (location.scheme().starts_with("rtsp") || !location.sets("latency")) {
    set_if_present(made, "latency", std::to_string(latency_ms));
  }
  // A key frame of 4K video comes in one burst, which overflows the usual socket buffer.
  const std::string socket_bytes = std::to_string(8 << 20);
  set_if_present(made, "udp-buffer-size", socket_bytes);
  if (location.scheme() == "udp" && !location.sets("buffer-size"))
    set_if_present(made, "buffer-size", socket_bytes);
  // By default, an attempt on a camera that is switched off takes 20 s.
  set_if_present(made, "tcp-timeout", std::to_string(5 * G_USEC_PER_SEC));
  // MediaMTX waits a second for each stream when the name starts with "GStreamer".
  set_if_present(made, "user-agent", "Seamline/" SEAMLINE_VERSION " (GStreamer)");
  return source;
}

}  // namespace seamline::gst
