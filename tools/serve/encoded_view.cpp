#include "tools/serve/encoded_view.h"

#include "gst/input/wiring.h"
#include "tools/output/video_encoder.h"
#include "tools/serve/refusal.h"

namespace seamline::serve {
namespace {

/// A clip's 20 s, the key frame before them, and some to spare.
constexpr std::chrono::seconds ring_length{24};

}  // namespace

EncodedView::EncodedView(Studio& studio, GstPad* pad, const ShowView& view, bool has_sound)
    : studio_(studio), pad_(pad), view_(view), ring_(ring_length, has_sound) {
  build();
}

void EncodedView::build() {
  std::vector<gst::Owned<GstElement>> elements;
  if (view_.scoreboard) elements.push_back(studio_.scoreboard().make_overlay());
  GstElement* queue = elements.emplace_back(gst::make_element("queue")).get();
  g_object_set(queue, "max-size-time", GST_SECOND / 2, "max-size-bytes", 1U << 30,
               "max-size-buffers", 0U, nullptr);
  gst::set_if_present(queue, "leaky", "downstream");
  elements.push_back(output::make_video_encoder(view_.encoding));
  branch_.emplace(
      pad_, elements,
      "video/x-h264,stream-format=avc,alignment=au;video/x-h265,stream-format=hvc1,alignment=au",
      Branch::Handlers{[this](GstSample* sample) { take(sample); },
                       [this](const std::string& reason) { fail(reason); }});
  raw_pad_ = gst::static_pad(queue, "sink");
}

void EncodedView::fail(const std::string& reason) {
  branch_.reset();
  std::unique_lock lock(mutex_);
  if (std::exchange(failure_, reason) != reason)
    log_line("The encoder of " + view_.name + " has failed: " + reason);
  lock.unlock();
  after(std::chrono::seconds(2), [this] {
    try {
      build();
    } catch (const std::exception& error) {
      fail(error.what());
    }
  });
}

void EncodedView::take(GstSample* sample) {
  auto packet = output::Packet::of(sample);
  if (!packet) return;
  const std::scoped_lock lock(mutex_);
  auto& [frames, seconds] = counts_.fps;
  gst_structure_get_fraction(gst_caps_get_structure(packet->caps.get(), 0), "framerate", &frames,
                             &seconds);
  const std::int64_t gap = packet->time - std::exchange(last_time_, packet->time);
  const auto periods = std::llround(1e-9 * static_cast<double>(gap) * frames / seconds);
  counts_.last_frame_at = Clock::now();
  if (counts_.frames++ > 0 && periods > 1) {
    counts_.dropped += periods - 1;
    counts_.last_drop_at = counts_.last_frame_at;
  }
  failure_.clear();
  ring_.add(std::move(*packet));
}

EncodedView::Counts EncodedView::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

std::string EncodedView::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

GstPad* EncodedView::raw_pad() const {
  if (!branch_) throw Refusal(Status::unavailable, "The view's encoder has failed");
  return raw_pad_;
}

}  // namespace seamline::serve
