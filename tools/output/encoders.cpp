#include "tools/output/encoders.h"

#include <array>
#include <mutex>

#include "seamline/frame.h"
#include "tools/output/picture_encoders.h"

namespace seamline::output {
namespace {

// GStreamer has two implementations of NVENC:
//
//           nvh264enc       nvcudah264enc   nvautogpuh264enc
//   1.22    the old one     the new one     the new one
//   1.24    the old one     the new, p1-p7  the new, p1-p7
//   1.26+   the new, p1-p7  is gone         the new, p1-p7
//
// Up to 1.24 the new one has names of its own for its properties; from 1.26 it has the old one's.
// Current drivers have only the presets p1 to p7. Neither implementation makes B-frames unasked.
constexpr EncoderProperties nvenc{
    .always = "preset=p4|",
    .by_quality =
        "rc-mode=constqp|rate-control=cqp qp-const-i=$QP|qp-i=$QP qp-const-p=$QP|qp-p=$QP "
        "qp-const-b=$QP|qp-b=$QP",
    .by_rate = "rc-mode=$MODE|rate-control=$MODE bitrate=$KBITS",
    .live = "tune=low-latency| zerolatency=true|zero-reorder-delay=true gop-size=$GOP"};

constexpr Encoder nvenc_h264(const char* element) {
  // Left to itself it takes the first profile of the alphabet, Baseline.
  return {element,
          "h264",
          4096,
          nvenc,
          "NV12",
          nullptr,
          ColourLabels::all,
          nullptr,
          "video/x-h264,profile=high"};
}

constexpr Encoder nvenc_h265(const char* element) {
  return {element, "h265", 8192, nvenc, "NV12", "P010_10LE"};
}

// The driver decides which values rate-control has. Profiles follow from the format, and there are
// no B-frames unasked.
constexpr EncoderProperties va{.by_quality = "rate-control=cqp qpi=$QP qpp=$QP qpb=$QP",
                               .by_rate = "rate-control=$MODE|rate-control=cbr bitrate=$KBITS",
                               .live = "key-int-max=$GOP"};

// Jetson's profile is a property, whose default is Baseline. Its quantisers count only with rate
// control and the preset off, and its key frames are the IDR ones, by default every 256th.
constexpr EncoderProperties jetson(const char* profile) {
  return {.always = profile,
          .by_quality =
              "ratecontrol-enable=false preset-level=DisablePreset quant-i-frames=$QP "
              "quant-p-frames=$QP quant-b-frames=$QP",
          .by_rate = "control-rate=constant_bitrate bitrate=$BITS",
          .live = "maxperf-enable=true| iframeinterval=$GOP idrinterval=$GOP",
          .ten_bits = "profile=Main10"};
}
constexpr const char* to_nvmm = "nvvidconv ! video/x-raw(memory:NVMM)";

// With a buffer, x264enc would hold even a constant quality to its default of 2 Mbit/s.
constexpr EncoderProperties x264{
    .always = "speed-preset=veryfast",
    .by_quality = "pass=qual quantizer=$QP vbv-buf-capacity=0",
    .by_rate = "pass=cbr bitrate=$KBITS vbv-buf-capacity=2000",
    .live = "speed-preset=superfast tune=zerolatency key-int-max=$GOP"};

constexpr EncoderProperties x265{
    .always = "speed-preset=veryfast log-level=none",
    .by_quality = "option-string=crf=$QP",
    .by_rate = "bitrate=$KBITS",
    .live = "speed-preset=superfast tune=zerolatency key-int-max=$GOP"};

constexpr EncoderProperties openh264{.by_quality = "qp-min=$QP qp-max=$QP",
                                     .by_rate = "rate-control=bitrate bitrate=$BITS",
                                     .live = "gop-size=$GOP"};

// At the end, vp9enc gives only as many of the frames that it holds back as fit in one buffer.
constexpr EncoderProperties vp9{
    .always = "deadline=1 cpu-used=6 threads=16 row-mt=true lag-in-frames=0",
    .by_quality = "target-bitrate=2000000000 min-quantizer=$QP max-quantizer=$QP",
    .by_rate = "end-usage=$MODE target-bitrate=$BITS",
    .live = "keyframe-max-dist=$GOP"};

constexpr std::array<Encoder, 21> encoders{{
    nvenc_h264("nvh264enc"),
    nvenc_h264("nvcudah264enc"),
    nvenc_h264("nvautogpuh264enc"),
    nvenc_h265("nvh265enc"),
    nvenc_h265("nvcudah265enc"),
    nvenc_h265("nvautogpuh265enc"),
    {"nvv4l2h264enc", "h264", 4096, jetson("profile=High"), "NV12", nullptr, ColourLabels::none,
     to_nvmm},
    {"nvv4l2h265enc", "h265", 8192, jetson("profile=Main"), "NV12", "P010_10LE", ColourLabels::none,
     to_nvmm},
    {"vah264enc", "h264", 4096, va, "NV12", nullptr, ColourLabels::none},
    {"vah264lpenc", "h264", 4096, va, "NV12", nullptr, ColourLabels::none},
    {"vah265enc", "h265", 8192, va, "NV12", "P010_10LE", ColourLabels::none},
    {"vah265lpenc", "h265", 8192, va, "NV12", "P010_10LE", ColourLabels::none},
    {"x264enc", "h264", 16384, x264, "{NV12,I420}", "I420_10LE"},
    {"x265enc", "h265", 16384, x265, "I420", "I420_10LE"},
    {"openh264enc", "h264", 4096, openh264, "I420", nullptr, ColourLabels::none},
    {"vp9enc", "vp9", 16384, vp9, "I420", "I420_10LE", ColourLabels::matrix_and_range},
    {"avenc_prores_ks",
     "prores",
     16384,
     {.always = "profile=hq vendor=apl0 threads=auto"},
     nullptr,
     "I422_10LE"},
    {"jpegenc", "jpeg", max_frame_side, {.always = "quality=$QUALITY"}, "I420"},
    {"pngenc", "png", max_frame_side, {}, "RGBA"},
    {"seamlinepngenc", "png", max_frame_side, {}, nullptr, "RGBA64_LE"},
    {"seamlinetiffenc", "tiff", max_frame_side, {}, "RGBA", "RGBA64_LE"},
}};

}  // namespace

std::span<const Encoder> known_encoders() {
  static std::once_flag registering;
  std::call_once(registering, register_picture_encoders);
  return encoders;
}

}  // namespace seamline::output
