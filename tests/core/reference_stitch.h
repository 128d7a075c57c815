// A slow, obvious model of cameras and colour, which shares no code with the library.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "seamline/frame.h"
#include "seamline/stitcher.h"

namespace seamline::test {

using Triple = std::array<double, 3>;

/// A frame in host memory, with rows that are not aligned and padding that must stay as it is.
class Picture {
 public:
  explicit Picture(const FrameFormat& format);
  /// Sets each sample from paint(x, y), R'G'B' from 0 to 1, at the sample's own site.
  Picture(const FrameFormat& format, const std::function<Triple(double, double)>& paint);

  [[nodiscard]] const FrameFormat& format() const { return format_; }
  [[nodiscard]] Frame view();
  [[nodiscard]] ConstFrame view() const { return const_cast<Picture*>(this)->view(); }
  [[nodiscard]] std::vector<std::uint8_t>& bytes() { return bytes_; }

  /// A sample's code. Components are R, G, B and A, or Y, U and V; x and y count its own samples.
  [[nodiscard]] int code(int component, int x, int y) const;
  /// The greatest difference in any colour sample, in 8-bit steps.
  [[nodiscard]] double furthest_from(const Picture& other) const;
  [[nodiscard]] double psnr_to(const Picture& other) const;
  [[nodiscard]] bool padding_is_intact() const;

 private:
  struct Component {
    int plane, first_byte, step, subsampling_x, subsampling_y;
  };
  [[nodiscard]] Component component(int c) const;
  [[nodiscard]] std::size_t offset_of(int component, int x, int y) const;
  void for_each_sample(const std::function<void(int, int, int)>& visit) const;

  FrameFormat format_;
  std::array<Plane, 3> shapes_{};
  std::array<std::size_t, 3> offsets_{};
  std::vector<std::uint8_t> bytes_;
};

/// The direction of a pixel of the rig's equirectangular, cylindrical or rectilinear output.
Triple reference_direction(const Output& output, double x, double y);

/// The pixel of a rectilinear or equidistant camera without distortion, inside its picture or not.
std::optional<Point> reference_pixel(const Camera& camera, const Triple& direction);

/// Pixels from the edge of the camera's picture; negative outside it.
double reference_depth(const Camera& camera, const Triple& direction);

/// What the camera shows of a world whose colour is a function of direction.
Picture reference_shot(const Camera& camera, const FrameFormat& format,
                       const std::function<Triple(const Triple&)>& world);

/// The most that the first channel changes from a pixel to the next, across the wrap too.
int steepest_step(const Picture& picture);

using Drawing =
    std::function<void(const std::vector<std::optional<ConstFrame>>&, const std::vector<Frame>&)>;
/// Draws from copies of the pictures that are laid out as they are, in the back end's memory. Null
/// is a dead input.
std::vector<Picture> draw_on_copies(const std::vector<const Picture*>& inputs,
                                    const std::vector<FrameFormat>& outputs, const Drawing& draw,
                                    Stream stream);

/// The same with a Stitcher.
Picture stitch(Stitcher& stitcher, const std::vector<const Picture*>& inputs,
               const FrameFormat& output, Stream stream);
Picture stitch(const Rig& rig, const StitchSettings& settings, const std::vector<Picture>& inputs,
               PixelFormat output, Stream stream);

}  // namespace seamline::test
