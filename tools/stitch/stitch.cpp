#include "tools/stitch/stitch.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <future>
#include <iostream>

#include "core/runtime/arguments.h"
#include "core/runtime/atomic_file.h"
#include "core/stitch/view/panorama_model.h"
#include "gst/input/location.h"
#include "gst/input/uris.h"
#include "seamline/stitcher.h"
#include "tools/output/recorder.h"
#include "tools/output/video_encoder.h"
#include "tools/plugin.h"
#include "tools/properties.h"
#include "tools/stitch/fatal_errors.h"
#include "tools/stitch/inputs.h"
#include "tools/stitch/signals.h"

namespace seamline::stitch {
namespace {

using commands::assign_property;
using commands::property_text;
using output::even_side;
using output::Recorder;

/// How long live cameras may take to give the first frame.
constexpr int patience_seconds = 30;

struct StopAndUnref {
  void operator()(GstElement* pipeline) const {
    gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_object_unref(pipeline);
  }
};

void check_cameras(const Options& options, const Rig& rig) {
  check_outputs({options.output}, {options.rig});
  if (options.add_cameras) return;
  const int inputs = rig.input_count();
  if (std::ssize(options.cameras) != inputs) {
    refuse("The rig has " + std::to_string(inputs) + " input(s), and " +
           std::to_string(options.cameras.size()) + " were given");
  }
  if (options.audio_camera >= inputs) {
    refuse("--audio-camera is " + std::to_string(options.audio_camera) +
           ", and the last camera is " + std::to_string(inputs - 1));
  }
  check_outputs({options.output}, local_files(options.cameras));
}

bool is_live(const Options& options) {
  return options.add_cameras || !std::ranges::all_of(options.cameras, [](const std::string& name) {
           return gst::Location(name).is_recording();
         });
}

/// Returns the stitchmask.
GstElement* add_source(GstBin* pipeline, const Options& options) {
  if (options.add_cameras) return options.add_cameras(pipeline);
  GstElement* source = output::add_described(pipeline, "stitchsrc");
  g_object_set(source, "audio-camera", options.audio_camera, nullptr);
  gst::set_uris(source, options.cameras);
  return gst::adopt(gst_bin_get_by_name(GST_BIN(source), "stitch")).get();
}

/// Returns those that are for the encoder.
std::vector<std::string> set_properties(GstElement* stitch, const Options& options) {
  // A late camera gets as much time as leaves each frame on disk within 2 s.
  g_object_set(stitch, "rig", options.rig.c_str(), "latency", GST_SECOND / 2, nullptr);
  constexpr std::string_view prefix = "encoder::";
  std::vector<std::string> for_encoder;
  for (const std::string& assignment : options.properties) {
    if (assignment.starts_with("rig")) refuse("The rig is set with --rig");
    if (assignment.starts_with(prefix)) {
      for_encoder.push_back(assignment.substr(prefix.size()));
    } else {
      assign_property(stitch, assignment);
    }
  }
  return for_encoder;
}

Framing framing_of(GstElement* stitch) {
  Framing framing{.projection = property_text(stitch, "projection")};
  g_object_get(stitch, "crop", &framing.crop, "yaw", &framing.look.yaw, "pitch",
               &framing.look.pitch, "roll", &framing.look.roll, "fov", &framing.look.fov, nullptr);
  return framing;
}

Size choose_size(const std::string& text, Size natural, bool even) {
  if (text.empty()) return natural;
  Size size{};
  const char* const end = text.data() + text.size();
  const char* rest = std::from_chars(text.data(), end, size.width).ptr;
  if (rest == end) {
    size.height = even_side(std::min(1.0 * size.width * natural.height / natural.width + 1, 1e9));
  } else if (*rest == 'x' || *rest == 'X') {
    rest = std::from_chars(rest + 1, end, size.height).ptr;
  }
  if (rest != end || size.width < 1 || size.height < 1) {
    refuse("--size must be like 3840x1920 or 3840, not '" + text + "'");
  }
  check_size(size.width, size.height, "The panorama");
  if (even && (size.width % 2 != 0 || size.height % 2 != 0)) {
    refuse("A video's sides must be even, as in --size " +
           size_text(even_side(size.width), even_side(size.height)));
  }
  return size;
}

/// Seconds that the panorama will last, or 0 if that is not known.
double expected_seconds(GstElement* stitch, const Options& options) {
  gint64 length = 0;
  gst_element_query_duration(stitch, GST_FORMAT_TIME, &length);
  if (length <= 0) return options.seconds;
  return options.seconds > 0 ? std::min(options.seconds, 1e-9 * length) : 1e-9 * length;
}

/// Passes on what is on the bus, or comes within a moment.
void read_bus(GstElement* pipeline, Recorder& recorder, const CameraWatch& cameras,
              Console& console) {
  GstBus* bus = GST_ELEMENT_BUS(pipeline);
  for (auto message = gst::adopt(gst_bus_timed_pop(bus, 20 * GST_MSECOND)); message;
       message = gst::adopt(gst_bus_pop(bus))) {
    recorder.see(message.get());
    cameras.see(message.get(), console);
    if (const auto note = output::encoder_note(message.get())) console.note(*note);
    if (message->type == GST_MESSAGE_LATENCY) gst_bin_recalculate_latency(GST_BIN(pipeline));
    if (message->type == GST_MESSAGE_WARNING) {
      GError* warning = nullptr;
      gst_message_parse_warning(message.get(), &warning, nullptr);
      console.warn(gst::adopt(warning)->message);
    }
  }
}

/// Runs to the end of the recording. Returns the signal that came before that, or 0.
int follow(GstElement* pipeline, GstElement* stitch, Recorder& recorder, const Options& options,
           const CameraWatch& cameras, Console& console) {
  const bool started =
      gst_element_set_state(pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
  const gint64 deadline =
      is_live(options) ? g_get_monotonic_time() + patience_seconds * G_USEC_PER_SEC : G_MAXINT64;
  int signal = 0;
  for (bool over = false; !over;) {
    over = recorder.is_over();
    read_bus(pipeline, recorder, cameras, console);
    if (!started) recorder.fail("The pipeline does not start");
    if (const char* error = fatal_error()) recorder.fail(error);
    if (recorder.frames() == 0) {
      if (g_get_monotonic_time() > deadline) {
        recorder.fail("No camera has given a frame in " + std::to_string(patience_seconds) +
                      " seconds");
      }
    } else if (signal == 0 && !over && caught_signal() != 0) {
      signal = caught_signal();
      console.note("Interrupted: finishing the file");
      recorder.end();
    } else if (signal == 0) {
      console.progress(recorder.seconds(), expected_seconds(stitch, options));
    }
  }
  console.erase_bar();
  return signal;
}

/// Stops the pipeline, or the whole program if a thread is stuck, as in a read that never returns.
void stop_or_exit(GstElement* pipeline, const std::function<void()>& exit_at_once) {
  if (fatal_error() != nullptr) exit_at_once();
  const auto stopped =
      std::async(std::launch::async, gst_element_set_state, pipeline, GST_STATE_NULL);
  if (stopped.wait_for(std::chrono::seconds(2)) == std::future_status::timeout) exit_at_once();
}

/// Such as "3840x1920, 1:30.0, sound, 360 metadata".
std::string summary_of(const Recorder& recorder, const output::Destination& destination,
                       Size size) {
  std::string summary = size_text(size.width, size.height);
  if (destination.container->is_video()) {
    summary += ", " + time_text(recorder.seconds());
    summary += recorder.has_sound() ? ", sound" : ", no sound";
  }
  if (!destination.sphere) return summary + ", flat";
  return summary + (destination.container->mark_as_sphere != nullptr
                        ? ", 360 metadata"
                        : ", no 360 metadata in this format");
}

}  // namespace

int run(const Options& options) {
  exit_on_signal();
  catch_fatal_errors();
  commands::load_plugin();
  Console console(options.quiet);
  const Rig rig = read_rig(options.rig);
  const output::Container& container = output::container_of(options.output);
  check_cameras(options, rig);
  const bool live = is_live(options);

  // The streams' threads use these two, so the pipeline stops first.
  CameraWatch cameras;
  std::optional<Recorder> recorder;
  const std::unique_ptr<GstElement, StopAndUnref> pipeline(
      GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr))));
  GstElement* stitch = add_source(GST_BIN(pipeline.get()), options);
  cameras.watch(stitch, options.cameras);
  const auto is_unrepeatable = [&] { return cameras.has_unrepeatable_input(); };
  output::EncoderSettings encoding{.codecs = std::string(container.codecs),
                                   .container = std::string(container.extension),
                                   .wanted = options.encoder,
                                   .fps = output::parse_fps(options.fps),
                                   .quality = options.quality,
                                   .kilobits = output::parse_kilobits(options.bitrate),
                                   .properties = set_properties(stitch, options),
                                   .live = live,
                                   .turns_out_live = is_unrepeatable};
  const Framing framing = framing_of(stitch);
  const Size size = choose_size(options.size, framed_size(rig, framing), container.is_video());
  encoding.width = size.width;
  encoding.height = size.height;

  const auto encoder = output::make_video_encoder(encoding);
  output::Recipe recipe{.destination = {&container, options.output, live},
                        .encoder = encoder.get(),
                        .seconds = options.seconds,
                        .is_unrepeatable = is_unrepeatable};
  if (shows_whole_sphere(rig, framing, size.width, size.height)) recipe.destination.sphere = size;
  if (container.is_video() && !options.no_audio && !options.add_cameras) {
    recipe.sound = output::sound_encoder_for(container);
    if (recipe.sound == nullptr) {
      console.warn("There will be no sound: GStreamer lacks audiomixer, or an encoder for it");
    }
  }
  recorder.emplace(recipe).attach(options.add_cameras ? stitch
                                                      : GST_ELEMENT(GST_ELEMENT_PARENT(stitch)));

  const FinishOnSignal signals(*recorder);
  const int signal = follow(pipeline.get(), stitch, *recorder, options, cameras, console);
  cameras.warn_of_damage(console);
  const std::vector<std::string> silent = cameras.silent_cameras();
  // With no frame at all, the error says why.
  if (recorder->frames() > 0) {
    for (const std::string& name : silent) console.warn(name + " gave no pictures at all");
  }
  if (const std::uint64_t dropped = recorder->dropped_frames(); live && dropped > 0) {
    console.warn(std::to_string(dropped) + " of " + std::to_string(dropped + recorder->frames()) +
                 " frames were dropped, because the machine did not keep up with the cameras");
  }
  std::string file;
  try {
    file = recorder->close();
  } catch (const std::exception& error) {
    stop_or_exit(pipeline.get(), [&] { exit_with_error(error.what()); });
    throw;
  }
  if (!options.quiet) {
    std::cout << "Wrote " << file << " (" << summary_of(*recorder, recipe.destination, size)
              << ") with the " << property_text(stitch, "active-backend") << " back end"
              << (silent.empty() ? ""
                                 : ", but without " + std::to_string(silent.size()) + " camera(s)")
              << ".\n"
              << std::flush;
  }
  // A signal is the usual end of a live stream.
  const int status = signal != 0 && !live ? 128 + signal : 0;
  stop_or_exit(pipeline.get(), [&] { _exit(status); });
  return status;
}

}  // namespace seamline::stitch
