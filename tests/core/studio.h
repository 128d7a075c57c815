// Rigs, and pictures of the test scene through them, for the tests of picture quality.
#pragma once

#include <cstring>
#include <deque>

#include "core/test_scene/test_camera.h"
#include "tests/core/reference_stitch.h"

namespace seamline::test {

/// Each correction off, whatever the back end would choose.
inline constexpr StitchSettings plain{.blend = Blend::feather,
                                      .exposure = Exposure::off,
                                      .seam = Seam::fixed,
                                      .parallax = Parallax::off,
                                      .interpolation = Interpolation::bilinear};
inline constexpr StitchSettings everything{.blend = Blend::multiband,
                                           .exposure = Exposure::automatic,
                                           .seam = Seam::adaptive,
                                           .parallax = Parallax::automatic,
                                           .interpolation = Interpolation::bicubic};

template <class Value>
constexpr StitchSettings with(StitchSettings settings, Value StitchSettings::* field,
                              std::type_identity_t<Value> value) {
  settings.*field = value;
  return settings;
}

/// Cameras of 4:3, each on an input of its own.
inline Rig rig_of(const std::vector<Rotation>& rotations, const char* model, double fov,
                  Output output, int width = 160) {
  Rig rig{{}, std::move(output)};
  for (const Rotation& rotation : rotations) {
    rig.cameras.push_back({.input = rig.input_count(),
                           .width = width,
                           .height = width * 3 / 4,
                           .lens = lens_with_fov(model, fov, width, width * 3 / 4),
                           .rotation = rotation});
  }
  return rig;
}

inline Picture grey(int level) {
  return {frame_format(PixelFormat::rgba, 16, 12),
          [=](double, double) { return Triple{level / 255.0, level / 255.0, level / 255.0}; }};
}

/// Films the test scene through a rig, and stitches it frame after frame.
class Studio {
 public:
  /// The stitcher is told `told`, and the pictures are made with `truth`.
  Studio(const Rig& truth, const Rig& told, const StitchSettings& settings, Stream stream)
      : gains(truth.cameras.size(), 1),
        stitcher(told, told.output.width, told.output.height, settings, stream),
        output_(frame_format(PixelFormat::rgba, told.output.width, told.output.height)),
        stream_(stream) {
    for (const Camera& camera : truth.cameras) {
      const FrameFormat format = frame_format(PixelFormat::rgba, camera.width, camera.height);
      cameras_.emplace_back(truth, camera.input, format, ConstPlane{}, Stream::cpu());
      pictures.emplace_back(format);
    }
  }

  Studio& film(double seconds) {
    for (std::size_t i = 0; i < pictures.size(); ++i) {
      copy(cameras_[i].render(seconds, gains[i], Stream::cpu()), pictures[i].view(), Stream::cpu());
    }
    return *this;
  }

  Picture stitch(int without = -1) {
    std::vector<const Picture*> inputs(pictures.size());
    for (int i = 0; i < std::ssize(pictures); ++i)
      inputs[i] = i == without ? nullptr : &pictures[i];
    return test::stitch(stitcher, inputs, output_, stream_);
  }

  std::vector<double> gains;
  std::vector<Picture> pictures;
  Stitcher stitcher;

 private:
  std::deque<TestCamera> cameras_;
  FrameFormat output_;
  Stream stream_;
};

}  // namespace seamline::test
