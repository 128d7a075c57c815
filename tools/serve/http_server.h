// Listens, and passes on the requests that the guard lets in and that are not too large.
#pragma once

#include "tools/serve/connections.h"
#include "tools/serve/guard.h"

namespace seamline::serve {

class HttpServer {
 public:
  struct Options {
    std::string listen = "127.0.0.1:8360";
    std::string certificate;  ///< PEM files; none for plain HTTP.
    std::string key;
    std::vector<std::string> hosts;
  };

  /// Throws if it cannot listen. Requests wait until the main loop runs.
  HttpServer(const Options& options, std::string token);

  /// The handler replies, defers, or throws.
  void serve(std::function<void(const Request&)> handler) { handler_ = std::move(handler); }

  [[nodiscard]] const Guard& guard() const { return guard_; }
  /// Of the console, ending in a slash.
  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  void listen(const Options& options);
  void see_headers(SoupServerMessage* message);
  void see_request(SoupServerMessage* message);

  std::shared_ptr<SoupServer> server_;
  Guard guard_;
  std::string url_;
  std::function<void(const Request&)> handler_;
  Connections connections_;
};

}  // namespace seamline::serve
