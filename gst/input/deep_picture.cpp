#include "gst/input/deep_picture.h"

#include <png.h>
#include <sys/mman.h>
#include <tiffio.h>
#include <unistd.h>

#include <algorithm>
#include <csetjmp>
#include <memory>
#include <optional>
#include <vector>

#include "gst/input/wiring.h"
#include "seamline/plane.h"

namespace seamline::gst {
namespace {

struct DeepPicture {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::unique_ptr<std::uint16_t, decltype(&g_free)> rgba{nullptr, g_free};

  [[nodiscard]] gsize bytes() const { return gsize{8} * width * height; }
  [[nodiscard]] std::uint16_t* at(gsize x, gsize y) const {
    return rgba.get() + 4 * (y * width + x);
  }
  bool allocate() {
    if (std::max(width, height) > max_frame_side) return false;
    rgba.reset(static_cast<std::uint16_t*>(g_try_malloc(bytes())));
    return rgba != nullptr;
  }
};

bool read_png_rows(png_structp png, png_infop info, DeepPicture& picture) {
  if (setjmp(png_jmpbuf(png)) != 0) return false;  // NOLINT(cert-err52-cpp): libpng's way.
  png_read_info(png, info);
  picture.width = png_get_image_width(png, info);
  picture.height = png_get_image_height(png, info);
  if (png_get_bit_depth(png, info) != 16 || !picture.allocate()) return false;
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
  png_set_swap(png);
  for (int pass = png_set_interlace_handling(png); pass > 0; --pass) {
    for (gsize y = 0; y < picture.height; ++y)
      png_read_row(png, reinterpret_cast<png_bytep>(picture.at(0, y)), nullptr);
  }
  return true;
}

bool read_png(const GstMapInfo& file, DeepPicture& picture) {
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(fmemopen(file.data, file.size, "r"), fclose);
  png_structp png = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, nullptr, [](png_structp png, png_const_charp) { png_longjmp(png, 1); },
      [](png_structp, png_const_charp) {});
  png_infop info = png_create_info_struct(png);
  png_init_io(png, stream.get());
  const bool is_read = stream && info != nullptr && read_png_rows(png, info, picture);
  png_destroy_read_struct(&png, &info, nullptr);
  return is_read;
}

std::unique_ptr<TIFF, decltype(&TIFFClose)> open_tiff(const GstMapInfo& file) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  const auto keep_quiet = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_quiet, nullptr);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_quiet, nullptr);
  const int copy = memfd_create("picture", MFD_CLOEXEC);
  TIFF* tiff = pwrite(copy, file.data, file.size, 0) == static_cast<ssize_t>(file.size)
                   ? TIFFFdOpenExt(copy, "picture", "r", options.get())
                   : nullptr;
  if (tiff == nullptr) close(copy);
  return {tiff, TIFFClose};
}

/// A strip is read as a tile that is as wide as the picture. Alpha is left out, as in any input.
bool read_tiff(const GstMapInfo& file, DeepPicture& picture) {
  const auto opened = open_tiff(file);
  TIFF* tiff = opened.get();
  if (tiff == nullptr) return false;
  const auto field = [&]<class Number>(Number number, ttag_t tag) {
    TIFFGetFieldDefaulted(tiff, tag, &number);
    return number;
  };
  const std::uint16_t word = 0;
  const std::uint32_t dword = 0;
  const int kind = field(word, TIFFTAG_PHOTOMETRIC);
  const int colours = kind == PHOTOMETRIC_RGB ? 3 : 1;
  const int samples = field(word, TIFFTAG_SAMPLESPERPIXEL);
  picture.width = field(dword, TIFFTAG_IMAGEWIDTH);
  picture.height = field(dword, TIFFTAG_IMAGELENGTH);
  if (field(word, TIFFTAG_BITSPERSAMPLE) != 16 ||
      field(word, TIFFTAG_SAMPLEFORMAT) != SAMPLEFORMAT_UINT ||
      (kind != PHOTOMETRIC_RGB && kind != PHOTOMETRIC_MINISBLACK) || samples < colours ||
      !picture.allocate()) {
    return false;
  }
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const bool planar = field(word, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const gsize width = tiled ? field(dword, TIFFTAG_TILEWIDTH) : picture.width;
  const gsize height = tiled ? field(dword, TIFFTAG_TILELENGTH)
                             : std::min(field(dword, TIFFTAG_ROWSPERSTRIP), picture.height);
  const gsize step = planar ? 1 : samples;
  const std::unique_ptr<std::uint16_t, decltype(&g_free)> tile(
      static_cast<std::uint16_t*>(g_try_malloc0_n(width * height, 2 * step)), g_free);
  if (!tile) return false;
  const auto size = static_cast<tmsize_t>(width * height * 2 * step);
  for (gsize top = 0; top < picture.height; top += height) {
    for (gsize left = 0; left < picture.width; left += width) {
      for (int c = 0; c < 3; ++c) {
        const int plane = planar ? c % colours : 0;
        if (c == plane &&
            (tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane),
                                         tile.get(), size)
                   : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), tile.get(),
                                          size)) < 0) {
          return false;
        }
        for (gsize y = 0; y < std::min(height, picture.height - top); ++y) {
          for (gsize x = 0; x < std::min(width, picture.width - left); ++x) {
            std::uint16_t* pixel = picture.at(left + x, top + y);
            pixel[c] = tile.get()[(y * width + x) * step + c % colours - plane];
            pixel[3] = UINT16_MAX;
          }
        }
      }
    }
  }
  return true;
}

}  // namespace

void decode_deep_pictures(GstPad* pictures) {
  add_probe(pictures, GST_PAD_PROBE_TYPE_BUFFER, [](GstPad* pad, GstPadProbeInfo* info) {
    GstMapInfo file;
    if (!gst_buffer_map(GST_PAD_PROBE_INFO_BUFFER(info), &file, GST_MAP_READ))
      return GST_PAD_PROBE_OK;
    DeepPicture picture;
    const bool is_tiff = file.size > 2 && file.data[0] == file.data[1] &&
                         (file.data[0] == 'I' || file.data[0] == 'M');
    const bool is_read = is_tiff ? read_tiff(file, picture) : read_png(file, picture);
    gst_buffer_unmap(GST_PAD_PROBE_INFO_BUFFER(info), &file);
    if (!is_read) return GST_PAD_PROBE_OK;

    const auto caps = adopt(gst_caps_new_simple(
        "video/x-raw", "format", G_TYPE_STRING, "RGBA64_LE", "width", G_TYPE_INT, picture.width,
        "height", G_TYPE_INT, picture.height, "framerate", GST_TYPE_FRACTION, 0, 1, "colorimetry",
        G_TYPE_STRING, "sRGB", nullptr));
    gst_pad_push_event(pad, gst_event_new_caps(caps.get()));
    const gsize bytes = picture.bytes();
    std::uint16_t* pixels = picture.rgba.release();
    gst_buffer_replace_all_memory(
        writable_buffer(info),
        gst_memory_new_wrapped(GstMemoryFlags(0), pixels, bytes, 0, bytes, pixels, g_free));
    return GST_PAD_PROBE_OK;
  });
}

}  // namespace seamline::gst
