#include "tools/serve/connections.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <utility>
#include <vector>

namespace seamline::serve {
namespace {

constexpr int most_idle_connections = 256;
constexpr std::chrono::seconds request_patience{30};

bool is_hung_up(GSocket* socket) {
  pollfd watched{g_socket_get_fd(socket), POLLRDHUP};
  return poll(&watched, 1, 0) > 0;
}

}  // namespace

void Connections::watch(SoupServer* server) {
  // The server itself tells of a connection only at its first byte.
  g_signal_add_emission_hook(
      g_signal_lookup("new-connection", g_type_from_name("SoupListener")), 0,
      [](GSignalInvocationHint*, guint, const GValue* arguments, gpointer self) -> gboolean {
        static_cast<Connections*>(self)->add(G_OBJECT(g_value_get_object(&arguments[1])));
        return TRUE;
      },
      this, nullptr);
  for (const auto& [signal, is_busy] :
       {std::pair("request-read", true), {"request-finished", false}, {"request-aborted", false}}) {
    on_signal<SoupServerMessage*>(
        server, signal,
        [this, is_busy = is_busy](SoupServerMessage* message) { set_busy(message, is_busy); });
  }
  every(std::chrono::milliseconds(250), [this] { sweep(); });
}

void Connections::add(GObject* connection) {
  GSocket* socket = nullptr;
  g_object_get(connection, "socket", &socket, nullptr);
  // A phone that has left the network must not keep its download open.
  g_socket_set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, 120000, nullptr);
  connections_.push_front({share(g_object_ref(connection)), share(socket)});
  on_signal<>(connection, "disconnected", [this, connection] {
    std::erase_if(connections_,
                  [&](const Connection& own) { return own.in_soup.get() == connection; });
  });
}

void Connections::set_busy(SoupServerMessage* message, bool is_busy) {
  for (Connection& connection : connections_) {
    if (connection.socket.get() != soup_server_message_get_socket(message)) continue;
    connection.is_busy = is_busy;
    connection.idle_since = Clock::now();
  }
}

void Connections::sweep() {
  std::vector<std::shared_ptr<GObject>> forgotten;
  int idle = 0;
  for (Connection& connection : connections_) {
    if (connection.is_busy) continue;
    GSocket* socket = connection.socket.get();
    if (connection.was_hung_up) {
      forgotten.push_back(connection.in_soup);
    } else if (is_hung_up(socket)) {
      connection.was_hung_up = true;
    } else if (++idle > most_idle_connections ||
               Clock::now() - connection.idle_since > request_patience) {
      g_socket_shutdown(socket, TRUE, TRUE, nullptr);
    }
  }
  // libsoup 3.2 keeps for ever a connection that ends between two requests.
  for (const auto& connection : forgotten) g_signal_emit_by_name(connection.get(), "disconnected");
}

}  // namespace seamline::serve
