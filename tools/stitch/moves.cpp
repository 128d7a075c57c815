#include "tools/stitch/moves.h"

#include <atomic>
#include <memory>
#include <utility>

#include "gst/input/wiring.h"
#include "tools/stitch/control.h"

namespace seamline::stitch {
namespace {

struct PathInTime {
  CameraPath path;
  std::atomic<GstClockTime> origin = GST_CLOCK_TIME_NONE;  ///< The first frame's stream time.
};

}  // namespace

void follow_path(GstObject* view, GstPad* pad, CameraPath path) {
  const auto moves = std::make_shared<PathInTime>(std::move(path));
  for (const auto& [name, angle] : {std::pair("yaw", &Look::yaw),
                                    {"pitch", &Look::pitch},
                                    {"roll", &Look::roll},
                                    {"fov", &Look::fov}}) {
    control_property(view, name, [moves, member = angle](GstClockTime time) {
      const GstClockTime elapsed = time - std::min(moves->origin.load(), time);
      return moves->path.at(static_cast<double>(elapsed) / GST_SECOND).*member;
    });
  }
  gst::add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, [moves](GstPad* own, GstPadProbeInfo* info) {
    const GstSegment segment = gst::time_segment_at(own);
    moves->origin =
        gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, GST_BUFFER_PTS(info->data));
    return GST_PAD_PROBE_REMOVE;
  });
}

void PathWriter::add(GstBuffer* frame, GstClockTime time) {
  GstCustomMeta* meta = gst_buffer_get_custom_meta(frame, "SeamlineViewMeta");
  const std::scoped_lock lock(mutex_);
  if (meta == nullptr || closed_ || !failure_.empty()) return;
  Look look;
  gst_structure_get(gst_custom_meta_get_structure(meta), "yaw", G_TYPE_DOUBLE, &look.yaw, "pitch",
                    G_TYPE_DOUBLE, &look.pitch, "roll", G_TYPE_DOUBLE, &look.roll, "fov",
                    G_TYPE_DOUBLE, &look.fov, nullptr);
  try {
    const std::string row = CameraPath::row_of(static_cast<double>(time) / GST_SECOND, look);
    file_.write(file_.size(), file_.size() == 0 ? CameraPath::header + row : row);
  } catch (const std::exception& error) {
    failure_ = error.what();
  }
}

std::string PathWriter::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

std::string PathWriter::close(bool whole) {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  if (file_.size() == 0) return {};
  if (!whole) return file_.keep_part(file_.size());
  file_.keep();
  return file_.name();
}

}  // namespace seamline::stitch
