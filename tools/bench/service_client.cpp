#include "tools/bench/service_client.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <stdexcept>

namespace seamline::bench {

LoopbackConnection::LoopbackConnection(int port)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience{.tv_sec = 60};
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return;
  close(socket_);
  throw std::runtime_error("the service does not listen");
}

LoopbackConnection::~LoopbackConnection() { close(socket_); }

void LoopbackConnection::write(const std::string& bytes) const {
  if (send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes))
    throw std::runtime_error("the service has hung up");
}

std::string LoopbackConnection::read(std::size_t count) const {
  std::string bytes(count, '\0');
  if (count > 0 && recv(socket_, bytes.data(), count, MSG_WAITALL) != std::ssize(bytes))
    throw std::runtime_error("the service has hung up, or is silent");
  return bytes;
}

std::string LoopbackConnection::read_head() const {
  std::string head;
  while (!head.ends_with("\r\n\r\n")) head += read(1);
  return head;
}

int ServiceClient::port_in(const std::string& output) {
  const std::string start = "://127.0.0.1:";
  const std::size_t line = output.find("The console is at");
  if (line == std::string::npos) throw std::runtime_error("the service has not started: " + output);
  return std::stoi(output.substr(output.find(start, line) + start.size()));
}

std::string ServiceClient::head(const std::string& method, const std::string& path,
                                const std::string& headers) const {
  std::string text = method + ' ' + path + " HTTP/1.1\r\n" + headers;
  if (headers.find("Host:") == std::string::npos)
    text += "Host: 127.0.0.1:" + std::to_string(port) + "\r\n";
  if (!token.empty()) text += "Authorization: Bearer " + token + "\r\n";
  return text + "\r\n";
}

HttpReply ServiceClient::exchange(const std::string& bytes) const {
  const LoopbackConnection connection(port);
  connection.write(bytes);
  HttpReply reply{.head = connection.read_head()};
  reply.status = std::stoi(reply.head.substr(reply.head.find(' ')));
  const std::string length = "Content-Length: ";
  if (const std::size_t at = reply.head.find(length); at != std::string::npos)
    reply.body = connection.read(std::stoull(reply.head.substr(at + length.size())));
  return reply;
}

HttpReply ServiceClient::ask(const std::string& method, const std::string& path,
                             const std::string& body, const std::string& headers) const {
  return exchange(
      head(method, path, headers + "Content-Length: " + std::to_string(body.size()) + "\r\n") +
      body);
}

nlohmann::json ServiceClient::call(const std::string& method, const std::string& path,
                                   const nlohmann::json& body) const {
  const HttpReply reply = ask(method, path, body.is_null() ? "" : body.dump());
  if (reply.status / 100 != 2)
    throw std::runtime_error(method + ' ' + path + " gives " + reply.body);
  return reply.body.empty() ? nlohmann::json() : reply.json();
}

double ServiceClient::metric(const std::string& name) const {
  const std::string text = ask("GET", "/metrics").body;
  const std::size_t line = text.find('\n' + name + ' ');
  if (line == std::string::npos) throw std::runtime_error("there is no metric " + name);
  return nlohmann::json::parse(
      text.substr(line + name.size() + 2, text.find('\n', line + 1) - line - name.size() - 2));
}

FeedClient::FeedClient(const ServiceClient& service, const std::string& path,
                       const std::string& headers)
    : connection_(service.port) {
  connection_.write(service.head("GET", path,
                                 headers + "Upgrade: websocket\r\nConnection: Upgrade\r\n"
                                           "Sec-WebSocket-Version: 13\r\n"
                                           "Sec-WebSocket-Key: c2VhbWxpbmUgY2xpZW50IQ==\r\n"));
  const std::string head = connection_.read_head();
  if (!head.starts_with("HTTP/1.1 101")) throw std::runtime_error(head.substr(0, head.find('\r')));
}

/// RFC 6455, section 5.2. The service sends each message as one frame.
std::string FeedClient::next() const {
  std::size_t length = connection_.read(2)[1] & 127;
  if (length >= 126) {
    const std::string digits = connection_.read(length == 126 ? 2 : 8);
    length = 0;
    for (const char digit : digits) length = 256 * length + static_cast<unsigned char>(digit);
  }
  std::string message = connection_.read(length);
  answer();
  return message;
}

void FeedClient::answer() const { connection_.write({"\x81\x81\0\0\0\0.", 7}); }

}  // namespace seamline::bench
