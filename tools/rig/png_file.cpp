#include "tools/rig/png_file.h"

#include <png.h>

#include "core/runtime/atomic_file.h"
#include "seamline/error.h"

namespace seamline::commands {

void write_png(const ConstPlane& picture, const std::filesystem::path& file) {
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<png_uint_32>(picture.width),
                .height = static_cast<png_uint_32>(picture.height),
                .format = PNG_FORMAT_RGBA,
                .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, picture.data, picture.stride,
                                nullptr) == 0) {
    throw Error(Error::Kind::file, file.string() + " cannot be written: " + png.message);
  }
  write_atomically(file, {bytes.data(), size});
}

}  // namespace seamline::commands
