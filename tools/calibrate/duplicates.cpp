// Finds inputs that show one picture, even if one of them was resized or encoded again.
#include "tools/calibrate/duplicates.h"

namespace seamline::calibration {
namespace {

/// Fine enough that the two cameras of a stereo pair differ.
constexpr int compared_side = 640;

/// The picture at this size, without its noise and its shading.
cv::Mat1f band_passed(const cv::Mat& frame, const cv::Size& size) {
  cv::Mat picture;
  cv::resize(frame, picture, size, 0, 0, cv::INTER_AREA);
  picture.convertTo(picture, CV_32F);
  cv::Mat1f fine;
  cv::Mat1f coarse;
  cv::GaussianBlur(picture, fine, {}, 1);
  cv::GaussianBlur(picture, coarse, {}, 3);
  return cv::Mat1f(fine - coarse);
}

/// Each block with detail has one vote, so that a caption or a fisheye's rim cannot decide.
bool are_alike(const std::vector<cv::Mat1f>& first, const std::vector<cv::Mat1f>& second) {
  constexpr int side = 24;
  constexpr double least_detail = 1.5 * side;
  int detailed = 0;
  int alike = 0;
  for (std::size_t frame = 0; frame < first.size(); ++frame) {
    for (int y = 0; y + side <= first[frame].rows; y += side) {
      for (int x = 0; x + side <= first[frame].cols; x += side) {
        const cv::Mat1f one = first[frame]({x, y, side, side});
        const cv::Mat1f other = second[frame]({x, y, side, side});
        if (std::max(cv::norm(one), cv::norm(other)) < least_detail) continue;
        ++detailed;
        alike += one.dot(other) > 0.85 * cv::norm(one) * cv::norm(other) ? 1 : 0;
      }
    }
  }
  return alike > 0.9 * detailed;
}

}  // namespace

std::optional<Pair> find_duplicates(const std::vector<Footage>& inputs) {
  constexpr std::size_t most_frames = 3;
  cv::Size size(compared_side, compared_side);
  for (const Footage& input : inputs) {
    size = {std::min(size.width, input.frames[0].cols),
            std::min(size.height, input.frames[0].rows)};
  }
  std::vector<std::vector<cv::Mat1f>> details(inputs.size());
  in_parallel(inputs.size(), [&](int i) {
    for (std::size_t frame = 0; frame < std::min(inputs[i].frames.size(), most_frames); ++frame) {
      details[i].push_back(band_passed(inputs[i].frames[frame], size));
    }
  });
  for (int second = 0; second < std::ssize(inputs); ++second) {
    for (int first = 0; first < second; ++first) {
      if (are_alike(details[first], details[second])) return Pair{first, second};
    }
  }
  return std::nullopt;
}

}  // namespace seamline::calibration
