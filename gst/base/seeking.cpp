#include "gst/base/seeking.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "core/runtime/arguments.h"
#include "gst/base/aggregator.h"
#include "gst/gobject/owned.h"
#include "gst/input/seekability.h"
#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

bool inputs_refuse_seeks(GstAggregator* aggregator) {
  struct Poll {
    bool is_live = false;
    bool any_may_seek = false;
  } poll{is_live(aggregator)};
  const auto ask = [](GstElement*, GstPad* pad, gpointer data) -> gboolean {
    auto& [live, any_may_seek] = *static_cast<Poll*>(data);
    const std::optional<bool> answer = is_peer_seekable(pad, GST_FORMAT_TIME);
    // Before its caps, a parser says no and takes the seek, while a bin with no pads says nothing.
    const bool has_begun = gst_pad_has_current_caps(pad) != FALSE;
    const bool refuses = live ? answer != true : (has_begun ? answer == false : !answer);
    any_may_seek = any_may_seek || !refuses;
    // One that has ended, such as a still, need not move.
    return !refuses || (!live && gst_aggregator_pad_is_eos(GST_AGGREGATOR_PAD(pad)));
  };
  return !gst_element_foreach_sink_pad(GST_ELEMENT(aggregator), ask, &poll) || !poll.any_may_seek;
}

/// At their own key frames, the inputs would each begin at another time than the output.
Owned<GstEvent> made_exact(GstEvent* asked) {
  Seek seek(asked);
  constexpr int snapping = GST_SEEK_FLAG_KEY_UNIT | GST_SEEK_FLAG_SNAP_NEAREST;
  seek.flags = GstSeekFlags((seek.flags & ~snapping) | GST_SEEK_FLAG_ACCURATE);
  auto exact = adopt(seek.event());
  gst_event_set_seqnum(exact.get(), gst_event_get_seqnum(asked));
  return exact;
}

/// A seek to what is still to come of the output.
Owned<GstEvent> seek_to_the_rest(GstAggregator* aggregator) {
  GST_OBJECT_LOCK(aggregator);
  GstSegment rest = GST_AGGREGATOR_PAD(aggregator->srcpad)->segment;
  GST_OBJECT_UNLOCK(aggregator);
  if (GST_CLOCK_TIME_IS_VALID(rest.position))
    (rest.rate > 0 ? rest.start : rest.stop) = std::clamp(rest.position, rest.start, rest.stop);
  return adopt(gst_event_new_seek(rest.rate, GST_FORMAT_TIME,
                                  GstSeekFlags(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE),
                                  GST_SEEK_TYPE_SET, static_cast<gint64>(rest.start),
                                  GST_SEEK_TYPE_SET, static_cast<gint64>(rest.stop)));
}

}  // namespace

bool seek_inputs(GstAggregator* aggregator, GstEvent* seek) {
  // Each sink sends the same seek. Inputs that are busy with it may not say that they can seek.
  const std::atomic_ref taken(reinterpret_cast<AcceleratedAggregator*>(aggregator)->last_seek);
  const guint32 number = gst_event_get_seqnum(seek);
  if (taken == number) return true;
  if (inputs_refuse_seeks(aggregator)) return false;

  const auto send = plain_class()->src_event;
  Owned<GstEvent> way_back = seek_to_the_rest(aggregator);
  if (send(aggregator, made_exact(seek).release())) {
    taken = number;
    return true;
  }
  if (!send(aggregator, way_back.release())) {
    unless_failed(aggregator,
                  [] { refuse("An input cannot seek, and the attempt has stopped it"); });
  }
  return false;
}

}  // namespace seamline::gst
