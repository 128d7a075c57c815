#pragma once

#include <gst/video/video.h>

#include <bitset>
#include <optional>

#include "core/stitch/play/director.h"
#include "core/stitch/view/view_renderer.h"
#include "gst/stitchmask/settings.h"

namespace seamline::gst {

/// Which of yaw, pitch, roll and fov someone has set.
using SteeredAngles = std::bitset<4>;
using LookProperty = std::pair<std::string_view, double Look::*>;
inline constexpr std::array<LookProperty, 4> look_properties{
    {{"yaw", &Look::yaw}, {"pitch", &Look::pitch}, {"roll", &Look::roll}, {"fov", &Look::fov}}};

/// A view with `follow=play`: the director steers it, but for while an operator does.
class ViewFollower {
 public:
  /// With a look, it eases away from there. Without, it opens on the whole field.
  explicit ViewFollower(const std::optional<Look>& from) : from_(from) {}

  /// Call when the view has another renderer.
  void forget_renderer() { bounds_.reset(); }
  /// The analysis must be following the play.
  Look look_for(double seconds, const ViewProperties& settings, SteeredAngles steered,
                const ViewRenderer& renderer, const RigAnalysis& analysis);
  /// Gives a frame the play that its look was chosen by.
  void label(GstBuffer* frame) const;

 private:
  std::optional<Look> from_;
  play::Director director_;
  std::optional<play::ViewBounds> bounds_;
  std::optional<Look> look_;
  play::Play play_;
  double seconds_ = 0;
};

void register_play_meta();
/// Passes on the people and balls of a buffer's GstVideoRegionOfInterestMetas.
void add_detections(play::PlayFinder& finder, int input, GstBuffer* frame,
                    const GstVideoInfo& info);

}  // namespace seamline::gst
