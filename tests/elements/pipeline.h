#pragma once

#include <gst/video/video.h>

#include <cstdint>
#include <string>
#include <vector>

#include "gst/gobject/owned.h"

namespace seamline::test {

using gst::adopt;
using gst::Owned;

/// A frame from an appsink, in whatever memory it came.
class Sample {
 public:
  explicit Sample(GstSample* sample);

  [[nodiscard]] GstBuffer* buffer() const { return gst_sample_get_buffer(sample_.get()); }
  [[nodiscard]] const GstVideoInfo& info() const { return info_; }
  [[nodiscard]] std::string caps() const;
  /// A plane's rows without their padding. Downloads CUDA memory.
  [[nodiscard]] std::vector<std::uint8_t> plane(unsigned index = 0) const;
  /// The fields of a GstCustomMeta, which the frame must have.
  [[nodiscard]] const GstStructure* meta(const char* name) const;
  /// A number of its SeamlineViewMeta; NaN if that has no such field.
  [[nodiscard]] double view_number(const char* field) const;

 private:
  Owned<GstSample> sample_;
  GstVideoInfo info_{};
};

/// A pipeline from a description. Every Seamline element in it gets the running test's `backend`,
/// unless the description names one. Anything unexpected throws, which fails the test.
class Pipeline {
 public:
  explicit Pipeline(const std::string& description);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  [[nodiscard]] GstElement* get() const { return pipeline_.get(); }
  /// Not a new reference.
  [[nodiscard]] GstElement* element(const std::string& name) const;

  /// Sets a property from its text form. Paths go this way, never into the description.
  void set(const std::string& element, const char* property, const std::string& value) const;
  /// A property in its text form.
  [[nodiscard]] std::string property(const std::string& element, const char* property) const;
  [[nodiscard]] std::string pad_caps(const std::string& element, const char* pad) const;

  /// Starts playing, if it has not yet.
  void play();
  /// Plays, and returns the appsink's next frame.
  Sample pull(const std::string& sink = "out");
  /// Plays, and returns the appsink's frames up to the end of the stream.
  std::vector<Sample> pull_all(const std::string& sink = "out");
  /// Plays to the end of the stream.
  void run();
  /// Plays, expects exactly one error on the bus, and returns its text.
  std::string only_error();

  /// The messages of a type that have been posted so far.
  [[nodiscard]] std::vector<GstMessage*> messages(GstMessageType type);
  /// The texts of the warnings so far, one a line.
  std::string warnings();

 private:
  /// Takes messages off the bus for up to `timeout`; true once one of `types` has come.
  bool collect(GstClockTime timeout, int types);
  void throw_any_error();
  GstSample* try_pull(const std::string& sink);

  Owned<GstElement> pipeline_;
  std::vector<Owned<GstMessage>> messages_;
  bool playing_ = false;
};

}  // namespace seamline::test
