#include "tools/serve/http_server.h"

#include "core/runtime/arguments.h"
#include "gst/gobject/owned.h"

namespace seamline::serve {
namespace {

constexpr goffset most_body_bytes = 64 << 10;

constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src "
    "'self'; "
    "connect-src 'self'; manifest-src 'self'; form-action 'none'; base-uri 'none'; "
    "frame-ancestors 'none'";

std::shared_ptr<GNetworkAddress> parse_listen(const std::string& text) {
  GSocketConnectable* parsed = g_network_address_parse(text.c_str(), 0, nullptr);
  const auto address = share(G_NETWORK_ADDRESS(parsed));
  if (!address || *g_network_address_get_hostname(address.get()) == '\0' ||
      !g_regex_match_simple(R"(^([^:]+|\[.+\]):\d+$)", text.c_str(), GRegexCompileFlags(),
                            GRegexMatchFlags()))
    refuse("--listen must be like 127.0.0.1:8360, or 0.0.0.0:8360 for every network");
  return address;
}

std::vector<std::string> hosts_of(const HttpServer::Options& options) {
  std::vector<std::string> hosts = options.hosts;
  hosts.emplace_back(g_network_address_get_hostname(parse_listen(options.listen).get()));
  return hosts;
}

/// A client that is still sending would lose the reply if the socket were closed under it.
void drain(const std::shared_ptr<GIOStream>& stream, const std::shared_ptr<GSocket>& socket,
           int rounds) {
  std::vector<char> bytes(1 << 20);
  if (rounds > 0 && g_socket_receive_with_blocking(socket.get(), bytes.data(), bytes.size(), FALSE,
                                                   nullptr, nullptr) != 0) {
    after(std::chrono::milliseconds(10), [=] { drain(stream, socket, rounds - 1); });
  } else {
    g_socket_shutdown(socket.get(), TRUE, TRUE, nullptr);
  }
}

/// libsoup would read the whole body before it replied.
void refuse_unread(SoupServerMessage* message, const Refusal& refusal) {
  soup_message_body_set_accumulate(soup_server_message_get_request_body(message), FALSE);
  soup_server_message_pause(message);
  const auto code = static_cast<guint>(refusal.status());
  const std::string body = text_of({{"error", refusal.what()}}) + '\n';
  const std::string reply =
      "HTTP/1.1 " + std::to_string(code) + ' ' + soup_status_get_phrase(code) +
      "\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: " +
      std::to_string(body.size()) + "\r\n\r\n" + body;
  on_main_loop([reply, held = share(g_object_ref(message))] {
    GSocket* open = soup_server_message_get_socket(held.get());
    if (open == nullptr) return;
    const auto socket = share(g_object_ref(open));
    const auto stream = share(soup_server_message_steal_connection(held.get()));
    if (!stream) return;
    g_pollable_stream_write_all(g_io_stream_get_output_stream(stream.get()), reply.data(),
                                reply.size(), FALSE, nullptr, nullptr, nullptr);
    drain(stream, socket, 200);
  });
}

}  // namespace

HttpServer::HttpServer(const Options& options, std::string token)
    : server_(share(soup_server_new("raw-paths", TRUE, nullptr))),
      guard_(std::move(token), hosts_of(options)) {
  listen(options);
  connections_.watch(server_.get());
  soup_server_add_early_handler(
      server_.get(), nullptr,
      [](SoupServer*, SoupServerMessage* message, const char*, GHashTable*, gpointer self) {
        static_cast<HttpServer*>(self)->see_headers(message);
      },
      this, nullptr);
  soup_server_add_handler(
      server_.get(), nullptr,
      [](SoupServer*, SoupServerMessage* message, const char*, GHashTable*, gpointer self) {
        static_cast<HttpServer*>(self)->see_request(message);
      },
      this, nullptr);
}

void HttpServer::listen(const Options& options) {
  GError* error = nullptr;
  const bool is_secure = !options.certificate.empty();
  if (is_secure) {
    const auto certificate = share(g_tls_certificate_new_from_files(
        options.certificate.c_str(),
        (options.key.empty() ? options.certificate : options.key).c_str(), &error));
    if (!certificate)
      refuse(std::string("The certificate or its key cannot be used: ") +
             gst::adopt(error)->message);
    soup_server_set_tls_certificate(server_.get(), certificate.get());
  }
  const auto named = parse_listen(options.listen);
  const auto addresses = share(g_socket_connectable_enumerate(G_SOCKET_CONNECTABLE(named.get())));
  const auto address = share(g_socket_address_enumerator_next(addresses.get(), nullptr, &error));
  if (!address ||
      !soup_server_listen(server_.get(), address.get(),
                          is_secure ? SOUP_SERVER_LISTEN_HTTPS : SoupServerListenOptions(), &error))
    refuse("The service cannot listen on " + options.listen + ": " + gst::adopt(error)->message);

  GSList* uris = soup_server_get_uris(server_.get());
  const int port = g_uri_get_port(static_cast<GUri*>(uris->data));
  g_slist_free_full(uris, [](gpointer uri) { g_uri_unref(static_cast<GUri*>(uri)); });
  std::string host = g_network_address_get_hostname(named.get());
  if (g_inet_address_get_is_any(
          g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(address.get()))))
    host = g_get_host_name();
  if (!options.hosts.empty()) host = options.hosts.front();
  url_ = gst::take_string(g_uri_join(G_URI_FLAGS_NONE, is_secure ? "https" : "http", nullptr,
                                     host.c_str(), port, "/", nullptr, nullptr));
}

void HttpServer::see_headers(SoupServerMessage* message) {
  const Request request(message);
  request.set_header("Content-Security-Policy", content_policy);
  request.set_header("X-Content-Type-Options", "nosniff");
  request.set_header("Referrer-Policy", "no-referrer");
  request.set_header("Cross-Origin-Resource-Policy", "same-origin");
  request.set_header("Cache-Control", "no-store");
  Refusal refusal(Status::too_large, "The body is past the limit of 64 KiB");
  SoupMessageHeaders* headers = soup_server_message_get_request_headers(message);
  const bool is_too_large = soup_message_headers_get_content_length(headers) > most_body_bytes;
  try {
    guard_.admit(request);
  } catch (const Refusal& reason) {
    refusal = reason;
    request.refuse(reason);
  }
  if (is_too_large) {
    refuse_unread(message, refusal);
    return;
  }
  on_signal<GBytes*>(message, "got-chunk", [=, total = goffset{0}](GBytes* chunk) mutable {
    const bool was_within = total <= most_body_bytes;
    total += static_cast<goffset>(g_bytes_get_size(chunk));
    if (!was_within || total <= most_body_bytes) return;
    refuse_unread(message, refusal);
  });
}

void HttpServer::see_request(SoupServerMessage* message) {
  const Request request(message);
  try {
    handler_(request);
  } catch (const std::exception& error) {
    request.refuse(error);
  }
}

}  // namespace seamline::serve
