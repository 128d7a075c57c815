// stereossd: two cameras in, disparity or depth out.
#include <algorithm>
#include <cmath>
#include <optional>

#include "core/runtime/arguments.h"
#include "core/stereo/stereo_camera.h"
#include "gst/base/aggregator.h"
#include "gst/base/frame_pairing.h"
#include "gst/base/input_pair.h"
#include "gst/base/paired_output.h"
#include "gst/base/rig_loading.h"
#include "gst/base/running_time.h"
#include "gst/caps/caps.h"
#include "gst/caps/output_caps.h"
#include "gst/gobject/element_type.h"
#include "gst/gobject/errors.h"
#include "gst/plugin.h"
#include "gst/stereossd/caps.h"
#include "gst/stereossd/settings.h"

namespace seamline::gst {
namespace {

/// How long a live frame waits for a partner that is past the latency. A late pair is worth more
/// than none.
constexpr std::int64_t partner_patience = 500 * GST_MSECOND;
/// A camera's frames go without partners for this long before there is a warning.
constexpr std::int64_t unpaired_before_warning = GST_SECOND;

/// Pairs come at the slower camera's rate.
int slower_side(const GstVideoInfo& left, const GstVideoInfo& right) {
  return period_of(right) > period_of(left) ? 1 : 0;
}

class StereoSsd {
 public:
  using Instance = AcceleratedAggregator;
  using Class = AcceleratedAggregatorClass;
  using Type = ElementType<StereoSsd>;

  static void class_init(Class* klass);

  explicit StereoSsd(Instance* instance)
      : element_(GST_AGGREGATOR(instance)),
        inputs_(GST_ELEMENT(instance), "left", "right"),
        pairing_(element_, pads(), partner_patience),
        output_(element_) {}

 private:
  using Settings = StereoSsdSettings;

  /// What negotiation made. Only the source pad's thread touches it.
  struct State {
    std::optional<StereoCamera> camera;
    int width = 0;
    int height = 0;
    StereoView view = StereoView::disparity;
  };

  /// How pairing has gone since the start.
  struct Record {
    bool has_paired = false;
    /// For each camera, the time of its first frame since the last pair.
    std::array<std::optional<std::int64_t>, 2> unpaired_since;
    bool has_warned = false;
  };

  static GstAggregatorClass* parent() { return Type::parent<GstAggregatorClass>(); }
  [[nodiscard]] Accelerator& accelerator() const { return accelerator_of(element_); }
  [[nodiscard]] std::array<GstVideoAggregatorPad*, 2> pads() const {
    return {inputs_.first(), inputs_.second()};
  }

  [[nodiscard]] Settings checked_settings() const {
    Settings settings = settings_.get();
    check_settings(settings);
    if (settings.view == StereoView::depth && !rig_) {
      refuse("view=depth needs the cameras' focal length and baseline: set the property 'rig'");
    }
    return settings;
  }

  void load_any_rig() {
    const Settings settings = settings_.get();
    rig_.reset();
    if (settings.rig.empty() && settings.rig_data.empty()) return;
    rig_ = rectify_rig(load_rig(GST_ELEMENT(element_), settings.rig, settings.rig_data));
  }

  /// The rig's, for a camera with these caps.
  [[nodiscard]] std::int64_t time_offset(int side, const GstCaps* caps) const {
    if (!rig_) return 0;
    const Camera& camera = rig_->cameras[side];
    const double offset = camera.time_offset * GST_SECOND +
                          camera.time_offset_frames * period_of(info_of(caps, "The input"));
    return std::llround(std::clamp<double>(offset, -longest_time, longest_time));
  }

  bool sink_event(GstAggregatorPad* pad, GstEvent* event) {
    if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS) return parent()->sink_event(element_, pad, event);
    GstCaps* caps = nullptr;
    const auto owner = adopt(event);
    gst_event_parse_caps(event, &caps);
    const int side = GST_VIDEO_AGGREGATOR_PAD(pad) == inputs_.first() ? 0 : 1;
    if (!has_caps(pads()[side])) gst_pad_mark_reconfigure(element_->srcpad);
    unless_failed(element_, [&] {
      pairing_.input(side).set_caps(caps);
      pairing_.input(side).set_offset(time_offset(side, caps));
    });
    return true;
  }

  void reset() {
    pairing_.reset();
    output_.reset();
    record_.unpaired_since = {};
  }

  bool start() {
    reset();
    record_ = {};
    const bool started = unless_failed(element_,
                                       [&] {
                                         load_any_rig();
                                         state_.view = checked_settings().view;
                                       }) &&
                         parent()->start(element_);
    if (started) inputs_.start();
    return started;
  }

  bool stop() {
    inputs_.stop();
    {
      const ContextGuard context = accelerator().guard();
      state_.camera.reset();
    }
    return parent()->stop(element_);
  }

  /// Null until both inputs have caps.
  Owned<GstCaps> choose_caps(const GstCaps* downstream) {
    if (!std::ranges::all_of(pads(), has_caps)) return nullptr;
    // Later the inputs may change one after the other, and only their frames must agree.
    if (!state_.camera) check_same_size(inputs_.first(), inputs_.second());
    bool prefer_cuda = peer_wants_cuda(element_->srcpad);
    for (GstVideoAggregatorPad* pad : pads()) {
      const auto caps = adopt(gst_pad_get_current_caps(GST_PAD(pad)));
      prefer_cuda = prefer_cuda || (caps && is_cuda_memory(caps.get()));
    }
    GstVideoInfo input = inputs_.first()->info;
    const GstVideoInfo& pace = pads()[slower_side(input, inputs_.second()->info)]->info;
    input.fps_n = pace.fps_n;
    input.fps_d = pace.fps_d;
    const auto allowed = producible(accelerator(), downstream);
    if (gst_caps_is_empty(allowed.get())) {
      refuse("The next element takes only CUDA memory, and this one runs on the CPU");
    }
    state_.view = checked_settings().view;
    return choose_stereo_caps(allowed.get(), state_.view, input, prefer_cuda);
  }

  [[nodiscard]] StereoSettings matching_for(const GstVideoInfo& output) const {
    StereoSettings settings = settings_.get();
    settings.subpixel = samples_of(state_.view, output) != StereoOutput::Samples::pixels;
    return settings;
  }

  /// Allocates and plans here, so that the first frame is on time.
  void prepare(const GstCaps* caps) {
    output_.set_caps(caps);
    const GstVideoInfo& info = output_.info();
    if (state_.camera && state_.width == info.width && state_.height == info.height) return;
    const ContextGuard context = accelerator().guard();
    state_.camera.emplace(info.width, info.height, matching_for(info), rig_,
                          accelerator().stream());
    state_.width = info.width;
    state_.height = info.height;
  }

  [[nodiscard]] bool has_ended() const {
    return pairing_.input(0).has_ended() || pairing_.input(1).has_ended();
  }

  GstFlowReturn aggregate() {
    std::optional<Match> match;
    if (!unless_failed(element_, [&] { match = take_next(); })) return flow_after_error;
    if (!match) return has_ended() ? GST_FLOW_EOS : GST_AGGREGATOR_FLOW_NEED_DATA;
    const auto& [left, right] = *match;
    const Moment moment{.inputs = {{inputs_.first(), left}, {inputs_.second(), right}},
                        .stamp = left,
                        .pace = (*match)[slower_side(left->info, right->info)]};
    output_.follow(left->segment);
    return output_.push(moment, [&](GstBuffer* buffer) { render(*match, buffer); });
  }

  /// Takes the earliest frames, and returns them if they are a pair.
  std::optional<Match> take_next() {
    if (has_ended()) {
      if (!record_.has_paired) refuse_disjoint_inputs();
      return std::nullopt;
    }
    auto match = pairing_.next();
    if (!match) return std::nullopt;
    pairing_.take(*match);
    if ((*match)[0] && (*match)[1]) {
      record_ = {.has_paired = true};
      return match;
    }
    const int side = (*match)[0] ? 0 : 1;
    if ((*match)[side]->buffer) note_unpaired(side, (*match)[side]->time);
    return std::nullopt;
  }

  void note_unpaired(int side, std::int64_t time) {
    std::optional<std::int64_t>& since = record_.unpaired_since[side];
    since = since.value_or(time);
    const SharedFrame other = pairing_.input(1 - side).last_taken();
    const std::int64_t usual = other ? 2 * other->step : 0;
    if (time - *since < std::max(unpaired_before_warning, usual)) return;
    if (std::exchange(record_.has_warned, true)) return;
    post_warning(GST_ELEMENT(element_), std::string("The frames of ") + GST_PAD_NAME(pads()[side]) +
                                            " give no output while " +
                                            GST_PAD_NAME(pads()[1 - side]) +
                                            " has none of the same time");
  }

  /// Throws if both cameras gave frames.
  void refuse_disjoint_inputs() {
    std::array<std::string, 2> starts;
    for (const int side : {0, 1}) {
      const SharedFrame waiting = pairing_.input(side).next();
      std::optional<std::int64_t> start = record_.unpaired_since[side];
      if (!start && waiting && waiting->buffer) start = waiting->time;
      if (!start) return;
      starts[side] = take_string(g_strdup_printf("%" GST_STIME_FORMAT, GST_STIME_ARGS(*start)));
    }
    refuse("No two frames were taken at the same time: left begins at " + starts[0] +
           " and right at " + starts[1]);
  }

  void render(const Match& pair, GstBuffer* buffer) {
    if (!state_.camera) refuse("A frame came before any caps");
    check_same_size(inputs_.first(), inputs_.second());
    const GstVideoInfo& info = output_.info();
    MappedFrames access(accelerator(), buffer);
    state_.camera->configure(matching_for(info), accelerator().backend());
    const auto planes = access.write(buffer, info);
    const StereoOutput output{samples_of(state_.view, info), planes[0], planes[1]};
    const auto luma = [&](const SharedFrame& frame) {
      return luma_source(access.read(frame->buffer.get(), frame->info), frame->info);
    };
    state_.camera->render(luma(pair[0]), luma(pair[1]), output, access.stream());
    access.finish();
  }

  GstAggregator* element_;
  InputPair inputs_;
  FramePairing pairing_;
  PairedOutput output_;
  Record record_;
  Locked<Settings> settings_;
  std::optional<RectifiedRig> rig_;  ///< Changes only while stopped.
  State state_;
};

void StereoSsd::class_init(Class* klass) {
  auto* element = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(element, "Stereo matcher", "Filter/Analyzer/Video/Hardware",
                                        "Finds disparity or depth from two cameras", authors);
  InputPair::add_templates(element, "left", "right", stereo_input_caps().get());
  gst_element_class_add_pad_template(
      element,
      gst_pad_template_new_with_gtype("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                      stereo_output_caps().get(), GST_TYPE_AGGREGATOR_PAD));
  add_stereo_properties(
      {G_OBJECT_CLASS(klass),
       [](GObject* object) -> Locked<Settings>& { return Type::of(object).settings_; },
       [](GObject* object) { gst_pad_mark_reconfigure(GST_AGGREGATOR_SRC_PAD(object)); }});

  auto* aggregator = GST_AGGREGATOR_CLASS(klass);
  aggregator->start = [](GstAggregator* self) -> gboolean { return Type::of(self).start(); };
  aggregator->stop = [](GstAggregator* self) -> gboolean { return Type::of(self).stop(); };
  aggregator->flush = [](GstAggregator* self) {
    Type::of(self).reset();
    return parent()->flush(self);
  };
  aggregator->sink_event = [](GstAggregator* self, GstAggregatorPad* pad,
                              GstEvent* event) -> gboolean {
    return Type::of(self).sink_event(pad, event);
  };
  aggregator->update_src_caps = [](GstAggregator* self, GstCaps* downstream, GstCaps** chosen) {
    unless_failed(self, [&] { *chosen = Type::of(self).choose_caps(downstream).release(); });
    return *chosen != nullptr ? GST_FLOW_OK : GST_AGGREGATOR_FLOW_NEED_DATA;
  };
  aggregator->negotiated_src_caps = [](GstAggregator* self, GstCaps* caps) -> gboolean {
    unless_failed(self, [&] { Type::of(self).prepare(caps); });
    return TRUE;
  };
  aggregator->get_next_time = [](GstAggregator* self) {
    const StereoSsd& stereo = Type::of(self);
    return stereo.has_ended() || failure_of(self) ? 0 : stereo.pairing_.next_time();
  };
  aggregator->aggregate = [](GstAggregator* self, gboolean /*timeout*/) {
    return Type::of(self).aggregate();
  };
  aggregator->peek_next_sample = [](GstAggregator* self, GstAggregatorPad* pad) {
    return Type::of(self).output_.sample(pad).release();
  };
}

}  // namespace

GType stereo_ssd_get_type() {
  return StereoSsd::Type::get(accelerated_aggregator_get_type(), "GstStereoSsd");
}

}  // namespace seamline::gst
