// Talks to a `seamline serve` on the loopback interface, for the benchmark and the tests. It shares
// no code with the service, and needs no libsoup.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace seamline::bench {

/// Each call throws if the connection fails, or is silent for a minute.
class LoopbackConnection {
 public:
  explicit LoopbackConnection(int port);
  LoopbackConnection(const LoopbackConnection&) = delete;
  LoopbackConnection& operator=(const LoopbackConnection&) = delete;
  ~LoopbackConnection();

  void write(const std::string& bytes) const;
  [[nodiscard]] std::string read(std::size_t count) const;
  /// Up to and with the empty line.
  [[nodiscard]] std::string read_head() const;

 private:
  int socket_;
};

struct HttpReply {
  int status = 0;
  std::string head;
  std::string body;

  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(body); }
};

struct ServiceClient {
  int port = 0;
  std::string token;  ///< Empty for none.

  /// The port is taken from the line that the service prints.
  static int port_in(const std::string& output);

  /// The request's line and headers. Each of `headers` ends in CR LF, and they may have a Host.
  [[nodiscard]] std::string head(const std::string& method, const std::string& path,
                                 const std::string& headers) const;
  /// Sends the bytes as they are.
  [[nodiscard]] HttpReply exchange(const std::string& bytes) const;
  [[nodiscard]] HttpReply ask(const std::string& method, const std::string& path,
                              const std::string& body = "", const std::string& headers = "") const;
  /// These two throw unless the status is 2xx.
  [[nodiscard]] nlohmann::json get(const std::string& path) const { return call("GET", path); }
  // NOLINTNEXTLINE(modernize-use-nodiscard): many changes are made for their effect alone.
  nlohmann::json call(const std::string& method, const std::string& path,
                      const nlohmann::json& body = nullptr) const;
  /// One with no labels.
  [[nodiscard]] double metric(const std::string& name) const;
};

/// A WebSocket to one of the feeds.
class FeedClient {
 public:
  /// Throws, with the status, if it is refused.
  FeedClient(const ServiceClient& service, const std::string& path,
             const std::string& headers = "");

  /// The next message, which it answers.
  [[nodiscard]] std::string next() const;
  /// As if it had read one.
  void answer() const;

 private:
  LoopbackConnection connection_;
};

}  // namespace seamline::bench
