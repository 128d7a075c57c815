#include "gst/gobject/errors.h"

#include <new>

#include "gst/plugin.h"
#include "seamline/error.h"

namespace seamline::gst {
namespace {

/// Paths and rig files may hold any bytes, and a GError must be UTF-8.
void post(GstElement* element, GstMessageType type, GQuark domain, int code, const char* text,
          const std::string& details = {}) {
  gst_element_message_full(element, type, domain, code, g_utf8_make_valid(text, -1),
                           g_utf8_make_valid(details.c_str(), -1), __FILE__, GST_FUNCTION,
                           __LINE__);
}

}  // namespace

void post_error(GstElement* element, const std::exception& error) {
  GST_WARNING_OBJECT(element, "error: %s", error.what());
  const auto send = [&](GQuark domain, int code) {
    post(element, GST_MESSAGE_ERROR, domain, code, error.what());
  };
  if (const auto* ours = dynamic_cast<const Error*>(&error)) {
    switch (ours->kind()) {
      case Error::Kind::invalid_argument: send(GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT); break;
      case Error::Kind::file: send(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_READ); break;
      case Error::Kind::rig: send(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS); break;
      case Error::Kind::device: send(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED); break;
      case Error::Kind::out_of_memory:
        send(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT);
        break;
    }
  } else if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    post(element, GST_MESSAGE_ERROR, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
         "The machine is out of memory");
  } else {
    send(GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED);
  }
}

void post_warning(GstElement* element, const std::string& message, const std::string& details) {
  GST_WARNING_OBJECT(element, "warning: %s", message.c_str());
  post(element, GST_MESSAGE_WARNING, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
       message.c_str(), details);
}

}  // namespace seamline::gst
