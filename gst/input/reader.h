// The way in, for a program that asks for frames or sound when it wants them.
#pragma once

#include <gst/gst.h>

#include <mutex>
#include <optional>
#include <string>

#include "gst/input/media_input.h"
#include "gst/input/orientation_tags.h"

namespace seamline::gst {

/// A pipeline of its own around a MediaInput, which decodes in software. Errors are thrown.
class Reader {
 public:
  /// Starts to open it, and returns at once. `caps` are those of raw video or of raw sound, and
  /// errors start with `name`.
  Reader(const Location& location, std::string name, const GstCaps* caps);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  [[nodiscard]] bool is_live() const { return live_; }
  /// Waits for the first sample, and leaves it to be taken.
  Owned<GstSample> peek();
  /// Null at the end. Of video it is the newest frame: those that were not taken in time are gone.
  Owned<GstSample> next();
  /// The sample at that time; null past the end.
  Owned<GstSample> seek(GstClockTime time, GstSeekFlags flags);

  /// These two are known after peek(). The duration is 0 unless seek() works.
  [[nodiscard]] GstClockTime duration() const;
  /// The flip that puts the frames upright.
  [[nodiscard]] Flip orientation() const;

  [[noreturn]] void fail(const std::string& reason) const;

 private:
  Owned<GstSample> pull(bool paused);

  std::string name_;
  bool live_;
  Owned<GstElement> pipeline_;
  GstElement* sink_ = nullptr;
  mutable std::mutex mutex_;
  std::string failure_;
  OrientationTags tags_;
  std::optional<MediaInput> input_;
};

}  // namespace seamline::gst
