#include "tools/bench/timing.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <numeric>
#include <vector>

#include "kernels/cpu/threads.h"
#include "seamline_config.h"

#if SEAMLINE_HAVE_CUDA
#include "kernels/cuda/check.cuh"
#endif

namespace seamline::bench {
namespace {

constexpr int warm_up_frames = 3;

double mean_of(const std::vector<double>& times) {
  return std::reduce(times.begin(), times.end()) / static_cast<double>(times.size());
}

/// With CUDA, each frame is queued on an idle stream, and the wait for it is not counted.
std::vector<double> time_on_host(Stream stream, const std::function<void(int)>& frame) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  const auto deadline = Clock::now() + std::chrono::seconds(2);
  for (int n = 0; n < 5 || (n < 200 && Clock::now() < deadline); ++n) {
    const auto start = Clock::now();
    frame(warm_up_frames + n);
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
    stream.wait();
  }
  return times;
}

#if SEAMLINE_HAVE_CUDA
// All frames are queued before any is waited for, so the host's time to launch them is hidden.
std::vector<double> time_on_gpu(Stream stream, const std::function<void(int)>& frame) {
  constexpr int frames = 100;
  std::vector<cudaEvent_t> events(frames + 1);
  for (cudaEvent_t& event : events) kernels::check(cudaEventCreate(&event), "create an event");
  kernels::check(cudaEventRecord(events[0], stream.handle()), "record an event");
  for (int n = 0; n < frames; ++n) {
    frame(warm_up_frames + n);
    kernels::check(cudaEventRecord(events[n + 1], stream.handle()), "record an event");
  }
  stream.wait();
  std::vector<double> times;
  for (int n = 0; n < frames; ++n) {
    float milliseconds = 0;
    kernels::check(cudaEventElapsedTime(&milliseconds, events[n], events[n + 1]), "read an event");
    times.push_back(milliseconds);
  }
  for (cudaEvent_t event : events) cudaEventDestroy(event);
  return times;
}

std::string gpu_name() {
  cudaDeviceProp properties{};
  kernels::check(cudaGetDeviceProperties(&properties, 0), "describe the GPU");
  return properties.name;
}
#else
std::vector<double> time_on_gpu(Stream /*stream*/, const std::function<void(int)>& /*frame*/) {
  throw std::logic_error("Seamline was built without CUDA");
}

std::string gpu_name() { return {}; }
#endif

std::string cpu_name() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "CPU";
}

std::vector<double> sorted_times(Stream stream, const std::function<void(int)>& frame) {
  for (int n = 0; n < warm_up_frames; ++n) frame(n);
  stream.wait();
  std::vector<double> times =
      stream.backend() == Backend::cuda ? time_on_gpu(stream, frame) : time_on_host(stream, frame);
  std::ranges::sort(times);
  return times;
}

}  // namespace

Result time_frames(Stream stream, const std::function<void(int)>& frame) {
  const std::vector<double> times = sorted_times(stream, frame);
  Result result{
      times[times.size() / 2],
      {},
      {{"mean", mean_of(times), "ms"}, {"p99", times[(times.size() - 1) * 99 / 100], "ms"}}};
  if (stream.backend() == Backend::cuda)
    result.figures.push_back(
        {"of the host's time, mean", mean_of(time_on_host(stream, frame)), "ms"});
  return result;
}

double median_milliseconds(Stream stream, const std::function<void(int)>& frame) {
  const std::vector<double> times = sorted_times(stream, frame);
  return times[times.size() / 2];
}

int sets_to_defeat_cache(std::size_t bytes_per_set) {
  constexpr std::size_t several_caches = std::size_t{256} << 20;  // An H100's L2 holds 50 MB.
  return static_cast<int>(std::clamp<std::size_t>(several_caches / bytes_per_set + 1, 2, 64));
}

double used_device_bytes() {
  std::size_t unused = 0;
  std::size_t total = 0;
#if SEAMLINE_HAVE_CUDA
  cudaMemGetInfo(&unused, &total);
#endif
  return static_cast<double>(total - unused);
}

std::string describe_hardware() {
  const std::string cpu = cpu_name() + ", " + std::to_string(kernels::thread_count()) + " threads";
  return why_unavailable(Backend::cuda) ? cpu : gpu_name() + "; " + cpu;
}

}  // namespace seamline::bench
