#include "tools/output/packet_ring.h"

#include <algorithm>

#include "gst/gobject/owned.h"
#include "gst/input/wiring.h"

namespace seamline::output {
namespace {

/// How long each stream waits for the other. Waiting video is lost in a crash. Sound that overtook
/// a key frame would end up in the segment before its own.
constexpr std::int64_t video_patience = 3 * GST_SECOND / 2;
constexpr std::int64_t sound_patience = 10 * GST_SECOND;
constexpr std::size_t most_ring_bytes = std::size_t{1} << 30;

}  // namespace

std::optional<Packet> Packet::of(GstSample* sample) {
  GstBuffer* coded = gst_sample_get_buffer(sample);
  const GstClockTime time =
      gst_segment_to_running_time(gst_sample_get_segment(sample), GST_FORMAT_TIME, coded->pts);
  if (!GST_CLOCK_TIME_IS_VALID(time)) return std::nullopt;
  GstCaps* caps = gst_sample_get_caps(sample);
  const bool is_video = gst::media_type(caps).starts_with("video/");
  return Packet{gst::adopt(gst_buffer_copy_deep(coded)), gst::adopt(gst_caps_ref(caps)),
                static_cast<std::int64_t>(time), is_video,
                is_video && !GST_BUFFER_FLAG_IS_SET(coded, GST_BUFFER_FLAG_DELTA_UNIT)};
}

void PacketRing::add(Packet packet) {
  const std::scoped_lock lock(mutex_);
  std::deque<Packet>& own = packet.is_video ? video_ : sound_;
  const std::int64_t patience = packet.is_video ? video_patience : sound_patience;
  own.push_back(std::move(packet));
  while (!video_.empty() && !sound_.empty())
    append(video_.front().time <= sound_.front().time ? video_ : sound_);
  while (!own.empty() && (!has_sound_ || own.back().time - own.front().time > patience))
    append(own);
  while (packets_.size() > 1 &&
         (packets_.back().time - packets_.front().time > length_ || bytes_ > most_ring_bytes)) {
    bytes_ -= packets_.front().bytes();
    packets_.pop_front();
    ++first_;
  }
  grown_.notify_all();
}

void PacketRing::append(std::deque<Packet>& waiting) {
  Packet& packet = packets_.emplace_back(std::move(waiting.front()));
  waiting.pop_front();
  packet.frame = packet.is_video ? frames_++ : frames_;
  bytes_ += packet.bytes();
}

PacketRing::Place PacketRing::key_frame_before(std::chrono::nanoseconds age) const {
  const std::scoped_lock lock(mutex_);
  std::size_t found = packets_.size();
  for (std::size_t i = packets_.size(); i-- > 0;) {
    if (!packets_[i].is_key_frame) continue;
    found = i;
    if (packets_.back().time - packets_[i].time >= age.count()) break;
  }
  return first_ + found;
}

std::optional<Packet> PacketRing::read(Place& place, std::chrono::milliseconds patience) const {
  std::unique_lock lock(mutex_);
  if (!grown_.wait_for(lock, patience, [&] { return place < first_ + packets_.size(); }))
    return std::nullopt;
  place = std::max(place, first_);
  return packets_[place++ - first_];
}

std::vector<Packet> PacketRing::all_from(Place place) const {
  const std::scoped_lock lock(mutex_);
  return {packets_.begin() + static_cast<std::ptrdiff_t>(std::max(place, first_) - first_),
          packets_.end()};
}

}  // namespace seamline::output
