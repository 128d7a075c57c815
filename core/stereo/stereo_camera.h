#pragma once

#include <array>
#include <optional>

#include "core/stereo/rectifier.h"
#include "kernels/stereo/stereo_steps.h"
#include "seamline/stereo.h"

namespace seamline {

/// The plane of a frame that holds its brightness.
struct LumaSource {
  ConstPlane plane;
  std::array<int, 4> weights{};  ///< Of each of an element's bytes. They add up to 256.
  bool full_range = true;
};

struct StereoOutput {
  using Samples = kernels::PresentStep::Samples;

  Samples samples;
  Plane picture;
  Plane chroma;  ///< Made neutral, if it has data.
};

/// Two cameras as one that films disparity or depth: luma, rectification, matching, presentation.
class StereoCamera {
 public:
  /// Without a rig the frames must be rectified already, and there is no depth.
  StereoCamera(int width, int height, const StereoSettings& settings,
               const std::optional<RectifiedRig>& rig, Stream stream);

  /// Replaces the matcher, and keeps the warps.
  void configure(const StereoSettings& settings, Backend backend);

  void render(const LumaSource& left, const LumaSource& right, const StereoOutput& output,
              Stream stream);

 private:
  void present(const StereoOutput& output, Stream stream) const;

  StereoSettings settings_;
  std::optional<StereoMatcher> matcher_;
  std::optional<Rectifier> rectifier_;
  std::array<OwnedPlane, 2> luma_;
  OwnedPlane disparity_;
};

}  // namespace seamline
