// All that the elements need from GStreamer's CUDA library. device_context_cuda.cpp implements it,
// and knows how that library's versions differ; device_context_none.cpp stands in where CUDA is not
// built.
#pragma once

#include <gst/gst.h>

#include <memory>

#include "gst/gobject/owned.h"
#include "seamline/error.h"
#include "seamline/stream.h"

namespace seamline::gst {

/// The machine has GPUs, and the one that was asked for cannot be opened.
struct NoSuchGpu : Error {
  using Error::Error;
};

/// A CUDA context, shared with the rest of the pipeline, and the element's own stream in it.
class DeviceContext {
 public:
  enum class Residence { host, this_context, other_context };

  /// Finds the pipeline's context for the device, or makes one; -1 is any device.
  /// Throws, with the reason, if there is no GPU that can run our kernels.
  static std::shared_ptr<DeviceContext> open(GstElement* element, int device_id);

  /// Call from set_context, which is how the pipeline answers open().
  static void offer_context(GstElement* element, GstContext* context);

  /// The formats, between spaces, that the loaded version's CUDA memory has and 1.22's does not.
  static const char* newer_formats();

  DeviceContext() = default;
  DeviceContext(const DeviceContext&) = delete;
  DeviceContext& operator=(const DeviceContext&) = delete;
  virtual ~DeviceContext() = default;

  /// Makes the context current on this thread until pop(). Use a ContextGuard.
  virtual void push() noexcept = 0;
  virtual void pop() noexcept = 0;

  virtual bool answer_context_query(GstElement* element, GstQuery* query) = 0;

  /// An unconfigured pool in this context.
  virtual Owned<GstBufferPool> new_pool() = 0;
  [[nodiscard]] virtual bool owns(GstBufferPool* pool) const = 0;

  [[nodiscard]] virtual Residence residence(GstBuffer* buffer) const = 0;
  /// The flag that maps a buffer's device memory.
  [[nodiscard]] virtual GstMapFlags map_flag() const = 0;

  /// The stream that the buffer carries, if it is one of this context; otherwise, and for a null
  /// buffer, the element's own.
  [[nodiscard]] virtual Stream stream_for(GstBuffer* buffer) const = 0;
  /// Waits for work that a stream other than `ours` has queued on a mapped buffer.
  virtual void wait_for(GstBuffer* buffer, Stream ours) = 0;
};

/// Keeps a GPU's context current while it lives. Does nothing without a GPU.
class ContextGuard {
 public:
  explicit ContextGuard(std::shared_ptr<DeviceContext> gpu) : gpu_(std::move(gpu)) {
    if (gpu_) gpu_->push();
  }
  ContextGuard(const ContextGuard&) = delete;
  ContextGuard& operator=(const ContextGuard&) = delete;
  ~ContextGuard() {
    if (gpu_) gpu_->pop();
  }

 private:
  std::shared_ptr<DeviceContext> gpu_;
};

}  // namespace seamline::gst
