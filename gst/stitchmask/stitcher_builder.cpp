#include "gst/stitchmask/stitcher_builder.h"

#include <utility>

#include "gst/base/rig_loading.h"
#include "gst/gobject/errors.h"

namespace seamline::gst {

bool StitcherBuilder::Config::differs_from(const Config& other) const {
  return rig != other.rig || settings != other.settings ||
         framing.projection != other.framing.projection || framing.crop != other.framing.crop ||
         width != other.width || height != other.height;
}

StitcherBuilder::StitcherBuilder(Accelerator& accelerator, std::shared_ptr<const Rig> rig,
                                 std::string path)
    : accelerator_(accelerator),
      built_{std::move(rig)},
      rig_path_(std::move(path)),
      thread_([this] { work(); }) {}

StitcherBuilder::~StitcherBuilder() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void StitcherBuilder::order(Request order) {
  const std::scoped_lock lock(mutex_);
  if (order_ && !order.rig) order.rig = std::move(order_->rig);
  order_ = std::move(order);
  changed_.notify_all();
}

StitcherBuilder::Result StitcherBuilder::collect(bool wait) {
  std::unique_lock lock(mutex_);
  if (wait) changed_.wait(lock, [&] { return !order_ && !busy_; });
  return std::exchange(news_, {});
}

void StitcherBuilder::retire(std::unique_ptr<Plan> plan) {
  if (!plan) return;
  const std::scoped_lock lock(mutex_);
  retired_.push_back(std::move(plan));
  changed_.notify_all();
}

void StitcherBuilder::work() {
  const ContextGuard context = accelerator_.guard();
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || order_ || !retired_.empty(); });
    if (closing_) break;
    auto retired = std::exchange(retired_, {});
    auto order = std::exchange(order_, std::nullopt);
    busy_ = order.has_value();
    lock.unlock();
    retired.clear();
    Result news = order ? fulfil(std::move(*order)) : Result{};
    lock.lock();
    if (news.plan && news_.plan) retired_.push_back(std::move(news_.plan));
    if (news.plan) news_.plan = std::move(news.plan);
    if (news.properties) news_.properties = std::move(news.properties);
    if (std::exchange(busy_, false)) news_.failure = news.failure;
    changed_.notify_all();
  }
  news_ = {};
  retired_.clear();
}

StitcherBuilder::Result StitcherBuilder::fulfil(Request order) {
  Config config{built_.rig, order.settings, order.framing, order.width, order.height};
  Result news;
  if (order.rig) {
    try {
      Config renewed = config;
      renewed.rig = std::make_shared<const Rig>(
          load_rig(accelerator_.element(), order.rig->path, order.rig->data));
      order.rig->check(*renewed.rig);
      news.plan = build(renewed);
      config = renewed;
      rig_path_ = order.rig->data.empty() ? order.rig->path : "";
    } catch (const std::exception& error) {
      post_warning(accelerator_.element(), std::string(error.what()) + ". The old rig stays");
    }
  }
  try {
    if (config.differs_from(built_)) news.plan = build(config);
    gst_structure_set(order.properties.get(), "rig", G_TYPE_STRING,
                      take_string(g_utf8_make_valid(rig_path_.c_str(), -1)).c_str(), nullptr);
    news.properties = std::move(order.properties);
  } catch (const std::exception&) {
    news.failure = std::current_exception();
  }
  return news;
}

std::unique_ptr<StitcherBuilder::Plan> StitcherBuilder::build(const Config& config) {
  // On the element's stream, the uploads would hold up its frames.
  const OwnedStream stream(accelerator_.backend());
  auto plan =
      std::make_unique<Plan>(Plan{config, Stitcher(*config.rig, config.width, config.height,
                                                   config.settings, config.framing, stream)});
  Stream(stream).wait();
  built_ = config;
  return plan;
}

}  // namespace seamline::gst
