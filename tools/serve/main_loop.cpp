#include "tools/serve/main_loop.h"

#include <iostream>

namespace seamline::serve {
namespace {

using Work = std::function<void()>;

template <bool repeats>
void add_timer(std::chrono::milliseconds delay, Work work) {
  g_timeout_add_full(
      G_PRIORITY_DEFAULT, delay.count(),
      [](gpointer own) -> gboolean {
        try {
          (*static_cast<Work*>(own))();
        } catch (const std::exception& error) {
          log_line(error.what());
        }
        return repeats;
      },
      new Work(std::move(work)), [](gpointer own) { delete static_cast<Work*>(own); });
}

}  // namespace

void after(std::chrono::milliseconds delay, Work work) { add_timer<false>(delay, std::move(work)); }

void every(std::chrono::milliseconds period, Work work) {
  add_timer<true>(period, std::move(work));
}

void log_line(const std::string& text) { std::cerr << "seamline: " + text + '\n'; }

}  // namespace seamline::serve
