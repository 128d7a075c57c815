#include "tools/serve/still.h"

#include "core/runtime/arguments.h"
#include "gst/input/wiring.h"

namespace seamline::serve {
namespace {

gst::Owned<GstBuffer> wrap_pixels(const std::vector<std::uint8_t>& pixels, GstMemoryFlags flags) {
  return gst::adopt(gst_buffer_new_wrapped_full(flags, const_cast<std::uint8_t*>(pixels.data()),
                                                pixels.size(), 0, pixels.size(), nullptr, nullptr));
}

}  // namespace

Still::Still(int width, int height) {
  gst_video_info_set_format(&info_, GST_VIDEO_FORMAT_RGBx, width, height);
  pixels_.resize(info_.size);
}

Still::Still(GstSample* sample) {
  GstVideoInfo info;
  GstVideoFrame from;
  if (!gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) ||
      !gst_video_frame_map(&from, &info, gst_sample_get_buffer(sample), GST_MAP_READ))
    refuse("The frame cannot be read");
  *this = Still(info.width, info.height);
  info_.fps_n = info.fps_n;
  info_.fps_d = info.fps_d;
  info_.interlace_mode = info.interlace_mode;
  const auto buffer = wrap_pixels(pixels_, GstMemoryFlags());
  GstVideoFrame to;
  gst_video_frame_map(&to, &info_, buffer.get(), GST_MAP_WRITE);
  GstVideoConverter* converter = gst_video_converter_new(&info, &info_, nullptr);
  gst_video_converter_frame(converter, &from, &to);
  gst_video_converter_free(converter);
  gst_video_frame_unmap(&to);
  gst_video_frame_unmap(&from);
  info_.interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
}

Frame Still::frame() {
  return {frame_format(PixelFormat::rgbx, info_.width, info_.height),
          {Plane{pixels_.data(), info_.stride[0], info_.width, info_.height, 4}}};
}

std::string Still::encode(const char* type) const {
  const auto raw = gst::adopt(gst_sample_new(wrap_pixels(pixels_, GST_MEMORY_FLAG_READONLY).get(),
                                             gst::adopt(gst_video_info_to_caps(&info_)).get(),
                                             nullptr, nullptr));
  GError* error = nullptr;
  const auto coded = gst::adopt(gst_video_convert_sample(
      raw.get(), gst::adopt(gst_caps_new_empty_simple(type)).get(), GST_CLOCK_TIME_NONE, &error));
  if (!coded) refuse(std::string("The image cannot be encoded: ") + gst::adopt(error)->message);
  GstBuffer* buffer = gst_sample_get_buffer(coded.get());
  std::string bytes(gst_buffer_get_size(buffer), '\0');
  gst_buffer_extract(buffer, 0, bytes.data(), bytes.size());
  return bytes;
}

FrameGrab::FrameGrab(GstPad* pad) : pad_(GST_PAD(gst_object_ref(pad))) {
  auto promise = std::make_shared<std::promise<gst::Owned<GstSample>>>();
  sample_ = promise->get_future();
  probe_ = gst::add_probe(
      pad, GST_PAD_PROBE_TYPE_BUFFER, [promise](GstPad* self, GstPadProbeInfo* info) mutable {
        if (promise) {
          std::exchange(promise, nullptr)
              ->set_value(gst::adopt(gst_sample_new(GST_PAD_PROBE_INFO_BUFFER(info),
                                                    gst::caps_at(self).get(), nullptr, nullptr)));
        }
        return GST_PAD_PROBE_OK;
      });
}

std::optional<Still> FrameGrab::wait() {
  if (sample_.wait_for(std::chrono::seconds(5)) != std::future_status::ready) return std::nullopt;
  return Still(sample_.get().get());
}

}  // namespace seamline::serve
