#include "tools/output/picture_encoders.h"

#include <gst/video/video.h>
#include <png.h>

#include <csetjmp>
#include <stdexcept>

#include "core/runtime/tiff_directory.h"
#include "gst/gobject/element_type.h"
#include "gst/gobject/owned.h"

namespace seamline::output {
namespace {

/// RGBA or grey, in 8 bits or in little-endian words of 16.
struct Pixels {
  const char* data;
  std::size_t stride;
  std::uint32_t width;
  std::uint32_t height;
  std::uint32_t bits;
  bool is_grey;
};

/// Baseline TIFF with no compression, which editors play the fastest.
struct Tiff {
  static constexpr const char* name = "seamlinetiffenc";
  static constexpr const char* caps = "image/tiff";

  static std::string encode(const Pixels& pixels) {
    using enum TiffType;
    const std::size_t row_bytes = pixels.width * pixels.bits / (pixels.is_grey ? 8 : 2);
    constexpr std::size_t room_for_tags = 1 << 17;
    std::string file(tiff_header);
    file.reserve(row_bytes * pixels.height + room_for_tags);
    for (std::size_t y = 0; y < pixels.height; ++y)
      file.append(pixels.data + y * pixels.stride, row_bytes);
    const std::uint32_t bits = pixels.bits;
    const auto size = static_cast<std::uint32_t>(row_bytes * pixels.height);
    TiffTags tags{{
        {256, TiffField::of(dword, {pixels.width})},
        {257, TiffField::of(dword, {pixels.height})},
        {258, TiffField::of(word, {bits, bits, bits, bits})},
        {259, TiffField::of(word, {1})},                    // No compression.
        {262, TiffField::of(word, {2})},                    // RGB.
        {273, TiffField::of(dword, {tiff_header.size()})},  // Where the only strip is.
        {277, TiffField::of(word, {4})},                    // Samples in a pixel.
        {278, TiffField::of(dword, {pixels.height})},       // Rows in the strip.
        {279, TiffField::of(dword, {size})},                // Its bytes.
        {282, TiffField::of(ratio, {72, 1})},               // Pixels in an inch, across and down.
        {283, TiffField::of(ratio, {72, 1})},
        {338, TiffField::of(word, {2})},  // Colours are not multiplied by alpha.
    }};
    if (pixels.is_grey) {
      tags.image[258] = TiffField::of(word, {bits});
      tags.image[262] = tags.image[277] = TiffField::of(word, {1});  // One sample, with black at 0.
      tags.image.erase(338);
    }
    append_tiff_tags(file, std::move(tags));
    return file;
  }
};

struct Png {
  static constexpr const char* name = "seamlinepngenc";
  static constexpr const char* caps = "image/png";

  static std::string encode(const Pixels& pixels) {
    std::string file;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    const bool written = info != nullptr && write(png, info, pixels, file);
    png_destroy_write_struct(&png, &info);
    if (!written) throw std::runtime_error("libpng cannot encode the image");
    return file;
  }

 private:
  static bool write(png_structp png, png_infop info, const Pixels& pixels, std::string& file) {
    if (setjmp(png_jmpbuf(png)) != 0) return false;  // NOLINT(cert-err52-cpp): libpng's way.
    const auto append = [](png_structp png, png_bytep bytes, std::size_t count) {
      static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(bytes), count);
    };
    png_set_write_fn(png, &file, append, [](png_structp) {});
    png_set_IHDR(png, info, pixels.width, pixels.height, static_cast<int>(pixels.bits),
                 pixels.is_grey ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGBA, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    // The low bytes are mostly noise, so more effort gains little.
    png_set_compression_level(png, 2);
    png_write_info(png, info);
    png_set_swap(png);
    for (std::size_t y = 0; y < pixels.height; ++y)
      png_write_row(png, reinterpret_cast<png_const_bytep>(pixels.data + y * pixels.stride));
    png_write_end(png, info);
    return true;
  }
};

template <class Format>
class PictureEncoder {
 public:
  using Instance = GstVideoEncoder;
  using Class = GstVideoEncoderClass;
  using Type = gst::ElementType<PictureEncoder>;

  explicit PictureEncoder(Instance* element) : element_(element) {}

  static void class_init(Class* klass) {
    auto* element = GST_ELEMENT_CLASS(klass);
    gst_element_class_set_static_metadata(element, Format::name, "Codec/Encoder/Image",
                                          "Encodes images in 8 or 16 bits", "Seamline");
    const auto add_pad = [&](const char* name, GstPadDirection direction, const char* caps) {
      gst_element_class_add_pad_template(
          element, gst_pad_template_new(name, direction, GST_PAD_ALWAYS,
                                        gst::adopt(gst_caps_from_string(caps)).get()));
    };
    add_pad("sink", GST_PAD_SINK, GST_VIDEO_CAPS_MAKE("{ RGBA, RGBA64_LE, GRAY16_LE }"));
    add_pad("src", GST_PAD_SRC, Format::caps);
    klass->set_format = [](Instance* self, GstVideoCodecState* state) -> gboolean {
      Type::of(self).info_ = state->info;
      gst_video_codec_state_unref(
          gst_video_encoder_set_output_state(self, gst_caps_from_string(Format::caps), state));
      return TRUE;
    };
    klass->handle_frame = [](Instance* self, GstVideoCodecFrame* frame) {
      return Type::of(self).encode(frame);
    };
  }

  static void register_element() {
    gst_element_register(nullptr, Format::name, GST_RANK_NONE,
                         Type::get(GST_TYPE_VIDEO_ENCODER, Format::name));
  }

 private:
  GstFlowReturn encode(GstVideoCodecFrame* frame) {
    GstVideoFrame raw{};
    try {
      if (!gst_video_frame_map(&raw, &info_, frame->input_buffer, GST_MAP_READ))
        throw std::runtime_error("A frame cannot be read");
      auto* file = new std::string(Format::encode(
          {static_cast<const char*>(raw.data[0]), static_cast<std::size_t>(raw.info.stride[0]),
           static_cast<std::uint32_t>(info_.width), static_cast<std::uint32_t>(info_.height),
           info_.finfo->depth[0], GST_VIDEO_INFO_IS_GRAY(&info_)}));
      frame->output_buffer = gst_buffer_new_wrapped_full(
          GST_MEMORY_FLAG_READONLY, file->data(), file->size(), 0, file->size(), file,
          [](gpointer bytes) { delete static_cast<std::string*>(bytes); });
    } catch (const std::exception& error) {
      GST_ELEMENT_ERROR(element_, STREAM, ENCODE, ("%s", error.what()), (nullptr));
    }
    if (raw.buffer != nullptr) gst_video_frame_unmap(&raw);
    const bool encoded = frame->output_buffer != nullptr;
    GST_VIDEO_CODEC_FRAME_SET_SYNC_POINT(frame);
    const GstFlowReturn flow = gst_video_encoder_finish_frame(element_, frame);
    return encoded ? flow : GST_FLOW_ERROR;
  }

  Instance* element_;
  GstVideoInfo info_{};
};

}  // namespace

void register_picture_encoders() {
  PictureEncoder<Tiff>::register_element();
  PictureEncoder<Png>::register_element();
}

}  // namespace seamline::output
