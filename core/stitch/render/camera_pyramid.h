#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "core/stitch/plan/plan.h"
#include "kernels/warp/sharpen.h"
#include "kernels/warp/shrink.h"

namespace seamline {

/// A frame for each of the rig's inputs.
using Inputs = std::span<const std::optional<ConstFrame>>;
using WarpSources = std::array<kernels::WarpSource, max_cameras>;

/// The cameras' frames at smaller sizes, for all who read them, so that none aliases.
///
/// It has two levels for each octave, which shrink by 2, 3, 4, 6, 8 and so on. A level is made when
/// it is first asked for in a frame, and always in the same way, whoever asks.
class CameraPyramid {
 public:
  using Parts = std::span<const kernels::FloatBounds>;

  /// `plan` must outlive it.
  explicit CameraPyramid(const StitchPlan& plan);

  /// Allocates only for an input whose format is new.
  void set_frames(Inputs inputs);
  [[nodiscard]] Inputs frames() const { return frames_; }

  /// By camera, the coarsest level whose pixels are not much larger than this. It has no maps.
  /// If there are `parts`, only those positions in each input may be read.
  WarpSources sources_for(double radians_per_pixel, Stream stream, Parts parts = {});

  /// A sharp level is for a view that keeps all the detail that its pixels can hold: its pixels are
  /// no larger than the view's, and its luma or RGB is sharpened.
  enum class Detail { plain, sharp };
  struct Choice {
    int camera;
    int level;  ///< -1 for the frame itself, or for none.
  };
  /// The coarsest that suits pixels of this size on the camera's axis.
  [[nodiscard]] int level_for(int camera, double radians_per_pixel, Detail detail) const;
  /// The least radians per pixel that a level suits.
  [[nodiscard]] double least_pixel_for(Choice choice, Detail detail) const;
  /// One for each choice, of which there are at most max_cameras.
  WarpSources sources_at(std::span<const Choice> choices, Detail detail, Stream stream,
                         Parts parts = {});

 private:
  static constexpr std::array factors{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128};
  /// These are made from the frame. Each later one is half of the one two before it.
  static constexpr int direct_levels = 5;

  struct Level {
    int across;  ///< The two factors differ where pixels are not square.
    int down;
    std::array<kernels::PlaneView, 3> planes;
    kernels::PlaneView sharp;  ///< Of the first plane.
    bool is_made = false;
    bool is_sharpened = false;

    [[nodiscard]] bool is_frame() const { return across == 1 && down == 1; }
  };
  struct Input {
    FrameFormat format;
    Double2 pixels_per_radian{};
    std::vector<Level> levels;
    Buffer memory;
  };

  [[nodiscard]] Input lay_out(int input, const ConstFrame& frame) const;
  [[nodiscard]] int input_of(int camera) const { return plan_.rig->cameras[camera].input; }
  [[nodiscard]] kernels::WarpSource source_at(int input, int level) const;
  void add_shrinking(int input, int level, Parts parts);
  void shrink(std::span<const Choice> choices, Parts parts, Stream stream);
  void sharpen(std::span<const Choice> choices, WarpSources& sources, Stream stream);

  const StitchPlan& plan_;
  std::vector<std::optional<ConstFrame>> frames_;
  std::vector<Input> inputs_;
  std::vector<kernels::Shrinking> shrinking_;
  std::vector<kernels::Sharpening> sharpening_;
};

}  // namespace seamline
