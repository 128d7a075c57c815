// gpuflip: videoflip's interface, for frames in CUDA or system memory.
#include <gst/video/navigation.h>

#include "core/operations/flip_422.h"
#include "gst/base/transform.h"
#include "gst/caps/caps.h"
#include "gst/caps/output_caps.h"
#include "gst/caps/video_formats.h"
#include "gst/gobject/element_type.h"
#include "gst/gobject/errors.h"
#include "gst/input/orientation_tags.h"
#include "gst/memory/mapped_frames.h"
#include "gst/plugin.h"

namespace seamline::gst {
namespace {

GType method_type() {
  return enum_type<GstVideoOrientationMethod>(
      "GstGpuFlipMethod",
      {{GST_VIDEO_ORIENTATION_IDENTITY, "none", "Leave the picture as it is"},
       {GST_VIDEO_ORIENTATION_90R, "clockwise", "Turn a quarter to the right"},
       {GST_VIDEO_ORIENTATION_180, "rotate-180", "Turn upside down"},
       {GST_VIDEO_ORIENTATION_90L, "counterclockwise", "Turn a quarter to the left"},
       {GST_VIDEO_ORIENTATION_HORIZ, "horizontal-flip", "Swap left and right"},
       {GST_VIDEO_ORIENTATION_VERT, "vertical-flip", "Swap top and bottom"},
       {GST_VIDEO_ORIENTATION_UL_LR, "upper-left-diagonal",
        "Mirror about the diagonal from the upper left"},
       {GST_VIDEO_ORIENTATION_UR_LL, "upper-right-diagonal",
        "Mirror about the diagonal from the upper right"},
       {GST_VIDEO_ORIENTATION_AUTO, "automatic", "Follow the image-orientation tag"}});
}

/// Swaps width and height, and inverts the pixels' aspect ratio.
void transpose_caps(GstStructure* caps) {
  const auto before = adopt(gst_structure_copy(caps));
  gst_structure_remove_fields(caps, "width", "height", "pixel-aspect-ratio", nullptr);
  for (const auto& [from, to] : {std::pair{"width", "height"}, std::pair{"height", "width"}}) {
    if (const GValue* side = gst_structure_get_value(before.get(), from)) {
      gst_structure_set_value(caps, to, side);
    }
  }
  int wide = 0;
  int high = 0;
  if (gst_structure_get_fraction(before.get(), "pixel-aspect-ratio", &wide, &high) && wide != 0) {
    gst_structure_set(caps, "pixel-aspect-ratio", GST_TYPE_FRACTION, high, wide, nullptr);
  }
}

/// How a plane is stored, if it is one whose chroma is halved in x alone.
std::optional<Storage422> storage_422(const GstVideoFormatInfo& format, unsigned plane) {
  if (is_packed_422(format)) {
    return format.poffset[0] == 0 ? Storage422::luma_first : Storage422::chroma_first;
  }
  if (plane == 0 || format.w_sub[1] == format.h_sub[1]) return std::nullopt;
  if (depth_of(format).bytes == 1) return Storage422::plane_8;
  return is_big_endian(format) ? Storage422::plane_16_be : Storage422::plane_16_le;
}

class GpuFlip {
 public:
  using Instance = AcceleratedTransform;
  using Class = AcceleratedTransformClass;

  static void class_init(Class* klass);

  explicit GpuFlip(Instance* instance) : element_(&instance->parent), base_(*instance) {
    gst_base_transform_set_qos_enabled(element_, TRUE);
  }

 private:
  using Type = ElementType<GpuFlip>;
  static GstBaseTransformClass* parent() { return Type::parent<GstBaseTransformClass>(); }

  struct Settings {
    GstVideoOrientationMethod method = GST_VIDEO_ORIENTATION_IDENTITY;
  };
  /// Only the streaming thread writes this, so that caps and frames never disagree.
  struct State {
    OrientationTags tags;
    std::optional<Flip> direction;  ///< In force; nothing before the first caps.
    int width = 0;                  ///< Of the input.
    int height = 0;
    bool same_memory = true;
  };

  static void install_direction(GObjectClass* klass, PropertyText text, GType type);

  [[nodiscard]] Flip wanted() const {
    const GstVideoOrientationMethod method = settings_.get().method;
    return method == GST_VIDEO_ORIENTATION_AUTO ? state_.get().tags.correction()
                                                : static_cast<Flip>(method);
  }

  /// Puts the wanted direction in force, and has the next frame negotiate for it.
  void follow_direction() {
    const Flip direction = wanted();
    const std::optional<Flip> before = state_.get().direction;
    if (before == direction) return;
    state_.update([&](State& state) { state.direction = direction; });
    update_passthrough();
    if (!before) return;
    gst_base_transform_reconfigure_src(element_);
    // Upstream's buffers now go somewhere else, which may want other pools and strides.
    if (before == Flip::none || direction == Flip::none)
      gst_base_transform_reconfigure_sink(element_);
  }

  void update_passthrough() {
    const State state = state_.get();
    gst_base_transform_set_passthrough(element_,
                                       state.direction == Flip::none && state.same_memory);
  }

  /// Either memory may become the other; staying in it is the first choice.
  GstCaps* transform_caps(GstPadDirection from, GstCaps* caps, GstCaps* filter) const {
    auto turned = adopt(gst_caps_copy(caps));
    if (transposes(state_.get().direction.value_or(wanted()))) {
      for (unsigned i = 0; i < gst_caps_get_size(turned.get()); ++i) {
        transpose_caps(gst_caps_get_structure(turned.get(), i));
      }
    }
    if (from == GST_PAD_SRC) turned = producible(*base_.accelerator, turned.get());
    auto result = in_either_memory(turned.get());
    if (from == GST_PAD_SINK) result = producible(*base_.accelerator, result.get());
    if (filter == nullptr) return result.release();
    return gst_caps_intersect_full(filter, result.get(), GST_CAPS_INTERSECT_FIRST);
  }

  /// CUDA memory goes to whoever asks for it, but is no reason to give up passing through.
  GstCaps* fixate_caps(GstCaps* input, GstCaps* choices) const {
    const bool on_gpu = is_cuda_memory(input) || state_.get().direction != Flip::none;
    const bool cuda = on_gpu && peer_wants_cuda(element_->srcpad);
    return gst_caps_fixate(gst_caps_merge(in_memory(choices, cuda).release(), choices));
  }

  bool set_caps(GstCaps* in, GstCaps* out) {
    if (!parent()->set_caps(element_, in, out)) return false;
    state_.update([&](State& state) {
      state.width = base_.in_info.width;
      state.height = base_.in_info.height;
      state.same_memory = is_cuda_memory(in) == is_cuda_memory(out);
    });
    update_passthrough();
    return true;
  }

  bool sink_event(GstEvent* event) {
    state_.update([&](State& state) { state.tags.observe(event); });
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) follow_direction();
    // A muxer would pass the tag on, and a player turn the picture a second time.
    if (settings_.get().method == GST_VIDEO_ORIENTATION_AUTO) event = mark_upright(event);
    return parent()->sink_event(element_, event);
  }

  /// Takes a pointer's position back to the input.
  bool src_event(GstEvent* event) const {
    double x = 0;
    double y = 0;
    if (GST_EVENT_TYPE(event) == GST_EVENT_NAVIGATION &&
        gst_navigation_event_get_coordinates(event, &x, &y)) {
      const State state = state_.get();
      const Symmetry symmetry = symmetry_of(state.direction.value_or(Flip::none));
      if (symmetry.transpose) std::swap(x, y);
      event = gst_event_make_writable(event);
      gst_navigation_event_set_coordinates(event, symmetry.reverse_x ? state.width - x : x,
                                           symmetry.reverse_y ? state.height - y : y);
    }
    return parent()->src_event(element_, event);
  }

  GstFlowReturn submit_input_buffer(bool discont, GstBuffer* buffer) {
    if (element_->segment.format == GST_FORMAT_TIME) {
      const GstClockTime time =
          gst_segment_to_stream_time(&element_->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
      if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT(element_), time);
    }
    follow_direction();
    return parent()->submit_input_buffer(element_, discont, buffer);
  }

  void transform(GstBuffer* input, GstBuffer* output) const {
    const Flip direction = state_.get().direction.value_or(Flip::none);
    MappedFrames access(*base_.accelerator, output);
    const auto from = access.read(input, base_.in_info);
    const auto to = access.write(output, base_.out_info);
    for (unsigned i = 0; i < GST_VIDEO_INFO_N_PLANES(&base_.in_info); ++i) {
      if (const auto storage = storage_422(*base_.in_info.finfo, i)) {
        flip_422(from[i], to[i], base_.in_info.width, *storage, direction, access.stream());
      } else {
        flip(from[i], to[i], direction, access.stream());
      }
    }
    access.finish();
  }

  GstBaseTransform* element_;
  Instance& base_;
  Locked<Settings> settings_;
  Locked<State> state_;
};

void GpuFlip::install_direction(GObjectClass* klass, PropertyText text, GType type) {
  const GParamFlags flags = writable_flags(Mutable::by_controller);
  install_property(
      klass, g_param_spec_enum(text.name, text.nick, text.blurb, type, Settings{}.method, flags),
      [](GObject* object, GValue* value) {
        g_value_set_enum(value, Type::of(object).settings_.get().method);
      },
      [](GObject* object, const GValue* value) {
        const auto method = static_cast<GstVideoOrientationMethod>(g_value_get_enum(value));
        if (method == GST_VIDEO_ORIENTATION_CUSTOM) {
          post_warning(GST_ELEMENT(object), "The direction 'custom' names no flip, and is ignored");
        } else {
          Type::of(object).settings_.set({method});
        }
      });
}

void GpuFlip::class_init(Class* klass) {
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "GPU video flipper",
                                        "Filter/Effect/Video/Hardware",
                                        "Mirrors and turns video, on the GPU or the CPU", authors);
  add_transform_pads(GST_ELEMENT_CLASS(klass),
                     caps_of_formats([](const GstVideoFormatInfo&) { return true; }).get());
  install_direction(G_OBJECT_CLASS(klass),
                    {"video-direction", "Video direction",
                     "How to turn the picture (90r: right, 180, 90l: left) or mirror it (horiz, "
                     "vert, or about a diagonal). auto follows the image-orientation tag"},
                    GST_TYPE_VIDEO_ORIENTATION_METHOD);
  install_direction(
      G_OBJECT_CLASS(klass),
      {"method", "Method", "The same setting as video-direction, by videoflip's older names"},
      method_type());

  GstBaseTransformClass& transform = klass->parent;
  transform.stop = [](GstBaseTransform* element) {
    Type::of(element).state_.set({});
    return parent()->stop(element);
  };
  transform.transform_caps = [](GstBaseTransform* element, GstPadDirection from, GstCaps* caps,
                                GstCaps* filter) {
    return Type::of(element).transform_caps(from, caps, filter);
  };
  transform.fixate_caps = [](GstBaseTransform* element, GstPadDirection /*from*/, GstCaps* input,
                             GstCaps* choices) {
    return Type::of(element).fixate_caps(input, choices);
  };
  transform.set_caps = [](GstBaseTransform* element, GstCaps* in, GstCaps* out) -> gboolean {
    return Type::of(element).set_caps(in, out);
  };
  transform.sink_event = [](GstBaseTransform* element, GstEvent* event) -> gboolean {
    return Type::of(element).sink_event(event);
  };
  transform.src_event = [](GstBaseTransform* element, GstEvent* event) -> gboolean {
    return Type::of(element).src_event(event);
  };
  transform.submit_input_buffer = [](GstBaseTransform* element, gboolean discont,
                                     GstBuffer* buffer) {
    return Type::of(element).submit_input_buffer(discont, buffer);
  };
  transform.transform = [](GstBaseTransform* element, GstBuffer* input, GstBuffer* output) {
    const bool done = attempt(element, [&] { Type::of(element).transform(input, output); });
    return done ? GST_FLOW_OK : flow_after_error;
  };
}

}  // namespace

GType gpu_flip_get_type() {
  static const GType type = [] {
    const GType registered =
        ElementType<GpuFlip>::get(accelerated_transform_get_type(), "GstGpuFlip");
    const GInterfaceInfo only_a_property{};
    g_type_add_interface_static(registered, GST_TYPE_VIDEO_DIRECTION, &only_a_property);
    return registered;
  }();
  return type;
}

}  // namespace seamline::gst
