#pragma once

#include <gst/video/gstvideoaggregator.h>

#include <array>
#include <mutex>

#include "gst/gobject/owned.h"

namespace seamline::gst {

/// The two inputs of an aggregator that always has both, and cannot work with one.
///
/// The aggregator would wait for ever for an input that nothing is linked to. This makes that an
/// error.
class InputPair {
 public:
  /// Call from class_init.
  static void add_templates(GstElementClass* klass, const char* first, const char* second,
                            GstCaps* caps);

  /// Adds the pads of those templates to a new element.
  InputPair(GstElement* element, const char* first, const char* second);
  InputPair(const InputPair&) = delete;
  InputPair& operator=(const InputPair&) = delete;
  ~InputPair() { stop(); }

  /// Call from the element's start() and stop(). In between, an input that stays unlinked posts an
  /// error: soon, or after a few seconds in a pipeline whose pads appear as it runs.
  /// With `second_is_optional`, the second is not missed before the first has caps.
  void start(bool second_is_optional = false);
  void stop();

  /// For the rest of this run the second input counts as ended, and may stay unlinked.
  void do_without_second();

  [[nodiscard]] GstVideoAggregatorPad* first() const { return pads_[0]; }
  [[nodiscard]] GstVideoAggregatorPad* second() const { return pads_[1]; }

 private:
  GstElement* element_;
  std::array<GstVideoAggregatorPad*, 2> pads_{};
  std::mutex mutex_;
  Owned<GstPad> stand_in_;  ///< The second's peer, while it is done without.
  gulong flush_probe_ = 0;
  GstClockID watch_ = nullptr;
};

/// Throws, naming both pads, if both have caps and their sizes differ.
void check_same_size(const GstVideoAggregatorPad* one, const GstVideoAggregatorPad* other);

}  // namespace seamline::gst
