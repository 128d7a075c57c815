#pragma once

#include "tools/output/muxer.h"
#include "tools/output/packet_pipeline.h"

namespace seamline::output {

/// A video file that is written from packets: a recording's segment, or a clip.
class PacketFile {
 public:
  /// Throws if the file cannot be written.
  PacketFile(Destination destination, const Packet& key_frame, bool with_sound);
  PacketFile(const PacketFile&) = delete;
  PacketFile& operator=(const PacketFile&) = delete;
  ~PacketFile() { pipeline_.stop(); }

  /// It waits for a slow disk. After a failure it keeps what plays, and throws.
  void add(const Packet& packet);
  /// Throws in the same way.
  void close();

  [[nodiscard]] std::chrono::nanoseconds length_at(const Packet& packet) const {
    return std::chrono::nanoseconds(packet.time - start_);
  }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

 private:
  void lead_in(Packet sound);
  void check();

  PacketPipeline pipeline_;
  Muxer muxer_;
  std::int64_t start_;
  std::uint64_t bytes_ = 0;
  bool has_sound_ = false;
};

}  // namespace seamline::output
