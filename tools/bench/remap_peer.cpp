#include "tools/bench/remap_peer.h"

#include <cmath>
#include <numbers>

#include "core/rig/camera_model.h"
#include "core/runtime/backend.h"
#include "kernels/cpu/threads.h"
#include "tools/bench/npp.h"
#include "tools/bench/timing.h"

namespace seamline::bench {
namespace {

struct Maps {
  std::vector<float> x;
  std::vector<float> y;
};

Maps maps_of(const Camera& camera, int width, int height) {
  const CameraModel model(camera);
  Maps maps{std::vector<float>(std::size_t{1} * width * height), maps.x};
  kernels::parallel_for(height, 16, [&](int begin, int end) {
    for (int i = begin * width; i < end * width; ++i) {
      const int row = i / width;
      const double longitude = std::numbers::pi * (2 * (i % width + 0.5) / width - 1);
      const double down = std::numbers::pi * ((row + 0.5) / height - 0.5);
      const Double3 direction{std::sin(longitude) * std::cos(down), std::sin(down),
                              std::cos(longitude) * std::cos(down)};
      const Double2 pixel = model.pixel_of(direction).value_or(Double2{-10, -10});
      maps.x[i] = static_cast<float>(pixel.x);
      maps.y[i] = static_cast<float>(pixel.y);
    }
  });
  return maps;
}

/// Smooth enough that the value at any position is known without interpolating.
double shade_at(double x, double y) { return 128 + 60 * std::sin(x / 40) + 60 * std::sin(y / 30); }

double time_remap(const Camera& camera, int width, int height, Stream stream) {
  std::vector<std::uint8_t> picture;
  for (int y = 0; y < camera.height; ++y) {
    for (int x = 0; x < camera.width; ++x) picture.push_back(std::lround(shade_at(x, y)));
  }
  const Maps maps = maps_of(camera, width, height);
  const Buffer source = upload<std::uint8_t>(picture, stream);
  const Buffer x_map = upload<float>(maps.x, stream);
  const Buffer y_map = upload<float>(maps.y, stream);
  const Buffer destination(maps.x.size(), Backend::cuda);
  // The maps alone are several times the cache, so one set of data will do.
  const auto remap = [&, npp = Npp(stream)](int /*frame*/) {
    const std::ptrdiff_t map_stride = width * std::ptrdiff_t{sizeof(float)};
    npp.remap({source.data(), camera.width, camera.width, camera.height},
              {x_map.data(), map_stride, width, height, 4},
              {y_map.data(), map_stride, width, height, 4},
              {destination.data(), width, width, height});
  };
  remap(0);
  std::vector<std::uint8_t> drawn(destination.size());
  copy_bytes(destination.data(), drawn.data(), drawn.size(), stream);
  stream.wait();
  for (std::size_t i = 0; i < drawn.size(); i += 101) {
    const double x = maps.x[i];
    const double y = maps.y[i];
    const bool seen = x > 1 && y > 1 && x < camera.width - 2 && y < camera.height - 2;
    if (seen && std::abs(drawn[i] - shade_at(x, y)) > 3) {
      throw std::runtime_error("NPP's result is wrong");
    }
  }
  return median_milliseconds(stream, remap);
}

}  // namespace

void add_remap_peer(Result& result, const Rig& rig, Stream stream) {
  add_npp_peer(result, "NPP remap of one plane from one camera", [&] {
    return time_remap(rig.cameras[0], rig.output.width, rig.output.height, stream);
  });
}

}  // namespace seamline::bench
