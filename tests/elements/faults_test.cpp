// Input past the limits, and a GPU that is full, fails, or is shared between contexts.
#include <dlfcn.h>
#include <gst/app/gstappsrc.h>
#include <sys/resource.h>

#include "tests/elements/components.h"
#include "tests/elements/harness.h"
#include "tests/elements/stitching.h"

namespace seamline::test {
namespace {

const std::string two_cameras = " videotestsrc ! s.sink_0 videotestsrc pattern=ball ! s.sink_1";

void cap_memory() {
  constexpr rlim_t bytes = rlim_t{768} << 20;
  const rlimit limit{bytes, bytes};
  fail_unless(setrlimit(RLIMIT_DATA, &limit) == 0);
}

std::string error_with_rig(const char* property, const std::string& value) {
  Pipeline pipeline("stitchmask name=s ! fakesink" + two_cameras);
  pipeline.set("s", property, value);
  return pipeline.only_error();
}

PLAIN_TEST(limits, a_rig_past_them_is_refused_under_a_memory_cap) {
  cap_memory();
  Scratch scratch;
  const fs::path large = scratch.write("large.pto", two_camera_rig);
  fs::resize_file(large, std::uintmax_t{8} << 30);
  assert_contains(error_with_rig("rig", large), "64 MiB");
  assert_contains(error_with_rig("rig-data", two_camera_rig + std::string(64 << 20, '\n')),
                  "64 MiB");
  std::string crowd = two_camera_rig;
  for (int i = 2; i < 32; ++i) crowd += "i w320 h240 f0 v50\n";
  assert_contains(error_with_rig("rig-data", crowd), "31");
  assert_contains(error_with_rig("rig-data", "p f2 w40000 h20000 v360\ni w320 h240 f0 v50\n"),
                  "32768");
  assert_contains(error_with_rig("rig-data", "p f2 w400 h200 v360\ni w40000 h30000 f0 v50\n"),
                  "32768");
}

PLAIN_TEST(limits, frames_past_them_are_refused_under_a_memory_cap) {
  cap_memory();
  for (const std::string size :
       {"width=32772,height=24579", "width=2000000000,height=1500000000"}) {
    Pipeline input("appsrc name=c format=time caps=video/x-raw,format=RGBA,framerate=30/1," + size +
                   " ! stitchmask name=s ! fakesink");
    set_rig_everywhere(input, two_camera_rig);
    input.play();
    gst_app_src_push_buffer(GST_APP_SRC(input.element("c")), gst_buffer_new_memdup("none", 4));
    assert_contains(input.only_error(), "limit of 32768");

    std::string description = "stitchmask name=s ! video/x-raw," + size;
    Pipeline output(description.append(" ! fakesink").append(two_cameras));
    set_rig_everywhere(output, two_camera_rig);
    assert_contains(output.only_error(), "limit of 32768");
  }
}

PLAIN_TEST(limits, a_panorama_within_them_that_does_not_fit_is_one_error) {
  cap_memory();
  Pipeline pipeline(
      "stitchmask name=s ! video/x-raw,format=RGBA,width=32768,height=8192 ! fakesink" +
      two_cameras);
  set_rig_everywhere(pipeline, two_camera_rig);
  assert_contains(pipeline.only_error(), "memory");
}

constexpr int map_cuda = GST_MAP_FLAG_LAST << 1;

/// The driver's API, in the context of a frame in CUDA memory.
class Driver {
 public:
  explicit Driver(const Sample& frame) : Driver(frame.buffer()) {}
  explicit Driver(GstBuffer* frame) {
    constexpr int context_attribute = 1;
    GstMapInfo map;
    fail_unless(gst_buffer_map(frame, &map, GstMapFlags(GST_MAP_READ | map_cuda)));
    void* context = nullptr;
    fail_unless(call("cuPointerGetAttribute", &context, context_attribute, map.data) == 0);
    gst_buffer_unmap(frame, &map);
    fail_unless(call("cuCtxSetCurrent", context) == 0);
  }

  /// 0 is success.
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) {
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name))(arguments...);
  }

 private:
  void* library_ = dlopen("libcuda.so.1", RTLD_NOW);
};

const std::string on_the_gpu =
    "stitchmask name=s ! capsfilter name=size caps=video/x-raw(memory:CUDAMemory) ! "
    "appsink name=out sync=false max-buffers=1 drop=true" +
    two_cameras;

CUDA_TEST(gpu_faults, a_broken_context_is_one_error_and_a_clean_shutdown) {
  Pipeline pipeline(on_the_gpu);
  set_rig_everywhere(pipeline, two_camera_rig);
  Driver driver(pipeline.pull());
  void* module = nullptr;
  void* kernel = nullptr;
  fail_unless(driver.call("cuModuleLoadData", &module,
                          ".version 7.0\n.target sm_75\n.address_size 64\n"
                          ".visible .entry halt() { trap; }\n") == 0);
  fail_unless(driver.call("cuModuleGetFunction", &kernel, module, "halt") == 0);
  driver.call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
  assert_contains(pipeline.only_error(), "CUDA");
  fail_unless(gst_element_set_state(pipeline.get(), GST_STATE_NULL) == GST_STATE_CHANGE_SUCCESS);
}

Obstacle needs_whole_gpu() {
  return g_getenv("SEAMLINE_FILL_GPU") != nullptr
             ? ""
             : "it fills the GPU: run the suite gpu_faults alone, with SEAMLINE_FILL_GPU=1";
}

CUDA_TEST(gpu_faults, a_full_gpu_is_one_error_and_a_clean_shutdown, needs_whole_gpu()) {
  Pipeline pipeline(on_the_gpu);
  set_rig_everywhere(pipeline, two_camera_rig);
  Driver driver(pipeline.pull());
  std::vector<void*> blocks;
  for (std::size_t size = std::size_t{1} << 36; size >= std::size_t{1} << 23; size /= 2) {
    for (void* block = nullptr; driver.call("cuMemAlloc_v2", &block, size) == 0;) {
      blocks.push_back(block);
    }
  }
  pipeline.set("size", "caps", native_caps() + ",width=8000,height=3200");
  assert_contains(pipeline.only_error(), "memory");
  for (void* block : blocks) driver.call("cuMemFree_v2", block);
  gst_element_set_state(pipeline.get(), GST_STATE_READY);
  Pipeline next(on_the_gpu);
  set_rig_everywhere(next, two_camera_rig);
  next.pull();
}

/// Gives a frame memory like its own that carries a new stream, as a decoder's does, and returns
/// that stream. Before 1.24 no memory has one.
void* give_stream(GstBuffer* frame) {
  if (gstreamer_minor() < 24) return nullptr;
  void* library = dlopen("libgstcuda-1.0.so.0", RTLD_NOW);
  const auto call = [&]<class... Arguments>(const char* name, Arguments... arguments) {
    return reinterpret_cast<void* (*)(Arguments...)>(dlsym(library, name))(arguments...);
  };
  struct CudaMemory {
    GstMemory memory;
    void* context;
    GstVideoInfo info;
  };
  const auto* old = reinterpret_cast<CudaMemory*>(gst_buffer_peek_memory(frame, 0));
  void* stream = call("gst_cuda_stream_new", old->context);
  void* memory = call("gst_cuda_allocator_alloc", nullptr, old->context, stream, &old->info);
  fail_unless(stream != nullptr && memory != nullptr);
  gst_buffer_replace_all_memory(frame, static_cast<GstMemory*>(memory));
  void* handle = call("gst_cuda_stream_get_handle", stream);
  gst_mini_object_unref(GST_MINI_OBJECT(stream));
  return handle;
}

/// Fills a frame with 77 a while from now, on the stream that its memory carries.
GstPadProbeReturn fill_late(GstPad* /*pad*/, GstPadProbeInfo* probe, gpointer /*data*/) {
  GstBuffer* frame = GST_PAD_PROBE_INFO_BUFFER(probe);
  void* stream = give_stream(frame);
  Driver driver(frame);
  GstMapInfo map;
  fail_unless(gst_buffer_map(frame, &map, GstMapFlags(GST_MAP_WRITE | map_cuda)));
  const auto dawdle = +[](void* /*data*/) { g_usleep(300'000); };
  fail_unless(driver.call("cuLaunchHostFunc", stream, dawdle, nullptr) == 0);
  fail_unless(driver.call("cuMemsetD8Async", map.data, std::uint8_t{77}, map.size, stream) == 0);
  if (stream == nullptr) driver.call("cuCtxSynchronize");
  gst_buffer_unmap(frame, &map);
  return GST_PAD_PROBE_OK;
}

CUDA_TEST(gpu_faults, unfinished_work_on_an_inputs_stream_is_waited_for) {
  Pipeline pipeline("videotestsrc num-buffers=3 ! video/x-raw,format=RGBA ! cudaupload name=up ! " +
                    native_caps() + " ! gpuflip video-direction=180 ! video/x-raw" + drain);
  gst_pad_add_probe(adopt(gst_element_get_static_pad(pipeline.element("up"), "src")).get(),
                    GST_PAD_PROBE_TYPE_BUFFER, fill_late, nullptr, nullptr);
  for (int n = 0; n < 3; ++n) {
    fail_unless(pipeline.pull().plane() == std::vector<std::uint8_t>(320 * 240 * 4, 77));
  }
}

CUDA_TEST(gpu_faults, a_gpu_that_can_run_none_of_our_code_gives_way_to_the_cpu) {
  // The driver then takes neither the binaries nor the PTX.
  for (const char* name : {"CUDA_FORCE_PTX_JIT", "CUDA_DISABLE_PTX_JIT", "CUDA_CACHE_DISABLE"}) {
    g_setenv(name, "1", TRUE);
  }
  const std::string flip = "videotestsrc num-buffers=1 ! gpuflip name=f video-direction=180";
  Pipeline automatic(flip + drain);
  automatic.set("f", "backend", "auto");
  automatic.pull();
  assert_text(automatic.property("f", "active-backend"), "cpu");
  assert_contains(automatic.warnings(), "Running on the CPU, because this build has no code");
  assert_contains(Pipeline(flip + drain).only_error(), "no code for the GPU's compute capability");
}

CUDA_TEST(gpu_faults, frames_from_another_context_give_the_same_picture) {
  const std::string stitcher =
      "stitchmask name=s blend=feather exposure=off ! video/x-raw,format=RGBA ! appsink name=out";
  const std::string camera = "rigtestsrc num-buffers=1 ! " + native_caps();
  Pipeline together(camera + " ! " + stitcher);
  Pipeline source(camera + " ! appsink name=out");
  Pipeline apart("appsrc name=c format=time ! " + stitcher);
  for (const Pipeline* each : {&together, &source, &apart}) {
    set_rig_everywhere(*each, two_camera_rig);
  }
  const Sample frame = source.pull();
  apart.set("c", "caps", frame.caps());
  apart.play();
  gst_app_src_push_buffer(GST_APP_SRC(apart.element("c")), gst_buffer_ref(frame.buffer()));
  gst_app_src_end_of_stream(GST_APP_SRC(apart.element("c")));
  fail_unless(apart.pull().plane() == together.pull().plane());
}

}  // namespace
}  // namespace seamline::test
