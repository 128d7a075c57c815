#pragma once

#include <gst/gst.h>

#include <vector>

#include "gst/gobject/owned.h"

namespace seamline::gst {

/// A place in a stream whose elements are chosen, and replaced, on the stream's own thread. A
/// derived class takes all that comes in, and passes it to the elements.
class Stage {
 public:
  Stage(GstBin* parent, const char* name);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  /// The parent must have stopped.
  virtual ~Stage() = default;

  [[nodiscard]] GstElement* element() const { return bin_; }
  [[nodiscard]] GstPad* input() const { return input_; }
  [[nodiscard]] GstPad* output() const { return output_; }

 protected:
  virtual GstFlowReturn take_buffer(Owned<GstBuffer> buffer) = 0;
  /// Any but EOS.
  virtual bool take_event(Owned<GstEvent> event) = 0;
  /// Has the elements give up all that they hold. EOS follows, unless the elements are replaced.
  virtual void finish() { drain(); }
  /// What it can take, for a query.
  [[nodiscard]] virtual Owned<GstCaps> acceptable() const { return adopt(gst_caps_new_any()); }
  /// True if the error of one of the elements has been dealt with.
  virtual bool take_error(GstMessage* /*error*/) { return false; }

  /// Replaces the elements with these, in a chain. False if one of them does not start.
  bool fill(std::vector<Owned<GstElement>> elements);
  /// Gives new elements the events in force, with these caps.
  void begin(GstCaps* caps);
  void drain();
  GstFlowReturn pass(Owned<GstBuffer> buffer);
  bool pass(Owned<GstEvent> event);

 private:
  gboolean answer(GstQuery* query);

  GstElement* bin_;
  GstPad* input_;
  GstPad* output_;
  std::vector<Owned<GstElement>> elements_;
};

/// A chain for Stage::fill() that changes nothing.
std::vector<Owned<GstElement>> pass_through();

}  // namespace seamline::gst
