#pragma once

#include <gst/video/video.h>

#include <array>
#include <deque>
#include <vector>

#include "gst/memory/accelerator.h"
#include "seamline/frame.h"

namespace seamline::gst {

/// The buffers of one moment's work, seen as planes in the back end's memory.
///
/// Memory that is already there is mapped, and any other is copied in or out. The buffers must
/// outlive this object, which keeps the CUDA context current and the buffers mapped.
///
///     MappedFrames access(accelerator, output);
///     flip(access.read(input, info)[0], access.write(output, info)[0], how, access.stream());
///     access.finish();
class MappedFrames {
 public:
  /// Planes past the format's last are empty. An element is the pixel stride of the plane's first
  /// component, and packed 4:2:2 has an even width.
  using Planes = std::array<Plane, GST_VIDEO_MAX_PLANES>;
  using ConstPlanes = std::array<ConstPlane, GST_VIDEO_MAX_PLANES>;

  /// Work runs on the stream that `output` carries, if any. It may be null.
  /// Work that is too small to be worth a copy to the GPU may be kept `on_cpu`.
  MappedFrames(Accelerator& accelerator, GstBuffer* output, bool on_cpu = false);
  MappedFrames(const MappedFrames&) = delete;
  MappedFrames& operator=(const MappedFrames&) = delete;
  ~MappedFrames();

  [[nodiscard]] Stream stream() const { return stream_; }

  ConstPlanes read(GstBuffer* buffer, const GstVideoInfo& info);
  /// The planes hold nothing yet: write all of them.
  Planes write(GstBuffer* buffer, const GstVideoInfo& info);

  /// The same, for the formats that the core has a PixelFormat for. RGB, BGR and GRAY8 are read
  /// as a copy with four bytes to a pixel.
  ConstFrame read_frame(GstBuffer* buffer, const GstVideoInfo& info);
  Frame write_frame(GstBuffer* buffer, const GstVideoInfo& info);
  /// For changes in place.
  Frame edit_frame(GstBuffer* buffer, const GstVideoInfo& info);

  /// Copies out what was written, and waits for all work.
  void finish();
  /// The same, and unmaps what was written. Work may go on with what is read.
  void finish_outputs();
  /// True if a buffer had to be copied to or from the GPU.
  [[nodiscard]] bool copied() const { return copied_; }

 private:
  struct Download {
    ConstPlane from;
    Plane to;
  };

  Planes access(GstBuffer* buffer, const GstVideoInfo& info, GstMapFlags flags);
  Plane staging_for(const Plane& plane);

  Accelerator& accelerator_;
  std::shared_ptr<DeviceContext> gpu_;
  ContextGuard context_;
  Stream stream_;
  std::deque<GstVideoFrame> mapped_;
  std::vector<Download> downloads_;
  std::size_t staged_ = 0;
  bool copied_ = false;
  bool finished_ = false;
};

}  // namespace seamline::gst
