#include "tools/output/packet_file.h"

#include <thread>
#include <utility>
#include "gst/input/wiring.h"

namespace seamline::output {
namespace {

constexpr std::chrono::milliseconds muxer_poll{5};
constexpr std::int64_t longest_file_backlog = 5 * GST_SECOND;
constexpr std::chrono::seconds muxer_patience{30};

}  // namespace

PacketFile::PacketFile(Destination destination, const Packet& key_frame, bool with_sound)
    : pipeline_(key_frame, with_sound),
      muxer_(pipeline_.bin(), std::move(destination)),
      start_(key_frame.time) {
  muxer_.link_video(gst::static_pad(pipeline_.video(), "src"));
  if (with_sound) muxer_.link_sound(gst::static_pad(pipeline_.sound(), "src"), 0);
  pipeline_.start();
}

void PacketFile::add(const Packet& packet) {
  // The muxer may be waiting for the very sound that is still to be added, so not for ever.
  const auto deadline = std::chrono::steady_clock::now() + muxer_patience;
  for (check(); pipeline_.pushed() - pipeline_.taken() > longest_file_backlog; check()) {
    if (std::chrono::steady_clock::now() > deadline) {
      close();
      throw std::runtime_error("The disk does not take the frames");
    }
    std::this_thread::sleep_for(muxer_poll);
  }
  if (!packet.is_video && packet.time >= start_ && !std::exchange(has_sound_, true))
    lead_in(packet);
  pipeline_.push(packet);
  bytes_ += packet.bytes();
}

/// A fragmented file cannot say that a track starts late, which sound does as the cameras connect.
/// An encoder's first frame is silence.
void PacketFile::lead_in(Packet sound) {
  const std::int64_t late = sound.time - start_;
  const auto period = static_cast<std::int64_t>(sound.buffer->duration);
  if (period <= 0) return;
  for (sound.time = start_ + late % period; sound.time < start_ + late; sound.time += period)
    pipeline_.push(sound);
}

void PacketFile::close() {
  pipeline_.end();
  while (!muxer_.is_done() && !pipeline_.error()) std::this_thread::sleep_for(muxer_poll);
  check();
  pipeline_.stop();
  muxer_.close("");
}

void PacketFile::check() {
  const auto message = pipeline_.error();
  if (!message) return;
  GError* error = nullptr;
  gst_message_parse_error(message.get(), &error, nullptr);
  pipeline_.stop();
  muxer_.close(gst::adopt(error)->message);
}

}  // namespace seamline::output
