// A GStreamer pipeline as the benchmark drives it.
#pragma once

#include <gst/gst.h>

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "gst/gobject/owned.h"

namespace seamline::bench {

using Clip = std::vector<gst::Owned<GstSample>>;

/// Any error on its bus is thrown by the call that notices it.
class RunningPipeline {
 public:
  /// Gives the rig's text and `backend=cuda` to each element that takes them. With `beside`, it
  /// uses that pipeline's CUDA context.
  RunningPipeline(const std::string& description, const std::string& rig,
                  const RunningPipeline* beside = nullptr);
  RunningPipeline(const RunningPipeline&) = delete;
  RunningPipeline& operator=(const RunningPipeline&) = delete;
  ~RunningPipeline();

  /// Not a new reference.
  [[nodiscard]] GstElement* element(const std::string& name) const;
  [[nodiscard]] gst::Owned<GstPad> pad(const std::string& element, const std::string& name) const;
  /// Calls `see` for each buffer that passes a pad, on the pad's thread.
  void watch(const std::string& element, const std::string& pad,
             std::function<void(GstBuffer*)> see);

  void play();
  /// Hands frame n of a 60 fps stream to an appsrc. With no `frame`, a gap stands in for it.
  void push(const std::string& appsrc, GstSample* frame, int n) const;
  /// Ends the appsrcs' streams, and waits for the pipeline's.
  void finish() const;
  /// All that an appsink gives.
  [[nodiscard]] Clip pull_all(const std::string& appsink) const;
  /// A number from the `stats` of the stitchmask named `s`.
  [[nodiscard]] double stat(const char* name) const;

  void throw_any_error() const;

 private:
  gst::Owned<GstElement> pipeline_;
  std::deque<std::function<void(GstBuffer*)>> watchers_;
};

}  // namespace seamline::bench
