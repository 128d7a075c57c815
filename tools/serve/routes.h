// The API of openapi.yaml, and the console's files.
#pragma once

#include "tools/serve/guard.h"
#include "tools/serve/service.h"

namespace seamline::serve {

class Routes {
 public:
  Routes(Service& service, SavedState& saved, const Guard& guard);

  /// Throws a Refusal, or what the service does.
  void handle(const Request& request) const;

 private:
  /// What stands in the path for each * of the pattern.
  using Names = std::vector<std::string>;
  using Handler = std::function<void(const Request&, const Names&)>;

  struct Route {
    std::string_view method;
    std::string pattern;
    Handler handler;
  };

  void add(std::string_view method, std::string pattern, Handler handler);
  /// A GET of JSON.
  void reads(std::string pattern, std::function<Json(const Names&)> read);
  /// The reply waits until the change is saved. A null result is 204.
  void changes(std::string_view method, std::string pattern,
               std::function<Json(const Names&, const Json& body)> change,
               Status status = Status::ok);

  void add_status(const Guard& guard);
  void add_views();
  void add_outputs();
  void add_set_up();

  Service& service_;
  SavedState& saved_;
  std::vector<Route> routes_;
};

}  // namespace seamline::serve
