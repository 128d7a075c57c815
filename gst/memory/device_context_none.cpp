#include "gst/memory/device_context.h"
#include "seamline/error.h"

namespace seamline::gst {

std::shared_ptr<Gpu> Gpu::open(GstElement* /*element*/, int /*device_id*/) {
  throw Error(Error::Kind::device, "Seamline was built without CUDA");
}

const char* Gpu::newer_formats() { return ""; }

void Gpu::offer_context(GstElement* /*element*/, GstContext* /*context*/) {}

}  // namespace seamline::gst
