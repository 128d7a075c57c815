#pragma once

#include <future>
#include <optional>

#include "gst/base/output_timeline.h"
#include "gst/stitchmask/stitcher_builder.h"
#include "gst/stitchmask/view_pad.h"

namespace seamline::gst {

/// One view while the element runs: its caps, its pool and the times of its frames. Use it on the
/// element's thread.
class ViewStream {
 public:
  /// `number` names it to the builder.
  ViewStream(Accelerator& accelerator, ViewPad::Reference pad, int number);
  ViewStream(const ViewStream&) = delete;
  ViewStream& operator=(const ViewStream&) = delete;
  ~ViewStream();

  [[nodiscard]] ViewPad& pad() const { return *pad_; }
  [[nodiscard]] int number() const { return number_; }
  /// False if it is not linked, or downstream has had enough.
  [[nodiscard]] bool is_wanted() const;

  /// Takes the settings that have been accepted. True if there are new ones.
  bool follow_settings();
  [[nodiscard]] const ViewProperties& settings() const { return settings_; }
  /// What it needs built, once its size is known or has been guessed.
  [[nodiscard]] std::optional<ViewConfig> config() const;
  void guess_size(const Rig& rig);

  /// Starts to choose caps and a pool on the pad's thread, if that is due.
  void negotiate(const std::shared_ptr<const Rig>& rig);
  /// Adopts what that has found, if it is done. Throws what it threw.
  void finish_negotiation(const OutputTimeline& timeline);
  [[nodiscard]] bool is_negotiated() const { return format_.caps != nullptr; }
  [[nodiscard]] const GstVideoInfo& info() const { return format_.info; }
  [[nodiscard]] const FrameGrid& grid() const { return grid_; }

  /// It must stay alive until another is set. May be null.
  void set_built(BuiltView* built);
  [[nodiscard]] BuiltView* built() const { return built_; }
  /// True if what is built fits the caps.
  [[nodiscard]] bool can_draw() const;

  /// Steers the view for this frame. Throws if it cannot look so, unless `on_air`.
  void steer(const OutputFrameTime& time, const RigAnalysis& analysis, bool on_air);
  /// Null while flushing or, without `wait`, if downstream holds all of its pool.
  [[nodiscard]] Owned<GstBuffer> new_frame(const OutputFrameTime& time, bool wait) const;
  /// Adds the metas, once the frame's drawing has been queued.
  void label(GstBuffer* frame, const RigMotion& motion) const;
  /// Hands a frame that has been drawn to the pad's thread.
  void send(Owned<GstBuffer> frame, const OutputFrameTime& time, const StickyEvents& events);

 private:
  struct Format {
    Owned<GstCaps> caps;
    GstVideoInfo info{};
    Owned<GstBufferPool> pool;
  };

  static Format choose_format(const Accelerator& accelerator, ViewPad& pad, const Rig& rig,
                              const Framing& framing, bool rgba);
  [[nodiscard]] bool needs_rgba() const;

  Accelerator& accelerator_;
  ViewPad::Reference pad_;
  int number_;
  ViewProperties settings_;
  std::uint64_t settings_version_ = 0;
  std::optional<Size> size_;
  Format format_;
  std::future<Format> negotiation_;
  bool must_negotiate_ = true;
  bool has_failed_ = false;  ///< To negotiate, and nothing has changed since.
  FrameGrid grid_;
  BuiltView* built_ = nullptr;
  std::optional<ViewFollower> follower_;
  std::optional<Look> sent_look_;
  double fov_ = 0;  ///< The last one that the renderer took.
};

/// Registers the meta that says where each frame looks.
void register_view_meta();

}  // namespace seamline::gst
