#include "gst/memory/device_context.h"
#include "seamline/error.h"

namespace seamline::gst {

std::shared_ptr<DeviceContext> DeviceContext::open(GstElement* /*element*/, int /*device_id*/) {
  throw Error(Error::Kind::device, "Seamline was built without CUDA");
}

const char* DeviceContext::newer_formats() { return ""; }

void DeviceContext::offer_context(GstElement* /*element*/, GstContext* /*context*/) {}

}  // namespace seamline::gst
