#include "gst/input/unplayable.h"

#include <fstream>

#include "core/runtime/picture_parts.h"
#include "seamline/error.h"

namespace seamline::gst {
namespace {

/// Null for any other file.
const char* unplayable_kind(std::istream& file) {
  const std::string start = read_bytes(file, 0, 12);
  if (start.starts_with("SDPX") || start.starts_with("XPDS")) return "a DPX picture";
  if (start.ends_with("ftypavif")) return "an AVIF picture";
  if (start.ends_with("ftypheic") || start.ends_with("ftypheix") || start.ends_with("ftypmif1"))
    return "a HEIF picture";
  for (const Part& part : read_picture_parts(file)) {
    if (part.type == "ANIM") return "an animated WebP";
    if (part.type == "acTL" && from_big_endian(read_bytes(file, part.body, 4)) > 1)
      return "an animated PNG";
  }
  return nullptr;
}

}  // namespace

void refuse_unplayable_picture(const std::filesystem::path& file) {
  std::ifstream bytes(file, std::ios::binary);
  if (const char* kind = unplayable_kind(bytes)) {
    throw Error(Error::Kind::file,
                std::string("It is ") + kind + ", which GStreamer cannot play: convert it first");
  }
}

}  // namespace seamline::gst
