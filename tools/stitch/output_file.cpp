#include "tools/stitch/output_file.h"

#include <charconv>

#include "core/rig/rig_rules.h"
#include "core/runtime/arguments.h"
#include "core/stitch/view/panorama_model.h"
#include "gst/input/wiring.h"
#include "tools/output/video_encoder.h"
#include "tools/properties.h"
#include "tools/stitch/console.h"
#include "tools/stitch/score_cues.h"

namespace seamline::stitch {
namespace {

using commands::property_text;
using output::even_side;

/// `view` is the stitchmask or one of its pads. Returns those that are for the encoder.
std::vector<std::string> set_properties(GstElement* stitch, GstObject* view,
                                        const OutputOptions& options) {
  constexpr std::string_view prefix = "encoder::";
  std::vector<std::string> for_encoder;
  for (const std::string& assignment : options.properties) {
    if (assignment.starts_with("rig")) refuse("The rig is set with --rig");
    const std::string name = assignment.substr(0, assignment.find('='));
    const GParamSpec* own =
        GST_IS_PAD(view) ? g_object_class_find_property(G_OBJECT_GET_CLASS(view), name.c_str())
                         : nullptr;
    if (assignment.starts_with(prefix)) {
      for_encoder.push_back(assignment.substr(prefix.size()));
    } else if (own != nullptr && own->owner_type == G_OBJECT_TYPE(view)) {
      commands::assign_property(stitch, GST_OBJECT_NAME(view) + ("::" + assignment));
    } else {
      commands::assign_property(stitch, assignment);
    }
  }
  return for_encoder;
}

constexpr Size followed_size{1920, 1080};

/// Before the output's own properties, which may change these.
void set_up_following(GstObject* view, const OutputOptions& options) {
  for (const std::string& assignment : options.properties) {
    const std::string name = assignment.substr(0, assignment.find('='));
    if (options.path.empty() &&
        (name == "yaw" || name == "pitch" || name == "roll" || name == "fov")) {
      refuse("--follow steers the view, so it takes no --" + name +
             ". To frame it closer, --set follow-tightness=0.7");
    }
  }
  for (const auto& [name, value] :
       {std::pair("projection", "rectilinear"), {"keep-inside", "true"}, {"follow", "play"}})
    gst_util_set_object_arg(G_OBJECT(view), name, value);
}

/// A view would pass over what its projection has no use for.
void check_steering(const Output& output, const Framing& framing, bool is_moved) {
  if (!is_top_down(output)) {
    if (framing.span != 0) refuse("--span is for --projection top-down. Other views have --fov");
  } else if (is_moved || framing.look != look_in_force(output, framing.look)) {
    refuse(
        "A top-down view takes --yaw and --span, and no --pitch, --roll, --fov, --keep-inside or "
        "--follow. For those, choose another --projection");
  }
}

Size choose_size(const std::string& text, Size natural, bool even) {
  if (text.empty()) return natural;
  Size size{};
  const char* const end = text.data() + text.size();
  const char* rest = std::from_chars(text.data(), end, size.width).ptr;
  if (rest == end) {
    size.height = even_side(std::min(1.0 * size.width * natural.height / natural.width + 1, 1e9));
  } else if (*rest == 'x' || *rest == 'X') {
    rest = std::from_chars(rest + 1, end, size.height).ptr;
  }
  if (rest != end || size.width < 1 || size.height < 1) {
    refuse("--size must be like 3840x1920 or 3840, not '" + text + "'");
  }
  check_size(size.width, size.height, "The panorama");
  if (even && (size.width % 2 != 0 || size.height % 2 != 0)) {
    refuse("A video's sides must be even, as in --size " +
           size_text(even_side(size.width), even_side(size.height)));
  }
  return size;
}

}  // namespace

OutputFile::OutputFile(const Shared& shared, int number) {
  const OutputOptions& options = shared.options.outputs[number];
  const output::Container& container = output::container_of(options.file);
  const std::string name = number == 0 ? "src" : "src_" + std::to_string(number);
  if (number > 0) gst::adopt(gst_element_request_pad_simple(shared.source, name.c_str()));
  pad_ = gst::static_pad(shared.source, name.c_str());
  view_ = number == 0 ? GST_OBJECT(shared.stitch)
                      : GST_OBJECT(gst::static_pad(shared.stitch, name.c_str()));

  if (options.follow) set_up_following(view_, options);

  output::EncoderSettings encoding{.codecs = std::string(container.codecs),
                                   .container = std::string(container.extension),
                                   .wanted = options.encoder,
                                   .fps = output::parse_fps(options.fps),
                                   .quality = options.quality,
                                   .bits = options.bits,
                                   .kilobits = output::parse_kilobits(options.bitrate),
                                   .properties = set_properties(shared.stitch, view_, options),
                                   .live = shared.live,
                                   .turns_out_live = shared.is_unrepeatable};
  const bool follows = property_text(view_, "follow") == "play";
  follows_play_ = follows && options.follow;
  bool zooms = follows || property_text(view_, "keep-inside") == "true";
  check_steering(framed_output(shared.rig, framing()), framing(), zooms);
  if (!options.path.empty()) {
    CameraPath path(options.path, framed_output(shared.rig, framing()), framing().look);
    zooms = zooms || path.zooms();
    take_path(std::move(path));
  }
  size_ =
      choose_size(options.size, options.follow ? followed_size : framed_size(shared.rig, framing()),
                  container.is_video());
  encoding.width = size_.width;
  encoding.height = size_.height;

  const auto encoder = output::make_video_encoder(encoding);
  recipe_ = {.destination = {&container, options.file, shared.live, std::nullopt, shared.capture},
             .encoder = encoder.get(),
             .seconds = shared.options.seconds,
             .is_unrepeatable = shared.is_unrepeatable};
  if (!zooms) recipe_.destination.area = area_on_sphere(shared.rig, framing(), size_);
  if (container.is_video() && !shared.options.no_audio && !shared.options.add_cameras) {
    recipe_.sound = output::sound_encoder_for(container);
    lacks_sound_encoder_ = recipe_.sound == nullptr;
    if (!lacks_sound_encoder_ && options.encoder.find("prores") != std::string::npos)
      recipe_.sound = &output::uncompressed_sound;
  }
  if (!options.saved_path.empty()) {
    path_writer_ = std::make_unique<PathWriter>(options.saved_path, shared.live);
    recipe_.on_frame = std::bind_front(&PathWriter::add, path_writer_.get());
  }
  finished_frames_ = add_scoreboard(shared.stitch, pad_, options);
  recorder_ = std::make_unique<output::Recorder>(recipe_);
}

Framing OutputFile::framing() const {
  Framing framing{.projection = property_text(view_, "projection")};
  g_object_get(view_, "crop", &framing.crop, "yaw", &framing.look.yaw, "pitch", &framing.look.pitch,
               "roll", &framing.look.roll, "fov", &framing.look.fov, "span", &framing.span,
               nullptr);
  return framing;
}

void OutputFile::take_path(CameraPath path) {
  const Look first = path.at(0);
  g_object_set(view_, "yaw", first.yaw, "pitch", first.pitch, "roll", first.roll, "fov", first.fov,
               nullptr);
  gst_util_set_object_arg(G_OBJECT(view_), "follow", "off");
  follows_play_ = false;
  follow_path(view_, pad_, std::move(path));
}

bool OutputFile::is_over() {
  if (path_writer_ && !path_writer_->failure().empty()) recorder_->fail(path_writer_->failure());
  return recorder_->is_over();
}

std::string OutputFile::close() {
  is_over();
  std::string file;
  try {
    file = recorder_->close();
  } catch (const std::exception&) {
    if (path_writer_) path_writer_->close(false);
    throw;
  }
  const output::Destination& destination = recipe_.destination;
  std::string summary = size_text(size_.width, size_.height);
  if (!destination.is_one_picture()) {
    summary += ", " + time_text(recorder_->seconds());
    summary += recorder_->has_sound() ? ", audio" : ", no audio";
  }
  const auto& area = destination.area;
  const bool is_shown_round =
      destination.container->is_video() ? destination.is_spherical_video() : area.has_value();
  summary += !is_shown_round            ? ", flat"
             : area && area->is_whole() ? ", 360 metadata"
                                        : ", 360 metadata for a part of the sphere";
  return file + " (" + summary + ")" +
         (path_writer_ ? " and its path " + path_writer_->close(true) : "");
}

}  // namespace seamline::stitch
