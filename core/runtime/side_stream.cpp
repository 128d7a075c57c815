#include "core/runtime/side_stream.h"

#include <algorithm>

#include "core/runtime/backend.h"

namespace seamline {

SideStream::SideStream(Backend backend) {
  if (backend == Backend::cuda)
    queue_ = dispatch(backend, [](auto target) { return make_side_queue(target); });
}

void SideStream::run(Stream stream, const std::function<void(Stream)>& work) {
  if (!queue_) {
    work(stream);
    return;
  }
  dispatch(stream, [&](auto /*target*/) {
    queue_->start(stream.handle(), [&](CUstream_st* own) { work(Stream::cuda(own)); });
  });
  joined_.clear();
}

void SideStream::join(Stream stream) {
  if (!queue_ || std::ranges::find(joined_, stream.handle()) != joined_.end()) return;
  joined_.push_back(stream.handle());
  dispatch(stream, [&](auto /*target*/) { queue_->join(stream.handle()); });
}

}  // namespace seamline
