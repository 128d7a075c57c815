// PTGui's .pts projects up to version 10: a PanoTools script, with more in `#-` comments.
#include "core/rig/formats/formats.h"
#include "core/rig/formats/painted_mask.h"
#include "core/rig/formats/panotools_script.h"
#include "core/rig/rig_rules.h"

namespace seamline::formats {
namespace {

/// A `#-name value` line.
struct Note {
  int line = 0;
  std::string_view value;

  [[nodiscard]] std::vector<double> numbers(const char* name, std::size_t count) const {
    return at_line(line, [&] {
      std::vector<double> numbers = to_numbers(std::string(name) + " ", value, ' ');
      if (numbers.size() < count)
        refuse_rig(std::string(name) + " needs " + std::to_string(count) + " numbers");
      return numbers;
    });
  }
  [[nodiscard]] bool is_all_zero() const {
    return value.find_first_of("123456789") == std::string_view::npos;
  }
};

using Notes = std::map<std::string_view, Note>;

class PtguiProject {
 public:
  explicit PtguiProject(std::string_view text) : text_(text) {
    for_each_line(text, [&](int number, std::string_view line) { take_line(number, line); });
  }

  Rig to_rig() && {
    for (int i = 0; i < std::ssize(images_); ++i) {
      // It only holds the lens that the others link to.
      if (notes_[i].contains("dummyimage")) continue;
      rig_.cameras.push_back(at_line(images_[i].number, [&] { return camera(i); }));
    }
    check_camera_count(rig_.cameras.size());
    if (!panorama_) refuse_rig("the project has no 'p' line");
    rig_.output = at_line(panorama_->number, [&] { return read_panorama_line(*panorama_); });
    apply_settings(notes_.front());
    check_end();
    return std::move(rig_);
  }

 private:
  void check_end() const {
    // Control points and the optimiser's variables come after all that we read.
    const NumberedLine last = last_line(text_);
    if (is_line_of('c', last.text) || is_line_of('v', last.text)) return;
    if (!unended_line(text_).text.empty()) refuse_unended(last);
    // The name of this note ends in a digit for each image.
    constexpr std::string_view turns = "imgrotate";
    const bool lacks_images = std::ranges::any_of(notes_.front(), [&](const auto& note) {
      return note.first.starts_with(turns) &&
             note.first.size() > turns.size() + rig_.cameras.size();
    });
    if (lacks_images || notes_.back().contains("imgfile")) {
      throw LineError(last.number, "the file is cut off before its last image's 'o' line");
    }
  }

  void take_line(int number, std::string_view line) {
    if (line.starts_with("#-")) {
      const std::size_t gap = std::min(line.find_first_of(" \t"), line.size());
      if (notes_.back().size() < 1000)
        notes_.back()[line.substr(2, gap - 2)] = {number, line.substr(gap)};
    } else if (is_line_of('o', line)) {
      at_line(number, [&] { check_camera_count(std::max<std::size_t>(images_.size(), 1)); });
      warn_of_unknown(rig_, images_.emplace_back(number, line),
                      " w h f v y p r a b c d e g t C S n u ");
      notes_.emplace_back();
    } else if (is_line_of('p', line)) {
      if (panorama_) throw LineError(number, "there is a second 'p' line");
      panorama_.emplace(number, line);
    } else if (std::string_view("#*cmv").find(line[0]) == std::string_view::npos) {
      warn(rig_, "line " + std::to_string(number) + " is ignored: " + excerpt(line));
    }
  }

  /// `#-imgfile WIDTH HEIGHT "NAME"`
  static Camera picture(const Note& note) {
    const std::size_t quote = std::min(note.value.find('"'), note.value.size());
    const std::vector<double> size =
        Note{note.line, note.value.substr(0, quote)}.numbers("#-imgfile", 2);
    std::string_view name = note.value.substr(std::min(quote + 1, note.value.size()));
    return {.name = std::string(name.substr(0, name.rfind('"'))),
            .width = to_integer("the width ", number_text(size[0])),
            .height = to_integer("the height ", number_text(size[1]))};
  }

  /// With a `C` crop, the lens is told as if the picture had been cut down to it.
  [[nodiscard]] Lens lens(int i, const Box& box) const {
    const int width = to_integer("the crop's width ", number_text(box.right - box.left));
    const int height = to_integer("the crop's height ", number_text(box.bottom - box.top));
    Lens lens = images_.lens(i, width, height);
    lens.centre = {lens.centre.x + box.left, lens.centre.y + box.top};
    lens.ptlens_radius = std::min(width, height) / 2.0;
    return lens;
  }

  Camera camera(int i) {
    Notes& notes = notes_[i];
    if (!notes.contains("imgfile")) refuse_rig("the image has no #-imgfile line before it");
    Camera camera = picture(notes["imgfile"]);
    camera.input = input_named(rig_, camera.name);
    const bool circle = images_.lens_type(i).crops_to_circle;
    if (const auto cut = images_.field(i, "C")) {
      camera.crop = {to_box("C", *cut), circle};
      camera.lens = lens(i, camera.crop->box);
    } else {
      camera.lens = images_.lens(i, camera.width, camera.height);
      if (const auto crop = images_.field(i, "S")) camera.crop = {to_box("S", *crop), circle};
    }
    camera.rotation = {images_.number(i, "y"), images_.number(i, "p"), images_.number(i, "r")};
    if (notes.contains("exposureparams")) {
      adjust(camera.colour, notes["exposureparams"].numbers("#-exposureparams", 4), 3);
    }
    if (!notes["viewpoint"].is_all_zero()) warn(rig_, "viewpoint correction is ignored");
    if (const Note& mask = notes["sourcemask"]; mask.value.size() > 1) {
      camera.masks = at_line(
          mask.line, [&] { return read_painted_mask(mask.value, camera.width, camera.height); });
    }
    check_camera(camera);
    return camera;
  }

  /// `stops` starts with those that red and blue gain, and green loses.
  static void adjust(Colour& colour, const std::vector<double>& stops, int exposure) {
    const double green = -stops[0] - stops[1];
    colour.exposure += stops[exposure] + green;
    colour.red *= std::exp2(green - stops[0]);
    colour.blue *= std::exp2(green - stops[1]);
  }

  void apply_settings(Notes& notes) {
    if (notes.contains("wbexposure")) {
      const std::vector<double> stops = notes["wbexposure"].numbers("#-wbexposure", 3);
      for (Camera& camera : rig_.cameras) adjust(camera.colour, stops, 2);
    }
    if (notes.contains("outputcrop")) {
      const std::vector<double> part = notes["outputcrop"].numbers("#-outputcrop", 4);
      rig_.output.crop = crop_to_fractions(rig_.output, {part[0], part[2], part[1], part[3]});
    }
    if (!notes["vignettingparams"].is_all_zero()) warn(rig_, "PTGui's vignetting is ignored");
    if (!notes["cameracurve"].is_all_zero())
      warn(rig_, "the response curve is ignored: exposure uses BT.709's");
    if (notes["imginactive"].value.find_first_not_of(" \t") != std::string_view::npos) {
      warn(rig_, "images that are inactive in PTGui are stitched all the same");
    }
  }

  std::string_view text_;
  std::optional<ScriptLine> panorama_;
  ImageLines images_;
  std::vector<Notes> notes_{1};  ///< Those before each image, and after the last.
  Rig rig_;
};

bool is_ptgui_script(const Source& source) {
  bool found = false;
  for_each_line(source.text, [&](int /*number*/, std::string_view line) {
    if (line.starts_with("# PTGui Trial")) {
      refuse_rig(
          "PTGui's trial version encrypts its projects; save this one with a licensed PTGui");
    }
    found = found || line.starts_with("#-dummyimage") || line.starts_with("# ptGui project");
  });
  return found;
}

}  // namespace

const Format ptgui_script{
    "PTGui .pts up to version 10", Syntax::lines, is_ptgui_script,
    [](Sources sources, const ImportHints&) { return PtguiProject(sources[0].text).to_rig(); }};

}  // namespace seamline::formats
