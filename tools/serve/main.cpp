// `seamline serve`: its arguments, its start and its end.
#include <glib-unix.h>
#include <malloc.h>
#include <sys/resource.h>

#include <clocale>
#include <csignal>
#include <iostream>

#include "core/runtime/arguments.h"
#include "tools/option_parsing.h"
#include "tools/plugin.h"
#include "tools/quick_exit.h"
#include "tools/serve/http_server.h"
#include "tools/serve/routes.h"

namespace {

using namespace seamline;
using namespace seamline::serve;

struct Arguments {
  std::filesystem::path show;
  std::filesystem::path state;
  HttpServer::Options server;
};

Arguments parse_arguments(int argc, char** argv) {
  gchar* listen = nullptr;
  gchar* state = nullptr;
  gchar* certificate = nullptr;
  gchar* key = nullptr;
  gchar** hosts = nullptr;
  const std::array<GOptionEntry, 6> entries{{
      {"listen", 0, 0, G_OPTION_ARG_STRING, &listen,
       "Where to listen (127.0.0.1:8360); 0.0.0.0 is every network", "HOST:PORT"},
      {"host", 0, 0, G_OPTION_ARG_STRING_ARRAY, &hosts, "A further name that browsers reach it by",
       "NAME"},
      {"tls-cert", 0, 0, G_OPTION_ARG_FILENAME, &certificate, "Serve HTTPS with this certificate",
       "PEM"},
      {"tls-key", 0, 0, G_OPTION_ARG_FILENAME, &key, "Its key, if that is in another file", "PEM"},
      {"state", 0, 0, G_OPTION_ARG_FILENAME, &state,
       "Where to keep the console's changes (SHOW.state)", "FOLDER"},
      {},
  }};
  const commands::Usage usage{"seamline serve", "SHOW",
                              "Runs a show's cameras, recordings and streams, with a console.\n"
                              "The token is SEAMLINE_TOKEN, or is made and printed as a link."};
  const std::vector<std::string> shows = commands::take_options(usage, entries.data(), argc, argv);
  if (shows.size() != 1) refuse("Name one show file: seamline serve show.yaml");
  if (key != nullptr && certificate == nullptr) refuse("--tls-key needs --tls-cert");

  Arguments arguments{shows[0], gst::take_string(state)};
  if (arguments.state.empty()) arguments.state = std::filesystem::path(arguments.show) += ".state";
  if (listen != nullptr) arguments.server.listen = gst::take_string(listen);
  arguments.server.certificate = gst::take_string(certificate);
  arguments.server.key = gst::take_string(key);
  if (hosts != nullptr) arguments.server.hosts.assign(hosts, hosts + g_strv_length(hosts));
  g_strfreev(hosts);
  return arguments;
}

/// Empty if there is none.
std::string given_token() {
  const char* variable = g_getenv("SEAMLINE_TOKEN");
  std::string token = gst::take_string(g_strstrip(g_strdup(variable != nullptr ? variable : "")));
  if (!std::ranges::all_of(token, [](char c) { return g_ascii_isprint(c); }))
    refuse("SEAMLINE_TOKEN must be printable ASCII, since it travels in a header");
  return token;
}

/// Closes the recordings, and ends the process: nothing is taken apart, as a camera or a server
/// could hold that up.
void finish(Service& service, SavedState& saved, int status) {
  constexpr std::chrono::seconds patience{20};
  every(std::chrono::milliseconds(10), [&, status, deadline = Clock::now() + patience] {
    const bool is_closed = service.finish();
    if (!is_closed && Clock::now() < deadline) return;
    if (!is_closed) log_line("A recording could not be closed. What it holds will play");
    saved.flush();
    commands::exit_quickly(is_closed ? status : 1);
  });
}

void prepare_for_hours() {
  // A closed terminal or socket, and a file at its limit, must not end a match.
  for (const int signal : {SIGHUP, SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  // A burst of connections must leave a descriptor for the next segment.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 16384));
  setrlimit(RLIMIT_NOFILE, &files);
  // Threads come and go with each file and connection, and their arenas would keep what they freed.
  every(std::chrono::seconds(5), [] { malloc_trim(0); });
}

/// Its objects are never destroyed.
[[noreturn]] void run(const Arguments& arguments) {
  commands::load_plugin();
  const std::string given = given_token();
  const Show& show = *new Show(read_show(arguments.show));
  SavedState& saved = *new SavedState(arguments.state);
  const std::string token = given.empty() ? saved.token() : given;
  HttpServer& server = *new HttpServer(arguments.server, token);
  Service& service = *new Service(show, saved);
  const Routes routes(service, saved, server.guard());
  server.serve([&](const Request& request) { routes.handle(request); });

  std::function<void()> stop = [&] { finish(service, saved, 0); };
  for (const int signal : {SIGINT, SIGTERM}) {
    const auto on_stop = [](gpointer call) -> gboolean {
      (*static_cast<std::function<void()>*>(call))();
      return G_SOURCE_CONTINUE;
    };
    g_unix_signal_add(signal, on_stop, &stop);
  }
  service.start([&](const std::string& reason) {
    log_line(reason);
    finish(service, saved, 1);
  });
  std::cout << "The console is at " << server.url()
            << (given.empty() ? "#token=" + gst::take_string(
                                                g_uri_escape_string(token.c_str(), nullptr, FALSE))
                              : "")
            << '\n'
            << std::flush;
  while (true) g_main_context_iteration(nullptr, TRUE);
}

}  // namespace

int main(int argc, char** argv) try {
  std::setlocale(LC_CTYPE, "");
  prepare_for_hours();
  run(parse_arguments(argc, argv));
} catch (const std::exception& error) {
  log_line(error.what());
  commands::exit_quickly(1);
}
