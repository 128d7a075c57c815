#include "tools/bench/npp.h"

#include <dlfcn.h>

#include <cstdlib>
#include <map>

#include "kernels/cuda/check.cuh"

namespace seamline::bench {
namespace {

// NppiSize and NppiRect.
struct NppSize {
  int width;
  int height;
};
struct Rectangle {
  int x;
  int y;
  NppSize size;
};

NppSize size_of(const ConstPlane& plane) { return {plane.width, plane.height}; }
int step_of(const ConstPlane& plane) { return static_cast<int>(plane.stride); }

/// Only the versions whose interface is known to be the one written out here.
void* open_library(const std::string& name) {
  const char* toolkit = std::getenv("CUDA_HOME");
  const std::string in_toolkit =
      std::string(toolkit != nullptr ? toolkit : "/usr/local/cuda") + "/lib64/";
  for (const std::string& folder : {std::string(), in_toolkit}) {
    for (const char* version : {".so.13", ".so.12"}) {
      if (void* library = dlopen((folder + name).append(version).c_str(), RTLD_LAZY))
        return library;
    }
  }
  throw Npp::Missing(name + " of NPP 12 or 13 is not installed");
}

void* find_function(const char* library, const std::string& name) {
  static std::map<std::string, void*> found;
  void*& function = found[name];
  if (function == nullptr) function = dlsym(open_library(library), name.c_str());
  if (function == nullptr) throw Npp::Missing("this NPP has no " + name);
  return function;
}

}  // namespace

Npp::Npp(Stream stream) {
  cudaDeviceProp device{};
  int number = 0;
  unsigned flags = 0;
  kernels::check(cudaGetDevice(&number), "find its device");
  kernels::check(cudaGetDeviceProperties(&device, number), "describe the GPU");
  kernels::check(cudaStreamGetFlags(stream.handle(), &flags), "describe a stream");
  context_ = {stream.handle(),
              number,
              device.multiProcessorCount,
              device.maxThreadsPerMultiProcessor,
              device.maxThreadsPerBlock,
              device.sharedMemPerBlock,
              device.major,
              device.minor,
              flags,
              0};
}

template <class... Arguments>
void Npp::call(const char* library, const char* function, Arguments... arguments) const {
  const auto entry =
      reinterpret_cast<int (*)(Arguments..., Context)>(find_function(library, function));
  // Above 0 is a warning.
  if (const int status = entry(arguments..., context_); status < 0) {
    throw std::runtime_error(std::string(function) + " failed with " + std::to_string(status));
  }
}

void Npp::flip(const ConstPlane& source, const Plane& destination, Flip direction) const {
  const bool bytes = source.element_size == 1;
  if (direction == Flip::transpose) {
    call("libnppidei", bytes ? "nppiTranspose_8u_C1R_Ctx" : "nppiTranspose_8u_C4R_Ctx", source.data,
         step_of(source), destination.data, step_of(destination), size_of(source));
    return;
  }
  // NppiAxis names the mirror's axis, not the way that the pixels move.
  const int axis = direction == Flip::vertical ? 0 : direction == Flip::horizontal ? 1 : 2;
  call("libnppig", bytes ? "nppiMirror_8u_C1R_Ctx" : "nppiMirror_8u_C4R_Ctx", source.data,
       step_of(source), destination.data, step_of(destination), size_of(source), axis);
}

void Npp::add_rgba(const ConstPlane& first, const ConstPlane& second, const Plane& sum) const {
  constexpr int no_scaling = 0;
  call("libnppial", "nppiAdd_8u_C4RSfs_Ctx", first.data, step_of(first), second.data,
       step_of(second), sum.data, step_of(sum), size_of(sum), no_scaling);
}

std::size_t Npp::sum_work_size(const ConstPlane& source) const {
  std::size_t size = 0;  // Early releases of NPP 12 write only an int, which is its low half.
  call("libnppist", "nppiSumGetBufferHostSize_8u_C4R_Ctx", size_of(source), &size);
  return size;
}

void Npp::sum_rgba(const ConstPlane& source, std::uint8_t* work, double* sums) const {
  call("libnppist", "nppiSum_8u_C4R_Ctx", source.data, step_of(source), size_of(source), work,
       sums);
}

void Npp::remap(const ConstPlane& source, const ConstPlane& x_map, const ConstPlane& y_map,
                const Plane& destination) const {
  constexpr int linear = 2;
  call("libnppig", "nppiRemap_8u_C1R_Ctx", source.data, size_of(source), step_of(source),
       Rectangle{0, 0, size_of(source)}, x_map.data, step_of(x_map), y_map.data, step_of(y_map),
       destination.data, step_of(destination), size_of(destination), linear);
}

void add_npp_peer(Result& result, const std::string& name, const std::function<double()>& measure) {
  try {
    result.peers.push_back({name, measure(), true});
  } catch (const Npp::Missing& missing) {
    result.notes.push_back(name + " did not run: " + missing.what());
  }
}

}  // namespace seamline::bench
