#include "tools/bench/footage.h"

#include <gst/video/video.h>

#include <array>
#include <cmath>
#include <stdexcept>

#include "core/rig/rig_rules.h"

namespace seamline::bench {
namespace {

double luma_psnr(GstSample* one, GstSample* other) {
  std::array<GstVideoFrame, 2> frames{};
  for (int i = 0; i < 2; ++i) {
    GstSample* sample = i == 0 ? one : other;
    GstVideoInfo info;
    gst_video_info_from_caps(&info, gst_sample_get_caps(sample));
    if (!gst_video_frame_map(&frames[i], &info, gst_sample_get_buffer(sample), GST_MAP_READ)) {
      throw std::runtime_error("a frame cannot be mapped");
    }
  }
  const auto luma = [&](int i, std::ptrdiff_t x, std::ptrdiff_t y) {
    return static_cast<const guint8*>(frames[i].data[0])[y * frames[i].info.stride[0] + x];
  };
  const GstVideoInfo size = frames[0].info;
  double squares = 1e-9;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) squares += std::pow(luma(0, x, y) - luma(1, x, y), 2);
  }
  for (GstVideoFrame& frame : frames) gst_video_frame_unmap(&frame);
  return 10 * std::log10(255.0 * 255 * size.width * size.height / squares);
}

}  // namespace

std::string for_cameras(int count, const std::string& text) {
  std::string all;
  for (int camera = 0; camera < count; ++camera) {
    all += ' ';
    for (const char c : text) all += c == '#' ? std::to_string(camera) : std::string(1, c);
  }
  return all;
}

std::string ring(const std::string& output, int count, const std::string& camera, double turn) {
  std::string rig = "p f2 v360 " + output + "\n";
  for (int i = 0; i < count; ++i) {
    rig.append("i ").append(camera).append(" y" + number_text(turn + 360.0 * i / count) + "\n");
  }
  return rig;
}

std::string sphere(double turn) { return ring("w7680 h3840", 6, "w3840 h2160 f3 v190 r90", turn); }

Footage::Footage(const std::string& rig, int cameras, int frames, const std::string& making,
                 const Footage* beside)
    : pipeline(for_cameras(cameras, "rigtestsrc camera=# num-buffers=" + std::to_string(frames) +
                                        " ! " + making + " ! appsink name=c# sync=false"),
               rig, beside != nullptr ? &beside->pipeline : nullptr) {
  pipeline.play();
  for (int i = 0; i < cameras; ++i) clips.push_back(pipeline.pull_all(numbered("c", i)));
}

GstSample* Footage::frame(int camera, int n) const {
  return clips[camera][n % clips[camera].size()].get();
}

void Footage::push(const RunningPipeline& into, int n) const {
  for (int i = 0; i < std::ssize(clips); ++i) into.push(numbered("c", i), frame(i, n), n);
}

Figure check(const RunningPipeline& pipeline, int frames, const std::string& rig) {
  if (pipeline.stat("frames") < frames) throw std::runtime_error("frames were lost");
  if (pipeline.stat("copied") > 0) throw std::runtime_error("frames crossed to or from the host");
  RunningPipeline ideal(
      "rigtestsrc camera=-1 num-buffers=1 ! " + raw_frames + " ! appsink name=out sync=false", rig,
      &pipeline);
  ideal.play();
  GstSample* last = nullptr;
  g_object_get(pipeline.element("out"), "last-sample", &last, nullptr);
  const double psnr = luma_psnr(gst::adopt(last).get(), ideal.pull_all("out").back().get());
  if (psnr < 28) {
    throw std::runtime_error("the panorama is only " + number_text(std::round(psnr)) +
                             " dB from the ideal one");
  }
  return {"PSNR to the ideal panorama", psnr, "dB"};
}

}  // namespace seamline::bench
