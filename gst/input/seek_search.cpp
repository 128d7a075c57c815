#include "gst/input/seek_search.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>

#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// Sound may be stored this long before its picture, and what precedes the key frame is dropped.
constexpr std::int64_t longest_sound_lead = GST_SECOND;

/// Downstream sees one flush and one segment, and nothing of the attempts that land too late.
class SeekSearch {
 public:
  explicit SeekSearch(std::function<bool()> needs_beginning)
      : needs_beginning_(std::move(needs_beginning)) {
    gst_segment_init(&segment_, GST_FORMAT_TIME);
  }

  /// The pad has parsed packets, and its key frames count.
  GstPadProbeReturn take_seek(GstPad* pad, GstPadProbeInfo* info);
  void correct_segment(GstPadProbeInfo* info);
  GstPadProbeReturn pass(GstPad* pad, GstPadProbeInfo* info);

 private:
  enum class State { playing, flushing, looking, too_late };

  void attempt(GstPad* pad, double rate, std::int64_t from, guint32 number);
  GstPadProbeReturn give_up();
  /// A demuxer has taken a seek once it flushes, whatever it answers.
  [[nodiscard]] bool may_be_refused() const { return state_ == State::flushing && !is_repeat_; }
  void judge(const GstBuffer* packet);

  std::function<bool()> needs_beginning_;
  std::mutex seeking_;  ///< Held for a whole search.
  std::atomic<GstEvent*> own_seek_ = nullptr;

  std::mutex mutex_;
  std::condition_variable changed_;
  State state_ = State::playing;
  GstSegment segment_{};                       ///< As it was asked for.
  GstClockTime time_0_ = 0;                    ///< Its timestamp.
  guint32 asked_number_ = GST_SEQNUM_INVALID;  ///< Valid while that segment is in force.
  bool is_repeat_ = false;                     ///< The latest attempt is not the search's first.
  GstPad* judged_ = nullptr;
  std::int64_t from_ = 0;  ///< Key frames before this are passed over. With 0, nothing is.
};

GstPadProbeReturn SeekSearch::take_seek(GstPad* pad, GstPadProbeInfo* info) {
  GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
  if (event->type != GST_EVENT_SEEK || event == own_seek_) return GST_PAD_PROBE_OK;
  const Seek asked(event);
  if (asked.format != GST_FORMAT_TIME) return GST_PAD_PROBE_OK;
  const std::scoped_lock alone(seeking_);
  std::unique_lock lock(mutex_);
  if (!asked.is_plain()) return give_up();
  guint32 number = gst_event_get_seqnum(event);
  // Each sink sends the same seek.
  bool searches = number != asked_number_;
  if (searches &&
      !gst_segment_do_seek(&segment_, asked.rate, asked.format, asked.flags, asked.start_type,
                           asked.start, asked.stop_type, asked.stop, nullptr)) {
    return give_up();
  }
  asked_number_ = number;
  for (std::int64_t back = 2 * longest_sound_lead; searches; number = gst_util_seqnum_next()) {
    const std::int64_t from = from_ = std::max<gint64>(asked.start - back, 0);
    state_ = State::flushing;
    is_repeat_ = number != asked_number_;
    judged_ = pad;
    lock.unlock();
    attempt(pad, asked.rate, from, number);
    lock.lock();
    if (state_ == State::flushing) return give_up();
    while (state_ == State::looking && gst_pad_is_active(pad)) {
      changed_.wait_for(lock, std::chrono::milliseconds(100));
    }
    searches = state_ == State::too_late;
    back += std::min(back, asked.start - back);
  }
  gst_event_unref(event);
  return GST_PAD_PROBE_HANDLED;
}

void SeekSearch::attempt(GstPad* pad, double rate, std::int64_t from, guint32 number) {
  GST_CAT_DEBUG_OBJECT(input_log(), pad, "looking for a key frame from %" GST_STIME_FORMAT,
                       GST_STIME_ARGS(from));
  GstEvent* seek = gst_event_new_seek(rate, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET,
                                      needs_beginning_() ? 0 : from, GST_SEEK_TYPE_NONE, -1);
  gst_event_set_seqnum(seek, number);
  own_seek_ = seek;
  gst_pad_send_event(pad, seek);
  own_seek_ = nullptr;
}

/// Leaves the seek to the demuxer. A probe cannot refuse it.
GstPadProbeReturn SeekSearch::give_up() {
  state_ = State::playing;
  asked_number_ = GST_SEQNUM_INVALID;
  is_repeat_ = false;
  return GST_PAD_PROBE_OK;
}

/// A segment's number does not tell which seek it answers: when its source pushes, tsdemux notes
/// the number only after data has begun to flow again.
void SeekSearch::correct_segment(GstPadProbeInfo* info) {
  const GstSegment* given = time_segment_in(GST_PAD_PROBE_INFO_EVENT(info));
  const std::scoped_lock lock(mutex_);
  if (given == nullptr || asked_number_ == GST_SEQNUM_INVALID || may_be_refused()) return;
  GstSegment segment = segment_;
  time_0_ = given->start - given->time;
  segment.position = segment.start += time_0_;
  if (GST_CLOCK_TIME_IS_VALID(segment.stop)) segment.stop += time_0_;
  replace_event(info, gst_event_new_segment(&segment));
  gst_event_set_seqnum(GST_PAD_PROBE_INFO_EVENT(info), asked_number_);
}

void SeekSearch::judge(const GstBuffer* packet) {
  if (!GST_BUFFER_PTS_IS_VALID(packet)) return;
  const auto time = static_cast<std::int64_t>(packet->pts - time_0_);
  // h265parse may leave the flag of a frame from before the flush on its first.
  const bool is_key =
      (GST_BUFFER_FLAGS(packet) & (GST_BUFFER_FLAG_DELTA_UNIT | GST_BUFFER_FLAG_DISCONT)) == 0;
  if (std::cmp_greater(time + longest_sound_lead, segment_.start)) {
    state_ = State::too_late;
  } else if (is_key && time >= from_) {
    state_ = State::playing;
  }
}

GstPadProbeReturn SeekSearch::pass(GstPad* pad, GstPadProbeInfo* info) {
  const GstEventType type = GST_IS_EVENT(info->data) ? GST_EVENT_TYPE(info->data) : GstEventType{};
  const std::scoped_lock lock(mutex_);
  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP) {
    if (type == GST_EVENT_FLUSH_STOP && state_ == State::flushing && pad == judged_) {
      state_ = from_ > 0 ? State::looking : State::playing;
    }
    return is_repeat_ && own_seek_ != nullptr ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
  }
  if (GST_IS_EVENT(info->data) && type != GST_EVENT_EOS && type != GST_EVENT_GAP) {
    return GST_PAD_PROBE_OK;
  }
  if (state_ == State::looking && pad == judged_) {
    if (type == GST_EVENT_EOS) state_ = State::too_late;
    if (GST_IS_BUFFER(info->data)) judge(GST_PAD_PROBE_INFO_BUFFER(info));
    if (state_ != State::looking) changed_.notify_all();
  }
  if (state_ != State::playing && !may_be_refused()) return GST_PAD_PROBE_DROP;
  if (type == GST_EVENT_EOS && is_repeat_) {
    replace_event(info, gst_event_new_eos());
    gst_event_set_seqnum(GST_PAD_PROBE_INFO_EVENT(info), asked_number_);
  }
  return GST_PAD_PROBE_OK;
}

}  // namespace

void search_on_seeks(GstElement* demuxer, std::function<bool()> needs_beginning) {
  const auto search = std::make_shared<SeekSearch>(std::move(needs_beginning));
  for_source_pads(demuxer, [search](GstPad* pad) {
    add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [search](GstPad*, GstPadProbeInfo* info) {
      search->correct_segment(info);
      return GST_PAD_PROBE_OK;
    });
  });
  for_source_pads(GST_ELEMENT_PARENT(demuxer), [search, demuxer](GstPad* exposed) {
    // An adaptive demuxer before it has an index.
    if (time_segment_at(static_pad(demuxer, "sink")).format == GST_FORMAT_TIME) return;
    const auto parsed = adopt(gst_ghost_pad_get_target(GST_GHOST_PAD(exposed)));
    if (!parsed) return;
    add_probe(parsed.get(), GST_PAD_PROBE_TYPE_EVENT_UPSTREAM,
              std::bind_front(&SeekSearch::take_seek, search));
    add_probe(parsed.get(), GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
              std::bind_front(&SeekSearch::pass, search));
  });
}

}  // namespace seamline::gst
