// gpuadd: the saturating sum of two streams, paired by time.
#include <utility>

#include "core/runtime/arguments.h"
#include "gst/base/aggregator.h"
#include "gst/base/frame_pairing.h"
#include "gst/base/input_pair.h"
#include "gst/base/paired_output.h"
#include "gst/caps/caps.h"
#include "gst/caps/output_caps.h"
#include "gst/caps/video_formats.h"
#include "gst/filters/add_caps.h"
#include "gst/gobject/element_type.h"
#include "gst/gobject/errors.h"
#include "gst/memory/mapped_frames.h"
#include "gst/plugin.h"

namespace seamline::gst {
namespace {

/// What the samples of one plane mean.
Levels levels_of(const GstVideoFormatInfo& input, const GstVideoFormatInfo& sum, unsigned plane) {
  Levels levels{depth_of(input), depth_of(sum)};
  levels.paired = is_packed_422(input);
  if (!GST_VIDEO_FORMAT_INFO_IS_YUV(&input)) return levels;
  for (const unsigned chroma : {1, 2}) {
    if (input.plane[chroma] != plane) continue;
    for (int lane = lane_of(input, chroma); lane < 4;
         lane += input.pixel_stride[chroma] / levels.source.bytes) {
      levels.chroma_lanes |= 1U << lane;
    }
    if (plane > 0) levels.mask_step = 1 << input.w_sub[chroma];
  }
  return levels;
}

/// The rows of the mask that go with the rows of a plane, which may be subsampled.
ConstPlane mask_rows_for(ConstPlane mask, const Plane& plane) {
  if (mask.height > plane.height) mask.stride *= 2;
  mask.height = plane.height;
  return mask;
}

void check_same_format(const GstVideoAggregatorPad* one, const GstVideoAggregatorPad* other) {
  if (one->info.finfo == other->info.finfo) return;
  refuse(std::string("The inputs must have one format, but ") + GST_PAD_NAME(one) + " is " +
         GST_VIDEO_INFO_NAME(&one->info) + " and " + GST_PAD_NAME(other) + " is " +
         GST_VIDEO_INFO_NAME(&other->info));
}

/// The caps that a pad has, or else those that it could get.
Owned<GstCaps> prospects_of(GstVideoAggregatorPad* pad) {
  auto caps = adopt(gst_pad_get_current_caps(GST_PAD(pad)));
  return caps ? std::move(caps) : adopt(gst_pad_peer_query_caps(GST_PAD(pad), nullptr));
}

bool is_faster(const GstVideoInfo& one, const GstVideoInfo& other) {
  return gst_util_fraction_compare(one.fps_n, one.fps_d, other.fps_n, other.fps_d) > 0;
}

class GpuAdd {
 public:
  using Instance = AcceleratedAggregator;
  using Class = AcceleratedAggregatorClass;

  static void class_init(Class* klass);

  explicit GpuAdd(Instance* instance)
      : element_(GST_AGGREGATOR(instance)),
        inputs_(GST_ELEMENT(instance), "sink_0", "sink_1"),
        pairing_(element_, {inputs_.first(), inputs_.second()}, 0),
        output_(element_) {}

 private:
  using Type = ElementType<GpuAdd>;
  static GstAggregatorClass* parent() { return Type::parent<GstAggregatorClass>(); }

  static GstAggregatorPad* create_mask_pad(GstAggregator* element, GstPadTemplate* pad_template,
                                           const gchar* /*name*/, const GstCaps* /*caps*/) {
    if (GST_PAD_TEMPLATE_PRESENCE(pad_template) != GST_PAD_REQUEST) return nullptr;
    if (adopt(gst_element_get_static_pad(GST_ELEMENT(element), "mask"))) return nullptr;
    // A mask is often one still picture.
    return static_cast<GstAggregatorPad*>(
        g_object_new(InputPad::type(), "name", "mask", "direction", GST_PAD_SINK, "template",
                     pad_template, "repeat-after-eos", TRUE, nullptr));
  }

  /// Steers an input that has a choice towards the other input, and then towards downstream.
  bool answer_caps(GstAggregatorPad* pad, GstQuery* query) const {
    if (!parent()->sink_query(element_, pad, query)) return false;
    GstCaps* accepted = nullptr;
    gst_query_parse_caps_result(query, &accepted);

    const bool is_first = pad == GST_AGGREGATOR_PAD(inputs_.first());
    const bool is_mask = !is_first && pad != GST_AGGREGATOR_PAD(inputs_.second());
    const auto other = prospects_of(is_first ? inputs_.second() : inputs_.first());
    const auto downstream = adopt(gst_pad_peer_query_caps(element_->srcpad, nullptr));
    std::vector<Wish> wishes;
    for (GstCaps* caps : {other.get(), downstream.get()}) {
      wishes.push_back({caps, {"width", "height"}});
      if (!is_mask) wishes.push_back({caps, {"format"}});
    }
    const auto possible = adopt(gst_pad_peer_query_caps(GST_PAD(pad), nullptr));
    auto result = narrow_to_wishes(adopt(gst_caps_ref(accepted)), wishes, possible.get());
    // With no filter this may be the check before a link, and what is possible not yet known.
    GstCaps* filter = nullptr;
    gst_query_parse_caps(query, &filter);
    if (filter == nullptr) result = adopt(gst_caps_merge(result.release(), gst_caps_ref(accepted)));
    gst_query_set_caps_result(query, result.get());
    return true;
  }

  bool sink_event(GstAggregatorPad* pad, GstEvent* event) const {
    if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS) return parent()->sink_event(element_, pad, event);
    GstCaps* caps = nullptr;
    const auto owner = adopt(event);
    gst_event_parse_caps(event, &caps);
    if (!has_caps(GST_VIDEO_AGGREGATOR_PAD(pad))) gst_pad_mark_reconfigure(element_->srcpad);
    unless_failed(element_, [&] { InputPad::Type::of(pad).set_caps(caps); });
    return true;
  }

  void reset() {
    pairing_.reset();
    output_.reset();
    first_is_gone_ = false;
  }

  /// The input whose caps the output follows; null until one has caps.
  [[nodiscard]] GstVideoAggregatorPad* leader() const {
    GstVideoAggregatorPad* first = inputs_.first();
    GstVideoAggregatorPad* second = inputs_.second();
    if (!has_caps(second)) return has_caps(first) ? first : nullptr;
    return has_caps(first) && !first_is_gone_ ? first : second;
  }

  [[nodiscard]] Owned<GstCaps> source_caps(GstCaps* downstream) const {
    GstVideoInfo info = lead_->info;
    // Fields make no difference to a sum, and decoders call plain video "mixed".
    if (info.interlace_mode != GST_VIDEO_INTERLACE_MODE_INTERLEAVED) {
      info.interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
      GST_VIDEO_INFO_FIELD_ORDER(&info) = GST_VIDEO_FIELD_ORDER_UNKNOWN;
    }
    for (const GstVideoAggregatorPad* pad : {inputs_.first(), inputs_.second()}) {
      if (has_caps(pad) && is_faster(pad->info, info)) {
        info.fps_n = pad->info.fps_n;
        info.fps_d = pad->info.fps_d;
      }
    }
    return choose_sum_caps(info, peer_wants_cuda(element_->srcpad),
                           producible(accelerator_of(element_), downstream).get());
  }

  GstFlowReturn update_src_caps(GstCaps* downstream, GstCaps** result) {
    lead_ = leader();
    if (lead_ != nullptr) {
      unless_failed(element_, [&] { *result = source_caps(downstream).release(); });
    }
    return *result != nullptr ? GST_FLOW_OK : GST_AGGREGATOR_FLOW_NEED_DATA;
  }

  [[nodiscard]] bool both_ended() const {
    return pairing_.input(0).has_ended() && pairing_.input(1).has_ended();
  }

  GstFlowReturn aggregate() {
    GstFlowReturn flow = GST_AGGREGATOR_FLOW_NEED_DATA;
    std::optional<Moment> moment;
    const auto mask = adopt(gst_element_get_static_pad(GST_ELEMENT(element_), "mask"));
    if (!unless_failed(element_, [&] {
          // A mask that goes on is no reason to.
          if (both_ended()) flow = GST_FLOW_EOS;
          moment = next_moment(GST_VIDEO_AGGREGATOR_PAD(mask.get()));
        })) {
      return flow_after_error;
    }
    if (!moment) return flow;
    return output_.push(*moment, [&](GstBuffer* output) { add_frames(*moment, output); });
  }

  /// Takes the earliest frames. Nothing if more must come first, or they make no output.
  std::optional<Moment> next_moment(GstVideoAggregatorPad* mask) {
    if (const auto last = output_.last_time(); last && is_live(element_)) {
      // Frames that come too late for their own output stand in until better ones do.
      for (const int side : {0, 1}) pairing_.input(side).take_until(*last);
    }
    const auto match = pairing_.next();
    if (!match) return std::nullopt;
    const auto& [first, second] = *match;
    const int side = !first || (second && is_faster(second->info, first->info)) ? 1 : 0;
    const SharedFrame& stamp = (*match)[side];
    const auto wanted = first && second ? true : is_output_alone(side, *stamp);
    if (!wanted) return std::nullopt;
    const std::int64_t middle = stamp->time + stamp->step / 2;
    if (mask != nullptr && !catch_up(InputPad::Type::of(mask), *stamp)) return std::nullopt;
    pairing_.take(*match);
    if (!*wanted) return std::nullopt;

    Moment moment{.stamp = stamp, .pace = stamp};
    moment.inputs = {
        {inputs_.first(), first ? first : pairing_.input(0).standing_at(middle)},
        {inputs_.second(), second ? second : pairing_.input(1).standing_at(middle)},
        {mask, mask != nullptr ? InputPad::Type::of(mask).standing_at(middle) : nullptr}};
    const bool gone = !moment.inputs[0].second && pairing_.input(0).has_ended();
    if (std::exchange(first_is_gone_, gone) != gone) gst_pad_mark_reconfigure(element_->srcpad);
    return moment;
  }

  /// Whether a frame that has no partner gets an output of its own. Nothing if it cannot tell yet.
  std::optional<bool> is_output_alone(int side, const InputFrame& frame) {
    if (!frame.buffer) return false;
    InputPad& own = pairing_.input(side);
    InputPad& other = pairing_.input(1 - side);
    // A still that is held over the other input has no time of its own.
    if (frame.is_first && own.repeats_after_eos() && !other.has_ended() && !own.after_next()) {
      if (own.is_eos() || pairing_.is_overdue()) return false;
      return std::nullopt;
    }
    // The input that sets the rate has already given an output for this time.
    const SharedFrame shown = other.last_taken();
    return !shown || !shown->buffer || shown->info.fps_n == 0 || !output_.last_time() ||
           (side == 0 ? !is_faster(shown->info, frame.info) : is_faster(frame.info, shown->info)) ||
           frame.time >= shown->time + period_of(shown->info) / 4 * 3;
  }

  /// Takes the mask's frames up to the one for this frame. False if that may still come.
  bool catch_up(InputPad& mask, const InputFrame& frame) {
    for (SharedFrame next = mask.next(); next; next = mask.next()) {
      if (next->time > frame.time + std::min(frame.step, next->step) / 2) return true;
      mask.take();
    }
    const SharedFrame last = mask.last_taken();
    return mask.is_eos() || (last && last->time >= frame.time - last->step / 2) ||
           pairing_.is_overdue();
  }

  void add_frames(const Moment& moment, GstBuffer* output) const {
    MappedFrames access(accelerator_of(element_), output);
    const auto read = [&](int index, bool is_mask) {
      const auto& [pad, frame] = moment.inputs[index];
      if (!frame) return MappedFrames::ConstPlanes{};
      check_same_size(lead_, pad);
      if (!is_mask) check_same_format(lead_, pad);
      return access.read(frame->buffer.get(), frame->info);
    };
    const auto first = read(0, false);
    const auto second = read(1, false);
    const ConstPlane mask = read(2, true)[0];
    const GstVideoInfo& info = output_.info();
    const auto sum = access.write(output, info);
    for (unsigned i = 0; i < GST_VIDEO_INFO_N_PLANES(&info); ++i) {
      add_video(first[i], second[i], mask_rows_for(mask, sum[i]), sum[i],
                levels_of(*lead_->info.finfo, *info.finfo, i), access.stream());
    }
    access.finish();
  }

  GstAggregator* element_;
  InputPair inputs_;
  FramePairing pairing_;
  PairedOutput output_;
  bool first_is_gone_ = false;
  GstVideoAggregatorPad* lead_ = nullptr;  ///< The leader when the output was negotiated.
};

void GpuAdd::class_init(Class* klass) {
  auto* element_class = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(
      element_class, "GPU video adder", "Filter/Editor/Video/Compositor/Hardware",
      "Adds two videos with saturation, wherever an optional mask is not 0, on the "
      "GPU or the CPU",
      authors);
  const auto caps = addable_caps();
  InputPair::add_templates(element_class, "sink_0", "sink_1", caps.get());
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new_with_gtype("mask", GST_PAD_SINK, GST_PAD_REQUEST,
                                                     mask_caps().get(), InputPad::type()));
  gst_element_class_add_pad_template(
      element_class, gst_pad_template_new_with_gtype("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps.get(),
                                                     GST_TYPE_AGGREGATOR_PAD));

  auto* aggregator = GST_AGGREGATOR_CLASS(klass);
  aggregator->start = [](GstAggregator* element) -> gboolean {
    if (!parent()->start(element)) return FALSE;
    Type::of(element).reset();
    Type::of(element).inputs_.start();
    return TRUE;
  };
  aggregator->stop = [](GstAggregator* element) {
    Type::of(element).inputs_.stop();
    return parent()->stop(element);
  };
  aggregator->flush = [](GstAggregator* element) {
    Type::of(element).reset();
    return parent()->flush(element);
  };
  aggregator->create_new_pad = create_mask_pad;
  aggregator->sink_event = [](GstAggregator* element, GstAggregatorPad* pad,
                              GstEvent* event) -> gboolean {
    return Type::of(element).sink_event(pad, event);
  };
  aggregator->sink_query = [](GstAggregator* element, GstAggregatorPad* pad,
                              GstQuery* query) -> gboolean {
    return GST_QUERY_TYPE(query) == GST_QUERY_CAPS ? Type::of(element).answer_caps(pad, query)
                                                   : parent()->sink_query(element, pad, query);
  };
  aggregator->update_src_caps = [](GstAggregator* element, GstCaps* downstream, GstCaps** result) {
    return Type::of(element).update_src_caps(downstream, result);
  };
  aggregator->negotiated_src_caps = [](GstAggregator* element, GstCaps* caps) -> gboolean {
    unless_failed(element, [&] { Type::of(element).output_.set_caps(caps); });
    return TRUE;
  };
  aggregator->get_next_time = [](GstAggregator* element) {
    const GpuAdd& self = Type::of(element);
    return self.both_ended() || failure_of(element) ? 0 : self.pairing_.next_time();
  };
  aggregator->aggregate = [](GstAggregator* element, gboolean /*timeout*/) {
    return Type::of(element).aggregate();
  };
  aggregator->peek_next_sample = [](GstAggregator* element, GstAggregatorPad* pad) {
    return Type::of(element).output_.sample(pad).release();
  };
}

}  // namespace

GType gpu_add_get_type() {
  return ElementType<GpuAdd>::get(accelerated_aggregator_get_type(), "GstGpuAdd");
}

}  // namespace seamline::gst
