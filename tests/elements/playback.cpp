#include "tests/elements/playback.h"

#include <cstring>

#include "gst/gobject/owned.h"
#include "tests/elements/harness.h"

namespace seamline::test {

Obstacle needs_recording_tools() {
  return needs({needs_program("ffmpeg"), needs_program("ffprobe"), needs_element("x264enc"),
                needs_element("vp9enc"), needs_element("opusenc"), needs_element("avenc_aac")});
}

void use_software_decoders() {
  g_setenv("GST_PLUGIN_FEATURE_RANK", "nvh264dec:NONE,nvh264sldec:NONE,nvjpegdec:NONE", FALSE);
}

std::string judged(const std::vector<std::string>& command) {
  const Finished run = run_program(command);
  fail_unless(run.status == 0 && run.err.empty(), "%.2000s", run.err.c_str());
  return run.out;
}

std::string probed(const fs::path& file) {
  return judged({"ffprobe", "-v", "error", "-count_frames", "-show_streams", file});
}

std::vector<float> sound_of(const fs::path& file, int rate) {
  const std::string bytes = judged({"ffmpeg", "-v", "error", "-copyts", "-i", file, "-af",
                                    "aresample=" + std::to_string(rate) + ":async=1:first_pts=0",
                                    "-ac", "1", "-f", "f32le", "-"});
  std::vector<float> samples(bytes.size() / sizeof(float));
  std::memcpy(samples.data(), bytes.data(), samples.size() * sizeof(float));
  return samples;
}

void FrameNumbers::paint_output_of(GstElement* source) {
  const auto paint = [](GstPad*, GstPadProbeInfo* info, gpointer self) {
    GstBuffer* frame = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
    info->data = frame;
    const int number = static_cast<FrameNumbers*>(self)->count_++;
    gst_buffer_memset(frame, 0, 128, gst_buffer_get_size(frame));
    for (gsize bar = 0; bar < gsize{16} * 64; ++bar) {
      gst_buffer_memset(frame, 8 * bar, (number >> bar % 16 & 1) != 0 ? 235 : 16, 8);
    }
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(gst::adopt(gst_element_get_static_pad(source, "src")).get(),
                    GST_PAD_PROBE_TYPE_BUFFER, paint, this, nullptr);
}

std::vector<int> FrameNumbers::read(const fs::path& file) {
  const std::string bars =
      judged({"ffmpeg", "-v", "error", "-i", file, "-vf", "format=gray,scale=16:1:flags=area",
              "-fps_mode", "passthrough", "-enc_time_base", "1/1000", "-f", "rawvideo", "-"});
  std::vector<int> numbers(bars.size() / 16);
  for (std::size_t bar = 0; bar < bars.size(); ++bar) {
    if (static_cast<unsigned char>(bars[bar]) > 128) numbers[bar / 16] |= 1 << bar % 16;
  }
  return numbers;
}

}  // namespace seamline::test
