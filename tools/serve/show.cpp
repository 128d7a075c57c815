#include "tools/serve/show.h"

#include <charconv>

#include "core/rig/syntax/plain_text.h"
#include "core/runtime/arguments.h"
#include "core/stitch/view/panorama_model.h"
#include "gst/input/video_tracks.h"
#include "gst/input/wiring.h"
#include "tools/output/stream.h"
#include "tools/serve/settings.h"
#include "tools/serve/show_value.h"

namespace seamline::serve {
namespace {

namespace fs = std::filesystem;

/// A stream needs a steady bit rate. This makes 6 Mbit/s of 1080p at 30 frames a second.
constexpr double stream_bits_per_pixel = 0.1;

/// Runs read(), and gives its error the value's line.
template <class Read>
void at(const ShowValue& value, Read&& read) {
  try {
    read();
  } catch (const formats::LineError&) {
    throw;
  } catch (const std::exception& error) {
    // The commands' checks call a setting by its option.
    const std::string_view problem = error.what();
    value.complain(std::string(problem.substr(problem.starts_with("--") ? 2 : 0)));
  }
}

Size parse_size(std::string text) {
  std::erase(text, ' ');
  if (const std::size_t sign = text.find("×"); sign != std::string::npos)
    text.replace(sign, 2, "x");
  Size size;
  const char* const end = text.data() + text.size();
  const char* rest = std::from_chars(text.data(), end, size.width).ptr;
  if (rest != end && g_ascii_tolower(*rest) == 'x')
    rest = std::from_chars(rest + 1, end, size.height).ptr;
  if (rest != end || size.width < 16 || size.height < 16 || size.width % 2 + size.height % 2 != 0)
    refuse("size must be like 1920x1080, with even sides of 16 or more");
  check_size(size.width, size.height, "The view");
  return size;
}

/// It is a part of files' names and of URLs.
void check_view_name(const std::string& name) {
  if (!g_regex_match_simple(R"(^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,39}\z)",
                            gst::take_string(g_utf8_make_valid(name.c_str(), -1)).c_str(),
                            GRegexCompileFlags(), GRegexMatchFlags())) {
    refuse("a view's name has up to 40 letters, digits, hyphens and underscores");
  }
}

class ShowReader {
 public:
  explicit ShowReader(const fs::path& file)
      : file_(file),
        source_(gst::make_element("stitchsrc")),
        stitch_(gst::make_element("stitchmask")),
        view_(GST_OBJECT(gst::static_pad(stitch_.get(), "src"))) {}

  Show read(const ShowValue& root) {
    show_.name = file_.stem();
    std::map<std::string, ShowValue> parts;
    for (const ShowValue& field : root.fields()) {
      const std::string key = field.key();
      if (field.is_null()) continue;
      if (key == "rig" || key == "cameras" || key == "views") {
        parts.emplace(key, field);
      } else {
        at(field, [&] { read_option(field); });
      }
    }
    for (const auto& [key, reader] : {std::pair("rig", &ShowReader::read_rig_file),
                                      {"cameras", &ShowReader::read_cameras},
                                      {"views", &ShowReader::read_views}}) {
      const auto part = parts.find(key);
      if (part == parts.end()) root.complain(std::string("the show has no '") + key + "'");
      at(part->second, [&, reader = reader] { (this->*reader)(part->second); });
    }
    for (const ShowValue& field : root.fields()) {
      if (field.key() == "audio-camera" && !field.is_null())
        at(field, [&] { as_integer(field.key(), field.scalar(), 0, show_.rig.input_count() - 1); });
    }
    return show_;
  }

 private:
  [[nodiscard]] fs::path path_of(const ShowValue& value) const {
    const std::string text = value.text();
    if (text.find("://") != std::string::npos) refuse(value.key() + " must be a path, not a URI");
    if (text.starts_with("~/")) return fs::path(g_get_home_dir()) / text.substr(2);
    return file_.parent_path() / text;
  }

  void read_option(const ShowValue& field) {
    const std::string key = field.key();
    GParamSpec* of_source =
        key != "is-live" ? find_setting(GST_OBJECT(source_.get()), key) : nullptr;
    GParamSpec* of_stitch = find_setting(GST_OBJECT(stitch_.get()), key);
    if (key == "name") {
      show_.name = as_label(key, field.text());
    } else if (key == "segment") {
      show_.segment_seconds = as_number(key, field.scalar(), 1, 86400);
    } else if (key == "sound") {
      show_.sound = as_flag(key, field.scalar());
    } else if (find_setting(view_, key) != nullptr) {
      refuse(key + " belongs to a view, and goes under its name in 'views'");
    } else if (of_stitch != nullptr) {
      show_.stitch_settings[key] = field.setting(of_stitch);
    } else if (of_source != nullptr) {
      show_.source_settings[key] = field.setting(of_source);
    } else {
      refuse("a show has no such key" + mention(field.name()) +
             ". It takes rig, cameras, views, name, segment, sound, and the properties of "
             "stitchsrc and stitchmask");
    }
  }

  void read_rig_file(const ShowValue& value) { show_.rig = read_rig(path_of(value)); }

  void read_cameras(const ShowValue& list) {
    for (const ShowValue& camera : list.items()) {
      at(camera, [&] {
        const std::string name = "Camera " + std::to_string(show_.cameras.size());
        const std::string text = camera.text();
        if (text.find("://", text.find("://") + 1) != std::string::npos &&
            text.find(' ') != std::string::npos)
          refuse("cameras must be a list, like [rtsp://left/live, rtsp://right/live]");
        const bool is_uri = gst_uri_is_valid(text.c_str()) && text.find("://") != std::string::npos;
        const gst::Location location(
            show_.cameras.emplace_back(is_uri ? text : path_of(camera).string()));
        location.check_scheme(name);
        if (location.scheme() == "file" && !fs::exists(location.local_path()))
          refuse(location.camera_name(show_.cameras.size() - 1) + " is no file, and no URI");
      });
    }
    const int inputs = show_.rig.input_count();
    if (inputs > std::ssize(show_.cameras)) show_.cameras = gst::split_into_tracks(show_.cameras);
    if (inputs != std::ssize(show_.cameras)) {
      refuse("the rig has " + std::to_string(inputs) + " inputs, but 'cameras' names " +
             std::to_string(show_.cameras.size()));
    }
  }

  void read_views(const ShowValue& views) {
    for (const ShowValue& view : views.fields()) {
      if (std::ssize(show_.views) == max_views)
        view.complain("this view is past the limit of " + std::to_string(max_views) + " views");
      at(view, [&] { show_.views.push_back(read_view(view)); });
    }
    if (show_.views.empty()) refuse("the show has no view");
    const auto recorded = std::ranges::find(show_.views, true, &ShowView::records);
    const fs::path folder =
        recorded != show_.views.end() ? recorded->folder : file_.parent_path() / "recordings";
    for (ShowView& view : show_.views) {
      if (!view.records) view.folder = folder;
    }
  }

  ShowView read_view(const ShowValue& value) {
    check_view_name(value.name());
    ShowView view{
        .name = value.name(),
        .place = file_.string() + ':' + std::to_string(value.line()),
        .encoding = {.codecs = " h264 h265 ", .container = "the view's outputs", .live = true}};
    std::vector<ShowValue> fields = value.fields();
    // What the others may be depends on the projection, and a preset on the rest.
    std::ranges::stable_sort(fields, {}, [](const ShowValue& field) {
      return field.key() == "projection" ? 0 : field.key() == "presets" ? 2 : 1;
    });
    for (const ShowValue& field : fields) {
      if (!field.is_null()) at(field, [&] { read_view_field(field, view); });
    }
    output::EncoderSettings& encoding = view.encoding;
    if (encoding.width == 0) {
      const Size size =
          view.settings.value("follow", "off") != "off"
              ? Size{1920, 1080}
              : framed_size(show_.rig, framing_of(changed_view(view_, view.settings, show_.rig)));
      encoding.width = output::even_side(size.width);
      encoding.height = output::even_side(size.height);
    }
    if (view.streams.empty()) return view;
    encoding.bits = encoding.wanted.empty() ? 8 : 0;
    if (encoding.kilobits == 0) {
      const double fps =
          encoding.fps.first > 0 ? 1.0 * encoding.fps.first / encoding.fps.second : 30;
      encoding.kilobits = static_cast<int>(
          std::max(300.0, stream_bits_per_pixel * encoding.width * encoding.height * fps / 1000));
    }
    return view;
  }

  void read_view_field(const ShowValue& field, ShowView& view) {
    const std::string key = field.key();
    output::EncoderSettings& encoding = view.encoding;
    if (key == "size") {
      const Size size = parse_size(field.text());
      encoding.width = size.width;
      encoding.height = size.height;
    } else if (key == "fps") {
      encoding.fps = output::parse_fps(field.text());
    } else if (key == "bitrate") {
      encoding.kilobits = output::parse_kilobits(field.text());
    } else if (key == "quality") {
      encoding.quality = static_cast<int>(as_integer(key, field.scalar(), 1, 100));
    } else if (key == "encoder") {
      encoding.wanted = gst::take_string(g_ascii_strdown(field.text().c_str(), -1));
    } else if (key == "record") {
      const Json flag = field.scalar();
      view.records = flag != false;
      view.folder = flag.is_boolean() ? file_.parent_path() / "recordings" : path_of(field);
    } else if (key == "stream") {
      for (const ShowValue& stream : field.items()) at(stream, [&] { add_stream(stream, view); });
    } else if (key == "scoreboard") {
      view.scoreboard = as_flag(key, field.scalar());
    } else if (key == "autostart") {
      view.autostart = as_flag(key, field.scalar());
    } else if (key == "presets") {
      for (const ShowValue& preset : field.fields()) at(preset, [&] { add_preset(preset, view); });
    } else if (GParamSpec* setting = find_setting(view_, key)) {
      view.settings[key] = field.setting(setting);
      changed_view(view_, view.settings, show_.rig);
    } else {
      refuse("a view has no such key" + mention(field.name()) +
             ". It takes size, fps, bitrate, quality, encoder, record, stream, scoreboard, "
             "autostart, presets, and the properties of a view of stitchmask");
    }
  }

  static void add_stream(const ShowValue& value, ShowView& view) {
    const gst::Location& server = view.streams.emplace_back(value.text());
    output::check_stream(server);
    view.encoding.codecs =
        std::ranges::min(std::string_view(view.encoding.codecs), output::stream_codecs(server), {},
                         &std::string_view::size);
  }

  void add_preset(const ShowValue& value, ShowView& view) const {
    if (view.presets.size() == max_presets)
      refuse("this preset is past the limit of " + std::to_string(max_presets));
    Json angles = Json::object();
    for (const ShowValue& angle : value.fields()) angles[angle.key()] = angle.scalar();
    expect_fields(angles, {"yaw", "pitch", "roll", "fov"});
    Json settings = view.settings;
    settings.update(angles);
    Json preset = json_of(framing_of(changed_view(view_, settings, show_.rig)).look);
    preset["name"] = as_label("a preset's name", value.name());
    view.presets.push_back(preset);
  }

  fs::path file_;
  /// These three only say which properties there are.
  gst::Owned<GstElement> source_;
  gst::Owned<GstElement> stitch_;
  GstObject* view_;
  Show show_;
};

formats::Document parse_show(std::string_view text) try {
  // Text that was copied from a web page has no-break spaces.
  std::string plain = std::string(text) + '\n';
  for (std::size_t at = 0; (at = plain.find("\u00A0", at)) != std::string::npos;)
    plain.replace(at, 2, " ");
  if (formats::looks_like_yaml(plain)) return formats::parse_yaml(plain);
  throw formats::LineError(1, "this is no show, which has 'rig', 'cameras' and 'views' in YAML");
} catch (const formats::LineError& error) {
  bool has_variable = false;
  formats::for_each_line(text, [&](int number, std::string_view line) {
    if (number == error.line()) has_variable = line.find("${") != std::string_view::npos;
  });
  if (!has_variable) throw;
  throw formats::LineError(
      error.line(),
      error.what() + std::string(". Between brackets or braces, a value with ${...} needs quotes"));
}

}  // namespace

Show read_show(const fs::path& file) {
  const std::string text = formats::read_text(file, "show");
  return formats::in_file(file, Error::Kind::invalid_argument, [&] {
    const formats::Document document =
        formats::at_line(1, [&] { return parse_show(formats::plain_utf8(text)); });
    return ShowReader(file).read({document.root(), "the show", document.root().line});
  });
}

}  // namespace seamline::serve
