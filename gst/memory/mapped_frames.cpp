#include "gst/memory/mapped_frames.h"

#include <algorithm>

#include "core/image/widen.h"
#include "core/runtime/arguments.h"
#include "gst/caps/caps.h"
#include "gst/plugin.h"

namespace seamline::gst {
namespace {

Plane plane_of(const GstVideoFrame& frame, unsigned index) {
  std::array<gint, GST_VIDEO_MAX_COMPONENTS> components{};
  gst_video_format_info_component(frame.info.finfo, index, components.data());
  int width = GST_VIDEO_FRAME_COMP_WIDTH(&frame, components[0]);
  if (components[1] >= 0) {
    // Components that share a plane at different rates come in whole groups.
    const int group = 1 << (GST_VIDEO_FORMAT_INFO_W_SUB(frame.info.finfo, components[1]) -
                            GST_VIDEO_FORMAT_INFO_W_SUB(frame.info.finfo, components[0]));
    width = GST_ROUND_UP_N(width, group);
  }
  return {static_cast<std::uint8_t*>(GST_VIDEO_FRAME_PLANE_DATA(&frame, index)),
          GST_VIDEO_FRAME_PLANE_STRIDE(&frame, index), width,
          GST_VIDEO_FRAME_COMP_HEIGHT(&frame, components[0]),
          GST_VIDEO_FRAME_COMP_PSTRIDE(&frame, components[0])};
}

/// For odd heights GStreamer allocates NV21 a row too few. Older versions also start I420's last
/// plane in the middle of a row, where it overlaps the one before or is left out of a download.
void check_room_on_device(const GstVideoFrame& frame, unsigned index, const Plane& plane) {
  const std::uint8_t* limit = frame.map[index].data + frame.map[index].size;
  if (index + 1 < GST_VIDEO_FRAME_N_PLANES(&frame)) {
    const auto* next = static_cast<const std::uint8_t*>(frame.data[index + 1]);
    if (next > plane.data) limit = next;
  }
  const bool misplaced = (frame.map[index].flags & GST_MAP_WRITE) != 0 &&
                         (plane.data - frame.map[index].data) % plane.stride != 0;
  if (!misplaced && plane.row(plane.height - 1) + plane.row_bytes() <= limit) return;
  refuse("GStreamer's CUDA memory has no room for all of a " +
         size_text(frame.info.width, frame.info.height) + " " + frame.info.finfo->name +
         " frame: use an even height, NV12, or system memory");
}

}  // namespace

MappedFrames::MappedFrames(Accelerator& accelerator, GstBuffer* output, bool on_cpu)
    : accelerator_(accelerator),
      gpu_(on_cpu ? nullptr : accelerator.gpu()),
      context_(gpu_),
      stream_(gpu_ ? gpu_->stream_for(output) : Stream::cpu()) {}

MappedFrames::~MappedFrames() {
  if (!finished_) {
    try {
      stream_.wait();  // Queued work may still be reading the buffers.
    } catch (const std::exception& error) {
      GST_WARNING_OBJECT(accelerator_.element(), "abandoning a frame: %s", error.what());
    }
  }
  for (GstVideoFrame& frame : mapped_) gst_video_frame_unmap(&frame);
}

MappedFrames::Planes MappedFrames::access(GstBuffer* buffer, const GstVideoInfo& info,
                                          GstMapFlags flags) {
  check_size(info.width, info.height, "A frame");
  const auto residence = gpu_ ? gpu_->residence(buffer) : DeviceContext::Residence::host;
  const bool reading = (flags & GST_MAP_READ) != 0;
  const int device_flag = residence == DeviceContext::Residence::host ? 0 : gpu_->map_flag();

  GstVideoFrame frame;
  // The second reference that a map takes would stop the caller from changing the buffer's metas.
  if (!gst_video_frame_map(
          &frame, &info, buffer,
          GstMapFlags(flags | device_flag | int{GST_VIDEO_FRAME_MAP_FLAG_NO_REF}))) {
    refuse("A buffer of " + std::to_string(gst_buffer_get_size(buffer)) +
           " bytes cannot be mapped as the " + size_text(info.width, info.height) + " " +
           GST_VIDEO_INFO_NAME(&info) + " frame that its caps promise");
  }
  mapped_.push_back(frame);
  if (gpu_) gpu_->wait_for(buffer, stream_);
  // A decoder's GstVideoMeta may describe a padded frame, larger than the caps.
  frame.info.width = info.width;
  frame.info.height = info.height;

  Planes planes{};
  for (unsigned i = 0; i < GST_VIDEO_FRAME_N_PLANES(&frame); ++i) {
    const Plane mapped = plane_of(frame, i);
    if (residence != DeviceContext::Residence::host) check_room_on_device(frame, i, mapped);
    planes[i] = mapped;
    if (!gpu_ || residence == DeviceContext::Residence::this_context) continue;
    GST_LOG_OBJECT(accelerator_.element(), "copying plane %u %s the GPU", i,
                   reading ? "to" : "from");
    planes[i] = staging_for(mapped);
    copied_ = true;
    if (reading) copy(mapped, planes[i], stream_);
    if ((flags & GST_MAP_WRITE) != 0) downloads_.push_back({planes[i], mapped});
  }
  return planes;
}

Plane MappedFrames::staging_for(const Plane& plane) {
  auto& staging = accelerator_.staging_;
  // Views of different rates take turns, so a plane is kept for some frames that do not need it.
  constexpr int most_idle_frames = 300;
  if (staged_++ == 0) {
    for (auto& held : staging) ++held.idle_frames;
    std::erase_if(staging, [](const auto& held) { return held.idle_frames > most_idle_frames; });
  }
  auto free = std::ranges::find_if(staging, [&](const auto& held) {
    const Plane& view = held.plane.view();
    return held.idle_frames > 0 && view.width == plane.width && view.height == plane.height &&
           view.element_size == plane.element_size;
  });
  if (free == staging.end()) {
    // Sizes that change all the time must not pile up.
    std::erase_if(staging,
                  [](const auto& held) { return held.idle_frames > most_idle_frames / 10; });
    free = staging.insert(staging.end(), {OwnedPlane(plane.width, plane.height, plane.element_size,
                                                     stream_.backend())});
  }
  free->idle_frames = 0;
  return free->plane.view();
}

MappedFrames::ConstPlanes MappedFrames::read(GstBuffer* buffer, const GstVideoInfo& info) {
  const Planes planes = access(buffer, info, GST_MAP_READ);
  return {planes[0], planes[1], planes[2], planes[3]};
}

MappedFrames::Planes MappedFrames::write(GstBuffer* buffer, const GstVideoInfo& info) {
  return access(buffer, info, GST_MAP_WRITE);
}

ConstFrame MappedFrames::read_frame(GstBuffer* buffer, const GstVideoInfo& info) {
  ConstPlanes planes = read(buffer, info);
  if (GST_VIDEO_INFO_N_PLANES(&info) == 1 && planes[0].element_size % 2 != 0) {
    const Plane words = staging_for({nullptr, 0, planes[0].width, planes[0].height, 4});
    widen(planes[0], words, stream_);
    planes[0] = words;
  }
  return {frame_format_of(info), {planes[0], planes[1], planes[2]}};
}

Frame MappedFrames::write_frame(GstBuffer* buffer, const GstVideoInfo& info) {
  const Planes planes = write(buffer, info);
  return {frame_format_of(info), {planes[0], planes[1], planes[2]}};
}

Frame MappedFrames::edit_frame(GstBuffer* buffer, const GstVideoInfo& info) {
  const Planes planes = access(buffer, info, GST_MAP_READWRITE);
  return {frame_format_of(info), {planes[0], planes[1], planes[2]}};
}

void MappedFrames::finish() {
  for (const Download& download : downloads_) copy(download.from, download.to, stream_);
  downloads_.clear();
  stream_.wait();
  finished_ = true;
}

void MappedFrames::finish_outputs() {
  finish();
  finished_ = false;
  const auto is_input = [](const GstVideoFrame& frame) {
    return (frame.map[0].flags & GST_MAP_WRITE) == 0;
  };
  const auto outputs = std::ranges::partition(mapped_, is_input);
  for (GstVideoFrame& frame : outputs) gst_video_frame_unmap(&frame);
  mapped_.erase(outputs.begin(), outputs.end());
}

}  // namespace seamline::gst
