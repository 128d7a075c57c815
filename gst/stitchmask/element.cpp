// stitchmask: N cameras in, and any number of views of them out.
#include "gst/stitchmask/element.h"

#include <algorithm>

#include "gst/base/aggregator.h"
#include "gst/caps/caps.h"
#include "gst/caps/output_caps.h"
#include "gst/gobject/errors.h"
#include "gst/input/seekability.h"
#include "gst/plugin.h"
#include "gst/stitchmask/arrival_forecast.h"
#include "gst/stitchmask/caps.h"
#include "gst/stitchmask/session.h"

namespace seamline::gst {
namespace {

class StitchMask {
 public:
  using Instance = AcceleratedAggregator;
  using Class = AcceleratedAggregatorClass;
  using Type = ElementType<StitchMask>;

  static void class_init(Class* klass);
  explicit StitchMask(Instance* instance) : element_(GST_ELEMENT(instance)), controls_(element_) {}

  [[nodiscard]] bool has_drawn() const { return controls_.stats.frames() > 0; }
  [[nodiscard]] int input_count() const {
    const auto rig = controls_.rig.get();
    return rig ? rig->input_count() : 0;
  }
  [[nodiscard]] std::int64_t time_offset(GstPad* pad) const {
    const auto rig = controls_.rig.get();
    return rig ? CameraPad::Type::of(pad).time_offset(*rig) : 0;
  }

 private:
  static GstAggregatorClass* parent() { return Type::parent<GstAggregatorClass>(); }
  [[nodiscard]] GstAggregator* aggregator() const { return GST_AGGREGATOR(element_); }

  /// Runs work(session) while there is one, and the element has not failed.
  template <class Work>
  bool in_session(Work&& work) {
    const std::scoped_lock lock(session_mutex_);
    return session_ && unless_failed(element_, [&] { work(*session_); });
  }

  bool start() {
    const std::scoped_lock lock(session_mutex_);
    const auto load = [&] {
      controls_.start();
      forecast_ = {};
      const auto rig = controls_.accepted_rig().rig;
      for (const auto& camera : CameraPad::all_of(element_)) camera->check_against(*rig);
      controls_.stats.reset(rig->input_count());
    };
    if (!attempt(element_, load) || !parent()->start(aggregator())) {
      controls_.stop();
      return false;
    }
    if (attempt(element_, [&] { session_.emplace(accelerator_of(element_), controls_); }))
      return true;
    stop();
    return false;
  }

  bool stop() {
    const std::scoped_lock lock(session_mutex_);
    controls_.views.join();
    session_.reset();
    controls_.stop();
    for (const auto& camera : CameraPad::all_of(element_)) camera->reset();
    return parent()->stop(aggregator());
  }

  GstStateChangeReturn change_state(GstStateChange change) {
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY) controls_.views.stop();
    const GstStateChangeReturn result =
        Type::parent<GstElementClass>()->change_state(element_, change);
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED && result != GST_STATE_CHANGE_FAILURE)
      controls_.views.start();
    return result;
  }

  GstPad* request_pad(GstPadTemplate* pad_template, const gchar* name, const GstCaps* caps) {
    if (pad_template->direction == GST_PAD_SRC) return controls_.views.request(name);
    GstPad* pad =
        Type::parent<GstElementClass>()->request_new_pad(element_, pad_template, name, caps);
    if (pad != nullptr) lead_to_own_source(pad);
    return pad;
  }

  void release_pad(GstPad* pad) {
    if (GST_PAD_IS_SRC(pad)) {
      controls_.views.release(pad);
      return;
    }
    gst_child_proxy_child_removed(GST_CHILD_PROXY(element_), G_OBJECT(pad), GST_OBJECT_NAME(pad));
    // GstVideoAggregator would set the output's time back to zero when the last pad goes.
    GST_ELEMENT_CLASS(plain_class())->release_pad(element_, pad);
  }

  bool sink_query(GstAggregatorPad* pad, GstQuery* query) {
    if (!parent()->sink_query(aggregator(), pad, query)) return false;
    const auto rig = controls_.rig.get();
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS && rig) {
      prefer_rig_size(query, *rig, CameraPad::Type::of(pad).input());
    }
    return true;
  }

  bool sink_event(GstAggregatorPad* pad, GstEvent* event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
      GstCaps* caps = nullptr;
      gst_event_parse_caps(event, &caps);
      in_session([&](auto& session) { session.set_input(CameraPad::Type::of(pad), caps); });
      gst_event_unref(event);
      return true;
    }
    return parent()->sink_event(aggregator(), pad, event);
  }

  [[nodiscard]] bool cameras_can_seek() const {
    return std::ranges::all_of(CameraPad::all_of(element_), [](const auto& camera) {
      return is_peer_seekable(camera.pad.get(), GST_FORMAT_TIME) == true;
    });
  }

  bool src_query(GstQuery* query) {
    if (!parent()->src_query(aggregator(), query)) return false;
    if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
      gboolean live = FALSE;
      GstClockTime least = 0;
      GstClockTime most = 0;
      gst_query_parse_latency(query, &live, &least, &most);
      const GstClockTime render = controls_.render_allowance;
      gst_query_set_latency(query, live, least + render,
                            GST_CLOCK_TIME_IS_VALID(most) ? most + render : most);
    } else if (GST_QUERY_TYPE(query) == GST_QUERY_SEEKING) {
      GstFormat format = GST_FORMAT_UNDEFINED;
      gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
      if (format != GST_FORMAT_TIME || !cameras_can_seek()) return true;
      gint64 duration = -1;
      gst_pad_query_duration(controls_.views.first().pad(), format, &duration);
      gst_query_set_seeking(query, format, TRUE, 0, duration);
    }
    return true;
  }

  bool src_event(GstEvent* event) {
    const auto send = [&] { return parent()->src_event(aggregator(), event) != FALSE; };
    return event->type == GST_EVENT_SEEK ? CameraPad::with_moved_seeks(element_, send) : send();
  }

  [[nodiscard]] GstClockTime next_frame_time() const {
    const GstClockTime time = gst_aggregator_simple_get_next_time(aggregator());
    return GST_CLOCK_TIME_IS_VALID(time) ? clock_of(element_).running_time(time) : time;
  }

  /// The base class times out once this and the latency have passed, and again and again from then
  /// on. So it does the polling, and sees to events in between.
  [[nodiscard]] GstClockTime waking_time() const {
    const GstClockTime due = next_frame_time();
    const GstClockTime lead = forecast_.lead();
    return GST_CLOCK_TIME_IS_VALID(due) && due >= lead ? due - lead : due;
  }

  GstFlowReturn aggregate(bool timed_out) {
    const GstClockTime due = next_frame_time();
    const std::int64_t to_spare = time_to_deadline(aggregator(), due);
    const bool is_overdue = timed_out && is_past_deadline(aggregator(), due);
    GstFlowReturn flow = GST_FLOW_OK;
    if (!in_session([&](auto& session) { flow = session.make_frames(is_overdue); }))
      return flow_after_error;
    if (flow == GST_AGGREGATOR_FLOW_NEED_DATA) {
      if (timed_out) forecast_.note_poll(to_spare);
    } else if (accelerator_of(element_).backend() == Backend::cuda) {
      forecast_.note_frame(to_spare, timed_out);
    }
    return flow;
  }

  GstElement* element_;
  StitchControls controls_;
  /// A flush during shutdown can restart the source pad's thread, which stop() would then race.
  std::recursive_mutex session_mutex_;
  std::optional<StitchSession> session_;
  ArrivalForecast forecast_;  ///< Of the source pad's thread.
};

void StitchMask::class_init(Class* klass) {
  auto* element = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(
      element, "Panorama stitcher", "Filter/Editor/Video/Compositor",
      "Stitches the cameras of a rig into a panorama and other views", authors);
  gst_element_class_add_pad_template(
      element, gst_pad_template_new_with_gtype("sink_%u", GST_PAD_SINK, GST_PAD_REQUEST,
                                               readable_caps().get(), CameraPad::type()));
  gst_type_mark_as_plugin_api(CameraPad::type(), GstPluginAPIFlags(0));
  gst_element_class_add_pad_template(
      element, gst_pad_template_new_with_gtype("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                               writable_caps().get(), GST_TYPE_AGGREGATOR_PAD));

  gst_element_class_add_pad_template(
      element, gst_pad_template_new_with_gtype("src_%u", GST_PAD_SRC, GST_PAD_REQUEST,
                                               writable_caps().get(), ViewPad::type()));
  gst_type_mark_as_plugin_api(ViewPad::type(), GstPluginAPIFlags(0));
  register_view_meta();
  register_play_meta();
  element->change_state = [](GstElement* self, GstStateChange change) {
    return Type::of(self).change_state(change);
  };
  element->request_new_pad = [](GstElement* self, GstPadTemplate* pad_template, const gchar* name,
                                const GstCaps* caps) {
    return Type::of(self).request_pad(pad_template, name, caps);
  };
  element->release_pad = [](GstElement* self, GstPad* pad) { Type::of(self).release_pad(pad); };

  auto* object = G_OBJECT_CLASS(klass);
  const auto rig_source = [](GObject* self) -> Locked<RigSource>& {
    return Type::of(self).controls_.wanted_rig();
  };
  add_properties(
      {object, rig_source, [](GObject* self) { Type::of(self).controls_.note_new_rig(true); }},
      {object, rig_source, [](GObject* self) { Type::of(self).controls_.note_new_rig(false); }});
  add_properties(PropertyTable<RigProperties>(object, [](GObject* self) -> Locked<RigProperties>& {
    return Type::of(self).controls_.settings.wanted();
  }));
  add_properties(
      PropertyTable<ViewProperties>(object, [](GObject* self) -> Locked<ViewProperties>& {
        return Type::of(self).controls_.views.first().settings().wanted();
      }));
  install_property(
      object,
      g_param_spec_boxed("stats", "Statistics",
                         "Frames, render times, settings in force and each camera's state",
                         GST_TYPE_STRUCTURE, read_only_flags),
      [](GObject* self, GValue* value) {
        g_value_take_boxed(value, Type::of(self).controls_.stats.structure().release());
      });
  install_property(object,
                   g_param_spec_string(
                       "corrected-rig", "Corrected rig",
                       "The text of a rig file, with each camera that has moved as it points now",
                       nullptr, read_only_flags),
                   [](GObject* self, GValue* value) {
                     const auto rig = Type::of(self).controls_.corrected_rig.get();
                     g_value_set_string(value, rig ? to_json(*rig).c_str() : nullptr);
                   });
  object->notify = [](GObject* self, GParamSpec* property) {
    Type::of(self).controls_.review(property);
  };

  auto* aggregator = GST_AGGREGATOR_CLASS(klass);
  aggregator->start = [](GstAggregator* self) -> gboolean { return Type::of(self).start(); };
  aggregator->stop = [](GstAggregator* self) -> gboolean { return Type::of(self).stop(); };
  aggregator->flush = [](GstAggregator* self) {
    Type::of(self).controls_.flushed = true;
    return parent()->flush(self);
  };
  aggregator->sink_query = [](GstAggregator* self, GstAggregatorPad* pad,
                              GstQuery* query) -> gboolean {
    return Type::of(self).sink_query(pad, query);
  };
  aggregator->sink_event = [](GstAggregator* self, GstAggregatorPad* pad,
                              GstEvent* event) -> gboolean {
    return Type::of(self).sink_event(pad, event);
  };
  aggregator->src_query = [](GstAggregator* self, GstQuery* query) -> gboolean {
    return Type::of(self).src_query(query);
  };
  aggregator->src_event = [](GstAggregator* self, GstEvent* event) -> gboolean {
    return Type::of(self).src_event(event);
  };
  // Each view negotiates for itself.
  aggregator->negotiate = [](GstAggregator* /*self*/) -> gboolean { return TRUE; };
  aggregator->aggregate = [](GstAggregator* self, gboolean timed_out) {
    return Type::of(self).aggregate(timed_out != FALSE);
  };
  aggregator->get_next_time = [](GstAggregator* self) { return Type::of(self).waking_time(); };
  aggregator->peek_next_sample = [](GstAggregator* /*self*/, GstAggregatorPad* pad) {
    return CameraPad::Type::of(pad).sample().release();
  };
}

}  // namespace

int stitch_mask_input_count(GstElement* stitch) {
  return StitchMask::Type::of(stitch).input_count();
}

bool stitch_mask_is_on_air(GstElement* stitch) { return StitchMask::Type::of(stitch).has_drawn(); }

std::int64_t stitch_mask_time_offset(GstElement* stitch, GstPad* pad) {
  return StitchMask::Type::of(stitch).time_offset(pad);
}

GType stitch_mask_get_type() {
  return StitchMask::Type::get(accelerated_aggregator_get_type(), "GstStitchMask");
}

}  // namespace seamline::gst
