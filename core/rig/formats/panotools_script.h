// The syntax of PanoTools scripts, which Hugin's projects are: lines of a letter, then fields such
// as `v120.5`, `v=0`, `S0,640,0,480` and `n"left.jpg"`.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/rig/syntax/plain_text.h"
#include "seamline/rig.h"

namespace seamline::formats {

/// True for a line such as "i w640 ..." if `letter` is 'i'.
bool is_line_of(char letter, std::string_view line);

/// A line's fields. The views point into the script's text.
struct ScriptLine {
  int number = 0;
  std::map<std::string_view, std::string_view> fields;
  std::string_view last_key;

  ScriptLine(int line_number, std::string_view line);
  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;
};

/// left,right,top,bottom.
Box to_box(std::string_view key, std::string_view value);

/// Refuses a missing field. `what` names it: "width (w)".
std::string_view required(std::optional<std::string_view> value, const char* what);

/// Warns of the line's fields that are not in `known`, which has a space either side of each.
void warn_of_unknown(Rig& rig, const ScriptLine& line, std::string_view known);

/// What an image's `f` stands for.
struct LensType {
  int number;
  const char* model;
  bool crops_to_circle;
};

inline constexpr std::array<LensType, 9> lens_types{{{0, "rectilinear", false},
                                                     {1, "cylindrical", false},
                                                     {2, "equidistant", true},
                                                     {3, "equidistant", false},
                                                     {4, "equirectangular", false},
                                                     {8, "orthographic", true},
                                                     {10, "stereographic", false},
                                                     {20, "thoby", true},
                                                     {21, "equisolid", false}}};

/// What the `p` line's `f` stands for.
struct PanoramaType {
  int number;
  const char* projection;
};

inline constexpr std::array<PanoramaType, 8> panorama_types{{{0, "rectilinear"},
                                                             {1, "cylindrical"},
                                                             {2, "equirectangular"},
                                                             {3, "fisheye"},
                                                             {4, "stereographic"},
                                                             {5, "mercator"},
                                                             {16, "panini"},
                                                             {19, "panini"}}};

Output read_panorama_line(const ScriptLine& line);

/// A script's images, whose fields may be `=N` links to those of image N.
class ImageLines : public std::vector<ScriptLine> {
 public:
  /// The image whose own value this one has for a field.
  [[nodiscard]] int owner(int image, std::string_view key) const;
  [[nodiscard]] std::optional<std::string_view> field(int image, std::string_view key) const;
  [[nodiscard]] double number(int image, std::string_view key, double otherwise = 0) const;
  [[nodiscard]] const LensType& lens_type(int image) const;
  /// The image's lens, if its field of view and shift refer to a picture of this size.
  [[nodiscard]] Lens lens(int image, int width, int height) const;
};

}  // namespace seamline::formats
