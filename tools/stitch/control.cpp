#include "tools/stitch/control.h"

#include <gst/controller/controller.h>

#include "gst/gobject/element_type.h"
#include "gst/gobject/owned.h"

namespace seamline::stitch {
namespace {

struct FunctionSource {
  using Instance = GstControlSource;
  using Class = GstControlSourceClass;
  using Type = gst::ElementType<FunctionSource>;

  static void class_init(Class* /*klass*/) {}
  explicit FunctionSource(Instance* source) {
    source->get_value = [](GstControlSource* self, GstClockTime time, gdouble* value) -> gboolean {
      *value = Type::of(self).value_at(time);
      return TRUE;
    };
  }

  std::function<double(GstClockTime)> value_at;
};

}  // namespace

void control_property(GstObject* object, const char* name,
                      std::function<double(GstClockTime)> value_at) {
  const auto source = gst::adopt(GST_CONTROL_SOURCE(gst_object_ref_sink(g_object_new(
      FunctionSource::Type::get(GST_TYPE_CONTROL_SOURCE, "SeamlineFunctionSource"), nullptr))));
  FunctionSource::Type::of(source.get()).value_at = std::move(value_at);
  gst_object_add_control_binding(
      object, gst_direct_control_binding_new_absolute(object, name, source.get()));
}

}  // namespace seamline::stitch
