#include "seamline/add.h"

#include <array>

#include "core/operations/add_video.h"
#include "core/runtime/arguments.h"
#include "core/runtime/backend.h"

namespace seamline {
namespace {

struct TypeFacts {
  kernels::Number number;
  const char* name;
  int size;
};

const TypeFacts& facts_of(SampleType type) {
  using enum kernels::Number;
  static constexpr std::array<TypeFacts, 7> types{{{u8, "u8", 1},
                                                   {s8, "s8", 1},
                                                   {u16, "u16", 2},
                                                   {s16, "s16", 2},
                                                   {s32, "s32", 4},
                                                   {f32, "f32", 4},
                                                   {f64, "f64", 8}}};
  const auto index = static_cast<std::size_t>(type);
  if (index >= types.size()) refuse("There is no such type of sample");
  return types[index];
}

/// The samples in one of the destination's pixels.
int channels_of(const ConstPlane& destination, int sample_size) {
  check_plane(destination, "The destination");
  check_element_size(destination, "The destination");
  if (destination.element_size % sample_size != 0) {
    refuse("The destination has elements of " + std::to_string(destination.element_size) +
           " bytes, which is no whole number of samples of " + std::to_string(sample_size));
  }
  return destination.element_size / sample_size;
}

void check_input(const ConstPlane& input, const ConstPlane& destination, int element_size,
                 const std::string& name) {
  check_plane(input, name);
  if (input.width != destination.width || input.height != destination.height) {
    refuse(name + " is " + size_text(input.width, input.height) + ", but the destination is " +
           size_text(destination.width, destination.height));
  }
  if (input.element_size != element_size) {
    refuse(name + " has elements of " + std::to_string(input.element_size) +
           " bytes, but this sum needs " + std::to_string(element_size));
  }
  check_same_or_apart(input, destination, name);
}

kernels::Addends addends_of(const ConstPlane& first, const ConstPlane& second,
                            const ConstPlane& mask, const Plane& destination, int channels) {
  kernels::Addends planes{view_of(first), view_of(second), view_of(destination), view_of(mask),
                          channels};
  planes.first.width = planes.second.width = planes.destination.width *= channels;
  return planes;
}

}  // namespace

void add(const ConstPlane& first, const ConstPlane& second, const Plane& destination,
         const AddOptions& options, Stream stream) {
  const TypeFacts& from = facts_of(options.source);
  const TypeFacts& to = facts_of(options.destination);
  if (to.size < from.size ||
      (options.source >= SampleType::f32 && options.destination < SampleType::f32)) {
    refuse(std::string("A sum of ") + from.name + " cannot go to " + to.name);
  }
  const int channels = channels_of(destination, to.size);
  check_input(first, destination, channels * from.size, "The first source");
  check_input(second, destination, channels * from.size, "The second source");
  if (options.mask.data != nullptr || options.mask.width != 0 || options.mask.height != 0) {
    check_input(options.mask, destination, 1, "The mask");
  }
  if (destination.width == 0 || destination.height == 0) return;
  launch(kernels::AddJob{addends_of(first, second, options.mask, destination, channels),
                         from.number, to.number},
         stream);
}

void add_video(const ConstPlane& first, const ConstPlane& second, const ConstPlane& mask,
               const Plane& destination, const Levels& levels, Stream stream) {
  const int bytes = levels.source.bytes;
  const bool plain_numbers = levels.chroma_lanes == 0 && bytes <= 2 &&
                             levels.source.bits == 8 * bytes &&
                             levels.destination.bits == 8 * levels.destination.bytes;
  if (plain_numbers && first.data != nullptr && second.data != nullptr && mask.data == nullptr) {
    const auto type = [](const Depth& depth) {
      return depth.bytes == 1 ? SampleType::u8 : SampleType::u16;
    };
    add(first, second, destination, {type(levels.source), type(levels.destination)}, stream);
    return;
  }
  const int channels = channels_of(destination, levels.destination.bytes);
  for (const ConstPlane* source : {&first, &second}) {
    if (source->data != nullptr) check_input(*source, destination, channels * bytes, "A source");
  }
  if (mask.data != nullptr) {
    check_plane(mask, "The mask");
    if (mask.width == 0 || mask.height != destination.height) refuse("The mask lacks some rows");
    check_apart(mask, destination, "The mask");
  }
  if (destination.width == 0 || destination.height == 0) return;
  launch(kernels::VideoAddJob{addends_of(first, second, mask, destination, channels), levels},
         stream);
}

}  // namespace seamline
