// Whether this machine can run the kernels.
#include <algorithm>

#include "kernels/cuda/check.cuh"
#include "kernels/runtime/memory.h"

namespace seamline::kernels {
namespace {

/// Compiled for the same architectures as every other kernel.
__global__ void probe() {}

/// As 75 for 7.5. The build has its PTX, which every later GPU can compile.
constexpr int oldest_capability = std::min({__CUDA_ARCH_LIST__}) / 10;

int capability_of(int device) {
  int major = 0;
  int minor = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device),
        "describe the GPU");
  check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device),
        "describe the GPU");
  return 10 * major + minor;
}

std::string no_code_for(int capability) {
  return "this build has no code for the GPU's compute capability " +
         std::to_string(capability / 10) + "." + std::to_string(capability % 10);
}

/// 0 if there is none.
int driver_version() {
  int version = 0;
  if (cudaDriverGetVersion(&version) != cudaSuccess) cudaGetLastError();
  return version;
}

cudaError_t count_devices(int& count) {
  const cudaError_t status = cudaGetDeviceCount(&count);
  cudaGetLastError();
  return status == cudaSuccess && count == 0 ? cudaErrorNoDevice : status;
}

}  // namespace

bool is_present(Cuda) {
  if (driver_version() == 0) return false;
  int devices = 0;
  const cudaError_t status = count_devices(devices);
  return status != cudaErrorNoDevice && status != cudaErrorStubLibrary;
}

std::optional<std::string> obstacle(Cuda) {
  const int driver = driver_version();
  if (driver == 0) return "no NVIDIA driver is installed";
  int devices = 0;
  const cudaError_t status = count_devices(devices);
  if (status == cudaErrorInsufficientDriver) {
    return "the NVIDIA driver supports CUDA " + std::to_string(driver / 1000) +
           ", and this build needs CUDA " + std::to_string(CUDART_VERSION / 1000);
  }
  if (status == cudaErrorNoDevice) return "no NVIDIA GPU was found";
  if (status != cudaSuccess) return cudaGetErrorString(status);
  int newest = 0;
  for (int device = 0; device < devices; ++device) newest = std::max(newest, capability_of(device));
  if (newest >= oldest_capability) return std::nullopt;
  return no_code_for(newest) + ": it was built for " + std::to_string(oldest_capability / 10) +
         "." + std::to_string(oldest_capability % 10) + " and later";
}

void check_code(Cuda) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, probe);
  if (status == cudaSuccess) return;
  if (status == cudaErrorMemoryAllocation) check(status, "load a kernel");
  cudaGetLastError();
  int device = 0;
  check(cudaGetDevice(&device), "find its device");
  throw CudaError(no_code_for(capability_of(device)) + " that its driver can load (" +
                      cudaGetErrorString(status) + ")",
                  false);
}

}  // namespace seamline::kernels
