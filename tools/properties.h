#pragma once

#include <gst/gst.h>

#include <string>

namespace seamline::commands {

/// Sets "name=value" on an element, or "child::name=value" on one of its pads. Throws, with what
/// would do, if there is no such property or it does not take the value.
void assign_property(GstElement* element, const std::string& assignment);

/// A property in the text form that assign_property() takes.
std::string property_text(GstObject* object, const char* name);

}  // namespace seamline::commands
