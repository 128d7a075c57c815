#include "core/stitch/render/camera_pyramid.h"

#include <algorithm>
#include <bitset>
#include <utility>

#include "core/image/frame_layout.h"

namespace seamline {
namespace {

/// A picture is shrunk once it has all but this much of the next whole factor's detail.
constexpr double near_enough = 0.25;
constexpr double near_enough_to_be_sharp = 0.06;

int channels_in(const kernels::PlaneElements& elements, int plane) {
  return plane == 0 ? elements.first_channels : elements.chroma_channels;
}

/// Narrows it to what bilinear reads of these positions need. Rows keep their alignment.
void crop_to(const kernels::FloatBounds& part, kernels::Shrinking& job) {
  constexpr int aligned = 16;
  auto& [source, destination, box_width, box_height, channels, channel_bytes] = job;
  const auto around = [](float least, float most, int size) {
    return std::pair(std::clamp(static_cast<int>(least * size) - 3, 0, size - 1),
                     std::clamp(static_cast<int>(most * size) + 3, 1, size));
  };
  auto [left, right] = around(part.least.x, part.most.x, destination.width);
  const auto [top, bottom] = around(part.least.y, part.most.y, destination.height);
  left = left / aligned * aligned;
  const auto cropped = [&](auto plane, int across, int down) {
    return decltype(plane){plane.row(top * down) + left * across * channels * channel_bytes,
                           plane.stride, std::min(right * across, plane.width) - left * across,
                           std::min(bottom * down, plane.height) - top * down};
  };
  source = cropped(source, box_width, box_height);
  destination = cropped(destination, 1, 1);
}

}  // namespace

CameraPyramid::CameraPyramid(const StitchPlan& plan)
    : plan_(plan), inputs_(plan.rig->input_count()) {}

void CameraPyramid::set_frames(Inputs inputs) {
  frames_.assign(inputs.begin(), inputs.end());
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (const auto& frame = inputs[i]; frame && frame->format != inputs_[i].format) {
      inputs_[i] = lay_out(i, *frame);
    }
    for (Level& level : inputs_[i].levels) {
      level.is_made = level.is_frame();
      level.is_sharpened = false;
    }
  }
}

CameraPyramid::Input CameraPyramid::lay_out(int input, const ConstFrame& frame) const {
  const FrameFormat& format = frame.format;
  Input made{format, {HUGE_VAL, HUGE_VAL}};
  Double2& detail = made.pixels_per_radian;
  for (std::size_t i = 0; i < plan_.cameras.size(); ++i) {
    const Camera& camera = plan_.rig->cameras[i];
    if (camera.input != input) continue;
    const double own = plan_.cameras[i].model().pixels_per_radian();
    detail = {std::min(detail.x, own * format.width / camera.width),
              std::min(detail.y, own * format.height / camera.height)};
  }
  const auto factor_along = [&](double along, int factor) {
    return static_cast<int>(factor * std::min(along / std::min(detail.x, detail.y), 16.0) +
                            near_enough);
  };

  const kernels::WarpSource source = source_of(frame);
  const kernels::PlaneElements elements = elements_of(source.layout);
  constexpr int least_side = 8;
  std::vector<std::size_t> offsets{0};
  for (int i = 0; i < std::ssize(factors); ++i) {
    Level level =
        i < direct_levels
            ? Level{factor_along(detail.x, factors[i]), factor_along(detail.y, factors[i])}
            : Level{2 * made.levels[i - 2].across, 2 * made.levels[i - 2].down};
    if (level.across * least_side > format.width || level.down * least_side > format.height) break;
    for (int p = 0; p <= elements.chroma_planes && !level.is_frame(); ++p) {
      constexpr std::size_t alignment = kernels::allocation_alignment;
      constexpr int row_alignment = 128;
      kernels::PlaneView& plane = level.planes[p];
      plane.width = kernels::divide_up(source.planes[p].view.width, level.across);
      plane.height = kernels::divide_up(source.planes[p].view.height, level.down);
      const int row_bytes = plane.width * channels_in(elements, p) * elements.channel_bytes;
      plane.stride = kernels::divide_up(row_bytes, row_alignment) * row_alignment;
      const auto bytes = static_cast<std::size_t>(plane.stride * plane.height);
      // The first plane is followed by its sharpened copy.
      for (int copy = 0; copy < (p == 0 ? 2 : 1); ++copy)
        offsets.push_back(offsets.back() + kernels::divide_up(bytes, alignment) * alignment);
    }
    level.sharp = level.planes[0];
    made.levels.push_back(level);
  }
  made.memory = Buffer(offsets.back(), plan_.backend);
  auto offset = offsets.begin();
  for (Level& level : made.levels) {
    auto& [first, second, third] = level.planes;
    for (kernels::PlaneView* plane : {&first, &level.sharp, &second, &third}) {
      if (plane->width > 0) plane->data = made.memory.data() + *offset++;
    }
  }
  return made;
}

double CameraPyramid::least_pixel_for(Choice choice, Detail detail) const {
  if (choice.level < 0) return 0;
  const Input& input = inputs_[input_of(choice.camera)];
  const Level& level = input.levels[choice.level];
  const double slack = detail == Detail::sharp ? near_enough_to_be_sharp : near_enough;
  const auto least = [&](int factor, double pixels_per_radian) {
    return factor > 1 ? (factor - slack) / pixels_per_radian : 0;
  };
  return std::max(least(level.across, input.pixels_per_radian.x),
                  least(level.down, input.pixels_per_radian.y));
}

int CameraPyramid::level_for(int camera, double radians_per_pixel, Detail detail) const {
  const int input = input_of(camera);
  int level = frames_[input] ? static_cast<int>(inputs_[input].levels.size()) - 1 : -1;
  while (level >= 0 && least_pixel_for({camera, level}, detail) > radians_per_pixel) --level;
  return level;
}

kernels::WarpSource CameraPyramid::source_at(int input, int level) const {
  kernels::WarpSource source = source_of(frames_[input].value_or(ConstFrame{}));
  if (level < 0 || inputs_[input].levels[level].is_frame()) return source;
  const Level& shrunk = inputs_[input].levels[level];
  const kernels::Placement shrink{{1.0F / shrunk.across, 1.0F / shrunk.down}, {0, 0}};
  for (int p = 0; p <= elements_of(source.layout).chroma_planes; ++p) {
    const kernels::Placement whole = source.planes[p].placement;
    source.planes[p] = {shrunk.planes[p], {shrink(whole.scale), shrink(whole.offset)}};
  }
  return source;
}

void CameraPyramid::add_shrinking(int input, int level, Parts parts) {
  Level& made = inputs_[input].levels[level];
  // A part is made again if all is asked for later, so it pays only if it is small.
  const kernels::Float2 part =
      parts.empty() ? kernels::Float2{1, 1} : parts[input].most - parts[input].least;
  made.is_made = part.x * part.y > 0.5F;
  const bool is_direct = level < direct_levels;
  const kernels::WarpSource from = source_at(input, is_direct ? -1 : level - 2);
  const kernels::PlaneElements elements = elements_of(from.layout);
  for (int p = 0; p <= elements.chroma_planes; ++p) {
    shrinking_.push_back({from.planes[p].view, made.planes[p], is_direct ? made.across : 2,
                          is_direct ? made.down : 2, channels_in(elements, p),
                          elements.channel_bytes});
    if (!made.is_made) crop_to(parts[input], shrinking_.back());
  }
}

WarpSources CameraPyramid::sources_for(double radians_per_pixel, Stream stream, Parts parts) {
  std::array<Choice, max_cameras> choices{};
  for (int camera = 0; camera < std::ssize(plan_.cameras); ++camera)
    choices[camera] = {camera, level_for(camera, radians_per_pixel, Detail::plain)};
  return sources_at(std::span(choices).first(plan_.cameras.size()), Detail::plain, stream, parts);
}

WarpSources CameraPyramid::sources_at(std::span<const Choice> choices, Detail detail, Stream stream,
                                      Parts parts) {
  shrink(choices, parts, stream);
  WarpSources sources{};
  for (std::size_t i = 0; i < choices.size(); ++i) {
    const int input = input_of(choices[i].camera);
    if (frames_[input]) sources[i] = source_at(input, choices[i].level);
  }
  if (detail == Detail::sharp) sharpen(choices, sources, stream);
  return sources;
}

void CameraPyramid::shrink(std::span<const Choice> choices, Parts parts, Stream stream) {
  // By input.
  std::array<std::bitset<factors.size()>, max_cameras> wanted, halved;
  for (const auto [camera, level] : choices) {
    if (level >= 0) wanted[input_of(camera)].set(level);
    for (int from = level - 2; from + 2 >= direct_levels; from -= 2)
      halved[input_of(camera)].set(from);
  }
  for (int level = 0; level < std::ssize(factors); ++level) {
    shrinking_.clear();
    for (int input = 0; input < std::ssize(frames_); ++input) {
      if ((wanted[input] | halved[input])[level] && !inputs_[input].levels[level].is_made)
        add_shrinking(input, level, halved[input][level] ? Parts{} : parts);
    }
    launch(kernels::ShrinkJob{shrinking_}, stream);
  }
}

void CameraPyramid::sharpen(std::span<const Choice> choices, WarpSources& sources, Stream stream) {
  sharpening_.clear();
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (choices[i].level < 0) continue;
    Level& level = inputs_[input_of(choices[i].camera)].levels[choices[i].level];
    if (level.is_frame()) continue;
    sources[i].planes[0].view = level.sharp;
    if (std::exchange(level.is_sharpened, true)) continue;
    const kernels::PlaneElements elements = elements_of(sources[i].layout);
    sharpening_.push_back(
        {level.planes[0], level.sharp, elements.first_channels, elements.channel_bytes});
  }
  launch(kernels::SharpenJob{sharpening_}, stream);
}

}  // namespace seamline
