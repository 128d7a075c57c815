// Photo Sphere XMP (GPano) and Spherical Video V1 (GSpherical), which name their fields alike.
#include <expat.h>

#include <map>
#include <memory>
#include <set>

#include "core/rig/recordings/sphere_tags.h"
#include "core/rig/syntax/plain_text.h"
#include "seamline/error.h"

namespace seamline::recordings {
namespace {

/// The fields of the two namespaces. RDF writes each as an element or as an attribute.
class SphereFields {
 public:
  /// What comes before a fault in the XML counts: writers leave padding after it.
  explicit SphereFields(std::string_view xml) {
    const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
        XML_ParserCreate(nullptr), XML_ParserFree);
    XML_SetUserData(parser.get(), this);
    XML_SetElementHandler(
        parser.get(),
        [](void* data, const char* /*name*/, const char** attributes) {
          auto& self = *static_cast<SphereFields*>(data);
          for (; *attributes != nullptr; attributes += 2) self.keep(attributes[0], attributes[1]);
          self.text_.clear();
        },
        [](void* data, const char* name) {
          auto& self = *static_cast<SphereFields*>(data);
          self.keep(name, self.text_);
          self.text_.clear();
        });
    XML_SetCharacterDataHandler(parser.get(), [](void* data, const char* text, int size) {
      static_cast<SphereFields*>(data)->text_.append(text, size);
    });
    formats::take(xml, xml.find('<'));
    // XMP has no entities, and those of other XML may expand without end.
    if (xml.find("<!ENTITY") != std::string_view::npos) return;
    XML_Parse(parser.get(), xml.data(), static_cast<int>(xml.size()), 1);
  }

  /// In lower case; empty if it is missing.
  [[nodiscard]] std::string word(const std::string& name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? "" : found->second;
  }

  [[nodiscard]] double number(const std::string& name, double otherwise) const {
    const std::string text = word(name);
    return text.empty() ? otherwise : formats::to_number(name + "=", text);
  }

 private:
  void keep(std::string_view name, std::string_view value) {
    const std::size_t colon = name.find(':');
    if (colon == std::string_view::npos) return;
    const std::string prefix(name.substr(0, colon));
    const std::string field(name.substr(colon + 1));
    if (prefix == "xmlns" && (value == "http://ns.google.com/photos/1.0/panorama/" ||
                              value == "http://ns.google.com/videos/1.0/spherical/")) {
      prefixes_.insert(field);
    }
    if (!prefixes_.contains(prefix)) return;
    std::string& kept = values_[field];
    kept.clear();
    for (const char c : value) {
      if (c > ' ') kept += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
  }

  /// Some writers declare no namespace, which Expat's own handling would refuse.
  std::set<std::string> prefixes_{"GPano", "GSpherical"};
  std::map<std::string, std::string> values_;
  std::string text_;
};

/// Where the area starts and ends along one side, in fractions. These hold for a picture that has
/// been scaled since it was tagged.
std::pair<double, double> cropped_span(const SphereFields& fields, const std::string& side,
                                       const std::string& edge, double usual_whole) {
  const double whole = fields.number("FullPano" + side + "Pixels", usual_whole);
  if (whole == 0) return {0, 1};
  const double size = fields.number("CroppedAreaImage" + side + "Pixels", whole);
  const double start = fields.number("CroppedArea" + edge + "Pixels", (whole - size) / 2);
  return {start / whole, (start + size) / whole};
}

LeftEye left_eye_in(const std::string& mode) {
  if (mode.empty() || mode == "mono") return LeftEye::whole;
  if (mode == "top-bottom") return LeftEye::top;
  return mode == "left-right" ? LeftEye::left : LeftEye::unknown;
}

}  // namespace

std::optional<SphereTags> parse_sphere_xml(std::string_view xml) {
  const SphereFields fields(xml);
  SphereTags tags{.left_eye = left_eye_in(fields.word("StereoMode"))};
  const std::string projection = fields.word("ProjectionType");
  if (fields.word("Spherical") == "false" || fields.word("Stitched") == "false")
    return std::nullopt;
  if (!projection.empty()) {
    tags.projection = projection;
  } else if (fields.word("Spherical") != "true" && fields.word("FullPanoWidthPixels").empty()) {
    return std::nullopt;
  }
  try {
    const auto [left, right] = cropped_span(fields, "Width", "Left", 0);
    const auto [top, bottom] =
        cropped_span(fields, "Height", "Top", fields.number("FullPanoWidthPixels", 0) / 2);
    tags.area = {left, top, right, bottom};
    // The heading is the compass's, and does not turn the picture.
    tags.pose = {0, fields.number("PosePitchDegrees", 0), fields.number("PoseRollDegrees", 0)};
  } catch (const Error& error) {
    tags.damage = error.what();
  }
  return tags;
}

}  // namespace seamline::recordings
