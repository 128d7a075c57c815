// Who may make a request.
#pragma once

#include <map>
#include <set>

#include "tools/serve/request.h"

namespace seamline::serve {

class Guard {
 public:
  /// `hosts` are the names that the service goes by, beside its addresses and this machine's names.
  Guard(std::string token, const std::vector<std::string>& hosts);

  /// Throws a Refusal. It needs only the headers.
  void admit(const Request& request);

  /// A URL that stands in for the token, for a GET of one path.
  [[nodiscard]] std::string url_with_ticket(const std::string& path) const;

 private:
  /// A token bucket.
  struct Allowance {
    double requests;
    Clock::time_point at;
  };

  void check_site(const Request& request, bool is_public) const;
  [[nodiscard]] bool has_token(const Request& request) const;
  [[nodiscard]] bool has_ticket(const Request& request) const;
  [[nodiscard]] std::string signature_of(const std::string& text) const;
  void count(const std::string& client);

  std::string token_;
  std::string key_;
  std::set<std::string> hosts_;
  std::map<std::string, Allowance> allowances_;
};

}  // namespace seamline::serve
