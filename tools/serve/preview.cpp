#include "tools/serve/preview.h"

#include "gst/input/wiring.h"
#include "tools/output/video_encoder.h"
#include "tools/serve/settings.h"

namespace seamline::serve {
namespace {

constexpr double fastest_preview = 15.5;
constexpr int preview_quality = 75;
/// A page that is loaded again finds it still running.
constexpr std::chrono::seconds preview_linger{3};
constexpr std::chrono::seconds frame_patience{5};

}  // namespace

void Preview::serve(const Request& request) {
  watched_at_ = Clock::now();
  update();
  if (request.is_websocket()) {
    feed_.join(request);
  } else {
    request.defer();
    waiting_.emplace_back(request, Clock::now() + frame_patience);
  }
}

void Preview::tick() {
  feed_.tick();
  while (!waiting_.empty() && Clock::now() > waiting_.front().second) {
    waiting_.front().first.refuse(Refusal(Status::unavailable, "The cameras give no video"));
    waiting_.pop_front();
  }
  if (feed_.clients() > 0 || !waiting_.empty()) watched_at_ = Clock::now();
  if (Clock::now() - watched_at_ > preview_linger) {
    stop();
  } else if (pad_ || studio_.has_room()) {
    update();
  }
}

void Preview::update() {
  const Picture wanted = picture_();
  const auto shape = [](const Picture& picture) {
    return std::tuple(picture.size.width, picture.size.height, picture.first_row, picture.rows,
                      picture.fps);
  };
  if (shape(wanted) != shape(drawn_)) stop();
  if (wanted.fps.first == 0) return;
  if (!pad_) start(wanted);
  const std::scoped_lock lock(mutex_);
  if (std::exchange(drawn_, wanted).settings != wanted.settings && pad_) apply(*pad_, wanted);
}

void Preview::start(const Picture& picture) {
  const auto [frames, seconds] = picture.fps;
  const int step = static_cast<int>(std::ceil(frames / fastest_preview / seconds));
  std::vector<gst::Owned<GstElement>> elements;
  if (picture.scoreboard) elements.push_back(studio_.scoreboard().make_overlay());
  if (picture.rows < picture.size.height) {
    g_object_set(elements.emplace_back(gst::make_element("videocrop")).get(), "top",
                 picture.first_row, "bottom",
                 picture.size.height - picture.first_row - picture.rows, nullptr);
  }
  const int common = std::gcd(frames, seconds * step);
  elements.push_back(output::make_video_encoder({.codecs = " jpeg ",
                                                 .width = picture.size.width,
                                                 .height = picture.rows,
                                                 .fps = {frames / common, seconds * step / common},
                                                 .quality = preview_quality,
                                                 .live = true}));
  Studio::ViewPad pad = studio_.add_view();
  apply(pad, picture);
  branch_.emplace(pad.output.get(), elements, "image/jpeg",
                  Branch::Handlers{[this](GstSample* sample) { take(sample); },
                                   [this](const std::string& reason) {
                                     log_line("A preview has failed: " + reason);
                                     after(frame_patience, [this] { stop(); });
                                   }});
  const std::scoped_lock lock(mutex_);
  pad_ = std::move(pad);
  drawn_ = picture;
}

void Preview::apply(const Studio::ViewPad& pad, const Picture& picture) {
  Json settings = json_of(picture.look);
  settings.update(picture.settings);
  apply_settings(pad.settings, settings);
}

void Preview::stop() {
  std::unique_lock lock(mutex_);
  const auto pad = std::exchange(pad_, std::nullopt);
  lock.unlock();
  if (!pad) return;
  branch_.reset();
  studio_.remove_view(*pad);
  feed_.clear();
}

void Preview::steer(const std::string& projection, const Look& look) {
  const std::scoped_lock lock(mutex_);
  if (!pad_ || drawn_.settings["projection"] != projection) return;
  g_object_set(pad_->settings, "yaw", look.yaw, "pitch", look.pitch, "roll", look.roll, "fov",
               look.fov, nullptr);
}

void Preview::take(GstSample* sample) {
  GstBuffer* buffer = gst_sample_get_buffer(sample);
  std::string jpeg(gst_buffer_get_size(buffer), '\0');
  gst_buffer_extract(buffer, 0, jpeg.data(), jpeg.size());
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(frame_, std::move(jpeg)).empty()) return;
  on_main_loop([this] {
    std::unique_lock held(mutex_);
    std::string frame = std::exchange(frame_, {});
    held.unlock();
    if (!branch_) return;
    for (const auto& waiter : std::exchange(waiting_, {}))
      waiter.first.reply(Status::ok, "image/jpeg", frame);
    feed_.publish(std::move(frame));
  });
}

}  // namespace seamline::serve
