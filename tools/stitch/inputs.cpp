#include "tools/stitch/inputs.h"

#include <algorithm>

#include "core/runtime/arguments.h"
#include "gst/input/location.h"

namespace seamline::stitch {

std::vector<std::filesystem::path> local_files(const std::vector<std::string>& cameras) {
  std::vector<std::filesystem::path> files;
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    if (cameras[i].empty()) refuse("Camera " + std::to_string(i) + " has an empty name");
    std::ranges::copy(gst::Location(cameras[i]).local_files(), std::back_inserter(files));
  }
  return files;
}

void CameraWatch::watch(GstElement* stitch, const std::vector<std::string>& cameras) {
  for (std::size_t camera = 0; camera < cameras.size(); ++camera) {
    const gst::Location location(cameras[camera]);
    const std::string name = "sink_" + std::to_string(camera);
    Stream& stream =
        streams_.emplace_back(location.camera_name(camera), location.local_path(),
                              gst::adopt(gst_element_get_static_pad(stitch, name.c_str())));
    gst_pad_add_probe(
        stream.pad.get(), GST_PAD_PROBE_TYPE_BUFFER,
        [](GstPad*, GstPadProbeInfo* info, gpointer data) {
          Stream& seen = *static_cast<Stream*>(data);
          ++seen.frames;
          if (GST_BUFFER_FLAG_IS_SET(info->data, GST_BUFFER_FLAG_CORRUPTED)) ++seen.damaged;
          return GST_PAD_PROBE_OK;
        },
        &stream, nullptr);
  }
}

void CameraWatch::see(GstMessage* message, Console& console) const {
  if (!gst_message_has_name(message, "stitchmask")) return;
  const GstStructure* change = gst_message_get_structure(message);
  int camera = 0;
  guint64 time = 0;
  if (g_strcmp0(gst_structure_get_string(change, "state"), "lost") == 0 &&
      gst_structure_get(change, "camera", G_TYPE_INT, &camera, "running-time", G_TYPE_UINT64, &time,
                        nullptr) &&
      camera < std::ssize(streams_)) {
    console.warn(streams_[camera].name + " has no frame at " + time_text(1e-9 * time) +
                 ", and the others go on");
  }
}

std::vector<std::string> CameraWatch::silent_cameras() const {
  std::vector<std::string> names;
  for (const Stream& stream : streams_) {
    if (stream.frames == 0) names.push_back(stream.name);
  }
  return names;
}

bool CameraWatch::has_unrepeatable_input() const {
  return std::ranges::any_of(streams_, [](const Stream& stream) {
    std::error_code unknown;
    if (!stream.file.empty()) return is_other(stream.file, unknown);
    gint64 length = 0;
    return !gst_pad_peer_query_duration(stream.pad.get(), GST_FORMAT_TIME, &length) || length <= 0;
  });
}

void CameraWatch::warn_of_damage(Console& console) const {
  for (const Stream& stream : streams_) {
    if (stream.damaged == 0) continue;
    console.warn(stream.name + " has " + std::to_string(stream.damaged) + " damaged frame(s)");
  }
}

}  // namespace seamline::stitch
