#include "tools/output/muxer.h"

#include <stdexcept>
#include <utility>

#include "gst/input/wiring.h"
#include "tools/output/edit_list.h"
#include "tools/output/file_parts.h"
#include "tools/output/playable_length.h"
#include "tools/output/tagger.h"

namespace seamline::output {
namespace {

/// A live MP4 file's frames play once the fragment that holds them is whole.
constexpr guint fragment_milliseconds = 250;

/// The most that an MP4 file's index takes, in bytes: at all, and for each frame of video or sound.
constexpr std::uint64_t index_base = 16384;
constexpr std::uint64_t index_entry = 44;

void post(GstElement* element, GstMessageType type, const std::string& text) {
  gst_element_message_full(element, type, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
                           g_utf8_make_valid(text.c_str(), -1), nullptr, __FILE__, GST_FUNCTION,
                           __LINE__);
}

/// The cameras' tags are not true of the panorama: a rotation would turn it over.
GstPadProbeReturn drop_tags(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) {
  return is_event(info, GST_EVENT_TAG) ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

/// A muxer that knew the streams to be live might not wait for each, and start without a track. One
/// that knew their length would state it in a file that ends sooner.
GstPadProbeReturn hide_timing(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) {
  GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) == GST_QUERY_DURATION) return GST_PAD_PROBE_DROP;
  // The query has to go upstream first, since the stitcher learns its own latency from it.
  if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY && (info->type & GST_PAD_PROBE_TYPE_PULL) != 0) {
    gst_query_set_latency(query, FALSE, 0, GST_CLOCK_TIME_NONE);
  }
  return GST_PAD_PROBE_OK;
}

}  // namespace

Muxer::Muxer(GstBin* bin, Destination destination)
    : destination_(std::move(destination)),
      sink_(add_described(bin, "fakesink sync=false async=false enable-last-sample=false")),
      file_(destination_.file, destination_.live && destination_.container->is_video()),
      promised_(index_base) {
  const Container& container = *destination_.container;
  add_probe<&Muxer::see_output>(
      gst::static_pad(sink_, "sink"),
      GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, this);
  if (auto name = destination_.numbered_name())
    numbered_.emplace(std::move(*name), destination_.live);
  if (!container.is_video()) return;
  muxer_ = add_described(bin, container.muxer);
  gst_element_link(muxer_, sink_);
  if (destination_.live) make_live();
  prepare_tags(muxer_, destination_);
}

void Muxer::make_live() {
  const std::scoped_lock lock(mutex_);
  destination_.live = true;
  numbered_ ? numbered_->make_live() : file_.make_live();
  if (destination_.container->layout == Layout::mp4) {
    g_object_set(muxer_, "fragment-duration", fragment_milliseconds, nullptr);
  }
}

bool Muxer::has_index_at_end() const {
  return destination_.container->layout == Layout::mp4 && !destination_.live;
}

void Muxer::link_video(GstPad* coded) {
  video_ = coded;
  if (muxer_ == nullptr) {
    gst_pad_link(coded, gst::static_pad(sink_, "sink"));
  } else {
    link(coded, "video_%u");
    add_probe<&Muxer::see_first_frame>(GST_PAD_PEER(coded), GST_PAD_PROBE_TYPE_BUFFER, this);
  }
}

GstPadProbeReturn Muxer::see_first_frame(GstPadProbeInfo* info) {
  prepare_track(GST_PAD_PEER(video_), destination_);
  const std::scoped_lock lock(mutex_);
  if (has_index_at_end()) {
    info->data = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
    add_timecode(GST_PAD_PROBE_INFO_BUFFER(info), video_, destination_);
  }
  return GST_PAD_PROBE_REMOVE;
}

void Muxer::link_sound(GstPad* coded, int priming) {
  priming_ = priming;
  link(coded, "audio_%u");
}

void Muxer::link(GstPad* coded, const char* request) {
  const auto input = gst::adopt(gst_element_request_pad_simple(muxer_, request));
  gst_pad_add_probe(coded, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, drop_tags, nullptr, nullptr);
  gst_pad_add_probe(input.get(), GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, hide_timing, nullptr, nullptr);
  if (has_index_at_end()) {
    gst_pad_add_probe(
        input.get(), GST_PAD_PROBE_TYPE_BUFFER,
        [](GstPad* pad, GstPadProbeInfo* info, gpointer self) {
          if (static_cast<Muxer*>(self)->admit(pad, GST_PAD_PROBE_INFO_BUFFER(info))) {
            return GST_PAD_PROBE_OK;
          }
          gst_pad_send_event(pad, gst_event_new_eos());
          return GST_PAD_PROBE_DROP;
        },
        this, nullptr);
  }
  // What fits is only known once the elements have started.
  gst_pad_link_full(coded, input.get(), GST_PAD_LINK_CHECK_NOTHING);
}

/// Nothing plays without the index, so a frame gets in only if the disk has room for both.
bool Muxer::admit(GstPad* input, GstBuffer* frame) {
  const std::scoped_lock lock(mutex_);
  if (!has_index_at_end()) return true;
  if (full_ || done_) return false;
  // The muxer would stop at such a frame, and write no index for all those before it.
  if (!GST_BUFFER_PTS_IS_VALID(frame)) {
    full_ = true;
    fail("The encoder gave a frame with no timestamp");
    if (!has_video_) done_ = true;
    return false;
  }
  promised_ += gst_buffer_get_size(frame) + index_entry;
  // Sound alone makes no file.
  if (!has_video_ && GST_PAD_PEER(input) != video_) return true;
  try {
    file_.reserve(promised_);
    has_video_ = true;
  } catch (const std::exception& error) {
    full_ = true;
    fail(error.what());
    if (!has_video_) done_ = true;
  }
  return !full_;
}

GstPadProbeReturn Muxer::see_output(GstPadProbeInfo* info) {
  if (GST_IS_QUERY(info->data)) {
    // A muxer goes back to fill in sizes and durations, if it may.
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_SEEKING) return GST_PAD_PROBE_OK;
    gst_query_set_seeking(query, GST_FORMAT_BYTES, TRUE, 0, -1);
    return GST_PAD_PROBE_HANDLED;
  }
  const std::scoped_lock lock(mutex_);
  if (done_) return GST_PAD_PROBE_OK;
  if (is_event(info, GST_EVENT_EOS)) {
    if (const auto warning = numbered_ ? numbered_->leftovers() : std::nullopt)
      post(sink_, GST_MESSAGE_WARNING, *warning);
    done_ = finished_ = true;
  } else if (is_event(info, GST_EVENT_SEGMENT)) {
    const GstSegment* segment = nullptr;
    gst_event_parse_segment(GST_PAD_PROBE_INFO_EVENT(info), &segment);
    if (segment->format == GST_FORMAT_BYTES) place_ = segment->start;
  } else if (GST_IS_BUFFER(info->data)) {
    GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    GstMapInfo map{};
    gst_buffer_map(buffer, &map, GST_MAP_READ);
    try {
      write({reinterpret_cast<const char*>(map.data), map.size}, buffer->pts);
    } catch (const std::exception& error) {
      fail(error.what());
      done_ = true;
    }
    gst_buffer_unmap(buffer, &map);
  }
  return GST_PAD_PROBE_OK;
}

void Muxer::write(std::string_view bytes, GstClockTime time) {
  if (writes_ == 0) first_time_ = time;
  std::string header;
  if (is_header(bytes)) {
    bytes = header =
        complete_header(std::string(bytes), 1e-9 * static_cast<double>(time - first_time_));
  }
  if (numbered_) {
    numbered_->add(bytes);
    ++writes_;
    return;
  }
  if (destination_.container->layout == Layout::mp4) {
    fragments_.write(file_, place_, bytes);
  } else {
    file_.write(place_, bytes);
  }
  place_ += bytes.size();
  if (writes_++ == 0 && file_.name() != destination_.file) {
    post(sink_, GST_MESSAGE_WARNING,
         destination_.file + " is there already, so this recording is " + file_.name());
  }
}

bool Muxer::is_header(std::string_view bytes) const {
  switch (destination_.container->layout) {
    case Layout::picture: return true;
    case Layout::matroska: return writes_ < 2;
    case Layout::mp4: return is_box(bytes, "moov");
  }
  return false;
}

std::string Muxer::complete_header(std::string header, double seconds) {
  const auto attempt = [&](const char* what, const auto& change) {
    try {
      change();
    } catch (const std::exception& error) {
      // The frames matter more, so the recording goes on.
      if (failure_.empty()) failure_ = what + std::string(" cannot be written: ") + error.what();
    }
  };
  if (priming_ > 0) {
    attempt("The audio's edit list", [&] { skip_priming(header, priming_, sound_rate); });
  }
  attempt("The tags", [&] { tag_header(header, video_, seconds, destination_); });
  if (const auto& area = destination_.area; area && destination_.is_spherical_video()) {
    attempt("The 360 metadata", [&] { destination_.container->mark_as_sphere(header, *area); });
  }
  return header;
}

void Muxer::fail(const std::string& reason) {
  failure_ = reason;
  post(sink_, GST_MESSAGE_ERROR, reason);
}

void Muxer::discard() {
  const std::scoped_lock lock(mutex_);
  done_ = true;
  file_.discard();
}

std::string Muxer::close(std::string failure) {
  const std::scoped_lock lock(mutex_);
  done_ = true;
  if (failure.empty()) failure = failure_;
  if (failure.empty()) {
    try {
      if (numbered_) return numbered_->names();
      file_.keep();
      return file_.name();
    } catch (const std::exception& error) {
      failure = error.what();
    }
  }
  const std::string kept = numbered_ ? numbered_->names() : keep_what_plays();
  if (kept.empty()) throw std::runtime_error(failure);
  if (failure.ends_with('.')) failure.pop_back();
  throw std::runtime_error(failure + ". What was stitched is kept in " + kept);
}

/// Returns the file's name, or nothing if it is gone.
std::string Muxer::keep_what_plays() {
  const std::uint64_t length =
      finished_ ? file_.size()
                : playable_length(file_.path(), file_.size(), destination_.container->layout);
  if (length > 0) return file_.keep_part(length);
  file_.discard();
  return "";
}

}  // namespace seamline::output
