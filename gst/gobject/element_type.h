// A thin GObject around a C++ class.
#pragma once

#include <gst/gst.h>

namespace seamline::gst {

/// Registers a GType whose instances each own an `Impl`. Impl provides:
///
///     using Instance = GstBaseTransform;      // the parent's instance struct
///     using Class = GstBaseTransformClass;    // and its class struct
///     static void class_init(Class*);
///     explicit Impl(Instance*);
template <class Impl>
class ElementType {
 public:
  static GType get(GType parent, const char* name) {
    static const GType type =
        g_type_register_static_simple(parent, name, sizeof(typename Impl::Class), class_init,
                                      sizeof(Object), instance_init, GTypeFlags(0));
    return type;
  }

  static Impl& of(void* object) { return *static_cast<Object*>(object)->impl; }

  /// For chaining up: parent<GstAggregatorClass>()->start(element).
  template <class Class>
  static Class* parent() {
    return static_cast<Class*>(parent_class_);
  }

 private:
  struct Object {
    typename Impl::Instance parent;
    Impl* impl;
  };

  static void class_init(gpointer klass, gpointer /*data*/) {
    parent_class_ = g_type_class_peek_parent(klass);
    G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
      delete &of(object);
      parent<GObjectClass>()->finalize(object);
    };
    Impl::class_init(static_cast<typename Impl::Class*>(klass));
  }

  static void instance_init(GTypeInstance* instance, gpointer /*klass*/) {
    auto* object = reinterpret_cast<Object*>(instance);
    object->impl = new Impl(&object->parent);
  }

  static inline gpointer parent_class_ = nullptr;
};

}  // namespace seamline::gst
