#include "tools/depth/arguments.h"

#include <memory>

#include "tools/depth/depth.h"

namespace seamline::depth {

void add_command(CLI::App& app, int& status, void (*add_hints)(CLI::App&, commands::RigFiles&)) {
  auto options = std::make_shared<Options>();
  CLI::App* command =
      app.add_subcommand("depth", "Measure depth or a point cloud from a stereo pair of cameras");
  command
      ->add_option("cameras", options->cameras,
                   "The left and the right image, video or URI, or one that holds both")
      ->required()
      ->expected(1, 2);
  command
      ->add_option("--rig", options->rig.files,
                   "The calibration, in any format. Give it twice for two files")
      ->type_name("FILE")
      ->required()
      ->allow_extra_args(false);
  command
      ->add_option("-o,--output", options->output,
                   "Millimetres as .png, .tif or .mkv, or a cloud in metres as .ply. A name with "
                   "%04d gives a file for each frame")
      ->type_name("FILE")
      ->required();
  const auto add_property = [&](const std::string& name, const char* text, const char* values) {
    const auto set = [options, name](const std::string& value) {
      options->properties.push_back(name + "=" + value);
    };
    command->add_option_function<std::string>("--" + name, set, text)->type_name(values);
  };
  add_property("align", "Whose pixels the depth has (default: rectified)", "rectified|left");
  command->add_option("--pair", options->pair, "Two cameras of a larger rig, the left one first")
      ->type_name("L,R")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      ->add_option("--picture", options->picture,
                   "Also write the colour image that is aligned with the depth")
      ->type_name("FILE");
  command
      ->add_option("--camera-info", options->camera_info,
                   "Also write the depth's intrinsics as JSON")
      ->type_name("FILE");
  command->add_option("--duration", options->seconds, "Stop after this long")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.001, 1e9).description(""));
  auto assignments = std::make_shared<std::vector<std::string>>();
  command->add_option("--set", *assignments, "A property of stereossd, such as method=ssd")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  add_property("backend", "Where to match", "auto|cuda|cpu");
  add_hints(*command, options->rig);
  command->add_flag("-q,--quiet", options->quiet, "Print only warnings and errors");
  command->callback([options, assignments, &status] {
    options->properties.insert(options->properties.end(), assignments->begin(), assignments->end());
    status = run(*options);
  });
}

}  // namespace seamline::depth
