#include "tools/serve/view_output.h"

#include "tools/output/segments.h"
#include "tools/output/stream.h"

namespace seamline::serve {
namespace {

using output::LiveOutput;

constexpr std::chrono::seconds bit_rate_window{3};

LiveOutput::Writer recorder_for(LiveView& view, Files& files, double seconds) {
  const auto next_file = [&view, &files] {
    const auto file = files.claim(view.spec(), FileKind::recording);
    return output::Segments::File{view.destination(*file, true), file};
  };
  return std::bind_front(
      output::record_segments,
      output::Segments{view.spec().folder, std::chrono::duration<double>(seconds), next_file});
}

}  // namespace

ViewOutput::ViewOutput(LiveView& view, SavedState& saved, Files& files, double segment_seconds)
    : ViewOutput(view, saved, view.spec().name + ".record", view.spec().folder, true,
                 recorder_for(view, files, segment_seconds)) {}

ViewOutput::ViewOutput(LiveView& view, SavedState& saved, std::size_t stream)
    : ViewOutput(
          view, saved,
          view.spec().name + ".stream" + (stream == 0 ? "" : '-' + std::to_string(stream + 1)),
          view.spec().streams[stream].label(), false,
          std::bind_front(output::send_stream, view.spec().streams[stream])) {}

ViewOutput::ViewOutput(LiveView& view, SavedState& saved, std::string id, std::string target,
                       bool is_recording, LiveOutput::Writer writer)
    : view_(view),
      saved_(saved),
      id_(std::move(id)),
      target_(std::move(target)),
      is_recording_(is_recording),
      output_(view.encoded().ring(), std::move(writer)) {
  bool on = view.spec().autostart;
  saved_.restore(id_, on, [&](const Json& value) { on = as_flag("on", value); });
  output_.switch_on(on);
}

void ViewOutput::switch_on(bool on) {
  output_.switch_on(on);
  saved_.set(id_, view().autostart, on);
}

bool ViewOutput::finish() {
  output_.switch_on(false);
  return output_.status().state == LiveOutput::State::stopped;
}

double ViewOutput::bit_rate() const {
  if (bytes_.size() < 2 || output_.status().state != LiveOutput::State::live) return 0;
  const std::chrono::duration<double> span = bytes_.back().first - bytes_.front().first;
  return std::round(8 * static_cast<double>(bytes_.back().second - bytes_.front().second) /
                    span.count());
}

Json ViewOutput::describe() const {
  const LiveOutput::Status status = output_.status();
  constexpr std::array names{"stopped", "starting", "live", "failed"};
  const bool reconnects = status.state == LiveOutput::State::failed && !is_recording_;
  std::string problem = status.problem;
  if (problem.empty() && status.on) {
    if (Clock::now() - view_.encoded().counts().last_frame_at > bit_rate_window) {
      problem = "It is waiting for video";
    } else if (Clock::now() - dropped_at_ < 2 * bit_rate_window) {
      problem = is_recording_ ? "The disk is too slow, so frames are lost"
                              : "The network is too slow for the bitrate, so frames are lost";
    }
  }
  return {{"id", id_},
          {"view", view().name},
          {"kind", is_recording_ ? "recording" : "stream"},
          {"target", target_},
          {"on", status.on},
          {"state", reconnects ? "reconnecting" : names.at(static_cast<int>(status.state))},
          {"problem", problem.empty() ? "" : problem + '.'},
          {"bit-rate", bit_rate()},
          {"bytes", status.bytes},
          {"seconds", status.seconds},
          {"failures", status.failures},
          {"dropped-frames", status.dropped_frames}};
}

void ViewOutput::tick() {
  const LiveOutput::Status status = output_.status();
  if (status.state != LiveOutput::State::live) bytes_.clear();
  bytes_.emplace_back(Clock::now(), status.bytes);
  while (Clock::now() - bytes_.front().first > bit_rate_window) bytes_.pop_front();
  if (std::exchange(dropped_, status.dropped_frames) != status.dropped_frames)
    dropped_at_ = Clock::now();
  if (status.state == LiveOutput::State::starting) return;
  const std::string news = describe()["state"].get<std::string>() +
                           (status.problem.empty() ? "" : ": " + status.problem);
  if (std::exchange(logged_, news) != news) log_line(id_ + " (" + target_ + "): " + news);
}

}  // namespace seamline::serve
