#include "core/stitch/play/sightings.h"

#include <algorithm>

namespace seamline::play {
namespace {

// Sizes are shares of the height of a person who stands at the same place.
/// A kit that matches the grass leaves gaps of this size in a body.
constexpr double gap_down = 0.2;
constexpr double gap_across = 0.06;
constexpr double least_person = 0.4;
constexpr double most_person = 2.5;  ///< Players who overlap make one blob.
constexpr double most_ball = 0.3;
/// Metres. Unlike a person, a ball is not foreshortened from above.
constexpr double least_ball = 0.14;
/// Degrees. A ball in the air is nearer than the ground behind it, and so looks too large for it.
constexpr double most_flying_ball = 0.9;
/// More specks than this within so many degrees are leaves, a net or noise, and none is the ball.
constexpr int most_in_clutter = 2;
constexpr double clutter_reach = 4;

Blob union_of(const Blob& a, const Blob& b) {
  const double left = std::min(a.yaw - a.width / 2, b.yaw - b.width / 2);
  const double right = std::max(a.yaw + a.width / 2, b.yaw + b.width / 2);
  const double foot = std::min(a.foot(), b.foot());
  const double head = std::max(a.head(), b.head());
  return {(left + right) / 2, (foot + head) / 2, right - left, head - foot};
}

bool are_within(const Blob& a, const Blob& b, double across, double down) {
  return std::abs(a.pitch - b.pitch) - (a.height + b.height) / 2 < down &&
         std::abs(turn(a.yaw, b.yaw)) - (a.width + b.width) / 2 < across;
}

}  // namespace

void Sightings::join_fragments(std::span<const Blob> blobs, const GroundScale& ground,
                               double cell) {
  joined_.assign(blobs.begin(), blobs.end());
  for (std::size_t i = 0; i < joined_.size(); ++i) {
    const double person = ground.person_at(joined_[i].foot());
    for (std::size_t j = i + 1; j < joined_.size(); ++j) {
      if (!are_within(joined_[i], joined_[j], gap_across * person + cell / 2,
                      gap_down * person + cell))
        continue;
      const Blob both = union_of(joined_[i], joined_[j]);
      if (both.width > 180 || both.height > std::max({1.3 * ground.person_at(both.foot()),
                                                      joined_[i].height, joined_[j].height}) +
                                                cell)
        continue;
      joined_[i] = both;
      joined_.erase(joined_.begin() + j);
      j = i;
    }
  }
}

/// Where motion has found the same thing, its box stays: a detector may skip frames, and boxes of
/// two kinds in turn would look like movement.
void Sightings::add(const Detection& detection) {
  std::vector<Sighting>& known = detection.is_ball ? balls : people;
  const auto same = std::ranges::find_if(known, [&](const Sighting& sighting) {
    return !sighting.is_detected && are_within(sighting, detection, 0, 0);
  });
  (same != known.end() ? *same : known.emplace_back(Sighting{detection})).is_detected = true;
}

void Sightings::sort(std::span<const Blob> blobs, std::span<const Detection> detections,
                     const GroundScale& ground, double cell) {
  people.clear();
  balls.clear();
  specks_.clear();
  join_fragments(blobs, ground, cell);
  for (const Blob& blob : joined_) {
    const double person = ground.person_at(blob.foot());
    // A fast ball is smeared, mostly sideways.
    const bool is_round =
        blob.height < 1.3 * blob.width + 1.1 * cell && blob.width < 2.5 * blob.height + 1.1 * cell;
    if (is_round && blob.height < std::max(most_ball * person, most_flying_ball)) {
      // A speck where a ball would be large is noise.
      if (blob.height + cell > least_ball * ground.metre_at(blob.foot())) specks_.push_back({blob});
    } else if (blob.height > least_person * person && blob.height < most_person * person &&
               blob.width < most_person * person) {
      people.push_back({blob});
    }
  }
  for (const Sighting& speck : specks_) {
    const auto is_near = [&](const Sighting& other) {
      return are_within(speck, other, clutter_reach, clutter_reach);
    };
    if (std::ranges::count_if(specks_, is_near) <= most_in_clutter) balls.push_back(speck);
  }
  for (const Detection& detection : detections) add(detection);
}

}  // namespace seamline::play
