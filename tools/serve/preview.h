// A small view of its own, which is drawn while anyone watches and encoded once for all of them.
#pragma once

#include <optional>

#include "tools/serve/branch.h"
#include "tools/serve/feed.h"
#include "tools/serve/studio.h"

namespace seamline::serve {

class Preview {
 public:
  struct Picture {
    Size size;  ///< As it is drawn.
    int first_row = 0;
    int rows = 0;
    std::pair<int, int> fps;  ///< Of the show's frames; it takes every second or so. 0 is none yet.
    Json settings;
    Look look;  ///< To start with.
    bool scoreboard = false;
  };

  /// `picture` is asked what to draw, at every tick while anyone watches.
  Preview(Studio& studio, std::function<Picture()> picture)
      : studio_(studio), picture_(std::move(picture)) {}

  /// With the next frame, or as a feed.
  void serve(const Request& request);
  void tick();
  /// From any thread. A look that is meant for another projection is ignored.
  void steer(const std::string& projection, const Look& look);

  [[nodiscard]] std::size_t clients() const { return feed_.clients(); }

 private:
  void update();
  void start(const Picture& picture);
  static void apply(const Studio::ViewPad& pad, const Picture& picture);
  void stop();
  void take(GstSample* sample);

  Studio& studio_;
  std::function<Picture()> picture_;
  Feed feed_{SOUP_WEBSOCKET_DATA_BINARY};
  std::list<std::pair<Request, Clock::time_point>> waiting_;
  Clock::time_point watched_at_;
  std::optional<Branch> branch_;

  std::mutex mutex_;  ///< Guards the rest, which only the main loop changes but for the last.
  std::optional<Studio::ViewPad> pad_;
  Picture drawn_;
  std::string frame_;  ///< On its way to the main loop.
};

}  // namespace seamline::serve
