// The newest of a series of messages, for any number of WebSockets.
#pragma once

#include <list>

#include "tools/serve/request.h"

namespace seamline::serve {

/// A client is sent a message only when it has answered the last but one, and its socket has room.
/// So one that never reads costs no memory and no time.
class Feed {
 public:
  explicit Feed(SoupWebsocketDataType type) : type_(type) {}

  /// Makes a WebSocket of the request. Throws a Refusal past the limit for all feeds together.
  void join(const Request& request);
  void publish(std::string message);
  /// The last message is not for those who join later.
  void clear() { latest_.clear(); }

  /// Hangs up on those that have long stopped answering.
  void tick();
  [[nodiscard]] std::size_t clients() const { return clients_.size(); }

 private:
  struct Client {
    std::shared_ptr<SoupWebsocketConnection> connection;
    std::shared_ptr<GSocket> socket;
    std::uint64_t sent = 0;  ///< The number of its last message.
    int unanswered = 0;
    Clock::time_point answered_at = Clock::now();
  };

  void add(const std::shared_ptr<Client>& client);
  void offer(Client& client);

  SoupWebsocketDataType type_;
  std::string latest_;
  std::uint64_t number_ = 0;
  std::list<std::shared_ptr<Client>> clients_;
};

}  // namespace seamline::serve
