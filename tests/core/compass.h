// Rigs that film a world whose colour tells the direction.
#pragma once

#include <algorithm>
#include <random>

#include "tests/core/studio.h"

namespace seamline::test {

inline Triple colour_of_direction(const Triple& d) {
  return {0.5 + 0.45 * d[0], 0.5 + 0.45 * d[1], 0.5 + 0.45 * d[2]};
}

/// Films a world whose colour tells the direction.
class Compass {
 public:
  explicit Compass(Rig rig) : rig(std::move(rig)) {
    for (const Camera& camera : this->rig.cameras) {
      pictures_.push_back(
          reference_shot(camera, frame_format(PixelFormat::rgba, camera.width, camera.height),
                         colour_of_direction));
    }
  }

  Picture draw(Stitcher& stitcher, Size size, Stream stream) const {
    std::vector<const Picture*> inputs(pictures_.size());
    std::ranges::transform(pictures_, inputs.begin(), [](const Picture& one) { return &one; });
    return stitch(stitcher, inputs, frame_format(PixelFormat::rgba, size.width, size.height),
                  stream);
  }

  [[nodiscard]] Picture draw(const Framing& framing, Size size, Stream stream,
                             const StitchSettings& settings = plain) const {
    Stitcher stitcher(rig, size.width, size.height, settings, framing, stream);
    return draw(stitcher, size, stream);
  }

  [[nodiscard]] const std::vector<Picture>& pictures() const { return pictures_; }

  Rig rig;

 private:
  std::vector<Picture> pictures_;
};

inline Rig cube_of_cameras() {
  return rig_of({{0}, {90}, {180}, {270}, {0, 90}, {0, -90}}, "equidistant", 150,
                {"equirectangular", 256, 128, 360});
}

/// They leave much of the panorama black, and one has a mask and a round crop.
inline Rig ragged_pair() {
  Rig rig = rig_of({{-30, 8, 5}, {35, -4, -9}}, "equidistant", 100, {"cylindrical", 300, 140, 200});
  rig.cameras[0].masks = {{false, {{-5, 80}, {40, 95}, {20, 125}, {-5, 125}}}};
  rig.cameras[1].crop = {{-5, -25, 165, 145}, true};
  return rig;
}

inline Look random_look(std::mt19937& random, double widest) {
  std::uniform_real_distribution<double> angle(-400, 400);
  return {angle(random), angle(random), angle(random),
          std::uniform_real_distribution<double>(20, widest)(random)};
}

inline int black_pixels(const Picture& picture) {
  int count = 0;
  for (int y = 0; y < picture.format().height; ++y) {
    for (int x = 0; x < picture.format().width; ++x) count += picture.code(3, x, y) == 0 ? 1 : 0;
  }
  return count;
}

}  // namespace seamline::test
