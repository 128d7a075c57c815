#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/stitch/view/band_maps.h"
#include "core/stitch/view/keep_inside.h"
#include "core/stitch/view/view_sources.h"

namespace seamline {

class ViewRenderer;

struct ViewTarget {
  ViewRenderer* view;
  Frame output;
};

/// Draws views of one set of frames, and has the analysis learn from those if they have a time. The
/// views must be made for the analysis's plan. With CUDA it only queues the work. `drawn` is called
/// once the stream holds all of the views' work, before what only later frames need.
void draw_views(RigAnalysis& analysis, Inputs inputs, std::optional<double> seconds,
                std::span<const ViewTarget> targets, Stream stream,
                const std::function<void()>& drawn = {});

/// After draw_views(), between a live pipeline's frames: does what the next frame needs that does
/// not depend on its pictures, so that it leaves sooner. No pixel changes by it.
void prepare_next_frame(RigAnalysis& analysis, std::span<const ViewTarget> targets, Stream stream);

/// A projection, a look and a size, drawn straight from the cameras. It owns its tiles and its band
/// maps, and only reads the analysis.
class ViewRenderer {
 public:
  /// `output` is cropped_output() of the framing, as it was when the crop was chosen.
  ViewRenderer(std::shared_ptr<const StitchPlan> plan, const ViewSettings& settings, Output output,
               Stream stream);

  /// From the next frame on. Throws, and keeps the old look, if the projection cannot have it.
  void steer(const Look& look, bool keep_inside);
  /// As Framing::span, from the next frame on.
  void set_span(double span);

  // These four never change, so any thread may call them.
  [[nodiscard]] const std::shared_ptr<const StitchPlan>& plan() const { return plan_; }
  [[nodiscard]] const Output& output() const { return output_; }
  [[nodiscard]] Size size() const { return size_; }
  [[nodiscard]] View view() const { return view_; }

  /// Where the last frame looked, in the steady frame. Its field of view is never 0.
  [[nodiscard]] Look drawn_look() const;
  /// The metres across a top-down view, before any crop. 0 for any other.
  [[nodiscard]] double span() const { return is_map_ ? spanned_output_.span : 0; }
  /// The analysis's, with this view's own choices and the blend's width and bands as it looks now.
  [[nodiscard]] StitchSettings settings_in_force(const StitchSettings& analysis) const;

 private:
  friend void draw_views(RigAnalysis& analysis, Inputs inputs, std::optional<double> seconds,
                         std::span<const ViewTarget> targets, Stream stream,
                         const std::function<void()>& drawn);
  friend void prepare_next_frame(RigAnalysis& analysis, std::span<const ViewTarget> targets,
                                 Stream stream);

  static void make_shared_inputs(RigAnalysis& analysis, std::span<const ViewTarget> targets,
                                 Stream stream);
  static void draw_group(RigAnalysis& analysis, std::span<const ViewTarget> group, Stream stream);

  [[nodiscard]] ViewBlend blend_for(const StitchSettings& analysis) const;
  void check_output(const Frame& output) const;
  void turn(const RigAnalysis& analysis, const CameraSet& live, Stream stream);
  void add_shown_directions(std::optional<kernels::ShownDirections>& shown) const;
  [[nodiscard]] CameraPyramid::Detail detail() const;
  bool choose_levels(const CameraPyramid& pyramid);
  void cull(RigAnalysis& analysis, Stream stream);
  void draw(RigAnalysis& analysis, const BandMaps& bands, const Frame& output, Stream stream);

  std::shared_ptr<const StitchPlan> plan_;
  Output output_;
  Output spanned_output_;  ///< The same, with the span in force.
  bool is_map_;
  Size size_;
  View view_;
  Interpolation interpolation_;
  Look look_;
  bool keep_inside_;
  InsideKeeper keeper_;

  kernels::Panorama panorama_;
  Look drawn_look_;
  Look tiled_look_;  ///< The same, from the rig.
  bool is_tiled_ = true;
  bool has_moved_ = false;  ///< In the last frame.
  TileRenderer tiles_;
  ViewScales scales_;
  BandMaps band_maps_;
  /// The version of the seams, the blend and the sources that the tiles are culled for.
  std::optional<std::tuple<std::uint64_t, float, double, kernels::SourceLadder>> culled_for_;
  ViewBlend blend_;  ///< This frame's, as are the sources.
  ViewSources chosen_;
  WarpSources sources_{};
  SideStream side_;  ///< Last, as its work uses the rest.
};

}  // namespace seamline
