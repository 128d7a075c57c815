#include "tools/stitch/stitch.h"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <future>
#include <iostream>

#include "core/runtime/arguments.h"
#include "core/runtime/atomic_file.h"
#include "gst/input/location.h"
#include "gst/input/video_tracks.h"
#include "gst/input/wiring.h"
#include "tools/follow/recorded_play.h"
#include "tools/output/video_encoder.h"
#include "tools/plugin.h"
#include "tools/properties.h"
#include "tools/stitch/fatal_errors.h"
#include "tools/stitch/found_rig.h"
#include "tools/stitch/inputs.h"
#include "tools/stitch/late_start.h"
#include "tools/stitch/output_file.h"
#include "tools/stitch/pipeline.h"
#include "tools/stitch/signals.h"
#include "tools/stitch/steadying.h"
#include "tools/stitch/synchronise.h"

namespace seamline::stitch {
namespace {

using Outputs = std::deque<OutputFile>;

/// How long live cameras may take to give the first frame.
constexpr int patience_seconds = 30;

void check_files(const Options& options) {
  if (std::ssize(options.outputs) > max_views) {
    refuse("There are " + std::to_string(options.outputs.size()) + " outputs, past the limit of " +
           std::to_string(max_views));
  }
  std::vector<std::filesystem::path> written;
  std::vector<std::filesystem::path> read{options.rig};
  for (const OutputOptions& output : options.outputs) {
    output::container_of(output.file);
    written.insert(written.end(), {output.file, output.saved_path});
    read.emplace_back(output.path);
  }
  check_outputs(written, read);
  const std::vector<std::filesystem::path> cameras = local_files(options.cameras);
  check_outputs(written, cameras);
  read.insert(read.end(), cameras.begin(), cameras.end());
  read.insert(read.end(), written.begin(), written.end());
  for (const OutputOptions& output : options.outputs) {
    const auto name =
        output::Destination{&output::container_of(output.file), output.file}.numbered_name();
    if (!name) continue;
    for (const auto& [number, file] : name->existing()) check_outputs({file}, read);
  }
}

/// That of the camera whose sound is used, at the output's first frame.
tags::Capture capture_of(const Options& options, const Rig& rig) {
  if (options.add_cameras) return {};
  tags::Capture capture = tags::read_capture(
      gst::Location(options.cameras[options.audio_camera]).local_path(), options.keep_location);
  const auto camera = std::ranges::find(rig.cameras, options.audio_camera, &Camera::input);
  capture.elapsed = options.start -
                    (camera != rig.cameras.end() ? std::clamp(camera->time_offset, -1e7, 1e7) : 0);
  return capture;
}

/// A recording with several cameras gives them all, if the rig needs more.
void match_cameras(Options& options, const Rig& rig) {
  const int inputs = rig.input_count();
  if (inputs > std::ssize(options.cameras))
    options.cameras = gst::split_into_tracks(options.cameras);
  if (std::ssize(options.cameras) != inputs) {
    refuse("The rig has " + std::to_string(inputs) + " input(s), and " +
           std::to_string(options.cameras.size()) + " were given");
  }
  if (options.audio_camera >= inputs) {
    refuse("--audio-camera is " + std::to_string(options.audio_camera) +
           ", and the last camera is " + std::to_string(inputs - 1));
  }
}

bool is_live(const Options& options) {
  if (options.add_cameras) return options.added_cameras_are_live;
  return gst::any_is_live(options.cameras);
}

/// Gives each output that takes it the source's sound. False if none does.
bool attach_outputs(GstElement* source, Outputs& outputs) {
  const auto takers = std::ranges::count_if(outputs, &OutputFile::takes_sound);
  GstPad* sound = takers > 0 ? gst::static_pad(source, "audio") : nullptr;
  auto* pipeline = GST_BIN(GST_ELEMENT_PARENT(source));
  GstElement* tee = takers > 1 ? output::add_described(pipeline, "tee") : nullptr;
  if (tee != nullptr)
    gst_pad_link_full(sound, gst::static_pad(tee, "sink"), GST_PAD_LINK_CHECK_NOTHING);
  for (OutputFile& output : outputs) {
    if (tee != nullptr && output.takes_sound()) {
      // A recorder takes no sound before its own first frame.
      GstElement* queue =
          output::add_described(pipeline, "queue max-size-buffers=0 max-size-time=10000000000");
      gst_element_link_pads_full(tee, "src_%u", queue, "sink", GST_PAD_LINK_CHECK_NOTHING);
      sound = gst::static_pad(queue, "src");
    }
    output.attach(sound);
  }
  return takers > 0;
}

/// Passes on what is on the bus, or comes within a moment.
void read_bus(GstElement* pipeline, Outputs& outputs, const CameraWatch& cameras,
              Console& console) {
  GstBus* bus = GST_ELEMENT_BUS(pipeline);
  for (auto message = gst::adopt(gst_bus_timed_pop(bus, 20 * GST_MSECOND)); message;
       message = gst::adopt(gst_bus_pop(bus))) {
    for (OutputFile& output : outputs) output.recorder().see(message.get());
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

/// Runs to the end of all recordings. Returns the signal that came before that, or 0.
int follow(GstElement* pipeline, GstElement* stitch, const Rig& rig, Outputs& outputs,
           LateStart* late_start, const Options& options, const CameraWatch& cameras,
           Console& console) {
  const auto fail = [&](const std::string& reason) {
    for (OutputFile& output : outputs) output.recorder().fail(reason);
  };
  const bool started =
      gst_element_set_state(pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
  const gint64 deadline =
      is_live(options) ? g_get_monotonic_time() + patience_seconds * G_USEC_PER_SEC : G_MAXINT64;
  int signal = 0;
  for (bool over = false; !over;) {
    over = std::ranges::count_if(outputs, &OutputFile::is_over) == std::ssize(outputs);
    read_bus(pipeline, outputs, cameras, console);
    if (!started) fail("The pipeline does not start");
    if (const char* error = fatal_error()) fail(error);
    if (late_start != nullptr) late_start->proceed();
    if (!recording_has_begun()) {
      if (g_get_monotonic_time() > deadline) {
        fail("No camera has given a frame in " + std::to_string(patience_seconds) + " seconds");
      }
      if (over && late_start != nullptr)
        fail("The recordings end before --start " + time_text(options.start));
    } else if (signal == 0 && !over && caught_signal() != 0) {
      signal = caught_signal();
      console.note(outputs.size() == 1 ? "Interrupted: finishing the file"
                                       : "Interrupted: finishing the files");
      for (OutputFile& output : outputs) output.recorder().end();
    } else if (signal == 0) {
      double done = 0;
      for (OutputFile& output : outputs) done = std::max(done, output.recorder().seconds());
      console.progress(outputs.front().recorder().frames(), done,
                       expected_seconds(stitch, rig, options));
    }
  }
  console.erase_bar();
  return signal;
}

void warn_of_dropped_frames(Outputs& outputs, const Options& options, Console& console) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::uint64_t dropped = outputs[i].recorder().dropped_frames();
    if (dropped == 0) continue;
    console.warn(std::to_string(dropped) + " of " +
                 std::to_string(dropped + outputs[i].recorder().frames()) + " frames " +
                 (outputs.size() > 1 ? "of " + options.outputs[i].file + " " : "") +
                 "were dropped, because the machine did not keep up with the cameras");
  }
}

/// Keeps every file that can be kept, and says so. Returns the errors, a line for each.
std::string close_outputs(Outputs& outputs, const std::string& ending, bool quiet) {
  std::string errors;
  for (OutputFile& output : outputs) {
    try {
      const std::string written = output.close();
      if (!quiet) std::cout << "Wrote " << written << ending << ".\n" << std::flush;
    } catch (const std::exception& error) {
      if (errors.find(error.what()) == std::string::npos)
        errors.append(errors.empty() ? "" : "\n").append(error.what());
    }
  }
  return errors;
}

/// Stops the pipeline, or the whole program if a thread is stuck, as in a read that never returns.
void stop_or_exit(GstElement* pipeline, const std::function<void()>& exit_at_once) {
  if (fatal_error() != nullptr) exit_at_once();
  const auto stopped =
      std::async(std::launch::async, gst_element_set_state, pipeline, GST_STATE_NULL);
  if (stopped.wait_for(std::chrono::seconds(2)) == std::future_status::timeout) exit_at_once();
}

}  // namespace

int run(Options options) {
  exit_on_signal();
  catch_fatal_errors();
  commands::load_plugin();
  Console console(options.quiet);
  check_files(options);
  const bool live = is_live(options);
  if (live && options.start > 0) refuse("--start is for recordings: a live camera starts now");
  if (options.rig.empty()) options.rig = find_rig(options, console);
  Rig rig = read_rig(options.rig);
  if (!options.add_cameras) match_cameras(options, rig);
  std::optional<Synchroniser> synchroniser;
  if (options.sync) synchroniser.emplace(options, console).set_offsets(rig);

  // The streams' threads use these, so the pipeline stops first.
  CameraWatch cameras;
  Outputs outputs;
  std::unique_ptr<LateStart> late_start;
  const Pipeline pipeline = make_pipeline();
  GstElement* stitch = add_source(GST_BIN(pipeline.get()), options);
  GstElement* source = options.add_cameras ? stitch : GST_ELEMENT(GST_ELEMENT_PARENT(stitch));
  // A late camera gets as much time as leaves each frame on disk within 2 s.
  g_object_set(stitch, "rig", options.rig.c_str(), "latency", GST_SECOND / 2, nullptr);
  if (synchroniser) g_object_set(stitch, "rig-data", to_json(rig).c_str(), nullptr);
  cameras.watch(stitch, options.cameras);
  const OutputFile::Shared shared{options,
                                  rig,
                                  stitch,
                                  source,
                                  live,
                                  [&] { return cameras.has_unrepeatable_input(); },
                                  capture_of(options, rig)};
  std::vector<const output::Recorder*> recorders;
  std::vector<GstPad*> pads;
  for (int i = 0; i < std::ssize(options.outputs); ++i) {
    OutputFile& output = outputs.emplace_back(shared, i);
    recorders.push_back(&output.recorder());
    pads.push_back(output.pad());
  }
  if (std::ranges::any_of(outputs, &OutputFile::lacks_sound_encoder)) {
    console.warn("There will be no audio: GStreamer lacks audiomixer, or an encoder for it");
  }
  if (attach_outputs(source, outputs)) pads.push_back(gst::static_pad(source, "audio"));
  const FirstPass first_pass(options, rig, stitch, synchroniser ? &*synchroniser : nullptr,
                             console);
  const Steadier steady = plan_steadying(stitch, rig, options, first_pass, console);
  steady(stitch);
  if (can_read_twice(options)) follow_with_hindsight(first_pass, rig, steady, outputs);
  if (synchroniser) synchroniser->follow_drift(stitch, options.start);
  if (options.start > 0) late_start = std::make_unique<LateStart>(stitch, pads, options.start);

  const FinishOnSignal signals(recorders);
  const int signal =
      follow(pipeline.get(), stitch, rig, outputs, late_start.get(), options, cameras, console);
  cameras.warn_of_damage(console);
  const std::vector<std::string> silent = cameras.silent_cameras();
  // With no frame at all, the error says why.
  if (recording_has_begun()) {
    for (const std::string& name : silent) console.warn(name + " gave no frames at all");
  }
  if (live) warn_of_dropped_frames(outputs, options, console);
  const std::string ending =
      " with the " + commands::property_text(GST_OBJECT(stitch), "active-backend") + " back end" +
      (silent.empty() ? "" : ", but without " + std::to_string(silent.size()) + " camera(s)");
  if (const std::string errors = close_outputs(outputs, ending, options.quiet); !errors.empty()) {
    stop_or_exit(pipeline.get(), [&] { exit_with_error(errors.c_str()); });
    throw std::runtime_error(errors);
  }
  // A signal is the usual end of a live stream.
  const int status = signal != 0 && !live ? 128 + signal : 0;
  stop_or_exit(pipeline.get(), [&] { _exit(status); });
  return status;
}

}  // namespace seamline::stitch
