#include "kernels/runtime/side_queue.h"

#include "kernels/cuda/check.cuh"

namespace seamline::kernels {
namespace {

struct Destroy {
  void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
  void operator()(cudaStream_t stream) const {
    cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
  }
};
using Event = std::unique_ptr<CUevent_st, Destroy>;

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  return Event(event);
}

/// Its work is a chain of small kernels, each of which would wait for all the panorama's blocks.
cudaStream_t make_urgent_stream() {
  int least = 0;
  int greatest = 0;
  cudaStream_t stream = nullptr;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "describe the GPU");
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, greatest), "create a stream");
  return stream;
}

class CudaSideQueue final : public SideQueue {
 public:
  void start(cudaStream_t stream, std::function<void(cudaStream_t)> work) override {
    check(cudaEventRecord(ready_.get(), stream), "record an event");
    check(cudaStreamWaitEvent(stream_.get(), ready_.get()), "order its streams");
    work(stream_.get());
    check(cudaEventRecord(done_.get(), stream_.get()), "record an event");
  }

  bool finished() const override {
    const cudaError_t status = cudaEventQuery(done_.get());
    if (status != cudaErrorNotReady) check(status, "finish its work");
    return status == cudaSuccess;
  }

  void wait() override { check(cudaEventSynchronize(done_.get()), "finish its work"); }

  void join(cudaStream_t stream) override {
    check(cudaStreamWaitEvent(stream, done_.get()), "order its streams");
  }

 private:
  Event ready_ = make_event();
  Event done_ = make_event();
  std::unique_ptr<CUstream_st, Destroy> stream_{make_urgent_stream()};
};

}  // namespace

std::unique_ptr<SideQueue> make_side_queue(Cuda) { return std::make_unique<CudaSideQueue>(); }

}  // namespace seamline::kernels
