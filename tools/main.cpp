// The `seamline` command: its arguments. Each subcommand's work is in a file of its own.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <filesystem>
#include <iostream>

#include "seamline_config.h"
#include "tools/bench/bench.h"
#include "tools/depth/arguments.h"
#include "tools/output/encoder_command.h"
#include "tools/quick_exit.h"
#include "tools/rig/commands.h"
#include "tools/stitch/arguments.h"

namespace {

using namespace seamline;

void add_bench(CLI::App& app, int& status) {
  auto options = std::make_shared<bench::Options>();
  CLI::App* command = app.add_subcommand("bench", "Time each workload beside its peers");
  command->add_option("workloads", options->names, "Run only workloads whose names start so");
  command->add_option("--backend", options->backend, "Run only one back end's workloads")
      ->check(CLI::IsMember({"cuda", "cpu"}));
  command->add_flag("--no-avx512", options->no_avx512,
                    "Keep the CPU back end to AVX2, as on most processors");
  command->add_flag("--json", options->json, "Print JSON in place of a table");
  command->add_flag("--list", options->list, "Name the workloads, and run none");
  command->callback([options, &status] { status = bench::run(*options); });
}

void add_hints(CLI::App& command, commands::RigFiles& rig) {
  command.add_option("--size", rig.size, "The image size, where the file has none")
      ->type_name("WxH");
  command.add_option("--model", rig.hints.model,
                     "Which of OpenCV's lenses: pinhole, fisheye or omni");
  command.add_option("--unit", rig.hints.unit, "Metres for each unit of OpenCV's T")
      ->check(CLI::PositiveNumber);
}

void add_check(CLI::App& app) {
  auto options = std::make_shared<commands::Check>();
  CLI::App* command =
      app.add_subcommand("check", "Tell what a rig covers, and what is wrong with it");
  command->add_option("files", options->rig.files, "The rig, in one file or several")->required();
  command->add_flag("--json", options->json, "Print JSON in place of sentences");
  command->add_option("--picture", options->picture, "Draw the coverage in a PNG file");
  add_hints(*command, options->rig);
  command->callback([options] { commands::run(*options); });
}

void add_convert(CLI::App& app) {
  auto options = std::make_shared<commands::Convert>();
  CLI::App* command = app.add_subcommand("convert", "Save a rig of any format as .json or .pto");
  command->add_option("files", options->rig.files, "The rig, in one file or several")->required();
  command->add_option("-o,--output", options->output, "A .json or .pto file, or - to print JSON")
      ->required();
  const auto add_angle = [&](const char* name, double& angle, const char* text) {
    command->add_option(name, angle, text)
        ->type_name("DEGREES")
        ->check(CLI::Range(-360.0, 360.0).description(""));
  };
  add_angle("--yaw", options->look.yaw,
            "Turn the rig, so that the view at this yaw is straight ahead");
  add_angle("--pitch", options->look.pitch, "The same, upwards");
  add_angle("--roll", options->look.roll, "The same, clockwise");
  command
      ->add_option("--down", options->down,
                   "Level the rig: the direction of gravity in its own axes, before any turn")
      ->type_name("X,Y,Z")
      ->delimiter(',')
      ->expected(3)
      ->allow_extra_args(false);
  command
      ->add_option("--ground", options->ground,
                   "Look at the ground, which is this far below the rig's centre")
      ->type_name("METRES");
  add_hints(*command, options->rig);
  command->callback([options] { commands::run(*options); });
}

void add_project(CLI::App& app) {
  auto options = std::make_shared<commands::Project>();
  CLI::App* command =
      app.add_subcommand("project",
                         "Turn lines of 'x y' pixels into 'longitude latitude' in degrees, or, if "
                         "the rig has a ground, into 'right forward' in metres");
  command->add_option("rig", options->rig.files.emplace_back(), "A rig of any format")->required();
  command->add_option("camera", options->camera, "Its number, from 0")->required();
  command->add_flag("--reverse", options->reverse, "Turn those into pixels");
  command->add_flag("--angles", options->angles, "Degrees, even if the rig has a ground");
  add_hints(*command, options->rig);
  command->callback([options] { commands::run(*options); });
}

void add_encoder(CLI::App& app) {
  auto options = std::make_shared<output::EncoderOptions>();
  CLI::App* command =
      app.add_subcommand("encoder", "Print the best encoder that works, as part of a pipeline");
  command->add_option("--encoder", options->encoder, "h264 (default), h265, vp9, or an element")
      ->type_name("NAME");
  command->add_flag("--live", options->live, "Low latency, and a keyframe every second");
  CLI::Option* hdr = command->add_flag("--hdr", options->hdr, "10 bits, by default in H.265");
  CLI::Option* size =
      command->add_option("--size", options->size, "Ask the source for it")->type_name("WxH");
  CLI::Option* fps =
      command->add_option("--fps", options->fps, "Ask the source for it")->type_name("RATE");
  command
      ->add_flag("--convert", options->convert, "For a source with one format, such as a decoder")
      ->excludes(hdr, size, fps);
  CLI::Option* by_quality =
      command->add_option("--quality", options->quality, "1 to 100 (default: 85)")
          ->check(CLI::Range(1, 100).description(""));
  command->add_option("--bitrate", options->bitrate, "The bitrate, such as 40M or 800k")
      ->type_name("RATE")
      ->excludes(by_quality);
  command->add_flag("-q,--quiet", options->quiet, "Do not say which it is");
  command->callback([options] { output::print_encoder(*options); });
}

/// Becomes the program for the subcommand `arguments[0]`, which lies beside this one and reads its
/// own arguments. A build without `libraries` does not have it.
[[noreturn]] void start_beside(char** arguments, const std::string& libraries) {
  const std::string name = arguments[0];
  const auto program = std::filesystem::read_symlink("/proc/self/exe") += "-" + name;
  execv(program.c_str(), arguments);
  throw std::runtime_error(name + " is not in this build, which was made without " + libraries +
                           ": " + program.string() + " cannot be started. See docs/" + name +
                           ".md.");
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view subcommand = argc > 1 ? argv[1] : "";
  if (subcommand == "calibrate") start_beside(argv + 1, "OpenCV and Ceres");
  if (subcommand == "serve") start_beside(argv + 1, "libsoup 3");
  CLI::App app("Seamline stitches cameras into one panorama.", "seamline");
  app.set_version_flag("--version", SEAMLINE_VERSION);
  app.require_subcommand(1);
  int status = 0;
  app.add_subcommand("calibrate", "Find a rig from its cameras' images, videos or URIs");
  add_check(app);
  add_convert(app);
  add_project(app);
  stitch::add_command(app, status);
  depth::add_command(app, status, add_hints);
  app.add_subcommand("serve", "Run a show's cameras, recordings and streams, with a console");
  add_encoder(app);
  add_bench(app, status);
  CLI11_PARSE(app, argc, argv);
  commands::exit_quickly(status);
} catch (const std::exception& error) {
  std::cerr << "seamline: " << error.what() << '\n';
  commands::exit_quickly(1);
}
