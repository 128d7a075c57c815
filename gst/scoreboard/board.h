// What a scoreboard says, and its picture.
#pragma once

#include <pango/pango.h>

#include <optional>
#include <string>

#include "gst/gobject/owned.h"
#include "seamline/frame.h"

namespace seamline::gst {

struct Board {
  std::string home;  ///< Plain text, as is the next.
  std::string away;
  unsigned home_score = 0;
  unsigned away_score = 0;
  std::optional<int> clock;  ///< Seconds.
  int height = 0;            ///< Pixels.
  int most_width = 0;        ///< Names are shortened to keep within it.

  bool operator==(const Board&) const = default;
};

class BoardPainter {
 public:
  /// Finds the font, which takes longer than a frame may. Throws if there is none.
  BoardPainter();

  /// RGBA in host memory, not multiplied by its alpha.
  OwnedFrame paint(const Board& board);

 private:
  /// A font map of its own, since the default one belongs to a thread.
  Owned<PangoFontMap> fonts_;
  Owned<PangoContext> context_;
};

}  // namespace seamline::gst
