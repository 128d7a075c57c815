#include "seamline/stitcher.h"

#include <algorithm>
#include <utility>

#include "core/image/colour_space.h"
#include "core/image/frame_layout.h"
#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "core/stitch/analysis/rig_analysis.h"
#include "core/stitch/analysis/seam_maps.h"
#include "core/stitch/render/tile_renderer.h"
#include "core/stitch/view/auto_crop.h"
#include "core/stitch/view/panorama_model.h"
#include "kernels/operations/mask.h"

namespace seamline {

class Stitcher::Implementation {
 public:
  Implementation(const Rig& rig, int width, int height, const StitchSettings& settings,
                 const Framing& framing, Stream stream)
      : rig_(rig),
        settings_(resolve(settings, static_cast<int>(rig.cameras.size()), width, height,
                          stream.backend())),
        backend_(stream.backend()),
        output_(cropped_output(rig, framing, Size{width, height})),
        size_{width, height},
        look_(framing.look),
        tiled_look_(look_),
        plan_(rig_, settings_, panorama({}).step.x, stream),
        fields_(plan_, settings_.view, stream),
        canvas_(rig_, plan_, tile_panorama(panorama(look_), plan_.tiled_cameras, stream),
                panorama_style(), stream),
        analysis_(rig_, plan_, settings_, stream) {
    const SeamParameters& parameters = plan_.parameters;
    settings_.bands = parameters.bands;
    if (settings_.blend == Blend::multiband) {
      settings_.blend_width = kernels::degrees(parameters.band_planes > 0 ? parameters.widest_band()
                                                                          : parameters.feather);
    }
    if (plan_.layout.height == 0) return;
    // Matching must not see aliases. Means and differences over cells hardly mind them.
    const double pixel = parameters.disparities > 0   ? parameters.radians_per_pixel
                         : parameters.band_planes > 0 ? parameters.radians_per_pixel / 3
                                                      : 0;
    strip_canvas_.emplace(rig_, plan_, plan_.tile_strips(stream),
                          TileRenderer::Style{.pixel = pixel}, stream);
    for (OwnedFrame& frame : strips_) {
      frame = {frame_format(PixelFormat::rgba, 2 * plan_.layout.width, plan_.layout.height),
               backend_};
    }
  }

  void render(Inputs inputs, const Frame& output, Stream stream) {
    check_arguments(inputs, output, stream);
    // This waits for the stream, so it comes before the frame's other work is queued.
    const bool turned = std::exchange(tiled_look_, std::nullopt) != look_;
    if (turned) canvas_.set_view(panorama(look_), stream);
    tiled_look_ = look_;

    CameraSet live;
    for (std::size_t i = 0; i < rig_.cameras.size(); ++i) {
      live[i] = inputs[rig_.cameras[i].input].has_value();
    }
    if (live != live_ && strip_canvas_) strip_canvas_->cull(live, nullptr, 0, stream);
    bool moved = analysis_.apply_results(stream) || live != live_;
    live_.reset();

    // A live frame is drawn first, and studied afterwards. Any other is studied meanwhile.
    const bool study_first = analysis_.wants_frame() && !analysis_.is_live();
    const bool strips_first = study_first || plan_.parameters.band_planes > 0;
    if (strips_first) draw_strips(inputs, stream);
    if (analysis_.wants_to_settle()) analysis_.converge(pictures(), stream), moved = true;
    const kernels::StripPictures drawn = pictures();
    if (study_first) analyse(stream);

    if (moved) fields_.update_geometry(live, analysis_.path(), drawn.disparities, stream);
    if (moved || turned) {
      canvas_.cull(live, fields_.in_back_end(), plan_.parameters.corrected_within, stream);
    }
    live_ = live;
    if (settings_.view == View::mask) {
      launch(kernels::TileMaskJob{canvas_.culled_tiles(), view_of(output.planes[0])}, stream);
      return;
    }
    fields_.update_bands(drawn, from_rgb(output.format), stream);
    canvas_.draw(inputs, fields_.on_host(), drawn.corrections, output, stream);

    if (!analysis_.wants_frame()) return;
    if (!strips_first) draw_strips(inputs, stream);
    analyse(stream);
  }

  void steer(const Look& look) {
    check_look(output_, look);
    look_ = look;
  }

  [[nodiscard]] const StitchSettings& settings() const { return settings_; }
  [[nodiscard]] const Output& output() const { return output_; }
  [[nodiscard]] RigAnalysis& analysis() { return analysis_; }

 private:
  [[nodiscard]] kernels::Panorama panorama(const Look& look) const {
    return framed_panorama(output_, look, size_.width, size_.height);
  }

  [[nodiscard]] TileRenderer::Style panorama_style() const {
    TileRenderer::Style style{fields_.blending(), settings_.interpolation == Interpolation::bicubic,
                              typical_pixel(panorama(look_))};
    if (settings_.view == View::coverage) style.tint = tint_of;
    if (settings_.view == View::difference)
      style.tint = [](int /*camera*/) { return kernels::Affine{}; };
    return style;
  }

  void draw_strips(Inputs inputs, Stream stream) {
    if (strip_canvas_)
      strip_canvas_->draw(inputs, {}, nullptr, strips_[free_strips_].view(), stream);
  }

  [[nodiscard]] kernels::StripPictures pictures() const {
    return {plan_.atlas(), view_of(strips_[free_strips_].view().planes[0]),
            strip_canvas_ ? strip_canvas_->tiles() : kernels::Tiles{}, analysis_.corrections(),
            analysis_.disparities()};
  }

  void analyse(Stream stream) {
    analysis_.start(pictures(), stream);
    free_strips_ = 1 - free_strips_;
  }

  void check_arguments(Inputs inputs, const Frame& output, Stream stream) const {
    if (stream.backend() != backend_) refuse("The stitcher was made for the other back end");
    if (std::ssize(inputs) != rig_.input_count()) {
      refuse("The rig has " + std::to_string(rig_.input_count()) + " inputs, not " +
             std::to_string(inputs.size()));
    }
    for (int input = 0; input < std::ssize(inputs); ++input) {
      if (const auto& frame = inputs[input]) {
        check_frame(*frame, "An input");
        check_input(rig_, input, frame->format);
        for (const ConstPlane& plane : frame->planes) {
          if (plane.stride * plane.height > std::int64_t{1} << 32) {
            refuse("An input's plane is past the limit of 4 GiB");
          }
        }
      }
    }
    check_frame(output, "The output");
    if (output.format.width != size_.width || output.format.height != size_.height) {
      refuse("The output is " + size_text(output.format.width, output.format.height) +
             ", and the stitcher was made for " + size_text(size_.width, size_.height));
    }
    if (settings_.view == View::mask && output.format.pixels != PixelFormat::rgba) {
      refuse("The mask view needs RGBA output");
    }
    destination_of(output);
  }

  Rig rig_;
  StitchSettings settings_;
  Backend backend_;
  Output output_;
  Size size_;
  Look look_;
  std::optional<Look> tiled_look_;  ///< None while the tiles are not whole.
  StitchPlan plan_;
  SeamMaps fields_;
  TileRenderer canvas_;
  std::optional<TileRenderer> strip_canvas_;
  std::array<OwnedFrame, 2> strips_;  ///< One may be under study while the other is drawn.
  int free_strips_ = 0;
  std::optional<CameraSet> live_;  ///< The cameras that the fields and tiles are made for.
  RigAnalysis analysis_;           ///< Last, as its work reads the rest.
};

Stitcher::Stitcher(const Rig& rig, int width, int height, const StitchSettings& settings,
                   Stream stream)
    : Stitcher(rig, width, height, settings, {}, stream) {}

Stitcher::Stitcher(const Rig& rig, int width, int height, const StitchSettings& settings,
                   const Framing& framing, Stream stream) {
  check_rig(rig);
  check_size(width, height, "The panorama");
  if (width == 0 || height == 0) refuse("The panorama is " + size_text(width, height) + ": empty");
  implementation_ = std::make_unique<Implementation>(rig, width, height, settings, framing, stream);
}

Stitcher::Stitcher(Stitcher&& other) noexcept = default;
Stitcher& Stitcher::operator=(Stitcher&& other) noexcept = default;
Stitcher::~Stitcher() = default;

void Stitcher::render(Inputs inputs, const Frame& output, Stream stream) {
  implementation_->render(inputs, output, stream);
}

void Stitcher::steer(const Look& look) { implementation_->steer(look); }

const StitchSettings& Stitcher::settings() const { return implementation_->settings(); }

const Output& Stitcher::output() const { return implementation_->output(); }

std::vector<Gain> Stitcher::gains() const { return implementation_->analysis().gains(); }

void Stitcher::continue_from(const Stitcher& previous) {
  implementation_->analysis().continue_from(previous.implementation_->analysis());
}

void Stitcher::set_live(bool live) { implementation_->analysis().set_live(live); }

void Stitcher::restart() { implementation_->analysis().restart(); }

void check_input(const Rig& rig, int input, int width, int height) {
  check_input(rig, input, FrameFormat{.width = width, .height = height});
}

void check_input(const Rig& rig, int input, const FrameFormat& format) {
  const int width = format.width;
  const int height = format.height;
  const auto camera = std::ranges::find(rig.cameras, input, &Camera::input);
  const auto name = [&] { return "Input " + std::to_string(input); };
  if (camera == rig.cameras.end()) {
    refuse(name() + " is not in the rig, whose last is " + std::to_string(rig.input_count() - 1));
  }
  if (std::max(width, height) > max_frame_side) check_size(width, height, name());
  constexpr int least_side = 4;  // Interpolation needs 2x2 samples of chroma.
  if (std::min(width, height) < least_side) {
    refuse(name() + " is " + size_text(width, height) + ", under the limit of 4 pixels a side");
  }
  // Scalers round each side to an even number of pixels.
  const double stretch = static_cast<double>(width) * camera->height / height / camera->width;
  const double slack = std::min(1.0 / width + 1.0 / height, 0.05) + 0.002;
  if (std::abs(stretch - 1) <= slack || std::abs(stretch * format.pixel_aspect - 1) <= slack)
    return;
  const std::string pixels = format.pixel_aspect == 1 ? ""
                                                      : " with a pixel aspect ratio of " +
                                                            number_text(format.pixel_aspect);
  refuse(name() + " has frames of " + size_text(width, height) + pixels + ", and the rig is for " +
         size_text(camera->width, camera->height) + " or another size of the same shape");
}

}  // namespace seamline
