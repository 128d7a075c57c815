#include "gst/stitchmask/view_follower.h"

namespace seamline::gst {
namespace {

constexpr const char* play_meta_name = "SeamlinePlayMeta";

}  // namespace

Look ViewFollower::look_for(double seconds, const ViewProperties& settings, SteeredAngles steered,
                            const ViewRenderer& renderer, const RigAnalysis& analysis) {
  // A seek starts the running time again.
  if (seconds < std::exchange(seconds_, seconds)) director_ = {};
  play_ = analysis.play()->play();
  const bool is_rebuilt = !bounds_;
  if (is_rebuilt) {
    bounds_.emplace(renderer.plan()->coverage, renderer.output(), renderer.size(), play_.middle);
    // Another projection may not reach the last one's field of view.
    if (look_ && !from_) from_ = look_->fov > play::ViewBounds::widest ? look_ : std::nullopt;
    if (from_) from_->fov = std::min(from_->fov, play::ViewBounds::widest);
  }
  if (analysis.live_cameras().any()) bounds_->set_live(analysis.live_cameras());
  if (const auto from = std::exchange(from_, std::nullopt)) director_.hold(*from, seconds);
  if (look_ && steered.any()) {
    // The angles that were not set stay where the director had them.
    Look wanted = is_rebuilt ? director_.look() : renderer.drawn_look();
    for (std::size_t i = 0; i < look_properties.size(); ++i) {
      if (steered[i]) wanted.*look_properties[i].second = settings.*look_properties[i].second;
    }
    if (wanted.fov == 0) wanted.fov = renderer.output().fov;
    director_.hold(wanted, seconds + settings.follow_resume);
  } else if (look_ && director_.is_held(seconds) && !is_rebuilt) {
    // It goes back from where it really is, which is not in the black.
    director_.rest_at(renderer.drawn_look());
  }
  look_ = director_.direct(play_, seconds, {settings.follow_tightness, settings.follow_liveliness},
                           *bounds_);
  return *look_;
}

void ViewFollower::label(GstBuffer* frame) const {
  GstStructure* fields =
      gst_custom_meta_get_structure(gst_buffer_add_custom_meta(frame, play_meta_name));
  play::Play play = play_;
  play.seconds = play.seconds > 0 ? std::min(play.seconds - seconds_, 0.0) : 0;
  for_each_number(play, [&](const char* name, double value) {
    gst_structure_set(fields, name, G_TYPE_DOUBLE, value, nullptr);
  });
}

void register_play_meta() {
  std::array<const gchar*, 1> tags{};
  gst_meta_register_custom(play_meta_name, tags.data(), nullptr, nullptr, nullptr);
}

void add_detections(play::PlayFinder& finder, int input, GstBuffer* frame,
                    const GstVideoInfo& info) {
  static const GQuark person = g_quark_from_static_string("person");
  static const GQuark ball = g_quark_from_static_string("sports ball");
  gpointer state = nullptr;
  while (const GstMeta* meta = gst_buffer_iterate_meta_filtered(
             frame, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    const auto& region = *reinterpret_cast<const GstVideoRegionOfInterestMeta*>(meta);
    if (region.roi_type != person && region.roi_type != ball) continue;
    const auto across = [&](double x) { return std::min(x / info.width, 1.0); };
    const auto down = [&](double y) { return std::min(y / info.height, 1.0); };
    const Box box{across(region.x), down(region.y), across(1.0 * region.x + region.w),
                  down(1.0 * region.y + region.h)};
    if (box.left < box.right && box.top < box.bottom)
      finder.add_detection({input, box, region.roi_type == ball});
  }
}

}  // namespace seamline::gst
