// A view's recording, or one of its streams, as the operator knows it.
#pragma once

#include <deque>

#include "tools/output/live_output.h"
#include "tools/serve/files.h"
#include "tools/serve/live_view.h"

namespace seamline::serve {

class ViewOutput {
 public:
  /// The recording.
  ViewOutput(LiveView& view, SavedState& saved, Files& files, double segment_seconds);
  /// One of the streams, from 0.
  ViewOutput(LiveView& view, SavedState& saved, std::size_t stream);

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] bool is_recording() const { return is_recording_; }
  [[nodiscard]] const ShowView& view() const { return view_.spec(); }
  [[nodiscard]] double bit_rate() const;

  /// The choice is saved.
  void switch_on(bool on);
  /// For the service's end, after which it is to be on again. True once it has stopped.
  bool finish();

  /// As the API gives it.
  [[nodiscard]] Json describe() const;
  /// Measures its bit rate, and logs what has changed.
  void tick();

 private:
  ViewOutput(LiveView& view, SavedState& saved, std::string id, std::string target,
             bool is_recording, output::LiveOutput::Writer writer);

  LiveView& view_;
  SavedState& saved_;
  std::string id_;
  std::string target_;
  bool is_recording_;
  output::LiveOutput output_;
  std::deque<std::pair<Clock::time_point, std::uint64_t>> bytes_;  ///< Of the last seconds.
  std::string logged_ = "stopped";
  std::uint64_t dropped_ = 0;
  Clock::time_point dropped_at_;
};

}  // namespace seamline::serve
