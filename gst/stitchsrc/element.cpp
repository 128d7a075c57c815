// stitchsrc: URIs in, panorama and sound out.
#include <algorithm>
#include <list>
#include <utility>

#include "core/runtime/arguments.h"
#include "gst/caps/caps.h"
#include "gst/caps/output_caps.h"
#include "gst/gobject/element_type.h"
#include "gst/gobject/errors.h"
#include "gst/input/uris.h"
#include "gst/input/video_tracks.h"
#include "gst/input/wiring.h"
#include "gst/plugin.h"
#include "gst/stitchmask/camera_pad.h"
#include "gst/stitchmask/element.h"
#include "gst/stitchsrc/persistent_sources.h"
#include "gst/stitchsrc/reconnecting_source.h"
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
        stitch_(GST_ELEMENT(g_object_new(stitch_mask_get_type(), "name", "stitch", nullptr))),
        sources_(instance) {
    gst_bin_set_suppressed_flags(bin_, GST_ELEMENT_FLAG_SOURCE);
    GST_OBJECT_FLAG_SET(bin_, GST_ELEMENT_FLAG_SOURCE);
    gst_bin_add(bin_, stitch_);
  }

 private:
  struct Settings {
    std::vector<std::string> uris;
    int audio_camera = 0;
    unsigned latency_ms = 200;
    bool is_live = false;
    bool ntp_sync = false;
    std::uint64_t reconnect_timeout = 3 * GST_SECOND / 2;
  };

  [[nodiscard]] GstElement* element() const { return GST_ELEMENT(bin_); }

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

  /// The pads are there as soon as the URIs are, so that their properties can be set.
  void match_pads(std::size_t count) {
    while (inputs_.size() > count) {
      gst_element_release_request_pad(stitch_, inputs_.back().get());
      inputs_.pop_back();
    }
    while (inputs_.size() < std::min<std::size_t>(count, max_cameras)) {
      const std::string name = "sink_" + std::to_string(inputs_.size());
      GstPad* pad = gst_element_get_static_pad(stitch_, name.c_str());
      inputs_.emplace_back(pad != nullptr ? pad
                                          : gst_element_request_pad_simple(stitch_, name.c_str()));
    }
  }

  void uris_changed() {
    if (!has_cameras_) {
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
    const Settings settings = settings_.get();
    if (running_.uris.empty()) match_pads(settings.uris.size());
    try {
      if (running_.is_live) change_cameras(settings);
    } catch (const std::exception& error) {
      post_warning(element(), error.what() + std::string(". The old cameras stay"));
    }
    GST_STATE_UNLOCK(bin_);
  }

  /// Connects each camera whose URI is new, and leaves the others on air.
  void change_cameras(Settings wanted) {
    check(wanted, false);
    if (wanted.uris.size() < running_.uris.size()) wanted.uris = split_into_tracks(wanted.uris);
    if (wanted.uris.size() != running_.uris.size())
      refuse("The number of cameras cannot change on air");
    for (int camera = 0; camera < std::ssize(cameras_); ++camera) {
      if (running_.uris[camera] == wanted.uris[camera]) continue;
      running_.uris[camera] = wanted.uris[camera];
      cameras_[camera].input = input_options(camera);
      if (!feeds_.empty())
        feeds_.emplace(feeds_.erase(std::next(feeds_.begin(), camera)), bin_, cameras_[camera]);
    }
  }

  static void check(const Settings& settings, bool sound) {
    const int count = static_cast<int>(settings.uris.size());
    if (count == 0) refuse("There are no cameras: set the property 'uris'");
    if (count > max_cameras) {
      refuse("There are " + std::to_string(count) + " URIs, past the limit of " +
             std::to_string(max_cameras) + " cameras");
    }
    if (sound && settings.audio_camera >= count) {
      refuse("audio-camera is " + std::to_string(settings.audio_camera) +
             ", and the last camera is " + std::to_string(count - 1));
    }
    for (int camera = 0; camera < count; ++camera) {
      const std::string name = "Camera " + std::to_string(camera);
      if (settings.uris[camera].empty()) refuse(name + " has an empty URI");
      Location(settings.uris[camera]).check_scheme(name);
    }
  }

  /// False if the stitcher does not start, which has then said why.
  bool start() {
    stop();
    Settings settings = settings_.get();
    const bool sound = gst_pad_is_linked(audio_);
    check(settings, false);
    settings.is_live = settings.is_live || any_is_live(settings.uris);
    running_ = std::move(settings);
    match_pads(running_.uris.size());
    if (gst_element_set_state(stitch_, GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE) return false;
    if (stitch_mask_input_count(stitch_) > std::ssize(running_.uris))
      running_.uris = split_into_tracks(running_.uris);
    check(running_, sound);
    match_pads(running_.uris.size());

    for (int camera = 0; camera < std::ssize(inputs_); ++camera) {
      const bool heard = sound && camera == running_.audio_camera;
      if (running_.is_live) {
        add_live_camera(camera, heard);
      } else {
        add_recording(camera, heard);
      }
    }
    has_cameras_ = running_.is_live;
    return true;
  }

  void stop() {
    disconnect();
    has_cameras_ = false;
    gst_ghost_pad_set_target(GST_GHOST_PAD(audio_), nullptr);
    recordings_.clear();
    cameras_.clear();
    sources_.clear();
    if (GST_STATE(stitch_) > GST_STATE_READY) gst_element_set_state(stitch_, GST_STATE_READY);
    running_ = {};
  }

  void set_up(GstElement* source) const {
    if (running_.ntp_sync) {
      set_if_present(source, "ntp-sync", "true");
      set_if_present(source, "buffer-mode", "synced");
    }
    g_signal_emit(bin_, source_setup_signal, 0, source);
  }

  [[nodiscard]] MediaInput::Options input_options(int camera) const {
    const Location location(running_.uris[camera]);
    return {.name = "camera" + std::to_string(camera),
            .location = location,
            .latency_ms = running_.latency_ms,
            .set_up_source = [this](GstElement* source) { set_up(source); },
            .warn =
                [this, name = location.camera_name(camera)](const std::string& predicate) {
                  post_warning(element(), name + " " + predicate);
                }};
  }

  [[nodiscard]] std::int64_t time_offset(int camera) const {
    return stitch_mask_time_offset(stitch_, inputs_[camera].get());
  }

  void add_recording(int camera, bool heard) {
    MediaInput::Options options = input_options(camera);
    const std::string name = options.location.camera_name(camera);
    options.sound = heard;
    options.found_rate = [=, this](FrameRate rate) {
      CameraPad::Type::of(inputs_[camera].get()).expect_rate(rate.frames, rate.seconds);
      if (heard) gst_pad_set_offset(audio_, time_offset(camera));
    };
    options.failed = [=, this](const MediaInput::Failure& failure) {
      // The bin is about to stop its other children, and a paused sink may be holding up the sound.
      if (starting_) gst_pad_push_event(audio_, gst_event_new_flush_start());
      gst_element_message_full(element(), GST_MESSAGE_ERROR, failure.domain, failure.code,
                               g_utf8_make_valid((name + ": " + failure.reason).c_str(), -1),
                               g_strdup(failure.details.c_str()), __FILE__, GST_FUNCTION, __LINE__);
    };
    try {
      recordings_.emplace_back(bin_, std::move(options));
    } catch (const std::runtime_error& error) {
      throw Error(Error::Kind::file, name + ": " + error.what());
    }
    const MediaInput& input = recordings_.back();
    gst_pad_link_full(input.video(), inputs_[camera].get(), GST_PAD_LINK_CHECK_NOTHING);
    if (!heard) return;
    gst_ghost_pad_set_target(GST_GHOST_PAD(audio_), input.audio());
    gst_pad_set_offset(audio_, time_offset(camera));
    // A seek makes up for some of the offset.
    add_probe(input.audio(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
              [=, this](GstPad*, GstPadProbeInfo* info) {
                if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEGMENT)
                  gst_pad_set_offset(audio_, time_offset(camera));
                return GST_PAD_PROBE_OK;
              });
  }

  /// Returns the appsrc that takes the camera's sound.
  GstElement* add_live_sound() {
    const auto [source, output] = sources_.add_sound(
        running_.latency_ms * GST_MSECOND, adopt(gst_pad_peer_query_caps(audio_, nullptr)).get());
    // Servers and players would take a stream that opens with sound alone for one with no video.
    const auto await_picture = [](GstPad*, GstPadProbeInfo*, gpointer stitch) {
      return stitch_mask_is_on_air(GST_ELEMENT(stitch)) ? GST_PAD_PROBE_REMOVE : GST_PAD_PROBE_DROP;
    };
    gst_pad_add_probe(output.get(), GST_PAD_PROBE_TYPE_BUFFER, await_picture, stitch_, nullptr);
    gst_ghost_pad_set_target(GST_GHOST_PAD(audio_), output.get());
    gst_pad_set_offset(audio_, 0);
    return source;
  }

  void add_live_camera(int camera, bool heard) {
    GstElement* video = sources_.add_source(running_.latency_ms * GST_MSECOND);
    gst_pad_link_full(static_pad(video, "src"), inputs_[camera].get(), GST_PAD_LINK_CHECK_NOTHING);
    cameras_.push_back({camera, input_options(camera), video, heard ? add_live_sound() : nullptr,
                        running_.reconnect_timeout, [=, this] { return time_offset(camera); }});
  }

  void connect() {
    if (!feeds_.empty()) return;
    for (const ReconnectingSource::Options& camera : cameras_) feeds_.emplace_back(bin_, camera);
  }

  void disconnect() {
    for (ReconnectingSource& feed : feeds_) feed.hang_up();
    feeds_.clear();
  }

  /// GstBin starts again whenever a connection comes or goes, so a source could get the event
  /// twice.
  bool send_event(Owned<GstEvent> event) {
    if (event->type == GST_EVENT_EOS) {
      GST_STATE_LOCK(bin_);
      for (MediaInput& recording : recordings_) recording.expect_early_end();
      GST_STATE_UNLOCK(bin_);
    }
    if (!running_.is_live || !GST_EVENT_IS_DOWNSTREAM(event.get())) {
      return Type::parent<GstElementClass>()->send_event(element(), event.release());
    }
    return sources_.send_downstream(event.get());
  }

  GstStateChangeReturn change_state(GstStateChange change) {
    const GstState next = GST_STATE_TRANSITION_NEXT(change);
    const bool starting = change == GST_STATE_CHANGE_READY_TO_PAUSED;
    if (next != GST_STATE_PLAYING) disconnect();
    GstStateChangeReturn result = GST_STATE_CHANGE_FAILURE;
    bool ready = !starting;
    if (starting) attempt(bin_, [&] { ready = start(); });
    starting_ = starting;
    if (ready) result = Type::parent<GstElementClass>()->change_state(element(), change);
    starting_ = false;
    const bool failed = result == GST_STATE_CHANGE_FAILURE;
    if (next < GST_STATE_PAUSED || (starting && failed)) stop();
    if (next == GST_STATE_PLAYING && !failed && !attempt(bin_, [&] { connect(); })) {
      return GST_STATE_CHANGE_FAILURE;
    }
    return result;
  }

  GstBin* bin_;
  GstElement* stitch_;
  GstPad* audio_ = nullptr;
  Locked<Settings> settings_;
  std::atomic<bool> starting_ = false;
  std::atomic<bool> has_cameras_ = false;  ///< It has started, and is live.

  /// The state lock guards the rest. What the streams read of it stays as it is while they run.
  std::vector<Owned<GstPad>> inputs_;
  Settings running_;  ///< No URIs while stopped.
  std::list<MediaInput> recordings_;
  PersistentSources sources_;
  std::vector<ReconnectingSource::Options> cameras_;
  std::list<ReconnectingSource> feeds_;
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
    Type::of(self).add_source_pads();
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
             "The number, from 0, of the camera whose sound comes out of the pad 'audio'"},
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
