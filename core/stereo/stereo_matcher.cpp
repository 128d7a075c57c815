#include <algorithm>

#include "core/runtime/arguments.h"
#include "core/runtime/backend.h"
#include "kernels/stereo/stereo_steps.h"
#include "seamline/stereo.h"

namespace seamline {
namespace {

using kernels::Region;
using Measure = kernels::BlockTestJob::Measure;

static_assert(StereoMatcher::invalid == kernels::no_match &&
              StereoMatcher::steps_per_pixel == kernels::subpixel_steps);

void check_range(const char* name, int value, int least, int most, bool fits = true,
                 const char* rule = "") {
  if (fits && value >= least && value <= most) return;
  refuse(std::string("The ") + name + " must be " + rule + "from " + std::to_string(least) +
         " to " + std::to_string(most) + ", not " + std::to_string(value));
}

/// The pixels that can have a disparity.
Region matched_region(int width, int height, const StereoSettings& settings) {
  const int radius = settings.method == StereoMethod::ssd ? settings.block_size / 2 : 0;
  const Region region = kernels::region_of_blocks(width, height, settings.min_disparity,
                                                  settings.num_disparities, radius);
  if (region.x0 >= region.x1 || region.y0 >= region.y1) {
    refuse("Pictures of " + size_text(width, height) + " are too small to search " +
           std::to_string(settings.num_disparities) + " disparities from " +
           std::to_string(settings.min_disparity) +
           (radius > 0 ? " with a block of " + std::to_string(settings.block_size) : "") +
           ": they must be at least " +
           size_text(width + region.x0 - region.x1 + 1, 2 * radius + 1));
  }
  return settings.method == StereoMethod::ssd ? region : Region{0, 0, width, height};
}

}  // namespace

void check_settings(const StereoSettings& settings) {
  check_range("number of disparities", settings.num_disparities, 8, kernels::most_disparities,
              settings.num_disparities % 8 == 0, "a multiple of 8 ");
  check_range("block size", settings.block_size, 3, kernels::largest_block,
              settings.block_size % 2 != 0, "an odd number ");
  check_range("least disparity", settings.min_disparity, -1536, 1536);
  check_range("prefilter cap", settings.prefilter_cap, 1, 127);
  check_range("texture threshold", settings.texture_threshold, 0, 1020);
  check_range("uniqueness", settings.uniqueness, 0, 1000);
  check_range("speckle size", settings.speckle_size, 0, INT32_MAX);
  check_range("speckle range", settings.speckle_range, 0, 255);
}

class StereoMatcher::Implementation {
 public:
  Implementation(int width, int height, const StereoSettings& settings, Backend backend)
      : width_(width),
        height_(height),
        settings_(settings),
        backend_(backend),
        is_ssd_(settings.method == StereoMethod::ssd),
        radius_(is_ssd_ ? settings.block_size / 2 : kernels::census_radius),
        region_(matched_region(width, height, settings)) {
    const auto plane = [&](int element_size) {
      return OwnedPlane(width, height, element_size, backend);
    };
    covered_ = {plane(1), plane(1)};
    if (is_ssd_ && settings.prefilter == Prefilter::xsobel) filtered_ = {plane(1), plane(1)};
    if (is_ssd_ && settings.texture_threshold > 0) textured_ = plane(1);
    if (settings.lr_check) reverse_ = plane(2);
    if (settings.speckle_size > 0) forest_ = Buffer(2 * sizeof(int) * width * height, backend);
    if (is_ssd_) return;
    unsmoothed_ = plane(2);
    workspace_ = Buffer(dispatch(backend,
                                 [&](auto target) {
                                   return sgm_workspace_bytes(width, height,
                                                              settings.num_disparities, target);
                                 }),
                        backend);
  }

  void match(const StereoPair& pair, const Plane& disparity, const Plane& confidence,
             Stream stream) {
    check_arguments(pair, disparity, confidence, stream);
    const kernels::DisparitySearch forward{prefilter(pair.left, filtered_[0], stream),
                                           prefilter(pair.right, filtered_[1], stream),
                                           settings_.min_disparity,
                                           settings_.num_disparities,
                                           settings_.subpixel,
                                           settings_.uniqueness,
                                           view_of(disparity),
                                           view_of(confidence)};
    search(forward, region_, stream);
    if (settings_.lr_check) {
      // Every block of the right picture is searched, so that any match can be confirmed.
      search({forward.right, forward.left, 1 - forward.least - forward.count, forward.count, false,
              0, view_of(reverse_.view())},
             {radius_, radius_, width_ - radius_, height_ - radius_}, stream);
    }

    const auto test_blocks = [&](const kernels::ConstPlaneView& picture, Measure measure,
                                 int least_mean, const OwnedPlane& result) {
      const kernels::PlaneView passed = view_of(result.view());
      if (picture.data == nullptr || passed.data == nullptr) return kernels::PlaneView{};
      launch(kernels::BlockTestJob{picture, measure, radius_, least_mean, passed}, stream);
      return passed;
    };
    each_pixel(
        kernels::ScreenStep{
            forward.disparity, forward.confidence, region_,
            test_blocks(forward.left, Measure::sobel_magnitude, settings_.texture_threshold,
                        textured_),
            test_blocks(view_of(pair.left_mask), Measure::non_zero, 1, covered_[0]),
            test_blocks(view_of(pair.right_mask), Measure::non_zero, 1, covered_[1]),
            view_of(reverse_.view())},
        stream);
    if (settings_.speckle_size > 0) remove_speckles(forward, stream);
  }

 private:
  void check_arguments(const StereoPair& pair, const Plane& disparity, const Plane& confidence,
                       Stream stream) const {
    if (stream.backend() != backend_) refuse("The matcher was made for the other back end");
    const auto check = [&](const ConstPlane& plane, const char* name, int element_size) {
      check_plane(plane, name);
      if (plane.width != width_ || plane.height != height_) {
        refuse(name + (" is " + size_text(plane.width, plane.height)) +
               ", and the matcher was made for " + size_text(width_, height_));
      }
      const auto address_bits = reinterpret_cast<std::uintptr_t>(plane.data) | plane.stride;
      if (plane.element_size != element_size || address_bits % element_size != 0) {
        refuse(name + (" must hold aligned " + std::to_string(8 * element_size)) + "-bit elements");
      }
    };
    check(pair.left, "The left picture", 1);
    check(pair.right, "The right picture", 1);
    check(disparity, "The disparity plane", 2);
    if (pair.left_mask.data != nullptr) check(pair.left_mask, "The left mask", 1);
    if (pair.right_mask.data != nullptr) check(pair.right_mask, "The right mask", 1);
    if (confidence.data != nullptr) check(confidence, "The confidence plane", 1);
  }

  template <class Step>
  void each_pixel(const Step& step, Stream stream) const {
    launch(kernels::StereoStepJob{width_, height_, step}, stream);
  }

  [[nodiscard]] kernels::ConstPlaneView prefilter(const ConstPlane& picture,
                                                  const OwnedPlane& filtered, Stream stream) const {
    if (filtered.view().data == nullptr) return view_of(picture);
    each_pixel(
        kernels::PrefilterStep{view_of(picture), settings_.prefilter_cap, view_of(filtered.view())},
        stream);
    return view_of(ConstPlane(filtered.view()));
  }

  void search(kernels::DisparitySearch wanted, const Region& region, Stream stream) const {
    if (is_ssd_) return launch(kernels::SsdJob{wanted, radius_, region}, stream);
    // Each filter writes to the other plane, and the last to the caller's.
    const kernels::PlaneView result = wanted.disparity;
    const kernels::PlaneView spare = view_of(unsmoothed_.view());
    if (!wanted.subpixel) wanted.disparity = spare;
    launch(kernels::SgmJob{wanted, workspace_.data()}, stream);
    each_pixel(kernels::MedianStep{wanted.disparity, wanted.subpixel ? spare : result}, stream);
    if (wanted.subpixel) each_pixel(kernels::AverageStep{spare, result}, stream);
  }

  void remove_speckles(const kernels::DisparitySearch& found, Stream stream) const {
    using kernels::Speckles;
    auto* words = reinterpret_cast<int*>(forest_.data());
    const Speckles speckles{found.disparity,
                            found.confidence,
                            settings_.speckle_range * steps_per_pixel,
                            settings_.speckle_size,
                            words,
                            words + width_ * height_};
    each_pixel(Speckles::Seed{speckles}, stream);
    each_pixel(Speckles::Join{speckles}, stream);
    each_pixel(Speckles::Count{speckles}, stream);
    each_pixel(Speckles::Clear{speckles}, stream);
  }

  int width_;
  int height_;
  StereoSettings settings_;
  Backend backend_;
  bool is_ssd_;
  int radius_;
  Region region_;

  // Those that the settings do not call for are empty.
  std::array<OwnedPlane, 2> filtered_;
  std::array<OwnedPlane, 2> covered_;
  OwnedPlane textured_;
  OwnedPlane reverse_;
  OwnedPlane unsmoothed_;
  Buffer workspace_;
  Buffer forest_;
};

StereoMatcher::StereoMatcher(int width, int height, const StereoSettings& settings,
                             Backend backend) {
  check_settings(settings);
  check_size(width, height, "The picture");
  implementation_ = std::make_unique<Implementation>(width, height, settings, backend);
}

StereoMatcher::StereoMatcher(StereoMatcher&& other) noexcept = default;
StereoMatcher& StereoMatcher::operator=(StereoMatcher&& other) noexcept = default;
StereoMatcher::~StereoMatcher() = default;

void StereoMatcher::match(const StereoPair& pair, const Plane& disparity, const Plane& confidence,
                          Stream stream) {
  implementation_->match(pair, disparity, confidence, stream);
}

}  // namespace seamline
