#include "gst/memory/pools.h"

#include <gst/video/video.h>

#include <algorithm>
#include <optional>

#include "core/runtime/arguments.h"
#include "gst/caps/caps.h"
#include "gst/gobject/errors.h"
#include "gst/plugin.h"

namespace seamline::gst {
namespace {

struct PoolShape {
  guint size = 0;
  guint least = 0;
  guint most = 0;
};

/// The shape that the pool settled on: a CUDA pool pads its rows.
std::optional<PoolShape> configure(GstBufferPool* pool, GstCaps* caps, PoolShape shape,
                                   bool video_meta) {
  GstStructure* config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, caps, shape.size, shape.least, shape.most);
  if (video_meta) gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (!gst_buffer_pool_set_config(pool, config)) return std::nullopt;
  const auto settled = adopt(gst_buffer_pool_get_config(pool));
  gst_buffer_pool_config_get_params(settled.get(), nullptr, &shape.size, &shape.least, &shape.most);
  return shape;
}

[[noreturn]] void refuse_for_memory(const GstVideoInfo& info) {
  throw Error(Error::Kind::out_of_memory,
              "There is no memory for output frames of " + size_text(info.width, info.height));
}

}  // namespace

bool propose_pool(const Accelerator& accelerator, GstQuery* query) {
  GstCaps* caps = nullptr;
  gboolean wants_pool = FALSE;
  gst_query_parse_allocation(query, &caps, &wants_pool);
  GstVideoInfo info;
  if (caps == nullptr || !gst_video_info_from_caps(&info, caps)) return false;
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);

  // System memory needs no pool of ours, and on the CPU we have no context for a CUDA one.
  const auto gpu = accelerator.gpu();
  if (!wants_pool || !gpu || !is_cuda_memory(caps)) return true;
  const auto pool = gpu->new_pool();
  if (const auto shape = configure(pool.get(), caps, {static_cast<guint>(info.size)}, true)) {
    gst_query_add_allocation_pool(query, pool.get(), shape->size, 0, 0);
  }
  return true;
}

bool decide_pool(const Accelerator& accelerator, GstQuery* query) {
  return attempt(accelerator.element(), [&] { choose_pool(accelerator, query); });
}

Owned<GstBufferPool> choose_pool(const Accelerator& accelerator, GstQuery* query) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  GstVideoInfo info;
  if (caps == nullptr || !gst_video_info_from_caps(&info, caps)) {
    refuse("The output's caps describe no video frame");
  }
  check_size(info.width, info.height, "The output");
  const auto gpu = is_cuda_memory(caps) ? accelerator.gpu() : nullptr;
  const bool video_meta =
      gpu || gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);

  GstBufferPool* offered = nullptr;
  PoolShape wanted;
  const bool has_offer = gst_query_get_n_allocation_pools(query) > 0;
  if (has_offer) {
    gst_query_parse_nth_allocation_pool(query, 0, &offered, &wanted.size, &wanted.least,
                                        &wanted.most);
  }
  wanted.size = std::max(wanted.size, static_cast<guint>(info.size));
  // GStreamer aborts when it cannot allocate a frame.
  if (!gpu && !adopt(static_cast<gchar*>(g_try_malloc(info.size)))) refuse_for_memory(info);

  auto pool = adopt(offered);
  std::optional<PoolShape> shape;
  if (pool && (!gpu || gpu->owns(offered))) shape = configure(offered, caps, wanted, video_meta);
  if (!shape) {
    pool = gpu ? gpu->new_pool() : adopt(gst_video_buffer_pool_new());
    shape = configure(pool.get(), caps, wanted, video_meta);
  }
  if (!shape) refuse_for_memory(info);
  if (has_offer) {
    gst_query_set_nth_allocation_pool(query, 0, pool.get(), shape->size, shape->least, shape->most);
  } else {
    gst_query_add_allocation_pool(query, pool.get(), shape->size, shape->least, shape->most);
  }
  GST_INFO_OBJECT(accelerator.element(), "frames come from %s pool",
                  pool.get() == offered ? "downstream's" : "its own");
  return pool;
}

Owned<GstBuffer> acquire_frame(GstBufferPool* pool, const GstVideoInfo& info, bool wait) {
  GstBuffer* frame = nullptr;
  if (!gst_buffer_pool_is_active(pool) && !gst_buffer_pool_set_active(pool, TRUE)) {
    refuse_for_memory(info);
  }
  GstBufferPoolAcquireParams how{.flags = wait ? GST_BUFFER_POOL_ACQUIRE_FLAG_NONE
                                               : GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT};
  const GstFlowReturn flow = gst_buffer_pool_acquire_buffer(pool, &frame, &how);
  if (flow != GST_FLOW_OK && flow != GST_FLOW_FLUSHING && (wait || flow != GST_FLOW_EOS))
    refuse_for_memory(info);
  return adopt(frame);
}

}  // namespace seamline::gst
