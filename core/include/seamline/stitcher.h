#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "seamline/frame.h"
#include "seamline/rig.h"
#include "seamline/stream.h"

namespace seamline {

// In each of these, `standard` is the best picture that the back end can deliver live.
// docs/quality.md says what each does.
enum class Blend { standard, none, feather, multiband };
enum class Seam { standard, fixed, adaptive };
enum class Parallax { standard, off, automatic };
enum class Interpolation { standard, bilinear, bicubic };
enum class Exposure {
  standard,
  off,
  rig,        ///< The rig's own values.
  automatic,  ///< Starts from those, and follows the overlaps.
  hold,       ///< Keeps what Stitcher::continue_from() gave it.
};

enum class View {
  panorama,
  mask,        ///< RGBA whose little-endian words have bit i + 1 set where camera i sees the pixel.
  coverage,    ///< For people: each camera in a hue of its own, mixed equally where they overlap.
  seams,       ///< The panorama, with a line on each seam.
  difference,  ///< Black, but for how far the corrected cameras disagree near the seams.
};

inline constexpr int max_bands = 16;

struct StitchSettings {
  Blend blend = Blend::standard;
  /// Degrees to feather over, or to blend the widest band over, up to 180; 0 chooses.
  double blend_width = 0;
  int bands = 0;  ///< Levels of the pyramid, the output's own size included; 0 chooses.
  Exposure exposure = Exposure::standard;
  int exposure_reference = -1;  ///< The camera that the others match; -1 is their mean.
  Seam seam = Seam::standard;
  Parallax parallax = Parallax::standard;
  Interpolation interpolation = Interpolation::standard;
  View view = View::panorama;

  bool operator==(const StitchSettings&) const = default;
};

/// Where the output looks, in degrees: yaw to the right, then pitch upwards, then roll clockwise.
struct Look {
  double yaw = 0;
  double pitch = 0;
  double roll = 0;
  double fov = 0;  ///< Horizontal, before any crop; 0 is the rig's, or the projection's usual one.

  bool operator==(const Look&) const = default;
};

enum class Cropping {
  none,
  rig,        ///< To the rig's own crop, if it has one.
  automatic,  ///< To the largest rectangle that the cameras cover, at the first look.
};

/// What part of the sphere the output shows, and how. docs/views.md has the projections.
struct Framing {
  std::string projection = "rig";
  Cropping crop = Cropping::none;
  Look look;
  /// Metres across a top-down view, before any crop; 0 is the rig's. Of a look, such a view takes
  /// only the yaw.
  double span = 0;
};

struct Size {
  int width = 0;
  int height = 0;
};

/// The size of the rig's panorama, or of what a crop leaves of it, rounded down to even sides.
Size framed_size(const Rig& rig, const Framing& framing);

/// How many views a stitcher may have beside its first.
inline constexpr int max_views = 16;

/// A further picture from the same frames. The blend and the corrections are the stitcher's.
struct ViewSettings {
  Size size;
  Framing framing;
  Interpolation interpolation = Interpolation::standard;
  View view = View::panorama;
  bool keep_inside = false;  ///< Moves and narrows each look, so that it shows no black.
};

enum class Stabilize { off, smooth, lock };

/// What is done about a rig that moves. docs/steady.md says what each does.
struct Steadying {
  Stabilize stabilize = Stabilize::off;
  bool horizon_lock = false;
  /// With neither of those: how the rig is turned, as from a sensor. Every view undoes it.
  Rotation pose;
  bool watch_alignment = false;  ///< For Stitcher::corrected_rig().
};

/// Factors of linear light: red, green and blue.
using Gain = std::array<double, 3>;

/// Draws a rig's panorama, and any further views, from its cameras' frames. Its corrections are
/// smoothed as for 30 frames a second.
///
/// Use it from one thread at a time, on the back end that it was made for. With CUDA, each call
/// must be ordered after the last, and all must have finished before it is destroyed.
class Stitcher {
 public:
  /// Builds the plan for a panorama of this size, which takes up to a second.
  Stitcher(const Rig& rig, int width, int height, const StitchSettings& settings, Stream stream);
  Stitcher(const Rig& rig, int width, int height, const StitchSettings& settings,
           const Framing& framing, Stream stream);
  Stitcher(Stitcher&& other) noexcept;
  Stitcher& operator=(Stitcher&& other) noexcept;
  ~Stitcher();

  /// Takes a frame for each of the rig's inputs, in any mix of formats. A frame may be another size
  /// than the rig says, if its shape is the same as it is stored or as it is shown. Where one is
  /// missing, its neighbours fill what they can. Pixels that no camera sees are black, with alpha
  /// 0.
  void render(std::span<const std::optional<ConstFrame>> inputs, const Frame& output,
              Stream stream);

  /// Turns or zooms the view, from the next frame on. Seams, gains and parallax stay as they are.
  /// Throws, and keeps the old look, if the projection cannot have this field of view.
  void steer(const Look& look);

  /// Adds a view that shares this stitcher's analysis, and returns its number: the lowest free one
  /// from 1. The view that the stitcher was made with is number 0.
  int add_view(const ViewSettings& settings, Stream stream);
  /// Waits for the stream.
  void remove_view(int view, Stream stream);
  void steer_view(int view, const Look& look);
  /// Changes Framing::span, from the next frame on.
  void set_span(int view, double metres);
  /// As render(), with an output for each view's number. A view that has none is not drawn.
  void render_views(std::span<const std::optional<ConstFrame>> inputs,
                    std::span<const std::optional<Frame>> outputs, Stream stream);

  /// What is learnt from one frame is used for the next. If it is not ready by then, a live
  /// stitcher goes on without it. Any other, as at first, waits, and studies its first frame before
  /// drawing.
  void set_live(bool live);

  /// From the next frame on. While it stabilises or locks the horizon, render() with CUDA waits for
  /// the frame's pose, and so for all that the stream held before.
  void set_steadying(const Steadying& steadying);
  /// The rotation of the rig that the last frame's views undid.
  [[nodiscard]] Rotation pose() const;
  /// The rig, with each camera that has been seen to move turned to where it points now.
  [[nodiscard]] Rig corrected_rig() const;

  /// Those in force: nothing is `standard`, and the blend has its width and bands.
  [[nodiscard]] const StitchSettings& settings() const;

  /// The rig's output as it is framed: the projection, the crop, and the field of view that a
  /// Look's 0 stands for.
  [[nodiscard]] const Output& output() const;

  /// Each camera's, in the last frame, which must have finished. A missing camera keeps its own.
  [[nodiscard]] std::vector<Gain> gains() const;

  /// Starts from the gains, seams and parallax that another stitcher found for the same number of
  /// cameras. Call it before the first frame, and after the other's last has finished.
  void continue_from(const Stitcher& previous);

  /// Forgets what earlier frames taught it, as after a seek. Gains that are held stay.
  void restart();

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

/// Throws unless the rig has this input, and frames of this size fit it.
void check_input(const Rig& rig, int input, int width, int height);
/// The same for frames that may also fit by the shape that they are shown in.
void check_input(const Rig& rig, int input, const FrameFormat& format);

}  // namespace seamline
