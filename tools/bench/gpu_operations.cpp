#include <algorithm>
#include <span>
#include <stdexcept>

#include "core/runtime/backend.h"
#include "seamline/add.h"
#include "seamline/flip.h"
#include "seamline/reduce.h"
#include "tools/bench/cub_sum.h"
#include "tools/bench/npp.h"
#include "tools/bench/operations.h"
#include "tools/bench/timing.h"

namespace seamline::bench {
namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr int width = 7680;
constexpr int height = 3840;
constexpr std::size_t pixels = std::size_t{width} * height;

/// Frames of noise on the device, with no padding, and enough of them to defeat its cache.
class Frames {
 public:
  Frames(int element_size, unsigned seed, Stream stream)
      : element_size_(element_size), stream_(stream) {
    // Each frame starts further into the same noise.
    const std::size_t size = pixels * element_size;
    const std::size_t count = sets_to_defeat_cache(size);
    first_ = noise_bytes(size + 8 * count, seed);
    for (std::size_t n = 0; n < count; ++n) {
      frames_.push_back(upload(std::span<const std::uint8_t>(first_).subspan(8 * n, size), stream));
    }
    first_.resize(size);
  }

  /// Frame n, going round, and as high as the others are wide if it is `turned`.
  [[nodiscard]] Plane at(int n, bool turned = false) const {
    const int across = turned ? height : width;
    return {frames_[n % frames_.size()].data(), std::ptrdiff_t{across} * element_size_, across,
            turned ? width : height, element_size_};
  }

  /// What frame 0 held at first.
  [[nodiscard]] const Bytes& first() const { return first_; }

  /// Checks what work(0) makes of frame 0, which is noise until then, and times it.
  Result check_and_time(const std::string& whose, const Bytes& expected,
                        const std::function<void(int)>& work) const {
    copy_bytes(first_.data(), at(0).data, first_.size(), stream_);
    work(0);
    Bytes found(expected.size());
    copy_bytes(at(0).data, found.data(), found.size(), stream_);
    stream_.wait();
    if (found != expected) throw std::runtime_error(whose + " result is wrong");
    return time_frames(stream_, work);
  }

 private:
  int element_size_;
  Stream stream_;
  Bytes first_;
  std::vector<Buffer> frames_;
};

Figure traffic(std::size_t bytes, double milliseconds) {
  return {"read and written", static_cast<double>(bytes) / milliseconds / 1e9, "TB/s"};
}

/// What the CPU back end, which shares no code with the kernels timed here, makes of frame 0.
Bytes flipped_on_cpu(const Frames& frames, Flip direction) {
  Bytes result(frames.first().size());
  ConstPlane source = frames.at(0);
  Plane destination = frames.at(0, transposes(direction));
  source.data = frames.first().data();
  destination.data = result.data();
  flip(source, destination, direction, Stream::cpu());
  return result;
}

Result time_flip(int element_size, Flip direction, Stream stream) {
  const Frames from(element_size, 1, stream);
  const Frames to(element_size, 2, stream);
  const bool turned = transposes(direction);
  Result result{to.check_and_time("our", flipped_on_cpu(from, direction), [&](int n) {
    flip(from.at(n), to.at(n, turned), direction, stream);
  })};
  result.figures.push_back(traffic(2 * pixels * element_size, result.milliseconds));
  const auto copy_frame = [&](int n) { copy(from.at(n), to.at(n), stream); };
  result.peers.push_back({"device copy", median_milliseconds(stream, copy_frame), true});
  // NPP has no exact quarter turn, and transposing moves the same bytes as far.
  const Flip like = turned ? Flip::transpose : direction;
  add_npp_peer(result, turned ? "NPP transpose" : "NPP mirror", [&, npp = Npp(stream)] {
    return to
        .check_and_time("NPP's", flipped_on_cpu(from, like),
                        [&](int n) { npp.flip(from.at(n), to.at(n, turned), like); })
        .milliseconds;
  });
  return result;
}

Result time_add(Stream stream) {
  const Frames first(4, 1, stream);
  const Frames second(4, 2, stream);
  const Frames sums(4, 3, stream);
  Bytes expected(4 * pixels);
  std::ranges::transform(first.first(), second.first(), expected.begin(),
                         [](int a, int b) { return std::min(a + b, 255); });
  Result result{sums.check_and_time(
      "our", expected, [&](int n) { add(first.at(n), second.at(n), sums.at(n), {}, stream); })};
  result.figures.push_back(traffic(12 * pixels, result.milliseconds));
  add_npp_peer(result, "NPP add", [&, npp = Npp(stream)] {
    return sums
        .check_and_time("NPP's", expected,
                        [&](int n) { npp.add_rgba(first.at(n), second.at(n), sums.at(n)); })
        .milliseconds;
  });
  return result;
}

/// Checks what work(0, answer) leaves in device memory, and times it.
template <class Answer, class Work>
Result time_answer(const std::string& whose, const Answer& expected, Stream stream,
                   const Work& work) {
  const Buffer memory(sizeof(Answer), Backend::cuda);
  auto* answer = reinterpret_cast<Answer*>(memory.data());
  work(0, answer);
  Answer found{};
  copy_bytes(answer, &found, sizeof found, stream);
  stream.wait();
  if (found != expected) throw std::runtime_error(whose + " result is wrong");
  return time_frames(stream, [&](int n) { work(n, answer); });
}

Result time_reduce(Stream stream) {
  const Frames frames(4, 1, stream);
  ConstPlane on_host = frames.at(0);
  on_host.data = frames.first().data();
  const Reduction expected = reduce(on_host, ReduceLayout::rgba, Stream::cpu());

  const Buffer work(reduce_work_size(width, height), Backend::cuda);
  Result result{time_answer("our", expected, stream, [&](int n, Reduction* answer) {
    reduce_into(frames.at(n), ReduceLayout::rgba, answer, {work.data(), work.size()}, stream);
  })};
  result.figures.push_back(traffic(4 * pixels, result.milliseconds));

  std::size_t cub_size = 0;
  cub_sum(nullptr, cub_size, nullptr, pixels, nullptr, {stream.handle()});
  const Buffer cub_work(cub_size, Backend::cuda);
  const auto sum_with_cub = [&](int n, std::uint64_t* answer) {
    cub_sum(cub_work.data(), cub_size, reinterpret_cast<const std::uint32_t*>(frames.at(n).data),
            pixels, answer, {stream.handle()});
  };
  result.peers.push_back({"CUB, one sum",
                          time_answer("CUB's", expected.sum, stream, sum_with_cub).milliseconds,
                          true});

  add_npp_peer(result, "NPP, the channels' sums", [&, npp = Npp(stream)] {
    const Buffer npp_work(npp.sum_work_size(frames.at(0)), Backend::cuda);
    std::array<double, 4> sums{};
    std::ranges::copy(expected.channel_sum, sums.begin());
    return time_answer("NPP's", sums, stream,
                       [&](int n, std::array<double, 4>* answer) {
                         npp.sum_rgba(frames.at(n), npp_work.data(),
                                      reinterpret_cast<double*>(answer));
                       })
        .milliseconds;
  });
  return result;
}

}  // namespace

std::vector<Workload> gpu_operation_workloads() {
  std::vector<Workload> workloads;
  const auto add_flips = [&](const std::string& name, const std::string& how, Flip direction) {
    workloads.push_back({"flip-rgba-" + name, "flip 7680x3840 RGBA " + how, Backend::cuda,
                         [=](Stream stream) { return time_flip(4, direction, stream); }});
    workloads.push_back({"flip-plane-" + name, "flip one 7680x3840 8-bit plane " + how,
                         Backend::cuda,
                         [=](Stream stream) { return time_flip(1, direction, stream); }});
  };
  add_flips("horiz", "horizontally", Flip::horizontal);
  add_flips("vert", "vertically", Flip::vertical);
  add_flips("180", "by 180 degrees", Flip::both);
  add_flips("90r", "by 90 degrees", Flip::clockwise);
  workloads.push_back({"add", "add 7680x3840 RGBA", Backend::cuda, time_add});
  workloads.push_back(
      {"reduce", "all sums, means and extremes of 7680x3840 RGBA", Backend::cuda, time_reduce});
  return workloads;
}

}  // namespace seamline::bench
