#include "tools/stitch/first_pass.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "gst/input/location.h"
#include "gst/input/wiring.h"
#include "tools/output/containers.h"
#include "tools/output/destination.h"
#include "tools/output/elements.h"
#include "tools/stitch/late_start.h"
#include "tools/stitch/pipeline.h"

namespace seamline::stitch {
namespace {

/// How far a single picture is looked ahead of.
constexpr double seconds_for_a_picture = 3;

bool is_one_picture(const OutputOptions& options) {
  return output::Destination{&output::container_of(options.file), options.file}.is_one_picture();
}

}  // namespace

void copy_property(gpointer from, gpointer to, const char* name) {
  GValue value = G_VALUE_INIT;
  g_object_get_property(G_OBJECT(from), name, &value);
  g_object_set_property(G_OBJECT(to), name, &value);
  g_value_unset(&value);
}

bool can_read_twice(const Options& options) {
  return !options.add_cameras && std::ranges::all_of(options.cameras, [](const std::string& name) {
    const gst::Location location(name);
    std::error_code unknown;
    return !location.local_path().empty() && !is_other(location.local_path(), unknown);
  });
}

void FirstPass::copy_settings(GstElement* stitch) const {
  for (const char* name : {"rig", "rig-data", "backend", "cuda-device-id", "camera-timeout"})
    copy_property(model_, stitch, name);
  for (const GList* item = model_->sinkpads; item != nullptr; item = item->next) {
    for (const char* name : {"time-offset", "enabled"})
      copy_property(item->data, gst::static_pad(stitch, GST_OBJECT_NAME(item->data)), name);
  }
  for (const auto& [name, value] : {std::pair("blend", "none"),
                                    {"exposure", "off"},
                                    {"seam", "fixed"},
                                    {"parallax", "off"},
                                    {"interpolation", "bilinear"}}) {
    gst_util_set_object_arg(G_OBJECT(stitch), name, value);
  }
  if (synchroniser_ != nullptr) synchroniser_->follow_drift(stitch, options_.start);
}

void FirstPass::run(const Job& job) const {
  Options options = options_;
  if (std::ranges::all_of(options.outputs, is_one_picture)) options.seconds = seconds_for_a_picture;

  // The stream's thread uses these, so the pipeline stops first.
  std::atomic<std::uint64_t> frames = 0;
  std::atomic<double> done = 0;
  GstClockTime origin = 0;
  std::optional<LateStart> late_start;
  const Pipeline pipeline = make_pipeline();
  GstElement* stitch = add_source(GST_BIN(pipeline.get()), options);
  copy_settings(stitch);
  if (job.prepare) job.prepare(stitch);

  GstElement* sink = output::add_described(
      GST_BIN(pipeline.get()),
      "capsfilter caps=\"video/x-raw,width=" + std::to_string(job.size.width) +
          ",height=" + std::to_string(job.size.height) + "\" ! fakesink sync=false async=false");
  GstPad* view = gst::static_pad(GST_ELEMENT(GST_ELEMENT_PARENT(stitch)), "src");
  GstPad* end = gst::static_pad(sink, "sink");
  gst_pad_link_full(view, end, GST_PAD_LINK_CHECK_NOTHING);
  gst::add_probe(end, GST_PAD_PROBE_TYPE_BUFFER, [&](GstPad* pad, GstPadProbeInfo* info) {
    const GstSegment segment = gst::time_segment_at(pad);
    const GstClockTime time =
        gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, GST_BUFFER_PTS(info->data));
    // One frame past the end is given, and no more, however late the pipeline stops.
    if (!GST_CLOCK_TIME_IS_VALID(time) || (options.seconds > 0 && done >= options.seconds))
      return GST_PAD_PROBE_OK;
    if (frames++ == 0) origin = time;
    job.on_frame(GST_BUFFER(info->data), time);
    done = static_cast<double>(time - origin) / GST_SECOND;
    return GST_PAD_PROBE_OK;
  });
  if (options.start > 0) late_start.emplace(stitch, std::vector{view}, options.start);

  console_.note(job.title);
  std::string failure;
  if (gst_element_set_state(pipeline.get(), GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
    failure = "The pipeline does not start";
  do {
    const auto message =
        gst::adopt(gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline.get()), 20 * GST_MSECOND,
                                              GstMessageType(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
    if (message && message->type == GST_MESSAGE_EOS) break;
    if (message) {
      GError* error = nullptr;
      gst_message_parse_error(message.get(), &error, nullptr);
      failure = gst::adopt(error)->message;
    }
    if (late_start) late_start->proceed();
    if (frames > 0) console_.progress(frames, done, expected_seconds(stitch, rig_, options));
  } while (failure.empty() && (options.seconds == 0 || done < options.seconds));
  console_.end_progress();
  if (failure.empty()) return;
  if (frames == 0) throw std::runtime_error(failure);
  console_.warn("The first pass ends at " + time_text(done) + ": " + failure);
}

}  // namespace seamline::stitch
