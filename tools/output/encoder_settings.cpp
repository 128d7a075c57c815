#include "tools/output/encoder_settings.h"

#include <gst/gst.h>

#include <algorithm>
#include <cmath>

#include "core/runtime/arguments.h"

namespace seamline::output {

std::pair<int, int> parse_fps(const std::string& text) {
  if (text.empty()) return {};
  char* rest = nullptr;
  double rate = g_ascii_strtod(text.c_str(), &rest);
  if (*rest == '/') rate /= g_ascii_strtod(rest + 1, &rest);
  if (*rest != '\0' || !(rate >= 0.01 && rate <= 1000)) {
    refuse("--fps must be like 25 or 30000/1001, from 0.01 to 1000, not '" + text + "'");
  }
  std::pair<int, int> fraction;
  gst_util_double_to_fraction(rate, &fraction.first, &fraction.second);
  return fraction;
}

int parse_kilobits(const std::string& text) {
  if (text.empty()) return 0;
  char* unit = nullptr;
  const double number = g_ascii_strtod(text.c_str(), &unit);
  const auto is = [&](const char* name) { return g_ascii_strcasecmp(unit, name) == 0; };
  const double kilobits = number * (is("M") ? 1000 : is("k") ? 1 : is("") ? 0.001 : 0);
  // A bare 8000 is more likely meant as kilobits than as bits.
  if (!(kilobits >= (is("") ? 200 : 10) && kilobits <= 2e6)) {
    refuse("--bitrate must be like 40M or 800k, from 10k to 2000M, not '" + text + "'");
  }
  return static_cast<int>(std::lround(kilobits));
}

int even_side(double pixels) { return std::max(2, static_cast<int>(pixels / 2) * 2); }

}  // namespace seamline::output
