#include "tools/follow/recorded_play.h"

#include <algorithm>

#include "core/stitch/play/path_solver.h"
#include "core/stitch/view/panorama_model.h"

namespace seamline::stitch {
namespace {

/// With times from the first frame.
std::vector<play::Play> find_plays(const FirstPass& pass, const Steadier& steady) {
  std::vector<play::Play> plays;
  std::optional<GstClockTime> origin;
  const auto prepare = [&](GstElement* stitch) {
    gst_util_set_object_arg(G_OBJECT(stitch), "projection", "rectilinear");
    gst_util_set_object_arg(G_OBJECT(stitch), "follow", "play");
    gst_util_set_object_arg(G_OBJECT(stitch), "recalibrate", "off");
    // The looks must be in the real pass's steady frame.
    steady(stitch);
  };
  const auto on_frame = [&](GstBuffer* frame, GstClockTime time) {
    GstCustomMeta* meta = gst_buffer_get_custom_meta(frame, "SeamlinePlayMeta");
    if (meta == nullptr) return;
    play::Play play;
    for_each_number(play, [&](const char* name, double& value) {
      gst_structure_get_double(gst_custom_meta_get_structure(meta), name, &value);
    });
    origin = origin.value_or(time);
    play.seconds = std::max(play.seconds + 1e-9 * GST_CLOCK_DIFF(*origin, time), 0.0);
    if (plays.empty() || play.seconds > plays.back().seconds + 1e-3) plays.push_back(play);
  };
  pass.run({"Finding the play", prepare, on_frame});
  return plays;
}

}  // namespace

void follow_with_hindsight(const FirstPass& pass, const Rig& rig, const Steadier& steady,
                           std::deque<OutputFile>& outputs) {
  if (std::ranges::none_of(outputs, &OutputFile::follows_play)) return;
  const std::vector<play::Play> plays = find_plays(pass, steady);
  if (plays.empty()) return;
  const std::vector<Footprint> cameras = footprints_of(rig);
  const Coverage coverage(rig, cameras);
  for (OutputFile& output : outputs) {
    if (!output.follows_play()) continue;
    play::Style style;
    g_object_get(output.view(), "follow-tightness", &style.tightness, "follow-liveliness",
                 &style.liveliness, nullptr);
    play::ViewBounds bounds(coverage, framed_output(rig, output.framing()), output.size(),
                            plays[0].middle);
    output.take_path(solve_path(plays, style, bounds));
  }
}

}  // namespace seamline::stitch
