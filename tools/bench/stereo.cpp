#include "tools/bench/stereo.h"

#include <filesystem>
#include <stdexcept>

#include "core/runtime/arguments.h"
#include "seamline/stereo.h"
#include "tools/bench/program.h"
#include "tools/bench/stereo_scene.h"
#include "tools/bench/timing.h"

namespace seamline::bench {
namespace {

struct StereoCase {
  int width;
  int height;
  StereoSettings settings;
  std::vector<Peer> gpu_peers;
};

struct StereoFrames {
  OwnedPlane left;
  OwnedPlane right;
  OwnedPlane disparity;
};

/// Every pixel whose block lies within one square must have that square's disparity.
void check(const StereoScene& scene, const Plane& disparity, Stream stream) {
  std::vector<std::int16_t> found(scene.left.size());
  copy(disparity,
       Plane{reinterpret_cast<std::uint8_t*>(found.data()), 2 * scene.width, scene.width,
             scene.height, 2},
       stream);
  stream.wait();
  constexpr int margin = 20;
  const auto inside = [](int position) {
    return position % StereoScene::square >= margin &&
           position % StereoScene::square < StereoScene::square - margin;
  };
  int pixels = 0;
  int unmatched = 0;
  for (int y = 0; y < scene.height; ++y) {
    for (int x = scene.count + margin; x < scene.width; ++x) {
      if (!inside(x) || !inside(y)) continue;
      const int value = found[y * scene.width + x];
      ++pixels;
      if (value == StereoMatcher::invalid) {
        ++unmatched;
      } else if (std::abs(value - scene.disparity(x, y) * StereoMatcher::steps_per_pixel) > 7) {
        throw std::runtime_error("The disparity is wrong at " + std::to_string(x) + ", " +
                                 std::to_string(y));
      }
    }
  }
  // Neighbouring squares show some of the same texture, which a left-right check rejects.
  if (unmatched > pixels / 10)
    throw std::runtime_error("Over a tenth of the pixels have no disparity");
}

void add_opencv_peer(Result& result, const StereoCase& each) {
  const auto program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("seamline-opencv-stereo");
  if (const auto time = output_of({program, std::to_string(each.width), std::to_string(each.height),
                                   std::to_string(each.settings.num_disparities),
                                   std::to_string(each.settings.block_size)})) {
    result.peers.push_back({"OpenCV StereoBM", std::stod(*time), true});
  } else {
    result.notes.emplace_back("OpenCV StereoBM did not run: it needs a build folder with OpenCV");
  }
}

Result measure(const StereoCase& each, Stream stream) {
  const Backend backend = stream.backend();
  StereoMatcher matcher(each.width, each.height, each.settings, backend);
  std::vector<StereoFrames> sets(sets_to_defeat_cache(std::size_t{4} * each.width * each.height));
  const auto match = [&](int n) {
    const StereoFrames& frames = sets[n % sets.size()];
    matcher.match({frames.left.view(), frames.right.view()}, frames.disparity.view(), {}, stream);
  };
  for (int n = 0; n < std::ssize(sets); ++n) {
    const StereoScene scene(each.width, each.height, each.settings.num_disparities, n);
    const auto hold = [&](const std::vector<std::uint8_t>& pixels) {
      OwnedPlane plane(each.width, each.height, 1, backend);
      copy(ConstPlane{pixels.data(), each.width, each.width, each.height}, plane.view(), stream);
      stream.wait();
      return plane;
    };
    sets[n] = {hold(scene.left), hold(scene.right),
               OwnedPlane(each.width, each.height, 2, backend)};
    if (n > 0) continue;
    match(n);
    check(scene, sets[n].disparity.view(), stream);
  }

  Result result = time_frames(stream, match);
  if (backend == Backend::cuda) {
    result.peers = each.gpu_peers;
  } else if (each.settings.method == StereoMethod::ssd) {
    add_opencv_peer(result, each);
  }
  return result;
}

Workload workload(const std::string& name, Backend backend, const StereoCase& each,
                  const std::string& how) {
  return {name,
          size_text(each.width, each.height) + ", " +
              std::to_string(each.settings.num_disparities) + " disparities, " + how,
          backend, [each](Stream stream) { return measure(each, stream); }};
}

}  // namespace

std::vector<Workload> stereo_workloads() {
  const StereoCase ssd{
      1920, 1080, {.num_disparities = 128}, {{"OpenCV CUDA StereoBM", 1.01, false}}};
  const StereoCase large{
      3840, 2160, {.num_disparities = 256}, {{"OpenCV CUDA StereoBM", 6.63, false}}};
  const StereoCase wide{1920, 1080, {.num_disparities = 128, .block_size = 39}};
  const StereoCase subpixel{1920, 1080, {.num_disparities = 128, .subpixel = true}};
  const StereoCase filtered{1920,
                            1080,
                            {.num_disparities = 128,
                             .prefilter = Prefilter::xsobel,
                             .uniqueness = 10,
                             .subpixel = true,
                             .lr_check = true,
                             .speckle_size = 100}};
  const StereoCase sgm{1920,
                       1080,
                       {.method = StereoMethod::sgm, .num_disparities = 128, .subpixel = true},
                       {{"libSGM", 2.67, false}}};
  return {workload("stereo-ssd", Backend::cuda, ssd, "block 19"),
          workload("stereo-ssd-4k", Backend::cuda, large, "block 19"),
          workload("stereo-ssd-wide", Backend::cuda, wide, "block 39"),
          workload("stereo-ssd-subpixel", Backend::cuda, subpixel, "block 19, sub-pixel"),
          workload("stereo-ssd-filtered", Backend::cuda, filtered,
                   "block 19, sub-pixel and every filter"),
          workload("stereo-sgm", Backend::cuda, sgm, "4 paths, sub-pixel"),
          depth_workload("stereo-depth-ssd", StereoMethod::ssd, Backend::cuda),
          depth_workload("stereo-depth-sgm", StereoMethod::sgm, Backend::cuda),
          depth_workload("stereo-depth-ssd", StereoMethod::ssd, Backend::cpu),
          workload("stereo-ssd", Backend::cpu, ssd, "block 19"),
          workload("stereo-sgm", Backend::cpu, sgm, "4 paths, sub-pixel")};
}

}  // namespace seamline::bench
