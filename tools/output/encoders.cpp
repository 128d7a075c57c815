#include "tools/output/encoders.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/arguments.h"

namespace seamline::output {
namespace {

constexpr const char* nv_quality = "rc-mode=constqp qp-const-i=$QP qp-const-p=$QP qp-const-b=$QP";
constexpr const char* nv_rate = "rc-mode=vbr bitrate=$KBITS";
constexpr const char* nvcuda_quality = "rate-control=cqp qp-i=$QP qp-p=$QP qp-b=$QP";
constexpr const char* va_quality = "rate-control=cqp qpi=$QP qpp=$QP qpb=$QP";
constexpr const char* variable_rate = "rate-control=vbr bitrate=$KBITS";
// H.264 stays at 8 bits, because few players take more.
constexpr const char* deep = "{NV12,P010_10LE}";

// Before GStreamer 1.26, nvh264enc and nvh265enc ask for presets that current drivers have dropped,
// and the nvcuda ones are what works.
constexpr std::array<Encoder, 14> encoders{{
    {"nvh264enc", "h264", 4096, "NV12", nv_quality, nv_rate},
    {"nvcudah264enc", "h264", 4096, "NV12", nvcuda_quality, variable_rate},
    {"nvh265enc", "h265", 8192, deep, nv_quality, nv_rate},
    {"nvcudah265enc", "h265", 8192, deep, nvcuda_quality, variable_rate},
    {"vah264enc", "h264", 4096, "NV12", va_quality, variable_rate},
    {"vah264lpenc", "h264", 4096, "NV12", va_quality, variable_rate},
    {"vah265enc", "h265", 8192, deep, va_quality, variable_rate},
    {"vah265lpenc", "h265", 8192, deep, va_quality, variable_rate},
    // With a buffer, x264enc would hold even a constant quality to its default of 2 Mbit/s.
    {"x264enc", "h264", 16384, "{NV12,I420}",
     "speed-preset=veryfast pass=qual quantizer=$QP vbv-buf-capacity=0",
     "speed-preset=veryfast pass=cbr bitrate=$KBITS vbv-buf-capacity=2000"},
    {"x265enc", "h265", 16384, "{I420,P010_10LE}",
     "speed-preset=veryfast log-level=none option-string=crf=$QP",
     "speed-preset=veryfast log-level=none bitrate=$KBITS", "{I420,I420_10LE}"},
    {"openh264enc", "h264", 4096, "I420", "qp-min=$QP qp-max=$QP",
     "rate-control=bitrate bitrate=$BITS"},
    {"vp9enc", "vp9", 16384, "I420",
     "deadline=1 cpu-used=6 threads=16 row-mt=true target-bitrate=2000000000 min-quantizer=$QP "
     "max-quantizer=$QP",
     "deadline=1 cpu-used=6 threads=16 row-mt=true target-bitrate=$BITS"},
    {"jpegenc", "jpeg", max_frame_side, "I420", "quality=$QUALITY", "quality=$QUALITY"},
    {"pngenc", "png", max_frame_side, "RGBA", "", ""},
}};

}  // namespace

std::span<const Encoder> known_encoders() { return encoders; }

std::string encoder_properties(const Encoder& encoder, int quality, int kilobits) {
  std::string text = kilobits > 0 ? encoder.by_rate : encoder.by_quality;
  const std::array<std::pair<std::string_view, long>, 4> numbers{{
      {"$QUALITY", quality},
      {"$QP", std::min(std::lround(54 - 0.4 * quality), 50L)},
      {"$KBITS", kilobits},
      {"$BITS", 1000L * kilobits},
  }};
  for (const auto& [name, number] : numbers) {
    for (std::size_t at = 0; (at = text.find(name)) != std::string::npos;) {
      text.replace(at, name.size(), std::to_string(number));
    }
  }
  return text;
}

}  // namespace seamline::output
