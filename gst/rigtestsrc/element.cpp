// rigtestsrc: one camera of a rig, looking at the test scene.
#include <gst/base/gstpushsrc.h>

#include <algorithm>
#include <utility>

#include "core/runtime/arguments.h"
#include "core/test_scene/test_camera.h"
#include "gst/base/rig_loading.h"
#include "gst/caps/caps.h"
#include "gst/caps/output_caps.h"
#include "gst/gobject/element_type.h"
#include "gst/gobject/errors.h"
#include "gst/memory/mapped_frames.h"
#include "gst/memory/pools.h"
#include "gst/plugin.h"
#include "gst/rigtestsrc/picture_file.h"

namespace seamline::gst {
namespace {

class RigTestSrc {
 public:
  using Instance = GstPushSrc;
  using Class = GstPushSrcClass;
  using Type = ElementType<RigTestSrc>;

  static void class_init(Class* klass);
  explicit RigTestSrc(Instance* instance)
      : source_(GST_BASE_SRC(instance)), accelerator_(GST_ELEMENT(instance)) {
    gst_base_src_set_format(source_, GST_FORMAT_TIME);
  }

 private:
  struct Settings {
    std::string rig;
    std::string rig_data;
    int camera = 0;
    bool is_live = false;
    std::string scene = "moving";
    double gain = 1;
  };

  struct State {
    Rig rig;
    int input = 0;
    bool moving = false;
    OwnedPlane picture;
    GstVideoInfo info{};
    std::optional<TestCamera> camera;
    /// Frame n is at `start` + n / rate.
    GstClockTime start = 0;
    guint64 frames = 0;
  };

  static GstBaseSrcClass* parent() { return Type::parent<GstBaseSrcClass>(); }

  void start() {
    const Settings settings = settings_.get();
    state_.rig = load_rig(GST_ELEMENT(source_), settings.rig, settings.rig_data);
    state_.input = settings.camera;
    if (state_.input >= state_.rig.input_count()) {
      refuse("The rig has no input for camera=" + std::to_string(state_.input) + ": its last is " +
             std::to_string(state_.rig.input_count() - 1));
    }
    state_.moving = settings.scene == "moving" || settings.scene.empty();
    if (!state_.moving && settings.scene != "still") state_.picture = read_picture(settings.scene);
    accelerator_.open();

    // Only the first frame is drawn whole. Once the clock runs, that would make it late.
    if (!settings.is_live) return;
    const auto ours = caps();
    const auto allowed = adopt(gst_pad_peer_query_caps(source_->srcpad, ours.get()));
    if (!gst_caps_is_empty(allowed.get())) set_caps(fixate(allowed.get()).get());
  }

  void stop() {
    {
      const ContextGuard context = accelerator_.guard();
      state_ = {};
    }
    accelerator_.close();
  }

  [[nodiscard]] Owned<GstCaps> caps() const {
    return producible(accelerator_, adopt(gst_pad_get_pad_template_caps(source_->srcpad)).get());
  }

  Owned<GstCaps> fixate(const GstCaps* allowed) const {
    const Rig& rig = state_.rig;
    const auto camera = std::ranges::find(rig.cameras, state_.input, &Camera::input);
    const bool ideal = camera == rig.cameras.end();
    GstVideoInfo wanted;
    gst_video_info_set_format(&wanted, GST_VIDEO_FORMAT_NV12, 1920, 1080);  // HD's colorimetry.
    wanted.fps_n = 30;
    return choose_output(allowed, wanted, peer_wants_cuda(source_->srcpad),
                         ideal ? rig.output.width : camera->width,
                         ideal ? rig.output.height : camera->height);
  }

  void set_caps(const GstCaps* caps) {
    GstVideoInfo info;
    if (!gst_video_info_from_caps(&info, caps)) refuse("The caps describe no frame");
    const bool same = state_.camera && frame_format_of(info) == frame_format_of(state_.info);
    state_.start = time_of(std::exchange(state_.frames, 0));
    state_.info = info;
    frame_duration_.set(time_of(1) - time_of(0));
    if (same) return;
    const ContextGuard context = accelerator_.guard();
    state_.camera.reset();
    state_.camera.emplace(state_.rig, state_.input, frame_format_of(info), state_.picture.view(),
                          accelerator_.stream());
    state_.camera->render(0, settings_.get().gain, accelerator_.stream());
    accelerator_.stream().wait();
  }

  [[nodiscard]] GstClockTime time_of(guint64 frame) const {
    const GstVideoInfo& info = state_.info;
    if (info.fps_n == 0) return state_.start;
    return state_.start + gst_util_uint64_scale(frame, info.fps_d * GST_SECOND, info.fps_n);
  }

  GstFlowReturn fill(GstBuffer* buffer) {
    const bool single = state_.info.fps_n == 0;
    if (!state_.camera || (single && state_.frames > 0)) return GST_FLOW_EOS;
    const GstClockTime time = time_of(state_.frames);
    GST_BUFFER_PTS(buffer) = time;
    GST_BUFFER_OFFSET(buffer) = state_.frames++;
    GST_BUFFER_DURATION(buffer) = single ? GST_CLOCK_TIME_NONE : time_of(state_.frames) - time;
    gst_object_sync_values(GST_OBJECT(source_), time);

    MappedFrames access(accelerator_, buffer);
    const double seconds = state_.moving ? static_cast<double>(time) / GST_SECOND : 0;
    copy(state_.camera->render(seconds, settings_.get().gain, access.stream()),
         access.write_frame(buffer, state_.info), access.stream());
    access.finish();
    return GST_FLOW_OK;
  }

  bool query(GstQuery* query) {
    if (accelerator_.answer_context_query(query)) return true;
    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY) return parent()->query(source_, query);
    gst_query_set_latency(query, gst_base_src_is_live(source_), frame_duration_.get(),
                          GST_CLOCK_TIME_NONE);
    return true;
  }

  bool seek(GstSegment* segment) {
    if (segment->rate < 0) return false;
    segment->time = segment->start;
    state_.start = segment->position;
    state_.frames = 0;
    return true;
  }

  GstBaseSrc* source_;
  Accelerator accelerator_;
  Locked<Settings> settings_;
  Locked<GstClockTime> frame_duration_;
  State state_;
};

void RigTestSrc::class_init(Class* klass) {
  auto* element = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(element, "Rig test source", "Source/Video",
                                        "One camera of a rig, looking at a moving 3D scene",
                                        authors);
  gst_element_class_add_pad_template(
      element, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, writable_caps().get()));
  Accelerator::install(
      element, [](GObject* object) -> Accelerator& { return Type::of(object).accelerator_; });

  PropertyTable<Settings> table(
      G_OBJECT_CLASS(klass),
      [](GObject* object) -> Locked<Settings>& { return Type::of(object).settings_; },
      [](GObject* object) {
        gst_base_src_set_live(GST_BASE_SRC(object), Type::of(object).settings_.get().is_live);
      });
  table.add({"rig", "Rig",
             "The rig file that gives the camera's size, lens and direction, in any format "
             "that stitchmask reads"},
            &Settings::rig, Mutable::in_ready);
  table.add({"rig-data", "Rig data", "The text of a rig file, used in place of 'rig'"},
            &Settings::rig_data, Mutable::in_ready);
  table.add({"camera", "Camera",
             "The rig's input to film, as stitchmask numbers its pads (-1: the ideal panorama)"},
            &Settings::camera, TestCamera::ideal_panorama, G_MAXINT, Mutable::in_ready);
  table.add({"is-live", "Is live", "Deliver frames in real time, as a camera does"},
            &Settings::is_live, Mutable::in_ready);
  table.add({"scene", "Scene",
             "What the camera sees: a town square that is 'moving' or 'still', or the path "
             "of an equirectangular picture"},
            &Settings::scene, Mutable::in_ready);
  table.add(
      {"gain", "Gain", "Scales the light, as a camera's exposure does: 2 is one stop brighter"},
      &Settings::gain, 0, 1000, Mutable::by_controller);

  // A failure in GstBaseSrc's own start() would be followed by a second error, which says nothing.
  element->change_state = [](GstElement* self, GstStateChange change) {
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED &&
        !attempt(self, [&] { Type::of(self).start(); })) {
      Type::of(self).stop();
      return GST_STATE_CHANGE_FAILURE;
    }
    return Type::parent<GstElementClass>()->change_state(self, change);
  };

  auto* source = GST_BASE_SRC_CLASS(klass);
  source->stop = [](GstBaseSrc* self) -> gboolean {
    return attempt(self, [&] { Type::of(self).stop(); });
  };
  source->get_caps = [](GstBaseSrc* self, GstCaps* filter) {
    auto caps = Type::of(self).caps();
    return filter != nullptr ? gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST)
                             : caps.release();
  };
  source->fixate = [](GstBaseSrc* self, GstCaps* allowed) {
    auto caps = adopt(allowed);
    attempt(self, [&] { caps = Type::of(self).fixate(allowed); });
    return caps.release();
  };
  // After a failure fill() ends the stream. Refusing the caps would add a second error.
  source->set_caps = [](GstBaseSrc* self, GstCaps* caps) -> gboolean {
    attempt(self, [&] { Type::of(self).set_caps(caps); });
    return TRUE;
  };
  source->decide_allocation = [](GstBaseSrc* self, GstQuery* query) -> gboolean {
    return decide_pool(Type::of(self).accelerator_, query);
  };
  source->query = [](GstBaseSrc* self, GstQuery* query) -> gboolean {
    return Type::of(self).query(query);
  };
  // Refused in do_seek, it would leave the stream flushed and with no segment.
  source->event = [](GstBaseSrc* self, GstEvent* event) -> gboolean {
    double rate = 1;
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEEK) {
      gst_event_parse_seek(event, &rate, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    }
    return rate > 0 && parent()->event(self, event);
  };
  source->is_seekable = [](GstBaseSrc* /*self*/) -> gboolean { return TRUE; };
  source->do_seek = [](GstBaseSrc* self, GstSegment* segment) -> gboolean {
    return Type::of(self).seek(segment);
  };
  source->get_times = [](GstBaseSrc* self, GstBuffer* buffer, GstClockTime* start,
                         GstClockTime* end) {
    const bool paced = gst_base_src_is_live(self) && GST_BUFFER_DURATION_IS_VALID(buffer);
    *start = paced ? GST_BUFFER_PTS(buffer) : GST_CLOCK_TIME_NONE;
    *end = paced ? *start + GST_BUFFER_DURATION(buffer) : GST_CLOCK_TIME_NONE;
  };
  klass->fill = [](GstPushSrc* self, GstBuffer* buffer) {
    GstFlowReturn flow = flow_after_error;
    attempt(self, [&] { flow = Type::of(self).fill(buffer); });
    return flow;
  };
}

}  // namespace

GType rig_test_src_get_type() { return RigTestSrc::Type::get(GST_TYPE_PUSH_SRC, "GstRigTestSrc"); }

}  // namespace seamline::gst
