#include "kernels/cuda/textures.cuh"

#include "kernels/cuda/check.cuh"
#include "kernels/runtime/memory.h"

namespace seamline::kernels {

Textures::Textures() {
  int device = 0;
  check(cudaGetDevice(&device), "find its device");
  check(cudaDeviceGetAttribute(&address_alignment_, cudaDevAttrTextureAlignment, device),
        "describe its device");
  check(cudaDeviceGetAttribute(&stride_alignment_, cudaDevAttrTexturePitchAlignment, device),
        "describe its device");
}

Textures::~Textures() { clear(); }

void Textures::clear() {
  for (const auto& [key, texture] : made_) cudaDestroyTextureObject(texture);
  made_.clear();
}

void Textures::begin(cudaStream_t stream) {
  // Reached only when frames keep coming at new addresses.
  constexpr std::size_t most = 4096;
  if (made_.size() > most) {
    wait(Cuda{stream});
    clear();
  }
  scratch_used_ = 0;
}

ConstPlaneView Textures::aligned_copy(ConstPlaneView plane, Texel texel, cudaStream_t stream) {
  const std::size_t row_bytes =
      static_cast<std::size_t>(plane.width) * texel.channels * texel.bytes;
  const auto stride = static_cast<std::ptrdiff_t>(divide_up(row_bytes, allocation_alignment) *
                                                  allocation_alignment);
  const std::size_t size = stride * plane.height;
  if (scratch_used_ == scratch_.size()) scratch_.emplace_back();
  Scratch& scratch = scratch_[scratch_used_++];
  if (scratch.size < size) {
    scratch.memory.reset(static_cast<std::uint8_t*>(allocate(size, Cuda{stream})));
    scratch.size = size;
  }
  run(CopyJob{plane.data, plane.stride, scratch.memory.get(), stride, row_bytes, plane.height},
      Cuda{stream});
  return {scratch.memory.get(), stride, plane.width, plane.height};
}

cudaTextureObject_t Textures::over(ConstPlaneView plane, Texel texel, cudaStream_t stream) {
  if (reinterpret_cast<std::uintptr_t>(plane.data) % address_alignment_ != 0 ||
      plane.stride % stride_alignment_ != 0) {
    plane = aligned_copy(plane, texel, stream);
  }
  const Key key{plane.data, plane.stride, plane.width, plane.height, texel.channels, texel.bytes};
  if (const auto found = made_.find(key); found != made_.end()) return found->second;

  const auto bits = [&](int channel) { return channel < texel.channels ? 8 * texel.bytes : 0; };
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D.devPtr = const_cast<std::uint8_t*>(plane.data);
  resource.res.pitch2D.desc = {bits(0), bits(1), bits(2), bits(3), cudaChannelFormatKindUnsigned};
  resource.res.pitch2D.width = plane.width;
  resource.res.pitch2D.height = plane.height;
  resource.res.pitch2D.pitchInBytes = plane.stride;
  cudaTextureDesc sampling{};
  sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
  sampling.filterMode = cudaFilterModeLinear;
  sampling.readMode = cudaReadModeNormalizedFloat;
  cudaTextureObject_t texture = 0;
  check(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr), "make a texture");
  made_.emplace(key, texture);
  return texture;
}

}  // namespace seamline::kernels
