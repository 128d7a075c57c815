#include "gst/input/chapter_source.h"

#include <algorithm>
#include <utility>

#include "gst/input/chapter_list.h"
#include "gst/input/wiring.h"
#include "seamline/error.h"

namespace seamline::gst {

ChapterSource::ChapterSource(const std::filesystem::path& path, int video_track, bool needs_sound)
    : video_track_(video_track), element_(make_element("bin", element_name)) {
  const ChapterList list = list_chapters(path);
  for (const auto& file : list.files) append(file);
  if (list.may_be_several) check_dates();
  const auto has_sound = [](const Part& part) { return part.extent.tracks[1].caps != nullptr; };
  const auto heard = std::ranges::find_if(parts_, has_sound);
  if (needs_sound && heard != parts_.begin() && heard != parts_.end()) {
    throw Error(Error::Kind::file, "Its chapter " + heard->file.filename().string() +
                                       " has audio, and its first has none");
  }
  add_pad(0);
  if (has_sound(parts_.front())) add_pad(1);
}

ChapterSource::~ChapterSource() { stop(); }

void ChapterSource::append(const std::filesystem::path& file) {
  Part part{file, Chapter({file, video_track_}).measure()};
  if (!parts_.empty()) {
    const Part& last = parts_.back();
    part.shifts.fill(last.end_of(0) - part.extent.tracks[0].start);
    // A camera cuts each track between its own packets, and stamps both from 0 again.
    constexpr std::int64_t longest_packet = 50 * GST_MSECOND;
    if (part.extent.tracks[1].end > 0 && last.extent.tracks[1].end > 0) {
      const std::int64_t gap = part.start_of(1) - last.end_of(1);
      // A cut between packets hides the sound from before its first frame, which fills the gap
      // exactly. An encoder's run-in does not.
      constexpr std::int64_t rounding = 2 * GST_MSECOND;
      part.has_whole_sound =
          gap > rounding && std::abs(gap - part.extent.tracks[1].hidden) < rounding;
      if (part.has_whole_sound) part.extent = Chapter({file, video_track_}, true).measure();
      if (part.has_whole_sound || std::abs(gap) < longest_packet) {
        part.shifts[1] = last.end_of(1) - part.extent.tracks[1].start;
      }
    }
  }
  parts_.push_back(std::move(part));
}

/// A camera may date a file by its start or its end, or all by the first.
void ChapterSource::check_dates() const {
  std::vector<std::vector<std::filesystem::path>> recordings{{parts_.front().file}};
  const auto seconds_of = [](const Part& part) {
    return 1e-9 * (part.end_of(0) - part.start_of(0));
  };
  for (std::size_t i = 1; i < parts_.size(); ++i) {
    const auto& before = parts_[i - 1].extent.date;
    const auto& after = parts_[i].extent.date;
    const auto is_later_by = [&](double seconds) {
      return !before || !after || std::abs(static_cast<double>(*after - *before) - seconds) < 3;
    };
    if (!is_later_by(0) && !is_later_by(seconds_of(parts_[i - 1])) &&
        !is_later_by(seconds_of(parts_[i]))) {
      recordings.emplace_back();
    }
    recordings.back().push_back(parts_[i].file);
  }
  if (recordings.size() > 1) refuse_recordings(recordings);
}

void ChapterSource::add_pad(int track) {
  static constexpr auto self_of = [](GstPad* pad) -> ChapterSource& {
    return *static_cast<ChapterSource*>(gst_pad_get_element_private(pad));
  };
  const GstPadActivateModeFunction on_activate = [](GstPad* pad, GstObject*, GstPadMode mode,
                                                    gboolean active) -> gboolean {
    if (mode == GST_PAD_MODE_PUSH) self_of(pad).activate(active != FALSE);
    return mode == GST_PAD_MODE_PUSH;
  };
  const GstPadQueryFunction on_query = [](GstPad* pad, GstObject*, GstQuery* query) -> gboolean {
    return self_of(pad).answer(pad, query);
  };
  const GstPadEventFunction on_event = [](GstPad* pad, GstObject*, GstEvent* event) -> gboolean {
    const auto owned = adopt(event);
    return event->type != GST_EVENT_SEEK || self_of(pad).seek(event);
  };
  GstPad* pad = pads_.emplace_back(gst_pad_new(track == 0 ? "video" : "audio", GST_PAD_SRC));
  gst_pad_set_element_private(pad, this);
  gst_pad_set_activatemode_function(pad, on_activate);
  gst_pad_set_query_function(pad, on_query);
  gst_pad_set_event_function(pad, on_event);
  gst_element_add_pad(element(), pad);
}

void ChapterSource::activate(bool active) {
  const std::scoped_lock lock(control_);
  stop();
  if (active && std::ranges::all_of(pads_, gst_pad_is_active))
    thread_ = std::thread(&ChapterSource::play, this, Run{});
}

void ChapterSource::stop() {
  stopping_ = true;
  if (thread_.joinable()) thread_.join();
  stopping_ = false;
}

bool ChapterSource::answer(GstPad* pad, GstQuery* query) {
  const std::int64_t length = parts_.back().end_of(0);
  GstFormat format = GST_FORMAT_UNDEFINED;
  switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_CAPS:
      gst_query_set_caps_result(query,
                                parts_.front().extent.tracks[pad == pads_[0] ? 0 : 1].caps.get());
      return true;
    case GST_QUERY_LATENCY:
      gst_query_set_latency(query, FALSE, 0, GST_CLOCK_TIME_NONE);
      return true;
    case GST_QUERY_DURATION:
      gst_query_parse_duration(query, &format, nullptr);
      if (format == GST_FORMAT_TIME) gst_query_set_duration(query, format, length);
      return format == GST_FORMAT_TIME;
    case GST_QUERY_SEEKING:
      gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
      gst_query_set_seeking(query, format, format == GST_FORMAT_TIME, 0,
                            format == GST_FORMAT_TIME ? length : -1);
      return true;
    default: return false;
  }
}

bool ChapterSource::seek(GstEvent* event) {
  const Seek asked(event);
  if (asked.format != GST_FORMAT_TIME || asked.rate <= 0 ||
      (asked.flags & GST_SEEK_FLAG_FLUSH) == 0 || asked.start_type != GST_SEEK_TYPE_SET) {
    return false;
  }
  const guint32 number = gst_event_get_seqnum(event);
  const std::scoped_lock lock(control_);
  if (!thread_.joinable()) return false;
  // Each sink sends the same seek.
  if (std::exchange(last_seek_, number) == number) return true;
  for (const bool starts : {true, false}) {
    for (GstPad* pad : pads_) {
      GstEvent* flush = starts ? gst_event_new_flush_start() : gst_event_new_flush_stop(TRUE);
      gst_event_set_seqnum(flush, number);
      gst_pad_push_event(pad, flush);
    }
    stop();
  }
  const bool has_stop = asked.stop_type == GST_SEEK_TYPE_SET && asked.stop >= 0;
  thread_ = std::thread(&ChapterSource::play, this,
                        Run{asked.rate, asked.flags, std::max<gint64>(asked.start, 0),
                            has_stop ? asked.stop : G_MAXINT64, number});
  return true;
}

void ChapterSource::play(Run run) {
  for (GstPad* pad : pads_) {
    if (adopt(gst_pad_get_sticky_event(pad, GST_EVENT_STREAM_START, 0))) continue;
    gst_pad_push_event(pad, gst_event_new_stream_start(GST_PAD_NAME(pad)));
  }
  try {
    for (const Part& part : parts_) {
      const bool is_passed = run.start && part.end_of(0) <= *run.start && &part != &parts_.back();
      if (is_passed || (run.origin && part.start_of(0) >= run.stop)) continue;
      const GstFlowReturn flow = play_part(part, run);
      if (flow == GST_FLOW_FLUSHING) return;
      if (flow == GST_FLOW_OK) continue;
      GST_ELEMENT_FLOW_ERROR(element(), flow);
      break;
    }
  } catch (const std::runtime_error& error) {
    GST_ELEMENT_ERROR(element(), STREAM, FAILED, ("%s", error.what()), (nullptr));
  }
  for (GstPad* pad : pads_) {
    GstEvent* end = gst_event_new_eos();
    gst_event_set_seqnum(end, run.number);
    gst_pad_push_event(pad, end);
  }
}

GstFlowReturn ChapterSource::play_part(const Part& part, Run& run) {
  Chapter chapter({part.file, video_track_}, part.has_whole_sound);
  const bool is_first = !run.origin;
  if (is_first && run.start) {
    const std::int64_t position =
        std::clamp<std::int64_t>(*run.start - part.shifts[0], 0, part.extent.tracks[0].end);
    if (!chapter.seek(position, run.flags)) chapter.fail("Seeking in it failed");
  }
  std::vector<GstFlowReturn> flows(pads_.size(), GST_FLOW_OK);
  while (std::optional<Chapter::Item> item = chapter.next()) {
    const auto track = static_cast<int>(item->track);
    if (stopping_) return GST_FLOW_FLUSHING;
    if (track >= std::ssize(pads_)) continue;
    if (item->event) {
      const GstSegment* segment = time_segment_in(item->event.get());
      gst_pad_push_event(pads_[track], segment != nullptr
                                           ? placed(*segment, part, track, !is_first, run)
                                           : item->event.release());
      continue;
    }
    GstBuffer* packet = gst_buffer_make_writable(item->packet.release());
    // Packets of compressed sound overlap, and a decoder that starts afresh fades the first in.
    if (track == 1 && !is_first) GST_BUFFER_FLAG_UNSET(packet, GST_BUFFER_FLAG_DISCONT);
    flows[track] = gst_pad_push(pads_[track], packet);
    if (flows[track] == GST_FLOW_FLUSHING || flows[track] < GST_FLOW_EOS) return flows[track];
    // A decoder has reached the end of this segment, and takes the next all the same.
    if (std::ranges::count(flows, GST_FLOW_OK) == 0) return GST_FLOW_OK;
  }
  chapter.check_length();
  return GST_FLOW_OK;
}

/// `is_whole` is true for a chapter that is played on into.
GstEvent* ChapterSource::placed(GstSegment segment, const Part& part, int track, bool is_whole,
                                Run& run) {
  const auto own_time = static_cast<std::int64_t>(segment.time);
  if (!run.origin) run.origin = own_time - static_cast<std::int64_t>(segment.base) + part.shifts[0];
  // A segment with no end only starts where its demuxer guessed.
  const bool is_guess =
      is_whole && !GST_CLOCK_TIME_IS_VALID(segment.stop) && part.extent.tracks[track].end > 0;
  const std::int64_t position =
      std::max(is_guess ? part.start_of(track) : own_time + part.shifts[track], *run.origin);
  segment.start += position - part.shifts[track] - own_time;
  if (run.stop != G_MAXINT64) {
    segment.stop =
        std::min(segment.stop, segment.start + std::max<std::int64_t>(run.stop - position, 0));
  }
  segment.stop = std::max(segment.stop, segment.start);
  segment.position = segment.start;
  segment.time = std::max<std::int64_t>(position, 0);
  segment.rate = run.rate;
  segment.base = static_cast<guint64>(static_cast<double>(position - *run.origin) / run.rate);
  segment.offset = 0;
  segment.duration = GST_CLOCK_TIME_NONE;
  GstEvent* event = gst_event_new_segment(&segment);
  gst_event_set_seqnum(event, run.number);
  return event;
}

}  // namespace seamline::gst
