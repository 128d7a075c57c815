#include "gst/input_pair.h"

#include <algorithm>
#include <optional>
#include <string>

#include "core/arguments.h"
#include "gst/aggregator.h"
#include "gst/owned.h"

namespace seamline::gst {
namespace {

constexpr GstClockTime tick = 250 * GST_MSECOND;
/// Time for an application that links just after it has started the pipeline.
constexpr GstClockTime patience = GST_SECOND;
/// Time for a second decodebin to find its stream, once the first has.
constexpr GstClockTime patience_with_late_pads = 8 * GST_SECOND;

gint compare_to_late_pads(gconstpointer item, gconstpointer /*data*/) {
  auto* element = GST_ELEMENT(g_value_get_object(static_cast<const GValue*>(item)));
  for (GList* each = gst_element_get_pad_template_list(element); each != nullptr;
       each = each->next) {
    if (GST_PAD_TEMPLATE_PRESENCE(each->data) == GST_PAD_SOMETIMES) return 0;
  }
  return 1;
}

/// Whether the element's bin holds anything that adds pads as it runs.
bool links_may_come_late(GstElement* element) {
  const auto bin = adopt(gst_object_get_parent(GST_OBJECT(element)));
  if (!bin || !GST_IS_BIN(bin.get())) return true;
  GstIterator* siblings = gst_bin_iterate_elements(GST_BIN(bin.get()));
  GValue item = G_VALUE_INIT;
  const bool found = gst_iterator_find_custom(siblings, compare_to_late_pads, &item, nullptr);
  if (found) g_value_unset(&item);
  gst_iterator_free(siblings);
  return found;
}

/// Belongs to the clock's thread, which may still hold it after the element has gone.
struct Watch {
  GWeakRef element;
  std::array<GstVideoAggregatorPad*, 2> pads;
  GstClockTime waited = 0;
};

gboolean check_links(GstClock* /*clock*/, GstClockTime /*time*/, GstClockID id, gpointer data) {
  Watch& watch = *static_cast<Watch*>(data);
  const auto element = adopt(static_cast<GstElement*>(g_weak_ref_get(&watch.element)));
  if (!element) return TRUE;
  const bool first = gst_pad_is_linked(GST_PAD(watch.pads[0]));
  const bool second = gst_pad_is_linked(GST_PAD(watch.pads[1]));
  if (!first || !second) {
    const bool late = links_may_come_late(element.get());
    if (first || second || !late) watch.waited += tick;
    if (watch.waited < (late ? patience_with_late_pads : patience)) return TRUE;
    gst_element_message_full(
        element.get(), GST_MESSAGE_ERROR, GST_CORE_ERROR, GST_CORE_ERROR_PAD,
        g_strdup_printf("Nothing is linked to the pad %s, and both %s and %s are needed",
                        GST_PAD_NAME(watch.pads[first ? 1 : 0]), GST_PAD_NAME(watch.pads[0]),
                        GST_PAD_NAME(watch.pads[1])),
        nullptr, __FILE__, GST_FUNCTION, __LINE__);
  }
  gst_clock_id_unschedule(id);
  return TRUE;
}

GstVideoAggregatorPad* add_pad(GstElement* element, const char* name) {
  auto* pad = static_cast<GstVideoAggregatorPad*>(
      g_object_new(input_pad_get_type(), "name", name, "direction", GST_PAD_SINK, "template",
                   gst_element_get_pad_template(element, name), nullptr));
  gst_element_add_pad(element, GST_PAD(pad));
  return pad;
}

struct Interval {
  GstClockTime start;
  GstClockTime length;
};

/// The running time of a pad's frame, if there is one and it plays forwards.
std::optional<Interval> interval_of(const GstBuffer* frame, GstVideoAggregatorPad* pad) {
  const GstSegment& segment = GST_AGGREGATOR_PAD(pad)->segment;
  if (frame == nullptr || !GST_BUFFER_PTS_IS_VALID(frame) || !GST_BUFFER_DURATION_IS_VALID(frame) ||
      segment.format != GST_FORMAT_TIME || segment.rate != 1) {
    return std::nullopt;
  }
  const GstClockTime start = gst_segment_to_running_time(&segment, GST_FORMAT_TIME, frame->pts);
  if (!GST_CLOCK_TIME_IS_VALID(start)) return std::nullopt;
  return Interval{start, frame->duration};
}

std::optional<Interval> next_interval(GstVideoAggregatorPad* pad) {
  return interval_of(adopt(gst_aggregator_pad_peek_buffer(GST_AGGREGATOR_PAD(pad))).get(), pad);
}

/// The running time of the frame that an aggregator is to make.
GstClockTime output_time(void* aggregator) {
  const GstSegment& output = GST_AGGREGATOR_PAD(GST_AGGREGATOR_SRC_PAD(aggregator))->segment;
  // After a seek there is no position until the first frame has been made.
  const bool begun = GST_CLOCK_TIME_IS_VALID(output.position) && output.position >= output.start;
  const GstClockTime first = output.rate > 0 ? output.start : output.stop;
  return gst_segment_to_running_time(&output, GST_FORMAT_TIME, begun ? output.position : first);
}

}  // namespace

void InputPair::add_templates(GstElementClass* klass, const char* first, const char* second,
                              GstCaps* caps) {
  for (const char* name : {first, second}) {
    gst_element_class_add_pad_template(
        klass, gst_pad_template_new_with_gtype(name, GST_PAD_SINK, GST_PAD_ALWAYS, caps,
                                               input_pad_get_type()));
  }
}

InputPair::InputPair(GstElement* element, const char* first, const char* second)
    : element_(element), pads_{add_pad(element, first), add_pad(element, second)} {}

void InputPair::start() {
  stop();
  if (gst_pad_is_linked(GST_PAD(first())) && gst_pad_is_linked(GST_PAD(second()))) return;
  const auto clock = adopt(gst_system_clock_obtain());
  watch_ = gst_clock_new_periodic_id(clock.get(), gst_clock_get_time(clock.get()) + tick, tick);
  auto* watch = new Watch{{}, pads_};
  g_weak_ref_init(&watch->element, element_);
  gst_clock_id_wait_async(watch_, check_links, watch, [](gpointer data) {
    g_weak_ref_clear(&static_cast<Watch*>(data)->element);
    delete static_cast<Watch*>(data);
  });
}

void InputPair::stop() {
  if (watch_ == nullptr) return;
  gst_clock_id_unschedule(watch_);
  gst_clock_id_unref(watch_);
  watch_ = nullptr;
}

bool InputPair::drop_frame_behind() {
  const GstVideoInfo& info = GST_VIDEO_AGGREGATOR(element_)->info;
  const auto one = next_interval(first());
  const auto other = next_interval(second());
  const GstClockTime now = output_time(element_);
  if (!one || !other || !GST_CLOCK_TIME_IS_VALID(now) || info.fps_n == 0) return false;

  const bool first_is_behind = one->start < other->start;
  const Interval behind = first_is_behind ? *one : *other;
  const Interval ahead = first_is_behind ? *other : *one;
  // Its successor must be nearer to the other frame, and both must be due in this output.
  const GstClockTime end = now + gst_util_uint64_scale(GST_SECOND, info.fps_d, info.fps_n);
  const GstClockTime last_start = std::max(ahead.start, behind.start + behind.length);
  return behind.start + behind.length / 2 < ahead.start && last_start + GST_USECOND < end &&
         gst_aggregator_pad_drop_buffer(GST_AGGREGATOR_PAD(first_is_behind ? first() : second()));
}

bool has_caps(const GstVideoAggregatorPad* pad) {
  return pad->info.finfo != nullptr &&
         GST_VIDEO_INFO_FORMAT(&pad->info) != GST_VIDEO_FORMAT_UNKNOWN;
}

GstClockTime age_of_frame(GstVideoAggregatorPad* pad) {
  const auto frame = interval_of(gst_video_aggregator_pad_get_current_buffer(pad), pad);
  const GstClockTime now = output_time(GST_PAD_PARENT(pad));
  if (!frame || !GST_CLOCK_TIME_IS_VALID(now)) return 0;
  return now - std::min(now, frame->start + frame->length);
}

void check_same_size(const GstVideoAggregatorPad* one, const GstVideoAggregatorPad* other) {
  if (!has_caps(one) || !has_caps(other)) return;
  if (one->info.width == other->info.width && one->info.height == other->info.height) return;
  refuse(std::string("The inputs must have one size, but ") + GST_PAD_NAME(one) + " is " +
         size_text(one->info.width, one->info.height) + " and " + GST_PAD_NAME(other) + " is " +
         size_text(other->info.width, other->info.height));
}

}  // namespace seamline::gst
