// Exceptions become bus messages here, and never cross into C.
#pragma once

#include <gst/gst.h>

#include <exception>
#include <string>

namespace seamline::gst {

/// Posts the exception's text as the element's error, in the domain that fits it.
void post_error(GstElement* element, const std::exception& error);

void post_warning(GstElement* element, const std::string& message, const std::string& details = {});

/// Runs work(). If it throws, posts the error and returns false.
template <class Work>
bool attempt(void* element, Work&& work) noexcept {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    post_error(GST_ELEMENT(element), error);
    return false;
  }
}

/// What a streaming function returns once it has posted its error. GST_FLOW_ERROR would make every
/// source add an "Internal data stream error" of its own, and bury the cause.
inline constexpr GstFlowReturn flow_after_error = GST_FLOW_EOS;

}  // namespace seamline::gst
