#include "tools/sync/clock_match.h"

#include <algorithm>
#include <cmath>

#include "core/runtime/arguments.h"
#include "tools/median.h"
#include "tools/sync/correlation.h"

namespace seamline::sync {
namespace {

constexpr int rate = SoundTrack::sample_rate;
constexpr int echoes = rate / 20;
/// Of each recording's start, in which the first match is sought.
constexpr int opening_seconds = 300;
/// Short enough that a drift hardly smears its peak.
constexpr double stretch_seconds = 3;
/// A poor crystal's, and a camera's sun-baked one beside a cold one's.
constexpr double most_drift = 300e-6;
/// A sound reaches cameras that are a metre apart with this much between them.
constexpr double tolerance = 0.004;

struct Observation {
  double time;
  double offset;
};

/// Theil and Sen's line, which a few wrong stretches do not move.
void fit_line(const std::vector<Observation>& seen, ClockMatch& match) {
  std::vector<double> slopes;
  for (const Observation& a : seen) {
    for (const Observation& b : seen) {
      if (b.time > a.time) slopes.push_back((b.offset - a.offset) / (b.time - a.time));
    }
  }
  // A drift is not carried on far past what shows it.
  match.has_drift = seen.size() >= 3 && seen.back().time - seen.front().time >
                                            std::max(20.0, match.shared_seconds / 10);
  if (match.has_drift) match.drift = std::clamp(median_of(slopes), -most_drift, most_drift);
  std::vector<double> offsets(seen.size());
  std::ranges::transform(seen, offsets.begin(), [&](const Observation& one) {
    return one.offset - match.drift * one.time;
  });
  match.offset = median_of(offsets);
  for (const double offset : offsets) {
    const double miss = std::abs(offset - match.offset);
    if (miss > tolerance) continue;
    ++match.agreeing;
    match.error = std::max(match.error, miss);
  }
}

}  // namespace

ClockMatch match_starts(SoundTrack& reference, SoundTrack& other) {
  const std::vector<float> first = reference.read(0, opening_seconds);
  const std::vector<float> second = other.read(0, opening_seconds);
  if (const auto lag = find_lag(first, second, echoes)) {
    return {.offset = 1.0 * lag->samples / rate, .clearness = lag->clearness};
  }
  // A drift smears the peak of a long comparison. Then two short stretches must agree.
  constexpr int tries = 20;
  constexpr auto length = static_cast<std::size_t>(stretch_seconds * rate);
  std::vector<ClockMatch> found;
  for (std::size_t from = 0; from + length <= second.size();
       from += std::max(second.size() / tries, length)) {
    const auto lag = find_lag(first, std::span(second).subspan(from, length), echoes);
    if (!lag) continue;
    const double offset = (lag->samples - static_cast<double>(from)) / rate;
    for (const ClockMatch& earlier : found) {
      if (std::abs(earlier.offset - offset) < most_drift * opening_seconds) return earlier;
    }
    found.push_back({.offset = offset, .clearness = lag->clearness});
  }
  refuse("The audio of " + other.name() + " cannot be matched to that of " + reference.name() +
         ". They must record the same events, such as a clap, in their first five minutes.");
}

ClockMatch match_clocks(SoundTrack& reference, SoundTrack& other) {
  ClockMatch match = match_starts(reference, other);
  const double start = std::max(match.offset, 0.0);
  match.shared_seconds = std::min(reference.length(), other.length() + match.offset) - start;
  constexpr double most_stretches = 60;
  match.stretches =
      static_cast<int>(std::clamp(match.shared_seconds / stretch_seconds, 0.0, most_stretches));

  std::vector<Observation> seen;
  for (int i = 0; i < match.stretches; ++i) {
    const double time = start + (i + 0.5) * match.shared_seconds / match.stretches;
    // Seconds more, so that a recording with a hole shows as one that disagrees.
    const double margin = 3 + most_drift * time;
    const double from = std::max(time - stretch_seconds / 2 - margin, 0.0);
    const double own = std::max(time - stretch_seconds / 2 - match.offset, 0.0);
    const std::vector<float> around = reference.read(from, stretch_seconds + 2 * margin);
    if (const auto lag = find_lag(around, other.read(own, stretch_seconds), echoes)) {
      seen.push_back({time, from + 1.0 * lag->samples / rate - own});
    }
  }
  // One stretch alone may be a tune that repeats.
  if (seen.size() < 2) return match;
  const double at_start = match.offset;
  fit_line(seen, match);
  const bool meets_start =
      std::abs(match.offset - at_start) < tolerance + most_drift * opening_seconds;
  if (4 * match.agreeing < 3 * std::ssize(seen) || !meets_start) {
    refuse("The audio of " + other.name() + " does not stay in sync with that of " +
           reference.name() + ": only " + std::to_string(meets_start ? match.agreeing : 0) +
           " of the " + std::to_string(seen.size()) +
           " stretches that match fit one offset. One of them may have been paused or cut.");
  }
  return match;
}

}  // namespace seamline::sync
