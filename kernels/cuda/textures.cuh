#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "kernels/runtime/plane_view.h"

namespace seamline::kernels {

struct Texel {
  int channels;  ///< 1, 2 or 4.
  int bytes;     ///< Of each: 1 or 2.
};

/// Bilinear, clamped textures over planes, which read as fractions.
///
/// A pool goes round a few buffers, and a texture only describes an address, so each is made once.
class Textures {
 public:
  Textures();
  Textures(const Textures&) = delete;
  Textures& operator=(const Textures&) = delete;
  ~Textures();

  /// Call before a launch's textures are asked for. Earlier ones may end here.
  void begin(cudaStream_t stream);

  /// A plane that is not aligned as the hardware needs is first copied to one that is.
  cudaTextureObject_t over(ConstPlaneView plane, Texel texel, cudaStream_t stream);

 private:
  struct Free {
    void operator()(std::uint8_t* memory) const { cudaFree(memory); }
  };
  struct Scratch {
    std::unique_ptr<std::uint8_t, Free> memory;
    std::size_t size = 0;
  };
  using Key = std::tuple<const void*, std::ptrdiff_t, int, int, int, int>;

  ConstPlaneView aligned_copy(ConstPlaneView plane, Texel texel, cudaStream_t stream);
  void clear();

  int address_alignment_ = 0;
  int stride_alignment_ = 0;
  std::map<Key, cudaTextureObject_t> made_;
  std::vector<Scratch> scratch_;
  std::size_t scratch_used_ = 0;
};

}  // namespace seamline::kernels
