#pragma once

#include <array>
#include <optional>

#include "core/stereo/left_aligner.h"
#include "core/stereo/range_finder.h"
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

/// A frame's colours, of 8 bits each.
struct ColourSource {
  /// R, G and B, or Y, U and V, or only Y.
  std::array<kernels::ComponentView, 3> components;
  bool is_rgb = false;
  Colorimetry colorimetry;
};

struct StereoOutput {
  using Samples = kernels::PresentStep::Samples;

  Samples samples;
  Plane picture;
  Plane chroma;  ///< Made neutral, if it has data.
};

struct StereoCameraSettings : StereoSettings {
  /// The scene decides the least disparity and their number.
  bool auto_range = false;

  bool operator==(const StereoCameraSettings&) const = default;
};

/// Two cameras as one that films disparity or depth: luma, rectification, matching, presentation.
class StereoCamera {
 public:
  /// Without a baseline the frames must be rectified already, and there is no depth.
  StereoCamera(StereoLayout layout, StereoAlignment alignment, const StereoCameraSettings& settings,
               Stream stream);

  /// Replaces only what the new settings do not fit.
  void configure(const StereoCameraSettings& settings, Stream stream);

  /// The sources are whole frames. They are the same one if it holds both pictures.
  void render(const LumaSource& left, const LumaSource& right, const StereoOutput& output,
              Stream stream);

  /// The left picture, with the output's pixels.
  void render_picture(const ColourSource& left, const Frame& picture, Stream stream) const;

  /// Of the last frame.
  [[nodiscard]] const DisparityRange& range() const { return range_; }

 private:
  /// Returns false if nothing has changed.
  bool prepare_search(Stream stream);
  StereoPair rectify(const ConstPlane& left, const ConstPlane& right, Stream stream);
  void present(const StereoOutput& output, Stream stream) const;
  void check_output(int width, int height) const;

  StereoLayout layout_;
  StereoAlignment alignment_;
  StereoCameraSettings settings_;
  DisparityRange range_;
  StereoSettings search_;  ///< The matcher's.
  std::optional<StereoMatcher> matcher_;
  std::optional<Rectifier> rectifier_;
  std::optional<LeftAligner> aligner_;
  std::optional<RangeFinder> range_finder_;
  std::array<OwnedPlane, 2> luma_;
  OwnedPlane disparity_;
};

}  // namespace seamline
