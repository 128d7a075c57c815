#include "tools/calibrate/recordings.h"

#include <chrono>
#include <deque>
#include <opencv2/imgproc.hpp>
#include <thread>

#include "core/runtime/arguments.h"
#include "tools/calibrate/source.h"
#include "tools/sync/clock_match.h"

namespace seamline::calibration {
namespace {

void add_frame(Capture& capture, int input, const cv::Mat& frame, const std::string& name,
               bool in_front) {
  Footage& footage = capture.inputs[input];
  if (footage.frames.empty()) footage.size = frame.size();
  if (frame.size() != footage.size) refuse(name + " changes its size as it plays.");
  check_size(frame.cols, frame.rows, name);
  constexpr int least_side = 64;
  if (std::min(frame.cols, frame.rows) < least_side) {
    refuse(name + " is " + size_text(frame.cols, frame.rows) + ": too small to calibrate from.");
  }
  const double scale = working_scale(frame.cols, frame.rows);
  cv::Mat small;
  cv::resize(frame, small, {cvRound(frame.cols * scale), cvRound(frame.rows * scale)}, 0, 0,
             cv::INTER_AREA);
  if (footage.frames.empty() || in_front) capture.colour[input] = small;
  cv::cvtColor(small,
               *footage.frames.emplace(in_front ? footage.frames.begin() : footage.frames.end()),
               cv::COLOR_RGBA2GRAY);
}

}  // namespace

std::vector<TimeOffset> offsets_by_sound(const std::vector<std::string>& locations) {
  std::vector<TimeOffset> offsets(locations.size());
  for (int i = 1; i < std::ssize(locations); ++i) {
    sync::SoundTrack first(locations[0], shown_name(locations[0], 0));
    sync::SoundTrack other(locations[i], shown_name(locations[i], i));
    offsets[i].seconds = match_starts(first, other).offset;
  }
  return offsets;
}

Capture capture(const std::vector<std::string>& locations, const std::vector<TimeOffset>& offsets,
                int frames, const std::optional<Rig>& old) {
  const int count = static_cast<int>(locations.size());
  std::deque<CameraReader> sources;
  for (int i = 0; i < count; ++i) sources.emplace_back(locations[i], i);
  for (const Camera& camera : old ? old->cameras : std::vector<Camera>()) {
    sources[camera.input].prefer_aspect_ratio(1.0 * camera.width / camera.height);
  }

  Capture capture{std::vector<Footage>(count), std::vector<cv::Mat>(count)};
  // The part of the rig's time that all the recordings hold.
  double start = -INFINITY;
  double end = INFINITY;
  std::vector<std::optional<double>> starts(count);
  for (int i = 0; i < count; ++i) {
    const double length = sources[i].open();
    capture.inputs[i].quarter_turns = sources[i].quarter_turns();
    if (length == 0) continue;
    const double rate = sources[i].frame_rate();
    const double own = offsets[i].seconds + (rate > 0 ? offsets[i].frames / rate : 0);
    starts[i] = own;
    start = std::max(start, own);
    end = std::min(end, own + length);
  }
  if (start >= end) refuse("With their time offsets, the recordings have no moment in common.");
  const bool all_recorded = std::ranges::count(starts, std::optional<double>()) == 0;

  const double share = (end - start) / frames;
  double time = start;
  for (int n = 0; n < frames; ++n) {
    if (all_recorded) {
      // A rig's recordings mostly have their key frames together, and other frames are slow to
      // reach.
      const double own = starts[0].value_or(0);
      const double key = own + sources[0].key_frame_before(start + (n + 0.5) * share - own);
      time = std::max(key + 1e-3, time + std::min(share / 2, 0.3));
    } else if (std::ranges::any_of(sources, [](const CameraReader& s) {
                 return s.is_live() || s.frame_rate() > 0;
               })) {
      // Cameras take a moment to find their exposure, and the scene to change.
      std::this_thread::sleep_for(std::chrono::milliseconds(700));
      time += n > 0 ? share / 2 : 0;
    }
    std::vector<cv::Mat> moment;
    moment.reserve(count);
    for (int i = 0; i < count; ++i) {
      const std::optional<double>& own = starts[i];
      moment.push_back(own ? sources[i].frame_at(time - *own) : sources[i].next_frame());
      if (n == 0 && moment[i].empty()) refuse(sources[i].name() + " ends too early.");
    }
    if (std::ranges::any_of(moment, &cv::Mat::empty)) break;
    // The first frame counts most, and a stream's last is its most settled.
    for (int i = 0; i < count; ++i)
      add_frame(capture, i, moment[i], sources[i].name(), !all_recorded);
  }
  return capture;
}

}  // namespace seamline::calibration
