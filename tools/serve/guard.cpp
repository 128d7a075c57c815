#include "tools/serve/guard.h"

#include "core/runtime/arguments.h"
#include "gst/gobject/owned.h"
#include "tools/serve/saved_state.h"

namespace seamline::serve {
namespace {

constexpr double requests_a_second = 100;
constexpr double request_burst = 300;
constexpr std::int64_t ticket_seconds = 600;

std::string host_key(const std::string& name) {
  std::string key = gst::take_string(g_ascii_strdown(name.c_str(), -1));
  if (key.ends_with('.')) key.pop_back();
  return key;
}

std::int64_t ticket_clock() { return g_get_monotonic_time() / G_USEC_PER_SEC; }

}  // namespace

Guard::Guard(std::string token, const std::vector<std::string>& hosts)
    : token_(std::move(token)), key_(random_secret()) {
  const std::string own = host_key(g_get_host_name());
  hosts_ = {"localhost", own, own.substr(0, own.find('.')) + ".local"};
  for (const std::string& host : hosts) hosts_.insert(host_key(host));
}

void Guard::admit(const Request& request) {
  const std::vector<std::string> path = request.path();
  const bool is_public = path.empty() || (path[0] != "api" && path[0] != "metrics");
  const bool is_trusted = has_token(request) || has_ticket(request);
  // A flood from behind the same proxy must not lock the operator out.
  const char* address = soup_server_message_get_remote_host(request.message());
  count((is_trusted ? "+" : "-") + std::string(address != nullptr ? address : ""));
  check_site(request, is_public);
  if (!is_public && !is_trusted) throw Refusal(Status::no_token, "The token is missing or wrong");
}

void Guard::check_site(const Request& request, bool is_public) const {
  // Another site could point a name of its own at this address, and then be of the same origin.
  const std::string host = host_key(g_uri_get_host(soup_server_message_get_uri(request.message())));
  if (!g_hostname_is_ip_address(host.c_str()) && !hosts_.contains(host))
    throw Refusal(Status::forbidden, "The service does not go by this name. Give it with --host");
  const std::string origin = host_key(request.header("Origin"));
  const std::string own = host_key(request.header("Host"));
  const std::string site = request.header("Sec-Fetch-Site");
  // A link on another site may lead to the page.
  if ((!origin.empty() && origin != "http://" + own && origin != "https://" + own) ||
      (!is_public && (site == "cross-site" || site == "same-site")))
    throw Refusal(Status::forbidden, "Another site's page may not use the service");
}

/// Comparing signatures, which nobody can foresee, takes a time that tells nothing.
bool Guard::has_token(const Request& request) const {
  const std::string given = request.header("Authorization");
  constexpr std::string_view scheme = "Bearer ";
  return g_ascii_strncasecmp(given.c_str(), scheme.data(), scheme.size()) == 0 &&
         signature_of(given.substr(scheme.size())) == signature_of(token_);
}

bool Guard::has_ticket(const Request& request) const {
  const char* query = g_uri_get_query(soup_server_message_get_uri(request.message()));
  constexpr std::string_view name = "ticket=";
  if (request.method() != "GET" || query == nullptr || !std::string_view(query).starts_with(name))
    return false;
  const std::string ticket =
      std::string(query).substr(name.size(), std::strcspn(query, "&") - name.size());
  const std::int64_t expiry = g_ascii_strtoll(ticket.c_str(), nullptr, 10);
  std::string path;
  for (const std::string& part : request.path()) path += '/' + part;
  const std::string start = std::to_string(expiry) + '.';
  return ticket_clock() <= expiry &&
         signature_of(ticket) == signature_of(start + signature_of(start + path));
}

std::string Guard::url_with_ticket(const std::string& path) const {
  if (!path.starts_with("/api/") || path.size() > 1024 || path.find('\0') != std::string::npos)
    refuse("path must be one of the API's, such as /api/state");
  const std::string start = std::to_string(ticket_clock() + ticket_seconds) + '.';
  return gst::take_string(g_uri_escape_string(path.c_str(), "/", FALSE)) + "?ticket=" + start +
         signature_of(start + path);
}

std::string Guard::signature_of(const std::string& text) const {
  return gst::take_string(
      g_compute_hmac_for_string(G_CHECKSUM_SHA256, reinterpret_cast<const guchar*>(key_.data()),
                                key_.size(), text.data(), static_cast<gssize>(text.size())));
}

void Guard::count(const std::string& client) {
  const Clock::time_point now = Clock::now();
  const auto refilled = [&](const Allowance& old) {
    return old.requests + requests_a_second * std::chrono::duration<double>(now - old.at).count();
  };
  if (!allowances_.contains(client))
    std::erase_if(allowances_,
                  [&](const auto& old) { return refilled(old.second) >= request_burst; });
  Allowance& allowance =
      allowances_.try_emplace(client, Allowance{request_burst, now}).first->second;
  allowance = {std::min(refilled(allowance), request_burst), now};
  if (allowance.requests < 1)
    throw Refusal(Status::too_many, "Requests come faster than the limit of 100 a second");
  --allowance.requests;
}

}  // namespace seamline::serve
