#include "tools/tags/exif.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace seamline::tags {
namespace {

namespace tag {
constexpr std::uint16_t description = 0x010E, make = 0x010F, model = 0x0110, software = 0x0131,
                        modified = 0x0132, artist = 0x013B, copyright = 0x8298, rating = 0x4746;
constexpr std::uint16_t version = 0x9000, taken = 0x9003, digitised = 0x9004, taken_zone = 0x9011,
                        colour_space = 0xA001, width = 0xA002, height = 0xA003;
constexpr std::uint16_t x_resolution = 0x011A, y_resolution = 0x011B, resolution_unit = 0x0128,
                        chroma_site = 0x0213, components = 0x9101, flashpix_version = 0xA000;
constexpr std::uint16_t gps_version = 0, latitude = 2, longitude = 4, altitude = 6;
}  // namespace tag

/// The rest of a picture's directory is about its own pixels.
constexpr std::array kept_image_tags{tag::description, tag::make,      tag::model, tag::modified,
                                     tag::artist,      tag::copyright, tag::rating};

struct TagRange {
  std::uint16_t first;
  std::uint16_t last;
};

/// The standard fields that are true of a panorama and identify nobody. Any other field is dropped,
/// because makers and editors keep serial numbers, owners' names and locations in fields of their
/// own, as well as in the standard ones (0xA430, 0xA431, 0xA435) and in the maker note.
constexpr auto kept_exif_tags = std::to_array<TagRange>({
    {0x829A, 0x829A},  // ExposureTime
    {0x829D, 0x829D},  // FNumber
    {0x8822, 0x8822},  // ExposureProgram
    {0x8827, 0x8827},  // PhotographicSensitivity
    {0x8830, 0x8835},  // SensitivityType to ISOSpeedLatitudezzz
    {0x9000, 0x9004},  // ExifVersion to DateTimeDigitized
    {0x9010, 0x9012},  // OffsetTime to OffsetTimeDigitized
    {0x9201, 0x920A},  // ShutterSpeedValue to FocalLength
    {0x9286, 0x9286},  // UserComment
    {0x9290, 0x9292},  // SubSecTime to SubSecTimeDigitized
    {0x9400, 0x9405},  // Temperature to CameraElevationAngle
    {0xA20B, 0xA20B},  // FlashEnergy
    {0xA215, 0xA217},  // ExposureIndex to SensingMethod
    {0xA300, 0xA301},  // FileSource, SceneType
    {0xA401, 0xA40A},  // CustomRendered to Sharpness
    {0xA40C, 0xA40C},  // SubjectDistanceRange
    {0xA432, 0xA434},  // LensSpecification, LensMake, LensModel
    {0xA460, 0xA462},  // CompositeImage and its sources
});

std::string text_in(const TiffDirectory& directory, std::uint16_t tag) {
  const auto found = directory.find(tag);
  if (found == directory.end()) return "";
  return found->second.value.substr(0, found->second.value.find('\0'));
}

/// Degrees, minutes and seconds, or one number. The tag before it has its sign.
std::optional<double> coordinate_in(const TiffDirectory& gps, std::uint16_t tag, char negative) {
  const auto found = gps.find(tag);
  if (found == gps.end() || found->second.dword(1) == 0) return std::nullopt;
  double value = 0;
  for (int i = 0; i < 3; ++i) {
    const std::uint32_t divisor = found->second.dword(2 * i + 1);
    if (divisor != 0) value += found->second.dword(2 * i) / std::pow(60.0, i) / divisor;
  }
  return text_in(gps, tag - 1).starts_with(negative) ? -value : value;
}

TiffDirectory gps_of(const Place& place) {
  TiffDirectory gps{{tag::gps_version, TiffField::of(TiffType::byte, {2, 3, 0, 0})}};
  const auto thousandths = [](double value) {
    return static_cast<std::uint32_t>(std::llround(1000 * std::abs(value)));
  };
  const auto add = [&](std::uint16_t tag, double degrees, const char* positive,
                       const char* negative) {
    const std::uint32_t arc = thousandths(3600 * degrees);
    gps[tag - 1] = TiffField::of(degrees < 0 ? negative : positive);
    gps[tag] = TiffField::of(TiffType::ratio,
                             {arc / 3'600'000, 1, arc / 60'000 % 60, 1, arc % 60'000, 1000});
  };
  add(tag::latitude, place.latitude, "N", "S");
  add(tag::longitude, place.longitude, "E", "W");
  if (place.altitude) {
    gps[tag::altitude - 1] = TiffField::of(TiffType::byte, {*place.altitude < 0 ? 1U : 0U});
    gps[tag::altitude] = TiffField::of(TiffType::ratio, {thousandths(*place.altitude), 1000});
  }
  return gps;
}

}  // namespace

Capture capture_in_exif(TiffTags tags) {
  std::erase_if(tags.image, [](const auto& field) {
    return std::ranges::count(kept_image_tags, field.first) == 0;
  });
  std::erase_if(tags.exif, [](const auto& field) {
    return std::ranges::none_of(kept_exif_tags, [&](TagRange kept) {
      return kept.first <= field.first && field.first <= kept.last;
    });
  });
  Capture capture{text_in(tags.image, tag::make), text_in(tags.image, tag::model)};
  if (std::string taken = text_in(tags.exif, tag::taken); taken.size() > 10) {
    taken[4] = taken[7] = '-';
    capture.date = Date::from_text(taken + text_in(tags.exif, tag::taken_zone));
  }
  const auto latitude = coordinate_in(tags.gps, tag::latitude, 'S');
  const auto longitude = coordinate_in(tags.gps, tag::longitude, 'W');
  if (latitude && longitude)
    capture.place = {*latitude, *longitude, coordinate_in(tags.gps, tag::altitude, 1)};
  capture.exif = std::move(tags);
  return capture;
}

TiffTags exif_of(const Capture& capture) {
  TiffTags tags = capture.exif;
  if (!capture.make.empty()) tags.image.emplace(tag::make, TiffField::of(capture.make));
  if (!capture.model.empty()) tags.image.emplace(tag::model, TiffField::of(capture.model));
  if (const auto date = capture.frame_date(); date && !tags.exif.contains(tag::taken)) {
    tags.exif[tag::taken] = tags.exif[tag::digitised] =
        TiffField::of(date->text("%Y:%m:%d %H:%M:%S"));
    if (date->zone) tags.exif[tag::taken_zone] = TiffField::of(date->text("%:z"));
  }
  if (capture.place && tags.gps.empty()) tags.gps = gps_of(*capture.place);
  tags.image[tag::software] = TiffField::of("Seamline");
  tags.exif.emplace(tag::version, TiffField{TiffType::bytes, "0232"});
  tags.exif[tag::colour_space] = TiffField::of(TiffType::word, {1});
  tags.exif[tag::flashpix_version] = {TiffType::bytes, "0100"};
  return tags;
}

void add_jpeg_fields(TiffTags& tags, int width, int height) {
  const auto word = [](std::uint32_t number) { return TiffField::of(TiffType::word, {number}); };
  constexpr int inch = 2;
  constexpr int centred = 1;
  tags.image[tag::x_resolution] = tags.image[tag::y_resolution] =
      TiffField::of(TiffType::ratio, {72, 1});
  tags.image[tag::resolution_unit] = word(inch);
  tags.image[tag::chroma_site] = word(centred);
  tags.exif[tag::components] = TiffField::of(TiffType::bytes, {1, 2, 3, 0});
  tags.exif[tag::width] = word(width);
  tags.exif[tag::height] = word(height);
}

}  // namespace seamline::tags
