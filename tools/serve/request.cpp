#include "tools/serve/request.h"

#include <sstream>
#include <thread>

#include "gst/gobject/owned.h"
#include "seamline/error.h"

namespace seamline::serve {

Request::Request(SoupServerMessage* message)
    : shared_(std::make_shared<Shared>(Shared{share(g_object_ref(message))})) {
  on_signal<>(message, "finished", [weak = std::weak_ptr(shared_)] {
    if (const auto shared = weak.lock()) shared->is_over = true;
  });
}

std::string_view Request::method() const {
  const std::string_view name = soup_server_message_get_method(message());
  return name == "HEAD" ? "GET" : name;
}

std::vector<std::string> Request::path() const {
  std::istringstream whole(g_uri_get_path(soup_server_message_get_uri(message())));
  std::vector<std::string> parts;
  whole.ignore();
  for (std::string part; std::getline(whole, part, '/');)
    parts.push_back(gst::take_string(g_uri_unescape_string(part.c_str(), nullptr)));
  return parts;
}

std::string Request::header(const char* name) const {
  const char* value =
      soup_message_headers_get_list(soup_server_message_get_request_headers(message()), name);
  return value != nullptr ? value : "";
}

bool Request::is_websocket() const {
  return g_ascii_strcasecmp(header("Upgrade").c_str(), "websocket") == 0;
}

Json Request::body() const {
  const SoupMessageBody* bytes = soup_server_message_get_request_body(message());
  if (bytes->length == 0) return Json::object();
  return parse_object({bytes->data, static_cast<std::size_t>(bytes->length)});
}

void Request::defer() const {
  if (!std::exchange(shared_->is_deferred, true)) soup_server_message_pause(message());
}

void Request::set_header(const char* name, const std::string& value) const {
  soup_message_headers_replace(soup_server_message_get_response_headers(message()), name,
                               value.c_str());
}

void Request::reply(Status status, const char* type, std::string_view body) const {
  if (std::exchange(shared_->is_over, true)) return;
  soup_server_message_set_status(message(), static_cast<guint>(status), nullptr);
  if (type != nullptr)
    soup_server_message_set_response(message(), type, SOUP_MEMORY_COPY, body.data(), body.size());
  if (shared_->is_deferred) soup_server_message_unpause(message());
}

void Request::reply(Status status, const Json& body) const {
  reply(status, body.is_null() ? nullptr : "application/json", text_of(body) + '\n');
}

void Request::refuse(const std::exception& error) const {
  const Status status = refusal_for(error).status();
  if (status == Status::no_token) set_header("WWW-Authenticate", "Bearer");
  if (status == Status::too_many) set_header("Retry-After", "1");
  reply(status, {{"error", error.what()}});
}

void Request::reply_from_thread(Status status, std::function<Json()> work) const {
  constexpr int most_threads = 4;
  static int threads = 0;
  if (threads == most_threads)
    throw Refusal(Status::too_many, "The last snapshots and clips are still being written");
  ++threads;
  defer();
  std::thread([self = *this, status, work = std::move(work)]() mutable {
    std::function<void(const Request&)> answer;
    try {
      answer = [status, result = work()](const Request& own) { own.reply(status, result); };
    } catch (const std::exception& error) {
      answer = [refusal = refusal_for(error)](const Request& own) { own.refuse(refusal); };
    }
    on_main_loop([self = std::move(self), answer] {
      --threads;
      answer(self);
    });
  }).detach();
}

Refusal refusal_for(const std::exception& error) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) return *refusal;
  const auto* known = dynamic_cast<const Error*>(&error);
  return {known == nullptr                     ? Status::internal
          : known->kind() == Error::Kind::file ? Status::cannot_write
                                               : Status::bad_value,
          error.what()};
}

}  // namespace seamline::serve
