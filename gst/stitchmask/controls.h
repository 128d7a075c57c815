#pragma once

#include <atomic>
#include <mutex>

#include "gst/stitchmask/stats.h"
#include "gst/stitchmask/view_pads.h"

namespace seamline::gst {

/// A rig, and the properties that it was read from.
struct LoadedRig {
  RigSource source;
  std::shared_ptr<const Rig> rig;      ///< Null while stopped.
  std::shared_ptr<const Rig> as_read;  ///< Before any camera was turned back.
};

/// What stitchmask's streaming thread shares with the application's. It checks each setting when
/// that is set.
class StitchControls {
 public:
  explicit StitchControls(GstElement* element)
      : views(element), stats(element), element_(element) {}

  Locked<RigSource>& wanted_rig() { return wanted_rig_; }
  /// Call from the setters of those properties. While it runs, a path takes the place of any data.
  void note_new_rig(bool is_path);
  /// Call from the element's `notify`.
  void review(GParamSpec* property);

  /// Throws if the rig cannot be read.
  void start();
  void stop();

  /// The last good one that was set. It may not be in force yet.
  [[nodiscard]] LoadedRig accepted_rig() const { return accepted_rig_.get(); }
  /// It changes whenever that may have. It is 0 at the start of a run.
  [[nodiscard]] std::uint64_t rig_version() const { return rig_version_; }
  /// Goes back to `old` with a warning, unless another rig than `bad` has been set since.
  void refuse_rig(const std::shared_ptr<const Rig>& bad, const LoadedRig& old,
                  const std::string& reason);

  /// Accepts one whose cameras are turned back, unless another than `old` has been set since.
  void correct_rig(const std::shared_ptr<const Rig>& old, std::shared_ptr<const Rig> corrected);

  ViewPads views;
  ReviewedSettings<RigProperties> settings;
  Locked<std::shared_ptr<const Rig>> rig;  ///< The one in force; null while stopped.
  /// With its cameras as they point now. It stays when the element stops, to be saved.
  Locked<std::shared_ptr<const Rig>> corrected_rig;
  /// A fault that would stop a recording only gives a warning on air.
  std::atomic<bool> on_air = false;
  std::atomic<bool> flushed = false;
  /// Reported on top of the aggregator's latency, which ends when rendering starts.
  std::atomic<GstClockTime> render_allowance = 0;
  StitchStats stats;

 private:
  void review_rig();
  void check_settings_with(const Rig& rig);

  GstElement* element_;
  std::recursive_mutex rig_mutex_;
  Locked<RigSource> wanted_rig_;
  std::atomic<bool> rig_is_new_ = false;
  Locked<LoadedRig> accepted_rig_;
  std::atomic<std::uint64_t> rig_version_ = 0;
};

}  // namespace seamline::gst
