// The properties of stitchmask and of its views, as JSON objects.
#pragma once

#include <gst/gst.h>

#include <vector>

#include "seamline/stitcher.h"
#include "tools/serve/values.h"

namespace seamline::serve {

/// The object's own properties that are numbers, flags or choices. So none is a path.
std::vector<GParamSpec*> settings_in(GstObject* object);
/// Null if there is none.
GParamSpec* find_setting(GstObject* object, std::string_view name);

Json settings_of(GstObject* object);
/// Throws, with what would do, unless the property takes the value.
void check_setting(GParamSpec* setting, const Json& value);
/// Sets them all at once. Each must have been checked.
void apply_settings(GstObject* object, const Json& settings);

/// Throws unless a view can take these changes, with this rig. Returns all of its settings then.
Json changed_view(GstObject* view, const Json& changes, const Rig& rig);
Framing framing_of(const Json& view_settings);

Json json_of(const Look& look);
/// `look`, with those angles that the object has.
Look changed_look(Look look, const Json& angles);

}  // namespace seamline::serve
