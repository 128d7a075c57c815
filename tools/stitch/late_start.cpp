#include "tools/stitch/late_start.h"

#include <algorithm>
#include <cmath>

#include "gst/input/chapter_source.h"
#include "gst/input/seekability.h"
#include "gst/input/wiring.h"

namespace seamline::stitch {

LateStart::LateStart(GstElement* stitch, const std::vector<GstPad*>& outputs, double seconds)
    : stitch_(stitch), start_(std::llround(seconds * GST_SECOND)) {
  g_object_set(stitch, "start-time", start_, nullptr);
  gst_util_set_object_arg(G_OBJECT(stitch), "start-time-selection", "set");
  // What follows the pads sees nothing from before the seek, and nothing of it.
  for (GstPad* pad : outputs) {
    const bool is_view = pad == outputs.front();
    holds_.emplace_back(pad, gst::add_probe(pad, GST_PAD_PROBE_TYPE_BLOCK_DOWNSTREAM,
                                            [this, is_view](GstPad*, GstPadProbeInfo*) {
                                              if (is_view) is_open_ = true;
                                              return GST_PAD_PROBE_OK;
                                            }));
    gst::add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
                   [](GstPad*, GstPadProbeInfo* info) {
                     const GstEventType type = GST_EVENT_TYPE(info->data);
                     return type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP
                                ? GST_PAD_PROBE_DROP
                                : GST_PAD_PROBE_OK;
                   });
  }
}

/// A demuxer with no index guesses, and one may refuse to go past its end.
bool LateStart::can_seek() const {
  int indexed = 0;
  const auto count = [](const GValue* item, gpointer total) {
    auto* element = GST_ELEMENT(g_value_get_object(item));
    const std::string_view name = gst::factory_name(element);
    const bool has_chapters =
        std::string_view(GST_OBJECT_NAME(element)) == gst::ChapterSource::element_name;
    *static_cast<int*>(total) +=
        has_chapters || name == "qtdemux" || name == "matroskademux" ? 1 : 0;
  };
  GstIterator* elements = gst_bin_iterate_recurse(GST_BIN(GST_ELEMENT_PARENT(stitch_)));
  gst_iterator_foreach(elements, count, &indexed);
  gst_iterator_free(elements);
  if (indexed != stitch_->numsinkpads) return false;

  for (const GList* pad = stitch_->sinkpads; pad != nullptr; pad = pad->next) {
    gint64 length = 0;
    gst_pad_peer_query_duration(GST_PAD(pad->data), GST_FORMAT_TIME, &length);
    if (std::cmp_less_equal(length, start_)) return false;
  }
  return gst::is_seekable(stitch_, GST_FORMAT_TIME) == true;
}

void LateStart::proceed() {
  if (!is_open_ || holds_.empty()) return;
  const auto holds = std::exchange(holds_, {});
  const bool has_sought =
      can_seek() &&
      gst_pad_send_event(
          holds.front().first,
          gst_event_new_seek(
              1, GST_FORMAT_TIME, GstSeekFlags(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE),
              GST_SEEK_TYPE_SET, static_cast<gint64>(start_), GST_SEEK_TYPE_NONE, -1));
  for (const auto& [pad, hold] : holds) {
    if (!has_sought)
      gst_pad_set_offset(gst::adopt(gst_pad_get_peer(pad)).get(), -static_cast<gint64>(start_));
    gst_pad_remove_probe(pad, hold);
  }
}

}  // namespace seamline::stitch
