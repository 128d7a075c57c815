#pragma once

#include <libsoup/soup.h>

#include <list>

#include "tools/serve/main_loop.h"

namespace seamline::serve {

/// Closes a server's connections that are slow to bring a request, and the oldest of too many such.
/// libsoup has no limit for either.
class Connections {
 public:
  /// Once the server listens, and before the main loop runs.
  void watch(SoupServer* server);

 private:
  struct Connection {
    std::shared_ptr<GObject> in_soup;
    std::shared_ptr<GSocket> socket;
    Clock::time_point idle_since = Clock::now();
    bool is_busy = false;  ///< Its request has come, and the reply is not yet out.
    bool was_hung_up = false;
  };

  void add(GObject* connection);
  void set_busy(SoupServerMessage* message, bool is_busy);
  void sweep();

  std::list<Connection> connections_;  ///< The newest first.
};

}  // namespace seamline::serve
