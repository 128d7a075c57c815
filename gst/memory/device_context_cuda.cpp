#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudautils.h>

#include <algorithm>
#include <string>
#include <utility>

#include "core/runtime/gpu_probe.h"
#include "gst/memory/device_context.h"
#include "seamline/error.h"

// From 1.24 a CUDA memory may carry a stream with unfinished work. Before, it is always complete.
// A build may run on a newer library than its headers', so these are weak: null in 1.22. All else
// that this file uses has the same signature and offset from 1.22 to 1.28.
extern "C" {
[[gnu::weak]] struct _GstCudaStream* gst_cuda_memory_get_stream(GstCudaMemory* mem);
[[gnu::weak]] CUstream gst_cuda_stream_get_handle(struct _GstCudaStream* stream);
[[gnu::weak]] void gst_cuda_memory_sync(GstCudaMemory* mem);
[[gnu::weak]] GType gst_cuda_memory_pool_get_type();  // From 1.26.
}

namespace seamline::gst {
namespace {

CUstream stream_of(GstCudaMemory* memory) {
  if (gst_cuda_memory_get_stream == nullptr) return nullptr;
  return gst_cuda_stream_get_handle(gst_cuda_memory_get_stream(memory));
}

void finish_work_on(GstCudaMemory* memory) {
  if (gst_cuda_memory_sync != nullptr) gst_cuda_memory_sync(memory);
}

GstCudaMemory* cuda_memory_of(GstBuffer* buffer) {
  if (buffer == nullptr || gst_buffer_n_memory(buffer) != 1) return nullptr;
  GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
  return gst_is_cuda_memory(memory) ? GST_CUDA_MEMORY_CAST(memory) : nullptr;
}

class CudaDeviceContext final : public DeviceContext {
 public:
  explicit CudaDeviceContext(Owned<GstCudaContext> context) : context_(std::move(context)) {}

  ~CudaDeviceContext() override {
    push();
    stream_.reset();
    pop();
  }

  void create_stream() { stream_ = std::make_unique<OwnedStream>(Backend::cuda); }

  // A context that cannot be pushed is broken, and the next CUDA call reports that.
  void push() noexcept override { gst_cuda_context_push(context_.get()); }
  void pop() noexcept override { gst_cuda_context_pop(nullptr); }

  bool answer_context_query(GstElement* element, GstQuery* query) override {
    return gst_cuda_handle_context_query(element, query, context_.get());
  }

  // Our pools carry no stream: every frame is complete before it is pushed or released.
  Owned<GstBufferPool> new_pool() override {
    return adopt(gst_cuda_buffer_pool_new(context_.get()));
  }

  [[nodiscard]] bool owns(GstBufferPool* pool) const override {
    return GST_IS_CUDA_BUFFER_POOL(pool) && is_ours(GST_CUDA_BUFFER_POOL(pool)->context);
  }

  [[nodiscard]] Residence residence(GstBuffer* buffer) const override {
    const GstCudaMemory* memory = cuda_memory_of(buffer);
    if (memory == nullptr) return Residence::host;
    return is_ours(memory->context) ? Residence::this_context : Residence::other_context;
  }

  [[nodiscard]] GstMapFlags map_flag() const override { return GstMapFlags(GST_MAP_CUDA); }

  [[nodiscard]] Stream stream_for(GstBuffer* buffer) const override {
    if (residence(buffer) == Residence::this_context) {
      if (CUstream carried = stream_of(cuda_memory_of(buffer))) return Stream::cuda(carried);
    }
    return *stream_;
  }

  void wait_for(GstBuffer* buffer, Stream ours) override {
    GstCudaMemory* memory = cuda_memory_of(buffer);
    if (memory != nullptr && stream_of(memory) != ours.handle()) finish_work_on(memory);
  }

 private:
  [[nodiscard]] bool is_ours(GstCudaContext* other) const {
    return gst_cuda_context_get_handle(other) == gst_cuda_context_get_handle(context_.get());
  }

  Owned<GstCudaContext> context_;
  std::unique_ptr<OwnedStream> stream_;
};

/// The pipeline answers a search by calling set_context on the searching thread. A context that
/// comes at any other time is kept by GstElement, where the next search finds it.
struct Search {
  GstElement* element;
  int device_id;
  GstCudaContext* found = nullptr;
};
thread_local Search* current_search = nullptr;

Owned<GstCudaContext> find_context(GstElement* element, int device_id) {
  Search search{element, device_id};
  if (GstContext* kept = gst_element_get_context(element, GST_CUDA_CONTEXT_TYPE)) {
    gst_cuda_handle_set_context(element, kept, device_id, &search.found);
    gst_context_unref(kept);
  }
  Search* const outer = std::exchange(current_search, &search);
  gst_cuda_ensure_element_context(element, device_id, &search.found);
  current_search = outer;
  return adopt(search.found);
}

}  // namespace

const char* DeviceContext::newer_formats() {
  // The library states no version, and may be older than GStreamer's core.
  if (gst_cuda_memory_pool_get_type != nullptr) {
    return " P012_LE I420_12LE Y444_10LE Y444_12LE GBR_10LE GBR_12LE GBR_16LE VUYA ";
  }
  return gst_cuda_memory_get_stream != nullptr ? " P012_LE I420_12LE Y444_10LE Y444_12LE GBR_16LE "
                                               : "";
}

void DeviceContext::offer_context(GstElement* element, GstContext* context) {
  if (current_search != nullptr && current_search->element == element) {
    gst_cuda_handle_set_context(element, context, current_search->device_id,
                                &current_search->found);
  }
}

std::shared_ptr<DeviceContext> DeviceContext::open(GstElement* element, int device_id) {
  if (const auto reason = why_unavailable(Backend::cuda)) throw Error(Error::Kind::device, *reason);
  if (!gst_cuda_load_library()) {
    throw Error(Error::Kind::device, "GStreamer could not load the NVIDIA driver's library");
  }
  gst_cuda_memory_init_once();
  auto context = find_context(element, device_id);
  if (!context) {
    throw NoSuchGpu(Error::Kind::device, "CUDA device " + std::to_string(std::max(device_id, 0)) +
                                             " does not exist or cannot be opened");
  }
  auto gpu = std::make_shared<CudaDeviceContext>(std::move(context));
  const ContextGuard guard(gpu);
  check_gpu_code();
  gpu->create_stream();
  return gpu;
}

}  // namespace seamline::gst
