#include "gst/stereossd/depth_meta.h"

#include <gst/video/video.h>

#include "gst/gobject/value_arrays.h"

namespace seamline::gst {

void register_depth_meta() {
  // With no tags, the meta goes on through converters, and to system memory.
  std::array<const gchar*, 1> tags{};
  gst_meta_register_custom(depth_meta_name, tags.data(), nullptr, nullptr, nullptr);
}

Owned<GstStructure> describe_depth_camera(const DepthCameraInfo& info,
                                          const DisparityRange& range) {
  const Camera& camera = info.camera;
  auto fields = adopt(gst_structure_new_empty("camera-info"));
  for (const auto& [name, value] : {std::pair{"width", camera.width},
                                    {"height", camera.height},
                                    {"min-disparity", range.least},
                                    {"num-disparities", range.count}}) {
    gst_structure_set(fields.get(), name, G_TYPE_INT, value, nullptr);
  }
  for (const auto& [name, value] : {std::pair{"fx", info.focal.x},
                                    {"fy", info.focal.y},
                                    {"cx", camera.lens.centre.x},
                                    {"cy", camera.lens.centre.y},
                                    {"baseline", info.baseline}}) {
    gst_structure_set(fields.get(), name, G_TYPE_DOUBLE, value, nullptr);
  }
  set_array(fields.get(), "rotation", info.rotation);
  set_array(fields.get(), "distortion", info.distortion);
  const Rig alone{{camera}, {.width = camera.width, .height = camera.height}};
  gst_structure_set(fields.get(), "distortion-model", G_TYPE_STRING, info.distortion_model.c_str(),
                    "rig", G_TYPE_STRING, to_json(alone).c_str(), nullptr);
  return fields;
}

void add_depth_meta(GstBuffer* buffer, const GstStructure* camera_info) {
  GstStructure* fields =
      gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, depth_meta_name));
  for (int i = 0; i < gst_structure_n_fields(camera_info); ++i) {
    const char* name = gst_structure_nth_field_name(camera_info, i);
    gst_structure_set_value(fields, name, gst_structure_get_value(camera_info, name));
  }
}

}  // namespace seamline::gst
