#include "tools/calibrate/intrinsics.h"

#include <iostream>

#include "core/rig/transform.h"
#include "core/runtime/arguments.h"
#include "seamline/error.h"
#include "seamline/stitcher.h"

namespace seamline::calibration {
namespace {

/// The cameras of one of a file's inputs.
struct KnownInput {
  std::string file;
  std::vector<Camera> cameras;
};

std::vector<KnownInput> inputs_in(const std::vector<std::string>& files) {
  std::vector<KnownInput> known;
  for (const std::string& file : files) {
    const Rig rig = read_rig(file);
    for (const std::string& warning : rig.warnings) std::cerr << "warning: " << warning << '\n';
    const std::size_t first = known.size();
    known.resize(first + rig.input_count(), {file, {}});
    for (const Camera& camera : rig.cameras) known[first + camera.input].cameras.push_back(camera);
  }
  return known;
}

void check_shape(const std::string& file, std::vector<Camera> lenses, int input, int width,
                 int height) {
  for (Camera& lens : lenses) lens.input = input;
  try {
    check_input({.cameras = std::move(lenses)}, input, width, height);
  } catch (const Error& error) {
    refuse(file + ": " + error.what() + ". Use the lens of the mode that the camera filmed in.");
  }
}

}  // namespace

std::vector<Camera> read_intrinsics(const std::vector<std::string>& files,
                                    const std::vector<Footage>& inputs) {
  if (files.empty()) return {};
  const std::vector<KnownInput> known = inputs_in(files);
  if (known.size() != 1 && known.size() != inputs.size()) {
    refuse("--intrinsics gives the lenses of " + std::to_string(known.size()) +
           " cameras, and there are " + std::to_string(inputs.size()) +
           ". Give one for all, or one for each.");
  }
  std::vector<Camera> cameras;
  for (int input = 0; input < std::ssize(inputs); ++input) {
    const auto& [file, lenses] = known[known.size() > 1 ? input : 0];
    const auto [width, height] = inputs[input].size;
    check_shape(file, lenses, input, width, height);
    for (const Camera& lens : lenses) {
      const Camera sized = resized(lens, width, height);
      cameras.push_back({.input = input,
                         .width = width,
                         .height = height,
                         .lens = sized.lens,
                         .crop = sized.crop,
                         .masks = sized.masks,
                         .colour = {.vignette = sized.colour.vignette,
                                    .vignette_shift = sized.colour.vignette_shift}});
    }
  }
  return cameras;
}

}  // namespace seamline::calibration
