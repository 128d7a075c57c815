#include "tools/serve/moments.h"

#include "core/runtime/atomic_file.h"
#include "tools/output/packet_file.h"
#include "tools/serve/still.h"

namespace seamline::serve {
namespace {

constexpr std::chrono::seconds clip_length{20};

struct Clip {
  LiveView* view;
  std::vector<output::Packet> packets;
};

std::string write_clip(const Clip& clip, Files& files) {
  const auto path = files.claim(clip.view->spec(), FileKind::clip);
  output::Destination destination = clip.view->destination(*path, false);
  const std::vector<output::Packet>& packets = clip.packets;
  destination.capture.elapsed =
      1e-9 * static_cast<double>(packets.front().time - packets.back().time);
  const bool has_sound = std::ranges::any_of(packets, [&](const output::Packet& packet) {
    return !packet.is_video && packet.time >= packets.front().time;
  });
  output::PacketFile file(destination, packets.front(), has_sound);
  for (const output::Packet& packet : packets) {
    if (packet.is_video || has_sound) file.add(packet);
  }
  file.close();
  return path->filename();
}

}  // namespace

std::function<Json()> take_snapshot(LiveView& view, Files& files) {
  return [&view, &files, grab = std::make_shared<FrameGrab>(view.encoded().raw_pad())] {
    const auto still = grab->wait();
    if (!still) throw Refusal(Status::unavailable, "The cameras give no video");
    auto path = files.claim(view.spec(), FileKind::snapshot);
    write_atomically(*path, still->encode("image/jpeg"));
    const std::string name = std::exchange(path, nullptr)->filename();
    return files.describe(name);
  };
}

std::function<Json()> take_clips(std::list<LiveView>& views, Files& files) {
  std::vector<Clip> clips;
  for (LiveView& view : views) {
    const output::PacketRing& ring = view.encoded().ring();
    Clip clip{&view, ring.all_from(ring.key_frame_before(clip_length))};
    if (!clip.packets.empty() && clip.packets.front().is_key_frame)
      clips.push_back(std::move(clip));
  }
  if (clips.empty()) throw Refusal(Status::unavailable, "The cameras have given no video yet");
  return [clips, &files] {
    Json written = Json::array();
    std::string failure;
    // One view's full disk must not cost the others their clips.
    for (const Clip& clip : clips) {
      try {
        written.push_back(files.describe(write_clip(clip, files)));
      } catch (const std::exception& error) {
        failure = error.what();
      }
    }
    if (!failure.empty()) throw Refusal(Status::cannot_write, failure);
    return Json{{"files", written}};
  };
}

}  // namespace seamline::serve
