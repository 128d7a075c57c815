#include "core/stitch/view/camera_path.h"

#include <algorithm>
#include <cmath>

#include "core/rig/rig_rules.h"
#include "core/rig/syntax/complaints.h"
#include "core/rig/syntax/number_table.h"
#include "core/rig/syntax/plain_text.h"
#include "core/runtime/arguments.h"
#include "core/stitch/view/panorama_model.h"

namespace seamline {

std::string CameraPath::row_of(double seconds, const Look& look) {
  std::string row = number_text(seconds);
  for (const double angle : {look.yaw, look.pitch, look.roll, look.fov})
    row += "," + number_text(angle);
  return row + "\n";
}

CameraPath::CameraPath(const std::filesystem::path& file, const Output& output, const Look& rest) {
  const std::string text = formats::read_text(file, "path");
  formats::in_file(file, Error::Kind::invalid_argument,
                   [&] { read(formats::plain_utf8(text), output, rest); });
  for (Curve& curve : curves_) find_slopes(curve);
}

CameraPath::CameraPath(std::vector<double> times, const std::vector<Look>& looks)
    : times_(std::move(times)) {
  for (const auto& [yaw, pitch, roll, fov] : looks) {
    const std::array values{yaw, pitch, roll, fov};
    for (std::size_t i = 0; i < values.size(); ++i) curves_[i].values.push_back(values[i]);
  }
  for (Curve& curve : curves_) find_slopes(curve);
}

void CameraPath::read(std::string_view text, const Output& output, const Look& rest) {
  constexpr std::array<std::string_view, 5> columns{"time", "yaw", "pitch", "roll", "fov"};
  constexpr std::array<std::string_view, 7> units{"seconds", "secs", "sec",   "s",
                                                  "degrees", "deg",  "\u00B0"};
  for (const formats::NumberRow& row : formats::read_number_table(text, columns, units)) {
    const double time = row.values[0].value_or(0);
    if (time < 0 || (!times_.empty() && time <= times_.back())) {
      throw formats::LineError(
          row.line, "the time " + number_text(time) +
                        (time < 0 ? " is before the start"
                                  : " is not after the last row's, " + number_text(times_.back())));
    }
    const Look look{row.values[1].value_or(rest.yaw), row.values[2].value_or(rest.pitch),
                    row.values[3].value_or(rest.roll), row.values[4].value_or(rest.fov)};
    formats::at_line(row.line, [&] { check_look(output, look); });
    const std::array angles{look.yaw, look.pitch, look.roll};
    for (std::size_t i = 0; i < angles.size(); ++i) {
      std::vector<double>& values = curves_[i].values;
      // Half a turn goes the way that it is written.
      const double turns = values.empty() ? 0 : (angles[i] - values.back()) / 360;
      values.push_back(angles[i] - 360 * std::copysign(std::ceil(std::abs(turns) - 0.5), turns));
    }
    curves_.back().values.push_back(look.fov != 0 ? look.fov : output.fov);
    times_.push_back(time);
  }
  if (times_.empty()) refuse("there are no rows under the header");
  for (std::size_t i = 1; i < curves_.size() && is_top_down(output); ++i) {
    if (std::ranges::min(curves_[i].values) != std::ranges::max(curves_[i].values))
      refuse("the " + std::string(columns[i + 1]) +
             " changes, and a top-down view only turns by yaw");
  }
}

void CameraPath::find_slopes(Curve& curve) const {
  const std::size_t last = times_.size() - 1;
  const auto length = [&](std::size_t i) { return times_[i + 1] - times_[i]; };
  const auto slope = [&](std::size_t i) {
    return (curve.values[i + 1] - curve.values[i]) / length(i);
  };
  curve.slopes.resize(times_.size());
  if (last == 0) return;
  curve.slopes.front() = slope(0);
  curve.slopes.back() = slope(last - 1);
  for (std::size_t i = 1; i < last; ++i) {
    if (slope(i - 1) * slope(i) <= 0) continue;
    const double before = 2 * length(i) + length(i - 1);
    const double after = length(i) + 2 * length(i - 1);
    curve.slopes[i] = (before + after) / (before / slope(i - 1) + after / slope(i));
  }
}

Look CameraPath::at(double seconds) const {
  const std::size_t next = std::ranges::upper_bound(times_, seconds) - times_.begin();
  const auto value_of = [&](const Curve& curve) {
    if (next == 0 || next == times_.size())
      return next == 0 ? curve.values.front() : curve.values.back();
    const double length = times_[next] - times_[next - 1];
    const double t = (seconds - times_[next - 1]) / length;
    const double from = curve.values[next - 1];
    const double to = curve.values[next];
    const double bend =
        length * t * (1 - t) * (curve.slopes[next - 1] * (1 - t) - curve.slopes[next] * t);
    return std::clamp(from + (to - from) * t * t * (3 - 2 * t) + bend, std::min(from, to),
                      std::max(from, to));
  };
  return {value_of(curves_[0]), value_of(curves_[1]), value_of(curves_[2]), value_of(curves_[3])};
}

bool CameraPath::zooms() const {
  return std::ranges::min(curves_.back().values) != std::ranges::max(curves_.back().values);
}

}  // namespace seamline
