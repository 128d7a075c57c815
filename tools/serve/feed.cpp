#include "tools/serve/feed.h"

namespace seamline::serve {
namespace {

constexpr int most_feed_clients = 64;
constexpr int most_unanswered = 2;
constexpr std::chrono::seconds answer_patience{60};

int feed_clients = 0;

}  // namespace

void Feed::join(const Request& request) {
  if (feed_clients >= most_feed_clients) {
    throw Refusal(Status::too_many,
                  "There are " + std::to_string(most_feed_clients) + " feeds open already");
  }
  SoupServerMessage* message = request.message();
  if (!soup_websocket_server_process_handshake(message, nullptr, nullptr, nullptr, nullptr))
    throw Refusal(Status::bad_value, "The WebSocket's handshake is malformed");
  on_signal<>(message, "wrote-informational", [this, message] {
    const auto held = share(g_object_ref(message));
    const auto socket = share(g_object_ref(soup_server_message_get_socket(message)));
    const auto stream = share(soup_server_message_steal_connection(message));
    add(std::make_shared<Client>(Client{
        share(soup_websocket_connection_new(stream.get(), soup_server_message_get_uri(message),
                                            SOUP_WEBSOCKET_CONNECTION_SERVER, nullptr, nullptr,
                                            nullptr)),
        socket}));
  });
}

void Feed::add(const std::shared_ptr<Client>& client) {
  soup_websocket_connection_set_max_incoming_payload_size(client->connection.get(), 1024);
  on_signal<gint, GBytes*>(client->connection.get(), "message",
                           [this, weak = std::weak_ptr(client)](gint, GBytes*) {
                             const auto own = weak.lock();
                             if (!own) return;
                             own->unanswered = std::max(own->unanswered - 1, 0);
                             own->answered_at = Clock::now();
                             offer(*own);
                           });
  ++feed_clients;
  clients_.push_back(client);
  offer(*client);
}

void Feed::publish(std::string message) {
  latest_ = std::move(message);
  ++number_;
  for (const auto& client : clients_) offer(*client);
}

void Feed::offer(Client& client) {
  SoupWebsocketConnection* connection = client.connection.get();
  if (latest_.empty() || client.sent == number_ || client.unanswered >= most_unanswered ||
      soup_websocket_connection_get_state(connection) != SOUP_WEBSOCKET_STATE_OPEN ||
      g_socket_condition_check(client.socket.get(), G_IO_OUT) != G_IO_OUT)
    return;
  if (client.unanswered++ == 0) client.answered_at = Clock::now();
  client.sent = number_;
  if (type_ == SOUP_WEBSOCKET_DATA_TEXT) {
    soup_websocket_connection_send_text(connection, latest_.c_str());
  } else {
    soup_websocket_connection_send_binary(connection, latest_.data(), latest_.size());
  }
}

void Feed::tick() {
  feed_clients -= static_cast<int>(std::erase_if(clients_, [](const auto& client) {
    if (client->unanswered > 0 && Clock::now() - client->answered_at > answer_patience)
      g_socket_shutdown(client->socket.get(), TRUE, TRUE, nullptr);
    return soup_websocket_connection_get_state(client->connection.get()) ==
           SOUP_WEBSOCKET_STATE_CLOSED;
  }));
}

}  // namespace seamline::serve
