// stitchmask on the public rigs, against Hugin's panoramas and known answers.
#include <array>
#include <atomic>
#include <cmath>
#include <iostream>

#include "tests/elements/harness.h"
#include "tests/elements/stitching.h"

namespace seamline::test {
namespace {

struct RealRig {
  std::string folder;
  std::vector<std::string> cameras;
};

std::string file_of(const RealRig& rig, const std::string& name) {
  return data_path("rigs") / rig.folder / name;
}

/// `decoder` follows each file, and `rest` the stitcher's name.
std::unique_ptr<Pipeline> pipeline_for(const RealRig& rig, const std::string& extension,
                                       const std::string& decoder, const std::string& rest) {
  std::string description = "stitchmask name=s " + rest;
  for (std::size_t i = 0; i < rig.cameras.size(); ++i) {
    const std::string n = std::to_string(i);
    description.append(" filesrc name=file")
        .append(n)
        .append(" ! ")
        .append(decoder)
        .append(" ! s.sink_")
        .append(n);
  }
  auto pipeline = std::make_unique<Pipeline>(description);
  pipeline->set("s", "rig", file_of(rig, "rig.pto"));
  for (std::size_t i = 0; i < rig.cameras.size(); ++i) {
    pipeline->set("file" + std::to_string(i), "location", file_of(rig, rig.cameras[i] + extension));
  }
  return pipeline;
}

const std::string one_rgba_out =
    " ! video/x-raw,format=RGBA ! appsink name=out sync=false max-buffers=1";

const std::string plain =
    "blend=feather exposure=off seam=fixed parallax=off interpolation=bilinear";
const std::string everything =
    "blend=multiband exposure=auto seam=adaptive parallax=auto interpolation=bicubic";

Sample stitch_stills(const RealRig& rig, const std::string& settings,
                     const std::string& extension = ".jpg") {
  return pipeline_for(rig, extension,
                      extension == ".jpg" ? "jpegdec idct-method=islow ! videoconvert"
                                          : "pngdec ! videoconvert",
                      settings + one_rgba_out)
      ->pull();
}

const RealRig office{"ipcam2-office", {"cam0", "cam1"}};
const RealRig park{"theta-s-park", {"dual"}};
const RealRig cube{"rendered-cube", {"cam0", "cam1", "cam2", "cam3", "cam4", "cam5"}};

void expect_features_as_in_hugin(const RealRig& rig, const Sample& ours) {
  const double shift = median_shift(ours, decode_picture(file_of(rig, "hugin.jpg")));
  std::cout << "figure: " << rig.folder << ", " << backend() << ": " << shift << " px from Hugin\n"
            << std::flush;
  fail_unless(shift < 0.5, "%s: %.2f px", rig.folder.c_str(), shift);
}

void expect_psnr(const std::string& what, double psnr, double least) {
  std::cout << "figure: " << what << ", " << backend() << ": " << psnr << " dB\n" << std::flush;
  fail_unless(psnr >= least, "%s: %.2f dB", what.c_str(), psnr);
}

BACKEND_TEST(real_rigs, features_lie_where_hugin_puts_them, needs_data()) {
  for (const RealRig& rig : {office, park})
    expect_features_as_in_hugin(rig, stitch_stills(rig, plain));
  const RealRig football{"football2", {"cam0", "cam1"}};
  expect_features_as_in_hugin(football, stitch_stills(football, plain, ".png"));
}

BACKEND_TEST(real_rigs, the_rendered_cube_is_near_its_truth, needs_data()) {
  const Sample truth = decode_picture(file_of(cube, "truth.png"));
  expect_psnr("rendered-cube, bilinear", rgba_psnr(stitch_stills(cube, plain), truth), 36.5);
  const double sharp = rgba_psnr(stitch_stills(cube, plain + " interpolation=bicubic"), truth);
  expect_psnr("rendered-cube, bicubic", sharp, 38.5);
  expect_psnr("rendered-cube, every correction", rgba_psnr(stitch_stills(cube, everything), truth),
              sharp - 0.5);
}

/// Over the pixels of two 2048x1024 panoramas for which counts(direction's z) holds, after the
/// first has had, if `regained`, the gain in linear light that suits each channel best.
double score(const Sample& ours, const Sample& truth, bool regained, bool (*counts)(double)) {
  const auto a = ours.plane();
  const auto b = truth.plane();
  std::array<double, 256> linear{};
  for (int i = 0; i < 256; ++i)
    linear[i] = i < 11 ? i / 255.0 / 12.92 : std::pow((i / 255.0 + 0.055) / 1.055, 2.4);
  double squares = 0;
  double count = 0;
  for (int c = 0; c < 3; ++c) {
    double both = 0;
    double own = 0;
    for (std::size_t i = c; i < a.size(); i += 4)
      both += linear[a[i]] * linear[b[i]], own += linear[a[i]] * linear[a[i]];
    std::array<double, 256> codes{};
    for (int i = 0; i < 256; ++i) {
      const double light = std::min(linear[i] * (regained ? both / own : 1), 1.0);
      codes[i] =
          255 * (light < 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055);
    }
    for (int y = 0; y < 1024; ++y) {
      for (int x = 0; x < 2048; ++x) {
        if (!counts(std::sin((y + 0.5) * G_PI / 1024) * std::cos((x + 0.5) * G_PI / 1024)))
          continue;
        const int i = 4 * (y * 2048 + x) + c;
        squares += std::pow(codes[a[i]] - b[i], 2), ++count;
      }
    }
  }
  return 10 * std::log10(255 * 255 * count / squares);
}

BACKEND_TEST(real_rigs, rendered_exposures_are_evened_out, needs_data()) {
  expect_psnr("rendered-exposure",
              score(stitch_stills({"rendered-exposure", cube.cameras},
                                  plain + " blend=multiband exposure=auto interpolation=bicubic"),
                    decode_picture(file_of(cube, "truth.png")), true, [](double) { return true; }),
              35);
}

BACKEND_TEST(real_rigs, rendered_parallax_is_removed, needs_data()) {
  const RealRig rig{"rendered-parallax", {"cam0", "cam1"}};
  expect_psnr("rendered-parallax",
              score(stitch_stills(rig, everything + " seam=fixed"),
                    decode_picture(file_of(rig, "truth.png")), false,
                    [](double z) { return std::abs(z) < std::sin(2 * G_PI / 180); }),
              33);
}

BACKEND_TEST(real_rigs, three_views_are_three_single_runs, needs_data()) {
  const std::array<std::array<std::string, 2>, 3> views{
      {{"", "width=1024,height=512"},
       {"projection=rectilinear yaw=85 pitch=-10 fov=60", "width=640,height=360"},
       {"projection=stereographic pitch=-90 fov=250", "width=400,height=400"}}};
  const auto branch = [&](int view) {
    return " ! video/x-raw,format=RGBA," + views[view][1] + " ! appsink sync=false name=out" +
           std::to_string(view);
  };
  const std::string decoder = "jpegdec ! videoconvert";
  for (const RealRig& rig : {cube, RealRig{"rendered-exposure", cube.cameras},
                             RealRig{"rendered-parallax", {"cam0", "cam1"}}}) {
    const auto together = pipeline_for(rig, ".jpg", decoder,
                                       everything + prefixed("src_1::", views[1][0]) +
                                           prefixed("src_2::", views[2][0]) + " s.src" + branch(0) +
                                           " s.src_1" + branch(1) + " s.src_2" + branch(2));
    for (int view = 0; view < 3; ++view) {
      const std::string sink = "out" + std::to_string(view);
      const auto alone =
          pipeline_for(rig, ".jpg", decoder, everything + " " + views[view][0] + branch(view));
      expect_psnr(rig.folder + ", view " + std::to_string(view) + " of three",
                  rgba_psnr(together->pull(sink), alone->pull(sink)), 40);
    }
  }
}

/// Any map of CUDA memory for the host downloads it, and any upload starts with one.
std::atomic<int> host_maps = 0;
std::atomic<int> device_maps = 0;

/// Each pool may have an allocator of its own, and all map with the same function.
void count_maps_of(GstAllocator* allocator) {
  static const GstMemoryMapFunction map = allocator->mem_map;
  fail_unless(map != nullptr);
  allocator->mem_map = [](GstMemory* memory, gsize size, GstMapFlags flags) {
    constexpr int map_cuda = GST_MAP_FLAG_LAST << 1;
    ++((flags & map_cuda) != 0 ? device_maps : host_maps);
    return map(memory, size, flags);
  };
}

GstPadProbeReturn note_context(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer contexts) {
  // GstCudaMemory starts so in every version, and its header needs the CUDA Toolkit's.
  struct CudaMemory {
    GstMemory memory;
    void* context;
  };
  GstMemory* memory = gst_buffer_peek_memory(GST_PAD_PROBE_INFO_BUFFER(info), 0);
  fail_unless(gst_memory_is_type(memory, "gst.cuda.memory"));
  count_maps_of(memory->allocator);
  void* expected = nullptr;
  void* context = reinterpret_cast<CudaMemory*>(memory)->context;
  static_cast<std::atomic<void*>*>(contexts)->compare_exchange_strong(expected, context);
  fail_unless(expected == nullptr || expected == context);
  return GST_PAD_PROBE_OK;
}

void expect_all_on_the_gpu(const RealRig& rig, const std::string& decoder) {
  {
    const auto pipeline =
        pipeline_for(rig, ".mp4", decoder, "! appsink name=out sync=false max-buffers=1");
    static std::atomic<void*> context = nullptr;
    gst_element_foreach_pad(
        pipeline->element("s"),
        [](GstElement*, GstPad* pad, gpointer) -> gboolean {
          gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, note_context, &context, nullptr);
          return TRUE;
        },
        nullptr);
    constexpr int frames = 40;
    for (int i = 0; i < frames; ++i) pipeline->pull();
    assert_contains(pipeline->pad_caps("s", "src"), "memory:CUDAMemory");
    for (std::size_t i = 0; i < rig.cameras.size(); ++i) {
      assert_contains(pipeline->pad_caps("s", ("sink_" + std::to_string(i)).c_str()),
                      "memory:CUDAMemory");
    }
    std::cout << "figure: " << rig.folder << ": " << device_maps << " device maps, " << host_maps
              << " host maps\n"
              << std::flush;
    fail_unless(device_maps >= 2 * frames);
    fail_unless_equals_int(host_maps, 0);
    // The counter does see a download.
    fail_if(pipeline->pull().plane().empty());
    fail_unless(host_maps > 0);
  }
  const Sample gpu = pipeline_for(rig, ".mp4", decoder, plain + one_rgba_out)->pull();
  expect_features_as_in_hugin(rig, gpu);
  expect_psnr(
      rig.folder + ", against the CPU",
      rgba_psnr(gpu,
                pipeline_for(rig, ".mp4", decoder, "backend=cpu " + plain + one_rgba_out)->pull()),
      45);
}

CUDA_TEST(real_rigs, hevc_stays_on_the_gpu, needs_data(), needs_element("nvh265dec")) {
  expect_all_on_the_gpu(office, "qtdemux ! h265parse ! nvh265dec");
}

CUDA_TEST(real_rigs, h264_stays_on_the_gpu, needs_data(), needs_element("nvh264dec")) {
  expect_all_on_the_gpu(park, "qtdemux ! h264parse ! nvh264dec");
}

BACKEND_TEST(real_rigs, none_raises_an_alarm, needs_data(), needs_element("avdec_h265"),
             needs_element("imagefreeze")) {
  const auto expect_no_alarm = [](const RealRig& rig, const std::string& extension,
                                  const std::string& decoder) {
    const auto pipeline =
        pipeline_for(rig, extension, decoder, "exposure=off ! video/x-raw,width=128 ! fakesink");
    pipeline->run();
    fail_unless(pipeline->warnings().find("has moved") == std::string::npos, "%s: %s",
                rig.folder.c_str(), pipeline->warnings().c_str());
  };
  const std::string held =
      " ! videoconvert ! imagefreeze num-buffers=25 ! video/x-raw,framerate=5/1";
  expect_no_alarm(office, ".mp4", "qtdemux ! h265parse ! avdec_h265 ! identity eos-after=120");
  expect_no_alarm({"theta-s-park", {"dual"}}, ".mp4", "qtdemux ! h264parse ! avdec_h264");
  expect_no_alarm({"football2", {"cam0", "cam1"}}, ".png", "pngdec" + held);
  expect_no_alarm({"rendered-parallax", {"cam0", "cam1"}}, ".jpg", "jpegdec" + held);
}

}  // namespace
}  // namespace seamline::test
