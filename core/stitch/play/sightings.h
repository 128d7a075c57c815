#pragma once

#include "core/stitch/play/ground_scale.h"
#include "core/stitch/play/tracks.h"

namespace seamline::play {

/// What a detector upstream has found.
struct Detection : Blob {
  bool is_ball = false;
};

/// One frame's people and balls, told apart by their shape and by their size for where they are.
struct Sightings {
  /// `cell` is the degrees that a blob's sides are rounded to.
  void sort(std::span<const Blob> blobs, std::span<const Detection> detections,
            const GroundScale& ground, double cell);

  std::vector<Sighting> people;
  std::vector<Sighting> balls;

 private:
  void join_fragments(std::span<const Blob> blobs, const GroundScale& ground, double cell);
  void add(const Detection& detection);

  std::vector<Blob> joined_;
  std::vector<Sighting> specks_;
};

}  // namespace seamline::play
