// A sink pad of stitchmask: one of the rig's inputs.
#pragma once

#include <gst/video/gstvideoaggregator.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "gst/base/frame_selector.h"
#include "gst/base/output_timeline.h"
#include "gst/gobject/element_type.h"
#include "gst/gobject/properties.h"
#include "seamline/rig.h"

namespace seamline::gst {

class CameraPad {
 public:
  using Instance = GstVideoAggregatorPad;
  using Class = GstVideoAggregatorPadClass;
  using Type = ElementType<CameraPad>;

  /// Keeps the pad alive.
  struct Reference {
    Owned<GstPad> pad;
    CameraPad& operator*() const { return Type::of(pad.get()); }
    CameraPad* operator->() const { return &Type::of(pad.get()); }
  };

  static GType type();
  /// An element's pads, in the order of their inputs.
  static std::vector<Reference> all_of(GstElement* element);
  /// Runs `seek`, whose event reaches each camera moved by its time offset.
  static bool with_moved_seeks(GstElement* element, const std::function<bool()>& seek);

  static void class_init(Class* klass);
  explicit CameraPad(Instance* instance);

  /// The number in the pad's name.
  [[nodiscard]] int input() const;
  /// The pad's own and the rig's, in nanoseconds, less what the last seek has made up for.
  [[nodiscard]] std::int64_t time_offset(const Rig& rig) const;

  /// Makes an offset that the rig counts in frames known before the pad has caps.
  void expect_rate(int frames, int seconds);
  void set_format(const GstVideoInfo& info);
  [[nodiscard]] std::optional<GstVideoInfo> format() const;
  /// Back to how the pad was before it had caps.
  void reset();

  /// Each throws, unless the rig has this input, or takes such frames on it.
  void check_against(const Rig& rig) const;
  void check_against(const Rig& rig, const GstVideoInfo& frames) const;

  [[nodiscard]] FrameRequest request(const OutputFrameTime& slot, const Rig& rig,
                                     GstClockTime timeout, bool live) const;
  /// As FrameSelector's, with the pad's properties applied.
  bool catch_up(const FrameRequest& request);
  SelectedFrame pick(FrameRequest request);
  [[nodiscard]] Owned<GstSample> sample() const;

 private:
  struct Settings {
    std::int64_t time_offset = 0;
    bool enabled = true;
  };

  GstEvent* moved_seek(GstEvent* event);

  GstAggregatorPad* pad_;
  Locked<Settings> settings_;
  std::atomic<double> frame_seconds_ = 0;             ///< 0 while the rate is unknown.
  mutable std::atomic<std::int64_t> rig_offset_ = 0;  ///< As last worked out.
  /// How much earlier than the output a seek has taken the camera, from the flush that it brings.
  std::atomic<std::int64_t> seek_lead_ = 0;
  std::atomic<std::int64_t> next_seek_lead_ = 0;
  /// A flush comes on the camera's thread. Recursive, for handlers of `buffer-consumed`.
  mutable std::recursive_mutex mutex_;
  FrameSelector selector_;
};

}  // namespace seamline::gst
