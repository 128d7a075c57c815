#include "core/stitch/play/motion_detector.h"

#include <algorithm>

#include "core/stitch/play/play_area.h"

namespace seamline::play {
namespace {

using kernels::Float3;
using kernels::PlaceSceneTiles;
using kernels::radians;
using kernels::scene_tile_side;

/// Degrees. A football fills one cell at 100 m.
constexpr double finest_cell = 0.12;
/// Bounds the cost for a rig that sees all round: its cells are coarser.
constexpr double most_cells = 700e3;
/// The pitches that are watched without a field.
constexpr int lowest_pitch = -65;
constexpr int highest_pitch = 12;
/// Most of a field is near the horizon, however far down the cameras see. This is the pitch of
/// what is five masts' heights away.
constexpr double lowest_middle = -12;
/// Seconds. The mean keeps up with a cloud's edge; the deviation takes in a player who has stood
/// for about twice its own.
constexpr double mean_time = 0.7;
constexpr double deviation_time = 2.5;

std::vector<Float3> tables_of(const StitchPlan& plan) {
  constexpr double node_degrees = 180.0 / (PlaceSceneTiles::table_rows - 1);
  std::vector<Float3> tables;
  for (const Footprint& camera : plan.cameras) {
    for (int y = 0; y < PlaceSceneTiles::table_rows; ++y) {
      for (int x = 0; x < PlaceSceneTiles::table_columns; ++x) {
        const auto pixel =
            camera.model().pixel_of(direction_of({x * node_degrees - 180, 90 - y * node_degrees}));
        const Double2 at = camera.model().geometry().position_of(pixel.value_or(Double2{}));
        tables.push_back(pixel && std::abs(at.x) + std::abs(at.y) < 10
                             ? to_float(Double3{at.x, at.y, camera.edge_distance_at(*pixel)})
                             : Float3{0, 0, -1e6F});
      }
    }
  }
  return tables;
}

kernels::BytePicture bytes_of(const kernels::WarpSource& source) {
  using kernels::Layout;
  const kernels::ConstPlaneView& luma = source.planes[0].view;
  if (luma.data == nullptr) return {};
  const kernels::PlaneElements elements = elements_of(source.layout);
  const bool rgb = is_rgb(source.layout);
  const bool packed = source.layout == Layout::yuy2 || source.layout == Layout::uyvy;
  const int bytes = elements.channel_bytes;
  // Of 16 bits, the high byte.
  const auto channel = [&](const kernels::ConstPlaneView& plane, int index) {
    return plane.data + index * bytes + bytes - 1;
  };
  const kernels::ConstPlaneView& u = source.planes[rgb ? 0 : 1].view;
  const kernels::ConstPlaneView& v = source.layout == Layout::planar ? source.planes[2].view : u;
  const int first = source.layout == Layout::yuy2 ? 1 : 0;
  const int second = rgb || packed ? first + 2 : elements.chroma_channels - 1;
  return {.luma = channel(luma, rgb || source.layout == Layout::uyvy ? 1 : 0),
          .chroma = {channel(u, first), channel(v, second)},
          .luma_stride = static_cast<int>(luma.stride),
          .chroma_strides = {static_cast<int>(u.stride), static_cast<int>(v.stride)},
          .width = luma.width,
          .height = luma.height,
          .luma_step = static_cast<std::uint8_t>(elements.first_channels * bytes),
          .chroma_step = static_cast<std::uint8_t>((rgb ? 4 : elements.chroma_channels) * bytes),
          .chroma_shift_x = static_cast<std::uint8_t>(rgb ? 0 : 1),
          .chroma_shift_y = static_cast<std::uint8_t>(rgb || packed ? 0 : 1),
          .scale = source.planes[0].placement.scale,
          .is_rgb = rgb};
}

/// The whole degrees of yaw and pitch that are worth watching.
class WatchedDegrees {
 public:
  explicit WatchedDegrees(const StitchPlan& plan) : watched_(360 * 180) {
    const auto field =
        plan.rig->field.empty() ? std::nullopt : std::optional(Field(plan.rig->field));
    Double3 ground{0, 1e-3, 1e-2};
    for (int yaw = -180; yaw < 180; ++yaw) {
      int above_field = headroom + 1;
      for (int pitch = -90; pitch < 90; ++pitch) {
        const Double3 direction = direction_of({yaw + 0.5, pitch + 0.5});
        const bool is_on_field = field && (field->contains(direction) ||
                                           field->distance_to_edge(direction) < radians(1));
        above_field = is_on_field ? 0 : above_field + 1;
        if (field ? above_field > headroom : pitch < lowest_pitch || pitch >= highest_pitch)
          continue;
        if (plan.coverage.cameras_at(direction).none()) continue;
        watched_[index_of(yaw, pitch)] = true;
        ground = ground + direction;
      }
    }
    middle_ = bearing_of(field ? field->middle() : ground);
    if (!field) middle_.pitch = std::max(middle_.pitch, lowest_middle);
  }

  [[nodiscard]] const Bearing& middle() const { return middle_; }
  [[nodiscard]] bool has(double yaw, double pitch) const {
    return std::abs(pitch + 0.5) < 89.5 && watched_[index_of(std::floor(yaw), std::floor(pitch))];
  }

 private:
  static int index_of(int yaw, int pitch) { return (pitch + 90) * 360 + (yaw + 720) % 360; }

  std::vector<bool> watched_;
  Bearing middle_;
};

}  // namespace

MotionDetector::MotionDetector(const StitchPlan& plan, Stream stream)
    : plan_(plan), tables_(tables_of(plan), stream) {
  watched_ = {lay_out(), stream};
  const std::size_t cells = static_cast<std::size_t>(cells_.columns) * cells_.rows;
  tiles_ = {watched_.size(), stream.backend()};
  for (auto& background : backgrounds_) background = {cells, stream.backend()};
  mask_ = {cells / 8, stream.backend()};
  host_mask_ = {cells / 8, stream.backend()};
}

/// Sets the cells and the middle, and returns which tiles are watched.
std::vector<std::uint8_t> MotionDetector::lay_out() {
  const WatchedDegrees watched(plan_);
  middle_ = watched.middle();
  const int ahead = static_cast<int>(middle_.yaw);
  const int level = static_cast<int>(middle_.pitch);
  Box bounds{1.0 * ahead, 1.0 * level, ahead + 1.0, level - 1.0};
  double area = 0;
  for (int yaw = ahead - 180; yaw < ahead + 180; ++yaw) {
    for (int pitch = -90; pitch < 90; ++pitch) {
      if (!watched.has(yaw, pitch)) continue;
      bounds = {std::min<double>(bounds.left, yaw), std::max(bounds.top, pitch + 1.0),
                std::max(bounds.right, yaw + 1.0), std::min<double>(bounds.bottom, pitch)};
      ++area;
    }
  }
  double detail = 0;
  for (const Footprint& camera : plan_.cameras)
    detail = std::max(detail, camera.model().pixels_per_radian());
  const double step = std::max(
      {finest_cell, std::min(kernels::degrees(1 / detail), 1.0), std::sqrt(area / most_cells)});
  const auto cells_in = [&](double degrees, int multiple) {
    return static_cast<int>(std::ceil(degrees / step / multiple)) * multiple;
  };
  cells_ = {bounds.left, bounds.top, step, cells_in(bounds.right - bounds.left, 64),
            cells_in(bounds.top - bounds.bottom, scene_tile_side)};

  std::vector<std::uint8_t> tiles;
  for (int y = scene_tile_side / 2; y < cells_.rows; y += scene_tile_side) {
    for (int x = scene_tile_side / 2; x < cells_.columns; x += scene_tile_side) {
      const double yaw = cells_.left + x * step;
      tiles.push_back(yaw < bounds.right && watched.has(yaw, cells_.top - y * step) ? 1 : 0);
    }
  }
  return tiles;
}

void MotionDetector::look(CameraPyramid& cameras, const kernels::Axes& pose,
                          std::optional<double> elapsed, Stream stream) {
  const WarpSources sources = cameras.sources_for(radians(cells_.step), stream);
  std::array<kernels::BytePicture, kernels::max_sources> pictures{};
  std::ranges::transform(sources, pictures.begin(), bytes_of);
  const auto rate = [&](double time_constant) {
    return static_cast<float>(-std::expm1(-elapsed.value_or(0) / time_constant));
  };
  std::swap(backgrounds_[0], backgrounds_[1]);
  const kernels::SceneGrid grid{cells_.columns / scene_tile_side, cells_.rows / scene_tile_side,
                                tiles_.data(), backgrounds_[0].data()};
  launch(kernels::BackgroundJob{{grid,
                                 pictures,
                                 static_cast<int>(plan_.cameras.size()),
                                 tables_.data(),
                                 watched_.data(),
                                 to_float(Double2{radians(cells_.left), radians(cells_.top)}),
                                 static_cast<float>(radians(cells_.step * scene_tile_side)),
                                 {to_float(pose.x), to_float(pose.y), to_float(pose.z)},
                                 !elapsed},
                                {grid, pictures, backgrounds_[1].data(), mask_.data(),
                                 rate(mean_time), rate(deviation_time)}},
         stream);
  copy_bytes(mask_.data(), host_mask_.data(), mask_.size(), stream);
}

}  // namespace seamline::play
