#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "seamline/stitcher.h"

namespace seamline {

/// A view's moves: looks at times, and smooth curves through them.
///
/// The curves are Fritsch and Butland's monotone cubics, so a move never overshoots its row, and
/// two equal rows hold still. Angles go the short way round. Before the first row and after the
/// last, the view rests.
class CameraPath {
 public:
  static constexpr const char* header = "time,yaw,pitch,roll,fov\n";
  /// A line under that header, which reads back as the same numbers.
  static std::string row_of(double seconds, const Look& look);

  /// Reads a CSV file for a view of `output`. A column that it lacks keeps the value of `rest`.
  /// Errors name the file and the line.
  CameraPath(const std::filesystem::path& file, const Output& output, const Look& rest);
  /// Times rise, there is a look for each, and angles do not wrap.
  CameraPath(std::vector<double> times, const std::vector<Look>& looks);

  [[nodiscard]] Look at(double seconds) const;
  /// True if it has a column for the field of view, and that is not the same in all rows.
  [[nodiscard]] bool zooms() const;

 private:
  struct Curve {
    std::vector<double> values;
    std::vector<double> slopes;
  };

  void read(std::string_view text, const Output& output, const Look& rest);
  void find_slopes(Curve& curve) const;

  std::vector<double> times_;
  std::array<Curve, 4> curves_;  ///< Yaw, pitch, roll and field of view.
};

}  // namespace seamline
