// The service's objects belong to GLib's main loop, and last as long as the process.
#pragma once

#include <glib-object.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>

namespace seamline::serve {

using Clock = std::chrono::steady_clock;

/// Any thread may call these. The work runs on the main loop.
void after(std::chrono::milliseconds delay, std::function<void()> work);
inline void on_main_loop(std::function<void()> work) { after({}, std::move(work)); }
void every(std::chrono::milliseconds period, std::function<void()> work);

/// A line on stderr.
void log_line(const std::string& text);

/// Takes over a reference to a GObject.
template <class Object>
std::shared_ptr<Object> share(Object* object) {
  return {object, [](Object* held) {
            if (held != nullptr) g_object_unref(held);
          }};
}

/// The handler gets the signal's arguments after the object, and lives as long as the object.
template <class... Arguments>
void on_signal(gpointer object, const char* signal,
               std::type_identity_t<std::function<void(Arguments...)>> handler) {
  using Handler = decltype(handler);
  const auto call = +[](gpointer, Arguments... arguments, gpointer own) {
    (*static_cast<Handler*>(own))(arguments...);
  };
  g_signal_connect_data(
      object, signal, G_CALLBACK(call), new Handler(std::move(handler)),
      [](gpointer own, GClosure*) { delete static_cast<Handler*>(own); }, GConnectFlags());
}

}  // namespace seamline::serve
