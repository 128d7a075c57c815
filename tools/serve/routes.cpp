#include "tools/serve/routes.h"

#include <sstream>

#include "core/runtime/arguments.h"
#include "tools/serve/download.h"
#include "tools/serve/metrics.h"
#include "tools/serve/moments.h"

namespace seamline::serve {
namespace {

std::optional<std::vector<std::string>> match_route(const std::string& pattern,
                                                    const std::vector<std::string>& path) {
  std::vector<std::string> names;
  std::istringstream parts(pattern.substr(1));
  auto given = path.begin();
  for (std::string part; std::getline(parts, part, '/'); ++given) {
    if (given == path.end() || (part != "*" && part != *given)) return std::nullopt;
    if (part == "*") names.push_back(*given);
  }
  return given == path.end() ? std::optional(names) : std::nullopt;
}

void send_resource(const Request& request, const std::string& folder, const std::string& name) {
  static const std::map<std::string, const char*> types{
      {".html", "text/html; charset=utf-8"},
      {".js", "text/javascript; charset=utf-8"},
      {".css", "text/css; charset=utf-8"},
      {".svg", "image/svg+xml"},
      {".png", "image/png"},
      {".webmanifest", "application/manifest+json"},
      {".yaml", "application/yaml"}};
  const auto type = types.find(std::filesystem::path(name).extension());
  const std::unique_ptr<GBytes, decltype(&g_bytes_unref)> bytes(
      g_resources_lookup_data((folder + name).c_str(), G_RESOURCE_LOOKUP_FLAGS_NONE, nullptr),
      g_bytes_unref);
  if (!bytes || type == types.end()) throw Refusal(Status::not_found, "There is no such page");
  gsize size = 0;
  const auto* data = static_cast<const char*>(g_bytes_get_data(bytes.get(), &size));
  request.reply(Status::ok, type->second, {data, size});
}

int camera_number(const Cameras& cameras, const std::string& text) {
  guint64 number = 0;
  if (!g_ascii_string_to_unsigned(text.c_str(), 10, 0, cameras.count() - 1, &number, nullptr))
    throw Refusal(Status::not_found, "The show has no such camera");
  return static_cast<int>(number);
}

}  // namespace

Routes::Routes(Service& service, SavedState& saved, const Guard& guard)
    : service_(service), saved_(saved) {
  add_status(guard);
  add_views();
  add_outputs();
  add_set_up();
  add("GET", "/", [](const Request& request, const Names&) {
    send_resource(request, "/seamline/console/", "index.html");
  });
  add("GET", "/*", [](const Request& request, const Names& names) {
    send_resource(request, "/seamline/console/", names[0]);
  });
}

void Routes::handle(const Request& request) const {
  const std::vector<std::string> path = request.path();
  std::string allowed;
  for (const Route& route : routes_) {
    const auto names = match_route(route.pattern, path);
    if (names && route.method == request.method()) {
      route.handler(request, *names);
      return;
    }
    if (names && allowed.find(route.method) == std::string::npos)
      allowed.append(allowed.empty() ? "" : ", ").append(route.method);
  }
  if (allowed.empty()) throw Refusal(Status::not_found, "There is no such route");
  request.set_header("Allow", allowed);
  throw Refusal(Status::wrong_method, "This route takes " + allowed);
}

void Routes::add(std::string_view method, std::string pattern, Handler handler) {
  routes_.push_back({method, std::move(pattern), std::move(handler)});
}

void Routes::reads(std::string pattern, std::function<Json(const Names&)> read) {
  add("GET", std::move(pattern),
      [read = std::move(read)](const Request& request, const Names& names) {
        request.reply(Status::ok, read(names));
      });
}

void Routes::changes(std::string_view method, std::string pattern,
                     std::function<Json(const Names&, const Json&)> change, Status status) {
  add(method, std::move(pattern),
      [this, status, change = std::move(change)](const Request& request, const Names& names) {
        const Json result = change(names, request.body());
        request.defer();
        saved_.when_saved(
            [=] { request.reply(result.is_null() ? Status::no_content : status, result); });
      });
}

void Routes::add_status(const Guard& guard) {
  add("GET", "/healthz", [this](const Request& request, const Names&) {
    const bool is_healthy = service_.is_healthy();
    request.reply(is_healthy ? Status::ok : Status::unavailable, "text/plain",
                  is_healthy ? "Frames are leaving.\n" : "Frames are not leaving.\n");
  });
  add("GET", "/metrics", [this](const Request& request, const Names&) {
    request.reply(Status::ok, "text/plain; version=0.0.4; charset=utf-8", metrics_of(service_));
  });
  add("GET", "/api/openapi.yaml", [](const Request& request, const Names&) {
    send_resource(request, "/seamline/", "openapi.yaml");
  });
  add("POST", "/api/tickets", [&guard](const Request& request, const Names&) {
    const Json body = request.body();
    expect_fields(body, {"path"});
    const Json path = body.value("path", Json());
    request.reply(
        Status::ok,
        {{"url", guard.url_with_ticket(path.is_string() ? path.get<std::string>() : "")}});
  });
  add("GET", "/api/state", [this](const Request& request, const Names&) {
    request.is_websocket() ? service_.state_feed().join(request)
                           : request.reply(Status::ok, service_.state());
  });
  reads("/api/score", [this](const Names&) { return service_.studio().scoreboard().get(); });
  changes("PATCH", "/api/score", [this](const Names&, const Json& body) {
    service_.studio().scoreboard().change(body);
    return service_.studio().scoreboard().get();
  });
}

void Routes::add_views() {
  reads("/api/panorama", [this](const Names&) { return service_.panorama(); });
  changes("PATCH", "/api/panorama", [this](const Names&, const Json& body) {
    service_.change_panorama(body);
    return service_.panorama();
  });
  add("GET", "/api/panorama/preview",
      [this](const Request& request, const Names&) { service_.panorama_preview().serve(request); });
  reads("/api/views/*", [this](const Names& names) { return service_.view(names[0]).settings(); });
  changes("PATCH", "/api/views/*", [this](const Names& names, const Json& body) {
    service_.view(names[0]).change(body);
    return service_.view(names[0]).settings();
  });
  add("GET", "/api/views/*/preview", [this](const Request& request, const Names& names) {
    service_.view(names[0]).preview().serve(request);
  });
  changes("PUT", "/api/views/*/presets/*", [this](const Names& names, const Json& body) {
    return service_.view(names[0]).save_preset(names[1], body);
  });
  changes("DELETE", "/api/views/*/presets/*", [this](const Names& names, const Json&) {
    service_.view(names[0]).remove_preset(names[1]);
    return Json();
  });
  changes("POST", "/api/views/*/presets/*/recall", [this](const Names& names, const Json&) {
    service_.view(names[0]).recall_preset(names[1]);
    return service_.view(names[0]).settings();
  });
}

void Routes::add_outputs() {
  reads("/api/outputs/*",
        [this](const Names& names) { return service_.output(names[0]).describe(); });
  changes("PATCH", "/api/outputs/*", [this](const Names& names, const Json& body) {
    ViewOutput& output = service_.output(names[0]);
    expect_fields(body, {"on"});
    output.switch_on(as_flag("on", body.value("on", Json())));
    return output.describe();
  });
  add("POST", "/api/views/*/snapshots", [this](const Request& request, const Names& names) {
    request.reply_from_thread(Status::created,
                              take_snapshot(service_.view(names[0]), service_.files()));
  });
  add("POST", "/api/marks", [this](const Request& request, const Names&) {
    request.reply_from_thread(Status::created, take_clips(service_.views(), service_.files()));
  });
  reads("/api/files", [this](const Names&) { return Json{{"files", service_.files().list()}}; });
  add("GET", "/api/files/*", [this](const Request& request, const Names& names) {
    send_file(request, service_.files().find(names[0]));
  });
  changes("DELETE", "/api/files/*", [this](const Names& names, const Json&) {
    service_.files().remove(names[0]);
    return Json();
  });
}

void Routes::add_set_up() {
  Cameras& cameras = service_.studio().cameras();
  changes("PUT", "/api/cameras/*/address", [&cameras](const Names& names, const Json& body) {
    const int number = camera_number(cameras, names[0]);
    expect_fields(body, {"address"});
    cameras.set_address(number, body.value("address", Json()));
    return cameras.describe(number);
  });
  changes("DELETE", "/api/cameras/*/address", [&cameras](const Names& names, const Json&) {
    const int number = camera_number(cameras, names[0]);
    cameras.reset_address(number);
    return cameras.describe(number);
  });
  reads("/api/field", [this](const Names&) { return service_.field(); });
  changes("PUT", "/api/field", [this](const Names&, const Json& body) {
    service_.set_field(body);
    return service_.field();
  });

  Calibration& calibration = service_.calibration();
  reads("/api/calibration", [&calibration](const Names&) { return calibration.describe(); });
  const auto start = [&calibration](const Names&, const Json& body) {
    expect_fields(body, {"from"});
    const Json from = body.value("from", Json("rig"));
    if (from != "rig" && from != "scratch") refuse("from must be rig or scratch");
    calibration.start(from == "scratch");
    return calibration.describe();
  };
  changes("POST", "/api/calibration", start, Status::accepted);
  const auto calling = [&calibration](void (Calibration::*step)()) {
    return [&calibration, step](const Names&, const Json&) {
      (calibration.*step)();
      return calibration.describe();
    };
  };
  changes("DELETE", "/api/calibration", calling(&Calibration::discard));
  changes("POST", "/api/calibration/accept", calling(&Calibration::accept));
  changes("POST", "/api/calibration/revert", calling(&Calibration::revert));
  add("GET", "/api/calibration/pictures/*",
      [&calibration](const Request& request, const Names& names) {
        request.reply(Status::ok, "image/jpeg", calibration.picture(names[0]));
      });
}

}  // namespace seamline::serve
