// A live-streaming app. It points a virtual camera into a rig of network cameras, publishes the
// view over SRT or RTMP, and prints each camera's health. It needs Seamline installed:
//
//     g++ -std=c++20 live.cpp -o live $(pkg-config --cflags --libs gstreamer-controller-1.0)
//     ./live RIG CAMERA... DESTINATION
#include <glib-unix.h>
#include <gst/controller/controller.h>
#include <gst/gst.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>

namespace {

constexpr const char* bad_destination =
    "The destination must be like srt://HOST:PORT or rtmp://HOST/APP/KEY";

struct App {
  GstElement* pipeline = nullptr;
  GstElement* stitch = nullptr;
  GstElement* sink = nullptr;
  const char* destination = nullptr;
  GstControlSource* pan = gst_interpolation_control_source_new();
  int turns = 0;  ///< Of the pan, that are planned.
  GMainLoop* loop = g_main_loop_new(nullptr, FALSE);
  int status = 0;

  ~App() {
    if (pipeline != nullptr) gst_element_set_state(pipeline, GST_STATE_NULL);
    for (GstElement** each : {&sink, &stitch, &pipeline}) gst_clear_object(each);
    gst_object_unref(pan);
    g_main_loop_unref(loop);
  }
};

/// Only for descriptions that hold none of the user's text.
GstElement* parse(const std::string& description) {
  g_autoptr(GError) error = nullptr;
  GstElement* pipeline =
      gst_parse_launch_full(description.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (pipeline == nullptr) throw std::runtime_error(error->message);
  return GST_ELEMENT(gst_object_ref_sink(pipeline));
}

bool is_installed(const std::string& element) {
  g_autoptr(GstElementFactory) factory = gst_element_factory_find(element.c_str());
  return factory != nullptr;
}

/// Caps, the best H.264 encoder that works, and its parser. The command says which, or why none.
std::string video_branch(int width, int height) {
  const std::string size = std::to_string(width) + 'x' + std::to_string(height);
  std::array<const char*, 8> command{"seamline", "encoder", "--live",    "--bitrate",
                                     "6M",       "--size",  size.c_str()};
  g_autofree char* elements = nullptr;
  g_autoptr(GError) error = nullptr;
  int status = 0;
  if (!g_spawn_sync(nullptr, const_cast<char**>(command.data()), nullptr, G_SPAWN_SEARCH_PATH,
                    nullptr, nullptr, &elements, nullptr, &status, &error)) {
    throw std::runtime_error(error->message);
  }
  if (status != 0) throw std::runtime_error("There is no encoder for the stream");
  return g_strchomp(elements);
}

std::string audio_branch() {
  for (const std::string encoder : {"avenc_aac", "fdkaacenc", "voaacenc"}) {
    if (is_installed(encoder))
      return " s.audio ! queue ! " + encoder + " ! aacparse ! queue ! mux.";
  }
  g_printerr("There will be no audio: GStreamer has no AAC encoder.\n");
  return "";
}

std::string muxer_and_sink(const std::string& uri) {
  // A sink that finds no port in its URI would publish to a default of its own.
  g_autoptr(GstUri) parts = gst_uri_from_string(uri.c_str());
  const bool valid = parts != nullptr && gst_uri_get_port(parts) <= 65535;
  // A muxer announces only the streams that come within its latency, and a server reads no later
  // announcement. With sync=false the sink does not turn that latency into delay.
  const std::string mux = " name=mux latency=" + std::to_string(2 * GST_SECOND);
  const std::string sink = " name=sink sync=false";
  if (valid && uri.starts_with("srt://") && gst_uri_get_port(parts) != GST_URI_NO_PORT) {
    return "mpegtsmux alignment=7" + mux + " ! srtsink wait-for-connection=false" + sink;
  }
  if (valid && (uri.starts_with("rtmp://") || uri.starts_with("rtmps://"))) {
    return "flvmux streamable=true" + mux + " ! rtmp2sink" + sink;
  }
  throw std::runtime_error(bad_destination);
}

/// The view turns round every 10 seconds, 30 degrees from the middle. This keeps the next turns
/// planned. A GstLFOControlSource would need no plan, but swings by at most 1.
gboolean plan_pan(gpointer data) {
  App& app = *static_cast<App*>(data);
  const auto time_of = [](int turn) { return (5 + 10 * turn) * GST_SECOND; };
  auto* points = GST_TIMED_VALUE_CONTROL_SOURCE(app.pan);
  gint64 now = 0;
  gst_element_query_position(app.stitch, GST_FORMAT_TIME, &now);
  for (; time_of(app.turns) < now + 30 * GST_SECOND; ++app.turns) {
    gst_timed_value_control_source_set(points, time_of(app.turns), app.turns % 2 == 0 ? 30 : -30);
    if (app.turns >= 10) gst_timed_value_control_source_unset(points, time_of(app.turns - 10));
  }
  return G_SOURCE_CONTINUE;
}

void build(App& app, const char* rig, std::span<char*> cameras, int width, int height) {
  if (!is_installed("stitchsrc")) throw std::runtime_error("GStreamer does not find Seamline");
  const std::string ending = muxer_and_sink(app.destination);
  app.pipeline = parse("stitchsrc name=s is-live=true s.src ! " + video_branch(width, height) +
                       " ! queue ! " + ending + audio_branch());
  app.stitch = gst_bin_get_by_name(GST_BIN(app.pipeline), "stitch");
  app.sink = gst_bin_get_by_name(GST_BIN(app.pipeline), "sink");

  g_auto(GValue) uris = G_VALUE_INIT;
  gst_value_array_init(&uris, cameras.size());
  for (const char* camera : cameras) {
    GValue uri = G_VALUE_INIT;
    g_value_set_string(g_value_init(&uri, G_TYPE_STRING), camera);
    gst_value_array_append_and_take_value(&uris, &uri);
  }
  g_object_set_property(G_OBJECT(GST_OBJECT_PARENT(app.stitch)), "uris", &uris);
  g_object_set(app.stitch, "rig", rig, "fov", 70.0, nullptr);
  gst_util_set_object_arg(G_OBJECT(app.stitch), "projection", "rectilinear");
  g_autoptr(GString) uri = g_string_new(app.destination);
  g_string_replace(uri, "#", "%23", 0);  // SRT's stream IDs often start with one.
  if (!gst_uri_handler_set_uri(GST_URI_HANDLER(app.sink), uri->str, nullptr)) {
    throw std::runtime_error(bad_destination);
  }

  // The stitcher asks a control source for its value at each frame's own time.
  g_object_set(app.pan, "mode", GST_INTERPOLATION_MODE_CUBIC_MONOTONIC, nullptr);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(app.pan), 0, 0);
  plan_pan(&app);
  GstObject* stitch = GST_OBJECT(app.stitch);
  gst_object_add_control_binding(stitch,
                                 gst_direct_control_binding_new_absolute(stitch, "yaw", app.pan));
}

/// A line of "YAW PITCH FOV" ends the panning, and points the view.
gboolean steer(GIOChannel* input, GIOCondition /*condition*/, gpointer data) {
  GstElement* stitch = static_cast<App*>(data)->stitch;
  g_autofree char* line = nullptr;
  if (g_io_channel_read_line(input, &line, nullptr, nullptr, nullptr) != G_IO_STATUS_NORMAL) {
    return G_SOURCE_REMOVE;
  }
  double yaw = 0, pitch = 0, fov = 0;
  char more = 0;
  if (std::sscanf(line, "%lf %lf %lf %c", &yaw, &pitch, &fov, &more) == 3 && ABS(yaw) <= 360 &&
      ABS(pitch) <= 90 && fov >= 1 && fov <= 170) {
    gst_object_set_control_binding_disabled(GST_OBJECT(stitch), "yaw", TRUE);
    g_object_set(stitch, "yaw", yaw, "pitch", pitch, "fov", fov, nullptr);
  } else {
    g_printerr("Type a yaw (-360 to 360), a pitch (-90 to 90) and a fov (1 to 170).\n");
  }
  return G_SOURCE_CONTINUE;
}

gboolean print_health(gpointer data) {
  g_autoptr(GstStructure) stats = nullptr;
  double yaw = 0;
  g_object_get(static_cast<App*>(data)->stitch, "stats", &stats, "yaw", &yaw, nullptr);
  const auto count = [](const GstStructure* from, const char* name) -> unsigned long long {
    return g_value_get_uint64(gst_structure_get_value(from, name));
  };
  g_print("frame %llu, yaw %.0f", count(stats, "frames"), yaw);
  const GValue* cameras = gst_structure_get_value(stats, "cameras");
  for (guint i = 0; i < gst_value_array_get_size(cameras); ++i) {
    const GstStructure* camera = gst_value_get_structure(gst_value_array_get_value(cameras, i));
    g_print(" | camera %u %s, skew %.0f ms, %llu repeated, %llu dropped", i,
            gst_structure_get_string(camera, "state"),
            g_value_get_int64(gst_structure_get_value(camera, "skew")) / 1e6,
            count(camera, "repeated"), count(camera, "dropped"));
  }
  g_print("\n");
  return G_SOURCE_CONTINUE;
}

/// Sinks and servers may quote the destination, any word of which may be a password or a key.
std::string without_secrets(std::string text, const char* destination) {
  g_autofree char* decoded = g_uri_unescape_string(destination, nullptr);
  g_autofree char* both = g_strjoin("/", destination, decoded, nullptr);
  g_auto(GStrv) words = g_strsplit_set(both, "/?&=:@,#", -1);
  std::span all(words, g_strv_length(words));
  std::ranges::sort(all, std::greater(), [](const char* word) {
    return std::strlen(word);
  });  // A word may hold a shorter one.
  for (const std::string word : all) {
    for (std::size_t at = 0; !word.empty() && (at = text.find(word, at)) != std::string::npos;) {
      // Hiding a short word inside others would leave nothing to read.
      const bool inside =
          (at > 0 && g_ascii_isalnum(text[at - 1])) || g_ascii_isalnum(text[at + word.size()]);
      const bool hide = word.size() >= 4 || !inside;
      if (hide) text.replace(at, word.size(), "***");
      at += hide ? 3 : 1;
    }
  }
  return text;
}

gboolean take_message(GstBus* /*bus*/, GstMessage* message, gpointer data) {
  App& app = *static_cast<App*>(data);
  if (message->type == GST_MESSAGE_LATENCY) gst_bin_recalculate_latency(GST_BIN(app.pipeline));
  const bool fatal = message->type == GST_MESSAGE_ERROR;
  if (!fatal && message->type != GST_MESSAGE_WARNING) return G_SOURCE_CONTINUE;

  g_autoptr(GError) error = nullptr;
  g_autofree char* details = nullptr;
  (fatal ? gst_message_parse_error : gst_message_parse_warning)(message, &error, &details);
  std::string text = error->message;  // stitchsrc keeps the cameras' passwords out of its own.
  if (message->src == GST_OBJECT(app.sink)) {
    if (const char* reason = details != nullptr ? g_strrstr(details, "\n") : nullptr)
      text += reason;
    text = "Cannot publish: " + without_secrets(text, app.destination);
  }
  g_printerr("%s: %s\n", fatal ? "Error" : "Warning", text.c_str());
  if (fatal) {
    app.status = 1;
    g_main_loop_quit(app.loop);
  }
  return G_SOURCE_CONTINUE;
}

gboolean quit(gpointer data) {
  g_main_loop_quit(static_cast<App*>(data)->loop);
  return G_SOURCE_REMOVE;
}

}  // namespace

int main(int argc, char** argv) try {
  std::span<char*> arguments(argv + 1, argc - 1);
  int width = 1920, height = 1080;
  if (arguments.size() > 1 && g_str_equal(arguments[0], "--size")) {
    if (std::sscanf(arguments[1], "%5dx%5d", &width, &height) != 2) width = 0;
    arguments = arguments.subspan(2);
  }
  if (arguments.size() < 3 || arguments[0][0] == '-' || gst_uri_is_valid(arguments[0])) {
    g_printerr("usage: %s [--size WxH] RIG CAMERA... srt://...|rtmp://...\n", argv[0]);
    return 2;
  }
  if (MIN(width, height) < 16 || MAX(width, height) > 4096 || width % 2 != 0 || height % 2 != 0) {
    throw std::runtime_error("--size takes two even numbers from 16 to 4096, such as 1280x720");
  }

  gst_init(nullptr, nullptr);
  App app{.destination = arguments.back()};
  g_unix_signal_add(SIGINT, quit, &app);
  g_unix_signal_add(SIGTERM, quit, &app);
  build(app, arguments[0], arguments.subspan(1, arguments.size() - 2), width, height);

  std::signal(SIGTTIN, SIG_IGN);  // In the background, reading the terminal would stop the stream.
  g_autoptr(GIOChannel) input = g_io_channel_unix_new(STDIN_FILENO);
  g_io_add_watch(input, GIOCondition(G_IO_IN | G_IO_HUP), steer, &app);
  g_timeout_add(1000, print_health, &app);
  g_timeout_add(1000, plan_pan, &app);
  gst_bus_add_watch(GST_ELEMENT_BUS(app.pipeline), take_message, &app);
  g_print("Type YAW PITCH FOV to point the view, such as 20 -5 50. Ctrl-C ends the stream.\n");
  gst_element_set_state(app.pipeline, GST_STATE_PLAYING);
  g_main_loop_run(app.loop);
  return app.status;
} catch (const std::exception& error) {
  g_printerr("Error: %s\n", error.what());
  return 1;
}
