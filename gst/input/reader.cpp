#include "gst/input/reader.h"

#include <gst/app/gstappsink.h>

#include <utility>

#include "gst/input/seekability.h"
#include "gst/input/wiring.h"
#include "seamline/error.h"

namespace seamline::gst {

Reader::Reader(const Location& location, std::string name, const GstCaps* caps)
    : name_(std::move(name)), live_(!location.is_recording()), pipeline_(make_element("pipeline")) {
  location.check_scheme(name_);
  const bool is_video = media_type(caps) == "video/x-raw";
  const auto failed = [this](const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    if (failure_.empty()) failure_ = reason;
  };
  const auto warned = [=](const std::string& predicate) {
    if (!is_video) failed("It " + predicate);
  };
  auto* bin = GST_BIN(pipeline_.get());
  GstElement* converter = add_element(bin, is_video ? "videoconvert" : "identity");
  sink_ = add_element(bin, "appsink");
  g_object_set(sink_, "caps", caps, "max-buffers", is_video ? 1U : 64U, "drop", is_video, "sync",
               is_video, nullptr);
  gst_element_link(converter, sink_);
  add_probe(static_pad(sink_, "sink"), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
            [this](GstPad*, GstPadProbeInfo* info) {
              const std::scoped_lock lock(mutex_);
              tags_.observe(GST_PAD_PROBE_INFO_EVENT(info));
              return GST_PAD_PROBE_OK;
            });
  try {
    input_.emplace(
        bin, MediaInput::Options{.name = "input",
                                 .location = location,
                                 .video = is_video,
                                 .sound = !is_video,
                                 .camera = live_,
                                 .hardware = false,
                                 .warn = warned,
                                 .failed = [=](const auto& failure) { failed(failure.reason); }});
  } catch (const std::runtime_error& error) {
    fail(error.what());
  }
  gst_pad_link_full(is_video ? input_->video() : input_->audio(), static_pad(converter, "sink"),
                    GST_PAD_LINK_CHECK_NOTHING);
  gst_element_set_state(pipeline_.get(), live_ ? GST_STATE_PLAYING : GST_STATE_PAUSED);
}

Reader::~Reader() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

void Reader::fail(const std::string& reason) const {
  throw Error(Error::Kind::file, name_ + " cannot be read: " + reason);
}

Owned<GstSample> Reader::pull(bool paused) {
  constexpr int patience_seconds = 30;
  constexpr int polls_a_second = 20;
  GstAppSink* sink = GST_APP_SINK(sink_);
  const auto pull_one = paused ? gst_app_sink_try_pull_preroll : gst_app_sink_try_pull_sample;
  for (int poll = 0; poll < patience_seconds * polls_a_second; ++poll) {
    if (auto sample = adopt(pull_one(sink, GST_SECOND / polls_a_second))) return sample;
    const bool ended = gst_app_sink_is_eos(sink);
    const std::scoped_lock lock(mutex_);
    if (!failure_.empty()) fail(failure_);
    if (ended) return nullptr;
  }
  fail("Nothing came for " + std::to_string(patience_seconds) + " seconds");
}

Owned<GstSample> Reader::peek() {
  auto first = pull(/*paused=*/true);
  if (!first) fail("It is empty");
  return first;
}

Owned<GstSample> Reader::next() {
  gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  return pull(/*paused=*/false);
}

Owned<GstSample> Reader::seek(GstClockTime time, GstSeekFlags flags) {
  if (!gst_element_seek_simple(pipeline_.get(), GST_FORMAT_TIME,
                               GstSeekFlags(GST_SEEK_FLAG_FLUSH | flags),
                               static_cast<gint64>(time))) {
    fail("Seeking in it failed");
  }
  return pull(/*paused=*/true);
}

GstClockTime Reader::duration() const {
  if (live_) return 0;
  gst_element_get_state(pipeline_.get(), nullptr, nullptr, GST_SECOND);
  gint64 duration = 0;
  gst_element_query_duration(pipeline_.get(), GST_FORMAT_TIME, &duration);
  return is_seekable(pipeline_.get(), GST_FORMAT_TIME) == true && duration > 0 ? duration : 0;
}

Flip Reader::orientation() const {
  const std::scoped_lock lock(mutex_);
  return tags_.correction();
}

}  // namespace seamline::gst
