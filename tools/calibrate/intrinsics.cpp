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

/// `model` is taken only if the file cannot be read without it.
Rig read_lens_file(const std::string& file, const std::string& model) {
  try {
    return read_rig(file);
  } catch (const Error&) {
    if (model.empty()) throw;
    return import_rig({file}, {.model = model});
  }
}

std::vector<KnownInput> inputs_in(const std::vector<std::string>& files, const std::string& model,
                                  bool warns) {
  std::vector<KnownInput> known;
  for (const std::string& file : files) {
    const Rig rig = read_lens_file(file, model);
    for (const std::string& warning : rig.warnings) {
      if (warns) std::cerr << "warning: " << warning << '\n';
    }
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

std::vector<Camera> cameras_from(const std::vector<KnownInput>& known,
                                 const std::vector<Footage>& inputs) {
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

}  // namespace

std::vector<Camera> read_intrinsics(const std::vector<std::string>& files,
                                    const std::vector<Footage>& inputs) {
  return files.empty() ? std::vector<Camera>() : cameras_from(inputs_in(files, "", true), inputs);
}

std::vector<std::vector<Camera>> read_possible_intrinsics(const std::vector<std::string>& files,
                                                          const std::vector<Footage>& inputs,
                                                          const std::string& lens) {
  std::vector<std::vector<Camera>> possible{
      cameras_from(inputs_in(files, lens.empty() ? "fisheye" : lens, true), inputs)};
  if (!lens.empty()) return possible;
  std::vector<Camera> pinholes = cameras_from(inputs_in(files, "pinhole", false), inputs);
  const auto model_of = [](const Camera& camera) { return camera.lens.model; };
  if (!std::ranges::equal(possible[0], pinholes, {}, model_of, model_of))
    possible.push_back(std::move(pinholes));
  return possible;
}

}  // namespace seamline::calibration
