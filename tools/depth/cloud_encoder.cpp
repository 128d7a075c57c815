#include "tools/depth/cloud_encoder.h"

#include <gst/app/gstappsink.h>
#include <gst/video/video.h>

#include <bit>
#include <string>
#include <vector>

#include "core/rig/camera_model.h"
#include "core/runtime/arguments.h"
#include "gst/input/wiring.h"
#include "gst/stereossd/depth_meta.h"
#include "tools/output/elements.h"

namespace seamline::depth {
namespace {

static_assert(std::endian::native == std::endian::little);

/// A frame of one plane, mapped for reading.
class ReadFrame {
 public:
  ReadFrame(GstBuffer* buffer, const GstCaps* caps) {
    GstVideoInfo info;
    if (!gst_video_info_from_caps(&info, caps) ||
        !gst_video_frame_map(&frame_, &info, buffer, GST_MAP_READ)) {
      refuse("A frame cannot be read");
    }
  }
  ReadFrame(const ReadFrame&) = delete;
  ReadFrame& operator=(const ReadFrame&) = delete;
  ~ReadFrame() { gst_video_frame_unmap(&frame_); }

  [[nodiscard]] const std::uint8_t* at(int x, int y) const {
    return static_cast<const std::uint8_t*>(frame_.data[0]) +
           std::ptrdiff_t{y} * frame_.info.stride[0] + x * frame_.info.finfo->pixel_stride[0];
  }

 private:
  GstVideoFrame frame_{};
};

class CloudEncoder {
 public:
  CloudEncoder(GstElement* element, GstElement* pictures)
      : element_(element), pictures_(pictures) {}

  GstPadProbeReturn encode(GstPadProbeInfo* info) {
    const auto depth = gst::adopt(GST_PAD_PROBE_INFO_BUFFER(info));
    try {
      const std::string file = cloud_of(depth.get());
      GstBuffer* cloud = gst_buffer_new_memdup(file.data(), file.size());
      gst_buffer_copy_into(cloud, depth.get(), GST_BUFFER_COPY_TIMESTAMPS, 0, 0);
      info->data = cloud;
      return GST_PAD_PROBE_OK;
    } catch (const std::exception& error) {
      GST_ELEMENT_ERROR(element_, STREAM, ENCODE, ("%s", error.what()), (nullptr));
      return GST_PAD_PROBE_HANDLED;
    }
  }

 private:
  /// Live, the depth of earlier ones may have been dropped.
  [[nodiscard]] gst::Owned<GstSample> picture_at(GstClockTime time) const {
    while (auto sample = gst::adopt(gst_app_sink_pull_sample(GST_APP_SINK(pictures_)))) {
      if (gst_sample_get_buffer(sample.get())->pts >= time) return sample;
    }
    refuse("A frame of depth has no colour image");
  }

  void follow_camera(GstBuffer* depth) {
    const char* rig = gst_structure_get_string(
        gst_custom_meta_get_structure(gst_buffer_get_custom_meta(depth, gst::depth_meta_name)),
        "rig");
    if (rig_ == rig) return;
    rig_ = rig;
    const Camera camera = parse_rig(rig_).cameras.front();
    const CameraModel model(camera);
    width_ = camera.width;
    rays_.clear();
    for (int y = 0; y < camera.height; ++y) {
      for (int x = 0; x < camera.width; ++x) {
        const auto ray = model.direction_of({1.0 * x, 1.0 * y});
        rays_.push_back(ray && ray->z > 0 ? to_float(*ray * (0.001 / ray->z)) : kernels::Float3{});
      }
    }
  }

  std::string cloud_of(GstBuffer* buffer) {
    follow_camera(buffer);
    const auto sample = picture_at(buffer->pts);
    const ReadFrame colours(gst_sample_get_buffer(sample.get()), gst_sample_get_caps(sample.get()));
    const ReadFrame depth(
        buffer, gst::adopt(gst_pad_get_current_caps(gst::static_pad(element_, "sink"))).get());
    std::string points;
    std::size_t count = 0;
    for (int i = 0; i < std::ssize(rays_); ++i) {
      const int millimetres = GST_READ_UINT16_LE(depth.at(i % width_, i / width_));
      const auto [x, y, z] = rays_[i] * static_cast<float>(millimetres);
      if (z == 0) continue;
      const std::array point{x, y, z};
      points.append(reinterpret_cast<const char*>(point.data()), sizeof point);
      points.append(reinterpret_cast<const char*>(colours.at(i % width_, i / width_)), 3);
      ++count;
    }
    return "ply\nformat binary_little_endian 1.0\ncomment metres: x right, y down, z forward\n"
           "element vertex " +
           std::to_string(count) +
           "\nproperty float x\nproperty float y\nproperty float z\n"
           "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n" +
           points;
  }

  GstElement* element_;
  GstElement* pictures_;
  std::string rig_;  ///< The depth camera's, that the rays are for.
  int width_ = 0;
  std::vector<kernels::Float3> rays_;  ///< Each pixel's point at a depth of 1 mm.
};

}  // namespace

gst::Owned<GstElement> make_cloud_encoder(GstElement* pictures) {
  auto element =
      gst::adopt(GST_ELEMENT(gst_object_ref_sink(gst_element_factory_make("identity", nullptr))));
  auto* encoder = new CloudEncoder(element.get(), pictures);
  g_object_set_data_full(G_OBJECT(element.get()), "cloud-encoder", encoder,
                         [](gpointer self) { delete static_cast<CloudEncoder*>(self); });
  output::add_probe<&CloudEncoder::encode>(gst::static_pad(element.get(), "src"),
                                           GST_PAD_PROBE_TYPE_BUFFER, encoder);
  return element;
}

}  // namespace seamline::depth
