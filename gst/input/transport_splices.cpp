#include "gst/input/transport_splices.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

constexpr guint8 sync_byte = 0x47;
constexpr std::array packet_sizes{188L, 192L, 204L, 208L};
constexpr std::int64_t look_ahead = 3 * packet_sizes.back();

/// The size of the packet that starts here, or 0. `look_ahead` more bytes must follow.
std::int64_t packet_size_at(const guint8* packet) {
  if (packet[0] != sync_byte) return 0;
  for (const std::int64_t size : packet_sizes) {
    if (packet[size] == sync_byte && packet[2 * size] == sync_byte && packet[3 * size] == sync_byte)
      return size;
  }
  return 0;
}

unsigned pid_of(const guint8* packet) { return GST_READ_UINT16_BE(packet + 1) & 0x1FFFU; }

/// Takes the stream in pieces of any size.
class ContinuityCounters {
 public:
  void read(GstPadProbeInfo* info) {
    GstBuffer* piece = GST_PAD_PROBE_INFO_BUFFER(info);
    GstMapInfo map;
    if (piece == nullptr || !gst_buffer_map(piece, &map, GST_MAP_READ)) return;
    if (GST_BUFFER_OFFSET_IS_VALID(piece) && piece->offset != next_offset_) *this = {};
    next_offset_ = piece->offset + map.size;
    const auto size = static_cast<std::int64_t>(map.size);
    std::vector<std::pair<std::int64_t, guint8>> changes;
    for (; place_ < size; ++place_) {
      if (packet_size_ == 0 && place_ + look_ahead < size)
        packet_size_ = packet_size_at(map.data + place_);
      if (packet_size_ == 0) continue;
      header_.at(held_++) = map.data[place_];
      if (header_[0] != sync_byte) packet_size_ = held_ = 0;
      if (held_ < std::ssize(header_)) continue;
      if (const guint8 counter = counted_on(); counter != header_[3])
        changes.emplace_back(place_, counter);
      place_ += packet_size_ - std::exchange(held_, 0);
    }
    place_ -= size;
    gst_buffer_unmap(piece, &map);
    for (const auto& [place, byte] : changes)
      gst_buffer_memset(writable_buffer(info), place, byte, 1);
  }

 private:
  struct Counter {
    int last;  ///< As it is stored.
    int shift;
  };

  /// The header's last byte, whose lower half counts the packets that have a payload.
  guint8 counted_on() {
    const int stored = header_[3] & 0x0F;
    const bool starts_frame = (header_[1] & 0x40) != 0;
    if ((header_[3] & 0x10) == 0) return header_[3];
    Counter& counter =
        counters_.try_emplace(pid_of(header_.data()), Counter{stored - 1, 0}).first->second;
    if (starts_frame) counter.shift = (counter.shift + counter.last + 1 - stored) & 0x0F;
    counter.last = stored;
    return static_cast<guint8>((header_[3] & 0xF0) | ((stored + counter.shift) & 0x0F));
  }

  guint64 next_offset_ = 0;
  std::int64_t packet_size_ = 0;  ///< 0 until a packet is found.
  std::int64_t place_ = 0;        ///< Of the next byte to read, from the piece's start.
  std::array<guint8, 4> header_{};
  std::int64_t held_ = 0;  ///< Bytes of the header.
  std::map<unsigned, Counter> counters_;
};

/// A programme clock reference (ISO 13818-1, 2.4.3.5).
struct ClockReference {
  std::int64_t offset;
  unsigned pid;
  std::int64_t time;
};

/// The first at or after the offset, and of that PID if one is given.
std::optional<ClockReference> next_reference(std::ifstream& file, std::int64_t offset,
                                             std::optional<unsigned> pid) {
  std::array<guint8, 16 << 10> bytes{};
  for (;; offset += std::ssize(bytes) - look_ahead) {
    file.clear();
    file.seekg(offset).read(reinterpret_cast<char*>(bytes.data()), bytes.size());
    for (std::int64_t i = 0; i + look_ahead < file.gcount(); ++i) {
      const guint8* packet = &bytes[i];
      if (packet_size_at(packet) == 0) continue;
      const bool has_reference =
          (packet[3] & 0x20) != 0 && packet[4] >= 7 && (packet[5] & 0x10) != 0;
      if (!has_reference || (pid && pid_of(packet) != *pid)) continue;
      constexpr int ticks_a_second = 45000;  // Without the lowest of its 33 bits.
      const guint64 time = GST_READ_UINT32_BE(packet + 6) * GST_SECOND / ticks_a_second;
      return ClockReference{offset + i, pid_of(packet), static_cast<std::int64_t>(time)};
    }
    if (!file) return std::nullopt;
  }
}

}  // namespace

bool may_have_splices(const std::filesystem::path& file) {
  std::error_code unknown;
  if (!is_regular_file(file, unknown)) return true;
  // A part that starts its clock again could hide within a long step.
  const auto longest_step = static_cast<std::int64_t>(file_size(file, unknown) / 256 + 1);
  std::ifstream bytes(file, std::ios::binary);
  std::optional<ClockReference> last = next_reference(bytes, 0, std::nullopt);
  for (std::int64_t step = longest_step; last && step > 0;) {
    const auto next = next_reference(bytes, last->offset + step, last->pid);
    const std::int64_t jump = next ? next->time - last->time : 0;
    const bool is_far = jump > longest_pause * 9 / 10;
    if (jump < 0 || (is_far && step == 1)) return true;
    if (!next || is_far) {
      step /= 2;
    } else {
      last = next;
      if (jump < longest_pause / 3) step = std::min(2 * step, longest_step);
    }
  }
  return false;
}

void count_packets_on_through_splices(GstPad* bytes) {
  add_probe(bytes, GST_PAD_PROBE_TYPE_BUFFER,
            [counters = std::make_shared<ContinuityCounters>()](GstPad*, GstPadProbeInfo* info) {
              counters->read(info);
              return GST_PAD_PROBE_OK;
            });
}

}  // namespace seamline::gst
