#include "core/stereo/range_finder.h"

#include <algorithm>
#include <numeric>

#include "core/runtime/backend.h"
#include "kernels/stereo/stereo.h"
#include "kernels/warp/shrink.h"

namespace seamline {
namespace {

constexpr int survey_width = 320;
/// Islands up to this size in the small pictures are taken for mismatches.
constexpr int survey_speckle = 30;
constexpr int range_step = 16;

}  // namespace

std::vector<int> RangeFinder::histogram_of(const StereoPair& pair, Stream stream) {
  using kernels::divide_up;
  if (!matcher_ || size_.width != pair.left.width || size_.height != pair.left.height) {
    size_ = {pair.left.width, pair.left.height};
    factor_ = divide_up(size_.width, survey_width);
    const int width = divide_up(size_.width, factor_);
    const int height = divide_up(size_.height, factor_);
    count_ = std::max(width / 2 / 8 * 8, 8);
    matcher_.emplace(width, height,
                     StereoSettings{.method = StereoMethod::sgm,
                                    .num_disparities = count_,
                                    .uniqueness = 5,
                                    .lr_check = true,
                                    .speckle_size = survey_speckle},
                     stream.backend());
    for (OwnedPlane& plane : shrunk_) plane = OwnedPlane(width, height, 1, stream.backend());
    disparity_ = OwnedPlane(width, height, 2, stream.backend());
  }

  std::array<ConstPlane, 4> planes{pair.left, pair.right, pair.left_mask, pair.right_mask};
  std::vector<kernels::Shrinking> shrinking;
  for (int i = 0; i < 4 && planes[i].data != nullptr && factor_ > 1; ++i) {
    shrinking.push_back({view_of(planes[i]), view_of(shrunk_[i].view()), factor_, factor_, 1, 1});
    planes[i] = shrunk_[i].view();
  }
  launch(kernels::ShrinkJob{shrinking}, stream);
  const Plane& found = disparity_.view();
  matcher_->match({planes[0], planes[1], planes[2], planes[3]}, found, {}, stream);
  std::vector<std::int16_t> values(static_cast<std::size_t>(found.width) * found.height);
  copy(found,
       Plane{reinterpret_cast<std::uint8_t*>(values.data()),
             static_cast<std::ptrdiff_t>(found.row_bytes()), found.width, found.height, 2},
       stream);
  stream.wait();

  std::vector<int> histogram(count_);
  for (const int value : values) {
    if (value != StereoMatcher::invalid) ++histogram[kernels::whole_pixels(value)];
  }
  return histogram;
}

DisparityRange RangeFinder::range_for(const StereoPair& pair, Stream stream) {
  const std::vector<int> histogram = histogram_of(pair, stream);
  const auto pixels_in = [&](int least, int count) {
    int pixels = 0;
    for (int i = 0; i < count_; ++i) {
      // A small picture's disparity is good to one of its pixels.
      if (std::max(i - 1, 0) * factor_ >= least && (i + 1) * factor_ < least + count) {
        pixels += histogram[i];
      }
    }
    return pixels;
  };
  const int all = std::accumulate(histogram.begin(), histogram.end(), 0);
  if (range_.count > 0 && pixels_in(range_.least, range_.count) == all) return range_;

  int nearest = count_ - 1;
  while (nearest > 0 && histogram[nearest] == 0) --nearest;
  // Thin things that the small pictures miss may be nearer still.
  const int end = kernels::divide_up((nearest + 2) * factor_ * 5 / 4, range_step) * range_step;
  const int longest = std::min(kernels::most_disparities, (size_.width - 1) / 8 * 8);
  const int count = std::min(std::max({end, range_.count, 2 * range_step}), longest);
  int best = 0;
  for (int least = 0; least + count <= end && least <= 1536; least += range_step) {
    if (pixels_in(least, count) > pixels_in(best, count)) best = least;
  }
  const int slack = all / 100;
  if (count != range_.count || pixels_in(best, count) > pixels_in(range_.least, count) + slack) {
    range_ = {best, count};
  }
  range_.is_too_short = pixels_in(range_.least, count) < all - slack;
  return range_;
}

}  // namespace seamline
