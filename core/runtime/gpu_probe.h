// What the elements ask about a GPU, beyond why_unavailable().
#pragma once

namespace seamline {

/// Whether the machine has an NVIDIA GPU with a driver, usable or not. False in a build without
/// CUDA.
bool has_gpu();

/// Loads one of our kernels into the current CUDA context. Throws, with the reason, if the build
/// has no code that its GPU can run.
void check_gpu_code();

}  // namespace seamline
