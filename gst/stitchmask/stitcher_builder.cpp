#include "gst/stitchmask/stitcher_builder.h"

#include <algorithm>
#include <utility>

#include "core/runtime/arguments.h"
#include "core/stitch/settings.h"
#include "core/stitch/view/auto_crop.h"
#include "core/stitch/view/panorama_model.h"
#include "gst/plugin.h"

namespace seamline::gst {
namespace {

bool has_same_size(const ViewConfig& a, const ViewConfig& b) {
  return a.size.width == b.size.width && a.size.height == b.size.height;
}

bool has_same_framing(const ViewConfig& a, const ViewConfig& b) {
  return a.properties.projection == b.properties.projection &&
         a.properties.crop == b.properties.crop;
}

/// An automatic crop is sought again only if it is concerned, and at the present look only if the
/// user has asked for another crop or projection.
std::shared_ptr<BuiltView> build_view(const std::shared_ptr<const StitchPlan>& plan,
                                      const ViewConfig& config, const BuiltView* old, bool same_rig,
                                      Stream stream) {
  check_size(config.size.width, config.size.height, "The panorama");
  const ViewProperties& properties = config.properties;
  Framing framing = properties.framing();
  framed_output(*plan->rig, framing);
  const bool keeps_framing = old != nullptr && has_same_framing(old->config, config) &&
                             properties.crop == Cropping::automatic;
  if (keeps_framing) framing.look = old->crop_look;
  const bool keeps_crop = keeps_framing && has_same_size(old->config, config) && same_rig;
  Output output =
      keeps_crop ? old->renderer.output() : cropped_output(*plan->rig, framing, config.size);
  const ViewSettings settings{config.size, properties.framing(), properties.interpolation,
                              properties.view};
  // NOLINTNEXTLINE(modernize-make-shared): the renderer cannot be moved into place.
  return std::shared_ptr<BuiltView>(
      new BuiltView{config, framing.look, ViewRenderer(plan, settings, std::move(output), stream)});
}

}  // namespace

bool ViewConfig::is_built_like(const ViewConfig& other) const {
  return has_same_size(*this, other) && has_same_framing(*this, other) &&
         properties.interpolation == other.properties.interpolation &&
         properties.view == other.properties.view;
}

bool StitcherBuilder::Request::is_built_like(const Request& other) const {
  return rig == other.rig && settings == other.settings &&
         std::ranges::equal(views, other.views, [](const auto& ours, const auto& theirs) {
           return ours.first == theirs.first && ours.second.is_built_like(theirs.second);
         });
}

StitcherBuilder::StitcherBuilder(Accelerator& accelerator)
    : accelerator_(accelerator), thread_([this] { work(); }) {}

StitcherBuilder::~StitcherBuilder() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void StitcherBuilder::request(Request request) {
  const std::scoped_lock lock(mutex_);
  request_ = std::move(request);
  changed_.notify_all();
}

std::optional<StitcherBuilder::Result> StitcherBuilder::take_result(bool wait) {
  std::unique_lock lock(mutex_);
  if (wait) changed_.wait(lock, [&] { return !request_ && !busy_; });
  return std::exchange(result_, std::nullopt);
}

bool StitcherBuilder::is_idle() const {
  const std::scoped_lock lock(mutex_);
  return !request_ && !busy_ && !result_;
}

void StitcherBuilder::retire(Stitch stitch) {
  const std::scoped_lock lock(mutex_);
  retired_.push_back(std::move(stitch));
  changed_.notify_all();
}

void StitcherBuilder::work() {
  const ContextGuard context = accelerator_.guard();
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || request_ || !retired_.empty(); });
    if (closing_) break;
    auto retired = std::exchange(retired_, {});
    const auto request = std::exchange(request_, std::nullopt);
    busy_ = request.has_value();
    lock.unlock();
    retired.clear();
    auto result = request ? std::optional(fulfil(*request)) : std::nullopt;
    lock.lock();
    if (result && result_) retired_.push_back(std::move(result_->stitch));
    if (result) result_ = std::move(result);
    busy_ = false;
    changed_.notify_all();
  }
  result_.reset();
  retired_.clear();
  built_ = {};
}

StitcherBuilder::Result StitcherBuilder::fulfil(const Request& request) {
  const auto failure_of = [&](const Request& tried) -> std::exception_ptr {
    try {
      build(tried);
      return nullptr;
    } catch (const std::exception& error) {
      GST_INFO_OBJECT(accelerator_.element(), "cannot build it: %s", error.what());
      return std::current_exception();
    }
  };
  Result result{.asked = request};
  if (failure_of(request)) {
    // One by one, so that a bad part costs none of the others.
    std::erase_if(built_.request.views,
                  [&](const auto& view) { return !request.views.contains(view.first); });
    if (built_.analysis)
      result.rig_failure = failure_of(
          {request.rig, built_.request.settings, built_.request.views, request.rig_as_read});
    const Request& with_rig = built_.analysis ? built_.request : request;
    result.settings_failure =
        failure_of({with_rig.rig, request.settings, built_.request.views, with_rig.rig_as_read});
    for (const auto& [number, config] : request.views) {
      Request tried = built_.request;
      tried.views.insert_or_assign(number, config);
      if (const auto failure = built_.analysis ? failure_of(tried) : nullptr)
        result.view_failures[number] = failure;
    }
  }
  result.stitch = built_;
  return result;
}

void StitcherBuilder::build(const Request& request) {
  GstElement* element = accelerator_.element();
  // On the element's stream, the uploads would hold up its frames.
  const OwnedStream stream(accelerator_.backend());
  const StitchSettings settings = resolve(request.settings, *request.rig, accelerator_.backend());
  Stitch next{request, built_.analysis};
  auto plan = next.analysis ? next.analysis->plan() : nullptr;
  if (!plan || plan->rig != request.rig || !plan->suits(settings)) {
    plan = std::make_shared<const StitchPlan>(request.rig, settings, stream);
    GST_INFO_OBJECT(element, "planned %d strips in %dx%d pixels of %.3f degrees",
                    plan->atlas.strip_count(), plan->atlas.layout.width, plan->atlas.layout.height,
                    kernels::degrees(plan->parameters.radians_per_pixel));
  }
  if (!next.analysis || next.analysis->plan() != plan || next.analysis->settings() != settings) {
    next.analysis = std::make_shared<RigAnalysis>(plan, settings, stream);
    // As by default. Making the watch would hold up a frame.
    next.analysis->motion().set({.watch_alignment = true});
    GST_INFO_OBJECT(element, "built an analysis");
  }
  for (const auto& [number, config] : request.views) {
    const auto found = built_.views.find(number);
    const auto old = found != built_.views.end() ? found->second : nullptr;
    const bool stays = old && old->renderer.plan() == plan && old->config.is_built_like(config);
    next.views[number] =
        stays ? old
              : build_view(plan, config, old.get(),
                           request.rig_as_read == built_.request.rig_as_read, stream);
    if (stays) continue;
    GST_INFO_OBJECT(element, "built a view of %dx%d, %s", config.size.width, config.size.height,
                    next.views[number]->renderer.output().projection.c_str());
  }
  Stream(stream).wait();
  built_ = std::move(next);
}

}  // namespace seamline::gst
