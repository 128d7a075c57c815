#include "core/stitch/play/tracks.h"

#include <algorithm>

namespace seamline::play {

Tracks::Tracks(const TrackTuning& tuning) : tuning_(tuning) { tracks_.reserve(most); }

const Track* Tracks::find(int number) const {
  const auto track = std::ranges::find(tracks_, number, &Track::number);
  return track != tracks_.end() ? &*track : nullptr;
}

void Tracks::correct(Track& track, const Sighting& sighting) const {
  // A young track's gains are those of a least-squares line through its sightings.
  const double n = ++track.sightings;
  const double alpha =
      std::max(filter_rate(track.unseen, tuning_.position_time), 2 * (2 * n - 1) / (n * (n + 1)));
  const double beta =
      std::max(alpha * filter_rate(track.unseen, tuning_.rate_time), 6 / (n * (n + 1)));
  const Bearing error{turn(track.at.yaw, sighting.yaw), sighting.pitch - track.at.pitch};
  track.at = {track.at.yaw + alpha * error.yaw, track.at.pitch + alpha * error.pitch};
  track.rate = {track.rate.yaw + beta * error.yaw / track.unseen,
                track.rate.pitch + beta * error.pitch / track.unseen};
  track.last = sighting;
  track.unseen = 0;
  if (sighting.is_detected) track.undetected = 0;
}

void Tracks::update(std::span<const Sighting> sightings, double elapsed) {
  pairs_.clear();
  for (int i = 0; i < std::ssize(tracks_); ++i) {
    Track& track = tracks_[i];
    track.at = {track.at.yaw + track.rate.yaw * elapsed,
                track.at.pitch + track.rate.pitch * elapsed};
    track.age += elapsed;
    track.unseen += elapsed;
    track.undetected += elapsed;
    const double size = std::max(track.last.height, track.last.width);
    const double doubt =
        track.sightings == 1 ? tuning_.first_speed * size : 0.5 * degrees_between({}, track.rate);
    const double gate = tuning_.gate_sizes * size + doubt * track.unseen;
    for (int j = 0; j < std::ssize(sightings); ++j) {
      if (std::abs(track.at.pitch - sightings[j].pitch) > gate) continue;
      const double distance = degrees_between(track.at, {sightings[j].yaw, sightings[j].pitch});
      // Tracks whose rate is known choose first.
      if (distance < gate)
        pairs_.emplace_back(distance / gate + (track.sightings == 1 ? 1 : 0), i, j);
    }
  }
  std::ranges::sort(pairs_);
  taken_.assign(sightings.size(), false);
  for (const auto& [cost, i, j] : pairs_) {
    if (taken_[j] || tracks_[i].unseen == 0) continue;
    taken_[j] = true;
    correct(tracks_[i], sightings[j]);
  }
  std::erase_if(tracks_, [&](const Track& track) {
    // One that is seen less than it is missed is noise, unless a detector has vouched for it.
    const double seen = track.last.is_detected ? HUGE_VAL : track.sightings * elapsed;
    return track.unseen > std::min(tuning_.patience, seen);
  });
  for (std::size_t j = 0; j < sightings.size() && tracks_.size() < most; ++j) {
    if (taken_[j]) continue;
    const Bearing at{sightings[j].yaw, sightings[j].pitch};
    tracks_.push_back({.number = next_number_++,
                       .last = sightings[j],
                       .at = at,
                       .origin = at,
                       .undetected = sightings[j].is_detected ? 0 : HUGE_VAL});
  }
}

}  // namespace seamline::play
