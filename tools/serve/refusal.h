#pragma once

#include <stdexcept>
#include <string>

namespace seamline::serve {

enum class Status {
  ok = 200,
  created = 201,
  accepted = 202,
  no_content = 204,
  partial = 206,
  bad_value = 400,
  no_token = 401,
  forbidden = 403,
  not_found = 404,
  wrong_method = 405,
  conflict = 409,
  too_large = 413,
  bad_range = 416,
  too_many = 429,
  internal = 500,
  unavailable = 503,
  cannot_write = 507,
};

/// A request that is not carried out. A seamline::Error counts as a bad value, or as a file that
/// cannot be written.
class Refusal : public std::runtime_error {
 public:
  Refusal(Status status, const std::string& reason) : std::runtime_error(reason), status_(status) {}
  [[nodiscard]] Status status() const { return status_; }

 private:
  Status status_;
};

}  // namespace seamline::serve
