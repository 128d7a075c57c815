#include "tools/stitch/arguments.h"

#include <memory>
#include <set>

#include "core/runtime/arguments.h"
#include "seamline/rig.h"
#include "tools/stitch/stitch.h"

namespace seamline::stitch {
namespace {

/// Options that belong to the output which the last `--also` has started.
class OutputArguments {
 public:
  OutputArguments(CLI::App& command, std::shared_ptr<Options> options)
      : command_(command), options_(std::move(options)) {
    const auto start_output = [options = options_, given = given_] {
      options->outputs.emplace_back();
      given->clear();
    };
    command.add_flag_callback("--also", start_output, "Start another output, whose options follow")
        ->trigger_on_parse()
        ->group(group);
  }

  template <class Value>
  CLI::Option* add(const std::string& names, Value OutputOptions::* member, const char* type,
                   const char* text) {
    return add_once<Value>(names, type, text, [member](OutputOptions& output, const Value& value) {
      output.*member = value;
    });
  }

  void add_property(const std::string& name, const char* type, const char* text) {
    add_once<std::string>("--" + name, type, text,
                          [name](OutputOptions& output, const std::string& value) {
                            output.properties.push_back(name + '=' + value);
                          });
  }

  void add_switch(const std::string& name, const char* text) {
    const auto set = [options = options_, name] {
      options->outputs.back().properties.push_back(name + "=true");
    };
    command_.add_flag_callback("--" + name, set, text)->trigger_on_parse()->group(group);
  }

  void add_flag(const std::string& name, bool OutputOptions::* member, const char* text) {
    const auto set = [options = options_, member] { options->outputs.back().*member = true; };
    command_.add_flag_callback(name, set, text)->trigger_on_parse()->group(group);
  }

  /// One that may be repeated.
  void add_list(const std::string& name, std::vector<std::string> OutputOptions::* member,
                const char* type, const char* text) {
    const auto add = [options = options_, member](const std::string& value) {
      (options->outputs.back().*member).push_back(value);
    };
    command_.add_option_function<std::string>(name, add, text)
        ->type_name(type)
        ->trigger_on_parse()
        ->group(group);
  }

 private:
  static constexpr const char* group = "Options of each output";

  template <class Value, class Set>
  CLI::Option* add_once(const std::string& names, const char* type, const char* text,
                        const Set& set) {
    const auto take = [=, options = options_, given = given_](const Value& value) {
      const std::string name = names.substr(names.find("--"));
      if (!given->insert(name).second)
        refuse(name + " is given twice for one output; --also starts another");
      if (given->contains("--quality") && given->contains("--bitrate"))
        refuse("--bitrate excludes --quality");
      set(options->outputs.back(), value);
    };
    return command_.add_option_function<Value>(names, take, text)
        ->type_name(type)
        ->trigger_on_parse()
        ->group(group);
  }

  CLI::App& command_;
  std::shared_ptr<Options> options_;
  std::shared_ptr<std::set<std::string>> given_ = std::make_shared<std::set<std::string>>();
};

void add_output_arguments(OutputArguments output) {
  output.add("-o,--output", &OutputOptions::file, "FILE",
             "A video (.mp4, .mov, .mkv, .webm), an image (.jpg, .png, .tif), or one for each "
             "frame (f%04d.tif)");
  output.add("--size", &OutputOptions::size, "WxH", "Or a width alone (default: the rig's)");
  output.add("--fps", &OutputOptions::fps, "RATE",
             "The frame rate (default: the fastest camera's)");
  output.add_property("projection", "NAME",
                      "Such as equirectangular, rectilinear or top-down (default: the rig's)");
  output.add_property("crop", "none|rig|auto", "auto keeps the largest rectangle that is covered");
  output.add_property("yaw", "DEGREES", "Turn the view to the right");
  output.add_property("pitch", "DEGREES", "Turn it upwards");
  output.add_property("roll", "DEGREES", "Turn it clockwise");
  output.add_property("fov", "DEGREES", "Its horizontal field of view");
  output.add_property("span", "METRES", "The width of a top-down view, on the ground");
  output.add_switch("keep-inside", "Move and narrow it so that it shows no black borders");
  output.add_flag("--follow", &OutputOptions::follow,
                  "Make it a flat 16:9 view that follows the play");
  output.add("--path", &OutputOptions::path, "FILE",
             "Move it along a camera path: a CSV of time,yaw,pitch,roll,fov");
  output.add("--save-path", &OutputOptions::saved_path, "FILE",
             "Write such a CSV, with a row for each frame");
  output
      .add("--scoreboard", &OutputOptions::teams, "TEAM", "Draw a scoreboard with these two names")
      ->expected(2)
      ->allow_extra_args(false);
  output.add_list("--score", &OutputOptions::scores, "TIME=N-N",
                  "Its score from then on, such as 12:03=1-0");
  output.add_list("--clock", &OutputOptions::clock, "TIME=M:SS",
                  "Run its clock from then on; or TIME=stop, =run or =off");
  output.add("--encoder", &OutputOptions::encoder, "NAME",
             "h264, h265, prores, or an element such as x264enc");
  output
      .add("--bits", &OutputOptions::bits, "8|10|16",
           "The bit depth: 16 for a .png or .tif (default: 8, or a video's own)")
      ->check(CLI::IsMember({8, 10, 16}).description(""));
  output.add("--quality", &OutputOptions::quality, "INT", "1 to 100 (default: 85)")
      ->check(CLI::Range(1, 100).description(""));
  output.add("--bitrate", &OutputOptions::bitrate, "RATE", "The bitrate, such as 40M or 800k");
  output.add_list("--set", &OutputOptions::properties, "NAME=VALUE",
                  "A property of the view or of stitchmask, or sink_N::NAME, or encoder::NAME");
}

}  // namespace

void add_command(CLI::App& app, int& status) {
  auto options = std::make_shared<Options>();
  CLI::App* command =
      app.add_subcommand("stitch", "Stitch recordings into files, with audio and 360 metadata");
  command
      ->add_option("cameras", options->cameras,
                   "A file, folder, playlist or URI for each input, in order")
      ->required();
  command->add_option("--rig", options->rig,
                      "A rig of any format (default: the recording's own, or else calibrate)");
  command->add_flag("--sync", options->sync,
                    "Find the recordings' offsets and clock drift from their audio");
  command->add_option("--start", options->start, "Leave out this much of the recordings")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, 1e7).description(""));
  command->add_option("--duration", options->seconds, "Stop after this long")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.01, 1e7).description(""));
  command->add_option("--stabilize", options->stabilize, "Remove shake, or hold one direction")
      ->type_name("smooth|lock")
      ->check(CLI::IsMember({"smooth", "lock"}).description(""));
  command->add_flag("--horizon-lock", options->horizon_lock,
                    "Keep the horizon level: by gravity, if the camera recorded it");
  const auto set_backend = [options](const std::string& name) {
    options->outputs.front().properties.push_back("backend=" + name);
  };
  command->add_option_function<std::string>("--backend", set_backend, "Where to stitch")
      ->type_name("auto|cuda|cpu");
  CLI::Option* heard =
      command->add_option("--audio-camera", options->audio_camera, "Whose audio (default: 0)")
          ->check(CLI::Range(0, max_cameras - 1).description(""));
  command->add_flag("--no-audio", options->no_audio, "Leave the audio out")->excludes(heard);
  command->add_flag("--keep-location", options->keep_location,
                    "Copy the GPS location too, which is left out by default");
  command->add_flag("-q,--quiet", options->quiet, "Print only warnings and errors");
  add_output_arguments({*command, options});
  command->callback([options, &status] {
    for (const OutputOptions& output : options->outputs) {
      if (!output.file.empty()) continue;
      throw CLI::RequiredError(
          options->outputs.size() == 1 ? "--output" : "--output, before and after each --also,");
    }
    status = run(*options);
  });
}

}  // namespace seamline::stitch
