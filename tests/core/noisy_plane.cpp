#include "tests/core/noisy_plane.h"

#include <algorithm>
#include <stdexcept>

#include "core/runtime/backend.h"
#include "tests/support/surroundings.h"

namespace seamline::test {
namespace {

fs::path judge() { return build_path("tests/opencv-operations"); }

}  // namespace

std::vector<Size> awkward_sizes(Random& random) {
  const auto side = [&](int most) { return static_cast<int>(random() % most) + 1; };
  return {{1, 1}, {1, side(70)}, {side(70), 1}, {48, 5}, {144, 132}, {side(300), side(140)}};
}

NoisyPlane::NoisyPlane(Size size, int element_size, int alignment, Random& random, Stream stream)
    : stream_(stream), host_{nullptr, 0, size.width, size.height, element_size} {
  const std::size_t offset = random() % 8 * alignment;
  host_.stride =
      (kernels::divide_up(size.width * element_size, alignment) + static_cast<int>(random() % 4)) *
      alignment;
  bytes_.resize(offset + host_.stride * (size.height - 1) + host_.row_bytes());
  // One draw seeds a generator that is quick enough for 8K.
  std::uint64_t state = random() | 1;
  for (std::size_t i = 0; i < bytes_.size(); i += sizeof state) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    std::memcpy(&bytes_[i], &state, std::min(sizeof state, bytes_.size() - i));
  }
  buffer_ = Buffer(bytes_.size(), stream.backend());
  view_ = host_;
  host_.data = bytes_.data() + offset;
  view_.data = buffer_.data() + offset;
  upload();
}

// CUDA has read pageable memory by the time that the call returns.
void NoisyPlane::upload() { copy_bytes(bytes_.data(), buffer_.data(), bytes_.size(), stream_); }

testing::AssertionResult NoisyPlane::matches() const {
  std::vector<std::uint8_t> found(bytes_.size());
  copy_bytes(buffer_.data(), found.data(), found.size(), stream_);
  stream_.wait();
  if (found == bytes_) return testing::AssertionSuccess();
  const auto [wanted, got] = std::ranges::mismatch(bytes_, found);
  const std::ptrdiff_t place = &*wanted - host_.data;
  return testing::AssertionFailure()
         << "byte " << place % host_.stride << " of row " << place / host_.stride << " is "
         << int{*got} << ", not " << int{*wanted} << ", in " << host_.width << "x" << host_.height
         << " elements of " << host_.element_size << " bytes at offset "
         << host_.data - bytes_.data() << " with stride " << host_.stride;
}

std::string NoisyPlane::rows() const {
  std::string rows(view_.row_bytes() * view_.height, '\0');
  Plane tight = view_;
  tight.data = reinterpret_cast<std::uint8_t*>(rows.data());
  tight.stride = static_cast<std::ptrdiff_t>(view_.row_bytes());
  copy(view_, tight, stream_);
  stream_.wait();
  return rows;
}

std::string ask_opencv(std::vector<std::string> arguments, const std::string& rows) {
  arguments.insert(arguments.begin(), judge());
  const Finished finished = run_program(arguments, rows);
  if (finished.status != 0) throw std::runtime_error("OpenCV failed: " + finished.err);
  return finished.out;
}

std::string needs_opencv() { return fs::exists(judge()) ? "" : "the build found no OpenCV"; }

}  // namespace seamline::test
