#include "gst/stitchmask/frame_drawer.h"

#include <vector>

#include "gst/caps/colour_matching.h"

namespace seamline::gst {
namespace {

/// Waking a view's thread takes up to 0.1 ms. Where the GPU needs less than this for a frame, that
/// matters, so the first view's thread is woken meanwhile.
constexpr std::chrono::microseconds longest_spin(800);

}  // namespace

FrameDrawer::~FrameDrawer() {
  const ContextGuard context = accelerator_.guard();
  converters_ = {};
}

ConstFrame FrameDrawer::read_input(int input, const SelectedFrame& selected, MappedFrames& mapped) {
  const ConstFrame frame = mapped.read_frame(selected.buffer.get(), selected.info);
  if (!needs_conversion(selected.info.colorimetry, colours_)) return frame;
  ColourConverter& converter = converters_[input];
  FrameFormat deep = frame_format(PixelFormat::p010, frame.format.width, frame.format.height);
  deep.pixel_aspect = frame.format.pixel_aspect;
  const Frame& converted = converter.spare_frame(deep, mapped.stream().backend());
  converter.convert(frame, encoding_of(selected.info.colorimetry), converted, encoding_of(colours_),
                    mapped.stream());
  return converted;
}

void FrameDrawer::draw(RigAnalysis& analysis, std::span<const SelectedFrame> inputs,
                       std::optional<double> seconds, std::span<const DueFrame> outputs,
                       const std::function<void(bool copied)>& send) {
  MappedFrames mapped(accelerator_, outputs.empty() ? nullptr : outputs.front().buffer.get());
  const Stream stream = mapped.stream();
  std::vector<std::optional<ConstFrame>> frames(inputs.size());
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i].buffer) frames[i] = read_input(i, inputs[i], mapped);
  }

  struct Conversion {
    const ViewStream* view;
    Frame stitched;
    Frame output;
  };
  std::vector<ViewTarget> targets;
  std::vector<Conversion> conversions;
  for (const DueFrame& due : outputs) {
    BuiltView& built = *due.view->built();
    const Frame output = mapped.write_frame(due.buffer.get(), due.view->info());
    targets.push_back({&built.renderer, output});
    // A mask holds bits, not colours.
    if (built.renderer.view() != View::mask &&
        needs_conversion(colours_, due.view->info().colorimetry)) {
      targets.back().output = built.colours.spare_frame(output.format, stream.backend());
      conversions.push_back({due.view, targets.back().output, output});
    }
  }
  draw_views(analysis, frames, seconds, targets, stream, [&] {
    for (const auto& [view, stitched, output] : conversions) {
      view->built()->colours.convert(stitched, encoding_of(colours_), output,
                                     encoding_of(view->info().colorimetry), stream);
    }
    for (const DueFrame& due : outputs) due.view->label(due.buffer.get(), analysis.motion());
    const bool hurries =
        analysis.is_live() && stream.backend() == Backend::cuda && !outputs.empty();
    if (hurries && last_wait_ < longest_spin)
      outputs.front().view->pad().queue().expect_job(longest_spin);
    const auto queued = std::chrono::steady_clock::now();
    mapped.finish_outputs();
    last_wait_ = std::chrono::steady_clock::now() - queued;
    send(mapped.copied());
  });
  prepare_next_frame(analysis, targets, stream);
  mapped.finish();
}

}  // namespace seamline::gst
