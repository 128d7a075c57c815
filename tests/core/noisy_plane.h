#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "seamline/plane.h"
#include "seamline/stitcher.h"

namespace seamline::test {

using Random = std::mt19937_64;

/// Sizes that leave ragged ends at vectors, words and tiles, and sizes that leave none.
std::vector<Size> awkward_sizes(Random& random);

/// A plane of random bytes with random bytes around it, held both on the host, where a reference
/// works on it, and by a back end.
class NoisyPlane {
 public:
  /// The first row and the stride are multiples of `alignment`, and are otherwise random. The last
  /// row ends its allocation, so that a sanitiser sees any access past it.
  NoisyPlane(Size size, int element_size, int alignment, Random& random, Stream stream);

  [[nodiscard]] const Plane& host() const { return host_; }
  [[nodiscard]] const Plane& view() const { return view_; }
  [[nodiscard]] std::uint8_t* at(int x, int y) const { return host_.part(x, y, 1, 1).data; }

  /// Sends changes to the host's bytes to the back end.
  void upload();
  /// Whether the back end's bytes, padding included, are those of the host.
  [[nodiscard]] testing::AssertionResult matches() const;
  /// The back end's rows without their padding.
  [[nodiscard]] std::string rows() const;

 private:
  Stream stream_;
  std::vector<std::uint8_t> bytes_;
  Buffer buffer_;
  Plane host_;
  Plane view_;
};

/// Runs OpenCV's form of an operation, in a program of its own, on the planes' rows.
std::string ask_opencv(std::vector<std::string> arguments, const std::string& rows);
std::string needs_opencv();

}  // namespace seamline::test
