#include "gst/input/deep_deinterlacer.h"

#include <array>
#include <memory>
#include <utility>

#include "core/operations/deinterlace.h"
#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// With the same subsampling, since rows of different fields must not be mixed.
GstVideoFormat planar_format_for(const GstVideoFormatInfo& format) {
  if (GST_VIDEO_FORMAT_INFO_IS_RGB(&format)) return GST_VIDEO_FORMAT_GBR_10LE;
  return format.h_sub[1] > 0   ? GST_VIDEO_FORMAT_I420_10LE
         : format.w_sub[1] > 0 ? GST_VIDEO_FORMAT_I422_10LE
                               : GST_VIDEO_FORMAT_Y444_10LE;
}

/// Gives each frame out when the next has come.
class FrameWindow {
 public:
  explicit FrameWindow(const GstVideoInfo& info) : info_(info) {}

  /// `next` is null at the end. The result is null at the start.
  Owned<GstBuffer> advance(Owned<GstBuffer> next) {
    Owned<GstBuffer> result = current_ ? progressive(next.get()) : nullptr;
    previous_ = std::exchange(current_, std::move(next));
    if (!current_) previous_ = nullptr;
    return result;
  }

  void clear() {
    previous_.reset();
    current_.reset();
  }

 private:
  Owned<GstBuffer> progressive(GstBuffer* next) {
    GstBuffer* current = current_.get();
    auto result = adopt(gst_buffer_new_allocate(nullptr, info_.size, nullptr));
    gst_buffer_copy_into(result.get(), current, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    const std::array buffers{previous_ ? previous_.get() : current, current,
                             next != nullptr ? next : current, result.get()};
    std::array<GstVideoFrame, 4> frames{};
    std::size_t mapped = 0;
    while (mapped < frames.size() &&
           gst_video_frame_map(&frames[mapped], &info_, buffers[mapped],
                               GstMapFlags((mapped < 3 ? GST_MAP_READ : GST_MAP_WRITE) |
                                           int{GST_VIDEO_FRAME_MAP_FLAG_NO_REF}))) {
      ++mapped;
    }
    const bool has_fields = mapped == frames.size() && GST_VIDEO_FRAME_IS_INTERLACED(&frames[1]);
    for (int component = 0; has_fields && component < 3; ++component) {
      const auto plane = [&](int i) {
        return Plane{GST_VIDEO_FRAME_COMP_DATA(&frames[i], component),
                     GST_VIDEO_FRAME_COMP_STRIDE(&frames[i], component),
                     GST_VIDEO_INFO_COMP_WIDTH(&info_, component),
                     GST_VIDEO_INFO_COMP_HEIGHT(&info_, component), 2};
      };
      deinterlace(plane(0), plane(1), plane(2), plane(3), GST_VIDEO_FRAME_IS_TFF(&frames[1]));
    }
    while (mapped > 0) gst_video_frame_unmap(&frames[--mapped]);
    return has_fields ? std::move(result) : adopt(gst_buffer_ref(current));
  }

  GstVideoInfo info_;
  Owned<GstBuffer> previous_;
  Owned<GstBuffer> current_;
};

GstPadProbeReturn pass_through_window(FrameWindow& window, GstPad* pad, GstPadProbeInfo* info) {
  if (GST_IS_BUFFER(info->data)) {
    info->data = window.advance(adopt(GST_PAD_PROBE_INFO_BUFFER(info))).release();
    return info->data != nullptr ? GST_PAD_PROBE_OK : GST_PAD_PROBE_HANDLED;
  }
  const GstEventType type = GST_EVENT_TYPE(info->data);
  if (type == GST_EVENT_FLUSH_STOP) window.clear();
  if (type != GST_EVENT_EOS && type != GST_EVENT_SEGMENT) return GST_PAD_PROBE_OK;
  if (auto last = window.advance(nullptr)) {
    gst_pad_push(static_pad(GST_PAD_PARENT(pad), "src"), last.release());
  }
  return GST_PAD_PROBE_OK;
}

}  // namespace

std::vector<Owned<GstElement>> make_deep_deinterlacer(const GstVideoInfo& frames) {
  GstVideoInfo planar;
  gst_video_info_set_interlaced_format(&planar, planar_format_for(*frames.finfo),
                                       frames.interlace_mode, frames.width, frames.height);
  GST_VIDEO_INFO_FIELD_ORDER(&planar) = GST_VIDEO_INFO_FIELD_ORDER(&frames);

  auto converter = make_element("videoconvert");
  set_if_present(converter.get(), "dither", "none");
  edit_caps(static_pad(converter.get(), "sink"), [](GstStructure* format) {
    gst_structure_set(format, "interlace-mode", G_TYPE_STRING, "progressive", nullptr);
    gst_structure_remove_field(format, "field-order");
  });
  auto filter = make_element("capsfilter");
  const auto caps = adopt(gst_caps_new_simple(
      "video/x-raw", "format", G_TYPE_STRING, GST_VIDEO_INFO_NAME(&planar), "colorimetry",
      G_TYPE_STRING, adopt(gst_video_colorimetry_to_string(&frames.colorimetry)).get(), nullptr));
  g_object_set(filter.get(), "caps", caps.get(), nullptr);
  add_probe(static_pad(filter.get(), "sink"),
            GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
            [window = std::make_shared<FrameWindow>(planar)](GstPad* pad, GstPadProbeInfo* info) {
              return pass_through_window(*window, pad, info);
            });
  std::vector<Owned<GstElement>> chain;
  chain.push_back(std::move(converter));
  chain.push_back(std::move(filter));
  return chain;
}

}  // namespace seamline::gst
