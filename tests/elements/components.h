// Frames of any format as grids of plain numbers, and a way to send them through a pipeline.
#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "tests/elements/pipeline.h"

namespace seamline::test {

struct Component {
  int width;
  int height;
  int depth;
  std::vector<int> values;

  [[nodiscard]] int at(int x, int y) const { return values[y * width + x]; }
  bool operator==(const Component&) const = default;
};

/// R, G, B, A or Y, U, V, A: those that the format has.
struct Components {
  /// value(component, x, y) gives each sample, of which as many bits count as the format has.
  Components(const std::string& format, int width, int height,
             const std::function<int(int, int, int)>& value);
  Components(const std::string& format, int width, int height, std::mt19937& random);
  explicit Components(const Sample& sample);

  [[nodiscard]] bool is_chroma(int component) const;
  /// Names the first difference; empty if there is none.
  [[nodiscard]] std::string compare(const Components& expected) const;
  [[nodiscard]] Owned<GstBuffer> buffer() const;

  GstVideoInfo info{};
  std::vector<Component> grids;
};

#define assert_same_frame(found, expected, context)                                                \
  do {                                                                                             \
    const std::string difference_ = Components(found).compare(expected);                           \
    fail_unless(difference_.empty(), "%s: %s", std::string(context).c_str(), difference_.c_str()); \
  } while (false)

/// The kinds of memory that the running test's back end works on: true for CUDA's.
std::vector<bool> memories();

/// Of the GStreamer that is loaded, which may be newer than the headers.
inline unsigned gstreamer_minor() {
  guint minor = 0;
  guint other = 0;
  gst_version(&other, &minor, &other, &other);
  return minor;
}

/// Whether feed() delivers odd sizes whole. GStreamer's CUDA memory lacks a row for NV21, and in
/// 1.22 for others; cudaupload drops the last chroma sample of packed 4:2:2.
inline bool feeds_odd_sizes(const std::string& format, bool in_cuda) {
  return !in_cuda ||
         (gstreamer_minor() >= 24 && format != "NV21" && format != "YUY2" && format != "UYVY");
}

std::string caps_in(bool cuda);

/// The start of a pipeline: an appsrc, whose frames arrive in CUDA or in system memory.
std::string feed(const std::string& name, bool in_cuda);
inline constexpr const char* drain = " ! appsink name=out sync=false async=false ";

/// Sends frame number n of a stream of 25 a second into an appsrc.
void push(Pipeline& pipeline, const std::string& source, const Components& frame, int n);
void end_stream(Pipeline& pipeline, const std::string& source);

/// The formats of an element's source template.
std::vector<std::string> formats_of(const char* factory, bool in_cuda);

bool in_cuda_memory(GstBuffer* buffer);

}  // namespace seamline::test
