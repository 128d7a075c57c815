#include "gst/filters/frame_reducer.h"

#include "core/operations/reduce_ignoring.h"
#include "core/runtime/arguments.h"
#include "core/runtime/backend.h"
#include "gst/caps/video_formats.h"

namespace seamline::gst {
namespace {

using Results = std::array<Reduction, GST_VIDEO_MAX_COMPONENTS>;

ReduceLayout layout_of(const GstVideoFormatInfo& format) {
  if (GST_VIDEO_FORMAT_INFO_IS_RGB(&format)) {
    if (format.pixel_stride[0] == 3) return ReduceLayout::rgb;
    // Green is the middle one of the three colours.
    const bool colours_first = format.poffset[1] == 1;
    if (format.n_components == 4) return colours_first ? ReduceLayout::rgba : ReduceLayout::argb;
    return colours_first ? ReduceLayout::rgbx : ReduceLayout::xrgb;
  }
  const Depth depth = depth_of(format);
  if (depth.bytes == 1) return ReduceLayout::u8;
  if (is_big_endian(format)) return ReduceLayout::u16_be;
  return depth.shift == 6   ? ReduceLayout::u10_high
         : depth.shift == 4 ? ReduceLayout::u12_high
                            : ReduceLayout::u16;
}

/// The elements that hold a component's samples for any of the region's pixels.
ConstPlane part_of(ConstPlane plane, const GstVideoFormatInfo& format, unsigned component,
                   Region region) {
  plane.element_size = format.pixel_stride[component];
  const int across = static_cast<int>(format.w_sub[component]);
  const int down = static_cast<int>(format.h_sub[component]);
  const int left = region.x >> across;
  const int top = region.y >> down;
  if (region.width == 0 || region.height == 0) return plane.part(0, 0, 0, 0);
  return plane.part(left, top, GST_VIDEO_SUB_SCALE(across, region.x + region.width) - left,
                    GST_VIDEO_SUB_SCALE(down, region.y + region.height) - top);
}

}  // namespace

bool FrameReducer::takes(const GstVideoFormatInfo& format) {
  if (format.pixel_stride[0] > 4) return false;
  return !GST_VIDEO_FORMAT_INFO_IS_RGB(&format) || (format.n_planes == 1 && format.depth[0] == 8);
}

FrameReducer::FrameReducer(Backend backend)
    : work_(reduce_work_size(max_frame_side, max_frame_side), backend),
      results_(sizeof(Results), backend) {}

FrameTotals FrameReducer::reduce(MappedFrames& access, GstBuffer* buffer, const GstVideoInfo& info,
                                 Region region, bool as_rgba210,
                                 std::optional<unsigned> ignored) const {
  const GstVideoFormatInfo& format = *info.finfo;
  const bool rgb = GST_VIDEO_FORMAT_INFO_IS_RGB(&format);
  if (as_rgba210 && (!rgb || format.pixel_stride[0] != 4)) {
    refuse(std::string("layout=rgba210 needs frames of 32-bit RGB, such as RGBA, not ") +
           format.name);
  }
  const auto planes = access.read(buffer, info);

  // Components that are interleaved at one rate share a pass.
  std::array<int, GST_VIDEO_MAX_COMPONENTS> pass_of{};
  int passes = 0;
  for (unsigned c = 0; c < format.n_components; ++c) {
    const bool shared = c > 0 && format.plane[c] == format.plane[c - 1] &&
                        format.pixel_stride[c] == format.pixel_stride[c - 1];
    if (!shared) {
      std::optional<IgnoredValue> left_out;
      if (ignored && c == 0) left_out = {*ignored, lane_of(format, 0)};
      reduce_ignoring(part_of(planes[format.plane[c]], format, c, region),
                      as_rgba210 ? ReduceLayout::rgba210 : layout_of(format), left_out,
                      reinterpret_cast<Reduction*>(results_.data()) + passes++,
                      {work_.data(), work_.size()}, access.stream());
    }
    pass_of[c] = passes - 1;
  }
  Results results;
  copy_bytes(results_.data(), results.data(), passes * sizeof(Reduction), access.stream());
  access.finish();

  FrameTotals totals{
      results[0].sum, results[0].solid_sum, results[0].solid_count, results[0].count, {}};
  for (unsigned c = 0; c < (as_rgba210 ? 4 : format.n_components); ++c) {
    const Reduction& pass = results[pass_of[c]];
    const int channel = as_rgba210 ? static_cast<int>(c) : lane_of(format, c);
    if (c == 0 && !rgb) totals.sum = totals.solid_sum = pass.channel_sum[channel];
    totals.components.push_back({pass.mean(channel), pass.min[channel], pass.max[channel]});
  }
  return totals;
}

}  // namespace seamline::gst
