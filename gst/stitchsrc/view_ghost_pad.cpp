#include "gst/stitchsrc/view_ghost_pad.h"

#include <utility>

namespace seamline::gst {

GType ViewGhostPad::type() { return Type::get(GST_TYPE_GHOST_PAD, "GstStitchSrcViewPad"); }

GstPad* ViewGhostPad::make(ViewPad::Reference view, GstPadTemplate* pad_template) {
  auto* pad = GST_PAD(g_object_new(type(), "name", GST_PAD_NAME(view.pad.get()), "direction",
                                   GST_PAD_SRC, "template", pad_template, nullptr));
  gst_ghost_pad_set_target(GST_GHOST_PAD(pad), view.pad.get());
  view->set_owner(GST_OBJECT(pad));
  Type::of(pad).view_ = std::move(view);
  return pad;
}

void ViewGhostPad::class_init(Class* klass) {
  auto* object = G_OBJECT_CLASS(klass);
  add_properties(PropertyTable<ViewProperties>(object, [](GObject* pad) -> Locked<ViewProperties>& {
    return Type::of(pad).view_->settings().wanted();
  }));
  object->notify = [](GObject* pad, GParamSpec* property) {
    if (Type::of(pad).view_.pad) Type::of(pad).view_->review(property);
  };
}

}  // namespace seamline::gst
