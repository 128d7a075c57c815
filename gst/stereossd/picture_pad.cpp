#include "gst/stereossd/picture_pad.h"

#include <memory>
#include <utility>
#include <vector>

#include "core/runtime/arguments.h"
#include "gst/base/aggregator.h"
#include "gst/caps/caps.h"
#include "gst/caps/output_caps.h"
#include "gst/memory/pools.h"

namespace seamline::gst {
namespace {

gboolean take_picture_event(GstPad* /*pad*/, GstObject* element, GstEvent* event) {
  // The depth alone decides which frames are skipped, and the cameras depend on neither output.
  if (event->type == GST_EVENT_QOS || event->type == GST_EVENT_RECONFIGURE) {
    gst_event_unref(event);
    return TRUE;
  }
  return GST_AGGREGATOR_GET_CLASS(element)->src_event(GST_AGGREGATOR(element), event);
}

gboolean answer_picture_query(GstPad* pad, GstObject* element, GstQuery* query) {
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) return gst_pad_query_default(pad, element, query);
  return GST_AGGREGATOR_GET_CLASS(element)->src_query(GST_AGGREGATOR(element), query);
}

void start_picture_stream(GstPad* pad) {
  if (adopt(gst_pad_get_sticky_event(pad, GST_EVENT_STREAM_START, 0))) return;
  const std::string id = take_string(g_strdup_printf("%08x/picture", g_random_int()));
  gst_pad_push_event(pad, gst_event_new_stream_start(id.c_str()));
}

}  // namespace

PicturePad::PicturePad(GstAggregator* element) : element_(element) {
  const GstPadProbeCallback on_event = [](GstPad*, GstPadProbeInfo* info, gpointer self) {
    static_cast<PicturePad*>(self)->follow(GST_PAD_PROBE_INFO_EVENT(info));
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(
      element->srcpad,
      GstPadProbeType(GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH),
      on_event, this, nullptr);
  const GstPadProbeCallback on_depth = [](GstPad*, GstPadProbeInfo*, gpointer self) {
    static_cast<PicturePad*>(self)->push_pending();
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(element->srcpad, GST_PAD_PROBE_TYPE_BUFFER, on_depth, this, nullptr);
}

Owned<GstPad> PicturePad::pad() const {
  const std::scoped_lock lock(mutex_);
  return pad_ ? adopt(GST_PAD(gst_object_ref(pad_.get()))) : nullptr;
}

GstPad* PicturePad::request(GstPadTemplate* pad_template) {
  std::unique_lock lock(mutex_);
  if (pad_) return nullptr;
  GstPad* made = gst_pad_new_from_template(pad_template, "picture");
  pad_ = adopt(GST_PAD(gst_object_ref_sink(made)));
  lock.unlock();
  const GstPadActivateModeFunction on_activation = [](GstPad* pad, GstObject*, GstPadMode mode,
                                                      gboolean active) -> gboolean {
    auto& self = *static_cast<PicturePad*>(gst_pad_get_element_private(pad));
    self.flow_ = GST_FLOW_OK;
    active ? self.queue_.open() : self.queue_.close();
    if (!active) self.drop_pool();
    return mode == GST_PAD_MODE_PUSH;
  };
  gst_pad_set_element_private(made, this);
  gst_pad_set_event_function(made, take_picture_event);
  gst_pad_set_query_function(made, answer_picture_query);
  gst_pad_set_activatemode_function(made, on_activation);
  if (gst_pad_is_active(element_->srcpad)) gst_pad_set_active(made, TRUE);
  gst_element_add_pad(GST_ELEMENT(element_), made);
  return made;
}

void PicturePad::release(GstPad* pad) {
  gst_pad_set_active(pad, FALSE);
  gst_element_remove_pad(GST_ELEMENT(element_), pad);
  const std::scoped_lock lock(mutex_);
  pad_.reset();
}

void PicturePad::stop() {
  queue_.join();
  pending_.reset();
  drop_pool();
}

void PicturePad::drop_pool() {
  std::unique_lock lock(mutex_);
  const auto pool = std::move(pool_);
  lock.unlock();
  if (pool) gst_buffer_pool_set_active(pool.get(), FALSE);
}

bool PicturePad::wait_until_idle() {
  while (queue_.is_open()) {
    if (queue_.wait_until_idle(std::chrono::milliseconds(50))) return true;
  }
  return false;
}

void PicturePad::negotiate(GstPad* pad, const GstVideoInfo& wanted, bool prefer_cuda) {
  const Accelerator& accelerator = accelerator_of(element_);
  const auto ours = adopt(gst_caps_make_writable(gst_pad_get_pad_template_caps(pad)));
  gst_caps_set_simple(ours.get(), "width", G_TYPE_INT, wanted.width, "height", G_TYPE_INT,
                      wanted.height, "framerate", GST_TYPE_FRACTION, wanted.fps_n, wanted.fps_d,
                      nullptr);
  const auto allowed =
      producible(accelerator, adopt(gst_pad_peer_query_caps(pad, ours.get())).get());
  if (gst_caps_is_empty(allowed.get())) {
    refuse("The picture is RGBA, BGRA, RGBx, BGRx, NV12 or I420 of the depth's size and rate, " +
           size_text(wanted.width, wanted.height) + ", which the next element does not take");
  }
  const auto caps = choose_output(allowed.get(), wanted,
                                  peer_wants_cuda(pad) || (prefer_cuda && !feeds_byte_writer(pad)),
                                  wanted.width, wanted.height);
  info_ = info_of(caps.get(), "The picture");
  wanted_ = wanted;
  const bool is_first = !gst_pad_has_current_caps(pad);
  start_picture_stream(pad);
  gst_pad_push_event(pad, gst_event_new_caps(caps.get()));
  if (is_first) catch_up(pad);
  drop_pool();
  const auto query = adopt(gst_query_new_allocation(caps.get(), TRUE));
  gst_pad_peer_query(pad, query.get());
  auto pool = choose_pool(accelerator, query.get());
  const std::scoped_lock lock(mutex_);
  pool_ = std::move(pool);
}

PicturePad::Output PicturePad::next_frame(const GstVideoInfo& left, const GstVideoInfo& depth,
                                          bool prefer_cuda) {
  pending_.reset();
  const auto source = pad();
  if (!source || !gst_pad_is_linked(source.get()) || !wait_until_idle()) return {};
  const bool reconfigure = gst_pad_check_reconfigure(source.get()) != FALSE;
  const GstFlowReturn flow = reconfigure ? GST_FLOW_OK : flow_.load();
  if (flow <= GST_FLOW_NOT_NEGOTIATED) {
    refuse(std::string("The elements after the pad picture have failed: ") +
           gst_flow_get_name(flow));
  }
  if (flow == GST_FLOW_EOS) return {};

  GstVideoInfo wanted = left;
  wanted.width = depth.width;
  wanted.height = depth.height;
  wanted.fps_n = depth.fps_n;
  wanted.fps_d = depth.fps_d;
  const auto held_pool = [&] {
    const std::scoped_lock lock(mutex_);
    return pool_ ? adopt(GST_BUFFER_POOL(gst_object_ref(pool_.get()))) : nullptr;
  };
  if (reconfigure || !held_pool() || !gst_video_info_is_equal(&wanted, &wanted_)) {
    negotiate(source.get(), wanted, prefer_cuda);
  }
  const auto pool = held_pool();
  return {pool ? acquire_frame(pool.get(), info_) : nullptr, info_};
}

void PicturePad::catch_up(GstPad* pad) const {
  std::vector<Owned<GstEvent>> events;
  const auto keep = [](GstPad*, GstEvent** event, gpointer kept) -> gboolean {
    if ((*event)->type > GST_EVENT_CAPS && (*event)->type != GST_EVENT_EOS) {
      static_cast<decltype(events)*>(kept)->emplace_back(gst_event_ref(*event));
    }
    return TRUE;
  };
  gst_pad_sticky_events_foreach(element_->srcpad, keep, &events);
  for (const auto& event : events) gst_pad_push_event(pad, gst_event_ref(event.get()));
}

void PicturePad::push_pending() {
  Owned<GstBuffer> frame = std::move(pending_);
  const std::shared_ptr<GstPad> source = pad();
  if (!source || !frame) return;
  // The job has the only reference, so that downstream may write to the frame.
  const auto owned = std::make_shared<Owned<GstBuffer>>(std::move(frame));
  queue_.post([=, this] { flow_ = gst_pad_push(source.get(), owned->release()); });
}

void PicturePad::follow(GstEvent* event) {
  const std::shared_ptr<GstPad> source = pad();
  if (!source || event->type == GST_EVENT_STREAM_START || event->type == GST_EVENT_CAPS) return;
  if (event->type == GST_EVENT_FLUSH_START) queue_.close();
  if (event->type == GST_EVENT_FLUSH_STOP) {
    while (!queue_.wait_until_idle(std::chrono::seconds(1))) continue;
    flow_ = GST_FLOW_OK;
    if (gst_pad_is_active(source.get())) queue_.open();
  }
  if (!GST_EVENT_IS_SERIALIZED(event) || event->type == GST_EVENT_FLUSH_STOP) {
    gst_pad_push_event(source.get(), gst_event_ref(event));
    return;
  }
  const std::shared_ptr<GstEvent> shared = adopt(gst_event_ref(event));
  queue_.post([=] {
    // Until it has caps, catch_up() has the others.
    if (shared->type != GST_EVENT_EOS && !gst_pad_has_current_caps(source.get())) return;
    start_picture_stream(source.get());
    gst_pad_push_event(source.get(), gst_event_ref(shared.get()));
  });
}

}  // namespace seamline::gst
