#pragma once

#include <gst/base/gstaggregator.h>
#include <mutex>
#include <vector>

#include "gst/stitchmask/view_pad.h"

namespace seamline::gst {

/// Gives an aggregator several source pads.
///
/// GstAggregator knows one, on whose thread it works. That pad is taken out of sight, and all that
/// the base class pushes on it, such as segments, flushes and EOS, is passed to every ViewPad.
class ViewPads {
 public:
  /// For a new element.
  explicit ViewPads(GstElement* element);
  ViewPads(const ViewPads&) = delete;
  ViewPads& operator=(const ViewPads&) = delete;
  ~ViewPads();

  /// The one named `src`.
  [[nodiscard]] ViewPad& first() const { return *first_; }
  /// Null, with a warning, past the limit or for a name that is taken. The element owns it.
  GstPad* request(const char* name);
  /// It does not wait for a peer that blocks.
  void release(GstPad* pad);
  /// True once any has been requested.
  [[nodiscard]] bool may_come_and_go() const { return was_requested_; }

  /// Starts the base class's thread.
  void start();
  /// Stops it. Call join() once all pads are inactive.
  void stop();
  void join();

  /// Has the base class announce its segment, and returns all that a frame must follow.
  StickyEvents events_before_frame();

 private:
  [[nodiscard]] StickyEvents sticky_events() const;
  void pass_on(GstEvent* event);
  void join_idle();

  GstElement* element_;
  Owned<GstPad> hidden_;
  Owned<GstPad> receiver_;  ///< Its peer.
  ViewPad::Reference first_;
  std::atomic<bool> was_requested_ = false;
  std::recursive_mutex mutex_;
  std::vector<ViewPad::Reference> released_;  ///< Whose threads may still be inside a push.
};

}  // namespace seamline::gst
