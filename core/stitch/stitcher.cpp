#include "seamline/stitcher.h"

#include <algorithm>
#include <utility>

#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "core/stitch/settings.h"
#include "core/stitch/view/auto_crop.h"
#include "core/stitch/view/panorama_model.h"
#include "core/stitch/view/view_renderer.h"

namespace seamline {

struct Stitcher::Implementation {
  /// Frames come with no times.
  static constexpr double frames_per_second = 30;

  Implementation(const Rig& rig, const StitchSettings& resolved, Stream stream)
      : analysis(
            std::make_shared<const StitchPlan>(std::make_shared<const Rig>(rig), resolved, stream),
            resolved, stream) {}

  struct NumberedView {
    std::unique_ptr<ViewRenderer> renderer;
    bool keep_inside = false;
  };

  NumberedView& view(int number) {
    if (number < 0 || number >= std::ssize(views) || !views[number].renderer) {
      refuse("The stitcher has no view " + std::to_string(number));
    }
    return views[number];
  }

  RigAnalysis analysis;
  std::array<NumberedView, 1 + max_views> views;
  StitchSettings settings;
  std::uint64_t frames = 0;
};

Stitcher::Stitcher(const Rig& rig, int width, int height, const StitchSettings& settings,
                   Stream stream)
    : Stitcher(rig, width, height, settings, {}, stream) {}

Stitcher::Stitcher(const Rig& rig, int width, int height, const StitchSettings& settings,
                   const Framing& framing, Stream stream) {
  check_rig(rig);
  const StitchSettings resolved = resolve(settings, rig, stream.backend());
  implementation_ = std::make_unique<Implementation>(rig, resolved, stream);
  add_view({{width, height}, framing, settings.interpolation, settings.view}, stream);
  implementation_->settings = implementation_->view(0).renderer->settings_in_force(resolved);
}

Stitcher::Stitcher(Stitcher&& other) noexcept = default;
Stitcher& Stitcher::operator=(Stitcher&& other) noexcept = default;
Stitcher::~Stitcher() = default;

int Stitcher::add_view(const ViewSettings& settings, Stream stream) {
  const auto& plan = implementation_->analysis.plan();
  const auto [width, height] = settings.size;
  if (stream.backend() != plan->backend) refuse("The stitcher was made for the other back end");
  check_size(width, height, "The panorama");
  if (width == 0 || height == 0) refuse("The panorama is " + size_text(width, height) + ": empty");
  auto& views = implementation_->views;
  auto* const free = std::ranges::find_if(views, [](const auto& view) { return !view.renderer; });
  if (free == views.end()) refuse("Another view is past the limit of " + std::to_string(max_views));
  *free = {std::make_unique<ViewRenderer>(
               plan, settings, cropped_output(*plan->rig, settings.framing, settings.size), stream),
           settings.keep_inside};
  return static_cast<int>(free - views.begin());
}

void Stitcher::remove_view(int view, Stream stream) {
  if (view == 0) refuse("View 0 cannot be removed");
  auto& removed = implementation_->view(view);
  stream.wait();
  removed = {};
}

void Stitcher::render(Inputs inputs, const Frame& output, Stream stream) {
  render_views(inputs, std::array{std::optional(output)}, stream);
}

void Stitcher::render_views(Inputs inputs, std::span<const std::optional<Frame>> outputs,
                            Stream stream) {
  Implementation& self = *implementation_;
  std::vector<ViewTarget> targets;
  for (int i = 0; i < std::ssize(outputs); ++i) {
    if (const auto& output = outputs[i]) targets.push_back({self.view(i).renderer.get(), *output});
  }
  draw_views(self.analysis, inputs, self.frames / Implementation::frames_per_second, targets,
             stream);
  ++self.frames;
}

void Stitcher::steer(const Look& look) { steer_view(0, look); }

void Stitcher::steer_view(int view, const Look& look) {
  const auto& [renderer, keep_inside] = implementation_->view(view);
  renderer->steer(look, keep_inside);
}

void Stitcher::set_span(int view, double metres) {
  implementation_->view(view).renderer->set_span(metres);
}

const StitchSettings& Stitcher::settings() const { return implementation_->settings; }

const Output& Stitcher::output() const { return implementation_->view(0).renderer->output(); }

std::vector<Gain> Stitcher::gains() const { return implementation_->analysis.gains(); }

void Stitcher::continue_from(const Stitcher& previous) {
  const OwnedStream stream(implementation_->analysis.plan()->backend);
  implementation_->analysis.continue_from(previous.implementation_->analysis, stream);
  implementation_->frames = previous.implementation_->frames;
}

void Stitcher::set_live(bool live) { implementation_->analysis.set_live(live); }

void Stitcher::set_steadying(const Steadying& steadying) {
  check_look(output(), {steadying.pose.yaw, steadying.pose.pitch, steadying.pose.roll});
  implementation_->analysis.motion().set(steadying);
}

Rotation Stitcher::pose() const {
  return rotation_of(implementation_->analysis.pose().value_or(unturned));
}

Rig Stitcher::corrected_rig() const { return *implementation_->analysis.motion().corrected_rig(); }

void Stitcher::restart() { implementation_->analysis.restart(); }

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
