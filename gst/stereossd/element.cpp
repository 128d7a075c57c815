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
#include "gst/stereossd/depth_meta.h"
#include "gst/stereossd/picture_pad.h"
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

Size size_of(const GstVideoInfo& info) { return {info.width, info.height}; }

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
        output_(element_),
        picture_(element_) {
    for (GstVideoAggregatorPad* pad : pads()) lead_to_own_source(GST_PAD(pad));
  }

 private:
  using Settings = StereoSsdSettings;

  /// What negotiation made. Only the source pad's thread touches it.
  struct State {
    std::optional<StereoCamera> camera;
    std::array<int, 4> frame_sizes{};  ///< The inputs' that the camera was made for.
    std::optional<DepthCameraInfo> info;
    std::optional<DisparityRange> described;  ///< In `camera-info`.
    StereoView view = StereoView::disparity;
    bool prefers_cuda = false;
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
    alignment_ = settings.align;
    if (settings.rig.empty() && settings.rig_data.empty()) {
      if (!settings.pair.empty()) refuse("'pair' chooses cameras of a rig: set the property 'rig'");
      return;
    }
    rig_ = rectify_rig(load_rig(GST_ELEMENT(element_), settings.rig, settings.rig_data),
                       settings.pair, alignment_);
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
      if (side == 0 && !has_one_input_ && rig_ && !gst_pad_is_linked(GST_PAD(inputs_.second())) &&
          holds_both(*rig_, size_of(inputs_.first()->info))) {
        has_one_input_ = true;
        inputs_.do_without_second();
      }
    });
    return true;
  }

  /// The pad that has the right camera's frames.
  [[nodiscard]] GstVideoAggregatorPad* right_pad() const { return pads()[has_one_input_ ? 0 : 1]; }

  [[nodiscard]] StereoLayout layout() const {
    const Size left = size_of(inputs_.first()->info);
    if (!rig_) return lay_out(left);
    return has_one_input_ ? lay_out(*rig_, left) : lay_out(*rig_, left, size_of(right_pad()->info));
  }

  void reset() {
    pairing_.reset();
    output_.reset();
    record_.unpaired_since = {};
  }

  bool start() {
    reset();
    record_ = {};
    has_one_input_ = false;
    has_warned_of_range_ = false;
    camera_info_.set(nullptr);
    const bool started = unless_failed(element_,
                                       [&] {
                                         load_any_rig();
                                         state_.view = checked_settings().view;
                                       }) &&
                         parent()->start(element_);
    if (started) inputs_.start(rig_.has_value());
    return started;
  }

  bool stop() {
    inputs_.stop();
    picture_.stop();
    {
      const ContextGuard context = accelerator().guard();
      state_.camera.reset();
    }
    return parent()->stop(element_);
  }

  /// Null until both inputs have caps.
  Owned<GstCaps> choose_caps(const GstCaps* downstream) {
    if (!has_caps(inputs_.first()) || !has_caps(right_pad())) return nullptr;
    // Later the inputs may change one after the other, and only their frames must agree.
    if (!state_.camera && !rig_) check_same_size(inputs_.first(), inputs_.second());
    state_.prefers_cuda = false;
    for (GstVideoAggregatorPad* pad : pads()) {
      const auto caps = adopt(gst_pad_get_current_caps(GST_PAD(pad)));
      state_.prefers_cuda = state_.prefers_cuda || (caps && is_cuda_memory(caps.get()));
    }
    GstVideoInfo input = inputs_.first()->info;
    const GstVideoInfo& pace = pads()[slower_side(input, right_pad()->info)]->info;
    const Size size = layout().size();
    input.width = size.width;
    input.height = size.height;
    input.fps_n = pace.fps_n;
    input.fps_d = pace.fps_d;
    const auto allowed = producible(accelerator(), downstream);
    if (gst_caps_is_empty(allowed.get())) {
      refuse("The next element takes only CUDA memory, and this one runs on the CPU");
    }
    state_.view = checked_settings().view;
    return choose_stereo_caps(allowed.get(), state_.view, input,
                              state_.prefers_cuda || peer_wants_cuda(element_->srcpad));
  }

  [[nodiscard]] StereoCameraSettings matching_for(const GstVideoInfo& output) const {
    StereoCameraSettings settings = settings_.get();
    settings.subpixel = samples_of(state_.view, output) != StereoOutput::Samples::pixels;
    return settings;
  }

  /// Allocates and plans here, so that the first frame is on time.
  void prepare(const GstCaps* caps) {
    output_.set_caps(caps);
    const GstVideoInfo& left = inputs_.first()->info;
    const GstVideoInfo& right = right_pad()->info;
    const std::array frame_sizes{left.width, left.height, right.width, right.height};
    if (state_.camera && state_.frame_sizes == frame_sizes) return;
    const StereoLayout fitted = layout();
    {
      const ContextGuard context = accelerator().guard();
      state_.camera.emplace(fitted, alignment_, matching_for(output_.info()),
                            accelerator().stream());
    }
    state_.frame_sizes = frame_sizes;
    state_.info = rig_ ? std::optional(depth_camera_of(fitted, alignment_)) : std::nullopt;
    state_.described.reset();
    describe(state_.camera->range());
  }

  void describe(const DisparityRange& range) {
    const auto last = std::exchange(state_.described, range);
    if (range.is_too_short && !std::exchange(has_warned_of_range_, true)) {
      post_warning(GST_ELEMENT(element_),
                   "The scene has more disparities than the " + std::to_string(range.count) +
                       " that one search holds, so its nearest or farthest parts have no true "
                       "depth. Smaller frames have fewer");
    }
    if (!state_.info || (last && last->least == range.least && last->count == range.count)) return;
    camera_info_.set(describe_depth_camera(*state_.info, range));
    g_object_notify(G_OBJECT(element_), "camera-info");
  }

  [[nodiscard]] bool has_ended() const {
    return pairing_.input(0).has_ended() || (!has_one_input_ && pairing_.input(1).has_ended());
  }

  GstFlowReturn aggregate() {
    std::optional<Match> match;
    if (!unless_failed(element_, [&] { match = take_next(); })) return flow_after_error;
    if (!match) return has_ended() ? GST_FLOW_EOS : GST_AGGREGATOR_FLOW_NEED_DATA;
    const auto& [left, right] = *match;
    const Moment moment{.inputs = {{inputs_.first(), left}, {right_pad(), right}},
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
    if (has_one_input_) {
      record_.has_paired = true;
      return (*match)[0] && (*match)[0]->buffer ? std::optional(Match{(*match)[0], (*match)[0]})
                                                : std::nullopt;
    }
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
    if (!rig_) check_same_size(inputs_.first(), inputs_.second());
    PicturePad::Output picture =
        picture_.next_frame(pair[0]->info, output_.info(), state_.prefers_cuda);
    draw(*state_.camera, pair, buffer, picture);
    describe(state_.camera->range());
    if (const auto info = camera_info_.get()) add_depth_meta(buffer, info.get());
    if (!picture.buffer) return;
    picture.buffer->pts = buffer->pts;
    picture.buffer->duration = buffer->duration;
    copy_reference_timestamps(buffer, picture.buffer.get());
    if (const auto info = camera_info_.get()) add_depth_meta(picture.buffer.get(), info.get());
    picture_.push_with_depth(std::move(picture.buffer));
  }

  void draw(StereoCamera& camera, const Match& pair, GstBuffer* buffer,
            const PicturePad::Output& picture) const {
    const GstVideoInfo& info = output_.info();
    MappedFrames access(accelerator(), buffer);
    camera.configure(matching_for(info), access.stream());
    const auto planes = access.write(buffer, info);
    const auto left = access.read(pair[0]->buffer.get(), pair[0]->info);
    const auto right = has_one_input_ ? left : access.read(pair[1]->buffer.get(), pair[1]->info);
    camera.render(luma_source(left, pair[0]->info), luma_source(right, pair[1]->info),
                  {samples_of(state_.view, info), planes[0], planes[1]}, access.stream());
    if (picture.buffer) {
      camera.render_picture(colour_source(left, pair[0]->info),
                            access.write_frame(picture.buffer.get(), picture.info),
                            access.stream());
    }
    access.finish();
  }

  GstAggregator* element_;
  InputPair inputs_;
  FramePairing pairing_;
  PairedOutput output_;
  PicturePad picture_;
  Record record_;
  bool has_warned_of_range_ = false;
  Locked<Settings> settings_;
  // These two change only while stopped.
  std::optional<RectifiedRig> rig_;
  StereoAlignment alignment_ = StereoAlignment::rectified;
  std::atomic<bool> has_one_input_ = false;  ///< Its frames hold both pictures.
  Locked<std::shared_ptr<GstStructure>> camera_info_;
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
  gst_element_class_add_pad_template(
      element,
      gst_pad_template_new("picture", GST_PAD_SRC, GST_PAD_REQUEST, stereo_picture_caps().get()));
  element->request_new_pad = [](GstElement* self, GstPadTemplate* pad_template, const gchar*,
                                const GstCaps*) {
    return Type::of(self).picture_.request(pad_template);
  };
  element->release_pad = [](GstElement* self, GstPad* pad) {
    Type::of(self).picture_.release(pad);
  };
  register_depth_meta();
  install_property(
      G_OBJECT_CLASS(klass),
      g_param_spec_boxed("camera-info", "Camera info",
                         "The intrinsics, baseline and rotation of the camera that the output "
                         "belongs to, once it is negotiated. It needs a rig",
                         GST_TYPE_STRUCTURE, read_only_flags),
      [](GObject* object, GValue* value) {
        g_value_set_boxed(value, Type::of(object).camera_info_.get().get());
      });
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
