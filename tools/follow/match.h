// Football matches to test and to show the following camera with. Lengths are metres from the
// centre spot: x along the pitch, and y across it.
#pragma once

#include <vector>

#include "kernels/geometry/vector.h"

namespace seamline::match {

using kernels::Double2;
using kernels::Double3;

inline constexpr Double2 half_pitch{52.45, 33.9};
inline constexpr int frame_rate = 25;

enum class Kit { home, away, official, bystander };

struct Person {
  Double2 place;
  Kit kit;
};

/// One frame of a match.
struct Moment {
  std::vector<Person> people;
  std::vector<Double3> balls;  ///< z is the height. The first is the match's own.
  bool in_play = true;
};
using Match = std::vector<Moment>;

/// Two teams that keep their shape, chase the ball, dribble and pass. A seed gives one match.
Match simulated_match(double seconds, unsigned seed, int team_size = 11, Double2 half = half_pitch);

/// Adds what a camera must not follow: a linesman, a spare ball that is kicked along the touchline,
/// a second game behind the right goal, and a passer-by in front of the pitch.
Match with_distractions(Match match);

}  // namespace seamline::match
