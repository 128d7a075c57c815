// Hugin's .pto projects.
#include <algorithm>

#include "core/rig/fitting_output.h"
#include "core/rig/formats/formats.h"
#include "core/rig/formats/panotools_script.h"
#include "core/rig/rig_rules.h"

namespace seamline::formats {
namespace {

/// Fields that we use, or that change nothing in a picture.
constexpr std::string_view known_output_fields = " f w h v E R S n k T u P ";
constexpr std::string_view known_image_fields =
    " w h f v y p r a b c d e g t S n j u TrX TrY TrZ Tpy Tpp Eev Er Eb Ra Rb Rc Rd Re Rt"
    " Va Vb Vc Vd Vx Vy Vm Vf ";

enum MaskType { exclude, include, exclude_stack, include_stack, exclude_lens };

class Project {
 public:
  explicit Project(std::string_view text) : text_(text) {
    for_each_line(text, [&](int number, std::string_view line) { take_line(number, line); });
  }

  Rig to_rig() && {
    check_camera_count(images_.size());
    for (int i = 0; i < std::ssize(images_); ++i) {
      rig_.cameras.push_back(at_line(images_[i].number, [&] { return camera(i); }));
    }
    for (const ScriptLine& mask : masks_) at_line(mask.number, [&] { add_mask(mask); });
    if (panorama_) {
      at_line(panorama_->number, [&] { set_output(*panorama_); });
    } else {
      warn(rig_, "there is no 'p' line, so the panorama is the whole sphere");
      rig_.output = natural_output(rig_.cameras);
      set_exposure(rig_.cameras[0].colour.exposure);
    }
    check_end();
    return std::move(rig_);
  }

 private:
  void check_end() const {
    if (const NumberedLine last = last_line(text_); last.text.starts_with("#-hugin")) {
      throw LineError(last.number, "the file is cut off before this image's 'i' line");
    }
    if (const NumberedLine line = unended_line(text_); !line.text.empty() && !looks_whole(line)) {
      refuse_unended(line);
    }
  }

  /// People and programs may leave out the last line break, so its lack alone proves nothing.
  [[nodiscard]] bool looks_whole(const NumberedLine& line) const {
    if (line.text.size() == 1) return line.text == "v" || line.text == "*";
    if (line.text[0] == '#') return !std::string_view("#-hugin").starts_with(line.text);
    if (is_line_of('c', line.text)) return line.text.find('Y') != std::string_view::npos;
    if (is_line_of('k', line.text)) return !masks_.back().find("p").value_or("").empty();
    if (!is_line_of('i', line.text)) return true;

    // The lines of one file end alike, and Hugin ends each with the picture's name.
    const ScriptLine& image = images_.back();
    if (images_.size() > 1 && !image.find(images_.rbegin()[1].last_key)) return false;
    if (image.last_key == "n") return line.text.rfind('"') != std::string_view::npos;
    return image.find("y") && text_.find("# hugin project") == std::string_view::npos;
  }

  void take_line(int number, std::string_view line) {
    constexpr std::size_t most_masks = 10000;
    if (is_line_of('i', line)) {
      at_line(number, [&] { check_camera_count(images_.size() + 1); });
      images_.emplace_back(number, line);
      warn_of_unknown(rig_, images_.back(), known_image_fields);
    } else if (is_line_of('p', line)) {
      if (panorama_) throw LineError(number, "there is a second 'p' line");
      warn_of_unknown(rig_, panorama_.emplace(number, line), known_output_fields);
    } else if (is_line_of('k', line)) {
      if (masks_.size() == most_masks) throw LineError(number, "the limit is 10000 masks");
      masks_.emplace_back(number, line);
    } else if (is_line_of('o', line)) {
      throw LineError(number,
                      "an 'o' line belongs to a PTGui or PTStitcher script, not to Hugin's");
    } else if (line.starts_with("#-hugin") && line.find(" disabled") != std::string_view::npos) {
      warn(rig_, "image " + std::to_string(images_.size()) +
                     " is disabled in Hugin, and is stitched all the same");
    } else if (line[0] != '#' && line[0] != '*' && line != "v" && !is_line_of('v', line) &&
               !is_line_of('c', line) && !is_line_of('m', line)) {
      warn(rig_, "line " + std::to_string(number) + " is ignored: " + excerpt(line));
    }
  }

  Colour colour(int i) {
    Colour colour{images_.number(i, "Eev"), images_.number(i, "Er", 1), images_.number(i, "Eb", 1)};
    constexpr int radial = 1;
    constexpr int flat_field = 2;
    const int mode = to_integer("Vm", images_.field(i, "Vm").value_or("0"));
    if ((mode & radial) != 0) {
      colour.vignette = {images_.number(i, "Va", 1), images_.number(i, "Vb"),
                         images_.number(i, "Vc"), images_.number(i, "Vd")};
      colour.vignette_shift = {images_.number(i, "Vx"), images_.number(i, "Vy")};
    } else if (images_.number(i, "Vb") != 0 || images_.number(i, "Vc") != 0 ||
               images_.number(i, "Vd") != 0) {
      warn(rig_, "the vignette (Vb to Vd) is ignored, as Hugin ignores it without Vm5");
    }
    if ((mode & flat_field) != 0) warn(rig_, "flat-field vignetting (Vf) is ignored");
    for (const char* key : {"Ra", "Rb", "Rc", "Rd", "Re", "Rt"}) {
      if (images_.number(i, key) != 0) {
        warn(rig_, "the response curve (Ra to Re, Rt) is ignored: exposure uses BT.709's");
      }
    }
    return colour;
  }

  Camera camera(int i) {
    Camera camera;
    camera.name = images_[i].find("n").value_or("");
    camera.input = input_named(rig_, camera.name);
    camera.width = to_integer("w", required(images_.field(i, "w"), "width (w)"));
    camera.height = to_integer("h", required(images_.field(i, "h"), "height (h)"));
    camera.lens = images_.lens(i, camera.width, camera.height);
    camera.rotation = {images_.number(i, "y"), images_.number(i, "p"), images_.number(i, "r")};
    // Hugin's z points backwards.
    const std::array offset{images_.number(i, "TrX"), images_.number(i, "TrY"),
                            -images_.number(i, "TrZ")};
    if (offset != std::array{0.0, 0.0, 0.0}) {
      camera.mosaic = {offset, images_.number(i, "Tpy"), images_.number(i, "Tpp")};
    }
    if (const auto crop = images_.field(i, "S"))
      camera.crop = {to_box("S", *crop), images_.lens_type(i).crops_to_circle};
    camera.colour = colour(i);
    check_camera(camera);
    return camera;
  }

  [[nodiscard]] bool linked(int a, int b, std::initializer_list<const char*> keys) const {
    return std::ranges::any_of(
        keys, [&](const char* key) { return images_.owner(a, key) == images_.owner(b, key); });
  }

  void add_mask(const ScriptLine& line) {
    const int image = to_integer("i", required(line.find("i"), "image (i)"));
    if (image < 0 || image >= std::ssize(images_)) {
      refuse_rig("the mask is for image " + std::to_string(image) + ", which does not exist");
    }
    const int type = to_integer("t", line.find("t").value_or("0"));
    if (type < exclude || type > exclude_lens) refuse_rig("the mask's type must be t0 to t4");
    const std::vector<double> numbers =
        to_numbers("p", required(line.find("p"), "points (p)"), ' ');
    if (numbers.size() % 2 != 0) refuse_rig("the mask's last point has no y");
    if (numbers.size() < 6) {
      warn(rig_,
           "the mask on line " + std::to_string(line.number) + " has no area, and is ignored");
      return;
    }

    Mask mask{.include = type == include || type == include_stack};
    for (std::size_t i = 0; i < numbers.size(); i += 2) {
      mask.polygon.push_back({numbers[i], numbers[i + 1]});
    }
    for (int other = 0; other < std::ssize(images_); ++other) {
      const bool same_lens =
          linked(image, other, {"v", "a", "b", "c", "d", "e", "g", "t", "Ra", "Vb"});
      const bool same_stack = linked(image, other, {"j", "y"});
      if (other == image || (type == exclude_lens && same_lens) ||
          ((type == exclude_stack || type == include_stack) && same_stack)) {
        rig_.cameras[other].masks.push_back(mask);
        check_camera(rig_.cameras[other]);
      }
    }
  }

  void set_output(const ScriptLine& line) {
    rig_.output = read_panorama_line(line);
    if (const auto shape = line.find("P");
        rig_.output.projection == "panini" && shape && !shape->empty() && *shape != "100 0 0") {
      warn(rig_, "the Panini parameters " + excerpt(*shape) + " are ignored: they are 100 0 0");
    }
    if (to_integer("R", line.find("R").value_or("0")) != 0) {
      warn(rig_, "HDR output (R1) is ignored");
    }
    set_exposure(to_number("E", line.find("E").value_or("0")));
  }

  void set_exposure(double panorama_ev) {
    for (Camera& camera : rig_.cameras) camera.colour.exposure -= panorama_ev;
  }

  std::string_view text_;
  std::optional<ScriptLine> panorama_;
  ImageLines images_;
  std::vector<ScriptLine> masks_;
  Rig rig_;
};

bool is_hugin(const Source& source) {
  const std::string_view text = source.text;
  bool found = false;
  for_each_line(text, [&](int /*number*/, std::string_view line) {
    found = found || is_line_of('i', line) || is_line_of('p', line);
  });
  return found && text.substr(0, 512).find('\0') == std::string_view::npos;
}

}  // namespace

const Format hugin{"Hugin .pto", Syntax::lines, is_hugin, [](Sources sources, const ImportHints&) {
                     return Project(sources[0].text).to_rig();
                   }};

}  // namespace seamline::formats
