#include "core/rig/recordings/recorded_rig.h"

#include <strings.h>

#include <fstream>

#include "core/rig/recordings/insta360.h"
#include "core/rig/recordings/insta360_trailer.h"
#include "core/rig/recordings/lens_files.h"
#include "core/rig/rig_rules.h"
#include "seamline/error.h"

namespace seamline::recordings {
namespace {

std::optional<MediaHeader> read_header(std::istream& file) {
  for (const auto read : {read_movie_header, read_matroska_header, read_picture_header}) {
    if (auto header = read(file)) return header;
  }
  return std::nullopt;
}

/// What is no regular file reads as an empty one.
std::ifstream open_recording(const std::filesystem::path& path) {
  std::error_code unknown;
  return is_regular_file(path, unknown) ? std::ifstream(path, std::ios::binary) : std::ifstream();
}

std::optional<Rig> rig_in_one(const std::filesystem::path& path) try {
  std::ifstream file = open_recording(path);
  auto rig = rig_in(file, strcasecmp(path.extension().c_str(), ".insv") == 0);
  if (!rig) return std::nullopt;
  for (std::string& warning : rig->warnings) warning.insert(0, path.string() + ": ");
  return rig;
} catch (const Error& error) {
  refuse_rig(path.string() + ": " + error.what());
}

}  // namespace

std::optional<MediaHeader> header_of(const std::filesystem::path& path) {
  std::ifstream file = open_recording(path);
  return read_header(file);
}

std::optional<Rig> rig_in(std::istream& file, bool is_insv) {
  const std::optional<MediaHeader> header = read_header(file);
  if (!header) return std::nullopt;
  // What has been stitched may still have the trailer of its lenses.
  auto rig = header->sphere ? rig_of_sphere(*header->sphere, header->width, header->height)
                            : read_insta360(file, *header);
  if (rig) {
    check_rig(*rig);
  } else if (is_insv && header->has_loose_end && !has_insta360_trailer(file)) {
    refuse_trailer("its end is missing");
  }
  return rig;
}

std::optional<Rig> rig_in(const std::filesystem::path& path) {
  const auto other = other_lens_of(path);
  if (!other) return rig_in_one(path);
  // Cameras put the trailer in the first lens's file.
  const auto rig = rig_in_one(std::min(path, *other));
  return rig ? rig : rig_in_one(std::max(path, *other));
}

}  // namespace seamline::recordings
