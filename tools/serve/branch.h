// What follows one pad of the running stitchsrc, up to the coded frames.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <string>
#include <vector>

#include "gst/gobject/owned.h"

namespace seamline::serve {

/// A bin that may come and go on air. Its failure never flows back to the stitcher.
class Branch {
 public:
  struct Handlers {
    std::function<void(GstSample*)> sample;  ///< On a streaming thread.
    /// On the main loop, with the first error's text.
    std::function<void(const std::string&)> failed;
  };

  /// Links the elements in a row, and ends them with an appsink that takes these caps.
  Branch(GstPad* pad, const std::vector<gst::Owned<GstElement>>& elements, const char* caps,
         Handlers handlers);
  Branch(const Branch&) = delete;
  Branch& operator=(const Branch&) = delete;
  ~Branch();

  /// Gives an error from inside a branch to its handler. False for any other message.
  static bool take_error(GstMessage* message);

 private:
  GstPad* pad_;
  gst::Owned<GstElement> bin_;
};

/// The text of an error or a warning.
std::string text_in(GstMessage* message);

}  // namespace seamline::serve
