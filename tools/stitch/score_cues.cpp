#include "tools/stitch/score_cues.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <regex>

#include "core/runtime/arguments.h"
#include "gst/input/wiring.h"
#include "tools/stitch/first_pass.h"

namespace seamline::stitch {
namespace {

struct Cue {
  double seconds;
  /// Gets the scoreboard, and the seconds from the cue to the first frame that shows it.
  std::function<void(GstElement*, double)> apply;
};

/// Of "75.5", "1:15.5" or "0:01:15".
std::optional<double> seconds_in(const std::string& text) {
  static const std::regex form(
      R"((?:(?:(\d{1,2}):)?(\d{1,4}):(?=[0-5]\d(?:\.|$)))?(\d{1,5}(?:\.\d+)?))");
  std::smatch parts;
  if (!std::regex_match(text, parts, form)) return std::nullopt;
  const auto number = [&](int part) { return g_ascii_strtod(parts.str(part).c_str(), nullptr); };
  return 3600 * number(1) + 60 * number(2) + number(3);
}

Cue score_cue(const std::string& text) {
  static const std::regex form(R"((.*)=(\d{1,4})[-:](\d{1,4}))");
  std::smatch parts;
  const auto seconds = std::regex_match(text, parts, form) ? seconds_in(parts[1]) : std::nullopt;
  if (!seconds)
    refuse("--score must be a time and the score from then on, like 12:03=1-0, not '" + text + "'");
  return {*seconds, [home = std::stoi(parts[2]), away = std::stoi(parts[3])](GstElement* board,
                                                                             double /*late*/) {
            g_object_set(board, "home-score", home, "away-score", away, nullptr);
          }};
}

Cue clock_cue(const std::string& text) {
  const std::size_t sign = text.find('=');
  const std::string value = sign != std::string::npos ? text.substr(sign + 1) : "";
  const auto seconds = seconds_in(text.substr(0, sign));
  const auto shown = seconds_in(value);
  if (!seconds || (!shown && value != "stop" && value != "run" && value != "off")) {
    refuse(
        "--clock must be a time and what the clock runs from, like 0:35=0:00, or a time and =stop, "
        "=run or =off, not '" +
        text + "'");
  }
  return {*seconds, [shown, value](GstElement* board, double late) {
            if (shown || value == "off")
              g_object_set(board, "clock", shown ? *shown + late : -1.0, nullptr);
            g_object_set(board, "clock-running", value != "stop" ? TRUE : FALSE, nullptr);
          }};
}

}  // namespace

GstPad* add_scoreboard(GstElement* stitch, GstPad* view, const OutputOptions& options) {
  struct Script {
    std::deque<Cue> cues;
    std::optional<GstClockTime> origin;
  };
  const auto script = std::make_shared<Script>();
  std::ranges::transform(options.scores, std::back_inserter(script->cues), score_cue);
  std::ranges::transform(options.clock, std::back_inserter(script->cues), clock_cue);
  std::ranges::stable_sort(script->cues, {}, &Cue::seconds);
  if (options.teams.empty() && script->cues.empty()) return view;

  GstElement* board =
      gst::add_element(GST_BIN(GST_ELEMENT_PARENT(GST_PAD_PARENT(view))), "scoreboard");
  for (const char* name : {"backend", "cuda-device-id"}) copy_property(stitch, board, name);
  if (!options.teams.empty())
    g_object_set(board, "home", options.teams[0].c_str(), "away", options.teams[1].c_str(),
                 nullptr);
  GstPad* frames = gst::static_pad(board, "sink");
  gst_pad_link_full(view, frames, GST_PAD_LINK_CHECK_NOTHING);
  gst::add_probe(frames, GST_PAD_PROBE_TYPE_BUFFER,
                 [board, script](GstPad*, GstPadProbeInfo* info) {
                   const GstClockTime time = GST_BUFFER_PTS(info->data);
                   script->origin = script->origin.value_or(time);
                   const double now = 1e-9 * GST_CLOCK_DIFF(*script->origin, time);
                   for (auto& cues = script->cues;
                        !cues.empty() && cues.front().seconds <= now + 1e-6; cues.pop_front())
                     cues.front().apply(board, std::max(now - cues.front().seconds, 0.0));
                   return GST_PAD_PROBE_OK;
                 });
  return gst::static_pad(board, "src");
}

}  // namespace seamline::stitch
