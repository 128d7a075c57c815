#pragma once

#include <cstdint>
#include <vector>

namespace seamline::play {

/// A box of directions in the scene, in degrees.
struct Blob {
  double yaw = 0;  ///< Of its middle.
  double pitch = 0;
  double width = 0;  ///< In yaw.
  double height = 0;

  [[nodiscard]] double foot() const { return pitch - height / 2; }
  [[nodiscard]] double head() const { return pitch + height / 2; }
};

/// Square cells of yaw and pitch, in degrees.
struct CellGrid {
  double left = 0;
  double top = 0;
  double step = 0;
  int columns = 0;  ///< A multiple of 64.
  int rows = 0;
};

/// Connected-component labelling by runs, with union-find. Cells touch at their corners too.
class BlobFinder {
 public:
  /// More runs than these are a knock or a cut. Of more blobs, as in rain, the tallest are kept.
  static constexpr int most_runs = 30000;
  static constexpr int most_blobs = 300;

  BlobFinder();

  /// `mask` has a bit for each cell. The result lasts until the next call.
  const std::vector<Blob>& find(const std::uint8_t* mask, const CellGrid& grid);

 private:
  /// The first run of a component has the box of all of it.
  struct Run {
    int begin, end;
    int parent;
    int left, right, top, bottom;
  };

  void add_runs(const std::uint8_t* row, int y, int columns);
  int root_of(int run);
  void join(int first, int second);

  std::vector<Run> runs_;
  std::vector<Blob> blobs_;
};

}  // namespace seamline::play
