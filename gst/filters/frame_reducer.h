#pragma once

#include <gst/video/video.h>

#include <optional>
#include <vector>

#include "gst/memory/mapped_frames.h"
#include "seamline/reduce.h"

namespace seamline::gst {

/// In pixels.
struct Region {
  int x;
  int y;
  int width;
  int height;
};

struct FrameTotals {
  struct Component {
    double mean;
    unsigned min;
    unsigned max;
  };

  std::uint64_t sum;
  std::uint64_t solid_sum;
  std::uint64_t solid_count;
  std::uint64_t count;
  std::vector<Component> components;  ///< R, G, B and A, or Y, U, V and A: those that there are.
};

/// Reduces the planes of a video frame into one result. Make and destroy it under a guard().
class FrameReducer {
 public:
  static bool takes(const GstVideoFormatInfo& format);

  explicit FrameReducer(Backend backend);

  /// The region lies inside the frame. Pixels whose luma, or all of whose colours, are `ignored`
  /// are left out. Finishes the access.
  FrameTotals reduce(MappedFrames& access, GstBuffer* buffer, const GstVideoInfo& info,
                     Region region, bool as_rgba210, std::optional<unsigned> ignored) const;

 private:
  Buffer work_;
  Buffer results_;
};

}  // namespace seamline::gst
