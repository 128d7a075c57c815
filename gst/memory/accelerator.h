#pragma once

#include <gst/gst.h>

#include <memory>
#include <vector>

#include "gst/gobject/properties.h"
#include "gst/memory/device_context.h"
#include "seamline/plane.h"

namespace seamline::gst {

/// An element's back end: the properties that choose it, and the CUDA context if it is CUDA.
class Accelerator {
 public:
  using Locate = Accelerator& (*)(GObject*);

  /// Installs `backend`, `cuda-device-id` and `active-backend`, and takes over set_context.
  static void install(GstElementClass* klass, Locate locate);

  explicit Accelerator(GstElement* element) : element_(element) {}

  /// Chooses the back end; call from start(). Throws if `backend=cuda` cannot be had.
  void open();
  /// Call from stop(), after releasing the element's own device memory under a guard().
  void close();

  [[nodiscard]] GstElement* element() const { return element_; }
  /// Null on the CPU, and while closed.
  [[nodiscard]] std::shared_ptr<DeviceContext> gpu() const { return active_.get().gpu; }
  [[nodiscard]] Backend backend() const { return gpu() ? Backend::cuda : Backend::cpu; }
  /// False once it is known that the element will run on the CPU.
  [[nodiscard]] bool may_use_cuda() const;

  /// Hold one around every call into the core, destructors included.
  [[nodiscard]] ContextGuard guard() const { return ContextGuard(gpu()); }
  /// The element's own stream, for work that is not on a frame.
  [[nodiscard]] Stream stream() const;

  /// Call first from every pad's query function: true if it was a context query, now answered.
  bool answer_context_query(GstQuery* query) const;

 private:
  friend class MappedFrames;

  enum class Choice { automatic, cuda, cpu };
  struct Settings {
    Choice backend = Choice::automatic;
    int device_id = -1;
  };
  struct Active {
    Choice backend = Choice::automatic;  ///< Automatic while closed.
    std::shared_ptr<DeviceContext> gpu;
  };

  struct Staged {
    OwnedPlane plane;
    int idle_frames = 0;
  };

  void activate(Active active);

  GstElement* element_;
  Locked<Settings> settings_;
  Locked<Active> active_;
  /// Device copies of frames that are not in our context, kept from frame to frame.
  std::vector<Staged> staging_;
};

}  // namespace seamline::gst
