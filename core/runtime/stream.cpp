#include "seamline/stream.h"

#include "core/runtime/backend.h"
#include "core/runtime/gpu_probe.h"

namespace seamline {

std::optional<std::string> why_unavailable(Backend backend) {
  try {
    return dispatch(backend, [](auto target) { return obstacle(target); });
  } catch (const Error& error) {
    return error.what();
  }
}

bool has_gpu() {
  return have_cuda && dispatch(Backend::cuda, [](auto target) { return is_present(target); });
}

void check_gpu_code() {
  dispatch(Backend::cuda, [](auto target) { check_code(target); });
}

void Stream::wait() const {
  dispatch(*this, [](auto target) { kernels::wait(target); });
}

OwnedStream::OwnedStream(Backend backend)
    : stream_(backend, dispatch(backend, [](auto target) { return create_stream(target); })) {}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor proved that the back end exists.
OwnedStream::~OwnedStream() {
  dispatch(stream_, [](auto target) { destroy_stream(target); });
}

}  // namespace seamline
