// stitchsrc: URIs in, panorama and sound out.
#include <memory>
#include <utility>

#include "gst/caps/caps.h"
#include "gst/caps/output_caps.h"
#include "gst/gobject/element_type.h"
#include "gst/gobject/errors.h"
#include "gst/input/uris.h"
#include "gst/input/wiring.h"
#include "gst/plugin.h"
#include "gst/stitchmask/element.h"
#include "gst/stitchsrc/camera_inputs.h"
#include "gst/stitchsrc/view_ghost_pad.h"
#include "seamline/rig.h"

namespace seamline::gst {
namespace {

guint source_setup_signal = 0;

class StitchSrc {
 public:
  using Instance = GstBin;
  using Class = GstBinClass;
  using Type = ElementType<StitchSrc>;

  static void class_init(Class* klass);

  explicit StitchSrc(Instance* instance)
      : bin_(instance),
        stitch_(GST_ELEMENT(g_object_new(stitch_mask_get_type(), "name", "stitch", nullptr))) {
    gst_bin_set_suppressed_flags(bin_, GST_ELEMENT_FLAG_SOURCE);
    GST_OBJECT_FLAG_SET(bin_, GST_ELEMENT_FLAG_SOURCE);
    gst_bin_add(bin_, stitch_);
  }

 private:
  using Settings = CameraInputs::Settings;

  [[nodiscard]] GstElement* element() const { return GST_ELEMENT(bin_); }

  void finish_construction() {
    add_source_pads();
    cameras_ = std::make_unique<CameraInputs>(bin_, stitch_, audio_, [this](GstElement* source) {
      g_signal_emit(bin_, source_setup_signal, 0, source);
    });
  }

  void add_source_pads() {
    const auto add = [&](const char* name) {
      GstPad* pad = gst_ghost_pad_new_no_target_from_template(
          name, gst_element_get_pad_template(element(), name));
      gst_element_add_pad(element(), pad);
      return pad;
    };
    gst_ghost_pad_set_target(GST_GHOST_PAD(add("src")), static_pad(stitch_, "src"));
    audio_ = add("audio");
    // A seek must move every camera, and only once.
    const GstPadEventFunction on_event = [](GstPad* pad, GstObject* self, GstEvent* event) {
      if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK) return gst_pad_event_default(pad, self, event);
      return gst_pad_send_event(static_pad(Type::of(self).stitch_, "src"), event);
    };
    gst_pad_set_event_function(audio_, on_event);
  }

  GstPad* request_view(GstPadTemplate* pad_template, const gchar* name) {
    ViewPad::Reference view{adopt(gst_element_request_pad(
        stitch_, gst_element_get_pad_template(stitch_, "src_%u"), name, nullptr))};
    if (!view.pad) return nullptr;
    GstPad* pad = ViewGhostPad::make(std::move(view), pad_template);
    if (gst_pad_is_active(audio_)) gst_pad_set_active(pad, TRUE);
    gst_element_add_pad(element(), pad);
    gst_child_proxy_child_added(GST_CHILD_PROXY(bin_), G_OBJECT(pad), GST_OBJECT_NAME(pad));
    return pad;
  }

  void release_view(GstPad* pad) {
    gst_child_proxy_child_removed(GST_CHILD_PROXY(bin_), G_OBJECT(pad), GST_OBJECT_NAME(pad));
    // A bin that is being disposed of has let its children go first.
    GstPad* view = ViewGhostPad::Type::of(pad).view();
    if (const auto stitch = adopt(gst_pad_get_parent_element(view)))
      gst_element_release_request_pad(stitch.get(), view);
    // Deactivating a ghost pad would wait for a frame that is blocked downstream.
    GST_OBJECT_LOCK(pad);
    GST_PAD_SET_FLUSHING(pad);
    GST_PAD_BLOCK_BROADCAST(pad);
    GST_OBJECT_UNLOCK(pad);
    gst_element_remove_pad(element(), pad);
  }

  void uris_changed() {
    if (!cameras_->is_live()) {
      follow_uris();
      return;
    }
    // Hanging up waits for the camera's thread, which may be the caller's.
    gst_element_call_async(
        element(), [](GstElement* self, gpointer) { Type::of(self).follow_uris(); }, nullptr,
        nullptr);
  }

  void follow_uris() {
    GST_STATE_LOCK(bin_);
    cameras_->follow_uris(settings_.get());
    GST_STATE_UNLOCK(bin_);
  }

  /// GstBin starts again whenever a connection comes or goes, so a source could get the event
  /// twice.
  bool send_event(Owned<GstEvent> event) {
    if (event->type == GST_EVENT_EOS) {
      GST_STATE_LOCK(bin_);
      cameras_->expect_early_end();
      GST_STATE_UNLOCK(bin_);
    }
    // Only a seek may flush recordings. A bare flush would stop their demuxers for good, and can
    // deadlock with one that is reading.
    const bool is_flush =
        event->type == GST_EVENT_FLUSH_START || event->type == GST_EVENT_FLUSH_STOP;
    if (is_flush && !cameras_->is_live()) return false;
    if (!cameras_->is_live() || !GST_EVENT_IS_DOWNSTREAM(event.get())) {
      return Type::parent<GstElementClass>()->send_event(element(), event.release());
    }
    return cameras_->send_downstream(event.get());
  }

  GstStateChangeReturn change_state(GstStateChange change) {
    const GstState next = GST_STATE_TRANSITION_NEXT(change);
    const bool starting = change == GST_STATE_CHANGE_READY_TO_PAUSED;
    if (next != GST_STATE_PLAYING) cameras_->disconnect();
    GstStateChangeReturn result = GST_STATE_CHANGE_FAILURE;
    bool ready = !starting;
    if (starting) attempt(bin_, [&] { ready = cameras_->start(settings_.get()); });
    cameras_->set_starting(starting);
    if (ready) result = Type::parent<GstElementClass>()->change_state(element(), change);
    cameras_->set_starting(false);
    const bool failed = result == GST_STATE_CHANGE_FAILURE;
    if (next < GST_STATE_PAUSED || (starting && failed)) cameras_->stop();
    if (next == GST_STATE_PLAYING && !failed && !attempt(bin_, [&] { cameras_->connect(); })) {
      return GST_STATE_CHANGE_FAILURE;
    }
    return result;
  }

  GstBin* bin_;
  GstElement* stitch_;
  GstPad* audio_ = nullptr;
  Locked<Settings> settings_;
  std::unique_ptr<CameraInputs> cameras_;
};

void StitchSrc::class_init(Class* klass) {
  auto* element = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(
      element, "Panorama source", "Source/Video/Bin",
      "Opens, decodes and stitches the cameras of a rig. Every property of stitchmask"
      " can be set as stitch::NAME",
      authors);
  gst_element_class_add_pad_template(
      element, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, writable_caps().get()));
  gst_element_class_add_pad_template(
      element, gst_pad_template_new("audio", GST_PAD_SRC, GST_PAD_ALWAYS,
                                    adopt(gst_caps_new_empty_simple("audio/x-raw")).get()));
  gst_element_class_add_pad_template(
      element, gst_pad_template_new_with_gtype("src_%u", GST_PAD_SRC, GST_PAD_REQUEST,
                                               writable_caps().get(), ViewGhostPad::type()));
  gst_type_mark_as_plugin_api(ViewGhostPad::type(), GstPluginAPIFlags(0));
  element->request_new_pad = [](GstElement* self, GstPadTemplate* pad_template, const gchar* name,
                                const GstCaps* /*caps*/) {
    return Type::of(self).request_view(pad_template, name);
  };
  element->release_pad = [](GstElement* self, GstPad* pad) { Type::of(self).release_view(pad); };
  element->change_state = [](GstElement* self, GstStateChange change) {
    return Type::of(self).change_state(change);
  };
  element->send_event = [](GstElement* self, GstEvent* event) -> gboolean {
    return Type::of(self).send_event(adopt(event));
  };

  auto* object = G_OBJECT_CLASS(klass);
  object->constructed = [](GObject* self) {
    Type::parent<GObjectClass>()->constructed(self);
    Type::of(self).finish_construction();
  };
  const auto settings = [](GObject* self) -> Locked<Settings>& { return Type::of(self).settings_; };
  PropertyTable<Settings> uris(object, settings,
                               [](GObject* self) { Type::of(self).uris_changed(); });
  uris.bind(gst_param_spec_array(
                "uris", "URIs",
                "A URI or a file's path for each of the rig's inputs, in order, such as "
                R"(<"rtsp://left/live", "rtsp://right/live">)",
                g_param_spec_string("uri", "URI", "One input", nullptr, G_PARAM_READWRITE),
                writable_flags(Mutable::while_playing)),
            &Settings::uris, read_uris, write_uris);
  PropertyTable<Settings> table(object, settings);
  table.add({"audio-camera", "Audio camera",
             "The number, from 0, of the camera whose audio comes out of the pad 'audio'"},
            &Settings::audio_camera, 0, max_cameras - 1, Mutable::in_ready);
  table.add({"latency", "Latency",
             "Milliseconds that network sources buffer. Raise it for an uneven network"},
            &Settings::latency_ms, 0, 3600 * 1000, Mutable::in_ready);
  table.add({"is-live", "Is live",
             "Treat files and HTTP streams as cameras too: play them in real time, and open "
             "them again when they end or fail"},
            &Settings::is_live, Mutable::in_ready);
  table.add({"ntp-sync", "NTP sync",
             "Time RTSP frames by the cameras' own clocks, which must agree with this machine's"},
            &Settings::ntp_sync, Mutable::in_ready);
  table.add({"reconnect-timeout", "Reconnect timeout",
             "Nanoseconds without a frame before a camera is connected again"},
            &Settings::reconnect_timeout, 100 * GST_MSECOND, 86400 * GST_SECOND, Mutable::in_ready);

  auto* stitch = G_OBJECT_CLASS(g_type_class_ref(stitch_mask_get_type()));
  for (const char* name :
       {"rig", "rig-data", "backend", "cuda-device-id", "active-backend", "stats"}) {
    forward_property(object, g_object_class_find_property(stitch, name),
                     [](GObject* self) { return G_OBJECT(Type::of(self).stitch_); });
  }
  g_type_class_unref(stitch);

  source_setup_signal = g_signal_new("source-setup", G_TYPE_FROM_CLASS(klass), G_SIGNAL_RUN_LAST, 0,
                                     nullptr, nullptr, nullptr, G_TYPE_NONE, 1, GST_TYPE_ELEMENT);
}

/// GstChildProxy finds the views beside the bin's elements, for `src_1::property=value`.
void expose_views(gpointer interface, gpointer /*data*/) {
  static_cast<GstChildProxyInterface*>(interface)->get_child_by_name = [](GstChildProxy* self,
                                                                          const gchar* name) {
    if (g_str_has_prefix(name, "src_"))
      return G_OBJECT(gst_element_get_static_pad(GST_ELEMENT(self), name));
    gpointer of_bin =
        g_type_interface_peek(StitchSrc::Type::parent<GstBinClass>(), GST_TYPE_CHILD_PROXY);
    return static_cast<GstChildProxyInterface*>(of_bin)->get_child_by_name(self, name);
  };
}

}  // namespace

GType stitch_src_get_type() {
  static const GType type = [] {
    const GType registered = StitchSrc::Type::get(GST_TYPE_BIN, "GstStitchSrc");
    const GInterfaceInfo child_proxy{expose_views, nullptr, nullptr};
    g_type_add_interface_static(registered, GST_TYPE_CHILD_PROXY, &child_proxy);
    return registered;
  }();
  return type;
}

}  // namespace seamline::gst
