// What the user sets on stitchmask and its views. A property is a member here, and a row of a
// table.
#pragma once

#include <string>

#include "core/rig/rig_rules.h"
#include "gst/gobject/owned.h"
#include "gst/gobject/properties.h"
#include "kernels/geometry/projection.h"
#include "seamline/stitcher.h"

namespace seamline::gst {

struct RigSource {
  std::string path;
  std::string data;
};

enum class Recalibrate { off, warn, automatic };

/// Those that all views share. `interpolation` and `view` are not used.
struct RigProperties : StitchSettings {
  [[nodiscard]] Steadying steadying() const {
    return {stabilize,
            horizon_lock,
            {pose_yaw, pose_pitch, pose_roll},
            recalibrate != Recalibrate::off};
  }

  std::uint64_t camera_timeout = GST_SECOND / 2;
  Stabilize stabilize = Stabilize::off;
  bool horizon_lock = false;
  double pose_yaw = 0;
  double pose_pitch = 0;
  double pose_roll = 0;
  Recalibrate recalibrate = Recalibrate::warn;
};

/// 0 is the rig's, and the rest are kernels::projection_kinds.
enum class ProjectionChoice { rig };

enum class Follow { off, play };

struct ViewProperties : Look {
  [[nodiscard]] Framing framing() const;

  ProjectionChoice projection = ProjectionChoice::rig;
  double span = 0;
  Cropping crop = Cropping::none;
  Interpolation interpolation = Interpolation::standard;
  View view = View::panorama;
  bool keep_inside = false;
  bool navigation = true;
  Follow follow = Follow::off;
  double follow_tightness = 0.5;
  double follow_liveliness = 0.5;
  double follow_resume = 3;
};

inline constexpr const char* best_choice = "The best picture that the back end can deliver live";

inline GType projection_type() {
  std::vector<GEnumValue> values{{0, "The rig file's", "rig"}};
  for (const kernels::ProjectionKind& kind : kernels::projection_kinds) {
    values.push_back({static_cast<int>(values.size()), kind.description, kind.name});
  }
  return register_enum("GstStitchMaskProjection", values);
}

inline Framing ViewProperties::framing() const {
  return {projection == ProjectionChoice::rig
              ? "rig"
              : kernels::projection_kinds.at(static_cast<int>(projection) - 1).name,
          crop, *this, span};
}

inline void add_properties(PropertyTable<RigSource> path, PropertyTable<RigSource> data) {
  path.add({"rig", "Rig",
            "The rig file: Seamline's .json, Hugin, PTGui, VideoStitch, Kalibr, OpenCV or ROS"},
           &RigSource::path, Mutable::while_playing);
  data.add({"rig-data", "Rig data", "The text of a rig file, used in place of 'rig'"},
           &RigSource::data, Mutable::while_playing);
}

inline void add_properties(PropertyTable<ViewProperties> table) {
  using Settings = ViewProperties;
  table.add({"projection", "Projection", "How the sphere of directions is laid flat in the output"},
            &Settings::projection, projection_type(), Mutable::while_playing);
  const auto add_angle = [&](PropertyText text, double Settings::* angle) {
    table.add(text, angle, -G_MAXDOUBLE, G_MAXDOUBLE, Mutable::by_controller);
  };
  add_angle({"yaw", "Yaw", "Degrees by which the view turns to the right"}, &Settings::yaw);
  add_angle({"pitch", "Pitch", "Degrees by which the view then turns upwards"}, &Settings::pitch);
  add_angle({"roll", "Roll", "Degrees by which the view then turns clockwise, as a camera would"},
            &Settings::roll);
  table.add<double>({"fov", "Field of view",
                     "Degrees from the left edge to the right, before any crop (0: the rig's, or "
                     "the projection's usual one)"},
                    &Settings::fov, 0, 360, Mutable::by_controller);
  table.add<double>(
      {"span", "Span",
       "Metres from the left edge of a top-down view to the right, before any crop (0: the rig's)"},
      &Settings::span, 0, most_span, Mutable::by_controller);
  table.add({"crop", "Crop", "What part of the panorama is kept"}, &Settings::crop,
            enum_type<Cropping>(
                "GstStitchMaskCrop",
                {{Cropping::none, "none", "All of it, with black where no camera sees"},
                 {Cropping::rig, "rig", "The rig file's crop, if it has one"},
                 {Cropping::automatic, "auto", "The largest rectangle that the cameras cover"}}),
            Mutable::while_playing);
  table.add({"navigation", "Navigation",
             "Whether dragging in the video sink's window turns the view, and the wheel zooms it"},
            &Settings::navigation, Mutable::while_playing);
  table.add({"keep-inside", "Keep inside", "Move and narrow the view so that it shows no black"},
            &Settings::keep_inside, Mutable::while_playing);
  table.add({"follow", "Follow", "What steers the view, when nobody else does"}, &Settings::follow,
            enum_type<Follow>("GstStitchMaskFollow",
                              {{Follow::off, "off", "Nothing"},
                               {Follow::play, "play", "The ball and the players"}}),
            Mutable::while_playing);
  table.add<double>({"follow-tightness", "Follow tightness", "How closely the play is framed"},
                    &Settings::follow_tightness, 0, 1, Mutable::while_playing);
  table.add<double>(
      {"follow-liveliness", "Follow liveliness", "How quickly the view goes after the play"},
      &Settings::follow_liveliness, 0, 1, Mutable::while_playing);
  table.add<double>({"follow-resume", "Follow resume",
                     "Seconds after an operator's last move at which the view follows again"},
                    &Settings::follow_resume, 0, 1e6, Mutable::while_playing);
  table.add<Interpolation>(
      {"interpolation", "Interpolation", "How the cameras are read between their pixels"},
      &Settings::interpolation,
      enum_type<Interpolation>("GstStitchMaskInterpolation",
                               {{Interpolation::standard, "default", best_choice},
                                {Interpolation::bilinear, "bilinear", "Faster"},
                                {Interpolation::bicubic, "bicubic", "Sharper"}}),
      Mutable::while_playing);
  table.add<View>({"view", "View", "What the output shows"}, &Settings::view,
                  enum_type<View>("GstStitchMaskView",
                                  {{View::panorama, "panorama", "The stitched picture"},
                                   {View::mask, "mask",
                                    "RGBA words with bit i + 1 set where camera i sees the pixel"},
                                   {View::coverage, "coverage", "Each camera in a hue of its own"},
                                   {View::seams, "seams", "The panorama, with a line on each seam"},
                                   {View::difference, "difference",
                                    "Black, but for where the cameras disagree near a seam"}}),
                  Mutable::while_playing);
}

inline void add_properties(PropertyTable<RigProperties> table) {
  using Settings = RigProperties;
  table.add<Blend>(
      {"blend", "Blend", "How cameras are joined where they overlap"}, &Settings::blend,
      enum_type<Blend>(
          "GstStitchMaskBlend",
          {{Blend::standard, "default", best_choice},
           {Blend::none, "none", "A hard cut at the seam"},
           {Blend::feather, "feather", "A fade across the seam"},
           {Blend::multiband, "multiband", "Coarse detail fades widely, and fine detail briefly"}}),
      Mutable::while_playing);
  table.add<double>({"blend-width", "Blend width",
                     "Degrees to feather over, or to blend the widest band over (0: choose)"},
                    &Settings::blend_width, 0, 180, Mutable::while_playing);
  table.add<int>(
      {"bands", "Bands", "Pyramid levels for blend=multiband; each doubles its width (0: choose)"},
      &Settings::bands, 0, max_bands, Mutable::while_playing);
  table.add<Exposure>(
      {"exposure", "Exposure", "How brightness, colour and vignetting are corrected"},
      &Settings::exposure,
      enum_type<Exposure>(
          "GstStitchMaskExposure",
          {{Exposure::standard, "default", best_choice},
           {Exposure::off, "off", "Not at all"},
           {Exposure::rig, "rig", "By the rig file's values"},
           {Exposure::automatic, "auto", "By what the overlaps show, in every frame"},
           {Exposure::hold, "hold", "By the gains found so far"}}),
      Mutable::while_playing);
  table.add<int>({"exposure-reference", "Exposure reference",
                  "The camera that the others match (-1: their mean)"},
                 &Settings::exposure_reference, -1, max_cameras - 1, Mutable::while_playing);
  table.add<Seam>(
      {"seam", "Seam", "Where one camera gives way to the next"}, &Settings::seam,
      enum_type<Seam>("GstStitchMaskSeam",
                      {{Seam::standard, "default", best_choice},
                       {Seam::fixed, "fixed", "In the middle of the overlap"},
                       {Seam::adaptive, "adaptive", "Around whatever the cameras disagree on"}}),
      Mutable::while_playing);
  table.add<Parallax>(
      {"parallax", "Parallax", "Whether near things are brought into line at the seams"},
      &Settings::parallax,
      enum_type<Parallax>(
          "GstStitchMaskParallax",
          {{Parallax::standard, "default", best_choice},
           {Parallax::off, "off", "Everything is taken to be far away"},
           {Parallax::automatic, "auto", "The overlaps are matched, and warped to meet"}}),
      Mutable::while_playing);
  table.add<std::uint64_t>(
      {"camera-timeout", "Camera timeout", "Nanoseconds that a silent camera's last frame is held"},
      &Settings::camera_timeout, 0, G_MAXUINT64, Mutable::while_playing);
  table.add({"stabilize", "Stabilize", "How the views make up for the rig's own rotation"},
            &Settings::stabilize,
            enum_type<Stabilize>(
                "GstStitchMaskStabilize",
                {{Stabilize::off, "off", "They turn with the rig"},
                 {Stabilize::smooth, "smooth", "They follow deliberate turns, without the shake"},
                 {Stabilize::lock, "lock", "They hold still on the scene"}}),
            Mutable::while_playing);
  table.add({"horizon-lock", "Horizon lock", "Keep the horizon as the rig had it at the start"},
            &Settings::horizon_lock, Mutable::while_playing);
  const auto add_pose = [&](PropertyText text, double Settings::* angle) {
    table.add(text, angle, -1e9, 1e9, Mutable::by_controller);
  };
  add_pose({"pose-yaw", "Pose yaw",
            "Degrees to the right that a sensor says the rig has turned, which the views undo"},
           &Settings::pose_yaw);
  add_pose({"pose-pitch", "Pose pitch", "Degrees that it has then turned upwards"},
           &Settings::pose_pitch);
  add_pose({"pose-roll", "Pose roll", "Degrees that it has then turned clockwise"},
           &Settings::pose_roll);
  table.add(
      {"recalibrate", "Recalibrate", "What is done about a camera that is knocked"},
      &Settings::recalibrate,
      enum_type<Recalibrate>("GstStitchMaskRecalibrate",
                             {{Recalibrate::off, "off", "Nothing"},
                              {Recalibrate::warn, "warn", "A message says which, and by how much"},
                              {Recalibrate::automatic, "auto", "Its picture is turned back too"}}),
      Mutable::while_playing);
}

/// The values of the element's own properties, but for the rig. Enums are given as their nicks.
Owned<GstStructure> stitch_properties_of(GstElement* element);

/// Puts what was chosen in place of each `default` and 0 there.
void note_choices(GstElement* element, const StitchSettings& in_force, GstStructure* properties);

}  // namespace seamline::gst
