#include "tools/stitch/pipeline.h"

#include <algorithm>

#include "gst/input/uris.h"
#include "tools/output/elements.h"

namespace seamline::stitch {

Pipeline make_pipeline() {
  return Pipeline(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr))));
}

GstElement* add_source(GstBin* pipeline, const Options& options) {
  if (options.add_cameras) return options.add_cameras(pipeline);
  GstElement* source = output::add_described(pipeline, "stitchsrc");
  g_object_set(source, "audio-camera", options.audio_camera, nullptr);
  gst::set_uris(source, options.cameras);
  return gst::adopt(gst_bin_get_by_name(GST_BIN(source), "stitch")).get();
}

double expected_seconds(GstElement* stitch, const Rig& rig, const Options& options) {
  gint64 length = 0;
  for (const Camera& camera : rig.cameras) {
    const auto pad = gst::adopt(
        gst_element_get_static_pad(stitch, ("sink_" + std::to_string(camera.input)).c_str()));
    gint64 own = 0;
    if (pad && gst_pad_peer_query_duration(pad.get(), GST_FORMAT_TIME, &own) && own > 0) {
      length = std::max(length,
                        own + static_cast<gint64>(1e9 * std::clamp(camera.time_offset, -1e7, 1e7)));
    }
  }
  length -= static_cast<gint64>(1e9 * options.start);
  if (length <= 0) return options.seconds;
  return options.seconds > 0 ? std::min(options.seconds, 1e-9 * length) : 1e-9 * length;
}

}  // namespace seamline::stitch
