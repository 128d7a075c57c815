#pragma once

#include <array>
#include <chrono>
#include <span>

#include "gst/base/frame_selector.h"
#include "gst/memory/mapped_frames.h"
#include "gst/stitchmask/view_stream.h"

namespace seamline::gst {

/// A frame of a view that is being made.
struct DueFrame {
  ViewStream* view;
  OutputFrameTime time;
  Owned<GstBuffer> buffer;
};

/// From the cameras' buffers to the views': maps them, evens out their colours, and calls the core.
class FrameDrawer {
 public:
  /// `colours` is what the cameras are blended in. The accelerator must stay open while this lives.
  FrameDrawer(Accelerator& accelerator, const GstVideoColorimetry& colours)
      : accelerator_(accelerator), colours_(colours) {}
  FrameDrawer(const FrameDrawer&) = delete;
  FrameDrawer& operator=(const FrameDrawer&) = delete;
  ~FrameDrawer();

  /// As draw_views(). It labels the outputs, and waits for the work. `send` is called as soon as
  /// the outputs are whole, and is told whether a buffer had to be copied to or from the GPU.
  void draw(RigAnalysis& analysis, std::span<const SelectedFrame> inputs,
            std::optional<double> seconds, std::span<const DueFrame> outputs,
            const std::function<void(bool copied)>& send);

 private:
  ConstFrame read_input(int input, const SelectedFrame& selected, MappedFrames& mapped);

  Accelerator& accelerator_;
  GstVideoColorimetry colours_;
  std::array<ColourConverter, max_cameras> converters_;
  std::chrono::nanoseconds last_wait_{};  ///< For the outputs.
};

}  // namespace seamline::gst
