#include "tools/bench/match_footage.h"

#include <gst/app/gstappsrc.h>
#include <gst/video/video.h>

#include <list>

#include "core/runtime/arguments.h"
#include "core/runtime/atomic_file.h"
#include "tools/follow/match_camera.h"
#include "tools/output/elements.h"
#include "tools/output/video_encoder.h"

namespace seamline::bench {
namespace {

/// One camera on the mast, as an appsrc's source of frames.
struct MatchFeed {
  std::shared_ptr<const match::Match> match;
  match::MatchCamera camera;
  GstVideoInfo info{};
  int frames = 0;

  void push(GstAppSrc* source) {
    if (frames == std::ssize(*match)) {
      gst_app_src_end_of_stream(source);
      return;
    }
    GstBuffer* buffer = gst_buffer_new_allocate(nullptr, info.size, nullptr);
    const ConstFrame frame = camera.render(*match, frames);
    for (int i = 0; i < 3; ++i) {
      const ConstPlane& plane = frame.planes[i];
      for (int y = 0; y < plane.height; ++y)
        gst_buffer_fill(buffer, info.offset[i] + y * info.stride[i], plane.row(y), plane.width);
    }
    buffer->duration = GST_SECOND / match::frame_rate;
    buffer->pts = frames++ * buffer->duration;
    gst_app_src_push_buffer(source, buffer);
  }
};

}  // namespace

std::vector<GstElement*> add_match_sources(GstBin* pipeline, const Rig& rig, double seconds) {
  const auto game =
      std::make_shared<const match::Match>(with_distractions(match::simulated_match(seconds, 3)));
  std::vector<GstElement*> sources(rig.cameras.size());
  for (const Camera& camera : rig.cameras) {
    if (rig.input_count() != std::ssize(rig.cameras) || camera.width % 2 + camera.height % 2 != 0)
      refuse("The simulated match needs an input for each camera, of even sides");
    auto* feed = new MatchFeed{game, {camera, {}}};
    gst_video_info_set_format(&feed->info, GST_VIDEO_FORMAT_I420, camera.width, camera.height);
    feed->info.fps_n = match::frame_rate;
    GstElement* source = sources[camera.input] =
        output::add_described(pipeline, "appsrc format=time");
    gst_app_src_set_caps(GST_APP_SRC(source),
                         gst::adopt(gst_video_info_to_caps(&feed->info)).get());
    GstAppSrcCallbacks callbacks{.need_data = [](GstAppSrc* self, guint, gpointer own) {
      static_cast<MatchFeed*>(own)->push(self);
    }};
    gst_app_src_set_callbacks(GST_APP_SRC(source), &callbacks, feed,
                              [](gpointer own) { delete static_cast<MatchFeed*>(own); });
  }
  return sources;
}

std::vector<std::filesystem::path> film_match(const Rig& rig, double seconds,
                                              const std::filesystem::path& folder) {
  gst_init(nullptr, nullptr);
  const auto pipeline = gst::adopt(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr))));
  GstBin* bin = GST_BIN(pipeline.get());
  const std::vector<GstElement*> sources = add_match_sources(bin, rig, seconds);
  std::vector<std::filesystem::path> names(sources.size());
  std::list<AtomicFile> files;
  for (const Camera& camera : rig.cameras) {
    names[camera.input] = "camera-" + std::to_string(camera.input) + ".mp4";
    const auto encoder = output::make_video_encoder(
        {.codecs = " h264 ", .width = camera.width, .height = camera.height, .live = true});
    gst_bin_add(bin, encoder.get());
    GstElement* sink = output::add_described(bin, "filesink");
    g_object_set(sink, "location", files.emplace_back(folder / names[camera.input]).draft().c_str(),
                 nullptr);
    GstElement* convert = output::add_described(bin, "videoconvert");
    GstElement* muxer = output::add_described(bin, "mp4mux");
    gst_element_link(sources[camera.input], convert);
    gst_element_link_pads_full(convert, "src", encoder.get(), "sink", GST_PAD_LINK_CHECK_NOTHING);
    gst_element_link_pads_full(encoder.get(), "src", muxer, "video_0", GST_PAD_LINK_CHECK_NOTHING);
    gst_element_link(muxer, sink);
  }
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  const auto end =
      gst::adopt(gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline.get()), GST_CLOCK_TIME_NONE,
                                            GstMessageType(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  if (end->type == GST_MESSAGE_ERROR) {
    GError* error = nullptr;
    gst_message_parse_error(end.get(), &error, nullptr);
    refuse(std::string("The match cannot be filmed: ") + gst::adopt(error)->message);
  }
  for (AtomicFile& file : files) file.keep();
  return names;
}

}  // namespace seamline::bench
