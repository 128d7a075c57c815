#pragma once

#include <libsoup/soup.h>

#include <exception>
#include <vector>

#include "tools/serve/main_loop.h"
#include "tools/serve/refusal.h"
#include "tools/serve/values.h"

namespace seamline::serve {

/// An HTTP request that has been let in. Copies stand for the same one, and only its first reply
/// counts.
class Request {
 public:
  explicit Request(SoupServerMessage* message);

  [[nodiscard]] SoupServerMessage* message() const { return shared_->message.get(); }
  /// GET for HEAD too.
  [[nodiscard]] std::string_view method() const;
  /// The parts between the slashes, each decoded.
  [[nodiscard]] std::vector<std::string> path() const;
  /// Empty if there is none.
  [[nodiscard]] std::string header(const char* name) const;
  [[nodiscard]] bool is_websocket() const;
  /// An empty body is an empty object. Throws if it is no object.
  [[nodiscard]] Json body() const;

  /// For a reply that comes after the handler has returned.
  void defer() const;
  void set_header(const char* name, const std::string& value) const;
  void reply(Status status, const char* type, std::string_view body) const;
  /// A null is no body.
  void reply(Status status, const Json& body) const;
  void refuse(const std::exception& error) const;

  /// Does the work on a thread of its own, and replies with its result or its error.
  void reply_from_thread(Status status, std::function<Json()> work) const;

 private:
  struct Shared {
    std::shared_ptr<SoupServerMessage> message;
    bool is_deferred = false;
    bool is_over = false;
  };

  std::shared_ptr<Shared> shared_;
};

Refusal refusal_for(const std::exception& error);

}  // namespace seamline::serve
