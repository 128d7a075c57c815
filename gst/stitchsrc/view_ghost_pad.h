#pragma once

#include "gst/stitchmask/view_pad.h"

namespace seamline::gst {

/// A request pad of stitchsrc. It stands for one of its stitchmask's, whose properties it has.
class ViewGhostPad {
 public:
  using Instance = GstGhostPad;
  using Class = GstGhostPadClass;
  using Type = ElementType<ViewGhostPad>;

  static GType type();
  /// Floating, and named as the view is.
  static GstPad* make(ViewPad::Reference view, GstPadTemplate* pad_template);

  static void class_init(Class* klass);
  explicit ViewGhostPad(Instance* /*pad*/) {}

  [[nodiscard]] GstPad* view() const { return view_.pad.get(); }

 private:
  ViewPad::Reference view_;
};

}  // namespace seamline::gst
