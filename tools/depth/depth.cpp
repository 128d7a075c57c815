#include "tools/depth/depth.h"

#include <algorithm>
#include <iostream>

#include "core/runtime/arguments.h"
#include "core/runtime/atomic_file.h"
#include "gst/input/video_tracks.h"
#include "gst/input/wiring.h"
#include "tools/depth/cameras.h"
#include "tools/depth/depth_rig.h"
#include "tools/depth/outputs.h"
#include "tools/plugin.h"
#include "tools/properties.h"
#include "tools/quick_exit.h"
#include "tools/stitch/fatal_errors.h"
#include "tools/stitch/pipeline.h"
#include "tools/stitch/signals.h"

namespace seamline::depth {
namespace {

using Recorders = std::deque<output::Recorder>;

/// How long live cameras may take to give the first pair of frames.
constexpr int first_pair_seconds = 30;
/// Islands of up to this share of the picture are taken for mismatches.
constexpr double speckle_share = 1.0 / 2500;

/// Dense depth, without what the two searches do not agree on. The user's own settings come last.
void set_up(GstElement* stereo, const Rig& rig, const Options& options) {
  const auto set = [&](const std::string& text) { commands::assign_property(stereo, text); };
  g_object_set(stereo, "rig-data", to_json(rig).c_str(), nullptr);
  const std::size_t left = options.pair.empty() ? 0 : options.pair[0];
  const Camera& camera = rig.cameras[std::min(left, rig.cameras.size() - 1)];
  set("speckle-size=" + std::to_string(std::lround(speckle_share * camera.width * camera.height)));
  for (const char* text : {"view=depth", "method=sgm", "lr-check=true", "uniqueness=5",
                           "prefilter=xsobel", "block-size=11", "auto-range=true"}) {
    set(text);
  }
  std::string pair;
  for (const int number : options.pair) pair += (pair.empty() ? "" : ",") + std::to_string(number);
  set("pair=<" + pair + ">");
  for (const std::string& text : options.properties) {
    if (text.starts_with("num-disparities=") || text.starts_with("min-disparity=")) {
      set("auto-range=false");
    }
    set(text);
  }
  if (commands::property_text(GST_OBJECT(stereo), "view") != "depth") {
    refuse("This command writes depth: stereossd's other views are for a pipeline of your own");
  }
}

void pass_messages(GstElement* pipeline, Recorders& recorders, stitch::Console& console) {
  GstBus* bus = GST_ELEMENT_BUS(pipeline);
  for (auto message = gst::adopt(gst_bus_timed_pop(bus, 20 * GST_MSECOND)); message;
       message = gst::adopt(gst_bus_pop(bus))) {
    for (output::Recorder& recorder : recorders) recorder.see(message.get());
    if (message->type == GST_MESSAGE_LATENCY) gst_bin_recalculate_latency(GST_BIN(pipeline));
    if (message->type != GST_MESSAGE_WARNING) continue;
    GError* warning = nullptr;
    gst_message_parse_warning(message.get(), &warning, nullptr);
    console.warn(gst::adopt(warning)->message);
  }
}

/// Seconds that the output will last, or 0 if that is not known.
double expected_length(GstElement* stereo, const Options& options) {
  gint64 length = 0;
  gst_pad_peer_query_duration(gst::static_pad(stereo, "left"), GST_FORMAT_TIME, &length);
  if (length <= 0) return options.seconds;
  return options.seconds > 0 ? std::min(options.seconds, 1e-9 * length) : 1e-9 * length;
}

/// Runs to the end of the recordings. Returns the signal that came before that, or 0.
int record_all(GstElement* stereo, Recorders& recorders, const Options& options,
               stitch::Console& console) {
  auto* pipeline = GST_ELEMENT(GST_ELEMENT_PARENT(stereo));
  const auto fail = [&](const std::string& reason) {
    for (output::Recorder& recorder : recorders) recorder.fail(reason);
  };
  const bool started =
      gst_element_set_state(pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
  const gint64 deadline = gst::any_is_live(options.cameras)
                              ? g_get_monotonic_time() + first_pair_seconds * G_USEC_PER_SEC
                              : G_MAXINT64;
  const output::Recorder& depth = recorders.front();
  int signal = 0;
  for (bool over = false; !over;) {
    over = std::ranges::count_if(recorders, &output::Recorder::is_over) == std::ssize(recorders);
    pass_messages(pipeline, recorders, console);
    if (!started) fail("The pipeline does not start");
    if (const char* error = stitch::fatal_error()) fail(error);
    if (depth.frames() == 0 && g_get_monotonic_time() > deadline) {
      fail("The cameras have given no pair of frames in " + std::to_string(first_pair_seconds) +
           " seconds");
    }
    if (signal == 0 && !over && stitch::caught_signal() != 0) {
      signal = stitch::caught_signal();
      console.note("Interrupted: finishing the output");
      for (output::Recorder& recorder : recorders) recorder.end();
    }
    if (depth.frames() > 1 && signal == 0) {
      console.progress(depth.frames(), depth.seconds(), expected_length(stereo, options));
    }
  }
  console.erase_bar();
  return signal;
}

/// A source also ends when its output wants no more, as after one image or at --duration.
void warn_if_cut_short(const Cameras& cameras, const output::Recorder& depth,
                       const Options& options, stitch::Console& console) {
  const std::string camera = cameras.first_to_end();
  const bool wanted_more = options.seconds == 0 || depth.seconds() + 1 < options.seconds;
  if (!camera.empty() && depth.frames() > 1 && wanted_more)
    console.warn(camera + " has stopped sending, so the recording ends here");
}

/// Keeps every file that can be kept, and throws the first error.
void close_all(GstElement* stereo, Recorders& recorders, std::optional<AtomicFile>& info_file,
               const Options& options) {
  std::string written;
  std::exception_ptr failure;
  for (output::Recorder& recorder : recorders) {
    try {
      written += (written.empty() ? "" : ", ") + recorder.close();
    } catch (const std::exception&) {
      if (!failure) failure = std::current_exception();
    }
  }
  GstStructure* property = nullptr;
  g_object_get(stereo, "camera-info", &property, nullptr);
  const auto info = gst::adopt(property);
  if (info && info_file && recorders.front().frames() > 0) {
    info_file->append(camera_info_json(info.get()));
    info_file->keep();
    written += ", " + options.camera_info;
  }
  if (failure) std::rethrow_exception(failure);
  if (options.quiet) return;
  const auto number = [&](const char* name) {
    double value = 0;
    gst_structure_get_double(info.get(), name, &value);
    return value;
  };
  std::cout << "Wrote " << written << " with the "
            << commands::property_text(GST_OBJECT(stereo), "active-backend")
            << " back end.\nIts camera has fx " << number("fx") << ", fy " << number("fy")
            << ", cx " << number("cx") << " and cy " << number("cy") << ", and a baseline of "
            << number("baseline") << " m.\n"
            << std::flush;
}

}  // namespace

int run(Options options) {
  stitch::exit_on_signal();
  stitch::catch_fatal_errors();
  commands::load_plugin();
  stitch::Console console(options.quiet);
  check_output_names(options);
  if (options.cameras.size() == 1) {
    auto tracks = gst::split_into_tracks(options.cameras);
    if (tracks.size() == 2) options.cameras = std::move(tracks);
  }
  const bool live = gst::any_is_live(options.cameras);
  const Rig rig = read_depth_rig(options, console);
  std::optional<AtomicFile> info_file;
  if (!options.camera_info.empty()) info_file.emplace(options.camera_info);

  // The streams' threads use these, so the pipeline stops first.
  Recorders recorders;
  Cameras cameras;
  const stitch::Pipeline pipeline = stitch::make_pipeline();
  GstElement* stereo = output::add_described(GST_BIN(pipeline.get()), "stereossd");
  set_up(stereo, rig, options);
  cameras.add(stereo, options.cameras);
  if (options.cameras.size() == 1) {
    cameras.expect_both_in_one(stereo, rectify_rig(rig, options.pair, StereoAlignment::left));
  }
  add_recorders(stereo, options, live, recorders);

  const stitch::FinishOnSignal signals({&recorders.front()});
  const int signal = record_all(stereo, recorders, options, console);
  if (signal == 0) warn_if_cut_short(cameras, recorders.front(), options, console);
  if (const std::uint64_t missing = recorders.front().dropped_frames(); live && missing > 0) {
    console.warn(std::to_string(missing) +
                 " frames have no depth: the machine did not keep up, or a camera gave none");
  }
  // The pipeline is not stopped, as a camera that is stuck would hold that up.
  try {
    close_all(stereo, recorders, info_file, options);
  } catch (const std::exception& error) {
    info_file.reset();
    stitch::exit_with_error(error.what());
  }
  // A signal is the usual end of a live stream.
  commands::exit_quickly(signal != 0 && !live ? 128 + signal : 0);
}

}  // namespace seamline::depth
